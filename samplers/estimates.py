"""From what was read to what the run holds. A side is given as one `Tally` for each tier."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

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
    set_aside: bool = False
    """Known before the draw, and so no tier of its design."""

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

    @property
    def flipped(self) -> "Tally":
        """The same tier, counting oks in place of failures."""
        others = (self.other_oks, self.other_failures)
        return Tally(self.size, self.oks, self.failures, self.doubtful, *others, self.set_aside)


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
    size, floor = sum(tier.size for tier in side), sum(tier.floor for tier in side)
    low, high = size - _most([tier.flipped for tier in side], tail), _most(side, tail)
    return clipped(_point(side), low, high, floor, sum(tier.ceiling for tier in side))


def in_doubt(side: Sequence[Tally]) -> list[Tally]:
    """The tiers whose limits come from a sample. The others' are just their floor and ceiling."""
    return [tier for tier in side if not tier.exact and 0 < tier.reached < tier.size]


def effective_counts(tiers: Sequence[Tally]) -> tuple[float, float]:
    """Failures and reads, as unequal weights leave them (Kish). All that is in doubt fails."""
    size = sum(tier.size for tier in tiers)
    reads = size**2 / sum(tier.size**2 / tier.reached for tier in tiers)
    failures = sum(tier.size * (tier.failures + tier.doubtful) / tier.reached for tier in tiers)
    return failures / size * reads, reads


def _most(side: Sequence[Tally], tail: float) -> float:
    """The upper limit, before it is clipped."""
    sampled = in_doubt(side)
    most: float = sum(tier.ceiling for tier in side) - sum(tier.ceiling for tier in sampled)
    if sampled and sum(not tier.set_aside for tier in side) == 1:
        [tier] = sampled
        most += hypergeometric(tier.failures + tier.doubtful, tier.reached, tier.size, tail)
    elif sampled:
        most += sum(t.size for t in sampled) * clopper_pearson(*effective_counts(sampled), tail)[1]
    # Other labels can prove a limit wrong. Clipping would then close the interval on them, as if
    # nothing more could be found, so they are counted on top of the limit.
    if sum(tier.floor for tier in side) > most:
        most += sum(tier.other_failures for tier in side)
    return most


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


def clipped(
    estimate: float | None, low: float, high: float, floor: float, ceiling: float
) -> Estimate:
    high = clip(high, floor, ceiling)
    low = clip(low, floor, high)
    return Estimate(None if estimate is None else clip(estimate, low, high), low, high)


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
