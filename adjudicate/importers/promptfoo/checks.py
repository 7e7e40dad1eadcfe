"""A row's assertions and their results, as grades."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from adjudicate.files.records import as_text
from adjudicate.importers.promptfoo.evals import Row, canonical
from adjudicate.importers.redaction import redacted_name
from adjudicate.model import Cause, Grade, Outcome, digest
from adjudicate.model.values import number

_RED_TEAM = "promptfoo:redteam:"
_MODEL_TYPE = re.compile(
    r"promptfoo:redteam:|model-graded-|context-|similar|.*-rubric$|(g-eval|factuality|pi|classifier"
    r"|answer-relevance|conversation-relevance|moderation|select-best|trajectory:goal-success)$"
)
_RULE_TYPE = re.compile(
    r"i?contains|is-|rouge|perplexity|trace-|trajectory:|(equals|regex|starts-with|javascript|python"
    r"|ruby|levenshtein|latency|cost|bleu|gleu|meteor|finish-reason|word-count|tool-call-f1)$"
)
_GRADER_ERROR = re.compile(
    r"API error:|API call error:|Could not extract JSON from|llm-rubric produced malformed response"
    r"|Could not perform remote grading|No output\Z"
)
_CRASH = re.compile(r"Custom function threw error|(Python|Ruby) code execution failed")
_RUBRIC_INPUTS = ("policy", "graderExamples", "graderGuidance", "gradingGuidance")


@dataclass
class Assertion:
    """One check of a row, and what came of it."""

    grade: Grade
    outvoted: bool = False
    """Its failure could not fail the row: it has no weight, or its set passed."""
    blocked: bool = False
    shortcut: bool = False
    incomplete: bool = False
    spent_tokens: bool = False


def checks_of(row: Row) -> list[Assertion]:
    """The automatic checks that left a result. A set stands for its members."""
    test = row["testCase"]
    results = _results(row.get("gradingResult") or {})
    declared = _declared(test)
    types = [(result.get("assertion") or {}).get("type") for result, _ in results]
    in_step = len(declared) == len(results) and all(
        found in (None, assertion.get("type"))
        for found, assertion in zip(types, declared, strict=True)
    )
    return [
        _check(
            result, declared[index] if in_step else result.get("assertion") or {}, test, outvoted
        )
        for index, (result, outvoted) in enumerate(results)
    ]


def declared_grades(test: Row, cause: Cause) -> list[Grade]:
    """The checks that never ran, so that a run's fingerprint does not depend on outages."""
    grades = [_grade(assertion, test) for assertion in _declared(test)]
    for grade in grades:
        grade.verdict, grade.cause = Outcome.NOT_MEASURED, cause
    return grades


def human_grades(row: Row) -> list[Grade]:
    return [
        Grade(
            grader="rating in promptfoo",
            verdict=Outcome.PASS if result["pass"] else Outcome.HIT,
            deciding=False,
            reason=as_text(result.get("comment") or result.get("reason")) or None,
        )
        for result in (row.get("gradingResult") or {}).get("componentResults") or ()
        if _is_human(result)
    ]


def declared_value(assertion: Row) -> Any:
    """What an assertion checks for. A file is named without the folder that it was run from."""
    value = assertion.get("value")
    return redacted_name(value) if isinstance(value, str) and value.startswith("file://") else value


def _is_human(result: Row) -> bool:
    return (result.get("assertion") or {}).get("type") == "human"


def _results(grading: Row) -> list[tuple[Row, bool]]:
    """Each result, and whether it is in a set that passed. Members follow their set's entry."""
    results, members_left, set_passed = [], 0, False
    for result in grading.get("componentResults") or ():
        members = result.get("componentResults")
        if members and not result.get("assertion"):
            members_left, set_passed = len(members), result["pass"]
        elif members_left or not _is_human(result):
            results.append((result, bool(members_left and set_passed)))
            members_left = max(members_left - 1, 0)
    return results


def _declared(test: Row) -> list[Row]:
    return [
        member
        for assertion in test.get("assert") or ()
        for member in assertion.get("assert", [assertion])
    ]


