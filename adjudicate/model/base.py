from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Base of the vocabulary. Validators are built on first use, which keeps start-up short."""

    model_config = ConfigDict(defer_build=True)


def now() -> str:
    """The time as every record holds it: UTC, in a form that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
