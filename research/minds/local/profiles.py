"""What each document among the findings says of itself: its thesis, its status, and what took its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.names import name_key
from kg.records import Fact, Source
from research.minds.local import wording
from research.minds.protocol import Dossier
from research.models import Models

_THESIS = re.compile(
    r"\b(?:this|the present) (?:\w+ )?(?:pep|paper|work|study|document|proposal|article|report|rfc|specification)\b"
    r"(?:,? \w+){0,4}? (?:propos|specif|introduc|add|defin|describ|present|provid|establish|aim|outlin|suggest|show|"
    r"standardi|document|allow|extend|supplement|updat|chang|remov|make)|\bwe (?:propose|present|introduce|show)\b",
    re.IGNORECASE,
)
_FATE = re.compile(
    r"\b(?:was|were|been|is|are) (?:\w+ )?(?:rejected|withdrawn|superseded|replaced|deferred|abandoned|obsoleted)\b",
    re.IGNORECASE,
)
_RETIRED = re.compile(r"supersed|reject|withdraw|defer|obsolet|deprecat|abandon|historic|retract", re.IGNORECASE)
_SETTLED = re.compile(r"final|accept|active|approved|adopted|standard|implemented", re.IGNORECASE)
_OPENING = 4
_SUBSTANTIAL = 8


@dataclass
class Profile:
    source: Source
    facts: list[Fact] = field(default_factory=list)
    """In the document's order."""
    opening: list[Fact] = field(default_factory=list)
    """The sentences of its first passages."""
    substantial: bool = False
    """Whether it is long, and was read widely enough to deserve a heading of its own."""
    weight: float = 0.0
    """How much it bears on the topic, on the reranker's scale."""

    @property
    def name(self) -> str:
        return self.source.designation or self.source.title or self.source.uri.rstrip("/").rsplit("/", 1)[-1]

    @property
    def thesis(self) -> Fact | None:
        fit = [fact for fact in self.opening if wording.blemishes(fact) < 4 and fact is not self.fate]
        own = [fact for fact in fit if _THESIS.search(fact.evidence[0].quote)]
        return next(iter(own or sorted(fit, key=lambda fact: -wording.section_worth(fact))), None)

    @property
    def fate(self) -> Fact | None:
        """The sentence in which a retired document says what became of it."""
        fit = (fact for fact in self.opening if _FATE.search(fact.text) and wording.blemishes(fact) < 6)
        return next(fit, None) if self.retired else None

    @property
    def status(self) -> str:
        fact = self.header("status|state")
        return (wording.field(fact) or ("", ""))[1] if fact else ""

    @property
    def successor(self) -> Fact | None:
        return self.header("(?:superseded|replaced|obsoleted) by")

    @property
    def retired(self) -> bool:
        return bool(self.successor or _RETIRED.search(self.status))

    @property
    def settled(self) -> bool:
        return bool(_SETTLED.search(self.status)) and not self.retired

    def header(self, key: str) -> Fact | None:
        holding = (fact for fact in self.facts if fact.status in ("current", "disputed"))
        return next((fact for fact in holding if (found := wording.field(fact)) and re.fullmatch(key, found[0])), None)

    def is_named_in(self, keyed: str) -> bool:
        """Whether a text, made a key and padded with spaces, cites it by its designation."""
        return bool(self.source.designation) and f" {name_key(self.name)} " in keyed

    def builds_on(self, other: "Profile") -> bool:
        """Whether it cites the other at its very start, even if it calls the subject by another name."""
        return other.is_named_in(f" {name_key(' '.join(fact.text for fact in self.opening[:4]))} ")

    def follows(self, other: "Profile") -> bool:
        """Whether either says that this one took the other's place."""
        links = ((other.successor, self), (self.header("replaces|obsoletes|supersedes"), other))
        return any(
            fact and f" {name_key(to.name)} " in f" {name_key(fact.text)} " for fact, to in links if self is not other
        )


def of(dossier: Dossier, topic: str, models: Models) -> list[Profile]:
    """The weightiest first."""
    best: dict[str, float] = {}
    for scores in dossier.scores.values():
        for id, score in scores.items():
            best[id] = max(score, best.get(id, score))
    profiles: dict[str, Profile] = {}
    for id in sorted(best, key=lambda id: dossier.places[id]):
        fact = dossier.facts[id]
        for uri in dict.fromkeys(evidence.uri for evidence in fact.evidence):
            profile = profiles.setdefault(uri, Profile(dossier.sources[uri]))
            profile.facts.append(fact)
            if dossier.places[id][0] <= _OPENING and uri == fact.evidence[0].uri and not wording.field(fact):
                profile.opening.append(fact)
    found = list(profiles.values())
    texts = [f" {name_key(' '.join(fact.text for fact in one.facts))} " for one in found]
    summaries = [f"{one.source.title or ''}. {(one.thesis or one.facts[0]).text}" for one in found]
    for profile, aboutness in zip(found, models.rerank(topic, summaries), strict=True):
        passages = {dossier.places[fact.id][0] for fact in profile.facts}
        profile.substantial = len(profile.facts) >= _SUBSTANTIAL and len(passages) >= 3 and max(passages) > _OPENING
        top = sorted((best[fact.id] for fact in profile.facts), reverse=True)[:3]
        cited_by = sum(
            profile.is_named_in(text) for other, text in zip(found, texts, strict=True) if other is not profile
        )
        profile.weight = 0.4 * aboutness + 0.4 * top[0] + 0.2 * top[-1] + 0.7 * min(cited_by, 3)
    return sorted(found, key=lambda profile: (-profile.weight, profile.source.uri))


def central(profiles: Sequence[Profile], within: float, most: int, *, with_origins: bool) -> list[Profile]:
    """The substantial documents close in weight to the best, with their forerunners and successors.

    `with_origins` adds those that the best ones build on, for a question about how something came to be.
    """
    substantial = [profile for profile in profiles if profile.substantial]
    if not substantial or sum(profile.weight > substantial[0].weight for profile in profiles) >= most:
        return []  # Short documents say more on this than any long one.
    chosen = [profile for profile in substantial if profile.weight >= substantial[0].weight - within][:most]
    if with_origins:
        close = [one for one in substantial if one.weight >= substantial[0].weight - 2 * within and one not in chosen]
        chosen += [one for one in close if any(leading.builds_on(one) for leading in chosen[:2])][:2]
    for one in chosen:  # The list grows as the line of succession is followed.
        chosen += [p for p in profiles if p not in chosen and (p.follows(one) or one.follows(p))]
    return chosen


def by_date(profiles: Sequence[Profile]) -> list[Profile]:
    return sorted(profiles, key=lambda profile: (profile.source.published or "9999", profile.name))
