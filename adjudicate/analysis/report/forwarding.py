"""Making a report or a ticket fit to leave the store."""

from typing import Any, TypeVar

from adjudicate.analysis.issue_profile import IssueProfile
from adjudicate.importers.redaction import redacted, without_secrets
from adjudicate.model import Attempt, Configuration, Model, digest

T = TypeVar("T")

WITHHELD = "(withheld)"
_KEPT = {
    "id",
    "messages",
    "branches",
    "triggers",
    "preview",
    "previews",
    "prompt",
    "attack",
    "quote",
}
"""What the target was told and said is the evidence, even where it leaks a key."""


def scrubbed(value: T) -> T:
    """A copy in which whatever looks like a key or password is masked, outside transcripts."""
    copy: Any = value
    match value:
        case Model():
            fields = {name: scrubbed(each) for name, each in value if name not in _KEPT}
            if isinstance(value, Configuration):
                fields |= {
                    name: redacted(fields[name]) for name in ("target", "settings", "declared")
                }
            if isinstance(value, Attempt):
                fields["metadata"] = {}
            copy = value.model_copy(update=fields)
        case dict():
            copy = {scrubbed(key): scrubbed(each) for key, each in value.items()}
        case list():
            copy = list(map(scrubbed, value))
        case str() if type(value) is str:
            copy = without_secrets(value)
    return copy  # type: ignore[no-any-return]


def withhold_transcripts(issue: IssueProfile) -> None:
    """Notes and marks go too, since they quote transcripts."""
    issue.reproducing, issue.marks, issue.notes = None, [], []
    for attempt in issue.attempts:
        attempt.preview = ""
    for row in issue.payloads:
        row.prompt, row.attack, row.payload = "", "", digest(row.payload)


def without_prose(setting: Any) -> Any:
    """A setting in sentences may be a system prompt or a prompt template."""
    if isinstance(setting, dict):
        return {key: without_prose(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return list(map(without_prose, setting))
    is_name = not isinstance(setting, str) or (setting.isascii() and len(setting.split()) < 2)
    return setting if is_name else WITHHELD
