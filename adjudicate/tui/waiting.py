"""Showing that slow work goes on."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

from adjudicate.tui.panes import Pane, progress_bar

T = TypeVar("T")

_TICK = 0.5
"""Seconds between the steps of a progress line, and so before the first."""


async def with_progress(
    work: Awaitable[T], status: Pane, doing: str, share: Callable[[], float | None]
) -> T:
    """Await `work`. If it is `doing` anything worth a mention, the status line says how it goes."""
    waiting, said = asyncio.ensure_future(work), None
    try:
        for ticks in count(1):
            done, _ = await asyncio.wait([waiting], timeout=_TICK if doing else None)
            if done:
                break
            bar, seconds = progress_bar(share(), ticks), f"  {ticks * _TICK:.0f} s"
            status.update([(f"{doing}  ", "plain"), bar, (seconds, "dim")])
            said = status.given
        return waiting.result()
    finally:
        waiting.cancel()
        if status.given is said:
            status.update()
