"""The citation check of a draft. A sentence that its quotes do not bear out is rewritten, marked or dropped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import product

from kg.records import Evidence, Excerpt
from kg.store import passages
from kg.text.dates import spell_date
from kg.text.figures import unbacked_date, unbacked_figure
from kg.text.values import dates
from kg.text.words import is_web, keywords, mentions, script, words
from kg.trail import Block, Draft, Section, Sentence
from research.answers.support import supported
from research.ingest import Memory
from research.language.checks import follows, is_extract, is_label, is_quotation, lasts, significant, unbacked_names
from research.language.grammar import main_clause
from research.language.periods import with_dates
from research.language.proper_names import is_personal, names
from research.language.vocabulary import PREPOSITIONS, verb
from research.minds.protocol import Dossier, Reword
from research.report import caveats
from research.threads import side_by_side

_GAP = Sentence(text="—")
_AT_ONCE = 8
_LONGEST_HEADING = 10
_MOST_NAMING = 3
_AS_OF = "as of "
_DIRECTIONS = frozenset({"up", "down", "plus", "minus", "cut"})


def check(draft: Draft, dossier: Dossier, memory: Memory, reword: Reword | None) -> tuple[Draft, dict[str, int]]:
    """The draft as it may be published, and how many sentences met each fate.

    `reword` is given when a model wrote the draft. Then nothing but a table's labels may stand without a citation.
    """
    checker = _Checker(dossier, memory, draft)
    rescued = {s: other for s in draft.sentences() if reword and (other := checker.rescued(s))}
    if rescued:
        draft = draft.model_copy(update={"sections": tuple(_mended(section, rescued) for section in draft.sections)})
        checker = _Checker(dossier, memory, draft)
    claims = [s for s in dict.fromkeys(draft.sentences()) if s.facts]
    replacements: dict[Sentence, Sentence | None] = dict.fromkeys(_uncited(draft) if reword else ())
    counts = Counter({"passed": len(claims), "rewritten": 0, "marked": 0, "dropped": len(replacements)})
    problems = checker.problems(claims)
    dated = (new for old, new in rescued.items() if new.facts != old.facts)
    problems |= {s: "its date was found in another quote" for s in dated if s not in problems}
    open_ = list(problems)
    texts = (
        side_by_side(lambda s: reword(s.text, checker.in_context(s), checker.placed(s, problems[s])), open_, _AT_ONCE)
        if reword
        else [None] * len(open_)
    )
    answers = {s: s.model_copy(update={"text": text}) for s, text in zip(open_, texts, strict=True) if text}
    upheld = {s for s, answer in answers.items() if answer == s and checker.may_be_upheld(s)}
    rewritten = {s: answer for s, answer in answers.items() if answer != s}
    still = checker.problems(list(rewritten.values()))
    if reword:
        again = list(filter(checker.may_be_upheld, still))
        verdicts = side_by_side(
            lambda s: reword(s.text, checker.in_context(s), checker.placed(s, still[s])), again, _AT_ONCE
        )
        confirmed = {s for s, text in zip(again, verdicts, strict=True) if text == s.text}
        still = {s: problem for s, problem in still.items() if s not in confirmed}
    for sentence, problem in problems.items():
        if sentence in upheld:
            continue
        if sentence in rewritten and rewritten[sentence] not in still:
            outcome, replacements[sentence] = "rewritten", rewritten[sentence]
        elif not sentence.inference and (checker.wrong_figure(sentence) or "contradict" in problem):
            outcome, replacements[sentence] = "dropped", None
        else:
            outcome, replacements[sentence] = "marked", sentence.model_copy(update={"doubtful": True})
        counts[outcome] += 1
        counts["passed"] -= 1
    sections = [_mended(section, replacements) for section in draft.sections]
    if reword:
        for flag, find in (("history", caveats.histories), ("impartial", caveats.impartial)):
            found = find(Draft(sections=tuple(sections)), dossier, reword, _AT_ONCE)
            sections = [_mended(one, {s: s.model_copy(update={flag: True}) for s in found}) for one in sections]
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
        and not (block.kind == "table" and not (r and c) and is_label(sentence.text))
        and not (block.kind == "table" and not r and _is_heading(sentence.text))
    ]


def _is_heading(text: str) -> bool:
    """A column's name may be long, as long as it is no clause."""
    return len(text.split()) <= _LONGEST_HEADING and not text.endswith((".", "!", "。")) and not main_clause(text)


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
    def __init__(self, dossier: Dossier, memory: Memory, draft: Draft) -> None:
        self._facts, self._models, self._question = dossier.facts, memory.models, dossier.brief.question
        self._cited, self._shown = draft.cited(), dossier.surroundings.sentences
        rows = (row for section in draft.sections for block in section.blocks for row in block.rows)
        self._rows = {one: row for row in rows for one in row}
        lists = (block.rows for section in draft.sections for block in section.blocks if block.kind == "list")
        self._beside = {
            one: (before, after)
            for items in lists
            for before, item, after in zip(items, items[1:], items[2:], strict=False)
            for one in item
        }
        self._now = [date.today().isoformat(), *filter(None, [dossier.as_of])]
        ids = [evidence.passage for id in draft.cited() for evidence in self._facts[id].evidence]
        self._excerpts: dict[str, Excerpt] = {one.id: one for one in passages.by_id(memory.graph, ids)}
        self._people = sorted(filter(is_personal, {one for id in draft.cited() for one in names(self._facts[id].text)}))
        newest = max(filter(None, (one.published for one in dossier.read_through)), default=None)
        read = f"All {len(dossier.read_through)} documents were read, and only what bears on the question is cited."
        self._library = [f"{read} The newest is of {spell_date(newest)}."] if newest else []
        self._values = {
            entry.fact.id: {one.fill.value for one in entry.sightings if not one.fill.inferred}
            for some in dossier.slots.values()
            for filled in some
            for entry in filled.entries
        }
        tables = [block.rows for section in draft.sections for block in section.blocks if block.kind == "table"]
        self._labels = {
            cell: (row[0].text, column.text)
            for rows in tables
            for row in rows[1:]
            for column, cell in zip(rows[0][1:], row[1:], strict=False)
        }

    def quotes(self, sentence: Sentence) -> list[str]:
        """Each quote under its title and headings, which say what "it" or "we" is."""
        return [self._headed(e, e.title, e.quote) for id in sentence.facts for e in self._facts[id].evidence]

    def dated(self, sentence: Sentence) -> list[str]:
        """The same with each source's date, and with the dates that follow from it spelled out."""
        return [self._dated(e) for id in sentence.facts for e in self._facts[id].evidence]

    def in_context(self, sentence: Sentence) -> list[str]:
        """The same, then the passages in which they stand, their addresses, and the full names of those named.

        Last come the quotes of the rest of its paragraph or item, which a label or a word like "again" may rest on.
        """
        own = [self._facts[id].evidence[0] for id in sentence.facts]
        around = [self._excerpts[one.passage].passage.text for one in own]
        around += [f"The address of a source is {one.uri}" for one in own if is_web(one.uri)]
        around += self._library * sentence.inference + self._naming(sentence)
        said = set(words(sentence.text))
        if named := [name for name in self._people if not said.isdisjoint(significant(name))]:
            around.append(f"The report's other sources name {'; '.join(named)}")
        around += [quote for other in self._rows.get(sentence, ()) if other != sentence for quote in self.dated(other)]
        return [*self.dated(sentence), *(f"Context: {text}" for text in dict.fromkeys(around))]

    def _naming(self, sentence: Sentence) -> list[str]:
        """Where its documents give a name that its quotes lack. A publisher, whom they call "we", is named once."""
        uris = {one.uri for id in sentence.facts for one in self._facts[id].evidence}
        said = [one.statement.sentence for at, some in self._shown.items() if at.uri in uris for one in some.values()]
        strangers = unbacked_names(sentence.text, "\n".join(self.dated(sentence)))
        naming = ([text for text in said if mentions(text, name)][:_MOST_NAMING] for name in strangers)
        return [f"Elsewhere the same document says: {text}" for some in naming for text in some]

    def placed(self, sentence: Sentence, problem: str) -> str:
        if sentence.inference:
            problem = f"{problem}; it is an inference, made on {spell_date(self._now[0])}"
        elif not self.may_be_upheld(sentence):
            problem = f"{problem}, so it cannot stand as it is: mend that figure or leave it out"
        if sentence not in self._labels:
            return problem
        return "{}; it is the cell in the row {!r} and the column {!r}".format(problem, *self._labels[sentence])

    def wrong_figure(self, sentence: Sentence) -> str | None:
        """An inference may bring in a figure only if it can be worked out from the premises."""
        return self._unbacked_figure(sentence, worked_out=sentence.inference)

    def may_be_upheld(self, sentence: Sentence) -> bool:
        """Claude may overrule the entailment model, redo a sum, and tell that "0.25-point" is "1/4 percentage point".

        It may never overrule code's word that a number given as a source's is in no quote.
        """
        return sentence.inference or not self._unbacked_figure(sentence, worked_out=False, loosely=True)

    def rescued(self, sentence: Sentence) -> Sentence | None:
        """A sentence with a figure that its quotes lack, in a form in which it may yet pass.

        It is an inference if code can work the figure out, or if that is in words, as a count or a paraphrase is.
        """
        figure = sentence.facts and self.wrong_figure(sentence)
        if not figure:
            return None
        as_inference = sentence.model_copy(update={"inference": True})
        is_reasoned = not (dates(figure) or any(map(str.isdigit, figure))) or not self._unbacked(as_inference)
        return self._backed(sentence) or (as_inference if is_reasoned else self._bridged(sentence, figure))

    def _bridged(self, sentence: Sentence, figure: str) -> Sentence | None:
        """A length of time in a list, such as a pause, may run from a fact of the item before to one of the next."""
        before, after = ([id for one in item for id in one.facts] for item in self._beside.get(sentence, ((), ())))
        for ends in product(reversed(before), after):
            days = [spell_date(day) for id in ends if (day := self._facts[id].evidence[0].published)]
            if lasts(figure, sentence.text, days):
                facts = tuple(dict.fromkeys((*sentence.facts, *ends)))
                return sentence.model_copy(update={"facts": facts, "inference": True})
        return None

    def _backed(self, sentence: Sentence) -> Sentence | None:
        """It with the facts that give the dates which its own lack, if the report cites such facts elsewhere.

        A writer seldom cites the ends of a period. Of several facts, that with most of the sentence's words is taken.
        A vague date in an inference was probably worked out, and a fact that happens to fall in it is no premise.
        """
        figure = self.wrong_figure(sentence) or ""
        if not any(not sentence.inference or ("-" in one.when and not one.until) for one in dates(figure)):
            return None
        said = set(keywords(sentence.text))
        giving = (id for id in self._cited if not unbacked_date(figure, self._dated(self._facts[id].evidence[0])))
        best = max(giving, key=lambda id: len(said.intersection(keywords(self._facts[id].text))), default=None)
        if best is None or best in sentence.facts:
            return None
        fuller = sentence.model_copy(update={"facts": (*sentence.facts, best)})
        return self._backed(fuller) or fuller

    def problems(self, sentences: Sequence[Sentence]) -> dict[Sentence, str]:
        open_ = [sentence for sentence in sentences if not self._is_extract(sentence)]
        by_code = [s for s in open_ if s.inference or self._is_in_other_script(s) or self._is_value(s)]
        found = {s: problem for s in by_code if (problem := self._unbacked(s))}
        rest = [sentence for sentence in open_ if sentence not in by_code]
        verdicts = supported([self._case(sentence) for sentence in rest], self._models)
        return found | {s: verdict.reason for s, verdict in zip(rest, verdicts, strict=True) if not verdict.holds}

    def _case(self, sentence: Sentence) -> tuple[str, list[str]]:
        """Dates can mislead the entailment model, so it is shown them only if the sentence needs them."""
        claim, quotes = self._timeless(sentence.text), self.quotes(sentence)
        return claim, self.dated(sentence) if unbacked_figure(claim, "\n".join(quotes)) else quotes

    def _timeless(self, text: str) -> str:
        """The text without "as of" the day of the report. "Down 0.5" loses its capital, or it would name a version."""
        first, _, rest = text.lower().partition(" ")
        is_move = (form := verb(first)) and form[1] == "past"
        if (is_move or first in PREPOSITIONS | _DIRECTIONS) and rest[:1].isdigit():
            text = text[0].lower() + text[1:]
        for one in reversed(dates(text)):
            if text[: one.start].lower().endswith(_AS_OF) and any(day.startswith(one.when) for day in self._now):
                text = text[: one.start - len(_AS_OF)] + text[one.end :].lstrip(", ")
        return text

    def _headed(self, evidence: Evidence, title: str | None, quote: str) -> str:
        lead = self._excerpts[evidence.passage].passage.lead
        return ": ".join(filter(None, [title, *evidence.section[-1:], lead, quote]))

    def _dated(self, evidence: Evidence) -> str:
        day = f"({spell_date(evidence.published)})" if evidence.published else ""
        title = " ".join(filter(None, [evidence.title, day]))
        return self._headed(evidence, title, with_dates(evidence.quote, evidence.published))

    def _unbacked_figure(self, sentence: Sentence, *, worked_out: bool, loosely: bool = False) -> str | None:
        """A fact's own words count too, since their figures were found in its passage when it was read."""
        facts = [self._facts[id] for id in sentence.facts]
        claim = self._timeless(sentence.text)
        given = [*self.dated(sentence), *(fact.text for fact in facts), *[self._question] * sentence.inference]
        premises = [fact.evidence[0].quote for fact in facts if fact.evidence]
        days = [spell_date(day) for fact in facts for day in (fact.valid_from, fact.evidence[0].published) if day]
        while figure := unbacked_figure(claim, "\n".join([*given, *days]), loosely=loosely):
            if (
                not worked_out
                or figure in given
                or not follows(figure, claim, premises, [*given, *days], self._now[-1])
            ):
                break
            given.append(figure)
        return figure

    def _unbacked(self, sentence: Sentence) -> str | None:
        """An inference goes beyond its premises, but may bring in no name of its own."""
        if figure := self.wrong_figure(sentence):
            return f"no quote gives {figure!r}"
        if self._is_in_other_script(sentence):
            return None
        evidence = "\n".join([*self.dated(sentence), *(self._facts[id].text for id in sentence.facts), self._question])
        row, _ = self._labels.get(sentence, ("", ""))
        strangers = unbacked_names(f"{row}; {self._timeless(sentence.text)}", evidence)
        return f"no quote names {strangers[0]!r}" if strangers else None

    def _is_in_other_script(self, sentence: Sentence) -> bool:
        """The entailment model reads English. Elsewhere only the figures can be checked."""
        return any(script(text) != "latin" for text in (sentence.text, " ".join(self.quotes(sentence))))

    def _is_value(self, sentence: Sentence) -> bool:
        """A cell that only gives a figure or a name in its quotes' words is no sentence for the model to judge."""
        text = sentence.text
        in_their_words = {word for word in keywords(text) if not word[0].isdigit()} <= set(
            keywords(" ".join(self.dated(sentence)))
        )
        is_particular = any(map(str.isdigit, text)) or (text.istitle() and " " in text)
        return sentence in self._labels and is_particular and in_their_words and is_label(text)

    def _is_extract(self, sentence: Sentence) -> bool:
        """Whether it is a quotation, a slot's value as its quote spells it, or a fact as the rules read it."""
        quotes = [evidence for id in sentence.facts for evidence in self._facts[id].evidence]
        if sentence.quoted:
            return is_quotation(sentence.text, (self._excerpts[evidence.passage] for evidence in quotes))
        if sentence.text in self._values.get(sentence.facts[0], ()):
            return True
        return any(is_extract(sentence.text, evidence, self._excerpts[evidence.passage]) for evidence in quotes)
