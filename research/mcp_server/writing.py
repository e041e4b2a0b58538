"""The tools that add to the graph. An assistant reads their docstrings.

They take no output path and no budget. `research` takes no URL either: a session keeps its URLs, and a later
`knowhen refresh` would fetch them as if the user had typed them.
"""

from dataclasses import dataclass
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from kg.errors import UsageError
from research.api import Knowhen
from research.library import is_url
from research.loop.options import PresetName
from research.mcp_server.access import Folders
from research.mcp_server.calls import Calls
from research.mcp_server.reading import AsOf
from research.mcp_server.replies import Researched, Stored


@dataclass(frozen=True)
class Writing:
    calls: Calls
    folders: Folders

    async def add(
        self,
        context: Context,
        items: Annotated[list[str], Field(min_length=1, description="Files, folders and public http(s) URLs.")],
        index_only: Annotated[bool, Field(description="Quicker for many files: facts are read on demand.")] = False,
        published: Annotated[str | None, Field(description="The publication date, if the text lacks one.")] = None,
    ) -> Stored:
        """Store documents and read their facts. Adding one again is harmless; a changed one becomes a new version.

        `skipped` says what could not be read, and why.
        """

        def work(engine: Knowhen) -> Stored:
            paths, left_out = self.folders.readable([item for item in items if not is_url(item)])
            done = engine.add(*paths, *filter(is_url, items), index_only=index_only, published=published)
            return Stored.of(done, skipped=[*left_out, *done.skipped])

        return await self.calls.run(context, work)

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
    ) -> Researched:
        """Research a question in rounds, keep what was learned, and return a report in which every claim is cited.

        It can take minutes and spend the user's money, so try `ask` first. To include a web page, `add` it first.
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
            )
            return Researched.of(done, skipped=[*left_out, *done.skipped], markdown=engine.report(done.session))

        return await self.calls.run(context, work)
