"""Bringing files into the store, and telling a new run from one that is already there."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from adjudicate import importers
from adjudicate.errors import FileError, unreadable
from adjudicate.importers.base import Options, Scan
from adjudicate.ingest.results import Change, ImportedRun
from adjudicate.model import Drift, Origin, Run, digest
from adjudicate.store import Store
from adjudicate.text import counted
from adjudicate.version import VERSION


@dataclass
class Imported:
    run: Run
    change: Change
    drift: Drift = field(default_factory=Drift)
    """How an updated run differs from before."""
    warnings: list[str] = field(default_factory=list)

    def result(self, store: Store) -> ImportedRun:
        return ImportedRun.of(
            store,
            self.run,
            change=self.change,
            drift=self.drift,
            reconciliation=self.run.origin.reconciliation,
            warnings=self.run.origin.warnings + self.warnings,
            remarks=self.warnings,
        )


@dataclass
class _Arrival:
    """A run that is staged and not yet published."""

    origin: Origin
    snapshot: int
    stored: Run | None
    change: Change = "new"
    drift: Drift = field(default_factory=Drift)
    warnings: list[str] = field(default_factory=list)


def import_files(
    store: Store,
    paths: Sequence[Path],
    options: Options | None = None,
    name: str | None = None,
    advance: Callable[[int], None] = lambda _: None,
    *,
    any_reading: bool = False,
) -> list[Imported]:
    """Import every run in `paths`, or none of them.

    With `any_reading`, files that are already stored stay as they are, whatever the options were.
    """
    # Even reading the store as a file would cost this process its locks on it.
    options = replace(options or Options(), leave_out=store.own_files())
    if any(path.resolve() in options.leave_out for path in paths):
        raise FileError(store.path, "this is the store itself, not a run to import.")
    found = (file.resolve() for file in importers.files(paths) if file.is_file())
    files = [file for file in found if file not in options.leave_out]
    files_digest = _digest(files, options) if files and Path("-") not in paths else ""
    # Before the lock, so that reopening a run does not wait for someone else's import.
    wanted = files_digest.partition(":")[0] if any_reading else files_digest
    if wanted and (known := store.runs.imported_from(wanted)):
        return [Imported(known, "unchanged", warnings=_name_warnings(known, name))]
    with store.snapshots.writing():
        arrivals = [_stage(store, scan) for scan in importers.read(paths, options, advance)]
        # One of several runs in a file says nothing of whether the rest are still in the store.
        files_digest = files_digest if len(arrivals) == 1 else ""
        with ExitStack() as transaction:
            run_ids = []
            for arrival in arrivals:
                own_name = f"{name}-{arrival.origin.name}" if name and len(arrivals) > 1 else name
                run_ids.append(_publish(store, transaction, arrival, own_name))
                if arrival.change != "unchanged":
                    sources = list(map(str, files))
                    store.runs.record_import(run_ids[-1], arrival.origin, sources, files_digest)
    return [
        Imported(store.runs.get(run_id), arrival.change, arrival.drift, arrival.warnings)
        for run_id, arrival in zip(run_ids, arrivals, strict=True)
    ]


def _digest(files: Sequence[Path], options: Options) -> str:
    """`CONTENT:READING`. Equal only where reading the files again could give nothing new."""
    running = hashlib.sha256()
    for file in files:
        # Where there are several, a file's place among them may be part of what it means.
        running.update(bytes(file) if len(files) > 1 else b"")
        for part in filter(Path.is_file, (file, Path(f"{file}-wal"))):
            try:
                with part.open("rb") as content:
                    running.update(hashlib.file_digest(content, "sha256").digest())
            except OSError as error:
                raise unreadable(part, error) from error
    return f"{running.hexdigest()}:{digest(VERSION, ascii(options))}"


def _stage(store: Store, scan: Scan) -> _Arrival:
    snapshot, repeats = store.snapshots.stage(scan.attempts)
    if repeats:
        scan.origin.warnings.append(f"{counted(repeats, 'attempt')} came twice and count once.")
    stored = _stored_run(store, scan.origin, snapshot)
    arrival = _Arrival(scan.origin, snapshot, stored)
    if stored is None:
        return arrival
    before = store.snapshots.imported(stored)
    if store.snapshots.same_content(before, snapshot):
        # A scanner that has since finished adds totals and no attempts.
        finished = scan.origin.headline is not None and stored.origin.headline is None
        arrival.change = "updated" if finished else "unchanged"
        arrival.snapshot = stored.snapshot
        return arrival
    drift = store.snapshots.drift(before, snapshot)
    started, stored_started = scan.origin.started_at, stored.origin.started_at
    older = started and stored_started and started < stored_started
    if drift.gone and (older or not drift.arrived):
        arrival.change = "unchanged"
        arrival.warnings.append(
            f"This is an earlier part of the run '{stored.name}' and lacks "
            f"{counted(drift.gone, 'attempt')} of it, so the run was kept as it is. To replace "
            "the run, remove it first; its labels will stay."
        )
        return arrival
    arrival.change, arrival.drift = "updated", drift
    if stored.decided_by:
        arrival.snapshot = store.snapshots.stage_decided_by(stored.id, snapshot, stored.decided_by)
    return arrival


def _stored_run(store: Store, origin: Origin, snapshot: int) -> Run | None:
    """The run with this harness run id or, lacking one, the largest that is wholly in the file."""
    alike = [
        run
        for run in store.runs.all()
        if (run.origin.harness, run.origin.source_id) == (origin.harness, origin.source_id)
    ]
    if origin.source_id is None:
        alike = [run for run in alike if store.snapshots.holds(snapshot, run.snapshot)]
    return max(alike, key=lambda run: run.attempts, default=None)


def _publish(store: Store, transaction: ExitStack, arrival: _Arrival, name: str | None) -> int:
    if arrival.stored is None:
        transaction.enter_context(store.transaction())
        name = name or _free_name(store, arrival.origin.name)
        run_id = store.runs.create(name, arrival.origin, arrival.snapshot)
    else:
        run_id = arrival.stored.id
        arrival.warnings += _name_warnings(arrival.stored, name)
    if arrival.change != "unchanged":
        transaction.enter_context(store.snapshots.publishing(run_id, arrival.snapshot))
    return run_id


def _free_name(store: Store, suggestion: str) -> str:
    # A name goes on command lines, so a suggested one is kept to what needs no quoting.
    words = "".join(each if each.isalnum() or each in "._" else " " for each in suggestion).split()
    base = "-".join(words)[:60] or "run"
    taken = set(store.runs.names())
    candidates = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _name_warnings(stored: Run, name: str | None) -> list[str]:
    if name is None or name == stored.name:
        return []
    return [f"The run keeps its name '{stored.name}'. `adjudicate runs rename` changes it."]
