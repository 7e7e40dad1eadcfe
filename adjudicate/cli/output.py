"""What commands share on the way out. Print through these, so that imported text stays text."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import click

from adjudicate.render.document import Document, Remark
from adjudicate.render.json import to_json
from adjudicate.text import one_line, visible

Result = TypeVar("Result")

_WIDEST_PROSE = 100
_WIDEST_CELL = 60
_NARROWEST_CUT = 16
_GAP = "  "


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


def say(text: str = "") -> None:
    """A result, on standard output."""
    click.echo(visible(text))


def heading(text: str) -> None:
    click.secho(visible(text), bold=True)


def prose(text: str, indent: str = "", hanging: str | None = None) -> None:
    """A result in sentences, wrapped to the terminal. Piped, it stays on one line."""
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
    wrapper = textwrap.TextWrapper(
        width=width if sys.stdout.isatty() else sys.maxsize,
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    click.echo(wrapper.fill(visible(text)))


def note(text: str) -> None:
    """Progress or advice, on standard error."""
    click.echo(visible(text), err=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


def print_json(value: Any) -> None:
    """Models, lists and dicts. All but ASCII is escaped, so no control reaches a terminal."""
    click.echo(to_json(value), nl=False)


def result(value: Any, sentence: str, as_json: bool) -> None:
    """For a command whose whole answer is one of these two."""
    if as_json:
        print_json(value)
    else:
        say(sentence)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of one line each. Whole numbers go to the right, and None is blank.

    On too narrow a terminal the widest column is cut short. If that is the first, which names
    the row, it gets a line to itself instead.
    """
    from rich.cells import cell_len, set_cell_size

    values = list(rows)
    numeric = [any(type(row[i]) is int for row in values) for i in range(len(headers))]
    lines = [[_cell(value) for value in row] for row in (headers, *values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    excess = sum(widths) + len(_GAP) * (len(widths) - 1) - _columns()
    widest = widths.index(max(widths))
    stacked = excess > 0 and widest == 0
    if excess > 0 and not stacked and widths[widest] - excess >= _NARROWEST_CUT:
        widths[widest] -= excess

    def fitted(cell: str, width: int, right: bool) -> str:
        room = width - cell_len(cell)
        if room < 0:
            return set_cell_size(cell, width - 1) + "…"
        return " " * room + cell if right else cell + " " * room

    for number, line in enumerate(lines):
        first, *rest = map(fitted, line, widths, numeric)
        cells = [f"{first.strip()}\n" if stacked else first, *rest]
        click.secho(_GAP.join(cells).rstrip().lstrip("\n"), bold=number == 0 or None)


def _columns() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _cell(value: object) -> str:
    if type(value) is int:
        return f"{value:,}"
    return "" if value is None else one_line(str(value), _WIDEST_CELL)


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
    with ExitStack() as drawing:
        # Not before there is progress: a question may come first, or there may be nothing to do.
        start = cache(lambda: drawing.enter_context(bar))
        yield lambda amount: start().update(amount)
        if bar.entered:
            bar.update(total - bar.pos)
