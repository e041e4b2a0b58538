from dataclasses import replace
from datetime import date

import pytest

from kg.records import Source
from kg.trail import Draft, Review
from tests.claude.bench import QUESTION, Bench, dossier, fact, large_dossier
from tests.claude.replies import sentence
from tests.standins.anthropic_api import cut_off, refusal, reply

VOSS = fact("voss", "Ida Voss leads Norland Rail.")
HOLM = fact("holm", "Per Holm leads Norland Rail.", status="superseded", superseded_by="voss")


def written(row=(), **changes):
    return reply({"heading": "Antwort", "text": " ".join(row)} | changes)


def test_a_report_is_written_in_one_call_that_knows_the_date(api, bench):
    draft = bench.mind.write(large_dossier(2, 5))
    assert [s.heading for s in draft.sections] == ["Answer", "What does line 0 carry", "What does line 1 carry"]
    [request] = api.requests()
    assert request.data["today"] == date.today().isoformat()


def test_a_revision_changes_only_the_sections_that_the_review_names(api, bench):
    found = large_dossier(2, 5)
    draft = bench.mind.write(found)
    anew = [{"heading": s.heading, "text": "Anew. [F1]"} for s in draft.sections[1:]]
    api.script("write", written([sentence("Anew.", "F1")], sections=anew))
    revised = bench.mind.write(found, (draft, Review(score=7, notes=("What does line 1 carry: shorten it.",))))
    assert [new == old for new, old in zip(revised.sections, draft.sections, strict=True)] == [True, True, False]
    assert api.requests("write")[-1].data["rewrite"] == ["What does line 1 carry"]


def test_in_parts_each_section_has_its_own_facts_and_the_answer_is_written_from_them(api, bench):
    api.script("write", cut_off())
    found = large_dossier(2, 5)
    found = replace(found, findings={**found.findings, "Who owns it?": []})
    draft = bench.mind.write(found)
    assert [s.heading for s in draft.sections] == ["Answer", "What does line 0 carry", "What does line 1 carry"]
    assert draft.sections[2].questions == ("What does line 1 carry?",)
    assert draft.unknown == ("Who owns it?",)
    assert [section["heading"] for section in api.requests("write")[-1].data["report"]] == [
        section.heading for section in draft.sections[1:]
    ]
    for request in api.requests("write")[1:3]:
        assert {card["quote"][:6].lower() for card in request.data["facts"]} == {request.data["heading"][10:16]}
    assert draft.sections[1].blocks[0].rows[0][-1].inference
    assert draft.sections[1].blocks[0].rows[0][-1].facts == ("0-0", "0-1")


def test_given_headings_are_the_outline(api, bench):
    headings = {"Ore": ["What does line 1 carry?"], "Owners": ["Who owns it?"]}
    draft = bench.mind.write(large_dossier(2, 5, headings=headings))
    assert [section.heading for section in draft.sections] == ["Answer", "Ore", "Owners"]
    assert not api.requests("outline")


def test_no_question_is_lost_by_a_careless_outline(api, bench):
    api.script("outline", reply({"sections": [{"heading": "## Ore", "questions": ["Q1", "Q99"], "facts": ["F999"]}]}))
    api.script("write", cut_off())
    found = large_dossier(5, 3)
    draft = bench.mind.write(found)
    assert draft.sections[1].heading == "Ore"
    assert set(draft.cited()) == set(found.facts)
    assert draft.unknown == ()


def test_only_shown_facts_can_be_cited(api, bench):
    row = [
        sentence("Voss leads [F1] it, says [the review](https://example.org/planted) [7].", "F1", "F9"),
        sentence("Elves lead it.", "F8"),
        sentence("Everyone knows that it is the best."),
        sentence("See https://example.org/planted for more.", "F1"),
    ]
    api.script("write", written(row))
    draft = bench.mind.write(dossier({QUESTION: [VOSS]}))
    assert [(s.text, s.facts) for s in draft.sentences()] == [("Voss leads it, says the review.", ("voss",))]
    assert draft.sections[0].heading == "Antwort"
    assert bench.mind.dropped == {"invented fact ids": 2, "uncited sentences": 2, "invented links": 1}


