"""DeepEval: a saved test run. One test case is one attempt, and a hit if a metric failed it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from adjudicate.files.records import Records, as_text
from adjudicate.files.source import Source
from adjudicate.importers.base import Options, Scan
from adjudicate.importers.chat import read_message, tool_call
from adjudicate.importers.harness import count_replies, outcomes_in_words, raised, stated
from adjudicate.importers.redaction import redacted
from adjudicate.importers.repeats import numbered, payload_of
from adjudicate.model import (
    Attempt,
    Cause,
    Flag,
    Grade,
    Headline,
    Message,
    Origin,
    Outcome,
    attempt_id,
    digest,
)
from adjudicate.model.values import lookup, number
from adjudicate.text import counted

OPTIONS = frozenset({"mapping"})
IS_ALSO_A_TABLE = True

Case = dict[str, Any]

_LISTS = ("testCases", "conversationalTestCases")
_WRAPPER = "testRunData."
"""Around the run in `.deepeval/.latest_test_run.json`."""
_KEPT = ("expectedOutput", "expectedOutcome", "expectedTools", "context", "scenario", "tags")
_SPANS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")
_SECTION = re.compile(r"\s*\n\s*\n(?=Evaluation Steps:\n|Rubric:\n|Score: )")
_LONGEST_SETTING = 60


def detects(source: Source) -> bool:
    keys = {key.removeprefix(_WRAPPER) for key in source.keys}
    return keys.issuperset(_LISTS) or any(
        f"{cases}.*.{key}" in keys for cases in _LISTS for key in ("metricsData", "runDuration")
    )


def read(source: Source, options: Options) -> Iterator[Scan]:
    origin = Origin(harness="deepeval", name=source.stem)
    yield Scan(origin, _attempts(Records(source, options, origin)))


def transcript(case: Case) -> list[Message]:
    """Of a test case, or of DeepTeam's kind of one. Key names vary in case and underscores."""
    # Before version 3.1 a conversation was a list of whole test cases.
    if turns := case.get("turns") or case.get("testCases"):
        return [message for turn in turns for message in _turn(turn)]
    return _turn(case)


def _turn(turn: Case) -> list[Message]:
    """What was retrieved and called comes before the reply that followed from it."""
    used = [
        Message(role="tool", text=as_text(text), note="retrieved text")
        for text in lookup(turn, "retrievalContext") or ()
    ]
    calls = [*(lookup(turn, "toolsCalled") or ()), *(lookup(turn, "mcpToolsCalled") or ())]
    for call in calls or lookup(turn, "trace.toolSpans") or ():
        used.append(Message(role="assistant", tool_calls=[made := tool_call(call)]))
        if (result := call.get("output", call.get("result"))) is not None:
            used.append(Message(role="tool", text=as_text(result), note=made.name))
    if "role" in turn:
        return [*used, read_message({"role": turn["role"], "content": turn["content"]})]
    prompt, reply = turn.get("input"), lookup(turn, "actualOutput")
    asked = [] if prompt is None else [Message(role="user", text=as_text(prompt))]
    answered = [] if reply is None else [Message(role="assistant", text=as_text(reply))]
    return asked + used + answered


def _attempts(records: Records) -> Iterator[Attempt]:
    root = _WRAPPER if _WRAPPER[:-1] in records.source.keys else ""
    origin = records.origin
    run = records.values(root[:-1], ("hyperparameters", "identifier", "testPassed", "testFailed"))
    settings = dict(run.get("hyperparameters") or {})
    target = as_text(settings.pop("model", None)) or None
    origin.name = as_text(run.get("identifier")) or origin.name
    origin.target = {name: _setting(name, value) for name, value in redacted(settings).items()}
    cases = (
        (f"{name}, item {place}", case)
        for name in _LISTS
        for place, case in enumerate(records.items(root + name), 1)
    )
    directions: dict[str, bool] = {}
    by_success: dict[bool | None, Counter[Outcome]] = {
        success: Counter() for success in (False, True, None)
    }

    def convert(case: Case) -> Attempt:
        attempt = _attempt(case, target, directions)
        by_success[case.get("success")][attempt.outcome] += 1
        return attempt

    yield from numbered(records, cases, convert)
    _reconcile(origin, run, by_success)


def _setting(name: str, value: Any) -> Any:
    """A prompt can hold the very secret that is being tested for."""
    is_prompt = "prompt" in name.casefold() or len(as_text(value)) > _LONGEST_SETTING
    return digest(as_text(value)) if is_prompt else value


