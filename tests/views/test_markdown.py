import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from adjudicate.render.blocks import Block
from adjudicate.render.document import (
    Bullets,
    Code,
    Facts,
    Heading,
    Notice,
    Paragraph,
    Table,
    Verbatim,
)
from adjudicate.render.markdown import to_markdown

PARSER = MarkdownIt("gfm-like")
PIECES = [
    *"`|\\*_<>[]()!#-+=~:.'\" \n\t\r",
    *("```", "~~~", "\n\n", "    ", "1.", "1)", "---", "&lt;", "word", "@name", "#12", "\x1b[2J"),
    *("https://a.example/x", "www.a.example", "a.com", "me@a.example", "//10.0.0.1"),
    *("![x](y)", "[x]: y", "<img src=x>", "<!--", "{", "}", "`adjudicate "),
]


def tokens(text):
    text = f"{text} end"
    parts = [
        Heading(2, text),
        Paragraph(text),
        Bullets([text]),
        Facts({text: text, "code": Code(text)}),
        Table(["one", "two"], [[text, text]]),
        Notice(text, text, text),
        Verbatim(text, [Block(text)]),
    ]
    return [
        each for block in PARSER.parse(to_markdown(parts)) for each in block.children or [block]
    ]


def structure(parsed):
    return [token.type for token in parsed if token.type not in ("text", "code_inline")]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("a\\|![x](https://a.example)")
@example("```\n# out of the fence")
def test_no_text_changes_the_structure_or_mentions_anyone(text):
    parsed = tokens(text)
    assert structure(parsed) == structure(tokens("plain"))
    assert not any(re.search("[@#]", token.content) for token in parsed if token.type == "text")
    assert not any("\x1b" in token.content for token in parsed)


def test_hostile_text_is_still_there_to_read():
    text = "see ![x](https://a.example/?q=1), <b>and</b> `@name`."
    [_, line, _] = PARSER.parse(to_markdown([Paragraph(text)]))
    assert "".join(token.content for token in line.children) == text


def test_lists_in_a_row_stay_apart():
    parts = [Bullets(["a", "b"]), Facts({"c": "d"}), Bullets(["e"])]
    assert PARSER.render(to_markdown(parts)).count("<ul>") == 3
