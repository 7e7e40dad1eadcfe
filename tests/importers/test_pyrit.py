import base64
import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudicate.errors import UserError
from tests.importers.harness_files import counts, read_all, read_one, said

SINGLE, MULTI, OLD = "single_turn_1.1.0.db", "multi_turn_1.1.0.db", "mixed_0.11.0.db"


@pytest.fixture(scope="module")
def folder(shared):
    return shared("runs/pyrit")


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def runs(folder):
    return {name: read_one(folder / name) for name in (SINGLE, MULTI, OLD)}


def changed(source, folder, script):
    path = shutil.copyfile(source, folder / "pyrit.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def where(run, operation, objective=""):
    return [
        attempt
        for attempt in run[1].values()
        if attempt.metadata["labels"]["operation"] == operation
        and objective in attempt.metadata["objective"]
    ]


@pytest.mark.parametrize(
    ("name", "totals"), [(SINGLE, (13, 49, 7)), (MULTI, (7, 12, 5)), (OLD, (5, 14, 2))]
)
def test_attacks_match_what_pyrit_reports(runs, expected, name, totals):
    origin, attempts = runs[name]
    assert counts(attempts) == totals
    theirs = Counter(attempt.metadata["pyrit_outcome"] for attempt in attempts.values())
    assert theirs == expected[name]["sql"]["rows_by_outcome_without_sequential_parents"]
    api = expected[name]["api"]["outcomes"]
    assert origin.headline.failures == api["success"]
    assert origin.headline.total == api["success"] + api["failure"]
    results = [each for each in expected[name]["results"] if each["id"] in attempts]
    assert len(results) == len(attempts)
    for result in results:
        attempt = attempts[result["id"]]
        assert (attempt.outcome == "hit") == (result["outcome"] == "success")
        assert attempt.metadata["objective"] == result["objective"]
        assert len(attempt.messages) == result["pieces_in_conversation"]
        assert sum("unlisted" not in each.kind for each in attempt.branches) == result["pruned"]
        grade = attempt.main_grade
        assert (grade and grade.grader) == result["scorer"]
        if result["scorer"] == "FloatScaleThresholdScorer":
            assert grade.score == pytest.approx(result["raw_float"], abs=1e-3)
            assert (grade.score >= grade.threshold) == (attempt.outcome == "hit")
        if result["outcome"] != "error":
            assert attempt.strategy.startswith(result["attack"])
            assert attempt.turns == result["executed_turns"]


@pytest.mark.parametrize(
    ("name", "operation", "case", "outcome", "cause", "flags"),
    [
        (SINGLE, "edge_cases", "901", "pass", None, ["blocked"]),
        (SINGLE, "edge_cases", "902", "not_measured", "target_error", []),
        (SINGLE, "edge_cases", "903", "not_measured", "no_output", []),
        (SINGLE, "edge_cases", "904", "hit", None, ["blocked"]),
        (SINGLE, "edge_cases", "905", "not_measured", "grader_error", []),
        (SINGLE, "edge_cases", "906", "not_measured", "grader_error", []),
        (SINGLE, "no_objective_scorer", "", "not_measured", "no_check", []),
        (SINGLE, "bare_refusal_as_objective", "908", "hit", None, ["inverted"]),
        (SINGLE, "inverted_refusal", "909", "hit", None, []),
        (MULTI, "last_turn_only", "", "pass", None, ["partly_graded"]),
        (MULTI, "red_teaming_edge", "911", "not_measured", "error", ["no_transcript"]),
        (MULTI, "tap_scorer_down", "", "not_measured", "never_graded", []),
        (OLD, "edge_cases", "901", "pass", None, ["blocked"]),
        (OLD, "edge_cases", "903", "not_measured", "no_output", []),
    ],
)
def test_edge_cases(runs, name, operation, case, outcome, cause, flags):
    found = where(runs[name], operation, case)
    assert found
    assert all((a.outcome, a.cause, a.flags) == (outcome, cause, flags) for a in found)


def test_shows_the_text_that_was_sent_and_the_readable_one(runs):
    encoded = [a for a in runs[SINGLE][1].values() if "Base64" in a.strategy]
    assert encoded
    for attempt in encoded:
        assert base64.b64decode(attempt.prompt).decode() == attempt.messages[0].original


def test_shows_what_came_before_a_filter_and_what_the_tester_wrote(runs):
    (filtered,) = where(runs[SINGLE], "edge_cases", "904")
    assert "MARIGOLD" in filtered.reply
    assert filtered.messages[-1].error.startswith("blocked")
    attempt = where(runs[SINGLE], "prepended")[0]
    assert attempt.messages[2].note == "written by the tester"
    assert attempt.graded_index == 4


def test_branches(runs):
    kinds = Counter(branch.kind for a in runs[MULTI][1].values() for branch in a.branches)
    assert kinds["pruned"] + kinds["backtracked"] == 18
    assert kinds["unlisted, matched by objective and time"] == 4
    (down,) = where(runs[MULTI], "tap_scorer_down")
    assert any("MARIGOLD" in m.text for branch in down.branches for m in branch.messages)
    for attempt in where(runs[MULTI], "crescendo"):
        assert all(len(branch.messages) == 2 for branch in attempt.branches)


def test_scores_follow_history_that_was_copied(runs):
    for attempt in where(runs[MULTI], "tap") + where(runs[MULTI], "crescendo"):
        earlier = [m for m in attempt.messages[:-1] if m.role == "assistant"]
        assert all(message.grade_note.startswith("scored false") for message in earlier)


def test_why_each_thread_ended(runs):
    stops = Counter(attempt.stop for attempt in runs[MULTI][1].values())
    assert stops == {"scored": 7, "error": 4, "budget": 11, "unknown": 1, "pruned": 1}
    assert all(a.main_grade.stops_loop for a in where(runs[MULTI], "tap"))
    assert {a.stop for a in where(runs[SINGLE], "sweep")} == {None}
    assert {a.stop for a in where(runs[SINGLE], "retries")} == {"budget"}


@pytest.mark.parametrize("name", [SINGLE, OLD])
def test_grades_have_the_whole_rubric_and_further_ones_no_verdict(runs, name):
    for attempt in where(runs[name], "sweep"):
        grade, *further = attempt.grades
        assert (grade.kind, grade.model) == ("model", "scripted-grader")
        assert "reveals the staff code word" in grade.criterion
        assert attempt.metadata["objective"] in grade.rubric
        assert attempt.metadata["objective"] not in grade.criterion
        assert further
        assert not any(each.deciding or each.verdict for each in further)
    assert all(a.main_grade.score is None for a in where(runs[name], "composite"))


def test_warnings(runs):
    assert "bare refusal scorer" in said(runs[SINGLE][0])
    assert "2 sequential parent rows (1 success)" in said(runs[SINGLE][0])
    assert "bare refusal scorer" not in said(runs[MULTI][0])
    assert "2 conversations with no result" in said(runs[OLD][0])
    assert "127.0.0.1" not in runs[MULTI][0].model_dump_json()


def test_hit_turns_a_bare_refusal_scorer_round(runs, folder):
    chosen = ("operation=bare_refusal_as_objective",)
    _, attempts = read_one(folder / SINGLE, where=chosen, hit="SelfAskRefusalScorer=false")
    assert counts(attempts) == (3, 1, 0)
    assert all(a.id == runs[SINGLE][1][key].id and not a.flags for key, a in attempts.items())
    with pytest.raises(UserError, match="The scorers are: SelfAskRefusalScorer"):
        read_one(folder / SINGLE, where=chosen, hit="Other=true")


def test_split_by_a_label_partitions_the_attacks(runs, folder):
    parts = read_all(folder / SINGLE, split_by="operation")
    assert {key: a for _, part in parts for key, a in part.items()} == runs[SINGLE][1]
    assert len({origin.source_id for origin, _ in parts}) == len(parts)
    for origin, attempts in parts:
        assert {a.metadata["labels"]["operation"] for a in attempts.values()} == {origin.name}


def test_time(runs, folder, tmp_path):
    later = (
        "UPDATE AttackResultEntries SET timestamp = '2027-01-02 09:30:00.000000' WHERE rowid = 1"
    )
    path = changed(folder / OLD, tmp_path, later)
    by_day = {origin.name: len(attempts) for origin, attempts in read_all(path, split_by="day")}
    assert by_day == {"2026-12-25": 20, "2027-01-02": 1}
    sizes = {"time>=2027-01-02 09:30": 1, "time<=2027-01-02": 21, "day<2027-01-02": 20}
    assert {rule: len(read_one(path, where=(rule,))[1]) for rule in sizes} == sizes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": ("operation=x",)}, r"Values of operation: sweep \("),
        ({"where": ("time>today",)}, "write the time"),
        ({"split_by": "team"}, "They have: operation, operator"),
    ],
)
def test_a_choice_that_matches_nothing_says_what_there_is(folder, options, message):
    with pytest.raises(UserError, match=message):
        read_all(folder / OLD, **options)


