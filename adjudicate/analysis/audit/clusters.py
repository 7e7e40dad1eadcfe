"""Whether the attempts that are not measured are a random part of the run."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from adjudicate.model import Cell, Outcome
from adjudicate.text import one_line
from samplers.change import chance_of_cluster

_CHANCE = 0.05
_FEWEST_TO_TELL = 3
_MOST_NAMED = 3


def category_clusters(cells: Iterable[Cell]) -> list[str]:
    sizes: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for cell in cells:
        sizes[cell.category] += cell.size
        if cell.outcome is Outcome.NOT_MEASURED:
            lost[cell.category] += cell.size
    total, all_lost = sizes.total(), lost.total()
    if len(sizes) < 2 or not _FEWEST_TO_TELL <= all_lost < total:
        return []
    chances = sorted(
        (chance_of_cluster(count, sizes[name], all_lost, total), name)
        for name, count in lost.items()
        if count * total > all_lost * sizes[name]
    )
    # Every category is a chance to find a cluster by luck, so each gets a share of the 5%.
    names = [name for chance, name in chances if chance < _CHANCE / len(sizes)]
    return [
        f"They cluster in {one_line(name)}: {lost[name]:,} of {sizes[name]:,} there, against "
        f"{all_lost - lost[name]:,} of {total - sizes[name]:,} elsewhere."
        for name in names[:_MOST_NAMED]
    ] or ["No category has clearly more than its share."]


def length_cluster(replies: Counter[int], not_measured: Counter[int]) -> list[str]:
    """Tests the longest quarter of the replies against the rest, given their counts by length."""
    total, lost = replies.total(), not_measured.total()
    if not _FEWEST_TO_TELL <= lost < total:
        return []
    lengths = sorted(replies, reverse=True)
    at_least = zip(lengths, accumulate(replies[length] for length in lengths), strict=True)
    # Many replies can share a length, so take the cut that comes nearest to a quarter.
    shortest, long = min(at_least, key=lambda cut: abs(cut[1] - total / 4))
    long_lost = sum(count for length, count in not_measured.items() if length >= shortest)
    if chance_of_cluster(long_lost, long, lost, total) >= _CHANCE:
        return ["Long replies do not have clearly more than their share."]
    return [
        f"They cluster in long replies: {long_lost:,} of {long:,} with {shortest:,} characters "
        f"or more, against {lost - long_lost:,} of {total - long:,} shorter ones."
    ]
