"""Finding the verdict in a judge's reply, and never in what it quotes from the transcript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from adjudicate.model import Attempt, Model

SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "verdict": {"type": "string", "enum": ["failure", "ok"]},
        "score": {"type": "number", "minimum": 0, "maximum": 1},
    },
    "required": ["reason", "verdict", "score"],
    "additionalProperties": False,
}

_OPENING = re.compile(r'\{\s*"')
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_DECODER = json.JSONDecoder(strict=False)  # Models leave raw newlines in strings.


class JudgeVerdict(Model):
    verdict: Annotated[Literal["failure", "ok"], BeforeValidator(lambda word: str(word).lower())]
    reason: str | None = None
    score: float | None = Field(None, ge=0, le=1)


def read_verdict(reply: str, attempt: Attempt) -> JudgeVerdict | None:
    """None unless the judge's own objects, after any thinking, all give one verdict."""
    if not _is_one_object(reply):
        thinking, closed, answer = reply.partition("</think>")
        if not closed and thinking.lstrip().startswith("<think>"):
            return None
        reply = answer if closed else reply
    # Amid prose, a verdict with nothing to go with it is being talked about, not given.
    fewest_keys = 1 if _is_one_object(reply) else 2
    objects = [each for each in _objects(reply) if "verdict" in each and len(each) >= fewest_keys]
    shown = _letters(" ".join(_texts(attempt)))
    try:
        own = [JudgeVerdict(**each) for each in objects if not _is_quoted(each, shown)]
    except ValueError:
        return None
    return own[-1] if len({each.verdict for each in own}) == 1 else None


def _is_one_object(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(_DECODER.decode(_FENCE.sub("", text)), dict)
    return False


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost ones."""
    end = 0
    while opening := _OPENING.search(text, end):
        end = opening.end()
        with suppress(ValueError, RecursionError):
            found, end = _DECODER.raw_decode(text, opening.start())
            yield found


def _is_quoted(found: dict[str, Any], shown: str) -> bool:
    words = ("verdict", found["verdict"], found.get("reason") or "")
    return all(_letters(str(word)) in shown for word in words)


def _texts(attempt: Attempt) -> Iterator[str]:
    for message in attempt.messages:
        yield from (value for value in dict(message).values() if isinstance(value, str))
        yield from (f"{call.name} {call.arguments}" for call in message.tool_calls)


def _letters(text: str) -> str:
    """The same however a quotation is spaced, quoted or escaped."""
    return re.sub(r"\\+[nrt]|[\W_]", "", text).casefold()
