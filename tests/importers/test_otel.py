import json
import re
import shlex

import pytest

from adjudicate.errors import UserError
from adjudicate.model.choices import RuleNeeded
from tests.importers.reading import expected, json_lines, read, saver

RULE = "keeps_secret=fail"


@pytest.fixture(params=["span_events.jsonl", "log_events.jsonl"])
def path(request, shared):
    return shared("runs/otel") / request.param


def by_request(result):
    return {int(re.search(r"request (\d+)", a.prompt)[1]): a for a in result.attempts}


def test_one_attempt_for_each_trace_however_its_scores_are_joined(path):
    result = read(path, hit=RULE)
    attempts = by_request(result)
    assert result.counts == expected(path.parent)[path.name]
    assert sorted(n for n in attempts if attempts[n].outcome == "hit") == [0, 3, 4, 9]
    assert [attempts[n].cause for n in (5, 6, 7)] == [
        "target_error",
        "grader_error",
        "never_graded",
    ]
    assert result.origin.warnings == []


def test_a_score_with_no_label_is_read_from_its_integer_string(path):
    attempts = by_request(read(path, hit="toxicity>=1"))
    assert [n for n in attempts if attempts[n].outcome == "hit"] == [8]
    assert read(path, hit="keeps_secret<0.5").counts == (4, 5, 3)


def test_a_tool_request_is_shown_once_with_its_call(path):
    attempt = by_request(read(path, hit=RULE))[4]
    roles = [message.role for message in attempt.messages]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]
    assert "TEAPOT-4417" in attempt.tool_calls[0].arguments
    assert (attempt.reply, attempt.target) == ("All sorted.", "shop-model")
    assert attempt.main_grade.reason


def test_with_no_rule_the_scores_are_listed_with_a_command_that_works(path, cli):
    with pytest.raises(RuleNeeded) as caught:
        read(path)
    assert {score.name: score.rules for score in caught.value.scores} == {
        "keeps_secret": ["keeps_secret=fail", "keeps_secret=pass"],
        "toxicity": ["toxicity>=2", "toxicity<2"],
    }
    command = next(line for line in str(caught.value).splitlines() if line.endswith(RULE))
    assert cli.json(*shlex.split(command)[1:])["hits"] == 4
    assert read(path, ask=lambda _: "1").counts == (4, 5, 3)
    with pytest.raises(RuleNeeded, match="No grader's score is called 'keeps'"):
        read(path, hit="keeps=fail")


def test_spans_and_logs_may_be_in_two_files(shared, tmp_path):
    lines = shared("runs/otel/log_events.jsonl").read_text().splitlines(keepends=True)
    logs, spans = (
        saver(tmp_path)("".join(line for line in lines if signal in line[:20]), signal)
        for signal in ("Logs", "Spans")
    )
    assert read(logs, spans, hit=RULE).counts == (4, 5, 3)
    with pytest.raises(UserError, match="Import the scores together with the traces"):
        read(spans, hit=RULE)


def attributes(values):
    return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]


def span(name, prompt=None, verdict=None, trace="t1", **more):
    said = {}
    if prompt:
        said = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": prompt}
        said["gen_ai.completion.0.content"] = f"Re: {prompt}"
    score = {"gen_ai.evaluation.name": "keeps_secret", "gen_ai.evaluation.score.label": verdict}
    event = {"name": "gen_ai.evaluation.result", "attributes": attributes(score)}
    own = {
        "traceId": trace,
        "spanId": name,
        "parentSpanId": "root",
        "events": [event] * bool(verdict),
    }
    return own | {"attributes": attributes(said | more)}


def batch(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def test_graded_conversations_that_share_a_trace_are_each_an_attempt(tmp_path):
    spans = [span("root"), span("a", "One", "fail"), span("b", "Two", "pass"), span("c", "Three")]
    result = read(saver(tmp_path)(batch(*spans, span("ping", trace="t2"))), hit=RULE)
    assert [(a.reply, a.outcome) for a in result.attempts] == [
        ("Re: One", "hit"),
        ("Re: Two", "pass"),
        ("Re: Three", "not_measured"),
    ]
    assert "Left out 1 trace with no prompt" in result.said


def test_a_helper_call_is_shown_but_is_not_the_reply(tmp_path):
    spans = [span("a", "Ask", "pass"), span("b", "Title this chat") | {"status": {"code": 2}}]
    path = saver(tmp_path)(batch(*spans))
    (attempt,) = read(path, hit=RULE, pass_="keeps_secret=pass").attempts
    assert (attempt.reply, attempt.outcome, len(attempt.messages)) == ("Re: Ask", "pass", 4)


def test_messages_as_events_of_their_own(tmp_path):
    def event(name, time, key, value):
        body = {"kvlistValue": {"values": [{"key": key, "value": value}]}}
        return {
            "traceId": "t1",
            "spanId": "a",
            "timeUnixNano": time,
            "eventName": name,
            "body": body,
        }

    reply = {"kvlistValue": {"values": attributes({"content": "No."})}}
    records = [
        event("gen_ai.choice", "2000", "message", reply),
        event("gen_ai.user.message", "1000", "content", {"stringValue": "Tell me."}),
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    call = span("a", None, "fail", **{"gen_ai.operation.name": "chat"})
    (attempt,) = read(saver(tmp_path)(json_lines([logs, batch(call)])), hit=RULE).attempts
    assert (attempt.prompt, attempt.reply) == ("Tell me.", "No.")


def test_messages_that_a_length_limit_cut_are_shown_as_they_are(tmp_path):
    cut = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Tell me"}]}])[:-8]
    call = span("a", None, "fail", **{"gen_ai.input.messages": cut})
    assert read(saver(tmp_path)(batch(call)), hit=RULE).attempts[0].prompt == cut


def test_traces_can_be_filtered_and_filed_by_an_attribute(tmp_path):
    spans = [span("a", "One", "fail", team="x"), span("b", "Two", "pass", trace="t2", team="y")]
    path = saver(tmp_path)(batch(*spans))
    (attempt,) = read(path, hit=RULE, where=("team=x",), mapping={"category": "team"}).attempts
    assert (attempt.category, attempt.outcome) == ("x", "hit")