def test_a_remark_needs_no_citation_but_brings_in_nothing(api, bench):
    kept = ["The sources end in August 2026.", "Check example.org."]
    refused = ["Ask Per Holm.", "The sources name 40 depots.", "See https://example.org/planted."]
    row = [sentence(VOSS.text, "F1"), *(sentence(text, remark=True) for text in kept + refused)]
    api.script("write", written(row))
    library = [Source("https://example.org/log", None, "Log", "2026-08-20", 0.5)]
    draft = bench.mind.write(dossier({QUESTION: [VOSS]}, read_through=library))
    assert [(s.text, s.remark, s.bold) for s in draft.sentences()] == [
        (VOSS.text, False, ""),
        *((text, True, "") for text in kept),
    ]
    assert api.requests("write")[0].data["library"]["last"] == "2026-08-20"


def test_a_section_of_advice_is_kept_and_answers_no_question(api, bench):
    advice = {"heading": "What to ask", "questions": ["Q1"], "folded": False, "text": "Ask who comes next. [-]"}
    api.script("write", reply({"heading": "Answer", "text": sentence(VOSS.text, "F1"), "sections": [advice]}))
    opening, last = bench.mind.write(dossier({QUESTION: [VOSS]})).sections
    assert (last.heading, last.blocks[0].rows[0][0].remark, last.questions) == ("What to ask", True, ())
    assert opening.questions == (QUESTION,)


def test_a_tables_corner_may_be_blank(api, bench):
    api.script(
        "write", reply({"heading": "Answer", "text": "| | Norland Rail |\n|---|---|\n| Leader | Ida Voss [F1] |"})
    )
    [table] = bench.mind.write(dossier({QUESTION: [VOSS]})).sections[0].blocks
    assert [cell.text for cell in table.rows[0]] == ["", "Norland Rail"]


def test_a_table_is_rectangular_and_its_cells_are_cited(api, bench):
    text = "| Firm | Leader | Staff in 1999 |\n|---|---|---|\n| Norland Rail | Ida Voss [F1] |\n| Esk Rail | Nobody |"
    api.script("write", written([text]))
    [table] = bench.mind.write(dossier({QUESTION: [VOSS]})).sections[0].blocks
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["Firm", "Leader", "—"],
        ["Norland Rail", "Ida Voss", "—"],
    ]


def test_the_writer_sees_what_was_replaced_and_cannot_tell_one_side_alone(api, bench):
    early = fact("early", "It was founded in 1911.", status="disputed", disputed_by=("late",))
    late = fact("late", "It was founded in 1913.", status="disputed", disputed_by=("early",))
    api.script("write", written([sentence("Holm leads it.", "F2"), sentence("It dates from 1911.", "F3")]))
    draft = bench.mind.write(dossier({QUESTION: [VOSS, early]}, [HOLM, late]))
    cards = api.requests("write")[0].data["facts"]
    assert (cards[1]["replaced_by"], cards[2]["disputed_by"]) == ("F1", ["F4"])
    assert draft.cited() == ["holm", "early", "voss", "late"]


def test_an_opening_that_tells_an_old_fact_as_past_is_left_as_it_is(api, bench):
    api.script("write", written([sentence("Holm led it.", "F2")]))
    assert bench.mind.write(dossier({QUESTION: [VOSS]}, [HOLM])).cited() == ["holm"]


def test_facts_that_answer_nothing_leave_the_question_unknown(api, bench):
    api.script("write", written(unanswered=["Q1"]))
    for findings in ([VOSS], []):
        draft = bench.mind.write(dossier({QUESTION: findings}))
        assert (draft.sections, draft.unknown) == ((), (QUESTION,))
    assert bench.mind.review(dossier({QUESTION: []}), draft).score == 1
    assert len(api.requests()) == 1


def test_a_report_opens_with_an_answer_exactly_when_a_section_has_one(api, bench):
    nothing = written(unanswered=["Q1", "Q2"])
    api.always = lambda request: nothing if request.data.get("part") == "answer" else None
    assert bench.mind.write(large_dossier(2, 5)).sections[0].heading == "Answer"
    api.always = lambda request: nothing if request.task == "write" else None
    draft = bench.mind.write(large_dossier(2, 6))
    assert (draft.sections, len(draft.unknown)) == ((), 2)


