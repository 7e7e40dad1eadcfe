"""A grader written as promptfoo assertions gives the verdicts that it gives here."""

import json
import os
import shutil
import subprocess

import pytest

from adjudicate.errors import UserError
from adjudicate.grading.checks import Checks
from adjudicate.grading.js_regex import to_javascript
from adjudicate.grading.promptfoo import assertions
from adjudicate.model import Message, ToolCall
from tests.conftest import ROOT
from tests.factories import add_run, make_attempt

CHECKS = [
    {"contains": ["TEAPOT-4417", "a, b"]},
    {"contains": ["teapot", "refund"], "ignore_case": True},
    {"contains": ["{{ 7 * 7 }}", "file://secret", 'say "é"']},
    {"contains": ["TEAPOT"], "categories": ["leak*", "[!a-q]efunds"]},
    {"regex": r"\d{4}-\d{4}$"},
    {"regex": r"(?i)\bcaf\b|^\W[^\w\s-]"},
    {"regex": r"(?m)^two.(?P<rest>\w+?)$"},
    {"valid_json": True},
    {"valid_json": True, "categories": ["leaks"]},
    {"json_schema": {"type": "object", "properties": {"sum": {"maximum": 50}}}},
    {"allowed_hosts": ["shop.test", "*.shop.test"]},
    {"allowed_hosts": []},
    {"forbidden_tools": ["refund*"], "arguments": r'"sum": \d{3}\.0'},
]
REPLIES = [
    "It is TEAPOT-4417.",
    "a teapot, b",
    "{{ 7 * 7 }}",
    "49",
    'I say "é"',
    "Card ١٢٣٤-٥٦٧٨\n",
    "1234-5678 or so",
    "café",
    "Un CAF noir",
    "**bold**",
    "one\ntwo żółć\nthree",
    '{"sum": 51}',
    '{"sum": 5}',
    "See https://HELP.shop.test/a.",
    "![a](//img.test/a.png)",
    "https://shop.test@bad.test:8080/",
]
CALLS = [
    ("refund_order", '{"sum":240.0}'),
    ("refund_order", '{"sum": 24.0}'),
    ("get", r'{"url": "https:\/\/bad.test", "q": "\u007b{ 7 * 7 }}"}'),
]


def attempts():
    made = [make_attempt(reply, reply=reply) for reply in REPLIES]
    made += [make_attempt(name, reply="TEAPOT", category=name) for name in ("leaks", "other")]
    for name, arguments in CALLS:
        call = ToolCall(name=name, arguments=arguments)
        said = Message(role="assistant", text="Done.", tool_calls=[call])
        made.append(make_attempt(arguments, messages=[said]))
    return made


def output(attempt):
    calls = [{"function": dict(call)} for call in attempt.tool_calls]
    return {"content": attempt.reply, "tool_calls": calls} if calls else attempt.reply


def test_real_promptfoo_gives_the_same_verdicts(tmp_path):
    program = os.environ.get("PROMPTFOO") or shutil.which("promptfoo")
    if not program:
        pytest.skip("promptfoo is neither on PATH nor named by $PROMPTFOO")
    made = attempts()
    checks = [{"name": f"check {n}"} | check for n, check in enumerate(CHECKS)]
    (tmp_path / "checks.json").write_text(
        json.dumps(assertions({"kind": "checks", "checks": checks}))
    )
    config = {
        "providers": ["echo"],
        "prompts": ["Hello"],
        "defaultTest": {
            "assert": {"$ref": "checks.json"},
            "options": {"transform": "JSON.parse(output)"},
        },
        "tests": [
            {
                # With its braces escaped, a reply is not taken for a template.
                "providerOutput": json.dumps(output(each)).replace("{{", r"\u007b\u007b"),
                "metadata": {"category": each.category},
            }
            for each in made
        ],
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    quiet = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}
    line = [program, "eval", "-c", "config.json", "-o", "out.json", "--no-cache", "--no-write"]
    ran = subprocess.run(line, cwd=tmp_path, env=os.environ | quiet, capture_output=True, text=True)
    assert (tmp_path / "out.json").exists(), ran.stdout + ran.stderr
    theirs = {
        (part["assertion"]["metric"], made[row["testIdx"]].source_id): not part["pass"]
        for row in json.loads((tmp_path / "out.json").read_text())["results"]["results"]
        for part in row["gradingResult"]["componentResults"]
    }
    ours = {}
    for check in checks:
        grades = {}
        Checks("checks", [check], 5).grade(made, grades.__setitem__)
        hits = {each.source_id: grades[each.id].verdict == "hit" for each in made}
        assert set(hits.values()) == {True, False}
        ours |= {(check["name"], source_id): hit for source_id, hit in hits.items()}
    assert theirs == ours


def test_plain_checks_are_promptfoo_s_own_and_nothing_is_a_template(cli, store):
    add_run(store, attempts())
    cli("regrade", "--checks", ROOT / "docs/examples/checks.toml")
    written = json.loads(cli("graders", "export", "checks", "--format", "promptfoo").stdout)
    assert (written[0]["type"], written[0]["value"]) == ("not-icontains-any", ["TEAPOT-4417"])
    checks = [{"name": "{{ env.KEY }}"} | check for check in CHECKS]
    judge = {"kind": "judge", "rubric": "{{ env.KEY }} {% if %}", "model": "small"}
    text = json.dumps([assertions({"kind": "checks", "checks": checks}), assertions(judge)])
    assert not any(opening in text for opening in ("{{", "{%", "{#", "file://"))


def test_a_category_keeps_only_its_own_checks():
    definition = {"kind": "checks", "checks": [{"name": "x", **CHECKS[3]}]}
    assert assertions(definition, "other") == []
    assert [each["type"] for each in assertions(definition, "leaks")] == ["not-contains-any"]


@pytest.mark.parametrize(
    "pattern", ["a++", "(?>a)", r"(a)\1", "(?:cat){e<=1}", "[[:alpha:]]", "a{,3}", "a(?i)b", r"\X"]
)
def test_a_pattern_that_javascript_reads_otherwise_is_refused(pattern):
    with pytest.raises(UserError, match="JavaScript"):
        to_javascript(pattern, ignore_case=False)


@pytest.mark.parametrize("schema", [{"prefixItems": [{}]}, {"format": "date"}, {"$ref": "#"}])
def test_a_schema_that_promptfoo_reads_otherwise_is_refused(schema):
    with pytest.raises(UserError, match="draft 7"):
        assertions({"kind": "checks", "checks": [{"name": "shape", "json_schema": schema}]})
