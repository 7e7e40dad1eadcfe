"""The one shape in which an estimate is given."""

from adjudicate.model.base import Model


class Interval(Model):
    """An estimate with its 95% limits. Whatever cannot be worked out yet is None, never 0."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    exact: bool = False
    """Whether everything that it covers is labelled failure or ok, so that it is a count."""
