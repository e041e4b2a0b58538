"""Code's own words in a report."""

from collections.abc import Iterable, Sequence

from kg.trail import Block, Sentence


def remark(text: str) -> Sentence:
    return Sentence(text=text, remark=True)


def remarks(*texts: str) -> tuple[Sentence, ...]:
    return tuple(map(remark, texts))


def paragraph(*texts: str, title: str = "") -> Block:
    return Block(kind="paragraph", rows=(remarks(*filter(None, texts)),), title=title)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Sentence]]) -> Block:
    return Block(kind="table", rows=(remarks(*header), *map(tuple, rows)), title=title)


def series(items: Iterable[str], last: str = "and") -> str:
    *most, final = items
    return f"{', '.join(most)} {last} {final}" if most else final
