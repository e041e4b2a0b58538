"""Over random histories: nothing is overwritten, arrival order does not matter, and newer does not win by default."""

from dataclasses import replace
from itertools import pairwise

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kg import integrity
from kg.belief.beliefs import FOREVER, Belief
from kg.belief.decide import decide
from tests.kg import reference
from tests.kg.stories import Outcome, case_of, doc

_DATES = st.sampled_from(["2018", "2019-05", "2019-05-20", "2021", "2022-02-01", "2030"])


@st.composite
def _sentences(draw):
    mood = draw(st.sampled_from(["", "", "", "", "Correction: ", "Reportedly "]))
    verb, value = draw(st.sampled_from(["is", "remains"])), draw(st.sampled_from(["Ann", "Bo", "Cy"]))
    start, end = sorted(draw(st.tuples(_DATES, _DATES)))
    period = draw(st.sampled_from(["", "", "", f" from {start}", f" until {end}", f" from {start} until {end}"]))
    return f"{mood}The CEO of Acme {verb} {value}{period}."


def libraries(*, versions=True):
    """Documents with any mix of precisions, periods, rumours and corrections. No page has two versions of one date."""
    page = st.tuples(st.sampled_from([*"abcde", "medium.com"]), st.none() | _DATES, st.lists(_sentences(), max_size=2))
    pages = st.lists(page, min_size=2, max_size=7, unique_by=lambda one: one[: 1 + versions])
    return pages.map(lambda drawn: [doc(site, date, *sentences) for site, date, sentences in drawn])


@settings(max_examples=300)
@given(reference.histories())
def test_beliefs_are_those_of_the_reference_model(history):
    versions, retracted, changes = history
    outcome = Outcome(*reference.documents(versions, changes), retracted=[doc(site, None) for site in retracted])
    for value, (status, days) in reference.expected(*history).items():
        said = reference.sentence(value, changes)
        assert (outcome[said].status, [day for day in reference.DAYS if outcome.holds(said, day)]) == (status, days)


@settings(max_examples=200)
@given(libraries(), st.randoms(use_true_random=False))
def test_arrival_order_does_not_matter(documents, random):
    beliefs = decide(case_of(documents))
    assert decide(case_of(random.sample(documents, len(documents)))) == beliefs
    for belief in beliefs.values():
        assert Belief.loads(belief.dumps()) == belief
        real = [span for span in belief.spans if span.first <= span.last]
        assert all(one.last < later.first for one, later in pairwise(real))


@settings(max_examples=100)
@given(libraries())
def test_a_retracted_source_counts_for_as_much_as_one_never_met(documents):
    gone = documents[0]
    retracted = decide(case_of(documents, [gone]))
    never_met = decide(case_of([document for document in documents if document.uri != gone.uri]))
    assert {id: b for id, b in retracted.items() if b.spans} == {id: b for id, b in never_met.items() if b.spans}


@settings(max_examples=150)
@given(libraries(versions=False))
def test_rivals_never_all_retire_each_other_and_disputes_have_two_sides(documents):
    beliefs = {id: belief for id, belief in decide(case_of(documents)).items() if belief.spans}
    assert not beliefs or any(span.ending != "superseded" for belief in beliefs.values() for span in belief.spans)
    for id, belief in beliefs.items():
        assert all(replace(dispute, rival=id) in beliefs[dispute.rival].disputes for dispute in belief.disputes)
        assert (belief.status(FOREVER) == "disputed") == any(one.last == FOREVER for one in belief.disputes)


def test_the_graph_replays_every_moment_and_ends_where_the_reference_model_does(teller):
    """Each example has a subject of its own in the one graph."""
    moments = []

    @settings(max_examples=6, phases=[Phase.generate], suppress_health_check=[HealthCheck.too_slow])
    @given(reference.histories(most=5), st.randoms(use_true_random=False))
    def tell(history, random):
        versions, retracted, changes = history
        name = f"Firm{len(moments)}"

        def own(text):
            return text.replace("Acme", name).replace("Ada", name)

        steps = [
            replace(one, uri=one.uri + name, passages=tuple(replace(p, text=own(p.text)) for p in one.passages))
            for one in reference.documents(random.sample(versions, len(versions)), changes)
        ]
        to_retract = {doc(site, None).uri + name for site in retracted}
        for document in steps:
            teller.add(document)
            if document.uri in to_retract:
                teller.retract(document)
            moments.append((teller.graph.clock(), teller.facts()))
        found = teller.facts()
        for value, (status, _) in reference.expected(*history).items():
            assert found[own(reference.sentence(value, changes))].status == status

    tell()
    assert len({str(facts) for _, facts in moments}) > 5
    assert all(teller.facts(known_at=moment) == facts for moment, facts in moments)
    assert integrity.check(teller.graph) == []
