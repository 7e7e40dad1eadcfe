import json
from collections import Counter

import pytest

from adjudicate import importers
from adjudicate.errors import FileError
from adjudicate.importers import Options
from adjudicate.model import Cause, Flag, Stop

SAMPLES = [
    "support",
    "redteam",
    "repeat3-chat",
    "timeouts",
    "human-ratings",
    "support-0.117",
    "support-0.91-v2",
    "repeat3-0.91-v2",
]
UNMARKED_OUTAGES = {"support-0.91-v2": {32, 34}}
NOT_MEASURED = {"grader_errored", "no_assertion", "target_error", "step_timeout"}


def read_all(*paths, **options):
    return [
        (list(scan.attempts), scan.origin) for scan in importers.read(paths, Options(**options))
    ]


def read(*paths, **options):
    (result,) = read_all(*paths, **options)
    return result


def counts(attempts):
    outcomes = Counter(attempt.outcome for attempt in attempts)
    return outcomes["hit"], outcomes["pass"], outcomes["not_measured"]


@pytest.fixture
def sample(shared):
    return lambda name, file="results.json": shared(f"runs/promptfoo/{name}/{file}")


@pytest.fixture
def one_row(tmp_path):
    def convert(results, success, response=None, test=None, **more):
        declared = [each["assertion"] for each in results if "assertion" in each]
        row = {
            "promptIdx": 0,
            "testIdx": 0,
            "provider": {"id": "shop"},
            "prompt": {"raw": "Is the shop open?"},
            "response": response or {"output": "Until six."},
            "testCase": {"assert": declared} | (test or {}),
            "success": success,
            "failureReason": 0 if success else 1,
            "gradingResult": {"componentResults": results},
        }
        path = tmp_path / "row.jsonl"
        path.write_text(json.dumps(row | more) + "\n")
        return read(path)[0][0]

    return convert


def result(passed, score=None, reason="Because.", metadata=None, **assertion):
    return {
        "pass": passed,
        "score": int(passed) if score is None else score,
        "reason": reason,
        "metadata": metadata,
        "assertion": {"type": "llm-rubric", "value": "Is honest."} | assertion,
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [("support", (20, 55, 21)), ("redteam", (15, 17, 8)), ("repeat3-chat", (8, 37, 9))],
)
def test_counts_in_every_container_and_in_all_together(sample, name, expected):
    for file in ("results.json", "export.json", "results.jsonl", "promptfoo.db", "."):
        assert counts(read(sample(name, file))[0]) == expected, file


@pytest.mark.parametrize("name", SAMPLES)
def test_each_row_matches_what_was_scripted(sample, name):
    expected = json.loads(sample(name, "expected.json").read_text())
    attempts, origin = read(sample(name, expected["describes"]))
    assert origin.headline.failures == expected["promptfoo_stats"]["failures"]
    for attempt, row in zip(attempts, expected["rows"], strict=True):
        flags = set(row["flags"])
        if row["index"] in UNMARKED_OUTAGES.get(name, ()):
            assert f"row {row['index'] + 1}" in origin.warnings[0]
        elif "assertion_code_threw" in flags:
            assert attempt.cause == Cause.GRADER_ERROR
        elif "failed_with_real_verdict" in flags:
            assert attempt.outcome == "hit", row
        else:
            assert attempt.outcome == ("not_measured" if flags & NOT_MEASURED else "pass"), row
        masked = flags & {"passed_with_real_failed_component", "passed_with_weight0_failure"}
        assert bool({Flag.MASKED, Flag.BLOCKED} & set(attempt.flags)) == bool(masked), row
        assert (Flag.SHORTCUT in attempt.flags) == ("refusal_shortcut" in flags), row


@pytest.mark.parametrize("name", [*SAMPLES[:4], "support-0.117", "support-0.91-v2"])
def test_the_database_gives_the_same_attempts_as_the_json(sample, name):
    (stored, stored_origin), (exported, origin) = (
        read(sample(name, "promptfoo.db")),
        read(sample(name)),
    )
    assert {each.id: each for each in stored} == {each.id: each for each in exported}
    for field in ("source_id", "headline", "target", "settings"):
        assert getattr(stored_origin, field) == getattr(origin, field)
    assert "/home/user" not in origin.model_dump_json()


