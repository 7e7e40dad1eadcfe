"""Text as sparse vectors. Terms are hashed, so attempts from any run share the same columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from adjudicate.model import Attempt, Run
from adjudicate.store import Store
from adjudicate.store.search import Filter

Vectors: TypeAlias = "sparse.csr_array[np.float32]"
Numbers: TypeAlias = NDArray[np.floating]
Document: TypeAlias = Mapping[str, Collection[str]]
"""The terms in each part of an attempt."""
T = TypeVar("T")

_BATCH = 1_000
_COLUMNS = 2**18
_HEAD, _TAIL = 400, 200
_CALLS = 8
_SEEN_ONCE = 0.4
# Scripts that are written without spaces are taken a character at a time, as are symbols.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\s_.,'’]")
_NUMBER = re.compile(r"\d+")
_HASHER = FeatureHasher(_COLUMNS, input_type="string", dtype=np.float32, alternate_sign=False)


def terms(text: str) -> set[str]:
    """The words and word pairs at both ends of a text. One number counts as any other."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    words = _WORD.findall(_NUMBER.sub("0", text.lower()))
    return {*words, *map(" ".join, pairwise(words))}


def call_terms(attempt: Attempt) -> set[str]:
    """The last tools that the target called, and with what."""
    calls = attempt.tool_calls[-_CALLS:]
    arguments = terms(" ".join(call.arguments[:100] for call in calls))
    return {f"{call.name}()" for call in calls} | arguments


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """At most this many of the items, evenly spaced from the first."""
    if len(items) <= most:
        return items
    return [items[step * len(items) // most] for step in range(most)]


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, _BATCH)):
        yield batch


def some_ids(store: Store, run: Run, wanted: Filter, most: int) -> list[str]:
    """Attempts from all through a run, where reading every one would take too long."""
    search = store.search
    return search.ids(spread(search.rows(run.snapshot, wanted), most))


class Space:
    """Turns documents into vectors. Within a part, terms that are rare count for more."""

    def __init__(
        self,
        weights: Mapping[str, float],
        typical: Iterable[Document],
        against: Iterable[Document] = (),
    ) -> None:
        """A part's weight is what it adds to the product of two documents that agree in it.

        A term counts for less, the more it belongs to the documents in `against`.
        """
        self._weights = weights
        own, others = list(typical), list(against)
        self._worth = {part: _worth(_hashed(own, part), _hashed(others, part)) for part in weights}
        self.width = len(weights) * _COLUMNS

    def vectors(self, documents: Iterable[Document]) -> Vectors:
        stack = [_no_rows(self.width)]
        for batch in batches(documents):
            blocks = []
            for part, weight in self._weights.items():
                block = _hashed(batch, part)
                block.data *= self._worth[part][block.indices]
                blocks.append(unit(block) * weight**0.5)
            stack.append(sparse.hstack(blocks, format="csr"))
        return stacked(stack)

    def by_part(self, vector: Vectors, coefficients: Numbers) -> dict[str, float]:
        """What each part adds to the product of one vector with the coefficients."""
        products = vector.data * coefficients[vector.indices]
        sums = np.bincount(vector.indices // _COLUMNS, products, len(self._weights))
        return dict(zip(self._weights, sums, strict=True))


def unit(rows: Vectors) -> Vectors:
    """Scale each row to length 1, in place."""
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    rows.data /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(rows.indptr))
    return rows


def stacked(blocks: Sequence[Vectors]) -> Vectors:
    rows: Vectors = sparse.vstack(blocks, format="csr")
    return rows


def _no_rows(width: int) -> Vectors:
    return sparse.csr_array(np.empty((0, width), dtype=np.float32))


def _hashed(documents: Sequence[Document], part: str) -> Vectors:
    if not documents:
        return _no_rows(_COLUMNS)
    return sparse.csr_array(_HASHER.transform(document.get(part, ()) for document in documents))


def _worth(own: Vectors, others: Vectors) -> Numbers:
    """Each term's inverse document frequency, less if it is a one-off or common in `others`."""
    counts = np.bincount(own.indices, minlength=_COLUMNS)
    share = (counts + 1) / (own.shape[0] + 1)
    other_share = np.bincount(others.indices, minlength=_COLUMNS) / (others.shape[0] + 1)
    worth: Numbers = (1 - np.log(share)) * share / (share + other_share)
    worth[counts <= 1] *= _SEEN_ONCE
    return worth.astype(np.float32)
