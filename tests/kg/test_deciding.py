"""From evidence to belief, case by case. Today is 1 June 2025."""

import pytest

from kg.belief.beliefs import When, explain_change
from kg.store.statements import fact_id
from tests.kg.stories import Outcome, birthplace, ceo, doc

A, B, C = ceo("Ann"), ceo("Bo"), ceo("Cy")
GHENT, LILLE = birthplace("Ghent"), birthplace("Lille")
RELEASE = "Today the board met in the old harbour office and agreed on a number of changes to how the firm is run."


def test_two_wordings_of_one_thing_are_one_fact_with_both_quotes():
    other = "The CEO of Acme remains Ann."
    outcome = Outcome(doc("b", "2021", other), doc("a", "2020", A))
    assert outcome.beliefs[fact_id(other)].merged_into == fact_id(A)
    assert [evidence.quote for evidence in outcome[A].evidence] == [A, other]
    assert (outcome[A].valid_from, outcome.belief(A).origins) == ("2020", 2)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (A, ceo("Bo", of="Apex")),
        (A, "The price of Acme is Bo."),
        ("The partner of Acme is Ann.", "The partner of Acme is Bo."),
    ],
)
def test_other_subjects_attributes_and_many_values_are_independent(first, second):
    assert Outcome(doc("a", "2019", first), doc("b", "2023", second)).statuses(first, second) == ["current"] * 2


def test_periods_that_follow_each_other_are_independent():
    first, second = ceo("Ann from 1990 until 1998"), ceo("Bo from 1998 until 2010")
    outcome = Outcome(doc("a", "2020", first), doc("b", "2021", second))
    assert outcome.statuses(first, second) == ["ended", "ended"]
    assert [outcome.holds(first, day) for day in ("1989", "1995", "1999")] == [False, True, False]


def test_periods_that_overlap_are_disputed():
    first, second = ceo("Ann from 1990 until 1998"), ceo("Bo from 1995 until 2000")
    assert Outcome(doc("a", "2020", first), doc("b", "2021", second)).statuses(first, second) == ["disputed"] * 2


@pytest.mark.parametrize(("old", "new"), [(A, B), (GHENT, LILLE)])
def test_a_later_version_supersedes_even_what_cannot_change(old, new):
    outcome = Outcome(doc("a", "2020-01-05", old), doc("a", "2022-03", new))
    assert outcome.statuses(old, new) == ["superseded", "current"]
    assert (outcome[old].valid_to, outcome[old].superseded_by) == ("2022-03", fact_id(new))
    assert [outcome.holds(old, day) for day in ("2022-02-28", "2022-03-01")] == [True, False]


def test_each_version_is_replaced_by_the_next_and_not_by_the_last():
    outcome = Outcome(doc("a", "2022", C), doc("a", "2020", A), doc("a", "2021", B))
    assert [outcome[one].superseded_by for one in (A, B, C)] == [fact_id(B), fact_id(C), None]


def test_a_dropped_statement_is_withdrawn_unless_another_source_holds_it():
    versions = doc("a", "2020", A, GHENT), doc("a", "2022", GHENT)
    assert Outcome(*versions).statuses(A, GHENT) == ["withdrawn", "current"]
    held = Outcome(*versions, doc("b", "2021", A))
    assert (held[A].status, held.belief(A).origins, held[A].evidence[0].uri) == ("current", 1, "https://b.edu/")


def test_an_edit_without_a_new_date_counts_from_the_day_it_was_seen():
    for date in (None, "2020"):
        assert Outcome(doc("a", date, A), doc("a", date, B)).intervals(A) == [(date, "2025-06-01")]


def test_a_version_that_adds_an_end_date_keeps_the_start():
    outcome = Outcome(doc("a", "2019", A), doc("a", "2023", ceo("Ann until 2021")))
    assert (outcome.intervals(A), outcome[A].status) == ([("2019", "2021")], "ended")


def test_a_version_that_mends_a_period_replaces_it():
    mended = ceo("Ann from 1991 until 1997")
    outcome = Outcome(doc("a", "2019", ceo("Ann from 1990 until 1998")), doc("a", "2023", mended))
    assert outcome.intervals(mended) == [("1991", "1997")]


def test_a_later_value_of_something_that_changes_supersedes():
    outcome = Outcome(doc("a", "2019-04-01", A), doc("b", "2023-09-12", B))
    assert outcome.statuses(A, B) == ["superseded", "current"]
    assert outcome.intervals(A) == [("2019-04-01", "2023-09-12")]