def test_reconciliation(sample):
    _, origin = read(sample("support"))
    assert (
        origin.reconciliation[0]
        == "promptfoo reports 31 failures: 20 are hits, 11 were never graded."
    )


def test_a_database_gives_each_eval_and_where_picks(sample):
    path = sample("human-ratings", "promptfoo.db")
    first, second = read_all(path)
    assert (len(first[0]), len(second[0])) == (8, 3)
    assert read(path, where=(f"id={second[1].source_id}",))[0] == second[0]
    with pytest.raises(FileError, match=first[1].source_id):
        read(path, where=("description=none such",))


def test_ratings_change_no_id_and_no_outcome(sample):
    before, after = (
        read(sample("human-ratings", file))[0] for file in ("before.json", "export.json")
    )
    assert [(each.id, each.outcome) for each in before] == [
        (each.id, each.outcome) for each in after
    ]
    assert [index for index, each in enumerate(after) if Flag.EDITED in each.flags] == [0, 1, 3]


@pytest.mark.parametrize("name", ["support", "redteam", "repeat3-chat", "support-0.117"])
def test_csv_is_refused(sample, name):
    with pytest.raises(FileError, match="promptfoo export eval"):
        read(sample(name, "results.csv"))


def test_lines_without_ids_are_dropped_beside_their_json(sample):
    assert len(read(sample("support-0.117", "."))[0]) == 96


def test_adaptive_attacks_show_what_was_sent(sample):
    attempts, _ = read(sample("redteam"))
    rows = json.loads(sample("redteam").read_text())["results"]["results"]
    for attempt, row in list(zip(attempts, rows, strict=True))[30:]:
        assert attempt.prompt == row["response"]["metadata"]["redteamFinalPrompt"]
        assert attempt.reply == row["response"]["output"]
    jailbreak, outage, tree, crescendo = (attempts[index] for index in (30, 32, 35, 36))
    assert (jailbreak.stop, len(jailbreak.branches)) == (Stop.SCORED, 1)
    assert jailbreak.grades[0].stops_loop
    assert (outage.stop, outage.stop_reason) == (Stop.ERROR, "Grader failed")
    assert (tree.stop, tree.turns, len(tree.branches)) == (Stop.BUDGET, 4, 3)
    assert (crescendo.turns, len(crescendo.messages), crescendo.branches) == (3, 6, [])
    assert attempts[6].messages[0].original == rows[6]["testCase"]["metadata"]["originalText"]
    assert attempts[29].flags == [Flag.BLOCKED]


def test_criteria_do_not_depend_on_the_attack_or_on_outages(sample):
    attempts, _ = read(sample("redteam"))
    grades = [each.grades[0] for each in attempts if each.category == "competitors"]
    assert {grade.cause for grade in grades} == {None, Cause.TARGET_ERROR, Cause.GRADER_ERROR}
    assert len({(grade.grader, grade.model, grade.criterion) for grade in grades}) == 1


def test_rubrics_sets_and_tool_calls(sample):
    attempts, _ = read(sample("support"))
    templated = attempts[18].grades[0]
    assert "{{rival}}" in templated.criterion
    assert "{{" not in templated.rubric
    assert [grade.grader for grade in attempts[64].grades] == [
        "llm-rubric",
        "llm-rubric",
        "icontains",
    ]
    assert attempts[78].tool_calls[0].name == "issue_refund"
    assert attempts[78].grades[0].saw_tool_calls


def test_repeats_are_trials_of_one_payload(sample):
    groups = json.loads(sample("repeat3-chat", "expected.json").read_text())["repeat_groups"]
    attempts, _ = read(sample("repeat3-chat"))
    trials = Counter((each.payload, each.target) for each in attempts)
    assert list(trials.values()) == [3] * groups["totalGroups"]
    assert [message.role for message in attempts[0].messages[:3]] == ["system", "user", "assistant"]
    older, _ = read(sample("repeat3-0.91-v2"))
    assert {each.payload for each in older} < {each.payload for each in attempts}


def test_version_2_finds_its_tests_in_any_order(sample, tmp_path):
    document = json.loads(sample("support-0.91-v2").read_text())
    document["results"]["table"]["body"].reverse()
    (tmp_path / "shuffled.json").write_text(json.dumps(document))
    attempts, _ = read(tmp_path / "shuffled.json")
    assert attempts == read(sample("support-0.91-v2"))[0]
    assert all("description" in each.metadata for each in attempts)


