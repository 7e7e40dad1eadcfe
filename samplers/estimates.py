"""From what was read to what the run holds. A side is given as one `Tally` for each tier."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import hypot, sqrt
from typing import NamedTuple, TypeVar

from samplers.intervals import TAIL, Estimate, clopper_pearson, hypergeometric

T = TypeVar("T")

_COARSE = 6
"""A limit within so many attempts of its estimate is too coarse to add in quadrature."""


@dataclass(slots=True)
class Tally:
    """What is known of one tier."""

    size: int
    failures: int = 0
    oks: int = 0
    doubtful: int = 0
    """Unsure or skipped. With `failures` and `oks`, these make up the prefix."""
    other_failures: int = 0
    """Labelled outside the prefix. They bound an estimate, and enter no rate."""
    other_oks: int = 0

    def __post_init__(self) -> None:
        counts = (self.failures, self.oks, self.doubtful, self.other_failures, self.other_oks)
        if min(counts) < 0 or sum(counts) > self.size:
            raise ValueError(f"these counts are impossible: {self}")

    @property
    def reached(self) -> int:
        """The length of the prefix."""
        return self.failures + self.oks + self.doubtful

    @property
    def floor(self) -> int:
        return self.failures + self.other_failures

    @property
    def ceiling(self) -> int:
        return self.size - self.oks - self.other_oks

    @property
    def exact(self) -> bool:
        """Whether all of it is labelled failure or ok."""
        return self.floor == self.ceiling


def prefix(order: Iterable[T], read: Container[T]) -> list[T]:
    """A tier's reading order up to the first attempt that is neither labelled nor skipped."""
    return list(takewhile(read.__contains__, order))


def tally(size: int, order: Iterable[T], failed: Mapping[T, bool | None]) -> Tally:
    """Count a tier. `failed` holds all its labelled attempts, with None for unsure or skipped."""
    inside = [failed[attempt] for attempt in prefix(order, failed)]
    known = list(failed.values())
    failures, oks = inside.count(True), inside.count(False)
    return Tally(
        size,
        failures,
        oks,
        doubtful=inside.count(None),
        other_failures=known.count(True) - failures,
        other_oks=known.count(False) - oks,
    )


def real_failures(side: Sequence[Tally], tail: float = TAIL) -> Estimate:
    """How many of a side's attempts are failures. Among passes, these are the missed failures."""
    return Extremes(side, tail).estimate


def all_failures(hits: Sequence[Tally], passes: Sequence[Tally]) -> Estimate:
    """Failures on both sides, with the distances to their limits added in quadrature (MOVER)."""
    caught, missed = Extremes(hits), Extremes(passes)
    fewest, most = (caught.fewest, missed.fewest), (caught.most, missed.most)
    low = sum(s.centre for s in fewest) - hypot(*(s.centre - s.low for s in fewest))
    high = sum(s.centre for s in most) + hypot(*(s.high - s.centre for s in most))
    t, m = caught.estimate.estimate, missed.estimate.estimate
    total = None if t is None or m is None else t + m
    return clipped(total, low, high, caught.floor + missed.floor, caught.ceiling + missed.ceiling)


def recall(hits: Sequence[Tally], passes: Sequence[Tally]) -> Estimate | None:
    """The share of all failures that are hits, or None while no failure is known.

    With no miss drawn there is no estimate, only "at least `low`", unless every pass is labelled.
    """
    caught, missed = Extremes(hits), Extremes(passes)
    if not caught.floor and not missed.floor:
        return None
    t, m = caught.estimate.estimate, missed.estimate.estimate
    measured = any(tier.failures for tier in passes) or missed.floor == missed.ceiling
    return clipped(
        t / (t + m) if measured and t is not None and m is not None else None,
        low=_least_share(caught.fewest, missed.most),
        high=1 - _least_share(missed.fewest, caught.most),
        floor=caught.floor / (caught.floor + missed.ceiling),
        ceiling=caught.ceiling / (caught.ceiling + missed.floor),
    )


class Span(NamedTuple):
    centre: float
    low: float
    high: float


