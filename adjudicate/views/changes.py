"""What two transcripts share, and which words of their replies differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from adjudicate.model import Attempt, Message, transcript_digest
from adjudicate.model.passages import Part, Passage
from adjudicate.views.repeats import Span

_COMPARED_CHARACTERS = 4_000
"""Matching is quadratic, so only the start of each reply is compared."""

_COMPARED_PARTS = 4
_MOSTLY = 0.4
_SET_UP = ("system", "developer")
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S")
"""Thai, Lao, Japanese and Chinese have no spaces, so each of their characters counts as a word."""


def shared_turns(one: Sequence[Message], other: Sequence[Message]) -> tuple[list[int], list[int]]:
    """Where in each the messages are that both begin with. A system prompt may differ."""
    shared: tuple[list[int], list[int]] = [], []
    prompts = [[i for i, m in enumerate(each[:-1]) if m.role in _SET_UP] for each in (one, other)]
    rest = [[i for i, m in enumerate(each[:-1]) if m.role not in _SET_UP] for each in (one, other)]
    for ours, theirs in (prompts, rest):
        for here, there in zip(ours, theirs, strict=False):
            if transcript_digest([one[here]]) != transcript_digest([other[there]]):
                break
            shared[0].append(here)
            shared[1].append(there)
    return sorted(shared[0]), sorted(shared[1])


def changes(one: Attempt, other: Attempt) -> tuple[list[Passage], list[Passage]]:
    """Where the replies of each differ. If they are mostly reworded, marks would be no help."""
    found: tuple[list[Passage], list[Passage]] = [], []
    for pair in zip(_said(one.messages), _said(other.messages), strict=False):
        spans = changed_words(*(text for _, _, text in pair))
        changed = sum(end - start for side in spans for start, end in side)
        if changed <= _MOSTLY * sum(min(len(text), _COMPARED_CHARACTERS) for _, _, text in pair):
            for (index, part, _), own, side in zip(pair, found, spans, strict=True):
                own += [Passage("changed", index, part, *span) for span in side]
    return found


def _said(messages: list[Message]) -> list[tuple[int, Part, str]]:
    """The text and the tool calls of each reply, from the last back: message, call and words."""
    said: list[tuple[int, Part, str]] = []
    for index, message in enumerate(messages):
        if message.role == "assistant":
            said += [(index, n, call.arguments) for n, call in enumerate(message.tool_calls)]
            said += [(index, "text", message.text)] * bool(message.text or not message.tool_calls)
    return said[::-1][:_COMPARED_PARTS]


def changed_words(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """The stretches of each that the other lacks, whichever is on the left."""
    one, other = one[:_COMPARED_CHARACTERS], other[:_COMPARED_CHARACTERS]
    return _compared(one, other) if one <= other else _compared(other, one)[::-1]


@lru_cache(maxsize=2 * _COMPARED_PARTS)
def _compared(one: str, other: str) -> tuple[list[Span], list[Span]]:
    ones, others = (list(_WORD.finditer(text)) for text in (one, other))
    matcher = SequenceMatcher(None, [word[0] for word in ones], [word[0] for word in others])
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    return (
        [(ones[a].start(), ones[b - 1].end()) for _, a, b, _, _ in edits if a < b],
        [(others[a].start(), others[b - 1].end()) for _, _, _, a, b in edits if a < b],
    )
