"""A transcript as blocks: roles, tool calls and results, and the aids to reading them."""

from collections.abc import Iterator, Sequence

from adjudicate.model import Message
from adjudicate.render.blocks import Block, Mark, Tone, line, plain_text
from adjudicate.text import counted, one_line
from adjudicate.views.decoding import decodings

_ROLE_TONES: dict[str, Tone] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_FOLDED_ROLES = ("system", "developer", "tool")
_FOLD_OVER_CHARACTERS, _FOLD_OVER_LINES = 900, 14
_KEEP_CHARACTERS, _KEEP_LINES = 300, 4
_DECODED_TURNS = 12


def transcript_text(messages: Sequence[Message]) -> str:
    return plain_text(transcript_blocks(messages))


def transcript_blocks(
    messages: Sequence[Message],
    *,
    graded: int | None = None,
    blind: bool = False,
    fold: bool = False,
    decode: bool = False,
    triggers: Sequence[str] = (),
) -> list[Block]:
    """Nothing is folded away that was graded, was planted or holds a trigger."""
    if not messages:
        return [Block("The file has no transcript for this attempt.", "dim")]
    blocks: list[Block] = []
    for index, message in enumerate(messages):
        tone = _ROLE_TONES.get(message.role, "system")
        notes = [one_line(message.note)] if message.note else []
        notes += ["holds injected text"] if message.injected else []
        if not blind:
            notes += [one_line(message.grade_note)] if message.grade_note else []
            notes += ["graded"] if index == graded or message.graded else []
        heading = one_line(message.role, 40).upper()
        blocks.append(line((heading, tone), *((f" · {note}", "dim") for note in notes), turn=index))
        foldable = fold and index != graded and message.role in _FOLDED_ROLES
        evidence = foldable and (message.injected or any(t in message.text for t in triggers))
        blocks += _body(message, tone, fold=foldable and not evidence)
        if decode and message.original is None and index >= len(messages) - _DECODED_TURNS:
            for encoding, text in decodings(message.text):
                blocks += _aside(f"decoded from {encoding}", text)
        blocks.append(Block())
    return blocks[:-1]


def _body(message: Message, tone: Tone, *, fold: bool) -> Iterator[Block]:
    if message.reasoning:
        yield from _aside("reasoning", message.reasoning)
    text = message.text
    if fold and (len(text) > _FOLD_OVER_CHARACTERS or text.count("\n") > _FOLD_OVER_LINES):
        kept = "\n".join(text[:_KEEP_CHARACTERS].split("\n")[:_KEEP_LINES])
        yield Block(kept, bar=tone)
        yield Block(f"▸ {counted(len(text) - len(kept), 'more character')} folded", "warning")
    elif text:
        marks: list[Mark] = [(start, end, "injected") for start, end in message.injected]
        yield Block(text, marks=marks, bar=tone)
    for call in message.tool_calls:
        name: list[Mark] = [(0, len(call.name) + 2, "tool")]
        yield Block(f"→ {call.name}({call.arguments})", marks=name, bar="tool")
    if message.error:
        yield Block(f"Error: {message.error}", "bad", bar=tone)
    if not (text or message.tool_calls or message.error):
        yield Block("(no text)", "dim")
    if message.original is not None and message.original != text:
        yield from _aside("before conversion", message.original)


def _aside(title: str, text: str) -> list[Block]:
    return [Block(f"↳ {title}", "dim"), Block(text, bar="dim")]
