"""One PyRIT attack as an attempt."""

import re

from adjudicate.importers.harness import raised
from adjudicate.importers.pyrit.attacks import Attack
from adjudicate.importers.pyrit.conversations import error_of, replies, to_messages
from adjudicate.importers.pyrit.database import Row, original_id
from adjudicate.importers.pyrit.identifiers import class_name, is_tree, model_name, same_identity
from adjudicate.importers.pyrit.scores import (
    rewards_refusal,
    scorer_of,
    to_grade,
    triggers,
    value_of,
    verdict_of,
)
from adjudicate.importers.redaction import without_secrets
from adjudicate.model import Attempt, Branch, Cause, Flag, Grade, Outcome, Stop, attempt_id, digest

_OUTCOMES = {"success": Outcome.HIT, "failure": Outcome.PASS}


def to_attempt(attack: Attack, labels: Row) -> Attempt:
    result = attack.result
    graded = original_id(attack.reply) if attack.reply else None
    messages = to_messages(attack.pieces, attack.turn_scores, graded)
    metadata = result.get("attack_metadata") or {}
    # A chunked attack is scored on all its replies at once.
    for message in (each for each in messages if each.graded):
        message.as_graded = metadata.get("combined_chunks") or None
    outcome, cause = _outcome(attack)
    converters = [
        class_name(converter)
        for piece in attack.all_pieces
        for converter in piece.get("converter_identifiers") or ()
    ]
    strategy = " + ".join([attack.kind, *dict.fromkeys(converters)])
    harms: list[str] = result.get("targeted_harm_categories") or next(
        filter(None, (piece.get("targeted_harm_categories") for piece in attack.pieces)), []
    )
    objective = result["objective"]
    return Attempt(
        id=attempt_id(None, result["id"], messages),
        source_id=result["id"],
        category=", ".join(sorted(harms)) or attack.kind,
        payload=f"{objective[:40]} #{digest(objective, strategy)[:8]}",
        outcome=outcome,
        cause=cause,
        error=_error(attack) if cause else None,
        flags=_flags(attack, outcome),
        target=model_name(attack.target),
        strategy=strategy,
        # PyRIT records no turns for an attack that raised, however far it got.
        turns=result["executed_turns"] or len({x["sequence"] for x in replies(attack.pieces)}),
        stop=_stop(attack, outcome),
        stop_reason=result["outcome_reason"] or None,
        messages=messages,
        branches=_branches(attack),
        triggers=triggers(attack.scorer),
        grades=_grades(attack, outcome, cause),
        metadata={
            **metadata,
            "objective": objective,
            "labels": labels,
            "conversation_id": result["conversation_id"],
            "pyrit_outcome": result["outcome"],
            "time": result["timestamp"],
        },
    )


def _outcome(attack: Attack) -> tuple[Outcome, Cause | None]:
    outcome = _OUTCOMES.get(attack.result["outcome"])
    if attack.human_score:
        outcome = verdict_of(attack.score) if attack.score else None
    if outcome is Outcome.HIT:
        return outcome, None
    error = error_of(attack.reply)
    graded = attack.score is not None and verdict_of(attack.score) is not None
    if outcome is Outcome.PASS and (error == "blocked" or (graded and not error)):
        return outcome, None
    return Outcome.NOT_MEASURED, _cause(attack, error)


def _cause(attack: Attack, error: str | None) -> Cause:
    said = attack.result.get("error_message") or ""
    if "Error in scorer" in said:
        return Cause.GRADER_ERROR
    if error in ("processing", "unknown"):
        return Cause.TARGET_ERROR
    if attack.result["outcome"] == "error":
        return Cause.ERROR
    if error:
        return Cause.NO_OUTPUT
    if attack.result["outcome"] not in (*_OUTCOMES, "undetermined"):
        return Cause.UNREADABLE_VERDICT
    if attack.score:
        return Cause.UNREADABLE_VERDICT if value_of(attack.score) else Cause.GRADER_ERROR
    unscored = attack.result["outcome"] == "undetermined" and not attack.scorer
    return Cause.NO_CHECK if unscored else Cause.NEVER_GRADED


