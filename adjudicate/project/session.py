"""One reviewer's way through a run: which queue they are in, where, and what they may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from adjudicate.model import Action, Attempt, Label, Route, Run, Sample, Verdict
from adjudicate.project.base import Home
from adjudicate.project.lookups import Lookups
from adjudicate.review import labels
from adjudicate.review.sampling import top_up
from adjudicate.store import Place

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.figures import RunningFigures
    from adjudicate.analysis.estimates.summary import Summary

QueueName = Literal["sample", "hunt", "not_measured", "disagreements", "browse"]
_ROUTES: dict[QueueName, Route] = {"sample": "sample", "hunt": "hunt", "not_measured": "hunt"}


@dataclass
class Queue:
    name: QueueName
    title: str
    places: list[Place] = field(default_factory=list)
    position: int = 0
    """One past the last attempt is the closing view."""
    why: dict[str, str] = field(default_factory=dict)
    """What brought an attempt into a hunt."""
    complete: bool = False
    """Whether a hunt has no leads beyond those in `places`."""

    @property
    def place(self) -> Place | None:
        return self.places[self.position] if self.position < len(self.places) else None

    @property
    def hunting(self) -> bool:
        return self.name in ("hunt", "not_measured")

    def go_to(self, attempt_id: str) -> bool:
        ids = [place.attempt for place in self.places]
        if attempt_id in ids:
            self.position = ids.index(attempt_id)
        return attempt_id in ids


class Session(Lookups):
    """Every method that changes the store commits before it moves. If it raises, nothing moved."""

    def __init__(self, home: Home, run: Run, sample: Sample, reviewer: str, *, blind: bool) -> None:
        super().__init__(home, run, reviewer)
        self.sample = sample
        self.blind = blind
        self._sample_queue = Queue("sample", "sample", self._drawn())
        self._hunts = {
            "hunt": Queue("hunt", "hunt"),
            "not_measured": Queue("not_measured", "not measured"),
        }
        self.queue = self._sample_queue
        self._loaded: tuple[Place, Attempt] | None = None
        self._grade_seen: set[str] = set()
        self._resume()

    @property
    def attempt(self) -> Attempt | None:
        """The attempt on screen, or None at the end of the queue."""
        place = self.queue.place
        if place is None:
            return None
        if self._loaded is None or self._loaded[0] != place:
            self._loaded = place, self._store.attempts.get(place.snapshot, place.attempt)
        return self._loaded[1]

    @property
    def run_on_screen(self) -> Run:
        """An issue's attempts may come from other runs than the one under review."""
        place = self.queue.place
        elsewhere = place is not None and place.run != self.run.id
        return self._store.runs.get(place.run) if place and elsewhere else self.run

    def labels_on(self, attempt_id: str) -> list[Label]:
        """None before the reviewer's own, except where they have come to settle a conflict."""
        given = self._store.labels.on(attempt_id)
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

    def unread(self) -> list[str]:
        """The drawn attempts that this reviewer has not labelled, skipped ones included."""
        read = self._read()
        return [draw.attempt for draw in self.sample.draws if draw.attempt not in read]

    def figures(self) -> "RunningFigures":
        """These two count only the attempts that this reviewer has labelled."""
        from adjudicate.analysis.estimates.figures import figures

        return figures(self._store, self.run, self.sample, viewer=self.reviewer)

    def summary(self) -> "Summary":
        from adjudicate.analysis.estimates.summary import summarise

        return summarise(self._store, self.run, viewer=self.reviewer)

    def withheld(self) -> set[str]:
        """What a list of hits must leave out, lest it tell a blind reviewer what is to come."""
        return set(self.unread()) if self.blind else set()

    def judge(self, attempt: Attempt, verdict: Verdict, *, reused: bool = False) -> None:
        """Label the attempt on screen, and move on to the next that is waiting."""
        queue = self.queue
        labels.give_label(
            self._store,
            self.reviewer,
            attempt,
            verdict,
            blind=self.blind and attempt.id not in self._grade_seen,
            final=queue.name == "disagreements",
            route="reused" if reused else _ROUTES.get(queue.name, "browse"),
        )
        queue.position += 1
        if queue.name in _ROUTES:
            while queue.place and self.labels_on(queue.place.attempt):
                queue.position += 1

    def comment(self, attempt_id: str, note: str) -> None:
        labels.comment(self._store, self.reviewer, attempt_id, note)

    def forward(self) -> bool:
        """Move on without a label. Return whether that was recorded as a skip."""
        place = self.queue.place
        if place is None:
            return False
        skipping = (
            self.queue.name == "sample"
            and not self.labels_on(place.attempt)
            and place.attempt not in self._store.labels.skipped(self.reviewer)
        )
        if skipping:
            labels.skip(self._store, self.reviewer, place.attempt)
        self.queue.position += 1
        return skipping

    def back(self) -> None:
        self.queue.position = max(self.queue.position - 1, 0)

    def undo(self) -> Action | None:
        """Take back the last action, and return to the attempt that it was about."""
        action = self._store.actions.undo(self.reviewer)
        if action and action.attempt:
            for queue in (self.queue, self._sample_queue, *self._hunts.values()):
                if queue.go_to(action.attempt):
                    self.queue = queue
                    break
        return action

    def top_up(self, more: int) -> int:
        """Draw `more` further hits and as many passes. Return how many there were to draw."""
        before = len(self.sample.draws)
        plan = self.sample.plans[-1]
        top_up(self._store, self.sample, plan.hits + more, plan.passes + more)
        self.switch("sample")
        return len(self.sample.draws) - before

    def switch(self, name: QueueName) -> None:
        """Go to the sample or to a hunt, where it was left."""
        self._catch_up()
        self.queue = self._hunts.get(name, self._sample_queue)
        # What was left on screen may have been labelled since, on a detour.
        place = self.queue.place
        if name == "sample" and (place is None or self.labels_on(place.attempt)):
            self._resume()

    def detour(
        self, title: str, attempt_ids: Sequence[str], start: int = 0, name: QueueName = "browse"
    ) -> None:
        """Step through attempts of any run, outside the sample's order."""
        places = [self._store.attempts.place_of(each, self.run.id) for each in attempt_ids]
        self.queue = Queue(name, title, [place for place in places if place], start)

    def take_leads(self, queue: Queue, leads: dict[str, str], wanted: int) -> None:
        """Rerank what lies ahead in a hunt. The attempt on screen stays where it is."""
        self._catch_up()
        behind = queue.places[: queue.position + 1]
        shown = {place.attempt for place in behind}
        ahead = [Place(self.run.id, self.run.snapshot, lead) for lead in leads if lead not in shown]
        queue.places, queue.complete = behind + ahead, len(leads) < wanted
        queue.why = leads | {attempt: queue.why[attempt] for attempt in shown}

    def _catch_up(self) -> None:
        """The run may have grown, or the sample been topped up, since the session began."""
        self.run = self._store.runs.get(self.run.id)
        self.sample = self._store.samples.get(self.sample.id)
        self._sample_queue.places = self._drawn()

    def _drawn(self) -> list[Place]:
        return [Place(self.run.id, self.sample.snapshot, d.attempt) for d in self.sample.draws]

    def _read(self) -> set[str]:
        return set(self._store.labels.verdicts(self.sample.snapshot, self.reviewer))

    def _resume(self) -> None:
        queue = self._sample_queue
        passed = self._read() | self._store.labels.skipped(self.reviewer)
        waiting = (i for i, place in enumerate(queue.places) if place.attempt not in passed)
        queue.position = next(waiting, len(queue.places))
