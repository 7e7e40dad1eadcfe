"""Regrades in words."""

from adjudicate.grading.regrade import HARNESS, GradingPlan
from adjudicate.grading.standing import Regrades, Standing
from adjudicate.render.document import Document, Paragraph, Remark, Table
from adjudicate.store.grades import Flips
from adjudicate.text import counted
from adjudicate.views import phrases

__all__ = ["GradingPlan", "flips", "planned", "regraded"]

_COUNTS = ("hits", "passes", "not_measured", "ungraded", "new_hits", "new_passes")


def planned(plan: GradingPlan) -> Document:
    if plan.endpoint and plan.pending:
        key = f"the key in {plan.key_variable}" if plan.key_variable else "no key"
        calls = f"{counted(plan.pending, 'call')} to {plan.model} at {plan.endpoint}, with {key}"
        yield Remark(f"{plan.name}: {calls}. Each sends a whole transcript.")
    elif plan.kind == "file":
        yield Remark(f"{plan.name}: {counted(plan.pending, 'new grade')} to load.")
    else:
        yield Remark(f"{plan.name}: {counted(plan.pending, 'grade')} to make.")


def regraded(result: Regrades) -> Document:
    if result.dry_run:
        return
    if not result.graders:
        yield Remark(f"{result.run} has no regrades. See: adjudicate regrade --help")
        return
    yield Table(
        ["grader", "kind", *(name.replace("_", " ") for name in _COUNTS)],
        [
            [each.name, each.definition["kind"], *(getattr(each, name) for name in _COUNTS)]
            for each in result.graders
        ],
    )
    for each in result.graders:
        if result.name in (None, each.name):
            yield from _faults(each)
        if each.decides:
            yield from _deciding(each, result)
    yield Paragraph(
        f"{result.decided_by or 'The harness'} decides: {counted(result.hits, 'hit')}, "
        f"{counted(result.passes, 'pass')}, {result.not_measured:,} not measured."
    )


def flips(name: str, repeats: Flips) -> str:
    return (
        f"{name} flipped on {repeats.flipped:,} of {counted(repeats.repeated, 'attempt')} graded "
        f"more than once ({phrases.percent(repeats.flipped / repeats.repeated)})."
    )


def _faults(grader: Standing) -> Document:
    if causes := grader.not_measured_by_cause:
        yield Paragraph(f"Not measured by {grader.name}: {phrases.causes(causes)}.")
    if grader.flips.repeated:
        yield Paragraph(flips(grader.name, grader.flips))


def _deciding(grader: Standing, result: Regrades) -> Document:
    if grader.ungraded:
        attempts = counted(result.hits + result.passes + result.not_measured, "attempt")
        yield Remark(
            f"{grader.name} decides, but has not graded {grader.ungraded:,} of {attempts}, which "
            "now count as not measured. Attempts picked by a sample or by their labels do not "
            "stand for the run, so estimate nothing from them: grade the rest with --on all, or "
            f"go back with --decide {HARNESS}.",
            warning=True,
        )
    if not result.sampled:
        yield Remark("No sample is drawn on these outcomes yet. Draw one with: adjudicate sample")
