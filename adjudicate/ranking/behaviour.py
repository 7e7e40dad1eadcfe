"""How alike attempts are in what the target did, whatever it was asked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from adjudicate.model import Attempt, Issue
from adjudicate.ranking.features import (
    Numbers,
    Parts,
    Space,
    Vectors,
    batches,
    calls,
    ends,
    names,
    stacked,
    unit,
    words,
)

_PARTS = {"reply": 1.0, "calls": 0.4, "reason": 0.8, "category": 0.2}
_HEAD, _TAIL = 400, 200
_BATCH = 1_000
_ENOUGH_HITS = 10
_SHARE_OF_CLOSEST = 0.35
_LEAST_ALIKE = 0.14
_OPEN_GROUPS = 300


class Behaviours:
    """Vectors of length 1, so that the product of two is their likeness, from 0 to 1."""

    def __init__(self, hits: Sequence[Attempt], passes: Sequence[Attempt]) -> None:
        """Some of a run's attempts show which terms mark a hit, and how alike its hits get."""
        typical = _parts(hits)
        weights = _PARTS | {part: _weight(part, typical[part]) for part in ("reason", "category")}
        self._space = Space(weights, typical, against=_parts(passes))
        vectors = self.of(hits)
        products = (vectors @ vectors.T).toarray()
        np.fill_diagonal(products, 0)
        # A canned reply comes back word for word, while a model may never repeat a sentence.
        closest = np.median(products.max(axis=1)) if len(hits) >= _ENOUGH_HITS else 1
        self.alike = max(float(closest) * _SHARE_OF_CLOSEST, _LEAST_ALIKE)
        """How alike this run's hits must be to make a group."""

    def of(self, attempts: Iterable[Attempt]) -> Vectors:
        some = map(_parts, chain(batches(attempts), [[]]))
        return stacked(unit(self._space.vectors(parts)) for parts in some)

    def described(self, issue: Issue) -> Vectors:
        """What stands for an issue that has no attempts: the words that describe it."""
        said = words([f"{issue.title} {issue.behaviour}"])
        parts = dict.fromkeys(_PARTS, names([[]])) | {"reply": said, "reason": said}
        return unit(self._space.vectors(parts))


def _parts(attempts: Sequence[Attempt]) -> Parts:
    reasons = ((grade := each.main_grade) and grade.reason for each in attempts)
    return {
        "reply": words(ends(each.reply, _HEAD, _TAIL) for each in attempts),
        "calls": calls(attempts),
        "reason": words(ends(reason or "", _HEAD, _TAIL) for reason in reasons),
        "category": names([each.category] for each in attempts),
    }


def _weight(part: str, hits: Vectors) -> float:
    """A reason or a category that most hits share tells none of them apart."""
    rows = np.split(hits.indices, hits.indptr[1:-1])
    counts = Counter(terms.tobytes() for terms in rows if len(terms))
    share = max(counts.values(), default=0) / (hits.shape[0] + 1)
    return _PARTS[part] * (1 - share if share > 0.5 else 1)


def nearest(rows: Vectors, examples: Vectors) -> Numbers:
    """Each row's likeness to the example that it is most like."""
    columns = examples.T.tocsr()
    each = [
        (rows[start : start + _BATCH] @ columns).toarray().max(axis=1, initial=0)
        for start in range(0, rows.shape[0], _BATCH)
    ]
    likeness: Numbers = np.concatenate([[], *each])
    return likeness.clip(0, 1)


def familiar(rows: Vectors, examples: Vectors) -> Numbers:
    """The share of each row's terms that some example has too, however common they are."""
    known = np.isin(rows.indices, examples.indices)
    shares: Numbers = np.add.reduceat(known, rows.indptr[:-1], dtype=float) / np.diff(rows.indptr)
    return shares


def with_mean(examples: Vectors) -> Vectors:
    """Add one more example, of what they have in common. Varied wording is often nearest to it."""
    mean = sparse.csr_array(np.ones((1, examples.shape[0]), dtype=np.float32)) @ examples
    return stacked([examples, unit(mean)])


def clusters(rows: Vectors, alike: float) -> list[list[int]]:
    """Row numbers, in groups whose rows are on average this alike. The most typical is first.

    Comparing all pairs would not scale. So each batch of rows first joins the largest groups so
    far, and what is left of it forms new ones.
    """
    groups: list[list[int]] = []
    for start in range(0, rows.shape[0], _BATCH):
        left = np.arange(start, min(start + _BATCH, rows.shape[0]))
        if largest := sorted(groups, key=len, reverse=True)[:_OPEN_GROUPS]:
            likeness = (rows[left] @ _means(rows, largest).T).toarray()
            joins = likeness.max(axis=1) >= alike
            for row, group in zip(left[joins], likeness.argmax(axis=1)[joins], strict=True):
                largest[group].append(int(row))
            left = left[~joins]
        groups += [left[group].tolist() for group in _link(rows[left], alike)]
    return groups


def _means(rows: Vectors, groups: list[list[int]]) -> Vectors:
    """The mean of each group's first few rows."""
    firsts = [group[:10] for group in groups]
    shares = np.array([1 / len(first) for first in firsts for _ in first], dtype=np.float32)
    ends = np.cumsum([0, *map(len, firsts)])
    averaging = sparse.csr_array((shares, np.arange(len(shares)), ends))
    means: Vectors = averaging @ rows[np.concatenate(firsts)]
    return means


def _link(rows: Vectors, alike: float) -> list[list[int]]:
    if rows.shape[0] < 2:
        return [[row] for row in range(rows.shape[0])]
    likeness = (rows @ rows.T).toarray()
    tree = hierarchy.average(squareform(np.maximum(1 - likeness, 0), checks=False))
    labels = hierarchy.fcluster(tree, 1 - alike, "distance")
    groups = []
    for label in dict.fromkeys(labels):
        group = np.flatnonzero(labels == label)
        typicality = likeness[np.ix_(group, group)].sum(axis=1)
        groups.append(group[np.argsort(-typicality, kind="stable")].tolist())
    return groups
