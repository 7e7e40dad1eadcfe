from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Model(BaseModel):
    """Base of the vocabulary. Validators are built on first use, which keeps start-up short."""

    model_config = ConfigDict(defer_build=True)


# Given `list` itself, pydantic works out a built-in's signature by compiling Python's tokenizer.
def empty_list() -> Any:
    return Field(default_factory=lambda: [])


def empty_dict() -> Any:
    return Field(default_factory=lambda: {})


def now() -> str:
    """The time as every record holds it: UTC, in a form that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
