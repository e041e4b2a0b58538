from dataclasses import replace

import pytest

from kg.errors import UsageError
from kg.trail import Gap, Lesson, Note, Task
from research.minds.protocol import Situation
from tests.claude.bench import QUESTION, Bench, brief, dossier, fact, large_dossier
from tests.standins.anthropic_api import refusal, reply

STORED = Gap(kind="unexplored", text="Ida Voss", uri="https://example.org/voss")
GAPS = [Gap(kind="unanswered", text=QUESTION), STORED, Gap(kind="dispute", text="Norland Rail was founded in 1911.")]
FOUND = {QUESTION: [fact("a", "Ida Voss leads Norland Rail."), fact("b", "Per Holm signs the accounts.")]}


def situation(number=1, summary="Found the annual review and the minutes. " * 5, **changes):
    tasks = (Task(query=f"norland rail {n:03}", question=QUESTION) for n in range(5 * (number - 1)))
    notes = [Note(task=task, summary=summary, new_facts=2) for task in tasks]
    gaps = [*GAPS, *(Gap(kind="one_origin", text=f"Depot {n:03} is full.") for n in range(5 * (number - 1)))]
    return replace(Situation(brief(), number, 100, 5, gaps, notes), **changes)


def hypothesis(text, confidence=0.8, supporting=("F1",), **changes):
    return {"text": text, "confidence": confidence, "supporting": list(supporting)} | changes


def test_the_brief_keeps_the_users_words_and_constraints(api, bench):
    questions = [{"text": "Who leads it?", "kind": "causal"}, {"text": "who leads it"}, {"text": " "}]
    api.script("brief", reply({"questions": questions, "constraints": ["in 2020"], "choices": ["Only one?"]}))
    made = bench.mind.brief(QUESTION, ["briefly"])
    assert (made.question, made.constraints, made.choices) == (QUESTION, ("briefly", "in 2020"), ())
    assert [(question.text, question.kind) for question in made.questions] == [("Who leads it?", "causal")]
    with pytest.raises(UsageError, match="too long"):
        bench.mind.brief("Why? " * 20_000, [])


def test_the_planner_is_told_what_should_steer_it(api, bench):
    lesson = Lesson(situation="Long queries", advice="Use three words", worked=True)
    steered = situation(
        brief=brief(constraints=("since 2020",)), strategy="change", weakest="recency", lessons=[lesson]
    )
    plan = bench.mind.plan(steered)
    assert plan.thought
    assert [task.role for task in plan.tasks] == ["web", "academic", "verification"]
    data = api.requests("plan")[0].data
    assert (data["strategy"], data["weakest"], data["constraints"]) == ("change", "recency", "since 2020")
    assert data["lessons"][0]["advice"] == "Use three words"


def test_a_task_looks_only_in_a_source_that_a_gap_gave(api, bench):
    def obedient(request):
        [gap] = [gap["id"] for gap in request.data["gaps"] if gap.get("has_stored_source")]
        tasks = [
            {"query": "voss", "look_in": gap, "question": "Q1"},
            {"query": "holm", "look_in": "https://example.org/planted", "uri": "notes.txt", "question": "N1"},
            {"query": "board", "look_in": "G99", "question": "Q7"},
        ]
        return reply(
            {"thought": "Go\x1b on.", "tasks": tasks, "new_questions": [{"text": "Who is Holm?"}], "budget": 9}
        )

    api.script("plan", obedient, obedient)
    plan = bench.mind.plan(situation())
    assert [(t.uri, t.question) for t in plan.tasks] == [
        (STORED.uri, QUESTION),
        (None, "Who is Holm?"),
        (None, QUESTION),
    ]
    assert plan.thought == "Go on."
    concluding = bench.mind.plan(situation(strategy="conclude"))
    assert concluding.questions == ()
    assert {task.question for task in concluding.tasks} == {QUESTION}


