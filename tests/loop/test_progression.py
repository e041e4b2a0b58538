"""Staying on course: the rules, and that sessions obey them."""

import pytest

from kg.errors import BudgetError
from kg.journal import Journal
from kg.trail import Brief, Hypothesis, Lesson, Note, Plan, Round, Search, Task
from research.loop.planner import Likeness, next_strategy, novel, recent_failures
from research.minds.claude.mind import ClaudeMind
from research.ui import User
from tests.claude import replies
from tests.conftest import CORPUS
from tests.loop.world import BUDGET, COST, paid_twice, planned, texts, trail
from tests.standins.anthropic_api import Answer, reply

GRANT = "A grant pays for most of the budget of Skarra Tidal."


def task(query):
    return Task(query=query, question="Why?")


def history(gains, proposals=None):
    brief, plan = Brief(question="Why?", questions=()), Plan(thought="")
    proposals = proposals or map(str, range(len(gains)))
    rounds = [Round(number=n, brief=brief, plan=plan, proposed=one) for n, one in enumerate(proposals, 1)]
    notes = (Note(task=task("x"), summary="", new_facts=gain) for gain in gains)
    return rounds, [Search(round=n, note=note) for n, note in enumerate(notes, 1)]


@pytest.mark.parametrize(
    ("gains", "proposals", "limit", "expected"),
    [
        ([9, 9], "aa", 100, "continue"),
        ([9, 9, 9], "aaa", 100, "change"),
        ([9, 1, 0, 1, 1], None, 100, "continue"),
        ([9, 1, 0, 1, 1, 0], None, 100, "change"),
        ([9, 1, 0, 1, 1, 0, 0], None, 100, "first_principles"),
        ([400, 200], None, 100, "simplify"),
        ([9] * 7, None, 10, "continue"),
        ([9] * 8, None, 10, "conclude"),
    ],
)
def test_the_strategy_follows_from_the_rounds(gains, proposals, limit, expected):
    assert next_strategy(*history(gains, proposals), limit) == expected


def test_only_three_failures_in_a_row_count():
    def searches(pattern):
        notes = (Note(task=task("x"), summary="", failed=mark == "x", failures=("Down.",)) for mark in pattern)
        return [Search(round=1, note=note) for note in notes]

    assert [bool(recent_failures(searches(p))) for p in ("", ".xx", "xx.x", ".xxx", "x")] == [0, 0, 0, 1, 1]


def test_a_query_like_an_earlier_one_is_skipped_or_refined(local):
    earlier = [task("budget of Skarra Tidal"), task("Python 3.9 release date"), task("潮汐电站的预算是多少")]
    asked = [
        "the Skarra Tidal budget",
        "Python 3.10 release date",
        "grey seals",
        "海豹会避开涡轮机吗",
        "潮汐电站的预算是多少呢",
    ]
    kept, skipped = novel(list(map(task, asked)), earlier, Likeness(local._resources.models))
    assert [one.query for one in skipped] == [asked[0], asked[4]]
    assert [one.query for one in kept] == asked[1:4]

    def likeness(one, _other):
        return 0.84 if one.startswith("audit") else 0.85

    [refined], _ = novel([task("Skarra Tidal budget audit")], earlier[:1], likeness)
    assert (refined.query, refined.focus) == ("audit Skarra Tidal budget audit", "Skarra Tidal budget audit")


def test_a_plan_of_repeats_is_sent_back_for_a_new_strategy(api, claude, heard, records):
    same = ("price of copper", "weather in Lima", "history of chess")
    api.script("plan", planned(*same), planned(*same), planned("Skarra Tidal budget", *same[:2]))
    done = claude.research(BUDGET, docs=records({"uri": "a", "text": COST}), max_rounds=4)
    assert [request.data["strategy"] for request in api.requests("plan")[:3]] == ["continue", "continue", "change"]
    assert "skipped: price of copper" in heard
    queries = [search.note.task.query for search in trail(claude, done.session, Search)]
    assert len(queries) == len(set(queries))
    assert COST in texts(done)


