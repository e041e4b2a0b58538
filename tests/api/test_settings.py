import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from kg.errors import UsageError
from research import config
from research.config import OPEN_TO_ANY_FOLDER, Settings
from tests.conftest import ROOT

HERE = Path("knowhen.toml")
SECRET = "hunter2"


def refusal(**flags):
    with pytest.raises(UsageError) as caught:
        config.load(flags)
    assert "\n" not in str(caught.value) and SECRET not in str(caught.value)
    return str(caught.value)


def test_the_nearer_setting_wins_and_its_origin_is_told(home, monkeypatch):
    def graph(**flags):
        return next((one.value, one.origin) for one in config.described(flags) if one.name == "graph")

    assert graph() == ("default", "default")
    (home / HERE).write_text('graph = "home"\nbudget = 3')
    assert graph() == ("home", str(home / HERE))
    HERE.write_text('graph = "folder"')
    assert graph(graph=None) == ("folder", str(HERE.absolute()))
    monkeypatch.setenv("KNOWHEN_GRAPH", "variable")
    assert graph() == ("variable", "KNOWHEN_GRAPH")
    assert graph(graph="flag") == ("flag", "an argument")
    assert config.load({}).budget == 3


def test_variables_give_lists_tables_and_keys(home, monkeypatch):
    monkeypatch.setenv("KNOWHEN_BLOCK_DOMAINS", "a.example,b.example")
    monkeypatch.setenv("KNOWHEN_TRUST", '{"a.example": 0.9}')
    monkeypatch.setenv("KNOWHEN_SOMETHING_ELSE", "1")
    monkeypatch.setenv("TAVILY_API_KEY", "usual")
    monkeypatch.setenv("KNOWHEN_TAVILY_API_KEY", "{ours")
    loaded = config.load({})
    assert (loaded.block_domains, loaded.trust) == (("a.example", "b.example"), {"a.example": 0.9})
    assert loaded.tavily_api_key.get_secret_value() == "{ours"
    monkeypatch.setenv("KNOWHEN_BUGDET", "1")
    assert "(in KNOWHEN_BUGDET). Did you mean 'budget'?" in refusal()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_files_as_editors_save_them(home, monkeypatch, encoding):
    monkeypatch.delenv("KNOWHEN_CACHE", raising=False)
    mark = "\ufeff" if "16" in encoding else ""
    (home / HERE).write_bytes(f'{mark}contact = "zoë"\r\ncache = "kept"\r\nanthropic_api_key = ""\r\n'.encode(encoding))
    loaded = config.load({})
    assert (loaded.contact, loaded.cache, loaded.uses_claude) == ("zoë", home / "kept", False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bugdet = 1", "Did you mean 'budget'?"),
        (f'ANTHROPIC_API_KEY = "{SECRET}"', "Did you mean 'anthropic_api_key'?"),
        ('[mcp_sources.x]\ncomand = "a"\ntool = "b"', "Did you mean 'command'?"),
        ("[prices.m]\ninput = 1\nouput = 2", "Did you mean 'output'?"),
        ("[prices.m]\ninput = 1\noutput = 2\nzzz = 1", "Use input, output"),
        ("[trust]\nnature.com = 1", "Quote a name that holds a dot"),
        ('[trust]\n"a.example" = 7', "trust.a.example"),
        ("budget = -1", "The setting budget"),
        ("budget = nan", "The setting budget"),
        ('mind = "gpt"', "'local' or 'claude'"),
        (f'anthropic_api_key = "{SECRET}é"', "printable ASCII"),
        (f'neo4j_password = ["{SECRET}"]', "neo4j_password"),
        (f'searxng_url = "http://me:{SECRET}/x@searx.example"', "Write an address"),
        (f"anthropic_api_key = {SECRET}", "line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("graph = “papers”", "line 1, column 9). It holds curly quotes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_setting_is_refused_with_its_file_and_no_secret(home, text, words):
    (home / HERE).write_text(text, encoding="utf-8")
    message = refusal()
    assert words in message and str(home / HERE) in message


def test_wrong_arguments_and_encodings(home):
    assert "Did you mean 'graph'?" in refusal(grpah="x")
    assert "The setting home" in refusal(home=7)
    HERE.write_bytes(b'graph = "\xe9"')
    assert "Save it as UTF-8" in refusal()


@pytest.mark.parametrize("name", sorted(Settings.model_fields.keys() - OPEN_TO_ANY_FOLDER))
def test_a_file_that_came_with_a_folder_cannot_set(home, name):
    HERE.write_text(f'{name} = "{SECRET}"')
    assert f"sets {name}, which a file in the current folder may not" in refusal()


def test_no_address_key_program_or_model_is_open_to_a_folder():
    risky = re.compile("_ur[li]$|_key$|^neo4j|^mcp|hosts|^home$|^cache$|embedder|reranker|entailer")
    assert Settings.model_fields.keys() > OPEN_TO_ANY_FOLDER
    assert not [name for name in OPEN_TO_ANY_FOLDER if risky.search(name)]


def test_a_file_that_the_user_names_or_keeps_at_home_sets_anything(home, monkeypatch):
    HERE.write_text('[mcp_sources.x]\ncommand = "a"\ntool = "b"')
    assert config.load({"home": "."}).mcp_sources["x"].command == "a"
    monkeypatch.setenv("KNOWHEN_CONFIG", str(HERE))
    assert config.load({}).mcp_sources["x"].command == "a"
    monkeypatch.setenv("KNOWHEN_CONFIG", "nowhere.toml")
    assert "no file" in refusal()


def test_config_shows_values_and_origins_but_no_secret(home, command):
    (home / HERE).write_text(
        f"""neo4j_password = "{SECRET}"
        neo4j_uri = "neo4j:a/{SECRET}@db.example"
        searxng_url = "https://me:{SECRET}@searx.example"
        anthropic_base_url = "https://gateway.example?key={SECRET}"
        mcp_sources.x = {{ command = "a", tool = "b", args = ["--key", "{SECRET}"], env = {{ KEY = "{SECRET}" }} }}"""
    )
    variables = {"ANTHROPIC_API_KEY": SECRET, "TAVILY_API_KEY": SECRET}
    text = command("config", "--mind", "local", env=variables).stdout
    listed = command.json("config", env=variables)["settings"]
    assert SECRET not in text + str(listed)
    assert 'anthropic_api_key = "**********"  # ANTHROPIC_API_KEY' in text
    assert 'mind = "local"  # an argument' in text and "https://**********@searx.example" in text
    assert {one["name"] for one in listed if one["description"]} == Settings.model_fields.keys()
    assert "Did you mean 'mind'?" in command("config", env={"KNOWHEN_MINDS": "local"}, status=2).stderr


def test_the_manual_lists_every_setting(home):
    manual = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \| (yes|no) \| (.*?) \|", manual, re.MULTILINE)
    listed = {name: (anywhere, default) for names, anywhere, default in rows for name in re.findall(r"\w+", names)}
    assert listed.keys() == Settings.model_fields.keys()
    for name, (anywhere, default) in listed.items():
        assert (anywhere == "yes") == (name in OPEN_TO_ANY_FOLDER), name
        if page := re.fullmatch(r"\[.*\]\((\w+\.md).*\)", default):
            assert f"`{name}`" in (ROOT / "docs" / page[1]).read_text(encoding="utf-8"), name
        elif default.startswith("`"):
            assert default == f"`{Settings.model_fields[name].default}`", name


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_works_in_bash(home):
    script = """
        eval "$(knowhen --show-completion)"
        function=$(complete -p knowhen | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        tab() { COMP_WORDS=(knowhen "$@"); COMP_CWORD=$#; $function knowhen; echo "${COMPREPLY[*]}"; }
        tab ti; tab mcp --read; tab research --preset d; tab skill i
    """
    path = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["bash", "--norc", "-c", script], env=os.environ | path, capture_output=True, text=True)
    assert done.stdout.split("\n")[:4] == ["timeline", "--read-only", "deep", "install"], done.stderr
