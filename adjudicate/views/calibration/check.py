"""Labels as fixtures, in words."""

from collections.abc import Sequence

from adjudicate.analysis.calibration.check import FixtureCheck
from adjudicate.render.document import Document, Paragraph
from adjudicate.text import counted
from adjudicate.views.calibration.scores import case_table, tuning
from adjudicate.views.phrases import percent


def checked(checks: Sequence[FixtureCheck]) -> Document:
    for check in checks:
        fixtures = counted(check.fixtures, "fixture")
        if check.split != "all":
            fixtures += f" of the {check.split} split"
        wrong = (
            f"passes {len(check.missed):,} known bad, hits {len(check.false_hits):,} known good, "
            f"and has no verdict on {len(check.no_verdict):,}"
        )
        if check.agreement == 1:
            finding = f"{check.grader} is right on {fixtures}, which is all of them."
        else:
            right = f"{percent(check.agreement, 1)} right, where {100 * check.min_agreement:g}%"
            finding = f"on {fixtures}, {check.grader} {wrong}. That is {right} is needed."
        yield Paragraph(f"{'Passed' if check.passed else 'Failed'}: {finding}", lead=True)
        yield from case_table(
            {"missed": check.missed, "false hit": check.false_hits, "no verdict": check.no_verdict}
        )
        if check.tuned_on:
            yield Paragraph(tuning(check.grader, check.tuned_on))
        if check.unsure:
            yield Paragraph(f"Left out: {counted(check.unsure, 'unsure label')}.")
