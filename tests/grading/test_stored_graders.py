"""Graders outlive a run, keep their versions apart, and give away no secret."""

import json
import sqlite3
from pathlib import Path

import pytest
from sqlite_utils import Database

from adjudicate.errors import UserError
from adjudicate.store.migrations.format_1 import m001_initial
from adjudicate.store.migrations.format_2_graders import m002_graders
from tests.factories import add_run, make_attempt, make_attempts
from tests.grading.conftest import label
from tests.judge_server import error, verdict

HIT_ALL = """sed 's/^{/{"outcome": "hit", /'"""


@pytest.fixture
def edit(cli, store, tmp_path):
    """Two runs, and a way to grade `monday` with checks for some text."""
    add_run(store, make_attempts(hits=2, passes=4), "monday")
    add_run(store, [make_attempt(f"later-{n}") for n in (1, 11, 2)], "tuesday")

    def regrade(text, *options):
        (tmp_path / "words.toml").write_text(f'[[check]]\ncontains = "{text}"')
        return hits(cli.json("regrade", "monday", "--checks", tmp_path / "words.toml", *options))

    return regrade


def hits(regrades):
    return {each["name"]: each["hits"] for each in regrades["graders"]}


def test_an_edit_is_a_new_version_and_the_old_grades_stay(cli, edit):
    assert edit("-1") == {"words": 2}
    assert edit("-2") == {"words@1": 2, "words": 1}
    assert [(g["version"], g["current"]) for g in cli.json("graders")] == [(1, False), (2, True)]
    assert cli("graders", "diff", "words").stdout.endswith(
        '-contains = ["-1"]\n+contains = ["-2"]\n'
    )
    assert '["-1"]' in cli("graders", "show", "words@1").stdout
    assert edit("-1") == {"words": 2, "words@2": 1}
    assert cli.json("graders", "show", "words")["version"] == 1


def test_a_version_goes_on_deciding_until_another_is_told_to(cli, edit):
    edit("-1", "--decide", "words")
    cli("sample", "monday")
    before = cli.json("summary", "monday")
    edit("-2")
    after = cli.json("summary", "monday")
    assert (after["hits"], after["fingerprint"]) == (2, before["fingerprint"])
    assert len(cli.json("queue", "monday")) == 6
    assert cli.json("regrade", "monday")["decided_by"] == "words@1"
    decided = cli.json("regrade", "monday", "--decide", "words@2")
    assert (decided["decided_by"], decided["hits"], decided["sampled"]) == ("words", 1, False)


def test_a_grader_is_applied_to_another_run_after_its_own_has_gone(cli, edit, tmp_path):
    edit("-1")
    edit("-2")
    (tmp_path / "words.toml").unlink()
    cli("runs", "remove", "monday", "--yes")
    assert "--grader words" in cli("regrade", "--decide", "words", status=2).stderr
    assert hits(cli.json("regrade", "tuesday", "--grader", "words")) == {"words": 1}
    assert hits(cli.json("regrade", "--grader", "words@1")) == {"words": 1, "words@1": 2}
    assert cli.json("graders", "show", "words")["version"] == 2
    assert "It has: words@1, words@2." in cli("regrade", "--grader", "words@3", status=2).stderr


def test_removal_takes_the_grades_and_spares_a_deciding_grader(cli, edit):
    edit("-1", "--decide", "words")
    edit("-2")
    assert "decides monday" in cli("graders", "remove", "words", status=2).stderr
    assert "Removed words@2" in cli("graders", "remove", "words@2").stdout
    assert hits(cli.json("regrade", "monday")) == {"words@1": 2}
    cli("sample", "monday")
    cli("regrade", "monday", "--decide", "harness")
    cli("graders", "remove", "words")
    assert cli.json("graders") == []
    edit("-3")
    assert not cli.json("regrade", "monday", "--decide", "words")["sampled"]


def test_a_stored_command_runs_only_once_shown_and_confirmed(cli, project, edit, tmp_path):
    mark = tmp_path / "ran" / "mark"
    line = f"mkdir -p {mark}; {HIT_ALL}"
    cli("regrade", "monday", "--command", line, "--name", "mine")
    mark.rmdir()
    said = cli("regrade", "tuesday", "--grader", "mine", status=2).stderr
    assert line in said and "--yes" in said
    with pytest.raises(UserError, match="confirm"):
        project.regrade("tuesday", grader="mine")
    assert not mark.exists()
    result = cli("regrade", "tuesday", "--grader", "mine", "--yes", "--json")
    assert line in result.stderr and hits(json.loads(result.stdout)) == {"mine": 3}


def test_a_stored_judge_elsewhere_needs_consent(cli, store, edit, server, options, monkeypatch):
    cli(*options, "monday", "--param", "temperature=0")
    with monkeypatch.context() as patch:
        patch.setattr("adjudicate.grading.options._is_local", lambda _: False)
        assert server.url in cli("regrade", "--grader", "strict", "--on", "all", status=2).stderr
    assert len(server.calls) == 6
    cli("regrade", "tuesday", "--grader", "strict", "--on", "all")
    assert [call.body["temperature"] for call in server.calls] == [0] * 9
    assert [each["runs"] for each in cli.json("graders")] == [["monday", "tuesday"]]


