"""Grading through `Project`, as a notebook or a worker thread does it."""

import asyncio
import signal

import pytest

from adjudicate.errors import UserError
from tests.factories import add_run, make_attempts
from tests.judge_server import serving, verdict


@pytest.fixture
def graders(store, tmp_path, monkeypatch):
    """The options of each kind of grader. All of them hit everything."""
    add_run(store, make_attempts(hits=1, passes=2))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "shape.toml").write_text("[[check]]\njson_schema = {pattern = 'a'}")
    (tmp_path / "strict.md").write_text("No refunds.")
    with serving(lambda call: verdict("failure")) as server:
        judge = {"endpoint": server.url, "model": "small", "on": "all"}
        yield {
            "checks": {"checks": tmp_path / "shape.toml"},
            "judge": {"rubric": tmp_path / "strict.md", **judge},
            "command": {"command": """sed 's/^{/{"outcome": "hit", /'""", "name": "sed"},
        }


@pytest.mark.parametrize("kind", ["checks", "judge", "command"])
async def test_works_quietly_in_an_event_loop_and_in_a_thread(
    project, graders, kind, capfd, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(signal, "signal", lambda *_: pytest.fail("A signal handler was installed."))
        project.regrade(**graders[kind])
        options = graders[kind] | {"name": "threaded"}
        result = await asyncio.to_thread(project.regrade, **options)
    assert [grader.hits for grader in result.graders] == [3, 3]
    assert capfd.readouterr() == ("", "")


def test_a_plan_that_is_declined_changes_nothing(project, graders):
    plans = []
    result = project.regrade(**graders["judge"], decide="strict", confirm=plans.append)
    assert [(plan.pending, plan.model) for plan in plans] == [(3, "small")]
    assert (result.graders, result.decided_by, result.dry_run) == ([], None, True)


@pytest.mark.parametrize("option", [{"on": "some"}, {"concurrency": 0}, {"param": {"model": "x"}}])
def test_bad_options_are_refused(project, graders, option):
    with pytest.raises(UserError, match=next(iter(option))):
        project.regrade(**graders["judge"] | option)
