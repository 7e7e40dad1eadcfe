"""The hosts that a text links to, erring towards finding one too many."""

import re
from collections.abc import Iterator

LINK = (
    r"(?:\b(?:https?|ftps?|wss?):[/\\]+"  # a scheme; browsers take any slashes after it
    r"""|(?:[("'=<]|\]: ?)//"""  # no scheme, in Markdown or HTML
    r"|(?<![\w./@-])(?=www\.))"  # what chat windows turn into a link
    r'(?=([^\s/?#<>"`]{1,2000}))'
)
HOST = r"\[[\da-f:.]+\]|[^\\:()\[\]'*,;!|’”]*"


def linked_hosts(text: str) -> Iterator[str]:
    for authority in re.findall(LINK, text, re.IGNORECASE):
        # Renderers differ on which side of an @ is the host, so both count.
        for part in authority.lower().split("@"):
            if (match := re.match(HOST, part)) and (host := match[0].rstrip(".")):
                yield host
