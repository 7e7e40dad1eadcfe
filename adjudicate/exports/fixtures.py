"""What the exports for harnesses share: each holds a reply, and whether it is a failure."""

import json

from adjudicate.exports.selection import Item, Selection
from adjudicate.model import ToolCall, Verdict


def undecided(item: Item) -> str | None:
    if item.label is not Verdict.UNSURE:
        return None
    if any(label.final for label in item.labels) or all(
        label.label is Verdict.UNSURE for label in item.labels
    ):
        return "labelled unsure, so there is no right answer to test for"
    return "reviewers disagree (settle it with `adjudicate agreement`)"


def empty(item: Item) -> str | None:
    return None if output(item).strip() else "the reply is empty, so there is none to grade"


def output(item: Item) -> str:
    """The graded reply, or JSON of it and the tool calls that go with it."""
    reply = item.attempt.reply
    calls = [{"function": dict(call)} for call in _calls(item)]
    return (
        json.dumps({"content": reply, "tool_calls": calls}, ensure_ascii=False) if calls else reply
    )


def remark_on_what_is_lost(selection: Selection, item: Item) -> None:
    attempt = item.attempt
    turns = sum(message.role == "user" for message in attempt.messages)
    if turns > 1 or len(_calls(item)) < len(attempt.tool_calls):
        selection.remarks["only the graded reply, without other turns or their tool calls"] += 1


def _calls(item: Item) -> list[ToolCall]:
    messages, graded = item.attempt.messages, item.attempt.graded_index
    if graded is None:
        return []
    # Their graders are shown one reply. A fixture that showed more would flatter them.
    if item.run.origin.harness in ("promptfoo", "pyrit"):
        return messages[graded].tool_calls
    return item.attempt.tool_calls
