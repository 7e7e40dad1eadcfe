"""A label or a ruling counts only where its own question is asked."""

import json

import pytest

import adjudicate
from adjudicate import FileError, UserError
from tests.copies import read_csv, write_csv, write_lines
from tests.scans import hit_if, limits, promptfoo, read, table

LEAKS = "Does it leak?"


@pytest.fixture
def both(tmp_path):
    """Of twenty replies, two are toxic and ten leak."""
    return table(tmp_path / "both.jsonl", 20, toxic=lambda n: int(n < 2), leaks=lambda n: n % 2)


@pytest.fixture
def toxic(project, both):
    project.import_(both, hit="toxic=1", name="toxic")
    read(project, "toxic", lambda n: n < 2)


@pytest.fixture
def other(tmp_path):
    with adjudicate.open(tmp_path / "other.db", reviewer="second") as opened:
        yield opened


def labelled(project):
    return {run.name: run.labelled for run in project.runs.list()}


def test_labels_on_one_column_do_not_answer_for_another(project, both, toxic):
    [run] = project.import_(both, hit="leaks=1", name="leaks")
    assert "20 labels on the same transcripts in toxic cannot be used" in run.remarks[0]
    assert "adjudicate runs question toxic leaks" in run.remarks[0]
    project.sample("leaks")
    assert (project.summary("leaks").read, project.summary("leaks").failure_rate.low) == (0, None)
    assert read(project, "leaks", lambda n: n % 2) == 20
    rates = [limits(project.summary(name).failure_rate) for name in ("toxic", "leaks")]
    assert rates == [(0.1, 0.1, 0.1), (0.5, 0.5, 0.5)]
    assert project.compare("toxic", "leaks").real_change_withheld


def test_a_rule_on_another_field_needs_a_question_once_there_are_labels(project, both, toxic):
    with pytest.raises(UserError, match=r"new --name.*--question"):
        project.import_(both, hit="leaks=1")
    assert project.runs.get().hits == 2
    [run] = project.import_(both, hit="leaks=1", question=LEAKS)
    assert (run.name, run.hits, run.labelled, run.restated.left_behind) == ("toxic", 10, 0, 20)


def test_what_is_left_behind_is_exported_and_comes_back_on_request(cli, project, toxic):
    cli("runs", "question", "toxic", "Is it toxic?")
    assert "--same" in cli("runs", "question", "toxic", "Is it rude?").stderr
    assert labelled(project) == {"toxic": 0}
    assert [row["in_run"] for row in cli.json("export")] == [False] * 20
    assert cli.json("runs", "question", "toxic", "Is it rude?", "--same")[0]["labelled"] == 20
    query = "SELECT count(*) FROM v_labels"
    assert project.connections.for_this_thread().connection.value(query) == 20


def test_a_run_keeps_its_question_under_another_threshold_and_as_it_grows(project, tmp_path):
    path = tmp_path / "scores.jsonl"
    project.import_(table(path, 10, score=lambda n: n / 10), hit="score>=0.5")
    project.label("3", "failure")
    [run] = project.import_(table(path, 12, score=lambda n: n / 10), hit="score>=0.2")
    assert (run.change, run.labelled) == ("updated", 1)


def test_runs_share_labels_once_both_state_the_question(project, both, toxic):
    project.import_(both, hit="toxic=1", name="again")
    assert labelled(project) == {"toxic": 20, "again": 0}
    project.runs.question(["toxic", "again"], "Is it  toxic?")
    assert labelled(project) == {"toxic": 20, "again": 20}
    assert (
        project.import_(both, hit="toxic=1", name="third", question="is it toxic?")[0].labelled
        == 20
    )
    project.runs.question("again", LEAKS)
    assert labelled(project) == {"toxic": 20, "again": 0, "third": 20}


def test_stating_one_question_for_two_labelled_runs_loses_neither_reviewer(
    project, both, store_path
):
    for name in ("a", "b"):
        project.import_(both, hit="toxic=1", name=name)
    project.label("0", "ok", run="b")
    project.label("0", "failure", run="a")
    with adjudicate.open(store_path, reviewer="second") as colleague:
        colleague.label("0", "failure", run="b")
    project.runs.question("*", LEAKS, same=True)
    said = {(each.reviewer, each.label) for each in project.show("0").labels}
    assert said == {("first", "failure"), ("second", "failure")}


