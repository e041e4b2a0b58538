"""Links for a block of statements that is too large to compare pair by pair.

Three statements that are rivals of one another serve as pivots, and any that is a rival of two of them joins their
series. `decide` takes all its members for rivals, so only the exceptions must be found, and those lie among the
nearest values. The links depend on the block alone, never on the order in which it filled.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby, islice, pairwise, product

from kg.belief.evidence import Link
from kg.belief.rivalry import IN_SERIES
from kg.records import Relation, Statement
from kg.text.names import stems, words
from kg.text.values import Date, values

Compare = Callable[[Sequence[tuple[Statement, Statement]]], list[Relation]]
Pair = tuple[str, str]

LARGE = 50
"""Up to this many statements are compared pair by pair."""

_PIVOT_TRIALS = 8
_WORDINGS_OF_A_VALUE = 8
_Key = tuple[tuple[str, ...], tuple[tuple[str, float, str], ...]]


def links(said: Mapping[str, Statement], compare: Compare) -> dict[Pair, Link]:
    """The links among these statements, given by id. Different values are rivals only within one scope."""
    scopes: dict[_Key, list[str]] = {}
    for id in sorted(said):
        rest, figures = _parts(said[id].scope)
        scopes.setdefault((tuple(sorted(stems(rest))), tuple(sorted(figures))), []).append(id)
    linker = _Linker(said, compare)
    linker.ask(pair for ids in scopes.values() if len(ids) <= LARGE for pair in combinations(ids, 2))
    for ids in scopes.values():
        if len(ids) > LARGE:
            linker.link(ids)
    linker.meet_across_scopes()
    return linker.links()


class _Linker:
    def __init__(self, said: Mapping[str, Statement], compare: Compare) -> None:
        self._said, self._compare = said, compare
        self._value = {id: _value_key(one) for id, one in said.items()}
        self._found: dict[Pair, Relation] = {}
        self._series: dict[str, tuple[int, Relation]] = {}
        self._kept: dict[Pair, Link] = {}

    def links(self) -> dict[Pair, Link]:
        """All that was found, less what a series implies."""
        stated = {pair: found for pair, found in self._found.items() if found != self._implied(*pair)}
        return {pair: found for pair, found in stated.items() if found != "independent"} | self._kept

    def ask(self, pairs: Iterable[Pair]) -> None:
        new = sorted({_pair(a, b) for a, b in pairs if a != b} - self._found.keys())
        if new:
            self._found |= zip(new, self._compare([(self._said[a], self._said[b]) for a, b in new]), strict=True)

    def link(self, ids: Sequence[str]) -> None:
        """`ids` are sorted, which is as good as shuffled, since they are hashes."""
        while len(ids) > LARGE and (found := self._pivots(ids)):
            members = self._gather(ids, *found)
            self._join_equal(members)
            self._find_exceptions(members, found[1])
            ids = [id for id in ids if id not in self._series]
            self._meet_strays(ids, members, found[0])
        if len(ids) > LARGE:
            self._join_equal(ids)
        else:
            self.ask(combinations(ids, 2))

    def meet_across_scopes(self) -> None:
        """A denial with no scope also denies its value in any scope. One statement of each wording is tried."""
        scoped: dict[_Key, list[str]] = {}
        for id in sorted(self._said):
            if self._said[id].scope:
                scoped.setdefault(self._value[id], []).append(id)
        plain = {id: (self._value[id], _wording(one)) for id, one in self._said.items() if not one.scope}
        self.ask(
            (id, other) for id in _first_of_each(sorted(plain), plain) for other in scoped.get(self._value[id], ())
        )

    def _pivots(self, ids: Sequence[str]) -> tuple[Sequence[str], Relation] | None:
        """Three rivals with the relation that is commonest between statements that are worded alike."""
        alike = sorted(ids, key=lambda id: (self._said[id].changeable, _wording(self._said[id])))
        self.ask(pairwise(alike))
        seeds = [
            (pair, self._of(*pair))
            for pair in sorted(_pair(a, b) for a, b in pairwise(alike) if self._value[a] != self._value[b])
            if self._of(*pair) in IN_SERIES
        ]
        if not seeds:
            return None
        [(relation, _)] = Counter(found for _, found in seeds).most_common(1)
        rivals = [id for pair, found in seeds if found == relation for id in pair]
        trials = list(islice(_first_of_each(rivals, self._value), _PIVOT_TRIALS))
        self.ask(combinations(trials, 2))
        # A value that only alternates with one other has no third rival.
        for pivots in (*combinations(trials, 3), *combinations(trials, 2)):
            if all(self._of(*pair) == relation for pair in combinations(pivots, 2)):
                return pivots, relation
        return None

    def _gather(self, ids: Sequence[str], pivots: Sequence[str], relation: Relation) -> list[str]:
        """The members of the pivots' series. "No longer costs $5" is a rival of one price alone, so it is none."""
        self.ask(product(ids, pivots[:2]))
        self.ask(product((id for id in ids if any(self._of(id, p) != relation for p in pivots[:2])), pivots[2:]))
        members, series = [], (len(self._series), relation)
        for id in ids:
            others = [pivot for pivot in pivots if self._value[pivot] != self._value[id]]
            rivals = [pivot for pivot in others if self._found.get(_pair(id, pivot)) == relation]
            if len(rivals) >= min(len(others), 2):
                members.append(id)
                self._series[id] = series
                self._kept[_pair(id, rivals[0])] = IN_SERIES[relation]
        return members

    def _join_equal(self, ids: Sequence[str]) -> None:
        """Among statements of one value, each meets the first, and if it says something else, the first of the rest."""
        groups = [list(group) for _, group in groupby(sorted(ids, key=self._value.__getitem__), self._value.get)]
        for _ in range(_WORDINGS_OF_A_VALUE):
            self.ask((first, id) for first, *rest in groups for id in rest)
            groups = [left for first, *rest in groups if (left := [i for i in rest if self._of(first, i) != "same"])]

    def _find_exceptions(self, members: Sequence[str], relation: Relation) -> None:
        """From each value, walk to higher and to lower ones until the first that is a plain rival."""
        spelled = {id: self._said[id].value for id in members}
        order = sorted(_first_of_each(members, spelled), key=lambda id: (self._value[id], spelled[id]))
        walks = [(n, step) for n in range(len(order)) for step in (1, -1)]
        while walks := [(n, step) for n, step in walks if 0 <= n + step < len(order)]:
            pairs = [_pair(order[n], order[n + step]) for n, step in walks]
            self.ask(pairs)
            self._kept |= {pair: "independent" for pair in pairs if self._found[pair] == "independent"}
            going = (walk for walk, pair in zip(walks, pairs, strict=True) if self._found[pair] != relation)
            walks = [(n, step + (1 if step > 0 else -1)) for n, step in going]

    def _meet_strays(self, strays: Sequence[str], members: Sequence[str], pivots: Sequence[str]) -> None:
        """One that has to do with a pivot, or with the members nearest to its value, is compared with every member."""
        order = sorted(_first_of_each(members, self._value), key=self._value.__getitem__)
        probes = {}
        for id in strays:
            at = bisect_left(order, self._value[id], key=self._value.__getitem__)
            probes[id] = [*pivots, *order[max(at - 1, 0) : at + 2]]
        self.ask((id, probe) for id in strays for probe in probes[id])
        related = [id for id in strays if any(self._of(id, probe) != "independent" for probe in probes[id])]
        self.ask(product(related, members))

    def _of(self, a: str, b: str) -> Relation:
        return "same" if a == b else self._found[_pair(a, b)]

    def _implied(self, a: str, b: str) -> Relation:
        together = a in self._series and self._series[a] == self._series.get(b)
        return self._series[a][1] if together and self._said[a].value != self._said[b].value else "independent"


def _pair(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)


def _first_of_each(ids: Iterable[str], keys: Mapping[str, object]) -> Iterator[str]:
    first: dict[object, str] = {}
    for id in ids:
        first.setdefault(keys[id], id)
    return iter(first.values())


def _parts(text: str) -> tuple[str, list[tuple[str, float, str]]]:
    """A text without its figures and dates, and those in a form that does not depend on their spelling."""
    rest, figures = text, []
    for found in reversed(values(text)):
        rest = f"{rest[: found.start]} {rest[found.end :]}"
        figures.append(("", 0.0, found.when) if isinstance(found, Date) else (found.dimension, found.amount, ""))
    return rest, figures[::-1]


def _value_key(said: Statement) -> _Key:
    """Sorts amounts by size, and names by their last word, so that values which may be compatible are neighbours."""
    rest, figures = _parts(said.value)
    return tuple(reversed(words(rest))), tuple(figures)


def _wording(said: Statement) -> str:
    return re.sub(r"\d+", "", said.text.replace(said.value, ""))