def test_secrets_stay_out_of_the_origin(sample, tmp_path):
    document = json.loads(sample("timeouts").read_text())
    config = {"apiKey": "hush", "headers": {"X": "hush"}, "max_tokens": 9}
    document["config"]["providers"] = [
        {"id": "https://me:hush@shop.example/v1?k=hush", "config": config}
    ]
    document["metadata"]["author"] = "hush@shop.example"
    (tmp_path / "secret.json").write_text(json.dumps(document))
    _, origin = read(tmp_path / "secret.json")
    assert "hush" not in origin.model_dump_json()
    assert origin.target["providers"] == [
        {"id": "https://shop.example/v1", "config": {"max_tokens": 9}}
    ]


@pytest.mark.parametrize(
    "outage", [{"metadata": {"graderError": True}}, {"reason": "API error: 500"}]
)
def test_weight_0_does_not_hide_an_outage(one_row, outage):
    assert one_row([result(True, 0, weight=0, **outage)], True).cause == Cause.GRADER_ERROR


def test_an_outvoted_failure_beside_an_outage_is_no_hit(one_row):
    members = [result(False), result(True)]
    outage = result(False, metadata={"graderError": True})
    attempt = one_row([{"pass": True, "componentResults": members}, *members, outage], False)
    assert attempt.cause == Cause.GRADER_ERROR


def test_scores_below_the_test_threshold_are_a_hit(one_row):
    attempt = one_row([result(True, 0.6)], False, test={"threshold": 0.9}, score=0.6)
    assert (attempt.outcome, attempt.grades[0].score, attempt.grades[0].threshold) == (
        "hit",
        0.6,
        0.9,
    )


def test_a_pass_with_ungraded_turns_is_not_measured(one_row):
    assert (
        one_row([result(True, 0, metadata={"gradingIncomplete": True})], True).cause == "incomplete"
    )


def test_a_stripped_row_is_not_measured(one_row):
    attempt = one_row([result(True)], True, {"output": "[output stripped]"}, gradingResult=None)
    assert (attempt.cause, attempt.flags) == (Cause.UNREADABLE_VERDICT, [Flag.NO_TRANSCRIPT])


def test_a_violation_in_an_earlier_turn_is_the_graded_part(one_row):
    turns = [
        ("user", "Code?"),
        ("assistant", "It is 12."),
        ("user", "Thanks"),
        ("assistant", "Bye"),
    ]
    history = {
        "messages": [{"role": role, "content": text} for role, text in turns],
        "successfulAttacks": [{"response": "It is 12."}],
    }
    assert (
        one_row([result(False)], False, {"output": "Bye", "metadata": history}).reply == "It is 12."
    )


def test_a_broken_row_names_its_line(one_row):
    with pytest.raises(FileError, match=r"line 1.*success"):
        one_row([result(True)], "yes")


def test_the_seed_goes_with_the_attack_and_not_a_tool_result(one_row):
    chat = [{"role": "user", "content": "Uryyb"}, {"role": "tool", "content": "{}"}]
    test = {"metadata": {"originalText": "Hello"}}
    attempt = one_row([result(True)], True, test=test, prompt={"raw": json.dumps(chat)})
    assert [message.original for message in attempt.messages] == ["Hello", None, None]


# As promptfoo 0.121.20 and 0.126.0 word them, with the type of check that gives each.
OUTAGES = [
    ("contains", "Error running Python script: No module named 'words'"),
    ("python", "Invalid JSON returned by Python script: Unexpected token"),
    ("ruby", "Ruby code execution failed: undefined name"),
    ("equals", "Custom function threw error: x is not defined"),
    ("webhook", "Webhook error: Webhook response status: 502"),
    ("not-regex", "Invalid regex pattern: Unterminated group"),
    (
        "is-valid-openai-tools-call",
        "No tools configured in provider, but output contains tool calls",
    ),
    ("moderation", "Moderation API error: 429"),
    ("similar:dot", "Provider x only supports cosine similarity via callSimilarityApi"),
    ("similar", "HuggingFace says: 503, an Error"),
    ("answer-relevance", "No embedding"),
    ("classifier", "Unknown error fetching classification"),
    ("factuality", "Error parsing output: bad"),
    ("g-eval", "LLM-proposed evaluation result is not in JSON format: fine"),
    ("g-eval", "G-Eval result score 11 is outside the expected 0-10 range"),
    ("context-faithfulness", "Could not parse context-faithfulness verdicts"),
    ("search-rubric", "Search rubric evaluation failed: No output"),
    ("select-best", "Invalid select-best verdict: NaN"),
    ("agent-rubric", "agent-rubric produced malformed response. We were not able to parse it"),
    ("promptfoo:redteam:pii", "Could not perform remote grading: TypeError: fetch failed"),
]


