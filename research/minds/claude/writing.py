"""Writing the report, reviewing it, and mending a sentence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from kg.errors import BudgetError, ModelError, ReplyError
from kg.records import Excerpt
from kg.text.dates import first_day
from kg.text.figures import unbacked_figure
from kg.text.words import name_key
from kg.trail import Block, Draft, Review, Section
from research.minds.claude import prose
from research.minds.claude.asker import Asker, UnansweredError, in_parallel
from research.minds.claude.documents import DocumentTable, fitting
from research.minds.claude.evidence import FactTable, PassageTable, is_told, site
from research.minds.claude.messages import Json, clip, fit, plain, size, sparse
from research.minds.claude.outline import MOST_SECTIONS, Topic, outline
from research.minds.claude.planning import aim, questions
from research.minds.protocol import Dossier, best_first, in_turns
from research.ui import counted

ANSWER_FACTS = 30
PARTS_A_SECTION = 2
LISTED_FACTS = 8
UNUSED_FACTS = 160
MOST_SITES = 3
MOST_TITLES = 30
LONGEST_NOTE = 1_000
OTHER_BYTES = 30_000
"""Of a whole report's request, for all but the facts and documents."""
AGREED = 0.7
_DAYS_A_MONTH = 30
WORTH_MENDING = 5
"""A draft that scored less is written anew, from more findings."""


@dataclass
class _Text:
    blocks: list[Block] = field(default_factory=list)
    heading: str = ""
    unanswered: set[str] = field(default_factory=set)


def write(asker: Asker, dossier: Dossier, revising: tuple[Draft, Review] | None) -> Draft:
    """Raises `ReplyError` if a model that may be weak wrote nothing of use, since the local mind would do better."""
    writer = Writer(asker, dossier, revising)
    draft = writer.draft()
    if asker.is_own and any(dossier.findings.values()) and not (writer.wrote and draft.cited()):
        if revising:
            return revising[0]
        raise ReplyError("The model wrote no report that cites its facts: use a stronger model.")
    return draft


