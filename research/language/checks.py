"""Checks of a claim against its quotes that need no model: names, roles, worked-out figures and plain repetition."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from kg.records import Evidence, Excerpt
from kg.text.dates import first_day
from kg.text.figures import spellings
from kg.text.values import Quantity, dates, quantities
from kg.text.words import keywords, words
from research.language import reading
from research.language.grammar import main_clause
from research.language.proper_names import names
from research.language.vocabulary import FUNCTION_WORDS, root, roots
from research.language.vocabulary import written as spelled

_MUTUAL = frozenset("be marry meet merge border equal match resemble correlate associate partner".split())
_RANKS = frozenset("count countess baron baroness colonel lieutenant sergeant senator president judge bishop".split())
_LEGAL_FORMS = frozenset("inc ltd llc plc gmbh corp co".split())

_MOST_SUMS = 2_000
_BETWEEN_ITEMS = re.compile(r"(?: ?\([^()]*\))?(?:[,;] |,? (?:and|&) |\n)")
_NO_UNIT = re.compile(r"\W*\Z| points?\b")
_DAYS_IN = {"year": 365.25, "month": 30.44, "week": 7.0, "day": 1.0}

_LONGEST_LABEL = 5


def unbacked_names(claim: str, evidence: str) -> list[str]:
    """The claim's names that the evidence gives neither in full, nor shortened, nor by their initials."""
    said = {root(word) for word in spellings(evidence)}
    theirs = [significant(name) for name in names(evidence)]
    initials = {"".join(word[0] for word in name) for name in theirs if len(name) > 1}
    joined = initials | spellings(evidence)
    return [name for name in names(claim) if not _name_backed(significant(name), said, theirs, joined)]


def swaps_roles(claim: str, sentence: str) -> bool:
    """Whether the claim has the sentence's subject and object the other way round."""
    a, b = main_clause(claim), main_clause(sentence)
    if not a or not b or (a.verb, a.passive) != (b.verb, b.passive) or a.verb in _MUTUAL:
        return False
    mine, theirs = (
        [roots(spelled(clause.subject)), *(roots(spelled(p.tokens)) for p in clause.phrases[:1])] for clause in (a, b)
    )
    return len(mine) == len(theirs) == 2 and mine == theirs[::-1] and mine != theirs


def significant(name: str) -> list[str]:
    """The words of a name, without "of", "the", a rank or a legal form."""
    parts = words(name.replace(".", "") if re.fullmatch(r"(?:[A-Z]\.)+", name) else name)
    if len(parts) > 1 and parts[0] in _RANKS and parts[1] != "of":
        del parts[0]
    return [part for part in parts if part not in FUNCTION_WORDS and part not in _LEGAL_FORMS] or parts


def are_rivals(a: list[str], b: list[str]) -> bool:
    """Whether two names share words but are of different things, as "Acme Foods" and "Acme Motors" are."""
    one, other = ({root(word) for word in name if len(word) > 1 or word.isdigit()} for name in (a, b))
    return bool(one & other and one - other and other - one)


def _name_backed(name: list[str], said: set[str], theirs: list[list[str]], joined: set[str]) -> bool:
    found = {word for word in name if root(word) in said}
    if len(found) == len(set(name)) or "".join(name) in joined:
        return True
    if len(name) > 1 and root("".join(word[0] for word in name)) in said:
        return True
    # A shortened name will do, but not a word of someone else's.
    holders = [other for other in theirs if found & set(other)]
    return 2 * len(found) >= len(name) and not (holders and all(are_rivals(name, other) for other in holders))


def follows(written: str, claim: str, premises: Sequence[str], dated: Sequence[str] = (), today: str = "") -> bool:
    """Whether a figure of the claim can be worked out from its premises, or from the dates in `dated` and `today`."""
    figure = next(iter(quantities(written)), None)
    if figure is None or figure.upper:
        return False
    worked_out = [*_arithmetic(figure, premises), *_durations(figure, written, claim, [*premises, *dated, today])]
    if figure.dimension == "points" or (not figure.dimension and _NO_UNIT.match(claim.partition(written)[2])):
        worked_out += _differences(premises)
    if not figure.dimension:
        days = {one.when for text in dated for one in dates(text) if one.when.count("-") == 2 and one.when[0] != "-"}
        worked_out += [count for year, count in Counter(day[:4] for day in days).items() if year in claim]
        worked_out += [len(premises), *(length for text in (claim, *premises) for length in _series(text))]
        worked_out.append(sum(max(_series(text), default=1) for text in premises))
    return any(_rounds_to(amount, figure) for amount in worked_out)


