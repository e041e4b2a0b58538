"""The manual against the program. Run this file as a script to write the help in `docs/commands.md` again."""

import re
from collections import Counter
from pathlib import Path

import typer

from research.cli import assembled

ROOT = Path(__file__).parent.parent.parent
MANUAL = ROOT / "docs" / "commands.md"
PAGES = [ROOT / "README.md", *MANUAL.parent.glob("*.md"), ROOT / "examples" / "README.md"]
HEADING = "## Every command\n"
SHARED_BY = 4


def commands(command, name):
    """The usage line, summary and options of a command, and of each one below it."""
    context = command.context_class(command, info_name=name)
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    usage = " ".join([name, *(one.metavar if one.required else f"[{one.metavar}]" for one in arguments)])
    options = [one.get_help_record(context) for one in command.params if one.param_type_name == "option"]
    inner = getattr(command, "commands", {})
    if options or not inner:
        yield usage, command.help, [option for option in options if option]
    for part, below in inner.items():
        yield from commands(below, f"{name} {part}")


def described(options):
    return [f"  {flag:<22}  {text}" for flag, text in options]


def manual():
    found = list(commands(typer.main.get_command(assembled()), "knowhen"))
    uses = Counter(option for _, _, options in found for option in options)
    shared = [option for option, count in uses.items() if count >= SHARED_BY]
    lines = ["Shared options", *described(shared)]
    for usage, summary, options in found:
        flags = " ".join(flag.split()[0] for flag, text in options if (flag, text) in shared)
        lines += ["", f"{usage}  [{flags}]" if flags else usage, f"  {summary}"]
        lines += described(option for option in options if option not in shared)
    introduction = MANUAL.read_text(encoding="utf-8").split(HEADING)[0]
    return "\n".join([introduction + HEADING, "```text", *lines, "```\n"])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_is_the_help():
    assert MANUAL.read_text(encoding="utf-8") == manual(), "run: python tests/commands/test_manual.py"


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./#-]+)\)", page.read_text("utf-8"))]
    assert links
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {link}"


def test_the_paths_that_the_manual_names_exist():
    folders = "kg|evaluation|research|benchmarks|tests|examples"
    named = {path for page in PAGES for path in re.findall(rf"\b(?:{folders})/[\w./-]*\w", page.read_text("utf-8"))}
    assert named
    assert sorted(path for path in named if not (ROOT / path).exists()) == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL.parent.glob("*.md") if f"docs/{page.name}" not in readme] == []


if __name__ == "__main__":
    MANUAL.write_text(manual(), encoding="utf-8")
