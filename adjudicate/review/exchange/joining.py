"""Taking a file's labels into the store: all or none, as one action, and never twice."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import Field

from adjudicate.errors import FileError
from adjudicate.model import Label, Model, Run, Verdict, now
from adjudicate.review.exchange import label_rows
from adjudicate.review.exchange.issues import IssueJoin
from adjudicate.review.exchange.label_rows import LabelRow
from adjudicate.review.exchange.shared import SharedLabel
from adjudicate.store import Store
from adjudicate.store.exchange import PastLabel
from adjudicate.text import counted, one_line


class Joined(Model):
    """What a file came to. The first four count labels."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    outdated: int = 0
    """Not taken, because the store has a newer label by the same reviewer."""
    blank: int = 0
    """Rows with no label."""
    notes: int = 0
    reviewers: dict[str, int] = Field(default_factory=dict)
    """Whose labels were added or changed."""
    new_issues: int = 0
    merged: int = 0
    """Attempts put into issues."""
    warnings: list[str] = Field(default_factory=list)


def label_from(
    store: Store,
    reviewer: str,
    path: Path,
    *,
    run: Run | None = None,
    final: bool = False,
    renames: Mapping[str, str] | None = None,
) -> Joined:
    """`run` narrows the search for a file's own ids, and `renames` maps its reviewers to ours."""
    rows = label_rows.read(store, path, run)
    found = [row for row in rows if row.attempt]
    with store.transaction():
        labels = _LabelJoin(store, path, found, renames or {})
        for row in found:
            for label in row.carried:
                labels.carry(row, label)
        for row in found:
            labels.give(row, reviewer, final=final)
        issues = IssueJoin(store, {row.attempt: row.issue for row in found if row.issue})
        if labels.new or labels.notes or issues.changes_anything:
            with store.actions.record(reviewer, f"labels from {path.name}") as action:
                labels.save(action)
                issues.save(action)
    joined = labels.joined
    joined.blank = sum(row.blank for row in rows)
    joined.new_issues, joined.merged = issues.created, issues.merged
    joined.warnings += labels.warnings() + issues.warnings
    if gone := sum(not (row.blank or row.attempt) for row in rows):
        joined.warnings.append(
            f"Left out {counted(gone, 'attempt')} that had left the run, and this store never had."
        )
    return joined


