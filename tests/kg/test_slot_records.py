"""What slots mean for the rest of the graph: sentences that go out of date, long series, Browser and reindexing."""

from kg import integrity, neo4j_browser
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.store import reindexing, slot_states, slot_values, slots
from kg.store.statements import fact_id
from research.cli import output
from research.ui import Progress
from tests.kg.sample import GHENT, NEW_RATE, OLD_RATE, RATE
from tests.kg.stories import Teller, doc

RENT = slots.Slot("What is the rent?", "number", changeable=True)
# Their subjects differ, so the sentences never meet, and only the slot knows that one follows the other.
OLD, NEW = "The rent of Flat is $5.", "The rent of Apartment is $7."


def test_a_sentence_whose_value_was_replaced_is_out_of_date_on_both_clocks(teller):
    again = "The rent of Flat remains $5."
    teller.add(doc("a", "2019", f"{OLD} {GHENT}"), doc("b", "2020", again))
    teller.answer(RENT, "rent")
    before = teller.graph.clock()
    teller.add(later := doc("c", "2023", NEW))
    teller.answer(RENT, "rent")
    after = teller.graph.clock()

    found = teller.facts()
    assert {text for text, fact in found.items() if fact.outdated_by} == {OLD}
    old, why = found[OLD], teller.engine.why(fact_id(again))
    assert (old.status, why.fact) == ("current", old)
    assert [one.text.split()[4] for one in why.related if one.id == old.outdated_by] == ["$7"]
    assert old in teller.engine.search("rent of Flat") and old in teller.engine.facts(entity="Flat")
    assert f"out of date, see {old.outdated_by[:8]}" in output.fact(old)
    assert teller.facts(as_of="2022")[OLD].outdated_by is teller.facts(known_at=before)[OLD].outdated_by is None

    teller.retract(later)
    assert (teller.facts()[OLD].outdated_by, teller.facts(known_at=after)[OLD]) == (None, old)


def test_a_sentence_that_is_said_again_after_the_change_stands(teller):
    teller.add(doc("a", "2019", OLD), doc("c", "2023", NEW))
    teller.answer(RENT, "rent")
    teller.add(doc("d", "2024", OLD))
    assert teller.facts()[OLD].outdated_by is None


def test_many_values_are_a_series_and_many_sides_are_summed_up(teller):
    dated = [doc(f"s{n}", f"{1990 + n}", f"The rent of Flat{n} is ${n}.") for n in range(5)]
    sides = [doc(f"s{n}", "2020", f"The rent of Flat{n} is ${n}.") for n in range(5, 60)]
    teller.store(*dated, *sides)
    teller.answer(RENT, "rent")
    teller.retract(dated[2])
    values = {fact.text.split()[4]: fact for fact in teller.facts().values()}
    assert [values[f"${n}"].valid_to for n in (0, 1, 3, 4)] == ["1991", "1993", "1994", "2020"]
    assert len(slot_states.stored(teller.graph, RENT, When()).rivals) == 54
    assert len(teller.graph.read("MATCH (:Fact {group_id: $graph})-[c:COMPARED]->() RETURN c")) < 2 * 60

    why = teller.engine.why(values["$9"].id)
    assert why.sides == 55 and "one of 55 sides" in output.why(why) and len(output.why(why).splitlines()) < 50
    listed = output.listing(teller.engine.facts(), "")
    assert listed.count("one of 55 sides") == 5 and "50 more sides of this dispute, from 50 sources" in listed
    assert integrity.check(teller.graph) == []


def test_the_ready_queries_draw_slots_and_their_values(sample):
    graph = sample.graph
    held = slot_values.held(graph, slot_values.stored(graph, RATE), When()).values()
    old, new = sorted(one.text for one in held)

    def drawn(cypher):
        found = graph.driver.execute_query(cypher, database_=graph.database, result_transformer_=lambda r: r.graph())
        return {node.get("content", node["name"]) for node in found.nodes}

    standing, over_time = (query.cypher for query in neo4j_browser.queries(graph.name)[-2:])
    assert drawn(standing) == {RATE.question, new}
    for cypher in (over_time, over_time.replace("''", "'orbo CHARGE'", 1)):
        assert drawn(cypher) == {RATE.question, old, new, OLD_RATE, NEW_RATE}


def test_reindexing_embeds_a_slot_by_the_words_that_it_searches_for(engine, models):
    graph, claim = (
        Teller(engine, models).graph,
        slots.Slot("Is it true that ice floats?", "yes_no", claim="Ice floats."),
    )
    for slot in (RENT, claim):
        slots.save(graph, slot, [1.0, 0.0], slot.question)
    other = Graph(graph.driver, graph.name, "other", graph.database)
    reindexing.reindex(other, lambda texts: [[1.0, len(text)] for text in texts], Progress().bar)
    assert [one.vector[1] for one in slots.by_id(other, [RENT.id, claim.id])] == [len(RENT.question), len(claim.claim)]
