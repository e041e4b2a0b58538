"""What code reads from the user's words and from findings, and what it computes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.records import Evidence, Excerpt, Fact, Passage
from kg.trail import Block, Brief, Question, Remit
from research.playbooks import assignments, definition, projection
from research.playbooks.comparison import Cell
from research.playbooks.phrasing import remarks
from research.playbooks.projection import Finance, Projection
from research.report.diagram import mermaid

ASSUMPTIONS = definition.load("business-plan").assumptions


def fact(text, title=None, status="current"):
    evidence = Evidence("https://example.org/", title, None, None, text)
    return Fact(text, text, status, "high", 0.6, None, None, "", None, (), (evidence,))


@pytest.mark.parametrize(
    ("question", "options", "criteria"),
    [
        (
            "Compare Redis, Valkey and Memcached on price, licence and speed",
            "Redis|Valkey|Memcached",
            "price|licence|speed",
        ),
        ("Rust vs. Go for web servers", "Rust|Go", ""),
        ("How do PEP 563 and PEP 649 differ in performance?", "PEP 563|PEP 649", "performance"),
        ("How does SQLite compare with DuckDB in terms of speed and size?", "SQLite|DuckDB", "speed|size"),
        ("Should I use Vue or React? I am new to both.", "Vue|React", ""),
        ("Which is better for a cabin, wood or gas?", "wood|gas", ""),
        ("What are the differences between TCP and UDP?", "TCP|UDP", ""),
        ("Compare vector databases by cost", "", "cost"),
        ("Which laptops are light and cheap?", "", ""),
    ],
)
def test_options_and_criteria_are_read_from_the_question(question, options, criteria):
    read = assignments.read_subject(question, (), comparing=True)
    assert ("|".join(read.options), "|".join(read.criteria)) == (options, criteria)


def test_constraints_give_lists_and_names_to_search_with():
    constraints = ["options: Marks and Spencer, Lidl", "criteria: price", "Only in Ireland", "Do not use Aldi"]
    read = assignments.read_subject("Compare shops", constraints, comparing=True)
    assert (read.options, read.criteria, read.qualifiers) == (("Marks and Spencer", "Lidl"), ("price",), ("Ireland",))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("price: 40", {"price": 40}),
        ("price=$1,200 a year; unit_cost=$30", {"price": 100, "unit_cost": 30}),
        ("We charge £25 a day and start with 200 paying customers", {"price": 25, "volume": 200}),
        ("fixed costs of $96k per year, with a budget of $1.5 million", {"fixed_costs": 8000, "investment": 1.5e6}),
        ("sales grow 10% a month", {"growth": 213.8428}),
        ("growth: -5%", {"growth": -5}),
        ("reach 10,000 users within two years", {}),
        ("the price fell by $5, or lies at $10 to $20", {}),
        ("price: $0, growth: 900% a day", {}),
        ("under 500 words, for 3 readers", {}),
    ],
)
def test_stated_inputs(words, expected):
    assert {name: one.amount for name, one in projection.stated_in(words)} == pytest.approx(expected)


def test_stated_beats_cited_and_only_a_plain_figure_is_cited():
    found = {
        "price": [fact("The price is €90.")],
        "fixed_costs": [fact("Fixed costs are €5,000."), fact("Fixed costs are €24,000 a year.")],
        "investment": [fact("Start-up costs are $9,000."), fact("Start-up costs are over €7,000.")],
        "growth": [fact("The market grows 9% a year.", status="disputed")],
    }
    gathered = projection.gather_inputs(["price: €50", "price: €60", "unit cost: $3"], found, ASSUMPTIONS)
    assert [name for name, one in gathered.values.items() if not one.assumed] == ["price", "fixed_costs"]
    assert [gathered.values[name].amount for name in ("price", "unit_cost", "fixed_costs")] == [60, 24, 2000]
    assert "“unit cost: $3” was not used" in Finance(gathered, ASSUMPTIONS).unknown()[0]


def test_a_projection_that_can_be_checked_by_hand():
    flat = Projection(price=10, unit_cost=4, fixed_costs=300, investment=1500, volume=100, growth=0)
    assert (flat.break_even_sales(), flat.break_even_month(), flat.payback_month()) == (50, 1, 5)
    assert (flat.year(2).revenue, flat.year(2).profit, flat.year(2).cash) == (12_000, 3_600, 5_700)
    doubling = Projection(price=10, unit_cost=4, fixed_costs=1200, investment=0, volume=100, growth=100)
    assert doubling.break_even_month() == 13
    assert doubling.cash_needed() == pytest.approx(-doubling.year(1).cash)


@given(st.integers(1, 500), st.integers(0, 600), st.integers(0, 10**6), st.integers(1, 10**4), st.integers(-90, 900))
def test_break_even_is_the_least_volume_without_a_loss(price, unit_cost, fixed, volume, growth):
    words = [f"price: ${price}; unit cost: ${unit_cost}; fixed costs: ${fixed}; volume: {volume}; growth: {growth}%"]
    verdict = Finance(projection.gather_inputs(words, {}, ASSUMPTIONS), ASSUMPTIONS).verdict()
    if price <= unit_cost:
        assert "no volume breaks even" in verdict
    else:
        sales = int(verdict.split()[3].replace(",", ""))
        assert (sales - 1) * (price - unit_cost) < fixed <= sales * (price - unit_cost)


def test_a_cell_takes_only_what_is_said_of_its_option_and_criterion():
    remits = (
        Remit(specialist="t", label="speed", query="", option=o, cues=("fast", "RAM")) for o in ("Fastly", "Bunny")
    )
    brief = Brief(question="", questions=tuple(Question(text=remit.option, remit=remit) for remit in remits))
    fitting = [fact("Fastly is fast."), fact("Bunny and Fastly are fast."), fact("It needs no RAM.", "About Fastly")]
    others = [fact("Fastly is dear."), fact("Bunny is faster than Fastly.", "Fastly"), fact("Fastly has a ramp.")]
    assert assignments.answering(fitting + others, "Fastly", brief) == fitting


def test_one_word_of_a_long_criterion_does_not_make_a_row_its_own():
    label = "papers with body text"
    remit = Remit(specialist="t", label=label, query="", option="S2ORC", cues=(label, "paper", "body", "text"))

    def read(row):
        table = Excerpt("id", Passage(row, kind="table", lead="Filter | Count"), "file:///a.pdf")
        return [fill.value for fill in Cell("", remit, ["S2ORC"]).read(table, own=True)]

    assert (read("Under 100 chars of text | 80.0M"), read("Body text | 8.1M")) == ([], ["8.1M"])


def test_a_document_about_an_option_is_not_always_its_own():
    assert assignments.is_titled("RFC 9110: HTTP Semantics", "RFC 9110")
    assert not assignments.is_titled("RFC 9112: a companion to RFC 9110", "RFC 9110")


def test_no_label_is_mermaid_syntax():
    drawn = mermaid(Block(kind="diagram", rows=(remarks('a"] --> b\n```', "x|y", "<b>"),)))
    assert drawn.splitlines()[1:] == [
        '    n1["a#34;#93; --#62; b#10;#96;#96;#96;"]',
        '    n2["#60;b#62;"]',
        '    n1 -->|"x#124;y"| n2',
    ]