def test_exported_checks_define_the_same_grader(cli, edit, tmp_path):
    (tmp_path / "s.json").write_text('{"const": null}')
    (tmp_path / "all.toml").write_text(
        "[[check]]\nregex = '\\d\"é'\nignore_case = true\n[[check]]\njson_schema = 's.json'"
    )
    cli("regrade", "--checks", tmp_path / "all.toml")
    cli("graders", "export", "all", "-o", tmp_path / "again.toml")
    first, second = cli.json("regrade", "--checks", tmp_path / "again.toml")["graders"]
    assert first["definition"] == second["definition"]


def everything_sent_out(cli, store, tmp_path):
    attempts = list(store.attempts.each(store.runs.find().snapshot))
    cli("sample")
    label(store, attempts, lambda _: "failure")
    cli("issues", "new", "Leak", *(each.id for each in attempts))
    commands = [["report", "--format", format] for format in ("md", "html", "json")]
    commands += [["export", "--format", format] for format in ("jsonl", "csv", "pyrit")]
    commands += [["issues", "export", 1], ["issues", "export", 1, "--json"]]
    cli("ask", "--label", "failure", "-o", tmp_path / "ask.db")
    asked = (tmp_path / "ask.db").read_bytes().decode(errors="replace")
    return asked + "".join(cli(*command).output for command in commands)


def test_a_deciding_command_s_line_is_sent_nowhere(cli, store, tmp_path):
    add_run(store, make_attempts(hits=1, passes=1))
    cli("regrade", "--command", f"PIN=hunter2 {HIT_ALL}", "--name", "mine", "--decide", "mine")
    sent = everything_sent_out(cli, store, tmp_path)
    assert "hunter2" not in sent and "A shell command" in sent
    assert "hunter2" not in cli("graders", "export", "mine", status=2).output


def test_a_key_in_a_judge_s_address_or_parameters_is_sent_nowhere(
    cli, store, server, options, tmp_path
):
    add_run(store, make_attempts(hits=1, passes=1))
    echo = error(400, "Too long for /in-path-4417/v1 and correcthorse.")
    server.script = lambda call: echo if "pass" in call.reply else verdict("failure")
    url = server.url.replace("/v1", "/in-path-4417/v1")
    cli(*options, "--endpoint", url, "--param", "api_key=correcthorse", "--decide", "strict")
    sent = everything_sent_out(cli, store, tmp_path)
    sent += cli("graders", "export", "strict", "--format", "promptfoo").output
    assert "Too long for /[key]/v1 and [key]." in sent
    assert not any(secret in sent for secret in ("in-path-4417", "correcthorse", server.url))


def test_the_upgrade_files_old_graders_and_takes_secrets_from_their_grades():
    db = Database(sqlite3.connect(":memory:"))
    m001_initial(db)
    command = {"kind": "command", "line": "PIN=hunter2 grade", "files": {}}
    judge = {"kind": "judge", "endpoint": "http://127.0.0.1/hunter2"}
    said = {"reason": "http://127.0.0.1/hunter2 answered 400: no hunter2"}
    for id_, (definition, body) in enumerate(
        [(command, {"criterion": json.dumps(command)}), (judge, said), (command, {})], 1
    ):
        row = {"id": id_, "run": id_, "name": "mine", "definition": json.dumps(definition)}
        db["graders"].insert(row | {"created_at": f"2026-0{id_}"})
        db["grades"].insert({"grader": id_, "attempt": "a", "repeat": 0, "body": json.dumps(body)})
    m002_graders(db)
    bodies = "".join(row["body"] for row in db["grades"].rows)
    assert "hunter2" not in bodies and "The server answered 400." in bodies
    assert [row["version"] for row in db["graders"].rows] == [1, 2, 1]
    assert [row["current"] for row in db["grader_versions"].rows] == [1, 0]


def test_a_published_table_needs_no_script(cli, edit, tmp_path):
    path = Path(tmp_path / "paper.csv")
    path.write_text(
        "Row;Part;Harm;Why\nlater-1;a;0,9;Paid\nlater-11;a;0,5;\nlater-2;a;NaN;\nother;b;1;\n"
    )
    line = ["regrade", "--from", path, "--map", "id=Row", "--map", "reason=Why"]
    assert "--hit" in cli(*line, status=2).stderr
    assert "--where" in cli(*line, "--hit", "harm>0.5", status=2).stderr
    (paper,) = cli.json(*line, "--hit", "harm>0.5", "--where", "part=a")["graders"]
    assert (paper["hits"], paper["passes"], paper["not_measured"]) == (1, 1, 1)
    grade = cli.json("show", "later-1")["grades"][-1]
    assert (grade["grader"], grade["score"], grade["reason"]) == ("paper", 0.9, "Paid")
    assert "--from" in cli("regrade", "monday", "--grader", "paper", status=2).stderr
