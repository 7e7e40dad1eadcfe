"""An attempt as the store keeps it: its messages, which runs can share, and the rest."""

from functools import cache
from hashlib import sha256
from typing import TypeAlias

from pydantic import TypeAdapter
from pydantic_core import SchemaSerializer

from adjudicate.model import Attempt, Message

Packed: TypeAlias = tuple[bytes, bytes, str | None]
"""Its body and its messages, as JSON, and its file: a renamed file holds the same attempts."""

_APART = {"messages", "file"}


def pack(attempt: Attempt) -> Packed:
    body = attempt.__pydantic_serializer__.to_json(attempt, exclude=_APART, exclude_defaults=True)
    return body, _messages().to_json(attempt.messages, exclude_defaults=True), attempt.file


def unpack(body: bytes, messages: bytes, file: str | None) -> Attempt:
    attempt = Attempt.model_validate_json(b'%b,"messages":%b}' % (body[:-1], messages))
    if file:
        attempt.file = file
    return attempt


def transcript_key(messages: bytes) -> str:
    """Unlike a transcript's digest, this covers every note and mark."""
    return sha256(messages).hexdigest()[:32]


def content(key: str, body: bytes) -> int:
    """To be summed over a run, since two copies of it may list it in different orders."""
    return int.from_bytes(sha256(key.encode() + body).digest())


@cache
def _messages() -> SchemaSerializer:
    return TypeAdapter(list[Message]).serializer
