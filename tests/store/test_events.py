import pytest

from adjudicate.errors import UserError
from adjudicate.model import IssueFields, Status, Verdict
from adjudicate.review import issues
from adjudicate.review.labels import comment, earlier_label, give_label
from tests.factories import add_run, make_attempt, make_attempts

FAILURE, OK, UNSURE = Verdict


@pytest.fixture
def attempts(store):
    made = make_attempts(hits=4, passes=2)
    add_run(store, made)
    return made


def new_issue(store, title, *attempts, reviewer="first"):
    ids = [attempt.id for attempt in attempts]
    return issues.create_issue(store, reviewer, IssueFields(title=title), ids)


def test_undo_steps_back_through_relabels_and_deletes_nothing(store, attempts):
    give_label(store, "first", attempts[0], FAILURE)
    give_label(store, "first", attempts[0], OK)
    seen = [store.labels.verdict(attempts[0].id)]
    while store.actions.undo("first"):
        seen.append(store.labels.verdict(attempts[0].id))
    assert seen == [OK, FAILURE, None]
    assert store.connection.value("SELECT count(*) FROM labels") == 2


def test_undo_leaves_other_reviewers_alone(store, attempts):
    give_label(store, "first", attempts[0], FAILURE)
    give_label(store, "second", attempts[1], OK)
    assert store.actions.undo("first").attempt == attempts[0].id
    assert store.labels.verdicts(store.runs.find().snapshot) == {attempts[1].id: OK}


def test_a_conflict_is_unsure_until_settled_and_both_labels_survive(store, attempts):
    give_label(store, "first", attempts[0], FAILURE)
    give_label(store, "second", attempts[0], OK)
    assert store.labels.verdict(attempts[0].id) is UNSURE
    give_label(store, "second", attempts[0], FAILURE, final=True)
    assert store.labels.verdict(attempts[0].id) is FAILURE
    assert [each.label for each in store.labels.on(attempts[0].id)] == [FAILURE, OK, FAILURE]


def test_a_viewer_sees_only_what_they_have_labelled(store, attempts):
    give_label(store, "first", attempts[0], FAILURE)
    give_label(store, "second", attempts[1], OK)
    snapshot = store.runs.find().snapshot
    assert store.labels.verdicts(snapshot, "second") == {attempts[1].id: OK}


def test_a_label_carries_the_rubric_and_an_earlier_comment(store, attempts):
    comment(store, "first", attempts[0].id, "Check the policy")
    give_label(store, "first", attempts[0], OK, blind=True)
    row = dict(store.connection.execute("SELECT * FROM v_labels").fetchone())
    assert (row["note"], row["rubric"], row["blind"]) == ("Check the policy", "No refunds.", 1)


def test_the_same_text_in_another_run_offers_ones_own_label(store, attempts):
    give_label(store, "first", attempts[0], FAILURE)
    twin = make_attempt("other key", messages=attempts[0].messages)
    add_run(store, [twin], name="later")
    assert earlier_label(store, "first", twin).label is FAILURE
    assert earlier_label(store, "second", twin) is None
    assert earlier_label(store, "first", attempts[1]) is None


def test_an_issue_is_confirmed_by_a_label_and_not_by_a_merge(store, attempts):
    issue = new_issue(store, "Refunds", *attempts[:3])
    assert (issue.attempts, issue.unread, issue.confirmed) == (3, 3, False)
    give_label(store, "first", attempts[0], FAILURE)
    issue = store.issues.find("refunds")
    assert (issue.unread, issue.confirmed) == (2, True)


def test_every_change_to_issues_can_be_undone(store, attempts):
    def state():
        return [(i.title, i.status, store.issues.attempts(i.id)) for i in store.issues.all()]

    def find(title):
        return store.issues.find(title)

    fixed = IssueFields(title="Leaks", status=Status.FIXED)
    steps = [
        lambda: new_issue(store, "Refunds", attempts[0], attempts[1]),
        lambda: new_issue(store, "Leak", attempts[2]),
        lambda: issues.edit_issue(store, "first", find("Leak"), fixed),
        lambda: issues.add_attempts(store, "first", find("Leaks"), [attempts[0].id]),
        lambda: issues.remove_attempts(store, "first", [attempts[2].id]),
        lambda: issues.merge_issues(store, "first", find("Leaks"), find("Refunds")),
    ]
    history = []
    for step in steps:
        history.append(state())
        step()
        assert state() != history[-1]
    assert state() == [("Refunds", Status.OPEN, [attempts[1].id, attempts[0].id])]
    for before in reversed(history):
        store.actions.undo("first")
        assert state() == before


def test_undoing_an_issue_keeps_what_someone_else_merged_into_it(store, attempts):
    issue = new_issue(store, "Refunds", attempts[0])
    issues.add_attempts(store, "second", issue, [attempts[1].id])
    store.actions.undo("first")
    assert store.issues.attempts(store.issues.find("Refunds").id) == [attempts[1].id]


def test_a_refused_action_leaves_nothing_to_undo(store, attempts):
    new_issue(store, "Refunds", reviewer="second")
    with pytest.raises(UserError, match="already called"):
        new_issue(store, "REFUNDS", attempts[0])
    assert store.actions.undo("first") is None


def test_the_public_views_keep_their_columns(store):
    def columns(view):
        return " ".join(
            row["name"] for row in store.connection.execute(f"PRAGMA table_info({view})")
        )

    assert columns("v_attempts").startswith(
        "id run source_id outcome cause category target strategy severity payload trial turns "
        "stop_reason flags messages grades metadata label issue"
    )
    assert columns("v_labels").startswith("attempt label reviewer at note rubric blind final route")
    assert columns("v_issues").startswith(
        "id uid title behaviour cause owner severity status created_at attempts failures unread "
        "confirmed"
    )