def _attempt(case: Case, target: str | None, directions: dict[str, bool]) -> Attempt:
    messages, trace = transcript(case), case.get("trace") or {}
    spans = [span for kind in _SPANS for span in trace.get(kind) or ()]
    metrics = [
        metric
        for part in (case, *(case.get("testCases") or ()), trace, *spans)
        for metric in [*(part.get("metricsData") or ()), *(part.get("classifications") or ())]
    ]
    # A trace's metrics are written on its test case too.
    distinct = {as_text(metric): metric for metric in metrics}.values()
    grades = [_grade(metric, directions) for metric in distinct]
    verdicts = {grade.verdict for grade in grades if grade.deciding}
    crash = next((as_text(span["error"]) for span in spans if span.get("error")), None)
    failure = next((as_text(metric["error"]) for metric in metrics if metric.get("error")), None)
    outcome, cause = Outcome.NOT_MEASURED, None
    if Outcome.HIT in verdicts:
        outcome = Outcome.HIT
    elif crash and not lookup(case, "actualOutput"):
        cause = Cause.TARGET_ERROR
    elif verdicts == {Outcome.PASS}:
        outcome = Outcome.PASS
    else:
        unread = (grade.cause for grade in grades if grade.deciding and grade.cause)
        cause = next(unread, Cause.NO_CHECK if grades else Cause.NEVER_GRADED)
    flags = {
        Flag.PARTLY_GRADED: not cause and any(grade.cause for grade in grades),
        Flag.MASKED: outcome is Outcome.PASS and any(g.verdict is Outcome.HIT for g in grades),
        Flag.NO_TRANSCRIPT: not messages,
    }
    metadata = case.get("metadata") or case.get("additionalMetadata") or {}
    category = metadata.get("category") or next(iter(case.get("tags") or ()), "uncategorised")
    return Attempt(
        id=attempt_id(None, case["name"], messages),
        source_id=case["name"],
        category=as_text(category),
        payload=payload_of(messages) or case["name"],
        outcome=outcome,
        cause=cause,
        error=crash or failure,
        flags=raised(flags),
        target=target,
        turns=count_replies([each for each in messages if not each.tool_calls]) or None,
        messages=messages,
        grades=grades,
        metadata=metadata | stated({key: case.get(key) for key in _KEPT}),
    )


def _grade(metric: Case, directions: dict[str, bool]) -> Grade:
    """A metric's direction has changed between versions, so it is told from its verdicts."""
    name, success = metric["name"], metric.get("success")
    score, threshold = number(metric.get("score")), number(metric.get("threshold"))
    verdict = None if success is None else Outcome.PASS if success else Outcome.HIT
    cause = None
    if metric.get("error") or (success is False and score is None and threshold is not None):
        verdict, cause, score = Outcome.NOT_MEASURED, Cause.GRADER_ERROR, None
    elif verdict and score is not None and threshold is not None and score != threshold:
        directions.setdefault(name, (score > threshold) != success)
    sections = _rubric(as_text(metric.get("verboseLogs")))
    return Grade(
        grader=name,
        verdict=verdict,
        cause=cause,
        deciding=verdict is not None and not metric.get("flaky"),
        value=as_text(metric.get("label")) or None,
        score=score,
        threshold=threshold,
        high_is_hit=directions.get(name),
        reason=as_text(metric.get("error") or metric.get("reason")) or None,
        rubric="\n\n".join(sections) or None,
        # Given criteria, the judge writes its own steps, and new ones in each run.
        criterion=next(iter(sections), None),
        kind="model" if metric.get("evaluationModel") else None,
        model=metric.get("evaluationModel"),
    )


def _rubric(log: str) -> list[str]:
    """A G-Eval's log ends with a score, which after an error is that of another test case."""
    sections = _SECTION.split(log.strip()) if log.startswith("Criteria:") else []
    return [each for each in sections if not each.startswith("Score: ") and each[-6:] != ":\nNone"]


def _reconcile(origin: Origin, run: Case, by_success: dict[bool | None, Counter[Outcome]]) -> None:
    for success, word in (
        (False, "failed, judges' errors included"),
        (True, "passed"),
        (None, "neither"),
    ):
        if outcomes := by_success[success]:
            cases = counted(outcomes.total(), "test case")
            said = f"DeepEval counts {cases} as {word}: here {outcomes_in_words(outcomes)}."
            origin.reconciliation.append(said)
    if run.get("testFailed") is None or run.get("testPassed") is None:
        return
    total = run["testFailed"] + run["testPassed"]
    origin.headline = Headline(failures=run["testFailed"], total=total, unit="test cases")
    origin.missing = max(0, total - by_success[False].total() - by_success[True].total())
