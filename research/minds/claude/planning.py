"""Deciding what to research: the brief, each round's plan, and the questions of a playbook's specialists."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from kg.errors import UsageError
from kg.text.words import name_key
from kg.trail import Brief, Gap, GapKind, Note, Plan, Question, Remit, Task
from research.minds.claude import prose
from research.minds.claude.asker import Asker
from research.minds.claude.evidence import FactTable
from research.minds.claude.messages import Json, clip, fit, plain, size, sparse
from research.minds.protocol import Dossier, Situation, SpecialistCard, Worded, in_turns, nearest

MIN_TASKS = 3
MAX_TASKS = 5
SLOTS = 2

# These caps are all reached within a few rounds, after which a plan's cost stops growing.
NOTES = 8
EARLIER_QUERIES = 12
GAPS = 15
QUESTIONS = 15
HYPOTHESES = 5
LESSONS = 5
_TO_VERIFY = ("one_origin", "thin", "dispute", "disputed", "stale", "untested")

_MOST_QUESTIONS = 6
_MOST_CUES = 12
_HANDED_FACTS = 40


def brief(asker: Asker, question: str, constraints: Sequence[str]) -> Brief:
    material = {"question": question, "constraints": list(constraints)}
    if size(material) > asker.room("brief"):
        raise UsageError("The question is too long: shorten it, and give its background as a document with --docs.")
    reply = asker.ask("brief", material, dated=True)
    choices = _lines(reply["choices"], 4)
    return Brief(
        question=question,
        questions=questions(reply["questions"], 8) or (Question(text=question),),
        constraints=tuple(dict.fromkeys([*constraints, *_lines(reply["constraints"], 6)])),
        difficulty=reply["difficulty"],
        choices=choices if len(choices) > 1 else (),
    )


def plan(asker: Asker, situation: Situation) -> Plan:
    most = max(min(situation.max_tasks, MAX_TASKS), 1)
    least = min(MIN_TASKS, most)
    by_kind = ([gap for gap in situation.gaps if gap.kind == kind] for kind in get_args(GapKind))
    gaps = {f"G{n}": gap for n, gap in enumerate(in_turns(by_kind)[:GAPS], 1)}
    asked = {f"Q{n}": question.text for n, question in enumerate(situation.brief.questions, 1)}
    material = _context(situation, asked, gaps, {"min_tasks": least, "max_tasks": most}, asker.room("plan"))
    reply = asker.ask("plan", material, dated=True)
    thought = plain(reply["thought"], 800)
    if reply["complete"]:
        return Plan(thought=thought, complete=True)

    added: tuple[Question, ...] = ()
    if situation.strategy not in ("simplify", "conclude"):
        added = questions(reply["new_questions"], 3, known=asked.values())
    kept = {question.text for question in added}
    proposed = {f"N{n}": plain(question["text"], 400) for n, question in enumerate(reply["new_questions"], 1)}
    served = asked | {label: text for label, text in proposed.items() if text in kept}
    texts = list(served.values()) or [situation.brief.question]
    tasks = _distinct(
        Task(
            query=plain(task["query"], 200),
            question=served.get(task["question"]) or nearest(f"{task['question']} {task['query']}", texts),
            role=task["role"],
            uri=gaps[task["look_in"]].uri if task["look_in"] in gaps else None,
        )
        for task in reply["tasks"]
    )
    if len(tasks) < least:
        tasks = _distinct([*tasks, *_gap_tasks(gaps.values(), situation, texts)])[:least]
    return Plan(thought=thought, tasks=tuple(tasks[:most]), questions=added, complete=not tasks)


def aim(brief: Brief, room: int) -> Json:
    """What the user asked for, as every request about their research gives it, in at most half the room."""
    constraints = clip("; ".join(brief.constraints), room // 6)
    return sparse(question=clip(brief.question, room // 4), constraints=constraints)


def questions(proposed: Sequence[Json], most: int, known: Iterable[str] = ()) -> tuple[Question, ...]:
    """The questions in a reply, without blanks or repeats."""
    seen = {"", *map(name_key, known)}
    fresh = []
    for question in proposed:
        text = plain(question["text"], 400)
        if name_key(text) not in seen:
            seen.add(name_key(text))
            fresh.append(Question(text=text, kind=question["kind"], slots=_lines(question.get("slots", ()), SLOTS)))
    return tuple(fresh[:most])


def _context(situation: Situation, asked: Mapping[str, str], gaps: Mapping[str, Gap], limits: Json, room: int) -> Json:
    """The situation in a bounded size: old notes survive only as their queries, and then only as counts."""
    searches = Counter(note.task.question for note in situation.notes)
    found: Counter[str] = Counter()
    for note in situation.notes:
        found[note.task.question] += note.new_facts
    open_questions = {gap.text for gap in situation.gaps if gap.kind == "unanswered"}
    pressing = sorted(asked.items(), key=lambda item: (item[1] not in open_questions, searches[item[1]]))[:QUESTIONS]
    newest = list(reversed(situation.notes))
    fixed = aim(situation.brief, room) | limits
    fixed |= sparse(
        difficulty=situation.brief.difficulty,
        round=situation.round,
        max_rounds=situation.max_rounds,
        strategy=situation.strategy,
        weakest=situation.weakest,
        stored_documents_only=not situation.searches_outside,
    )
    lists: dict[str, Sequence[object]] = {
        "questions": [
            {"id": label, "text": clip(text, 400), "searches": searches[text], "new_facts": found[text]}
            for label, text in pressing
        ],
        "gaps": [
            sparse(id=label, kind=gap.kind, text=clip(gap.text, 300), detail=clip(gap.detail, 200))
            | sparse(has_stored_source=bool(gap.uri))
            for label, gap in gaps.items()
        ],
        "notes": [_note(note) for note in newest[:NOTES]],
        "earlier_queries": [clip(note.task.query, 120) for note in newest[NOTES : NOTES + EARLIER_QUERIES]],
        "hypotheses": [
            {"text": clip(h.text, 300), "confidence": h.confidence, "counter_query": clip(h.counter_query, 120)}
            for h in situation.hypotheses[-HYPOTHESES:]
        ],
        "lessons": [
            {"situation": clip(lesson.situation, 200), "advice": clip(lesson.advice, 200), "worked": lesson.worked}
            for lesson in situation.lessons[:LESSONS]
        ],
    }
    return fit(fixed, lists, room)


def _note(note: Note) -> Json:
    failures = clip("; ".join(note.failures), 200)
    told = sparse(query=clip(note.task.query, 120), role=note.task.role, summary=clip(note.summary, 600))
    return told | {"new_facts": note.new_facts} | sparse(failures=failures)


def _gap_tasks(gaps: Iterable[Gap], situation: Situation, texts: Sequence[str]) -> list[Task]:
    """Tasks for gaps not yet searched for, to make up a plan that has too few."""
    counter_queries = {hypothesis.text: hypothesis.counter_query for hypothesis in situation.hypotheses}
    tried = {(name_key(note.task.query), note.task.uri) for note in situation.notes}
    tasks = (
        Task(
            query=plain(counter_queries.get(gap.text) or gap.text, 200),
            question=nearest(gap.text, texts),
            role="verification" if gap.kind in _TO_VERIFY else "web",
            uri=gap.uri,
        )
        for gap in gaps
    )
    return [task for task in tasks if (name_key(task.query), task.uri) not in tried]


def _distinct(tasks: Iterable[Task]) -> list[Task]:
    first: dict[tuple[str, str | None], Task] = {}
    for task in tasks:
        if key := name_key(task.query):
            first.setdefault((key, task.uri), task)
    return list(first.values())


def _lines(texts: Sequence[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (plain(text, 400) for text in texts))))[:most]


def specialise(asker: Asker, card: SpecialistCard, dossier: Dossier, handed: Sequence[str]) -> Worded:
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
