"""Running a further grader over a run's stored attempts, and letting it decide."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from adjudicate.errors import UserError
from adjudicate.grading.base import Graded, Grader, unmeasured
from adjudicate.model import Attempt, Cause, Model, Outcome, Run
from adjudicate.store import Store
from adjudicate.store.grades import Flips, StoredGrader
from adjudicate.text import counted

HARNESS = "harness"
"""What the imported outcomes are called wherever a grader is named."""

Scope = Literal["labelled", "sample", "all"]

_NAME = re.compile(r"\w[\w.-]*")
# A grader that found nothing in these would call an outage a pass.
_NOTHING_TO_GRADE = (Cause.TARGET_ERROR, Cause.NO_OUTPUT, Cause.EXCLUDED)
_EITHER_SIDE = (Cause.ERROR, Cause.TIMEOUT, Cause.INCOMPLETE)


class Standing(Model):
    """What a regrade comes to, over the whole run."""

    name: str
    decides: bool
    hits: int
    passes: int
    not_measured: int
    not_measured_by_cause: dict[Cause, int]
    ungraded: int
    new_hits: int
    """Its hits that the harness passed."""
    new_passes: int
    flips: Flips
    definition: dict[str, Any]


@dataclass
class Job:
    """Whatever a grader has yet to grade. Making one changes nothing in the store."""

    store: Store
    run: Run
    grader: Grader
    scope: Scope = "all"
    repeats: int = 1
    retry: bool = False

    def __post_init__(self) -> None:
        self._grades = self.store.grades
        self._snapshot = self.store.snapshots.imported(self.run)
        self._among = _ids_in_scope(self.store, self.run, self.scope)
        self._id = resumed(self.store, self.run, self.grader.name, self.grader.definition)

    def size(self) -> int:
        """How many times the grader will be asked."""
        return sum(
            _obstacle(attempt) is None
            for repeat in range(self.repeats)
            for attempt in self._pending(repeat)
        )

    def work(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Grade, saving along the way, so that whatever stops it the next job takes up the rest."""
        name = self.grader.name
        if self._id is None:
            self._id = self._grades.define(self.run, name, self.grader.definition)
        with keeping_in_step(self.store, self.run, name):
            for repeat in range(self.repeats):
                with (
                    saving(self.store, self._id, repeat, self.grader.save_every) as save,
                    closing(self.grader.grade(self._gradable(repeat, save))) as grades,
                ):
                    for graded in grades:
                        save(graded)
                        advance(1)

    def _pending(self, repeat: int) -> Iterator[Attempt]:
        for ids in self._grades.ungraded(self._id, repeat, self._snapshot, self._among, self.retry):
            yield from list(self.store.attempts.many(self._snapshot, ids))

    def _gradable(self, repeat: int, save: Callable[[Graded], None]) -> Iterator[Attempt]:
        for attempt in self._pending(repeat):
            if cause := _obstacle(attempt):
                reason = "There is no finished reply to grade."
                save((attempt.id, unmeasured(self.grader.name, cause, reason)))
            else:
                yield attempt


def _obstacle(attempt: Attempt) -> Cause | None:
    finished = any(last.role == "assistant" and last.text for last in attempt.messages[-1:])
    if attempt.cause in _NOTHING_TO_GRADE or (attempt.cause in _EITHER_SIDE and not finished):
        return attempt.cause
    return Cause.NO_OUTPUT if attempt.graded_index is None else None


def _ids_in_scope(store: Store, run: Run, scope: Scope) -> list[str] | None:
    if scope == "all":
        return None
    if scope == "labelled":
        if labelled := list(store.labels.verdicts(run.snapshot)):
            return labelled
        raise UserError(f"{run.name} has no labels yet. Choose --on sample or --on all.")
    if sample := store.samples.current(run):
        return [draw.attempt for draw in sample.draws]
    raise UserError(f"{run.name} has no sample yet. Draw one with: adjudicate sample")


