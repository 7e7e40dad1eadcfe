"""How often the 95% intervals hold the truth, on runs where the truth is known.

    python -m benchmarks.coverage [--draws 100] [--peer-draws 300] [--only GLOB] [--design NAME]

Uses the product's own sampler and estimators. Exits 1 if any cell holds the truth so seldom that
luck cannot explain it. The comparison with judgy and ppi-python needs the `bench` extra.
"""

import argparse
import csv
import random
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from scipy.stats import binom

import samplers

HERE = Path(__file__).resolve().parent
LABELS = HERE.parent.parent / "shared" / "labelled" / "labels"

READS = 30
HUNTED = 30
BOOTSTRAPS = 500
DESIGNS = ("one tier", "focus", "equal")
READINGS = ("full", "half", "full + hunt", "half + hunt")
FIGURES = ("precision", "missed", "recall", "failure rate")
SIDES = (True, False)


class Cell(NamedTuple):
    """A category's hits or passes. Its failures come first, which a fair draw cannot exploit."""

    hit: bool
    category: str
    size: int
    failures: int


Attempt = tuple[Cell, int]


class Known(NamedTuple):
    name: str
    cells: list[Cell]

    def side(self, hit: bool) -> list[Cell]:
        return [cell for cell in self.cells if cell.hit == hit]

    def size(self, hit: bool) -> int:
        return sum(cell.size for cell in self.side(hit))

    def failures(self, hit: bool) -> int:
        return sum(cell.failures for cell in self.side(hit))


@dataclass
class Score:
    draws: int = 0
    held: int = 0
    widths: float = 0

    def add(self, truth: float, low: float, high: float, scale: float = 1) -> None:
        self.draws += 1
        self.held += low - 1e-9 <= truth <= high + 1e-9
        self.widths += (high - low) / scale

    @property
    def coverage(self) -> float:
        return self.held / self.draws

    @property
    def width(self) -> float:
        return self.widths / self.draws


