"""Staging in a second process, so that a large file is read on one core and stored on another.

It is a plain subprocess: `multiprocessing` would run the calling script again in the child.
"""

import gc
import os
import pickle
import sqlite3
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, Popen
from typing import IO

from adjudicate.errors import StoreError
from adjudicate.store.connection import Connection, explain
from adjudicate.store.packing import Packed
from adjudicate.store.staging import Staged, write

_STEPS_AHEAD = 3
_TUNING = """
PRAGMA cache_size = -12000;
PRAGMA threads = 1;
PRAGMA temp.cache_size = -12000;
PRAGMA temp.journal_mode = OFF; -- after a failure, the temporary tables go with the process
"""
_CHILD = f"from {__name__} import serve; serve()"


class SecondProcess:
    """It writes one snapshot, and starts at once, so that it is ready when the attempts are."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A session of its own, or on Windows a group, keeps Ctrl+C for this process.
        self._child = Popen(
            [sys.executable, "-P", "-c", _CHILD, str(path.resolve())],
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def write(self, steps: Iterator[list[Packed]], indexed: Callable[[float], None]) -> Staged:
        """As `staging.write`. However this ends, the child has ended too."""
        child = self._child
        assert child.stdin and child.stdout
        heard: SimpleQueue[object] = SimpleQueue()
        with closing(self), ThreadPoolExecutor(1) as listener, ThreadPoolExecutor(1) as sender:
            try:
                listener.submit(_listen, child.stdout, heard)
                sent: deque[Future[None]] = deque()
                with suppress(BrokenPipeError):  # Its last words say why.
                    for step in steps:
                        sent.append(sender.submit(_send, child.stdin, pickle.dumps(step)))
                        if len(sent) > _STEPS_AHEAD:
                            sent.popleft().result()
                    sender.submit(_send, child.stdin, pickle.dumps(None)).result()
                return _answer(self._path, heard, indexed)
            finally:
                self._stop()  # The two threads wait for that.

    def close(self) -> None:
        self._stop()
        assert self._child.stdout
        self._child.stdout.close()

    def _stop(self) -> None:
        assert self._child.stdin
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            self._child.stdin.close()


def serve() -> None:
    """The child's side."""
    path = Path(sys.argv[1])
    gc.disable()  # Nothing here makes a cycle.

    def tell(message: object) -> None:
        try:
            _send(sys.stdout.buffer, pickle.dumps(message))
        except BrokenPipeError:
            # The importer's lock has gone with it, and another may be sweeping these rows away.
            os._exit(1)

    with suppress(EOFError, pickle.UnpicklingError):
        try:
            # The pipe shows whether the importer lives. The parent's id would not: in a Windows
            # venv the parent is a launcher, and on Windows the id outlasts the process.
            connection = Connection(path, before_writing=partial(tell, None))
            connection.sqlite.executescript(_TUNING)
            steps = iter(partial(pickle.load, sys.stdin.buffer), None)
            tell(write(connection, steps, tell))
        except sqlite3.Error as error:
            tell(explain(path, error))
        except StoreError as error:
            tell(error)


def _send(pipe: IO[bytes], message: bytes) -> None:
    try:
        pipe.write(message)
        pipe.flush()
    except OSError as error:  # On Windows a closed pipe gives EINVAL.
        raise BrokenPipeError from error


def _listen(pipe: IO[bytes], heard: SimpleQueue[object]) -> None:
    """Read until the child ends, so that its signs of life never fill the pipe. None comes last."""
    try:
        while True:
            if (message := pickle.load(pipe)) is not None:
                heard.put(message)
    finally:
        heard.put(None)


def _answer(path: Path, heard: SimpleQueue[object], indexed: Callable[[float], None]) -> Staged:
    while isinstance(message := heard.get(), float):
        indexed(message)
    if isinstance(message, Staged):
        return message
    if isinstance(message, StoreError):
        raise StoreError(path, message.cause)
    raise StoreError(path, "the process that was writing to it ended early.")