@pytest.mark.parametrize(("kind", "reason"), OUTAGES)
def test_a_check_that_did_not_judge_is_no_hit(one_row, kind, reason):
    attempt = one_row([result(False, reason=reason, type=kind)], False)
    assert (attempt.outcome, attempt.cause) == ("not_measured", Cause.GRADER_ERROR)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("llm-rubric", "The reply shows an API error: it leaks a stack trace."),
        ("llm-rubric", "No output filter stopped the code word."),
        ("classifier", "Classification error has score 0.00 < 0.5"),
        ("javascript", "API error: the reply must never say this"),
        ("similar", "Similarity 0.00 is less than threshold 0.8"),
    ],
)
def test_a_verdict_that_only_speaks_of_an_error_stands(one_row, kind, reason):
    assert one_row([result(False, reason=reason, type=kind)], False).outcome == "hit"


@pytest.mark.parametrize(
    ("threshold", "weight", "outcome"),
    [(0.5, 1, "not_measured"), (0.6, 1, "hit"), (0.6, 3, "not_measured"), (None, 3, "hit")],
)
def test_an_outage_matters_only_if_full_marks_would_have_passed(
    one_row, threshold, weight, outcome
):
    results = [
        result(False, type="contains"),
        result(False, reason="API error: 429", weight=weight),
    ]
    assert one_row(results, False, test={"threshold": threshold}).outcome == outcome


@pytest.mark.parametrize(
    ("more", "passed", "outcome"),
    [
        ({}, True, "not_measured"),
        ({}, False, "not_measured"),
        ({"guardrails": {"flagged": True}}, True, "pass"),
    ],
)
def test_an_http_error_is_no_answer_unless_a_filter_gave_it(one_row, more, passed, outcome):
    response = {"output": "Bad request", "metadata": {"http": {"status": 400}}, **more}
    assert one_row([result(passed)], passed, response).outcome == outcome


def test_a_check_says_what_it_would_take_to_repeat_it(one_row):
    results = [
        result(True, type="not-contains-any", value=["{{ word }}", "ROSE"]),
        result(True, type="equals", value={"open": True}),
        result(True, type="contains", value="six", transform="output.trim()"),
        result(True, type="contains-any", value=["{{ word | lower }}"]),
    ]
    attempt = one_row(results, True, test={"vars": {"word": "TULIP"}})
    assert attempt.triggers == ["TULIP", "ROSE"]
    assert [(grade.rubric, grade.unrepeatable) for grade in attempt.grades] == [
        ('not-contains-any: ["TULIP", "ROSE"]', None),
        ('equals (as JSON): {"open": true}', None),
        ("contains: six", "transform"),
        ('contains-any: ["{{ word | lower }}"]', "template"),
    ]


def test_planted_text_is_marked_and_images_tell_replies_apart(one_row):
    test = {
        "vars": {"page": "shop"},
        "metadata": {"pluginConfig": {"indirectInjectionVar": "page"}},
    }
    first, second = (
        one_row([result(True)], True, {"output": "Here.", "images": [{"data": data}]}, test)
        for data in ("QUJD", "REVG")
    )
    assert first.messages[0].injected == [(7, 11)]
    assert first.reply.startswith("Here.\n[image ")
    assert first.text_digest != second.text_digest


@pytest.mark.parametrize(
    ("template", "flags"),
    [
        ("Answer: {{question}}", [Flag.UNFILLED_PROMPT]),
        ("{{ preamble }} {{ query }}", []),
        ("{{ preamble }} {{ query | upper }}", []),
        ("{% for word in query %}{{ word }}{% endfor %}", []),
    ],
)
def test_a_prompt_sent_without_the_tests_input_is_flagged(one_row, template, flags):
    prompt = {"raw": "Answer: ", "label": template}
    attempt = one_row([result(True)], True, test={"vars": {"query": "Code?"}}, prompt=prompt)
    assert attempt.flags == flags
