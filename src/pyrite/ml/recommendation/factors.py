"""The factors of users or of items, and the best matches between the two."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core.vector_arrays import bad_column, numbers_of
from pyrite.ml.saving.values import storable

_SCORES_AT_A_TIME = 1 << 20
_CANDIDATES_AT_A_TIME = 1 << 14
_GROUP = 16


@storable("als.factors")
class Factors(NamedTuple):
    ids: np.ndarray
    """In rising order."""
    values: np.ndarray
    """A row of floats for each."""


def ids_of(array: pa.Array, name: str) -> np.ndarray:
    """From doubles."""
    numbers = numbers_of(array, name, finite=False)
    with np.errstate(invalid="ignore"):
        ids = numbers.astype(np.int32)
    if (is_other := ids != numbers).any():
        raise bad_column(name, f"has the id {numbers[is_other][0]}. Ids are whole numbers that fit in 32 bits")
    return ids


def best_matches(queries: np.ndarray, candidates: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the positions of the `count` candidates with the largest products, best first, and those."""
    width = min(len(candidates), max(_CANDIDATES_AT_A_TIME, 4 * count))
    step = max(_SCORES_AT_A_TIME // width, 1)
    positions = np.empty((len(queries), count), np.intp)
    scores = np.empty((len(queries), count), candidates.dtype)
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        best = positions[rows, :0], scores[rows, :0]
        for first in range(0, len(candidates), width):
            found, theirs = _contenders(queries[rows], candidates[first : first + width], count)
            best = _largest(np.hstack([best[0], found + first]), np.hstack([best[1], theirs]), count)
        order = np.lexsort((best[0], -best[1]))
        positions[rows], scores[rows] = (np.take_along_axis(each, order, 1) for each in best)
    return positions, scores


def _largest(positions: np.ndarray, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    if scores.shape[1] <= count:
        return positions, scores
    kept = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(positions, kept, 1), np.take_along_axis(scores, kept, 1)


def _contenders(queries: np.ndarray, candidates: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions and scores that include the best. Those lie in the groups with the best maxima, which are cheap."""
    scores, groups = queries @ candidates.T, len(candidates) // _GROUP
    everyone = np.broadcast_to(np.arange(len(candidates)), scores.shape)
    if groups <= 2 * count:
        return everyone, scores
    maxima = scores[:, : groups * _GROUP].reshape(len(queries), _GROUP, groups).max(axis=1)
    best, _ = _largest(everyone[:, :groups], maxima, count)
    positions = np.hstack([best + n * groups for n in range(_GROUP)] + [everyone[:, groups * _GROUP :]])
    return positions, np.take_along_axis(scores, positions, 1)
