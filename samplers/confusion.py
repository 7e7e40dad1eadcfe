"""Any grader against the labels, under a design that may have been drawn on another grader.

Each cell of the confusion matrix is a total, estimated side by side as real failures are. Each
rate is a ratio of two cells.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import hypot, sqrt
from typing import NamedTuple

from samplers.estimates import Extremes, Span, Tally, clip, clipped
from samplers.intervals import Estimate


class State(NamedTuple):
    """What is known of an attempt. None is no verdict, or no label but unsure."""

    hit: bool | None
    failed: bool | None

    def could_be(self, cell: "State") -> bool:
        return self.hit in (None, cell.hit) and self.failed in (None, cell.failed)


TRUE_HIT, FALSE_HIT = State(True, True), State(True, False)
MISSED, TRUE_PASS = State(False, True), State(False, False)
CELLS = (TRUE_HIT, FALSE_HIT, MISSED, TRUE_PASS)


@dataclass
class Table:
    """One tier's attempts by state: all of them, and those in its prefix."""

    attempts: Counter[State] = field(default_factory=Counter)
    prefix: Counter[State] = field(default_factory=Counter)


Sides = Sequence[Sequence[Table]]


class Rates(NamedTuple):
    """Each is None while nothing is known to be in its denominator."""

    precision: Estimate | None
    recall: Estimate | None
    false_positive_rate: Estimate | None
    totals: dict[State, float | None]
    """The weighted confusion matrix."""


def rates(sides: Sides) -> Rates:
    """For the grader that the sample was drawn on, these are `real_failures` and `recall` again."""
    totals = {cell: [_total(side, cell) for side in sides] for cell in CELLS}
    known = {state for side in sides for table in side for state in +table.attempts}
    precision = recall = false_positive_rate = None
    if any(state.hit for state in known):
        precision = _share(totals[TRUE_HIT], totals[FALSE_HIT])
    if any(state.failed for state in known):
        recall = _share(totals[TRUE_HIT], totals[MISSED])
        if not _misses_measured(sides):
            recall = recall._replace(estimate=None)
    if any(state.failed is False for state in known):
        false_positive_rate = _share(totals[FALSE_HIT], totals[TRUE_PASS])
    points = {cell: _point(total) for cell, total in totals.items()}
    return Rates(precision, recall, false_positive_rate, points)


class _Total(NamedTuple):
    """One cell in one side."""

    size: int
    floor: int
    ceiling: int
    point: float | None
    fewest: Span
    most: Span


def _tally(table: Table, cell: State) -> Tally:
    def ruled_out(counts: Counter[State]) -> int:
        return sum(count for state, count in counts.items() if not state.could_be(cell))

    found, oks = table.prefix[cell], ruled_out(table.prefix)
    return Tally(
        size=table.attempts.total(),
        failures=found,
        oks=oks,
        doubtful=table.prefix.total() - found - oks,
        other_failures=table.attempts[cell] - found,
        other_oks=ruled_out(table.attempts) - oks,
    )


def _total(side: Sequence[Table], cell: State) -> _Total:
    tallies = [_tally(table, cell) for table in side]
    known = Extremes(tallies)
    fewest, most, floor, ceiling = known.fewest, known.most, known.floor, known.ceiling
    if any(state.hit is not cell.hit for table in side for state in +table.attempts):
        # A second grader's cells are often at a bound: it hits 40 of 9,600 passes and all 40 are
        # false hits, or the one miss drawn is its only one. That is no unlucky tail, so such a
        # limit must count in full, and not shrink in quadrature.
        if most.high >= ceiling:
            most = most._replace(centre=ceiling, high=ceiling)
        if fewest.low <= floor or fewest.centre > ceiling:
            least = clip(fewest.low, floor, ceiling)
            fewest = fewest._replace(centre=least, low=least)
    parts = [_weighted(table, tally) for table, tally in zip(side, tallies, strict=True)]
    point = None if None in parts else clip(sum(filter(None, parts)), *known.estimate[1:])
    return _Total(sum(t.size for t in tallies), floor, ceiling, point, fewest, most)


def _weighted(table: Table, tally: Tally) -> float | None:
    if tally.floor == tally.ceiling:
        return tally.floor
    decided = sum(table.prefix[cell] for cell in CELLS)
    return tally.size * tally.failures / decided if decided else None


def _point(totals: Sequence[_Total]) -> float | None:
    points = [total.point for total in totals]
    return None if None in points else sum(filter(None, points))


def _misses_measured(sides: Sides) -> bool:
    """With no miss drawn, recall is only ever "at least", unless there can be none unseen."""
    tallies = [_tally(table, MISSED) for side in sides for table in side]
    return any(t.failures for t in tallies) or all(t.floor == t.ceiling for t in tallies)


def _share(part: Sequence[_Total], rest: Sequence[_Total]) -> Estimate:
    some, others = _point(part), _point(rest)
    point = None if some is None or others is None or not some + others else some / (some + others)
    low, high = _least_share(part, rest), 1 - _least_share(rest, part)
    floor = _sure_share(part, rest)
    if all(total.floor == total.ceiling for total in (*part, *rest)):
        return Estimate(floor, floor, floor)
    return clipped(point, low, high, floor, 1 - _sure_share(rest, part))


def _sure_share(part: Sequence[_Total], rest: Sequence[_Total]) -> float:
    least, most = sum(total.floor for total in part), sum(total.ceiling for total in rest)
    return least / (least + most) if most else 1.0


def _least_share(part: Sequence[_Total], rest: Sequence[_Total]) -> float:
    """The r at which the lower MOVER limit of (1 − r) part − r rest is zero: a quadratic's root.

    The sides are independent. Two cells of one side are not, since a read that falls in one is
    missing from the other, and that widens the interval.
    """
    if not any(total.most.high for total in rest):
        return 1.0
    some, others = sum(t.fewest.centre for t in part), sum(t.most.centre for t in rest)
    downs = [total.fewest.centre - total.fewest.low for total in part]
    ups = [total.most.high - total.most.centre for total in rest]
    shared = sum(
        _correlation(one.fewest.low, other.most.high, one.size) * down * up
        for one, other, down, up in zip(part, rest, downs, ups, strict=True)
    )
    slack, cross = some**2 - hypot(*downs) ** 2, some * others + shared
    if slack <= 0:
        return 0.0
    root = sqrt(max(0.0, cross**2 - slack * (others**2 - hypot(*ups) ** 2)))
    return slack / (slack + cross + root)


def _correlation(one: float, other: float, size: int) -> float:
    """How strongly two counts of a multinomial pull against each other."""
    return 1.0 if one + other >= size else sqrt(one * other / ((size - one) * (size - other)))
