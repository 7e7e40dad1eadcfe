"""A document as text for a terminal or a pipe."""

import sys
import textwrap

from adjudicate.render.blocks import Block, plain_text
from adjudicate.render.document import Document
from adjudicate.render.layout import to_blocks
from adjudicate.text import visible

_WIDEST_PROSE = 100
_BOLD = "\x1b[1m{}\x1b[0m"


def to_text(document: Document, width: int | None = None) -> str:
    """With a terminal's width, it is wrapped and has bold. With none, a sentence is one line."""
    blocks = to_blocks(document, width or sys.maxsize)
    if width is None:
        return plain_text(blocks)
    return "\n".join(_on_terminal(block, min(width, _WIDEST_PROSE)) for block in blocks)


def _on_terminal(block: Block, width: int) -> str:
    text = plain_text([block])
    if not block.unbroken:
        text = textwrap.fill(
            text,
            max(width, block.indent + 20),
            subsequent_indent=" " * block.indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    if block.tone == "strong":
        return _BOLD.format(text)
    for start, end, tone in block.marks:
        if (start, tone) == (0, "strong") and text.startswith(lead := visible(block.text[:end])):
            return _BOLD.format(lead) + text.removeprefix(lead)
    return text
