"""The runs in a store."""

import builtins
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from adjudicate.errors import UserError
from adjudicate.model.question import Restated
from adjudicate.model.run import RunName
from adjudicate.project.arguments import PathName
from adjudicate.project.connections import Connections
from adjudicate.store import Store

if TYPE_CHECKING:
    from adjudicate.analysis.runs import ListedRun, RatedRun


class Runs:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def list(self) -> list["RatedRun"]:
        """Every run, in the order imported, with the rates that `trend` gives."""
        from adjudicate.analysis.runs import rated_runs

        if not self._connections.path.exists():
            return []
        with self._connections.store() as store:
            return rated_runs(store)

    def names(self) -> Sequence[str]:
        """Just their names, which is quicker."""
        if not self._connections.path.exists():
            return []
        with self._connections.store() as store:
            return store.runs.names()

    def imported_from(self, path: PathName) -> str | None:
        """The name of the run that this file or folder gave, if it has not changed since."""
        from adjudicate.project.import_files import run_from

        if not self._connections.path.exists():
            return None
        with self._connections.store() as store:
            run = run_from(store, Path(path).expanduser())
        return run.name if run else None

    def matching(self, *runs: RunName, dates: str | None = None) -> Sequence[str]:
        """The names of the runs that these names, globs and dates choose. None means all."""
        from adjudicate.analysis.windows.choosing import find_runs

        with self._connections.store() as store:
            return [*dict.fromkeys(run.name for run in find_runs(store, runs or ["*"], dates))]

    def get(self, run: RunName = None) -> "ListedRun":
        """One run, without its rates."""
        from adjudicate.analysis.runs import ListedRun

        with self._connections.store() as store:
            return ListedRun.of(store, store.runs.find(run))

    def rename(self, run: RunName, name: str) -> "ListedRun":
        """Give a run another name."""
        with self._connections.store() as store:
            store.runs.rename(store.runs.find(run), name)
        return self.get(name)

    def declare(self, run: RunName, facts: Mapping[str, str]) -> "ListedRun":
        """Add to a run's fingerprint what its file does not record.

        Keys that begin with `target` describe the target. An empty value removes a key.
        """
        with self._connections.store() as store, store.transaction():
            found = store.runs.find(run)
            declared = found.declared | {key: str(value) for key, value in facts.items()}
            store.runs.declare(found, {key: value for key, value in declared.items() if value})
        return self.get(found)

    def question(
        self, runs: RunName | Sequence[RunName], text: str, *, same: bool | None = None
    ) -> builtins.list[Restated]:
        """State what counts as a failure in a run, or in several. A name may be a glob.

        Runs with the same question share labels and rulings. A run that had neither a question
        nor a rubric keeps its labels, and any other starts afresh, unless `same` says otherwise.
        """
        from adjudicate.analysis.questions import keeping_labels
        from adjudicate.analysis.windows.choosing import find_runs

        named = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
        with self._connections.store() as store, store.transaction():
            found = {run.id: run for run in find_runs(store, named)}.values()
            had = [store.verdicts(run.snapshot).labelled for run in found]
            for run, labelled in zip(found, had, strict=True):
                if same is False and labelled and run.question.stated(text) == run.question:
                    raise UserError(
                        f"{run.name} asks this already, and its labels answer these words. To "
                        "start afresh, word the question differently."
                    )
            with keeping_labels(store, [*found]) if same is None else nullcontext():
                for run in found:
                    store.questions.replace(run, run.question.stated(text), same=same)
            return [restated(store, run.id, was) for run, was in zip(found, had, strict=True)]

    def remove(self, run: RunName) -> "ListedRun":
        """Remove a run with its transcripts, samples and regrades, and return what it was.

        Its labels and merges stay, and apply again if you import the same file.
        """
        removed = self.get(run)
        with self._connections.store() as store:
            store.snapshots.remove_run(removed.id)
        return removed


def restated(store: Store, run_id: int, labelled_before: Mapping[str, object]) -> Restated:
    run = store.runs.get(run_id)
    labelled = store.verdicts(run.snapshot).labelled
    return Restated(
        run=run.name,
        question=run.question.text,
        labelled=len(labelled),
        left_behind=len(labelled_before.keys() - labelled.keys()),
    )
