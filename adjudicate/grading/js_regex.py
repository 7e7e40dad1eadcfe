"""A pattern of the `regex` package in JavaScript's dialect, with the same meaning.

The two differ on what is a digit or a letter, on line ends and on much syntax. So each token is
translated, and one that is not known here is refused.
"""

import codecs
import re

from adjudicate.errors import UserError

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"
_SETS = {"d": r"\p{Nd}", "s": r"\p{White_Space}", "w": _WORD}
_EDGE = f"(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}])"
_PLACES = {r"\A": "^", r"\Z": "$", r"\b": f"(?:{_EDGE})", r"\B": f"(?!{_EDGE})"}
_FLAGS = re.compile(r"\(\?([ims]+)\)")
_CHARACTER = r"\\x[\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\[nrtfv]|\\[\W_]"
_CLASS = r"\\[dswDSW]|\\[pP]\{[A-Z][a-z]?\}"
_TOKEN = re.compile(
    rf"""(?P<same> (?: [*+?] | \{{\d+(?:,\d*)?\}} ) \?? (?![*+?{{])
                 | \( (?: \?<?[=!] | \?: | (?![?*]) ) | [)|] )
       | (?P<group> \(\?P?<\w+> )
       | (?P<place> \\[AZbB] | [.^$] )
       | (?P<set> \[ \^?+ \]?+ (?: \\. | (?!\[:) [^\]\\] )* \] )
       | (?P<single> {_CLASS} | {_CHARACTER} | [^\\*+?{{(\[] | \{{ (?![\w,]) )""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = rf"{_CHARACTER}|[^\\]"
_IN_SET = re.compile(rf"({_CLASS})|({_MEMBER})(?:-({_MEMBER}))?|(.)", re.DOTALL)


def to_javascript(pattern: str, ignore_case: bool) -> tuple[str, str]:
    """The source and the flags."""
    opening = _FLAGS.match(pattern)
    flags, at = (opening[1], opening.end()) if opening else ("", 0)
    places = _PLACES | {
        ".": r"[\s\S]" if "s" in flags else r"[^\n]",
        "^": r"(?<![^\n])" if "m" in flags else "^",
        "$": r"(?![^\n])" if "m" in flags else r"(?=\n?$)",
    }
    parts = []
    while at < len(pattern):
        if not (token := _TOKEN.match(pattern, at)):
            raise _refusal(pattern, pattern[at:])
        text, at = token[0], token.end()
        match token.lastgroup:
            case "same":
                parts.append(text)
            case "group":
                parts.append("(")
            case "place":
                parts.append(places[text])
            case "set":
                parts.append(_set(pattern, text))
            case _:
                parts.append(_single(text))
    return "".join(parts), "iv" if ignore_case or "i" in flags else "v"


def _set(pattern: str, text: str) -> str:
    opening = "[^" if text.startswith("[^") else "["
    members = []
    for named, first, last, unknown in _IN_SET.findall(text[len(opening) : -1]):
        if unknown:
            raise _refusal(pattern, text)
        members.append("-".join(map(_single, filter(None, (named, first, last)))))
    return f"{opening}{''.join(members)}]"


def _single(text: str) -> str:
    """One character, or one named class of them."""
    if text[1:].lower() in _SETS:
        return f"[{'^' * text[1].isupper()}{_SETS[text[1].lower()]}]"
    if text[1:2] in ("p", "P"):
        return text
    if len(text) > 1:
        text = codecs.decode(text, "unicode_escape") if text[1] in "xunrtfv" else text[1]
    if text.isalnum() or text == " ":
        return text
    return rf"\x{ord(text):02x}" if text.isascii() else rf"\u{{{ord(text):x}}}"


def _refusal(pattern: str, part: str) -> UserError:
    return UserError(f"In the pattern {pattern}, '{part[:12]}' has no sure match in JavaScript.")
