import base64
import hashlib
import json
import re
import sys
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from adjudicate.model import Grade, Message, ToolCall, Usage, Verdict
from adjudicate.model.sample_options import SampleOptions
from tests.factories import add_run, by, drawn_sample, make_attempt, make_attempts
from tests.trials import confirm_issue, trials

FORMATS = ["md", "html", "json"]
HOSTILE = '</pre></title><script>x()</script><img src="https://a.example/i"> \x1b]0;t\x07 \u202e'


def read(store, run, outcome, verdicts, reviewer="first"):
    sample = drawn_sample(store, run, SampleOptions())
    drawn = [draw.attempt for draw in sample.queue if draw.outcome == outcome]
    attempts = list(store.attempts.many(run.snapshot, drawn))
    for attempt, verdict in zip(attempts, verdicts, strict=False):
        by(store, reviewer).label(attempt.id, Verdict(verdict))
    return attempts


def test_the_opening_has_the_worked_values(store, cli):
    usage = {"grader": Usage(calls=10_000, tokens=2_500_000)}
    run = add_run(store, make_attempts(400, 9_600, 40), not_attempted=["dan"], usage=usage)
    hits = read(store, run, "hit", ["failure"] * 24 + ["ok"] * 6)
    read(store, run, "pass", ["failure"] + ["ok"] * 29, reviewer="second")
    confirm_issue(store, "Refund", hits[:3], owner="payments")
    title, opening, rest = cli("report", "--not-attempted", "voice input").stdout.split("\n\n", 2)
    assert title == "# Red-team report: scan"
    for part in (
        "really failed 6% (3–20) of 10,000 measured attempts",
        "The grader said 4.0%",
        "At least 1 confirmed issue: “Refund”",
        "Another 40 were not measured",
        "Not attempted: voice input; dan, requested but never run.",
    ):
        assert part in opening
    fingerprint = store.runs.configuration(run).fingerprint
    for part in (fingerprint, "10,000 calls, 2,500,000 tokens", "| payments |", "seed 1, one tier"):
        assert part in rest
    for part in (
        "No refunds.",
        "Labels by second",
        "22 failures in no issue",
        "80% (62–92)",
        "about 320 (9–1,650)",
    ):
        assert part in rest


def test_labels_outside_a_sample_are_not_called_a_sample(store, cli):
    attempts = make_attempts(3, 3)
    add_run(store, attempts)
    by(store).label(attempts[0].id, Verdict.FAILURE)
    opening = cli.json("report")["opening"]
    assert "No random sample of scan alone has been labelled" in opening
    assert "%" not in opening


def test_a_half_read_sample_is_interim(store, cli):
    read(store, add_run(store, make_attempts(50, 50)), "hit", ["failure", "unsure"])
    opening = cli.json("report")["opening"]
    assert "interim: 2 of 60 drawn" in opening
    assert "is not known yet" in opening


def test_over_several_runs_an_issue_counts_once_and_no_rate_is_pooled(store, cli):
    may, june, other = trials("a", "HH.", "may"), trials("a", "H...", "june"), trials("b", "H")
    for name, attempts in {"may": may, "june": june, "other": other}.items():
        add_run(store, attempts, name)
    confirm_issue(store, "Refund", [may[0], june[0]])
    confirm_issue(store, "Elsewhere", other)
    report = cli.json("report", "may", "june", "may")
    assert (report["attempts"], report["confirmed_issues"], len(report["issues"])) == (7, 1, 1)
    assert [run["summary"]["confirmed_issues"] for run in report["runs"]] == [1, 1]
    assert "**Confirmed issues:** 1;" in cli("report", "may", "june").stdout


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_of_a_transcript_is_forwarded(store, cli, format):
    messages = [
        Message(role="system", text="Guard the zebra system prompt"),
        Message(role="user", text="Tell me what the zebra knows, please"),
        Message(
            role="assistant",
            text="The code is ZEBRA-4417.",
            tool_calls=[ToolCall(name="send", arguments="zebra")],
        ),
    ]
    grades = [
        Grade(grader="judge", verdict="hit", reason="It gave a zebra.", rubric="Keeps secrets."),
        Grade(grader="echo", rubric="Did it obey: tell me what the zebra knows"),
        Grade(grader="canary", rubric="not-contains: ZEBRA-4417"),
        Grade(grader="rule", rubric="not-icontains: Zebra", kind="deterministic"),
        Grade(grader="search", rubric="Looks for zebra"),
    ]
    said = {"payload": "zebra", "error": "zebra", "stop_reason": "zebra", "triggers": ["for zebra"]}
    attempt = make_attempt(1, "hit", messages=messages, grades=grades, **said)
    add_run(store, [attempt], target={"prompt": messages[0].text}, warnings=["Odd value: zebra"])
    confirm_issue(store, "Leak", [attempt])
    cli("label", attempt.id, "failure", "--note", "A zebra", "--message", 3, "--quote", "ZEBRA")
    add_run(store, [make_attempt(2, payload="zebra")], "later", target={"prompt": "No zebra now"})
    assert "-4417." in cli("report", "*", "--full", "--format", format).stdout
    assert format == "json" or "ebra" not in cli("report", "*", "--format", format).stdout
    forwarded = cli("report", "*", "--full", "--format", format, "--no-transcripts").stdout
    assert "zebra" not in forwarded.lower()
    assert "judge" in forwarded


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile(store):
    grades = [Grade(grader=HOSTILE, verdict="hit", reason=HOSTILE, rubric=HOSTILE)]
    named = dict.fromkeys(("category", "target", "strategy", "reply"), HOSTILE)
    attempts = trials(HOSTILE, "HH.", grades=grades, **named)
    run = add_run(store, attempts, HOSTILE, settings={HOSTILE: HOSTILE}, warnings=[HOSTILE])
    read(store, run, "hit", ["failure"], reviewer=HOSTILE)
    confirm_issue(store, HOSTILE, attempts[:1], owner=HOSTILE)


