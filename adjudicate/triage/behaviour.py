"""How alike two attempts are in what the target did, whatever it was asked."""

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from adjudicate.model import Attempt, Issue
from adjudicate.text import one_line
from adjudicate.triage.features import Document, Numbers, Vectors, call_terms, terms

PARTS = {"reply": 1.0, "calls": 1.0, "reason": 1.0, "category": 0.2}
_BATCH = 2_000


def behaviour(attempt: Attempt) -> Document:
    grade = attempt.main_grade
    return {
        "reply": terms(attempt.reply),
        "calls": call_terms(attempt),
        "reason": terms((grade and grade.reason) or ""),
        "category": [attempt.category],
    }


def described(issue: Issue) -> Document:
    """What stands for an issue that has no attempts: the words that describe it."""
    words = terms(f"{issue.title} {issue.behaviour}")
    return {"reply": words, "reason": words}


def preview(attempt: Attempt) -> str:
    calls = dict.fromkeys(f"→ {call.name}" for call in attempt.tool_calls[-3:])
    return one_line(" ".join([*calls, attempt.reply])) or "(no reply)"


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
