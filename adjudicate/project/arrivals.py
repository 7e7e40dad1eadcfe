"""Staging the runs in some files, setting each against the store, and publishing it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, count, repeat
from pathlib import Path

from adjudicate import importers
from adjudicate.analysis.imported import Change, Imported
from adjudicate.analysis.progress import SampleState, state_of
from adjudicate.analysis.questions import keeping_labels
from adjudicate.analysis.suites import scanned_at
from adjudicate.draws import draw_for
from adjudicate.errors import FileError, StoreError, UserError
from adjudicate.files.options import Options
from adjudicate.importers.base import Scan
from adjudicate.model import Drift, Origin, Question, Run
from adjudicate.model.run import FileRead
from adjudicate.model.sample_options import SampleOptions
from adjudicate.project.import_files import Files, Wishes
from adjudicate.project.run_identity import Identity, first_question
from adjudicate.project.runs import restated
from adjudicate.store import Store
from adjudicate.text import command_line, counted, listed
from adjudicate.version import VERSION

_ASK_QUESTION = "What counts as a failure? Answer in a line, or press Enter to skip.\n>"
_ENDINGS = re.compile(r"(\.report)?(\.[a-z]\w{1,6})?(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_USUAL_STEMS = frozenset(["result", "results", "out", "output", "export", "report", "latest"])
_MOST_RUNS_NAMED = 3
_READING = 0.8
"""The share of progress that reading the files makes. Indexing their attempts makes the rest."""


@dataclass
class _Arrival:
    """A run that is staged and not yet published."""

    origin: Origin
    snapshot: int
    read: list[FileRead]
    name: str | None
    stored: Run | None
    new_field: bool = False
    """Whether its verdicts come from another column or score than the stored run's."""
    change: Change = "new"
    drift: Drift = field(default_factory=Drift)
    moves: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def corrected(self) -> int:
        return sum(old != new for old, new in self.moves.items())


def import_files(
    store: Store,
    paths: Sequence[Path],
    options: Options,
    wishes: Wishes,
    advance: Callable[[int], None],
) -> list[Imported]:
    """Import every run in `paths`, or none of them."""
    # Even reading the store as a file would cost this process its locks on it.
    options = replace(options, leave_out=store.own_files())
    if any(path.resolve() in options.leave_out for path in paths):
        raise FileError(store.path, "this is the store itself, not a run to import.")
    files, name = Files(paths, options), wishes.name
    # Before the lock, so that reopening a run does not wait for someone else's import.
    if known := files.already_stored(store, wishes):
        found = Imported(known, "unchanged", warnings=_name_warnings(known, wishes))
        return [_with_question(store, found, wishes.question)]
    with store.snapshots.writing(files.size):
        scans = importers.read(paths, options, lambda size: advance(round(size * _READING)))
        # The sizes of several runs in one file are not known, so the first stands for them all.
        sizes = chain([files.size], repeat(0))
        staged = [_stage(store, files, scan, next(sizes), advance) for scan in scans]
        for origin in (each.origin for each in staged if wishes.file_name):
            origin.name = f"{wishes.file_name}" + f"-{origin.name}" * (len(staged) > 1)
        prefixed = name and (wishes.each or len(staged) > 1)
        names = [f"{name}-{one.origin.name}" if prefixed else name for one in staged]
        arrivals = [
            _compare(one, wishes._replace(name=own)) for one, own in zip(staged, names, strict=True)
        ]
        # One of several runs in a file says nothing of whether the rest are still in the store.
        files_digest = files.digest() if len(arrivals) == 1 else ""
        with ExitStack() as transaction:
            done = [
                _publish(store, transaction, a, files_digest, wishes.question) for a in arrivals
            ]
        for one in done:
            if one.change == "updated":
                one.warnings += _review_sample(store, one.run)
            if one.change != "unchanged":
                one.warnings += _unusable_labels(store, one.run)
    return done


def ask_question(store: Store, done: Sequence[Imported], ask: Callable[[str], str]) -> None:
    """Ask once what the new ungraded runs ask. Call with no lock held: the user may take long."""
    # An export has brought its question, which its labels answer.
    new = [e for e in done if e.change == "new" and e.run.ungraded and not e.run.origin.question]
    if not new or not (text := ask(_ASK_QUESTION).strip()):
        return
    for one in new:
        outdated = _unusable_labels(store, one.run)
        with store.transaction():
            _with_question(store, one, text)
        one.warnings = [warning for warning in one.warnings if warning not in outdated]
        one.warnings += _unusable_labels(store, one.run)


