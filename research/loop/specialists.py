"""A playbook's rounds: each stage opens with its specialists' questions, and then pursues their gaps.

Like the supervisor it keeps no state. The stage is that of the latest specialist with a question in the brief.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import commonprefix

from kg.records import Fact
from kg.store import facts
from kg.text.words import digest, keywords, mentions, name_key, stem, stems
from kg.trail import Brief, Plan, Question, Remit, Round, Task
from research.ingest import Memory
from research.language.proper_names import names
from research.loop import findings
from research.loop.lessons import Lessons
from research.loop.planner import Choose, Planner
from research.loop.researcher import is_whole
from research.loop.state import SessionState
from research.loop.writer import Author
from research.minds.protocol import Dossier, Mind, Situation, SpecialistCard, Worded, in_turns
from research.playbooks import assignments, phrasing
from research.playbooks.assignments import asked_by, first_task, handed_to, is_titled, screens
from research.playbooks.definition import PLACEHOLDER, Criterion, Playbook, Specialist, Template
from research.threads import side_by_side
from research.ui import counted

_MOST_NAMES = {"name": 3, "option": 5}
_NAMING_FACTS = 20

_OPEN = ("unanswered", "empty_cell")
_CUES_SEARCHED = 4


class Briefer:
    """Words each specialist's questions, by the mind or from the playbook's templates."""

    def __init__(self, state: SessionState, mind: Mind, playbook: Playbook) -> None:
        self._state, self._mind, self._playbook = state, mind, playbook
        comparing = any(one.tabulates for one in playbook.specialists)
        self.subject = assignments.read_subject(
            self._state.session.question, self._state.options.constraints, comparing=comparing
        )

    def questions(self, stage: Sequence[Specialist], dossier: Dossier) -> tuple[Question, ...]:
        """The questions of one stage, given what the stages before it found."""
        asked = side_by_side(lambda specialist: self._of(specialist, dossier), stage, len(stage))
        taken = {question.text for question in dossier.brief.questions}
        fresh: dict[str, Question] = {}
        for question in (question for some in asked for question in some if question.text not in taken):
            fresh.setdefault(question.text, question)
        return tuple(fresh.values())

    def dossier(self) -> Dossier:
        return findings.dossier(self._state.journal, self._state.latest_round().brief, self._state.when)

    def _of(self, specialist: Specialist, dossier: Dossier) -> list[Question]:
        worded = self._worded(specialist, dossier)
        templates = [one for one in specialist.questions if one.is_for_code or not worded.questions]
        filled = (question for one in templates for question in self._filled(specialist, one, dossier, worded))
        return [*(() if all(one.is_cell or one.input for one in specialist.questions) else worded.questions), *filled]

    def _worded(self, specialist: Specialist, dossier: Dossier) -> Worded:
        examples = tuple((one.label, one.ask) for one in specialist.questions if not one.is_for_code)
        card = SpecialistCard(
            specialist.name, specialist.purpose, specialist.inputs, specialist.outputs, examples, specialist.tabulates
        )
        return self._mind.specialise(card, dossier, handed_to(self._playbook, [specialist], dossier))

    def _filled(
        self, specialist: Specialist, template: Template, dossier: Dossier, worded: Worded
    ) -> Iterator[Question]:
        options = (
            (worded.options[: assignments.MOST_OPTIONS] or self.subject.options)
            if "option" in template.placeholders
            else ()
        )
        criteria = self._criteria(worded) if template.is_cell else [None]
        for name in options or self._names(specialist, template, dossier):
            for criterion in criteria:
                values = {"topic": worded.topic or self.subject.topic, "name": name, "option": name}
                text = _fill(template.ask, values | {"criterion": criterion.name if criterion else ""})
                remit = Remit(
                    specialist=specialist.name,
                    label=criterion.name if criterion else _label(specialist, template, name),
                    query=" ".join([text, *self.subject.qualifiers]),
                    role=template.role,
                    option=name if "option" in template.placeholders else "",
                    cell=template.is_cell,
                    cues=self._cues(criterion) if criterion else template.cues,
                    figure=template.figure,
                )
                yield Question(text=text, remit=remit)

    def _criteria(self, worded: Worded) -> Sequence[Criterion]:
        if worded.criteria:
            return [Criterion(name=name, cues=cues) for name, cues in worded.criteria.items()][
                : assignments.MOST_CRITERIA
            ]
        named = [Criterion(name=name[:100]) for name in self.subject.criteria]
        return named or [one for one in self._playbook.criteria if one.default]

    def _cues(self, criterion: Criterion) -> tuple[str, ...]:
        """Its own words, and those of any criterion of the playbook's that goes by one of them."""
        own = set(stems(criterion.name))
        alike = (one for one in self._playbook.criteria if own & set(stems(" ".join([one.name, *one.cues[:3]]))))
        # A cue matches the start of a word, and a stem such as "reliabl" need not be the start of its own.
        roots = [commonprefix([word, stem(word)]) for word in keywords(criterion.name) if len(word) > 3]  # noqa: RUF071
        cues = [criterion.name, *criterion.cues, *(cue for one in alike for cue in one.cues), *roots]
        return tuple(dict.fromkeys(cues))

    def _names(self, specialist: Specialist, template: Template, dossier: Dossier) -> list[str]:
        """Those that the findings of an earlier specialist are most often about."""
        if not template.names_from:
            return [""]
        earlier = asked_by([one.name for one in self._playbook.upstream(specialist)], dossier.brief)
        labelled = [one for one in earlier if one.remit and one.remit.label == template.names_from] or earlier
        facts = [dossier.facts[id] for one in labelled for id in dossier.findings[one.text][:_NAMING_FACTS]]
        counts = Counter(name for fact in dict.fromkeys(facts) for name in _subjects(fact))
        known = " ".join([dossier.brief.question, *dossier.brief.constraints])
        found = {name_key(name): name for name, _ in counts.most_common() if not mentions(known, name)}
        return list(found.values())[: _MOST_NAMES["option" if "option" in template.placeholders else "name"]]


