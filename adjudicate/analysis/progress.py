"""How far a sample is read, which labels enter its estimates, and whether it still stands."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self, TypeVar

import samplers
from adjudicate.model import Cell, Outcome, Run, Sample, Tier, Verdict
from adjudicate.model.label import Known, Source
from adjudicate.store import Store
from adjudicate.store.samples import Placement
from samplers.intervals import TAIL
from samplers.planning import WIDTH_TAIL

T = TypeVar("T")
Group = TypeVar("Group", bound=Hashable)

FAILED: dict[Verdict | None, bool] = {Verdict.FAILURE: True, Verdict.OK: False}
_SLIGHT_GROWTH = 1 / 20


class SampleState(Enum):
    NOT_DRAWN = auto()
    CURRENT = auto()
    GROWN = auto()
    """The run has gained hits or passes that had no chance of being drawn."""
    OUTDATED = auto()
    """What it was drawn from has changed, so it has no weights."""


def state_of(store: Store, sample: Sample | None, *runs: Run) -> SampleState:
    """Whether a sample stands for these runs, its own first, as they are now."""
    if sample is None:
        return SampleState.NOT_DRAWN
    if sample.latest == {run.id: run.snapshot for run in runs}:
        return SampleState.CURRENT
    run = runs[0]
    if sample.subject is not None or store.snapshots.decided_by(sample.snapshot) != run.decided_by:
        return SampleState.OUTDATED
    if (sample.drift.changed or sample.drift.gone) and store.snapshots.changes.outcomes_changed(
        sample.latest[run.id], run.snapshot
    ):
        return SampleState.OUTDATED
    covered = sum(tier.size + tier.known for tier in sample.tiers)
    return SampleState.GROWN if run.measured > covered else SampleState.CURRENT


@dataclass
class TierProgress:
    """One tier, the attempts that were set aside from one, or a group's part of either."""

    tier: Tier
    order: list[str] = field(default_factory=list)
    """Its drawn attempts."""
    verdicts: dict[str, Verdict | None] = field(default_factory=dict)
    """Of all its attempts that are labelled, drawn or not. None is a skip."""
    prefix: list[str] = field(default_factory=list)
    """The drawn attempts up to the first that is neither labelled nor skipped."""
    set_aside: bool = False
    ruled: set[str] = field(default_factory=set)
    """Those set aside whose verdict is a ruling."""
    negligible: bool = False
    """It arrived late and is unread, but is too small a part of the run to cost an estimate."""

    @property
    def drawn(self) -> int:
        return len(self.order)

    @property
    def read(self) -> int:
        return len(self.prefix) - self.skipped

    @cached_property
    def tally(self) -> samplers.Tally:
        failed = {id_: FAILED.get(verdict) for id_, verdict in self.verdicts.items()}
        counts = samplers.tally(self.tier.size, self.prefix, failed)
        # Late arrivals that nobody has read only add their bounds to the first draw's interval.
        counts.set_aside = self.set_aside or (self.tier.later and not self.prefix)
        return counts

    def find_prefix(self) -> None:
        self.prefix = samplers.prefix(self.order, self.verdicts)

    def recounted(self, counts_as: Callable[[str, Verdict], Verdict]) -> "TierProgress":
        """The same reads, as answers to a narrower question."""
        verdicts = {id_: said and counts_as(id_, said) for id_, said in self.verdicts.items()}
        return replace(self, verdicts=verdicts)

    @property
    def gives_estimate(self) -> bool:
        return self.tally.exact or bool(self.tally.failures + self.tally.oks)

    @property
    def skipped(self) -> int:
        return sum(self.verdicts[attempt] is None for attempt in self.prefix)

    @property
    def holding_up(self) -> list[str]:
        """The unread attempts that keep labels further down the order out of the estimates."""
        last = max((n for n, id_ in enumerate(self.order) if self.verdicts.get(id_)), default=0)
        return [attempt for attempt in self.order[:last] if attempt not in self.verdicts]

    @property
    def weights(self) -> dict[str, float]:
        """A tier that is known whole needs no sample: each attempt stands for itself."""
        if self.set_aside or self.tally.exact:
            return {id_: 1.0 for id_, verdict in self.verdicts.items() if verdict in FAILED}
        decided = [attempt for attempt in self.prefix if self.verdicts[attempt] in FAILED]
        return dict.fromkeys(decided, self.tier.size / len(decided)) if decided else {}


