"""The citation check of a draft. A sentence that its quotes do not bear out is rewritten, marked or dropped."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from kg import passages
from kg.names import keywords
from kg.records import Excerpt, Fact
from kg.trail import Block, Draft, Sentence
from research.answers.particulars import unbacked_value
from research.answers.support import supported
from research.language import reading
from research.memory import Memory
from research.minds.protocol import Dossier

Reword = Callable[[str, Sequence[str], str], str | None]

_GAP = Sentence(text="Unknown")


def check(draft: Draft, dossier: Dossier, memory: Memory, reword: Reword | None) -> tuple[Draft, str]:
    """The draft as it may be published, and a line on what the check did."""
    checker = _Checker(dossier.facts, memory, draft)
    claims = [s for s in dict.fromkeys(draft.sentences()) if s.facts]
    problems = checker.problems(claims)
    rewritten = {
        sentence: sentence.model_copy(update={"text": text})
        for sentence, problem in problems.items()
        if reword and (text := reword(sentence.text, checker.quotes(sentence), problem))
    }
    still = checker.problems(list(rewritten.values()))
    replacements: dict[Sentence, Sentence | None] = {}
    counts = Counter({"passed": len(claims) - len(problems)})
    for sentence in problems:
        if sentence in rewritten and rewritten[sentence] not in still:
            outcome, replacements[sentence] = "rewritten", rewritten[sentence]
        elif checker.wrong_figure(sentence) or "contradict" in problems[sentence]:
            outcome, replacements[sentence] = "dropped", None
        else:
            outcome, replacements[sentence] = "marked ?", sentence.model_copy(update={"doubtful": True})
        counts[outcome] += 1
    sections = [
        section.model_copy(update={"blocks": blocks})
        for section in draft.sections
        if (blocks := tuple(b for block in section.blocks if (b := _mended(block, replacements)).rows))
    ]
    line = ", ".join(f"{number} {outcome}" for outcome, number in counts.items()) + "."
    return draft.model_copy(update={"sections": tuple(sections)}), line


def _mended(block: Block, replacements: Mapping[Sentence, Sentence | None]) -> Block:
    """A table keeps its shape."""
    rows = [[replacements.get(sentence, sentence) for sentence in row] for row in block.rows]
    kept = [tuple(s or _GAP for s in row if s or block.kind == "table") for row in rows]
    return block.model_copy(update={"rows": tuple(row for row in kept if row)})


class _Checker:
    def __init__(self, facts: Mapping[str, Fact], memory: Memory, draft: Draft) -> None:
        self._facts, self._models = facts, memory.models
        ids = [evidence.passage for id in draft.cited() for evidence in facts[id].evidence]
        self._excerpts: dict[str, Excerpt] = {one.id: one for one in passages.by_id(memory.graph, ids)}

    def quotes(self, sentence: Sentence) -> list[str]:
        """Each quote under its title and headings, which say what "it" or "we" is."""
        return [
            ": ".join(filter(None, [e.title, *e.section[-1:], self._excerpts[e.passage].passage.lead, e.quote]))
            for id in sentence.facts
            for e in self._facts[id].evidence
        ]

    def wrong_figure(self, sentence: Sentence) -> str | None:
        dates = [f"{e.published}." for id in sentence.facts for e in self._facts[id].evidence if e.published]
        return unbacked_value(sentence.text, "\n".join([*self.quotes(sentence), *dates]))

    def problems(self, sentences: Sequence[Sentence]) -> dict[Sentence, str]:
        """An inference is shown as one, so only its premises need to exist."""
        open_ = [sentence for sentence in sentences if not sentence.inference and not self._is_extract(sentence)]
        # The entailment model reads English. Elsewhere only the figures can be checked.
        foreign = [sentence for sentence in open_ if not _is_latin(" ".join([sentence.text, *self.quotes(sentence)]))]
        found = {s: f"no quote gives {figure!r}" for s in foreign if (figure := self.wrong_figure(s))}
        english = [sentence for sentence in open_ if sentence not in foreign]
        verdicts = supported([(sentence.text, self.quotes(sentence)) for sentence in english], self._models)
        return found | {s: verdict.reason for s, verdict in zip(english, verdicts, strict=True) if not verdict.holds}

    def _is_extract(self, sentence: Sentence) -> bool:
        """Whether it is a cited quote itself, or what the reading rules make of one when they are run again."""
        for evidence in (e for id in sentence.facts for e in self._facts[id].evidence):
            excerpt = self._excerpts[evidence.passage]
            if sentence.text == evidence.quote or any(
                f": {found.statement.text}".removesuffix(".").endswith(f": {sentence.text}".removesuffix("."))
                and excerpt.passage.text[found.start : found.end] == evidence.quote
                for found in reading.read(excerpt)
            ):
                return True
        return False


def _is_latin(text: str) -> bool:
    found = keywords(text)
    return 5 * sum(not word.isascii() for word in found) <= len(found)
