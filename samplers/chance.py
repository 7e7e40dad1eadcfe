"""Randomness from SHA-256 alone, which unlike a library's shuffle is the same in every release."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")


def branch(seed: str, name: str) -> str:
    """A seed of its own for one use. The length keeps two names from running together."""
    return f"{seed}/{len(name)}:{name}"


def below(limit: int, seed: str) -> int:
    """A uniform whole number from 0 up to, but not including, `limit`."""
    return int.from_bytes(sha256(seed.encode(errors="surrogatepass")).digest()) % limit


def permutation(size: int, seed: str) -> Iterator[int]:
    """A Fisher-Yates shuffle of `range(size)` that costs only as much as is taken from it."""
    moved: dict[int, int] = {}
    for step in range(size):
        chosen = step + below(size - step, f"{seed}#{step}")
        yield moved.get(chosen, chosen)
        moved[chosen] = moved.pop(step, step)


def shuffled(items: Sequence[T], seed: str) -> list[T]:
    return [items[index] for index in permutation(len(items), seed)]
