"""Plans and hypotheses by rule: each gap in the graph has one kind of task that may close it."""

from collections.abc import Iterator

from kg.text.words import digest
from kg.trail import Gap, Hypothesis, Plan, Question, Task
from research.language import themes
from research.language.designations import is_designation
from research.language.periods import timeless
from research.minds.local import briefing
from research.minds.protocol import Dossier, Situation

_WEAKEST_GAPS = {"accuracy": "stale", "evidence": "thin", "completeness": "empty"}
_SLOT_REASONS = {
    "empty": "look further for",
    "disputed": "seek to settle",
    "stale": "seek news of",
    "thin": "seek a second origin for",
    "hole": "fill a hole in",
}
_THIN = 30
"""With fewer findings than this, the names that they mention are looked into as well."""
_DOCUMENTS_OPENED, _OPENED_UNASKED = 6, 1
"""A search reads its best documents through, so one is opened again mostly because the findings point to it."""


def plan(situation: Situation) -> Plan:
    if not situation.notes:
        tasks = {task.query: task for task in map(_search, reversed(situation.brief.questions))}
        whole = _Planner(situation).by_topic()
        first = (*reversed(tasks.values()), *whole)[: situation.max_tasks]
        return Plan(thought="Searching for each part of the question.", tasks=first)
    return _Planner(situation).plan()


def hypothesise(dossier: Dossier) -> list[Hypothesis]:
    """The best answer so far, and each side of a dispute, are held as hypotheses and searched against."""
    main = dossier.brief.questions[0]
    values = {entry.fact.id for some in dossier.slots.values() for one in some for entry in one.entries}
    found = [dossier.facts[id] for ids in dossier.findings.values() for id in ids if id not in values]
    known = {hypothesis.id: hypothesis for hypothesis in dossier.hypotheses}
    leading = [] if known or values else [fact for fact in found if fact.status == "current"][:1]
    held = [fact for fact in dossier.facts.values() if digest("hypothesis", fact.id) in known]
    formed = []
    for fact in dict.fromkeys([*leading, *held, *[fact for fact in found[:20] if fact.disputed_by][:4]]):
        id = digest("hypothesis", fact.id)
        against = tuple(filter(None, [*fact.disputed_by, fact.superseded_by]))
        share = 0.0 if fact.status not in ("current", "disputed") else 1 / (1 + len(against))
        hypothesis = Hypothesis(
            id=id,
            version=known[id].version if id in known else 1,
            text=fact.text,
            confidence=round(fact.confidence * share, 2),
            supporting=(fact.id,),
            opposing=against,
            counter_query=f"{themes.topic(main.query)} superseded, rejected, corrected or contradicted",
            focus=main.query,
        )
        if hypothesis != known.get(id):
            formed.append(hypothesis.model_copy(update={"version": hypothesis.version + (id in known)}))
    return formed


def _search(question: Question, query: str | None = None, uri: str | None = None) -> Task:
    wanted = " ".join(
        filter(
            None,
            [
                timeless(question.query) if question.kind == "temporal" else question.query,
                briefing.intent_words(question.text),
            ],
        )
    )
    if question.slots and (question.topic or (question.kind == "temporal" and len(question.slots) == 1)):
        wanted = question.slots[0]
    elif question.topic and _has_no_word_of_its_own(question.text):
        # As in "What holds today?" and "What was tried before?".
        past = briefing.is_about_forerunners(question.text)
        wanted = f"{question.topic}: {'earlier, rejected proposals' if past else 'current status'}"
    return Task(query=query or wanted, question=question.text, focus=wanted, uri=uri, role="academic")


def _has_no_word_of_its_own(text: str) -> bool:
    is_of_time = briefing.is_about_forerunners(text) or briefing.is_about_the_present(text)
    return is_of_time and not themes.topic(text) and not briefing.intent_words(text)


