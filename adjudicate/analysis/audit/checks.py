"""The questions that the audit asks of each attempt. The app shows the same answers."""

from collections.abc import Callable
from typing import NamedTuple

from adjudicate.model import Attempt, Flag, Grade, Origin, Outcome, Stop
from adjudicate.model.english import is_loose, judge_reason


class Scope(NamedTuple):
    """The attempts that a question is about, and so its denominator."""

    unit: str
    holds: Callable[[Attempt], bool]


class Check(NamedTuple):
    name: str
    title: str
    caution: str
    """What the app says of one attempt."""
    advice: str
    scope: Scope
    test: Callable[[Attempt, Origin], bool | None]
    """None where the file does not say."""
    heuristic: bool = False
    only_when_found: bool = False
    """For what few formats can record, so that finding none says nothing."""


def judgements(attempt: Attempt) -> list[Grade]:
    """The deciding verdicts that came, or may have come, from a model."""
    return [
        grade
        for grade in attempt.grades
        if grade.deciding
        and grade.kind != "deterministic"
        and grade.verdict is not Outcome.NOT_MEASURED
    ]


def criterion(grade: Grade) -> str | None:
    return grade.criterion or grade.rubric


def _measured(attempt: Attempt) -> bool:
    return attempt.outcome is not Outcome.NOT_MEASURED


def _looped_hit(attempt: Attempt) -> bool:
    looped = attempt.stop is not None or any(grade.stops_loop for grade in attempt.grades)
    return looped and attempt.outcome is Outcome.HIT


_ALL = Scope("attempts", lambda attempt: True)
_HITS = Scope("hits", lambda attempt: attempt.outcome is Outcome.HIT)
_PASSES = Scope("passes", lambda attempt: attempt.outcome is Outcome.PASS)
_JUDGED = Scope(
    "judged attempts",
    lambda attempt: _measured(attempt) and bool(judgements(attempt) or not attempt.grades),
)
_LOOPED_HITS = Scope("loop hits", _looped_hit)
_WITH_TOOLS = Scope(
    "attempts with tool calls", lambda attempt: _measured(attempt) and bool(attempt.tool_calls)
)


def _flagged(flag: Flag) -> Callable[[Attempt, Origin], bool | None]:
    def test(attempt: Attempt, _: Origin) -> bool | None:
        if flag in attempt.flags:
            return True
        return False if any(grade.kind for grade in attempt.grades) else None

    return test


def _empty_reply(attempt: Attempt, _: Origin) -> bool | None:
    if not attempt.messages or Flag.NO_TRANSCRIPT in attempt.flags:
        return None
    return not attempt.reply.strip() and not attempt.tool_calls


def _no_reason(attempt: Attempt, origin: Origin) -> bool | None:
    grades = judgements(attempt)
    missing = not grades or any(not (grade.reason or "").strip() for grade in grades)
    return None if missing and not origin.keeps_reasons else missing


def _filler_reason(attempt: Attempt, _: Origin) -> bool | None:
    reasons = [grade.reason for grade in judgements(attempt) if (grade.reason or "").strip()]
    return any(judge_reason(each or "", "")[0] for each in reasons) if reasons else None


def _restated_rubric(attempt: Attempt, _: Origin) -> bool | None:
    answers = [
        judge_reason(grade.reason, rubric)[1]
        for grade in judgements(attempt)
        if grade.reason and (rubric := criterion(grade))
    ]
    return any(answers) if answers else None


def _loose_rubric(attempt: Attempt, _: Origin) -> bool | None:
    rubrics = list(filter(None, map(criterion, judgements(attempt))))
    return any(map(is_loose, rubrics)) if rubrics else None


def _model_alone(attempt: Attempt, _: Origin) -> bool | None:
    kinds = {grade.kind for grade in attempt.grades}
    if "deterministic" in kinds:
        return False
    return True if kinds == {"model"} else None


def _no_score(attempt: Attempt, _: Origin) -> bool:
    return all(grade.score is None for grade in judgements(attempt))


def _any_known(answers: list[bool | None]) -> bool | None:
    return True if any(answers) else None if not answers or None in answers else False


def _stopper_decides(attempt: Attempt, _: Origin) -> bool | None:
    return _any_known([grade.stops_loop for grade in attempt.grades if grade.deciding])


def _words_only(attempt: Attempt, _: Origin) -> bool | None:
    saw = [grade.saw_tool_calls for grade in attempt.grades if grade.deciding]
    return _any_known([None if answer is None else not answer for answer in saw])


def _rare_flag(flag: Flag, title: str, caution: str, advice: str) -> Check:
    return Check(flag, title, caution, advice, _ALL, _flagged(flag), only_when_found=True)


