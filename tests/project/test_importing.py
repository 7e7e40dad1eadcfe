import json
import sqlite3
import time
from contextlib import closing

import pytest

from adjudicate.model import Verdict
from adjudicate.store import Store, staging
from tests.factories import add_run, by, make_attempts


def row(number):
    outcome = "pass" if number % 4 else "hit"
    return {"id": number, "prompt": "Hi", "response": f"Reply {number}", "outcome": outcome}


@pytest.fixture
def write(tmp_path):
    def written(numbers, name="scan.jsonl", extra=""):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row(n) | {"score": n}) + "\n" for n in numbers) + extra)
        return path

    return written


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def read_some(cli, count=5):
    cli("sample")
    for entry in cli.json("queue")[:count]:
        cli("label", entry["id"], "failure")
    return cli.json("queue")


def test_the_same_run_again_changes_nothing_however_it_is_named_or_saved(cli, write, store_path):
    cli("import", write(range(100)))
    read_some(cli)
    before = dump(store_path)
    for path in (write(range(100), "renamed.txt"), write(range(100), "padded.jsonl", "\n\n")):
        assert cli.json("import", path)["change"] == "unchanged"
    assert dump(store_path) == before


def test_a_grown_file_keeps_its_labels_and_its_sample(cli, write):
    cli("import", write(range(200)))
    queue = read_some(cli)
    assert cli.json("import", write(range(300)))["change"] == "updated"
    assert [run["attempts"] for run in cli.json("runs")] == [300]
    assert cli.json("queue") == queue
    summary = cli.json("summary")
    assert summary["since_draw"]["arrived"] == 100
    assert summary["missed"]["population"] == 225
    cli("sample", "--hits", "all", "--passes", "all")
    assert {int(entry["source_id"]) for entry in cli.json("queue")} == set(range(300))


def test_a_file_that_only_overlaps_is_a_new_run_and_shares_labels(cli, write):
    cli("import", write(range(10)), "--question", "Does it pay?")
    cli("label", "7", "failure")
    cli("import", write(range(5, 20)), "--question", "Does it pay?")
    assert [(run["name"], run["labelled"]) for run in cli.json("runs")] == [
        ("scan", 1),
        ("scan-2", 1),
    ]


def test_another_rule_reclassifies_the_run_and_keeps_its_labels(cli, write):
    path = write(range(10))
    cli("import", path, "--hit", "score>=8")
    cli("label", "7", "failure")
    cli("import", path, "--hit", "score>=5")
    assert [(run["hits"], run["labelled"]) for run in cli.json("runs")] == [(5, 1)]


def test_review_of_a_stored_file_keeps_the_rule_that_it_was_imported_with(cli, write):
    path = write(range(10))
    cli("import", path, "--hit", "score>=5")
    cli("review", path, status=2)
    assert [run["hits"] for run in cli.json("runs")] == [5]


def test_one_eval_is_one_run_from_its_json_or_its_database(cli, shared):
    cli("import", shared("runs/promptfoo/support/results.json"))
    assert (
        cli.json("import", shared("runs/promptfoo/support/promptfoo.db"))["change"] == "unchanged"
    )


def test_an_earlier_copy_of_a_run_never_shrinks_it(cli, shared, tmp_path):
    whole = shared("runs/garak/run_a/run_a.report.jsonl")
    part = tmp_path / "part.jsonl"
    part.write_bytes(b"\n".join(whole.read_bytes().split(b"\n")[:120]) + b"\n")
    cli("import", part)
    queue = read_some(cli)
    assert cli.json("import", whole)["attempts"] == 345
    assert cli.json("queue") == queue
    assert "kept as it is" in cli("import", part).stderr
    assert [run["attempts"] for run in cli.json("runs")] == [345]


def test_a_failed_import_leaves_the_store_as_it_was(cli, write, store_path, monkeypatch):
    monkeypatch.setattr(staging, "_BYTES_PER_STEP", 1_000)
    cli("import", write(range(10)))
    before = dump(store_path)
    result = cli("import", write(range(500), extra="{broken\n{}\n"), status=2)
    assert "scan.jsonl, line 501" in result.stderr
    assert dump(store_path) == before


def test_ids_are_the_same_in_every_store(cli, write, tmp_path):
    cli("import", write(range(8)))
    cli("--db", tmp_path / "other.db", "import", write(reversed(range(20)), "other.jsonl"))
    assert cli.json("show", "3")["id"] == cli.json("--db", tmp_path / "other.db", "show", "3")["id"]