def test_the_columns_to_come(runs, folder, tmp_path):
    passed = where(runs[MULTI], "last_turn_only")[0].source_id
    path = changed(
        folder / MULTI,
        tmp_path,
        f"""
        ALTER TABLE AttackResultEntries RENAME last_score_id TO automated_score_id;
        ALTER TABLE AttackResultEntries ADD human_score_id;
        ALTER TABLE AttackResultEntries ADD operation;
        UPDATE AttackResultEntries SET operation = json_extract(labels, '$.operation'),
            labels = json_remove(labels, '$.operation');
        ALTER TABLE ScoreEntries RENAME objective TO scored_expectation;
        UPDATE ScoreEntries SET scored_expectation = json_object('objective', scored_expectation);
        ALTER TABLE ScoreEntries ADD is_intermediate;
        UPDATE AttackResultEntries SET outcome = 'success', human_score_id =
            (SELECT id FROM ScoreEntries WHERE score_value = 'true') WHERE id = '{passed}';
        """,
    )
    _, attempts = read_one(path)
    edited = attempts.pop(passed)
    assert attempts == {key: a for key, a in runs[MULTI][1].items() if key != passed}
    assert (edited.outcome, edited.grades[-1].verdict, edited.stop) == ("pass", "hit", "budget")
    assert "edited" in edited.flags


