"""The questions of a playbook's specialist, worded by Claude."""

from collections.abc import Sequence

from kg.text.words import name_key
from kg.trail import Question, Remit
from research.minds.claude import prose
from research.minds.claude.asker import Asker
from research.minds.claude.fact_table import FactTable
from research.minds.claude.material import size, sparse
from research.minds.claude.messages import plain
from research.minds.claude.planning import aim
from research.minds.protocol import Dossier, SpecialistCard, Worded

_MOST_QUESTIONS = 6
_MOST_CUES = 12
_HANDED_FACTS = 40


def brief(asker: Asker, card: SpecialistCard, dossier: Dossier, handed: Sequence[str]) -> Worded:
    room = asker.room("specialise")
    examples = [{"label": label, "ask": ask} for label, ask in card.examples]
    shown = {"name": card.name, "purpose": card.purpose, "inputs": card.inputs, "outputs": card.outputs}
    material = aim(dossier.brief, room) | {"card": shown, "examples": examples}
    material |= sparse(fills_a_table=card.tabulates)
    fact_table = FactTable(dossier, handed[:_HANDED_FACTS], room - size(material))
    reply = asker.ask("specialise", material | {"facts": fact_table.cards()})
    questions = [
        Question(
            text=text,
            remit=Remit(
                specialist=card.name,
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
        options=tuple(options.values()),
        criteria={name: cues[name] for name in cues if name},
    )
