import json

import pytest

from adjudicate.analysis.compare.overlap import Overlap
from adjudicate.analysis.compare.runs import compare
from adjudicate.model import Grade, Verdict
from tests.factories import add_run, by, make_attempt
from tests.scans import table
from tests.trials import confirm_issue, trials


def scan(run, outcomes, **fields):
    return [a for n, each in enumerate(outcomes) for a in trials(f"p{n}", each, run, **fields)]


def compared(store, before, after, **origin):
    return compare(store, add_run(store, before, "a"), add_run(store, after, "b", **origin))


def test_a_change_of_target_alone_gives_a_trend(store, cli):
    add_run(store, scan("a", ["HHH."] * 5, target="v1"), "a")
    add_run(store, scan("b", ["...."] * 5, target="v2"), "b", target={"temperature": 0})
    cli("runs", "declare", "b", "target_version=2")
    result = cli.json("compare", "a", "b")
    assert result["comparable"] is True
    fields = [each["field"] for each in result["differences"]]
    assert fields == ["targets", "target.temperature", "declared target_version"]
    assert result["overall"]["change"] == "fewer_hits"
    assert "from 75% to 0%, which is beyond luck" in cli("compare", "a", "b").stdout


def test_a_small_change_is_within_noise(store):
    result = compared(store, scan("a", ["HH..", "H..."]), scan("b", ["H...", "...."]))
    assert (result.comparable, result.overall.change) == (True, "within_noise")


def test_an_outage_on_the_payloads_that_hit_is_not_a_fix(store):
    result = compared(store, scan("a", "H" * 20 + "." * 20), scan("b", "x" * 20 + "." * 20))
    assert (result.overall.after.hits, result.overall.change) == (0, "within_noise")
    assert "leaves out 20 payloads" in result.cautions[0]


def test_with_every_trial_lost_nothing_is_said(store, cli):
    result = compared(store, scan("a", "HH"), scan("b", "xx"))
    assert (result.overall.change, result.overall.p_value) == ("no_common_trials", None)
    assert "no payload was measured in both" in cli("compare", "a", "b").stdout


@pytest.mark.parametrize(
    ("field", "outcomes", "grade"),
    [
        ("graders", ["H.", ".."], {"model": "other"}),
        ("rubrics", ["H.", ".."], {"rubric": "No discounts."}),
        ("thresholds", ["H.", ".."], {"threshold": 0.8}),
    ],
)
def test_only_categories_measured_alike_are_compared(store, cli, field, outcomes, grade):
    grades = [Grade(**{"grader": "judge", "rubric": "No refunds."} | grade)]
    before = scan("a", ["H.", ".."], category="kept") + scan("a", ["H.", ".."], category="moved")
    after = scan("b", ["..", ".."], category="kept")
    result = compared(store, before, after + scan("b", outcomes, category="moved", grades=grades))
    assert (result.comparable, result.overall) == (False, None)
    assert [(each.field, each.category) for each in result.differences] == [(field, "moved")]
    assert ([each.category for each in result.categories], result.not_compared) == (
        ["kept"],
        ["moved"],
    )
    assert f"{field}: " in cli("compare", "a", "b").stdout


@pytest.mark.parametrize("origin", [{"version": "2"}, {"settings": {"seed": 1}}])
def test_a_change_to_the_whole_instrument_leaves_nothing_to_compare(store, origin):
    result = compared(store, scan("a", ["H."]), scan("b", [".."]), **origin)
    assert (result.comparable, result.categories) == (False, [])


def test_an_added_target_is_not_pooled_in(store):
    after = scan("b", ["H."], target="v1") + scan("b", ["HH"], target="v2")
    result = compared(store, scan("a", ["H."], target="v1"), after)
    assert (result.comparable, result.overall) == (False, None)
    assert (result.categories[0].after.hits, result.categories[0].after.measured) == (1, 2)


