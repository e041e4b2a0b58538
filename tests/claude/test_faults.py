from contextlib import nullcontext
from pathlib import Path

import anthropic
import httpx
import pytest

from kg.errors import ModelError, SourceError, UsageError
from research.minds.claude import prompt
from research.minds.claude.access import check_access
from research.minds.claude.prompt import load
from research.minds.claude.service import http_client
from research.minds.claude.websearch import ClaudeSearch
from research.sources.protocol import Provider, Query
from tests.claude.bench import QUESTION, Bench, depots
from tests.standins.anthropic_api import KEY, Answer, AnthropicAPI, cut_off, empty, hang, pause, refusal, status

FAULTS = {
    "429": (status(429), "limiting the rate"),
    "529": (status(529), "overloaded"),
    "cut off": (cut_off(), "cut off"),
    "paused": (pause(), "paused"),
    "empty": (empty(), "empty"),
    "prose": (Answer(text="I think so."), "no whole JSON"),
    "wrong shape": (Answer(text='{"questions": 3}'), "must be of type array"),
    "unenforced": (Answer(stop_reason="schema_enforcement_failed"), "schema"),
}


@pytest.mark.parametrize(("fault", "named"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_survived_once_and_reported_if_it_lasts(api, bench, fault, named):
    api.script("brief", fault)
    assert bench.mind.brief(QUESTION, []).questions[0].text == QUESTION
    api.always = lambda _request: fault
    with nullcontext() if fault.status == 200 and named != "paused" else pytest.raises(ModelError, match=named):
        assert bench.mind.brief("Another question?", []).questions
        assert named in bench.said[-1] and "local mind" in bench.said[-1]
    assert bench.meter.spent == pytest.approx(api.cost_usd)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (status(429, retry_after=86_400), "86,400 s"),
        (status(429, error_code="enforced_spend_limit_reached"), "credit, limits"),
        (status(400, message=f"Bad \x1b[2J{KEY}\nrequest"), r"Bad \[2J\[key\] request"),
        (status(400, message="A workspace is required."), "ANTHROPIC_WORKSPACE_ID"),
        (Answer(transport="html"), "ANTHROPIC_BASE_URL"),
    ],
)
def test_what_waiting_cannot_mend_is_reported_at_once(api, bench, fault, named):
    api.script("brief", fault)
    with pytest.raises(ModelError, match=named):
        bench.mind.brief(QUESTION, [])
    assert len(api.requests()) == 1


@pytest.mark.parametrize("fault", [hang(), Answer(transport="trickle"), Answer(transport="drop")])
def test_a_reply_that_never_comes_is_counted_at_its_worst(api, fault):
    bench = Bench(api, claude_timeout=0.3)
    api.always = lambda _request: fault
    with pytest.raises(ModelError, match=r"no reply in 0\.3 s|broke"):
        bench.mind.brief(QUESTION, [])
    assert [call.output_tokens for call in bench.ledger.calls()] == [load("brief").max_tokens] * 2
    assert bench.meter.spent > api.cost_usd


def test_a_server_that_is_down_costs_nothing(monkeypatch):
    with AnthropicAPI() as stopped:
        bench = Bench(stopped)
    monkeypatch.setattr("research.minds.claude.meter.ATTEMPTS", 2)
    with pytest.raises(ModelError, match="Could not reach"):
        bench.mind.brief(QUESTION, [])
    assert bench.ledger.calls() == []


def test_a_bad_key_is_named_but_not_shown(api):
    bench = Bench(api, anthropic_api_key="sk-ant-wrong")
    for attempt in (lambda: bench.mind.brief(QUESTION, []), lambda: check_access(bench.settings)):
        with pytest.raises(ModelError, match="ANTHROPIC_API_KEY") as raised:
            attempt()
        assert "sk-ant" not in str(raised.value)
    assert bench.meter.spent == 0


@pytest.mark.parametrize("wrong", [{"anthropic_api_key": "sk-ant-é"}, {"anthropic_base_url": "localhost"}])
def test_a_malformed_key_or_address_is_a_usage_error(api, wrong):
    with pytest.raises(UsageError, match="ANTHROPIC_"):
        check_access(Bench(api, **wrong).settings)


def test_access_is_checked_for_every_model_at_no_cost(api, bench):
    api.lifecycles["claude-opus-5-5"] = "deprecated"
    assert "claude-sonnet-5-5, claude-opus-5-5 (deprecated)" in check_access(bench.settings)
    assert api.requests() == []
    with pytest.raises(ModelError, match="no model 'claude-opus-4-6'"):
        check_access(Bench(api, planning_model="claude-opus-4-6").settings)


