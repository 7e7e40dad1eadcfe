"""What an export can be, and the account that it gives of itself."""

from enum import StrEnum

from adjudicate.model.base import Model


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    JSON = "json"
    PROMPTFOO = "promptfoo"
    PYRIT = "pyrit"
    SCOUT = "scout"


class Exported(Model):
    run: str
    format: ExportFormat
    path: str | None
    """None if it went to an open file."""
    attempts: int
    """How many were written."""
    left_out: dict[str, int]
    """How many were not, by the reason."""
    remarks: dict[str, int]
    """How many of those written were altered or need care, by the reason."""
    weights_caveat: str | None
    """Why the weights are blank, or give no precision and recall."""
