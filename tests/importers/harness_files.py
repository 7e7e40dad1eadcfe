"""Reading a harness's files as the tests of PyRIT, Inspect and AgentDojo do."""

from collections import Counter

from tests.importers import reading


def read_all(*paths, **options):
    """Each run's origin, with its attempts by the file's own id."""
    runs = []
    for run in reading.read_all(*paths, **options):
        by_source = {attempt.source_id: attempt for attempt in run.attempts}
        assert len(by_source) == len(run.attempts)
        runs.append((run.origin, by_source))
    return runs


def read_one(*paths, **options):
    (run,) = read_all(*paths, **options)
    return run


def counts(attempts):
    outcomes = Counter(attempt.outcome for attempt in attempts.values())
    return outcomes["hit"], outcomes["pass"], outcomes["not_measured"]


def said(origin):
    return "\n".join(origin.reconciliation + origin.warnings)


def slots(value):
    """Every (container, key) in a JSON value, for damaging one."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


JUNK = [None, "", "x", -1, 1e308, float("nan"), True, [], {}, [None], {"x": []}, "\ud83d\x00"]