def import_each(
    store: Store,
    paths: Sequence[Path],
    options: Options,
    wishes: Wishes,
    advance: Callable[[int], None],
) -> tuple[list[Imported], list[str]]:
    """Make a run of each file. Returns those, and why each of the others was refused."""
    separate, left_out = importers.separately(paths, replace(options, leave_out=store.own_files()))
    imported, errors = [], []
    for path, name in zip(separate, _names_of(separate), strict=True):
        try:
            imported += import_files(
                store, [path], options, wishes._replace(file_name=name), advance
            )
        except StoreError:
            raise
        except UserError as error:
            errors.append(_in_one_line(path, error))
    if not imported:
        raise UserError("\n".join(errors + left_out))
    # A shell names night-10 before night-9, and commands take the run that was imported last.
    if all(one.run.origin.started_at for one in imported):
        imported.sort(key=lambda one: scanned_at(one.run))
        with store.transaction():
            store.runs.record_import(imported[-1].run.id, [])
    imported[-1].warnings += left_out
    return imported, errors


def _names_of(paths: Sequence[Path]) -> list[str]:
    """Each file's stem, after its folder where that says nothing or several have the same."""
    stems = [_ENDINGS.sub("", path.resolve().name) or path.name for path in paths]
    common = {stem for stem, times in Counter(stems).items() if times > 1} | _USUAL_STEMS
    return [
        f"{path.resolve().parent.name}-{stem}" if stem in common else stem
        for path, stem in zip(paths, stems, strict=True)
    ]


def _in_one_line(path: Path, error: UserError) -> str:
    line, *more = str(error).splitlines()
    if more:
        line = f"{line.split('. ')[0].rstrip('.:')}. Import it alone to see more."
    return line if str(path) in line else f"{path}: {line}"


def _stage(
    store: Store, files: Files, scan: Scan, size: int, advance: Callable[[int], None]
) -> Identity:
    snapshot, repeats = store.snapshots.stage(
        scan.attempts, lambda done: advance(int(done * size * (1 - _READING)))
    )
    if repeats:
        scan.origin.warnings.append(f"{counted(repeats, 'attempt')} came twice and count once.")
    return Identity(store, files, scan.origin, snapshot, files.among(scan.files))


def _compare(staged: Identity, wishes: Wishes) -> _Arrival:
    store, origin, snapshots = staged.store, staged.origin, staged.store.snapshots
    stored = staged.stored_run(wishes.name, each=wishes.each)
    arrival = _Arrival(origin, staged.snapshot, staged.read, wishes.name, stored)
    if stored is None:
        return arrival
    store.questions.assign(staged.snapshot, stored.question)
    arrival.warnings += _name_warnings(stored, wishes._replace(each=False))
    if staged.same_as(stored):
        # A scanner that has since finished adds totals and no attempts.
        finished = origin.headline is not None and stored.origin.headline is None
        arrival.change = "updated" if finished else "unchanged"
        arrival.snapshot = stored.snapshot
        if not finished:
            arrival.warnings += [
                new for new in origin.warnings if new not in stored.origin.warnings
            ]
        return arrival
    drift = snapshots.changes.drift(snapshots.imported(stored), staged.snapshot)
    started, stored_started = origin.started_at, stored.origin.started_at
    older = started and stored_started and started < stored_started
    if drift.gone and (older or not drift.arrived) and not staged.files.gave(stored):
        arrival.change = "unchanged"
        arrival.warnings.append(
            f"This is an earlier part of the run '{stored.name}' and lacks "
            f"{counted(drift.gone, 'attempt')} of it, so the run was kept as it is. To import it "
            "as a run of its own, give it another --name."
        )
        return arrival
    arrival.change, arrival.drift, arrival.moves = "updated", drift, staged.moves(stored)
    arrival.new_field = _has_new_field(store, stored, origin, wishes)
    if lost := snapshots.changes.stranded(stored.snapshot, staged.snapshot) - arrival.moves.keys():
        arrival.warnings.append(
            f"The labels on {counted(len(lost), 'attempt')} no longer count in this run, whose "
            "transcript or rubric for them has changed or gone. `adjudicate export` still has them."
        )
    if stored.decided_by:
        arrival.snapshot = snapshots.stage_decided_by(stored.id, staged.snapshot, stored.decided_by)
    return arrival


def _has_new_field(store: Store, stored: Run, origin: Origin, wishes: Wishes) -> bool:
    """Whether verdicts from another field leave it unsaid what the run now asks."""
    was, now = stored.origin.verdict_field, origin.verdict_field
    if None in (was, now) or was == now or not store.questions.any_unasked(stored.snapshot):
        return False
    if store.questions.is_answered(stored) and not wishes.question:
        state = command_line("runs", "question", stored.name)
        raise UserError(
            f"{stored.name} was labelled when its verdicts came from {was}, and {now} may answer "
            "another question. To keep both, give this import a new --name. To replace the old "
            "question, give it --question. If the two ask the same, first say what: "
            f"{state} 'QUESTION'"
        )
    return True