class Progress(ABC):
    """The tiers of one run or of several, set against what reviewers have said."""

    runs: list[Run]
    """Those that its figures are about."""
    sample: Sample | None
    tiers: list[TierProgress]
    verdicts: dict[str, Verdict]
    """What the labels on their attempts come to. Here and in the tiers, an attempt is its `key`."""
    known: dict[str, Known]
    """Those of the attempts set aside that are still known."""
    cells: dict[int, Cell]
    unread_arrivals = 0
    """How many attempts came after the first draw, and have no read to stand for them."""

    @property
    @abstractmethod
    def tail(self) -> float: ...

    @abstractmethod
    def key(self, run: Run, attempt: str) -> str: ...

    @abstractmethod
    def split_by_cell(self, group_of: Callable[[Cell], Group]) -> "GroupParts[Group]":
        """Each group's part of each side. Tiers stay apart, as they were read at unequal rates."""

    @abstractmethod
    def split_by_attempt(self, group_of: Callable[[str], Group]) -> "GroupParts[Group]":
        """The same for groups that cut across cells, which takes a look at every attempt."""

    @abstractmethod
    def by_run(self, keys: Iterable[str]) -> dict[int, list[str]]:
        """The attempts that these keys stand for, under the id of each run."""

    def gather(self, of_snapshot: Callable[[int], Mapping[str, T]]) -> dict[str, T]:
        """What the store has on each run's attempts, under their keys."""
        return {
            self.key(run, attempt): value
            for run in self.runs
            for attempt, value in of_snapshot(run.snapshot).items()
        }

    def side(self, outcome: Outcome) -> list[TierProgress]:
        return [each for each in self.tiers if each.tier.side is outcome.side]

    @property
    def size(self) -> int:
        return sum(each.tier.size for each in self.tiers)

    @property
    def drawn(self) -> int:
        return sum(each.drawn for each in self.tiers)

    @property
    def read(self) -> int:
        return sum(each.read for each in self.tiers)

    @property
    def prefix(self) -> set[str]:
        """The attempts that were reached in reading order."""
        return {attempt for each in self.tiers for attempt in each.prefix}

    @property
    def waiting(self) -> int:
        """How many drawn attempts are unread, or come after one that is."""
        return sum(each.drawn - len(each.prefix) for each in self.tiers)

    @property
    def gives_rate(self) -> bool:
        """Labels that someone chose give a run no rate, unless they leave next to nothing out."""
        unknown = sum(each.tally.ceiling - each.tally.floor for each in self.tiers)
        return bool(self.read) or unknown < _SLIGHT_GROWTH * self.size or self._grew_from_known

    @property
    def _grew_from_known(self) -> bool:
        first = [each for each in self.tiers if not each.tier.later]
        return len(first) < len(self.tiers) and all(each.tally.exact for each in first)

    def _split(
        self, sizes: Mapping[tuple[int, Group], int], group_of: Callable[[str], Group]
    ) -> "GroupParts[Group]":
        parts: GroupParts[Group] = defaultdict(list)
        own: dict[tuple[int, Group], TierProgress] = {}
        for (number, group), size in sorted(sizes.items(), key=lambda item: item[0][0]):
            whole = self.tiers[number]
            tier = whole.tier.model_copy(update={"size": size})
            own[number, group] = replace(
                whole, tier=tier, order=[], verdicts={}, prefix=[], ruled=set()
            )
            parts[group, tier.side].append(own[number, group])
        for number, whole in enumerate(self.tiers):
            for attempt, verdict in whole.verdicts.items():
                own[number, group_of(attempt)].verdicts[attempt] = verdict
            for attempt in whole.ruled:
                own[number, group_of(attempt)].ruled.add(attempt)
            for attempt in whole.order:
                own[number, group_of(attempt)].order.append(attempt)
            for attempt in whole.prefix:
                own[number, group_of(attempt)].prefix.append(attempt)
        return parts


