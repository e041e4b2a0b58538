"""Whether the facts that a claim cites say what it says, judged by their words and figures."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaluation.claims import Claim, denies, roots
from kg.records import Fact
from kg.store.works import Provenance
from kg.text.figures import unbacked_figure
from kg.text.words import language, script

_STATED = 0.5
"""The share of a claim's wording, by weight, that its facts must have."""
_INFERRED = 0.25
_OWN_WORD = 0.3
"""The weight of a word that no cited fact has. It is the writer's own; one from a fact cited elsewhere is a sign."""
_NAME = re.compile(r"(?<=\w )[A-Z][\w+#]*")
_TERM = re.compile(r"[A-Za-z][A-Za-z0-9_+#]+")


@dataclass(frozen=True)
class Credit:
    credit: float
    """1 for a claim that is verified, 0.5 for one that is so in part, and 0 for one that is not."""
    right_citations: int


@dataclass(frozen=True)
class _Ground:
    """All that a sentence may take from one fact."""

    text: str
    roots: set[str]
    language: str
    dates: tuple[str, ...]


class Backing:
    """The facts that a report cites, by the id cited. A word counts for more the fewer of them have it."""

    def __init__(self, facts: Mapping[str, Fact], sources: Mapping[str, Provenance], *, checked: bool) -> None:
        """`checked` says that the citation check has read the report. It can tell a paraphrase, and words cannot."""
        self._facts, self._checked = facts, checked
        self._cited = {fact.id for fact in facts.values()}
        self._grounds = {id: _ground(fact, sources) for id, fact in facts.items()}
        self._spread = Counter(root for ground in self._grounds.values() for root in ground.roots)

    def judge(self, claim: Claim) -> Credit:
        sentence = claim.sentence
        cited = [id for id in dict.fromkeys(sentence.facts) if id in self._facts]
        grounds = [self._grounds[id] for id in cited]
        if not cited or sentence.doubtful or any(_reverses(sentence.text, self._facts[id].text) for id in cited):
            return Credit(0, 0)
        if sentence.quoted:  # The citation check found its words in the passage.
            return Credit(min(self._credit(self._facts[id]) for id in cited), len(cited))
        spoken = language(f"{claim.labels} {sentence.text}")
        foreign = [ground for ground in grounds if ground.language != spoken]
        least = _INFERRED if sentence.inference else _STATED
        exact = not unbacked_figure(
            sentence.text, "\n".join(part for one in grounds for part in (one.text, *one.dates))
        )
        if not (exact or sentence.inference) or not (self._checked or self._is_worded_from(claim, grounds, least)):
            return Credit(0, 0)
        said = roots(f"{claim.labels} {sentence.text}")
        right = sum(len(grounds) == 1 or ground in foreign or bool(said & ground.roots) for ground in grounds)
        return Credit(min(1 if exact else 0.5, *(self._credit(self._facts[id]) for id in cited)), right)

    def _is_worded_from(self, claim: Claim, grounds: Sequence[_Ground], least: float) -> bool:
        text, labelled = claim.sentence.text, f"{claim.labels} {claim.sentence.text}"
        given = {root for ground in grounds for root in ground.roots}
        names = roots(" ".join(_NAME.findall(text)))
        if max(self._share(roots(words), given, names) for words in (text, labelled)) >= least:
            return True
        if all(ground.language == language(labelled) for ground in grounds):
            return False
        # A translation keeps only figures, names and terms. With none, nothing here speaks against it.
        terms = _NAME.findall(f"_ {text}") if script(text) == "latin" else _TERM.findall(text)
        kept = {root for root in roots(" ".join(terms)) if root in self._spread} | {
            root for root in roots(text) & given if root[0].isdigit()
        }
        return not kept or self._share(kept, given, names) >= least

    def _share(self, said: set[str], given: set[str], names: set[str]) -> float:
        def weight(root: str) -> float:
            rarity = math.log(1 + (len(self._grounds) + 1) / max(self._spread[root], 1))
            return rarity if root in self._spread or root in names else _OWN_WORD * rarity

        return math.fsum(map(weight, said & given)) / math.fsum(map(weight, said)) if said else 0

    def _credit(self, fact: Fact) -> float:
        """One side of a dispute is half the truth."""
        if fact.status == "retracted":
            return 0
        return 0.5 if fact.disputed_by and self._cited.isdisjoint(fact.disputed_by) else 1


def _ground(fact: Fact, sources: Mapping[str, Provenance]) -> _Ground:
    said = "\n".join([fact.text, *(evidence.quote for evidence in fact.evidence)])
    places = [name for e in fact.evidence for name in (e.title or "", *e.section[-1:], *sources[e.uri].names)]
    text = "\n".join([said, *dict.fromkeys(places)])
    dates = (fact.valid_from, fact.valid_to, *(evidence.published for evidence in fact.evidence))
    years = {date[:4] for date in dates if date}
    return _Ground(text, roots(text) | years, language(said), tuple(filter(None, dates)))


def _reverses(claim: str, fact: str) -> bool:
    return denies(claim) != denies(fact) and roots(claim) - {"never"} == roots(fact) - {"never"}