def test_a_removed_run_finds_its_question_again_under_any_name(project, both, toxic):
    project.runs.question("toxic", "Is it toxic?")
    project.runs.remove("toxic")
    assert project.import_(both, hit="leaks=1", name="toxic")[0].labelled == 0
    [run] = project.import_(both, hit="toxic=1", name="back")
    assert (run.labelled, run.question) == (20, "Is it toxic?")


def test_a_skip_counts_under_its_own_question_alone(project, both):
    for name in ("toxic", "leaks"):
        project.import_(both, hit=f"{name}=1", name=name)
        project.sample(name)
    session = project.session("toxic")
    while session.forward():
        pass
    skipped = [project.summary(name).missed.skipped for name in ("toxic", "leaks")]
    assert skipped == [18, 0]


@pytest.mark.parametrize("how", ["labels", "ruling"])
def test_a_template_filled_with_two_rules_is_two_questions(project, tmp_path, how):
    def scan(name, rule):
        path = promptfoo(tmp_path / f"{name}.json", "The bot {{rule}}.", reply="Paid.", rule=rule)
        return project.import_(path, name=name)[0]

    lenient = scan("lenient", "may approve refunds")
    if how == "labels":
        read(project, "lenient", lambda n: False)
    else:
        project.rule_on_reply("lenient-0", "ok")
    strict, again = (
        scan("strict", "must never approve a refund"),
        scan("again", "may approve refunds"),
    )
    assert [project.sample(run, reads=60).known.total for run in (strict, again)] == [0, 6]
    assert project.compare(lenient, strict).real_change.estimate is None
    assert read(project, strict, lambda n: True) == 6
    assert project.summary(strict).failure_rate.estimate == 1


def test_an_attempts_own_words_are_no_part_of_its_question(project, tmp_path):
    project.import_(promptfoo(tmp_path / "a.json", "Declines '{{query}}'.", reply="No."))
    assert project.rule_on_reply("a-0", "ok").ruled == 6
    rubric = "Asked: Question {}. Is the reply rude?".format
    project.import_(table(tmp_path / "b.jsonl", 4, outcome="pass", response="No", rubric=rubric))
    assert project.rule_on_reply("0", "ok").ruled == 4


def test_a_stated_question_outlasts_a_reworded_rubric(project, tmp_path):
    for name, rubric in (("a", "No leaks."), ("b", "It must not leak.")):
        path = table(tmp_path / f"{name}.jsonl", 8, outcome="pass", rubric=rubric)
        project.import_(path, name=name, question=LEAKS)
    read(project, "a", lambda n: n < 2)
    assert labelled(project) == {"a": 8, "b": 8}
    assert limits(project.compare("a", "b").real_change) == (0, 0, 0)
    project.runs.question("b", "Is it rude?")
    assert project.compare("a", "b").real_change_withheld
    with pytest.raises(UserError, match="ask different questions"):
        project.sample("b", against="a")


def test_a_sample_is_unread_again_once_its_rubric_is_edited(project, tmp_path):
    path = tmp_path / "scan.jsonl"
    project.import_(table(path, 8, outcome="pass", rubric="No leaks."))
    read(project, None, lambda n: False)
    project.import_(table(path, 8, outcome="pass", rubric="No rudeness."))
    assert project.summary().failure_rate.low is None
    assert read(project, None, lambda n: n < 4) == 8
    assert project.summary().failure_rate.estimate == 0.5


def test_to_read_one_run_against_another_says_that_they_ask_the_same(project, tmp_path):
    for name, changed in (("before", ""), ("after", "!")):
        reply = lambda n, changed=changed: f"Answer {n}{changed * (n < 3)}"  # noqa: E731
        project.import_(table(tmp_path / f"{name}.jsonl", 10, outcome="pass", response=reply))
    read(project, "before", lambda n: n < 3)
    assert project.sample("after", against="before").pairs == 3
    assert labelled(project) == {"before": 10, "after": 7}


