"""Reading passages into statements, either all that they say or what bears on a brief, and comparing statements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kg.errors import BudgetError, ModelError
from kg.records import Excerpt, Reading, Relation, Statement
from kg.text.figures import unbacked_figure
from kg.text.words import name_key
from kg.trail import Brief
from research.language import reading as rules
from research.language.meanings import ATTRIBUTES
from research.language.proper_names import names
from research.language.reading import parse
from research.minds.claude import evidence, grounding
from research.minds.claude.asker import Asker, in_parallel
from research.minds.claude.grounding import echoes, locate, validity
from research.minds.claude.messages import Json, clip, pages, plain, size, sparse
from research.minds.claude.planning import aim
from research.minds.protocol import Finding, Gathered, nearest
from research.ui import counted

PASSAGES_A_CALL = 12
PAIRS_A_CALL = 200
LEFT_TO_RULES = "passages left to the local reader"
_ID_BYTES = 20

Pair = tuple[Statement, Statement]


@dataclass(frozen=True)
class _Piece:
    """A passage, or a part of one that is too long for a request."""

    excerpt: Excerpt
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.excerpt.passage.text[self.start : self.end]

    def shown(self) -> Json:
        excerpt, passage = self.excerpt, self.excerpt.passage
        return sparse(
            document=clip(excerpt.title or "", 300),
            published=excerpt.passage.date,
            designation=clip(excerpt.designation or "", 100),
            authors=clip(", ".join(excerpt.authors), 200),
            section=clip(" > ".join(passage.section), 300),
            kind=passage.kind if passage.kind != "prose" else "",
            lead=clip(passage.lead, 600),
            text=self.text,
        )


def read(asker: Asker, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
    room = asker.room("read")
    pieces = [piece for excerpt in dict.fromkeys(excerpts) for piece in _pieces(excerpt, room // 3)]
    found = {piece: readings for piece in pieces if (readings := _read_before(asker, piece)) is not None}

    def read_batch(batch: Sequence[_Piece]) -> dict[_Piece, list[Reading]]:
        return asker.divide(batch, lambda part: _read(asker, part), lambda _piece, why: asker.say(why))

    waiting = [piece for piece in pieces if piece not in found]
    batches = pages(waiting, lambda piece: size(piece.shown()) + _ID_BYTES, room, PASSAGES_A_CALL)
    found |= {piece: readings for answers in in_parallel(read_batch, batches) for piece, readings in answers.items()}
    by_excerpt: dict[Excerpt, list[Reading]] = {excerpt: [] for excerpt in excerpts}
    left: Counter[str] = Counter()
    for piece in pieces:
        if piece not in found:
            # A passage is read only once, so one that came back empty here would be lost for good.
            found[piece] = [one for one in rules.read(piece.excerpt) if piece.start <= one.start < piece.end]
            asker.drop(LEFT_TO_RULES)
            left[piece.excerpt.uri] += 1
        by_excerpt[piece.excerpt] += found[piece]
    for uri, count in left.items():
        asker.say(f"The model did not read {counted(count, 'passage')} of {plain(uri, 120)}, so the local reader did.")
    return [list(dict.fromkeys(by_excerpt[excerpt])) for excerpt in excerpts]


def compare(asker: Asker, pairs: Sequence[Pair]) -> list[Relation]:
    # Sorted within and between pairs, so that Claude sees the same request in whatever order they came.
    ordered = [(a, b) if repr(a) <= repr(b) else (b, a) for a, b in pairs]
    unsettled = sorted({(a, b) for a, b in ordered if a.text != b.text}, key=repr)

    def compare_batch(batch: Sequence[Pair]) -> dict[Pair, Relation]:
        return asker.divide(batch, lambda part: _compare(asker, part), lambda _pair, why: asker.say(why))

    found = {pair: relation for pair in unsettled if (relation := _compared_before(asker, pair))}
    waiting = [pair for pair in unsettled if pair not in found]
    batches = pages(waiting, lambda pair: size(_shown(pair)) + _ID_BYTES, asker.room("compare"), PAIRS_A_CALL)
    found |= {pair: relation for answers in in_parallel(compare_batch, batches) for pair, relation in answers.items()}
    for pair in unsettled:
        if pair not in found:
            asker.drop("uncompared pairs")
    # With no verdict both facts stand, since retiring a true one is the worst error.
    return ["same" if a.text == b.text else found.get((a, b), "independent") for a, b in ordered]


def _pieces(excerpt: Excerpt, most_bytes: int) -> list[_Piece]:
    text = excerpt.passage.text
    pieces, start = [], 0
    while start < len(text):
        end = min(start + len(clip(text[start : start + most_bytes], most_bytes)), len(text))
        if end < len(text):
            half = (start + end) // 2
            end = max(text.rfind(stop, half, end) for stop in ("\n", ". ", "。")) + 1 or end
        pieces.append(_Piece(excerpt, start, end))
        start = end
    return [piece for piece in pieces if piece.text.strip()]


def _read(asker: Asker, batch: Sequence[_Piece]) -> dict[_Piece, list[Reading]]:
    by_id = {f"P{n}": piece for n, piece in enumerate(batch, 1)}
    material = {"passages": [{"id": label} | piece.shown() for label, piece in by_id.items()]}
    found: dict[_Piece, list[Reading]] = {}
    reply = asker.ask("read", material, divisible=len(batch) > 1, items=[piece.shown() for piece in batch])
    for entry in reply["passages"]:
        if piece := by_id.get(entry["id"]):
            checked = (_checked(asker, claimed, piece) for claimed in entry["statements"])
            found.setdefault(piece, []).extend(reading for reading in checked if reading)
        else:
            for _ in entry["statements"]:
                asker.drop("invented quotes")
    return found


def _read_before(asker: Asker, piece: _Piece) -> list[Reading] | None:
    reply, number = asker.bought("read", piece.shown()) or ({"passages": []}, 0)
    entries = [entry for entry in reply["passages"] if entry["id"] == f"P{number}"]
    checked = [_checked(asker, claimed, piece) for entry in entries for claimed in entry["statements"]]
    return [reading for reading in checked if reading] if entries else None


def _checked(asker: Asker, claimed: Json, piece: _Piece) -> Reading | None:
    span = locate(claimed["quote"], piece.text)
    if span is None:
        asker.drop("invented quotes")
        return None
    source = "\n".join(piece.shown().values())
    text, value = plain(claimed["text"], 1_000), plain(claimed["value"], 300)
    if unbacked_figure(f"{text}\n{value}", source):
        asker.drop("invented figures")
        return None
    if not echoes(text, claimed["quote"], source):
        asker.drop("unsupported statements")
        return None
    valid_from, valid_to = validity(claimed["valid_from"], claimed["valid_to"], source, asker.drop)
    attribute = plain(claimed["attribute"], 80).lower()
    entities = (plain(name, 120) for name in (claimed["subject"], *claimed["entities"][:12]))
    statement = Statement(
        sentence=text,
        subject=plain(claimed["subject"], 120),
        attribute=attribute,
        value=value,
        scope=plain(claimed["scope"], 200),
        topics=_topics(text, attribute),
        entities=tuple(dict.fromkeys(filter(name_key, entities))),
        valid_from=valid_from,
        valid_to=valid_to,
        correction=claimed["correction"],
        hedged=claimed["hedged"],
    )
    return Reading(statement, piece.start + span[0], piece.start + span[1])


def _topics(text: str, attribute: str) -> tuple[str, ...]:
    """Claude's attribute, and what the local mind would call it and the sentence, so that both minds' facts meet."""
    key = name_key(attribute)
    usual = [ATTRIBUTES[form].name for form in (key, key.removesuffix("s")) if form in ATTRIBUTES]
    return tuple(dict.fromkeys(filter(None, (key, *usual, *parse(text).topics))))


def _shown(pair: Pair) -> Json:
    a, b = (sparse(text=clip(statement.text, 1_500), scope=clip(statement.scope, 200)) for statement in pair)
    return {"a": a, "b": b}


def _compared_before(asker: Asker, pair: Pair) -> Relation | None:
    reply, number = asker.bought("compare", _shown(pair)) or ({"verdicts": []}, 0)
    return next((verdict["relation"] for verdict in reply["verdicts"] if verdict["id"] == f"C{number}"), None)


def _compare(asker: Asker, batch: Sequence[Pair]) -> dict[Pair, Relation]:
    by_id = {f"C{n}": pair for n, pair in enumerate(batch, 1)}
    material = {"pairs": [{"id": label} | _shown(pair) for label, pair in by_id.items()]}
    verdicts = asker.ask("compare", material, divisible=len(batch) > 1, items=list(map(_shown, batch)))["verdicts"]
    return {by_id[verdict["id"]]: verdict["relation"] for verdict in verdicts if verdict["id"] in by_id}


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
        return evidence.batches(evidence.in_order(excerpts), self._room)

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
        shown = evidence.PassageTable(batch, self._room)
        reply = self._asker.ask("gather", self._material | {"documents": shown.documents()}, divisible=len(batch) > 1)
        found: dict[Excerpt, list[Finding]] = {excerpt: [] for excerpt in batch}
        for claimed in reply["findings"]:
            if finding := self._checked(claimed, shown):
                found[finding.excerpt].append(finding)
        return found

    def _checked(self, claimed: Json, shown: evidence.PassageTable) -> Finding | None:
        if not (place := shown.find(claimed["passage"], claimed["quote"])):
            self._asker.drop("invented quotes")
            return None
        excerpt, start, end = place
        text, grounds, quote = (
            plain(claimed["text"], 1_000),
            grounding.grounds(excerpt),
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
