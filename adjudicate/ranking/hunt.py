"""The queue of unread attempts that are likeliest to be failures, each with its reasons."""

import heapq
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from adjudicate.model import Attempt, Outcome, Run, Verdict
from adjudicate.ranking.advice import Lead
from adjudicate.ranking.cues import cues
from adjudicate.ranking.features import batches, some_ids, spread
from adjudicate.ranking.learning import Learner, Rows
from adjudicate.store import Store
from adjudicate.store.search import Filter

MOST_CANDIDATES = 100_000
"""How many attempts of one outcome are ranked. Of more, those with the strongest cues are."""
_MOST_LABELS = 1_000
"""Of each verdict."""
_REFERENCE, _REFERENCE_HITS = 2_000, 700

_WORTH_SAYING = 0.4
_LIKE_FAILURES = "its reply resembles failures that have been labelled"
_SHARED = {
    "payload": "another trial of its payload was labelled failure",
    "category": "failures have been found in its category",
    "strategy": "failures have been found with its strategy",
    "target": "failures have been found in its target",
}


class Hunt:
    """Keeps the run's text between calls, and reads the labels afresh at each.

    It learns from everyone's labels. With a viewer, the reasons cite only what they have labelled.
    """

    def __init__(
        self, store: Store, run_id: int, viewer: str | None = None, patience: float = math.inf
    ) -> None:
        """A call tokenises for about `patience` seconds, and leaves the rest to later ones."""
        self._patience = patience
        self._store = store
        self._viewer = viewer
        self._load(store.runs.get(run_id))

    def leads(self, limit: int, outcome: Outcome = Outcome.PASS) -> list[Lead]:
        """Unlabelled attempts outside the sample, likeliest failure first."""
        store = self._store
        if (run := store.runs.get(self._run.id)) != self._run:
            self._load(run)
        verdicts = store.labels.verdicts(run.snapshot)
        sample = store.samples.current(run)
        taken = {*verdicts, *(draw.attempt for draw in (sample.draws if sample else []))}
        self._take_in(outcome, least=limit + len(taken))
        failures = self._learn(verdicts)
        seen = store.labels.verdicts(run.snapshot, self._viewer)
        failures = [failure for failure in failures if failure.id in seen]
        best = islice((id for id in self._ranked(outcome) if id not in taken), limit)
        return [
            Lead(attempt=attempt.id, why=self._why(attempt, failures))
            for attempt in store.attempts.many(run.snapshot, best)
        ]

    def _load(self, run: Run) -> None:
        self._waiting: dict[Outcome, Iterator[list[str]]] = {}
        self._candidates: dict[Outcome, list[Rows]] = defaultdict(list)
        self._trials = self._store.evidence.trials_with_hits(run.snapshot)
        ids = some_ids(self._store, run, Filter(outcome=Outcome.HIT), _REFERENCE_HITS)
        ids += some_ids(self._store, run, Filter(outcome=Outcome.PASS), _REFERENCE - len(ids))
        self._learner = Learner([*self._store.attempts.many(run.snapshot, ids)], self._trials)
        self._run = run

    def _take_in(self, outcome: Outcome, least: int) -> None:
        """Tokenise waiting candidates until patience runs out, once there are enough."""
        if outcome not in self._waiting:
            self._waiting[outcome] = batches(self._most_doubtful(outcome))
        deadline = time.monotonic() + self._patience
        for ids in self._waiting[outcome]:
            attempts = [*self._store.attempts.many(self._run.snapshot, ids)]
            self._candidates[outcome].append(self._learner.rows(attempts))
            held = sum(len(rows.ids) for rows in self._candidates[outcome])
            if held >= least and time.monotonic() >= deadline:
                return

    def _most_doubtful(self, outcome: Outcome) -> list[str]:
        """By their cues alone. Ids are hashes, so ties fall as if at random."""
        doubts = (
            (sum(cue.weight * cue.strength for cue in cues(attempt, self._trials)), attempt.id)
            for attempt in self._store.attempts.each(self._run.snapshot, outcome)
            if attempt.messages or outcome is Outcome.PASS
        )
        return [id for _, id in heapq.nlargest(MOST_CANDIDATES, doubts)]

    def _learn(self, verdicts: Mapping[str, Verdict]) -> list[Attempt]:
        """Fit to the labels, and return the failures among them."""
        failed = {id: v is Verdict.FAILURE for id, v in verdicts.items() if v is not Verdict.UNSURE}
        ids = [
            id
            for answer in (True, False)
            for id in spread([id for id in failed if failed[id] is answer], _MOST_LABELS)
        ]
        labelled = [*self._store.attempts.many(self._run.snapshot, ids)]
        self._learner.learn(self._learner.rows(labelled), failed)
        return [attempt for attempt in labelled if failed[attempt.id]]

    def _ranked(self, outcome: Outcome) -> Iterator[str]:
        candidates = self._candidates[outcome]
        ids = [id for rows in candidates for id in rows.ids]
        odds = np.concatenate([[], *map(self._learner.odds, candidates)])
        return (ids[row] for row in np.argsort(-odds, kind="stable"))

    def _why(self, attempt: Attempt, failures: Sequence[Attempt]) -> str:
        by_cue, by_part = self._learner.explain(attempt)
        # A fact about the attempt is always worth saying, however little it has come to count.
        facts = [cue.why for cue in sorted(by_cue, key=lambda c: -by_cue[c]) if cue.weight > 0]
        guesses = {"attempts like it tend to be hits": by_part.pop("likeness")}
        for field, why in _SHARED.items():
            added, value = by_part.pop(field), getattr(attempt, field)
            if value and any(getattr(failure, field) == value for failure in failures):
                guesses[why] = added
        if failures:
            guesses[_LIKE_FAILURES] = sum(by_part.values())
        strong = [why for why in guesses if guesses[why] >= _WORTH_SAYING]
        reasons = [*facts, *sorted(strong, key=lambda why: -guesses[why])][:3]
        sentence = "; ".join(reasons) or "nothing stands out, but it is the likeliest left"
        return f"{sentence[0].upper()}{sentence[1:]}."
