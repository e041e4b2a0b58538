"""A small graph that has every kind of record."""

from kg.journal import Journal, open_session
from kg.store import slots
from kg.store.statements import fact_id
from kg.trail import Hypothesis, Lesson
from tests.kg.stories import birthplace, ceo, doc

A, B, C = ceo("Ann"), ceo("Bo"), ceo("Cy")
GHENT, LILLE = birthplace("Ghent"), birthplace("Lille")
HOSTILE = ceo("😀 `x` '}) DETACH DELETE n // $graph \u2028 \\ \"", of="삼성 {a:1}")
RATE = slots.Slot("What does Orbo charge?", "number", changeable=True, wordings=("Orbo price",))
OLD_RATE, NEW_RATE = "The price of Orbo is $5.", "The price of Orbo is $7."
WRONG = doc("wrong", "2024", C)


def fill(teller):
    """Returns the recorded times between its steps."""
    moments = []
    for step in (
        lambda: teller.add(doc("a", "2019", A, GHENT, title="Acme in brief"), index=True),
        lambda: teller.add(doc("a", "2021", B, GHENT, title="Acme in brief"), doc("b", None, LILLE, HOSTILE), WRONG),
        lambda: teller.add(doc("c", "2022", "The CEO of Acme remains Bo.", "The Nordic Grain Council (NGC) met.")),
        lambda: teller.retract(WRONG),
        lambda: teller.add(doc("old", "2019", OLD_RATE), doc("new", "2023", NEW_RATE)),
        lambda: teller.answer(RATE, "price"),
        lambda: slots.watch(teller.graph, RATE, watched=True),
    ):
        step()
        moments.append(teller.graph.clock())
    journal = Journal(teller.graph, open_session(teller.graph, "Who runs Acme?", "{}").id)
    lesson = Lesson(situation="Asking who runs a firm", advice="Look for the latest page.", worked=True)
    journal.append(lesson, lesson.situation, vector=teller.memory.embed([lesson.situation])[0])
    journal.append(Hypothesis(id="h", version=1, text="Bo stays.", confidence=0.5), "Bo stays.", facts=[fact_id(B)])
    return moments
