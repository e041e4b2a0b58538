"""The tools that add to the graph. An assistant reads their docstrings.

They take no output path and no budget. `research` takes no URL either: a session keeps its URLs, and a later
`knowhen refresh` would fetch them as if the user had typed them.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from kg.errors import UsageError
from research.answers.upkeep import Watched
from research.api import Knowhen
from research.documents import Skipped, find_files
from research.documents.files import OUT_OF_BOUNDS, is_within
from research.library.intake import is_url
from research.loop.options import PresetName
from research.mcp_server.calls import Calls, Job
from research.mcp_server.read_tools import AsOf
from research.mcp_server.replies import AddResult, Researched, WatchResult
from research.types import Added

Wait = Annotated[float, Field(ge=0, le=600, description="Seconds to wait for the report. 0 returns at once.")]
_WAIT = 30
"""Some clients drop a result that takes about a minute."""
_LINES_SHOWN = 5


@dataclass(frozen=True)
class WriteTools:
    calls: Calls
    folders: "Folders"
    jobs: dict[str, Job[Researched]] = field(default_factory=dict)
    """Research that outlasted its call, by session."""

    async def add(
        self,
        context: Context,
        items: Annotated[list[str], Field(min_length=1, description="Files, folders and public http(s) URLs.")],
        index_only: Annotated[bool, Field(description="Quicker for many files: facts are read on demand.")] = False,
        published: Annotated[str | None, Field(description="The publication date, if the text lacks one.")] = None,
    ) -> AddResult:
        """Store documents and read their facts. Adding one again is harmless; a changed one becomes a new version.

        `skipped` says what could not be read, and why.
        """

        def work(engine: Knowhen) -> Added:
            paths, left_out = self.folders.readable([item for item in items if not is_url(item)])
            done = engine.add(*paths, *filter(is_url, items), index_only=index_only, published=published)
            return replace(done, skipped=(*left_out, *done.skipped))

        added, cost = await self.calls.paid(context, work)
        return AddResult.of(added, cost_usd=cost)

    async def watch(
        self,
        context: Context,
        question: Annotated[str, Field(description="One narrow question. To drop one, the start of its id will do.")],
        drop: Annotated[bool, Field(description="Stop watching it.")] = False,
    ) -> WatchResult:
        """Keep a question's answer current: `add` then says in `moved` when it changes, and on whose word."""

        def work(engine: Knowhen) -> list[Watched]:
            if not drop:
                return [engine.watch(question)]
            engine.unwatch(question)
            return engine.watched()

        watched, cost = await self.calls.paid(context, work)
        return WatchResult(watched=watched, cost_usd=cost)

    async def research(
        self,
        context: Context,
        question: Annotated[str, Field(description="The question, with all the context that it needs.")],
        docs: Annotated[tuple[str, ...], Field(description="Files and folders to research in.")] = (),
        sources: Annotated[
            list[str] | None,
            Field(
                description="Outside sources, such as arxiv, semantic-scholar, openalex and wikipedia; [] for none. "
                "Default: none if `docs` is given, else all that are set up."
            ),
        ] = None,
        preset: Annotated[PresetName, Field(description="How far to go.")] = "balanced",
        max_rounds: Annotated[int | None, Field(ge=1, le=10, description="Stop after this many rounds.")] = None,
        as_of: AsOf = None,
        since: Annotated[str | None, Field(description="Search only work published from this date.")] = None,
        until: Annotated[str | None, Field(description="Search only work published by this date.")] = None,
        constraints: Annotated[tuple[str, ...], Field(description="Conditions on the answer.")] = (),
        wait: Wait = _WAIT,
    ) -> Researched:
        """Research a question in rounds, keep what was learned, and return a report in which every claim is cited.

        It can take minutes and spend the user's money, so try `ask` first. To include a web page, `add` it first.
        If `state` is "running", call `research_result` with the `session` until it is done.
        Tell the user of any `failures`: what could not be searched is not the same as what was not found.
        """

        def work(engine: Knowhen) -> Researched:
            if any(map(is_url, docs)):
                raise UsageError("`docs` takes files and folders. Store a page with `add`, then research.")
            paths, left_out = self.folders.readable(docs)
            if docs and not paths:  # With no documents, the question would be sent to outside services instead.
                raise UsageError(f"Nothing could be read. {left_out[0].path}: {left_out[0].reason}")
            done = engine.research(
                question,
                docs=paths,
                sources=sources,
                preset=preset,
                max_rounds=max_rounds,
                as_of=as_of,
                since=since,
                until=until,
                constraints=constraints,
                take_up=True,
            )
            return Researched.of(done, skipped=[*left_out, *done.skipped], markdown=engine.report(done.session))

        job = self.calls.start(work)
        try:
            await job.follow(context, wait)
        except BaseException:  # The client cancelled, and never learned of the session.
            job.stop()
            raise
        if job.session and not job.done:
            self.jobs[job.session] = job
        return _status(job)

    async def research_result(
        self,
        context: Context,
        session: Annotated[str, Field(description="As `research` gave it.")],
        wait: Wait = _WAIT,
        stop: Annotated[bool, Field(description="End the research. What it has learned is kept.")] = False,
    ) -> Researched:
        """Wait for research that is running, and get its report or its latest steps.

        To go on with research that was stopped or cut short, call `research` again with the same arguments.
        """
        job = self.jobs.get(session)
        if stop:
            if job is None:
                raise UsageError(f"This server is not running a session {session!r}.")
            self.jobs.pop(session).stop()
            return Researched(state="stopped", session=session)
        if job is None:
            return await self.calls.run(context, lambda engine: _stored(engine, session))
        await job.follow(context, wait)
        return _status(job)