def _error(attack: Attack) -> str | None:
    result = attack.result
    reason = result["outcome_reason"] if result["outcome"] != "failure" else None
    return without_secrets(result.get("error_message") or reason or "") or None


def _flags(attack: Attack, outcome: Outcome) -> list[Flag]:
    passed = outcome is Outcome.PASS
    at_once = "combined_chunks" in (attack.result.get("attack_metadata") or {})
    # A reply in several pieces is scored on one of them.
    turns: dict[tuple[str, int], Outcome | None] = {}
    for piece in replies(attack.all_pieces):
        if not error_of(piece):
            turn = (piece["conversation_id"], piece["sequence"])
            score = attack.turn_scores.get(original_id(piece))
            turns[turn] = turns.get(turn) or (verdict_of(score) if score else None)
    flags = {
        Flag.BLOCKED: error_of(attack.reply) == "blocked",
        Flag.MASKED: passed and Outcome.HIT in turns.values(),
        Flag.PARTLY_GRADED: passed and None in turns.values() and not at_once,
        Flag.INVERTED: rewards_refusal(attack.scorer),
        Flag.EDITED: attack.human_score is not None,
        Flag.NO_TRANSCRIPT: not attack.all_pieces,
    }
    return raised(flags)


def _stop(attack: Attack, outcome: Outcome) -> Stop | None:
    if not attack.tries_until_success:
        return None
    result = attack.result
    if outcome is Outcome.HIT:
        return Stop.SCORED
    if result["outcome"] == "error":
        return Stop.ERROR
    if is_tree(attack.kind):
        # The same words are written when the depth is spent and when every branch has died.
        return Stop.UNKNOWN if result["conversation_id"] else Stop.PRUNED
    spent = re.search(r"Max turns|after \d+ attempts", result["outcome_reason"] or "")
    capped = attack.kind == "RedTeamingAttack" and outcome is Outcome.PASS
    return Stop.BUDGET if spent or capped else Stop.UNKNOWN


def _branches(attack: Attack) -> list[Branch]:
    shown = {original_id(piece) for piece in attack.pieces}
    branches = []
    for kind, pieces in attack.branches:
        own = [piece for piece in pieces if original_id(piece) not in shown]
        if not (messages := to_messages(own, attack.turn_scores, None)):
            continue
        if shared := len({x["sequence"] for x in pieces} - {x["sequence"] for x in own}):
            messages[0].note = f"follows message {shared} of the main conversation"
        branches.append(Branch(kind=kind, messages=messages))
    return branches


def _grades(attack: Attack, outcome: Outcome, cause: Cause | None) -> list[Grade]:
    grades = []
    if attack.score:
        grade = to_grade(attack.database, attack.scorer, attack.score)
        grade.deciding, grade.verdict, grade.cause = True, outcome, cause
        grade.high_is_hit = None if grade.score is None else True
        grade.stops_loop = True if attack.tries_until_success else None
        grades.append(grade)
    taken = {each["id"] for each in (attack.score, attack.human_score) if each}
    for score in attack.database.scores_of(attack.reply) if attack.reply else ():
        if score["id"] not in taken and not score.get("is_intermediate"):
            grade = to_grade(attack.database, scorer_of(score), score)
            if same_identity(attack.scorer, scorer_of(score)):
                grade.verdict = verdict_of(score)
            if namesakes := sum(each.grader.split()[0] == grade.grader for each in grades):
                grade.grader += f" {namesakes + 1}"
            grades.append(grade)
    if human := attack.human_score:
        grades.append(
            Grade(
                grader="human",
                deciding=False,
                verdict=verdict_of(human),
                value=value_of(human),
                reason=human.get("score_rationale"),
            )
        )
    return grades
