"""The list that `runs` gives. It is apart from `ListedRun`, which needs no statistics loaded."""

from adjudicate.analysis.trend import RunRates, run_rates
from adjudicate.ingest.results import ListedRun
from adjudicate.store import Store


class RatedRun(RunRates, ListedRun):
    """A run with the rates that `trend` gives it."""


def rated_runs(store: Store) -> list[RatedRun]:
    return [RatedRun.of(store, run, **dict(run_rates(store, run))) for run in store.runs.all()]
