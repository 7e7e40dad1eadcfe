"""A result as the text of a file, in the format that the file's name implies."""

from os import PathLike
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from adjudicate.errors import FileError, UserError
from adjudicate.render.document import Document
from adjudicate.render.json import to_json
from adjudicate.render.markdown import to_markdown

FileFormat: TypeAlias = Literal["md", "html", "json"]
_BY_ENDING: dict[str, FileFormat] = {
    **dict.fromkeys(("", ".md", ".markdown", ".txt"), "md"),
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}
_NEVER_TEXT = {".pdf", ".doc", ".docx", ".odt", ".pptx", ".xls", ".xlsx", ".png", ".zip", ".gz"}


def format_for(path: str | PathLike[str] | None, asked: FileFormat | None) -> FileFormat:
    if asked not in (None, *get_args(FileFormat)):
        raise UserError(f"The format is md, html or json, not '{asked}'.")
    ending = Path(path or "").suffix.lower()
    format = asked or _BY_ENDING.get(ending)
    if format and ending not in _NEVER_TEXT:
        return format
    advice = " For a PDF, print the HTML from a browser." * (ending == ".pdf")
    advice += " To keep this name, give --format." * (ending not in _NEVER_TEXT)
    raise FileError(
        path or "", f"{ending} cannot be written. End the name in .md, .html or .json.{advice}"
    )


def file_text(result: object, document: Document, format: FileFormat) -> str:
    if format == "html":
        from adjudicate.render.html import to_html

        return to_html(list(document))
    return to_json(result) if format == "json" else to_markdown(document)