def _status(job: Job[Researched]) -> Researched:
    if job.done:
        return job.result()
    return Researched(state="running", session=job.session or "", progress=job.lines[-_LINES_SHOWN:])


def _stored(engine: Knowhen, session: str) -> Researched:
    """A session that this server is not running, as the graph has it."""
    found = next((one for one in engine.sessions() if one.session == session), None)
    if found is None:
        raise UsageError(f"There is no session {session!r}. Give the `session` that `research` returned.")
    if found.stop_reason is None:
        return Researched(state="stopped", session=session, cost_usd=found.cost_usd)
    markdown = engine.report(session)
    return Researched(session=session, markdown=markdown, stop_reason=found.stop_reason, cost_usd=found.cost_usd)


class Folders:
    """The folders that the user named at the start."""

    def __init__(self, named: Sequence[Path]) -> None:
        self._roots = [Path(os.path.realpath(_expanded(folder))) for folder in named]
        for root in self._roots:
            if not root.is_dir():
                raise UsageError(f"--allow names {root}, which is no folder. Check the path.")

    @property
    def rule(self) -> str:
        if not self._roots:
            return "No files can be read: the user must start `knowhen mcp` with --allow FOLDER."
        listed = ", ".join(map(str, self._roots))
        return f"Only files below {listed} can be read, and no hidden ones. A relative path starts at {self._roots[0]}."

    def readable(self, typed: Sequence[str]) -> tuple[list[Path], list[Skipped]]:
        """Paths that the engine may read in full, and what was left out of them.

        The engine follows links, so a folder with one that leads out is replaced by its other documents.
        """
        paths: list[Path] = []
        left_out: list[Skipped] = []
        for path in map(self._checked, typed):
            found = list(find_files([path], self._roots))
            skipped = [one for one in found if isinstance(one, Skipped)]
            if any(one.reason == OUT_OF_BOUNDS for one in skipped):
                paths += [one for one in found if isinstance(one, Path)]
                left_out += skipped
            else:
                paths.append(path)
        return paths, left_out

    def _checked(self, typed: str) -> Path:
        """The refusal is the same whether or not the path exists."""
        if self._roots and typed.strip() and "\0" not in typed:
            path = Path(os.path.realpath(self._roots[0] / _expanded(typed)))
            if is_within(path, self._roots):
                return path
        raise UsageError(f"{typed!r} is out of bounds. {self.rule}")


def _expanded(path: str | Path) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path's own raises for a name such as "~draft.md".)