class Writer:
    """Writes one draft: in one request if its facts fit one, and otherwise a section at a time."""

    def __init__(self, asker: Asker, dossier: Dossier, revising: tuple[Draft, Review] | None) -> None:
        self._asker, self._dossier, self._revising = asker, dossier, revising
        self._room = asker.room("write")
        self._asked = list(dict.fromkeys([*(question.text for question in dossier.brief.questions), *dossier.findings]))
        self._found = [question for question in self._asked if best_first(dossier, [question])]
        self._headings: list[str] = []
        self.wrote = False
        """Whether any text is the model's own."""
        self._kept = _unnamed(*revising) if revising else {}

    def draft(self) -> Draft:
        if not self._found:
            return Draft(sections=(), unknown=tuple(self._asked))
        sections = None if self._dossier.headings else self._at_once()
        sections = prose.with_other_sides(self._in_parts() if sections is None else sections, self._dossier)
        answered = {question for section in sections for question in section.questions}
        return Draft(sections=tuple(sections), unknown=tuple(q for q in self._asked if q not in answered))

    def _at_once(self) -> list[Section] | None:
        """None if the facts do not fit one request, or if its reply is of no use."""
        dossier, asked = self._dossier, {f"Q{n}": question for n, question in enumerate(self._found, 1)}
        fact_table = FactTable(dossier, best_first(dossier), self._room * 3 // 4, quotes=True)
        if fact_table.left_out:
            return None
        spare = min(self._room // 4, OTHER_BYTES)
        excerpts: list[Excerpt] = []
        for _ in range(2):  # The cards that the first passages make needless leave room for more.
            cards = fact_table.cards({one.id for one in excerpts})
            excerpts = fitting(dossier, min(self._room - spare - size(cards), self._asker.affordable))
        around = DocumentTable(dossier, excerpts, fact_table.labels)
        fact_table.admit(around.labels)
        shared = sparse(documents=around.documents) | {"facts": fact_table.cards({one.id for one in excerpts})}
        earlier = self._revising[0].sections if self._revising else ()
        lists: dict[str, Sequence[object]] = sparse(
            report=_shown(earlier, fact_table, spare * 2 // 3, around.addresses)
        )
        lists |= sparse(titles=_titles(dossier))
        if self._kept:
            lists["rewrite"] = [section.heading for section in earlier if _key(section, earlier) not in self._kept]
        material = self._material(Topic("", self._found), "report", asked, list(fact_table.labels), lists, spare)
        try:
            reply = self._asker.ask("write", material, shared=shared, divisible=True)
        except (BudgetError, ReplyError):
            return None
        unanswered = {asked[label] for label in reply["unanswered"] if label in asked}

        def section(heading: str, written: Json, served: Sequence[str]) -> Section:
            """One that has only remarks, such as what to ask someone, answers no question."""
            blocks = prose.blocks(self._asker, written["text"], fact_table, dossier.facts, material, around)
            answered = tuple(q for q in dict.fromkeys(served) if q not in unanswered and prose.cited_in(blocks))
            return Section(
                heading=heading, blocks=tuple(blocks), questions=answered, folded=bool(written.get("folded"))
            )

        body = {
            name_key(heading): made
            for one in reply["sections"][: MOST_SECTIONS["hard"]]
            if (heading := prose.unmarked(one["heading"], 120))
            and (made := section(heading, one, [asked[label] for label in one["questions"] if label in asked])).blocks
        }
        if self._kept:
            body = {name_key(old.heading): old for old in earlier[1:]} | body
            body |= {key: old for key, old in self._kept.items() if key}
        rest = [question for question in self._found if all(question not in one.questions for one in body.values())]
        opening = self._kept.get("") or section(prose.unmarked(reply["heading"], 60) or "Answer", reply, rest)
        if not prose.cited_in(opening.blocks) and self._kept:
            opening = earlier[0]
        if prose.cited_in(opening.blocks):
            self.wrote = True
            return [opening, *body.values()]
        # Writing nothing is right when the facts answer nothing, and otherwise it is a failure.
        is_empty = not any(prose.cited_in(one.blocks) for one in body.values())
        return [] if is_empty and unanswered >= set(self._found) else None

    def _in_parts(self) -> list[Section]:
        dossier = self._dossier
        if self._revising and self._kept and not dossier.headings:
            topics = [
                Topic(
                    one.heading, list(one.questions), [*prose.cited_in(one.blocks), *best_first(dossier, one.questions)]
                )
                for one in self._revising[0].sections[1:]
            ]
        else:
            topics = outline(self._asker, dossier, self._revising)
        self._headings = [topic.heading for topic in topics]
        texts = in_parallel(lambda topic: self._text(topic, "section"), topics)

        # The answer comes last, from what the sections say.
        cited = [prose.cited_in(text.blocks) for text in texts]
        opening = Topic("", self._found, [*in_turns(cited), *best_first(dossier)[:ANSWER_FACTS]])
        body = [
            Section(heading=one.heading, blocks=tuple(text.blocks)) for one, text in zip(topics, texts, strict=True)
        ]
        answer = self._text(opening, "answer", body)
        if any(cited) and not answer.blocks:
            answer = self._stand_in(opening)
        opening.heading = answer.heading or "Answer"
        opening.questions = [question for question in self._found if not any(question in t.questions for t in topics)]
        return [
            Section(
                heading=topic.heading,
                blocks=tuple(text.blocks),
                questions=tuple(q for q in topic.questions if q in self._found and q not in text.unanswered),
            )
            for topic, text in zip([opening, *topics], [answer, *texts], strict=True)
            if text.blocks or topic.heading in dossier.headings
        ]

    def _text(self, topic: Topic, part: str, report: Sequence[Section] = ()) -> _Text:
        """A section's text. If Claude cannot write it, the earlier draft's stands, or else its facts are listed."""
        if name_key(topic.heading) in self._kept:
            return self._stand_in(topic)
        text = _Text(unanswered=set(topic.questions))
        waiting = topic.facts
        for number in range(1 if part == "answer" else PARTS_A_SECTION):
            if not waiting:
                break
            try:
                waiting = self._add(text, topic, "continuation" if number else part, waiting, report)
            except (BudgetError, ReplyError) as error:
                self._asker.say(f"Claude did not write all of {plain(topic.heading, 80) or 'the answer'}. {error}")
                return text if text.blocks else self._stand_in(topic)
        self.wrote |= bool(text.blocks)
        irrelevant = bool(topic.questions) and text.unanswered == set(topic.questions)
        return text if text.blocks or irrelevant else self._stand_in(topic)

    def _add(self, text: _Text, topic: Topic, part: str, facts: list[str], report: Sequence[Section]) -> list[str]:
        """Write from as many of the facts as one request holds, and return the rest."""
        asked = {f"Q{n}": question for n, question in enumerate(topic.questions, 1)}
        earlier = self._earlier(topic) if part != "continuation" else None
        lists: dict[str, Sequence[object]] = {
            "other_sections": [clip(heading, 200) for heading in self._headings if heading != topic.heading]
        }
        lists |= sparse(
            report=_shown(report, None, self._room // 4), earlier_text=earlier and prose.lines(earlier.blocks)
        )
        material = self._material(topic, part, asked, facts, lists, self._room // 2)
        fact_table = FactTable(self._dossier, facts, self._room - size(material), quotes=True)
        divisible = len(fact_table.labels) > 1
        try:
            reply = self._ask(material, fact_table, divisible=divisible)
        except UnansweredError:
            if not divisible:
                raise
            fact_table = FactTable(self._dossier, facts, size(fact_table.cards()) * 3 // 4, quotes=True)
            reply = self._ask(material, fact_table, divisible=False)
        blocks = prose.blocks(self._asker, reply["text"], fact_table, self._dossier.facts, material)
        text.blocks += blocks if prose.cited_in(blocks) else []
        text.heading = text.heading or prose.unmarked(reply["heading"], 60)
        text.unanswered &= {asked[label] for label in reply["unanswered"] if label in asked}
        return fact_table.left_out

    def _ask(self, material: Json, fact_table: FactTable, *, divisible: bool) -> Json:
        if not fact_table.labels:
            raise UnansweredError("Its facts do not fit a request that Claude will answer.")
        return self._asker.ask("write", material | {"facts": fact_table.cards()}, divisible=divisible)

    def _material(
        self,
        topic: Topic,
        part: str,
        asked: Mapping[str, str],
        facts: Sequence[str],
        more: Mapping[str, Sequence[object]],
        room: int,
    ) -> Json:
        dossier = self._dossier
        guidance = [dossier.guidance[topic.heading]] if topic.heading in dossier.guidance else []
        brief = dossier.brief.model_copy(update={"constraints": (*dossier.brief.constraints, *guidance)})
        fixed = aim(brief, 2 * room) | sparse(part=part, heading=clip(topic.heading, 200)) | _setting(dossier)
        lists: dict[str, Sequence[object]] = {
            "questions": [{"id": label, "text": clip(question, 400)} for label, question in asked.items()],
            "hypotheses": [
                {"text": clip(h.text, 500), "confidence": h.confidence}
                | sparse(contested=bool(h.opposing) or (h.agreement is not None and h.agreement < AGREED))
                for h in dossier.hypotheses
                if set(h.supporting) & set(facts)
            ],
        }
        if self._revising:
            lists["review_notes"] = [clip(note, LONGEST_NOTE) for note in self._revising[1].notes]
        return fit(fixed, lists | dict(more), room)

    def _earlier(self, topic: Topic) -> Section | None:
        sections = self._revising[0].sections if self._revising else ()
        return next((one for one in sections if _key(one, sections) == name_key(topic.heading)), None)

    def _stand_in(self, topic: Topic) -> _Text:
        if earlier := self._earlier(topic):
            return _Text(list(earlier.blocks), earlier.heading, set(topic.questions) - set(earlier.questions))
        return _Text(prose.listed(list(dict.fromkeys(topic.facts))[:LISTED_FACTS], self._dossier))


def _key(section: Section, sections: Sequence[Section]) -> str:
    """What a section is known by from draft to draft. The opening's is empty."""
    return "" if section is sections[0] else name_key(section.heading)


def _unnamed(draft: Draft, review: Review) -> dict[str, Section]:
    """The sections that a revision leaves as they are. A note that begins with no heading is about them all."""
    named = [
        [one for one in draft.sections if f"{name_key(note)} ".startswith(f"{name_key(one.heading)} ")]
        for note in review.notes
    ]
    if review.score < WORTH_MENDING or not named or not all(named):
        return {}
    return {_key(one, draft.sections): one for one in draft.sections if not any(one in some for some in named)}


def _titles(dossier: Dossier) -> list[str]:
    """The newest of the documents that were read, cited or not. They show how far the sources go, and at what pace."""
    dated = sorted((one for one in dossier.read_through if one.published), key=lambda one: one.published or "")
    return [f"{one.published} {clip(one.title or '', 100)}" for one in dated[-MOST_TITLES:]]


def _setting(dossier: Dossier) -> Json:
    """The day, and what the documents cover: a writer can then tell an old answer from a silent library."""
    days = sorted(one.published for one in dossier.read_through if one.published)
    sites = Counter(filter(None, (site(one.uri) for one in dossier.read_through or dossier.sources.values())))
    library = sparse(
        documents_read_in_full=len(dossier.read_through),
        first=min(days, default=None),
        last=max(days, default=None),
        age_of_last=days and counted((date.today() - first_day(days[-1])).days // _DAYS_A_MONTH, "month"),
        sites=[name for name, _ in sites.most_common(MOST_SITES)],
    )
    return {"today": date.today().isoformat()} | sparse(as_of=dossier.as_of, library=library)


def review(asker: Asker, dossier: Dossier, draft: Draft) -> Review:
    if not draft.cited():
        return Review(score=1, notes=("The draft cites no facts.",), missing=dossier.brief.questions)
    room = asker.room("review")
    excerpts = fitting(dossier, min(room * 2 // 3, asker.affordable))
    cited, passages = set(draft.cited()), {one.id for one in excerpts}
    found = (dossier.facts[id] for id in best_first(dossier) if id not in cited)
    unused = [clip(fact.text, 300) for fact in found if not is_told(fact, passages)]
    lists = {
        "questions": [clip(question.text, 400) for question in dossier.brief.questions],
        "unknown": [clip(question, 400) for question in draft.unknown],
        "unused_facts": unused[:UNUSED_FACTS],
    }
    shown = sparse(documents=PassageTable(excerpts, room).documents())
    material = shown | fit(aim(dossier.brief, room) | _setting(dossier), lists, (room - size(shown)) // 3)
    reply = asker.ask("review", material | {"draft": _shown(draft.sections, None, room - size(material))})
    return Review(
        score=min(max(reply["score"], 1), 10),
        notes=tuple(filter(None, (plain(note, LONGEST_NOTE) for note in reply["notes"][:6]))),
        missing=questions(reply["missing"], 3),
    )


def reword(asker: Asker, sentence: str, quotes: Sequence[str], problem: str) -> str | None:
    """A sentence that says only what the quotes do. That is the sentence itself, if Claude finds the check wrong."""
    fixed = {"sentence": clip(sentence, 2_000), "problem": clip(problem, 500)}
    material = fit(fixed, {"quotes": [clip(quote, 2_000) for quote in quotes]}, asker.room("reword"))
    try:
        reply = asker.ask("reword", material)
    except (BudgetError, ModelError) as error:
        asker.say(f"A sentence was not reworded. {error}")
        return None
    if reply["supported"]:
        return sentence if asker.is_capable else None
    text = prose.sentence_text(reply["sentence"], quotes)
    return text if text and text != sentence and not unbacked_figure(text, "\n".join([sentence, *quotes])) else None


def _shown(
    sections: Sequence[Section], fact_table: FactTable | None, room: int, addresses: Mapping[str, str] | None = None
) -> list[Json]:
    """The sections whole if they fit, and otherwise the opening lines of each. With a table, their citations too."""
    headings = [clip(section.heading, 200) for section in sections]
    written = [
        [clip(line, room // 4) for line in prose.lines(section.blocks, fact_table, addresses)] for section in sections
    ]
    shown: list[Json] = []
    for number, heading in enumerate(headings):
        entry = {
            "heading": heading,
            "folded": sections[number].folded,
            "lines": [],
            "lines_not_shown": len(written[number]),
        }
        if (room := room - size(entry)) < 0:
            break
        shown.append(entry)
    for number, line in in_turns([[(n, line) for line in written[n]] for n in range(len(shown))]):
        if (room := room - size(line)) < 0:
            break
        shown[number]["lines"].append(line)
        shown[number]["lines_not_shown"] -= 1
    return [sparse(**entry) for entry in shown]
