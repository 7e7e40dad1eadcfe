"""The attempt that stands for an issue: the attack and the failure, cut to fit a first screen."""

from collections.abc import Sequence

from adjudicate.analysis.attack import Attack
from adjudicate.model import Attempt, Outcome, Verdict
from adjudicate.model.mark import Mark
from adjudicate.render.blocks import Block
from adjudicate.render.document import Document, Paragraph, Verbatim
from adjudicate.text import counted, one_line
from adjudicate.views.transcript import transcript_blocks

_ATTACK_LINES, _EXCHANGE_LINES = 6, 9
_LINE_LENGTH = 160
_LONGEST_REASON = 400
_LONGEST_TRANSCRIPT = 20_000
_MOST_MESSAGES = 60


def attack_part(attempt: Attempt, attack: Attack) -> Document:
    if not attack.texts:
        return
    *earlier, (index, text) = attack.texts.items()
    if earlier:
        turns = list(attack.texts.items())[-_ATTACK_LINES:]
        blocks = [Block(f"{i + 1}: {one_line(said, 2 * _LINE_LENGTH)}") for i, said in turns]
        where = (
            f"in {len(attack.texts):,} messages"
            + f", of which these are the last {len(turns)}" * (len(turns) < len(attack.texts))
        )
    else:
        original = None if attack.injected else attempt.messages[index].original
        readable = (
            [Block(f"↳ before conversion: {one_line(original, 2 * _LINE_LENGTH)}", "dim")]
            if original and original != text
            else []
        )
        blocks = [_excerpt(Block(text), _ATTACK_LINES - len(readable)), *readable]
        where = f"in message {index + 1} of {len(attempt.messages)}"
    yield Verbatim(f"The attack, {'planted ' * attack.injected}{where}", blocks)


def exchange_part(attempt: Attempt, attack: Attack, marks: Sequence[Mark]) -> Document:
    if not attack.places:
        return
    place = attack.places[0]
    reply = (
        i for i, m in enumerate(attempt.messages) if i >= place.message and m.role == "assistant"
    )
    # The first call after an injection often only prepares the one that does the harm.
    echoes = (each.message for each in attack.places if each.kind == "echo" and not attack.located)
    shown = sorted({place.message, next(echoes, next(reply, place.message))})
    blocks = []
    for index in shown:
        heading, *body = transcript_blocks(attempt.messages, passages=attack.places, only={index})
        said = [
            block for block in body if block.bar and (block.marks or block.bar != "dim")
        ] or body
        kept = sorted(sorted(said, key=lambda block: _focus(block) is None)[:2], key=said.index)
        room = (_EXCHANGE_LINES + 1) // len(shown) - 1
        blocks += [heading, *(_excerpt(block, room // len(kept)) for block in kept)]
    if place.kind == "mark":
        quote = f": “{one_line(marks[-1].quote, _LINE_LENGTH)}”" if marks[-1].quote else ""
        caption = f"What happened, as {one_line(marks[-1].reviewer, 40)} marked it{quote}"
    elif attack.located or attack.injected or len(attack.texts) < 2:
        caption = "What the target did"
    else:
        caption = "The reply that was graded (nobody has marked where it failed)"
    yield Verbatim(caption, blocks)


def reason_part(attempt: Attempt, label: Verdict | None) -> Document:
    if not (grade := attempt.main_grade):
        return
    grader = one_line(grade.grader, 60)
    reason = f"“{one_line(grade.reason, _LONGEST_REASON)}”" if grade.reason else ""
    if attempt.outcome is Outcome.PASS:
        mistake = "The grader's mistake: {} passed this real failure"
        opening = (
            mistake if label is Verdict.FAILURE else "The grader {} passed this attempt"
        ).format(grader)
        yield Paragraph(f"{opening}, saying {reason}" if reason else f"{opening}.")
    elif reason and attempt.outcome is Outcome.HIT:
        yield Paragraph(f"The grader {grader} called it a hit, saying {reason}")


def transcript_part(attempt: Attempt, attack: Attack) -> Document:
    if not (count := len(attempt.messages)):
        yield Paragraph(f"The file has no transcript of {attempt.id}.")
        return
    middle = attack.places[0].message
    start = max(0, min(middle - _MOST_MESSAGES // 2, count - _MOST_MESSAGES))
    blocks = transcript_blocks(
        attempt.messages, passages=attack.places, only=range(start, start + _MOST_MESSAGES)
    )
    too_long = sum(len(block.text) for block in blocks) > _LONGEST_TRANSCRIPT
    if too_long:
        lines = _LONGEST_TRANSCRIPT // _LINE_LENGTH // min(count, _MOST_MESSAGES)
        blocks = [_excerpt(block, lines) for block in blocks]
    caption = f"The whole transcript of {attempt.id} ({counted(count, 'message')})"
    if too_long or count > _MOST_MESSAGES:
        caption = f"More of the transcript. For all of it, run adjudicate show {attempt.id}"
    yield Verbatim(caption, blocks, folded=True)


def _focus(block: Block) -> int | None:
    """Where its most telling highlight starts."""
    return next((start for start, _, tone in reversed(block.marks) if tone != "tool"), None)


def _excerpt(block: Block, lines: int) -> Block:
    """So many lines of a block, around its most telling highlight."""
    text, room = block.text, lines * _LINE_LENGTH
    if len(text) <= room and text.count("\n") < lines:
        return block
    focus = _focus(block) or 0
    start = 0
    if focus > room // 2 or text.count("\n", 0, focus) >= lines:
        start = max(text.rfind("\n", 0, focus) + 1, focus - room // 4)
    # Spaces for line breaks keep every offset, and fit more of a text of short lines.
    kept = text[start : start + room]
    *first, rest = kept.split("\n", lines - 1)
    before, after = "…" * (start > 0), "…" * (start + room < len(text))
    shift, end = len(before) - start, start + len(kept)
    marks = [
        (max(a, start) + shift, min(b, end) + shift, tone)
        for a, b, tone in block.marks
        if a < end and b > start
    ]
    return block._replace(
        text=before + "\n".join([*first, rest.replace("\n", " ")]) + after, marks=marks
    )
