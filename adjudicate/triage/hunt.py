"""Ranking unread attempts by how likely each is to be a failure."""

from adjudicate.model import Outcome
from adjudicate.store import Store
from adjudicate.triage.advice import Lead
from adjudicate.triage.cues import cues


class Hunt:
    def __init__(self, store: Store, run_id: int, viewer: str | None = None) -> None:
        self._store = store
        self._run_id = run_id

    def leads(self, limit: int, outcome: Outcome = Outcome.PASS) -> list[Lead]:
        """Unlabelled attempts outside the sample, likeliest failure first."""
        run = self._store.runs.get(self._run_id)
        sample = self._store.samples.current(run)
        taken = {*self._store.labels.verdicts(run.snapshot)}
        taken.update(draw.attempt for draw in (sample.draws if sample else []))
        found = {
            attempt.id: [cue for cue in cues(attempt) if cue.weight > 0]
            for attempt in self._store.attempts.each(run.snapshot, outcome)
            if attempt.id not in taken and attempt.messages
        }
        best = sorted(found, key=lambda id: -sum(cue.weight * cue.strength for cue in found[id]))
        return [
            Lead(attempt=id, why="; ".join(cue.why for cue in found[id]) or "nothing stands out")
            for id in best[:limit]
        ]
