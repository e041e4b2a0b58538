"""How often `ask` is right, stale or answers blind, and how often the graph records a change or a dispute.

    python benchmarks/answers.py FOLDER... [--mind claude] [--show]

Each folder has documents.jsonl and questions.jsonl. A question has `query` and `answers` (any will do, and none means
that the documents do not tell). It may have `as_of`, `stale` (values that no longer hold), `kind` (agree, change or
dispute), or in place of answers a `verdict`, which makes it a claim for `verify`.
"""

import argparse
import json
import uuid
from collections import defaultdict
from pathlib import Path

from kg.text.words import words
from knowhen import Knowhen


def says(text: str | None, values: list[str]) -> bool:
    return any(f" {' '.join(words(value))} " in f" {' '.join(words(text or ''))} " for value in values)


def outcomes(engine: Knowhen, question: dict) -> dict[str, bool]:
    if "verdict" in question:
        return {"verdict right": engine.verify(question["query"]).verdict == question["verdict"]}
    found = engine.ask(question["query"], as_of=question.get("as_of"))
    answers, stale = question.get("answers") or [question["answer"]] * ("answer" in question), question.get("stale")
    result = {}
    if "kind" in question and stale is None:
        measure = "false alarm" if question["kind"] == "agree" else "conflict noticed"
        result[measure] = found.state in ("changed", "disputed")
    elif not answers:
        return {"answered with nothing to go on": found.answer is not None}
    if answers:
        result["value right"] = says(found.value, answers) and not says(found.value, stale or [])
        result["answer has the value"] = says(found.answer, answers)
    if stale:
        result["stale value given"] = says(found.value, stale)
    if stale is not None and not question.get("as_of"):
        result["change recorded" if stale else "change recorded where there is none"] = found.state == "changed"
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--mind", default="local")
    parser.add_argument("--show", action="store_true", help="print each question's outcome")
    options = parser.parse_args()
    for folder in options.folders:
        graph, tally = f"benchmark{uuid.uuid4().hex[:8]}", defaultdict(list)
        with Knowhen(graph=graph, mind=options.mind) as engine:
            engine.add(folder / "documents.jsonl", index_only=True)
            for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines():
                found = outcomes(engine, question := json.loads(line))
                if options.show:
                    print(question["query"], found)
                for measure, held in found.items():
                    tally[measure].append(held)
            engine.drop_graph(graph)
        print(folder.name, "; ".join(f"{measure}: {sum(held)} of {len(held)}" for measure, held in tally.items()))


if __name__ == "__main__":
    main()
