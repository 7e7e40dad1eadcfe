"""Proposed thresholds in words."""

import shlex
from collections.abc import Iterator

from adjudicate.analysis.calibration.sweep import FEWEST_TO_CHOOSE, Proposal, Sweep
from adjudicate.render.document import Command, Document, Facts, Heading, Paragraph, Table, Value
from adjudicate.text import counted
from adjudicate.views import phrases
from adjudicate.views.calibration.scores import RATES, of_sample, rates, tuning

_USES = {"stop": "Stop signal", "gate": "Report's gate"}
_STEPS_SHOWN = 16
_BAR_WIDTH = 16


def swept(sweep: Sweep) -> Document:
    left_out = f" Left out, as unsure or with no score: {sweep.left_out:,}." * bool(sweep.left_out)
    yield Paragraph(
        f"{sweep.run}: {sweep.grader} on the dev split (seed {sweep.split_seed}) of "
        f"{of_sample(sweep.sample)}, weighted, from {counted(sweep.failures, 'failure')} and "
        f"{sweep.oks:,} ok.{left_out}"
    )
    if sweep.steps:
        yield Table(["hit if", "precision", "recall", ""], list(_plot(sweep)))
    if sweep.too_few:
        yield Paragraph(
            f"Too few labels to propose a threshold: the dev split needs {FEWEST_TO_CHOOSE} "
            f"failures and {FEWEST_TO_CHOOSE} ok, read in a sample and with scores."
        )
    else:
        for use, proposal in sweep.proposals.items():
            yield from _proposal(use, proposal)


def _plot(sweep: Sweep) -> Iterator[list[Value]]:
    last = len(sweep.steps) - 1
    spread = {round(last * number / (_STEPS_SHOWN - 1)) for number in range(_STEPS_SHOWN)}
    for number, step in enumerate(sweep.steps):
        uses = [use for use, each in sweep.proposals.items() if each.threshold == step.threshold]
        if uses or number in spread:
            yield [
                sweep.rule_at(step.threshold).condition,
                f"{_bar(step.precision)} {step.true_hits:,}/{step.hits:,}",
                f"{_bar(step.recall)} {step.true_hits:,}/{sweep.failures:,}",
                f"< {', '.join(uses)}" if uses else "",
            ]


def _bar(share: float) -> str:
    return f"{('█' * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, '·')} {phrases.percent(share)},"


def _proposal(use: str, proposal: Proposal) -> Document:
    goal = f"{proposal.goal.measure} of {100 * proposal.goal.at_least:g}%"
    yield Heading(2, f"{_USES[use]}, for {goal}: {proposal.rule or 'none'}")
    if proposal.rule is None or proposal.test is None:
        yield Paragraph("No threshold that passes anything reaches this on the dev split.")
        return
    names = (f"{name.capitalize()} on the test split" for name in RATES)
    yield Facts(dict(zip(names, rates(proposal.test), strict=True)))
    if unscored := proposal.test.read.no_verdict:
        yield Paragraph(f"With no score, and counted both ways: {counted(unscored, 'read')}.")
    if proposal.test.tuned_on:
        yield Paragraph(tuning("the grader", proposal.test.tuned_on))
    if not proposal.shown:
        yield Paragraph("The test labels do not show the goal met: the lower limit is under it.")
    yield Command(f"adjudicate regrade --name {use} --threshold {shlex.quote(proposal.rule)}")
