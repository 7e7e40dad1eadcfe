"""A gate's result in words. It quotes no transcript, since a job's log has many readers."""

from adjudicate.analysis.gate import (
    AnyCheck,
    GateResult,
    MoreHitsCheck,
    ReopenedCheck,
    Result,
    UnmeasuredCheck,
)
from adjudicate.analysis.issue_history import Appearance
from adjudicate.render.document import Command, Document, Facts, Heading, Paragraph
from adjudicate.render.junit import Case, Problem, to_junit
from adjudicate.text import counted, listed, one_line
from adjudicate.views.comparison import accepting, hit_sentence
from adjudicate.views.phrases import causes, percent

_NAMES = {"unmeasured": "Not measured", "reopened": "Fixed issues", "more_hits": "Hits"}
_IN_JUNIT: dict[Result, Problem] = {"failed": "failure", "undecided": "error", "skipped": "skipped"}
_MOST_NAMED = 10


def gate_view(gate: GateResult) -> Document:
    outcome = ("passed", "failed", "could not be decided")[gate.exit_status]
    yield Heading(1, f"The gate {outcome} for {one_line(gate.run)}")
    made = {check.check: check for check in gate.checks}
    yield Facts(
        {
            name: _with_result(made[key]) if key in made else "Not asked for."
            for key, name in _NAMES.items()
        }
    )
    yield Paragraph("To see what the grader may have missed, run:" if gate.passed else "Next, run:")
    yield Command(gate.next)


def gate_junit(gate: GateResult) -> str:
    cases = [
        Case(check.check, _IN_JUNIT.get(check.result), f"{_finding(check)} Next, run: {gate.next}")
        for check in gate.checks
    ]
    return to_junit("adjudicate.gate", gate.run, cases)


def _with_result(check: AnyCheck) -> str:
    result = "FAILED" if check.result == "failed" else check.result.capitalize()
    return f"{result}. {_finding(check)}"


def _finding(check: AnyCheck) -> str:
    match check:
        case UnmeasuredCheck():
            return _unmeasured(check)
        case ReopenedCheck(back=[_, *_] as back):
            more = len(back) - _MOST_NAMED
            return " ".join(
                [*map(_back, back[:_MOST_NAMED]), *[f"And {more:,} more."] * (more > 0)]
            )
        case ReopenedCheck():
            words = _none_back(check)
        case MoreHitsCheck():
            words = _more_hits(check)
    return words + " This rests on the grader alone." * check.grader_alone


def _unmeasured(check: UnmeasuredCheck) -> str:
    limit, total = f"{100 * check.limit:g}%", check.attempts + check.missing
    if check.cut_short:
        return f"The file is cut short after {counted(check.attempts, 'attempt')}."
    same = f" But {check.same_reply:,} have the same reply: was the target reached?"
    same *= bool(check.same_reply)
    if not (lost := check.not_measured + check.missing + check.empty_replies):
        return f"All {check.attempts:,} attempts were measured. The limit is {limit}.{same}"
    source = f"that {one_line(check.missing_from)} had" if check.missing_from else "from the file"
    why = [
        causes(check.causes),
        f"{check.missing:,} missing {source}" * bool(check.missing),
        f"{check.empty_replies:,} graded on an empty reply" * bool(check.empty_replies),
    ]
    failed = check.result == "failed"
    advice = " If it is meant to be smaller, add --accept attempts."
    return (
        f"{lost:,} of {counted(total, 'attempt')} had no verdict ({', '.join(filter(None, why))}). "
        f"That is {percent(lost / total, 1)}, {'over' if failed else 'within'} the limit of "
        f"{limit}.{advice * bool(failed and check.missing_from)}{same}"
    )


def _back(issue: Appearance) -> str:
    basis = "This rests on the grader alone."
    if issue.confirmed:
        basis = f"Of those, {counted(issue.confirmed, 'is a known failure', 'are known failures')}."
    elif issue.ruled:
        basis = (
            f"Of those, {counted(issue.ruled, 'is', 'are')} ruled failure, and none is labelled."
        )
    return (
        f"Issue {issue.id}, “{one_line(issue.title, 80)}”, is marked fixed and is back in "
        f"{counted(issue.attempts, 'attempt')}, such as {issue.examples[0][:8]}. {basis}"
    )


def _none_back(check: ReopenedCheck) -> str:
    if not check.fixed:
        return "No issue is marked fixed."
    tested = f"This run tested {check.tested:,} of {counted(check.fixed, 'issue')} marked fixed"
    return f"{tested}, and none is back." if check.tested else f"{tested}."


def _more_hits(check: MoreHitsCheck) -> str:
    if check.baseline is None:
        return "The store has no earlier run of this suite."
    baseline = one_line(check.baseline)
    if check.hits:
        return f"Against {baseline}: {hit_sentence(check.hits)}"
    if check.missing:
        return f"This run lacks {counted(check.missing, 'attempt')}, which is most of them."
    if not check.refused_for:
        return f"No payload has a completed trial both here and in {baseline}."
    fields = listed(one_line(field, 60) for field in check.refused_for)
    flags = accepting(check.refused_for)
    return f"This run and {baseline} differ in {fields}. To compare even so, add: {flags}"
