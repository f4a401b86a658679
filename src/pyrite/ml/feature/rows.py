"""Vectors in compressed rows, as the kernels of the transformers build them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core.vector_arrays import VectorArray, dense_vectors, is_smaller_sparse, vectors_of

MAX_SIZE = (1 << 31) - 1


class Entries(NamedTuple):
    """The values of `count` vectors, in the order of their rows and then of their columns."""

    count: int  # type: ignore[assignment]
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, vectors: VectorArray) -> Entries:
        return cls(len(vectors), vectors.rows, vectors.columns, vectors.values)

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> Entries:
        """Those that are not zero."""
        rows, columns = np.divmod(places := np.flatnonzero(matrix != 0), matrix.shape[1])
        return cls(len(matrix), rows, columns, matrix.ravel()[places])

    def where(self, is_kept: np.ndarray) -> Entries:
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept)
        return Entries(self.count, self.rows[kept], self.columns[kept], self.values[kept])

    def nonzero(self) -> Entries:
        return self.where(self.values != 0)

    def as_ones(self) -> Entries:
        return self._replace(values=np.ones(len(self.values)))

    def keys(self) -> np.ndarray:
        """A number for each entry's place."""
        return self.rows.astype(np.int64, copy=False) << 32 | self.columns

    def sorted(self) -> Entries:
        """From entries in any order. It is quick for a few runs that are in order."""
        order = np.argsort(self.keys(), kind="stable")
        return Entries(self.count, self.rows[order], self.columns[order], self.values[order])

    def joined(self, other: Entries) -> Entries:
        """With those of other columns of the same rows."""
        if not (len(self.values) and len(other.values)):
            return self if len(self.values) else other
        return self.chained(other).sorted()

    def chained(self, other: Entries) -> Entries:
        """The same, in no order."""
        return Entries(self.count, *map(np.concatenate, zip(self[1:], other[1:], strict=True)))

    def summed(self) -> Entries:
        """From entries in any order, of which several may be for one place."""
        entries = self.sorted()
        firsts = np.flatnonzero(np.diff(entries.keys(), prepend=-1))
        return Entries(
            self.count, entries.rows[firsts], entries.columns[firsts], np.add.reduceat(entries.values, firsts)
        )

    @classmethod
    def counted(cls, count: int, rows: np.ndarray, columns: np.ndarray) -> Entries:
        """How often each place is named."""
        keys, counts = np.unique(rows.astype(np.int64, copy=False) << 32 | columns, return_counts=True)
        return cls(count, keys >> 32, keys.astype(np.int32), counts.astype(np.float64))

    @property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.rows, np.arange(self.count + 1))

    def vectors(self, size: int | np.ndarray, is_sparse: bool | np.ndarray = True) -> pa.Array:
        return vectors_of(size, self.starts, self.columns, self.values, is_sparse)

    def compact(self, size: int | np.ndarray) -> pa.Array:
        """Each vector in the form that takes less room. No entry may be zero."""
        starts = self.starts
        return vectors_of(size, starts, self.columns, self.values, is_smaller_sparse(np.diff(starts), size))


def compact_vectors(matrix: np.ndarray) -> pa.Array:
    """Each row in the form that takes less room."""
    size, is_nonzero = matrix.shape[1], matrix != 0
    if is_nonzero.all() or not is_smaller_sparse(np.count_nonzero(is_nonzero, axis=1), size).any():
        return dense_vectors(matrix)
    return Entries.of_matrix(matrix).compact(size)


def filled(vectors: VectorArray) -> VectorArray:
    """All in the dense form."""
    return (
        VectorArray(Entries.of(vectors).vectors(vectors.sizes, False), vectors.name)
        if vectors.is_sparse.any()
        else vectors
    )
