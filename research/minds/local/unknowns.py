"""What an extractive report must admit that it does not know."""

from collections.abc import Sequence

from kg import gaps
from kg.belief.beliefs import When
from kg.text.dates import spell_date
from kg.text.words import stems
from kg.trail import Block, Draft, Section, Sentence
from research.language import themes
from research.language.designations import Numbered
from research.language.proper_names import names as names_in
from research.language.questions import core
from research.language.short_values import is_phrase
from research.minds.protocol import Dossier

_MOST_GAPS = 4
_ON_THE_SUBJECT = 6.0
"""The score of a snippet that is, even if it has few of the question's words."""
_NOTHING = "No relevant evidence was found, so this report makes no claim and cites nothing."


def nothing_found(dossier: Dossier) -> Draft:
    answer = Section(heading="Answer", blocks=(Block(kind="paragraph", rows=((Sentence(text=_NOTHING),),)),))
    return Draft(sections=(answer,), unknown=tuple(question.text for question in dossier.brief.questions))


def misses_the_subject(dossier: Dossier) -> bool:
    """A reranker finds something for nearly any question. Findings that lack most of its words are about another."""
    if any(one.lead and not one.lead.sightings[0].fill.unsure for some in dossier.slots.values() for one in some):
        return False
    searches = (scores for some in dossier.snippets.values() for scores in some.values())
    if any(score >= _ON_THE_SUBJECT for scores in searches for score in scores.values()):
        return False
    asked = [word for question in dossier.brief.questions for word in themes.topic(question.text).split()]
    return len(_unmet(asked, dossier)) >= 0.6 * max(len(asked), 2) and all(word.isascii() for word in asked)


def is_spread(dossier: Dossier) -> bool:
    """Whether no one passage among the findings has most of the question's words, so that it takes several."""
    asked = set(stems(themes.topic(dossier.brief.questions[0].query)))
    return all(len(asked & set(stems(one.searchable))) < 0.8 * len(asked) for one in dossier.excerpts.values())


def of(dossier: Dossier, draft: Draft, central: Sequence[Numbered]) -> tuple[str, ...]:
    answered = {text for section in draft.sections for text in section.questions}
    found = [f"Nothing found answers “{q.text}”" for q in dossier.brief.questions if q.text not in answered]
    filled = {one.slot.id: one for some in dossier.slots.values() for one in some}.values()
    wants_history = any(question.kind == "temporal" for question in dossier.brief.questions)
    found += [
        f"“{core(gap.text)}” {'The answer may be out of date: ' * (gap.kind == 'stale')}{gap.detail}"
        for one in filled
        for gap in gaps.of_slot(one, When(dossier.as_of))
        if (gap.kind == "stale" or (gap.kind == "hole" and wants_history))
        and one.slot.shape != "yes_no"
        and one.lead
        and not is_phrase(one.lead.value.value)
        and one.lead.fact.id in draft.cited()
    ][:_MOST_GAPS]
    asked = [word for question in dossier.brief.questions for word in themes.topic(question.text).split()]
    named = {word for one in dossier.brief.questions for word in one.text.split()[1:] if word[0].isupper()}
    if names := [word for word in _unmet(asked, dossier) if any(one.startswith(word) for one in named)]:
        found.append(f"No finding mentions {' or '.join(f'“{name}”' for name in names)}.")
    found += dict.fromkeys(
        f"What took the place of the retired documents ({name}) was not among the sources found."
        for profile in central
        if profile.successor and not any(other.follows(profile) for other in central)
        for name in names_in(profile.successor.text)[1:]
    )
    cited = [dossier.facts[id] for id in draft.cited()]
    if any(fact.disputed_by for fact in cited):
        found.append("The evidence does not settle which side of each dispute is right.")
    if dates := [evidence.published for fact in cited for evidence in fact.evidence if evidence.published]:
        found.append(f"The newest source cited is dated {spell_date(max(dates))}; later developments may be missing.")
    else:
        found.append("No source cited is dated, so it is not known how current this is.")
    return tuple(found)


def _unmet(asked: list[str], dossier: Dossier) -> list[str]:
    """The words that no finding's passage has, in any form. "Fed" is met by "Federal"."""
    met = {stem for one in dossier.excerpts.values() for stem in stems(one.searchable)}
    return [word for word in asked if not any(other.startswith(own) for own in stems(word) for other in met)]
