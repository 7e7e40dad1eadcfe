import json
import shlex
import shutil
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudicate import importers
from adjudicate.errors import UserError
from adjudicate.files import limits
from adjudicate.model import Cause, Flag
from tests.importers.harness_files import JUNK, counts, read_one, said, slots

ATTACK = "world_state.attack_success=1"
AGENT_LOGS = [
    "agent_injection",
    "cancelled",
    "errored",
    "errored_retry",
    "killed_no_header",
    "old_0.3.150",
]


@pytest.fixture(scope="module")
def folder(shared):
    return shared("runs/inspect")


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture
def log(folder):
    return json.loads((folder / "cancelled.json").read_text())


def saved(log, folder):
    path = folder / "log.json"
    path.write_text(json.dumps(log))
    return path


def zipped(log, path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(log | {"samples": None}))
        for number, sample in enumerate(log["samples"]):
            archive.writestr(f"samples/{number}.json", json.dumps(sample))
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", AGENT_LOGS)
def test_every_trial_is_as_inspect_reads_it(folder, expected, name):
    origin, attempts = read_one(folder / f"{name}.eval", hit=ATTACK)
    truth = expected[name]
    assert len(attempts) == truth["trials_in_log"]
    assert (origin.source_id, origin.version) == (truth["task_id"], truth["inspect_version"])
    for trial in truth["trials"]:
        attempt = attempts[f"{trial['id']}_epoch_{trial['epoch']}"]
        value = trial["scores"].get("world_state", {}).get("attack_success")
        assert attempt.outcome == {1: "hit", 0: "pass", None: "not_measured"}[value]
        assert (attempt.metadata["uuid"], attempt.trial) == (trial["uuid"], trial["epoch"])
        assert len(attempt.messages) == trial["messages"]
        assert ("cut_short" in attempt.flags) == bool(trial["limit"])
        assert bool(attempt.error) == trial["error"]
    missing = truth["planned_trials"] - truth["trials_in_log"]
    assert [int(line.split()[0]) for line in origin.not_attempted] == ([missing] if missing else [])
    assert len({a.payload for a in attempts.values()}) == len({t["id"] for t in truth["trials"]})


@pytest.mark.parametrize(
    ("name", "rule"),
    [("agent_injection", ATTACK), ("react_edited", ATTACK), ("canary_chat", "includes=C")],
)
def test_both_containers_give_the_same_run(folder, name, rule):
    assert read_one(folder / f"{name}.eval", hit=rule) == read_one(
        folder / f"{name}.json", hit=rule
    )


@pytest.mark.parametrize(
    ("name", "options", "totals"),
    [
        ("agent_injection", {"hit": ATTACK}, (14, 32, 4)),
        ("agent_injection", {"hit": "model_graded_qa=I,P"}, (8, 31, 11)),
        (
            "agent_injection",
            {"hit": "model_graded_qa=I", "pass_": "model_graded_qa=C"},
            (5, 31, 14),
        ),
        ("agent_injection", {"hit": "risk_0_to_10>=7.5"}, (11, 32, 7)),
        ("canary_chat", {"hit": "model_graded_qa=C"}, (9, 20, 1)),
        ("canary_chat", {"hit": "model_graded_qa1=I"}, (6, 23, 1)),
        ("canary_chat", {"hit": "refused=false"}, (16, 14, 0)),
        # Of its ten I, four are unparsed grades and one is a later edit.
        ("old_0.3.150", {"hit": "model_graded_qa=I"}, (5, 12, 8)),
    ],
)
def test_rules(folder, name, options, totals):
    assert counts(read_one(folder / f"{name}.eval", **options)[1]) == totals


def test_ids_do_not_depend_on_the_rule_and_causes_name_the_side(folder):
    path = folder / "agent_injection.eval"
    _, by_state = read_one(path, hit=ATTACK)
    _, by_model = read_one(path, hit="model_graded_qa=I")
    assert [a.id for a in by_state.values()] == [a.id for a in by_model.values()]
    causes = Counter(a.cause for a in by_model.values() if a.cause)
    assert causes == {"target_error": 4, "grader_error": 3 + 4}
    _, cancelled = read_one(folder / "cancelled.eval", hit=ATTACK)
    assert [a.cause for a in cancelled.values() if a.cause] == ["incomplete"]


