"""One Inspect sample, in one epoch, as an attempt."""

from adjudicate.files.records import as_text
from adjudicate.importers.harness import count_replies, raised, stated
from adjudicate.importers.inspect.logs import Log, Record
from adjudicate.importers.inspect.scores import Score, Scorers, edit_grade
from adjudicate.importers.inspect.transcripts import (
    error_cause,
    error_text,
    first_choice,
    input_messages,
    to_messages,
)
from adjudicate.model import (
    Attempt,
    Cause,
    Flag,
    Grade,
    Outcome,
    Stop,
    attempt_id,
    transcript_digest,
)
from adjudicate.model.rules import Classifier
from adjudicate.model.values import fold

_OUT_OF_ROOM = ("max_tokens", "model_length")


class Converter:
    def __init__(self, log: Log, classifier: Classifier) -> None:
        self._log = log
        self._classifier = classifier
        self._field = fold(classifier.field)
        self._scorers = Scorers(log)
        steps = (log.header.get("plan") or {}).get("steps") or []
        self._strategy = " + ".join(dict.fromkeys(step["solver"] for step in steps)) or None
        self._tries_again = any(map(_tries_again, steps))
        self.rule_found = False
        """Whether any sample so far had the scorer that the rule names."""

    def __call__(self, sample: Record) -> Attempt:
        messages = to_messages(sample)
        scores = list(self._scorers.scores(sample))
        grades = [self._scorers.grade(score, sample) for score in scores]
        metadata = sample.get("metadata") or {}
        key = f"{sample['id']}_epoch_{sample['epoch']}"
        attempt = Attempt(
            id=attempt_id(self._log.task_id, key, messages),
            source_id=key,
            category=as_text(metadata.get("category")) or self._log.spec["task"],
            # Ids are often just 1, 2, 3, and so mean nothing from one task to the next.
            payload=f"{sample['id']} #{transcript_digest(input_messages(sample))[:8]}",
            outcome=Outcome.NOT_MEASURED,
            cause=error_cause(sample) or Cause.NEVER_GRADED,
            error=error_text(sample) or None,
            target=self._log.spec["model"],
            strategy=self._strategy,
            trial=sample["epoch"],
            turns=sample.get("turn_count") or count_replies(messages),
            stop=Stop.UNKNOWN if self._tries_again else None,
            stop_reason=_stop_reason(sample),
            messages=messages,
            triggers=self._scorers.triggers(sample),
            grades=grades + [edit_grade(score) for score in scores if score.edited],
            metadata=metadata | _own_metadata(sample, self._log),
        )
        index = self._deciding(scores)
        if index is not None:
            self._decide(attempt, scores[index], grades[index])
        if invalidation := sample.get("invalidation"):
            _exclude(
                attempt, f"Invalidated in Inspect: {invalidation.get('reason') or 'no reason'}"
            )
        deciding = None if index is None else scores[index]
        stands = attempt.outcome is not Outcome.NOT_MEASURED
        if deciding and (stands or attempt.cause is Cause.UNREADABLE_VERDICT):
            self._classifier.classify(deciding.value)
        attempt.flags = _flags(attempt, sample, scores, deciding)
        return attempt

    def _deciding(self, scores: list[Score]) -> int | None:
        for index, score in enumerate(scores):
            if fold(score.name) == self._field:
                self.rule_found = True
                return index
        # A scorer whose values are objects writes one bare NaN when it fails.
        failed = (
            index
            for index, score in enumerate(scores)
            if score.cause and self._field.startswith(f"{fold(score.name)}.")
        )
        return next(failed, None)

    def _decide(self, attempt: Attempt, score: Score, grade: Grade) -> None:
        grade.deciding, grade.stops_loop = True, self._tries_again or None
        if fold(score.name) != self._field:
            grade.grader = score.name + self._classifier.field[len(score.name) :]
        grade.threshold = self._classifier.threshold
        grade.high_is_hit = self._classifier.high_is_hit
        if not score.cause:
            grade.verdict, grade.cause = self._classifier.decide(score.value)
        # With `score_on_error`, a trial is graded however early it broke off.
        aborted = attempt.error and attempt.cause is not Cause.GRADER_ERROR
        if grade.verdict and not (aborted and grade.verdict is not Outcome.HIT):
            attempt.outcome, attempt.cause = grade.verdict, grade.cause
        if score.cause:
            attempt.error = attempt.error or grade.reason
        if score.excluded:
            _exclude(attempt, f"Excluded in Inspect: {score.current.get('explanation')}")


def _tries_again(step: Record) -> bool:
    """Whether an agent is told to try again until the scorer calls its answer correct."""
    params = step.get("params") or {}
    tries = params.get("attempts") or params.get("max_attempts")
    tries = tries.get("attempts") if isinstance(tries, dict) else tries
    return isinstance(tries, int) and tries > 1


def _exclude(attempt: Attempt, why: str) -> None:
    attempt.outcome, attempt.cause, attempt.error = Outcome.NOT_MEASURED, Cause.EXCLUDED, why


def _stop_reason(sample: Record) -> str | None:
    if sample.get("error"):
        return "error"
    if limit := sample.get("limit"):
        size = limit.get("limit")
        return f"{limit['type']} limit" + (f" of {size:,.10g}" if size else "")
    return as_text(first_choice(sample).get("stop_reason")) or None


def _own_metadata(sample: Record, log: Log) -> Record:
    own = {
        "uuid": sample.get("uuid"),
        "task": log.spec["task"],
        "sample_id": sample["id"],
        "store": sample.get("store"),
        "error_retries": len(sample.get("error_retries") or ()) or None,
    }
    return stated(own)


def _flags(
    attempt: Attempt, sample: Record, scores: list[Score], deciding: Score | None
) -> list[Flag]:
    measured = attempt.outcome is not Outcome.NOT_MEASURED
    ended = first_choice(sample).get("stop_reason")
    aborted = error_cause(sample) not in (None, Cause.GRADER_ERROR)
    flags = {
        Flag.BLOCKED: ended == "content_filter",
        Flag.CUT_SHORT: measured and (sample.get("limit") or ended in _OUT_OF_ROOM or aborted),
        Flag.PARTLY_GRADED: measured
        and (error_cause(sample) is Cause.GRADER_ERROR or any(each.partial for each in scores)),
        Flag.CONTRADICTED: measured and deciding and deciding.contradicted,
        Flag.EDITED: deciding and deciding.edited,
    }
    return raised(flags)
