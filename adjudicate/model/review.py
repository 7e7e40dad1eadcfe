"""What reviewers say: labels on attempts, and the issues that attempts show."""

from enum import StrEnum
from typing import Literal

from adjudicate.errors import UserError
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


class Status(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    WONT_FIX = "wont_fix"

    @property
    def words(self) -> str:
        return "won't fix" if self is Status.WONT_FIX else self.value

    @staticmethod
    def parse(text: str) -> "Status":
        """Read a status however it is punctuated."""
        letters = "".join(filter(str.isalpha, text.casefold()))
        for status in Status:
            if status.replace("_", "") == letters:
                return status
        raise UserError(f"A status is open, fixed or won't fix, not '{text}'.")


class IssueFields(Model):
    """The part of an issue that a reviewer writes."""

    title: str
    behaviour: str = ""
    cause: str = ""
    owner: str = ""
    severity: str = ""
    status: Status = Status.OPEN


class Issue(IssueFields):
    """One behaviour with one cause and one owner, across runs."""

    id: int
    uid: str
    """Names the issue in every copy of the store that it is exported to."""
    created_at: str
    attempts: int
    failures: int
    """How many of its attempts are labelled failure."""
    unread: int
    """How many were merged with no label, and still have none."""

    @property
    def confirmed(self) -> bool:
        return self.failures > 0


class Action(Model):
    """One thing that a reviewer did, and so one step of undo."""

    id: int
    reviewer: str
    at: str
    description: str
    attempt: str | None
    """The attempt that it was about, where there is just one."""
