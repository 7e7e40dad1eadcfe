"""How alike two attempts are in what the target did, whatever it was asked."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering

from adjudicate.model import Attempt, Issue
from adjudicate.text import one_line
from adjudicate.triage.features import (
    COLUMNS,
    Numbers,
    Vectors,
    call_terms,
    hashed,
    rarity,
    terms,
    unit,
)

_WEIGHTS = (1.0, 1.0, 1.0, 0.4)
"""Of the reply, the tool calls, the grader's reason and the category."""
_BATCH = 2_000
_ROUNDS = 5

Parts = tuple[set[str], ...]


def parts(attempt: Attempt) -> Parts:
    grade = attempt.main_grade
    reason = (grade and grade.reason) or ""
    return terms(attempt.reply), call_terms(attempt), terms(reason), {attempt.category}


def issue_parts(issue: Issue) -> Parts:
    """What stands for an issue that has no attempts: the words that describe it."""
    words = terms(f"{issue.title} {issue.behaviour}")
    return words, set(), words, set()


def preview(attempt: Attempt) -> str:
    calls = dict.fromkeys(f"→ {call.name}" for call in attempt.tool_calls[-3:])
    return one_line(" ".join([*calls, attempt.reply])) or "(no reply)"


class Space:
    """Turns attempts into vectors of length 1, in which rare terms count for more."""

    def __init__(self, typical: Iterable[Attempt]) -> None:
        documents = [parts(attempt) for attempt in typical]
        self._rarity = [
            rarity(hashed(document[part] for document in documents))
            for part in range(len(_WEIGHTS))
        ]

    def vectors(self, documents: Iterable[Parts]) -> Vectors:
        stream = iter(documents)
        batches = [sparse.csr_array((0, len(_WEIGHTS) * COLUMNS), dtype=np.float32)]
        while batch := list(islice(stream, _BATCH)):
            blocks = [
                unit(hashed(part), rare) * weight
                for part, rare, weight in zip(
                    zip(*batch, strict=True), self._rarity, _WEIGHTS, strict=True
                )
            ]
            batches.append(unit(sparse.hstack(blocks, format="csr")))
        return sparse.vstack(batches, format="csr")


def nearest(rows: Vectors, examples: Vectors) -> Numbers:
    """Each row's likeness to the example that it is most like."""
    likeness = np.zeros(rows.shape[0], dtype=np.float32)
    columns = examples.T.tocsr()
    for start in range(0, rows.shape[0] if examples.shape[0] else 0, _BATCH):
        batch = slice(start, start + _BATCH)
        likeness[batch] = (rows[batch] @ columns).toarray().max(axis=1)
    return np.minimum(likeness, 1)


def clusters(rows: Vectors, alike: float) -> list[list[int]]:
    """Row numbers, in groups whose rows are on average this alike. The most typical is first."""
    if rows.shape[0] < 2:
        return [[row] for row in range(rows.shape[0])]
    likeness = (rows @ rows.T).toarray()
    labels = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - alike
    ).fit_predict(np.maximum(1 - likeness, 0))
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return [
        g[np.argsort(-likeness[np.ix_(g, g)].sum(axis=1), kind="stable")].tolist() for g in groups
    ]
