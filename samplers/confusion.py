"""Any grader against the labels, under a design that may have been drawn on another grader.

Each cell of the confusion matrix is a total, estimated side by side as real failures are. Each
rate is one cell's share of two, with the melded interval.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

from samplers.estimates import Tally, clip, clipped, in_doubt, real_failures
from samplers.intervals import TAIL, Estimate
from samplers.melding import melded, melded_share

_MOST_TIERS = 4
_SIMULATIONS = 4_000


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
    set_aside: bool = False

    def where(self, hit: bool) -> "Table":
        """The part of it with one verdict."""
        attempts, prefix = (
            Counter({state: n for state, n in counts.items() if state.hit is hit})
            for counts in (self.attempts, self.prefix)
        )
        return Table(attempts, prefix, self.set_aside)

    def tally(self, cell: State) -> Tally:
        """The tier, with one cell in the place of its failures."""

        def ruled_out(counts: Counter[State]) -> int:
            return sum(count for state, count in counts.items() if not state.could_be(cell))

        found, oks = self.prefix[cell], ruled_out(self.prefix)
        return Tally(
            size=self.attempts.total(),
            failures=found,
            oks=oks,
            doubtful=self.prefix.total() - found - oks,
            other_failures=self.attempts[cell] - found,
            other_oks=ruled_out(self.attempts) - oks,
            set_aside=self.set_aside,
        )


Sides = Sequence[Sequence[Table]]


class Rates(NamedTuple):
    """Each is None while nothing is known to be in its denominator."""

    precision: Estimate | None
    recall: Estimate | None
    false_positive_rate: Estimate | None
    totals: dict[State, float | None]
    """The weighted confusion matrix."""


def rates(sides: Sides, tail: float = TAIL) -> Rates:
    """For the grader that the sample was drawn on, these are `real_failures` and `recall` again."""
    tables = [table for side in sides for table in side]
    known = {state for table in tables for state in +table.attempts}
    totals = {cell: _total(sides, cell, tail) for cell in CELLS}
    by_verdict = _by_verdict(sides)

    def share(part: State, rest: State) -> Estimate:
        some, others = totals[part], totals[rest]
        point = None
        if some is not None and others is not None and some + others:
            point = some / (some + others)
        floor, ceiling = _surely(tables, part, rest), 1 - _surely(tables, rest, part)
        if all(table.tally(cell).exact for table in tables for cell in (part, rest)):
            return Estimate(floor, floor, floor)
        if by_verdict and part.hit == rest.hit:
            low, high = _precision(by_verdict[True], tail)
        elif by_verdict:
            low, high = _share_of_hits(by_verdict, part == TRUE_HIT, tail)
        else:
            low, high = 1 - _at_most(sides, rest, part, tail), _at_most(sides, part, rest, tail)
        return clipped(point, low, high, floor, ceiling)

    precision = recall = false_positive_rate = None
    if any(state.hit for state in known):
        precision = share(TRUE_HIT, FALSE_HIT)
    if any(state.failed for state in known):
        recall = share(TRUE_HIT, MISSED)
        # With no miss drawn, recall is only ever "at least", unless there can be none unseen.
        misses = [table.tally(MISSED) for table in tables]
        if not (any(each.failures for each in misses) or all(each.exact for each in misses)):
            recall = recall._replace(estimate=None)
    if any(state.failed is False for state in known):
        false_positive_rate = share(FALSE_HIT, TRUE_PASS)
    return Rates(precision, recall, false_positive_rate, totals)


def _total(sides: Sides, cell: State, tail: float) -> float | None:
    total = 0.0
    for side in sides:
        tallies, weighted = [table.tally(cell) for table in side], 0.0
        for table, tally in zip(side, tallies, strict=True):
            decided = sum(table.prefix[each] for each in CELLS)
            if not (decided or tally.exact):
                return None
            weighted += tally.floor if tally.exact else tally.size * tally.failures / decided
        total += clip(weighted, *real_failures(tallies, tail)[1:])
    return total


def _surely(tables: Sequence[Table], part: State, rest: State) -> float:
    """The least that the share can be, whatever is unread."""
    least = sum(table.tally(part).floor for table in tables)
    most = sum(table.tally(rest).ceiling for table in tables)
    return least / (least + most) if most else 1.0


_ByVerdict = dict[bool, list[list[Tally]]]
"""For the grader's hits and for its passes, each side's tiers."""


def _by_verdict(sides: Sides) -> _ByVerdict | None:
    """Tiers cut in two by the grader's verdict, which makes each cell a plain count of failures.

    None if the size of a part is unknown, or the parts would be too many to meld.
    """
    verdicts = [{state.hit for table in side for state in +table.attempts} for side in sides]
    if any(None in each for each in verdicts):
        return None
    cut = {
        hit: [
            [part.tally(State(hit, True)) for table in side if +(part := table.where(hit)).attempts]
            for side in sides
        ]
        for hit in (True, False)
    }
    sampled = sum(len(in_doubt(side)) for parts in cut.values() for side in parts)
    return cut if sampled <= _MOST_TIERS or all(len(each) < 2 for each in verdicts) else None


def _precision(hits: Sequence[Sequence[Tally]], tail: float) -> tuple[float, float]:
    sides = [side for side in hits if side]
    size = sum(tier.size for side in sides for tier in side)
    if len(sides) == 1:
        _, low, high = real_failures(sides[0], tail)
    else:
        _, low, high = melded([(1, side) for side in sides], tail)
    return low / size, high / size


def _share_of_hits(cut: _ByVerdict, failed: bool, tail: float) -> tuple[float, float]:
    """The grader's hits as a share of the failures, or of the oks."""
    hits, passes = (
        [tier if failed else tier.flipped for side in cut[hit] for tier in side]
        for hit in (True, False)
    )
    _, low, high = melded_share(hits, passes, tail) or (None, 0, 1)
    return low, high


