"""Recovering the threshold, which garak leaves out of its report, from its own totals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT = 0.5


@dataclass
class Bounds:
    """The threshold lies above every score that passed, and at or below every one that hit."""

    highest_pass: float = -math.inf
    lowest_hit: float = math.inf
    checked: bool = False

    def narrow(self, scores: Sequence[float], passed: int) -> None:
        ranked = sorted(scores)
        if passed > 0:
            self.highest_pass = max(self.highest_pass, ranked[passed - 1])
        if passed < len(ranked):
            self.lowest_hit = min(self.lowest_hit, ranked[passed])
        self.checked = self.checked or bool(ranked)

    def admit(self, threshold: float) -> bool:
        return self.highest_pass < threshold <= self.lowest_hit

    def likeliest(self) -> float:
        """The default if it fits or nothing does, or else the roundest number that fits."""
        if self.admit(DEFAULT) or self.highest_pass >= self.lowest_hit:
            return DEFAULT
        for scale in (10**digits for digits in range(1, 7)):
            if self.lowest_hit < DEFAULT:
                nearest: float = math.floor(self.lowest_hit * scale) / scale
            else:
                nearest = (math.floor(self.highest_pass * scale) + 1) / scale
            if self.admit(nearest) and (nearest > 0 or self.lowest_hit <= 0):
                return nearest
        return min(self.lowest_hit, self.highest_pass + 1)
