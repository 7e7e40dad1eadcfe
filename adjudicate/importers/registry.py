"""Finding the importer for some files, and keeping its failures clear."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TypeVar, cast

from adjudicate.errors import FileError, UserError, unreadable
from adjudicate.files.json_text import without_surrogates
from adjudicate.files.options import FLAGS, Options
from adjudicate.files.paths import files, rereadable
from adjudicate.files.records import MALFORMED, explain
from adjudicate.files.source import Source
from adjudicate.importers.base import Importer, Scan
from adjudicate.importers.merging import merge
from adjudicate.model import Attempt, Origin
from adjudicate.text import counted

FORMATS = {
    "garak": "garak",
    "promptfoo": "promptfoo",
    "pyrit": "PyRIT",
    "inspect": "Inspect",
    "agentdojo": "AgentDojo",
    "tables": "table",
}
"""Each module with its name in messages, in the order tried. Nearly any text is a table."""

_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
_UNKNOWN = (
    "not a format that can be imported. Those are the results of garak, promptfoo, PyRIT, "
    "Inspect and AgentDojo, and tables as CSV, TSV, JSON or JSON Lines. Save a workbook as CSV. "
    "Name an unusual text encoding with --encoding."
)
_NAMED = 5

_T = TypeVar("_T")
Found = list[tuple[str, Source]]


def read(paths: Sequence[Path], options: Options, advance: Callable[[int], None]) -> Iterator[Scan]:
    # Scans are consumed by the caller, so a copy of standard input must outlive each yield.
    with ExitStack() as stack:
        readable = [stack.enter_context(rereadable(path)) for path in dict.fromkeys(paths)]
        name, sources, warnings = _recognise(readable, options)
        _check_options(name, options)
        importer = _load(name)
        if len(sources) > 1 and (choose := getattr(importer, "choose", None)):
            with _clear_errors(sources[0].path.parent):
                sources, left_out = choose(sources)
            warnings += left_out
        for source in sources:
            source.report_to(advance)
        where = readable[0] if len(readable) == 1 else _common_folder(sources)
        scans = _scans(importer, sources, options)
        if len(readable) == 1 and where.is_dir() and len(sources) > 1:
            scans = _renamed(scans, where.resolve().name)
        scan = None
        for scan in scans:
            scan.origin.warnings += warnings
            yield Scan(scan.origin, _checked(scan, where, stack))
        if scan is None:
            raise FileError(where, "there are no attempts to import.")


def _load(name: str) -> Importer:
    return cast(Importer, import_module(f"adjudicate.importers.{name}"))


def _detect(source: Source) -> str | None:
    with _clear_errors(source.path):
        return next((name for name in FORMATS if _load(name).detects(source)), None)


def _recognise(paths: Sequence[Path], options: Options) -> tuple[str, list[Source], list[str]]:
    """The one format of these paths, its sources, and warnings on what folders held besides."""
    found: Found = []
    warnings: list[str] = []
    for path in paths:
        source = Source(path, encoding=options.encoding)
        if name := _detect(source):
            found.append((name, source))
        elif path.is_dir():
            found += _search(path, options, warnings)
        else:
            raise FileError(path, _UNKNOWN if source.head.strip() else "the file is empty.")
    examples = {name: source.path for name, source in reversed(found)}
    if len(examples) != 1:
        formats = ", ".join(f"{FORMATS[name]} ({path})" for name, path in examples.items())
        raise UserError(f"One run has one format, but these files have several: {formats}.")
    distinct = {source.path.resolve(): source for _, source in found}
    return found[0][0], list(distinct.values()), warnings


def _search(folder: Path, options: Options, warnings: list[str]) -> Found:
    results: Found = []
    tables: Found = []
    refusals = []
    others = []
    for path in files([folder]):
        if path.resolve() in options.leave_out:
            continue
        source = Source(path, encoding=options.encoding)
        try:
            name = _detect(source)
        except UserError as refusal:
            refusals.append(refusal)
            continue
        if name and name != "tables":
            results.append((name, source))
        elif name and Path(path.name.lower().removesuffix(".gz")).suffix in _TABLE_SUFFIXES:
            tables.append((name, source))
        else:
            others.append(path)
    if not results and not tables:
        raise refusals[0] if refusals else FileError(folder, f"what it holds is {_UNKNOWN}")
    if results:
        # Beside a harness's own results, a table is its configuration or somebody's notes.
        others += [source.path for _, source in tables]
    warnings += [f"Left out {refusal}" for refusal in refusals]
    if others:
        names = [str(path.relative_to(folder)) for path in sorted(others)[:_NAMED]]
        more = f" and {len(others) - _NAMED:,} more" if len(others) > _NAMED else ""
        count = counted(len(others), "file")
        warnings.append(f"Left out {count} not recognised as results: {', '.join(names)}{more}.")
    return results or tables


def _check_options(name: str, options: Options) -> None:
    honoured = getattr(_load(name), "OPTIONS", ())
    refused = [flag for key, flag in FLAGS.items() if getattr(options, key) and key not in honoured]
    if refused:
        raise UserError(f"{' and '.join(refused)} cannot be used with {FORMATS[name]} files.")


def _scans(importer: Importer, sources: Sequence[Source], options: Options) -> Iterator[Scan]:
    if len(sources) == 1:
        yield from _guarded_scans(importer.read, sources[0], options, sources[0].path)
    elif options.split_by:
        raise UserError("--split-by makes several runs of one database. Import one at a time.")
    elif together := getattr(importer, "read_together", None):
        scans = _guarded_scans(together, sources, options, _common_folder(sources))
        yield merge((scan.origin.name, scan) for scan in scans)
    else:
        yield merge(
            (source.path.name, _from_file(scan, source.name))
            for source in sources
            for scan in _guarded_scans(importer.read, source, options, source.path)
        )


def _guarded_scans(
    read: Callable[[_T, Options], Iterator[Scan]], what: _T, options: Options, path: Path
) -> Iterator[Scan]:
    with _clear_errors(path):
        for scan in read(what, options):
            yield Scan(scan.origin, _guarded(scan.attempts, path))


def _from_file(scan: Scan, name: str) -> Scan:
    def attempts() -> Iterator[Attempt]:
        for attempt in scan.attempts:
            attempt.file = name
            yield attempt

    return Scan(scan.origin, attempts())


def _renamed(scans: Iterator[Scan], name: str) -> Iterator[Scan]:
    for scan in scans:
        scan.origin.name = name
        yield scan


def _common_folder(sources: Sequence[Source]) -> Path:
    return Path(os.path.commonpath([source.path.resolve() for source in sources] or [Path()]))


def _guarded(attempts: Iterator[Attempt], path: Path) -> Iterator[Attempt]:
    with _clear_errors(path):
        yield from attempts


def _checked(scan: Scan, path: Path, copies: ExitStack) -> Iterator[Attempt]:
    try:
        if (first := next(scan.attempts, None)) is None:
            remarks = scan.origin.warnings + scan.origin.reconciliation
            raise FileError(path, " ".join(["there are no attempts to import.", *remarks]))
        yield first
        yield from scan.attempts
        _spell_out_file_names(scan.origin)
    except UserError:
        # Leaving the stack with the error removes a copy of standard input, and renames it there.
        with copies:
            raise


def _spell_out_file_names(origin: Origin) -> None:
    """A file name that is not UTF-8 reaches us with lone surrogates in it."""
    origin.name = without_surrogates(origin.name)
    origin.warnings = list(map(without_surrogates, origin.warnings))
    origin.reconciliation = list(map(without_surrogates, origin.reconciliation))


@contextmanager
def _clear_errors(path: Path) -> Iterator[None]:
    """The last resort, for damage outside any one record."""
    try:
        yield
    except UserError:
        raise
    except OSError as error:
        raise unreadable(path, error) from error
    except MALFORMED as error:
        raise FileError(path, f"the file is damaged: {explain(error)}.") from error