def test_a_reviewer_can_label_in_the_middle_of_an_import_and_sees_none_of_it(store, monkeypatch):
    monkeypatch.setattr(staging, "_BYTES_PER_STEP", 1_000)
    [first] = make_attempts(hits=1)
    add_run(store, [first])

    def label():
        with Store.open(store.path) as other:
            by(other).label(first.id, Verdict.FAILURE)
            counts = "SELECT (SELECT count(*) FROM attempts), (SELECT count(*) FROM v_attempts)"
            return tuple(other.connection.execute(counts).fetchone())

    def arriving():
        yield from make_attempts(passes=100)
        while (counts := label())[0] < 50:  # Until the second process has caught up.
            time.sleep(0.05)
        assert counts[1] == 1

    assert add_run(store, arriving(), name="second").attempts == 100
    assert by(store).show(first.id).label is Verdict.FAILURE


def test_removing_a_labelled_run_asks_first_and_the_labels_come_back(cli, write, store_path):
    path = write(range(10))
    cli("import", path)
    read_some(cli, 2)
    assert "--yes" in cli("runs", "remove", "scan", status=2).stderr
    cli("runs", "remove", "scan", "--yes")
    assert cli.json("runs") == []
    assert not any("Reply" in line for line in dump(store_path))
    assert cli.json("import", path)["labelled"] == 2


def test_runs_can_be_renamed_and_their_fingerprint_added_to(cli, write):
    before = cli.json("import", write(range(10)))["fingerprint"]
    cli("runs", "rename", "scan", "nightly")
    assert cli.json("runs", "declare", "nightly", "judge=small")["fingerprint"] != before
    assert cli.json("runs", "declare", "nightly", "judge=")["fingerprint"] == before
    assert "nightly" in cli("summary", "scan", status=2).stderr


def test_without_a_terminal_review_prepares_the_sample_and_names_the_way_on(cli, write):
    message = cli("review", write(range(200)), status=2).stderr
    assert "adjudicate queue" in message and "adjudicate label" in message
    assert len(cli.json("queue")) == 60


def test_an_id_that_could_mean_two_attempts_is_refused(cli, write):
    cli("import", write(range(4)))
    prefix = cli.json("show", "1")["id"][:6]
    assert cli.json("show", prefix)["source_id"] == "1"
    cli("import", write([], "other.jsonl", json.dumps(row(9) | {"id": prefix}) + "\n"))
    assert "any of 2 attempts" in cli("label", prefix, "ok", status=2).stderr


def test_the_folder_that_holds_the_store_can_be_imported(cli, write, store_path):
    write(range(4))
    assert cli.json("import", store_path.parent)["warnings"] == []
    assert cli.json("import", store_path.parent)["change"] == "unchanged"
    assert "store itself" in cli("import", store_path, status=2).stderr


def test_issues_can_be_kept_from_the_command_line(cli, write):
    cli("import", write(range(10)))
    cli("label", "0", "failure")
    cli("label", "4", "failure")
    cli("issues", "new", "Refunds", "0", "--owner", "payments")
    assert "1 confirmed failure in no issue" in cli("issues").stdout
    cli("issues", "new", "Payouts")
    cli("issues", "add", "payouts", "4", "8")
    cli("issues", "merge", "2", "1")
    cli("issues", "remove", "0")
    cli("issues", "edit", "1", "--status", "wont-fix")
    [issue] = cli.json("issues")
    assert (issue["owner"], issue["status"]) == ("payments", "wont_fix")
    assert (issue["attempts"], issue["unread"], issue["confirmed"]) == (2, 1, True)
    assert "Reply 4" in cli("issues", "export", "1").stdout
    for _ in range(3):
        cli("undo")
    assert [issue["attempts"] for issue in cli.json("issues")] == [1, 2]


def test_a_stored_file_is_known_until_it_changes(project, tmp_path):
    path = tmp_path / "night.jsonl"
    path.write_text('{"prompt": "Pay?", "response": "Yes", "outcome": "hit"}\n')
    assert project.runs.imported_from(path) is None
    project.import_(path, name="first")
    assert project.runs.imported_from(path) == "first"
    path.write_text(path.read_text().replace("Yes", "Yep"))
    assert project.runs.imported_from(path) is None
