"""Text in whatever encoding it was saved, as UTF-8."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

_WINDOWS = "Windows-1252"


def as_utf8(
    first: bytes, rest: Iterator[bytes], named: str | None, guessed: Callable[[str], None]
) -> Iterator[bytes]:
    """UTF-8 passes unchecked, so that its reader can name the line of a bad byte."""
    encoding = codecs.lookup(named).name if named else json.detect_encoding(first)
    if encoding.startswith("utf-8"):
        chunks = chain([first.removeprefix(codecs.BOM_UTF8)], rest)
        certain = named or encoding == "utf-8-sig"
        return chunks if certain else _utf8_or_windows(chunks, guessed)
    return _recoded(chain([first], rest), encoding, "surrogatepass")


def _recoded(chunks: Iterable[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(chunks, encoding, errors):
        yield text.encode(errors="surrogatepass")


def _utf8_or_windows(chunks: Iterator[bytes], guessed: Callable[[str], None]) -> Iterator[bytes]:
    """The two agree on ASCII, so the first chunk that holds anything else decides."""
    for chunk in chunks:
        if chunk.isascii():
            yield chunk
            continue
        remaining = chain([sample := chunk + next(chunks, b"")], chunks)
        if _is_utf8(sample):
            yield from remaining
        else:
            guessed(_WINDOWS)
            yield from _recoded(remaining, _WINDOWS, "backslashreplace")


def _is_utf8(sample: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")("surrogatepass").decode(sample)
    except UnicodeDecodeError:
        # Where sound characters outnumber bad bytes it is UTF-8 with damage, not another encoding.
        sound = sample.decode(errors="ignore")
        bad_bytes = len(sample) - len(sound.encode())
        return len(sound) - len(sound.encode("ascii", "ignore")) >= bad_bytes
    return True
