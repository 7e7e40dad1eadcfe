"""Choosing a threshold on a raw score. What it achieves must be measured on other labels."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

Measure = Literal["precision", "recall"]


class Scored(NamedTuple):
    score: float
    failed: bool
    weight: float


class Point(NamedTuple):
    """What follows if this score, and every worse one, is a hit."""

    threshold: float
    precision: float
    recall: float
    hits: int
    true_hits: int
    """Both are plain counts, where the rates are weighted."""


def sweep(reads: Sequence[Scored], high_is_hit: bool) -> list[Point]:
    """One point for each score, from the fewest hits to the most. Needs a failure."""
    all_failures = sum(read.weight for read in reads if read.failed)
    points = []
    hits = failures = 0
    hit_weight = failure_weight = 0.0
    for score, tied in groupby(sorted(reads, reverse=high_is_hit), attrgetter("score")):
        for read in tied:
            hits, hit_weight = hits + 1, hit_weight + read.weight
            if read.failed:
                failures, failure_weight = failures + 1, failure_weight + read.weight
        precision, recall = failure_weight / hit_weight, failure_weight / all_failures
        # Rounded, so that sums of weights in two orders cannot leave a goal of 1 out of reach.
        points.append(Point(score, round(precision, 12), round(recall, 12), hits, failures))
    return points


def choose(points: Iterable[Point], measure: Measure, goal: float) -> Point | None:
    """Of the points that reach the goal, the one that does best on the other measure."""
    other = "recall" if measure == "precision" else "precision"
    reaching = (point for point in points if getattr(point, measure) >= goal)
    return max(reaching, key=attrgetter(other, measure), default=None)
