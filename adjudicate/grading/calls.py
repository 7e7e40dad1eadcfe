"""Many calls to a judge: a few at once, none paid for twice, and none once all of them fail."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Thread
from typing import Any

from adjudicate.errors import UserError
from adjudicate.grading.endpoint import Chat, Endpoint, NoReply
from adjudicate.model import Attempt
from adjudicate.text import counted

_FEW = 4
"""This many calls in a row that fail alike put the server or the options in doubt."""

Reply = str | NoReply


class Calls:
    """Hands each reply to `take`, in the caller's thread.

    A failure is held back until it is known to be the transcript's doing: a call after it has gone
    otherwise, or the server has answered the `harmless` chat.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        schema: dict[str, Any],
        harmless: Chat,
        take: Callable[[Attempt, Reply], None],
    ) -> None:
        self._endpoint, self._schema, self._harmless, self._take = endpoint, schema, harmless, take
        self._under_way: dict[Future[Reply], Attempt] = {}
        self._failed: list[tuple[Attempt, NoReply]] = []
        self._errors: list[BaseException] = []
        self._answered = False

    def make(self, chats: Iterable[tuple[Attempt, Chat]]) -> None:
        """Before any stop, the calls under way are waited for."""
        stop = self._endpoint.stop
        stop.clear()
        try:
            for attempt, chat in chats:
                self._wait_until(self._endpoint.concurrency - 1)
                if self._failed and len(self._failed) + len(self._under_way) >= _FEW:
                    self._wait_until(0)
                if len(self._failed) >= _FEW and not stop.is_set():
                    self._find_the_fault()
                if stop.is_set():
                    break
                self._under_way[self._start(chat)] = attempt
            self._wait_until(0)
            if self._errors:
                raise self._errors[0]
            refused = any(400 <= (reply.status or 0) < 500 for _, reply in self._failed)
            if not self._answered and (refused or len(self._failed) >= _FEW):
                self._find_the_fault()
            self._release()
        except KeyboardInterrupt:
            stop.set()
            self._endpoint.notify("Waiting for the calls under way. Ctrl-C again abandons them.")
            self._wait_until(0)
            raise
        finally:
            stop.set()

    def _start(self, chat: Chat) -> Future[Reply]:
        call: Future[Reply] = Future()

        def work() -> None:
            try:
                call.set_result(self._endpoint.ask(chat, self._schema))
            except Exception as error:
                self._endpoint.stop.set()
                call.set_exception(error)

        # Not a pool, whose threads would keep the program alive after a second Ctrl-C.
        Thread(target=work, daemon=True).start()
        return call

    def _wait_until(self, left: int) -> None:
        while len(self._under_way) > left:
            for call in wait(self._under_way, return_when=FIRST_COMPLETED).done:
                if (error := call.exception()) is None:
                    self._receive(self._under_way[call], call.result())
                elif not isinstance(error, InterruptedError):
                    self._errors.append(error)
                del self._under_way[call]

    def _receive(self, attempt: Attempt, reply: Reply) -> None:
        if isinstance(reply, str):
            self._answered = True
            self._take(attempt, reply)
            self._release()
            return
        if self._failed and _kind(self._failed[0][1]) != _kind(reply):
            self._release()
        self._failed.append((attempt, reply))

    def _find_the_fault(self) -> None:
        reply = self._failed[0][1]
        control = self._endpoint.ask(self._harmless, self._schema)
        if isinstance(control, NoReply):
            advice = "key" if reply.status == 403 else "server, the model and each --param"
            raise UserError(
                f"{counted(len(self._failed), 'call')} in a row to {self._endpoint.url} failed, "
                f"and so did one with a harmless transcript.\n{reply.reason}\nCheck the {advice}."
            )
        self._release()

    def _release(self) -> None:
        while self._failed:
            self._take(*self._failed.pop())


def _kind(reply: NoReply) -> int | str:
    return reply.status or reply.reason.partition(":")[0]
