"""The citation check of a draft. A sentence that its quotes do not bear out is rewritten, marked or dropped."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from kg import passages
from kg.names import keywords
from kg.records import Excerpt, Fact
from kg.text.figures import unbacked_figure
from kg.trail import Block, Draft, Section, Sentence
from research.answers.support import supported
from research.language.extracts import is_extract
from research.language.particulars import unbacked_names
from research.memory import Memory
from research.minds.protocol import Dossier
from research.threads import side_by_side

Reword = Callable[[str, Sequence[str], str], str | None]

_GAP = Sentence(text="—")
_LONGEST_LABEL = 5
_REWORDED_AT_ONCE = 4


def check(draft: Draft, dossier: Dossier, memory: Memory, reword: Reword | None) -> tuple[Draft, dict[str, int]]:
    """The draft as it may be published, and how many sentences met each fate.

    `reword` is given when a model wrote the draft. Then nothing but a table's labels may stand without a citation.
    """
    checker = _Checker(dossier.facts, memory, draft)
    claims = [s for s in dict.fromkeys(draft.sentences()) if s.facts]
    problems = checker.problems(claims)
    open_ = [sentence for sentence in problems if not sentence.inference]
    texts = (
        side_by_side(lambda s: reword(s.text, checker.quotes(s), problems[s]), open_, _REWORDED_AT_ONCE)
        if reword
        else [None] * len(open_)
    )
    rewritten = {s: s.model_copy(update={"text": text}) for s, text in zip(open_, texts, strict=True) if text}
    still = checker.problems(list(rewritten.values()))
    replacements: dict[Sentence, Sentence | None] = dict.fromkeys(_uncited(draft) if reword else ())
    counts = Counter({"passed": len(claims) - len(problems), "rewritten": 0, "marked": 0, "dropped": len(replacements)})
    for sentence, problem in problems.items():
        if sentence in rewritten and rewritten[sentence] not in still:
            outcome, replacements[sentence] = "rewritten", rewritten[sentence]
        elif not sentence.inference and (checker.wrong_figure(sentence) or "contradict" in problem):
            outcome, replacements[sentence] = "dropped", None
        else:
            outcome, replacements[sentence] = "marked", sentence.model_copy(update={"doubtful": True})
        counts[outcome] += 1
    sections = [_mended(section, replacements) for section in draft.sections]
    kept = [new for old, new in zip(draft.sections, sections, strict=True) if new.blocks or not old.blocks]
    answered = {question for section in kept for question in section.questions}
    lost = [question for section in sections for question in section.questions if question not in answered]
    return Draft(sections=tuple(kept), unknown=tuple(dict.fromkeys([*draft.unknown, *lost]))), dict(counts)


def _uncited(draft: Draft) -> list[Sentence]:
    """What states something and cites nothing. A table's label may name a thing, but not make a claim of it."""
    return [
        sentence
        for section in draft.sections
        for block in section.blocks
        for r, row in enumerate(block.rows)
        for c, sentence in enumerate(row)
        if not (sentence.facts or sentence.remark)
        and keywords(sentence.text)
        and not (block.kind == "table" and not (r and c) and _is_label(sentence.text))
    ]


def _is_label(text: str) -> bool:
    said = [word for word in text.split() if keywords(word)]
    return len(said) <= _LONGEST_LABEL and not (len(said) > 2 and text.endswith((".", "!"))) and "。" not in text


def _mended(section: Section, replacements: Mapping[Sentence, Sentence | None]) -> Section:
    blocks = []
    for block in section.blocks:
        rows = [[replacements.get(sentence, sentence) for sentence in row] for row in block.rows]
        # A table keeps its shape.
        kept = [tuple(s or _GAP for s in row if s or block.kind == "table") for row in rows]
        mended = block.model_copy(update={"rows": tuple(row for row in kept if row)})
        if mended.rows and (_cites(mended) or not _cites(block)):
            blocks.append(mended)
    return section.model_copy(update={"blocks": tuple(blocks)})


def _cites(block: Block) -> bool:
    return any(sentence.facts for row in block.rows for sentence in row)


class _Checker:
    def __init__(self, facts: Mapping[str, Fact], memory: Memory, draft: Draft) -> None:
        self._facts, self._models = facts, memory.models
        ids = [evidence.passage for id in draft.cited() for evidence in facts[id].evidence]
        self._excerpts: dict[str, Excerpt] = {one.id: one for one in passages.by_id(memory.graph, ids)}
        tables = [block for section in draft.sections for block in section.blocks if block.kind == "table"]
        self._row_labels = {cell: row[0].text for table in tables for row in table.rows[1:] for cell in row[1:]}

    def quotes(self, sentence: Sentence) -> list[str]:
        """Each quote under its title and headings, which say what "it" or "we" is."""
        return [
            ": ".join(filter(None, [e.title, *e.section[-1:], self._excerpts[e.passage].passage.lead, e.quote]))
            for id in sentence.facts
            for e in self._facts[id].evidence
        ]

    def wrong_figure(self, sentence: Sentence) -> str | None:
        dates = [f"{e.published}." for id in sentence.facts for e in self._facts[id].evidence if e.published]
        return unbacked_figure(sentence.text, "\n".join([*self.quotes(sentence), *dates]))

    def problems(self, sentences: Sequence[Sentence]) -> dict[Sentence, str]:
        open_ = [sentence for sentence in sentences if not self._is_extract(sentence)]
        by_code = [s for s in open_ if s.inference or self._is_foreign(s) or self._is_value(s)]
        found = {s: problem for s in by_code if (problem := self._unbacked(s))}
        rest = [sentence for sentence in open_ if sentence not in by_code]
        verdicts = supported([(sentence.text, self.quotes(sentence)) for sentence in rest], self._models)
        return found | {s: verdict.reason for s, verdict in zip(rest, verdicts, strict=True) if not verdict.holds}

    def _unbacked(self, sentence: Sentence) -> str | None:
        """An inference goes beyond its premises, but may bring in no figure or name of its own."""
        if figure := self.wrong_figure(sentence):
            return f"no quote gives {figure!r}"
        if self._is_foreign(sentence):
            return None
        evidence = "\n".join([*self.quotes(sentence), *(self._facts[id].text for id in sentence.facts)])
        strangers = unbacked_names(f"{self._row_labels.get(sentence, '')}; {sentence.text}", evidence)
        return f"no quote names {strangers[0]!r}" if strangers else None

    def _is_foreign(self, sentence: Sentence) -> bool:
        """The entailment model reads English. Elsewhere only the figures can be checked."""
        return not all(map(_is_latin, (sentence.text, " ".join(self.quotes(sentence)))))

    def _is_value(self, sentence: Sentence) -> bool:
        """A cell that only gives a figure or a name in its quotes' words is no sentence for the model to judge."""
        text = sentence.text
        in_their_words = set(keywords(text)) <= set(keywords(" ".join(self.quotes(sentence))))
        is_particular = any(map(str.isdigit, text)) or (text.istitle() and " " in text)
        return sentence in self._row_labels and is_particular and in_their_words and _is_label(text)

    def _is_extract(self, sentence: Sentence) -> bool:
        """Whether it is a cited quote itself, or what the reading rules make of one when they are run again."""
        quotes = (evidence for id in sentence.facts for evidence in self._facts[id].evidence)
        return any(is_extract(sentence.text, evidence, self._excerpts[evidence.passage]) for evidence in quotes)


def _is_latin(text: str) -> bool:
    found = keywords(text)
    return 5 * sum(not word.isascii() for word in found) <= len(found)
