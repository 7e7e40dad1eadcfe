"""Whether one grader makes fewer errors than another, from reads of where they disagree."""

from collections.abc import Sequence
from typing import NamedTuple

from samplers.estimates import Tally
from samplers.intervals import TAIL, Estimate
from samplers.melding import melded


class Savings(NamedTuple):
    """How many fewer the first grader makes. Each is negative where it makes more."""

    errors: Estimate
    misses: Estimate
    false_hits: Estimate


def savings(
    own_hits: Sequence[Tally], other_hits: Sequence[Tally], ungraded: int = 0, tail: float = TAIL
) -> Savings:
    """From the attempts that the first grader alone hits, and those that the other alone hits.

    A failure among the first is a miss saved, and an ok a false hit added; among the second, the
    reverse. So one interval gives all three. Each of `ungraded` further attempts may go either way.
    """
    caught = melded([(1, own_hits), (-1, other_hits)], tail)
    fewer_hits = sum(tier.size for tier in other_hits) - sum(tier.size for tier in own_hits)

    def count(times: int, plus: int) -> Estimate:
        point = None if caught.estimate is None or ungraded else times * caught.estimate + plus
        low, high = (times * limit + plus for limit in caught[1:])
        return Estimate(point, low - ungraded, high + ungraded)

    return Savings(count(2, fewer_hits), count(1, 0), count(1, fewer_hits))