def test_dates_in_the_text_come_before_the_publication_date():
    old, new = ceo("Ann from 2015"), ceo("Bo from 2021")
    for dates in ((None, None), ("2022", "2023")):
        assert Outcome(doc("a", dates[0], old), doc("b", dates[1], new)).intervals(old) == [("2015", "2021")]


def test_a_month_takes_its_year_from_the_publication_date():
    since, until = ceo("Ann from --11"), ceo("Bo until --02", of="Apex")
    outcome = Outcome(doc("a", "2024-03-05", since, until))
    assert (outcome[since].valid_from, outcome[until].valid_to) == ("2023-11", "2025-02")


def test_a_correction_supersedes_what_cannot_change_on_the_same_day():
    corrected = "Correction: " + LILLE
    outcome = Outcome(doc("a", "2023-03-01", GHENT), doc("b", "2023-03-01", corrected))
    assert outcome.statuses(GHENT, corrected) == ["superseded", "current"]


def test_a_correction_does_not_reach_a_later_report():
    corrected = "Correction: " + LILLE
    assert Outcome(doc("a", "2024", GHENT), doc("b", "2023", corrected)).statuses(GHENT, corrected) == ["disputed"] * 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(doc("a", "2015", GHENT), doc("b", "2021", LILLE), id="cannot change"),
        pytest.param(doc("a", "2024-04-02", A), doc("b", "2024-04-02", B), id="same date"),
        pytest.param(doc("a", "2024", A), doc("b", "2024-04-02", B), id="a day within the year"),
        pytest.param(doc("a", None, A), doc("b", None, B), id="no dates"),
        pytest.param(doc("a", None, A), doc("b", "2024", B), id="one date"),
        pytest.param(doc("sec.gov", "2020", A), doc("medium.com", "2024", B), id="a blog against a filing"),
        pytest.param(doc("sec.gov", "2020", A), doc("medium.com", "2024", "Correction: " + B), id="a weak correction"),
        pytest.param(doc("a", "2020", A), doc("b", "2024", "Reportedly " + B), id="a rumour"),
    ],
)
def test_in_doubt_both_are_disputed(first, second):
    one, other = (document.passages[0].text for document in (first, second))
    outcome = Outcome(first, second)
    assert outcome.statuses(one, other) == ["disputed", "disputed"]
    assert (outcome[one].disputed_by, outcome[one].tag, outcome[one].valid_to) == (
        (fact_id(other),),
        "contradicted",
        None,
    )


def test_a_source_that_kept_saying_it_is_not_overruled_by_one_in_between():
    assert Outcome(doc("a", "2019", A), doc("a", "2024", A), doc("b", "2021", B)).statuses(A, B) == ["disputed"] * 2


def test_a_later_value_ends_a_dispute_but_not_its_past():
    outcome = Outcome(doc("a", "2020", A), doc("b", "2020", B), doc("c", "2023", C))
    assert outcome.statuses(A, B, C) == ["superseded", "superseded", "current"]
    assert outcome.belief(A).fact("", "", "", When("2021")).disputed_by == (fact_id(B),)


@pytest.mark.parametrize("sites", ["aaa", "abc"])
def test_a_value_that_returns_has_two_intervals(sites):
    outcome = Outcome(*map(doc, sites, ("2019", "2021", "2023"), (A, B, A)))
    assert outcome.intervals(A) == [("2019", "2021"), ("2023", None)]
    assert outcome.statuses(A, B) == ["current", "superseded"]
    assert [outcome.holds(A, year) for year in ("2020", "2022", "2024")] == [True, False, True]


def test_a_value_that_returns_within_a_day_has_two_intervals():
    outcome = Outcome(*(doc("a", None, text) for text in (A, B, A)))
    assert (len(outcome.intervals(A)), outcome.statuses(A, B)) == (2, ["current", "superseded"])


def test_a_late_reprint_does_not_retire_the_newer_value():
    release = f"{RELEASE} {A}"
    outcome = Outcome(doc("a", "2019", release), doc("b", "2021", B), doc("c", "2023", "Seen today.", release))
    assert outcome.statuses(A, B) == ["disputed", "disputed"]


def test_an_old_document_that_arrives_late_takes_its_place_in_the_past():
    outcome = Outcome(doc("c", "2023", C), doc("a", "2019", A), doc("b", "2021", B))
    assert [outcome.intervals(one) for one in (A, B, C)] == [[("2019", "2021")], [("2021", "2023")], [("2023", None)]]


def test_an_end_date_in_the_future_ends_nothing_until_it_has_passed():
    term = ceo("Ann until 2025-06")
    belief = Outcome(doc("a", "2020", term)).belief(term)
    assert [belief.status(When(known_at=day).today) for day in ("2025-06-30", "2025-07-01")] == ["current", "ended"]


