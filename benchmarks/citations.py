"""How well the citation check tells supported claims from the rest, on WiCE.

usage: python benchmarks/citations.py --data DIR

DIR/wice/dev.jsonl holds a claim a line: `claim`, `evidence` (the sentences of the page that it cites) and `label`.
The whole page is given as the quotes. The rules were chosen on the even lines, and the last threshold on all.
"""

import argparse
import json
import time
from pathlib import Path

import platformdirs

from research.answers.support import supported
from research.models import Models


def share(passes: list[bool]) -> str:
    return f"{100 * sum(passes) / len(passes):.1f}% ({sum(passes)}/{len(passes)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    with (parser.parse_args().data / "wice" / "dev.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    began = time.perf_counter()
    models = Models(cache=platformdirs.user_cache_path("knowhen"))
    verdicts = supported([(row["claim"], row["evidence"]) for row in rows], models)
    judged = [(row["label"] == "supported", verdict.holds) for row, verdict in zip(rows, verdicts, strict=True)]
    for name, part in (("even lines", judged[::2]), ("odd lines", judged[1::2]), ("all", judged)):
        true, false = ([holds for label, holds in part if label == wanted] for wanted in (True, False))
        print(f"{name:14} supported claims passed: {share(true):16} others passed: {share(false)}")
    print(f"{len(rows)} claims in {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
