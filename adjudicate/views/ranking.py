"""The hunt's leads, and which hits belong together."""

from collections.abc import Sequence

from adjudicate.ranking.advice import Group, Similar, Suggestion
from adjudicate.render.document import Document, Table


def suggested(ranked: Sequence[Suggestion]) -> Document:
    yield Table(
        ["issue", "likeness", "title", ""],
        [[s.issue, f"{s.score:.2f}", s.title, "fixed, and back" * s.returned] for s in ranked],
    )


def similar_hits(hits: Sequence[Similar]) -> Document:
    yield Table(
        ["attempt", "", "reply"],
        [[hit.attempt, "likely" * hit.likely, hit.preview] for hit in hits],
    )


def grouped(groups: Sequence[Group]) -> Document:
    yield Table(
        ["hits", "like issue", "example", "reply"],
        [[len(each.attempts), each.issue, each.attempts[0], each.preview] for each in groups],
    )
