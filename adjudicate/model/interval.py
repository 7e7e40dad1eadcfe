"""The one shape in which an estimate is given."""

from typing import TYPE_CHECKING

from adjudicate.model.base import Model

if TYPE_CHECKING:
    from samplers import Estimate


class Interval(Model):
    """An estimate with its 95% limits. Whatever cannot be worked out yet is None, never 0."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    exact: bool = False
    """Whether everything that it covers is labelled failure or ok, so that it is a count."""

    @staticmethod
    def of(found: "Estimate | None", per: float = 1, *, exact: bool = False) -> "Interval":
        """What one of the functions in `samplers` returned, divided by `per`."""
        if found is None:
            return Interval()
        estimate = None if found.estimate is None else found.estimate / per
        return Interval(estimate=estimate, low=found.low / per, high=found.high / per, exact=exact)
