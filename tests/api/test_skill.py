import re
import shlex
from functools import cache
from pathlib import Path

import yaml

from research import skill
from tests.conftest import Command

FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def test_front_matter():
    head = yaml.safe_load(skill.text().split("---\n")[1])
    assert head["name"] == skill.NAME
    assert 100 < len(head["description"]) <= 1024


def test_every_command_and_flag_that_the_skill_names_exists(home):
    @cache
    def flags(*words):
        return set(re.findall(FLAG, Command("default")(*words, "--help").stdout))

    text = skill.text()
    lines = re.findall(r"^knowhen (.*)", text.split("---\n", 2)[2], re.MULTILINE) + re.findall(r"`knowhen (.*?)`", text)
    assert len(lines) > 15
    for line in lines:
        words = shlex.split(line)
        named = words[:2] if words[0] in ("graphs", "db", "skill") else words[:1]
        assert {word for word in words if word.startswith("-")} <= flags(*named), line
    assert set(re.findall(FLAG, " ".join(re.findall(r"`(--.*?)`", text)))) <= flags("research")


def test_it_installs_for_the_user_or_the_project(command, tmp_path):
    tail = Path("skills", "knowhen", "SKILL.md")
    assert command.json("skill", "install") == {"path": str(tmp_path / "user/.claude" / tail), "outcome": "installed"}
    command("skill", "install", env={"CLAUDE_CONFIG_DIR": str(tmp_path / "moved")})
    command("skill", "install", "--project")
    for folder in ("user/.claude", "moved", "folder/.claude"):
        assert (tmp_path / folder / tail).read_text(encoding="utf-8").startswith(skill.text())


def test_an_older_copy_is_updated_and_an_edited_one_is_kept(command):
    path = skill.location(project=True)
    assert [skill.install(path, force=False) for _ in range(2)] == ["installed", "unchanged"]
    path.write_text(skill.sealed("An earlier release's text.\n"))
    assert skill.install(path, force=False) == "updated"

    edited = path.read_text(encoding="utf-8").replace("## Rules", "## My rules")
    path.write_text(edited, encoding="utf-8")
    assert "--force" in command("skill", "install", "--project", status=1).stderr
    assert path.read_text(encoding="utf-8") == edited
    assert command.json("skill", "install", "--project", "--force")["outcome"] == "updated"
    assert "My rules" not in path.read_text(encoding="utf-8")


def test_the_copy_that_shadowed_claude_codes_own_command_is_removed_unless_edited(tmp_path):
    former = tmp_path / "deep-research" / "SKILL.md"
    former.parent.mkdir()
    for text, stays in (("Someone's own skill.", True), (skill.sealed("An earlier release's text."), False)):
        former.write_text(text)
        skill.install(tmp_path / skill.NAME / "SKILL.md", force=False)
        assert former.parent.exists() == stays
