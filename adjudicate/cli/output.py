"""What commands share on the way out. Print through these, so that imported text stays text."""

import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from pydantic_core import to_jsonable_python

from adjudicate.text import one_line, visible

_WIDEST_PROSE = 100
_WIDEST_CELL = 60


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
    click.echo(json.dumps(to_jsonable_python(value, inf_nan_mode="null"), indent=2))


def result(value: Any, sentence: str, as_json: bool) -> None:
    """For a command whose whole answer is one of these two."""
    if as_json:
        print_json(value)
    else:
        say(sentence)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of one line each. Whole numbers go to the right, and None is blank."""
    from rich.cells import cell_len

    values = list(rows)
    numeric = [any(type(row[i]) is int for row in values) for i in range(len(headers))]
    lines = [[_cell(value) for value in row] for row in (headers, *values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (
            gap + cell if right else cell + gap
            for cell, gap, right in zip(line, gaps, numeric, strict=True)
        )
        click.secho("  ".join(cells).rstrip(), bold=number == 0 or None)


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
    with bar:
        yield bar.update
        bar.update(total)