def _at_most(sides: Sides, part: State, rest: State, tail: float) -> float:
    """The melded upper limit on a share whose two cells come out of the same tiers.

    A tier's unread attempts are Dirichlet-multinomial over part, rest and neither, as if one more
    read had raised the share. That has no simple convolution, so it is simulated, with a fixed
    seed and a limit that is moved outwards by twice the simulation's own error.
    """
    import numpy as np

    def at_worst(counts: Counter[State]) -> "np.ndarray":
        sums = np.zeros(3)
        for state, count in counts.items():
            sums[0 if state.could_be(part) else 1 if state == rest else 2] += count
        return sums

    def sampled(table: Table) -> bool:
        return bool(+table.prefix) and any(None in state for state in table.attempts - table.prefix)

    chance, totals = np.random.default_rng(0), np.zeros((_SIMULATIONS, 3))
    crowded = sum(sampled(table) for side in sides for table in side) > _MOST_TIERS
    for side in sides:
        totals += sum(at_worst(table.attempts) for table in side if not sampled(table))
        own = list(filter(sampled, side))
        for tiers in [own] if crowded and own else [[table] for table in own]:
            # Pooled tiers have Kish's number of reads, and one tier alone has its own.
            weights = [table.attempts.total() / table.prefix.total() for table in tiers]
            size = sum(table.attempts.total() for table in tiers)
            scale = size / sum(w * t.attempts.total() for w, t in zip(weights, tiers, strict=True))
            reads = [at_worst(table.prefix) for table in tiers]
            verdicts = Counter[State]()
            for state, count in sum((table.attempts for table in tiers), Counter[State]()).items():
                verdicts[State(state.hit, None)] += count
            possible = at_worst(verdicts)[0]
            shape = np.average(reads, axis=0, weights=weights) * sum(weights) * scale
            shape[0 if possible else 2] += 1
            shares = chance.gamma(shape, size=totals.shape)
            shares /= shares.sum(axis=1, keepdims=True)
            if len(tiers) == 1:
                counts = reads[0] + chance.multinomial(size - int(reads[0].sum()), shares)
            else:
                counts = size * shares
            totals += np.minimum(counts, [possible, size, size])
    both = totals[:, 0] + totals[:, 1]
    share = np.divide(totals[:, 0], both, out=np.ones(_SIMULATIONS), where=both > 0)
    return float(np.quantile(share, 1 - max(tail - 2 * sqrt(tail / _SIMULATIONS), 0)))