def lasts(written: str, claim: str, dated: Sequence[str]) -> bool:
    """Whether a figure of the claim is the time between two of the dates in `dated`."""
    return any(
        _rounds_to(one, figure)
        for figure in quantities(written)[:1]
        for one in _durations(figure, written, claim, dated)
    )


def _rounds_to(amount: float, figure: Quantity) -> bool:
    if figure.bound == "exact":
        return math.isclose(amount, figure.amount) or abs(amount - figure.amount) < figure.step / 2
    near = abs(amount - figure.amount) <= max(0.1 * abs(figure.amount), figure.step * (figure.bound != "about"))
    return near and {"about": True, "over": amount >= figure.amount, "under": amount <= figure.amount}[figure.bound]


def _arithmetic(figure: Quantity, premises: Sequence[str]) -> Iterator[float]:
    """Sums of all the like quantities, or of one from each premise; and what lies between any two."""
    stated = [quantities(text) for text in premises]
    alike = [list(dict.fromkeys(q.amount for q in found if q.dimension == figure.dimension)) for found in stated]
    amounts = [amount for found in alike for amount in found]
    if len(amounts) > 1:
        yield math.fsum(amounts)
        yield from map(math.fsum, islice(product(*filter(None, alike)), _MOST_SUMS))
        yield from (abs(a - b) for a, b in combinations(amounts, 2))
    if not figure.dimension:  # What runs downwards, as in "a 9–3 vote", is a tally and no range.
        yield from (q.amount + q.upper for found in stated for q in found if q.upper and q.upper < q.amount)
    if figure.dimension == "percent":
        for a, b in product([q for found in stated for q in found], repeat=2):
            if a.dimension == b.dimension != "percent" and a.amount and a.amount != b.amount:
                yield from (100 * abs(b.amount - a.amount) / a.amount, 100 * b.amount / a.amount)


def _differences(premises: Sequence[str]) -> list[float]:
    """Between quantities of one kind, for a figure in percentage points or one whose unit is in a table's header."""
    stated = [one for text in premises for one in quantities(text) if one.dimension]
    apart = [abs(a.amount - b.amount) / a.factor for a, b in combinations(stated, 2) if a.dimension == b.dimension]
    return [*apart, *(one.amount for one in stated if one.dimension == "points")]


def _durations(figure: Quantity, written: str, claim: str, premises: Sequence[str]) -> Iterator[float]:
    unit = re.search(rf"\b({'|'.join(_DAYS_IN)})s?\b", claim[claim.find(written) :][: len(written) + 8])
    if unit:
        days = {first_day(one.when) for text in premises for one in dates(text) if not one.when.startswith("-")}
        yield from (abs((a - b).days) / _DAYS_IN[unit[1]] * figure.factor for a, b in combinations(days, 2))


def _series(text: str) -> list[int]:
    """The length of each run of names, such as "Ida Voss, Per Holm and Eva Lund"."""
    spans = sorted({(at, at + len(name)) for name in names(text) if (at := text.find(name)) >= 0})
    lengths: list[int] = []
    end = 0
    for start, stop in spans:
        if lengths and _BETWEEN_ITEMS.fullmatch(text, end, start):
            lengths[-1] += 1
        elif start < end or (lengths and text[end:start].lstrip().startswith("(") and ")" not in text[end:start]):
            continue
        else:
            lengths.append(1)
        end = stop
    return [length for length in lengths if length > 1]


def is_quotation(text: str, excerpts: Iterable[Excerpt]) -> bool:
    """Whether the words between a sentence's quotation marks stand in one of these passages. "…" and "•" part them."""
    parts = [" ".join(part.split()) for part in re.split("[…•]", text.partition("“")[2].removesuffix("”"))]
    passages = (" ".join(f"{one.passage.lead} {one.passage.text}".split()) for one in excerpts)
    return any(parts) and any(all(part in passage for part in parts) for passage in passages)


def is_extract(text: str, evidence: Evidence, excerpt: Excerpt) -> bool:
    """Whether it is the quote, or what the reading rules make of it when they are run again on the stored passage."""
    read = (
        found.statement.text
        for found in reading.read(excerpt)
        if excerpt.passage.text[found.start : found.end] == evidence.quote
    )
    return text == evidence.quote or text in read


def is_label(text: str) -> bool:
    """Whether it only names a thing, as a table's heading does."""
    said = [word for word in text.split() if keywords(word)]
    return len(said) <= _LONGEST_LABEL and not (len(said) > 2 and text.endswith((".", "!"))) and "。" not in text
