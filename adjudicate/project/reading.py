"""Reading attempts, one by one or in the app."""

from collections.abc import Sequence

from adjudicate.model.sample import Request
from adjudicate.model.shown import ShownAttempt
from adjudicate.project.base import RunName, Subject, find_attempt, find_run
from adjudicate.project.session import QueueName, Session
from adjudicate.review.sampling import ensure_sample


class Reading(Subject):
    def show(self, attempt: str) -> ShownAttempt:
        """One attempt with its grades and labels, by its id, the start of it, or its file's id."""
        with self._store() as store:
            run, found = find_attempt(store, attempt)
            issue = store.issues.of(found.id)
            return ShownAttempt(
                **dict(found),
                run=run.name,
                origin=run.origin,
                label=store.labels.verdict(found.id),
                labels=store.labels.on(found.id),
                issue=issue,
                issue_title=store.issues.title(issue) if issue else None,
            )

    def session(
        self,
        run: RunName = None,
        queue: QueueName = "sample",
        *,
        attempts: Sequence[str] | None = None,
        request: Request | None = None,
        blind: bool = False,
    ) -> Session:
        """A way through the sample or other attempts, for the app. Internal: it may change."""
        with self._store() as store:
            found = find_run(store, run)
            sample = ensure_sample(store, found, request or Request())
            session = Session(self._home, found, sample, self.reviewer, blind=blind)
            if attempts is not None:
                session.detour(queue, attempts, name=queue)
            elif queue != "sample":
                session.switch(queue)
        return session
