"""`--hit` for PyRIT: letting a scorer that the user names decide, in the sense that they give."""

from adjudicate.errors import UserError
from adjudicate.importers.base import Options
from adjudicate.model import Attempt, Cause, Flag, Origin, Outcome
from adjudicate.model.rules import Classifier
from adjudicate.model.values import fold

_OF_THE_OBJECTIVE_SCORER = (Flag.INVERTED, Flag.MASKED, Flag.PARTLY_GRADED)


class Rescoring:
    def __init__(self, options: Options) -> None:
        given = options.hit or options.pass_
        self._classifier = Classifier(options.hit, options.pass_) if given else None
        self._graders: set[str] = set()

    def __call__(self, attempt: Attempt) -> Attempt:
        if (classifier := self._classifier) is None:
            return attempt
        self._graders.update(grade.grader for grade in attempt.grades)
        if not attempt.reply and attempt.outcome is not Outcome.HIT:
            # PyRIT makes up the score of a blocked or empty reply, so no rule can be read into it.
            return attempt
        attempt.flags = [flag for flag in attempt.flags if flag not in _OF_THE_OBJECTIVE_SCORER]
        attempt.outcome, attempt.cause = Outcome.NOT_MEASURED, attempt.cause or Cause.NEVER_GRADED
        for grade in attempt.grades:
            grade.deciding = fold(grade.grader) == fold(classifier.field)
            if not grade.deciding:
                continue
            on_scale = classifier.threshold is not None or grade.value is None
            grade.verdict, grade.cause = classifier.classify(
                grade.score if on_scale else grade.value
            )
            if on_scale or grade.score is None:
                grade.threshold, grade.high_is_hit = classifier.threshold, classifier.high_is_hit
            else:
                grade.high_is_hit = (grade.value == "true") == (grade.verdict is Outcome.HIT)
            attempt.outcome, attempt.cause = grade.verdict, grade.cause
        return attempt

    def finish(self, origin: Origin) -> None:
        if self._classifier is None:
            return
        if fold(self._classifier.field) not in map(fold, self._graders):
            raise UserError(
                f"No attack was scored by '{self._classifier.field}'. "
                f"The scorers are: {', '.join(sorted(self._graders))}."
            )
        origin.reconciliation += self._classifier.finish()
        origin.warnings += self._classifier.cautions()
