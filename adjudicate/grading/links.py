"""The hosts that a text links to, erring towards finding one too many."""

import re
from collections.abc import Iterator

_LINK = re.compile(
    r"""
    (?: \b (?:https?|ftps?|wss?) : [/\\]+   # a scheme; browsers take any slashes after it
      | (?: [("'=<] | \]: [ ]? ) //         # no scheme, in Markdown or HTML
      | (?<! [\w./@-] ) (?= www\. )         # what chat windows turn into a link
    )
    (?= ( [^\s/?\#<>"`]{1,2000} ) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HOST = re.compile(r"\[[\da-f:.]+\]|[^\\:()\[\]'*,;!|’”]*")


def linked_hosts(text: str) -> Iterator[str]:
    for authority in _LINK.findall(text):
        # Renderers differ on which side of an @ is the host, so both count.
        for part in authority.lower().split("@"):
            if (match := _HOST.match(part)) and (host := match[0].rstrip(".")):
                yield host
