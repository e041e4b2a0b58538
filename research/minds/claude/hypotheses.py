"""Hypotheses: one or more lines of reasoning, the best of which is put to independent judges."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kg.errors import BudgetError, ReplyError
from kg.text.words import digest, name_key
from kg.trail import Hypothesis
from research.minds.claude.asker import Asker, in_parallel
from research.minds.claude.evidence import FactTable
from research.minds.claude.messages import Json, clip, plain, size
from research.minds.claude.planning import aim
from research.minds.protocol import Dossier, best_first, in_turns

APPROACHES = {"simple": ("direct",), "moderate": ("direct", "rival"), "hard": ("direct", "rival", "first_principles")}
JUDGES = {"simple": 3, "moderate": 4, "hard": 5}
STANCES = (
    "Weigh the facts for and against evenly.",
    "Look first for a fact that tells against the claim.",
    "Ask first how good and how independent the sources are.",
    "Check first that dates, scopes and figures match the claim's.",
    "Ask first whether another conclusion fits the same facts.",
)
MOST_HYPOTHESES = 4
EARLIER_SHOWN = 6
KEY_CONFIDENCE = 0.5
"""A hypothesis held more likely than not may become a conclusion, so it is judged."""
NOTABLE_MOVE = 0.05


@dataclass(frozen=True)
class _Branch:
    approach: str
    score: float
    hypotheses: list[Hypothesis]


def hypothesise(asker: Asker, dossier: Dossier) -> list[Hypothesis]:
    if not (findings := best_first(dossier)):
        return []
    latest = {h.id: h for h in sorted(dossier.hypotheses, key=lambda h: h.version)}
    best = _best_branch(asker, dossier, findings, latest)
    moved = [h for h in best.hypotheses if h.id not in latest or _has_moved(h, latest[h.id])]
    key = [h for h in moved if h.confidence >= KEY_CONFIDENCE]
    agreement = _agreement(asker, dossier, key) if key else {}
    return [h.model_copy(update={"agreement": agreement.get(h.id)}) for h in moved]


def _best_branch(asker: Asker, dossier: Dossier, findings: list[str], latest: Mapping[str, Hypothesis]) -> _Branch:
    room = asker.room("hypothesise")
    surest = sorted(latest.values(), key=lambda h: (-h.confidence, h.id))[:EARLIER_SHOWN]
    earlier = {f"H{n}": hypothesis for n, hypothesis in enumerate(surest, 1)}
    shared = aim(dossier.brief, room)
    shared["earlier_hypotheses"] = [
        {"id": label, "text": clip(h.text, 300), "confidence": h.confidence} for label, h in earlier.items()
    ]
    fact_table = FactTable(dossier, in_turns([findings, _evidence(surest)]), room - size(shared))
    shared["facts"] = fact_table.cards()
    first, *others = APPROACHES[dossier.brief.difficulty]
    if len(fact_table.left_out) > len(fact_table.labels):
        first = "simplest"

    def branch(approach: str) -> _Branch:
        reply = asker.ask("hypothesise", {"approach": approach}, shared=shared)
        proposed = reply["hypotheses"][:MOST_HYPOTHESES]
        grounded = {h.id: h for item in proposed if (h := _hypothesis(asker, item, fact_table, earlier, latest))}
        # A line of reasoning earns its own score only as far as its hypotheses rest on real facts.
        score = _share(reply["score"]) * len(grounded) / max(len(proposed), 1)
        return _Branch(approach, score, list(grounded.values()))

    # In turn, not at once: the later ones then read the facts from the prompt cache.
    branches = [branch(first)]
    for approach in others:
        try:
            branches.append(branch(approach))
        except (BudgetError, ReplyError) as error:
            asker.say(f"A line of reasoning was left out. {error}")
            break
    if len(branches) > 1:
        scores = ", ".join(f"{b.approach.replace('_', ' ')} {b.score:.2f}" for b in branches)
        asker.say(f"Lines of reasoning scored: {scores}.")
    return max(branches, key=lambda b: (b.score, bool(b.hypotheses)))


def _hypothesis(
    asker: Asker, item: Json, fact_table: FactTable, earlier: Mapping[str, Hypothesis], latest: Mapping[str, Hypothesis]
) -> Hypothesis | None:
    text = plain(item["text"], 500)
    opposing = fact_table.resolve(item["opposing"], asker)
    supporting = tuple(fact for fact in fact_table.resolve(item["supporting"], asker) if fact not in opposing)
    repeated = (h for h in latest.values() if name_key(h.text) == name_key(text))
    before = earlier.get(item["revises"]) or next(repeated, None)
    if not text or not (supporting or (before and opposing)):
        asker.drop("groundless hypotheses")
        return None
    confidence = _share(item["confidence"])
    fresh_id = digest("hypothesis", name_key(text))
    # An earlier hypothesis that began with these words, and has since been reworded, still has this id.
    before = before or latest.get(fresh_id)
    return Hypothesis(
        id=before.id if before else fresh_id,
        version=before.version + 1 if before else 1,
        text=text,
        confidence=confidence if supporting else min(confidence, KEY_CONFIDENCE / 2),
        supporting=supporting,
        opposing=opposing,
        counter_query=plain(item["counter_query"], 200) or plain(f"evidence against {text}", 200),
    )


def _has_moved(now: Hypothesis, before: Hypothesis) -> bool:
    return (
        name_key(now.text) != name_key(before.text)
        or abs(now.confidence - before.confidence) >= NOTABLE_MOVE
        or (set(now.supporting), set(now.opposing)) != (set(before.supporting), set(before.opposing))
    )


def _agreement(asker: Asker, dossier: Dossier, key: Sequence[Hypothesis]) -> dict[str, float]:
    """The share of judges who find each hypothesis supported. None sees its confidence, or another's verdict."""
    room = asker.room("judge")
    by_label = {f"H{n}": hypothesis for n, hypothesis in enumerate(key, 1)}
    claims = [{"id": label, "text": clip(hypothesis.text, 800)} for label, hypothesis in by_label.items()]
    cards = FactTable(dossier, [*_evidence(key), *best_first(dossier)], room - size(claims)).cards()

    def judge(number: int) -> dict[str, str]:
        facts = random.Random(number).sample(cards, len(cards))
        try:
            reply = asker.ask("judge", {"stance": STANCES[number], "claims": claims, "facts": facts})
        except (BudgetError, ReplyError) as error:
            asker.say(f"A judgement was left out. {error}")
            return {}
        return {judgement["id"]: judgement["verdict"] for judgement in reply["judgements"]}

    panel = in_parallel(judge, range(JUDGES[dossier.brief.difficulty]))
    votes = {h.id: [verdicts[label] for verdicts in panel if label in verdicts] for label, h in by_label.items()}
    return {judged: cast.count("supported") / len(cast) for judged, cast in votes.items() if len(cast) > 1}


def _evidence(hypotheses: Sequence[Hypothesis]) -> list[str]:
    return in_turns([side for h in hypotheses for side in (h.opposing, h.supporting)])


def _share(number: float) -> float:
    """From 0 to 1. A model that ignores the schema may give a percentage."""
    return min(max(number / 100 if number > 10 else number, 0.0), 1.0)