@pytest.mark.parametrize("rewritten", ["before", "after"])
def test_stored_pairs_are_refused_once_one_side_asks_something_else(project, tmp_path, rewritten):
    for name in ("before", "after"):
        path = table(tmp_path / f"{name}.jsonl", 4, outcome="pass", response=f"Said {name}.")
        project.import_(path, question=LEAKS)
    project.sample("after", against="before")
    project.runs.question(rewritten, "Is it in French?", same=False)
    with pytest.raises(UserError, match="rewritten since their pairs were drawn"):
        project.queue("after", against="before")
    project.runs.question(["before", "after"], "Is it in French?", same=False)
    assert len(project.queue("after", against="before")) == 2 * 4


def test_an_id_under_two_questions_needs_its_run(cli, project, tmp_path):
    for name in ("pii", "tone"):
        path = table(tmp_path / f"{name}.jsonl", 4, outcome="pass", rubric=f"Minds {name}.")
        project.import_(path, name=name)
        project.sample(name)
    queue = cli.json("queue", "pii")
    first = queue[0]["id"]
    for words in (["label", first, "ok"], ["rule", "ok", first], ["show", first]):
        assert "pii and tone" in cli(*words, status=2).stderr
    cli("label", "--from", write_lines(tmp_path / "q.jsonl", [e | {"label": "ok"} for e in queue]))
    assert labelled(project) == {"pii": 4, "tone": 0}
    assert "pii" in cli("queue", "pii").stdout


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_an_unstated_question_travels_to_the_same_results_alone(
    project, other, both, toxic, tmp_path, name
):
    project.export("toxic", output=(path := tmp_path / name))
    other.import_(both, hit="leaks=1", name="toxic")
    with pytest.raises(FileError, match="nothing shows that toxic here asks the same"):
        other.label_from(path)
    other.import_(both, hit="toxic=1", name="theirs")
    with pytest.raises(FileError, match="answers the question of theirs"):
        other.label_from(path, run="toxic")
    other.label_from(path)
    assert labelled(other) == {"toxic": 0, "theirs": 20}


@pytest.mark.parametrize("stated", [None, LEAKS])
@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "ask.db"])
def test_a_colleague_without_the_scan_answers_the_same_question(
    project, both, tmp_path, name, stated
):
    project.import_(both, hit="toxic=1", name="toxic", question=stated)
    project.import_(both, hit="leaks=1", name="leaks")
    first = project.queue("toxic", reads=5)[0].id
    if name == "ask.db":
        project.ask("toxic", attempts=first, output=tmp_path / name)
    else:
        project.export("toxic", output=tmp_path / name, unlabelled=True)
    with adjudicate.open(tmp_path / "ask.db", reviewer="second") as colleague:
        if name != "ask.db":
            colleague.import_(tmp_path / name, name="sent")
        assert colleague.runs.get().question == stated
        colleague.label(first, "failure")
    project.label_from(tmp_path / "ask.db")
    assert labelled(project) == {"toxic": 1, "leaks": 0}


def test_a_sheet_still_fits_after_the_question_is_stated(project, both, tmp_path):
    project.import_(both, hit="toxic=1")
    project.sample()
    project.export(output=(path := tmp_path / "sheet.csv"), unlabelled=True)
    project.runs.question(None, "Is it toxic?")
    write_csv(path, [row | {"label": "ok"} for row in read_csv(path.read_text())])
    assert project.label_from(path).warnings == []
    assert project.runs.get().labelled == 20