def _label(specialist: Specialist, template: Template, name: str) -> str:
    """What is said of one option must not be taken for another's, so each has a subheading of its own."""
    if "option" not in template.placeholders:
        return template.label
    return name if len(specialist.questions) == 1 else f"{template.label}: {name}"


def _subjects(fact: Fact) -> list[str]:
    """A sentence's first name is mostly what it is about, and the later ones are places and makers."""
    return names(phrasing.bare(fact))[:1]


def _fill(template: str, values: dict[str, str]) -> str:
    text = PLACEHOLDER.sub(lambda found: values[found[1]], template)
    return text if template.startswith(("{name}", "{option}")) else text[0].upper() + text[1:]


class StagePlanner(Planner):
    """Plans the rounds of a session that has a playbook."""

    def __init__(
        self, state: SessionState, memory: Memory, lessons: Lessons, author: Author, playbook: Playbook
    ) -> None:
        super().__init__(state, memory, lessons, author)
        self._playbook = playbook
        self._stages, self._briefer = playbook.stages(), Briefer(state, memory.mind, playbook)

    def brief(self, choose: Choose) -> Brief:
        empty = Brief(question=self._state.session.question, questions=(), constraints=self._options.constraints)
        questions = self._briefer.questions(self._stages[0], Dossier(empty, {}, {}, {}))
        return empty.model_copy(update={"questions": questions})

    def plan(self, situation: Situation) -> tuple[Plan, str]:
        if situation.round == 1:
            return _opening(self._stages[0], situation.brief.questions), ""
        stage = self._stage_of(situation.brief)
        later = self._stages[stage + 1 :]
        used = sum(one.number > 0 and self._stage_of(one.brief) == stage for one in self._journal.entries(Round))
        share = (situation.max_rounds - situation.round + 1 + used) // (len(later) + 1)
        # The last stage also returns to what the earlier ones left open.
        working = self._stages[stage] if later else [one for some in self._stages for one in some]
        plan = Plan(thought="Every specialist has finished.", complete=True)
        if used < share or not later:
            plan = self._pursuit(situation, working)
        while later and not plan.tasks:
            specialists = later.pop(0)
            plan = _opening(specialists, self._briefer.questions(specialists, self._briefer.dossier()))
        if not later and (not plan.tasks or situation.round == situation.max_rounds):
            plan = self._with_screening(plan, situation)
        complete = plan.complete and not any(gap.kind in _OPEN for gap in situation.gaps)
        return plan.model_copy(update={"complete": complete}), digest(*sorted(task.query for task in plan.tasks))

    def _with_screening(self, plan: Plan, situation: Situation) -> Plan:
        """A review ends by screening what its later searches brought in from outside."""
        tasks = [first_task(one) for one in situation.brief.questions if screens(self._playbook, one)]
        if not (tasks and self._options.sources) or set(tasks) & set(self._state.latest_round().plan.tasks):
            return plan
        thought = f"{plan.thought if plan.tasks else ''} Screening again, for the papers found since.".strip()
        return Plan(thought=thought, tasks=tuple(dict.fromkeys([*plan.tasks, *tasks])), questions=plan.questions)

    def _stage_of(self, brief: Brief) -> int:
        asking = {question.remit.specialist for question in brief.questions if question.remit}
        return max(n for n, stage in enumerate(self._stages) if any(one.name in asking for one in stage))

    def _pursuit(self, situation: Situation, specialists: Sequence[Specialist]) -> Plan:
        """What the budget cut short and a new try at each open question, with whatever the mind would add."""
        questions = {one.text: one for one in asked_by([one.name for one in specialists], situation.brief)}
        # The only slots are cells, and an empty one is a gap of its own kind.
        gaps = [gap for gap in situation.gaps if not gap.slot and (gap.kind not in _OPEN or gap.text in questions)]
        latest = {note.task: note for note in situation.notes}
        owed = [task for task, note in latest.items() if not is_whole(note) and task.question in questions]
        still_open = [questions[gap.text] for gap in gaps if gap.kind in _OPEN]
        documents = self._documents(situation, still_open)
        retries = [task for question in still_open for task in self._retries(question, documents) if task not in latest]
        if not self._mind.generative:
            # The local mind has no better wording for an open question than the retries have.
            gaps = [gap for gap in gaps if gap.kind not in _OPEN]
        plan = Plan(thought="No gap is left that another search could close.", complete=True)
        reviewing = self._playbook.screens and not self._mind.generative
        if self._options.forever or (not reviewing and self._is_promising(situation)):
            brief = situation.brief.model_copy(update={"questions": tuple(questions.values())})
            plan, _ = super().plan(replace(situation, brief=brief, gaps=gaps))
        if not (owed or retries):
            return plan
        cells = len({task.question for task in retries if (remit := questions[task.question].remit) and remit.cell})
        others = len({task.question for task in (*owed, *retries)}) - cells
        counts = [counted(n, what) for n, what in ((cells, "empty cell"), (others, "open question")) if n]
        thought = f"Trying again for {' and '.join(counts)}. {plan.thought if plan.tasks else ''}".strip()
        return Plan(
            thought=thought, tasks=tuple(dict.fromkeys([*owed, *retries, *plan.tasks])), questions=plan.questions
        )

    def _is_promising(self, situation: Situation) -> bool:
        """Whether the last round opened a stage, or found something new."""
        last = self._state.latest_round()
        opened = last.number == 1 or any(question.remit for question in last.plan.questions)
        return opened or any(note.new_facts for note in situation.notes if note.task in last.plan.tasks)

    def _retries(self, question: Question, documents: dict[str, str]) -> Iterator[Task]:
        """A search in the words that a source would use, and a look into the option's own document."""
        remit = question.remit
        # A cell, or a question of a review, has already looked for its cues in all that is stored.
        if remit and remit.cues and (self._options.sources or not (remit.cell or self._playbook.screens)):
            said = " ".join([remit.option or self._briefer.subject.topic, *remit.cues[:_CUES_SEARCHED]])
            query = " ".join(dict.fromkeys(said.split()))
            yield Task(query=query, question=question.text, role=remit.role)
            if remit.option in documents and not remit.cell:
                yield Task(query=query, question=question.text, uri=documents[remit.option])

    def _documents(self, situation: Situation, questions: Sequence[Question]) -> dict[str, str]:
        """For each option, a source among the findings that has it in its title."""
        options = {question.remit.option for question in questions if question.remit and question.remit.option}
        ids = list({id for note in situation.notes for id in note.facts[:5]}) if options else []
        found = facts.by_id(self._journal.graph, ids, self._state.when)
        titles = sorted({(e.uri, e.title) for fact in found for e in fact.evidence if e.title})
        return {option: uri for uri, title in titles for option in options if is_titled(title, option)}


def _opening(specialists: Sequence[Specialist], questions: Sequence[Question]) -> Plan:
    """A search for each question. The specialists take turns, so that they advance together."""
    tasks = [
        [first_task(one) for one in questions if one.remit and one.remit.specialist == specialist.name]
        for specialist in specialists
    ]
    names = [specialist.name for specialist, own in zip(specialists, tasks, strict=True) if own]
    return Plan(thought=f"At work: {', '.join(names)}.", tasks=tuple(in_turns(tasks)), questions=tuple(questions))