def test_a_long_session_changes_strategy_is_scored_concludes_and_keeps_its_report_current(api, claude, records):
    class Patient(User):
        def between_rounds(self, seconds):
            reports.append(claude.status().rounds and claude.report())
            return True

    reports = []
    docs = records({"uri": "a", "text": COST})
    done = claude.research(BUDGET, docs=docs, forever=True, max_rounds=8, preset="fast", user=Patient())
    plans = {request.data["round"]: request.data for request in api.requests("plan")}
    assert (done.stop_reason, done.rounds) == ("max_rounds", 8)
    assert [plans[n]["strategy"] for n in (2, 6, 7)] == ["continue", "change", "conclude"]
    assert [n for n, plan in plans.items() if "weakest" in plan] == list(range(2, 9))
    assert COST in reports[1]
    assert "still going on" in reports[1]
    against = {hypothesis.counter_query for hypothesis in trail(claude, done.session, Hypothesis)}
    assert against & {search.note.task.query for search in trail(claude, done.session, Search)}


def test_after_three_failures_the_user_is_asked_and_otherwise_it_concludes(world, api, claude):
    class Asked(User):
        def persist(self, failures):
            asked.append(failures)
            return len(asked) == 1

    def break_the_source(_request):
        world.searxng.fail(403, times=None)
        return planned("harbour board loans", "turbine prices", "cable repair bill")

    asked = []
    api.script("plan", lambda _request: None, break_the_source)
    done = claude.research(BUDGET, sources=["searxng"], user=Asked())
    assert (done.stop_reason, done.rounds, len(asked)) == ("failures", 2, 2)
    assert "HTTP 403" in asked[0][0]
    assert COST in texts(done)


def test_a_later_session_applies_the_lessons_and_the_plan_of_an_earlier_one(api, claude, heard):
    api.script("plan", planned("Skarra Tidal budget", "price of copper", "history of chess"))
    first = claude.research(BUDGET, docs=CORPUS, max_rounds=1, preset="fast")
    lessons = {lesson.query: lesson.worked for lesson in trail(claude, first.session, Lesson)}
    assert lessons == {"Skarra Tidal budget": True, "price of copper": False, "history of chess": False}

    again = claude.research("What's the budget for Skarra Tidal?", docs=CORPUS, max_rounds=2, preset="fast")
    assert f"As planned in session {first.session}" in heard
    assert [request.data["round"] for request in api.requests("plan")] == [1, 2]
    assert "Searching for 'price of copper' found no" in str(api.requests("plan")[1].data["lessons"])
    assert COST in texts(again)

    claude.research("What is the budget of Orkney Tidal?", docs=CORPUS, max_rounds=1, preset="fast")
    assert api.requests("plan")[-1].data["round"] == 1


def test_the_local_mind_tries_a_query_that_worked_before(local, records):
    question = "Who pays for the station?"
    first = local.research(question, docs=records({"uri": "a", "text": "Herons nest in alders."}), max_rounds=1)
    assert not first.facts
    lesson = Lesson(situation=question, advice="It worked.", worked=True, query="harbour board loan")
    Journal(local._graph, first.session).append(lesson, "", vector=local._memory.embed([question])[0])
    second = local.research(question, sources=["none"], max_rounds=2)
    assert "harbour board loan" in [search.note.task.query for search in trail(local, second.session, Search)]


def test_without_a_user_an_ambiguous_question_takes_the_likeliest_reading(api, claude, heard, records):
    api.script("brief", lambda request: reply(replies.brief(request.data) | {"choices": [BUDGET, "Another?"]}))
    claude.research(BUDGET, docs=records({"uri": "a", "text": COST}), max_rounds=1, preset="fast")
    assert f"Taking the question to mean: {BUDGET}" in heard
    assert len(api.requests("brief")) == 1


def test_what_a_round_could_not_pay_for_is_taken_up_by_the_next(api, claude, heard, records):
    api.script("plan", Answer(tokens=(124_000, 1)), planned())
    done = claude.research(BUDGET, docs=records({"uri": "a", "text": COST}), preset="fast")
    assert "cut short by the budget" in heard
    assert COST in texts(done)


def test_money_that_runs_out_between_reading_and_comparing_loses_nothing(api, claude, records, monkeypatch):
    def unpaid(_mind, _pairs):
        raise BudgetError("The budget is used up.")

    rivals = [{"uri": f"r{n}", "text": f"The budget of Skarra Tidal is £{n} million."} for n in (48, 61)]
    claude.add(records({"uri": "a", "text": GRANT}))
    with monkeypatch.context() as patched:
        patched.setattr(ClaudeMind, "compare", unpaid)
        done = claude.research(BUDGET, docs=records(*rivals), sources=["graph"], preset="fast")
    assert (done.stop_reason, texts(done)) == ("budget", [GRANT])
    assert any("could not be compared" in failure for failure in done.failures)
    assert COST in texts(claude.resume(budget=20))
    assert not paid_twice(api.requests())
