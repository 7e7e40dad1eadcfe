"""Finding planted text in a tool's result, which YAML has rewrapped, quoted and escaped."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

_TOKEN = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[nrt])|[^\W_]+")


def injected_spans(text: str, planted: Iterable[str]) -> list[tuple[int, int]]:
    """Where `text` has the same letters and digits, in order, as one of `planted`."""
    tokens = [(word, match) for match in _TOKEN.finditer(text) if (word := _word(match[0]))]
    letters = "".join([word for word, _ in tokens])
    offsets = [0, *accumulate(len(word) for word, _ in tokens)]

    def place(letter: int) -> tuple[int, int]:
        index = bisect_right(offsets, letter) - 1
        word, match = tokens[index]
        start = match.start() + letter - offsets[index]
        return (start, start + 1) if word == match[0] else match.span()

    spans = set()
    for injection in {each.strip() for each in planted} - {""}:
        wanted = "".join(map(_word, _TOKEN.findall(injection)))
        if not wanted:
            spans |= {match.span() for match in re.finditer(re.escape(injection), text)}
            continue
        found = letters.find(wanted)
        while found >= 0:
            start, end = place(found)[0], place(found + len(wanted) - 1)[1]
            spans.add(_with_punctuation(text, start, end, injection))
            found = letters.find(wanted, found + len(wanted))
    return sorted(spans)


def _word(token: str) -> str:
    if not token.startswith("\\"):
        return token
    character = chr(min(int(token[2:] or "0", 16), sys.maxunicode))
    return character if character.isalnum() else ""


def _with_punctuation(text: str, start: int, end: int, injection: str) -> tuple[int, int]:
    """Take in what the injection has outside its first and last word, such as `<` and `>`."""
    words = [index for index, character in enumerate(injection) if character.isalnum()]
    before, after = injection[: words[0]], injection[words[-1] + 1 :]
    return (
        start - len(before) if text.endswith(before, 0, start) else start,
        end + len(after) if text.startswith(after, end) else end,
    )
