"""Blind mode: whether grades are hidden, and which a reviewer has seen all the same."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

BY_GRADER, BY_VERDICT, BY_ISSUE = "grader's verdict", "your verdict", "issue number"
"""The orders of the app's list that are no column of a file."""
_QUIET_ORDERS = ("", "category", "messages", "calls", BY_VERDICT, BY_ISSUE)


@dataclass
class BlindState:
    on: bool
    seen: set[str] = field(default_factory=set)
    """Attempts whose grade was shown, or whose outcome a list gave away."""

    def note_seen(self, attempt_ids: Iterable[str]) -> None:
        self.seen.update(attempt_ids)

    def covers(self, attempt_id: str) -> bool:
        """Whether a label on this attempt would be blind."""
        return self.on and attempt_id not in self.seen


def tells_outcome(filters: Mapping[str, Any]) -> bool:
    """Whether being listed under these filters gives away what was made of an attempt."""
    telling = ("outcome", "flag", "label", "issue", "where")
    is_quiet = (filters.get("sort") or "").removeprefix("-") in _QUIET_ORDERS
    return not is_quiet or any(filters.get(name) not in (None, "none") for name in telling)
