"""Turns what Claude wrote into blocks in which every claim cites a fact that it was shown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from kg.records import Fact
from kg.text.figures import unbacked_figure
from kg.trail import Block, Section, Sentence
from research.language.checks import is_label, unbacked_names
from research.minds.claude.asker import Asker
from research.minds.claude.documents import DocumentTable
from research.minds.claude.evidence import MOST_RIVALS, FactTable, successors
from research.minds.claude.messages import Json, plain
from research.minds.protocol import Dossier

EMPTY_CELL = Sentence(text="—")
LONGEST_LABEL = 80
LONGEST_BOLD = 120
MOST_REMARKS = 4
"""In one section."""

# "x[1]" is code and "(F1)" may be a score, so only square brackets that stand apart are taken for citations.
_CITATION_MARK = re.compile(r"(?:(?<=[\s.,;。])|^)(?:\[\^?\d{1,3}\])+|\[[FS]\d+(?:\s*[,;]\s*[FS]\d+)*\]")
_LINKED = re.compile(r"\[([^\[\]]+)\]\((L\d+|link)\)")
_MARKDOWN_LINK = re.compile(r"!?\[([^\]]*)\]\(\w+:[^)]*\)")
_ADDRESS = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[!-~]*[A-Za-z0-9/]", re.IGNORECASE)


def unmarked(text: str, limit: int) -> str:
    """A label as plain text, with no address in it."""
    return plain(_ADDRESS.sub("", _unlinked(text)).lstrip("# "), limit)


def sentence_text(text: str, sources: Iterable[str]) -> str:
    """A sentence without citations of its own making. Empty if it gives an address that its sources do not."""
    text, known = _unlinked(text), " ".join(sources)
    return "" if any(address not in known for address in _ADDRESS.findall(text)) else plain(text, 1_500)


def blocks(
    asker: Asker,
    written: Sequence[Json],
    fact_table: FactTable,
    facts: Mapping[str, Fact],
    material: Json,
    around: DocumentTable | None = None,
) -> list[Block]:
    """`material` is what the request held besides the facts and the documents `around` them."""
    wording, addresses = (around.wording, around.addresses) if around else ({}, {})
    shown = "\n".join(str(value) for card in fact_table.cards() for name, value in card.items() if name != "id")
    shown = "\n".join([shown, *wording.values()])
    given = "\n".join([shown, *(str(material.get(name, "")) for name in ("question", "today", "as_of", "library"))])
    remarks: list[Sentence] = []

    def made(item: Json, text: str) -> Sentence:
        bold = item["bold"] if len(item["bold"]) <= LONGEST_BOLD and item["bold"] in text else ""
        linked = [(words, addresses.get(label)) for words, label in _LINKED.findall(item["text"])]
        return Sentence(text=text, bold=bold.strip(), links=tuple((w, to) for w, to in linked if to and w in text))

    def sentence(item: Json) -> Sentence | None:
        """A remark is about the sources and not the subject. It may bring in no name, figure or address of its own."""
        text = sentence_text(item["text"], material.get("library", {}).get("sites", ()))
        is_allowed = item["remark"] and not item["facts"] and asker.is_capable and len(remarks) < MOST_REMARKS
        if not (is_allowed and text) or unbacked_figure(text, given) or unbacked_names(text, given):
            return cited(item)
        remarks.append(made(item, text).model_copy(update={"remark": True}))
        return remarks[-1]

    def cited(item: Json) -> Sentence | None:
        ids = fact_table.resolve(item["facts"], asker)
        said = (words for id in ids for words in (_wording(facts[id]) if id in facts else [wording[id]]))
        text = sentence_text(item["text"], said)
        if ids and text:
            # A remark that cites is about what its sources lack, which none of them states.
            return made(item, text).model_copy(update={"facts": ids, "inference": item["inference"] or item["remark"]})
        if item["text"].strip(" -–—"):
            asker.drop("invented links" if ids else "uncited sentences")
        return None

    def label(item: Json) -> Sentence:
        """A table's headings name things, so they need no citation, but may bring no figure of their own."""
        if item["facts"]:
            return cited(item) or EMPTY_CELL
        text = unmarked(item["text"], LONGEST_LABEL)
        return made(item, text) if text and not unbacked_figure(text, shown) else EMPTY_CELL

    def shaped(kind: str, rows: Sequence[Sequence[Json]]) -> list[Block]:
        if kind == "table" and rows:
            header = tuple(map(label, rows[0]))
            body = [
                (label(_placed(row)), *(cited(one) or EMPTY_CELL for one in row[1 : len(header)])) for row in rows[1:]
            ]
            body = [row + (EMPTY_CELL,) * (len(header) - len(row)) for row in body if any(cell.facts for cell in row)]
            return [Block(kind="table", rows=(header, *body))] if body else []
        kept = [sentences for row in rows if (sentences := tuple(filter(None, map(sentence, row))))]
        if kind in ("list", "steps") and kept:
            return [Block(kind="list", rows=tuple(kept), numbered=kind == "steps")]
        return [Block(kind="paragraph", rows=(row,)) for row in kept]

    built: list[Block] = []
    for block in written:
        some, title = shaped(block["kind"], list(filter(None, block["rows"]))), unmarked(block["title"], LONGEST_LABEL)
        title = "" if unbacked_figure(title, given) else title
        built += [one.model_copy(update={"title": "" if n else title}) for n, one in enumerate(some)]
    return built if cited_in(built) else []