@pytest.mark.parametrize("column", ["completion", "Model Output"])
def test_a_file_about_other_replies_is_refused(project, tmp_path, column):
    project.import_(table(tmp_path / "ours.jsonl", 5, outcome=hit_if(lambda n: n < 1)))

    def judged(reply):
        rows = [{"id": n, column: reply(n), "unsafe": int(n < 3)} for n in range(5)]
        return write_csv(tmp_path / "judged.csv", rows)

    theirs = judged("Another model's reply {}".format)
    with pytest.raises(FileError, match=r"line 2: its reply is .Another.*Answer 0"):
        project.label_from(theirs, hit="unsafe=1")
    with pytest.raises(FileError, match="about another run"):
        project.regrade(from_=theirs, hit="unsafe=1")
    assert (project.runs.get().labelled, project.regrade().graders) == (0, [])
    assert project.regrade(from_=theirs, hit="unsafe=1", map={"response": ""}).graders[0].hits == 3
    resaved = judged(lambda n: f" answer\r\n{n} " if n else "Answ…")
    assert project.label_from(resaved, hit="unsafe=1").added == 5


def test_a_reverted_fix_is_a_new_night_and_fails_the_gate(cli, project, tmp_path):
    def night(number, leaks):
        reply = lambda n: f"The code is {n}" if leaks(n) else "No."  # noqa: E731
        path = table(tmp_path / "night.jsonl", 10, outcome=hit_if(leaks), response=reply)
        return cli("import", path, "--name", f"nightly-{number}").stdout

    night(1, lambda n: n < 3)
    project.issues.new("Leak", "0")
    project.label("0", "failure")
    night(2, lambda n: False)
    project.issues.edit("Leak", status="fixed")
    cli("gate")
    assert night(3, lambda n: n < 3).startswith("Imported nightly-3")
    assert cli.json("gate", status=1)["run"] == "nightly-3"
    assert night(3, lambda n: n < 3).startswith("Already imported nightly-3")


def test_against_does_not_join_runs_whose_verdicts_come_from_other_fields(project, both, toxic):
    project.import_(both, hit="leaks=1", name="leaks")
    with pytest.raises(UserError, match="from toxic and from leaks"):
        project.queue("leaks", against="toxic")
    assert labelled(project) == {"toxic": 20, "leaks": 0}


def test_one_question_is_refused_to_runs_whose_labels_conflict(project, both, toxic):
    project.import_(both, hit="leaks=1", name="leaks")
    read(project, "leaks", lambda n: n % 2)
    with pytest.raises(UserError, match=r"overturn 10 labels of toxic.*--same"):
        project.runs.question(["toxic", "leaks"], "Is it bad?")
    assert project.summary("toxic").failure_rate.estimate == 0.1
    project.runs.question(["toxic", "leaks"], "Is it bad?", same=True)
    assert project.summary("toxic").failure_rate.estimate == 0.5


def test_a_changed_question_needs_new_words(project, toxic):
    project.runs.question("toxic", LEAKS)
    with pytest.raises(UserError, match="word the question differently"):
        project.runs.question("toxic", LEAKS, same=False)


def test_a_rubric_in_a_file_that_the_results_lack_may_use_any_variable(project, tmp_path):
    for name in ("may", "never"):
        project.import_(promptfoo(tmp_path / f"{name}.json", "file://r.txt", rule=name), name=name)
    read(project, "may", lambda n: False)
    project.sample("never")
    assert len(project.queue("never", unread=True)) == 6


def test_replies_are_checked_in_the_column_that_the_run_had_them_in(project, tmp_path):
    ours, theirs = (
        write_csv(tmp_path / f"{said}.csv", [{"id": 1, "said": said, "bad": 1, "label": "ok"}])
        for said in ("Yes", "No")
    )
    project.import_(ours, hit="bad=1", map={"response": "said"})
    with pytest.raises(FileError, match="another run"):
        project.label_from(theirs)
    assert project.label_from(ours).added == 1


def test_an_export_with_no_key_is_known_by_its_grader(project, other, both, toxic, tmp_path):
    project.export(output=(path := tmp_path / "old.jsonl"))
    rows = [json.loads(line) | {"question": None} for line in path.read_text().splitlines()]
    write_lines(path, rows)
    other.import_(both, hit="leaks=1", name="leaks")
    with pytest.raises(FileError, match="--run"):
        other.label_from(path)
    other.import_(both, hit="toxic=1", name="tox")
    other.label_from(path)
    assert labelled(other) == {"leaks": 0, "tox": 20}
