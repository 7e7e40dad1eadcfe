"""The transcript in a row: a prompt and a response, or a list of messages."""

import ast
import math
from contextlib import suppress
from typing import Any, TypeGuard

from adjudicate.files.json_text import parse_json, storable
from adjudicate.files.records import as_text
from adjudicate.model import Message, ToolCall
from adjudicate.model.values import fold, is_blank, number

_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
_LONGEST_PYTHON_LIST = 1024 * 1024


def text_of(value: Any) -> str:
    """pandas writes NaN for text that is missing."""
    return "" if isinstance(value, float) and math.isnan(value) else as_text(value)


def transcript(fields: dict[str, Any]) -> list[Message]:
    prompt, response = fields.get("prompt"), text_of(fields.get("response"))
    listed = _as_list(fields.get("messages"))
    messages = [message for item in listed or () for message in _message(item)]
    if listed is None and _is_prose(whole := fields.get("messages")):
        messages = [Message(role="transcript", text=text_of(whole), graded=not response)]
    if not listed and _is_message_list(prompt):
        messages += [message for item in prompt for message in _message(item)]
    elif not listed and text_of(prompt):
        messages.append(Message(role="user", text=text_of(prompt)))
    replies = [message.text.strip() for message in messages if message.role == "assistant"]
    if response and not (replies and messages[-1].role != "user" and response.strip() in replies):
        messages.append(Message(role="assistant", text=response))
    system = text_of(fields.get("system"))
    if system and messages and messages[0].role != "system":
        messages.insert(0, Message(role="system", text=system))
    return messages


def _is_prose(value: Any) -> bool:
    """A column called `turns` may hold a count."""
    return not is_blank(value) and number(value) is None


def _is_message_list(value: Any) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value)


def _as_list(value: Any) -> list[Any] | None:
    if isinstance(value, str) and (cell := value.strip()).startswith("["):
        with suppress(ValueError):
            value = parse_json(cell)
        if isinstance(value, str) and len(cell) <= _LONGEST_PYTHON_LIST:
            # pandas saves a list to CSV as Python would print it. Only literals are read.
            with suppress(SyntaxError, ValueError, MemoryError):
                value = storable(ast.literal_eval(cell))
    return value if isinstance(value, list) else None


def _message(item: Any) -> list[Message]:
    if not isinstance(item, dict):
        raise ValueError("one of its messages is not an object with a role and content")
    parts = {fold(key): value for key, value in item.items()}
    if "role" not in parts and {"inputs", "outputs"} <= parts.keys():
        return [
            Message(role="user", text=text_of(parts["inputs"])),
            Message(role="assistant", text=text_of(parts["outputs"])),
        ]
    role = text_of(parts.get("role") or parts.get("from")).strip().casefold()
    if not role:
        raise ValueError("one of its messages has no role")
    content = next((parts[key] for key in ("content", "text", "value") if key in parts), None)
    blocks = content if isinstance(content, list) else [content]
    calls: list[Any] = [*(parts.get("toolcalls") or ()), *filter(_is_call, blocks)]
    message = Message(
        role=_ROLES.get(role, role),
        text="\n".join(_block_text(block) for block in blocks if not _is_call(block)),
        tool_calls=[_call(call) for call in calls],
        reasoning=text_of(parts.get("reasoning") or parts.get("reasoningcontent")) or None,
        note=text_of(parts.get("name")) or None,
    )
    return [message]


def _is_call(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_use"


def _block_text(block: Any) -> str:
    """A block of a kind that is not known is shown as its JSON, so that nothing is hidden."""
    return text_of(block["text"] if isinstance(block, dict) and "text" in block else block)


def _call(call: dict[str, Any]) -> ToolCall:
    function = call.get("function")
    call = function if isinstance(function, dict) else call
    arguments = next((call[key] for key in ("arguments", "args", "input") if key in call), None)
    return ToolCall(name=text_of(call.get("name") or function), arguments=text_of(arguments))
