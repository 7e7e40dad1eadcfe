"""A document as one HTML page that runs no script and loads nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from adjudicate.render.blocks import plain_text
from adjudicate.render.document import Heading, Part, in_words
from adjudicate.text import visible


def to_html(parts: Sequence[Part]) -> str:
    templates = files(__package__) / "templates"
    style = (templates / "page.css").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.filters["plain_text"] = plain_text
    template = environment.from_string((templates / "page.html").read_text(encoding="utf-8"))
    return template.render(
        title=next(part.text for part in parts if isinstance(part, Heading)),
        parts=parts,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )


def _shown(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return visible(in_words(value) if isinstance(value, int | None) else str(value))
