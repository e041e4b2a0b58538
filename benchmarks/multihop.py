"""Passage recall@5 on questions that need two to four documents: each leg alone, and the hybrid.

DATA holds the folders `2wiki`, `hotpotqa` and `musique`, each with `documents.jsonl` and `questions.jsonl`
(`{"query", "gold": [uri, ...]}`). The graphs are kept, so a second run only searches.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any, get_args

from kg.search.query import Mode
from research.api import Knowhen

SETS = ("2wiki", "hotpotqa", "musique")


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def index(engine: Knowhen, folder: Path, *, titles: bool) -> None:
    documents = [row if titles else row | {"title": None} for row in rows(folder / "documents.jsonl")]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "documents.jsonl"
        path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
        engine.add(path, index_only=True)


def measure(engine: Knowhen, questions: list[dict[str, Any]], mode: Mode) -> str:
    recalls, seconds = [], []
    for question in questions:
        began = time.perf_counter()
        found = {passage.uri for passage in engine.search_passages(question["query"], k=5, mode=mode)}
        seconds.append(time.perf_counter() - began)
        recalls.append(len(found.intersection(question["gold"])) / len(question["gold"]))
    return f"{mode} {100 * statistics.mean(recalls):.1f} ({1000 * statistics.median(seconds):.0f} ms)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=SETS, help="Folders of DATA.")
    parser.add_argument("--no-titles", action="store_true", help="Blank the documents' titles.")
    options = parser.parse_args()
    for name in options.sets:
        with Knowhen(graph=f"multihop-{name}" + "-untitled" * options.no_titles, mind="local") as engine:
            index(engine, options.data / name, titles=not options.no_titles)
            questions = rows(options.data / name / "questions.jsonl")
            print(f"{name}: " + ", ".join(measure(engine, questions, mode) for mode in get_args(Mode)), flush=True)


if __name__ == "__main__":
    main()
