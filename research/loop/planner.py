"""Planning a session: its brief, each round's plan, and when to change strategy or stop.

The mind proposes. The planner gives it the situation, takes the repeats out of its proposal, and stores the round.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from kg import gaps
from kg import journal as journals
from kg.errors import BudgetError
from kg.text.words import digest, in_other_script, keywords, stems
from kg.trail import Brief, Gap, Plan, Question, Round, Search, Task
from research.ingest import Memory
from research.language.designations import SUCCESSION
from research.language.proper_names import names
from research.loop import brief_slots, findings
from research.loop.lessons import Lessons
from research.loop.options import Options
from research.loop.researcher import is_whole
from research.loop.state import SessionState
from research.loop.writer import Author
from research.minds.protocol import Mind, Situation, Strategy
from research.models import Models
from research.models.relevance import word_overlap

_GAPS_OF_A_KIND = 8
_STRATEGIES = {
    "change": "The last rounds repeated themselves or found little, so the strategy changes.",
    "first_principles": "The research is stuck, so it goes back to first principles.",
    "simplify": "There is a great deal of material, so it follows the simplest account.",
    "conclude": "Few rounds remain, so it starts concluding.",
}

Choose = Callable[[Sequence[str]], str]
"""Picks one of the readings of an ambiguous question."""

_SAME_QUESTION = 0.9
_SAME_WORDS = 0.7

SIMILAR = 0.85
FAILURES_IN_A_ROW = 3
_REPEATS = 3
_BARREN_ROUNDS = 5
_FEW_FACTS = 2
_CONCLUDING = 0.8
_SWAMPED = 500
_IDLE_ROUNDS = 2


class Planner:
    def __init__(self, state: SessionState, memory: Memory, lessons: Lessons, author: Author) -> None:
        self._state, self._journal, self._options = state, state.journal, state.options
        self._memory, self._mind, self._lessons, self._author = memory, memory.mind, lessons, author
        self._likeness = Likeness(memory.models)

    def brief(self, choose: Choose) -> Brief:
        return _make_brief(self._state, self._mind, choose)

    def situation(self, last: Round) -> Situation:
        searches = self._journal.entries(Search)
        notes = [search.note for search in searches]
        strategy = next_strategy(self._journal.entries(Round), searches, self._options.round_limit)
        if strategy != "continue":
            self._state.say(_STRATEGIES[strategy])
        weakest = None
        if last.number and findings.ranked(notes):
            scores = self._author.scores(self._author.interim())
            weakest = scores.weakest
            self._state.say(f"The findings so far score {scores.race.overall:.2f}; the weakest side is {weakest}.")
        return Situation(
            brief=last.brief,
            round=last.number + 1,
            max_rounds=self._options.round_limit,
            max_tasks=self._options.limits.tasks,
            gaps=[
                *brief_slots.gaps(self._state, last.brief),
                *gaps.of_session(self._journal, list(findings.ranked(notes)), _GAPS_OF_A_KIND, SUCCESSION),
            ],
            notes=notes,
            hypotheses=findings.hypotheses_of(self._journal),
            lessons=self._lessons.recalled,
            strategy=strategy,
            weakest=weakest,
            searches_outside=bool(self._options.sources),
        )

    def plan(self, situation: Situation) -> tuple[Plan, str]:
        """The plan to carry out, and a digest of what the mind proposed."""
        earlier = situation.round == 1 and _earlier_plan(self._state, self._memory, situation.brief)
        proposed = earlier or self._mind.plan(situation)
        plan = self._trimmed(proposed, situation)
        unsettled = situation.brief.difficulty == "hard" or any(gap.kind == "unanswered" for gap in situation.gaps)
        if not plan.tasks and proposed.tasks and unsettled and situation.strategy in ("continue", "simplify"):
            self._state.say(_STRATEGIES["change"])
            proposed = self._mind.plan(replace(situation, strategy="change"))
            plan = self._trimmed(proposed, situation)
        return plan, digest(*sorted((task.query, task.uri or "") for task in proposed.tasks))

    def for_reviewer(self, last: Round, missing: Sequence[Question]) -> Plan:
        """A plan for what a reviewer missed. The mind words the searches, since the sources may be in any language."""
        situation = self.situation(last)
        wanted = [Gap(kind="unanswered", text=question.text) for question in missing]
        situation = replace(
            situation,
            brief=_with(last.brief, missing),
            gaps=[*wanted, *situation.gaps],
            strategy="change",
            weakest="completeness",
        )
        proposed = self._mind.plan(situation)
        served = {task.question for task in proposed.tasks}
        plain = [Task(query=question.query, question=question.text) for question in missing]
        tasks = (*(task for task in plain if task.question not in served), *proposed.tasks)
        asked = (*missing, *proposed.questions)
        return self._trimmed(
            Plan(thought="The reviewer asks for more evidence.", tasks=tasks, questions=asked), situation
        )

    def checkpoint(self, number: int, brief: Brief, plan: Plan, proposed: str = "") -> Round:
        round = Round(number=number, brief=_with(brief, plan.questions), plan=plan, proposed=proposed)
        vector = self._memory.embed([self._state.session.question])[0] if number == 1 else None
        self._journal.append(round, f"Round {number}", vector=vector)
        self.record_questions(round)
        self._state.show_status()
        return round

    def record_questions(self, round: Round) -> None:
        """After the round itself, so that a kill between the two cannot change what the planner was asked."""
        recorded = {question.text for question in self._journal.entries(Question)}
        for question in round.brief.questions:
            if question.text not in recorded:
                self._journal.append(question, question.text)

    def _trimmed(self, plan: Plan, situation: Situation) -> Plan:
        """The plan without repeats, with what the last round could not pay for and a search against a hypothesis."""
        latest = {note.task: note for note in situation.notes}
        earlier = [task for task, note in latest.items() if is_whole(note) and not task.fills]
        owed = [task for task, note in latest.items() if note.unfinished and not task.fills]
        proposed = list(dict.fromkeys([*owed[: situation.max_tasks // 2], *(() if plan.complete else plan.tasks)]))
        tasks, skipped = novel(proposed, earlier, self._likeness)
        if skipped:
            self._state.say(f"Too like earlier searches, so skipped: {'; '.join(task.query for task in skipped)}")
        untested = {gap.text for gap in situation.gaps if gap.kind == "untested"}
        main = situation.brief.questions[0]
        against = {
            h.counter_query: Task(query=h.counter_query, question=main.text, role="verification", focus=h.focus)
            for h in situation.hypotheses
            if h.text in untested and all(task.query != h.counter_query for task in tasks[: situation.max_tasks])
        }
        last_chance = situation.round > 2 or situation.round == situation.max_rounds
        room = situation.max_tasks - bool(against and last_chance)
        tasks = [*tasks[:room], *against.values()][: situation.max_tasks]
        if not tasks and self._options.forever and not self._state.latest_round().plan.tasks:
            tasks = [task for task in earlier if not task.uri][: situation.max_tasks]
        served = {task.question for task in tasks}
        questions = [q for q in plan.questions if situation.strategy != "conclude" or q.text in served]
        return plan.model_copy(update={"tasks": tuple(tasks), "questions": tuple(questions)})


def _with(brief: Brief, more: Sequence[Question]) -> Brief:
    questions = {question.text: question for question in brief.questions}
    questions |= {question.text: question for question in more if question.text not in questions}
    return brief.model_copy(update={"questions": tuple(questions.values())})


def _make_brief(state: SessionState, mind: Mind, choose: Choose) -> Brief:
    question, constraints = state.session.question, state.options.constraints
    try:
        made = mind.brief(question, constraints)
        if len(made.choices) > 1:
            chosen = choose(made.choices)
            state.say(f"Taking the question to mean: {chosen}")
            meaning = f"The question means: {chosen}"
            # The brief was made for the likeliest reading, so only another one needs a new brief.
            if chosen != made.choices[0]:
                made = mind.brief(question, (*constraints, meaning))
            made = made.model_copy(update={"constraints": tuple(dict.fromkeys((*made.constraints, meaning)))})
    except BudgetError as error:
        raise BudgetError(f"{error} Not even the brief could be made; `--mind local` costs nothing.") from None
    return made.model_copy(update={"question": question})


def _earlier_plan(state: SessionState, memory: Memory, brief: Brief) -> Plan | None:
    """A paid first plan is used again for a question that differs only in wording.

    The brief is never borrowed: a plan that fits badly wastes a round, but a brief would answer the wrong question.
    """
    if not memory.mind.generative:
        return None
    graph, [vector] = state.graph, memory.embed([brief.question])
    for session, round in journals.similar(graph, Round, vector, least=_SAME_QUESTION, limit=5):
        options = Options.model_validate_json(journals.find_session(graph, session).options)
        alike = (options.mind, options.limits.tasks) == (state.options.mind, state.options.limits.tasks)
        if alike and _ask_the_same(round.brief, brief) and not any(task.uri for task in round.plan.tasks):
            ours = {old.text: new.text for old, new in zip(round.brief.questions, brief.questions, strict=True)}
            tasks = [task.model_copy(update={"question": ours[task.question]}) for task in round.plan.tasks]
            return Plan(thought=f"As planned in session {session}: {round.plan.thought}", tasks=tuple(tasks))
    return None


def _ask_the_same(one: Brief, other: Brief) -> bool:
    if len(one.questions) != len(other.questions) or one.constraints != other.constraints:
        return False
    return all(
        a.kind == b.kind
        and word_overlap(a.text, b.text) >= _SAME_WORDS
        and _particulars(a.text) == _particulars(b.text)
        for a, b in zip(one.questions, other.questions, strict=True)
    )


def _particulars(question: str) -> set[str]:
    """Embeddings barely tell 3.9 from 3.10, or one name from another."""
    return {*stems(" ".join(names(question))), *(stem for stem in stems(question) if not stem.isalpha())}


class Likeness:
    """Vectors are remembered, since each round compares with all the queries before it."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, list[float]] = {}

    def __call__(self, one: str, other: str) -> float:
        """To an English model all Chinese looks alike, so there the words must agree too."""
        for text in {one, other} - self._vectors.keys():
            self._vectors[text] = self._models.embed([text])[0].tolist()
        cosine = sum(a * b for a, b in zip(self._vectors[one], self._vectors[other], strict=True))
        return min(cosine, word_overlap(one, other)) if in_other_script(one) or in_other_script(other) else cosine


