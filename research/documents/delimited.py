"""CSV and its kin, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from kg.errors import DocumentError
from research.documents import limits
from research.documents.outline import Outline
from research.documents.tables import sheet_blocks

_SEPARATORS = "\t;|,"
"""In order of preference: a comma may be a decimal mark in a file that another separator divides."""
_SAMPLE_ROWS = 50


def read_csv(text: str) -> Outline:
    if named := re.match(r'"?sep=(.)"?.*\n', text):
        separator, text = named[1], "\n" + text[named.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:100_000], candidate))
    return Outline(sheet_blocks(row for row in split_rows(text, separator) if not "".join(row[:1]).startswith("```")))


def split_rows(text: str, separator: str = ",") -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES))
    # A quote that is never closed swallows the last line, which is here to show it.
    reader = csv.reader(chain(io.StringIO(text), ["\n", "\0"]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0"):
                break
            if len(row) > limits.COLUMNS and any(row[limits.COLUMNS :]):
                raise DocumentError(f"Line {line} has over {limits.COLUMNS} columns: keep only those that matter.")
            yield [cell.strip() for cell in row]
            line = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        raise DocumentError(f"Line {line} is not CSV ({error}): save the table again.") from error
    raise DocumentError(f"A quote opened on line {line} of the table is never closed: close it.")


def _regularity(sample: str, separator: str) -> int:
    """How many of the first rows this separator divides into one and the same number of cells."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=-(separator != ","))
