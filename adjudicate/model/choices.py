"""What a user may choose from, when a file does not say which of its scores mean a hit."""

from adjudicate.errors import UserError
from adjudicate.model.base import Model


class ScoreChoice(Model):
    """One score or column of a file."""

    name: str
    values: str
    """With their counts, as in `fail (4), pass (5)`."""
    example: str | None = None
    """What the grader said of one value, which often shows the score's direction."""
    rules: list[str]
    """Ways to read it, each fit for `hit`, in an order that favours none."""


class RuleNeeded(UserError):
    """An import needs `hit`. The message lists the scores, and the commands that would work."""

    def __init__(self, message: str, problem: str, scores: list[ScoreChoice]) -> None:
        super().__init__(message)
        self.problem = problem
        self.scores = scores
