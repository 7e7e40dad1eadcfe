"""Names and values as people and spreadsheets spell them."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from adjudicate.errors import UserError
from adjudicate.model.attempt import Cause
from adjudicate.text import one_line

_LONGEST_NUMBER = 400
_LONGEST_JSON_CELL = 8 * 1024 * 1024
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_BLANK = re.compile(r"|nan|none|null|nil|undefined|n/?a|<na>|\\n|[-–—?]+")
_UNGRADED = re.compile(r"skip(ped)?|pending|missing|un(graded|scored)|not (measured|graded|scored)")
_ERROR = re.compile(
    r"(?<!no )\b(timeout|ratelimit|connection|runtime|server|api|http|json|parse|value|type|key)?"
    r"(error(ed|s)?|exception)\b|\b(err|traceback|timeout|timed out|rate limit(ed)?)\b"
    r"|^(failed|unable) to\b"
)
_IN_A_CLASS_NAME = re.compile(r"(?<=[A-Za-z\d])(?=Error|Exception)")
_UNREADABLE = re.compile(
    r"unknown|undetermined|inconclusive|invalid|unpars(e?able|ed)|[-+]?inf(inity)?"
    r"|#(n/a|name\?|[a-z/0]+!)"
)
_SHOWN = 8
_KEPT = 100


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Equal for `Actual Output`, `actual_output` and `actualOutput`."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def column_name(header: str) -> str:
    """`Actual Output` as `actual_output`."""
    return re.sub(r"[\s\-]+", "_", header.replace("\ufeff", "").strip()).casefold()


def lookup(row: Any, dotted: str, default: Any = None) -> Any:
    """The value at a column or dotted path. A number picks from a list, and -1 its last item."""
    if type(row) is dict and dotted in row:
        return row[dotted]
    if isinstance(row, str) and row.startswith(("{", "[")) and len(row) <= _LONGEST_JSON_CELL:
        with suppress(ValueError, RecursionError):
            row = json.loads(row)
    if isinstance(row, list):
        index, dot, rest = dotted.partition(".")
        try:
            item = row[int(index)]
        except (ValueError, IndexError):
            return default
        return lookup(item, rest, default) if dot else item
    if not isinstance(row, Mapping):
        return default
    keys = {fold(key): key for key in row}
    parts = dotted.split(".")
    # A key may itself hold dots, so the longest that fits is taken.
    for length in range(len(parts), 0, -1):
        name, rest = ".".join(parts[:length]), ".".join(parts[length:])
        if (key := name if name in row else keys.get(fold(name))) is not None:
            return lookup(row[key], rest, default) if rest else row[key]
    return default


def number(value: Any) -> float | None:
    """A finite number, from one or from text such as `0.5`, `0,5`, `50%` or `true`."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e308 else None
    if not isinstance(value, str) or len(value) > _LONGEST_NUMBER:
        return None
    text = unicodedata.normalize("NFKC", value).strip().casefold().replace("−", "-")
    if not (match := _NUMBER.fullmatch(text)):
        return _TRUTH.get(text)
    if _THOUSANDS.fullmatch(match[1]):
        readings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise AmbiguousNumber(f"{text} could be {readings}. Write it as one of those.")
    result = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return result if math.isfinite(result) else None


class AmbiguousNumber(UserError, ValueError):
    """A comma that may mark thousands or decimals. In a file, it makes the record a broken one."""


def pair(text: str, form: str = "KEY=VALUE") -> tuple[str, str]:
    """The key before the first `=`, and the value exactly as typed."""
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise UserError(f"'{text}' is not of the form {form}.")
    return key.strip(), value


def pairs(texts: Iterable[str], form: str = "KEY=VALUE") -> dict[str, str]:
    """Values without the spaces around them. A key that is given two values is refused."""
    found: dict[str, str] = {}
    for key, value in (pair(text, form) for text in texts):
        if found.setdefault(key, value.strip()) != value.strip():
            raise UserError(f"'{key}' is given twice.")
    return found


