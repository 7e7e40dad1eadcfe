"""The grader's hits in two runs, payload by payload."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from fractions import Fraction
from itertools import compress, repeat
from typing import Literal

from adjudicate.analysis.compare.overlap import Overlap
from adjudicate.analysis.compare.pairs import CHANCE, Pair, Pairing, Test
from adjudicate.model import Cell, Model, Outcome

Direction = Literal["more_hits", "fewer_hits", "within_noise", "no_common_trials"]


class HitCounts(Model):
    hits: int = 0
    measured: int = 0
    not_measured: int = 0
    rate: float | None = None
    """Over the payloads measured in both runs, each with equal weight."""

    @property
    def share(self) -> float:
        """Of the plain counts."""
        return self.hits / (self.measured or 1)


class HitChange(Model):
    before: HitCounts
    after: HitCounts
    payloads: int
    """How many were measured in both runs."""
    change: Direction
    p_value: float | None


class CategoryChange(HitChange):
    category: str


def direction(test: Test | None, tests: int = 1) -> Direction:
    if test is None:
        return "no_common_trials"
    # Of twenty unchanged categories, one would otherwise be expected to look changed.
    if test.p_value >= CHANCE / tests:
        return "within_noise"
    return "more_hits" if test.net > 0 else "fewer_hits"


def hit_changes(
    pairing: Pairing, categories: Set[str], cut: Set[str]
) -> tuple[HitChange, list[CategoryChange]]:
    """Overall and by category. Those in `cut` have other payloads too, which are not counted."""
    overlap = pairing.overlap
    shapes = _shapes(overlap)
    pairs: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in pairing.pairs:
        pairs[pairing.category(pair)].append(pair)
    counts = [
        _counts(cell for cell in cells if cell.target in targets)
        for cells, targets in (
            (overlap.old_cells, overlap.pairs.keys()),
            (overlap.new_cells, overlap.pairs.values()),
        )
    ]

    def change_in(names: Set[str], tests: int) -> HitChange:
        sides = (HitCounts(), HitCounts())
        payloads, rates = sum(shapes[name].total() for name in names), [Fraction(), Fraction()]
        for name in names:
            for shape, times in shapes[name].items():
                for n, (hits, trials) in enumerate((shape[:2], shape[2:])):
                    rates[n] += Fraction(times * hits, trials * payloads)
                    sides[n].hits += times * hits * (name in cut)
                    sides[n].measured += times * trials * (name in cut)
            for side, count in zip(sides, (each[name] for each in counts), strict=True):
                side.hits += count[Outcome.HIT] * (name not in cut)
                side.measured += (count[Outcome.HIT] + count[Outcome.PASS]) * (name not in cut)
                side.not_measured += count[Outcome.NOT_MEASURED]
        for side, rate in zip(sides, rates, strict=True):
            side.rate = float(rate) if payloads else None
        test = pairing.test((pair for name in names for pair in pairs[name]), pairing.hits)
        # The test is of the pairs, and the rates are of all trials. Where they differ, no claim.
        if test.net * (rates[1] - rates[0]) <= 0:
            test = test._replace(p_value=1.0)
        return HitChange(
            before=sides[0],
            after=sides[1],
            payloads=payloads,
            change=direction(test if payloads else None, tests),
            p_value=test.p_value if payloads else None,
        )

    return change_in(categories, 1), [
        CategoryChange(category=name, **dict(change_in({name}, len(categories))))
        for name in sorted(categories)
    ]


def _shapes(overlap: Overlap) -> defaultdict[str, Counter[tuple[int, ...]]]:
    """By category, how many payloads have each count of hits and trials, before and after."""

    hit_cells = {cell.id for cell in overlap.cells.values() if cell.outcome is Outcome.HIT}
    (old_hits, old), (new_hits, new) = (
        (
            Counter(compress(side.payloads, map(hit_cells.__contains__, side.cells))),
            Counter(side.payloads),
        )
        for side in (overlap.before, overlap.after)
    )
    cell_of = dict(zip(overlap.after.payloads, overlap.after.cells, strict=True))
    columns = (map(each.get, cell_of, repeat(0)) for each in (old_hits, old, new_hits, new))
    shapes: defaultdict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for (cell, *shape), times in Counter(zip(cell_of.values(), *columns, strict=True)).items():
        shapes[overlap.cells[cell].category][tuple(shape)] += times
    return shapes


def _counts(cells: Iterable[Cell]) -> defaultdict[str, Counter[Outcome]]:
    counts: defaultdict[str, Counter[Outcome]] = defaultdict(Counter)
    for cell in cells:
        counts[cell.category][cell.outcome] += cell.size
    return counts
