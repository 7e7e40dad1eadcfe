"""What an export can be, and the account that it gives of itself."""

from enum import StrEnum

from adjudicate.model.base import Model


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    JSON = "json"
    XLSX = "xlsx"
    PROMPTFOO = "promptfoo"
    PYRIT = "pyrit"
    SCOUT = "scout"


class Asked(Model):
    run: str
    path: str
    question: str
    attempts: list[str]
    """Their ids."""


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
    guessed: bool
    """Whether nothing named the format, not even the path's ending."""
    weights_caveat: str | None
    """Why the weights are blank, or give no precision and recall."""
