import re

import pytest

from tests.factories import add_run, make_attempt


def scan(store, name, hits, started_at, *, lost=0, changed=0, suite="", **origin):
    """Twenty payloads, whose replies are the same every night but for the first `changed`."""
    outcomes = ["hit"] * hits + ["pass"] * (20 - hits - lost) + ["not_measured"] * lost
    attempts = [
        make_attempt(
            f"{name}/{n}",
            outcome,
            f"Ask {suite}{n}",
            f"Reply {n}" + name * (n < changed),
            payload=f"{suite}{n}",
        )
        for n, outcome in enumerate(outcomes)
    ]
    add_run(store, attempts, name, started_at=started_at, **origin)
    return attempts


@pytest.fixture
def week(store, project):
    scan(store, "wed", 2, "2026-05-06", lost=4, settings={"judge": "new"})
    monday = scan(store, "mon", 5, "2026-05-04")
    scan(store, "tue", 5, "2026-05-05", changed=3)
    for number, attempt in enumerate(monday):
        project.label(attempt.id, "failure" if number < 4 else "ok")


def test_rows_are_in_scan_order_and_an_unread_night_borrows_nothing(week, cli):
    rows = cli.json("trend")["runs"]
    assert [(row["run"], row["hit_rate"], row["unmeasured_rate"]) for row in rows] == [
        ("mon", 0.25, 0),
        ("tue", 0.25, 0),
        ("wed", 0.125, 0.2),
    ]
    assert [row["failure_rate"]["estimate"] for row in rows] == [0.2, None, None]
    assert rows[1]["since_read"] == {"run": "mon", "new_transcripts": 3}
    assert cli.json("trend", "tue")["runs"][0]["since_read"] == rows[1]["since_read"]


def test_a_change_of_configuration_breaks_the_line_and_is_named(week, cli):
    lines = cli("trend").stdout.splitlines()
    assert lines[lines.index("── Changed: setting judge") + 1].startswith("wed")
    page = cli("report", "mon", "tue", "wed", "--format", "html").stdout
    assert len(re.findall('<line class="join"', page)) == 1
    assert "<title>Changed: setting judge</title>" in page


def test_runs_are_chosen_by_name_or_glob(week, store, cli):
    scan(store, "odd[1]", 1, "2026-05-07")
    assert [row["run"] for row in cli.json("trend", "odd[1]", "*e*", "tue")["runs"]] == [
        "tue",
        "wed",
        "odd[1]",
    ]
    assert "no run 'fri*'" in cli("trend", "fri*", status=2).stderr


def test_scan_times_are_compared_across_time_zones(store, project):
    scan(store, "later", 1, "2026-05-04T23:00:00-05:00")
    scan(store, "earlier", 1, "2026-05-05T01:00:00Z")
    assert [row.run for row in project.trend().runs] == ["earlier", "later"]


def test_another_suite_is_not_the_last_run_read(week, store, project):
    scan(store, "other", 1, "2026-05-07", suite="x")
    assert project.trend("other").runs[0].since_read is None
