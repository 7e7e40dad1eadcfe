"""The advisor's child process: pickled questions in, pickled answers out."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from adjudicate.errors import UserError
from adjudicate.ranking.advisor import LANES
from adjudicate.store import Store

_NICENESS = 10
PATIENCE_SECONDS = 3


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    # A lane gives up the GIL at every row that it reads, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0002)
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    expert = _experts(*pickle.load(questions))
    lanes = {lane: ThreadPoolExecutor(1) for lane in LANES}
    sending = threading.Lock()

    def answer(lane: str, method: str, arguments: tuple[object, ...]) -> None:
        try:
            result = getattr(expert(lane), method)(*arguments)
        except UserError as error:
            result = UserError(str(error))
        except Exception as error:
            result = UserError(f"Ranking failed: {type(error).__name__}: {error}")
        with sending:
            pickle.dump((lane, result), answers)
            answers.flush()

    while True:
        lane, method, arguments = pickle.load(questions)
        lanes[lane].submit(answer, lane, method, arguments)


def _experts(path: Path, run_id: int, reviewer: str) -> Callable[[str], Any]:
    """A function that gives each lane, in its own thread, the object that answers for it."""
    from adjudicate.ranking.hunt import Hunt
    from adjudicate.ranking.suggest import Suggester

    @cache
    def first_store() -> Store:
        return Store.open(path)

    opening = threading.Lock()

    @cache
    def expert(lane: str) -> Hunt | Suggester:
        with opening:
            store = first_store().reopen()
        if lane == "hunt":
            return Hunt(store, run_id, reviewer, PATIENCE_SECONDS)
        return Suggester(store, run_id, reviewer)

    return expert


if __name__ == "__main__":
    try:
        main()
    finally:
        # The parent's pipe has closed. An ordinary exit would wait for a lane to finish its work.
        os._exit(0)
