"""The blocks of a BlockMatrix, as NumPy's or SciPy's arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.vector_arrays import dense
from pyrite.mllib.common import require, stacked
from pyrite.mllib.linalg import DenseMatrix, DenseVector, Matrix, SparseMatrix, SparseVector, Vector

Place = tuple[int, int]

# Spark makes a block or a row sparse if at most this share of it is filled.
_SPARSE_SHARE = 0.1


def local(array: Any) -> Matrix:
    """Dense for a dense array, and sparse for a sparse one."""
    height, width = array.shape
    if isinstance(array, np.ndarray):
        return DenseMatrix(height, width, array.flatten("F"))
    columns = array.tocsc().sorted_indices()
    return SparseMatrix(height, width, columns.indptr, columns.indices, columns.data)


class Grid(NamedTuple):
    size: tuple[int, int]
    height: int
    width: int
    """Of a block that is not at the edge."""

    @classmethod
    def of(cls, rows: int, columns: int, height: int, width: int) -> Grid:
        require(height > 0 and width > 0, f"A block can't have the size {height} by {width}.")
        return cls((rows, columns), height, width)

    def corner(self, place: Place) -> tuple[int, int]:
        return place[0] * self.height, place[1] * self.width

    def shape(self, place: Place) -> tuple[int, int]:
        top, left = self.corner(place)
        require(0 <= top < self.size[0] and 0 <= left < self.size[1], f"The block {place} is outside the matrix.")
        return min(self.height, self.size[0] - top), min(self.width, self.size[1] - left)

    def array(self, place: Place, block: Matrix) -> Any:
        """A block that is too small for its place is padded with zeros."""
        from scipy import sparse

        shape, given = self.shape(place), (block.numRows, block.numCols)
        require(given[0] <= shape[0] and given[1] <= shape[1], f"The block {place} has the size {given}, not {shape}.")
        if isinstance(block, SparseMatrix):
            return sparse.csr_array((block.values, block._positions()), shape)
        return (
            block.toArray() if given == shape else np.pad(block.toArray(), [(0, n) for n in np.subtract(shape, given)])
        )

    def of_entries(self, place: Place, entries: Iterable[tuple[int, int, float]]) -> tuple[Place, Matrix]:
        from scipy import sparse

        (rows, columns, values), (top, left) = map(np.array, zip(*entries, strict=True)), self.corner(place)
        array = sparse.csc_array((values, (rows - top, columns - left)), self.shape(place))
        array.eliminate_zeros()
        return place, local(array)

    def of_rows(self, band: int, rows: Iterable[tuple[int, Vector]]) -> Iterator[tuple[Place, Matrix]]:
        """The blocks of one row of the grid."""
        from scipy import sparse

        indices, vectors = zip(*rows, strict=True)
        placing = np.ones(len(indices)), (np.array(indices) - band * self.height, np.arange(len(indices)))
        whole = sparse.csr_array(placing, (self.shape((band, 0))[0], len(indices))) @ stacked(vectors, self.size[1])
        by_columns = sparse.csc_array(whole)
        for column, left in enumerate(range(0, self.size[1], self.width)):
            part = by_columns[:, left : left + self.width]
            if part.nnz or not all(isinstance(vector, SparseVector) for vector in vectors):
                yield (band, column), local(dense(part) if part.nnz > _SPARSE_SHARE * np.prod(part.shape) else part)

    def entries(self, place: Place, array: Any) -> Iterator[tuple[int, int, float]]:
        """Those that are not zero."""
        from scipy import sparse

        (rows, columns, values), (top, left) = sparse.find(array), self.corner(place)
        return zip(
            (rows.astype(int) + top).tolist(), (columns.astype(int) + left).tolist(), values.tolist(), strict=True
        )

    def rows(self, band: int, blocks: Iterable[tuple[Place, Any]]) -> Iterator[tuple[int, Vector]]:
        """Those of one row of the grid."""
        from scipy import sparse

        parts = [(sparse.coo_array(array), self.corner(place)[1]) for place, array in blocks]
        values, rows, columns = map(
            np.concatenate, zip(*[(x.data, x.row, x.col + left) for x, left in parts], strict=True)
        )
        whole = sparse.csr_array((values, (rows, columns)), (self.shape((band, 0))[0], self.size[1]))
        # A dense block counts as filled.
        of_dense = sum(array.shape[1] for _, array in blocks if isinstance(array, np.ndarray))
        for n, (start, end) in enumerate(pairwise(whole.indptr)):
            vector = SparseVector(self.size[1], whole.indices[start:end], whole.data[start:end])
            is_dense = max(of_dense, end - start) > _SPARSE_SHARE * self.size[1]
            yield band * self.height + n, DenseVector(vector.toArray()) if is_dense else vector
