"""Completeness and relevance: which of the brief's slots a report answers, and which of its claims serve one."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from evaluation import topics
from evaluation.claims import Claim
from evaluation.topics import Nearness
from kg.gaps import STALE_DAYS
from kg.records import Fact
from kg.store.slot_states import Entry, Filled, slot_questions
from kg.store.slots import question_key
from kg.text.dates import first_day, last_day
from kg.text.figures import figures, unbacked_figure
from kg.text.words import mentions, name_key
from kg.trail import Question, Report

_IN_PART = 0.5


class Coverage:
    def __init__(
        self,
        report: Report,
        claims: Mapping[Claim, Nearness],
        facts: Mapping[str, Fact],
        slots: Mapping[str, Sequence[Filled]],
    ) -> None:
        """`facts` are those cited, by the id cited, and `slots` are by the text of their question."""
        self._report, self._claims, self._facts, self._slots = report, claims, facts, slots
        self._questions = report.brief.questions or (Question(text=report.brief.question),)
        dates = (evidence.published for fact in facts.values() for evidence in fact.evidence)
        self._newest = max(filter(None, dates), default=None)

    def completeness(self, sound: Sequence[Claim]) -> float:
        """Each slot counts once, and so does each question that has none. `sound` are the claims that may answer."""
        credits: dict[str, float] = {}
        only_quotes = all(claim.sentence.quoted for claim in self._claims if not claim.section)
        for question in self._questions:
            covered = topics.covered(question, self._report, self._claims)
            # A passage on the matter may hold the answer although no value was read from it.
            unread = 0 if question.remit else _IN_PART * covered
            if not slot_questions(question):
                credits[question.text] = unread if only_quotes and not question.remit else covered
                continue
            own, hops = self._own_and_hops(question)
            by_hops = self._stated(hops[-1], question, sound) if hops and len(hops) == len(question.hops) else 0
            for key, filled in own.items():
                credit = self._stated(filled, question, sound) if filled and filled.lead else unread
                if filled and not question.remit and self._is_a_guess(filled):
                    credit = min(credit, _IN_PART)
                if only_quotes and not credit:  # The writer doubted the value, and quoted the best passage.
                    credit = unread
                credits[key] = max(credit, by_hops, credits.get(key, 0))
        return fmean(credits.values())

    def relevance(self, claim: Claim) -> float:
        """A claim that is only on the topic counts in full where an account is wanted, and else by half."""
        near = self._claims[claim]
        on_topic = topics.on_topic(near.values())
        entries = [entry for some in self._slots.values() for filled in some for entry in filled.entries]
        passages = {evidence.passage for fact in self._cited(claim) for evidence in fact.evidence}
        if any(one.passage.excerpt.id in passages for entry in entries for one in entry.sightings):
            return 1
        if any(_names(claim, entry) for entry in entries):
            return on_topic
        accounts = [one for one in self._questions if not slot_questions(one) or one.kind != "factual"]
        return on_topic if accounts else _IN_PART * on_topic

    def _own_and_hops(self, question: Question) -> tuple[dict[str, Filled | None], Sequence[Filled]]:
        """Its slots, with None for one that was never made. A slot may be stored under another wording."""
        found = self._slots.get(question.text, ())
        by_key = {question_key(one.slot.question): one for one in found}
        keys = list(dict.fromkeys(map(question_key, slot_questions(question))))
        reworded = (one for key, one in by_key.items() if key not in keys)
        own = [(key, by_key.get(key) or next(reworded, None)) for key in keys]
        return {one.slot.id if one else key: one for key, one in own}, list(reworded)

    def _stated(self, filled: Filled, question: Question, sound: Sequence[Claim]) -> float:
        if filled.lead is None:
            return 0
        sections = [claim.section for claim in sound if self._states(claim, filled.lead, filled)]
        if not sections:
            return 0
        if question.remit:  # A playbook gives each question its place in the report.
            return 1
        return _IN_PART if min(sections) > 0 or self._is_stale(filled.lead, filled) else 1

    def _states(self, claim: Claim, entry: Entry, filled: Filled) -> bool:
        """A short value must be cited or spelled out. A long one, or a side, may be given in the words of its quote."""
        cited = self._cited(claim)
        if any(fact.id == entry.fact.id for fact in cited):
            return True
        quotes = [evidence.quote for fact in cited for evidence in fact.evidence]
        shares_a_quote = any(one.quote in quote or quote in one.quote for one in entry.sightings for quote in quotes)
        if filled.slot.shape in ("text", "yes_no") and shares_a_quote:
            return True
        return _names(claim, entry) and (shares_a_quote or topics.on_topic(self._claims[claim].values()) == 1)

    def _is_a_guess(self, filled: Filled) -> bool:
        """Whether a small model read the lead, and either doubted it or the report does not give it as the value."""
        if filled.lead is None or not filled.is_guessed:
            return False
        is_doubted = filled.state != "changed" and all(one.fill.unsure for one in filled.lead.sightings)
        opening = [claim for claim in self._claims if not claim.section]
        is_cited = any(fact.id == filled.lead.fact.id for claim in opening for fact in self._cited(claim))
        return is_doubted or (not is_cited and all(claim.sentence.quoted for claim in opening))

    def _is_stale(self, lead: Entry, filled: Filled) -> bool:
        """Whether the report's own sources go on for long after a value that can change was last seen."""
        seen = lead.value.last_seen
        if not (filled.slot.changeable and seen and self._newest):
            return False
        return (first_day(self._newest) - last_day(seen)).days > STALE_DAYS

    def _cited(self, claim: Claim) -> list[Fact]:
        return [self._facts[id] for id in claim.sentence.facts if id in self._facts]


def _names(claim: Claim, entry: Entry) -> bool:
    """In the same words, or by the same figures, as "3.75%" gives "3-3/4 percent". A gloss in brackets is ignored."""
    plain = entry.value.value.partition(" (")[0]
    if (figures(plain) or any(map(str.isdigit, plain))) and not unbacked_figure(plain, claim.sentence.text):
        return True
    return name_key(plain) not in ("", "yes", "no") and mentions(claim.sentence.text, plain)
