"""Distances to centres.

All distances here are squared and Euclidean. The cosine distance is half of that between vectors of length 1.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyrite.ml.core.vector_arrays import Matrix, bad_column, dense
from pyrite.model.errors import IllegalArgumentException

_CELLS_IN_CACHE = 1 << 17
_FEW_CENTERS = 48
# A distance that is this small beside the row's squared length has lost half of its digits in |x|² - 2x·c + |c|².
_CANCELLED = 1e-8


def too_large() -> IllegalArgumentException:
    return IllegalArgumentException("The features have values that are too large to be squared.")


def squared_lengths(x: Matrix) -> np.ndarray:
    return np.einsum("ij,ij->i", x, x) if isinstance(x, np.ndarray) else (x * x).sum(axis=1)


def unit_rows(x: Matrix, name: str) -> Matrix:
    """`name` is the column's, for the error."""
    if not (lengths := np.sqrt(squared_lengths(x))).all():
        raise bad_column(name, "has a vector of zeros, which has no cosine distance")
    return x / lengths[:, None] if isinstance(x, np.ndarray) else (x / lengths[:, None]).tocsr()


def stacked(parts: list[Matrix]) -> Matrix:
    """Sparse if a part is."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    from scipy.sparse import csr_array, vstack

    return vstack(list(map(csr_array, parts)), format="csr")


class Nearest(NamedTuple):
    labels: np.ndarray
    distances: np.ndarray
    runners_up: np.ndarray
    """The distance to the second nearest centre. Empty unless it was asked for."""


class Centers:
    def __init__(self, points: Matrix) -> None:
        self.points = points
        self._lengths = squared_lengths(points)[:, None]
        is_dense = isinstance(points, np.ndarray)
        self._columns = np.multiply(points.T, -2, order="C") if is_dense else (-2 * points.T).tocsr()

    def __len__(self) -> int:
        return len(self._lengths)

    def nearest(self, x: Matrix, lengths: np.ndarray | None = None, runners_up: bool = False) -> Nearest:
        """Of centres that are equally near, the first. `lengths` are the rows' squared ones."""
        lengths = squared_lengths(x) if lengths is None else lengths
        parts = [self._nearest(x[rows], lengths[rows], runners_up) for rows in self._runs(len(lengths))]
        return parts[0] if len(parts) == 1 else Nearest(*map(np.concatenate, zip(*parts, strict=True)))

    def distances(self, x: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of rows, and their distances with a row for each centre."""
        lengths = squared_lengths(x)
        for rows in self._runs(len(lengths)):
            yield rows, self._mended(self._scores(x[rows]) + lengths[rows], x[rows], lengths[rows])

    def _runs(self, count: int) -> Iterator[slice]:
        """Runs of rows whose distances fit in the processor's cache."""
        step = max(_CELLS_IN_CACHE // len(self), 64)
        return (slice(start, start + step) for start in range(0, max(count, 1), step))

    def _scores(self, x: Matrix) -> np.ndarray:
        """Each distance less the row's squared length, with a row for each centre.

        NumPy compares few centres fastest in C's order, and many in Fortran's.
        """
        is_few = isinstance(x, np.ndarray) and len(self) <= _FEW_CENTERS
        scores = self._columns.T @ x.T if is_few else dense(x @ self._columns).T
        scores += self._lengths
        return scores

    def _nearest(self, x: Matrix, lengths: np.ndarray, runners_up: bool) -> Nearest:
        scores, offsets = self._scores(x), lengths
        least = scores.min(axis=0)
        if len(doubtful := np.flatnonzero(least < (_CANCELLED - 1) * lengths)):
            scores[:, doubtful] = self._mended(scores[:, doubtful] + lengths[doubtful], x[doubtful], lengths[doubtful])
            least[doubtful], offsets = scores[:, doubtful].min(axis=0), lengths.copy()
            offsets[doubtful] = 0
        if not np.isfinite((distances := least + offsets).sum()):
            raise too_large()
        labels = _first_where(scores, least)
        if not runners_up:
            return Nearest(labels, distances, np.empty(0))
        scores[labels, np.arange(len(labels))] = np.inf
        return Nearest(labels, distances, scores.min(axis=0) + offsets)

    def _mended(self, distances: np.ndarray, x: Matrix, lengths: np.ndarray) -> np.ndarray:
        """With the small ones computed again, from differences."""
        is_small = distances < 2 * _CANCELLED * lengths
        for label in np.flatnonzero(is_small.any(axis=1)):
            (rows,) = is_small[label].nonzero()
            center = self.points[[label]]
            center = dense(center) if isinstance(x, np.ndarray) else stacked([x[:0], center])[np.zeros_like(rows)]
            distances[label, rows] = squared_lengths(x[rows] - center)
        return distances


def _first_where(distances: np.ndarray, least: np.ndarray) -> np.ndarray:
    if (count := len(distances)) > _FEW_CENTERS:
        return distances.argmin(axis=0).astype(np.int32)
    # Five times as fast as `argmin`, which makes a call for each column.
    countdown = np.arange(count, 0, -1, dtype=np.uint8)[:, None]
    return count - ((distances == least).view(np.uint8) * countdown).max(axis=0).astype(np.int32)
