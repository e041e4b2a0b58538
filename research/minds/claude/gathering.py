"""Reading whole documents once, for all the questions of a brief."""

from collections.abc import Sequence

from kg.errors import BudgetError, ModelError
from kg.records import Excerpt, Reading, Statement
from kg.text.figures import unbacked_figure
from kg.trail import Brief
from research.language.proper_names import names
from research.minds.claude import documents
from research.minds.claude.asker import Asker, in_parallel
from research.minds.claude.grounding import echoes
from research.minds.claude.material import clip, size
from research.minds.claude.messages import Json, plain
from research.minds.claude.planning import aim
from research.minds.protocol import Finding, Gathered, nearest


class Gatherer:
    def __init__(self, asker: Asker, brief: Brief, questions: Sequence[str]) -> None:
        self._asker = asker
        self._asked = {f"Q{n}": text for n, text in enumerate(questions, 1)}
        room = asker.room("gather")
        listed = [{"id": label, "text": clip(text, 400)} for label, text in self._asked.items()]
        self._material = aim(brief, room) | {"questions": listed}
        self._room = room - size(self._material)

    def batches(self, excerpts: Sequence[Excerpt]) -> list[list[Excerpt]]:
        """The passages of each request that reading them all would take."""
        return documents.batches(documents.in_order(excerpts), self._room)

    def gather(self, batches: Sequence[Sequence[Excerpt]]) -> Gathered:
        """A request that fails takes only its own passages with it."""
        errors: list[BudgetError | ModelError] = []

        def one(batch: Sequence[Excerpt]) -> dict[Excerpt, list[Finding]]:
            try:
                return self._asker.divide(batch, self._read, lambda _excerpt, why: self._asker.say(why))
            except (BudgetError, ModelError) as error:
                errors.append(error)
                return {}

        read = {excerpt: found for answers in in_parallel(one, batches) for excerpt, found in answers.items()}
        unread = [excerpt for batch in batches for excerpt in batch if excerpt not in read]
        return Gathered([finding for found in read.values() for finding in found], unread, next(iter(errors), None))

    def _read(self, batch: Sequence[Excerpt]) -> dict[Excerpt, list[Finding]]:
        shown = documents.Labelled(batch, self._room)
        reply = self._asker.ask("gather", self._material | {"documents": shown.documents()}, divisible=len(batch) > 1)
        found: dict[Excerpt, list[Finding]] = {excerpt: [] for excerpt in batch}
        for claimed in reply["findings"]:
            if finding := self._checked(claimed, shown):
                found[finding.excerpt].append(finding)
        return found

    def _checked(self, claimed: Json, shown: documents.Labelled) -> Finding | None:
        if not (place := shown.find(claimed["passage"], claimed["quote"])):
            self._asker.drop("invented quotes")
            return None
        excerpt, start, end = place
        text, grounds, quote = (
            plain(claimed["text"], 1_000),
            documents.grounds(excerpt),
            excerpt.passage.text[start:end],
        )
        if unbacked_figure(text, grounds) or not echoes(text, quote, grounds):
            # The quote is real and was found to matter, so only the wording is given up.
            self._asker.drop("unsupported wordings")
            text = plain(quote, 1_000)
        subject = plain(claimed["subject"], 120)
        statement = Statement(text, subject=subject, entities=tuple(names(text)[:12]), hedged=claimed["hedged"])
        served = tuple(self._asked[label] for label in dict.fromkeys(claimed["questions"]) if label in self._asked)
        served = served or (nearest(text, list(self._asked.values())),)
        return Finding(excerpt, Reading(statement, start, end), served, claimed["central"])
