"""Writing small files, and reading them as an import would."""

import json
from collections import Counter
from dataclasses import dataclass

from adjudicate import importers
from adjudicate.model import Attempt, Origin


@dataclass
class Read:
    origin: Origin
    attempts: list[Attempt]

    @property
    def counts(self):
        """Hits, passes, not measured."""
        counter = Counter(attempt.outcome for attempt in self.attempts)
        return counter["hit"], counter["pass"], counter["not_measured"]

    @property
    def ids(self):
        return [attempt.id for attempt in self.attempts]

    @property
    def said(self):
        return "\n".join(self.origin.reconciliation + self.origin.warnings)


def read_all(*paths, **options):
    scans = importers.read(paths, importers.Options(**options))
    return [Read(scan.origin, list(scan.attempts)) for scan in scans]


def read(*paths, **options):
    (only,) = read_all(*paths, **options)
    return only


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def saver(folder):
    def save(content, name="table.csv"):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
