"""What documents that are being forgotten have left in the trail of research, and that trail without it."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from kg.text.names import name_key, words

FORGOTTEN = "(forgotten)"

_ID = re.compile(r"\b[0-9a-f]{16}\b")
_RUN = 5
"""So many words in a row are taken from a document, and not met by chance."""
_FREE_TEXT = frozenset(
    "text query question focus thought summary topic heading title detail target counter_query situation advice".split()
)


def ids_in(text: str) -> set[str]:
    return set(_ID.findall(text))


class Phrases:
    """Some names, and each run of words in some texts, to be looked for in other text."""

    def __init__(self, names: Iterable[str], texts: Iterable[str] = ()) -> None:
        self._phrases = set(map(self.key, names)) - {()}
        for said in map(words, texts):
            self._phrases |= {tuple(said[n : n + _RUN]) for n in range(len(said) - _RUN + 1)}
        self._lengths = {len(phrase) for phrase in self._phrases}

    @staticmethod
    def key(name: str) -> tuple[str, ...]:
        return tuple(name_key(name).split())

    def within(self, text: str) -> set[tuple[str, ...]]:
        said = words(text)
        runs = (tuple(said[n : n + length]) for length in self._lengths for n in range(len(said) - length + 1))
        return self._phrases.intersection(runs)


class Traces:
    def __init__(
        self, ids: Collection[str], addresses: Collection[str], names: Iterable[str], texts: Iterable[str]
    ) -> None:
        """Of what goes: the ids of facts, the URIs and paths, the names that no other source has, and the text."""
        self.ids, self.addresses = frozenset(ids), frozenset(addresses)
        self._phrases = Phrases(names, texts)

    def found_in(self, text: str, apart_from: str = "") -> bool:
        """`apart_from` is what the user typed, which was not learnt from the documents."""
        if self.ids & ids_in(text) or self.is_addressed(text):
            return True
        return bool(self._phrases.within(text) - self._phrases.within(apart_from))

    def is_addressed(self, text: str) -> bool:
        return any(re.search(rf"{re.escape(one)}(?![\w/-])", text) for one in self.addresses if one in text)

    def scrubbed(self, value: Any, question: str, key: str = "") -> Any:
        """Part of an entry's body, still of the same shape. A sentence that cites facts is judged by those alone."""
        if isinstance(value, str):
            return FORGOTTEN if key in _FREE_TEXT and self.found_in(value, question) else value
        if isinstance(value, list):
            return [self.scrubbed(one, question) for one in value if not self._must_go(one, question)]
        if not isinstance(value, dict) or ("inference" in value and value["facts"]):
            return value
        if len(value.get("scores", ())) == len(value.get("facts", ())) > 0:
            kept = [score for id, score in zip(value["facts"], value["scores"], strict=True) if id not in self.ids]
            lost = len(kept) < len(value["scores"])  # Its summary may give their values, such as a bare "Yes".
            value = value | {"scores": kept} | ({"summary": FORGOTTEN} if lost else {})
        clean = {name: self.scrubbed(part, question, name) for name, part in value.items()}
        if clean.get("uri") in self.addresses:
            clean["uri"] = None
        if clean.get("query") == FORGOTTEN:  # A refresh searches for it again.
            clean["query"] = question
        return clean

    def _must_go(self, item: Any, question: str) -> bool:
        if isinstance(item, dict) and "supporting" in item:
            return self.found_in(str(item), question)
        return isinstance(item, str) and self.found_in(item, question)
