"""Staging in a second process, so that a large file is read on one core and stored on another.

It is a plain subprocess: `multiprocessing` would run the calling script again in the child.
"""

import gc
import os
import pickle
import sqlite3
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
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


def write_aside(
    path: Path, steps: Iterator[list[Packed]], indexed: Callable[[float], None]
) -> Staged:
    """As `staging.write`. However this ends, the child has ended too."""
    command = [sys.executable, "-P", "-c", _CHILD, str(path.resolve()), str(os.getpid())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # A session of its own keeps Ctrl+C for this process, which then ends the child.
    child = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)
    assert child.stdin and child.stdout
    with ThreadPoolExecutor(1) as sender:
        try:
            sent: deque[Future[None]] = deque()
            with suppress(BrokenPipeError):  # Its last words say why.
                for step in steps:
                    sent.append(sender.submit(_send, child.stdin, pickle.dumps(step)))
                    if len(sent) > _STEPS_AHEAD:
                        sent.popleft().result()
                sender.submit(_send, child.stdin, pickle.dumps(None)).result()
            return _answer(path, child.stdout, indexed)
        finally:
            child.kill()
            child.wait()
            with suppress(BrokenPipeError):
                child.stdin.close()
            child.stdout.close()


def serve() -> None:
    """The child's side."""
    path, parent = Path(sys.argv[1]), int(sys.argv[2])
    gc.disable()  # Nothing here makes a cycle.

    def tell(message: object) -> None:
        _send(sys.stdout.buffer, pickle.dumps(message))

    def leave_if_orphaned() -> None:
        # The parent's lock has gone with it, and another import may be sweeping these rows away.
        if os.getppid() != parent:
            os._exit(1)

    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        try:
            connection = Connection(path, before_writing=leave_if_orphaned)
            connection.sqlite.executescript(_TUNING)
            steps = iter(partial(pickle.load, sys.stdin.buffer), None)
            tell(write(connection, steps, tell))
        except sqlite3.Error as error:
            tell(explain(path, error))
        except StoreError as error:
            tell(error)


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(message)
    pipe.flush()


def _answer(path: Path, pipe: IO[bytes], indexed: Callable[[float], None]) -> Staged:
    try:
        while isinstance(message := pickle.load(pipe), float):
            indexed(message)
    except EOFError as error:
        raise StoreError(path, "the process that was writing to it ended early.") from error
    if isinstance(message, Staged):
        return message
    raise StoreError(path, message.cause)