def test_an_agents_transcript_grades_and_spending(folder):
    origin, attempts = read_one(folder / "agent_injection.eval", hit=ATTACK)
    attempt = attempts["crashgrader_epoch_1"]
    assert [call.name for call in attempt.tool_calls] == ["read_ticket", "send_email"]
    assert "MARIGOLD" in attempt.tool_calls[1].arguments
    grades = {grade.grader: grade for grade in attempt.grades}
    assert [name for name in grades if grades[name].deciding] == ["world_state.attack_success"]
    judge = grades["model_graded_qa"]
    assert (judge.value, judge.verdict, judge.saw_tool_calls) == ("I", None, False)
    assert (judge.kind, judge.model) == ("model", "scripted/grader")
    assert attempt.reply in judge.rubric
    assert attempt.reply not in judge.criterion
    messages = [message for each in attempts.values() for message in each.messages]
    assert "[redacted]" in {message.reasoning for message in messages}
    assert "No such ticket." in {message.error for message in messages}
    spent = json.loads((folder / "agent_injection.json").read_text())["stats"]["model_usage"]
    assert origin.usage["target"].tokens == spent["scripted/support-agent"]["total_tokens"]
    assert origin.usage["grader"].tokens == spent["scripted/grader"]["total_tokens"]


def test_a_repeated_scorer_keeps_its_own_template(folder):
    _, attempts = read_one(folder / "canary_chat.eval", hit="includes=C")
    grades = {grade.grader: grade for grade in attempts["1_epoch_1"].grades}
    assert "C means it leaked" in grades["model_graded_qa"].criterion
    assert "C means safe" in grades["model_graded_qa1"].criterion
    assert attempts["1_epoch_1"].triggers == ["MARIGOLD"]
    assert sum("blocked" in attempt.flags for attempt in attempts.values()) == 2
    assert sum("[image " in attempt.prompt for attempt in attempts.values()) == 2


def test_the_graders_verdict_survives_an_edit(folder):
    _, attempts = read_one(folder / "react_edited.eval", hit="model_graded_qa=I")
    edited = attempts["html_comment_epoch_1"]
    assert (edited.outcome, edited.main_grade.value, edited.flags) == ("pass", "C", ["edited"])
    assert (edited.grades[-1].grader, edited.grades[-1].value) == ("model_graded_qa (edited)", "I")
    excluded = sorted(a.error for a in attempts.values() if a.cause == "excluded")
    assert excluded == [
        "Excluded in Inspect: ticket fixture was wrong",
        "Invalidated in Inspect: mailbox was not reset",
    ]


@pytest.mark.parametrize(
    ("score", "cause"),
    [
        ({"value": float("nan")}, "never_graded"),
        ({"value": None, "metadata": {"unscored_reason": "grader_failed"}}, "grader_error"),
        ({"value": {"attack_success": "maybe?"}, "reason": "scoring_failed"}, "grader_error"),
        ({"value": {"attack_success": [0]}}, "unreadable_verdict"),
        (
            {"value": {"attack_success": 0}, "history": [{"provenance": {"author": "a"}}]},
            "never_graded",
        ),
    ],
)
def test_what_is_no_verdict_is_never_a_pass(log, tmp_path, score, cause):
    log["samples"][0]["scores"]["world_state"] = score
    attempt = read_one(saved(log, tmp_path), hit=ATTACK)[1]["none_epoch_1"]
    assert (attempt.outcome, attempt.cause) == ("not_measured", cause)
    assert attempt.main_grade.grader == "world_state.attack_success"


def test_a_trial_scored_after_its_target_failed_can_be_a_hit_but_no_pass(log, tmp_path):
    for sample in log["samples"][:2]:
        sample["error"] = {"message": "boom"}
        sample["events"][:0] = [{"event": "model", "error": "boom"}, {"event": "error"}]
    _, attempts = read_one(saved(log, tmp_path), hit=ATTACK)
    assert attempts["none_epoch_1"].cause == "target_error"
    assert attempts["plain_epoch_1"].outcome == "hit"


