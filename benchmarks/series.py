"""What `add` costs for one product's daily prices, at one length and at ten times it.

    python benchmarks/series.py [--days 150] [SHAPE ...]

Each run has an empty graph, with the server started and the models loaded beforehand. Processor time is that of this
process and of the managed Neo4j together, so other work on that server spoils it.
"""

import argparse
import json
import random
import tempfile
import time
import uuid
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import psutil
from main_job import knowhen

from research.api import Knowhen

SHAPES = [f"{how}-{values}" for how in ("rows", "documents", "revisions") for values in ("distinct", "recurring")]
SHAPES.append("undated-distinct")


def write(folder: Path, shape: str, days: int) -> Path:
    how, values = shape.split("-")
    dice = random.Random(0)
    cents = dice.sample(range(1000, 1000 + 20 * days), days)
    cents = cents if values == "distinct" else dice.choices(cents[:5], k=days)
    prices = {str(date(2020, 1, 1) + timedelta(n)): f"${amount / 100:.2f}" for n, amount in enumerate(cents)}
    if how == "rows":
        lines = ["Product,Date,Price", *(f"Norda Pass,{day},{price}" for day, price in prices.items())]
    else:
        records = (
            {
                "uri": f"https://norda.example/{'' if how == 'revisions' else day}",
                "published": None if how == "undated" else day,
                "text": f"The price of the Norda Pass is {price}.",
            }
            for day, price in prices.items()
        )
        lines = list(map(json.dumps, records))
    path = folder / ("prices.csv" if how == "rows" else "prices.jsonl")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def measure(path: Path, server: psutil.Process) -> tuple[float, float, Counter[str]]:
    """Processor seconds here and in the server, and how many facts have each status."""
    name = f"series{uuid.uuid4().hex[:8]}"
    with Knowhen(graph=name, mind="local") as engine:
        engine._graph.create()
        engine._memory.embed(["Load the model."])
        try:
            own, theirs = time.process_time(), sum(server.cpu_times()[:2])
            engine.add(path)
            own, theirs = time.process_time() - own, sum(server.cpu_times()[:2]) - theirs
            return own, theirs, Counter(fact.status for fact in engine.facts(all=True))
        finally:
            engine.drop_graph(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--days", type=int, default=150)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"Any of {', '.join(SHAPES)}.")
    options = parser.parse_args()
    server = psutil.Process(knowhen("db", "start")["pid"])
    with tempfile.TemporaryDirectory() as folder:
        measure(write(Path(folder), "documents-distinct", options.days), server)  # To warm up.
        for shape in options.shapes or SHAPES:
            short, long = (measure(write(Path(folder), shape, n * options.days), server) for n in (1, 10))
            print(
                f"{shape:20} {short[0]:.1f} + {short[1]:.1f} s, then {long[0]:.1f} + {long[1]:.1f} s: "
                f"{long[0] / short[0]:.1f} times here, {sum(long[:2]) / sum(short[:2]):.1f} in all; {dict(long[2])}",
                flush=True,
            )


if __name__ == "__main__":
    main()
