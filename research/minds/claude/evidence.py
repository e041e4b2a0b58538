"""The passages and the facts that one request shows, under short ids. Its reply can quote and cite no others."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import groupby

from kg.records import Excerpt, Fact
from research.minds.claude.asker import Asker
from research.minds.claude.grounding import locate
from research.minds.claude.messages import Json, clip, pages, size, sparse
from research.minds.protocol import Dossier

_ID_BYTES = 20

MOST_RIVALS = 4
_LINK_BYTES = 80


class PassageTable:
    """The passages of one request. They are all that its reply can quote."""

    def __init__(self, excerpts: Sequence[Excerpt], room: int) -> None:
        self._room = room
        self.by_label = {f"P{n}": excerpt for n, excerpt in enumerate(excerpts, 1)}

    def documents(self) -> list[Json]:
        return [
            head | {"passages": [{"id": label} | _body(excerpt, self._room) for label, excerpt in passages]}
            for head, passages in groupby(self.by_label.items(), key=lambda item: head(item[1]))
        ]

    def find(self, label: str, quote: str) -> tuple[Excerpt, int, int] | None:
        """Where a quote stands: in the passage named, or else in another of the same document."""
        named = self.by_label.get(label.strip().upper())
        siblings = [one for one in self.by_label.values() if named is None or one.uri == named.uri]
        for excerpt in [named, *siblings] if named else siblings:
            if span := locate(quote, excerpt.passage.text):
                return excerpt, *span
        return None


def in_order(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """Oldest document first. A document's passages keep their order."""
    return sorted(dict.fromkeys(excerpts), key=lambda one: (one.passage.date or "", one.uri))


def batches(excerpts: Sequence[Excerpt], room: int) -> list[list[Excerpt]]:
    """The passages in as few requests as hold them."""
    firsts = {one.uri: one for one in reversed(excerpts)}
    spare = max((size(head(one)) for one in firsts.values()), default=0) + _ID_BYTES

    def weigh(excerpt: Excerpt) -> int:
        opens = firsts[excerpt.uri] is excerpt
        return size(_body(excerpt, room)) + _ID_BYTES + (size(head(excerpt)) + _ID_BYTES) * opens

    return pages(excerpts, weigh, room - spare, len(excerpts))


def head(excerpt: Excerpt) -> Json:
    return sparse(
        title=clip(excerpt.title or excerpt.uri, 200),
        site=site(excerpt.uri),
        authors=clip(", ".join(excerpt.authors), 120),
        published=excerpt.passage.date,
    )


def site(uri: str) -> str:
    return clip(uri.split("/")[2], 80) if uri.startswith(("http://", "https://")) else ""


def _body(excerpt: Excerpt, room: int) -> Json:
    passage = excerpt.passage
    return sparse(
        section=clip(" > ".join(passage.section), 200), lead=clip(passage.lead, 300), text=clip(passage.text, room)
    )


class FactTable:
    """Takes facts in order while there is room, each together with those that it replaced, lost to or disputes."""

    def __init__(self, dossier: Dossier, wanted: Iterable[str], room: int, *, quotes: bool = False) -> None:
        self._facts, self._quotes = dossier.facts, quotes
        self._replaced: defaultdict[str, list[str]] = defaultdict(list)
        for fact in dossier.facts.values():
            if heir := _heir(fact):
                self._replaced[heir].append(fact.id)
        self.labels: dict[str, str] = {}
        self.left_out: list[str] = []
        for fact_id in dict.fromkeys(known for known in wanted if known in self._facts):
            if fact_id in self.labels:
                continue
            group = [member for member in (fact_id, *self._rivals(fact_id)) if member not in self.labels]
            cost = sum(size(self._card(self._facts[member])) + _LINK_BYTES for member in group)
            if cost > room:
                self.left_out.append(fact_id)
                continue
            room -= cost
            for member in group:
                self.labels[member] = f"F{len(self.labels) + 1}"
        self.left_out = [fact_id for fact_id in self.left_out if fact_id not in self.labels]
        self._ids = {label: fact_id for fact_id, label in self.labels.items()}
        self._citable = self.labels

    def admit(self, labels: Mapping[str, str]) -> None:
        """Let these be cited too. The request shows them in some other way than as cards."""
        self._ids |= {label: fact_id for fact_id, label in labels.items()}
        self._citable = {**labels, **self._citable}

    def cards(self, beside: Container[str] = ()) -> list[Json]:
        """`beside` are passages that the request shows. A fact that one of them tells as well has no card."""
        facts = (self._facts[fact_id] for fact_id in self.labels)
        needed = {id for fact in facts if not is_told(fact, beside) for id in (fact.id, _heir(fact))}
        return [
            {"id": label}
            | self._card(fact := self._facts[fact_id])
            | sparse(replaced_by=self.labels.get(_heir(fact) or ""), disputed_by=self.shown(fact.disputed_by))
            for fact_id, label in self.labels.items()
            if fact_id in needed
        ]

    def shown(self, fact_ids: Iterable[str]) -> list[str]:
        """The short ids of those facts that are here."""
        return [self._citable[fact_id] for fact_id in fact_ids if fact_id in self._citable]

    def resolve(self, labels: Sequence[str], asker: Asker) -> tuple[str, ...]:
        """The facts that a reply names. Any other id is dropped and counted."""
        found = [self._ids.get(label.strip(" []").upper()) for label in labels]
        for _ in range(found.count(None)):
            asker.drop("invented fact ids")
        return tuple(dict.fromkeys(filter(None, found)))

    def _rivals(self, fact_id: str) -> list[str]:
        fact = self._facts[fact_id]
        rivals = [*successors(fact, self._facts)[-1:], *fact.disputed_by, *sorted(self._replaced[fact_id])]
        return [rival for rival in dict.fromkeys(rivals) if rival in self._facts][:MOST_RIVALS]

    def _card(self, fact: Fact) -> Json:
        """Of several sources, the first and the last show for how long it was reported."""
        evidence = sorted(fact.evidence, key=lambda one: one.published or "")
        card = sparse(
            text=clip(fact.text, 600),
            status=fact.status if fact.status != "current" else "",
            tag=fact.tag,
            valid_from=fact.valid_from if evidence and fact.valid_from != evidence[0].published else "",
            valid_to=fact.valid_to if fact.status == "ended" else "",
        )
        for first in evidence[:1]:
            card |= sparse(source=clip(first.title or first.uri, 100), published=first.published)
            if self._quotes:
                card["quote"] = clip(first.quote, 600)
        if len(sources := {one.uri for one in evidence}) > 1:
            card |= sparse(sources=len(sources), last_seen=evidence[-1].published)
        return card


def is_told(fact: Fact, passages: Container[str]) -> bool:
    """Whether it stands in one of these passages, and the graph holds nothing against it that they would not show."""
    is_plain = fact.status not in ("withdrawn", "retracted") and not fact.disputed_by
    return is_plain and any(one.passage in passages for one in fact.evidence)


def successors(fact: Fact, facts: Mapping[str, Fact]) -> list[str]:
    """What replaced the fact, what replaced that, and so on."""
    chain = [fact.id]
    while (later := _heir(facts[chain[-1]])) and later in facts and later not in chain:
        chain.append(later)
    return chain[1:]


def _heir(fact: Fact) -> str | None:
    """What replaced the fact, or the value that was read from its sentence."""
    return fact.superseded_by or fact.outdated_by
