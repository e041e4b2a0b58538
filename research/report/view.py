"""A stored report with the facts and sources that it cites, ready to be shown in any format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Evidence, Fact, Source, Tag
from kg.store import facts, sources, works
from kg.store.facts import Past, why_past
from kg.text.values import dates
from kg.text.words import words
from kg.trail import Draft, Hypothesis, Report, Sentence
from research.report.experiments import Experiments, of_report

LEAST_AGREEMENT = 0.7
TICKS: tuple[Tag, ...] = ("high", "verified")
_WEAKEST_FIRST: tuple[Tag, ...] = ("contradicted", "uncertain", "likely", "high", "verified")


@dataclass(frozen=True)
class View:
    report: Report
    facts: Mapping[str, Fact]
    """As they were believed when the report was written: those cited, with their forerunners and rivals."""
    sources: Mapping[str, Source]
    """Those cited, by URI, oldest first. A paper's PDF and its abstract are one of them."""
    experiments: Experiments | None = None
    copies: Mapping[str, str] = field(default_factory=dict)
    """For a cited URI that is not among `sources`, that of the same work which is."""

    @property
    def when(self) -> When:
        return When(self.report.as_of, self.report.known_at)

    def work(self, uri: str) -> str:
        return self.copies.get(uri, uri)

    def also_at(self, uri: str) -> list[str]:
        return [copy for copy, listed in self.copies.items() if listed == uri]

    def number(self, uri: str) -> int:
        return list(self.sources).index(self.work(uri)) + 1

    def cited(self, sentence: Sentence) -> list[int]:
        """The numbers of the sources behind a sentence."""
        return sorted({self.number(one.uri) for one in _behind(sentence, self.facts)})

    def past(self, sentence: Sentence) -> Past | None:
        """Why it no longer holds on the report's day."""
        return why_past(sentence.facts, self.facts, self.when)

    def evidence(self, sentence: Sentence) -> list[Evidence]:
        """The quotes behind a sentence. For a quotation, only the one quoted."""
        evidence = _behind(sentence, self.facts)
        if not sentence.quoted or len(evidence) < 2:
            return evidence
        said = set(words(sentence.text))

        def fit(one: Evidence) -> tuple[float, int, str]:
            quoted = set(words(one.quote))
            titled = said.intersection(words(one.title or ""))
            return len(said & quoted) / len(said | quoted), len(titled), one.published or ""

        return [max(evidence, key=fit)]

    def dates(self, sentence: Sentence) -> list[str]:
        """The dates of the sources behind a sentence, oldest first."""
        return sorted({one.published for one in self.evidence(sentence) if one.published})

    @cached_property
    def is_dated(self) -> bool:
        """Whether any source that it cites has a date."""
        return any(one.published for id in self.report.draft.cited() for one in self.facts[id].evidence)

    def linked(self, sentences: Iterable[Sentence]) -> set[int]:
        """The numbers of the sources to which their words link."""
        addresses = {self.work(span.address) for one in sentences if one.links for span in one.spans()}
        return {self.number(uri) for uri in addresses if uri in self.sources}

    @cached_property
    def all_linked(self) -> set[int]:
        return self.linked(self.report.draft.sentences())

    @cached_property
    def cites_by_link(self) -> bool:
        """Whether the writer links words to the sources that they rest on."""
        return any(not self.linked([one]).isdisjoint(self.cited(one)) for one in self.report.draft.sentences())

    @cached_property
    def opens_with_date(self) -> bool:
        return any(dates(one.text) for one in Draft(sections=self.report.draft.sections[:1]).sentences())

    @cached_property
    def is_mostly_uncertain(self) -> bool:
        """Whether most facts that it cites rest on one little-trusted origin. That is said once, and not at each."""
        tags = [self.facts[id].tag for id in self.report.draft.cited()]
        return 2 * tags.count("uncertain") > len(tags)

    def tag(self, sentence: Sentence) -> Tag | None:
        """A sentence is as sure as the weakest thing that it rests on. One about the past has no tick."""
        tags: list[Tag] = [self.facts[id].tag for id in sentence.facts if id in self.facts]
        if sentence.inference:
            tags.append("likely")
        if sentence.doubtful:
            tags.append("uncertain")
        tag = min(tags, key=_WEAKEST_FIRST.index, default=None)
        return None if tag in TICKS and self.past(sentence) else tag

    @property
    def hypotheses(self) -> list[Hypothesis]:
        """Those worth showing. One that only repeats a fact adds nothing to the report."""
        stated = {fact.text for fact in self.facts.values()}
        return [one for one in self.report.hypotheses if one.text not in stated and not one.focus]


def _behind(sentence: Sentence, known: Mapping[str, Fact]) -> list[Evidence]:
    """The quotes of its facts. If it quotes one passage, only those in it."""
    evidence = [one for id in sentence.facts if id in known for one in known[id].evidence]
    return [one for one in evidence if one.passage == sentence.passage] or evidence


def view_of(graph: Graph, report: Report) -> View:
    cited = report.draft.cited()
    found = facts.with_relatives(graph, cited, When(report.as_of, report.known_at))
    shown = [one for sentence in report.draft.sentences() for one in _behind(sentence, found)]
    uris = list(dict.fromkeys(one.uri for one in (*shown, *(one for id in cited for one in found[id].evidence))))
    listed = {source.uri: source for source in sources.listing(graph, uris)}
    groups = works.same_works(graph, uris)
    fullest = [max(group, key=lambda uri: (len(listed[uri].authors), not uri.startswith("file:"))) for group in groups]
    copies = {uri: kept for group, kept in zip(groups, fullest, strict=True) for uri in group if uri != kept}
    fullest.sort(key=lambda uri: listed[uri].published or "9")
    return View(report, found, {uri: listed[uri] for uri in fullest}, of_report(graph, report), copies)
