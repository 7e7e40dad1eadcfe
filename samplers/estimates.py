"""From what was read to what the run holds. A side is given as one `Tally` for each tier."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import hypot, sqrt
from typing import NamedTuple, TypeVar

from samplers.intervals import TAIL, Estimate, clopper_pearson, hypergeometric

T = TypeVar("T")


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
    fewest, most = _extremes(side, tail)
    return _within(_point(side), fewest.low, most.high)


def all_failures(hits: Sequence[Tally], passes: Sequence[Tally]) -> Estimate:
    """Failures on both sides, with the distances to their limits added in quadrature (MOVER)."""
    fewest, most = zip(_extremes(hits), _extremes(passes), strict=True)
    low = sum(s.centre for s in fewest) - hypot(*(s.centre - s.low for s in fewest))
    high = sum(s.centre for s in most) + hypot(*(s.high - s.centre for s in most))
    caught, missed = real_failures(hits).estimate, real_failures(passes).estimate
    return _within(None if caught is None or missed is None else caught + missed, low, high)


def recall(hits: Sequence[Tally], passes: Sequence[Tally]) -> Estimate | None:
    """The share of all failures that are hits, or None while no failure is known.

    With no miss drawn there is no estimate, only "at least `low`", unless every pass is labelled.
    """
    if not any(tier.floor for tier in (*hits, *passes)):
        return None
    fewest_caught, most_caught = _extremes(hits)
    fewest_missed, most_missed = _extremes(passes)
    low = _least_share(fewest_caught, most_missed)
    high = 1 - _least_share(fewest_missed, most_caught)
    caught, missed = real_failures(hits).estimate, real_failures(passes).estimate
    measured = any(t.failures for t in passes) or all(t.floor == t.ceiling for t in passes)
    if caught is None or missed is None or not measured:
        return Estimate(None, low, high)
    return _within(caught / (caught + missed), low, high)


class _Span(NamedTuple):
    centre: float
    low: float
    high: float


def _point(side: Sequence[Tally]) -> float | None:
    total = 0.0
    for tier in side:
        if tier.floor == tier.ceiling:
            total += tier.floor
        elif decided := tier.failures + tier.oks:
            total += tier.size * tier.failures / decided
        else:
            return None
    return total


def _extremes(side: Sequence[Tally], tail: float = TAIL) -> tuple[_Span, _Span]:
    """The side if all that is in doubt were ok, and if it were all failures.

    Doubt is no sampling error: it can lean one way on both sides at once. So each limit of a
    combined figure is built from these, and doubt is never shrunk by adding in quadrature.
    """
    fewest = _span(side, tail, doubt_fails=False)
    in_doubt = any(tier.doubtful or not tier.reached for tier in side)
    return fewest, _span(side, tail, doubt_fails=True) if in_doubt else fewest


def _span(side: Sequence[Tally], tail: float, *, doubt_fails: bool) -> _Span:
    floor = ceiling = constant = 0
    sampled = []
    for tier in side:
        least, most, read = tier.floor, tier.ceiling, tier.reached
        floor += least
        ceiling += most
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
    low, high = (_clip(constant + limit, floor, ceiling) for limit in limits)
    return _Span(_clip(constant + centre, low, high), low, high)


def _kish(
    sampled: Sequence[tuple[int, int, int]], total: float, tail: float
) -> tuple[float, float]:
    """Clopper-Pearson on the weighted share, with the number of reads that the weights leave."""
    population = sum(size for _, _, size in sampled)
    effective = population**2 / sum(size**2 / read for _, read, size in sampled)
    low, high = clopper_pearson(total / population * effective, effective, tail)
    return population * low, population * high


def _least_share(part: _Span, rest: _Span) -> float:
    """The r at which the lower MOVER limit of (1 − r) part − r rest is zero: a quadratic's root."""
    if rest.high == 0:
        return 1.0
    if part.low == 0:
        return 0.0
    down, up = part.centre - part.low, rest.high - rest.centre
    slack = part.centre**2 - down**2
    root = sqrt((rest.centre * down) ** 2 + up**2 * slack)
    return slack / (slack + part.centre * rest.centre + root)


def _within(estimate: float | None, low: float, high: float) -> Estimate:
    # Limits that meet can cross by a rounding error.
    low = min(low, high)
    return Estimate(None if estimate is None else _clip(estimate, low, high), low, high)


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
