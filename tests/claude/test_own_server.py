import pytest

from kg.errors import ModelError, UsageError
from research.minds.claude.access import check_access
from tests.claude.bench import QUESTION, Bench, depots, large_dossier
from tests.standins.anthropic_api import KEY, Answer, AnthropicAPI


@pytest.fixture
def server():
    with AnthropicAPI(local=True, window=8_192) as server:
        server.pages["/v1/models"] = {"data": [{"id": "small"}]}
        yield server


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        ({"/props": {"default_generation_settings": {"n_ctx": 8_192}}}, 8_192),
        ({"/api/ps": {"models": [{"name": "small:latest", "context_length": 6_000}]}}, 6_000),
        ({"/v1/models": {"data": [{"id": "small", "max_model_len": 7_000}]}}, 7_000),
        ({}, 4_096),
    ],
)
def test_the_server_is_asked_for_its_model_and_window(api, server, pages, window):
    server.pages |= pages
    found = check_access(Bench(api, model_url=f"{server.url}/v1").settings)
    assert f"as small, in a window of {window:,}" in found


def test_it_is_free_and_is_sent_nothing_of_anthropics(api, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
    bench = Bench(api, model_url=server.url, context_window=8_192, budget=0, anthropic_workspace_id=KEY)
    assert bench.mind.brief(QUESTION, []).questions and all(bench.mind.read(depots(5)))
    assert bench.mind.write(large_dossier(2, 9)).cited()
    assert {"brief", "read", "write"} <= {request.task for request in server.requests()}
    assert KEY not in str(server.headers)
    assert not (api.headers or server.rejected or bench.mind.dropped)
    assert "at no cost" in bench.meter.receipt()


@pytest.mark.parametrize("window", [1_000, 8_192])
def test_a_small_window_or_a_weak_model_leaves_the_work_to_the_local_mind(api, server, window):
    server.always = lambda _request: Answer(text="Sure! Here is a story about trains.")
    bench, found = Bench(api, model_url=server.url, context_window=window), large_dossier(2, 4)
    assert bench.mind.brief(QUESTION, []).questions
    assert all(all(bench.mind.read(depots(2, first))) for first in range(0, 20, 2))
    assert len(server.requests("read")) <= 6
    assert bench.mind.write(found).cited()
    assert any("local mind" in line for line in bench.said)


def test_a_choice_of_models_or_a_stopped_server_is_named(api, server):
    server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
    with pytest.raises(UsageError, match="It offers small, large"):
        Bench(api, model_url=server.url)
    with AnthropicAPI() as stopped:
        pass
    with pytest.raises(ModelError, match="start the model's server"):
        Bench(api, model_url=stopped.url)
