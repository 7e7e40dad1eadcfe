"""How many failures a tier could hold, as a distribution, and sums of such. This loads NumPy."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_EXACT_CELLS = 2**16
"""Whole numbers are added exactly while their sum has no more values than this."""
_GRID_CELLS = 2**12
_NEGLIGIBLE = 1e-12
_ROUNDING = 1e-10

Floats = NDArray[np.float64]


class Distribution(NamedTuple):
    values: Floats
    """Ascending."""
    chances: Floats
    step: float = 0
    """The distance between neighbouring values, where that is always the same."""

    def scaled(self, weight: float, shift: float = 0) -> "Distribution":
        return Distribution(self.values * weight + shift, self.chances, self.step * weight)

    def limit(self, tail: float) -> float:
        """The smallest value whose cumulative chance reaches 1 − tail."""
        place = int(np.searchsorted(np.cumsum(self.chances), 1 - tail - _ROUNDING))
        return float(self.values[min(place, len(self.values) - 1)])


def constant(value: float) -> Distribution:
    return Distribution(np.array([float(value)]), np.ones(1))


@lru_cache(maxsize=256)
def beta_binomial(found: int, read: int, size: int) -> Distribution:
    """A tier's failures, as if one more read had been a failure."""
    if found == read:
        return constant(size)
    unread = size - read
    k = np.arange(unread, dtype=float)
    ratios = (unread - k) * (k + found + 1) / ((k + 1) * (unread - k - 1 + read - found))
    logs = np.concatenate([[0], np.cumsum(np.log(ratios))])
    chances = np.exp(logs - logs.max())
    whole = _trimmed(found + np.arange(unread + 1.0), chances / chances.sum(), step=1)
    if len(whole.values) <= _EXACT_CELLS:
        return whole
    step = -(-len(whole.values) // _EXACT_CELLS)
    chances = _on_grid(whole, step)
    return Distribution(whole.values[0] + step * np.arange(len(chances)), chances, step)


@lru_cache(maxsize=256)
def beta(found: float, read: float, size: int) -> Distribution:
    """The same for several tiers, from their effective counts."""
    from scipy.special import betainc

    if found >= read - _ROUNDING:
        return constant(size)
    shares = np.linspace(0, 1, _GRID_CELLS + 1)
    return _trimmed(size * shares[1:], np.diff(betainc(found + 1, read - found, shares)))


def total(parts: Sequence[Distribution]) -> Distribution:
    """The sum of independent parts. Where it takes a grid, every value is rounded up."""
    least = sum(float(part.values[0]) for part in parts)
    varying = [part for part in parts if len(part.values) > 1]
    if not varying:
        return constant(least)
    if len(varying) == 1:
        return varying[0].scaled(1, least - varying[0].values[0])
    span, step = sum(float(np.ptp(part.values)) for part in varying), varying[0].step
    if any(part.step != step for part in varying) or span > step * _EXACT_CELLS:
        step = span / _GRID_CELLS
    grids = [_on_grid(part, step) for part in varying]
    cells = sum(len(grid) - 1 for grid in grids) + 1
    padded = 1 << (cells - 1).bit_length()
    spectra = [np.fft.rfft(grid, padded) for grid in grids]
    chances = np.fft.irfft(np.prod(spectra, axis=0), padded)[:cells].clip(min=0)
    return Distribution(least + step * np.arange(cells), chances, step)


def greatest_share(part: Distribution, size: int, rest_oks: Distribution, tail: float) -> float:
    """The upper limit of part / (part + rest), where `rest` is `size` less `rest_oks`."""
    rest = (size - rest_oks.values).clip(min=0)
    at_least = np.concatenate([[0], np.cumsum(rest_oks.chances)])

    def holds(share: float) -> bool:
        needed = part.values * (1 - share) / share
        chance = part.chances @ at_least[np.searchsorted(-rest, -needed, side="right")]
        return bool(chance >= 1 - tail - _ROUNDING)

    if not part.values[-1]:
        return 0.0
    low, high = 0.0, 1.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _on_grid(part: Distribution, step: float) -> Floats:
    """The chances at each step from its least value, rounding up."""
    places = np.ceil((part.values - part.values[0]) / step - 1e-6).astype(int)
    return np.bincount(places, part.chances).astype(float)


def _trimmed(values: Floats, chances: Floats, step: float = 0) -> Distribution:
    """Without its two far ends, which would only make a grid coarser."""
    so_far = np.cumsum(chances)
    start, stop = np.searchsorted(so_far, [_NEGLIGIBLE, so_far[-1] - _NEGLIGIBLE])
    return Distribution(values[start : stop + 1], chances[start : stop + 1], step)
