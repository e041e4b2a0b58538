"""What only a playbook asks of Claude: a specialist's questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.text.names import name_key
from kg.trail import Question, Remit
from research.minds.claude import prose
from research.minds.claude.asker import Asker, ReplyError
from research.minds.claude.fact_table import FactTable
from research.minds.claude.material import size, sparse
from research.minds.claude.messages import Json, plain
from research.minds.claude.planning import aim
from research.minds.protocol import Dossier
from research.playbooks.definition import Criterion, Specialist
from research.playbooks.subject import MOST_CRITERIA, MOST_OPTIONS

__all__ = ["ReplyError", "Worded", "brief", "card"]

_MOST_QUESTIONS = 6
_MOST_CUES = 12
_HANDED_FACTS = 40


@dataclass(frozen=True)
class Worded:
    """What Claude made of a card. Where a part is empty, the rules stand in."""

    topic: str = ""
    questions: tuple[Question, ...] = ()
    options: tuple[str, ...] = ()
    criteria: tuple[Criterion, ...] = ()


def card(specialist: Specialist) -> Json:
    return specialist.model_dump(include={"name", "purpose", "inputs", "outputs"})


def brief(asker: Asker, specialist: Specialist, dossier: Dossier, handed: Sequence[str]) -> Worded:
    room = asker.room("specialise")
    examples = [{"label": one.label, "ask": one.ask} for one in specialist.questions if not one.is_for_code]
    material = aim(dossier.brief, room) | {"card": card(specialist), "examples": examples}
    material |= sparse(fills_a_table=specialist.tabulates)
    fact_table = FactTable(dossier, handed[:_HANDED_FACTS], room - size(material))
    reply = asker.ask("specialise", material | {"facts": fact_table.cards()})
    questions = [
        Question(
            text=text,
            remit=Remit(
                specialist=specialist.name,
                label=prose.unmarked(one["label"], 80) or text,
                query=plain(one["query"], 200) or text,
                role=one["role"],
            ),
        )
        for one in reply["questions"]
        if (text := plain(one["text"], 400))
    ]
    cues = {
        prose.unmarked(one["name"], 60): tuple(filter(None, (plain(cue, 40) for cue in one["cues"][:_MOST_CUES])))
        for one in reply["criteria"]
    }
    options = {name_key(name): name for one in reply["options"] if (name := prose.unmarked(one, 60))}
    return Worded(
        topic=prose.unmarked(reply["topic"], 120),
        questions=tuple(questions[:_MOST_QUESTIONS]),
        options=tuple(options.values())[:MOST_OPTIONS],
        criteria=tuple(Criterion(name=name, cues=cues[name]) for name in cues if name)[:MOST_CRITERIA],
    )
