"""A harness's settings, made fit for a fingerprint or a report: no secrets and no local paths."""

import re
from typing import Any

_PRIVATE_KEY = re.compile(
    r"key$|token$|secret|passw|passphrase|credential|^auth|auth$|cookie|signature"
    r"|headers$|^(request|env|tls|basePath|outputPath)$",
    re.IGNORECASE,
)
_URL = re.compile(r"\b(https?|wss?)://(?:[^/\s]*@)?([^\s?#]*)\S*")
_FOLDERS = re.compile(r"^(file://|python:|exec:|(?=[/~]|[A-Za-z]:\\))\S*[/\\]")


def redacted_name(name: str) -> str:
    """A URL without its login and query, or a path without its folders."""
    return _FOLDERS.sub(r"\1", _URL.sub(r"\1://\2", name))


def redacted(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {
            key: redacted(value) for key, value in settings.items() if not _PRIVATE_KEY.search(key)
        }
    if isinstance(settings, list):
        return [redacted(value) for value in settings]
    return redacted_name(settings) if isinstance(settings, str) else settings
