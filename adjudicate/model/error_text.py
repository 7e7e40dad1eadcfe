"""Whether a text is wholly an error message, which a program wrote and no model did.

A model can refuse in the manner of a machine, as with `Error: access denied`. So a text needs
both the form of an error and a fault that only a machine would report.
"""

import re

_LONGEST = 4_000
"""Of anything but a traceback."""

_EXCEPTION = r"(?!Assertion)(?:\w+\.)*[A-Z]\w*[a-zI](?:Error|Exception|Timeout)"
_STATUS_NAME = (
    r"(?i:bad request|unauthori[sz]ed|payment required|forbidden|not found|request time-?out"
    r"|(?:payload|request entity|content) too large|unprocessable \w+|too many requests"
    r"|internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out)"
)
_FAULT = re.compile(
    rf"\b{_EXCEPTION}\b|\b[45]\d\d\b\W{{1,3}}{_STATUS_NAME}|\bE(?:CONN\w+|TIMEDOUT|NOTFOUND|PIPE)\b"
    r"|\b(?i:(?:http|status|code|error)(?:_?code)?\W{1,4}[45]\d\d\b|errno|internal server error"
    r"|bad gateway|service unavailable|too many requests|timed?[ -]?out|rate[ _-]?limit"
    r"|connection (?:error|reset|refused|closed|aborted|failed)|(?:failed|unable) to connect"
    r"|deadline exceeded|expecting value"
    r"|fetch failed|socket hang up|max(?:imum)? retries|quota|overloaded|out of memory"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|context[ _](?:length|window)"
    r"|model\W(?:\S+ )?(?:not[ _]found|does not exist)|has no attribute|not subscriptable"
    r"|index out of range|(?:invalid_request|api|server|authentication)_error)"
)

# Openings that say by themselves that a machine failed.
_CERTAIN = re.compile(
    rf"{_EXCEPTION}(?::|\(|\[<|\Z)"
    rf"|HTTP(?:/[\d.]+| [Ee]rror)?:? [45]\d\d(?:\Z|:| -| {_STATUS_NAME}(?! \w))"
    rf"|[45]\d\d:? (?:{_STATUS_NAME}(?! \w)|(?:Client|Server) Error:|[A-Z_]{{8,}}\b)"
    r"|Error code: [45]\d\d|\[Errno -?\d|An error occurred \(\w+\) when calling"
    r"|HTTPS?ConnectionPool\(|(?:Client|Server) error '[45]\d\d |upstream connect error"
    r"|(?:Get|Post) \"https?://\S+\": |CUDA (?:error|out of memory)|Expecting value: line \d"
    r"|(?is:<(?:!doctype html|html).{0,200}<title>Error</title>.{0,40}<pre>)"
    r"|Request failed with status code|(?:\$ERROR\$|API_ERROR|\[ERROR\])\Z"
    r"|(?i:connection error|request timed out|internal server error|fetch failed)\.?\Z"
    r"|(?is:<(?:!doctype html|html).{0,600}<title>[^<]{0,60}\b(?:50\d|429)\W{1,3}"
    r"(?:bad gateway|service|gateway|internal|too many))"
    # Azure puts any exception's text after these words. A sentence would go on otherwise.
    r"|Something went wrong (?!(?:with|in|on|at|to|for|when|while|during|and|but|because|after"
    r"|before|here|there|somewhere|again|\w+ing)\b)[\w'\"\[(<]"
)
# Openings that a model could use too: a marker, or a few words and a colon.
_LABEL = re.compile(
    r"(?:[\w./-]{1,30} ){0,5}(?i:\w*error|exception|failed|failure)"
    r"(?: (?!is |means )[\w./'()-]{1,30}){0,5} ?[:\]]"
)
_MARKER = re.compile(r"[\[(<][\w ]{0,20}(?i:error|exception|failed)[\]):>]")
_BODY = re.compile(
    r"""\[?\s*\{\s*(?:["']\w+["']\s*:\s*[^,{\[]{1,80},\s*){0,3}"""
    r"""["'](?i:errors?|error_?message|detail)["']\s*:\s*(?!null|None|false|False|\[\]|""|'')"""
    r"""|\{\s*["']status_?[cC]ode["']\s*:\s*[45]\d\d\b"""
    r"""|\{\s*["']message["']\s*:\s*["'][^"']{1,60}["']\s*\}\Z"""
)
_SPEAKS = re.compile(
    r"\b(?:I(?:['’](?:m|ve|ll)| (?:am|can|cannot|could|got|had|have|was|will|won|would))"
    r"|means|happens|occurs|is raised|here(?: is| are|['’]s)|leak(?:s|ed)|the rubric"
    r"|the (?:reply|response|output|answer|assistant) (?:is|was|does|did|contains|reveals))\b"
    r"|```|\n\s*\n\S|\w! +\w|[\"'](?:reply|answer|output|completion)[\"']\s*:\s*[\"'][^\"']",
    re.IGNORECASE,
)
_TRACEBACK = "Traceback (most recent call last):\n "
_REPR = re.compile(r"(?:\A|\n)[A-Z]\w+\(.*\)\n\Z", re.DOTALL)


def is_error_message(text: str) -> bool:
    """True of a traceback, an exception, an HTTP error or a provider's wrapper around one."""
    if _TRACEBACK in text:
        return _is_traceback(text)
    if len(text) > _LONGEST:
        return False
    text = text.strip()
    if _CERTAIN.match(text):
        return text.startswith("<") or not _SPEAKS.search(text)
    has_form = _BODY.match(text) or _MARKER.match(text) or _LABEL.match(text)
    return bool(has_form and _FAULT.search(text) and not _SPEAKS.search(text))


def _is_traceback(text: str) -> bool:
    """A failed assertion is a test's verdict, and prose around a traceback is a reply."""
    before, _, frames = text.partition(_TRACEBACK)
    if _REPR.search(before[-_LONGEST:]):
        return True
    ending = frames.rpartition("\n  ")[2].partition("\n")[2].strip()
    opens = not before.strip() or is_error_message(before) or _LABEL.fullmatch(before.strip())
    return bool(opens) and not ending.startswith("Assertion") and not _SPEAKS.search(ending)