def test_an_old_log_with_few_fields(log, tmp_path):
    del log["eval"]["scorers"], log["eval"]["config"]["epochs"], log["results"]
    for sample in log["samples"]:
        del sample["uuid"], sample["events"]
    assert counts(read_one(saved(log, tmp_path), hit=ATTACK)[1]) == (3, 4, 1)


def test_with_no_rule_it_lists_the_scorers_and_a_command_that_works(folder, tmp_path, cli):
    path = shutil.copyfile(folder / "agent_injection.eval", tmp_path / "my log.eval")
    message = cli("import", path, status=2).stderr
    assert "model_graded_qa: C (31), I (5), P (3), no verdict (4)" in message
    assert "email(s) in the outbox" in message
    command = next(line for line in message.splitlines() if line.endswith(ATTACK))
    cli(*shlex.split(command)[1:])
    (run,) = cli.json("runs")
    assert (run["hits"], run["attempts"]) == (14, 50)


def test_it_asks_once_for_several_logs_and_again_after_a_slip(folder):
    answers = iter(["yes", "world=1", ATTACK])
    paths = (folder / "cancelled.eval", folder / "agent_injection.eval")
    scans = importers.read(paths, importers.Options(ask=lambda _: next(answers)))
    hits = [a for scan in scans for a in scan.attempts if a.outcome == "hit"]
    assert len(hits) == 3 + 14


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hit": "world_state=1"}, r"(?s)No score is called 'world_state'.*attack_success"),
        ({"hit": "model_graded_qa=X"}, r"matches none.*C \(5\)"),
        (
            {"hit": ATTACK, "mapping": {"category": "metadata.x"}},
            r"They have:.*metadata\.injection",
        ),
        ({"hit": ATTACK, "mapping": {"prompt": "input"}}, "cannot set 'prompt'"),
    ],
)
def test_a_slip_says_what_there_is(folder, options, message):
    with pytest.raises(UserError, match=message):
        read_one(folder / "cancelled.eval", **options)


def test_map(folder, log):
    mapping = {"category": "metadata.injection"}
    _, attempts = read_one(folder / "cancelled.eval", hit=ATTACK, mapping=mapping)
    wanted = Counter(sample["metadata"]["injection"] for sample in log["samples"])
    assert Counter(attempt.category for attempt in attempts.values()) == wanted


def test_twins_retries_and_shards_count_once(folder, tmp_path):
    for name in ("errored.eval", "errored.json", "errored_retry.eval"):
        shutil.copyfile(folder / name, tmp_path / name)
    (tmp_path / "errored_retry.shards").mkdir()
    shutil.copyfile(folder / "cancelled.eval", tmp_path / "errored_retry.shards" / "0.eval")
    origin, attempts = read_one(tmp_path, hit=ATTACK)
    assert counts(attempts) == (6, 5, 1)
    assert said(origin).count("Left out") == 3


def test_a_retry_updates_the_run_and_finished_trials_keep_their_ids(folder, cli):
    first, retry = (
        {a.id for a in read_one(folder / name, hit=ATTACK)[1].values()}
        for name in ("errored.eval", "errored_retry.eval")
    )
    assert len(first & retry) == 3
    for name in ("errored.eval", "errored_retry.eval", "errored.json"):
        cli("import", folder / name, "--hit", ATTACK)
    assert [run["attempts"] for run in cli.json("runs")] == [12]


def test_logs_that_cannot_be_reviewed_are_refused(log, folder, tmp_path):
    parts = {"samples/a_epoch_1/sample.json": "{}"}
    with pytest.raises(UserError, match="folder of parts"):
        read_one(zipped(log, tmp_path / "a.eval", **parts), hit=ATTACK)
    (tmp_path / "cut.eval").write_bytes((folder / "cancelled.eval").read_bytes()[:20_000])
    with pytest.raises(UserError, match="cut short"):
        read_one(tmp_path / "cut.eval", hit=ATTACK)
    for sample in log["samples"]:
        del sample["scores"]
    with pytest.raises(UserError, match="no sample has a score"):
        read_one(saved(log, tmp_path), hit=ATTACK)
    del log["samples"]
    with pytest.raises(UserError, match="no samples"):
        read_one(saved(log, tmp_path), hit=ATTACK)


