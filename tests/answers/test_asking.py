"""`ask` on a real graph, with the local mind."""

from research.cli import output

SENTENCES = """The CEO of Brannock Systems is Ilse Varga.
Brannock Systems was founded in Bergen in 1987.
Brannock Systems employs 420 people.
The revenue of Brannock Systems was $40 million in 2021.
Norrby Foods acquired Pellam Dairy in 2021.
Lake Imbrel is 212 metres deep.
Honey bees communicate the direction of food by dancing."""

SCHEDULE = """- 3.10.0 beta 1: Monday, 2021-05-03
- 3.10.0 final: Monday, 2021-10-04
- 3.10.10: Wednesday, 2023-02-08
"""

HISTORY = """Varn College is a school of music in Norway.

Kari Moe was its rector from 1954 to 1964.

Olav Brun was its rector from 1964 to 1980.

Since 1980, the rector has been Siv Aalto."""


def test_a_short_value_leads_and_what_only_resembles_the_answer_is_none(engine, add):
    add(*(("2023-05-01", sentence) for sentence in SENTENCES.split("\n")))
    expected = {
        "Who is the chief executive of Brannock Systems?": "Ilse Varga",
        "When was Brannock Systems established?": "1987",
        "I am thinking of applying. How many people work at Brannock Systems?": "420 people",
        "Who bought Pellam Dairy?": "Norrby Foods",
        "What is the depth of Lake Imbrel?": "212 metres",
        "Who is the CEO of Brannock Foods?": None,
        "Who is the CEO of Zentara?": None,
        "What was the revenue of Brannock Systems in 2023?": None,
        "How long should sourdough proof?": None,
    }
    answers = {question: engine.ask(question) for question in expected}
    assert {question: one.value for question, one in answers.items()} == expected
    for one in answers.values():
        assert one.state == ("settled" if one.value else "unknown")
        assert all(fact.evidence[0].quote in one.answer for fact in one.facts[:1])


def test_an_empty_graph_gives_no_answer(engine):
    found = engine.ask("Who leads Acme?")
    assert (found.answer, found.facts, found.state) == (None, (), "unknown")


def test_the_newest_value_leads_and_the_graph_records_the_change(engine, treasurers):
    found = engine.ask(treasurers)
    assert (found.value, found.state) == ("Priya Nair", "changed")
    earlier = [(one.value, one.last_seen, one.replaced_by) for one in found.others if one.status == "superseded"]
    assert earlier == [("Tom Hale", "2021-05-10", "Priya Nair"), ("Ilse Varga", "2019-03-02", "Tom Hale")]
    assert found.facts[0].id in {fact.superseded_by for fact in engine.facts(all=True)}
    assert "Tom Hale" in output.answer(found)

    assert engine.ask(treasurers, as_of="2022-06-01").value == "Tom Hale"
    assert engine.ask("Who was the treasurer of the Fjord Rowing Club in 2019?").value == "Ilse Varga"
    assert [one.value for one in engine.values(treasurers)] == ["Ilse Varga", "Tom Hale", "Priya Nair"]
    [shift] = engine.changes_between("2023", "2025")
    assert (shift.before, shift.after) == ("Tom Hale", "Priya Nair")
    assert {"thin", "hole"} <= {gap.kind for gap in engine.gaps()}


def test_a_repeat_reads_nothing_and_a_replay_stores_nothing(engine, add, treasurers, monkeypatch):
    first, then = engine.ask(treasurers), engine._graph.clock()
    with monkeypatch.context() as patch:
        for model in ("read", "rerank", "entail"):
            patch.setattr(engine._resources.models, model, lambda *texts: [] if not texts[-1] else 1 / 0)
        assert engine.ask(treasurers.lower()).facts == first.facts

    add(("2025-11-01", "The new treasurer of the Fjord Rowing Club is Omar Said."))
    assert engine.ask(treasurers).value == "Omar Said"
    stored = engine.facts(all=True)
    assert engine.ask(treasurers, known_at=then).value == "Priya Nair"
    assert engine.ask("Who coaches the Fjord Rowing Club?", known_at=then).value == "Nora Quist"
    assert engine.facts(all=True) == stored


def test_a_watched_answer_moves_with_nobody_asking(engine, add, treasurers):
    assert engine.watch(treasurers).value == "Priya Nair"
    assert add(("2025-01-01", "The boathouse roof was mended in the autumn.")).moved == ()
    [moved] = add(("2025-11-01", "Omar Said is now the treasurer of the Fjord Rowing Club."), index_only=False).moved
    assert (moved.question, moved.before, moved.after) == (treasurers, "Priya Nair", "Omar Said")
    engine.unwatch(treasurers)
    assert engine.watched() == []


def test_a_series_is_followed_by_its_wording(engine, add):
    said = "The harbour board decided to keep the mooring charge at {} euros a night."
    add(*((f"20{year}-04-01", said.format(year + 7)) for year in range(10, 25)))
    found = engine.ask("What does it cost to moor a boat for the night?")
    assert (found.value.split()[0], found.state) == ("31", "changed")


