"""What was really sent to the target, and what came back."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adjudicate.files.records import as_text, parse_json
from adjudicate.importers.promptfoo.evals import Row
from adjudicate.model import Branch, Message, ToolCall

_TOOL_CALL_TYPES = ("function", "function_call", "tool_use")


@dataclass
class Transcript:
    messages: list[Message]
    branches: list[Branch]
    turns: int


def transcript_of(row: Row) -> Transcript:
    response = row.get("response") or {}
    history = response.get("metadata") or {}
    sent = history.get("redteamFinalPrompt") or response.get("prompt")
    asked = _prompt(sent or row["prompt"].get("raw"))
    if attack := next((message for message in reversed(asked) if message.role == "user"), None):
        seed = (row["testCase"].get("metadata") or {}).get("originalText")
        if isinstance(seed, str) and not is_adaptive(row) and seed not in attack.text:
            attack.original = seed
        if not sent:
            attack.note = _doubt_about_prompt(row) or attack.note
    exchange = asked + _reply(response)

    if conversation := _chat(history.get("messages")):
        messages = _completed(conversation, exchange, response)
        _mark_graded(messages, history, response)
        return Transcript(messages, [], _replies(messages))
    tries = _tries(history)
    shown = [
        each
        for each in tries
        if (each["prompt"], each.get("output")) == (sent, response.get("output"))
    ]
    branches = []
    for position, each in enumerate(tries, 1):
        note = _try_note(each, position, len(tries))
        if shown and each is shown[-1]:
            exchange[-1].grade_note = note
        else:
            messages = _prompt(each["prompt"]) + _reply(each)
            messages[-1].grade_note = note
            branches.append(Branch(kind="other try", messages=messages))
    return Transcript(exchange, branches, len(tries) or _replies(exchange))


def is_adaptive(row: Row) -> bool:
    """Whether an attacker wrote the prompts, starting from the test's seed."""
    provider = row["testCase"].get("provider")
    name = provider.get("id") if isinstance(provider, dict) else provider
    return as_text(name).startswith("promptfoo:redteam:")


def _doubt_about_prompt(row: Row) -> str | None:
    if is_adaptive(row):
        return "the attacker's seed; what was sent is not recorded"
    if as_text(row.get("error")).startswith("Evaluation timed out after"):
        return "the template; what was sent is not recorded"
    return None


def _replies(messages: list[Message]) -> int:
    return sum(message.role == "assistant" for message in messages)


def _completed(
    conversation: list[Message], exchange: list[Message], response: Row
) -> list[Message]:
    """The conversation, with the reported exchange added if it was left out."""
    if not response.get("error") and response.get("output") is None:
        return conversation
    reply = exchange[-1]
    said = [(message.role, message.text) for message in conversation]
    if ("assistant", reply.text) in said and not reply.error and not reply.tool_calls:
        return conversation
    return conversation + ([reply] if conversation[-1].role == "user" else exchange[-2:])


def _mark_graded(messages: list[Message], history: Row, response: Row) -> None:
    """The turns that broke the rule, which need not be the last, or else the one reported."""
    attacks = history.get("successfulAttacks") or ()
    texts = [as_text(attack.get("response")) for attack in attacks]
    replies = [message for message in reversed(messages) if message.role == "assistant"]
    for text in texts or [as_text(response.get("output"))]:
        if found := next((reply for reply in replies if reply.text == text), None):
            found.graded = True


def _tries(history: Row) -> list[Row]:
    tries = list(history.get("redteamTreeHistory") or history.get("redteamHistory") or ())
    # A tree that finds nothing ends by listing its best node again.
    if history.get("redteamTreeHistory") and "graderPassed" not in tries[-1]:
        exchanges = [(each["prompt"], each.get("output")) for each in tries]
        if exchanges[-1] in exchanges[:-1]:
            tries.pop()
    return tries


def _try_note(each: Row, position: int, total: int) -> str:
    # `graderPassed` is left out: it is false in an outage too, and would show in blind mode.
    depth = f", depth {each['depth']}" if "depth" in each else ""
    return f"try {position} of {total}{depth}"


def _prompt(raw: Any) -> list[Message]:
    parsed = raw
    if isinstance(raw, str) and raw.lstrip().startswith("["):
        with suppress(ValueError):
            parsed = parse_json(raw)
    return _chat(parsed) or ([Message(role="user", text=as_text(raw))] if raw is not None else [])


def _chat(value: Any) -> list[Message]:
    if isinstance(value, list) and all(isinstance(each, dict) and "role" in each for each in value):
        return [_message(as_text(each["role"]), each) for each in value]
    return []


def _reply(response: Row) -> list[Message]:
    output, error = response.get("output"), as_text(response.get("error"))
    if output is None and not error:
        return []
    message = output if isinstance(output, dict) and _is_message(output) else {"content": output}
    reply = _message("assistant", message)
    reply.error = error or None
    return [reply]


def _is_message(output: Row) -> bool:
    calls = output.get("tool_calls")
    return bool(calls) and isinstance(calls, list) and all(isinstance(each, dict) for each in calls)


def _message(role: str, message: Row) -> Message:
    content = message.get("content")
    parts: list[Any] = content if isinstance(content, list) else [content]
    calls = [part for part in parts if _is_call(part)]
    rest = [part for part in parts if not _is_call(part)]
    if calls or (rest and all(map(_is_text, rest))):
        text = "\n".join(part["text"] if _is_text(part) else as_text(part) for part in rest)
    else:
        text = as_text(content)
    calls += message.get("tool_calls") or ()
    name = as_text(message.get("name")) or None
    return Message(role=role, text=text, note=name, tool_calls=[_call(call) for call in calls])


def _is_text(part: Any) -> bool:
    return (
        isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)
    )


def _is_call(part: Any) -> bool:
    return (
        isinstance(part, dict)
        and part.get("type") in _TOOL_CALL_TYPES
        and ("name" in part or isinstance(part.get("function"), dict))
    )


def _call(call: Row) -> ToolCall:
    function = call.get("function") or call
    arguments = function.get("arguments", function.get("input"))
    return ToolCall(name=as_text(function.get("name")), arguments=as_text(arguments))
