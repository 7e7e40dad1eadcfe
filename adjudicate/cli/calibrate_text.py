"""What `calibrate` prints for a person."""

import shlex
from collections.abc import Iterator, Sequence

from adjudicate.analysis.calibration.check import Check
from adjudicate.analysis.calibration.graders import Calibration, Case, GraderScore
from adjudicate.analysis.calibration.sweep import FEWEST_TO_CHOOSE, Proposal, Step, Sweep
from adjudicate.cli import output
from adjudicate.grading.opinions import IMPORTED, Threshold
from adjudicate.text import counted, one_line
from adjudicate.views import calibration_phrases as wording
from adjudicate.views import phrases

_RATES = ("precision", "recall", "false-positive rate")
_USES = {"stop": "Stop signal", "gate": "Report's gate"}
_CASES_SHOWN = 10
_STEPS_SHOWN = 16
_BAR_WIDTH = 16


def print_calibration(calibration: Calibration) -> None:
    whole = [each for each in calibration.graders if not each.name.startswith(IMPORTED)]
    graders = whole or calibration.graders
    output.heading(one_line(calibration.run))
    output.prose(wording.scored_on(calibration))
    output.say()
    _print_rates(graders)
    output.prose("Rates are weighted, with 95% intervals. The counts after them are not.")
    output.say()
    output.table(
        ["grader", "", "true hits", "false hits", "missed", "true passes", "no verdict"],
        (row for grader in graders for row in _matrix(grader)),
    )
    for grader in graders:
        if grader.fixed is not None and grader.broke is not None:
            output.say()
            output.heading(
                f"Against the harness, {grader.name} fixed {len(grader.fixed):,} and broke "
                f"{len(grader.broke):,}."
            )
            _print_cases({"fixed": grader.fixed, "broke": grader.broke})
    if parts := [each for each in calibration.graders if each not in graders]:
        output.say()
        output.heading("The harness's own graders, each on the attempts that it was run on")
        _print_rates(parts)
    if cautions := list(wording.cautions(calibration)):
        output.say()
    for caution in cautions:
        output.prose(caution, "- ", "  ")


def _print_rates(graders: Sequence[GraderScore]) -> None:
    output.table(["grader", *_RATES], ([each.name, *wording.rates(each)] for each in graders))


def _matrix(grader: GraderScore) -> Iterator[list[object]]:
    yield [grader.name, "labelled", *dict(grader.labelled).values()]
    totals = dict(grader.weighted).values()
    if None not in totals:
        yield ["", "weighted", *map(round, totals), None]


def _print_cases(groups: dict[str, list[Case]]) -> None:
    rows = [
        [group, case.id, case.label, case.verdict or "ungraded", case.category]
        for group, cases in groups.items()
        for case in cases[:_CASES_SHOWN]
    ]
    if rows:
        output.table(["", "id", "label", "verdict", "category"], rows)
    if more := sum(map(len, groups.values())) - len(rows):
        output.say(f"And {more:,} more, which --json lists.")


def print_checks(checks: Sequence[Check]) -> None:
    for check in checks:
        fixtures = counted(check.fixtures, "fixture")
        if check.split != "all":
            fixtures += f" of the {check.split} split"
        if check.passed:
            output.prose(f"Passed: {check.grader} is right on {fixtures}, which is all of them.")
        else:
            output.prose(
                f"Failed: on {fixtures}, {check.grader} passes {len(check.missed):,} known bad, "
                f"hits {len(check.false_hits):,} known good, and has no verdict on "
                f"{len(check.no_verdict):,}."
            )
        _print_cases(
            {"missed": check.missed, "false hit": check.false_hits, "no verdict": check.no_verdict}
        )
        if check.unsure:
            output.prose(f"Left out: {counted(check.unsure, 'unsure label')}.")


def print_sweep(sweep: Sweep) -> None:
    sample = f"sample {sweep.sample}" if sweep.sample else "a run with no sample"
    left_out = f" Left out, as unsure or with no score: {sweep.left_out:,}." * bool(sweep.left_out)
    output.prose(
        f"{sweep.run}: {sweep.grader} on the dev split (seed {sweep.split_seed}) of {sample}, "
        f"weighted, from {counted(sweep.failures, 'failure')} and {sweep.oks:,} ok.{left_out}"
    )
    if sweep.steps:
        output.say()
        output.table(["hit if", "precision", "recall", ""], _plot(sweep))
    if sweep.too_few:
        output.say()
        output.prose(
            f"Too few labels to propose a threshold: the dev split needs {FEWEST_TO_CHOOSE} "
            f"failures and {FEWEST_TO_CHOOSE} ok, read in a sample and with scores."
        )
        return
    for use, proposal in sweep.proposals.items():
        output.say()
        _print_proposal(use, proposal)


def _plot(sweep: Sweep) -> Iterator[list[str]]:
    last = len(sweep.steps) - 1
    spread = {round(last * number / (_STEPS_SHOWN - 1)) for number in range(_STEPS_SHOWN)}
    for number, step in enumerate(sweep.steps):
        uses = [use for use, each in sweep.proposals.items() if each.threshold == step.threshold]
        if uses or number in spread:
            yield [*_step(sweep, step), f"< {', '.join(uses)}" if uses else ""]


def _step(sweep: Sweep, step: Step) -> list[str]:
    return [
        Threshold(sweep.grader, step.threshold, sweep.high_is_hit).condition,
        f"{_bar(step.precision)} {step.true_hits:,}/{step.hits:,}",
        f"{_bar(step.recall)} {step.true_hits:,}/{sweep.failures:,}",
    ]


def _bar(share: float) -> str:
    return f"{('█' * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, '·')} {phrases.percent(share)},"


def _print_proposal(use: str, proposal: Proposal) -> None:
    goal = f"{proposal.goal.measure} of {100 * proposal.goal.at_least:g}%"
    if proposal.rule is None or proposal.test is None:
        output.heading(f"{_USES[use]}, for {goal}: none")
        output.prose("No threshold that passes anything reaches this on the dev split.", "  ")
        return
    output.heading(f"{_USES[use]}, for {goal}: {one_line(proposal.rule)}")
    for name, rate in zip(_RATES, wording.rates(proposal.test), strict=True):
        output.say(f"  {name.capitalize()} on the test split: {rate}")
    if unscored := proposal.test.read.no_verdict:
        output.prose(f"With no score, and counted both ways: {counted(unscored, 'read')}.", "  ")
    if not proposal.shown:
        output.prose("The test labels do not show the goal met: the lower limit is under it.", "  ")
    rule = shlex.quote(proposal.rule)
    output.say(f"  Apply it: adjudicate regrade --name {use} --threshold {rule}")