def test_two_firms_with_one_post_retire_nothing(engine, add):
    add(
        ("2020-01-01", "Halvorn Marine builds ferries. The CEO is Ilse Varga.", "file:///notes/a.md"),
        ("2023-01-01", "Pellam Dairy makes cheese. The CEO is Tom Hale.", "file:///notes/b.md"),
    )
    assert engine.ask("Who is the CEO?").others
    assert {fact.status for fact in engine.facts(all=True)} == {"current"}


def test_a_dispute_gives_both_sides(engine, add):
    add(
        (None, "Lake Imbrel is 212 metres deep.", "https://atlas.example/imbrel"),
        (None, "Divers put the depth of Lake Imbrel at 340 metres.", "https://divers.example/imbrel"),
        (None, "Our trial found that daily coffee makes people sleep worse.", "https://a.example/1"),
        (None, "Daily coffee does not make people sleep worse, the study shows.", "https://b.example/1"),
    )
    depth = engine.ask("How deep is Lake Imbrel?")
    assert [fact.status for fact in depth.facts] == ["disputed", "disputed"]
    assert all(part in depth.answer for part in ("disagree", "212 metres", "340 metres"))
    coffee = engine.ask("Does daily coffee make people sleep worse?")
    assert (coffee.state, {coffee.value, coffee.others[0].value}) == ("disputed", {"Yes", "No"})


def test_rows_and_labelled_lines_are_told_apart(engine, tmp_path):
    days = [f"{year}-03-01" for year in range(2020, 2025)]
    rows = [f"{day},{name},{price + n}" for n, day in enumerate(days) for name, price in (("Kettle", 30), ("Lamp", 70))]
    (tmp_path / "prices.csv").write_text("\n".join(["date,product,price", *rows]))
    (tmp_path / "basalt.md").write_text(f"# Basalt release schedule\n\n{SCHEDULE}")
    (tmp_path / "varn.md").write_text(f"# Varn College\n\n{HISTORY}")

    assert engine.ask("What is the price of the Kettle?", docs=tmp_path).value == "34"
    assert engine.ask("What is the price of the Lamp?", as_of="2021-12-31").value == "71"
    assert "2021-10-04" in engine.ask("When was Basalt 3.10.0 final released?").value
    assert "2023-02-08" in engine.ask("When was Basalt 3.10.10 released?").value
    for when, who in (("from 1964 to 1980", "Olav Brun"), ("in 1960", "Kari Moe"), ("in 1999", "Siv Aalto")):
        assert engine.ask(f"Who was the rector of Varn College {when}?").value == who


def test_a_cell_is_found_by_its_row_and_its_column(engine, tmp_path):
    sales = "| | 2022 | Change | 2021 |\n|---|---|---|---|\n| Kettles | $205 | 7% | $191 |\n| Lamps | $40 | | |"
    recall = "| Method | R@3 | R@5 |\n|---|---|---|\n| Alder (2021) | 0.61 | 0.68 |\n| Birch (2019) | 0.37 | 0.52 |"
    (tmp_path / "tables.md").write_text(f"# Net sales\n\n{sales}\n\n# Results\n\n{recall}\n")
    assert engine.ask("What were the net sales of Kettles in 2021?", docs=tmp_path).value == "$191"
    assert engine.ask("What were the net sales of Lamps in 2021?").value is None
    assert engine.ask("What R@5 does Alder reach?").value == "0.68"


def test_relative_dates_and_a_switch_are_understood(engine, add):
    add(
        ("2019-03-10", "Ida Krell has been the CEO of Jessop since last year. Jessop was founded ten years ago."),
        ("2022-01-01", "Jessop has raised its warranty period from two years to five years."),
        ("2021-01-01", "Yarrow Labs uses PostgreSQL."),
        ("2023-01-01", "Yarrow Labs switched from PostgreSQL to SQLite."),
    )
    assert "2009" in engine.ask("When was Jessop founded?").value
    assert engine.ask("Who is the CEO of Jessop?", as_of="2018-12-31").value == "Ida Krell"
    assert engine.ask("Which database does Yarrow Labs use?").value == "SQLite"
    assert engine.ask("What is Jessop's warranty period?").value == "five years"


def test_a_well_worded_old_answer_does_not_bury_a_new_one(engine, add):
    add(
        ("2023-09-04", "Skarra Tidal will open in October 2026."),
        (
            "2025-06-02",
            "A trawler damaged the cable of Skarra Tidal. The station is now expected to open in April 2027.",
        ),
    )
    assert engine.ask("When will Skarra Tidal open?").value == "April 2027"


def test_an_unwatched_slot_reads_a_new_passage_that_bears_on_it(engine, add, treasurers):
    engine.ask(treasurers)
    add(("2025-11-01", "Omar Said is now the treasurer of the Fjord Rowing Club."), index_only=False)
    [shift] = engine.changes_between("2025", "2026")
    assert (shift.before, shift.after) == ("Priya Nair", "Omar Said")
