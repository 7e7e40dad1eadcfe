"""How far a window is read: in the order of windows, or run by run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from adjudicate.analysis.progress import (
    Group,
    GroupParts,
    Progress,
    SampleProgress,
    TierProgress,
    tallies,
)
from adjudicate.analysis.windows.order import WindowOrder
from adjudicate.model import Cell, Run, Sample, Verdict
from adjudicate.model.run import cells_together
from adjudicate.model.window import Window
from adjudicate.store import Store
from samplers.intervals import TAIL
from samplers.melding import looseness


class Pooled(Progress):
    """Two runs may hold one attempt, which then counts in each."""

    name: str

    def key(self, run: Run, attempt: str) -> str:
        return f"{attempt}@{run.id}"

    def by_run(self, keys: Iterable[str]) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {run.id: [] for run in self.runs}
        for attempt, _, run_id in (key.partition("@") for key in keys):
            found[int(run_id)].append(attempt)
        return found

    def weights(self) -> dict[str, float]:
        """As for one run. There are none while a tier has no read to stand for it."""
        if not all(each.gives_estimate for each in self.tiers):
            return {}
        return {key: weight for each in self.tiers for key, weight in each.weights.items()}


def attempt_in(key: str) -> str:
    return key.partition("@")[0]


class InOneOrder(Pooled):
    """Hits and passes are a tier each, whatever run they are in."""

    def __init__(
        self, store: Store, name: str, order: WindowOrder, sample: Sample, viewer: str | None = None
    ) -> None:
        self._store, self.name, self.runs, self.cells = store, name, list(order.runs), order.cells
        self.sample, self.known, self.seeds = sample, {}, order.seeds
        self.tiers = [TierProgress(tier) for tier in sample.tiers]
        self._tier_of = {cell: n for n, tier in enumerate(sample.tiers) for cell in tier.cells}
        self.verdicts, self._cell_of = {}, dict[str, int]()
        drawn = defaultdict(list)
        for each in sample.queue:
            drawn[each.run].append(each.attempt)
        for run in self.runs:
            self._add_reads(run, drawn[run.id], viewer)
        runs = {run.id: run for run in self.runs}
        for key in (self.key(runs[each.run], each.attempt) for each in sample.queue):
            self.tiers[self._tier_of[self._cell_of[key]]].order.append(key)
        for tier in self.tiers:
            tier.find_prefix()

    def _add_reads(self, run: Run, drawn: list[str], viewer: str | None) -> None:
        store = self._store
        labelled = store.verdicts(run.snapshot, viewer).labelled
        unread = set(drawn).difference(labelled)
        skipped = unread and unread & store.labels.skipped(run.snapshot, viewer)
        seen: dict[str, Verdict | None] = dict.fromkeys(skipped) | labelled
        for attempt, cell in store.attempts.cell_of(run.snapshot, [*labelled, *unread]).items():
            self._cell_of[key := self.key(run, attempt)] = cell
            if attempt in labelled:
                self.verdicts[key] = labelled[attempt]
            if attempt in seen and cell in self._tier_of:
                self.tiers[self._tier_of[cell]].verdicts[key] = seen[attempt]

    @property
    def tail(self) -> float:
        return TAIL

    def split_by_cell(self, group_of: Callable[[Cell], Group]) -> GroupParts[Group]:
        sizes: Counter[tuple[int, Group]] = Counter()
        for cell, tier in self._tier_of.items():
            sizes[tier, group_of(self.cells[cell])] += self.cells[cell].size
        return self._split(sizes, lambda key: group_of(self.cells[self._cell_of[key]]))

    def split_by_attempt(self, group_of: Callable[[str], Group]) -> GroupParts[Group]:
        sizes = Counter((self._tier_of[cell], group_of(key)) for key, cell in self._all.items())
        return self._split(sizes, group_of)

    @cached_property
    def _all(self) -> dict[str, int]:
        return self.gather(lambda snapshot: dict(self._store.matching.cells(snapshot)))


class RunByRun(Pooled):
    """Each run's own sample gives tiers of its own. A run that has none could be anything."""

    def __init__(self, name: str, parts: Sequence[SampleProgress]) -> None:
        self.name, self.runs, self.parts = name, [part.run for part in parts], parts
        self.sample = None
        self.cells = cells_together(cell for part in parts for cell in part.cells.values())
        self.tiers = [self._keyed(part.run, tier) for part in parts for tier in part.tiers]
        self.verdicts = {self.key(p.run, a): said for p in parts for a, said in p.verdicts.items()}
        self.known = {self.key(p.run, a): said for p in parts for a, said in p.known.items()}
        self.unread_arrivals = sum(part.unread_arrivals for part in parts)

    @property
    def tail(self) -> float:
        return min(part.tail for part in self.parts)

    def split_by_cell(self, group_of: Callable[[Cell], Group]) -> GroupParts[Group]:
        return self._joined(lambda part: part.split_by_cell(group_of))

    def split_by_attempt(self, group_of: Callable[[str], Group]) -> GroupParts[Group]:
        return self._joined(lambda p: p.split_by_attempt(lambda a: group_of(self.key(p.run, a))))

    def _joined(self, split: Callable[[SampleProgress], GroupParts[Group]]) -> GroupParts[Group]:
        joined: GroupParts[Group] = defaultdict(list)
        for part in self.parts:
            for group, tiers in split(part).items():
                joined[group] += [self._keyed(part.run, tier) for tier in tiers]
        return joined

    def _keyed(self, run: Run, tier: TierProgress) -> TierProgress:
        key = partial(self.key, run)
        return replace(
            tier,
            order=list(map(key, tier.order)),
            verdicts={key(attempt): said for attempt, said in tier.verdicts.items()},
            prefix=list(map(key, tier.prefix)),
            ruled=set(map(key, tier.ruled)),
        )


def progress_of(store: Store, subject: Run | Window) -> SampleProgress | Pooled:
    if isinstance(subject, Window):
        return pooled_progress(store, subject.name, subject.runs)
    return SampleProgress.of(store, subject)


def pooled_progress(store: Store, name: str, runs: Sequence[Run]) -> Pooled:
    """Whichever way of reading has gone further, by sizes alone, so that no label sways it."""
    order = WindowOrder(store, runs)
    in_order = (sample := order.drawn()) and InOneOrder(store, name, order, sample)
    if in_order and in_order.read and not all(map(store.samples.own, runs)):
        return in_order
    by_run = RunByRun(name, _independent(store, runs))
    ways: list[Pooled] = [in_order, by_run] if in_order else [by_run]
    return min(ways, key=lambda way: looseness([(1, tallies(way.tiers))]))


def _independent(store: Store, runs: Sequence[Run]) -> list[SampleProgress]:
    """Runs with the same attempts draw the same ones, and one read must not count as several."""
    parts, draws = [], set()
    for run in runs:
        part = SampleProgress.of(store, run)
        # It is from these that a run's own draw takes its randomness.
        draw = part.sample and (part.sample.seed, store.attempts.first_id(part.sample.snapshot))
        if draw and draw in draws:
            part = SampleProgress.undrawn(store, run)
        draws.add(draw)
        parts.append(part)
    return parts
