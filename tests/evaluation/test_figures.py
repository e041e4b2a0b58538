import pytest

from kg.text.figures import figures, same_figures, unbacked_figure


def test_a_figure_has_an_amount_a_dimension_and_a_span():
    text = "On 3 March 2021, version 3.10.1 cost $5 billion and weighed 5 mg, at 4-1/4 to 4-1/2 percent."
    assert [(one.amount, one.dimension, text[one.start : one.end]) for one in figures(text)] == [
        (5e9, "money USD", "$5 billion"),
        (pytest.approx(5e-6), "mass", "5 mg"),
        (4.25, "percent", "4-1/4 to 4-1/2 percent"),
        (4.5, "percent", "4-1/4 to 4-1/2 percent"),
    ]


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("4.5 percent", "4.5%", True),
        ("4-1/2 percent", "4.50%", True),
        ("4‑1/2 percent", "4½ per cent", True),
        ("4 1/2 percent", "4.5\u00a0%", True),
        ("0 to 1/4 percent", "0–0.25%", True),
        ("3/4 to 1 percent", "0.75% to 1%", True),
        ("4-1/4 to 4-1/2 percent", "4.25%–4.50%", True),
        ("1/4 percentage point", "25 basis points", True),
        ("$5bn", "5 billion dollars", True),
        ("5 kg", "5,000 g", True),
        ("twelve weeks", "12 weeks", True),
        ("4-1/4 to 4-1/2 percent", "4-1/2 to 4-3/4 percent", False),
        ("4-1/4 to 4-1/2 percent", "4.25%", False),
        ("$5 billion", "$5 million", False),
        ("$5", "€5", False),
        ("5 kg", "5 mg", False),
        ("4.5%", "4.5 percentage points", False),
        ("Python 3.1", "Python 3.10", False),
        ("Ann Roy", "Ann Roy", False),
    ],
)
def test_two_values_give_the_same_figures_or_do_not(a, b, same):
    assert same_figures(a, b) is same_figures(b, a) is same


@pytest.mark.parametrize(
    ("claim", "evidence", "unbacked"),
    [
        ("It has 4200 staff.", "Staff: 4,200", None),
        ("It has 3 lines.", "There are three lines.", None),
        ("It has 42 staff.", "It has 420 staff.", "42"),
        ("It has 12 staff.", "It has staff.\n2024-12-05", "12"),
        ("It has 5 staff.", "It weighs 5 kg.", "5"),
        ("It cost $5 billion.", "It cost $5 million.", "$5 billion"),
        ("The dose is 5 kg.", "The dose is 5 mg.", "5 kg"),
        ("The dose is 5 mg.", "Dose (mg): 5", None),
        ("The dose is 5 kg.", "Dose (mg): 5", "5 kg"),
        ("It costs 8 euros, up from 6.", "It cost 6 euros. It costs 8 euros.", None),
        ("The range is 4.25% to 4.5%.", "a range of 4-1/4 to 4-1/2 percent", None),
        ("The range is 4 to 4.25 percent.", "a range of 4-1/4 to 4-1/2 percent", "4 to 4.25 percent"),
        ("It rose to 5%.", "It rose from 4 to 5 percent.", None),
        ("It has about 400 staff.", "It has 410 staff.", None),
        ("It has 410 staff.", "It has about 400 staff.", "410"),
        ("It needs Python 3.1.", "It needs Python 3.10.", "3.1"),
        ("It needs Python 3.1.", "It needs Python 3.12.", "3.1"),
        ("It opened on 5 March 2024.", "Opened: 2024-03-05", None),
        ("It opened in May 2024.", "It may open in 2024.", "May 2024"),
        ("它有12台涡轮机。", "It has twelve turbines.", None),
        ("It cut in 2024–25.", "It cut in September 2024 and in October 2025.", None),
        ("It cut in 2024–25.", "It cut in 2024–25.", None),
        ("It came in Rust 1.93.", "Announcing Rust 1.93.0", None),
        ("It has been so since 1.93.", "Announcing Rust 1.93.0", None),
        ("It came in Rust 1.93.", "Announcing Rust 1.93.1", "1.93"),
        ("收入为1.2亿美元。", "Revenue was $120 million.", None),
        ("收入为12亿美元。", "Revenue was $120 million.", "12亿"),
        ("2027年5月开放。", "It opens in April 2027.", "2027年5月"),
        ("它在4月开放。", "It opens in April.", None),
        ("The budget is 61 million pounds.", "预算为6100万英镑。", None),
        ("Die Dosis ist 5 kg und nicht mehr.", "The dose is 5 mg.", "5 kg"),
        ("Die Fähre hat 1,2 Millionen Gäste.", "The ferry has 1.2 million guests.", None),
        (
            "It opened on 5 March 2024 with 4,300 seats.",
            "Die Halle wurde am 5. März 2024 mit 4.300 Sitzen eröffnet.",
            None,
        ),
    ],
)
def test_a_claim_may_give_only_the_figures_of_its_evidence(claim, evidence, unbacked):
    assert unbacked_figure(claim, evidence) == unbacked


@pytest.mark.parametrize(
    ("claim", "evidence", "may_be_right"),
    [
        ("A 0.25-point cut", "lowered by 1/4 percentage point", True),
        ("−0.5", "lowered by 1/2 percentage point", True),
        ("12 unpaid weeks", "12 weeks of unpaid leave", True),
        ("16 to 9", "a 16-member team was reduced to nine", True),
        ("a 5-kg dose", "The dose is 5 mg.", False),
        ("$5 billion", "$5 million", False),
        ("5 weeks", "5 days", False),
    ],
)
def test_read_loosely_only_another_number_or_unit_is_wrong(claim, evidence, may_be_right):
    assert unbacked_figure(claim, evidence)
    assert (unbacked_figure(claim, evidence, loosely=True) is None) == may_be_right


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("Buying ends in March 2022.", "Statement (26 January 2022): Buying ends in early March."),
        ("It links 7 times faster.", "It links 7x faster."),
    ],
)
def test_what_a_model_may_uphold_is_backed_only_loosely(claim, evidence):
    assert unbacked_figure(claim, evidence) and not unbacked_figure(claim, evidence, loosely=True)
