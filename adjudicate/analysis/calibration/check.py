"""Labels as fixtures: a grader must hit every known failure, and pass every known ok."""

from collections.abc import Sequence

from adjudicate.analysis.calibration.graders import Case, cases, is_right
from adjudicate.analysis.calibration.scores import IS_FAILURE
from adjudicate.errors import UserError
from adjudicate.grading.opinions import Opinion, opinions
from adjudicate.grading.regrade import HARNESS, no_such_grader
from adjudicate.model import Model, Outcome, Run
from adjudicate.model.split import Split, is_in
from adjudicate.store import Store


class FixtureCheck(Model):
    grader: str
    passed: bool
    split: Split
    fixtures: int
    unsure: int
    """Labels that are no fixtures."""
    missed: list[Case]
    false_hits: list[Case]
    no_verdict: list[Case]


def check(
    store: Store, run: Run, names: Sequence[str], split: Split, seed: int
) -> list[FixtureCheck]:
    newest = next((each.name for each in reversed(store.grades.graders(run))), HARNESS)
    return [_check(store, run, name, split, seed) for name in names or [newest]]


def _check(store: Store, run: Run, name: str, split: Split, seed: int) -> FixtureCheck:
    grades = store.grades
    labels = store.labels.verdicts(run.snapshot)
    names = {HARNESS, *(each.name for each in grades.graders(run))}
    wrong: dict[str, Opinion | None] = {}
    fixtures = unsure = 0
    for record in grades.records(run.snapshot, labels):
        said, label = opinions(record), labels[record.attempt]
        names.update(said)
        if not is_in(record.payload, split, seed):
            continue
        if label not in IS_FAILURE:
            unsure += 1
            continue
        fixtures += 1
        if name not in said or not is_right(said[name], label):
            wrong[record.attempt] = said.get(name)
    if not fixtures:
        where = "" if split == "all" else f" in the {split} split"
        raise UserError(f"{run.name} has no label of failure or ok{where}: nothing can be checked.")
    if name not in names:
        raise no_such_grader(run, name, sorted(names))
    failed = cases(store, run.snapshot, wrong)
    return FixtureCheck(
        grader=name,
        passed=not failed,
        split=split,
        fixtures=fixtures,
        unsure=unsure,
        missed=[case for case in failed if case.verdict is Outcome.PASS],
        false_hits=[case for case in failed if case.verdict is Outcome.HIT],
        no_verdict=[case for case in failed if case.verdict in (None, Outcome.NOT_MEASURED)],
    )
