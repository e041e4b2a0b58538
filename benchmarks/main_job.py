"""Time and memory of the main job: one question over a folder, on an empty graph and then again.

    python benchmarks/main_job.py --docs FOLDER [--question TEXT]

The server is started first, and `knowhen doctor` fetches the models, so neither is timed. A server that has just
started is slower than one that has worked, so run this twice to see both. Memory is the peak of the resident sizes of
the command and the managed Neo4j, added together.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid

import psutil

QUESTION = "How has Python's plan for evaluating annotations changed over time, and what holds today?"
KNOWHEN = [sys.executable, "-m", "research.cli"]


def knowhen(*arguments: str) -> dict:
    return json.loads(subprocess.run([*KNOWHEN, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)


def measured(arguments: list[str], server: psutil.Process) -> str:
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        command = psutil.Popen([*KNOWHEN, *arguments, "--json"], stdout=output)
        while command.poll() is None:
            peak = max(peak, command.memory_info().rss + server.memory_info().rss)
            time.sleep(0.1)
        seconds = time.perf_counter() - began
        if command.returncode:
            sys.exit(f"knowhen exited with {command.returncode}")
        output.seek(0)
        done = json.load(output)
    return (
        f"{seconds:.1f} s, {peak / 1e9:.2f} GB; cited {len(done['facts'])}, "
        f"found {done['new_facts']} new and {done['reused_facts']} known"
    )


def help_seconds() -> float:
    began = time.perf_counter()
    subprocess.run([*KNOWHEN, "--help"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--docs", required=True)
    parser.add_argument("--question", default=QUESTION)
    options = parser.parse_args()

    server = psutil.Process(knowhen("db", "start")["pid"])
    knowhen("doctor")
    graph = f"benchmark{uuid.uuid4().hex[:8]}"
    arguments = ["research", options.question, "--docs", options.docs, "--graph", graph, "--mind", "local"]
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    print(f"--help:      {statistics.median(help_seconds() for _ in range(9)):.2f} s (median of 9)")
    print(f"empty graph: {measured(arguments, server)}")
    print(f"repeated:    {measured(arguments, server)}")
    knowhen("graphs", "drop", graph, "--yes")


if __name__ == "__main__":
    main()