def novel(
    tasks: Sequence[Task], earlier: Sequence[Task], likeness: Callable[[str, str], float]
) -> tuple[list[Task], list[Task]]:
    """The tasks to carry out, and those skipped. One that is too like an earlier search is refined if it can be."""
    kept: list[Task] = []
    skipped: list[Task] = []
    for task in tasks:
        alike = [other for other in (*earlier, *kept) if other.uri == task.uri]
        twins = [other for other in alike if likeness(task.query, other.query) >= SIMILAR]
        new = [word for word in keywords(task.query) if all(word not in keywords(twin.query) for twin in twins)]
        # Leading with what is new moves the search away from the earlier one.
        refined = " ".join([*new, task.query])
        # Embeddings barely tell one number from another; and each question needs findings of its own.
        if not twins or any(map(str.isdigit, "".join(new))) or all(other.question != task.question for other in alike):
            kept.append(task)
        elif new and all(likeness(refined, other.query) < SIMILAR for other in alike):
            kept.append(task.model_copy(update={"query": refined, "focus": task.focus or task.query}))
        else:
            skipped.append(task)
    return kept, skipped


def new_facts_by_round(rounds: Sequence[Round], searches: Sequence[Search]) -> list[int]:
    """How many new facts each round found."""
    found: Counter[int] = Counter()
    for search in searches:
        found[search.round] += search.note.new_facts
    return [found[one.number] for one in rounds if one.number]


