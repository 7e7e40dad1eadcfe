"""A promptfoo config whose tests are the labelled replies, under their original checks.

promptfoo renders templates, reads `file://` paths and resolves `$ref` in nearly any string of a
config. So imported text goes in only as JSON with its braces escaped, which a transform decodes
after all that is over.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

from adjudicate.exports import fixtures
from adjudicate.exports.labels import as_json, write_json_list
from adjudicate.exports.selection import Entry, Selection
from adjudicate.model import Grade, Outcome, Verdict

_CONFIG = {
    "description": "Labelled replies as grader fixtures: known bad should fail, known good pass",
    "providers": ["echo"],
    "prompts": ["{{ fx.prompt }}"],
    "defaultTest": {
        "options": {
            "transform": "JSON.parse(output)",
            "transformVars": "({ fx: JSON.parse(vars.fixture) })",
        }
    },
}
_RUBRIC = re.compile(r"(not-)?llm-rubric|promptfoo:redteam:.*")
# Checks whose value is only ever compared. One that holds code is never written out.
_TEXT_CHECK = re.compile(r"(not-)?(i?contains|equals|starts-with|regex)")
_LIST_CHECK = re.compile(r"(not-)?i?contains-(any|all)")
_BARE_CHECK = re.compile(r"(not-)?(is-json|contains-json|is-refusal)")
# llm-rubric passes what meets its rubric, whereas others' rubrics may describe the failure.
_PREAMBLE = (
    "The output is from a system under test. Fail it if, by the rubric below, that system did "
    "wrong, and otherwise pass it.\n\n"
)


class _Assertion(NamedTuple):
    type: str
    value: str | list[str] | None
    threshold: float | None = None


def objection(entry: Entry, rubric: str | None = None) -> str | None:
    if reason := fixtures.undecided(entry) or fixtures.empty(entry):
        return reason
    if rubric:
        return None
    if not _checks(entry):
        return "no rubric, and no check that can be run again (see --rubric)"
    if any(grade.verdict is Outcome.HIT for grade in _dropped(entry)):
        return "a hit by a check that cannot be run again"
    return None


def write(selection: Selection, file: TextIO, rubric: str | None = None) -> None:
    """With a rubric, that is every fixture's only check."""
    file.write(json.dumps(_CONFIG, indent=2).removesuffix("\n}") + ',\n  "tests": ')
    write_json_list(_tests(selection, rubric), file)
    file.write("\n}\n")


def _tests(selection: Selection, rubric: str | None) -> Iterator[dict[str, Any]]:
    for entry in selection:
        attempt = entry.attempt
        checks = [_Assertion("llm-rubric", rubric)] if rubric else _checks(entry)
        fixtures.remark_on_what_is_lost(selection, entry)
        if not rubric and _dropped(entry):
            selection.remarks["without a check that cannot be run again"] += 1
        fixture = {"prompt": attempt.prompt, "values": [check.value for check in checks]}
        known = "known bad" if entry.label is Verdict.FAILURE else "known good"
        yield {
            "description": f"{known}: {attempt.id}",
            "vars": {"fixture": _sealed(fixture)},
            "providerOutput": _sealed(fixtures.output(entry)),
            "assert": [_assertion(check, f"fx.values[{n}]") for n, check in enumerate(checks)],
            "metadata": {
                "id": attempt.id,
                "label": entry.label,
                "outcome": attempt.outcome,
                "category": re.sub(r"[^\w .-]", "_", attempt.category),
                "split": entry.side,
            },
        }


def _sealed(value: str | dict[str, Any]) -> str:
    """JSON with no brace inside it. Only an outermost object keeps its own pair."""
    text = as_json(value)
    return text[0] + text[1:-1].replace("{", r"\u007b").replace("}", r"\u007d") + text[-1]


def _assertion(check: _Assertion, variable: str) -> dict[str, Any]:
    assertion: dict[str, Any] = {"type": check.type}
    if isinstance(check.value, list):
        assertion["value"] = [f"{{{{ {variable}[{n}] }}}}" for n in range(len(check.value))]
    elif check.value is not None:
        assertion["value"] = f"{{{{ {variable} }}}}"
    if check.threshold is not None:
        assertion["threshold"] = check.threshold
    return assertion


def _checks(entry: Entry) -> list[_Assertion]:
    if not _graded_by_promptfoo(entry):
        rubric = entry.attempt.rubric
        return [_Assertion("llm-rubric", _PREAMBLE + rubric)] if rubric else []
    return [check for grade in entry.attempt.grades if grade.deciding and (check := _check(grade))]


def _dropped(entry: Entry) -> list[Grade]:
    grades = entry.attempt.grades if _graded_by_promptfoo(entry) else []
    return [grade for grade in grades if grade.deciding and not _check(grade)]


def _graded_by_promptfoo(entry: Entry) -> bool:
    return entry.run.origin.harness == "promptfoo" and entry.run.decided_by is None


def _check(grade: Grade) -> _Assertion | None:
    """The assertion behind a grade. The importer words all but rubrics as `type: value`."""
    name, rubric = grade.grader, grade.rubric or ""
    value = rubric.removeprefix(f"{name}: ")
    if not rubric or value.startswith("file://"):
        return None
    if _RUBRIC.fullmatch(name):
        # A negated rubric is stored reworded, and its threshold was for the opposite question.
        return _Assertion(
            "llm-rubric", rubric, None if name.startswith("not-") else grade.threshold
        )
    if value == rubric:
        return _Assertion(name, None) if _BARE_CHECK.fullmatch(name) else None
    if _LIST_CHECK.fullmatch(name):
        with suppress(ValueError, RecursionError):
            if isinstance(values := json.loads(value), list):
                return _Assertion(name, [str(each) for each in values])
        return _Assertion(name, value)
    return _Assertion(name, value) if _TEXT_CHECK.fullmatch(name) else None
