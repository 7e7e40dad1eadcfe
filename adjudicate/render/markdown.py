"""A document as Markdown in which no text becomes a link, image, tag, mention or heading.

Backslashes are not enough: trackers find addresses and @names after parsing, everywhere but in
code. So any word that could be more than a word goes in a code span.
"""

import re
from collections.abc import Iterable
from html import escape

from adjudicate.render.blocks import plain_text
from adjudicate.render.document import (
    Bullets,
    Chart,
    Code,
    Command,
    Facts,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Part,
    Remark,
    Table,
    Value,
    Verbatim,
    as_facts,
    in_words,
)
from adjudicate.text import visible

_WORD = re.compile(r"""([("'“]*)(.*?)([)"'”.,;:?!…]*)""", re.DOTALL)
# What is in backticks or braces stays in one piece, spaces and all.
_WORD_OR_GROUP = re.compile(r"(?:`[^`]{1,200}`|\{.{1,200}\}|\S)+")
_OUR_COMMAND = re.compile(r"`(adjudicate [^`]*[^` ])`")
_LONGEST_PLAIN_WORD = 120
_ACTIVE = re.compile(
    r"[\\`*_~\[\]<>&@#$|{}^]|:[^\s\d]|//|\.[^\W\d]|www\.|GH-\d|(\d\d?\d?\.){3}\d", re.I
)
_OPENS_A_BLOCK = re.compile(r"^(\d+)([.)])(?= |$)|^()([-+:])")


def to_markdown(parts: Iterable[Part]) -> str:
    texts: list[str] = []
    for text in filter(None, map(_part, parts)):
        # Two lists in a row are read as one, unless their bullets differ.
        follows_a_list = bool(texts) and texts[-1].startswith("- ") and text.startswith("- ")
        texts.append(re.sub("(?m)^-", "*", text) if follows_a_list else text)
    return "\n\n".join(texts) + "\n"


def inline(text: str) -> str:
    """Text for the middle of a line."""
    flat = " ".join(visible(text).split())
    if isinstance(text, Code):
        return _span(flat) if _ACTIVE.search(flat) else flat
    return " ".join(map(_word, _WORD_OR_GROUP.findall(flat)))


def fenced(text: str) -> str:
    fence = _ticks(text, at_least=3)
    return f"{fence}text\n{visible(text)}\n{fence}"


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _word(word: str) -> str:
    if not _ACTIVE.search(word):
        return word
    parts = _WORD.fullmatch(word) if len(word) <= _LONGEST_PLAIN_WORD else None
    before, core, after = parts.groups() if parts and parts[2] else ("", word, "")
    return f"{before}{core if _OUR_COMMAND.fullmatch(core) else _span(core)}{after}"


def _span(code: str) -> str:
    ticks, space = _ticks(code, at_least=1), " " if "`" in code else ""
    return f"{ticks}{space}{code}{space}{ticks}"


def _line(text: str) -> str:
    """Text that starts a line, where `1.` or `-` would start a list."""
    return _OPENS_A_BLOCK.sub(lambda m: f"{m[1] or ''}\\{m[2] or m[4]}", inline(text))


def _cell(value: Value) -> str:
    # Parsers disagree on when a bar is escaped, and a cell that ends early opens its code span.
    return inline(in_words(value).replace("|", "¦"))


def _table(table: Table) -> str:
    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [list(map(_cell, table.headers)), rule]
    for number, row in enumerate(table.rows):
        if words := table.breaks.get(number):
            rows.append([f"*{_cell(words)}*", *[""] * (len(row) - 1)])
        rows.append(list(map(_cell, row)))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _part(part: Part) -> str:
    match part:
        case Heading(level, text):
            return f"{'#' * level} {inline(text)}"
        case Paragraph(text):
            return _line(text)
        case Remark():
            return _line(str(part))
        case Command(line):
            return fenced(line)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Facts(values):
            shown = {name: in_words(value) for name, value in values.items() if value}
            return "\n".join(f"- **{inline(k)}:** {inline(v)}" for k, v in shown.items())
        case Figures():
            return _part(as_facts(part))
        case Table():
            return _table(part)
        case Notice(title, detail, advice, examples):
            notice = f"**{inline(title.removesuffix('.'))}.** {inline(f'{detail} {advice}')}"
            return f"{notice}\n\n{_part(Bullets([*examples]))}".rstrip()
        case Verbatim(caption, blocks, folded):
            text = fenced(plain_text(blocks))
            if not folded:
                return f"{_line(caption)}:\n{text}" if caption else text
            # No Markdown is read in a summary, but trackers leave what is in <code> alone.
            title = escape(" ".join(visible(caption).split()))
            title = f"<code>{title}</code>" if _ACTIVE.search(caption) else title
            return f"<details><summary>{title}</summary>\n\n{text}\n\n</details>"
        case Chart():
            return ""
