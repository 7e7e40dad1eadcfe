"""What commands share on the way out. Print through these, so that imported text stays text."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from adjudicate.render.document import Document, Remark
from adjudicate.render.json import to_json
from adjudicate.text import visible

Result = TypeVar("Result")

_QUICK_SECONDS = 0.3


def show(result: Result, view: Callable[[Result], Document], as_json: bool) -> None:
    """Print a result as JSON, or as its view words it. Remarks go to standard error either way."""
    parts = list(view(result))
    if as_json:
        print_json(result)
    tell(part for part in parts if isinstance(part, Remark) or not as_json)


def tell(document: Document, *, aside: bool = False) -> None:
    """Print a document: on standard output or, aside, on standard error with the remarks."""
    from adjudicate.render.terminal import to_text

    parts = list(document)
    on_terminal = (sys.stderr if aside else sys.stdout).isatty()
    width = shutil.get_terminal_size().columns if on_terminal else None
    if text := to_text((part for part in parts if not isinstance(part, Remark)), width):
        click.echo(text, err=aside)
    for part in parts:
        if isinstance(part, Remark):
            note(str(part))


def note(text: str) -> None:
    """Progress or advice, on standard error."""
    click.echo(visible(text), err=True)


def print_json(value: Any) -> None:
    """Models, lists and dicts. All but ASCII is escaped, so no control reaches a terminal."""
    click.echo(to_json(value), nl=False)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each further amount done. Draws only on a terminal."""
    bar = click.progressbar(
        length=max(total, 1),
        label=visible(label),
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
        update_min_steps=max(total // 200, 1),
    )
    due, waiting = time.monotonic() + _QUICK_SECONDS, 0

    def advance(amount: int) -> None:
        nonlocal waiting
        waiting += amount
        # Not before there is progress: a question may come first, or the work may be quick.
        if not bar.entered and time.monotonic() >= due:
            drawing.enter_context(bar)
        if bar.entered:
            bar.update(waiting)
            waiting = 0

    with ExitStack() as drawing:
        yield advance
        if bar.entered:
            bar.update(total - bar.pos)
