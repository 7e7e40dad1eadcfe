"""One reviewer's way through a run: which queue they are in, where, and what it shows."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from adjudicate.draws import draw_for
from adjudicate.draws.base import Draw
from adjudicate.errors import UserError
from adjudicate.model import Action, Attempt, Label, Route, Run, Sample, Verdict, now
from adjudicate.model.criteria import to_choose_from
from adjudicate.model.mark import Mark
from adjudicate.model.run import RunName
from adjudicate.model.sample_options import SampleOptions
from adjudicate.model.window import Window
from adjudicate.project.arguments import each_of, find_draw, load
from adjudicate.project.blind import BY_GRADER, BY_ISSUE, BY_VERDICT, BlindState, tells_outcome
from adjudicate.project.connections import Connections
from adjudicate.project.labels import new_label, save_label
from adjudicate.project.lookups import RunLookups
from adjudicate.project.queues import Queue, QueueName
from adjudicate.store import Place, Store
from adjudicate.store.search import Batch
from samplers.chance import below

if TYPE_CHECKING:
    from adjudicate.analysis.issue_profile import IssueProfile
    from adjudicate.draws.base import Answer
    from adjudicate.project.project import Project

_ROUTES: dict[QueueName, Route] = {"sample": "sample", "hunt": "hunt", "not_measured": "hunt"}


class Session:
    """Every method that changes the store commits before it moves. If it raises, nothing moved."""

    def __init__(
        self, connections: Connections, run: Run, options: SampleOptions, *, blind: bool
    ) -> None:
        self._connections = connections
        self.run, self.reviewer, self.options = run, connections.reviewer, options
        draw = self._draw
        self.asked = self._store.exchange.second_opinion(run)
        """In a store that `ask` wrote, who asks what."""
        self.blind = BlindState(blind or draw.blind)
        self.must_be_blind = draw.blind and draw.paired
        self.sample = self._store.samples.own(run) if draw.is_own else None
        """Not drawn until it is turned to: looking around changes nothing."""
        self._drawn = False
        self._just_judged: list[Place] = []
        self.detour_withholds = False
        """Whether the last detour leaves out the sample's unread attempts."""
        self.queue = self.sample_queue = Queue("sample", draw.title, paired=draw.paired)
        self._hunts = {
            "hunt": Queue("hunt", "hunt"),
            "not_measured": Queue("not_measured", "not measured"),
        }
        self._load = lru_cache(6)(lambda place: load(self._store, place))
        self._run = cache(lambda run_id: self._store.runs.get(run_id))
        if self.sample:
            self.take(self.sample)

    @property
    def _store(self) -> Store:
        return self._connections.for_this_thread()

    @property
    def _draw(self) -> Draw:
        """Made afresh, since it uses the store of whichever thread is asking."""
        return draw_for(self._store, self.run, self.options)

    @property
    def _viewer(self) -> str | None:
        """Whose labels count as read. Reviewers take turns at a window, so there it is anyone's."""
        return None if self.options.glob else self.reviewer

    def _reread_runs(self) -> None:
        self._run.cache_clear()
        self.run = self._run(self.run.id)

    @property
    def lookups(self) -> RunLookups:
        return RunLookups(self._connections, self.run, self.reviewer, self.options)

    # The attempt on screen, and how much the reviewer may see of what others made of it

    @property
    def attempt(self) -> Attempt | None:
        """The attempt on screen, or None at the end of the queue."""
        place = self.queue.place
        return self._load(place) if place else None

    def load_next(self) -> list[Attempt]:
        """While this attempt is being read, so that a verdict need not wait for a huge one."""
        queue = self.queue
        return [*map(self._load, queue.places[queue.start + queue.step :][: queue.step])]

    def sides(self) -> list[tuple[Run, Attempt]]:
        """The pair on screen, from left to right. Blind, which is which is left to the seed."""
        places = self.queue.on_screen if self.queue.paired else []
        if (
            places
            and self.blind.on
            and below(2, f"{self.sample and self.sample.seed}/{places[1].attempt}")
        ):
            places.reverse()
        return [(self._run(place.run), self._load(place)) for place in places]

    def turn_to(self, side: int) -> None:
        """Make the left or the right of a pair the attempt that keys act on."""
        run, _ = self.sides()[side]
        self.queue.position = self.queue.start + (run.id == self.run.id)

    @property
    def run_on_screen(self) -> Run:
        """An issue's attempts may come from other runs than the one under review."""
        place = self.queue.place
        elsewhere = place is not None and place.run != self.run.id
        return self._run(place.run) if place and elsewhere else self.run

    def run_of(self, attempt_id: str) -> int:
        """The run in which an attempt of this queue is being read."""
        place = self._place_of(attempt_id)
        return place.run if place else self.run.id

    def _snapshot(self, attempt_id: str) -> int:
        """A label answers one run's question, so it matters where an attempt is being read."""
        place = self._place_of(attempt_id)
        return place.snapshot if place else self.run.snapshot

    def _place_of(self, attempt_id: str) -> Place | None:
        """On screen or, after a verdict, just before. A window's attempts are of many runs."""
        places = [self.queue.place, *self.queue.on_screen, *self._just_judged]
        return next((place for place in places if place and place.attempt == attempt_id), None)

    def _question(self, attempt_id: str) -> str:
        return self._store.questions.key(self._snapshot(attempt_id), attempt_id)

    def own_label(self, attempt_id: str) -> Verdict | None:
        given = self.own_statement(attempt_id)
        return given.label if given else None

    def own_statement(self, attempt_id: str) -> Label | None:
        given = reversed(self.labels_on(attempt_id))
        return next((label for label in given if label.reviewer == self.reviewer), None)

    def earlier_label(self, attempt: Attempt) -> Label | None:
        """The reviewer's label on this very transcript elsewhere, or under an earlier question."""
        wanted = self.reviewer, self._question(attempt.id)
        labels = self._store.labels.on_transcript(attempt.text_digest) if attempt.messages else []
        others = (label for label in labels if label.attempt != attempt.id)
        same = (label for label in others if (label.reviewer, label.question) == wanted)
        return next(same, None) or self._former_label(attempt)

    def _former_label(self, attempt: Attempt) -> Label | None:
        formers = self._store.questions.former(self.run_on_screen.id)
        keys = (former.question.key(attempt.question_digest) for former in formers)
        labels = (
            label for key in keys for label in reversed(self._store.labels.on(attempt.id, key))
        )
        return next((label for label in labels if label.reviewer == self.reviewer), None)

    def second_look(self) -> list[str]:
        """What the reviewer labelled only under an earlier question, the sample's first."""
        store, snapshot = self._store, self.run.snapshot
        before = {
            attempt
            for former in store.questions.former(self.run.id)
            for attempt in store.questions.answered_under(snapshot, former.question, self.reviewer)
        }
        if before:
            before -= store.verdicts(snapshot, self.reviewer).labelled.keys()
        drawn = [place.attempt for place in self.sample_queue.places if place.attempt in before]
        return drawn + sorted(before.difference(drawn))

    def refresh(self) -> None:
        """After a change to the run's question, by which the sample may be unread again."""
        self._reread_runs()
        # That change cannot be undone, so undo must not reach past it unasked.
        self._store.actions.sitting += "+"
        self._resume()

    def ruling_on(self, attempt_id: str) -> Verdict | None:
        return self._store.verdicts(self._snapshot(attempt_id)).ruling(attempt_id)

    def marks_on(self, attempt_id: str) -> list[Mark]:
        """The reviewer's own first. Like a label, another's waits for theirs."""
        marks = [] if self.hides_past else self._store.marks.on(attempt_id)
        marks.sort(key=lambda mark: mark.reviewer != self.reviewer)
        return [m for m in marks if m.reviewer == self.reviewer or self.labels_on(attempt_id)]

    @property
    def hides_past(self) -> bool:
        """What was said of one side of a blind pair, when its run was read, tells which it is."""
        return self.blind.on and self.queue.paired and not self._is_judged()

    def labels_on(self, attempt_id: str) -> list[Label]:
        return [] if self.hides_past else self._labels_on(attempt_id)

    def _labels_on(self, attempt_id: str) -> list[Label]:
        """None before the reviewer's own, except where they have come to settle a conflict."""
        given = self._store.labels.on(attempt_id, self._question(attempt_id))
        own = any(label.reviewer == self.reviewer for label in given)
        return given if own or self.queue.name == "disagreements" else []

    def other_trials(self, attempt: Attempt) -> list[str]:
        trials = self._store.attempts.trials(self.run_on_screen, attempt.payload)
        return [each for each in trials if each != attempt.id]

    def issues_of(self, attempt_id: str) -> dict[int, str]:
        """Titles by number. Another's merge gives their label away, so it too waits for ours."""
        store = self._store
        own_merge = not self.hides_past and store.issues.merged_by(attempt_id) == self.reviewer
        if self.labels_on(attempt_id) or (
            own_merge and not store.labels.on(attempt_id, self._question(attempt_id))
        ):
            return store.issues.titles(store.issues.of(attempt_id))
        return {}

    def hides_grade(self, attempt_id: str) -> bool:
        return self.blind.on and (self.queue.paired or not self.labels_on(attempt_id))

    def as_imported(self, attempt: Attempt) -> Attempt:
        """With the harness's grades alone. Blind mode shows their rubric, and no later one."""
        run = self.run_on_screen
        if not self._store.grades.graders(run):
            return attempt
        found = self._store.attempts.imported(self._store.snapshots.imported(run), attempt.id)
        return found or attempt.model_copy(update={"grades": []})

    # The sample

    def unread(self) -> list[str]:
        """The drawn attempts that this reviewer has not labelled, skipped ones included."""
        read = self._read()
        return [place.attempt for place in self.sample_queue.places if place not in read]

    def count_unread(self) -> int:
        """In attempts, or in pairs of which either side is unread."""
        return -(-len(self.unread()) // self.sample_queue.step)

    def go_to_unread(self) -> None:
        self.switch("sample")
        read = self._read()
        unread = (n for n, place in enumerate(self.queue.places) if place not in read)
        self.queue.position = next(unread, self.queue.position)

    def has_skips(self) -> bool:
        skipped = self._skipped()
        return bool(skipped and skipped - self._read())

    def answer(self, *, go_on: bool) -> tuple[Sample, Answer] | None:
        """What this reviewer's labels show so far. Too slow for a key, and safe on any thread.

        With `go_on`, a sample with a goal is first extended as that needs: `take` it.
        """
        if self.sample is None:
            return None
        draw = draw_for(self._store, self._store.runs.get(self.run.id), self.options)
        sample = draw.reloaded(self.sample)
        sample = draw.go_on(sample) if go_on else sample
        return sample, draw.answer(sample, self._viewer, brief=not go_on)

    def withheld(self) -> set[str]:
        """The attempts to hide from lists in blind mode: the sample's unread ones."""
        return set(self.unread()) if self.blind.on else set()

    def note_issue_seen(self, found: IssueProfile) -> None:
        """Record that an issue's page has given away the outcome of each trial of its payloads."""
        self.blind.note_seen(each.id for each in found.attempts)
        for payload in {row.payload for row in found.payloads}:
            self.blind.note_seen(self._store.attempts.trials(self.run, payload))

    def example_of(self, issue: int, *, besides: str) -> Attempt | None:
        """An attempt of the issue that gives nothing away in blind mode."""
        if self.blind.on and self.queue.paired:
            return None
        issues, barred = self._store.issues, {None, besides, *self.withheld()}
        for each in (issues.example(issue), *issues.attempts(issue)):
            if each not in barred and (place := self._store.attempts.place_of(str(each))):
                self.blind.note_seen([place.attempt])
                return self._store.attempts.get(place.snapshot, place.attempt)
        return None

    def search(self, sort: str | None = None, **filters: Any) -> Iterator[Batch]:
        """In file order, but fit to be sorted so."""
        withheld = self.withheld() if tells_outcome(filters | {"sort": sort}) else None
        for rows, done in self.lookups.search(**filters):
            if withheld:
                listed = zip(rows, self.lookups.ids(rows), strict=True)
                yield Batch([row for row, each in listed if each not in withheld], done)
            else:
                yield Batch(rows, done)

    def in_order(self, rows: Sequence[int], sort: str) -> list[int]:
        """As `browse --sort` has them, or by what this reviewer sees of verdicts and issues."""
        from adjudicate.analysis.columns import selected

        store, snapshot = self._store, self.run.snapshot
        row_of = dict(zip(store.search.ids(rows), rows, strict=True))
        keys: Mapping[str, Any]
        if sort == BY_GRADER:
            keys = store.attempts.outcomes(snapshot, row_of)
        elif sort == BY_VERDICT:
            keys = store.verdicts(snapshot, self.reviewer).labelled
        elif sort == BY_ISSUE:
            keys = {id_: [*self.issues_of(id_)] for id_ in store.issues.membership(snapshot)}
        else:
            return [row_of[e] for e in selected(store.attempts.many(snapshot, row_of), (), sort)]
        first = sorted(filter(keys.get, row_of), key=keys.__getitem__)
        return [row_of[each] for each in dict.fromkeys([*first, *row_of])]

    def _ticked(self, attempt: Attempt, verdict: Verdict, reused: Label | None) -> list[str]:
        """To call a failure a failure again keeps its criteria."""
        before = reused or (self.own_statement(attempt.id) if to_choose_from(attempt) else None)
        kept = before.criteria if before and verdict is Verdict.FAILURE else []
        return [name for name in kept if name in attempt.criteria]

    def judge(self, *verdicts: Verdict, reused: Label | None = None) -> None:
        """Label what is on screen, from left to right, and move on to the next that is waiting."""
        queue = self.queue
        attempts = self.sides() or [(self.run_on_screen, self._load(queue.on_screen[0]))]
        places = {place.run: place for place in queue.on_screen}
        labels = [
            new_label(
                self._store,
                self.reviewer,
                places[run.id],
                attempt,
                verdict,
                criteria=self._ticked(attempt, verdict, reused),
                blind=self.blind.covers(attempt.id),
                final=queue.name == "disagreements",
                route="reused" if reused else _ROUTES.get(queue.name, "browse"),
            )
            for (run, attempt), verdict in zip(attempts, verdicts, strict=True)
        ]
        save_label(self._store, *labels)
        self._just_judged = queue.on_screen
        self._go_to(queue.start + queue.step)
        while queue.name in _ROUTES and queue.place and self._is_judged():
            self._go_to(queue.start + queue.step)

    def tick(self, attempt: Attempt, criterion: str) -> list[str]:
        """Add a criterion to the reviewer's label of failure, or take it off. Return them all."""
        given = self.own_statement(attempt.id)
        if given is None or given.label is not Verdict.FAILURE:
            raise UserError("a criterion goes with an attempt that you have labelled failure.")
        ticked = sorted(set(given.criteria) ^ {criterion})
        route = _ROUTES.get(self.queue.name, "browse")
        changes = {"criteria": ticked, "at": now(), "note": None, "route": route}
        with self._store.actions.record(self.reviewer, "tick", attempt.id) as action:
            self._store.labels.add(action, given.model_copy(update=changes))
        return ticked

    def forward(self) -> bool:
        """Move on without a label. Return whether that was recorded as a skip."""
        queue = self.queue
        if queue.place is None:
            return False
        skipping = [
            place.attempt
            for place in (queue.on_screen if queue.name == "sample" else ())
            if not self._labels_on(place.attempt) and place not in self._skipped()
        ]
        if skipping:
            with self._store.actions.record(self.reviewer, "skip", skipping[0]) as action:
                for each in skipping:
                    self._store.labels.add_skip(action, each, self._question(each))
        self._go_to(queue.start + queue.step)
        return bool(skipping)

    def back(self) -> None:
        self._go_to(max(self.queue.start - self.queue.step, 0))

    def last_action(self) -> Action | None:
        """The reviewer's last, in this app or anywhere else."""
        return self._store.actions.last(self.reviewer)

    def undo(self, earlier: Action | None = None) -> Action | None:
        """Take back this app's last action, or that earlier one, and return to its attempt."""
        only = earlier.id if earlier else None
        action = self._store.actions.undo(self.reviewer, this_sitting=only is None, only=only)
        if action and action.attempt:
            for queue in (self.queue, self.sample_queue, *self._hunts.values()):
                if queue.go_to(action.attempt):
                    self.queue = queue
                    break
        return action

    def read_more(self, more: int) -> int:
        """Draw so many more. Return how many there were to draw."""

        before = self.switch("sample")
        self.take(after := self._draw.read_more(before, more))
        self.switch("sample")
        return (len(after.queue) - len(before.queue)) // self.queue.step

    def take(self, sample: Sample) -> None:
        self.sample = sample
        self.sample_queue.places = self._draw.places(sample)
        if self.options.glob:  # Its few unread attempts lie far apart among earlier nights'.
            read = self._read()
            self.sample_queue.places.sort(key=lambda place: place not in read)

    def switch(self, name: QueueName) -> Sample:
        """Go to the sample or to a hunt, where it was left."""
        first = not self._drawn
        sample = self._catch_up()
        self.queue = self.sample_queue
        # What was left on screen may have been labelled since, on a detour.
        if first or self._is_judged():
            self._resume()
        self.queue = self._hunts.get(name, self.sample_queue)
        return sample

    def detour(
        self,
        title: str,
        attempt_ids: Sequence[str],
        start: int = 0,
        name: QueueName = "browse",
        *,
        telling: bool = False,
    ) -> None:
        """Step through attempts of any run, outside the sample's order.

        They are `telling` if the way in which they were chosen gives their outcomes away.
        """
        withheld = self.withheld() if telling else set()
        if withheld and not (attempt_ids := [a for a in attempt_ids if a not in withheld]):
            raise UserError("Blind mode leaves out the sample's unread attempts, and none is left.")
        self.detour_withholds = bool(withheld)
        self.blind.note_seen(attempt_ids if telling else ())
        run, attempts = self.run, self._store.attempts
        here = attempts.cell_of(run.snapshot, attempt_ids)
        places = [
            Place(run.id, run.snapshot, each) if each in here else attempts.place_of(each, run.id)
            for each in attempt_ids
        ]
        self.queue = Queue(name, title, [place for place in places if place], start)

    def check_may_look_around(self) -> None:
        if self.must_be_blind and self.unread():
            raise UserError("that would show which side is which. Finish the proof first.")

    def browse_flipped(self) -> int:
        """Step through the pairs whose verdict flipped, outside the draw. Return how many."""
        self.check_may_look_around()
        if places := self._draw.flipped():
            self.blind.note_seen(place.attempt for place in places)
            self.queue = Queue("browse", "flipped", places, paired=True)
            self._go_to(0)
        return len(places) // 2

    def take_leads(self, queue: Queue, leads: dict[str, str], wanted: int) -> None:
        """Rerank what lies ahead in a hunt. The attempt on screen stays where it is."""
        self._catch_up()
        behind = queue.places[: queue.position + 1]
        shown = {place.attempt for place in behind}
        barred = shown | self.withheld()
        ahead = [Place(self.run.id, self.run.snapshot, a) for a in leads if a not in barred]
        queue.places, queue.complete = behind + ahead, len(leads) < wanted
        queue.why = leads | {attempt: queue.why[attempt] for attempt in shown}

    @property
    def subject(self) -> list[str]:
        """The arguments that name its run, or its window, to a command."""
        glob, dates = self.options.glob, self.options.dates
        return Window(glob, dates, []).arguments if glob else [self.run.name]

    def command_for_figures(self) -> str:
        return self._connections.command(*self._draw.command_for_figures())

    def _is_judged(self) -> bool:
        return all(self._labels_on(place.attempt) for place in self.queue.on_screen)

    def _catch_up(self) -> Sample:
        """The run may have grown, or the sample been topped up, since the session began."""
        self._reread_runs()
        if self._drawn and self.sample:
            sample = self._draw.reloaded(self.sample)
        else:
            sample = self._draw.sample()
            # From here on, the options mean the sample that they have drawn.
            self.options = replace(self.options, new=False)
        self._drawn = True
        self.take(sample)
        return sample

    def _read(self) -> set[Place]:
        return self._drawn_among(lambda at: self._store.verdicts(at, self._viewer).labelled)

    def _skipped(self) -> set[Place]:
        return self._drawn_among(lambda at: self._store.labels.skipped(at, self._viewer))

    def _drawn_among(self, of_snapshot: Callable[[int], Container[str]]) -> set[Place]:
        among = cache(of_snapshot)
        return {each for each in self.sample_queue.places if each.attempt in among(each.snapshot)}

    def _resume(self) -> None:
        queue = self.sample_queue
        passed = self._read() | self._skipped()
        waiting = (i for i, place in enumerate(queue.places) if place not in passed)
        queue.position = next(waiting, len(queue.places))
        if queue is self.queue:
            self._go_to(queue.start)

    def _go_to(self, position: int) -> None:
        self.queue.position = position
        if self.queue.paired and self.queue.place:
            self.turn_to(0)


def session(
    project: Project,
    run: RunName = None,
    queue: QueueName = "sample",
    *,
    attempts: Sequence[str] | None = None,
    title: str = "",
    options: SampleOptions | None = None,
    blind: bool = False,
    telling: bool = False,
) -> Session:
    """A way through the sample or other attempts, for the app. Internal: it may change."""
    with project.connections.store() as store:
        found, options = find_draw(store, run, options or SampleOptions())
        session = Session(project.connections, found, options, blind=blind)
        if attempts is None:
            session.switch(queue)
        else:
            session.detour(title or queue, each_of(attempts), name=queue, telling=telling)
    return session
