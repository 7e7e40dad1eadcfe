"""Where the pieces of a chart go, as shares of its width and height from the top left."""

from collections.abc import Iterator
from typing import NamedTuple

from adjudicate.render.document import Chart, scale_for
from adjudicate.text import one_line

_GRID_LINES = 4
_MOST_LARGE_DOTS = 40


class Dot(NamedTuple):
    title: str
    x: float
    y: float | None
    low: float
    high: float
    joined_to: tuple[float, float] | None


class Series(NamedTuple):
    name: str
    dots: list[Dot]


class Plot(NamedTuple):
    series: list[Series]
    ticks: list[tuple[float, str]]
    names: list[tuple[float, str, str]]
    """The first and last steps', which is all that fits on a small screen."""
    breaks: list[tuple[float, str]]
    radius: int


def plotted(chart: Chart) -> Plot:
    steps = chart.steps
    top = scale_for(share.high for step in steps for share in step.shares if share)
    heights = (line / _GRID_LINES for line in range(_GRID_LINES + 1))
    ends = (
        [(0, 0.25, "middle"), (1, 0.75, "middle")]
        if len(steps) == 2
        else [(0, 0, "start"), (-1, 1, "end")]
    )
    return Plot(
        series=[Series(name, list(_dots(chart, i, top))) for i, name in enumerate(chart.series)],
        ticks=[(1 - height, f"{100 * top * height:.3g}%") for height in heights],
        names=[(x, one_line(steps[i].name, 20), anchor) for i, x, anchor in ends],
        breaks=[(i / len(steps), s.break_before) for i, s in enumerate(steps) if s.break_before],
        radius=4 if len(steps) <= _MOST_LARGE_DOTS else 2,
    )


def _dots(chart: Chart, series: int, top: float) -> Iterator[Dot]:
    """No line crosses a step with no estimate, since it would suggest one."""
    before = None
    for place, step in enumerate(chart.steps):
        share, x = step.shares[series], (place + 0.5) / len(chart.steps)
        y = None if share is None or share.estimate is None else 1 - share.estimate / top
        if share:
            joined_to = None if step.break_before or y is None else before
            title = f"{step.name}: {share.text}"
            yield Dot(title, x, y, 1 - share.low / top, 1 - share.high / top, joined_to)
        before = None if y is None else (x, y)
