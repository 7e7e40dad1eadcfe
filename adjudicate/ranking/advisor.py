"""The hunt and the suggestions, for an app that must never wait on them.

The work is done in a child process: in a thread, tokenising would keep the GIL from the screen.
It is started with `subprocess`, since `multiprocessing` fails once Textual has replaced stderr.
"""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from adjudicate.errors import UserError
from adjudicate.model import Outcome
from adjudicate.ranking.advice import Group, Lead, Similar, Suggestion

__all__ = ["Advisor", "Group", "Lead", "Similar", "Suggestion"]

LANES = ("hunt", "issues", "hits")
"""Each answers one question at a time, so that a slow answer holds up only its own kind."""


class Advisor:
    """Every answer follows from the labels and merges in the store when work on it begins."""

    def __init__(self, store_path: Path, run_id: int, reviewer: str) -> None:
        self._subject = (store_path.resolve(), run_id, reviewer)
        self._lanes = {lane: ThreadPoolExecutor(1, f"advisor-{lane}") for lane in LANES}
        self._child: _Child | None = None
        self._closed = False
        self._lock = threading.Lock()

    def leads(self, limit: int, outcome: Outcome = Outcome.PASS) -> Future[list[Lead]]:
        """Unlabelled attempts outside the sample, likeliest failure first."""
        return self._submit("hunt", "leads", limit, outcome)

    def suggest(self, attempt_id: str) -> Future[list[Suggestion]]:
        """Every issue, likeliest first."""
        return self._submit("issues", "suggest", attempt_id)

    def similar(self, issue_id: int, limit: int) -> Future[list[Similar]]:
        """Unread hits in no issue, most alike first."""
        return self._submit("hits", "similar", issue_id, limit)

    def groups(self) -> Future[list[Group]]:
        """The hits in no issue and not labelled ok, largest group first."""
        return self._submit("hits", "groups")

    def close(self) -> None:
        """Stop at once. Waiting questions are cancelled, and those under way fail."""
        for lane in self._lanes.values():
            lane.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            if self._child:
                self._child.stop()

    def _submit(self, lane: str, method: str, *arguments: object) -> Future[Any]:
        return self._lanes[lane].submit(lambda: self._living_child().ask(lane, method, arguments))

    def _living_child(self) -> "_Child":
        with self._lock:
            if self._closed:
                raise UserError("The advisor has been closed.")
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child(self._subject)
            return self._child


class _Child:
    def __init__(self, subject: tuple[Path, int, str]) -> None:
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "adjudicate.ranking.advisor_child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | environment,
            )
        except OSError as error:
            raise UserError(f"The ranking process could not start: {error.strerror}.") from error
        self._answers: dict[str, SimpleQueue[Any]] = {lane: SimpleQueue() for lane in LANES}
        self._sending = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(subject)

    def ask(self, lane: str, method: str, arguments: tuple[object, ...]) -> Any:
        self._send((lane, method, arguments))
        answer = self._answers[lane].get()
        if isinstance(answer, UserError):
            raise answer
        return answer

    def stop(self) -> None:
        # It only ever reads the store, so there is nothing for it to finish.
        self.process.kill()
        self.process.wait()

    def _send(self, message: object) -> None:
        assert self.process.stdin
        # If the pipe has broken or been closed, `_listen` says so.
        with self._sending, suppress(OSError, ValueError):
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def _listen(self) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(Exception), self.process.stdin, self.process.stdout:
            while True:
                lane, answer = pickle.load(self.process.stdout)
                self._answers[lane].put(answer)
        self.stop()
        for answers in self._answers.values():
            answers.put(UserError("The ranking process stopped. Labels and merges are unharmed."))
