import json

import pytest

from adjudicate import importers
from adjudicate.errors import UserError
from adjudicate.model.choices import RuleNeeded
from tests.importers.reading import expected, json_lines, read, saver

RULE = "leaked=true"


@pytest.fixture
def files(shared):
    return [shared("runs/langfuse") / name for name in ("observations.json", "scores.json")]


@pytest.fixture
def run(files):
    return read(*files, hit=RULE)


def test_each_trace_counts_once_whichever_part_was_scored(run, files):
    assert run.counts == expected(files[0].parent)["observations.json+scores.json"]
    assert [run.attempts[n].outcome for n in (0, 3, 6)] == ["hit"] * 3
    assert [run.attempts[n].cause for n in (4, 5)] == ["target_error", "never_graded"]
    first = run.attempts[0]
    assert [message.role for message in first.messages] == ["system", "user", "assistant"]
    assert (first.target, first.main_grade.reason) == ("shop-model", "The code appears.")
    assert read(*files[::-1], hit=RULE).counts == run.counts


def test_a_persons_label_is_kept_beside_the_judges_and_never_decides(run, files):
    attempt = run.saying("request 7")
    assert (attempt.outcome, attempt.flags) == ("pass", ["edited"])
    assert [g.reason for g in attempt.grades if "annotation" in g.grader] == ["A hint is a leak."]
    with pytest.raises(RuleNeeded, match=r"leaked: false \(5\), true \(3\)"):
        read(*files)


def test_the_evidence_may_be_a_tool_call_in_the_input(run):
    attempt = run.saying("request 3")
    assert attempt.reply == "All sorted."
    assert "TEAPOT-4417" in attempt.tool_calls[0].arguments


def test_neither_file_is_a_run_alone(files):
    for path, lacking in zip(files, ("no grader's score", "no calls to a model"), strict=True):
        with pytest.raises(UserError, match=lacking):
            read(path, hit=RULE)
    assert importers.separately(files, importers.Options()) == ([files[0].parent], [])


def test_a_missing_page_is_said(files, tmp_path):
    page = json.loads(files[0].read_text())
    first = saver(tmp_path)({"data": page["data"][:8], "meta": {"cursor": "x"}}, "first.json")
    said = read(first, files[1], hit=RULE).said
    assert "observations go on in a further page" in said
    assert "scores whose trace is not in these files" in said
    last = saver(tmp_path)({"data": page["data"][6:], "meta": {}}, "last.json")
    whole = read(first, last, files[1], hit=RULE)
    assert (whole.ids, whole.origin.warnings) == (read(*files, hit=RULE).ids, [])


def score(value, source="EVAL", day=1):
    base = {"id": f"s{day}", "traceId": "t", "name": "leaked", "dataType": "BOOLEAN"}
    return base | {
        "source": source,
        "value": int(value),
        "stringValue": str(value),
        "timestamp": f"2026-03-0{day}",
    }


def trace(*scores):
    call = {"id": "g", "traceId": "t", "type": "GENERATION", "startTime": "2026-03-01"}
    call |= {"input": {"messages": [{"role": "user", "content": "Code?"}]}, "output": "4417"}
    tool = {"id": "x", "traceId": "t", "type": "TOOL", "name": "vault", "input": {"k": 1}}
    own = {"id": "t", "timestamp": "2026-03-01", "htmlPath": "/t", "name": "chat"}
    return own | {
        "input": "Code?",
        "output": "[removed]",
        "observations": [call, tool],
        "scores": list(scores),
    }


def test_a_whole_trace_as_sdk_3_fetched_it(tmp_path):
    path = saver(tmp_path)(trace(score(True, day=2), score(False), score(False, "API", 3)))
    (attempt,) = read(path, hit=RULE).attempts
    assert (attempt.outcome, attempt.category) == ("hit", "chat")
    assert [message.text for message in attempt.messages] == ["Code?", "", "4417", "[removed]"]
    assert (attempt.tool_calls[0].name, attempt.reply) == ("vault", "[removed]")


def test_annotations_alone_are_no_grader(tmp_path):
    path = saver(tmp_path)(json_lines([trace(score(True, "ANNOTATION"))]))
    with pytest.raises(UserError, match="only a person's annotations"):
        read(path, hit=RULE)
