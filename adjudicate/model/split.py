"""The dev/test split: tune a grader on one side, and score it on the other."""

import hashlib
from typing import Literal

from adjudicate.errors import UserError

Side = Literal["dev", "test"]
Split = Literal["dev", "test", "all"]

DEFAULT_SEED = 0


def side(payload: str, seed: int = DEFAULT_SEED) -> Side:
    """Which half a payload is in, so that all of its trials are on one side, in every run.

    Exported files depend on it, so it never changes.
    """
    hashed = hashlib.sha256(f"split:{seed}:{payload}".encode()).digest()
    return "dev" if hashed[0] < 128 else "test"


def is_in(payload: str, split: Split, seed: int = DEFAULT_SEED) -> bool:
    if split not in ("dev", "test", "all"):
        raise UserError(f"The split must be dev, test or all, and not '{split}'.")
    return split == "all" or side(payload, seed) == split
