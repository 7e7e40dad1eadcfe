"""An attempt as the store keeps it: its messages, which runs can share, and the rest."""

from functools import cache
from hashlib import sha256
from typing import NamedTuple

from pydantic import TypeAdapter

from adjudicate.model import Attempt, Message

_APART = {"messages", "file"}


class Packed(NamedTuple):
    key: str
    """A digest of `messages`, to the last note and mark."""
    messages: bytes
    body: bytes
    """All the rest, but for its file: a renamed file holds the same attempts."""

    @property
    def content(self) -> int:
        """Summed over a run, since two copies of it may list it in different orders."""
        return int.from_bytes(sha256(self.key.encode() + self.body).digest())


def pack(attempt: Attempt) -> Packed:
    messages = _messages().serializer.to_json(attempt.messages, exclude_defaults=True)
    body = attempt.__pydantic_serializer__.to_json(attempt, exclude=_APART, exclude_defaults=True)
    return Packed(sha256(messages).hexdigest()[:32], messages, body)


def unpack(body: str, messages: str) -> Attempt:
    return Attempt.model_validate_json(f'{body[:-1]},"messages":{messages}}}')


@cache
def _messages() -> TypeAdapter[list[Message]]:
    return TypeAdapter(list[Message])
