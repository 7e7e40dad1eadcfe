"""What a file is, by its first bytes."""

import re
from enum import Enum, auto


class Kind(Enum):
    TEXT = auto()
    DATABASE = auto()
    ZIP = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    OTHER = auto()


_READ = {b"SQLite format 3\0": Kind.DATABASE, b"PK\x03\x04": Kind.ZIP, b"PAR1": Kind.PARQUET}
_REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook. Save it as a plain .xlsx",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis": "an OpenDocument file. Save it as .xlsx",
    rb"PK\x03\x04.*?(word|ppt)/(document|presentation)\.xml": "an Office document, and no workbook",
    rb"PK\x05\x06": "an empty zip archive",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file. Save it as Parquet",
    rb".{257}ustar(\0| {2}\0)": "a tar archive. Unpack it, or make it a zip archive",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive. Unpack it, or make it a zip archive",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded. Save it as JSON Lines",
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
}
_REFUSED_TEXT = {
    rb"(?i)\s*<(!doctype html|html)": "a web page. Import the results that it was made from",
    rb"\s*<\?xml": "XML. Save the results as JSON or CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    rb"([^\0]\0){4}": "UTF-16 with no mark. Add --encoding utf-16-le",
    rb"(\0[^\0]){4}": "UTF-16 with no mark. Add --encoding utf-16-be",
}


def kind_of(start: bytes) -> Kind:
    """A workbook begins as any zip archive does, so it is not told apart here."""
    if _described(start, _REFUSED):
        return Kind.OTHER
    return next((kind for magic, kind in _READ.items() if start.startswith(magic)), Kind.TEXT)


def foreign(start: bytes) -> str | None:
    """What a file is and what to do about it, if it is of a known kind that cannot be read."""
    return _described(start, _REFUSED | _REFUSED_TEXT)


def _described(start: bytes, kinds: dict[bytes, str]) -> str | None:
    return next((said for magic, said in kinds.items() if re.match(magic, start, re.DOTALL)), None)
