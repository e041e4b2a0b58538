"""Passages as a request shows them: under their document's title and date, with short ids."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from kg.records import Excerpt
from kg.text.dates import spell_date
from research.language.periods import with_dates
from research.minds.claude.grounding import locate
from research.minds.claude.material import clip, pages, size, sparse
from research.minds.claude.messages import Json

_ID_BYTES = 20


class Labelled:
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


def grounds(excerpt: Excerpt) -> str:
    """All that a statement about the passage may take its figures and dates from."""
    passage, published = excerpt.passage, excerpt.passage.date
    about = [excerpt.title, excerpt.designation, *excerpt.authors, published and spell_date(published)]
    return "\n".join(filter(None, [*about, *passage.section, passage.lead, with_dates(passage.text, published)]))


def head(excerpt: Excerpt) -> Json:
    return sparse(
        title=clip(excerpt.title or excerpt.uri, 200),
        site=clip(excerpt.uri.split("/")[2], 80) if excerpt.uri.startswith(("http://", "https://")) else "",
        authors=clip(", ".join(excerpt.authors), 120),
        published=excerpt.passage.date,
    )


def _body(excerpt: Excerpt, room: int) -> Json:
    passage = excerpt.passage
    return sparse(
        section=clip(" > ".join(passage.section), 200), lead=clip(passage.lead, 300), text=clip(passage.text, room)
    )
