"""One attempt as plain text, for `show`, a pager, the clipboard or a file."""

from collections.abc import Sequence

from adjudicate.model import Attempt, Label, Run
from adjudicate.render.blocks import Block, line, plain_text
from adjudicate.views.grades import grade_blocks, label_blocks, rubric_blocks
from adjudicate.views.transcript import transcript_blocks


def attempt_text(
    run: Run, attempt: Attempt, labels: Sequence[Label] = (), *, blind: bool = False
) -> str:
    outcome = None if blind else attempt.outcome
    heading = [attempt.id, run.name, outcome, attempt.category, attempt.strategy]
    blocks = [line(" · ".join(filter(None, heading))), Block()]
    blocks += transcript_blocks(
        attempt.messages, graded=attempt.graded_index, blind=blind, decode=True
    )
    for number, branch in enumerate(attempt.branches, 1):
        blocks += _section(f"Branch {number} of {len(attempt.branches)}: {branch.kind}")
        blocks += transcript_blocks(branch.messages, blind=blind, decode=True)
    blocks += _section("Grades")
    blocks += rubric_blocks(attempt) if blind else grade_blocks(attempt, run.origin)
    if labels:
        blocks += [*_section("Labels"), *label_blocks(labels)]
    return plain_text(blocks)


def _section(title: str) -> list[Block]:
    return [Block(), line(f"── {title} ──"), Block()]