class _Planner:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._questions = situation.brief.questions
        self._topic = themes.topic(timeless(self._questions[0].query))
        self._done = {
            (note.task.query, note.task.uri) for note in situation.notes if not (note.failed or note.task.fills)
        }
        self._opened = len({note.task.uri for note in situation.notes if note.task.uri})
        self._found = len({id for note in situation.notes for id in note.facts})
        empty = any(gap.kind == "empty" for gap in situation.gaps)
        narrow = all(one.slots and not one.hops and not briefing.is_about_change(one.text) for one in self._questions)
        self._is_answered = narrow and not empty
        self._fruitless = {lesson.query for lesson in situation.lessons if not lesson.worked}

    def by_topic(self) -> list[Task]:
        """The bare topic finds what the question's own phrasing would rank low."""
        main = self._questions[0]
        broad = main.kind == "temporal" and self._topic
        queries = dict.fromkeys([briefing.matter(main.text), self._topic]) if broad else ()
        return [*self._by_facet(), *(Task(query=query, question=main.text) for query in queries)]

    def _by_facet(self) -> list[Task]:
        """A facet means little to a search service without the rest, so only stored documents are asked for one."""
        parts = () if self._situation.searches_outside else self._questions
        return [Task(query=facet, question=one.text) for one in parts for facet in briefing.facets(one.text)]

    def plan(self) -> Plan:
        preferred = _WEAKEST_GAPS.get(self._situation.weakest or "")
        gaps = sorted(
            self._situation.gaps, key=lambda gap: (gap.kind != preferred, gap.kind not in ("dispute", "disputed"))
        )
        left = (task for task in self._by_facet() if (task.query, None) not in self._done)
        reasons = {task: f"search for “{task.query}”" for task in left} | dict(self._follow_ups())
        for gap in gaps:
            for task, reason in self._tasks(gap):
                if (task.query, task.uri) not in self._done:
                    reasons.setdefault(task, reason)
                    break
        tasks = list(reasons)[: 2 * self._situation.max_tasks]
        if not tasks:
            return Plan(thought="No gap is left that another search could close.", complete=True)
        shown = list(dict.fromkeys(reasons[task] for task in tasks[: self._situation.max_tasks]))
        return Plan(thought=f"Next: {'; '.join(shown)}.", tasks=tuple(tasks))

    def _tasks(self, gap: Gap) -> Iterator[tuple[Task, str]]:
        """Tasks that might close a gap, the most promising first, each with the reason for it."""
        main, strategy = self._questions[0], self._situation.strategy
        widening = strategy in ("change", "first_principles")
        if gap.slot:
            served = next((one.text for one in self._questions if gap.text in one.slots), main.text)
            if self._situation.searches_outside and (gap.kind != "thin" or self._situation.round == 2):
                words = {"stale": "latest", "hole": (gap.before or "")[:4]}.get(gap.kind, "")
                task = Task(query=f"{gap.text} {words}".strip(), question=served, focus=gap.text, role="web")
                yield task, f"{_SLOT_REASONS[gap.kind]} “{gap.text}”"
            elif gap.kind == "hole":  # The stored documents of that time are read when the round's slots are filled.
                yield Task(query=gap.text, question=served), f"{_SLOT_REASONS[gap.kind]} “{gap.text}”"
        elif gap.kind in ("unanswered", "empty_cell"):
            question = next((one for one in self._questions if one.text == gap.text), Question(text=gap.text))
            yield _search(question), f"search for “{gap.text}”"
            learnt = [lesson.query for lesson in self._situation.lessons if lesson.worked and lesson.query]
            for query in (*learnt, themes.topic(question.query)):
                if query and query not in self._fruitless:
                    yield _search(question, query).model_copy(update={"role": "web"}), f"reword “{gap.text}”"
        elif gap.kind == "unexplored" and self._is_answered:
            return
        elif gap.kind == "unexplored" and gap.uri:
            if self._opened < (_DOCUMENTS_OPENED if gap.facts else _OPENED_UNASKED) * (1 + self._situation.round // 6):
                yield Task(query=self._topic or main.query, question=main.text, uri=gap.uri), f"read {gap.text}"
        elif gap.kind == "unexplored":
            if widening or (strategy == "continue" and self._found < _THIN) or self._is_cited_document(gap):
                query = f"What is {gap.text}?" if strategy == "first_principles" else f"{gap.text} {self._topic}"
                yield Task(query=query, question=main.text, focus=main.query), f"look into {gap.text}"
        elif gap.kind == "dispute" or (gap.kind in ("stale", "one_origin") and (widening or self._doubts(gap))):
            reason = {"dispute": "settle a dispute", "stale": "update an old fact"}.get(
                gap.kind, "seek a second origin"
            )
            finder = next((n.task for n in self._situation.notes if gap.facts[0] in n.facts), _search(main))
            focus = finder.focus or finder.query
            yield Task(query=gap.text, question=finder.question, focus=focus, role="verification"), reason

    def _is_cited_document(self, gap: Gap) -> bool:
        """A designation such as "RFC 9110" that no stored document goes by may be found outside."""
        return is_designation(gap.text) and self._situation.round <= 3

    def _doubts(self, gap: Gap) -> bool:
        """Only the leading findings are worth checking."""
        notes = self._situation.notes
        checked = any(note.task.role == "verification" and note.task.focus for note in notes)
        leading = any(gap.facts[0] in note.facts[:3] for note in notes if not note.task.uri)
        rested_on = any(gap.facts[0] in hypothesis.supporting for hypothesis in self._situation.hypotheses)
        return rested_on or (gap.kind == "stale" and leading and not checked)

    def _follow_ups(self) -> Iterator[tuple[Task, str]]:
        """The document that says most on the topic is asked each narrower question too."""
        opened = [note for note in self._situation.notes if note.task.uri and note.facts]
        best = max(opened, key=lambda note: sum(note.scores[:10]), default=None)
        for question in self._questions[1:] if best else ():
            own = " ".join(filter(None, [themes.topic(question.text), briefing.intent_words(question.text)]))
            task = Task(query=own, question=question.text, uri=best and best.task.uri)
            if own and (task.query, task.uri) not in self._done:
                yield task, f"ask the main document “{question.text}”"
