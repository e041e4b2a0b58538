"""`docs/commands.md` holds the program's own help. Run this file as a script to write it again."""

import re
from pathlib import Path

import typer

from research.cli import assembled

ROOT = Path(__file__).parent.parent.parent
MANUAL = ROOT / "docs" / "commands.md"
HEADING = "## Reference\n"


def helps(command, name):
    context = command.context_class(command, info_name=name, terminal_width=110, max_content_width=110)
    yield f"### {name}\n\n```text\n{command.get_help(context)}\n```\n"
    for part, inner in getattr(command, "commands", {}).items():
        yield from helps(inner, f"{name} {part}")


def manual():
    introduction = MANUAL.read_text(encoding="utf-8").split(HEADING)[0]
    return introduction + "\n".join([HEADING, *helps(typer.main.get_command(assembled()), "knowhen")])


def test_the_manual_is_the_help():
    assert MANUAL.read_text(encoding="utf-8") == manual(), "run: python tests/commands/test_manual.py"


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *MANUAL.parent.glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL.parent.glob("*.md") if f"docs/{page.name}" not in readme] == []


if __name__ == "__main__":
    MANUAL.write_text(manual(), encoding="utf-8")
