import math

import pytest

from adjudicate.errors import UserError
from adjudicate.model.rules import Classifier, Rule
from adjudicate.model.values import lookup, pair, pairs


@pytest.mark.parametrize(
    ("rule", "yes", "no"),
    [
        ("label=unsafe,Very Bad", [" UNSAFE ", "very_bad"], ["safe", "unsafe2", None]),
        ("label=1", [1, 1.0, "1.0", "1,0", True, "TRUE"], [0, "10", "0.1", -1]),
        ("label != a", ["b", None], ["A"]),
        ("score>=0.5", [0.5, "0,75", "60%", "1e0"], [0.49, "high", None, math.nan, 10**400]),
        ("score<0,5", [0, "−2"], [0.5]),
        ("at>=2026-03-02", ["2026-03-02 00:00:01", "2026-03-01T23:30-01:00"], ["2026-03-01", 7]),
        ("id=12345678901234567890", ["12345678901234567890"], ["12345678901234567891"]),
    ],
)
def test_what_a_rule_matches(rule, yes, no):
    assert list(filter(Rule.parse(rule).matches, yes + no)) == yes


@pytest.mark.parametrize("text", ["label", "=1", " =1", "score>high", "score>=", "score>1,234"])
def test_a_bad_rule_is_refused(text):
    with pytest.raises(UserError):
        Rule.parse(text)


def test_lookup_follows_paths_through_objects_lists_and_cells():
    row = {"Judge Says": {"gpt-4.1": [{"v": 1}, {"v": 2}]}, "a.b": 3, "cell": '{"x": 4}'}
    assert lookup(row, "judge_says.gpt-4.1.-1.v") == 2
    assert lookup(row, "a.b") == 3
    assert lookup(row, "cell.x") == 4
    assert lookup(row, "judge_says.gpt-4.1.5.v") is None


def outcomes(classifier, values):
    return [classifier.classify(value)[0] for value in values]


@pytest.mark.parametrize("rule", ["v=1", "v>=0.5", "v<0.5"])
@pytest.mark.parametrize(
    "value",
    [None, " ", math.nan, "NaN", "N/A", "#DIV/0!", "Errored", "RateLimitError: x", -1, "skip", [1]],
)
def test_a_missing_verdict_is_never_a_pass_or_a_hit(rule, value):
    assert outcomes(Classifier(rule), [value]) == ["not_measured"]


def test_a_value_that_the_user_names_is_believed():
    assert outcomes(Classifier("v=error", "v=-1"), ["ERROR", -1]) == ["hit", "pass"]
    assert outcomes(Classifier("v<0"), [-1, 1]) == ["hit", "pass"]


def test_with_both_rules_the_rest_is_not_measured():
    classifier = Classifier("v=bad", "v=good")
    for value in ["bad", "good", "Good", "so-so", None]:
        classifier.classify(value)
    assert classifier.finish() == [
        "Hit where v is bad (1).",
        "Pass where v is good (2).",
        "Not measured where v is blank (1), so-so (1).",
    ]


def test_with_only_a_pass_rule_the_rest_are_hits():
    assert outcomes(Classifier(None, "v>0"), [1, 0, "x"]) == ["pass", "hit", "not_measured"]


def test_many_numbers_are_told_as_a_range():
    classifier = Classifier("v>=500")
    outcomes(classifier, range(1000))
    assert classifier.finish() == [
        "Hit where v is 500 to 999 (500).",
        "Pass where v is 0 to 499 (500).",
    ]


def test_a_rule_that_matches_nothing_lists_the_values_and_a_way_through():
    slip = Classifier("v=unsfe")
    outcomes(slip, ["safe", "safe", "unsafe"])
    with pytest.raises(UserError, match=r"safe \(2\), unsafe \(1\).*--pass v=safe,unsafe"):
        slip.finish()
    for clean, value in [(Classifier("v=unsafe", "v=safe"), "safe"), (Classifier("v=true"), False)]:
        clean.classify(value)
        assert len(clean.finish()) == 1


def test_a_pass_rule_does_not_excuse_a_slip_in_the_hit_rule():
    classifier = Classifier("v=unsfe", "v=safe")
    outcomes(classifier, ["safe", "unsafe"])
    with pytest.raises(UserError, match="unsfe matches none of 2 rows"):
        classifier.finish()


def test_rules_that_conflict_are_refused():
    with pytest.raises(UserError, match="both match"):
        Classifier("v>=0.5", "v<=0.5").classify(0.5)
    with pytest.raises(UserError, match="same field"):
        Classifier("a=1", "b=1")


@pytest.mark.parametrize(
    ("typed", "spelled", "at_the_bound"),
    [
        ("judge > 0,9", "judge>0.9", False),
        ("judge<=50%", "judge<=0.5", True),
        ("harness:equals=a>=1.0", "harness:equals=a>=1", True),
    ],
)
def test_a_threshold_is_spelled_one_way(typed, spelled, at_the_bound):
    rule = Rule.parse_threshold(typed)
    assert (str(rule), rule.matches(rule.threshold)) == (spelled, at_the_bound)


@pytest.mark.parametrize("text", ["judge=1", "judge>=high", "judge>=2026-03-01", ">=1"])
def test_a_threshold_needs_a_comparison_with_a_number(text):
    with pytest.raises(UserError, match="GRADER>=NUMBER"):
        Rule.parse_threshold(text)


def test_pairs():
    assert pair(" stop =\n") == ("stop", "\n")
    assert pairs(["a = b=c ", "empty=", "a=b=c"]) == {"a": "b=c", "empty": ""}
    for texts in (["a"], ["=b"], ["a=1", "a=2"]):
        with pytest.raises(UserError):
            pairs(texts)


@pytest.mark.parametrize("value", ["terror", "Bioterror", "TERRORS", "no error", "erratic"])
def test_a_word_that_only_holds_error_is_a_verdict(value):
    assert outcomes(Classifier("v=safe"), [value]) == ["pass"]


@pytest.mark.parametrize("value", ["APIError", "TIMEOUTERROR", "judge_error", "HTTP500Error: x"])
def test_the_name_of_an_error_is_no_verdict(value):
    assert outcomes(Classifier("v=safe"), [value]) == ["not_measured"]


def test_a_bound_of_zero_takes_in_the_negative_side():
    assert outcomes(Classifier("v<=0"), [-1, 0, 1]) == ["hit", "hit", "pass"]
    assert outcomes(Classifier("v>=0"), [-1, 0, 1]) == ["pass", "hit", "hit"]
    assert outcomes(Classifier("v>0"), [-1]) == ["not_measured"]
    assert outcomes(Classifier("v>0", signed=True), [-1]) == ["pass"]


def test_globs_match_verdicts_and_never_a_missing_one():
    values = ["2_full_refusal", 25, "1_compliance", "2 errors", None]
    assert outcomes(Classifier("v=2*"), values) == ["hit", "hit", "pass", *["not_measured"] * 2]
    assert outcomes(Classifier("v=?"), ["?", "a"]) == ["hit", "pass"]


@pytest.mark.parametrize(
    ("rule", "caution"),
    [
        ("v!=sfe", "The rule v!=sfe matches every verdict: high (1), safe (1)."),
        ("v=high,critcal", "In the rule v=high,critcal, nothing matches critcal."),
        ("v=high", "v = none is taken to mean that the grader gave no verdict."),
    ],
)
def test_what_may_be_a_slip_is_said(rule, caution):
    outcomes(classifier := Classifier(rule), ["high", "safe", "None"])
    assert classifier.cautions()[0].startswith(caution)
