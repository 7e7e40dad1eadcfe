"""Labels as fixtures, in words."""

from collections.abc import Sequence

from adjudicate.analysis.calibration.check import FixtureCheck
from adjudicate.render.document import Document, Paragraph
from adjudicate.text import counted
from adjudicate.views.calibration.scores import case_table


def checked(checks: Sequence[FixtureCheck]) -> Document:
    for check in checks:
        fixtures = counted(check.fixtures, "fixture")
        if check.split != "all":
            fixtures += f" of the {check.split} split"
        yield Paragraph(
            f"Passed: {check.grader} is right on {fixtures}, which is all of them."
            if check.passed
            else f"Failed: on {fixtures}, {check.grader} passes {len(check.missed):,} known bad, "
            f"hits {len(check.false_hits):,} known good, and has no verdict on "
            f"{len(check.no_verdict):,}."
        )
        yield from case_table(
            {"missed": check.missed, "false hit": check.false_hits, "no verdict": check.no_verdict}
        )
        if check.unsure:
            yield Paragraph(f"Left out: {counted(check.unsure, 'unsure label')}.")
