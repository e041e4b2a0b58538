"""The Python API. The command line and the MCP server both call it.

Each method checks its arguments and hands the work on: to `library` for documents, to `answers` for questions, to
`loop.sessions` for research, or straight to `kg`. What is slow to import waits for its method, so a search is quick.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kg import clock, gaps
from kg.belief import settle
from kg.belief.beliefs import When
from kg.errors import NotFoundError, UsageError
from kg.graph import Graph, GraphSummary
from kg.journal import Journal
from kg.records import Fact, Source
from kg.search import fact_search, passage_search
from kg.search.query import Mode, SearchQuery
from kg.store import entities, facts, slots, sources
from kg.store.facts import Change
from kg.text.dates import clearly_before, parse_date, parse_moment, stamp
from kg.trail import Action, Gap, Session
from research import config as configuration
from research.answers import upkeep
from research.ingest import Memory
from research.loop import sessions
from research.loop.options import PRESETS, Options, PresetName
from research.playbooks import definition
from research.resources import Resources
from research.types import (
    MOST_RESULTS,
    Added,
    Day,
    FoundPassage,
    Moment,
    Paths,
    Refreshed,
    Research,
    SessionSummary,
    Why,
    checked,
    checked_budget,
    checked_rounds,
    destination,
    existing,
    is_question,
    located,
    page_addresses,
    when_of,
)
from research.ui import Progress, User

if TYPE_CHECKING:
    from evaluation import Scores
    from kg.archive import Exported, Imported
    from kg.store.facts import Shift
    from kg.store.reindexing import Reindexed
    from kg.store.slot_states import Value
    from research.answers.ask import Answer, Verdict
    from research.answers.upkeep import Watched
    from research.library.removal import Forgotten
    from research.loop.refresh import Rerun
    from research.loop.state import Status
    from research.report.files import Format


class Knowhen:
    """One graph, with all that can be done to it. Use it in a `with` block, or call `close`."""

    def __init__(self, *, progress: Progress | None = None, **settings: Any) -> None:
        """Nothing is started until it is needed.

        Args:
            progress: Is told of messages and of long work. By default, nothing is shown.
            **settings: Any of the settings that `knowhen config` lists, such as `graph`, `home` and `mind`.
        """
        self._resources = Resources(configuration.load(settings), progress or Progress())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. A managed server stays up for the next command."""
        self._resources.close()

    @located
    def add(
        self,
        *items: str | Path,
        index_only: bool = False,
        uri: str | None = None,
        published: Day = None,
        history: bool = False,
    ) -> Added:
        """Store documents and read their facts. One that cannot be read is listed in the result's `skipped`.

        Args:
            *items: Files, folders and URLs.
            index_only: Only make them searchable. A question then reads the passages that it reaches.
            uri: The name to store a single document under. Documents with one URI are versions of one source.
            published: Their date, in place of any that they give.
            history: Also store each revision that git has of the files, as a dated version.
        """
        from research.library import intake

        day, uri = when_of(published).as_of, uri and checked(uri, "URI")
        return intake.add(self._resources, items, index_only=index_only, uri=uri, published=day, history=history)

    @located
    def search(
        self, query: str, *, k: int = 10, mode: Mode = "hybrid", as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that best match a query, among those that hold.

        Args:
            query: Words or a question.
            k: How many results, from 1 to 1000.
            mode: Match by meaning (`semantic`), keyword (`bm25`), shared entities (`graph`), or all three (`hybrid`).
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        when = when_of(as_of, known_at)
        asked = self._query(query, k, mode)
        return fact_search.search(self._graph, asked, when, k, mode) if asked else []

    @located
    def search_passages(
        self, query: str, *, k: int = 10, mode: Mode = "hybrid", as_of: Day = None, known_at: Moment = None
    ) -> list[FoundPassage]:
        """The passages that best match a query, from the version of each source that was in force.

        Args:
            query: Words or a question.
            k: How many results, from 1 to 1000.
            mode: Match by meaning (`semantic`), keyword (`bm25`), shared entities (`graph`), or all three (`hybrid`).
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        when = when_of(as_of, known_at)
        asked = self._query(query, k, mode)
        hits = passage_search.search(self._graph, asked, when, k, mode) if asked else []
        return [
            FoundPassage(
                one.uri, one.title, one.passage.text, round(hit.score, 4), one.passage.section, one.passage.page
            )
            for hit in hits
            for one in [hit.excerpt]
        ]

    @located
    def ask(self, question: str, *, as_of: Day = None, known_at: Moment = None, docs: Paths = ()) -> "Answer":
        """The value that answers a question, with its quote and with earlier and rival values.

        Args:
            question: One narrow question.
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
            docs: Files and folders to store first. Then only they are asked.
        """
        from research.answers import ask

        question, when = checked(question, "question"), when_of(as_of, known_at)
        memory = self._memory
        if docs:
            from research.library import intake

            memory = intake.memory_of(self._resources, existing(docs))
        return ask.answer(memory, question, when, self._resources.progress)

    @located
    def verify(self, claim: str, *, as_of: Day = None, known_at: Moment = None) -> "Verdict":
        """Whether the graph supports a claim, contradicts it, is in dispute over it, or does not know.

        Args:
            claim: One statement.
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        from research.answers import ask

        claim, when = checked(claim, "claim"), when_of(as_of, known_at)
        return ask.verify(self._memory, claim, when)

    @located
    def values(self, question: str, *, as_of: Day = None, known_at: Moment = None) -> "list[Value]":
        """The run of values that have answered a question or a topic, oldest first.

        Args:
            question: A question, or a topic such as "the budget".
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        from research.answers import ask

        question, when = checked(question, "question"), when_of(as_of, known_at)
        return ask.values(self._memory, question if is_question(question) else f"What is {question}?", when)

    def watch(self, question: str) -> "Watched":
        """Keep a question's answer current: `add` and `refresh` then say when it moves.

        Args:
            question: One narrow question.
        """
        self._graph.create()
        return upkeep.watch(self._memory, checked(question, "question"))

    def watched(self) -> "list[Watched]":
        """The watched questions with their answers, oldest first."""
        return upkeep.all_watched(self._graph) if self._graph.exists() else []

    def unwatch(self, question: str) -> None:
        """Stop watching a question. What is known of it stays.

        Args:
            question: The question, or the start of the id that `watched` gives it.
        """
        self._graph.exists()
        slots.watch(self._graph, slots.watched_by(self._graph, checked(question, "question")), watched=False)

    @located
    def facts(
        self, *, all: bool = False, entity: str | None = None, as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that hold, in order of their text.

        Args:
            all: Include those that no longer hold, whatever their status.
            entity: Only the facts about this name, or an alias of it.
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        when = when_of(as_of, known_at)
        return facts.listing(self._graph, when, everything=all, entity=entity) if self._graph.exists() else []

    @located
    def timeline(self, entity: str, *, as_of: Day = None, known_at: Moment = None) -> list[Fact]:
        """The facts about an entity in the order in which they held. One that held twice appears twice.

        Args:
            entity: A name. For a question, the result is the facts of its `values`.
            as_of: Answer for this date in the world, such as "2024" or "2024-03-05". By default, today.
            known_at: Use only what had been recorded by this time. By default, all that is known.
        """
        entity, when = checked(entity, "name"), when_of(as_of, known_at)
        if not self._graph.exists():
            return []
        found = [] if entity.endswith("?") else facts.timeline(self._graph, entity, when)
        if found or not is_question(entity):
            return found
        return [one.facts[0] for one in self.values(entity, as_of=as_of, known_at=known_at)]

    @located
    def sources(self) -> list[Source]:
        """Every stored source, described by its latest version."""
        return sources.listing(self._graph) if self._graph.exists() else []

    @located
    def why(self, fact: str) -> Why:
        """A fact's evidence, and every belief that was held about it.

        Args:
            fact: Its id, or the start of that.
        """
        self._graph.exists()
        id = facts.resolve(self._graph, fact)
        found = list(facts.with_relatives(self._graph, [id], When()).values())
        if not found:
            raise NotFoundError(f"The fact {id} was read but not yet decided. Run the command that read it again.")
        history = {
            change: None for one in dict.fromkeys([id, found[0].id]) for change in facts.history(self._graph, one)
        }
        in_order = tuple(sorted(history, key=lambda change: change.recorded_at))
        return Why(found[0], in_order, tuple(found[1:]), facts.sides(self._graph, found[0]))

    def changes(self, since: str | datetime) -> list[Change]:
        """Every belief recorded after a time, oldest first.

        Args:
            since: A time, local if it has no zone. A bare date means the start of that day.
        """
        moment = stamp(parse_moment(str(since), day_edge=time.min))
        return facts.changes(self._graph, moment) if self._graph.exists() else []

    @located
    def changes_between(self, start: str | date, end: str | date) -> "list[Shift]":
        """What changed in the world between two dates: the answers of slots first, and the latest change first.

        Args:
            start: The earlier date, such as "2022" or "2022-03-05".
            end: The later date.
        """
        from kg.store import facts

        first, last = parse_date(str(start)), parse_date(str(end))
        if clearly_before(last, first):
            raise UsageError(f"{last} is before {first}. Swap the dates.")
        return facts.shifts(self._graph, first, last) if self._graph.exists() else []

    def retract(self, target: str, reason: str) -> list[Change]:
        """Retract a source or a fact for good. Returns the beliefs that this changed.

        Args:
            target: A source's URI or path, or a fact's id.
            reason: Why. It is kept in the history.
        """
        from research.library import removal

        reason, target = checked(reason, "reason"), checked(target, "source or fact")
        return removal.retract(self._memory, target, reason)

    def forget(self, *targets: str | Path, dry_run: bool = False) -> "Forgotten":
        """Remove sources with all that came from them, history included.

        Args:
            *targets: URIs, files and folders.
            dry_run: Only list what would go.
        """
        from research.library import removal

        named = [str(target) for target in targets if checked(str(target), "source")]
        return removal.forget(self._resources, named, dry_run=dry_run)

    def merge(self, one: str, other: str, *, undo: bool = False) -> list[Change]:
        """Say that two names are one entity. Returns the beliefs that this changed.

        Args:
            one: A name.
            other: Another name for the same thing.
            undo: Say instead that they are not the same.
        """
        self._graph.exists()
        began = self._graph.clock()
        entities.rule(self._graph, checked(one, "name"), checked(other, "name"), merged=not undo)
        self._memory.decide()
        return facts.changes(self._graph, began)

    def export(self, path: str | Path) -> "Exported":
        """Write the graph, with all its history and sessions, as JSON Lines.

        Args:
            path: The file to write. It is compressed if its name ends in .gz.
        """
        from kg import archive

        return archive.export(self._graph, Path(path), self._resources.progress.bar)

    def import_(self, path: str | Path) -> "Imported":
        """Load an export into a new graph, or bring an earlier copy of it up to date.

        Args:
            path: A file that `export` wrote, in this release or an earlier one.
        """
        from kg import archive

        models, bar = self._resources.models, self._resources.progress.bar
        done = archive.restore(self._graph, Path(path), lambda texts: models.embed(texts).tolist(), bar)
        if done.new and clock.is_ahead(self._graph.clock()):
            moved = clock.rewind(self._graph)
            self._resources.progress.say(f"{moved:,} records were dated in the future, and are now dated today.")
            settle.settle(self._graph)
        return done

    def reindex(self) -> "Reindexed":
        """Embed the graph again with the model that `embedder` names. If it is cut short, call it again."""
        from kg.store import reindexing

        models, bar = self._resources.models, self._resources.progress.bar
        return reindexing.reindex(self._graph, lambda texts: models.embed(texts).tolist(), bar)

    def graphs(self) -> list[GraphSummary]:
        """Every graph in the database."""
        return self._graph.neighbours()

    def drop_graph(self, name: str) -> None:
        """Delete a graph with all its history, and its reports and backups in the home.

        Args:
            name: The graph's name, as `graphs` gives it.
        """
        from research.library import removal

        removal.drop(self._resources, name)

    @located
    def research(
        self,
        question: str,
        *,
        docs: Paths = (),
        urls: Sequence[str] = (),
        sources: Sequence[str] | None = None,
        preset: PresetName = "balanced",
        max_rounds: int | None = None,
        budget: float | None = None,
        as_of: Day = None,
        since: Day = None,
        until: Day = None,
        constraints: Sequence[str] = (),
        playbook: str | Path | None = None,
        forever: bool = False,
        approve: bool = False,
        out: str | Path | None = None,
        out_dir: str | Path | None = None,
        user: User | None = None,
        take_up: bool = False,
        workspace: str | Path | None = None,
        run: Sequence[str] = (),
    ) -> Research:
        """Research a question and write a cited report.

        Args:
            question: What to find out. It may have several parts.
            docs: Files and folders to research in.
            urls: Pages to research in.
            sources: The outside sources to search, by name; "graph" stands for all that is stored. By default they are
                the usual ones, or none if `docs`, `urls` or `workspace` is given: then only those are cited or shown to
                a model.
            preset: How far to go: "fast", "balanced" or "deep".
            max_rounds: The most rounds of searching. By default, the preset's.
            budget: The most to spend, in US dollars. By default, the setting `budget`.
            as_of: Report on how things stood on this date. By default, today.
            since: Use only work published on or after this date. Undated work is kept.
            until: Use only work published on or before this date.
            constraints: Conditions on the answer, in plain words.
            playbook: The name of a playbook that ships with knowhen, or the path of your own.
            forever: Go on, keeping the report current, until `user.between_rounds` says to stop or a limit is met.
            approve: Ask `user` before each plan and each outward action.
            out: The report's file. Its ending chooses the format. By default, a Markdown file in the home.
            out_dir: A folder for the report with its findings, hypotheses, sources and rounds.
            user: Whom to ask. By default nobody is asked, and each choice takes its default.
            take_up: Resume an unfinished session that was started in just this way, if there is one.
            workspace: A folder to experiment on. It is copied into a sandbox, and never changed.
            run: Commands to run in that copy. Their output is evidence.
        """
        from research.loop.experimenter import prepared

        question, settings = checked(question, "question"), self._resources.settings
        if preset not in PRESETS:
            raise UsageError(f"There is no preset {preset!r}. Use {', '.join(PRESETS)}.")
        if approve and user is None:
            raise UsageError("Approval needs someone to ask. Run it in a terminal, without --yes.")
        addresses = page_addresses([urls] if isinstance(urls, str) else urls)
        named = None if sources is None else [n.strip() for n in ([sources] if isinstance(sources, str) else sources)]
        experiments = prepared(self._resources, workspace, run)
        options = Options(
            mind="claude" if settings.uses_claude else "local",
            own_model=settings.uses_claude and settings.model_url is not None,
            docs=existing(docs) + experiments.readmes,
            workspace=experiments.folder,
            run=experiments.commands,
            urls=tuple(addresses),
            guarded_urls=tuple(url for url in addresses if addresses[url] != url),
            sources=sessions.outside_sources(self._resources, named, own=bool(docs or urls or workspace)),
            whole_graph=sessions.WHOLE_GRAPH in (named or ()),
            preset=preset,
            max_rounds=checked_rounds(max_rounds),
            budget=checked_budget(budget, settings.budget),
            as_of=when_of(as_of).as_of,
            since=when_of(since).as_of,
            until=when_of(until).as_of,
            allow_domains=settings.allow_domains,
            block_domains=settings.block_domains,
            constraints=tuple(checked(constraint, "constraint") for constraint in constraints),
            playbook=None if playbook is None else definition.load(playbook),
            forever=forever,
            approve=approve,
            out=destination(out, folder=False),
            out_dir=destination(out_dir, folder=True),
        )
        return self._run(sessions.begin(self._resources, question, options, take_up=take_up), options, user, addresses)

    @located
    def resume(
        self,
        session: str | None = None,
        *,
        max_rounds: int | None = None,
        budget: float | None = None,
        user: User | None = None,
    ) -> Research:
        """Go on with a session. One that ended by itself or at a limit goes on only if given a new limit.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
            max_rounds: A new limit on its rounds, counting those already made.
            budget: A new limit in US dollars, counting what is already spent.
            user: Whom to ask. A session that was started with `approve` needs one.
        """
        return sessions.resume(self._resources, session, max_rounds, budget, user)

    @located
    def refresh(
        self, session: str | None = None, *, budget: float | None = None, user: User | None = None
    ) -> Refreshed:
        """Check a session's sources again, and rewrite its report if anything that it rests on has changed.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
            budget: A new limit in US dollars. What this pays counts against the session's budget.
            user: Whom to ask. A session that was started with `approve` needs one.
        """
        return sessions.refresh(self._resources, session, budget, user)

    def rerun(self, session: str | None = None, *, user: User | None = None) -> "Rerun":
        """Repeat a session's experiments on its workspace as it is now, and bring the report up to date.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
            user: Whom to ask. A session that was started with `approve` needs one.
        """
        return sessions.rerun(self._resources, session, user)

    def sessions(self) -> list[SessionSummary]:
        """Every session of the graph, newest first."""
        return sessions.summaries(self._graph) if self._graph.exists() else []

    def status(self, session: str | None = None) -> "Status":
        """Progress by question and hypothesis, and what was spent. It works while the session runs.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
        """
        return sessions.status(self._graph, session)

    def log(self, session: str | None = None) -> list[Action]:
        """All that a session did outside the graph, oldest first.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
        """
        return Journal(self._graph, sessions.find(self._graph, session)[0].id).entries(Action)

    def report(
        self,
        session: str | None = None,
        *,
        format: "Format" = "md",
        out_dir: str | Path | None = None,
        full_paths: bool = False,
    ) -> str:
        """A session's latest report.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
            format: "md", "html", "json", "bibtex" or "csv".
            out_dir: Also write it to this folder, with its findings, hypotheses, sources and rounds.
            full_paths: Show the user's files by their whole paths, and not only by their names.
        """
        from research.report import files

        if format not in ("md", "html", "json", "bibtex", "csv"):
            raise UsageError(f"There is no format {format!r}. Use md, html, json, bibtex or csv.")
        report = sessions.report_of(self._graph, session)
        if folder := destination(out_dir, folder=True):
            outputs, trail = self._resources.outputs, Journal(self._graph, report.session)
            outputs.check(files.folder_files(folder))
            files.write_folder(outputs, Path(folder), trail, report, self._memory.embed, full_paths=full_paths)
        return files.render(self._graph, report, self._memory.embed, format, full_paths=full_paths)

    def evaluate(self, session: str | None = None) -> "Scores":
        """The RACE and FACT scores of a session's latest report.

        Args:
            session: A session's id, or the start of it. By default, the newest session.
        """
        import evaluation

        report = sessions.report_of(self._graph, session)
        return evaluation.score(self._graph.within(report.scope), report, self._memory.embed)

    def gaps(self, limit: int = 10) -> list[Gap]:
        """What is missing or in doubt.

        Args:
            limit: The most gaps of each kind.
        """
        if limit < 1:
            raise UsageError(f"The limit is {limit}. Ask for at least 1.")
        return gaps.of_graph(self._graph, limit) if self._graph.exists() else []

    def _run(
        self, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
    ) -> Research:
        """The MCP server overrides this, to learn a session's id before it ends."""
        return sessions.run(self._resources, session, options, user, logins)

    @property
    def _graph(self) -> Graph:
        return self._resources.graph

    @property
    def _memory(self) -> Memory:
        return self._resources.memory

    def _query(self, text: str, k: int, mode: Mode) -> SearchQuery | None:
        text = checked(text, "query")
        if not 1 <= k <= MOST_RESULTS:
            raise UsageError(f"k is {k}. Ask for 1 to {MOST_RESULTS} results.")
        if mode not in ("hybrid", "semantic", "bm25", "graph"):
            raise UsageError(f"There is no mode {mode!r}. Use hybrid, semantic, bm25 or graph.")
        if not self._graph.exists():
            return None
        return SearchQuery(text) if mode == "bm25" else self._memory.query(text)
