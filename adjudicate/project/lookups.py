"""What the app asks of a run, wherever in it the reviewer is."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from adjudicate.model import Attempt, Issue, Run, Status
from adjudicate.model.sample_options import SampleOptions
from adjudicate.model.window import Window
from adjudicate.project.arguments import find_window
from adjudicate.project.connections import Connections
from adjudicate.project.issues import failures_without_issue
from adjudicate.store import Store
from adjudicate.store.search import Batch, Filter

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.shares import IssueShare, Recent
    from adjudicate.analysis.imported import Resemblance

A = TypeVar("A", bound=Attempt)

_PROBED_ATTEMPTS, _PROBED_CHARACTERS = 15, 500_000


class RunLookups:
    def __init__(
        self, connections: Connections, run: Run, reviewer: str, options: SampleOptions
    ) -> None:
        self._connections, self._options = connections, options
        self.run = run
        self.reviewer = reviewer

    @property
    def _store(self) -> Store:
        return self._connections.for_this_thread()

    def own_note(self, attempt_id: str) -> str:
        return self._store.labels.note(attempt_id, self.reviewer)

    def load(self, attempt_id: str) -> Attempt:
        return self._store.attempts.get(self.run.snapshot, attempt_id)

    def some_attempts(self, run: Run) -> Iterator[Attempt]:
        """A few, chosen with no regard to their outcomes. Fewer if they are huge."""
        size = 0
        for attempt in self._store.attempts.many(
            run.snapshot, self._store.attempts.first_ids(run.snapshot, _PROBED_ATTEMPTS)
        ):
            yield attempt
            size += sum(len(message.text) for message in attempt.messages)
            if size > _PROBED_CHARACTERS:
                return

    def search(self, **filters: Any) -> Iterator[Batch]:
        """The run's rows that match, which `ids` names, a few milliseconds' work at a time."""
        return self._store.search.scan(self.run.snapshot, Filter(**filters), self.reviewer)

    def ids(self, rows: Sequence[int]) -> list[str]:
        return self._store.search.ids(rows)

    def categories(self) -> list[str]:
        return sorted({cell.category for cell in self._store.runs.cells(self.run.snapshot)})

    def labelled(self) -> int:
        """How many of the run's attempts have a label."""
        return len(self._store.verdicts(self.run.snapshot).labelled)

    def issue_shares(self) -> "tuple[list[IssueShare], Recent]":
        """Of one run, they go by this reviewer's labels, as the summary pane does."""
        from adjudicate.analysis.estimates.shares import issue_shares, recent
        from adjudicate.analysis.progress import Progress, SampleProgress
        from adjudicate.analysis.windows.progress import pooled_progress

        store = self._store
        progress: Progress
        if window := self._window():
            progress = pooled_progress(store, window.name, window.runs)
        else:
            progress = SampleProgress.of(store, store.runs.get(self.run.id), viewer=self.reviewer)
        issues_of = progress.gather(store.issues.membership)
        return issue_shares(store, progress, issues_of), recent(store, progress, issues_of)

    def failures_without_issue(self) -> list[str]:
        runs = window.runs if (window := self._window()) else [self.run]
        each = (failures_without_issue(self._store, run, self.reviewer) for run in runs)
        return list(dict.fromkeys(chain.from_iterable(each)))

    def _window(self) -> Window | None:
        glob = self._options.glob
        return find_window(self._store, glob, self._options.dates) if glob else None

    def cause_of(self, attempt_id: str) -> str | None:
        named = self._store.false_hits.on(attempt_id)
        return named.cause if named else None

    def causes(self) -> list[str]:
        """Of false hits, the commonest first."""
        return self._store.false_hits.names()

    def issue(self, number: int) -> Issue:
        return self._store.issues.find(number)

    def issue_title(self, issue: int) -> str:
        return self._store.issues.title(issue)

    def issue_attempts(self, issue: int) -> list[str]:
        return self._store.issues.attempts(issue)

    def issue_statuses(self) -> set[Status]:
        return self._store.issues.statuses()

    def attack_of(self, attempt: Attempt) -> list[str]:
        """What was planted or, failing that, all that the user said."""
        from adjudicate.analysis.attack import attack_in

        asked = [message.text for message in attempt.messages if message.role == "user"]
        return list(attack_in(attempt, []).texts.values()) or asked

    def fit_to_leave(self, attempt: A) -> tuple[A, list[str]]:
        """A copy without what may be secret, and the names of the fields that were held back."""
        from adjudicate.analysis.forwarding import Forwarder

        forwarder = Forwarder(self._store)
        return forwarder.attempt(attempt), forwarder.held_back

    def resemblance(self) -> "Resemblance | None":
        from adjudicate.analysis.imported import resemblance

        return resemblance(self._store, self.run)

    def write(self, path: Path, text: str) -> None:
        from adjudicate.exchange.outputs import write

        write(self._store, path, text)
