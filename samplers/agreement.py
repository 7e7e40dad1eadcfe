"""Agreement beyond chance, for unordered labels. Undefined where only one label was ever used."""

from collections import Counter
from collections.abc import Hashable, Sequence


def cohens_kappa(ratings: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """From the labels that two raters gave each item."""
    total = len(ratings)
    firsts, seconds = Counter(first for first, _ in ratings), Counter(last for _, last in ratings)
    by_chance = total**2 - sum(count * seconds[label] for label, count in firsts.items())
    observed = total * sum(first != second for first, second in ratings)
    return 1 - observed / by_chance if by_chance else None


def krippendorffs_alpha(items: Sequence[Sequence[Hashable]]) -> float | None:
    """From the labels on each item, by any number of raters."""
    pairable = [labels for labels in items if len(labels) > 1]
    pooled = [label for labels in pairable for label in labels]
    by_chance = _unlike_pairs(pooled)
    observed = sum(_unlike_pairs(labels) / (len(labels) - 1) for labels in pairable)
    return 1 - (len(pooled) - 1) * observed / by_chance if by_chance else None


def _unlike_pairs(labels: Sequence[Hashable]) -> int:
    return len(labels) ** 2 - sum(count**2 for count in Counter(labels).values())