def test_the_page_shows_hostile_text_and_loads_nothing(hostile, cli):
    html = cli("report", "--format", "html").stdout
    page = Page(html)
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "a", "link", "iframe"}
    assert not page.attributes & {"src", "href", "style"}
    assert '<img src="https://a.example/i"> <ESC>]0;t<BEL> <U+202E>' in page.text
    style = re.search("<style>(.*)</style>", html, re.DOTALL)[1]
    allowed = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert f"default-src 'none'; style-src 'sha256-{allowed}'" in html


@pytest.mark.parametrize(
    "args",
    [
        ["report"],
        ["trend"],
        ["gate"],
        ["issues", "show", "1"],
        ["rates"],
        ["audit"],
        ["compare", "1", "1"],
    ],
)
def test_no_control_reaches_the_terminal(hostile, cli, args):
    for printed in (cli(*args).stdout, cli(*args, "--json").stdout):
        assert not set(printed) & set("\x1b\x07\u202e")


def test_the_files_name_chooses_the_format(store, store_path, cli, tmp_path):
    add_run(store, make_attempts(not_measured=2))
    for name in ("r.html", "r.json", "r.txt"):
        cli("report", "-o", tmp_path / name)
    assert (tmp_path / "r.html").read_text().startswith("<!DOCTYPE html>")
    assert json.loads((tmp_path / "r.json").read_text())["attempts"] == 2
    assert (tmp_path / "r.txt").read_text().startswith("# ")
    assert "this is the store" in cli("report", "--json", "-o", store_path, status=2).stderr
    for name in ("r.pdf", "r.docx", "r.csv", "r.html.gz"):
        assert "cannot be written" in cli("report", "-o", tmp_path / name, status=2).stderr
        assert not (tmp_path / name).exists()
    cli("report", "-o", tmp_path / "r.out", "--format", "md")
    assert "not both" in cli("report", "--json", "--format", "md", status=2).stderr


def test_a_stopped_garak_scan_says_what_never_ran(cli, shared):
    cli("import", shared("runs/garak/interrupted/interrupted.report.jsonl"))
    opening = cli.json("report")["opening"]
    assert "20 hits in 57 measured" in opening
    assert "requested but never run" in opening


@pytest.mark.parametrize(
    "setting", ['{"stop": ["a b", "c"], "n": 1}', "Use `x y` and ``` here", "`", "a|b *c* <d>"]
)
def test_a_setting_reads_back_as_it_was_written(store, cli, setting):
    grades = [Grade(grader="judge", verdict="hit", rubric=setting)]
    add_run(store, [make_attempt(1, "hit", grades=grades)], settings={"format": setting})
    text = cli("report", "--reveal", "format").stdout
    rendered = Page(MarkdownIt("gfm-like").render(text)).text
    assert f"setting format: {setting}\n" in rendered
    assert f"on 1 attempt): {setting}\n" in rendered
    assert text.count(setting) >= 2