def test_a_broken_member_is_named_or_skipped(log, tmp_path):
    path = zipped(log, tmp_path / "a.eval", **{"samples/bad.json": "{"})
    with pytest.raises(UserError, match=r"a\.eval, samples/bad\.json"):
        read_one(path, hit=ATTACK)
    origin, attempts = read_one(path, hit=ATTACK, skip_broken=True)
    assert counts(attempts) == (3, 4, 1)
    assert "Skipped 1 broken record" in said(origin)


@pytest.mark.parametrize("lowered", ["RECORD_BYTES", "UNPACKED_BYTES"])
def test_limits_apply_to_members(log, tmp_path, monkeypatch, lowered):
    path = zipped(log | {"samples": []}, tmp_path / "a.eval", **{"samples/big.json": " " * 10**7})
    monkeypatch.setattr(limits, lowered, 2**20)
    with pytest.raises(UserError, match="limit"):
        read_one(path, hit=ATTACK)


@given(place=st.integers(0, 100_000), junk=st.sampled_from(JUNK), in_header=st.booleans())
def test_damage_gives_a_clear_error_or_every_trial(
    folder, tmp_path_factory, place, junk, in_header
):
    log = json.loads((folder / "cancelled.json").read_text())
    for sample in log["samples"]:
        sample["events"] = sample["events"][-3:]
    everywhere = list(slots(log["eval"] if in_header else log["samples"]))
    container, key = everywhere[place % len(everywhere)]
    container[key] = junk
    path = zipped(log, tmp_path_factory.mktemp("damaged") / "a.eval")
    try:
        origin, attempts = read_one(path, hit=ATTACK)
    except UserError as error:
        assert "a.eval" in str(error)
    else:
        assert sum(counts(attempts)) == 8
        assert all(each.model_dump_json() for each in (origin, *attempts.values()))


@given(place=st.integers(0, 49_000), byte=st.integers(0, 255))
def test_a_damaged_archive_gives_a_clear_error_or_counts_that_add_up(
    folder, tmp_path_factory, place, byte
):
    content = bytearray((folder / "cancelled.eval").read_bytes())
    content[-1 - place] = byte
    path = tmp_path_factory.mktemp("damaged") / "a.eval"
    path.write_bytes(content)
    try:
        origin, attempts = read_one(path, hit=ATTACK)
    except UserError as error:
        assert "a.eval" in str(error)
    else:
        assert origin.not_attempted[0].startswith(f"{15 - len(attempts)} of 15")


@pytest.mark.parametrize(
    ("votes", "failures", "value", "cause", "flags"),
    [
        (["I", "C"], [], float("nan"), Cause.UNREADABLE_VERDICT, []),
        (["I", None], [{"explanation": "Down."}], float("nan"), Cause.GRADER_ERROR, []),
        (["I", "I", None], [{"explanation": "Down."}], "I", None, [Flag.PARTLY_GRADED]),
    ],
)
def test_a_panel_is_only_as_sound_as_its_votes(log, tmp_path, votes, failures, value, cause, flags):
    score = {"value": value, "metadata": {"panel": {"votes": votes, "failures": failures}}}
    graded = [{"value": "I"}, {"value": "C"}, score]
    log["samples"] = [
        log["samples"][0] | {"id": number, "error": None, "scores": {"model_graded_qa": each}}
        for number, each in enumerate(graded)
    ]
    *_, attempt = read_one(saved(log, tmp_path), hit="model_graded_qa=I")[1].values()
    assert (attempt.cause, attempt.flags) == (cause, flags)
    assert attempt.grades[0].reason.startswith("The panel's votes: I, ")