class Extremes:
    """A side's failures at their fewest, if all in doubt is ok, and at their most, if none is.

    Combined figures start from these two. Doubt can lean one way on both sides at once, so it must
    not shrink in quadrature. Nor are they clipped yet: MOVER would take a limit that a hunt has cut
    short for a precise one, and recall would then hold the truth far too seldom.
    """

    def __init__(self, tiers: Sequence[Tally], tail: float = TAIL) -> None:
        self.floor = sum(tier.floor for tier in tiers)
        self.ceiling = sum(tier.ceiling for tier in tiers)
        self.fewest = self.most = _span(tiers, tail, doubt_fails=False)
        if any(tier.doubtful or not tier.reached for tier in tiers):
            self.most = _span(tiers, tail, doubt_fails=True)
        # MOVER expects the truth to reach a limit one time in forty. In a small run a limit stops
        # at what was read, or just beyond, and the truth is often right there: it counts in full.
        centre, low, _ = self.fewest
        if low == sum(tier.failures for tier in tiers) or centre - low <= _COARSE:
            self.fewest = self.fewest._replace(centre=low)
        centre, _, high = self.most
        if high == sum(tier.size - tier.oks for tier in tiers) or high - centre <= _COARSE:
            self.most = self.most._replace(centre=high)
        # Other labels can prove a limit wrong. Clipping would then close the interval on them, as
        # if nothing more could be found, so they are counted on top of the limit.
        if self.floor > self.most.high:
            high = self.most.high + sum(tier.other_failures for tier in tiers)
            self.most = self.most._replace(high=high)
        if self.ceiling < self.fewest.low:
            low = max(self.fewest.low - sum(tier.other_oks for tier in tiers), 0)
            self.fewest = self.fewest._replace(low=low)
        self.estimate = clipped(
            _point(tiers), self.fewest.low, self.most.high, self.floor, self.ceiling
        )


def _point(side: Sequence[Tally]) -> float | None:
    total = 0.0
    for tier in side:
        if tier.exact:
            total += tier.floor
        elif decided := tier.failures + tier.oks:
            total += tier.size * tier.failures / decided
        else:
            return None
    return total


def _span(side: Sequence[Tally], tail: float, *, doubt_fails: bool) -> Span:
    constant = 0
    sampled = []
    for tier in side:
        least, most, read = tier.floor, tier.ceiling, tier.reached
        if least == most or read in (0, tier.size):
            constant += most if doubt_fails else least
        else:
            sampled.append((tier.failures + tier.doubtful * doubt_fails, read, tier.size))
    centre = sum(size * found / read for found, read, size in sampled)
    limits: tuple[float, float]
    if not sampled:
        limits = 0, 0
    elif len(side) == 1:
        limits = hypergeometric(*sampled[0], tail)
    else:
        limits = _kish(sampled, centre, tail)
    return Span(constant + clip(centre, *limits), constant + limits[0], constant + limits[1])


def _kish(
    sampled: Sequence[tuple[int, int, int]], total: float, tail: float
) -> tuple[float, float]:
    """Clopper-Pearson on the weighted share, with the number of reads that the weights leave."""
    population = sum(size for _, _, size in sampled)
    effective = population**2 / sum(size**2 / read for _, read, size in sampled)
    low, high = clopper_pearson(total / population * effective, effective, tail)
    return population * low, population * high


def _least_share(part: Span, rest: Span) -> float:
    """The r at which the lower MOVER limit of (1 − r) part − r rest is zero: a quadratic's root."""
    if rest.high == 0:
        return 1.0
    down, up = part.centre - part.low, rest.high - rest.centre
    slack = part.centre**2 - down**2
    if slack == 0:
        return 0.0
    root = sqrt((rest.centre * down) ** 2 + up**2 * slack)
    return slack / (slack + part.centre * rest.centre + root)


def clipped(
    estimate: float | None, low: float, high: float, floor: float, ceiling: float
) -> Estimate:
    high = clip(high, floor, ceiling)
    low = clip(low, floor, high)
    return Estimate(None if estimate is None else clip(estimate, low, high), low, high)


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
