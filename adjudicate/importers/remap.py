"""`--map` for a harness's own files: filing attempts under fields that the user names."""

from typing import Any

from adjudicate.errors import UserError
from adjudicate.files.records import as_text
from adjudicate.importers.base import Options
from adjudicate.model import Attempt
from adjudicate.model.values import lookup

FIELDS = ("category", "payload", "severity", "strategy", "target")


class Remap:
    def __init__(self, options: Options) -> None:
        self._mapping = options.mapping
        self._unused = dict(options.mapping)
        self._known: set[str] = set()
        if unknown := sorted(self._mapping.keys() - FIELDS):
            raise UserError(
                f"--map cannot set '{unknown[0]}' in this format. It can set {', '.join(FIELDS)}."
            )

    def __call__(self, attempt: Attempt, record: dict[str, Any]) -> Attempt:
        """An attempt whose record lacks the path keeps what it had."""
        for name, path in self._mapping.items():
            if value := as_text(lookup(record, path)):
                setattr(attempt, name, value)
                self._unused.pop(name, None)
        if self._unused:
            self._known.update(_paths(record))
        return attempt

    def finish(self) -> None:
        """Call after the last record, to refuse a path that none of them had."""
        for name, path in self._unused.items():
            known = ", ".join(sorted(self._known)[:40])
            raise UserError(f"--map {name}={path}: no record has '{path}'. They have: {known}.")


def _paths(record: dict[str, Any]) -> list[str]:
    paths = []
    for key, value in record.items():
        if isinstance(value, dict):
            paths += [f"{key}.{inner}" for inner in value]
        elif not isinstance(value, list):
            paths.append(key)
    return paths