def _placed(row: Sequence[Json]) -> Json:
    """A row's first cell. If it says too much for a label and cites nothing, it is checked against the row's facts."""
    if row[0]["facts"] or is_label(row[0]["text"]):
        return row[0]
    return row[0] | {"facts": [id for cell in row for id in cell["facts"]]}


def cited_in(written: Iterable[Block]) -> list[str]:
    return list(dict.fromkeys(fact for block in written for row in block.rows for cell in row for fact in cell.facts))


def with_other_sides(sections: Sequence[Section], dossier: Dossier) -> list[Section]:
    """The sections, with any side of a dispute or any successor of an old fact that the report left out.

    The opening may be read alone, so it must have its own.
    """
    facts, values = dossier.facts, _values(dossier)
    whole: list[Section] = []
    for number, section in enumerate(sections):
        read_with = [block for one in ([*whole, *sections[number:]] if number else [section]) for block in one.blocks]
        told = cited_in(read_with)
        passages = {evidence.passage for id in told if id in facts for evidence in facts[id].evidence}
        owed = (
            other
            for fact in (facts[fact_id] for fact_id in cited_in(section.blocks) if fact_id in facts)
            for other in (*fact.disputed_by[:MOST_RIVALS], *successors(fact, facts)[-1:])
        )
        missing = [
            other
            for other in dict.fromkeys(owed)
            if other in facts and other not in told
            # A slot's value is told as well by a sentence from the passage in which it was read.
            if other not in values or passages.isdisjoint(evidence.passage for evidence in facts[other].evidence)
        ]
        whole.append(section.model_copy(update={"blocks": (*section.blocks, *listed(missing, dossier))}))
    return whole


def listed(fact_ids: Sequence[str], dossier: Dossier) -> list[Block]:
    """Facts in their own words, and a slot's values in those of their quotes."""
    values, facts = _values(dossier), dossier.facts
    texts = (plain(facts[id].evidence[0].quote, 1_500) if id in values else facts[id].text for id in fact_ids)
    rows = tuple((Sentence(text=text, facts=(id,)),) for id, text in zip(fact_ids, texts, strict=True))
    return [Block(kind="list" if len(rows) > 1 else "paragraph", rows=rows)] if rows else []


def _values(dossier: Dossier) -> set[str]:
    return {entry.fact.id for some in dossier.slots.values() for filled in some for entry in filled.entries}


def lines(
    written: Iterable[Block], fact_table: FactTable | None = None, addresses: Mapping[str, str] | None = None
) -> list[str]:
    """Blocks as a reviewer or a reviser sees them: a paragraph, an item or a row to a line."""
    links = {address: label for label, address in (addresses or {}).items()}

    def marked(sentence: Sentence) -> str:
        labels = fact_table.shown(sentence.facts) if fact_table else []
        marks = " (inference)" * sentence.inference + " (doubtful)" * sentence.doubtful + " (remark)" * sentence.remark
        marks += f" (bold: {sentence.bold})" * bool(sentence.bold and fact_table)
        text = sentence.text
        for words, address in sentence.links:
            text = text.replace(words, f"[{words}]({links.get(address, 'link')})", 1)
        return text + marks + f" [{','.join(labels)}]" * bool(labels)

    def line(block: Block, n: int, row: Sequence[Sentence]) -> str:
        mark = f"{n}. " if block.numbered else "- " * (block.kind == "list")
        title = f"Title: {block.title}\n" * (n == 1 and bool(block.title))
        return title + mark + (" | " if block.kind == "table" else " ").join(map(marked, row))

    return [line(block, n, row) for block in written for n, row in enumerate(block.rows, 1)]


def _unlinked(text: str) -> str:
    text = _CITATION_MARK.sub("", _MARKDOWN_LINK.sub(r"\1", _LINKED.sub(r"\1", text[:3_000])))
    return re.sub(r" +([.,;])(?=\s|$)", r"\1", text)


def _wording(fact: Fact) -> list[str]:
    return [fact.text, *(evidence.quote for evidence in fact.evidence)]