class SampleProgress(Progress):
    """A sample's tiers, set against what reviewers have said. Make one with `of`."""

    @classmethod
    def of(
        cls,
        store: Store,
        run: Run,
        sample: Sample | None = None,
        *,
        viewer: str | None = None,
        as_drawn: bool = False,
    ) -> Self:
        """Of the run's own sample, unless another is given.

        With no sample that stands, it is of the whole run with nothing drawn. `as_drawn` instead
        keeps to the attempts and outcomes that an outdated one was drawn from, as a draw beside
        the run's own always does. With a viewer, only that reviewer's labels and skips count, and
        the attempts that were set aside, which nobody is asked to read.
        """
        sample = sample or store.samples.own(run)
        others = [store.runs.get(id_) for id_ in sample.latest if id_ != run.id] if sample else []
        runs = [run, *others]
        state = state_of(store, sample, *runs)
        snapshots = {each.id: each.snapshot for each in runs}
        if sample and state is SampleState.OUTDATED:
            if as_drawn or sample.subject is not None:
                snapshots = sample.latest
            else:
                sample = None
        return cls(store, runs, sample, state, snapshots, viewer)

    @classmethod
    def undrawn(cls, store: Store, run: Run) -> Self:
        """With the run's labels as bounds, and no sample."""
        return cls(store, [run], None, SampleState.NOT_DRAWN, {run.id: run.snapshot}, None)

    def __init__(
        self,
        store: Store,
        runs: Sequence[Run],
        sample: Sample | None,
        state: SampleState,
        snapshots: Mapping[int, int],
        viewer: str | None,
    ) -> None:
        self._store, self._snapshots = store, snapshots
        self.run, self.state = runs[0], state
        self.sample = sample
        """The one that gives the weights."""
        self.snapshot = snapshots[self.run.id]
        """That of the attempts which the figures are about."""
        self.runs, self.verdicts, self.known = [self.run], {}, {}
        self.cells = {cell.id: cell for at in snapshots.values() for cell in store.runs.cells(at)}
        self.tiers = [TierProgress(tier) for tier in self._design_tiers()]
        self._by_cell = {c: n for n, each in enumerate(self.tiers) for c in each.tier.cells}
        self._by_name = {(each.tier.name, False): n for n, each in enumerate(self.tiers)}
        self._arrivals: dict[Outcome, int] = {}
        self._add_set_aside(runs)
        if state is SampleState.GROWN:
            self._add_arrivals()
        self._add_reads(runs, viewer)

    def _design_tiers(self) -> list[Tier]:
        if self.sample:
            return self.sample.tiers
        cells = self.cells.values()
        sides = {side: [c for c in cells if c.outcome is side] for side in self.run.sides}
        return [
            Tier(outcome=side, name=tier.name, size=tier.size, cells=[cell.id for cell in cells])
            for side, cells in sides.items()
            for tier in samplers.one_tier(cells)
        ]

    def _add_set_aside(self, runs: Sequence[Run]) -> None:
        """Give the attempts that were set aside from each tier a tier of their own."""
        self._aside = self._store.samples.set_aside(self.sample) if self.sample else []
        by_tier = defaultdict(list)
        for member in self._aside:
            by_tier[member.tier].append(member.attempt)
        for run in runs if by_tier else ():
            now = self._store.verdicts(run.snapshot).known()
            own = (each.attempt for each in self._aside if each.run == run.id)
            self.known |= {attempt: now[attempt] for attempt in own if attempt in now}
        for tier in [each.tier for each in self.tiers if each.tier.name in by_tier]:
            known = {id_: self.known[id_] for id_ in by_tier[tier.name] if id_ in self.known}
            self._by_name[tier.name, True] = len(self.tiers)
            self.tiers.append(
                TierProgress(
                    tier.model_copy(update={"size": len(by_tier[tier.name])}),
                    verdicts={id_: each.verdict for id_, each in known.items()},
                    set_aside=True,
                    ruled={id_ for id_, each in known.items() if each.source is Source.RULED},
                )
            )

    def _add_arrivals(self) -> None:
        run = self.run
        for side, size in zip(run.sides, (run.hits, run.measured - run.hits), strict=True):
            if arrived := size - sum(each.tier.size for each in self.side(side)):
                self._arrivals[side] = len(self.tiers)
                tier = Tier(outcome=side, name="arrived later", size=arrived, later=True)
                self.tiers.append(TierProgress(tier))

    def _add_reads(self, runs: Sequence[Run], viewer: str | None) -> None:
        store, queue = self._store, self.sample.queue if self.sample else []
        skipped: set[str] = set()
        for run in runs:
            self.verdicts |= _labelled(store, run, self._snapshots[run.id], viewer)
            skipped |= store.labels.skipped(run.snapshot, viewer)
        seen: dict[str, Verdict | None] = {d.attempt: None for d in queue if d.attempt in skipped}
        seen |= self.verdicts
        self.seen = seen.keys()
        """The attempts that are labelled, or drawn and skipped."""
        self._places = dict(self._placed([*seen, *(drawn.attempt for drawn in queue)]))
        for drawn in queue:
            # A store of questions also queues attempts that were not measured, and are in no tier.
            if place := self._places.get(drawn.attempt):
                self.tiers[place[0]].order.append(drawn.attempt)
        for attempt, verdict in seen.items():
            if (place := self._places.get(attempt)) and not self.tiers[place[0]].set_aside:
                self.tiers[place[0]].verdicts[attempt] = verdict
        for each in self.tiers:
            each.find_prefix()
        late = [e for e in self.tiers if e.tier.later and not (e.set_aside or e.gives_estimate)]
        self.unread_arrivals = sum(each.tier.size for each in late)
        for each in late:
            each.negligible = self.unread_arrivals < _SLIGHT_GROWTH * self.size

    def key(self, run: Run, attempt: str) -> str:
        return attempt

    def by_run(self, keys: Iterable[str]) -> dict[int, list[str]]:
        attempts = list(keys)
        return {run.id: attempts for run in self.runs}

    def _tier_at(self, place: Placement) -> int | None:
        if place.tier is not None:
            return self._by_name[place.tier, bool(place.set_aside)]
        if place.first_cell in self._by_cell:
            return self._by_cell[place.first_cell]
        return self._arrivals.get(self.cells[place.cell].outcome) if self._arrivals else None

    def _placed(self, among: Iterable[str] | None) -> Iterable[tuple[str, tuple[int, int]]]:
        """Each attempt that is in a tier, with that tier's place in `tiers` and its own cell."""
        ids = None if among is None else list(among)
        for run, snapshot in self._snapshots.items():
            for attempt, place in self._store.samples.placements(self.sample, run, snapshot, ids):
                if (number := self._tier_at(place)) is not None:
                    yield attempt, (number, place.cell)

    def tier_numbers(self, among: Iterable[str] | None = None) -> dict[str, int]:
        """Where in `tiers` these attempts are, or all. One that is in no tier is left out."""
        return {attempt: number for attempt, (number, _) in self._placed(among)}

    def named(self, name: str) -> list[samplers.Tally]:
        """One tier, with what was set aside from it."""
        return [each.tally for each in self.tiers if each.tier.name == name]

    @property
    def finished(self) -> bool:
        """Whether all that was drawn is read, and nothing has arrived since."""
        return self.sample is not None and not self.waiting and self.state is not SampleState.GROWN

    @property
    def tail(self) -> float:
        """A sample with a goal is looked at again and again, which its intervals allow for."""
        if self.sample is None or (goal := self.sample.design.goal) is None:
            return TAIL
        return WIDTH_TAIL if goal.width else samplers.gate_tail(self.sample.top_ups)

    def weights(self) -> dict[str, float]:
        """How many attempts each one stands for, of those that enter the point estimates."""
        unread = any(e.tier.later and not (e.negligible or e.gives_estimate) for e in self.tiers)
        if self.sample is None or unread:
            return {}
        return {id_: weight for each in self.tiers for id_, weight in each.weights.items()}

    def split_by_cell(self, group_of: Callable[[Cell], Group]) -> "GroupParts[Group]":
        sizes: Counter[tuple[int, Group]] = Counter()
        for (number, cell), size in self._sizes().items():
            sizes[number, group_of(self.cells[cell])] += size
        cells = {attempt: cell for attempt, (_, cell) in self._places.items()}
        unplaced = [attempt for attempt in self.known if attempt not in cells]
        cells |= self._store.attempts.cell_of(self.snapshot, unplaced)
        return self._split(sizes, lambda attempt: group_of(self.cells[cells[attempt]]))

    def split_by_attempt(self, group_of: Callable[[str], Group]) -> "GroupParts[Group]":
        sizes = Counter((number, group_of(id_)) for id_, number in self._tier_of_each.items())
        return self._split(sizes, group_of)

    @cached_property
    def _tier_of_each(self) -> dict[str, int]:
        return self.tier_numbers()

    def _sizes(self) -> Counter[tuple[int, int]]:
        """How many attempts each tier has in each cell."""
        sizes: Counter[tuple[int, int]] = Counter()
        if self.sample and self.sample.snapshot != self.snapshot:
            for place, size in self._store.samples.placement_counts(self.sample, self.snapshot):
                if (number := self._tier_at(place)) is not None:
                    sizes[number, place.cell] += size
            return sizes
        sizes.update({(n, cell): self.cells[cell].size for cell, n in self._by_cell.items()})
        for member in self._aside:
            sizes[self._by_cell[member.cell], member.cell] -= 1
            sizes[self._by_name[member.tier, True], member.cell] += 1
        return sizes


GroupParts = defaultdict[tuple[Group, Outcome | None], list[TierProgress]]
"""By group and side."""


def _labelled(store: Store, run: Run, snapshot: int, viewer: str | None) -> dict[str, Verdict]:
    """On a snapshot's attempts, under the question that the run asks of them today."""
    today = store.verdicts(run.snapshot, viewer).labelled
    if snapshot == run.snapshot:
        return today
    then = store.verdicts(snapshot, viewer).labelled
    gone = then.keys() - store.attempts.cell_of(run.snapshot, then)
    kept = store.attempts.cell_of(snapshot, today)
    return {id_: then[id_] for id_ in gone} | {id_: today[id_] for id_ in kept}


def tallies(side: Sequence[TierProgress]) -> list[samplers.Tally]:
    return [each.tally for each in side]


def any_read(side: Sequence[TierProgress]) -> bool:
    """Whether there is anything to say of a side. One that had no attempts is known in full."""
    was_empty = not any(each.tier.size for each in side if not each.tier.later)
    return was_empty or any(each.verdicts for each in side)


def on_rulings(tiers: Iterable[TierProgress]) -> bool:
    return any(each.ruled for each in tiers)