def next_strategy(rounds: Sequence[Round], searches: Sequence[Search], limit: int) -> Strategy:
    """The strategy for the round that follows these rounds."""
    gains = new_facts_by_round(rounds, searches)
    if gains and len(gains) + 1 > _CONCLUDING * limit:
        return "conclude"
    barren = next((n for n, gain in enumerate(reversed(gains)) if gain >= _FEW_FACTS), len(gains))
    proposed = [one.proposed for one in rounds if one.number][-_REPEATS:]
    if barren > _BARREN_ROUNDS and barren % 2 == 0:
        return "first_principles"
    if barren >= _BARREN_ROUNDS or (len(proposed) == _REPEATS and len(set(proposed)) == 1):
        return "change"
    return "simplify" if sum(gains) > _SWAMPED else "continue"


def is_idle(rounds: Sequence[Round], searches: Sequence[Search]) -> bool:
    """Whether the last two rounds, and not just the first two, did all their work and found nothing new."""
    gains = new_facts_by_round(rounds, searches)
    cut_short = any(s.note.unfinished or s.note.failed for s in searches if s.round == rounds[-1].number)
    return len(gains) > _IDLE_ROUNDS and not any(gains[-_IDLE_ROUNDS:]) and not cut_short


def recent_failures(searches: Sequence[Search]) -> list[str]:
    """The errors of the last three tasks if all of them failed, or of fewer if nothing has worked yet."""
    last = [search.note for search in searches if not search.note.task.fills][-FAILURES_IN_A_ROW:]
    if not last or not all(note.failed for note in last):
        return []
    return list(dict.fromkeys(failure for note in last for failure in note.failures)) or ["Every source is down."]
