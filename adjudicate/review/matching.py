"""Two runs set against each other: the payloads that both measured, and what is unchanged."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from adjudicate.model import Attempt, Outcome, Run, Sample
from adjudicate.store import Place, Store
from adjudicate.store.matching import Trial

Payload = tuple[str | None, str, str]
"""The target as the later run names it, the category and the payload."""


def pair_targets(before: Set[str | None], after: Set[str | None]) -> dict[str | None, str | None]:
    """Each target with its namesake, and a lone leftover with the other run's."""
    pairs = {target: target for target in before & after}
    if len(before - after) == len(after - before) == 1:
        pairs |= zip(before - after, after - before, strict=True)
    return pairs


class Matched(NamedTuple):
    only_before: list[Trial]
    only_after: list[Trial]
    unchanged: list[Trial]
    """The later run's attempts that have an identical one of their own in the earlier."""


class Overlap:
    """Both runs' measured attempts, cut to the payloads that have some in each.

    A payload that was added, dropped or lost to an outage thus cannot pass for a change.
    """

    def __init__(self, store: Store, before: Run, after: Run) -> None:
        self.runs = before, after
        self.old_cells, self.new_cells = (store.runs.cells(run.snapshot) for run in self.runs)
        self.cells = {cell.id: cell for cell in self.old_cells + self.new_cells}
        self.targets = [{cell.target for cell in each} for each in (self.old_cells, self.new_cells)]
        self.pairs = pair_targets(*self.targets)
        self._groups = {
            cell.id: (self.pairs[cell.target], cell.category)
            for cell in self.old_cells
            if cell.target in self.pairs
        } | {
            cell.id: (cell.target, cell.category)
            for cell in self.new_cells
            if cell.target in self.pairs.values()
        }
        old, new = (self._paired(store.matching.measured(run.snapshot)) for run in self.runs)
        old_keys, new_keys = self.payloads(old), self.payloads(new)
        self.common = set(old_keys).intersection(new_keys)
        self.left_out = set(old_keys).symmetric_difference(new_keys)
        self.before, self.after = self._cut(old, old_keys), self._cut(new, new_keys)

    def payloads(self, trials: Sequence[Trial]) -> list[Payload]:
        return [(*self._groups[trial.cell], trial.payload) for trial in trials]

    def is_hit(self, trial: Trial) -> bool:
        return self.cells[trial.cell].outcome is Outcome.HIT

    @cached_property
    def matched(self) -> Matched:
        """One to one, by transcript and rubric."""
        only_after, unchanged = _unmatched(self.after, self.before)
        return Matched(_unmatched(self.before, self.after)[0], only_after, unchanged)

    def asked_differently(self) -> set[str]:
        """The categories in which some common payload was graded under another rubric."""
        old, new = (
            set(zip(self.payloads(trials), (trial.question for trial in trials), strict=True))
            for trials in (self.before, self.after)
        )
        return {category for (_, category, _), _ in old ^ new}

    def _paired(self, trials: list[Trial]) -> list[Trial]:
        return [trial for trial in trials if trial.cell in self._groups]

    def _cut(self, trials: list[Trial], keys: Sequence[Payload]) -> list[Trial]:
        if not self.left_out:
            return trials
        return [trial for trial, key in zip(trials, keys, strict=True) if key in self.common]


def _unmatched(trials: Sequence[Trial], others: Sequence[Trial]) -> tuple[list[Trial], list[Trial]]:
    """Those of `trials` that find no partner among `others`, and those that do."""
    partners = Counter(trial[3:] for trial in others)
    found: defaultdict[bool, list[Trial]] = defaultdict(list)
    for trial in trials:
        key = trial[3:]
        left = partners.get(key, 0)
        partners[key] = left - 1
        found[left > 0].append(trial)
    return found[False], found[True]


def counterpart(store: Store, sample: Sample, run: int, attempt: Attempt) -> Place | None:
    """In a draw against an earlier run, the other run's attempt at the same payload.

    Of several trials, it prefers one whose transcript is also new, then the one of the same number.
    """
    if not (sample.purpose and sample.purpose.against and sample.earlier_snapshot):
        return None
    sides = {sample.purpose.against: sample.earlier_snapshot, sample.run: sample.snapshot}
    own, (other, snapshot) = sides.pop(run), sides.popitem()
    targets = ({cell.target for cell in store.runs.cells(each)} for each in (own, snapshot))
    target = pair_targets(*targets).get(attempt.target)
    ids = store.attempts.trials(store.runs.get(other), attempt.payload)
    mixed = {tier.name for tier in sample.tiers if tier.outcome is None}
    differing = {
        each.attempt for each in store.samples.members(sample, ids) if each.tier not in mixed
    }
    best = max(
        (
            each
            for each in store.attempts.many(snapshot, ids)
            if (each.category, each.target) == (attempt.category, target)
        ),
        key=lambda each: (each.id in differing, each.trial == attempt.trial),
        default=None,
    )
    return Place(other, snapshot, best.id) if best else None
