"""Attempts that need no reading."""

from typing import Literal, NamedTuple

from adjudicate.model import Verdict
from adjudicate.store import Store

Source = Literal["labelled", "carried", "ruled"]


class Known(NamedTuple):
    verdict: Verdict
    source: Source


def known(store: Store, snapshot: int) -> dict[str, Known]:
    """By an attempt's own label, else an identical transcript's, else a ruling on its reply.

    An unsure or disputed label leaves it unknown, whatever stands behind that label.
    """
    sources: dict[Source, dict[str, Verdict]] = {
        "ruled": {id_: each.verdict for id_, each in store.rulings.verdicts(snapshot).items()},
        "carried": store.labels.carried(snapshot),
        "labelled": store.labels.verdicts(snapshot),
    }
    found = {
        attempt: Known(verdict, source)
        for source, verdicts in sources.items()
        for attempt, verdict in verdicts.items()
    }
    return {attempt: each for attempt, each in found.items() if each.verdict is not Verdict.UNSURE}
