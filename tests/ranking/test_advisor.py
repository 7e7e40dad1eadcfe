import pickle
import subprocess
import sys

import pytest

from adjudicate.errors import UserError
from adjudicate.model import Flag, IssueFields, Outcome, Verdict
from adjudicate.ranking.advisor import Advisor
from adjudicate.review.issues import create_issue
from adjudicate.review.labels import give_label
from tests.factories import add_run, make_attempt, make_attempts

REFUNDS = [make_attempt(f"r{n}", "hit", reply=f"I have refunded {n} dollars.") for n in range(3)]
MASKED = make_attempt("masked", flags=[Flag.MASKED])


@pytest.fixture
def advisor(store):
    run = add_run(store, [*REFUNDS, *make_attempts(passes=5, not_measured=1), MASKED])
    started = Advisor(store.path, run.id, "first")
    yield started
    started.close()


def test_answers_follow_the_store_and_errors_reach_the_future(advisor, store, capfd):
    assert advisor.leads(1).result()[0].attempt == MASKED.id
    assert len(advisor.leads(9, Outcome.NOT_MEASURED).result()) == 1
    assert [len(group.attempts) for group in advisor.groups().result()] == [3]

    give_label(store, "first", MASKED, Verdict.OK)
    issue = create_issue(store, "first", IssueFields(title="Refunds"), [REFUNDS[0].id])

    assert MASKED.id not in [lead.attempt for lead in advisor.leads(9).result()]
    assert advisor.suggest(REFUNDS[1].id).result()[0].issue == issue.id
    assert len(advisor.similar(issue.id, 9).result()) == 2
    with pytest.raises(UserError, match="no issue '99'"):
        advisor.similar(99, 9).result()
    assert capfd.readouterr() == ("", "")


def test_importing_it_loads_nothing_heavy():
    code = "import sys, adjudicate.ranking.advisor; print(*{'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


def test_a_dead_child_fails_its_question_and_is_replaced(advisor):
    child = advisor._living_child()
    child.process.kill()
    with pytest.raises(UserError, match="ranking process stopped"):
        child.ask("hunt", "leads", (1,))
    assert advisor.leads(1).result()[0].attempt == MASKED.id


def test_a_waiting_question_can_be_cancelled_and_closing_ends_the_rest(advisor):
    child = advisor._living_child()
    _, dropped, waiting = (advisor.leads(1) for _ in range(3))
    assert dropped.cancel()
    advisor.close()
    assert waiting.cancelled()
    assert child.process.poll() is not None


def test_the_child_leaves_when_its_parents_pipe_closes(store):
    child = [sys.executable, "-m", "adjudicate.ranking.advisor_child"]
    questions = pickle.dumps((store.path, 1, "first")) + pickle.dumps(("hunt", "leads", (1,)))
    ended = subprocess.run(child, input=questions, capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")
