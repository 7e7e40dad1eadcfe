"""Further graders, and how good each is."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from adjudicate.model.split import DEFAULT_SEED, Scope, Split
from adjudicate.project.base import PathName, RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.calibration.check import FixtureCheck
    from adjudicate.analysis.calibration.graders import Calibration
    from adjudicate.analysis.calibration.sweep import Sweep
    from adjudicate.grading.regrade import GradingPlan
    from adjudicate.grading.standing import Regrades


class Grading(Subject):
    def regrade(
        self,
        run: RunName = None,
        *,
        checks: PathName | None = None,
        rubric: PathName | None = None,
        command: str | None = None,
        threshold: str | None = None,
        from_: PathName | None = None,
        name: str | None = None,
        on: Scope | None = None,
        endpoint: str | None = None,
        model: str | None = None,
        param: Mapping[str, Any] | None = None,
        key_env: str | None = None,
        concurrency: int | None = None,
        timeout: float | None = None,
        repeat: int | None = None,
        retry: bool = False,
        dry_run: bool = False,
        decide: str | None = None,
        confirm: "Callable[[GradingPlan], bool] | None" = None,
        notify: Callable[[str], None] = lambda _: None,
    ) -> "Regrades":
        """Grade stored attempts with another grader, and return all of the run's regrades.

        Give at most one grader: `checks`, `rubric` (with `endpoint` and `model`), `command`,
        `threshold` or `from_`. The other options are those of the command. Grades are saved as
        they come, so the same call takes up where an error or an interrupt left off.

        `confirm` is shown what is about to be done. If it returns False, or with `dry_run`,
        nothing changes. `notify` is told of long waits, perhaps from another thread.
        """
        from adjudicate.grading import regrade
        from adjudicate.grading.options import RegradeOptions
        from adjudicate.grading.standing import regrades

        options = RegradeOptions(
            *(checks, rubric, command, threshold, from_, name, on, endpoint, model, param, key_env),
            *(concurrency, timeout, repeat, retry, dry_run, notify),
        )
        with self._store() as store:
            found = find_run(store, run)
            if decide not in (None, regrade.HARNESS, options.name):
                regrade.find_grader(store, found, str(decide))
            job = options.job(store, found)
            plan = job.plan() if job else None
            if job and plan:
                if (confirm and not confirm(plan)) or dry_run:
                    return regrades(store, found, plan, dry_run=True)
                with self._home.progress("Grading", plan.pending) as advance:
                    job.work(plan, advance)
            if decide:
                regrade.decide(store, found, decide)
            return regrades(store, store.runs.get(found.id), plan)

    def calibrate(
        self,
        run: RunName = None,
        *,
        graders: Sequence[str] = (),
        split: Split | None = None,
        split_seed: int = DEFAULT_SEED,
        sample: int | None = None,
    ) -> "Calibration":
        """Score the named graders, or all of them, against the same labels.

        The default `split` is `test` if a regrade may have been tuned on the labels, and otherwise
        `all`. `sample` is the number of the sample to weight by, if not the current one.
        """
        from adjudicate.analysis.calibration.graders import calibrate

        with self._store() as store:
            return calibrate(store, find_run(store, run), graders, split, split_seed, sample)

    def sweep(
        self,
        run: RunName = None,
        *,
        grader: str,
        stop: str = "recall=0.9",
        gate: str = "precision=0.9",
        split_seed: int = DEFAULT_SEED,
        sample: int | None = None,
    ) -> "Sweep":
        """Propose thresholds on a grader's raw scores, as `calibrate --sweep` does.

        `stop` is the goal for an attacker loop's stop signal, and `gate` for a report. Each
        threshold is chosen on the dev split and scored on the test split.
        """
        from adjudicate.analysis.calibration.sweep import ThresholdGoal, sweep

        goals = {"stop": ThresholdGoal.parse(stop), "gate": ThresholdGoal.parse(gate)}
        with self._store() as store:
            return sweep(store, find_run(store, run), grader, goals, split_seed, sample)

    def check(
        self,
        run: RunName = None,
        *,
        graders: Sequence[str] = (),
        split: Split = "all",
        split_seed: int = DEFAULT_SEED,
    ) -> "list[FixtureCheck]":
        """Test each grader, by default the newest, on every label, as `calibrate --check` does."""
        from adjudicate.analysis.calibration.check import check

        with self._store() as store:
            return check(store, find_run(store, run), graders, split, split_seed)
