import pytest

from kg.errors import UsageError
from research.mcp_server.write_tools import Folders
from tests.conftest import CORPUS
from tests.mcp_server.assistant import assistant
from tests.standins.anthropic_api import AnthropicAPI


def test_a_read_only_server_writes_nothing_even_on_demand(engine, graph, server_variables, tmp_path):
    with (
        AnthropicAPI() as api,
        assistant(tmp_path, server_variables | api.environment, "--graph", graph.name, "--read-only") as server,
    ):
        tools = server.tools()
        assert set(tools) == {"search", "ask", "verify", "timeline", "why", "gaps", "values", "changes", "watched"}
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert server.call("ask", question="Who is the director of Skarra Tidal?")["answer"] is None
        assert not graph.exists()

        engine.add(CORPUS / "2025-island-gazette.md")
        engine.add(CORPUS / "2023-progress-report.md", index_only=True)
        before = graph.clock()
        known = server.call("ask", question="Who is the director of Skarra Tidal?")
        assert "Ewan Brodie" in known["answer"]
        assert "£61" in server.call("ask", question="What is the budget of Skarra Tidal?")["answer"]
        assert server.call("values", question="Who is the director of Skarra Tidal?")["values"]
        assert server.call("timeline", entity="Who is the director of Skarra Tidal?")["facts"]
        assert server.call("verify", claim="Skarra Tidal has 12 turbines.")["verdict"] == "supported"
        assert "£61" in server.call("search", query="budget", within="passages")["results"][0]["text"]
        assert server.call("why", fact=known["facts"][0]["id"][:8])["fact"]["evidence"] == known["facts"][0]["evidence"]
        assert server.call("why", fact=server.call("search", query="director")["results"][0]["id"])["history"]
        assert server.call("timeline", entity="Skarra Tidal")["facts"]
        server.call("gaps")
        assert "no tool 'add'" in server.refusal("add", items=[str(CORPUS)])
        assert graph.clock() == before and not api.headers


def test_with_no_folder_named_no_file_is_read(tmp_path):
    with pytest.raises(UsageError, match="--allow FOLDER"):
        Folders([]).readable([str(tmp_path)])


def test_a_folder_may_be_named_through_a_link(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert Folders([tmp_path / "link"]).readable([str(tmp_path / "link")]) == ([(tmp_path / "real").resolve()], [])


def test_wrong_usage_is_refused_at_the_start(knowhen):
    assert "no folder" in knowhen("mcp", "--allow", "nowhere", status=2).stderr
    assert "reads no files" in knowhen("mcp", "--read-only", "--allow", ".", status=2).stderr
