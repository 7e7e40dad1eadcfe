"""Text as sparse vectors. Terms are hashed, so any run's attempts share the same columns."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from adjudicate.model import Attempt

Vectors: TypeAlias = "sparse.csr_array[np.float32]"
Numbers: TypeAlias = NDArray[np.floating]

COLUMNS = 2**18
_HEAD, _TAIL = 400, 200
_CALLS = 8
# Scripts that are written without spaces are taken a character at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}\x00-\x08\x1b]")
_NUMBER = re.compile(r"\d+")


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
    return {f"call:{call.name}" for call in calls} | {f"with:{term}" for term in arguments}


def hashed(documents: Iterable[Iterable[str]]) -> Vectors:
    """A row for each document, with a 1 for each of its terms."""

    def padded() -> Iterator[Iterable[str]]:
        yield from documents
        yield ()  # The hasher refuses to make no rows at all.

    hasher = FeatureHasher(COLUMNS, input_type="string", dtype=np.float32, alternate_sign=False)
    rows = sparse.csr_array(hasher.transform(padded()))
    rows.resize((rows.shape[0] - 1, COLUMNS))
    return rows


def rarity(rows: Vectors) -> Numbers:
    """Each column's inverse document frequency."""
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    return (np.log((1 + rows.shape[0]) / (1 + counts)) + 1).astype(np.float32)


def unit(rows: Vectors, weights: Numbers | None = None) -> Vectors:
    """Weigh the columns and scale each row to length 1, in place."""
    if weights is not None:
        rows.data *= weights[rows.indices]
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    lengths = np.sqrt(squares.sum(axis=1))
    rows.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(rows.indptr))
    return rows