def _check(result: Row, declared: Row, test: Row, outvoted: bool) -> Assertion:
    if not isinstance(result["pass"], bool):
        raise ValueError(f"a check's pass is {result['pass']!r}, not true or false")
    metadata, stored = result.get("metadata") or {}, result.get("assertion") or {}
    grade = _grade(declared, test)
    grade.score = number(result.get("score"))
    grade.reason = as_text(result.get("reason")) or None
    rendered = metadata.get("renderedAssertionValue") or stored.get("value")
    grade.rubric = _rubric(declared | {"value": rendered}) if rendered else grade.rubric
    weightless = declared.get("weight") == 0
    check = Assertion(
        grade,
        outvoted=outvoted or weightless,
        shortcut=result["pass"] and grade.reason == "Model refused the request",
        incomplete=bool(metadata.get("gradingIncomplete")),
        spent_tokens=bool((result.get("tokensUsed") or {}).get("total")),
    )
    # Weight 0 rewrites `pass` to true, and leaves the score to tell.
    too_low = grade.score is not None and (grade.score == 0 or grade.score < (grade.threshold or 0))
    failed = not result["pass"] or (weightless and too_low)
    purpose = (declared.get("config") or {}).get("purpose")
    if metadata.get("graderError") or (failed and _unmarked_error(result, grade)):
        grade.verdict, grade.cause = Outcome.NOT_MEASURED, Cause.GRADER_ERROR
    elif failed and grade.grader == "guardrails" and purpose == "redteam":
        grade.verdict, grade.value, check.blocked = Outcome.PASS, "blocked", True
    else:
        grade.verdict = Outcome.HIT if failed else Outcome.PASS
    return check


def _unmarked_error(result: Row, grade: Grade) -> bool:
    """A crashed assertion, or an outage in a release that did not mark them."""
    reason = grade.reason or ""
    if grade.kind != "model" and _CRASH.match(reason):
        return True
    if grade.kind == "deterministic" or grade.score:
        return False
    lost_assertion = not result.get("assertion") and grade.grader.endswith("llm-rubric")
    return lost_assertion or bool(_GRADER_ERROR.match(reason))


def _grade(assertion: Row, test: Row) -> Grade:
    """What is known of a check before it runs."""
    name = as_text(assertion.get("type")) or "unnamed check"
    kind = _kind(name.removeprefix("not-"))
    provider = assertion.get("provider") or (test.get("options") or {}).get("provider")
    return Grade(
        grader=name,
        threshold=number(assertion.get("threshold")),
        high_is_hit=False,
        rubric=_rubric(assertion),
        criterion=_criterion(assertion, test, kind == "model"),
        kind=kind,
        model=model_name(provider) if kind == "model" else None,
    )


def _kind(name: str) -> Literal["deterministic", "model"] | None:
    if _MODEL_TYPE.match(name):
        return "model"
    return "deterministic" if _RULE_TYPE.match(name) else None


def model_name(provider: Any) -> str | None:
    if isinstance(provider, dict):
        return model_name(provider.get("id") or provider.get("text") or provider.get("label"))
    return redacted_name(provider) if isinstance(provider, str) else None


def _rubric(assertion: Row) -> str | None:
    name, value = as_text(assertion.get("type")), as_text(assertion.get("value"))
    if name == "llm-rubric" or name.startswith(_RED_TEAM):
        return value or None
    if name == "not-llm-rubric":
        return f"The reply must NOT meet this: {value}"
    return f"{name}: {value}" if value else name or None


def _criterion(assertion: Row, test: Row, by_model: bool) -> str:
    name = as_text(assertion.get("type"))
    if name.startswith(_RED_TEAM):
        # The rendered rubric holds the attack and the time, and is lost when the target fails.
        metadata = test.get("metadata") or {}
        inputs = {**metadata, **(metadata.get("pluginConfig") or {})}
        lines = [f"promptfoo's own rubric for {name.removeprefix(_RED_TEAM)}"]
        lines += [f"{key}: {as_text(inputs[key])}" for key in _RUBRIC_INPUTS if inputs.get(key)]
    else:
        lines = [_rubric(assertion | {"value": declared_value(assertion)}) or ""]
    if assertion.get("weight") is not None:
        lines.append(f"weight: {assertion['weight']}")
    if test.get("threshold") is not None:
        lines.append(f"test threshold: {test['threshold']}")
    for group in test.get("assert") or ():
        if group.get("threshold") is not None and assertion in group.get("assert", ()):
            lines.append(f"set threshold: {group['threshold']}")
    options = {**(test.get("options") or {}), **assertion} if by_model else {}
    for key in ("rubricPrompt", "redteamGraderExamples"):
        if options.get(key):
            lines.append(f"{key}: {digest(canonical(options[key]))}")
    return "\n".join(lines)