class _LabelJoin:
    """Works out which labels and notes are new, before any is written."""

    def __init__(self, store: Store, path: Path, rows: list[LabelRow], renames: Mapping[str, str]):
        self._store, self._path, self._renames = store, path, renames
        self._exchange = store.exchange
        self._reviewers_before = self._exchange.reviewers()
        self._history = {row.attempt: self._exchange.history(row.attempt) for row in rows}
        self._current = {
            (attempt, given.reviewer, bool(given.final)): given
            for attempt, history in self._history.items()
            for given in history
            if not given.undone
        }
        self._known_as = self._names_of_known_labels(rows)
        self._stated: dict[tuple[str, str], LabelRow] = {}
        self._namesakes: Counter[str] = Counter()
        self.joined = Joined()
        self.new: list[tuple[Label, str]] = []
        self.notes: dict[tuple[str, str], str] = {}
        named = {row.reviewer for row in rows} | self._known_as.keys()
        if unknown := renames.keys() - named:
            raise FileError(path, f"it has no labels by '{min(unknown)}' to rename.")

    def carry(self, row: LabelRow, label: SharedLabel) -> None:
        """Take a label that was given in another copy of the store."""
        if twin := self._twin(row, label):
            standing = twin is self._current[row.attempt, twin.reviewer, label.final]
            self.joined.unchanged += standing
            self.joined.outdated += not standing
            self._carry_note(row.attempt, twin.reviewer, label.note)
            return
        name = self._name_here(label.reviewer)
        current = self._current.get((row.attempt, name, label.final))
        if current and current.at not in label.replaces:
            self._check_same_person(row, label, name)
            if current.at >= label.at:
                self.joined.outdated += 1
                return
        if name in self._reviewers_before and not self._vouched_for(label.reviewer):
            self._namesakes[name] += 1
        rubric = label.rubric if "rubric" in label.model_fields_set else row.rubric
        ours = {"attempt": row.attempt, "reviewer": name, "rubric": rubric}
        self._add(row, Label(**dict(label) | ours))
        self._carry_note(row.attempt, name, label.note)

    def give(self, row: LabelRow, default_reviewer: str, *, final: bool) -> None:
        """Take what the person who wrote or edited the row says, as of now."""
        name = self._renames.get(row.reviewer, row.reviewer) or default_reviewer
        if row.note:
            self._set_note(row.attempt, name, row.note)
        if row.label is None:
            return
        first = self._stated.setdefault((row.attempt, name), row)
        if first.label != row.label:
            problem = f"the label is {row.label}, but {first.place} gives the same attempt"
            raise FileError(self._path, f"{problem} {first.label}.", row.place)
        current = self._current.get((row.attempt, name, final))
        if current and current.label == row.label:
            self.joined.unchanged += first is row
            return
        label = Label(
            attempt=row.attempt,
            label=row.label,
            reviewer=name,
            at=self._next_time(row.attempt),
            rubric=row.rubric,
            final=final,
            route="file",
        )
        self._add(row, label)

    def save(self, action: int) -> None:
        for label, transcript in self.new:
            self._store.labels.add(action, label.model_copy(update={"note": None}), transcript)
        for (attempt, name), note in self.notes.items():
            self._store.labels.add_note(action, attempt, name, note)
        self.joined.notes = len(self.notes)

    def warnings(self) -> list[str]:
        """Call once the labels are saved."""
        warnings = [
            f"This store already had labels by {name}, and {count:,} more came under that name. "
            f"If another person gave them: undo, and add {_rename(name, 'NAME')}."
            for name, count in self._namesakes.items()
        ]
        newest = {(label.attempt, label.reviewer): label for label, _ in self.new}
        overruled = {
            label.attempt
            for label in newest.values()
            if label.label not in (Verdict.UNSURE, self._store.labels.verdict(label.attempt))
        }
        if overruled:
            warnings.append(
                f"Reviewers differ on {counted(len(overruled), 'attempt')}. Each counts as its "
                "final label or, with none, as unsure. See `adjudicate agreement`."
            )
        return warnings

    def _add(self, row: LabelRow, label: Label) -> None:
        slot = (label.attempt, label.reviewer, label.final)
        self.joined.changed += slot in self._current
        self.joined.added += slot not in self._current
        self.joined.reviewers[label.reviewer] = self.joined.reviewers.get(label.reviewer, 0) + 1
        given = PastLabel(label.reviewer, label.at, label.label, label.final, undone=False)
        self._current[slot] = given
        self._history[label.attempt].append(given)
        self.new.append((label, row.transcript))

    def _twin(self, row: LabelRow, label: Label) -> PastLabel | None:
        """The very same label, under whichever name. Its time is what identifies it."""
        simultaneous = {
            self._name_here(other.reviewer)
            for other in row.carried
            if other.at == label.at and other.reviewer != label.reviewer
        }
        twins = (
            given
            for given in self._history[row.attempt]
            if (given.at, given.label, given.final) == (label.at, label.label, label.final)
            and not (given.undone or given.reviewer in simultaneous)
        )
        return next(twins, None)

    def _next_time(self, attempt_id: str) -> str:
        """Now, but after every label that the attempt has, so that no two share a time."""
        times = [datetime.fromisoformat(given.at) for given in self._history[attempt_id]]
        after = [
            (at + timedelta(milliseconds=1)).isoformat(timespec="milliseconds") for at in times
        ]
        return max([now(), *after])

    def _names_of_known_labels(self, rows: list[LabelRow]) -> dict[str, set[str]]:
        """For each of the file's reviewers, the names under which we hold labels of theirs."""
        names: defaultdict[str, set[str]] = defaultdict(set)
        for row in rows:
            for label in row.carried:
                names[label.reviewer] |= {
                    given.reviewer
                    for given in self._history[row.attempt]
                    if given.at in (label.at, *label.replaces) and not given.undone
                }
        return dict(names)

    def _name_here(self, name: str) -> str:
        known_as = self._known_as[name]
        return self._renames.get(name) or (min(known_as) if len(known_as) == 1 else name)

    def _vouched_for(self, name: str) -> bool:
        return name in self._renames or len(self._known_as[name]) == 1

    def _check_same_person(self, row: LabelRow, label: Label, name: str) -> None:
        """Two labels under one name, neither given in sight of the other, may be two people's."""
        own_times = (given.at for given in self._history[row.attempt] if given.reviewer == name)
        if label.reviewer in self._renames or label.at in own_times:
            return
        raise FileError(
            self._path,
            f"{one_line(name)} labelled this attempt separately in both copies. If those are two "
            f"people, keep both with {_rename(label.reviewer, 'NAME')}. If they are one, keep "
            f"the newer with {_rename(label.reviewer, name)}.",
            row.place,
        )

    def _carry_note(self, attempt_id: str, name: str, note: str | None) -> None:
        """A note has no time of its own, so of two that differ both are kept."""
        if not note or any(note in old for old in self._exchange.notes(attempt_id, name)):
            return
        ours = self._store.labels.note(attempt_id, name)
        self._set_note(attempt_id, name, note if ours in note else f"{ours}\n{note}")

    def _set_note(self, attempt_id: str, name: str, note: str) -> None:
        if note != self._store.labels.note(attempt_id, name):
            self.notes[attempt_id, name] = note


def _rename(old: str, new: str) -> str:
    return f"--rename {shlex.quote(f'{old}={new}')}"
