"""Writing the report a section at a time, reviewing it, and mending a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.errors import BudgetError, ModelError
from kg.names import name_key
from kg.text.figures import unbacked_figure
from kg.trail import Block, Draft, Review, Section
from research.minds.claude import prose
from research.minds.claude.asker import Asker, DeclinedError, ReplyError, in_parallel
from research.minds.claude.exhibit import Exhibit, best_first
from research.minds.claude.material import clip, fit, in_turns, size, sparse
from research.minds.claude.messages import Json, plain
from research.minds.claude.outline import Topic, outline
from research.minds.claude.planning import aim, questions
from research.minds.protocol import Dossier

ANSWER_FACTS = 30
PARTS_A_SECTION = 2
LISTED_FACTS = 8
AGREED = 0.7


@dataclass
class _Text:
    blocks: list[Block] = field(default_factory=list)
    heading: str = ""
    unanswered: set[str] = field(default_factory=set)


class Writer:
    """Writes one draft."""

    def __init__(self, asker: Asker, dossier: Dossier, revising: tuple[Draft, Review] | None) -> None:
        self._asker, self._dossier, self._revising = asker, dossier, revising
        self._room = asker.room("write")
        self._headings: list[str] = []

    def draft(self) -> Draft:
        dossier = self._dossier
        asked = list(dict.fromkeys([*(question.text for question in dossier.brief.questions), *dossier.findings]))
        found = [question for question in asked if best_first(dossier, [question])]
        if not found:
            return Draft(sections=(), unknown=tuple(asked))
        topics = outline(self._asker, dossier, self._revising)
        self._headings = [topic.heading for topic in topics]
        texts = in_parallel(lambda topic: self._text(topic, "section"), topics)

        # The answer comes last, from what the sections found worth citing.
        cited = [prose.cited_in(text.blocks) for text in texts]
        leading = list(dict.fromkeys(in_turns([*cited, best_first(dossier)[:ANSWER_FACTS]])))
        opening = Topic("", found, leading[:ANSWER_FACTS])
        answer = self._text(opening, "answer")
        if any(cited) and not answer.blocks:
            answer = self._stand_in(opening)
        opening.heading = answer.heading or "Answer"
        opening.questions = [question for question in found if not any(question in t.questions for t in topics)]

        sections = [
            Section(
                heading=topic.heading,
                blocks=tuple(prose.with_other_sides(text.blocks, dossier.facts)),
                questions=tuple(q for q in topic.questions if q in found and q not in text.unanswered),
            )
            for topic, text in zip([opening, *topics], [answer, *texts], strict=True)
            if text.blocks or topic.heading in dossier.headings
        ]
        answered = {question for section in sections for question in section.questions}
        return Draft(sections=tuple(sections), unknown=tuple(q for q in asked if q not in answered))

    def _text(self, topic: Topic, part: str) -> _Text:
        """A section's text. If Claude cannot write it, the earlier draft's stands, or else its facts are listed."""
        text = _Text(unanswered=set(topic.questions))
        waiting = topic.facts
        for number in range(1 if part == "answer" else PARTS_A_SECTION):
            if not waiting:
                break
            try:
                waiting = self._add(text, topic, "continuation" if number else part, waiting)
            except (BudgetError, ReplyError) as error:
                self._asker.say(f"Claude did not write all of {plain(topic.heading, 80) or 'the answer'}. {error}")
                return text if text.blocks else self._stand_in(topic)
        # Writing nothing is right when the facts answer nothing, and otherwise it is a failure.
        irrelevant = bool(topic.questions) and text.unanswered == set(topic.questions)
        return text if text.blocks or irrelevant else self._stand_in(topic)

    def _add(self, text: _Text, topic: Topic, part: str, facts: list[str]) -> list[str]:
        """Write from as many of the facts as one request holds, and return the rest."""
        asked = {f"Q{n}": question for n, question in enumerate(topic.questions, 1)}
        material = self._material(topic, part, asked, facts)
        exhibit = Exhibit(self._dossier, facts, self._room - size(material), quotes=True)
        divisible = len(exhibit.labels) > 1
        try:
            reply = self._ask(material, exhibit, divisible=divisible)
        except DeclinedError:
            if not divisible:
                raise
            exhibit = Exhibit(self._dossier, facts, size(exhibit.cards()) * 3 // 4, quotes=True)
            reply = self._ask(material, exhibit, divisible=False)
        text.blocks += prose.blocks(self._asker, reply["blocks"], exhibit, self._dossier.facts)
        text.heading = text.heading or prose.unmarked(reply["heading"], 60)
        text.unanswered &= {asked[label] for label in reply["unanswered"] if label in asked}
        return exhibit.left_out

    def _ask(self, material: Json, exhibit: Exhibit, *, divisible: bool) -> Json:
        if not exhibit.labels:
            raise DeclinedError("Its facts do not fit a request that Claude will answer.")
        return self._asker.ask("write", material | {"facts": exhibit.cards()}, divisible=divisible)

    def _material(self, topic: Topic, part: str, asked: dict[str, str], facts: Sequence[str]) -> Json:
        dossier = self._dossier
        guidance = [dossier.guidance[topic.heading]] if topic.heading in dossier.guidance else []
        brief = dossier.brief.model_copy(update={"constraints": (*dossier.brief.constraints, *guidance)})
        fixed = aim(brief, self._room) | sparse(part=part, heading=clip(topic.heading, 200), as_of=dossier.as_of)
        lists: dict[str, Sequence[object]] = {
            "questions": [{"id": label, "text": clip(question, 400)} for label, question in asked.items()],
            "other_sections": [clip(heading, 200) for heading in self._headings if heading != topic.heading],
            "hypotheses": [
                {"text": clip(h.text, 500), "confidence": h.confidence}
                | sparse(contested=bool(h.opposing) or (h.agreement is not None and h.agreement < AGREED))
                for h in dossier.hypotheses
                if set(h.supporting) & set(facts)
            ],
        }
        if self._revising:
            earlier = self._earlier(topic) if part != "continuation" else None
            lists["review_notes"] = [clip(note, 600) for note in self._revising[1].notes]
            lists["earlier_text"] = prose.lines(earlier.blocks) if earlier else []
        return fit(fixed, lists, self._room // 2)

    def _earlier(self, topic: Topic) -> Section | None:
        sections = self._revising[0].sections if self._revising else ()
        if not topic.heading:
            return sections[0] if sections else None
        return next((s for s in sections[1:] if name_key(s.heading) == name_key(topic.heading)), None)

    def _stand_in(self, topic: Topic) -> _Text:
        if earlier := self._earlier(topic):
            return _Text(list(earlier.blocks), earlier.heading, set(topic.questions) - set(earlier.questions))
        return _Text(prose.listed(topic.facts[:LISTED_FACTS], self._dossier.facts))


def review(asker: Asker, dossier: Dossier, draft: Draft) -> Review:
    if not draft.cited():
        return Review(score=1, notes=("The draft cites no facts.",), missing=dossier.brief.questions)
    room = asker.room("review")
    cited = set(draft.cited())
    unused = [clip(dossier.facts[fact].text, 300) for fact in best_first(dossier) if fact not in cited]
    lists = {
        "questions": [clip(question.text, 400) for question in dossier.brief.questions],
        "unknown": [clip(question, 400) for question in draft.unknown],
        "unused_facts": unused[:15],
    }
    material = fit(aim(dossier.brief, room), lists, room // 4)
    reply = asker.ask("review", material | {"draft": _shortened(draft, room - size(material))})
    return Review(
        score=min(max(reply["score"], 1), 10),
        notes=tuple(filter(None, (plain(note, 600) for note in reply["notes"][:6]))),
        missing=questions(reply["missing"], 3),
    )


def reword(asker: Asker, sentence: str, quotes: Sequence[str], problem: str) -> str | None:
    fixed = {"sentence": clip(sentence, 2_000), "problem": clip(problem, 500)}
    material = fit(fixed, {"quotes": [clip(quote, 2_000) for quote in quotes]}, asker.room("reword"))
    try:
        reply = asker.ask("reword", material)
    except (BudgetError, ModelError) as error:
        asker.say(f"A sentence was not reworded. {error}")
        return None
    text = prose.sentence_text(reply["sentence"], quotes)
    return text if text and text != sentence and not unbacked_figure(text, "\n".join([sentence, *quotes])) else None


def _shortened(draft: Draft, room: int) -> list[Json]:
    """The whole draft if it fits, and otherwise the opening lines of every section."""
    headings = [clip(section.heading, 200) for section in draft.sections]
    written = [[clip(line, room // 8) for line in prose.lines(section.blocks)] for section in draft.sections]
    shown: list[Json] = []
    for number, heading in enumerate(headings):
        entry = {"heading": heading, "lines": [], "lines_not_shown": len(written[number])}
        if (room := room - size(entry)) < 0:
            break
        shown.append(entry)
    for number, line in in_turns([[(n, line) for line in written[n]] for n in range(len(shown))]):
        if (room := room - size(line)) < 0:
            break
        shown[number]["lines"].append(line)
        shown[number]["lines_not_shown"] -= 1
    return [sparse(**entry) for entry in shown]
