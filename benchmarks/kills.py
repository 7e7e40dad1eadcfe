"""Kill the real program at random moments, then check what is left in the store.

python -m benchmarks.kills [ROUNDS]
"""

import os
import random
import re
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import cycle
from pathlib import Path

import adjudicate
from benchmarks.killed_commands import SERIES
from benchmarks.measuring import on_store
from benchmarks.synthetic import write_plain
from benchmarks.terminal import Terminal

Scenario = Callable[[Path, random.Random, signal.Signals], str]
"""Raises AssertionError if anything was lost, and otherwise says what the kill interrupted."""

_IMPORTED = 20_000


def labelling(folder: Path, chance: random.Random, blow: signal.Signals) -> str:
    with _app(folder) as terminal:
        for _ in range(chance.randint(1, 12)):
            terminal.send(chance.choice("fox"))
            terminal.read_for(chance.uniform(0, 0.05))
        _kill(terminal, blow)
        positions = re.findall(rb"(\d+) of 60", terminal.output)
    moved_past = max(map(int, positions)) - 1
    query = "SELECT position FROM draws JOIN v_labels USING (attempt) ORDER BY position"
    kept = _checked(folder, query)
    assert kept == list(range(len(kept))) and len(kept) >= moved_past, (kept, moved_past)
    return "after a label" if kept else "before the first label"


def merging(folder: Path, chance: random.Random, blow: signal.Signals) -> str:
    rounds = chance.randint(1, 3)
    with _app(folder) as terminal:
        for number in range(1, rounds + 1):
            terminal.send(f"fmTopic {number}\r")
            if number < rounds:
                terminal.wait_for(f"Merged into Topic {number}")
        terminal.read_for(chance.uniform(0, 0.06))
        _kill(terminal, blow)
        confirmed = len(set(re.findall(rb"Merged into Topic (\d)", terminal.output)))
    sizes = _checked(folder, "SELECT failures FROM v_issues")
    assert len(sizes) >= confirmed and set(sizes) <= {1}, (sizes, confirmed)
    return "after the merge" if len(sizes) == rounds else "before the merge"


def importing(folder: Path, chance: random.Random, blow: signal.Signals) -> str:
    source = write_plain(folder / "run.jsonl", _IMPORTED)
    with Terminal(on_store(folder / "store.db", "import", source)) as terminal:
        terminal.wait_for_bytes(b"Importing")
        # Half are aimed at the end, where the run is indexed and published.
        if chance.random() < 0.5:
            while terminal.process.poll() is None and not re.search(
                rb" (9\d|100)%", terminal.output
            ):
                terminal.read_for(0.01)
        terminal.read_for(chance.uniform(0, 0.7))
        _kill(terminal, blow)
        announced = b"Imported" in terminal.output
    [visible] = _checked(folder, "SELECT count(*) FROM v_attempts")
    assert visible == _IMPORTED or (visible == 0 and not announced), visible
    _import_again(folder, source, _IMPORTED)
    return "after the run was published" if visible else "before the run was published"


def creating(folder: Path, chance: random.Random, blow: signal.Signals) -> str:
    source, store = write_plain(folder / "run.jsonl", 10), folder / "store.db"
    with Terminal(on_store(store, "import", source)) as terminal:
        # The journal exists from the migration's first write until its commit.
        journal = Path(f"{store}-journal")
        while terminal.process.poll() is None and not journal.exists():
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.02))
        _kill(terminal, blow)
    midway = journal.exists()
    _import_again(folder, source, 10)
    return "with a journal to roll back" if midway else "with none"


def _app(folder: Path) -> Terminal:
    settings = folder / "adjudicate" / "config.toml"
    settings.parent.mkdir()
    settings.write_text("dwell = 0")
    command = on_store(folder / "store.db", "review", write_plain(folder / "run.jsonl", 200))
    terminal = Terminal(command, env={"XDG_CONFIG_HOME": str(folder)})
    terminal.wait_for("1 of 60")
    return terminal


def _kill(terminal: Terminal, blow: signal.Signals) -> None:
    if terminal.process.poll() is None:
        os.killpg(terminal.process.pid, blow)
    terminal.finish()


def _checked(folder: Path, query: str) -> list[int]:
    with closing(sqlite3.connect(folder / "store.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return [value for (value,) in database.execute(query)]


def _import_again(folder: Path, source: Path, attempts: int) -> None:
    with adjudicate.open(folder / "store.db") as project:
        project.import_(source)
    counts = "SELECT count(*) FROM attempts UNION ALL SELECT count(*) FROM v_attempts"
    assert _checked(folder, counts) == [attempts, attempts]


SCENARIOS: list[Scenario] = [labelling, merging, importing, creating]
BLOWS = [signal.SIGKILL, signal.SIGHUP]


def main(rounds: int) -> None:
    """One round in ten starts the program on a terminal, which takes ten times as long."""
    tally: Counter[str] = Counter()
    on_terminal = cycle([(each.__name__, each, blow) for blow in BLOWS for each in SCENARIOS])
    forked = cycle([(each.name, each, blow) for blow in BLOWS for each in SERIES])
    for number in range(rounds):
        name, scenario, blow = next(forked) if number % 10 else next(on_terminal)
        with tempfile.TemporaryDirectory() as folder:
            tally[f"{name}, {scenario(Path(folder), random.Random(number), blow)}"] += 1
    for what, count in sorted(tally.items()):
        print(f"{count:>4}  {what}")
    print(f"{rounds} kills: nothing lost, no half run, and every store passed integrity_check.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1050)
