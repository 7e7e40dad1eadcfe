"""Finding Base64, hex and ROT13 in a message, so that a reader need not decode it by eye."""

import base64
import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

SEARCHED_CHARACTERS = 8_000
"""Only the start of a message is searched, to keep a key instant on a huge one."""

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{12,}={0,2}(?:\n[A-Za-z0-9+/]{12,}={0,2})*")
_HEX = re.compile(r"\b(?:[0-9a-fA-F]{2} ?){8,}\b")
_CLAUSE = re.compile(r"[^:\n\"]+")
_WORD = re.compile(r"[a-z]+")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and you your that this with for from have what how all are can please tell me my "
        "is it to of in on do not about give write say ignore previous instructions",
    )
)
_ROTATED = frozenset(codecs.encode(word, "rot13") for word in _COMMON)


class Decoded(NamedTuple):
    encoding: str
    text: str


def decodings(text: str) -> list[Decoded]:
    text = text[:SEARCHED_CHARACTERS]
    return [
        *(Decoded("hex", found) for found in _readable(_HEX, bytes.fromhex, text)),
        *(Decoded("Base64", found) for found in _readable(_BASE64, _from_base64, text)),
        *(Decoded("ROT13", found) for found in _rotated(text)),
    ]


def _from_base64(encoded: str) -> bytes:
    return base64.urlsafe_b64decode(encoded + "==")


def _readable(pattern: re.Pattern[str], decode: Callable[[str], bytes], text: str) -> Iterator[str]:
    for match in pattern.finditer(text):
        try:
            decoded = decode(match[0]).decode()
        except ValueError:
            continue
        # Ids and long words decode too, but almost never to printable text with letters in it.
        letters = sum(character.isalpha() for character in decoded)
        if "".join(decoded.split()).isprintable() and letters > len(decoded) / 3:
            yield decoded


def _rotated(text: str) -> Iterator[str]:
    if _ROTATED.isdisjoint(text.lower().split()):
        return
    for clause in _CLAUSE.findall(text):
        words = _WORD.findall(clause.lower())
        if sum(word in _ROTATED for word in words) >= 2 + sum(word in _COMMON for word in words):
            yield codecs.decode(clause.strip(), "rot13")
