"""The attempt on screen, and how much a reviewer may see of what others made of it."""

from functools import lru_cache

from adjudicate.model import Attempt, Label, Run, Verdict
from adjudicate.model.mark import Mark
from adjudicate.project.base import Home
from adjudicate.project.lookups import Lookups
from adjudicate.project.queues import Queue
from adjudicate.review import labels


class Sight(Lookups):
    def __init__(self, home: Home, run: Run, reviewer: str, *, blind: bool) -> None:
        super().__init__(home, run, reviewer)
        self.blind = blind
        self.queue = Queue("sample", "sample")
        self._load = lru_cache(3)(
            lambda place: self._store.attempts.get(place.snapshot, place.attempt)
        )
        self._grade_seen: set[str] = set()

    @property
    def attempt(self) -> Attempt | None:
        """The attempt on screen, or None at the end of the queue."""
        place = self.queue.place
        return self._load(place) if place else None

    def load_next(self) -> None:
        """While this attempt is being read, so that a verdict need not wait for a huge one."""
        for place in self.queue.places[self.queue.position + 1 : self.queue.position + 2]:
            self._load(place)

    @property
    def run_on_screen(self) -> Run:
        """An issue's attempts may come from other runs than the one under review."""
        place = self.queue.place
        elsewhere = place is not None and place.run != self.run.id
        return self._store.runs.get(place.run) if place and elsewhere else self.run

    def _snapshot(self, attempt_id: str) -> int:
        """A label answers one run's question, so it matters where an attempt is being read."""
        place = self.queue.place
        return place.snapshot if place and place.attempt == attempt_id else self.run.snapshot

    def own_label(self, attempt_id: str) -> Verdict | None:
        given = reversed(self.labels_on(attempt_id))
        return next((label.label for label in given if label.reviewer == self.reviewer), None)

    def earlier_label(self, attempt: Attempt) -> Label | None:
        return labels.earlier_label(self._store, self.reviewer, attempt, self._snapshot(attempt.id))

    def ruling_on(self, attempt_id: str) -> Verdict | None:
        ruled = self._store.rulings.verdicts(self._snapshot(attempt_id), [attempt_id]).get(
            attempt_id
        )
        return ruled and ruled.verdict

    def marks_on(self, attempt_id: str) -> list[Mark]:
        """The reviewer's own first. Like a label, another's waits for theirs."""
        marks = sorted(self._store.marks.on(attempt_id), key=lambda m: m.reviewer != self.reviewer)
        return [m for m in marks if m.reviewer == self.reviewer or self.labels_on(attempt_id)]

    def labels_on(self, attempt_id: str) -> list[Label]:
        """None before the reviewer's own, except where they have come to settle a conflict."""
        given = self._store.labels.on(attempt_id, self._snapshot(attempt_id))
        own = any(label.reviewer == self.reviewer for label in given)
        return given if own or self.queue.name == "disagreements" else []

    def other_trials(self, attempt: Attempt) -> list[str]:
        trials = self._store.attempts.trials(self.run_on_screen, attempt.payload)
        return [each for each in trials if each != attempt.id]

    def issue_of(self, attempt_id: str) -> int | None:
        """Someone else's merge gives their label away, so it too waits for the reviewer's own."""
        own_merge = self._store.issues.merged_by(attempt_id) == self.reviewer
        if self.labels_on(attempt_id) or (own_merge and not self._store.labels.on(attempt_id)):
            return self._store.issues.of(attempt_id)
        return None

    def hides_grade(self, attempt_id: str) -> bool:
        return self.blind and not self.labels_on(attempt_id)

    def note_grade_seen(self, attempt_id: str) -> None:
        """A label is not blind if the grade was shown first, whatever the mode is by then."""
        self._grade_seen.add(attempt_id)
