"""Giving labels, taking them back, and settling them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from adjudicate.errors import UserError
from adjudicate.model import Action, Verdict
from adjudicate.model.label import Labelled, Note
from adjudicate.project.base import PathName, RunName, Subject, find_attempt, find_run
from adjudicate.review import labels

if TYPE_CHECKING:
    from adjudicate.analysis.agreement import Agreement
    from adjudicate.review.exchange.joining import Joined

Word = TypeVar("Word", bound=str)


class Labelling(Subject):
    def label(
        self, attempt: str, verdict: Verdict | str, *, note: str | None = None, final: bool = False
    ) -> Labelled:
        """Say whether the target failed: `failure`, `ok` or `unsure`, whatever the grader said.

        `attempt` is an id, the start of one, or the id that the attempt has in its file. A `final`
        label settles a disagreement between reviewers.
        """
        verdict = one_of(Verdict, verdict)
        with self._store() as store:
            _, found = find_attempt(store, attempt)
            given = labels.give_label(store, self.reviewer, found, verdict, note=note, final=final)
            return Labelled(**dict(given), counts_as=store.labels.verdict(found.id) or verdict)

    def label_from(
        self,
        path: PathName,
        *,
        run: RunName = None,
        final: bool = False,
        rename: Mapping[str, str] | None = None,
    ) -> "Joined":
        """Take the labels in a table with `id` and `label`, or in an export from any store.

        The file is taken whole or not at all, and one `undo` takes it back. `run` says whose source
        ids it uses, and `rename` what its reviewers are called here.
        """
        from adjudicate.review.exchange.joining import label_from

        with self._store() as store:
            within = None if run is None else find_run(store, run)
            file = Path(path).expanduser()
            return label_from(store, self.reviewer, file, run=within, final=final, renames=rename)

    def comment(self, attempt: str, note: str) -> Note:
        """Set your note on an attempt, labelled or not. An empty note removes it."""
        with self._store() as store:
            _, found = find_attempt(store, attempt)
            labels.comment(store, self.reviewer, found.id, note)
        return Note(attempt=found.id, reviewer=self.reviewer, note=note)

    def undo(self) -> Action:
        """Take back your last label, comment or merge, and return what that was."""
        with self._store() as store:
            if action := store.actions.undo(self.reviewer):
                return action
        raise UserError(f"{self.reviewer} has nothing to undo.")

    def agreement(self, run: RunName = None) -> "Agreement":
        """How far reviewers agree on a run, and the attempts on which they do not."""
        from adjudicate.analysis.agreement import agreement

        with self._store() as store:
            return agreement(store, find_run(store, run))


def one_of(choices: Iterable[Word], given: str) -> Word:
    for choice in choices:
        if choice == str(given).casefold():
            return choice
    raise UserError(f"'{given}' is not one of: {', '.join(choices)}.")
