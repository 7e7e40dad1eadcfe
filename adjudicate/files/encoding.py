"""Text in whatever encoding it was saved, as UTF-8. chardet says which that is."""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain

WINDOWS = "Windows-1252"
# Ids hash the text, so the choice is kept to encodings that cannot be taken for one another.
_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", "utf-32", WINDOWS]


def as_utf8(
    chunks: Iterator[bytes], named: str | None, detected: Callable[[str | None], None]
) -> Iterator[bytes]:
    """ASCII and UTF-8 pass unchecked, so that their reader can name the line of a bad byte."""
    for chunk in chunks:
        if chunk.isascii() and not named:
            yield chunk
            continue
        import chardet

        chunk += next(chunks, b"")  # A character may lie across the two.
        encoding = named or chardet.detect(
            chunk, max_bytes=len(chunk), include_encodings=_CANDIDATES, no_match_encoding=WINDOWS
        ).get("encoding")
        detected(encoding)
        if encoding and not codecs.lookup(encoding).name.startswith("utf-8"):
            errors = "backslashreplace" if encoding == WINDOWS else "surrogatepass"
            for text in codecs.iterdecode(chain([chunk], chunks), encoding, errors):
                yield text.encode(errors="surrogatepass")
        else:
            yield from chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
