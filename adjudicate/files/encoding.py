"""Text in whatever encoding it was saved, as UTF-8. chardet says which that is."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

WINDOWS = "Windows-1252"
# Ids hash the text, so the choice is kept to encodings that cannot be taken for one another.
_CANDIDATES = ["utf-8", "utf-8-sig", WINDOWS] + [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]
# A wide start, or else one character alone, so that damage further on cannot sway the choice.
_TELLING = re.compile(rb"\A((?:\xff\xfe|\xfe\xff|.?\0).{0,1022})|[\x80-\xff][\x80-\xbf]*", re.S)


def as_utf8(
    chunks: Iterator[bytes], named: str | None, detected: Callable[[str], None]
) -> Iterator[bytes]:
    """Streams: ASCII reads alike in UTF-8 and Windows-1252, so the choice waits until it ends."""
    for index, chunk in enumerate(chunks):
        if not named and chunk.isascii() and (index or b"\0" not in chunk[:2]):
            yield chunk
            continue
        chunk += next(chunks, b"")
        detected(encoding := named or _encoding_of(chunk))
        if codecs.lookup(encoding).name.startswith("utf-8"):
            # Unchecked, so that its reader can name the line of a bad byte.
            yield from chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
        else:
            errors = "backslashreplace" if encoding == WINDOWS else "surrogatepass"
            for text in codecs.iterdecode(chain([chunk], chunks), encoding, errors):
                yield text.encode(errors="surrogatepass")


def _encoding_of(chunk: bytes) -> str:
    import chardet

    telling = next(_TELLING.finditer(chunk))
    sample = telling[1] or telling[0] + b" "
    found = chardet.detect(sample, include_encodings=_CANDIDATES, no_match_encoding=WINDOWS)
    return found["encoding"] or "utf-8"