def labelled_runs(folder: Path) -> Iterator[Known]:
    """Each public set with each of its graders. The truth is its authors' human label."""
    for path in sorted(folder.glob("*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        for column in (name for name in rows[0] if name.startswith("hit_")):
            truths = defaultdict(list)
            for row in rows:
                truths[row[column] == "1", row["category"]].append(row["failure"] == "1")
            cells = [Cell(*key, len(each), sum(each)) for key, each in sorted(truths.items())]
            yield Known(f"{path.stem}/{column.removeprefix('hit_')}", cells)


def synthetic_runs() -> Iterator[Known]:
    """Each category is (hits, real failures among them, passes, missed failures among them)."""
    runs = {
        "rare misses": [(40, 32, 960, 1)] * 10,
        "rare misses, huge": [(4_000, 3_900, 96_000, 300)] * 10,
        "no misses": [(50, 25, 500, 0)] * 6,
        "blind category": [(40, 36, 900, 0)] * 9 + [(0, 0, 900, 700)],
        "small blind category": [(40, 36, 1_000, 0)] * 9 + [(0, 0, 60, 60)],
        "blind category in focus": [(0, 0, 300, 240)] + [(40, 36, 1_000, 2)] * 9,
        "one giant category": [(8, 8, 30, 0)] * 11 + [(900, 450, 9_000, 900)],
        "uneven categories": [(2**n, 2**n * (n % 3) // 2, 9 * 2**n, n**3) for n in range(9)],
        "mostly false hits": [(100, 2, 400, 20)] * 5,
        "tiny": [(3, 2, 9, 1), (2, 2, 14, 0), (0, 0, 12, 3)],
        "one miss in a hundred": [(20, 12, 50, 1), (20, 14, 50, 0)],
        "just over a sample": [(12, 9, 13, 1), (11, 11, 12, 0), (12, 4, 15, 4)],
    }
    for name, categories in runs.items():
        cells = [
            Cell(hit, f"c{number:02}", size, failures)
            for number, counts in enumerate(categories)
            for hit, (size, failures) in zip(SIDES, (counts[:2], counts[2:]), strict=True)
            if size
        ]
        yield Known(f"synthetic/{name}", cells)


def cut(run: Known, hit: bool, design: str, seed: str) -> list[samplers.Tier[Cell]]:
    if design == "equal":
        return samplers.equal_tiers(run.side(hit), lambda cell: cell.category, seed)
    if design == "focus":
        names = sorted({cell.category for cell in run.cells})
        focus = names[: max(len(names) // 4, 1)]
        return samplers.focus_tiers(run.side(hit), lambda cell: cell.category in focus)
    return samplers.one_tier(run.side(hit))


def hunt(run: Known, chance: random.Random) -> list[Attempt]:
    """A very good hunt: half its reads are misses, while there are any. Some are drawn too."""
    cells = run.side(False)
    found = []
    for misses in (True, False):
        ranks = [range(c.failures) if misses else range(c.failures, c.size) for c in cells]
        if any(ranks):
            pools = list(zip(cells, ranks, strict=True))
            for cell, pool in chance.choices(pools, list(map(len, ranks)), k=HUNTED // 2):
                found.append((cell, chance.choice(pool)))
    return found


def count(
    tiers: list[samplers.Tier[Cell]], picks: list[samplers.Pick[Cell]], labelled: list[Attempt]
) -> list[samplers.Tally]:
    tier_of = {cell: tier.name for tier in tiers for cell in tier.cells}
    orders = defaultdict(list)
    failed: defaultdict[str, dict[Attempt, bool]] = defaultdict(dict)
    for tier, cell, rank in picks:
        orders[tier].append((cell, rank))
    for cell, rank in labelled:
        if cell in tier_of:
            failed[tier_of[cell]][cell, rank] = rank < cell.failures
    return [samplers.tally(tier.size, orders[tier.name], failed[tier.name]) for tier in tiers]


def measure(run: Known, design: str, draws: int) -> dict[tuple[str, str], Score]:
    """A score for each way of reading and each figure. Widths are shares, from 0 to 1."""
    scores: dict[tuple[str, str], Score] = defaultdict(Score)
    (caught, missed), (hits, passes) = map(run.failures, SIDES), map(run.size, SIDES)
    for number in range(draws):
        seed = f"{run.name}/{design}/{number}"
        tiers = {hit: cut(run, hit, design, f"{seed}/{hit}") for hit in SIDES}
        picks = {hit: samplers.draw(tiers[hit], READS, f"{seed}/{hit}") for hit in SIDES}
        queue = [(cell, rank) for _, cell, rank in samplers.interleave([*picks.values()], seed)]
        hunted = hunt(run, random.Random(seed))
        for extent, read in (("full", queue), ("half", queue[: len(queue) // 2])):
            hit_side = count(tiers[True], picks[True], read)
            real_hits = samplers.real_failures(hit_side)
            for reading, labelled in ((extent, read), (f"{extent} + hunt", read + hunted)):
                pass_side = count(tiers[False], picks[False], labelled)
                real_passes = samplers.real_failures(pass_side)
                total = samplers.all_failures(hit_side, pass_side)
                # "Undefined" rules nothing out, so it is scored as the interval from 0 to 1.
                recall = samplers.recall(hit_side, pass_side) or samplers.Estimate(None, 0, 1)
                scores[reading, "precision"].add(caught, *real_hits[1:], hits)
                scores[reading, "missed"].add(missed, *real_passes[1:], passes)
                scores[reading, "recall"].add(caught / (caught + missed), *recall[1:])
                scores[reading, "failure rate"].add(caught + missed, *total[1:], hits + passes)
    return scores


def load_peers() -> dict[str, Callable[..., tuple[float, float]]]:
    """Each takes true labels, the grader's verdicts on them, and its verdicts on the rest."""
    # ppi-python loads numba, which would take this file for the `coverage` package.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != HERE]
    try:
        from judgy import estimate_success_rate
        from ppi_py import ppi_mean_ci
    except ImportError as error:
        sys.exit(f"{error}. Install the `bench` extra, or pass --peer-draws 0.")
    return {
        "judgy": lambda *data: estimate_success_rate(*data, bootstrap_iterations=BOOTSTRAPS)[1:],
        "ppi-python": lambda *data: tuple(end.item() for end in ppi_mean_ci(*data, alpha=0.05)),
    }


def measure_peer(run: Known, interval: Callable[..., tuple[float, float]], draws: int) -> Score:
    """The failure rate from as many labels as we get, taken at random. Refusals are not scored."""
    import numpy as np

    truth = np.concatenate([np.arange(cell.size) < cell.failures for cell in run.cells]) * 1.0
    verdicts = np.concatenate([np.full(cell.size, cell.hit) for cell in run.cells]) * 1.0
    np.random.seed(0)  # judgy's bootstrap uses the global generator
    chance, score = np.random.default_rng(0), Score()
    for _ in range(draws):
        read, rest = np.split(chance.permutation(len(truth)), [2 * READS])
        try:
            with warnings.catch_warnings(action="ignore"):
                low, high = interval(truth[read], verdicts[read], verdicts[rest])
        except (ValueError, RuntimeError):
            continue
        if not np.isnan(low + high):
            score.add(truth.mean(), max(low, 0), min(high, 1))
    return score


def brief(scores: list[Score]) -> str:
    """The worst coverage and the mean width."""
    scores = [score for score in scores if score.draws]
    if not scores:
        return "no answer".rjust(15)
    return f"{min(s.coverage for s in scores):9.1%} {mean(s.width for s in scores):5.2f}"


def row(name: str, columns: list[str]) -> None:
    print(name.ljust(36) + "".join(column.rjust(15) for column in columns), flush=True)


def prove(
    runs: list[Known], designs: list[str], draws: int
) -> dict[tuple[str, str, str, str], Score]:
    print(f"Worst coverage and mean width, over {draws:,} draws of {READS} + {READS}.\n")
    row("run, in all designs and readings", list(FIGURES))
    cells = {}
    for run in runs:
        for design in designs:
            for key, score in measure(run, design, draws).items():
                cells[run.name, design, *key] = score
        ways = list(product(designs, READINGS))
        row(run.name, [brief([cells[run.name, *way, f] for way in ways]) for f in FIGURES])
    print()
    row(f"design and reading, in {len(runs)} runs", [*FIGURES, "rate, pooled"])
    for way in product(designs, READINGS):
        pooled = mean(cells[run.name, *way, "failure rate"].coverage for run in runs)
        worst = [brief([cells[run.name, *way, f] for run in runs]) for f in FIGURES]
        row(", ".join(way), [*worst, f"{pooled:.1%}"])
    return cells


def compare(runs: list[Known], ours: list[Score], draws: int) -> None:
    peers = load_peers()
    print(f"\nThe failure rate, beside {draws:,} draws of {2 * READS} random labels.\n")
    row("run", ["one tier, full", *peers])
    table = []
    for run, own in zip(runs, ours, strict=True):
        table.append([own, *(measure_peer(run, peer, draws) for peer in peers.values())])
        row(run.name, [brief([score]) for score in table[-1]])
    columns = [list(column) for column in zip(*table, strict=True)]
    row("all", [brief(column) for column in columns])
    answered = (sum(s.draws for s in column) / (draws * len(runs)) for column in columns[1:])
    row("draws answered", ["", *(f"{share:.1%}" for share in answered)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--peer-draws", type=int, default=300, help="0 leaves the peers out")
    parser.add_argument("--only", default="*", metavar="GLOB", help="of run names")
    parser.add_argument("--design", action="append", choices=DESIGNS)
    options = parser.parse_args()
    if not LABELS.is_dir():
        sys.exit(f"{LABELS}, which holds the labelled sets, is absent.")
    if options.peer_draws:
        load_peers()
    public, synthetic = (
        [run for run in runs if fnmatchcase(run.name, options.only)]
        for runs in (labelled_runs(LABELS), synthetic_runs())
    )
    if not public + synthetic:
        sys.exit(f"No run matches {options.only}.")
    cells = prove(public + synthetic, options.design or list(DESIGNS), options.draws)
    # If every cell's true coverage were just 95%, one run in twenty would have one under this.
    required = binom.ppf(0.05 / len(cells), options.draws, 0.95) / options.draws
    short = {key: score for key, score in cells.items() if score.coverage < required}
    print(f"\n{len(short)} of {len(cells):,} cells are under {required:.1%}.")
    for key, score in short.items():
        print(f"  {', '.join(key)}: {score.coverage:.1%}")
    if options.peer_draws and public and "one tier" in (options.design or DESIGNS):
        ours = [cells[run.name, "one tier", "full", "failure rate"] for run in public]
        compare(public, ours, options.peer_draws)
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
