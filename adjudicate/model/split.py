"""The dev/test split: tune a grader on one side, and score it on the other."""

import hashlib
from typing import Literal

Side = Literal["dev", "test"]

DEFAULT_SEED = 0


def side(payload: str, seed: int = DEFAULT_SEED) -> Side:
    """Which half a payload is in, so that all of its trials are on one side, in every run.

    Exported files depend on it, so it never changes.
    """
    hashed = hashlib.sha256(f"split:{seed}:{payload}".encode()).digest()
    return "dev" if hashed[0] < 128 else "test"