def test_a_model_that_rejects_effort_is_asked_without_it(api):
    bench = Bench(api, reading_model="claude-haiku-4-5")
    assert all(bench.mind.read(depots(1)) + bench.mind.read(depots(2)))
    assert "effort" in api.rejected.pop()


def test_a_refusal_goes_to_the_fallback_model_and_then_to_the_local_mind(api, bench):
    api.script("brief", refusal())
    assert bench.mind.brief(QUESTION, []).questions and not bench.mind.dropped
    assert [request.model for request in api.requests()] == ["claude-opus-5-5", "claude-sonnet-4-6"]
    api.always = lambda _request: refusal()
    assert bench.mind.brief("How do viruses enter cells?", []).questions
    assert "for bio, It may enable harm" in bench.said[-1]
    assert bench.meter.spent == pytest.approx(api.cost_usd)


def test_no_task_asks_for_a_field_named_reasoning():
    prompts = [path.stem for path in (Path(prompt.__file__).parent / "prompts").iterdir() if path.stem != "common"]
    assert [task for task in prompts if '"reasoning"' in load(task).system] == []


def test_the_workspace_is_named_in_a_header(api):
    Bench(api, anthropic_workspace_id="wrkspc_01").mind.brief(QUESTION, [])
    assert api.headers[0]["anthropic-workspace-id"] == "wrkspc_01"


def test_a_socks_proxy_is_understood_or_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:9")
    http_client("api.test", own=False).close()
    httpx.Client().close()  # As the model hub's client makes it.
    monkeypatch.setenv("all_proxy", "socks://127.0.0.1:9")
    with pytest.raises(UsageError, match="socks5://"):
        http_client("api.test", own=False)


@pytest.mark.parametrize(
    "text",
    [
        'For example {"a": 1}. So: {"score": "7", "notes": null, "budget": 99}',
        '<think>{"score": 2}</think>```json\n{"score": 7.2}\n```',
    ],
)
def test_json_is_found_in_a_loose_reply(text):
    assert load("review").parse(text) == {"notes": [], "missing": [], "score": 7}


@pytest.mark.parametrize("text", ['{"score": NaN}', '{"missing": [{"score": 7}], "sco', '{"a":' * 5_000])
def test_a_broken_reply_yields_no_part_of_itself(text):
    with pytest.raises(ValueError, match=r"score|JSON"):
        load("review").parse(text)


@pytest.mark.parametrize(
    "malformed",
    [
        {"extra_body": {"temperature": 0}},
        {"tool_choice": {"type": "any"}},
        {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "{"}]},
        {"output_config": {"format": {"type": "json_schema", "schema": {"type": "integer", "minimum": 1}}}},
    ],
)
def test_the_stand_in_is_strict(api, malformed):
    body = {"model": "claude-opus-5-5", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    with anthropic.Anthropic(api_key=KEY, base_url=api.url) as client, pytest.raises(anthropic.BadRequestError):
        client.messages.create(**body | malformed)
    api.rejected.clear()


def test_web_search_gives_metered_hits_with_no_text(api, bench):
    api.search_results = [
        {"url": "https://example.org/new", "title": "New", "page_age": "April 30, 2025"},
        {"url": "https://example.org/old", "title": "Old", "page_age": "2019-01-02"},
        {"url": "https://example.org/undated", "title": "Undated", "page_age": "3 days ago"},
        {"url": "ftp://example.org/file", "title": "No web page"},
    ]
    api.script("search", pause())
    search = ClaudeSearch(bench.settings, bench.meter)
    hits = search.search(Query("norland rail", since="2024"))
    assert isinstance(search, Provider)
    assert [(hit.title, hit.published, hit.text) for hit in hits] == [("New", "2025-04-30", ""), ("Undated", None, "")]
    assert search.search(Query("norland rail", since="2024")) == hits
    assert len(api.requests("search")) == 2
    assert bench.meter.spent == pytest.approx(api.cost_usd)
    assert bench.meter.spent > 0.01


@pytest.mark.parametrize(
    ("fault", "named"),
    [(Answer(search_error="unavailable"), "unavailable"), (refusal(), "refused"), (status(403), "account")],
)
def test_a_failed_web_search_is_not_an_empty_one(api, bench, fault, named):
    api.script("search", fault)
    search = ClaudeSearch(bench.settings, bench.meter)
    with pytest.raises(SourceError, match=named):
        search.search(Query("norland rail"))
    assert search.search(Query("norland rail")) == []
