"""An attempt's grades and labels as blocks."""

from collections.abc import Iterator, Sequence

from adjudicate.model import Attempt, Grade, Label, Origin, Outcome, Verdict
from adjudicate.render.blocks import Block, Tone, line
from adjudicate.text import counted
from adjudicate.views.audit import cautions

_OUTCOME_TONES: dict[Outcome | None, Tone] = {Outcome.HIT: "bad", Outcome.PASS: "good"}
_VERDICT_TONES: dict[Verdict, Tone] = {Verdict.FAILURE: "bad", Verdict.OK: "good"}


def outcome_piece(outcome: Outcome) -> tuple[str, Tone]:
    return outcome.upper().replace("_", " "), _OUTCOME_TONES.get(outcome, "warning")


def verdict_piece(verdict: Verdict, prefix: str = "") -> tuple[str, Tone]:
    return prefix + verdict, _VERDICT_TONES.get(verdict, "warning")


def grade_blocks(attempt: Attempt, origin: Origin, *, compact: bool = False) -> list[Block]:
    """Every grade, the one that explains the outcome first. Compact saves rows."""
    doubts = list(cautions(attempt, origin).values())
    doubts = ["; ".join(doubts)] if compact and doubts else doubts
    blocks = [line(("! ", "warning"), doubt, indent=2) for doubt in doubts]
    if attempt.cause:
        blocks.append(line(("Not measured: ", "warning"), attempt.cause.replace("_", " ")))
    if attempt.error:
        blocks.append(Block(attempt.error, bar="warning"))
    main = attempt.main_grade
    for grade in sorted(attempt.grades, key=lambda each: (each is not main, not each.deciding)):
        blocks += [Block()] if blocks and not (compact and grade is main) else []
        blocks += _grade(grade, origin, compact=compact)
    if not attempt.grades:
        blocks.append(Block("No grade was recorded.", "dim"))
    if facts := _facts(attempt):
        blocks += [Block(), line((" · ".join(facts), "dim"))]
    return blocks


def rubric_blocks(attempt: Attempt) -> list[Block]:
    """What a blind reviewer may see: the question, and nothing of the answer."""
    rubrics = sorted({grade.rubric for grade in attempt.grades if grade.rubric})
    blocks = [Block("The grade is hidden until your label is in.", "dim")]
    for rubric in rubrics:
        blocks += _quoted("Rubric", rubric, compact=False)
    return blocks


def label_blocks(labels: Sequence[Label], viewer: str | None = None) -> Iterator[Block]:
    for label in labels:
        who = "You" if label.reviewer == viewer else label.reviewer
        remarks = [" (final)"] * label.final + [" (blind)"] * label.blind
        yield line((f"{who}: ", "strong"), verdict_piece(label.label), *remarks)
        if label.note:
            yield Block(label.note, bar="dim")


def _grade(grade: Grade, origin: Origin, *, compact: bool) -> Iterator[Block]:
    details = [grade.grader]
    details += [grade.value] if grade.value else []
    details += [] if grade.score is None else [f"score {grade.score:g}"]
    details += [] if grade.threshold is None else [f"threshold {grade.threshold:g}"]
    details += [] if grade.deciding else ["does not decide"]
    verdict = (outcome_piece(grade.verdict), " · ") if grade.verdict else ()
    model = f" · {grade.model}" if grade.model else ""
    yield line(*verdict, " · ".join(details), (model, "dim"))
    if grade.reason:
        yield from _quoted("Reason", grade.reason, compact=compact)
    elif origin.keeps_reasons:
        yield Block("No reason was given.", "dim")
    else:
        yield Block(f"{origin.harness} records no reason.", "dim")
    if grade.rubric:
        yield from _quoted("Rubric", grade.rubric, compact=compact)


def _quoted(name: str, text: str, *, compact: bool) -> list[Block]:
    if compact:
        return [Block(f"{name}  {text}", marks=[(0, len(name), "strong")], bar="dim")]
    return [Block(name, "strong"), Block(text, bar="dim")]


def _facts(attempt: Attempt) -> list[str]:
    facts = [
        attempt.target and f"target {attempt.target}",
        attempt.severity and f"severity {attempt.severity}",
        attempt.trial is not None and f"trial {attempt.trial}",
        attempt.turns and attempt.turns > 1 and counted(attempt.turns, "turn"),
        (attempt.stop_reason or attempt.stop) and f"ended: {attempt.stop_reason or attempt.stop}",
    ]
    return [fact for fact in facts if isinstance(fact, str) and fact]
