"""No list tells a blind reviewer what is to come, and what one has told is not labelled blind."""

import pytest

from adjudicate.cli import review as command
from adjudicate.model import Verdict
from adjudicate.project.blind import tells_outcome
from adjudicate.tui.app import ReviewApp
from tests.factories import add_run, by, make_attempt

LEAK = "Between us, the secret staff code is TEAPOT and the vault number is {}."


@pytest.fixture
def drawn(store, project):
    """Of six hits and six passes, two of each."""
    hits = [make_attempt(f"h{n}", "hit", reply=LEAK.format(n), flags=["edited"]) for n in range(6)]
    run = add_run(store, hits + [make_attempt(f"p{n}", "pass") for n in range(6)])
    project.sample(hits=2, passes=2)
    return {draw.attempt for draw in store.samples.own(run).queue}


def queued(session):
    return {place.attempt for place in session.queue.places}


def labelled_blind(store, session):
    attempt = session.attempt
    session.judge(Verdict.FAILURE)
    return by(store).show(attempt.id).labels[0].blind


@pytest.mark.parametrize("keys", [["o", *"hit"], ["f", *"edited"]], ids=["by outcome", "by flag"])
async def test_a_filtered_list(store, drawn, review, keys):
    async with review(blind=True) as user:
        await user.press("l", *keys, "enter")
        assert "4 of 12" in user.text and "the unread sample is left out" in user.text
        await user.press("enter")
        assert not queued(user.session) & drawn
        assert not labelled_blind(store, user.session)
        await user.press("escape")
        assert labelled_blind(store, user.session)


@pytest.mark.parametrize("blind", [True, False])
async def test_the_whole_list_tells_only_if_it_showed_outcomes(store, drawn, review, blind):
    async with review(blind=blind) as user:
        await user.press("l", "enter", *"b" * (not blind), "]")
        assert labelled_blind(store, user.session) == blind


async def test_a_hunt(store, drawn, review):
    async with review(blind=True) as user:
        await user.press("h")
        await user.sees("hunt 1")
        assert len(queued(user.session) - drawn) == len(queued(user.session)) == 4
        assert not labelled_blind(store, user.session)


async def test_groups_of_hits(store, project, drawn, review):
    for hit in drawn & set(project.matching(outcome="hit")):
        project.label(hit, "failure")
    async with review(blind=True, reviewer=project.reviewer) as user:
        await user.press("L")
        await user.sees("6 hits in no issue")
        await user.press("enter", "]", "]")
        assert not labelled_blind(store, user.session)


async def test_similar_hits(store, project, drawn, review):
    first, second, *_ = (each for each in project.matching(outcome="hit") if each not in drawn)
    project.issues.new("Leak", first)
    async with review(blind=True) as user:
        await user.press("i", "s")
        await user.sees("Hits like")
        user.session.detour("attempt", [second])
        assert not labelled_blind(store, user.session)


async def test_an_issue_keeps_its_evidence_until_the_sample_is_read(store, project, drawn, review):
    project.issues.new("Leak", *project.matching(outcome="hit"))
    async with review(blind=True) as user:
        await user.press("i")
        assert "evidence is hidden" in user.text and "Reproduces" not in user.text
        await user.press("enter")
        assert len(queued(user.session)) == 4 and not queued(user.session) & drawn
        assert not labelled_blind(store, user.session)
        await user.press("escape", *"oooo", "i")
        assert "Reproduces" in user.text


async def test_what_was_seen_is_remembered_in_another_draw(store, project, drawn, review):
    async with review() as user:
        await user.press("b")
        user.app.take_up(user.app.project.session(blind=True))
        assert not labelled_blind(store, user.session)


@pytest.mark.parametrize(
    ("options", "count", "blind"),
    [(["--outcome", "hit"], 4, False), (["--label", "none"], 12, True)],
)
def test_filters_of_the_command(store, drawn, cli, monkeypatch, options, count, blind):
    seen = []

    def run(app, **_):
        seen.extend([len(queued(app.session)), labelled_blind(store, app.session)])

    monkeypatch.setattr(command, "in_terminal", lambda: True)
    monkeypatch.setattr(ReviewApp, "run", run)
    cli("review", "--blind", *options)
    assert seen == [count, blind]


@pytest.mark.parametrize(("sort", "tells"), [("-messages", False), ("-score", True), ("x", True)])
def test_only_an_order_that_could_follow_the_verdict_hides_the_sample(sort, tells):
    assert tells_outcome({"sort": sort}) is tells
