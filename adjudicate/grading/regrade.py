"""Running a further grader over a run's stored attempts, and letting it decide."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from adjudicate.errors import UserError
from adjudicate.grading.base import Grader, unmeasured
from adjudicate.grading.judge import Judge
from adjudicate.model import Attempt, Cause, Grade, Model, Run
from adjudicate.model.split import Scope
from adjudicate.store import Store
from adjudicate.store.grades import StoredGrader

HARNESS = "harness"
"""What the imported outcomes are called wherever a grader is named."""

_NAME = re.compile(r"\w[\w.-]*")
# A grader that found nothing in these would call an outage a pass.
_NOTHING_TO_GRADE = (Cause.TARGET_ERROR, Cause.NO_OUTPUT, Cause.EXCLUDED)
_EITHER_SIDE = (Cause.ERROR, Cause.TIMEOUT, Cause.INCOMPLETE)


class GradingPlan(Model):
    """What a regrade is about to do."""

    name: str
    kind: str
    pending: int
    """How many grades it has to make. For a judge, each is one call."""
    endpoint: str | None = None
    model: str | None = None
    key_variable: str | None = None
    """The environment variable whose key the judge will be sent, if it is set."""


class Job(ABC):
    """Whatever a grader has yet to grade. Making one changes nothing in the store."""

    def __init__(self, store: Store, run: Run, name: str, definition: dict[str, Any]) -> None:
        self._store, self._run, self._name, self._definition = store, run, name, definition
        self._id = _resumed(store, run, name, definition)
        self._save_every = 500
        self._waiting: list[tuple[str, int, Grade]] = []

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def _grade(self, advance: Callable[[int], None]) -> None: ...

    def plan(self) -> GradingPlan:
        return GradingPlan(name=self._name, kind=self._definition["kind"], pending=self.size())

    def work(self, plan: GradingPlan, advance: Callable[[int], None]) -> None:
        """Grade, saving along the way, so that whatever stops it the next job takes up the rest."""
        store, run = self._store, self._run
        self._id = self._id or store.grades.define(run, self._name, self._definition)
        try:
            try:
                self._grade(advance)
            finally:
                self._flush()
                if store.runs.get(run.id).decided_by == self._name:
                    decide(store, run, self._name)
        except (KeyboardInterrupt, UserError) as error:
            if done := plan.pending - self.size():
                saved = f"{done:,} of {plan.pending:,} are saved."
                error.add_note(f"{saved} The same command takes up the rest.")
            raise

    def _save(self, attempt_id: str, grade: Grade, repeat: int = 0) -> None:
        self._waiting.append((attempt_id, repeat, grade))
        if len(self._waiting) >= self._save_every:
            self._flush()

    def _flush(self) -> None:
        self._store.grades.add(self._id, self._waiting)
        self._waiting.clear()


class GraderJob(Job):
    def __init__(
        self, store: Store, run: Run, grader: Grader, scope: Scope, repeats: int, retry: bool
    ) -> None:
        self._among = _ids_in_scope(store, run, scope)
        super().__init__(store, run, grader.name, grader.definition)
        self._grader, self._repeats, self._retry = grader, range(repeats), retry
        self._save_every = grader.save_every

    def size(self) -> int:
        pending = (attempt for repeat in self._repeats for attempt in self._pending(repeat))
        return sum(_obstacle(attempt) is None for attempt in pending)

    def plan(self) -> GradingPlan:
        plan = super().plan()
        if isinstance(self._grader, Judge):
            endpoint = self._grader.endpoint
            plan.endpoint, plan.model = endpoint.url, endpoint.model
            plan.key_variable = endpoint.key_variable if endpoint.has_key else None
        return plan

    def _grade(self, advance: Callable[[int], None]) -> None:
        for repeat in self._repeats:

            def save(attempt_id: str, grade: Grade, repeat: int = repeat) -> None:
                self._save(attempt_id, grade, repeat)
                advance(1)

            self._grader.grade(self._gradable(repeat), save)

    def _pending(self, repeat: int) -> Iterator[Attempt]:
        store = self._store
        snapshot = store.snapshots.imported(self._run)
        for ids in store.grades.ungraded(self._id, repeat, snapshot, self._among, self._retry):
            yield from list(store.attempts.many(snapshot, ids))

    def _gradable(self, repeat: int) -> Iterator[Attempt]:
        for attempt in self._pending(repeat):
            if cause := _obstacle(attempt):
                reason = "There is no finished reply to grade."
                self._save(attempt.id, unmeasured(self._name, cause, reason), repeat)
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


def _resumed(store: Store, run: Run, name: str, definition: dict[str, Any]) -> int | None:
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


def decide(store: Store, run: Run, name: str) -> None:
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


def find_grader(store: Store, run: Run, name: str) -> StoredGrader:
    grades = store.grades
    if stored := grades.grader(run, name):
        return stored
    raise no_such_grader(run, name, [HARNESS, *(each.name for each in grades.graders(run))])


def no_such_grader(run: Run, name: str, names: Iterable[str]) -> UserError:
    return UserError(f"{run.name} has no grader '{name}'. It has: {', '.join(names)}.")