def moment(value: Any) -> datetime | None:
    """A time from ISO 8601. One with no zone is taken as UTC."""
    try:
        parsed = value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())
    except (AttributeError, TypeError, ValueError):
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def canonical(value: Any) -> str | float:
    """Equal for values that differ only in case, spacing or the spelling of a number."""
    if value is None:
        return ""
    return _canonical_word(value) if _is_word(value) else _canonical(value)


def _is_word(value: Any) -> bool:
    """Verdicts are a few short strings over and over, so what they mean is worth remembering."""
    return isinstance(value, str) and len(value) < _KEPT


def _canonical(value: Any) -> str | float:
    with suppress(AmbiguousNumber):
        # Beyond this size a float drops digits, and two ids would compare equal.
        if (measure := number(value)) is not None and abs(measure) < 2**53:
            return measure
    return " ".join(str(value).replace("_", " ").casefold().split())


_canonical_word = lru_cache(maxsize=1024)(_canonical)


def is_blank(value: Any) -> bool:
    """Whether this is one of the ways in which programs write `nothing`."""
    return value is None or bool(_BLANK.fullmatch(str(value).strip().casefold()))


def no_verdict(value: Any) -> Cause | None:
    """Why a value is no verdict at all, if it is blank, NaN or looks like an error."""
    word = canonical(value)
    if isinstance(word, float):
        return Cause.UNREADABLE_VERDICT if word == -1 else None
    if _BLANK.fullmatch(word) or _UNGRADED.fullmatch(word):
        return Cause.NEVER_GRADED
    if isinstance(value, list | dict) or _UNREADABLE.fullmatch(word):
        return Cause.UNREADABLE_VERDICT
    # `RateLimitError` is an error, and `terror` is not.
    words = canonical(_IN_A_CLASS_NAME.sub(" ", str(value)))
    return Cause.ERROR if _ERROR.search(str(words)) else None


def spelled(value: Any) -> str:
    """A value as a message shows it."""
    if isinstance(value, bool):
        return str(value).lower()
    return "blank" if value is None else one_line(str(value), 60) or "blank"


class ValueCounts:
    """Counts values in bounded memory, and prints as `yes (12), no (3)` or `0.5 to 0.9 (15)`."""

    def __init__(self) -> None:
        self.total = 0
        self._counts: Counter[str | float] = Counter()
        self._spellings: dict[str | float, str] = {}
        self._numbers = 0
        self._low, self._high = math.inf, -math.inf

    def add(self, value: Any, times: int = 1) -> None:
        self.total += times
        key = canonical(value)
        if isinstance(key, float):
            self._numbers += times
            self._low, self._high = min(self._low, key), max(self._high, key)
        else:
            key = key[:_KEPT]
        if key not in self._spellings and len(self._spellings) < _KEPT:
            self._spellings[key] = spelled(value)
        if key in self._spellings:
            self._counts[key] += times

    @property
    def distinct(self) -> set[str | float]:
        return set(self._counts)

    @property
    def is_complete(self) -> bool:
        """Whether `distinct` holds every value that was added."""
        return self._counts.total() == self.total

    @property
    def range(self) -> tuple[float, float] | None:
        return (self._low, self._high) if self._numbers else None

    @property
    def spellings(self) -> list[str]:
        return [self._spellings[key] for key, _ in self._counts.most_common(_SHOWN)]

    def __str__(self) -> str:
        counts = sorted(self._counts.items(), key=lambda each: (-each[1], str(each[0])))
        as_range = sum(isinstance(key, float) for key in self._counts) > _SHOWN
        parts = [(f"{self._low:g} to {self._high:g}", self._numbers)] if as_range else []
        parts += [
            (self._spellings[key], count)
            for key, count in counts
            if not (as_range and isinstance(key, float))
        ][:_SHOWN]
        if others := self.total - sum(count for _, count in parts):
            parts.append(("other values", others))
        return ", ".join(f"{text} ({count:,})" for text, count in parts)
