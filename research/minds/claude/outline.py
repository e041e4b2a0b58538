"""The report's sections, and which facts each is written from."""

from dataclasses import dataclass, field

from kg.errors import BudgetError, ReplyError
from kg.text.words import name_key
from kg.trail import Draft, Review
from research.minds.claude.asker import Asker
from research.minds.claude.evidence import FactTable
from research.minds.claude.messages import clip, fit, size
from research.minds.claude.planning import aim
from research.minds.claude.prose import unmarked
from research.minds.protocol import Dossier, best_first, nearest

MOST_SECTIONS = {"simple": 3, "moderate": 6, "hard": 9}
FEW_FACTS = 6
"""So few need no sections: the answer is the whole report."""


@dataclass
class Topic:
    heading: str
    questions: list[str]
    facts: list[str] = field(default_factory=list)


def outline(asker: Asker, dossier: Dossier, revising: tuple[Draft, Review] | None) -> list[Topic]:
    """The sections that follow the direct answer."""
    if dossier.headings:
        return [Topic(heading, list(asked), best_first(dossier, asked)) for heading, asked in dossier.headings.items()]
    findings = best_first(dossier)
    if len(findings) <= FEW_FACTS:
        return []
    answered = [question for question in dossier.findings if best_first(dossier, [question])]
    most = MOST_SECTIONS[dossier.brief.difficulty]
    try:
        topics = _proposed(asker, dossier, answered, most, revising)
    except (BudgetError, ReplyError) as error:
        asker.say(f"The report follows the order of the questions. {error}")
        topics = []
    for question in answered:
        if any(question in topic.questions for topic in topics):
            continue
        own = set(dossier.findings[question])
        if holders := [topic for topic in topics if own & set(topic.facts)]:
            max(holders, key=lambda topic: len(own & set(topic.facts))).questions.append(question)
        elif len(topics) < most:
            topics.append(Topic(question, [question]))
        else:
            by_words = {" ".join([topic.heading, *topic.questions]): topic for topic in topics}
            by_words[nearest(question, list(by_words))].questions.append(question)
    placed = {fact for topic in topics for fact in topic.facts}
    for topic in topics:
        bearing = best_first(dossier, topic.questions)
        topic.facts += [fact for fact in bearing if fact not in placed]
        topic.facts = topic.facts or bearing[:FEW_FACTS]
        placed.update(topic.facts)
    return [topic for topic in topics if topic.facts]


def _proposed(
    asker: Asker, dossier: Dossier, answered: list[str], most: int, revising: tuple[Draft, Review] | None
) -> list[Topic]:
    room = asker.room("outline")
    asked = {f"Q{n}": question for n, question in enumerate(answered, 1)}
    lists: dict[str, list[object]] = {
        "questions": [{"id": label, "text": clip(question, 400)} for label, question in asked.items()]
    }
    if revising:
        lists["earlier_headings"] = [clip(section.heading, 200) for section in revising[0].sections[1:]]
        lists["review_notes"] = [clip(note, 600) for note in revising[1].notes]
    material = fit(aim(dossier.brief, room) | {"max_sections": most}, lists, room * 2 // 3)
    fact_table = FactTable(dossier, best_first(dossier), room - size(material))
    reply = asker.ask("outline", material | {"facts": fact_table.cards()})
    topics: dict[str, Topic] = {}
    for section in reply["sections"]:
        if heading := unmarked(section["heading"], 120):
            topic = topics.setdefault(name_key(heading), Topic(heading, []))
            topic.questions += [asked[label] for label in dict.fromkeys(section["questions"]) if label in asked]
            topic.facts += fact_table.resolve(section["facts"], asker)
    return list(topics.values())[:most]
