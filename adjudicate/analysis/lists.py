"""Lists in a sentence, however long they are."""

from collections.abc import Iterable


def listed(items: Iterable[str], limit: int = 6) -> str:
    """`a`, `a and b`, `a, b and 40 more`."""
    names = list(items)
    if len(names) > limit + 1:
        names[limit:] = [f"{len(names) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
