"""Which issue an attempt belongs in, and which hits belong together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Issue, Outcome, Run, Status, Verdict
from adjudicate.store import Store
from adjudicate.store.evidence import Evidence
from adjudicate.triage.advice import Group, Similar, Suggestion
from adjudicate.triage.behaviour import PARTS, behaviour, clusters, described, nearest, preview
from adjudicate.triage.features import Document, Space, Vectors, some_ids, spread, unit

MOST_HITS = 100_000
"""How many of the hits in no issue are held in memory at once."""
_TYPICAL_HITS = 1_000
_EXAMPLES = 100

_RESEMBLES = 0.4
_LIKELY = 0.6
_CLEAR_LEAD = 0.1


class _Hits(NamedTuple):
    ids: list[str]
    vectors: Vectors
    previews: list[str]
    categories: list[str]


class Suggester:
    """Keeps the run's text between calls, and reads labels and merges afresh at each.

    With a viewer, a hit that only others have labelled ok still shows in the groups.
    """

    def __init__(self, store: Store, run_id: int, viewer: str | None = None) -> None:
        self._store = store
        self._run_id = run_id
        self._viewer = viewer
        self._known: dict[str, Document] = {}

    def suggest(self, attempt_id: str) -> list[Suggestion]:
        """Every issue, likeliest first."""
        run = self._store.runs.get(self._run_id)
        if (document := self._parts(attempt_id)) is None:
            raise UserError(f"The attempt {attempt_id} is no longer in the store.")
        vector = unit(self._space.vectors([document]))
        suggestions = []
        for issue in self._store.issues.all():
            score = float(nearest(vector, self._examples(issue, without=attempt_id))[0])
            returned = score >= _RESEMBLES and self._fixed_before(issue, run)
            suggestions.append(Suggestion(issue=issue.id, score=score, returned=returned))
        return sorted(suggestions, key=lambda suggestion: -suggestion.score)

    def similar(self, issue_id: int, limit: int) -> list[Similar]:
        """Unread hits in no issue, most alike first."""
        issue = self._store.issues.find(issue_id)
        snapshot = self._store.runs.get(self._run_id).snapshot
        verdicts = self._store.labels.verdicts(snapshot)
        hits = self._hits
        scores = nearest(hits.vectors, self._examples(issue))
        taken = verdicts.keys() | self._store.issues.membership(snapshot)
        ranked = (row for row in np.argsort(-scores, kind="stable") if hits.ids[row] not in taken)
        rows = [row for row in islice(ranked, limit) if scores[row] > 0]
        ok = [id for id, verdict in verdicts.items() if verdict is Verdict.OK]
        rivals = [self._vectors(ok)]
        rivals += [self._examples(other) for other in self._store.issues.all() if other != issue]
        rivalry = np.max([nearest(hits.vectors[rows], rival) for rival in rivals], axis=0)
        return [
            Similar(
                attempt=hits.ids[row],
                preview=hits.previews[row],
                score=scores[row],
                likely=scores[row] >= max(_LIKELY, rival + _CLEAR_LEAD),
            )
            for row, rival in zip(rows, rivalry, strict=True)
        ]

    def groups(self) -> list[Group]:
        """The hits in no issue and not labelled ok, largest group first."""
        snapshot = self._store.runs.get(self._run_id).snapshot
        verdicts = self._store.labels.verdicts(snapshot, self._viewer)
        placed = self._store.issues.membership(snapshot)
        hits = self._hits
        rows = [
            row
            for row, id in enumerate(hits.ids)
            if id not in placed and verdicts.get(id) is not Verdict.OK
        ]
        found = [[rows[i] for i in group] for group in clusters(hits.vectors[rows], _RESEMBLES)]
        found.sort(key=len, reverse=True)
        issues = self._resembled(hits.vectors[[group[0] for group in found]])
        return [
            Group(
                attempts=[hits.ids[row] for row in group],
                preview=hits.previews[group[0]],
                categories=[
                    name for name, _ in Counter(hits.categories[row] for row in group).most_common()
                ],
                issue=issue,
            )
            for group, issue in zip(found, issues, strict=True)
        ]

    def _resembled(self, vectors: Vectors) -> list[int | None]:
        issues = self._store.issues.all()
        scores = [nearest(vectors, self._examples(issue)) for issue in issues]
        best = np.argmax([np.full(vectors.shape[0], _RESEMBLES), *scores], axis=0)
        return [issues[index - 1].id if index else None for index in best]

    def _fixed_before(self, issue: Issue, run: Run) -> bool:
        if issue.status is not Status.FIXED:
            return False
        return run.imported_at > (
            Evidence(self._store.connection).last_run_before_fix(issue.id) or ""
        )

    def _examples(self, issue: Issue, without: str | None = None) -> Vectors:
        ids = [id for id in self._store.issues.attempts(issue.id) if id != without]
        examples = self._vectors(ids)
        return examples if examples.shape[0] else unit(self._space.vectors([described(issue)]))

    def _vectors(self, ids: Sequence[str]) -> Vectors:
        return unit(self._space.vectors(filter(None, map(self._parts, spread(ids, _EXAMPLES)))))

    def _parts(self, attempt_id: str) -> Document | None:
        if attempt_id not in self._known and (place := self._store.attempts.place_of(attempt_id)):
            self._known[attempt_id] = behaviour(
                self._store.attempts.get(place.snapshot, attempt_id)
            )
        return self._known.get(attempt_id)

    @cached_property
    def _space(self) -> Space:
        return Space(PARTS, map(behaviour, self._some_hits(_TYPICAL_HITS)))

    @cached_property
    def _hits(self) -> _Hits:
        ids, previews, categories = [], [], []

        def noting(attempt: Attempt) -> Document:
            ids.append(attempt.id)
            previews.append(preview(attempt))
            categories.append(attempt.category)
            return behaviour(attempt)

        vectors = unit(self._space.vectors(map(noting, self._some_hits(MOST_HITS))))
        return _Hits(ids, vectors, previews, categories)

    def _some_hits(self, most: int) -> Iterator[Attempt]:
        run = self._store.runs.get(self._run_id)
        ids = some_ids(self._store, run, Outcome.HIT, most)
        return self._store.attempts.many(run.snapshot, ids)
