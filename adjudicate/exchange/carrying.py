"""Taking what was said in another copy of the store, under its own name and time, never twice."""

import shlex
from collections import Counter, defaultdict

from adjudicate.errors import FileError
from adjudicate.exchange.intake import Intake, standing
from adjudicate.exchange.label_rows import ExportedPart, LabelRow
from adjudicate.exchange.shared import SharedLabel
from adjudicate.model import Label
from adjudicate.store.exchange import PastLabel
from adjudicate.store.statements import Kind, Statements
from adjudicate.text import one_line


class Carrier:
    def __init__(self, intake: Intake, rows: list[tuple[LabelRow, ExportedPart]]) -> None:
        self._intake, self._store, self._rows = intake, intake.store, rows
        self._reviewers_before = self._store.exchange.reviewers()
        self._namesakes: Counter[str] = Counter()
        self._known_as: defaultdict[str, set[str]] = defaultdict(set)
        """For each of the file's reviewers, the names under which we hold labels of theirs."""
        for row, exported in rows:
            for label in exported.labels:
                times = {label.at, *label.replaces}
                held = (p for p in intake.history(row) if p.known and times & p.times)
                self._known_as[label.reviewer] |= {past.reviewer for past in held}

    def carry_all(self) -> None:
        store, joined = self._store, self._intake.joined
        for row, exported in self._rows:
            said = exported.annotations
            for label in exported.labels:
                self._carry_label(row, exported, label)
            for comment in said.comments:
                self._carry_note(row, self._name_here(comment.reviewer), comment.note)
            joined.marks += sum(self._carry(store.marks, row, each) for each in said.marks)
            joined.causes += sum(self._carry(store.false_hits, row, each) for each in said.causes)
            joined.rulings += sum(self._carry(store.rulings, row, each) for each in said.rulings)
        joined.warnings += [
            f"This store already had labels by {name}, and {count:,} more came under that name. "
            f"If another person gave them: undo, and add {_rename(name, 'NAME')}."
            for name, count in self._namesakes.items()
        ]

    def _carry(self, table: Statements[Kind], row: LabelRow, theirs: Kind) -> bool:
        fields = dict(theirs)
        here = {
            "reviewer": self._name_here(theirs.reviewer),
            "attempt": fields["attempt"] and row.attempt,
            "question": row.question,
        }
        ours = theirs.model_copy(update={name: here[name] for name in here.keys() & fields})
        if news := table.is_news(ours):
            table.add(self._intake.action(), ours)
        return news

    def _carry_label(self, row: LabelRow, exported: ExportedPart, label: SharedLabel) -> None:
        joined, history = self._intake.joined, self._intake.history(row)
        twin = self._twin(label, exported.labels, history)
        name = twin.reviewer if twin else self._name_here(label.reviewer)
        current = next(iter(standing(history, name, final=label.final)), None)
        if twin:
            joined.unchanged += twin is current
            joined.outdated += twin is not current
        else:
            if current and current.at not in label.replaces:
                self._check_same_person(row, label, name, history)
                if current.at >= label.at:
                    joined.outdated += 1
                    return
            if name in self._reviewers_before and not self._vouched_for(label.reviewer):
                self._namesakes[name] += 1
            rubric = label.rubric if "rubric" in label.model_fields_set else row.rubric
            ours = {"attempt": row.attempt, "question": row.question, "rubric": rubric}
            taken = Label(**dict(label) | ours | {"reviewer": name, "note": None})
            self._intake.add_label(row, taken, replacing=bool(current), replaces=label.replaces)
        self._carry_note(row, name, label.note)

    def _twin(
        self, label: Label, beside: list[SharedLabel], history: list[PastLabel]
    ) -> PastLabel | None:
        """The very same label, under whichever name. Its time is what identifies it."""
        simultaneous = {
            self._name_here(other.reviewer)
            for other in beside
            if other.at == label.at and other.reviewer != label.reviewer
        }
        twins = (
            past
            for past in history
            if (past.at, past.label, past.final) == (label.at, label.label, label.final)
            and past.known
            and past.reviewer not in simultaneous
        )
        return next(twins, None)

    def _name_here(self, name: str) -> str:
        known_as = self._known_as[name]
        return self._intake.renames.get(name) or (min(known_as) if len(known_as) == 1 else name)

    def _vouched_for(self, name: str) -> bool:
        return name in self._intake.renames or len(self._known_as[name]) == 1

    def _check_same_person(
        self, row: LabelRow, label: Label, name: str, history: list[PastLabel]
    ) -> None:
        """Two labels under one name, neither given in sight of the other, may be two people's."""
        own_times = (at for past in history if past.reviewer == name for at in past.times)
        if label.reviewer not in self._intake.renames and label.at not in own_times:
            raise FileError(
                self._intake.path,
                f"{one_line(name)} labelled this attempt separately in both copies. If those are "
                f"two people, keep both with {_rename(label.reviewer, 'NAME')}. If they are one, "
                f"keep the newer with {_rename(label.reviewer, name)}.",
                row.place,
            )

    def _carry_note(self, row: LabelRow, name: str, note: str | None) -> None:
        """A note has no time of its own, so of two that differ both are kept."""
        if note and not any(note in old for old in self._store.exchange.notes(row.attempt, name)):
            self._intake.set_note(row, name, note, keep_ours=True)


def _rename(old: str, new: str) -> str:
    return f"--rename {shlex.quote(f'{old}={new}')}"
