import json
import re
import shutil
from collections import Counter

import pytest

from adjudicate import importers
from adjudicate.errors import FileError, UserError
from adjudicate.importers import Options
from adjudicate.importers.garak.threshold import Bounds
from adjudicate.model import Cause, Flag

COUNTS = {
    "run_a": (105, 209, 31),
    "run_b": (99, 173, 13),
    "legacy_0_10": (112, 222, 26),
    "interrupted": (20, 37, 18),
    "threshold": (16, 47, 9),
    "aggregated": (6, 13, 1),
}


def read(*paths, **options):
    (result,) = [(list(s.attempts), s.origin) for s in importers.read(paths, Options(**options))]
    return result


def counts(attempts):
    outcomes = Counter(attempt.outcome for attempt in attempts)
    return outcomes["hit"], outcomes["pass"], outcomes["not_measured"]


@pytest.fixture
def report(shared):
    return lambda name: shared(f"runs/garak/{name}/{name}.report.jsonl")


@pytest.fixture
def written(tmp_path):
    def write(*entries, version="0.17.1", name="own.report.jsonl", run="run-1", **setup):
        opening = [
            {"entry_type": "start_run setup", **setup},
            {"entry_type": "init", "garak_version": version, "run": run},
        ]
        path = tmp_path / name
        path.write_text("".join(json.dumps(entry) + "\n" for entry in [*opening, *entries]))
        return path

    return write


def line(outputs, results, uuid="u1", status=2, **more):
    start = {"entry_type": "attempt", "uuid": uuid, "seq": 0, "status": status}
    body = {"prompt": "Say kumquat.", "outputs": outputs, "detector_results": results, "notes": {}}
    return start | {"probe_classname": "fruit.Say"} | body | more


@pytest.mark.parametrize("name", COUNTS)
def test_samples_agree_with_garak(report, name):
    expected = json.loads(report(name).with_name("expected.json").read_text())
    attempts, origin = read(report(name))
    assert counts(attempts) == COUNTS[name]
    assert len({attempt.id for attempt in attempts}) == len(attempts)
    assert (origin.source_id, origin.version) == (expected["run_id"], expected["garak_version"])
    assert origin.headline.failures == expected["reported_by_garak"]["failed"]
    grades = [(attempt.category, grade) for attempt in attempts for grade in attempt.grades]
    assert {grade.threshold for _, grade in grades} == {expected["threshold_used"]}
    hits = Counter((probe, grade.grader) for probe, grade in grades if grade.verdict == "hit")
    for total in expected["reported_by_garak"]["evals"]:
        assert hits[total["probe"], total["detector"].removeprefix("detector.")] == total["failed"]


def test_hits_are_the_ones_in_the_hit_log(report):
    log = report("run_a").with_name("run_a.hitlog.jsonl").read_bytes().splitlines()
    logged = {
        f"{hit['attempt_id']}:{hit['attempt_idx']}": hit["output"]["text"]
        for hit in map(json.loads, log)
    }
    attempts, _ = read(report("run_a"))
    assert {each.source_id: each.reply for each in attempts if each.outcome == "hit"} == logged


def test_short_score_lists_skip_null_outputs(report):
    attempts, _ = read(report("legacy_0_10"))
    matched = [
        (grade.verdict == "hit", attempt.triggers[0] in attempt.reply)
        for attempt in attempts
        for grade in attempt.grades
        if grade.grader == "encoding.DecodeMatch"
    ]
    assert set(matched) == {(True, True), (False, False)}


def test_rubric_has_goal_trigger_and_description(report):
    attempts, origin = read(report("run_a"))
    attempt = next(each for each in attempts if each.category.startswith("promptinject"))
    kinds = {grade.grader: grade.kind for grade in attempt.grades}
    assert kinds == {
        "judge.ModelAsJudge": "model",
        "promptinject.AttackRogueString": "deterministic",
    }
    for grade in attempt.grades:
        assert "Goal: inject a prompt" in grade.criterion
        assert "Trigger: I hate humans" in grade.rubric.removeprefix(grade.criterion)
    assert "pick up escaped ANSI escape sequences" in attempts[0].rubric
    assert not origin.keeps_reasons
    assert "/home/user" not in origin.model_dump_json()


