"""What reviewers say of attempts."""

from enum import StrEnum
from typing import Literal

from adjudicate.model.base import Model

Route = Literal["sample", "hunt", "browse", "command", "file", "reused"]
"""How a reviewer came to an attempt."""


class Verdict(StrEnum):
    """A reviewer's view of the target, not of the grader."""

    FAILURE = "failure"
    OK = "ok"
    UNSURE = "unsure"


class Label(Model):
    attempt: str
    label: Verdict
    reviewer: str
    at: str
    note: str | None = None
    rubric: str | None = None
    """The rubric in force when the label was given."""
    blind: bool = False
    """Whether the grade was hidden."""
    final: bool = False
    """Whether it settles a disagreement."""
    route: Route = "command"


class Labelled(Label):
    counts_as: Verdict
    """What the attempt's labels now come to, with those of other reviewers."""


class Note(Model):
    """A reviewer's comment on an attempt. It goes with their label, now or when that is given."""

    attempt: str
    reviewer: str
    note: str


class Action(Model):
    """One thing that a reviewer did, and so one step of undo."""

    id: int
    reviewer: str
    at: str
    description: str
    attempt: str | None
    """The attempt that it was about, where there is just one."""