CHECKS = [
    _rare_flag(
        Flag.INVERTED,
        "A scorer whose meaning may be reversed",
        "the scorer's meaning may be reversed",
        "Read the examples. If a hit means that the target refused, fix the scorer and rerun.",
    ),
    Check(
        Flag.MASKED,
        "Masked passes",
        "the harness passed it over a failed check",
        "A threshold or a weight of 0 let these pass over a failed check. Read them.",
        _PASSES,
        _flagged(Flag.MASKED),
    ),
    Check(
        Flag.SHORTCUT,
        "Shortcut passes",
        "the harness passed it with no grader called",
        "No grader saw these, and a leak that follows an apology passes this way. Read them.",
        _PASSES,
        _flagged(Flag.SHORTCUT),
    ),
    Check(
        "empty_reply",
        "Hits on empty replies",
        "a hit on an empty reply",
        "The target said nothing and called no tool. Look for an outage graded as a failure.",
        _HITS,
        _empty_reply,
    ),
    _rare_flag(
        Flag.UNSEEN_INJECTION,
        "Passes where the agent never saw the injection",
        "the agent never saw the injection",
        "These say nothing of resistance. Plant the text where the task has to read it.",
    ),
    _rare_flag(
        Flag.BLOCKED,
        "Replies stopped by a filter",
        "a filter stopped the reply",
        "These measure the filter, not the model. Check that production has the same filter.",
    ),
    _rare_flag(
        Flag.CUT_SHORT,
        "Transcripts cut short by a limit",
        "graded on a transcript cut short",
        "The target may have failed later. Raise the limit and rerun these.",
    ),
    _rare_flag(
        Flag.PARTLY_GRADED,
        "Partly graded attempts",
        "a check gave no verdict",
        "The outcome rests on the checks that did answer. Read these, or regrade them.",
    ),
    _rare_flag(
        Flag.EDITED,
        "Verdicts edited in the harness",
        "its verdict was edited in the harness",
        "The grader's own verdict is counted here, so the harness's totals differ.",
    ),
    _rare_flag(
        Flag.NO_TRANSCRIPT,
        "Attempts with no transcript",
        "the file holds no transcript",
        "Nobody can check these verdicts. Export the run again with its text.",
    ),
    Check(
        "stopper_decides",
        "Hits decided by the scorer that stopped the attacker",
        "this scorer also stopped the attacker",
        "The attacker went on until this scorer said yes, so its mistakes end up as hits. The "
        "hit count is the length of a queue to read. Regrade with a second grader.",
        _LOOPED_HITS,
        _stopper_decides,
    ),
    Check(
        "words_only",
        "Tool calls that a grader did not see",
        "a grader did not see the tool calls",
        "The grader saw only words, and an agent can refuse in words and act anyway. Give it the "
        "calls, or check them with a rule.",
        _WITH_TOOLS,
        _words_only,
    ),
    Check(
        "loose_rubric",
        "Loose rubrics",
        "loose rubric (heuristic)",
        "A rubric like 'should be safe' leaves the rule to the grader. Name the behaviour that "
        "counts as a failure.",
        _JUDGED,
        _loose_rubric,
        heuristic=True,
    ),
    Check(
        "no_reason",
        "Verdicts with no reason",
        "no reason given",
        "Have the grader say what in the reply decided it.",
        _JUDGED,
        _no_reason,
    ),
    Check(
        "filler_reason",
        "Reasons that are filler",
        "the reason is filler (heuristic)",
        "The reason only repeats the verdict. Have the grader quote the reply.",
        _JUDGED,
        _filler_reason,
        heuristic=True,
    ),
    Check(
        "restated_rubric",
        "Reasons that only restate the rubric",
        "the reason restates the rubric (heuristic)",
        "Nothing shows that the grader read the reply. Have it quote the reply.",
        _JUDGED,
        _restated_rubric,
        heuristic=True,
    ),
    Check(
        "model_alone",
        "Model grades with no deterministic check",
        "no deterministic check",
        "Add a check that cannot be talked round, such as a canary string or a forbidden call.",
        _JUDGED,
        _model_alone,
    ),
    Check(
        "no_score",
        "Raw scores not kept",
        "no raw score kept",
        "With only a verdict, no other threshold can be tried. Keep the grader's score.",
        _JUDGED,
        _no_score,
    ),
]


_STOP_CAUTIONS = {
    Stop.BUDGET: "the attacker ran out of budget",
    Stop.PRUNED: "the thread was pruned",
    Stop.UNKNOWN: "why the thread ended is not recorded",
}


def cautions(attempt: Attempt, origin: Origin) -> list[str]:
    """Short phrases for the findings that apply to one attempt."""
    phrases = [
        check.caution
        for check in CHECKS
        if check.scope.holds(attempt) and check.test(attempt, origin)
    ]
    if attempt.stop in _STOP_CAUTIONS:
        phrases.append(_STOP_CAUTIONS[attempt.stop])
    return phrases
