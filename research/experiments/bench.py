"""Taking the steps of an experiment on the scratch copy, and finding the errors in a command's output."""

import json
import mimetypes
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

from kg.text.dates import stamp
from kg.trail import FileEdit, Plot, Run, RunKind
from research.experiments import analysis, browser, results
from research.experiments.sandbox import WORK, Result, Sandbox
from research.experiments.steps import Step, StepError
from research.experiments.tree import File, Tree, diff, inner
from research.ui import counted

FaultKind = Literal["syntax", "missing_path", "missing_module", "missing_program", "permission", "network", "other"]

_MOST = 20
_LONGEST_LINE = 500
_KINDS: dict[FaultKind, re.Pattern[str]] = {
    "syntax": re.compile(r"(?:Syntax|Indentation|Tab)Error|[Ss]yntax error"),
    "missing_module": re.compile(
        r"ModuleNotFoundError|No module named|Cannot find (?:module|package)|no package called"
    ),
    "missing_path": re.compile(r"No such file or directory|Directory nonexistent|ENOENT|non-existent directory"),
    "missing_program": re.compile(r": (?:command )?not found$"),
    "permission": re.compile(r"Permission denied|EACCES|Read-only file system"),
    "network": re.compile(
        r"Network is unreachable|name resolution|Could not resolve host|Connection refused|EAI_AGAIN"
    ),
}
_ERROR = re.compile(r"^(?:E +)?[\w.]*(?:Error|Exception)\b|\b(?:error|fatal|panic)(?:\[\w+\])?:|^FAILED \w|panicked at")
_FRAME = re.compile(r'^\s*File "([^"]+)", line (\d+)')
_PLACE = re.compile(r"([\w./-]+\.[A-Za-z]\w*):(?: line | ?)(\d+)\b")
_PATH = re.compile(r"""['"‘]([^'"‘’]+)['"’]\s*(?:: No such|$)|(?:create|open|: )\s*([^\s:'"]+): (?:Dir|No such|Perm)""")

_PAGE = 8_000
"""The characters of a file or a log that are shown at once."""
_MOST_LISTED = 200
_ORIGIN = "http://workspace.invalid"


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    message: str
    file: str | None = None
    line: int | None = None
    path: str | None = None
    """What was missing, or could not be used."""


def faults_in(output: str) -> list[Fault]:
    """The errors in a command's output, in order. A Python traceback gives its last frame in the workspace."""
    found: list[Fault] = []
    place: re.Match[str] | None = None
    for whole in output.replace(f"{WORK}/", "").splitlines():
        line = whole[:_LONGEST_LINE].rstrip()
        if frame := _FRAME.match(line):
            place = place if frame[1].startswith(("/", "<frozen")) else frame
        elif alone := _PLACE.fullmatch(line):  # Node gives the place on a line of its own, before the error.
            place = alone
        elif not line.startswith((" ", "\t")) and (kind := _kind(line)):
            place = place or _PLACE.search(line)
            path = _PATH.search(line) if kind in ("missing_path", "permission") else None
            file, number = (place[1], int(place[2])) if place else (None, None)
            found.append(Fault(kind, line, file, number, path and (path[1] or path[2])))
            place = None
    return list(dict.fromkeys(found))[-_MOST:]


def query_for(message: str) -> str:
    """An error as it may be searched for: without its paths and quoted values, which could be private."""
    quoted = r"""'[^']*'|"[^"]*"|‘[^’]*’""" if not _KINDS["missing_module"].search(message) else r"(?!)"
    return " ".join(re.sub(rf"{quoted}|\S*[/\\@=]\S*|\S*\d{{4}}\S*", " ", message).split()[:16]).rstrip(":")


def _kind(line: str) -> FaultKind | None:
    known = (kind for kind, pattern in _KINDS.items() if pattern.search(line))
    return next(known, "other" if _ERROR.search(line) else None)


@dataclass(frozen=True)
class Outcome:
    summary: str
    """For the user."""
    told: str = ""
    """For the mind, if there is more to say."""
    run: Run | None = None


class CommandError(StepError):
    def __init__(self, cause: str, outcome: Outcome, result: Result, faults: list[Fault]) -> None:
        super().__init__(cause)
        self.outcome, self.stopped, self.faults = outcome, result.stopped, faults


