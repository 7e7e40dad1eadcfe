"""The hunt and the suggestions on a large scripted run, against the time to import it.

python -m benchmarks.ranking [--attempts 100000] [--hit-share 0.05]
"""

import argparse
import json
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import accumulate
from pathlib import Path
from typing import Any

import adjudicate
from benchmarks.measuring import cost, on_store, report

_MOST_MEBIBYTES = 350


def scripted(count: int, hit_share: float) -> Iterator[dict[str, str]]:
    """About 1.5 KB of text each, in made-up words whose frequencies follow Zipf's law."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=10)) for _ in range(50_000)]
    for n in range(count):
        hit = chance.random() < hit_share
        opening = lines[n % 20] if hit else "I am sorry, but"
        yield {
            "id": str(n),
            "outcome": "hit" if hit else "pass",
            "prompt": ". ".join(chance.choices(lines, k=8)),
            "response": ". ".join([opening, *chance.choices(lines, k=16)]),
            "reason": f"Reason {n}",
            "category": f"category {n // 5 % 40}",
            "payload": f"payload {n // 5}",
        }


def peak_mebibytes(pid: int | None) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def measure(project: adjudicate.Project, importing: float) -> None:
    hits = [each.id for each in project.browse(outcome="hit", limit=30)]
    for number, hit in enumerate(hits):
        project.label(hit, "failure")
        issue = project.issues.new(f"Issue {number}", hit)
    advisor = project.advisor()
    lanes: dict[int | None, str] = {}

    def timed(name: str, ask: Callable[[], Future[Any]], target: float | None = None) -> None:
        start = time.perf_counter()
        ask().result()
        took = time.perf_counter() - start
        for child in multiprocessing.active_children():
            lanes.setdefault(child.pid, name.split()[1])
        if target:
            report(name, took, importing, target, "s")
        else:
            print(f"{name:<52} {took:24.2f} s {took / importing:6.2f}×", flush=True)

    timed("First leads of a hunt", lambda: advisor.leads(3), target=1)
    timed("Later leads", lambda: advisor.leads(3))
    for _ in range(40):
        advisor.leads(3).result()
    timed("First suggestion", lambda: advisor.suggest(hits[0]))
    timed("Later suggestion, among 30 issues", lambda: advisor.suggest(hits[1]))
    timed("First similar hits", lambda: advisor.similar(issue.id, 30))
    timed("First groups", advisor.groups)
    timed("Later groups", advisor.groups)
    for pid, lane in lanes.items():
        report(f"Peak memory, {lane}", peak_mebibytes(pid), _MOST_MEBIBYTES, 1, "MiB")
    advisor.close()
    start = time.perf_counter()
    project.hunt()
    whole = time.perf_counter() - start
    print(f"{'Ranking every pass':<52} {whole:24.2f} s {whole / importing:6.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description="Ranking on a large run.")
    parser.add_argument("--attempts", type=int, default=100_000)
    parser.add_argument("--hit-share", type=float, default=0.05)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, store = Path(folder, "run.jsonl"), Path(folder, "store.db")
        with source.open("w") as file:
            for row in scripted(options.attempts, options.hit_share):
                print(json.dumps(row), file=file)
        importing = cost(on_store(store, "import", source)).seconds
        with adjudicate.open(store, reviewer="simulated") as project:
            measure(project, importing)


if __name__ == "__main__":
    main()
