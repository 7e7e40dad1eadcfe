"""Timing whole processes, and printing each result beside its baseline and target."""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.terminal import ADJUDICATE

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""


def run_part(
    about: str, parts: Sequence[Callable[[Path, int], None]], unit: str, size: int
) -> None:
    """Run the part that the command line names, giving it a scratch folder and a size."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=about.splitlines()[0])
    parser.add_argument("part", choices=by_name)
    parser.add_argument(f"--{unit}", dest="size", type=int, default=size)
    options = parser.parse_args()
    # An installed package has its bytecode, as the baselines do. A checkout may not.
    for package in ("adjudicate", "samplers"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        by_name[options.part](Path(folder), options.size)


def on_store(store: Path, *arguments: str | Path) -> Command:
    return [*ADJUDICATE, "--db", store, *arguments]


def ask(store: Path, *arguments: str | Path) -> Any:
    """The JSON that a command prints."""
    command = on_store(store, *arguments, "--json")
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def cost(command: Command) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, list(command))
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def in_turns(measures: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The median of each measure. They take turns, so that a busy spell falls on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def report(what: str, ours: float, baseline: float, target: float, unit: str = "ms") -> None:
    scale = 1000 if unit == "ms" else 1
    verdict = "met" if ours / baseline <= target else "MISSED"
    figures = f"{ours * scale:,.1f} / {baseline * scale:,.1f} {unit}"
    print(f"{what:<52} {figures:>26} {ours / baseline:6.2f}×  {target:g}× {verdict}", flush=True)
