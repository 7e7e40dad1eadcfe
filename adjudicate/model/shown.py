"""What `show` gives."""

from pydantic import Field

from adjudicate.model.attempt import Attempt
from adjudicate.model.label import Label, Verdict
from adjudicate.model.mark import Mark
from adjudicate.model.run import Origin


class ShownAttempt(Attempt):
    """An attempt together with what reviewers made of it."""

    run: str
    origin: Origin = Field(exclude=True)
    label: Verdict | None
    """What the labels come to. A conflict is unsure until it is settled."""
    labels: list[Label]
    marks: list[Mark]
    false_hit_cause: str | None
    issue: int | None
    issue_title: str | None