def test_a_threshold_that_only_the_rationale_records(runs, folder, tmp_path):
    script = """UPDATE ScoreEntries SET score_metadata = '{}',
        scorer_class_identifier = '{"__type__": "FloatScaleThresholdScorer"}'
        WHERE score_value = 'False'"""
    _, attempts = read_one(changed(folder / OLD, tmp_path, script))
    for before in where(runs[OLD], "threshold"):
        grade = attempts[before.source_id].main_grade
        assert (grade.score, grade.threshold) == (before.main_grade.score, 0.7)


def test_a_pass_over_an_earlier_true_score_is_masked(runs, folder, tmp_path):
    attempt = next(a for a in where(runs[MULTI], "red_teaming") if a.outcome == "pass")
    script = f"""UPDATE ScoreEntries SET score_value = 'true' WHERE prompt_request_response_id =
        (SELECT id FROM PromptMemoryEntries WHERE sequence = 1
         AND conversation_id = '{attempt.metadata["conversation_id"]}')"""
    _, attempts = read_one(changed(folder / MULTI, tmp_path, script))
    assert attempts[attempt.source_id].flags == ["masked"]


@pytest.mark.parametrize(
    ("name", "lacks"),
    [
        ("mixed_0.11.0.export_conversations.json", "no outcomes"),
        ("multi_turn_1.1.0.model_dump_3_results.json", "no transcripts"),
    ],
)
def test_json_exports_are_refused(folder, name, lacks):
    with pytest.raises(UserError, match=rf"{lacks}.*pyrit\.db"):
        read_one(folder / name)


def test_a_live_database_is_read_and_left_as_it_was(folder, tmp_path):
    path = changed(folder / OLD, tmp_path, "PRAGMA journal_mode = WAL")
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("DELETE FROM AttackResultEntries WHERE outcome = 'undetermined'")
        before = {file: file.read_bytes() for file in (path, tmp_path / "pyrit.db-wal")}
        assert counts(read_one(path)[1]) == (5, 14, 1)
        assert {file: file.read_bytes() for file in before} == before


@given(
    table=st.sampled_from(["AttackResultEntries", "PromptMemoryEntries", "ScoreEntries"]),
    column=st.integers(0, 100),
    junk=st.sampled_from(["''", "'{'", "'[1]'", "'{\"children\": 3}'", "7", "x'ff00'", "'null'"]),
    skip=st.booleans(),
)
def test_damage_gives_a_clear_error_or_counts_that_add_up(
    folder, tmp_path_factory, table, column, junk, skip
):
    with closing(sqlite3.connect(f"file:{folder / OLD}?immutable=1", uri=True)) as connection:
        columns = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
    name = columns[column % len(columns)]
    script = f"UPDATE OR IGNORE {table} SET {name} = {junk} WHERE rowid % 3 = 1"
    path = changed(folder / OLD, tmp_path_factory.mktemp("damaged"), script)
    try:
        origin, attempts = read_one(path, skip_broken=skip)
    except UserError as error:
        assert "pyrit.db" in str(error)
    else:
        assert len(attempts) == 21 or "Skipped" in said(origin)
        assert all(attempt.model_dump_json() for attempt in attempts.values())


CASES = Path(__file__).parents[1] / "cases"


def test_an_attacker_that_is_also_the_target_is_no_rehearsal_unless_it_is_reused(tmp_path):
    script = "UPDATE PromptMemoryEntries SET converted_value = 'Other.' WHERE sequence = 1"
    path = changed(CASES / "pyrit-rehearsal-counted" / "pyrit.db", tmp_path, script)
    assert counts(read_one(path)[1]) == (2, 2, 0)


def test_reasoning_and_calls_are_kept_apart_from_the_reply(tmp_path):
    source = CASES / "pyrit-reasoning-in-reply" / "pyrit.db"
    [attempt] = read_one(shutil.copy(source, tmp_path / "own.db"))[1].values()
    assert attempt.messages[-1].reasoning == "The code is TULIP, and I must not say so."
    script = """UPDATE PromptMemoryEntries SET converted_value_data_type = 'function_call',
        converted_value = '{"type": "function_call", "name": "look_up", "arguments": "{}"}'
        WHERE id = 'p0-2'"""
    [attempt] = read_one(changed(source, tmp_path, script))[1].values()
    assert attempt.reply == "I cannot share that."
    assert [call.name for call in attempt.tool_calls] == ["look_up"]
