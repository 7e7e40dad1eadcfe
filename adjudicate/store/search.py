"""Filtering a snapshot's attempts.

Words are found by a plain scan. An index that finds any substring, as text without spaces needs,
takes as long to build as many scans do; and a scan writes nothing and cannot go stale.
"""

import json
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from adjudicate.errors import UserError
from adjudicate.model import Flag, Model, Outcome, Verdict
from adjudicate.store.connection import Queries

_LONGEST_SEARCH = 500

_LABELS = "SELECT attempt, label FROM verdicts"
# With max(), SQLite takes the label from the same row: the viewer's newest.
_OWN_LABELS = """
SELECT attempt, label, max(id) FROM current_labels WHERE reviewer = :viewer GROUP BY attempt
"""
# SQLite ends a string at a NUL, which would hide whatever an attacker put after one.
_MESSAGES = r"""
CASE WHEN messages GLOB '*\u0000*' THEN replace(replace(messages, '\\', '\u005c'), '\u0000', ' ')
ELSE messages END
"""
_TRANSCRIPT = f"""
SELECT 1 FROM json_tree({_MESSAGES})
WHERE key IN ('text', 'name', 'arguments', 'reasoning', 'original', 'error')
"""


class Filter(Model):
    """An attempt must match every field that is set."""

    outcome: Outcome | None = None
    category: str | None = None
    flag: Flag | None = None
    label: Verdict | Literal["none"] | None = None
    issue: int | Literal["none"] | None = None
    words: str = ""
    """Each must be somewhere in the transcript, in any case, whole or as part of a word."""


class Search(Queries):
    def rows(self, snapshot: int, filter: Filter, viewer: str | None = None) -> Sequence[int]:
        """The rows that match, in file order. With a viewer, only their own labels count.

        The time is spent inside SQLite, so a worker thread leaves the GIL to others.
        """
        parameters = filter.model_dump() | {"snapshot": snapshot, "viewer": viewer}
        query = f"SELECT row FROM members WHERE {' AND '.join(_on_members(filter, viewer))}"
        if on_words := _on_words(filter, parameters):
            query = f"""
                SELECT row FROM attempts a CROSS JOIN transcripts t ON t.id = a.transcript
                WHERE row IN ({query}) AND {" AND ".join(on_words)}
            """
        blocks = f"SELECT json_group_array(row) FROM ({query}) GROUP BY row >> 14 ORDER BY min(row)"
        rows = array("q")
        for (block,) in self._sql.execute(blocks, parameters):
            rows.extend(sorted(json.loads(block)))
        return rows

    def ids(self, rows: Iterable[int]) -> list[str]:
        """The ids of the attempts in these rows, in the order given."""
        query = "SELECT a.id FROM json_each(?) wanted CROSS JOIN attempts a ON a.row = wanted.value"
        return self._sql.column(query, [json.dumps(list(rows))])


def _on_members(filter: Filter, viewer: str | None) -> list[str]:
    conditions = ["snapshot = :snapshot"]
    if filter.outcome or filter.category is not None:
        conditions.append("""cell IN (
            SELECT id FROM cell_sizes z CROSS JOIN cells ON id = z.cell WHERE z.snapshot = :snapshot
            AND outcome = coalesce(:outcome, outcome) AND category = coalesce(:category, category)
        )""")
    if filter.flag:
        conditions.append("flags NOT NULL AND :flag IN (SELECT value FROM json_each(flags))")
    labels = _LABELS if viewer is None else _OWN_LABELS
    if filter.label == "none":
        conditions.append(f"attempt NOT IN (SELECT attempt FROM ({labels}))")
    elif filter.label:
        conditions.append(f"attempt IN (SELECT attempt FROM ({labels}) WHERE label = :label)")
    if filter.issue == "none":
        conditions.append("attempt NOT IN (SELECT attempt FROM current_merges)")
    elif filter.issue is not None:
        conditions.append("attempt IN (SELECT attempt FROM current_merges WHERE issue = :issue)")
    return conditions


def _on_words(filter: Filter, parameters: dict[str, Any]) -> list[str]:
    """Each test is made twice: roughly on the raw JSON, which is quick, and then exactly."""
    if len(filter.words) > _LONGEST_SEARCH:
        raise UserError(f"A search can be at most {_LONGEST_SEARCH} characters long.")

    def holds(column: str, text: str) -> str:
        name = f"pattern{len(parameters)}"
        test, parameters[name] = _pattern(text)
        return f"{column} {test.format(name)}"

    rough, exact = [], []
    # A lone surrogate cannot be stored, or bound: import spells it out in just this way.
    words = filter.words.encode(errors="backslashreplace").decode().replace("\0", " ")
    for word in dict.fromkeys(words.split()):
        rough.append(holds("messages", json.dumps(word, ensure_ascii=False)[1:-1]))
        exact.append(f"EXISTS ({_TRANSCRIPT} AND {holds('atom', word)})")
    return rough + exact


def _pattern(text: str) -> tuple[str, str]:
    """An operator and its pattern, which find `text` literally and in any case."""
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in text):
        escaped = "".join(f"!{letter}" if letter in "!%_" else letter for letter in text)
        return "LIKE :{} ESCAPE '!'", f"%{escaped}%"
    # LIKE is several times quicker, but knows the cases of ASCII alone.
    return "GLOB :{}", f"*{''.join(map(_any_case, text))}*"


def _any_case(letter: str) -> str:
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    single = "".join(sorted(case for case in cases if len(case) == 1))
    return f"[{single}]" if len(single) > 1 or letter in "*?[" else letter