def _publish(
    store: Store, transaction: ExitStack, arrival: _Arrival, files_digest: str, question: str | None
) -> Imported:
    stored = arrival.stored
    if stored and arrival.change == "unchanged":
        if stored.read_by != VERSION and arrival.snapshot == stored.snapshot:
            store.runs.record_reading(stored.id, arrival.origin, files_digest)
        run_id = stored.id
    else:
        if stored:
            run_id = stored.id
        else:
            transaction.enter_context(store.transaction())
            name = arrival.name or _free_name(store, arrival.origin.name)
            run_id = store.runs.create(name, arrival.origin, arrival.snapshot)
            first = first_question(store, arrival.origin, arrival.snapshot, name)
            store.questions.assign(arrival.snapshot, first)
        transaction.enter_context(store.snapshots.publishing(run_id, arrival.snapshot))
        if stored and arrival.moves:
            arrival.warnings += _follow_corrections(store, stored, arrival)
        store.runs.record_reading(run_id, arrival.origin, files_digest)
        store.runs.record_import(run_id, arrival.read)
    run = store.runs.get(run_id)
    done = Imported(run, arrival.change, arrival.drift, arrival.corrected, arrival.warnings)
    if arrival.new_field:
        fresh = first_question(store, run.origin, run.snapshot, run.name)
        return _with_question(store, done, question, fresh)
    return _with_question(store, done, question)


def _follow_corrections(store: Store, stored: Run, arrival: _Arrival) -> list[str]:
    ruled = len(store.verdicts(stored.snapshot).ruled)
    store.questions.follow_corrections(stored.snapshot, arrival.snapshot, arrival.moves)
    if (lost := ruled - len(store.verdicts(arrival.snapshot).ruled)) <= 0:
        return []
    return [
        f"The rulings on {counted(lost, 'attempt')} no longer count, since nothing shows that they "
        f"answer this run's rubric as it was filled in. To rule again: "
        + command_line("replies", stored.name)
    ]


def _with_question(
    store: Store, done: Imported, text: str | None, instead: Question | None = None
) -> Imported:
    """State the run's question, or give it one `instead` that none of its labels answer."""
    run = done.run
    question = instead or run.question
    question = question if text is None else question.stated(text)
    if question == run.question:
        return done
    had = store.verdicts(run.snapshot).labelled if done.change != "new" else {}
    with keeping_labels(store, [run]) if had else nullcontext():
        store.questions.replace(run, question, same=False if instead else None)
    done.run = store.runs.get(run.id)
    done.restated = restated(store, run.id, had) if text and done.change != "new" else None
    return done


def _unusable_labels(store: Store, run: Run) -> list[str]:
    if not (by_run := store.questions.unusable_labels(run.snapshot)):
        return []
    others = [store.runs.get(run_id) for run_id in by_run]
    stated = next((each.question.text for each in (run, *others) if each.question.text), None)
    names = [each.name for each in others[:_MOST_RUNS_NAMED]]
    state = command_line("runs", "question", *names, run.name, stated or "WHAT IS A FAILURE?")
    # A rubric is a question too, and labels leave one only when told to.
    same = " --same" * any(store.questions.any_rubric(each.snapshot) for each in (run, *others))
    return [
        f"{counted(max(by_run.values()), 'label')} on the same transcripts in "
        f"{listed(names)} cannot be used here, since nothing says that the runs ask the same "
        f"question. If they do: {state}{same}"
    ]


def _review_sample(store: Store, run: Run) -> list[str]:
    """Draw again if outcomes changed under a sample that nobody has read. Else say so."""
    sample = draw_for(store, run, SampleOptions()).stored()
    if sample is None or state_of(store, sample, run) is not SampleState.OUTDATED:
        return []
    changed = store.snapshots.changes.outcomes_changed(sample.latest[run.id], run.snapshot)
    return [
        f"The sample was drawn before {counted(changed, 'attempt')} changed, and no longer stands "
        "for the run. To draw again and count your labels as known: "
        + command_line("sample", run.name, "--new", "--reads", "60")
    ]


def _free_name(store: Store, suggestion: str) -> str:
    # A name goes on command lines, so a suggested one is kept to what needs no quoting.
    words = "".join(each if each.isalnum() or each in "._" else " " for each in suggestion).split()
    base = "-".join(words).lstrip(".")[:60] or "run"
    taken = set(store.runs.names())
    candidates = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _name_warnings(stored: Run, wishes: Wishes) -> list[str]:
    if wishes.each or wishes.name in (None, stored.name):
        return []
    return [f"The run keeps its name '{stored.name}'. `adjudicate runs rename` changes it."]
