"""The documents that a writer is shown around its facts, in which each sentence and each link has a short id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from kg.records import Excerpt, Reading
from research.minds.claude.evidence import head, site
from research.minds.claude.messages import Json, clip, size, sparse
from research.minds.protocol import Dossier

_ID_BYTES = 8


def fitting(dossier: Dossier, room: int) -> list[Excerpt]:
    """The passages that matter most, while there is room: by document, oldest first, and in reading order."""
    taken: list[Excerpt] = []
    dated: dict[str, str] = {}
    for excerpt, sentences in dossier.surroundings.sentences.items():
        passage = excerpt.passage
        cost = size([passage.section[-2:], passage.lead, passage.text]) + _ID_BYTES * (len(sentences) + 4)
        cost += (size(head(excerpt)) + 8 * _ID_BYTES) * (excerpt.uri not in dated)
        cost += sum(size([words, site(to)]) + _ID_BYTES for words, to in passage.links)
        if cost <= room:
            taken.append(excerpt)
            dated.setdefault(excerpt.uri, passage.date or "")
            room -= cost
    return sorted(taken, key=lambda one: (dated[one.uri], one.uri, one.position))


class DocumentTable:
    """`labels` are those of the facts that may be cited."""

    def __init__(self, dossier: Dossier, excerpts: Sequence[Excerpt], labels: Mapping[str, str]) -> None:
        self._dossier, self._facts = dossier, labels
        self.labels: dict[str, str] = {}
        """Those of the sentences that are no facts yet, by the id that each would have."""
        self.wording: dict[str, str] = {}
        self.addresses: dict[str, str] = {}
        """By label."""
        self._quoted: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for id in labels:
            for evidence in dossier.facts[id].evidence:
                self._quoted[evidence.passage].append((id, evidence.quote))
        self.documents = [self._document(list(some)) for _, some in groupby(excerpts, key=lambda one: one.uri)]

    def _document(self, excerpts: list[Excerpt]) -> Json:
        first = excerpts[0]
        is_whole = len(excerpts) == self._dossier.surroundings.lengths.get(first.uri)
        about = head(first) | sparse(whole=is_whole, link=self._link(first.uri))
        return about | {"passages": [self._passage(one, first) for one in excerpts]}

    def _passage(self, excerpt: Excerpt, first: Excerpt) -> Json:
        passage = excerpt.passage
        text, at = "", 0
        for id, reading in self._dossier.surroundings.sentences[excerpt].items():
            text += f"{passage.text[at : reading.start]}[{self._label(id, reading, excerpt)}] "
            at = reading.start
        links = {self._link(to): f"{words} ({site(to)})" for words, to in passage.links}
        return sparse(
            section=" > ".join(passage.section[-2:]),
            dated=passage.date != first.passage.date and passage.date,
            lead=clip(passage.lead, 300),
            text=text + passage.text[at:],
            links=links,
        )

    def _label(self, id: str, reading: Reading, excerpt: Excerpt) -> str:
        """A sentence goes by a fact's id if that quotes just it, or if citing it must bring in a dispute."""
        sentence = reading.statement.sentence
        for other, quote in self._quoted[excerpt.id]:
            fact = self._dossier.facts[other]
            is_same = quote == sentence and len(fact.evidence) == 1
            if other == id or is_same or (fact.disputed_by and (quote in sentence or sentence in quote)):
                return self._facts[other]
        self.wording[id] = sentence
        return self.labels.setdefault(id, f"S{len(self.labels) + 1}")

    def _link(self, address: str) -> str:
        label = next((label for label, to in self.addresses.items() if to == address), f"L{len(self.addresses) + 1}")
        self.addresses[label] = address
        return label