def resumed(store: Store, run: Run, name: str, definition: dict[str, Any]) -> int | None:
    """The id of the grader to carry on with, or None where the name is free to be defined."""
    if name == HARNESS or not _NAME.fullmatch(name):
        raise UserError(
            f"'{name}' cannot name a grader. Give --name a word of letters, digits, dots and "
            f"dashes, other than '{HARNESS}'."
        )
    grades = store.grades
    stored = grades.grader(run, name)
    if stored is None or stored.definition == definition:
        return stored.id if stored else None
    # One that never gave a verdict was a false start, such as a mistyped endpoint.
    if not grades.has_verdicts(stored.id):
        return None
    changed = [key for key, value in definition.items() if stored.definition.get(key) != value]
    raise UserError(
        f"{run.name} already has a grader '{name}', which differs in: "
        f"{'kind' if 'kind' in changed else ', '.join(changed)}. Grades are never overwritten or "
        "mixed, so give this one another --name."
    )


@contextmanager
def saving(
    store: Store, grader: int, repeat: int, every: int
) -> Iterator[Callable[[Graded], None]]:
    """Yield a function that saves a grade. Those still waiting are saved however the block ends."""
    waiting: list[Graded] = []

    def flush() -> None:
        store.grades.add(grader, repeat, waiting)
        waiting.clear()

    def save(graded: Graded) -> None:
        waiting.append(graded)
        if len(waiting) >= every:
            flush()

    try:
        yield save
    finally:
        flush()


@contextmanager
def keeping_in_step(store: Store, run: Run, name: str) -> Iterator[None]:
    """If this grader decides, the run's outcomes follow whatever grades the block has saved."""
    try:
        yield
    finally:
        if store.runs.get(run.id).decided_by == name:
            decide(store, run, name)


def decide(store: Store, run: Run, name: str) -> Run:
    """Make the run's outcomes follow a regrade, or the harness again. Samples and labels stay."""
    if name != HARNESS:
        stored = find_grader(store, run, name)
        if not store.grades.has_verdicts(stored.id):
            raise UserError(f"{name} has given no verdict, so it cannot decide.")
    with store.snapshots.writing():
        snapshot = store.snapshots.imported(store.runs.get(run.id))
        if name != HARNESS:
            snapshot = store.snapshots.stage_decided_by(run.id, snapshot, name)
        with store.snapshots.publishing(run.id, snapshot):
            pass
    return store.runs.get(run.id)


def find_grader(store: Store, run: Run, name: str) -> StoredGrader:
    grades = store.grades
    if stored := grades.grader(run, name):
        return stored
    raise no_such_grader(run, name, [HARNESS, *(each.name for each in grades.graders(run))])


def no_such_grader(run: Run, name: str, names: Iterable[str]) -> UserError:
    return UserError(f"{run.name} has no grader '{name}'. It has: {', '.join(names)}.")


def standing(store: Store, run: Run, grader: StoredGrader) -> Standing:
    grades = store.grades
    tally = grades.tally(grader.id, store.snapshots.imported(run))
    verdicts: Counter[Outcome] = Counter()
    causes: Counter[Cause] = Counter()
    for (_, verdict, cause), count in tally.items():
        verdicts[verdict] += count
        if cause:
            causes[cause] += count
    return Standing(
        name=grader.name,
        decides=run.decided_by == grader.name,
        hits=verdicts[Outcome.HIT],
        passes=verdicts[Outcome.PASS],
        not_measured=verdicts[Outcome.NOT_MEASURED],
        not_measured_by_cause=dict(causes.most_common()),
        ungraded=run.attempts - tally.total(),
        new_hits=tally[Outcome.PASS, Outcome.HIT, None],
        new_passes=tally[Outcome.HIT, Outcome.PASS, None],
        flips=grades.flips(grader.id),
        definition=grader.definition,
    )


def partial_warning(run: Run, deciding: Standing) -> str | None:
    if not deciding.ungraded:
        return None
    return (
        f"{deciding.name} decides, but has not graded {deciding.ungraded:,} of "
        f"{counted(run.attempts, 'attempt')}, which now count as not measured. Attempts picked by "
        "a sample or by their labels do not stand for the run, so estimate nothing from them: "
        f"grade the rest with --on all, or go back with --decide {HARNESS}."
    )
