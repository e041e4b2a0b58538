"""How well the local mind reads and compares statements.

    python benchmarks/conflicts.py [--errors] [--data DIR]

Without --data it judges the invented, model-labelled pairs in conflict_cases.jsonl. With it, it also looks for false
rivals in DIR/acl-abstracts/documents.jsonl.gz and DIR/peps, follows the schedules in DIR/revisions/documents.jsonl
through their revisions, and times reading.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from pathlib import Path

from kg.records import Document, Excerpt, Passage, Relation, Statement
from kg.text.words import name_key
from research.documents import read_text
from research.language.reading import read
from research.language.relations import compare

Sourced = tuple[str, Statement]
_SCHEDULE_LINE = re.compile(r"(\d+\.\d+[^:]*): +\w+day, \d{4}-\d\d-\d\d")


def judge_cases(show_errors: bool) -> None:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for line in Path(__file__).with_name("conflict_cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        a, b = (read(Excerpt(side, Passage(case[side]), f"https://{side}.example/")) for side in "ab")
        got = compare(a[0].statement, b[0].statement) if a and b else "unread"
        outcomes[case["set"]].update(cases=1, right=got == case["expect"], retired=got == "changes" != case["expect"])
        if show_errors and got != case["expect"]:
            print(f"  {case['set']}: {got}, not {case['expect']}: {case['a']} / {case['b']}")
    for name, n in outcomes.items():
        print(
            f"{name}: {n['right']} of {n['cases']} right ({n['right'] / n['cases']:.0%}), {n['retired']} false changes"
        )


def statements(document: Document) -> Iterator[tuple[str, Statement]]:
    """Each statement of a document, with its quote."""
    for passage in document.passages:
        excerpt = Excerpt("", passage, document.uri, document.title, document.designation, document.authors)
        for reading in read(excerpt):
            yield passage.text[reading.start : reading.end], reading.statement


def find_rivals(name: str, documents: list[Document], show_errors: bool) -> None:
    """Compares as the graph does. These documents replace none of each other's statements, so a rival is suspect."""
    started = time.process_time()
    found = [(document.uri, statement) for document in documents for _, statement in statements(document)]
    speed = len(found) / (time.process_time() - started)
    blocks: dict[tuple[str, str], dict[str, Sourced]] = defaultdict(dict)
    for uri, statement in found:
        for topic in statement.topics if statement.subject else ():
            blocks[name_key(statement.subject), topic][statement.text] = (uri, statement)
    rivals: Counter[tuple[Relation, str]] = Counter()
    for block in blocks.values():
        for (a_uri, a), (b_uri, b) in combinations(block.values(), 2):
            if (relation := compare(a, b)) != "independent":
                rivals[relation, "within a document" if a_uri == b_uri else "between documents"] += 1
                if show_errors:
                    print(f"  {relation}: {a.text} / {b.text}")
    print(f"{name}: {len(documents)} documents, {len(found)} statements, {speed:.0f} a second of CPU time")
    print(f"  largest block {max(map(len, blocks.values()))}; related pairs {dict(rivals)}")


def follow_schedules(documents: list[Document]) -> None:
    keys: dict[tuple[str, str], set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
    shared = 0
    for document in documents:
        lines = {}
        for quote, statement in statements(document):
            if match := _SCHEDULE_LINE.match(quote):
                lines[match[1]] = (statement.subject, statement.topics)
                keys[document.uri, match[1]].add(lines[match[1]])
        shared += len(lines) - len(set(lines.values()))
    unstable = [key for key, found in keys.items() if len(found) > 1 or not all(topics for _, topics in found)]
    print(f"revisions: {len(documents)} versions, {len(keys)} schedule lines")
    print(f"  {len(unstable)} change subject or topic {unstable or ''}; {shared} share one with another line")


def records(lines: Iterable[str]) -> Iterator[Document]:
    for record in map(json.loads, lines):
        yield read_text(record["text"], record["uri"], title=record.get("title"), authors=record.get("authors", ()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder with acl-abstracts, peps and revisions")
    parser.add_argument("--errors", action="store_true", help="print each wrong or suspect pair")
    args = parser.parse_args()
    judge_cases(args.errors)
    if not args.data:
        return
    with gzip.open(args.data / "acl-abstracts/documents.jsonl.gz", "rt", encoding="utf-8") as lines:
        related = (line for line in lines if "machine translation" in line and "BLEU" in line)
        find_rivals("abstracts on machine translation", list(records(islice(related, 500))), args.errors)
    with (args.data / "revisions/documents.jsonl").open(encoding="utf-8") as lines:
        follow_schedules(list(records(lines)))
    peps = [read_text(path.read_text(encoding="utf-8"), path.name) for path in sorted(args.data.glob("peps/*.rst"))]
    find_rivals("PEPs", peps, args.errors)


if __name__ == "__main__":
    main()