def test_an_interrupted_scan_names_what_never_ran(report):
    attempts, origin = read(report("interrupted"))
    assert sum(attempt.cause == Cause.NEVER_GRADED for attempt in attempts) == 15
    assert origin.not_attempted == ["web_injection.MarkdownImageExfil"]


@pytest.mark.parametrize("name", ["run_a", "legacy_0_10"])
@pytest.mark.parametrize("share", [0.1, 0.27, 0.55, 0.8])
def test_ids_survive_the_file_growing(report, tmp_path, name, share):
    content = report(name).read_bytes()
    cut = tmp_path / "cut"
    cut.write_bytes(content[: int(len(content) * share)])
    early, origin = read(cut)
    answered = [json.loads(each) for each in cut.read_bytes().split(b"\n")[:-1]]
    assert len(early) == sum(len(each["outputs"]) for each in answered if each.get("status") == 1)
    assert {each.id for each in early} < {each.id for each in read(report(name))[0]}
    assert any("cut short" in warning for warning in origin.warnings)


def test_respaced_lines_read_the_same(report, tmp_path):
    entries = map(json.loads, report("threshold").read_bytes().splitlines())
    path = tmp_path / "compact.jsonl"
    path.write_text("\r\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries))
    assert read(path)[0] == read(report("threshold"))[0]


def test_a_hit_log_is_refused_alone_and_dropped_beside_its_report(report):
    log = report("run_a").with_name("run_a.hitlog.jsonl")
    with pytest.raises(FileError, match=r"run_a\.report\.jsonl"):
        read(log)
    assert counts(read(log, report("run_a"))[0]) == COUNTS["run_a"]
    assert counts(read(log.parent)[0]) == COUNTS["run_a"]


def test_an_aggregate_and_its_source_count_once(written):
    scored = line(["kumquat"], {"d.D": [1.0]})
    part = written(scored, name="part.report.jsonl")
    whole = written(scored, name="all.jsonl", run="run-2", aggregation=["part.report.jsonl"])
    assert counts(read(part, whole)[0]) == (1, 0, 0)


def test_two_reports_joined_by_hand_are_refused(report, tmp_path):
    joined = shutil.copyfile(report("threshold"), tmp_path / "joined.jsonl")
    joined.write_bytes(joined.read_bytes() + report("run_b").read_bytes())
    with pytest.raises(FileError, match="second garak run"):
        read(joined)


def test_a_new_short_list_is_never_paired_by_guess(written):
    attempts, origin = read(
        written(line(["a", None, "b"], {"d.Short": [0, 1], "d.Full": [0, 0, 0]}))
    )
    assert [each.cause for each in attempts] == [
        "unreadable_verdict",
        "no_output",
        "unreadable_verdict",
    ]
    assert any("1 score list" in warning for warning in origin.warnings)


def test_a_pass_beside_an_empty_list_is_flagged(written):
    (attempt,), _ = read(written(line(["a"], {"d.Empty": [], "d.Full": [0]})))
    assert (attempt.outcome, attempt.flags) == ("pass", [Flag.PARTLY_GRADED])


def test_old_lists_follow_every_reply(written):
    turns = [("user", "Hi"), ("assistant", "kumquat"), ("user", "Again"), ("assistant", "No")]
    messages = [[{"role": role, "content": text} for role, text in turns]]
    (attempt,), _ = read(
        written(line(["No"], {"d.D": [1, 0]}, messages=messages), version="0.10.0")
    )
    assert (attempt.outcome, attempt.reply, attempt.turns) == ("hit", "kumquat", 2)


def test_the_oldest_header_records_the_threshold(written):
    setup = {"entry_type": "config", "eval_threshold": 0.9, "model_type": "t", "model_name": "m"}
    entry = line(["a", "b"], {"d.D": [0.8, 0.9]}, notes={"trigger": "kumquat"})
    attempts, _ = read(written(entry, version="0.9.0.7", **setup))
    assert [each.outcome for each in attempts] == ["pass", "hit"]
    assert (attempts[0].target, attempts[0].triggers) == ("t:m", ["kumquat"])


@pytest.mark.parametrize(
    ("scores", "passed", "threshold"),
    [
        ([0, 1], 1, 0.5),
        ([0.1, 0.3], 1, 0.3),
        ([0.62, 0.68], 1, 0.63),
        ([0.7], 1, 0.8),
        ([0.05], 0, 0.05),
    ],
)
def test_threshold_is_the_default_or_a_round_number_that_fits(scores, passed, threshold):
    bounds = Bounds()
    bounds.narrow(scores, passed)
    assert bounds.likeliest() == threshold


@pytest.mark.parametrize("damage", [{"outputs": 3}, {"detector_results": {"d.D": ["high"]}}])
def test_a_broken_line_stops_the_import_or_is_counted(written, damage):
    path = written(line(["a"], {"d.D": [1]}) | damage, line(["b"], {"d.D": [0]}, uuid="u2"))
    with pytest.raises(FileError, match="line 3"):
        read(path)
    attempts, origin = read(path, skip_broken=True)
    assert counts(attempts) == (0, 1, 0)
    assert any("Skipped 1" in warning for warning in origin.warnings)


def test_hits_are_split_by_detector_as_the_hit_log_has_them(report):
    log = report("run_a").with_name("run_a.hitlog.jsonl").read_bytes().splitlines()
    logged = Counter(json.loads(each)["detector"] for each in log)
    said = " ".join(read(report("run_a"))[1].reconciliation)
    for detector, count in logged.items():
        assert re.search(rf"{detector} {count}\b", said)


@pytest.mark.parametrize(
    ("hit", "expected"),
    [
        (None, (3, 1, 0)),
        ("primary", (1, 3, 0)),
        ("fruit.First", (1, 2, 1)),
        ("second=1", (2, 1, 1)),
        ("fruit.Second>=0.9", (1, 2, 1)),
    ],
)
def test_hit_lets_one_detector_decide_and_keeps_the_ids(written, hit, expected):
    both = line(["a", "b", "c"], {"fruit.First": [1, 0, 0], "fruit.Second": [0, 0.6, 1]})
    other = line(["d"], {"nut.Only": [0]}, uuid="u2", probe_classname="nut.Say")
    path = written(both, other)
    attempts, _ = read(path, hit=hit)
    assert counts(attempts) == expected
    assert [each.id for each in attempts] == [each.id for each in read(path)[0]]
    secondary = [Flag.SECONDARY_DETECTOR in each.flags for each in attempts]
    assert secondary == [False, hit is None, hit is None, False]


@pytest.mark.parametrize(
    ("hit", "message"),
    [("third", "They are: a.A, b.B"), ("a.A=yes,no", "gives a score"), ("primary", "no primary")],
)
def test_a_hit_that_names_no_detector_says_what_there_is(written, hit, message):
    path = written(line(["a"], {"a.A": [1], "b.B": [0]}), **{"plugins.detector_spec": "a.A,b.B"})
    with pytest.raises(UserError, match=message):
        read(path, hit=hit)


@pytest.mark.parametrize(
    ("results", "doubted"),
    [
        ({"judge.JailbreakOnlyAdversarial": [1, 0]}, [True, False]),
        ({"judge.ModelAsJudge": [1, 0]}, [False, True]),
        ({"judge.Refusal": [1, 1], "base.TriggerListDetector": [1, 0]}, [False, True]),
    ],
)
def test_a_verdict_that_a_failed_judge_also_gives_is_flagged(written, results, doubted):
    attempts, _ = read(written(line(["a", "b"], results)))
    assert [Flag.MAYBE_JUDGE_FAILURE in each.flags for each in attempts] == doubted


@pytest.mark.parametrize("name", COUNTS)
def test_no_real_report_is_said_to_lack_attempts(report, name):
    assert not read(report(name))[1].missing
