"""The end of a Markdown report: its sources, their quotes, and the premises of its inferences."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from kg.records import Evidence, Source
from kg.text.dates import spell_date
from kg.text.words import is_web, link_target
from research.report.citations import ranges
from research.report.escaping import escaped, folded, link, listed
from research.report.view import View

_SHORTEST_SERIES = 5
_OPENING_WORDS = 6


def source_line(source: Source) -> str:
    authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
    title = escaped((source.title or "").rstrip("."))
    is_linked = bool(title) and is_web(source.uri)
    named = f"[{title}]({link_target(source.uri)})" if is_linked else title
    described = [named, escaped(authors.rstrip(".")), _published(source)]
    *parts, last = filter(None, [*described, "" if is_linked else link(source.uri)])
    return " ".join([*(part + "." * (not part.endswith(("?", "!"))) for part in parts), last])


def _published(source: Source) -> str:
    return spell_date(source.published) if source.published else "Undated"


def sources(view: View) -> Iterator[str]:
    """A series of pages under one title takes one line, which unfolds."""
    alike: dict[object, list[Source]] = {}
    for one in view.sources.values():
        alike.setdefault((one.title, one.authors) if one.title and one.published else one.uri, []).append(one)
    series = [run for run in alike.values() if len(run) >= _SHORTEST_SERIES]
    if not series:
        yield "\n".join(f"{view.number(one.uri)}. {_source(view, one)}" for one in view.sources.values())
        return
    entries = {uri: f"- [{view.number(uri)}] {_source(view, one)}" for uri, one in view.sources.items()}
    for run in series:
        numbers = ranges(view.number(one.uri) for one in run)
        span = f"{_published(run[0])} to {_published(run[-1])}"
        pages = "\n".join(entries.pop(one.uri) for one in run)
        yield folded(f"[{numbers}] “{run[0].title}”: {len(run)} documents from {span}", [pages])
    yield from filter(None, ["\n".join(entries.values())])


def _source(view: View, source: Source) -> str:
    return source_line(source) + "".join(f", also at {link(uri)}" for uri in view.also_at(source.uri))


def _quotes(view: View, source: Source) -> Iterator[str]:
    """A line for each place in the source. A quote that is part of another is left out.

    One that the report gives in full is listed only to say where it stands, by its first words, unless
    links lead here.
    """
    draft = view.report.draft
    own = [one for id in draft.cited() for one in view.facts[id].evidence if view.work(one.uri) == source.uri]
    shown = [one.text for one in draft.sentences() if one.quoted and not view.cites_by_link]
    by_words = {" ".join(one.quote.split()): one for one in own}
    places: defaultdict[str, list[str]] = defaultdict(list)
    for words, one in by_words.items():
        beside = (other for other, rest in by_words.items() if rest.passage == one.passage and other != words)
        place, is_shown = _place(one, source), any(words in text for text in shown)
        if (place or not is_shown) and not any(words in other for other in beside):
            places[place].append(f"“{escaped(_begun(words) if is_shown else words)}”")
    for place, said in places.items():
        yield " ".join([*said, *[f"({escaped(place)})"] * bool(place)])


def _place(quote: Evidence, source: Source) -> str:
    is_other_version = quote.uri == source.uri and quote.published not in (None, source.published)
    parts = [
        *(heading for heading in quote.section[-1:] if heading != source.title),
        *[f"p. {quote.page}"] * bool(quote.page),
        *[f"version of {quote.published}"] * is_other_version,
    ]
    return ", ".join(parts)


def quotes(view: View) -> list[str]:
    return listed(
        "Quotes", (f"[{view.number(uri)}] {line}" for uri, one in view.sources.items() for line in _quotes(view, one))
    )


def sources_with_quotes(view: View) -> str:
    """Each file has an anchor, since the links to it lead here."""
    lines = []
    for number, source in enumerate(view.sources.values(), 1):
        anchor = "" if is_web(source.uri) else f'<a id="source-{number}"></a>'
        lines.append(f"{number}. {anchor}{_source(view, source)}")
        lines += [f"{' ' * len(str(number))}  - {line}" for line in _quotes(view, source)]
    return "\n".join(lines)


def inferences(view: View) -> list[str]:
    return listed("Worked out from the quotes, and stated by no source", dict.fromkeys(_inferences(view)))


def _inferences(view: View) -> Iterator[str]:
    """Each with its premises. The cells of a row that share theirs take one line, named by the row."""
    for block in (block for section in view.report.draft.sections for block in section.blocks):
        for row in block.rows:
            inferred = (one for one in row if one.inference and one.facts)
            for _, alike in groupby(inferred, attrgetter("facts" if block.kind == "table" else "text")):
                first, *rest = alike
                label = f"{row[0].text}: " if block.kind == "table" and first is not row[0] else ""
                text = label + "; ".join(one.text for one in (first, *rest))
                yield f"{escaped(text)} [{ranges(view.cited(first))}]"


def _begun(text: str) -> str:
    said = text.split()
    return " ".join([*said[:_OPENING_WORDS], *["…"] * (len(said) > _OPENING_WORDS)])