class Bench:
    """Any step may raise `StepError`, and then the scratch copy is as it was."""

    def __init__(self, tree: Tree, sandbox: Sandbox) -> None:
        self.tree, self.sandbox = tree, sandbox
        self._log: str | None = None
        self._page = ""

    def take(self, step: Step, patience: float = 1.0) -> Outcome:
        if step.action == "run_command":
            return self._run_command(step, patience)
        ways: dict[str, Callable[[Step], Outcome]] = {
            **dict.fromkeys(("create_file", "modify_file", "delete_file"), self._edit),
            **dict.fromkeys(("navigate_to", "refresh_preview"), self._preview),
            "read_file": self._read_file,
            "list_files": self._list_files,
            "analyze_code": self._analyze_code,
            "get_logs": self._get_logs,
            "get_errors": self._get_errors,
        }
        return ways[step.action](step)

    def diff(self, step: Step) -> str:
        """What a step would do to a file. Empty for other steps, and for one that cannot be taken."""
        if step.action not in ("create_file", "modify_file", "delete_file"):
            return ""
        try:
            return diff(inner(step.target), self.tree.files.get(inner(step.target)), self._edited(step))
        except StepError:
            return ""

    def listing(self, folder: str = "") -> str:
        files = self._below(folder)
        names = sorted(sorted(files, key=lambda name: (name.count("/"), name))[:_MOST_LISTED])
        more = [f"and {len(files) - len(names):,} more: list a folder"] * (len(files) > len(names))
        return "\n".join([*(f"{name} ({len(files[name].content):,} bytes)" for name in names), *more])

    def edits(self, earlier: Mapping[str, File], files: Mapping[str, File]) -> tuple[FileEdit, ...]:
        own = self.tree.original
        return tuple(
            FileEdit(
                path=name,
                content=files[name].content if name in files else None,
                executable=name in files and files[name].executable,
                base=own[name].digest if name in own else None,
            )
            for name in sorted(files.keys() | earlier.keys())
            if files.get(name) != earlier.get(name)
        )

    def redo(self, edits: Iterable[FileEdit], folders: Iterable[str]) -> list[str]:
        """Make edits again. Where the user has since changed the file, theirs stands; those paths are returned."""
        theirs = []
        for edit in sorted(edits, key=lambda edit: edit.content is not None):
            own = self.tree.original.get(edit.path)
            if (own.digest if own else None) != edit.base:
                theirs += [edit.path] * ((own.content if own else None) != edit.content)
            elif edit.content is not None:
                self.tree.write(edit.path, File(edit.content, edit.executable))
            elif edit.path in self.tree.files:
                self.tree.delete(edit.path)
        for folder in folders:
            self.tree.make_folder(folder)
        return theirs

    def _edit(self, step: Step) -> Outcome:
        lines, file = self.diff(step).split("\n@@", 1)[-1].split("\n")[1:], self._edited(step)
        if file is None:
            self.tree.delete(step.target)
        else:
            self.tree.write(step.target, file)
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        return Outcome(f"+{added} −{removed} lines")

    def _edited(self, step: Step) -> File | None:
        if step.action == "create_file":
            was = self.tree.files.get(inner(step.target))
            return File(step.text.encode(errors="replace"), was.executable if was else step.text.startswith("#!"))
        file = self.tree.read(step.target)
        if step.action == "delete_file":
            return None
        if (text := file.text) is None:
            raise StepError(f"{step.target} is not UTF-8 text: change it with a command.")
        old, new = step.old, step.text
        if "\r\n" in text:  # The mind is shown lines without their ends.
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if not old or text.count(old) != 1:
            raise StepError(f"The text to replace occurs {text.count(old) if old else 0} times in {step.target}.")
        return File(text.replace(old, new).encode(errors="replace"), file.executable)

    def _read_file(self, step: Step) -> Outcome:
        file = self.tree.read(step.target)
        if file.text is None:
            raise StepError(f"{step.target} is not UTF-8 text. It begins {file.content[:60]!r}.")
        return _paged(file.text, step.line)

    def _list_files(self, step: Step) -> Outcome:
        return Outcome(counted(len(self._below(step.target)), "file"), self.listing(step.target))

    def _get_logs(self, step: Step) -> Outcome:
        return _paged(self._last_log(), step.line)

    def _get_errors(self, _: Step) -> Outcome:
        faults = faults_in(self._last_log())
        return Outcome(counted(len(faults), "error"), json.dumps([asdict(fault) for fault in faults]))

    def _last_log(self) -> str:
        if self._log is None:
            raise StepError("Nothing has been run yet.")
        return self._log

    def _below(self, folder: str) -> dict[str, File]:
        if folder.strip().rstrip("/") in ("", ".", "/tmp/workspace"):
            return self.tree.files
        name = inner(folder)
        if name not in self.tree.folders and name not in self.tree.files:
            raise StepError(f"There is no folder {name}.")
        return {path: file for path, file in self.tree.files.items() if f"{path}/".startswith(f"{name}/")}

    def _analyze_code(self, step: Step) -> Outcome:
        files, project = self._below(step.target), self.tree.folder.name
        part = "" if files is self.tree.files else inner(step.target)
        found = analysis.analyse(files, f"{project}/{part}" if part else project, self.tree.files)
        if not found:
            return Outcome("no code and no manifest")
        told = "\n".join(line for lines in found.values() for line in lines)
        run = self._run("analyze_code", part, {heading: tuple(lines) for heading, lines in found.items()})
        return Outcome(counted(sum(map(len, found.values())), "finding"), _ends(told), run)

    def _run_command(self, step: Step, patience: float) -> Outcome:
        if not step.target.strip():
            raise StepError("The command is empty.")
        tree = self.tree
        result = self.sandbox.run(step.target, tree.files, tree.folders, repeats=step.repeats, patience=patience)
        streams = {
            "Output": results.lines_of(result.stdout),
            "Error output": results.lines_of(result.stderr),
        }
        self._log = "\n".join(line for lines in streams.values() for line in lines)
        output = {heading: results.abridged(lines) for heading, lines in streams.items() if lines}
        run = self._run("run_command", step.target, output).model_copy(
            update={
                "repeats": step.repeats,
                "patience": patience,
                "may_fail": step.may_fail,
                "status": result.status,
                "seconds": () if result.failed else result.seconds,
                "plots": results.plots_among(result.written),
            }
        )
        wrote = f"wrote {', '.join(sorted(result.written)[:5])}" if result.written else ""
        parts = [f"exit status {result.status}", counted(sum(map(len, streams.values())), "line"), wrote]
        summary = ", ".join(filter(None, [*parts, results.timing(run)]))
        outcome = Outcome(summary, f"{summary}\n{_ends(self._log)}", run)
        if result.stopped or (result.status and not step.may_fail):
            faults = faults_in(self._log)
            last = faults[-1].message if faults else self._log.rpartition("\n")[2][:200]
            cause = f"{last.rstrip('.')} (exit status {result.status})" if last else f"Exit status {result.status}"
            cause = self.sandbox.passed(result.stopped, patience) if result.stopped else cause
            raise CommandError(f"{cause}.", outcome, result, faults)
        changed = bool(result.written or result.deleted or tree.folders != set(result.folders))
        tree.apply(result.written, result.deleted, result.folders)
        return replace(outcome, run=run.model_copy(update={"changed_files": changed}))

    def _preview(self, step: Step) -> Outcome:
        address = step.target if step.action == "navigate_to" else self._page
        if not address or "://" in address:
            raise StepError("Only a page in the workspace can be rendered: give navigate_to its path.")
        url = f"{_ORIGIN}/{quote(address.removeprefix('/tmp/workspace').lstrip('/'), safe='/?#=&')}"
        self._serve(url)
        self._page = address
        page = browser.render(self.sandbox, url, self._serve, pictures=True)
        self._log = "\n".join(f"Error: {error}" for error in page.errors)
        parts = {
            "Text": results.lines_of(page.text),
            "Console errors": results.lines_of("\n".join(page.errors)),
        }
        run = self._run("navigate_to", address, {name: results.abridged(part) for name, part in parts.items() if part})
        run = run.model_copy(update={"plots": (Plot(name=f"Screenshot of {address}", png=page.screenshot),)})
        summary = f"{counted(len(parts['Text']), 'line')}, {counted(len(page.errors), 'console error')}, a screenshot"
        return Outcome(summary, "\n".join([summary, _ends(page.text), self._log]), run)

    def _serve(self, url: str) -> browser.Served:
        if not url.startswith(f"{_ORIGIN}/"):
            raise StepError("The sandbox has no network.")
        path = unquote(urlsplit(url).path).lstrip("/")
        if not path or path.rstrip("/") in self.tree.folders:
            path = f"{path}/index.html".lstrip("/")
        file, kind = self.tree.read(path), mimetypes.guess_type(path)[0] or "text/plain"
        return browser.Served(file.content, {"content-type": kind + "; charset=utf-8" * (file.text is not None)})

    def _run(self, action: RunKind, target: str, output: dict[str, tuple[str, ...]]) -> Run:
        files, changes = self.tree.files, self.tree.changes()
        listed = sorted(files, key=lambda name: (name not in changes, name not in target, name.count("/"), name))
        return Run(
            action=action,
            target=target,
            output=output,
            ran_at=stamp(),
            environment="parsed, not run" if action == "analyze_code" else self.sandbox.system,
            files={name: files[name].digest for name in listed[:_MOST_LISTED]},
            file_count=len(files),
            altered=tuple(name for name in changes if name in self.tree.original),
        )


def _paged(text: str, line: int) -> Outcome:
    lines, first = text.splitlines(), max(line, 1)
    shown: list[str] = []
    room = _PAGE
    for one in lines[first - 1 :]:
        if shown and len(one) > room:
            break
        shown.append(one if len(one) <= room else f"{one[:room]} [cut]")
        room -= len(one) + 1
    summary = f"lines {first:,} to {first + len(shown) - 1:,} of {len(lines):,}" if shown else f"{len(lines):,} lines"
    return Outcome(summary, "\n".join([summary, *shown]))


def _ends(text: str) -> str:
    half = _PAGE // 2
    return text if len(text) <= _PAGE else f"{text[:half]}\n[{len(text) - _PAGE:,} characters left out]\n{text[-half:]}"
