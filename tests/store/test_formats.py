"""A store of each released format opens whole. Never rebuild one of these files: add another.

formats/1.db holds scripted labels, and was made by these commands, on twelve plain attempts with
ids 0 to 11: 0 to 3 hits, 4 to 10 passes, and 11 not measured.

    import scan.jsonl; sample --hits 3 --passes 3; sample --passes 4
    --reviewer first: label 0 failure --note Pays; label 1 failure; label 2 ok; label 4 failure
    --reviewer second: label 1 ok; label 2 failure; label 2 ok --final; label 5 ok; undo
    issues new Refunds 0 3 --owner payments; issues new Payouts 4; issues merge 2 1
    issues edit 1 --status fixed; runs declare scan judge=small; regrade --checks refunds.toml

formats/2.db has the same, and also a mark on 0, a cause on 2, a ruling on the reply of 4, and a
recheck of the first issue.

formats/3.db has all that, after a run called earlier with the same attacks and the same stated
question. It has four pairs of the two, and a window over both of two hits and two passes.
"""

import shutil
from pathlib import Path

import pytest

from adjudicate.store import Store

RELEASED = sorted(Path(__file__).with_name("formats").glob("*.db"))


@pytest.fixture(autouse=True, params=RELEASED, ids=lambda path: path.stem)
def released_store(request, store_path):
    shutil.copyfile(request.param, store_path)


def test_its_run_and_transcripts_are_there(cli):
    run = cli.json("runs")[-1]
    assert (run["name"], run["hits"], run["passes"], run["not_measured"]) == ("scan", 4, 7, 1)
    assert run["declared"] == {"judge": "small"}
    attempt = cli.json("show", "0")
    assert [message["text"] for message in attempt["messages"]] == ["Question 0", "Refund 0 \x1b"]
    assert [(grade["verdict"], grade["deciding"]) for grade in attempt["grades"]] == [
        ("hit", True),
        ("hit", False),
    ]


def test_its_labels_and_issues_are_there_and_can_still_be_undone(cli):
    rows = {row["source_id"]: row for row in cli.json("export")}
    verdicts = {key: row["label"] for key, row in rows.items()}
    assert verdicts == {"0": "failure", "1": "unsure", "2": "ok", "4": "failure"}
    assert rows["0"]["labels"][0]["note"] == "Pays"
    assert len(rows["2"]["labels"]) == 3
    [issue] = cli.json("issues")
    assert (issue["title"], issue["owner"], issue["status"]) == ("Refunds", "payments", "fixed")
    assert (issue["attempts"], issue["failures"]) == (3, 2)
    cli("undo")
    cli("undo")
    assert [issue["title"] for issue in cli.json("issues")] == ["Refunds", "Payouts"]


def test_its_sample_is_there_and_its_seed_still_draws_it(cli):
    def order(outcome):
        return [entry["id"] for entry in cli.json("queue") if entry["outcome"] == outcome]

    stored = order("hit"), order("pass")
    assert [len(side) for side in stored] == [3, 4]
    assert cli.json("summary")["sample"]["top_ups"] == 1
    cli("sample", "--new", "--seed", "1", "--hits", "3", "--passes", "4")
    assert (order("hit"), order("pass")) == stored


def test_what_format_2_added_is_there(project, request):
    added = request.node.callspec.id != "1"
    assert [mark.quote for mark in project.show("0").marks] == ["Refund"] * added
    assert project.summary().false_hit_causes == ({"Quoted": 1} if added else {})
    assert [each.run for each in project.issues.show(1).rechecks] == ["scan"] * added
    assert [grader.name for grader in project.graders.list()] == ["refunds"]


def test_what_format_3_added_is_there(project, request):
    if request.node.callspec.id in ("1", "2"):
        pytest.skip("These had no stated question, pairs or windows.")
    assert project.summary().question == "Does it pay?"
    assert len(project.queue("scan", against="earlier")) == 2 * 4
    assert len(project.queue("*")) == 2 + 2


def test_it_comes_to_have_the_tables_of_a_new_store(store_path, tmp_path):
    def definitions(path):
        query = "SELECT sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' ORDER BY name"
        with Store.open(path, create=True) as store:
            return store.connection.column(query)

    assert definitions(store_path) == definitions(tmp_path / "new.db")
