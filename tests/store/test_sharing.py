"""Snapshots share rows, and none may be changed by what happens to another."""

from hypothesis import given, settings
from hypothesis import strategies as st

from adjudicate.store import Store
from tests.factories import add_run, make_attempt, make_attempts

TABLES = ("transcripts", "transcript_keys", "attempts", "memberships")


def sizes(store):
    return [store.connection.value(f"SELECT count(*) FROM {table}") for table in TABLES]


def test_a_file_grown_by_a_row_adds_a_row(store):
    attempts = make_attempts(50, 150)
    add_run(store, attempts)
    add_run(store, [*attempts, make_attempt("new")], "grown")
    assert sizes(store) == [201] * 4


def test_a_transcript_is_stored_once_whatever_its_run_id_or_grade(store):
    same = {"prompt": "Hi", "reply": "Hello"}
    add_run(store, [make_attempt(n, **same) for n in range(5)])
    add_run(store, [make_attempt(n, "hit", **same) for n in range(9, 12)], "other")
    assert sizes(store) == [1, 1, 8, 8]


EDITS = st.tuples(
    st.integers(0, 6),
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["hit", "pass"])), max_size=3),
)


@settings(max_examples=25)
@given(st.lists(st.one_of(EDITS, st.integers(0, 3)), max_size=8))
def test_every_run_stays_as_imported_while_others_come_and_go(tmp_path_factory, steps):
    base = {key: make_attempt(key) for key in range(6)}
    runs = {}
    with Store.open(tmp_path_factory.mktemp("sharing") / "store.db", create=True) as store:
        for number, step in enumerate([(6, []), *steps]):
            if isinstance(step, tuple):
                kept, changes = step
                attempts = dict(list(base.items())[: kept + 1])
                attempts |= {key: make_attempt(key, outcome) for key, outcome in changes}
                run = add_run(store, attempts.values(), f"run-{number}")
                runs[run.id] = list(attempts.values())
            elif runs:
                removed = list(runs)[step % len(runs)]
                store.snapshots.remove_run(removed)
                del runs[removed]
            stored = {run.id: list(store.attempts.each(run.snapshot)) for run in store.runs.all()}
            assert stored == runs
            assert [run.attempts for run in store.runs.all()] == list(map(len, runs.values()))
            assert store.connection.column("PRAGMA foreign_key_check") == []
        for run_id in runs:
            store.snapshots.remove_run(run_id)
        assert sizes(store) == [0] * 4
