"""The hunt's leads, as a list of attempts."""

from adjudicate.model import Outcome, Run
from adjudicate.ranking.hunt import Hunt
from adjudicate.review.listing import ListedAttempt, list_attempts
from adjudicate.store import Store


class ListedLead(ListedAttempt):
    why: str


def list_leads(store: Store, run: Run, limit: int, outcome: Outcome) -> list[ListedLead]:
    why = {lead.attempt: lead.why for lead in Hunt(store, run.id).leads(limit, outcome)}
    listed = list_attempts(store, store.attempts.many(run.snapshot, why), run.snapshot)
    return [ListedLead(**dict(each), why=why[each.id]) for each in listed]
