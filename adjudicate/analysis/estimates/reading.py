"""Which labels enter an estimate: a sample's tiers, set against what reviewers have said."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import samplers
from adjudicate.model import Cell, Outcome, Run, Sample, Tier, Verdict
from adjudicate.model.sample import SIDES
from adjudicate.store import Store

_FAILED: dict[Verdict | None, bool] = {Verdict.FAILURE: True, Verdict.OK: False}


@dataclass(frozen=True)
class TierReading:
    """One tier, or the part of it that is in one category."""

    tier: Tier
    drawn: int
    prefix: list[str]
    """The drawn attempts up to the first that is neither labelled nor skipped."""
    verdicts: dict[str, Verdict | None]
    """Of all its attempts that are labelled, drawn or not. None is a skip."""

    @property
    def tally(self) -> samplers.Tally:
        failed = {id_: _FAILED.get(verdict) for id_, verdict in self.verdicts.items()}
        return samplers.tally(self.tier.size, self.prefix, failed)

    @property
    def skipped(self) -> int:
        return sum(self.verdicts[attempt] is None for attempt in self.prefix)

    @property
    def weights(self) -> dict[str, float]:
        decided = [attempt for attempt in self.prefix if self.verdicts[attempt] in _FAILED]
        return {attempt: self.tier.size / len(decided) for attempt in decided}


class Reading:
    """How far a sample has been read. With none, the whole run, of which nothing is drawn.

    With a viewer, only the attempts that this reviewer has labelled or skipped count.
    """

    def __init__(
        self, store: Store, run: Run, sample: Sample | None, viewer: str | None = None
    ) -> None:
        self.snapshot = sample.snapshot if sample else run.snapshot
        self.verdicts = store.labels.verdicts(self.snapshot, viewer)
        self._draws = sample.draws if sample else []
        tiers = sample.tiers if sample else _whole_sides(store.runs.cells(run.snapshot))

        skipped = store.labels.skipped(viewer)
        seen: dict[str, Verdict | None] = {
            draw.attempt: None for draw in self._draws if draw.attempt in skipped
        }
        seen.update(self.verdicts)
        self.cell_of = store.attempts.cell_of(self.snapshot, seen)
        """The cell of each attempt that is labelled or skipped."""

        orders = defaultdict(list)
        for draw in self._draws:
            orders[draw.outcome, draw.tier].append(draw.attempt)
        by_cell: defaultdict[int, dict[str, Verdict | None]] = defaultdict(dict)
        for attempt, cell in self.cell_of.items():
            by_cell[cell][attempt] = seen[attempt]
        self.tiers = []
        for tier in tiers:
            order = orders[tier.outcome, tier.name]
            own = {id_: v for cell in tier.cells for id_, v in by_cell.get(cell, {}).items()}
            self.tiers.append(TierReading(tier, len(order), samplers.prefix(order, own), own))

    def side(self, outcome: Outcome) -> list[TierReading]:
        return [each for each in self.tiers if each.tier.outcome is outcome]

    def weights(self) -> dict[str, float]:
        """How many attempts each one that enters the point estimates stands for."""
        return {id_: weight for each in self.tiers for id_, weight in each.weights.items()}

    def by_category(
        self, cells: Mapping[int, Cell]
    ) -> defaultdict[tuple[str, Outcome], list[TierReading]]:
        """A category that spans tiers keeps them apart, since they were read at unequal rates."""
        drawn = Counter((draw.outcome, draw.tier, draw.category) for draw in self._draws)
        parts = defaultdict(list)
        for whole in self.tiers:
            tier = whole.tier
            members, prefixes = defaultdict(list), defaultdict(list)
            verdicts: defaultdict[str, dict[str, Verdict | None]] = defaultdict(dict)
            for cell in tier.cells:
                members[cells[cell].category].append(cell)
            for attempt in whole.prefix:
                prefixes[cells[self.cell_of[attempt]].category].append(attempt)
            for attempt, verdict in whole.verdicts.items():
                verdicts[cells[self.cell_of[attempt]].category][attempt] = verdict
            for name, own in members.items():
                size = sum(cells[cell].size for cell in own)
                part = tier.model_copy(update={"cells": own, "size": size})
                count = drawn[tier.outcome, tier.name, name]
                parts[name, tier.outcome].append(
                    TierReading(part, count, prefixes[name], verdicts[name])
                )
        return parts


def tallies(side: Sequence[TierReading]) -> list[samplers.Tally]:
    return [each.tally for each in side]


def _whole_sides(cells: Sequence[Cell]) -> list[Tier]:
    sides = {outcome: [cell for cell in cells if cell.outcome is outcome] for outcome in SIDES}
    return [
        Tier(outcome=outcome, name=tier.name, size=tier.size, cells=[cell.id for cell in side])
        for outcome, side in sides.items()
        for tier in samplers.one_tier(side)
    ]
