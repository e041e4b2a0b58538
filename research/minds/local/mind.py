"""The local mind: small models and rules. It extracts and never invents, costs nothing and sends nothing out."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kg.records import Excerpt, Reading, Relation, Statement
from kg.store.slot_values import Judgement, Sighting
from kg.store.slots import LOCAL, Fill, Slot
from kg.trail import Brief, Draft, Hypothesis, Plan, Review
from research.experiments.steps import Move, Notebook, Step
from research.language import questions, reading, relations
from research.minds.local import briefing, planning, shortlist, writing
from research.minds.local.judge import judge
from research.minds.local.reader import read_sides, read_values
from research.minds.protocol import Dossier, Extract, Gathered, Situation, SlotSearch, SpecialistCard, Worded
from research.models import Models
from research.models.relevance import Relevance


class LocalMind:
    reader = LOCAL
    reads_whole_passages = False
    noticer = None
    generative = False

    def __init__(self, models: Models) -> None:
        self._models, self._relevance = models, Relevance(models)
        self.dropped: Counter[str] = Counter()

    def slot(self, question: str, near: Sequence[Slot]) -> Slot:
        return next((one for one in near if questions.ask_the_same(question, one.question)), questions.slot(question))

    def choose(self, search: SlotSearch) -> Iterator[Sequence[Extract]]:
        return shortlist.choose(search, self._models, self._relevance)

    def answer(self, slot: Slot, extracts: Sequence[Extract], known: Sequence[Sighting]) -> list[list[Fill]]:
        return (read_sides if slot.shape == "yes_no" else read_values)(slot, extracts, self._models)

    def judge(self, slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
        return judge(slot, sightings)

    def brief(self, question: str, constraints: Sequence[str]) -> Brief:
        return briefing.brief(question, constraints)

    def plan(self, situation: Situation) -> Plan:
        return planning.plan(situation)

    def read(self, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        return [reading.read(excerpt) for excerpt in excerpts]

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        return [relations.compare(a, b) for a, b in pairs]

    def hypothesise(self, dossier: Dossier) -> list[Hypothesis]:
        return planning.hypothesise(dossier)

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft:
        """The same findings always give the same draft, so a review can help only through more research."""
        return writing.write(dossier, self._models)

    def review(self, dossier: Dossier, draft: Draft) -> Review:
        """The loop does not ask for this, since the report's scores say more. It only counts the parts answered."""
        answered = {text for section in draft.sections for text in section.questions}
        missed = [question.text for question in dossier.brief.questions if question.text not in answered]
        score = 10 - round(5 * len(missed) / len(dossier.brief.questions))
        return Review(score=score, notes=tuple(f"Nothing answers “{text}”" for text in missed))

    def experiment(self, notebook: Notebook) -> Move:
        """Rules can write no script and mend none, so they only have the code analysed."""
        if notebook.trouble or any(entry.step.action == "analyze_code" for entry in notebook.entries):
            return Move()
        return Move(steps=(Step("analyze_code", purpose=notebook.question),))

    # The remaining steps take a language model, or money. Each gives the answer that means "not done".

    def reword(self, sentence: str, quotes: Sequence[str], problem: str) -> None:
        return None

    def can_gather(self, brief: Brief, excerpts: Sequence[Excerpt]) -> bool:
        return False

    def gather(self, brief: Brief, questions: Sequence[str], excerpts: Sequence[Excerpt]) -> Gathered:
        return Gathered(findings=[], unread=list(excerpts), error=None)

    def specialise(self, card: SpecialistCard, dossier: Dossier, handed: Sequence[str]) -> Worded:
        return Worded()

    def web_search(self) -> None:
        return None

    def begin_round(self) -> None:
        pass

    def begin_report(self) -> None:
        pass

    def close(self) -> None:
        pass