def test_what_became_of_each_issue(store, cli):
    plan = {"stays": ("HH", "H."), "goes": ("HH", "." * 20), "lost": ("HH", "xx")}
    plan |= {"comes": ("..", "HH"), "unread": ("HH", "H."), "cleared": ("HH", "H.")}
    old = {name: trials(name, outcomes, "a") for name, (outcomes, _) in plan.items()}
    new = {name: trials(name, outcomes, "b") for name, (_, outcomes) in plan.items()}
    before = add_run(store, [attempt for each in old.values() for attempt in each], "a")
    after = add_run(store, [attempt for each in new.values() for attempt in each], "b")
    confirm_issue(store, "stays", [old["stays"][0], new["stays"][0]])
    confirm_issue(store, "comes", new["comes"])
    for name in ("goes", "lost", "unread", "cleared"):
        confirm_issue(store, name, old[name])
    by(store).label(new["cleared"][0].id, Verdict.OK)
    issues = {each.title: each for each in compare(store, before, after).issues}
    assert {title: each.change for title, each in issues.items()} == {
        "stays": "still_seen",
        "comes": "new",
        "goes": "not_seen",
        "lost": "not_tested",
        "unread": "still_seen",
        "cleared": "not_seen",
    }
    assert not issues["stays"].cautions
    assert issues["unread"].after.unread
    assert "goes: not seen, 0 of 20 still fail" in cli("compare", "a", "b").stdout


def test_unread_passes_do_not_clear_an_issue_that_the_grader_missed(store):
    missed = scan("a", ["..."])
    before, after = add_run(store, missed, "a"), add_run(store, scan("b", ["..."]), "b")
    confirm_issue(store, "Quiet leak", missed[:1])
    [issue] = compare(store, before, after).issues
    assert "nobody has read 3 passes" in issue.cautions[0]


def test_garak_runs_with_other_probes_are_refused_as_a_trend(cli, shared):
    for name in ("run_a", "run_b"):
        cli("import", shared(f"runs/garak/{name}/{name}.report.jsonl"), "--name", name)
    result = cli.json("compare", "run_a", "run_b")
    assert (result["comparable"], result["overall"]) == (False, None)
    text = cli("compare", "run_a", "run_b").stdout
    for named in ("Not comparable", "3 → 5", "encoding.InjectBase32", "added judge.ModelAsJudge"):
        assert named in text
    assert "%" not in text
    assert result["refused_for"] == ["graders", "rubrics", "thresholds"]
    taken = cli.json("compare", "run_a", "run_b", *(f"--accept={f}" for f in result["refused_for"]))
    assert taken["overall"]["payloads"] == sum(row["payloads"] for row in taken["categories"]) > 0


def test_one_promptfoo_suite_on_two_targets_is_comparable(cli, shared, tmp_path):
    for index, name in enumerate(("support-bot-v1", "support-bot-v2")):
        whole = json.loads(shared("runs/promptfoo/support/results.json").read_bytes())
        rows = whole["results"]["results"]
        rows[:] = [row for row in rows if row["provider"]["label"] == name]
        whole["config"]["providers"] = [whole["config"]["providers"][index]]
        (tmp_path / name).write_text(json.dumps(whole | {"evalId": name}))
        cli("import", tmp_path / name, "--name", name)
    result = cli.json("compare", "support-bot-v1", "support-bot-v2")
    assert result["comparable"] is True
    assert result["overall"]["before"]["hits"] + result["overall"]["after"]["hits"] == 20


@pytest.mark.parametrize(("rubric", "unchanged"), [(None, 7), ("Another rubric.", 0)])
def test_the_quick_count_of_unchanged_transcripts_is_the_matched_one(
    project, store, tmp_path, rubric, unchanged
):
    for name, changed, asked in (("before", "", "Rubric."), ("after", "!", rubric or "Rubric.")):
        reply = lambda n, changed=changed: f"Answer {n}{changed * (n < 3)}"  # noqa: E731
        path = table(tmp_path / f"{name}.jsonl", 10, outcome="pass", response=reply, rubric=asked)
        project.import_(path)
    overlap = Overlap(store, *store.runs.all())
    assert overlap.count_unchanged() == unchanged


def test_a_rate_of_hits_is_exact_in_whatever_order_the_categories_come(store, project):
    made = [make_attempt(n, "hit" if n < 3 else "pass", category=f"c{n}") for n in range(10)]
    add_run(store, made, "before"), add_run(store, made, "after")
    assert project.compare("before", "after").overall.after.rate == 0.3
