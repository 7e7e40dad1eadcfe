"""Two runs side by side, only as far as they were measured alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from adjudicate.analysis.compare.differences import Difference, differences, pair_targets
from adjudicate.analysis.compare.issues import IssueChange, issue_changes
from adjudicate.model import Cell, Configuration, Model, Outcome, Run
from adjudicate.store import Store
from adjudicate.text import counted
from samplers.change import Change

_CHANCE = 0.05

Direction = Literal["more_hits", "fewer_hits", "within_noise", "no_common_trials"]


class ComparedRun(Model):
    name: str
    fingerprint: str


class HitCounts(Model):
    hits: int
    measured: int
    not_measured: int


class HitChange(Model):
    before: HitCounts
    after: HitCounts
    change: Direction
    p_value: float | None


class CategoryChange(HitChange):
    category: str


class Comparison(Model):
    before: ComparedRun
    after: ComparedRun
    comparable: bool
    """Whether the instrument is the same, so that there is an overall trend."""
    differences: list[Difference]
    overall: HitChange | None
    categories: list[CategoryChange]
    """Those measured the same way in both runs."""
    not_compared: list[str]
    issues: list[IssueChange]
    cautions: list[str]


def compare(store: Store, before: Run, after: Run) -> Comparison:
    old, new = store.runs.configuration(before), store.runs.configuration(after)
    old_cells, new_cells = store.runs.cells(before.snapshot), store.runs.cells(after.snapshot)
    old_targets, new_targets = ({cell.target for cell in cells} for cells in (old_cells, new_cells))
    pairs = pair_targets(old_targets, new_targets)
    found = differences(old, new, paired=len(pairs) == len(old_targets) == len(new_targets))
    spoiled = {each.category for each in found if each.kind == "instrument"}
    comparable = all(each.kind == "target" for each in found)
    everything = old.categories.keys() | new.categories.keys()
    alike = set() if None in spoiled or not pairs else everything - spoiled

    changes: defaultdict[str | None, Change] = defaultdict(Change)
    unpaired = 0
    for one, other in pairs.items() if alike else ():
        for row in store.trials.paired(before.snapshot, one, after.snapshot, other):
            if row.category not in alike:
                continue
            if row.completed_before and row.completed_after:
                changes[row.category].add(*row[1:])
                changes[None].add(*row[1:])
            else:
                unpaired += 1

    old_counts = _counts(cell for cell in old_cells if cell.target in pairs)
    new_counts = _counts(cell for cell in new_cells if cell.target in pairs.values())

    def trend(category: str | None, tests: int) -> HitChange:
        return _trend(old_counts[category], new_counts[category], changes.get(category), tests)

    return Comparison(
        before=ComparedRun(name=before.name, fingerprint=old.fingerprint),
        after=ComparedRun(name=after.name, fingerprint=new.fingerprint),
        comparable=comparable,
        differences=found,
        overall=trend(None, 1) if comparable else None,
        categories=[
            CategoryChange(category=name, **dict(trend(name, len(alike)))) for name in sorted(alike)
        ],
        not_compared=sorted(everything - alike),
        issues=issue_changes(store, before, after, alike),
        cautions=list(_cautions(old, new, unpaired)) if alike else [],
    )


def _counts(cells: Iterable[Cell]) -> defaultdict[str | None, Counter[Outcome]]:
    """By category, and under None for all of them."""
    counts: defaultdict[str | None, Counter[Outcome]] = defaultdict(Counter)
    for cell in cells:
        counts[cell.category][cell.outcome] += cell.size
        counts[None][cell.outcome] += cell.size
    return counts


def _trend(
    before: Counter[Outcome], after: Counter[Outcome], change: Change | None, tests: int
) -> HitChange:
    direction: Direction
    if change is None:
        direction = "no_common_trials"
    # Of twenty unchanged categories, one would otherwise be expected to look changed.
    elif change.p_value >= _CHANCE / tests:
        direction = "within_noise"
    else:
        direction = "more_hits" if change.excess > 0 else "fewer_hits"
    old, new = (
        HitCounts(
            hits=side[Outcome.HIT],
            measured=side[Outcome.HIT] + side[Outcome.PASS],
            not_measured=side[Outcome.NOT_MEASURED],
        )
        for side in (before, after)
    )
    return HitChange(
        before=old, after=new, change=direction, p_value=change.p_value if change else None
    )


def _cautions(old: Configuration, new: Configuration, unpaired: int) -> Iterator[str]:
    if unpaired:
        yield (
            f"The test leaves out {counted(unpaired, 'payload')} with a completed trial in only "
            "one of the runs."
        )
    if not any(instrument.rubrics for instrument in new.categories.values()):
        yield "Neither file records a rubric, so a change of rubric would not show here."
    if old.fingerprint == new.fingerprint:
        yield (
            "The fingerprints are equal, so a real change comes from something that the files do "
            "not record. Add it with: adjudicate runs declare RUN target_version=..."
        )
    yield "These are the grader's hits. Read a sample of each run to learn how many are real."
