"""How near each claim is to what was asked, and how well the claims cover a question that has no slot."""

from collections.abc import Iterable, Mapping, Sequence

from evaluation.claims import Claim, roots
from kg.graph import Graph
from kg.journal import Journal
from kg.records import Fact
from kg.store import statements
from kg.store.entities import Embed
from kg.text.words import language, script
from kg.trail import Question, Report, Search

_UNRELATED, _RELATED = 0.2, 0.4
"""Cosines below the first are off the topic, and those above the second are on it."""
_AS_NEAR = 0.02
_DEPTH = (0.6, 0.2, 0.2)
"""What its best claims each add to a question that asks why, how things compare or how they changed."""
_SHARED_WORDS = 2.0
"""Turns the share of a question's words that a text has into the like of a cosine."""

Nearness = Mapping[str, float]
"""A claim's cosine with each question, by the question's text."""


def nearness(
    graph: Graph, report: Report, claims: Sequence[Claim], facts: Mapping[str, Fact], embed: Embed
) -> list[Nearness]:
    """A claim is represented by the facts that it cites, whose vectors are stored; one with none, by its own words."""
    import numpy as np

    if not claims:
        return []
    questions = [Question(text=report.brief.question), *report.brief.questions]
    cited = [[facts[id] for id in claim.sentence.facts if id in facts] for claim in claims]
    queries = _translations(graph, report, {language(fact.text) for fact in facts.values()})
    asked = {q.text: [q.query, *queries.get(q.text, ())] for q in questions}
    titles = {fact.id: fact.evidence[0].title or fact.text for fact in facts.values()}
    own = [f"{claim.labels} {claim.sentence.text}".strip() for claim in claims]

    stored = statements.vectors(graph, titles)
    vectors = {fact.text: stored[fact.id] for fact in facts.values() if fact.id in stored}
    wanted = [
        *(text for texts in asked.values() for text in texts),
        *(text for fact in facts.values() for text in (fact.text, titles[fact.id])),
        *(text for text, some in zip(own, cited, strict=True) if not some),
    ]
    missing = [text for text in dict.fromkeys(wanted) if text not in vectors]
    vectors |= zip(missing, embed(missing) if missing else [], strict=True)
    units = {text: np.divide(vector, np.linalg.norm(vector) or 1) for text, vector in vectors.items()}
    scripts = {text: script(text) for text in (*vectors, *own)}

    def near(question: str, text: str) -> float:
        # An embedder that does not know a script finds all that is written in it alike.
        if scripts[question] != "latin" and scripts[text] != "latin":
            return _by_words(question, text)
        return float(units[question] @ units[text]) if text in units else 0

    def of_claim(question: str, text: str, some: Sequence[Fact]) -> float:
        # "It costs 5% in speed" says what it is about only together with its document's title.
        by_fact = [(near(question, fact.text), near(question, titles[fact.id])) for fact in some]
        return max([near(question, text), *(max(alone, (alone + title) / 2) for alone, title in by_fact)])

    return [
        {question: max(of_claim(query, text, some) for query in wordings) for question, wordings in asked.items()}
        for text, some in zip(own, cited, strict=True)
    ]


def covered(question: Question, report: Report, claims: Mapping[Claim, Nearness]) -> float:
    """A claim serves the question that its section is given to, or among several the one that it is nearest to."""
    if question.text in report.draft.unknown:
        return 0
    sections = report.draft.sections
    everything = [one.text for one in report.brief.questions] or [question.text]
    in_passing = 0.5 if any(section.questions for section in sections) else 1
    credits: dict[str, float] = {}
    for claim, cosines in claims.items():
        given = [text for text in sections[claim.section].questions if text in cosines]
        rivals, worth = (given, 1.0) if question.text in given else (everything, in_passing)
        if cosines[question.text] >= max(cosines[rival] for rival in rivals) - _AS_NEAR:
            share = on_topic(cosines.values() if given == [question.text] else [cosines[question.text]])
            credits[claim.sentence.text] = max(worth * share, credits.get(claim.sentence.text, 0))
    depth = (1.0,) if question.kind == "factual" else _DEPTH
    return sum(share * credit for share, credit in zip(depth, sorted(credits.values(), reverse=True), strict=False))


def _translations(graph: Graph, report: Report, spoken: set[str]) -> dict[str, list[str]]:
    """For a question in another language than the facts, the searches that were made for it in theirs."""
    foreign = spoken - {language(report.brief.question)}
    found: dict[str, list[str]] = {}
    for search in Journal(graph, report.session).entries(Search) if foreign else ():
        if language(search.note.task.query) in foreign:
            found.setdefault(search.note.task.question, []).append(search.note.task.query)
    return found


def on_topic(cosines: Iterable[float]) -> float:
    return min(max((max(cosines) - _UNRELATED) / (_RELATED - _UNRELATED), 0), 1)


def _by_words(question: str, text: str) -> float:
    asked = roots(question)
    return min(_SHARED_WORDS * len(asked & roots(text)) / len(asked), 1) if asked else 0