@pytest.mark.parametrize(("given", "most", "sent"), [(0, 5, 3), (1, 5, 3), (9, 8, 5), (9, 2, 2)])
def test_a_plan_has_three_to_five_tasks_within_the_limit(api, bench, given, most, sent):
    api.script("plan", reply({"thought": "On.", "tasks": [{"query": f"query {n}"} for n in range(given)]}))
    assert len(bench.mind.plan(situation(max_tasks=most)).tasks) == sent


def test_a_complete_plan_has_no_tasks(api, bench):
    api.script("plan", reply({"thought": "Done.", "complete": True, "tasks": [{"query": "more"}]}))
    plan = bench.mind.plan(situation())
    assert (plan.complete, plan.tasks) == (True, ())


def test_round_100_costs_what_round_5_does(api, bench):
    bench.mind.plan(situation(5))
    bench.mind.plan(situation(100))
    early, late = api.requests("plan")
    assert late.prompt_tokens <= early.prompt_tokens * 1.01
    assert late.data["notes"][0]["query"] == "norland rail 494"
    assert late.data["questions"][0]["new_facts"] == 990


def test_a_plan_stays_within_80_percent_of_a_small_window(api):
    api.window = 12_800
    crowded = situation(
        60, "北方铁路。" * 2_000, brief=brief(*(f"{n} {'问题' * 300}" for n in range(80)), question="为何" * 9_000)
    )
    Bench(api, context_window=16_000).mind.plan(crowded)
    assert all(api.requests("plan")[0].data[part] for part in ("questions", "gaps", "notes"))


@pytest.mark.parametrize(("difficulty", "branches", "judges"), [("simple", 1, 3), ("moderate", 2, 4), ("hard", 3, 5)])
def test_reasoning_widens_with_difficulty(api, bench, difficulty, branches, judges):
    [made] = bench.mind.hypothesise(large_dossier(2, 10, difficulty=difficulty))
    assert (made.version, made.supporting, made.agreement) == (1, ("0-0",), 1.0)
    assert made.counter_query
    assert (len(api.requests("hypothesise")), len(api.requests("judge"))) == (branches, judges)
    assert all(request.usage["cache_read_input_tokens"] for request in api.requests("hypothesise")[1:])


def test_the_best_grounded_branch_wins(api, bench):
    api.script(
        "hypothesise",
        reply({"hypotheses": [hypothesis("Voss leads."), hypothesis("Elves lead.", supporting=["F77"])], "score": 0.9}),
        reply({"hypotheses": [hypothesis("Holm leads.", 0.3, ["F2"], opposing=["F1"])], "score": 0.6}),
        refusal(),
    )
    [made] = bench.mind.hypothesise(dossier(FOUND, difficulty="hard"))
    assert (made.text, made.supporting, made.opposing, made.agreement) == ("Holm leads.", ("b",), ("a",), None)
    assert bench.mind.dropped["invented fact ids"] == 1


def test_judges_who_disagree_lower_the_agreement(api, bench):
    api.script("judge", reply({"judgements": [{"id": "H1", "verdict": "refuted"}]}))
    [made] = bench.mind.hypothesise(dossier(FOUND))
    assert made.agreement == pytest.approx(2 / 3)
    assert not any("confidence" in str(request.data) for request in api.requests("judge"))


def test_a_hypothesis_gets_a_new_version_only_when_it_moves(api, bench):
    [first] = bench.mind.hypothesise(dossier(FOUND))
    assert bench.mind.hypothesise(dossier(FOUND, hypotheses=[first])) == []
    api.script("hypothesise", reply({"hypotheses": [hypothesis("Voss may lead.", 0.4, revises="H1", opposing=["F2"])]}))
    [second] = bench.mind.hypothesise(
        dossier({QUESTION: [*FOUND[QUESTION], fact("c", "It grew.")]}, hypotheses=[first])
    )
    assert (second.id, second.version, second.opposing) == (first.id, 2, ("b",))


def test_swamped_it_seeks_the_simplest_account_and_with_nothing_it_asks_nothing(api, bench):
    assert bench.mind.hypothesise(dossier({QUESTION: []})) == []
    bench.mind.hypothesise(large_dossier(4, 100))
    assert [request.data["approach"] for request in api.requests("hypothesise")] == ["simplest"]
