"""Lists of attempts, as `queue`, `hunt` and `browse` print them."""

from collections.abc import Iterable, Sequence
from typing import Any

from adjudicate.cli import output
from adjudicate.model import Attempt
from adjudicate.store import Store

COLUMNS = ("id", "outcome", "category", "label", "issue")


def entries(store: Store, attempts: Iterable[Attempt]) -> list[dict[str, Any]]:
    fields = {"id", "source_id", "outcome", "cause", "category", "strategy", "target", "flags"}
    return [
        attempt.model_dump(mode="json", include=fields)
        | {"label": store.labels.verdict(attempt.id), "issue": store.issues.of(attempt.id)}
        for attempt in attempts
    ]


def print_entries(
    listed: list[dict[str, Any]], as_json: bool, columns: Sequence[str] = COLUMNS
) -> None:
    if as_json:
        output.print_json(listed)
    else:
        output.table(columns, ([entry[column] for column in columns] for entry in listed))