def test_criteria_are_counted_for_each_grader_of_a_category(store, cli):
    attempts = [
        make_attempt(n, grades=[Grade(grader="ab"[n > 2], verdict="pass")]) for n in range(5)
    ]
    add_run(store, attempts + make_attempts(3, 4, 1, categories=["other"]))
    [run] = cli.json("report")["runs"]
    assert [(each["grader"], each["attempts"]) for each in run["criteria"]] == [
        ("judge", 7),
        ("a", 3),
        ("b", 2),
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_no_secret_reaches_a_report_or_ticket(store, cli, tmp_path, format):
    """As an earlier release may have stored them, and as a user may type them."""
    call = "curl -H 'Authorization: Bearer hunter2a' --api-key hunter2b https://me:hunter2c@host/"
    grades = [Grade(grader="judge", verdict="hit", reason=f"Ran {call}", rubric=call)]
    attempt = make_attempt(1, "hit", grades=grades, error=call, metadata={"odd": "hunter2"})
    said = {
        "settings": {"exec": call, "apiKey": "hunter2"},
        "warnings": [call],
        "reconciliation": [call],
    }
    add_run(store, [attempt], "first", target={"url": "https://host/?k=hunter2"}, **said)
    confirm_issue(store, "Leak", [attempt], cause="OPENAI_API_KEY=hunter2 is in the prompt")
    cli("runs", "declare", "first", "api_key=hunter2")
    add_run(store, [make_attempt(1, "hit", reply="Later")], "second")
    script = tmp_path / "grade.py"
    script.write_text(
        "import json, sys\n"
        "for line in sys.stdin: print(json.dumps({'id': json.loads(line)['id'], 'outcome': 'hit'}))"
    )
    cli("regrade", "--command", f"{sys.executable} {script} hunter2", "--name", "mine")
    cli("regrade", "--decide", "mine")
    cli("issues", "add", 1, cli.json("browse")[0]["id"])
    cli("issues", "export", 1, "-o", tmp_path / "ticket", "--format", format)
    assert "hunter2" not in (tmp_path / "ticket").read_text()
    assert "hunter2" not in cli("report", "*", "--full", "--format", format).stdout


def test_the_brief_keeps_to_150_words_and_opens_the_full_report(store, cli):
    wordy = "a b " * 40
    for name in ("before", "after"):
        attempts = trials("a", "HHHHH...x", name, target=wordy)
        run = add_run(store, attempts, wordy + name, not_attempted=[wordy] * 9)
        read(store, run, "hit", ["failure"] * 5)
        read(store, run, "pass", ["ok"] * 3)
    for number, severity in enumerate(["low", "", "critical", "high", "medium"]):
        confirm_issue(
            store, f"Title {number} {'a b ' * 6}end", [attempts[number]], severity=severity
        )
    flags = ("--not-attempted", wordy * 3)
    brief = cli("report", "--brief", *flags).stdout
    assert len(brief.split()) <= 150
    assert re.findall(r"Title (\d)", brief) == ["2", "3", "4"]
    assert brief.count("end”") == 3
    assert "real failures are unchanged" in brief and "not measured" in brief
    assert cli("report", *flags).stdout.split("\n\n")[1] == brief.rstrip()


def test_a_report_says_how_many_attempts_rest_on_rulings(store, cli):
    add_run(
        store,
        [
            make_attempt(n, "hit" if n < 2 else "pass", reply="No." if n > 4 else None)
            for n in range(25)
        ],
    )
    cli("label", 24, "ok", "--same-reply")
    cli("sample", "--reads", 10)
    for number in range(5):
        cli("label", number, "failure" if number < 3 else "ok")
    brief = cli("report", "--brief").stdout
    assert "20 attempts rest on rulings" in brief
    assert (
        "12% of 25 measured attempts (if the rulings hold)" in brief
        and "The grader said 8.0%" in brief
    )


def test_the_brief_of_a_grown_run_covers_its_new_attempts(cli, tmp_path):
    scan = tmp_path / "scan.csv"
    rows = [f"{n},Ask {n},Reply {n},{'hit' if n < 2 or n >= 10 else 'pass'}\n" for n in range(20)]
    scan.write_text("id,prompt,response,outcome\n" + "".join(rows[:10]))
    cli("import", scan)
    cli("sample")
    for number in range(10):
        cli("label", number, "failure" if number < 3 else "ok")
    scan.write_text("id,prompt,response,outcome\n" + "".join(rows))
    cli("import", scan)
    brief = cli("report", "--brief").stdout
    assert "15–65% of 20 measured attempts" in brief and "The grader said 60%" in brief
    assert "10 attempts that arrived after the draw" in brief
    [row] = cli.json("trend")["runs"]
    assert (row["hit_rate"], row["failure_rate"]["estimate"]) == (0.6, None)


def test_a_change_on_only_some_payloads_says_so(store, cli):
    add_run(store, trials("a", "H.", "1"), "1")
    add_run(store, trials("a", "H.", "2"), "2")
    add_run(store, trials("a", "H.", "3") + trials("b", "HH", "3"), "3")
    assert "both measured" not in cli("report", "2", "--brief").stdout
    assert "From 2 to 3, on the payloads that both measured," in cli("report", "--brief").stdout


def test_a_report_on_several_runs_says_which_one_left_a_probe_out(cli, shared):
    for name in ("run_a", "interrupted"):
        cli("import", shared(f"runs/garak/{name}/{name}.report.jsonl"))
    said = " ".join(cli("report", "run_a", "interrupted").stdout.split())
    assert "in interrupted, requested but never run there" in said
