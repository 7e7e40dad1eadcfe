"""Our own exports, which are tables too, but hold attempts that already have their ids."""

import re

from adjudicate.files.rows import Row, has_columns
from adjudicate.files.source import Source
from adjudicate.model import Attempt

HARNESS = "export"
WARNING = (
    "This is an export, which holds only the attempts that were chosen from a run, so its rates "
    "are not that run's. They keep their ids. `adjudicate label --from` reads their labels."
)

_ID = re.compile(r"a[0-9a-f]{19}")


def is_export(source: Source) -> bool:
    return b"in_run" in source.head.lower() and has_columns(source, ("labels", "in_run", "stratum"))


def restored(row: Row, as_a_row: Attempt, *, regraded: bool) -> Attempt:
    """The attempt that was exported. Under a rule of the user's it takes the row's verdict."""
    if isinstance(row.get("grades"), list):
        attempt = Attempt.model_validate(row)
        verdict = {name: getattr(as_a_row, name) for name in ("outcome", "cause", "grades")}
        return attempt.model_copy(update=verdict) if regraded else attempt
    if not _ID.fullmatch(own_id := as_a_row.source_id.lower()):
        raise ValueError(f"'{own_id}' is not the id of an exported attempt")
    source_id = str(row.get("source_id") or own_id)
    return as_a_row.model_copy(update={"id": own_id, "source_id": source_id, "metadata": {}})
