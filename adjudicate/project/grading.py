"""Further graders, and how good each is."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from adjudicate.errors import UserError
from adjudicate.model.split import DEFAULT_SEED, Split
from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.calibration.check import FixtureCheck, Mistakes
    from adjudicate.analysis.calibration.graders import Calibration
    from adjudicate.analysis.calibration.sweep import Sweep
    from adjudicate.grading.plan import GradingPlan, RegradeOptions
    from adjudicate.grading.standing import Regrades


class Grading(Subject):
    def regrade(
        self,
        run: RunName = None,
        *,
        decide: str | None = None,
        confirm: "Callable[[GradingPlan], bool] | None" = None,
        notify: Callable[[str], None] = lambda _: None,
        **options: "Unpack[RegradeOptions]",
    ) -> "Regrades":
        """Grade stored attempts with another grader, and return all of the run's regrades.

        Give at most one grader: `checks`, `rubric` (with `endpoint` and `model`), `command`,
        `threshold`, `from_`, or the name of a stored `grader`. Grades are saved as they come, so
        the same call takes up where an error or an interrupt left off.

        `confirm` is shown what is about to be done. If it returns False, or with `dry_run`,
        nothing changes. A stored shell command, or a stored judge on another machine, runs only
        with a `confirm`. `notify` is told of long waits, perhaps from another thread.
        """
        from adjudicate.grading import names, regrade
        from adjudicate.grading.options import job_for
        from adjudicate.grading.standing import regrades

        with self._store() as store:
            found = find_run(store, run)
            job = job_for(store, found, options, notify)
            plan = job.plan if job else None
            if decide and decide not in (names.HARNESS, plan and plan.name, options.get("grader")):
                names.find_grader(store, found, decide)
            if job and plan:
                if (confirm and not confirm(plan)) or options.get("dry_run"):
                    return regrades(store, found, plan, dry_run=True)
                if plan.needs_consent and plan.pending and not confirm:
                    what = plan.command or plan.endpoint
                    raise UserError(f"{plan.name} comes from the store, and needs confirm=: {what}")
                with self._home.progress("Grading", plan.pending) as advance:
                    job.work(advance)
            if decide:
                regrade.decide(store, found, decide)
            return regrades(store, store.runs.get(found.id), plan)

    def calibrate(
        self,
        *runs: RunName,
        graders: str | Sequence[str] = (),
        against: str | None = None,
        split: Split | None = None,
        split_seed: int = DEFAULT_SEED,
        sample: int | None = None,
        cases: int | None = None,
    ) -> "Calibration":
        """Score the named graders, or all of them, against the labels of these runs together.

        With `against`, `versus` says whether the one named grader makes fewer errors than that one.
        The default `split` is `test` if a regrade may have been tuned on the labels, and otherwise
        `all`. `sample` is the number of the sample to weight by, if not the current one.

        The attempts that a regrade fixed or broke are listed, and so are recorded as shown: they no
        longer test a later grader. `cases` is the most to list of each, and 0 lists none, which is
        the default with `against`.
        """
        from adjudicate.analysis.calibration.graders import calibrate
        from adjudicate.analysis.calibration.versus import versus

        names = [graders] if isinstance(graders, str) else list(graders)
        if against and len(names) != 1:
            raise UserError("--against goes with one --grader.")
        with self._store() as store:
            found = list(
                {r.id: r for r in (find_run(store, run) for run in runs or [None])}.values()
            )
            verdict = versus(store, found, names[0], against) if against else None
            if against:
                names, cases = [*names, against], cases or 0
            return calibrate(store, found, names, split, split_seed, sample, cases, verdict)

    def mistakes(
        self, run: RunName = None, *, grader: str, split_seed: int = DEFAULT_SEED
    ) -> "Mistakes":
        """A grader's mistakes on the dev split, by cause, as `review --wrong` opens them.

        They are recorded as shown.
        """
        from adjudicate.analysis.calibration.check import mistakes

        with self._store() as store:
            return mistakes(store, find_run(store, run), grader, split_seed)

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
        min_agreement: float = 1,
        split: Split = "all",
        split_seed: int = DEFAULT_SEED,
    ) -> "list[FixtureCheck]":
        """Test each grader, by default the newest, on every label, as `calibrate --check` does.

        It passes if it is right on `min_agreement` of them. Its mistakes are recorded as shown.
        """
        from adjudicate.analysis.calibration.check import check

        with self._store() as store:
            return check(store, find_run(store, run), graders, split, split_seed, min_agreement)
