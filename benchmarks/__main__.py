"""Print every benchmark as a Markdown table, or only those named: python -m benchmarks selection"""

import argparse
import pkgutil
import subprocess
import sys
from importlib import import_module

import benchmarks
from benchmarks.harness import Row


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def line(row: Row) -> str:
    peer = ratio = ""
    goals = []
    if row.peer_seconds is not None:
        times = row.peer_seconds / row.seconds
        decimals = (times < 100) + (times < 0.1)
        peer, ratio = f"{row.peer}: {duration(row.peer_seconds)}", f"{times:,.{decimals}f}×"
        if row.goal is not None:
            goals.append((f"{row.goal:,g}×", times >= row.goal))
    if row.most_seconds is not None:
        goals.append((duration(row.most_seconds), row.seconds <= row.most_seconds))
    if row.most_megabytes is not None:
        goals.append((f"{row.most_megabytes:,.0f} MB", row.megabytes <= row.most_megabytes))
    verdict = ", ".join(f"{goal} {'met' if met else '**missed**'}" for goal, met in goals)
    cells = [row.work, duration(row.seconds), f"{row.megabytes:,.0f}", peer, ratio, verdict]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    topics = [
        m.name
        for m in pkgutil.iter_modules(benchmarks.__path__)
        if m.name not in ("__main__", "harness")
    ]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("topics", nargs="*", default=topics, help=", ".join(topics))
    chosen = parser.parse_args().topics
    if len(chosen) == 1:
        print("\n| Work | Time | Peak MB | Peer | Ratio | Goal |\n|---|--:|--:|---|--:|---|")
        for row in import_module(f"benchmarks.{chosen[0]}").rows():
            print(line(row), flush=True)
    else:  # In one process, the workers that a topic leaves would count in the next one's memory.
        for topic in chosen:
            subprocess.run([sys.executable, "-m", "benchmarks", topic], check=True)
