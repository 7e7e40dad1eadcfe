"""Deciding on a sample: how strict a gate is, and how much more reading a bound would take."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from samplers.estimates import Tally, real_failures
from samplers.intervals import TAIL, Estimate
from samplers.tiers import allocate

WIDTH_TAIL = 0.0175
"""For a sample that stops once it is narrow enough. With plain tails, that holds 94% of truths."""


def gate_tail(top_ups: int) -> float:
    """Each top-up is another try at the gate, so each halves the chance of error allowed."""
    return TAIL * 0.5**top_ups


def next_look(reads: int, *, for_width: bool) -> int:
    """When a sample with a goal is next looked at: 20, 30, 40… or else 60, 120, 240…"""
    return max(reads + 10, 20) if for_width else 2 * reads or 60


def reads_needed(
    side: Sequence[Tally],
    shares: Sequence[int],
    enough: Callable[[Estimate], bool],
    *,
    rate: float | None = None,
    tail: float = TAIL,
) -> int | None:
    """The size of sample at which the side's real failures would be `enough`, or None if none.

    This supposes that further reads are failures at `rate`, or by default at each tier's rate so
    far. `shares` are the tiers' own.
    """
    sizes = [0 if tier.set_aside else tier.size for tier in side]

    def reaches(reads: int) -> bool:
        counts = allocate(sizes, shares, reads)
        later = [read_on(tier, count, rate) for tier, count in zip(side, counts, strict=True)]
        return enough(real_failures(later, tail))

    # Doubling first keeps the search among small samples, where the answer usually is.
    start = stop = sum(tier.reached for tier in side)
    while not reaches(stop):
        if stop == sum(sizes):
            return None
        start, stop = stop + 1, min(2 * stop + 1, sum(sizes))
    return start + bisect_left(range(start, stop), True, key=reaches)


def read_on(tier: Tally, reads: int, rate: float | None) -> Tally:
    """The tier after `reads` reads in all, if further ones fail at `rate` or else as so far."""
    more = reads - tier.reached
    if more <= 0:
        return tier
    if rate is None:
        rate = tier.failures / max(tier.failures + tier.oks, 1)
    # Attempts that are labelled already come up in their turn, and keep their labels.
    unread = tier.size - tier.reached
    others = tier.other_failures + tier.other_oks
    met = others * more // unread
    met_failures = tier.other_failures * met // max(others, 1)
    met_oks = met - met_failures
    failures = min(max(round(more * rate), met_failures), more - met_oks)
    return Tally(
        tier.size,
        tier.failures + failures,
        tier.oks + more - failures,
        tier.doubtful,
        tier.other_failures - met_failures,
        tier.other_oks - met_oks,
    )
