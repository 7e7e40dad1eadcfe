"""Cutting a side, its hits or its passes, into tiers, and sharing the reads among them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from typing import Generic, Protocol, TypeVar

from samplers.chance import branch, shuffled

_FIRST_READS = 5


class Cell(Protocol):
    """Some attempts of one category. A draw needs to know only how many."""

    @property
    def category(self) -> str: ...

    @property
    def size(self) -> int: ...


C = TypeVar("C", bound=Cell)


@dataclass(frozen=True)
class Tier(Generic[C]):
    """Attempts that all have the same chance of being drawn."""

    name: str
    cells: Sequence[C]
    share: int = 1
    """How many reads it gets in each round."""

    @property
    def size(self) -> int:
        return sum(cell.size for cell in self.cells)


def one_tier(cells: Sequence[C]) -> list[Tier[C]]:
    return [Tier("all", cells)] if cells else []


def focus_tiers(cells: Sequence[C], in_focus: Callable[[C], bool]) -> list[Tier[C]]:
    """The cells in focus get two thirds of the reads."""
    focus = Tier("focus", [cell for cell in cells if in_focus(cell)], share=2)
    rest = Tier("rest", [cell for cell in cells if not in_focus(cell)])
    return [tier for tier in (focus, rest) if tier.cells]


def equal_tiers(cells: Sequence[C], name_of: Callable[[C], str], seed: str) -> list[Tier[C]]:
    """One tier for each name. Reads left over go to the first, so the order is seeded."""
    groups = grouped(cells, name_of)
    return [Tier(name, groups[name]) for name in shuffled(sorted(groups), branch(seed, "tiers"))]


def grouped(cells: Iterable[C], name_of: Callable[[C], str]) -> dict[str, list[C]]:
    groups: dict[str, list[C]] = {}
    for cell in cells:
        groups.setdefault(name_of(cell), []).append(cell)
    return groups


def allocate(sizes: Sequence[int], shares: Sequence[int], reads: int) -> list[int]:
    """Deal the reads out in rounds, passing over any tier that has run out.

    Unlike rounding each tier's quota, this never takes a read away when more are asked for.
    """

    def after(rounds: int) -> list[int]:
        return [min(size, rounds * share) for size, share in zip(sizes, shares, strict=True)]

    whole_rounds = bisect_right(range(reads + 1), reads, key=lambda n: sum(after(n))) - 1
    counts = after(whole_rounds)
    left = reads - sum(counts)
    for turn in range(max(shares, default=0)):
        for index, share in enumerate(shares):
            if left and turn < share and counts[index] < sizes[index]:
                counts[index] += 1
                left -= 1
    return counts


def narrowest_split(
    sizes: Sequence[int], weights: Sequence[float], counts: Sequence[int], reads: int
) -> list[int]:
    """Raise the tiers' `counts` to `reads` in all, so that their weighted sum is narrowest.

    Each gets five in turn. Each further read goes to the largest (weight × size)³ / (2n + 1)⁴.
    """
    counts = list(counts)

    def turn(index: int) -> tuple[int, float, int]:
        count, mass = counts[index], abs(weights[index]) * sizes[index]
        gain = mass * mass * mass / (2 * count + 1) ** 4 if count >= _FIRST_READS else 0
        return min(count, _FIRST_READS), -gain, index

    waiting = [turn(index) for index, size in enumerate(sizes) if counts[index] < size]
    heapify(waiting)
    for _ in range(min(reads, sum(sizes)) - sum(counts)):
        *_, index = heappop(waiting)
        counts[index] += 1
        if counts[index] < sizes[index]:
            heappush(waiting, turn(index))
    return counts
