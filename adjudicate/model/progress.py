"""How long work tells of itself."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""Called with what is being done and its size, to give a function that takes each step."""


def silently(task: str, size: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)
