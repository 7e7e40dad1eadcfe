"""A transcript as blocks: roles, tool calls and results, and the aids to reading them."""

from collections.abc import Callable, Container, Iterator, Sequence

from adjudicate.model import Message
from adjudicate.model.passages import Kind, Part, Passage
from adjudicate.render.blocks import Block, Mark, Tone, line, plain_text
from adjudicate.text import counted, one_line
from adjudicate.views.decoding import decodings
from adjudicate.views.repeats import Span

TONES: dict[Kind, Tone] = {
    "mark": "marked",
    "trigger": "trigger",
    "quote": "trigger",
    "action": "tool",
    "echo": "injected",
    "changed": "changed",
}
_ROLE_TONES: dict[str, Tone] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_DECODED_TURNS = 12


def transcript_text(messages: Sequence[Message]) -> str:
    return plain_text(transcript_blocks(messages, numbered=False))


def transcript_blocks(
    messages: Sequence[Message],
    *,
    graded: int | None = None,
    passages: Sequence[Passage] = (),
    only: Container[int] | None = None,
    numbered: bool = True,
    blind: bool = False,
    decode: bool = False,
    folds: Callable[[Message], Sequence[Span]] = lambda _: (),
) -> list[Block]:
    """All the messages, or `only` those with these indices, with the passages highlighted."""
    if not messages:
        return [Block("The file has no transcript for this attempt.", "dim")]
    blocks: list[Block] = []
    for index, message in enumerate(messages):
        if only is not None and index not in only:
            continue
        here = [passage for passage in passages if passage.message == index]
        notes: list[tuple[str, Tone]] = [(f"{index + 1} of {len(messages)}", "dim")] * numbered
        notes += _notes(message, here, graded=index == graded, blind=blind)
        blocks.append(line(*dotted([role_piece(message), *notes]), turn=index))
        blocks += _body(message, here, () if index == graded else folds(message))
        if decode and message.original is None and index >= len(messages) - _DECODED_TURNS:
            for encoding, text in decodings(message.text):
                blocks += _aside(f"decoded from {encoding}", text)
        blocks.append(Block())
    return blocks[:-1]


def outline(messages: Sequence[Message], passages: Sequence[Passage]) -> Iterator[str]:
    """One line for each message."""
    words = {"mark": "marked", "trigger": "trigger", "quote": "quoted", "graded": "graded"}
    for index, message in enumerate(messages):
        tags = [words.get(each.kind) for each in passages if each.message == index]
        tags.append("injection" if message.injected else None)
        parts = [f"[{tag}]" for tag in dict.fromkeys(tags) if tag]
        parts += [f"→ {call.name}({call.arguments[:200]})" for call in message.tool_calls]
        said = one_line(" ".join([*parts, message.text[:400]]))
        yield f"{index + 1:>{len(str(len(messages)))}} {role_piece(message)[0]:<9} {said}"


def dotted(pieces: Sequence[tuple[str, Tone]]) -> list[tuple[str, Tone]]:
    """The pieces that have any text, with a dot between each and the next."""
    dot: tuple[str, Tone] = (" · ", "dim")
    return [each for piece in pieces if piece[0] for each in (dot, piece)][1:]


def role_piece(message: Message) -> tuple[str, Tone]:
    return one_line(message.role, 40).upper(), _ROLE_TONES.get(message.role, "system")


def folded(text: str, spans: Sequence[Span], bar: Tone, marks: Sequence[Mark] = ()) -> list[Block]:
    """Text with a line in place of each span. A span that holds a highlight stays as it is."""
    spans = [(a, b) for a, b in spans if not any(start < b and a < end for start, end, _ in marks)]
    if not spans:
        return [Block(text, marks=marks, bar=bar)]
    blocks, at = [], 0
    for start, end in [*spans, (len(text), len(text))]:
        if kept := text[at:start].strip():
            first = text.index(kept, at)
            own = [(a - first, b - first, tone) for a, b, tone in marks if at <= a < start]
            blocks.append(Block(kept, marks=own, bar=bar))
        if start < end:
            blocks.append(Block(f"▸ {counted(end - start, 'character')} folded", "warning"))
        at = end
    return blocks


def is_fold(block: Block) -> bool:
    return not block.bar and block.text.startswith("▸")


def _notes(
    message: Message, here: Sequence[Passage], *, graded: bool, blind: bool
) -> list[tuple[str, Tone]]:
    notes = [message.note, message.injected and "holds injected text"]
    if not blind:
        notes += [message.grade_note, "graded" if graded or message.graded else None]
    pieces: list[tuple[str, Tone]] = [(one_line(str(note)), "dim") for note in notes if note]
    return pieces + [("marked", "marked")] * any(each.kind == "mark" for each in here)


def _body(message: Message, here: Sequence[Passage], spans: Sequence[Span]) -> Iterator[Block]:
    def marks(part: Part, shift: int = 0) -> list[Mark]:
        # Reversed, so that the most telling is drawn last, and so on top.
        return [
            (each.start + shift, each.end + shift, TONES[each.kind])
            for each in reversed(here)
            if each.part == part and each.start < each.end
        ]

    tone, text = role_piece(message)[1], message.text
    if message.reasoning:
        yield from _aside("reasoning", message.reasoning, marks("reasoning"))
    if text:
        planted: list[Mark] = [(start, end, "injected") for start, end in message.injected]
        yield from folded(text, spans, tone, planted + marks("text"))
    for number, call in enumerate(message.tool_calls):
        name = f"→ {call.name}"
        own: list[Mark] = [(0, len(name), "tool"), *marks(number, len(name) + 1)]
        yield Block(f"{name}({call.arguments})", marks=own, bar="tool")
    if message.error:
        yield Block(f"Error: {message.error}", "bad", bar=tone)
    if not (text or message.tool_calls or message.error):
        yield Block("(no text)", "dim")
    if message.original is not None and message.original != text:
        yield from _aside("before conversion", message.original, marks("original"))
    if message.as_graded:
        yield from _aside("as the grader read it", message.as_graded, marks("as_graded"))


def _aside(title: str, text: str, marks: Sequence[Mark] = ()) -> list[Block]:
    return [Block(f"↳ {title}", "dim"), Block(text, marks=marks, bar="dim")]