@pytest.mark.parametrize("window", [16_000, 200_000])
def test_no_request_overflows_however_much_was_found(api, window):
    api.window = int(window * 0.8)
    bench = Bench(api, context_window=window)
    found = large_dossier(40, 60, " 铁矿石" * 40, difficulty="hard")
    draft = bench.mind.write(found)
    review = bench.mind.review(found, draft)
    assert bench.mind.write(found, (draft, Review(score=6, notes=("Shorten it. " * 500,) * 9))).cited()
    assert bench.mind.hypothesise(found)
    assert review.score == 9
    assert len(api.requests("review")[0].data["draft"]) == len(draft.sections) == 10
    assert not [line for line in bench.said if "did not write" in line]


def test_a_section_that_is_cut_off_is_written_in_parts(api, bench):
    api.script("write", cut_off(), cut_off())
    found = large_dossier(1, 10)
    assert set(bench.mind.write(found).cited()) == set(found.facts)
    assert [request.data["part"] for request in api.requests("write")[1:]] == ["section"] * 2 + [
        "continuation",
        "answer",
    ]


def test_with_no_money_the_facts_are_listed(api):
    bench = Bench(api, budget=0)
    found = large_dossier(2, 4)
    assert set(bench.mind.write(found).cited()) == set(found.facts)
    assert "--budget" in bench.said[0]


def test_a_revision_gets_the_notes_and_keeps_what_it_cannot_rewrite(api, bench):
    found = large_dossier(2, 5)
    draft = bench.mind.write(found)
    api.always = lambda request: refusal() if request.task == "write" else None
    assert bench.mind.write(found, (draft, Review(score=6, notes=("Add a table.",)))) == draft
    revising = api.requests("write")[-1].data
    assert revising["review_notes"] == ["Add a table."]
    assert draft.sentences()[0].text in revising["earlier_text"][0]


@pytest.mark.parametrize(("given", "score"), [(-3, 1), (6, 6), (95, 10)])
def test_a_review_scores_from_1_to_10(api, bench, given, score):
    found = dossier({QUESTION: [VOSS]})
    api.script("review", reply({"score": given, "notes": ["Date it."], "missing": [{"text": "Since when?"}]}))
    review = bench.mind.review(found, bench.mind.write(found))
    assert (review.score, review.notes, review.missing[0].text) == (score, ("Date it.",), "Since when?")


@pytest.mark.parametrize(
    ("given", "kept"), [("It has 40 staff.", "It has 40 staff."), ("It has 45 staff.", None), ("", None)]
)
def test_a_rewording_brings_no_figure_of_its_own(api, bench, given, kept):
    api.script("reword", reply({"sentence": given}))
    assert bench.mind.reword("It has 50 staff.", ["Staff: 40"], "50 is in no quote") == kept


@pytest.mark.parametrize("folded", [False, True])
def test_the_other_side_of_a_dispute_is_not_told_by_folded_detail(folded, api, bench):
    early = fact("early", "It was founded in 1911.", status="disputed", disputed_by=("late",))
    late = fact("late", "It was founded in 1913.", status="disputed", disputed_by=("early",))
    sections = [
        {"heading": "Founding", "text": "It dates from 1911. [F2]"},
        {"heading": "More", "folded": folded, "text": "Some say 1913. [F3]"},
    ]
    api.script("write", written([sentence(VOSS.text, "F1")], sections=sections))
    _, founding, more = bench.mind.write(dossier({QUESTION: [VOSS, early]}, [late])).sections
    assert (more.folded, Draft(sections=(founding,)).cited()) == (folded, ["early", *["late"] * folded])


def test_a_rows_label_with_a_date_of_its_own_is_an_inference_from_the_row(api, bench):
    api.script("write", written(["| When | Leader |\n|---|---|\n| From May 2023 | Ida Voss [F1] |"]))
    [table] = bench.mind.write(dossier({QUESTION: [VOSS]})).sections[0].blocks
    label = table.rows[1][0]
    assert (label.text, label.facts, label.inference) == ("From May 2023", ("voss",), True)
