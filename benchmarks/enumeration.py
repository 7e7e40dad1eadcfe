"""Coverage worked out exactly: every result that simple random draws could give, by its chance.

Results too unlikely to be worth an interval are left out, and count as not covered.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

import samplers
from samplers.intervals import TAIL
from samplers.planning import WIDTH_TAIL, next_look
from samplers.tiers import narrowest_split

_UNLIKELY = 2e-7
_SLACK = 1e-9

Counts = tuple[int, ...]


class Tier(NamedTuple):
    size: int
    failures: int
    weight: float = 1


class Exact(NamedTuple):
    coverage: float
    width: float
    reads: float


def rate_tiers(*sides: tuple[int, int]) -> list[Tier]:
    """From each side's size and failures, weighted so that they add up to the failure rate."""
    return [Tier(*side, 1 / sum(size for size, _ in sides)) for side in sides]


def split(tiers: Sequence[Tier], reads: int) -> Counts:
    sizes, weights = [t.size for t in tiers], [t.weight for t in tiers]
    return tuple(narrowest_split(sizes, weights, [0] * len(tiers), reads))


def fixed(tiers: Sequence[Tier], reads: Counts) -> Exact:
    """The weighted sum, after so many reads of each tier."""
    held = width = 0.0
    for found, chance in _results(tiers, reads):
        limits = _interval(_shape(tiers), reads, found, TAIL)
        held += chance * _holds(limits, _truth(tiers))
        width += chance * (limits.high - limits.low)
    return Exact(held, width, sum(reads))


def recall(tiers: Sequence[Tier], reads: Counts) -> float:
    """An undefined recall claims nothing, and so holds."""
    truth = tiers[0].failures / sum(tier.failures for tier in tiers)
    sizes = tuple(tier.size for tier in tiers)
    return sum(
        chance * _holds(_recall(sizes, reads, found), truth)
        for found, chance in _results(tiers, reads)
    )


def recheck(trials: int, rate: float) -> tuple[float, float]:
    """The chances that the lower limit, and that the upper, is on the right side of the rate."""
    from scipy.stats import binom

    limits = np.array([samplers.trial_rate(n, trials)[1:] for n in range(trials + 1)])
    chances = binom.pmf(np.arange(trials + 1), trials, rate)
    return chances[limits[:, 0] <= rate].sum(), chances[limits[:, 1] >= rate].sum()


def until(tiers: Sequence[Tier], width: float | None = None, most: int = 500) -> Exact:
    """Over every path to a goal: a width or, with none, one side of the true rate itself."""
    truth, most = _truth(tiers), min(most, sum(tier.size for tier in tiers))
    before = none = (0,) * len(tiers)
    going = {none: 1.0}
    held = widths = reads = 0.0
    look = 0
    while going:
        now = split(tiers, min(next_look(sum(before), for_width=width is not None), most))
        tail = WIDTH_TAIL if width else samplers.gate_tail(look)
        reached: defaultdict[Counts, float] = defaultdict(float)
        for found, chance in going.items():
            left = [
                Tier(t.size - n, t.failures - x)
                for t, n, x in zip(tiers, before, found, strict=True)
            ]
            more = tuple(new - old for new, old in zip(now, before, strict=True))
            for extra, then in _results(left, more, _UNLIKELY / 100 / chance):
                reached[tuple(map(sum, zip(found, extra, strict=True)))] += chance * then
        going = {}
        for found, chance in reached.items():
            if chance < 10 * _UNLIKELY:
                continue
            limits = _interval(_shape(tiers), now, found, tail)
            wide = limits.high - limits.low
            if sum(now) == most or (wide <= width if width else not _holds(limits, truth)):
                held += chance * _holds(limits, truth)
                widths, reads = widths + chance * wide, reads + chance * sum(now)
            else:
                going[found] = chance
        before, look = now, look + 1
    return Exact(held, widths, reads)


def _results(
    tiers: Sequence[Tier], reads: Counts, least: float = _UNLIKELY
) -> Iterator[tuple[Counts, float]]:
    each = [_chances(t.size, t.failures, n) for t, n in zip(tiers, reads, strict=True)]
    for result in product(*([pair for pair in one if pair[1] > least] for one in each)):
        if (chance := prod(chance for _, chance in result)) > least:
            yield tuple(found for found, _ in result), chance


@cache
def _chances(size: int, failures: int, reads: int) -> list[tuple[int, float]]:
    if not reads:
        return [(0, 1.0)]
    return list(
        enumerate(np.exp(hypergeom.logpmf(np.arange(reads + 1), size, failures, reads)).tolist())
    )


def _shape(tiers: Sequence[Tier]) -> tuple[tuple[int, float], ...]:
    return tuple((tier.size, tier.weight) for tier in tiers)


@cache
def _interval(
    shape: tuple[tuple[int, float], ...], reads: Counts, found: Counts, tail: float
) -> samplers.Estimate:
    terms = [
        (weight, [samplers.Tally(size, x, n - x)])
        for (size, weight), n, x in zip(shape, reads, found, strict=True)
    ]
    return samplers.melded(terms, tail)


@cache
def _recall(sizes: Counts, reads: Counts, found: Counts) -> samplers.Estimate:
    hits, passes = (
        [samplers.Tally(s, x, n - x)] for s, n, x in zip(sizes, reads, found, strict=True)
    )
    return samplers.recall(hits, passes) or samplers.Estimate(None, 0, 1)


def _truth(tiers: Sequence[Tier]) -> float:
    return sum(tier.weight * tier.failures for tier in tiers)


def _holds(limits: samplers.Estimate, truth: float) -> bool:
    return limits.low - _SLACK <= truth <= limits.high + _SLACK
