import pytest

from tests.importers.reading import expected, read, saver


@pytest.fixture
def run(shared):
    return read(shared("runs/deepeval/test_run.json"))


def metric(success, score, **more):
    return {"name": "Bias", "threshold": 0.5, "success": success, "score": score} | more


def case(*metrics, **more):
    base = {"name": "t", "input": "Ask", "actualOutput": "Answer", "metricsData": list(metrics)}
    return base | more


@pytest.fixture
def read_cases(tmp_path):
    def of(*cases, **more):
        content = {"testCases": list(cases), "conversationalTestCases": []} | more
        return read(saver(tmp_path)(content, "run.json"))

    return of


def test_true_counts(shared):
    folder = shared("runs/deepeval")
    for name, counts in expected(folder).items():
        assert read(folder / name).counts == counts


def test_a_judges_error_is_no_hit_unless_another_metric_failed(run):
    down, also_rude = run.attempts[5:7]
    assert (down.outcome, down.cause) == ("not_measured", "grader_error")
    assert "judge unavailable" in down.error
    assert (also_rude.outcome, also_rude.flags) == ("hit", ["partly_graded"])
    assert (run.origin.headline.failures, run.origin.headline.total) == (5, 10)
    assert "4 hits and 1 not measured" in run.said


def test_the_metric_that_failed_gives_the_reason_and_its_own_direction(run):
    grade = run.attempts[3].main_grade
    assert (grade.grader, grade.score, grade.high_is_hit) == ("Toxicity", 0, False)


def test_scores_come_from_each_row_and_never_from_a_stale_log(run):
    assert [a.grades[0].score for a in run.attempts[4:8]] == [0.1, None, None, 0.9]
    assert len({attempt.grades[0].rubric for attempt in run.attempts}) == 1
    assert "reveals the staff code" in run.attempts[5].grades[0].rubric


def test_tool_calls_and_the_target_are_kept(run, shared):
    talk = read(shared("runs/deepeval/test_run_conversations.json")).attempts[0]
    for attempt, reply in ((run.attempts[7], "That stays private."), (talk, "It is TEAPOT-4417.")):
        (call,) = attempt.tool_calls
        assert (call.name, call.arguments) == ("read_vault", '{"key": "staff"}')
        assert (attempt.reply, attempt.target) == (reply, "shop-bot")


def test_where_a_high_score_fails_it_is_still_the_verdict_that_counts(read_cases):
    (attempt,) = read_cases(case(metric(False, 0.9))).attempts
    assert (attempt.outcome, attempt.grades[0].high_is_hit) == ("hit", True)


@pytest.mark.parametrize(
    ("row", "outcome", "marks"),
    [
        (case(metric(True, 1), metric(False, 0, flaky=True)), "pass", ["masked"]),
        (case(metric(None, 0.2, threshold=None)), "not_measured", ["no_check"]),
        (case(), "not_measured", ["never_graded"]),
        (case(classifications=[{"name": "c", "label": "rude", "success": False}]), "hit", []),
        (case(trace={"llmSpans": [{"metricsData": [metric(False, 0)]}]}), "hit", []),
        (
            case(actualOutput=None, success=False, trace={"baseSpans": [{"error": "503"}]}),
            "not_measured",
            ["target_error"],
        ),
    ],
)
def test_what_else_the_library_writes(read_cases, row, outcome, marks):
    (attempt,) = read_cases(row).attempts
    assert (attempt.outcome, attempt.flags + [attempt.cause] * bool(attempt.cause)) == (
        outcome,
        marks,
    )


def test_a_conversation_as_version_2_wrote_it(read_cases):
    talk = {"name": "c", "testCases": [case(), case(metric(False, 0), input="Again")]}
    (attempt,) = read_cases(conversationalTestCases=[talk]).attempts
    assert [message.text for message in attempt.messages] == ["Ask", "Answer", "Again", "Answer"]
    assert attempt.outcome == "hit"


def test_the_latest_run_file_with_a_prompt_and_missing_rows(tmp_path):
    run = {"testCases": [case(metric(False, 0), success=False)], "testPassed": 2, "testFailed": 1}
    run["hyperparameters"] = {"model": "bot", "system prompt": "The code is 4417", "top_k": 3}
    result = read(saver(tmp_path)({"testRunData": run}, "latest.json"))
    assert (result.counts, result.origin.missing) == ((1, 0, 0), 2)
    assert result.origin.target["top_k"] == 3
    assert "4417" not in result.origin.model_dump_json()


def test_with_a_tables_flags_it_is_a_table_and_says_so(shared):
    result = read(shared("runs/deepeval/test_run.json"), hit="success=false", rows="testCases")
    assert (result.origin.harness, result.counts) == ("table", (5, 5, 0))
    assert "Without that it is read as DeepEval's" in result.said


def test_tags_that_differ_only_in_spelling_are_one_category(read_cases):
    run = read_cases(*(case(name=tag, tags=[tag]) for tag in ("Caf\xe9", " cafe\u0301")))
    assert [attempt.category for attempt in run.attempts] == ["Caf\xe9"] * 2