def test_a_term_may_be_cut_short_by_a_successor():
    term = ceo("Ann until 2030")
    outcome = Outcome(doc("a", "2020", term), doc("b", "2023", B))
    assert (outcome[term].status, outcome[term].valid_to) == ("superseded", "2023")


def test_an_announced_successor_retires_nobody_yet():
    later = ceo("Bo from 2030")
    outcome = Outcome(doc("a", "2020", A), doc("b", "2024", later))
    assert (outcome[A].status, outcome[A].valid_to) == ("current", "2030")
    assert (outcome.holds(A, "2025"), outcome.holds(later, "2025")) == (True, False)


def test_an_end_that_one_source_gives_applies_to_another_unless_it_is_a_rumour():
    assert Outcome(doc("a", "1995", A), doc("b", "2020", ceo("Ann until 1998")))[A].status == "ended"
    assert Outcome(doc("a", "1995", A), doc("b", "2020", "Reportedly " + ceo("Ann until 1998")))[A].status == "current"


@pytest.mark.parametrize("newer", [doc("b", "2023", B), doc("b", "2019", B)], ids=["retired", "disputed"])
@pytest.mark.parametrize("by_source", [True, False])
def test_a_retraction_revives_what_was_retired_or_disputed(newer, by_source):
    before = Outcome(doc("a", "2019", A), newer)
    after = Outcome(doc("a", "2019", A), newer, retracted=[newer if by_source else B])
    assert after.statuses(A, B) == ["current", "retracted"]
    assert explain_change(before.belief(A), after.belief(A))[1] == fact_id(B)
    assert explain_change(before.belief(B), after.belief(B)) == ("Retracted: wrong", None)


def test_a_retracted_source_leaves_the_other_evidence():
    gone = doc("a", "2019", A, "More.")
    fact = Outcome(gone, doc("b", "2020", A), retracted=[gone])[A]
    assert (fact.status, fact.valid_from, [e.uri for e in fact.evidence]) == ("current", "2020", ["https://b.edu/"])


def test_a_retracted_fact_stays_so_in_other_words():
    other = "The CEO of Acme remains Ann."
    assert Outcome(doc("a", "2019", A), doc("b", "2018", other), retracted=[A])[other].status == "retracted"


@pytest.mark.parametrize(
    ("first", "second", "origins"),
    [
        pytest.param(doc("a", "2020", A, "One."), doc("b", "2020", A, "Two."), 2, id="independent"),
        pytest.param(doc("a", "2020", A), doc("b", "2021", A), 1, id="a copy"),
        pytest.param(doc("a", "2020", A, "One."), doc("a", "2021", A, "Two."), 1, id="versions"),
        pytest.param(
            doc("a", "2020", f"{A} {RELEASE}"), doc("b", "2020", "News.", f"OSLO. {A} {RELEASE} Ends."), 1, id="reprint"
        ),
        pytest.param(
            doc("arxiv.org", "2020", A, "Draft.", work_ids=("arxiv:1", "doi:10.1/x")),
            doc("nature.com", "2021", A, "Final.", work_ids=("DOI:10.1/X",)),
            1,
            id="preprint and paper by DOI",
        ),
        pytest.param(
            doc("arxiv.org", "2020", A, "Draft.", title="Who runs the firm now", authors=("E. Roos",)),
            doc("nature.com", "2021", A, "Final.", title="Who Runs the Firm Now?", authors=("Edda Roos",)),
            1,
            id="preprint and paper by title",
        ),
    ],
)
def test_origins_are_counted_and_not_addresses(first, second, origins):
    assert Outcome(first, second).belief(A).origins == origins


@pytest.mark.parametrize(
    ("sites", "tag", "confidence"),
    [
        (["nature.com"], "high", 0.588),
        (["arxiv.org", "ieee.org"], "verified", 0.76),
        (["arxiv.org", "ieee.org", "acm.org", "cell.com"], "verified", 0.902),
        (["nature.com", "nobody.example"], "high", 0.588),
        (["medium.com"], "likely", 0.3),
        (["nobody.example", "other.example"], "likely", 0.24),
        (["nobody.example"], "uncertain", 0.18),
        (["nature.com.nobody.example"], "uncertain", 0.18),
    ],
)
def test_tags_and_confidence_follow_origins_and_trust(sites, tag, confidence):
    fact = Outcome(*(doc(site, "2020", A, site) for site in sites))[A]
    assert (fact.tag, fact.confidence) == (tag, pytest.approx(confidence, abs=0.001))


def test_what_a_trusted_source_only_suggests_is_likely():
    assert Outcome(doc("nature.com", "2020", "Reportedly " + A))["Reportedly " + A].tag == "likely"
