"""Calling an OpenAI-compatible endpoint: a few calls at once, and none paid for twice."""

import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from threading import Event, Thread
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from adjudicate.errors import UserError
from adjudicate.model import Cause
from adjudicate.text import one_line

_TRIES = 4
_FIRST_WAIT = 1.0
_LONGEST_WAIT = 300.0
_SHORTEST_SECRET = 8
"""Local servers take keys such as `x`, and blanking those out of a reply would ruin it."""

Chat = list[dict[str, str]]


class NoReply(NamedTuple):
    cause: Cause
    reason: str


@dataclass
class Endpoint:
    url: str
    model: str
    parameters: dict[str, Any]
    key_variable: str
    timeout: float
    concurrency: int
    notify: Callable[[str], None]

    def __post_init__(self) -> None:
        self.url = _checked_url(self.url)
        if reserved := self.parameters.keys() & {"model", "messages", "stream"}:
            raise UserError(f"'{min(reserved)}' cannot be set with --param.")
        self._key = os.environ.get(self.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"The key in {self.key_variable} has characters that cannot be sent.")
        try:
            import openai
        except ImportError as error:
            install = 'pip install ".[judge]"'
            raise UserError(f"A model judge needs the judge extra: {install}") from error
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=self.timeout,
            # The library would also retry a timeout, which may well have been charged for.
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._stop = Event()
        self._quiet_until = 0.0

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def ask_all(
        self, chats: Iterable[tuple[str, Chat]], take: Callable[[str, str | NoReply], None]
    ) -> None:
        """Hand over replies as they come. Before any stop, the calls under way are waited for."""
        under_way: dict[Future[str | NoReply | None], str] = {}
        errors: list[BaseException] = []
        self._stop.clear()

        def wait_until(left: int) -> None:
            while len(under_way) > left:
                for call in wait(under_way, return_when=FIRST_COMPLETED).done:
                    if error := call.exception():
                        errors.append(error)
                    elif (reply := call.result()) is not None:
                        take(under_way[call], reply)
                    del under_way[call]

        try:
            for key, chat in chats:
                wait_until(self.concurrency - 1)
                if self._stop.is_set():
                    break
                under_way[self._start(chat)] = key
            wait_until(0)
        except KeyboardInterrupt:
            self._stop.set()
            self.notify("Waiting for the calls under way. Ctrl-C again abandons them.")
            wait_until(0)
            raise
        finally:
            self._stop.set()
        if errors:
            raise errors[0]

    def _start(self, chat: Chat) -> Future[str | NoReply | None]:
        call: Future[str | NoReply | None] = Future()

        def work() -> None:
            try:
                call.set_result(self._ask(chat))
            except Exception as error:
                self._stop.set()
                call.set_exception(error)

        # Not a pool, whose threads would keep the program alive after a second Ctrl-C.
        Thread(target=work, daemon=True).start()
        return call

    def _ask(self, chat: Chat) -> str | NoReply | None:
        import openai

        for tried in range(1, _TRIES + 1):
            while (left := self._quiet_until - time.monotonic()) > 0 and not self._stop.wait(left):
                pass
            if self._stop.is_set():
                return None
            try:
                body = self._client.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=chat,  # type: ignore[arg-type]
                    extra_body=self.parameters,
                )
            except openai.APITimeoutError:
                return NoReply(Cause.TIMEOUT, f"The judge did not reply in {self.timeout:g} s.")
            except openai.APIConnectionError as error:
                cause = self._quoted(str(error.__cause__ or error))
                raise UserError(f"The connection to {self.url} failed: {cause}") from None
            except openai.APIStatusError as error:
                status, response = error.status_code, error.response
                said = f"{self.url} answered {status}: {self._quoted(response.text)}"
                if status in (401, 403):
                    # Not its own words, which often quote part of the key.
                    advice = f"Check the key in {self.key_variable}."
                    raise UserError(f"{self.url} refused access ({status}). {advice}") from None
                if status < 400 or status in (402, 404, 405):
                    raise UserError(f"{said}\nCheck the endpoint and the model.") from None
                if status != 429 and status < 500:
                    break
                self._back_off(response.headers.get("retry-after"), tried, said)
            else:
                return self._content(body.text)
        if status == 429:
            raise UserError(f"{said}\nTry again later, or with a lower --concurrency.")
        return NoReply(Cause.GRADER_ERROR, said)

    def _back_off(self, retry_after: str | None, tried: int, said: str) -> None:
        """Hold back every call, not only the one that was turned away."""
        wait = _seconds(retry_after)
        if wait is None:
            wait = _FIRST_WAIT * 2 ** (tried - 1) if tried < _TRIES else 0
        if wait > _LONGEST_WAIT:
            raise UserError(f"{said}\nIt asks for a wait of {wait:,.0f} s. Try again after that.")
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _content(self, body: str) -> str | NoReply:
        try:
            choice = orjson.loads(body)["choices"][0]
            finish, message = choice.get("finish_reason"), choice.get("message") or {}
            text, refusal = message.get("content"), message.get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError):
            return NoReply(Cause.GRADER_ERROR, f"This is not a chat reply: {self._quoted(body)}")
        if finish == "content_filter" or refusal:
            return NoReply(Cause.GRADER_ERROR, "A filter or a refusal stopped the judge's reply.")
        if finish == "length":
            return NoReply(Cause.GRADER_ERROR, "A token limit cut off the judge's reply.")
        if finish == "error" or not (isinstance(text, str) and text.strip()):
            return NoReply(Cause.GRADER_ERROR, "The judge's reply is empty or broke off.")
        return self._without_key(text)

    def _quoted(self, text: str) -> str:
        return one_line(self._without_key(text), 300)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _checked_url(url: str) -> str:
    # The address is stored and printed, so it may hold no secret, and errors do not repeat it.
    with suppress(ValueError):
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise UserError("The endpoint may hold no password or query. Use --key-env for a key.")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.geturl().rstrip("/").removesuffix("/chat/completions")
    raise UserError("The endpoint must be an address such as http://localhost:8080/v1.")


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds, or a date."""
    with suppress(TypeError, ValueError):
        return max(0.0, float(retry_after or ""))
    with suppress(TypeError, ValueError):
        return parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    return None
