"""Matrices whose rows, entries or blocks are in an RDD. A size that is given as 0 is found from the data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import add, itemgetter
from typing import Any, Generic, Self, TypeVar

import numpy as np

from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import dense
from pyrite.ml.stat import spectra
from pyrite.mllib import common
from pyrite.mllib.common import require
from pyrite.mllib.linalg import DenseVector, Matrix, QRDecomposition, SparseVector, Vector, _convert_to_vector
from pyrite.mllib.linalg.grid import Grid, Place, local
from pyrite.mllib.stat import MultivariateStatisticalSummary, Statistics
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame
from pyrite.storagelevel import StorageLevel

__all__ = [
    "BlockMatrix",
    "CoordinateMatrix",
    "DistributedMatrix",
    "IndexedRow",
    "IndexedRowMatrix",
    "MatrixEntry",
    "RowMatrix",
    "SingularValueDecomposition",
]

_U = TypeVar("_U")
_V = TypeVar("_V")


@dataclass(frozen=True)
class SingularValueDecomposition(Generic[_U, _V]):
    U: _U | None
    s: Vector
    V: _V


class IndexedRow:
    def __init__(self, index: int, vector: Any) -> None:
        self.index = int(index)
        self.vector = _convert_to_vector(vector)

    def __repr__(self) -> str:
        return f"IndexedRow({self.index}, {self.vector})"


class MatrixEntry:
    def __init__(self, i: int, j: int, value: float) -> None:
        self.i, self.j, self.value = int(i), int(j), float(value)

    def __repr__(self) -> str:
        return f"MatrixEntry({self.i}, {self.j}, {self.value})"


def _records(given: Any, kind: type) -> RDD[Any]:
    """From an RDD of them or of tuples, or from a DataFrame."""
    rows = given.rdd if isinstance(given, DataFrame) else given
    if not isinstance(rows, RDD):
        raise TypeError(f"A distributed matrix is made from an RDD, not from {type(given).__name__}.")
    return rows.map(lambda row: row if isinstance(row, kind) else kind(*row))


class DistributedMatrix:
    def __init__(self, numRows: int = 0, numCols: int = 0) -> None:
        self._given = int(numRows), int(numCols)

    @property
    def _found(self) -> tuple[int, int]:
        raise NotImplementedError

    def numRows(self) -> int:
        return self._given[0] or self._found[0]

    def numCols(self) -> int:
        return self._given[1] or self._found[1]

    def _extent(self, ends: RDD[tuple[int, int]]) -> tuple[int, int]:
        """The greatest of some ends of rows and columns, which must be within the given size."""
        found = ends.fold((0, 0), lambda a, b: (max(a[0], b[0]), max(a[1], b[1])))
        fits = all(not given or end <= given for given, end in zip(self._given, found, strict=True))
        require(fits, f"The matrix has data for the size {found}, and was given the size {self._given}.")
        return found


def _times(vectors: RDD[Any], matrix: np.ndarray) -> RDD[Vector]:
    return common.over(vectors, lambda x: x @ matrix, len(matrix)).map(DenseVector)


class RowMatrix(DistributedMatrix):
    """Its rows have no numbers. What it computes for its columns must fit in the driver."""

    def __init__(self, rows: RDD[Any] | DataFrame, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(numRows, numCols)
        vectors = rows.rdd.map(itemgetter(0)) if isinstance(rows, DataFrame) else rows
        if not isinstance(vectors, RDD):
            raise TypeError(f"A RowMatrix is made from an RDD of vectors, not from {type(rows).__name__}.")
        self.rows = vectors.map(_convert_to_vector)

    @cached_property
    def _found(self) -> tuple[int, int]:
        require(count := self.rows.count(), "An empty RowMatrix has no size.")
        return count, len(self.rows.first())

    def _training(self) -> Training:
        return Training(common.vectors_frame(self.rows), Columns("features"))

    def computeColumnSummaryStatistics(self) -> MultivariateStatisticalSummary:
        return Statistics.colStats(self.rows)

    def computeCovariance(self) -> Matrix:
        with self._training() as data:
            return local(spectra.covariance(data))

    def computeGramianMatrix(self) -> Matrix:
        """Its transpose times itself."""
        with self._training() as data:
            return local(spectra.gramian(data))

    def computePrincipalComponents(self, k: int) -> Matrix:
        """A column for each."""
        with self._training() as data:
            return local(spectra.principal_components(data, k)[0])

    def columnSimilarities(self, threshold: float = 0.0) -> CoordinateMatrix:
        """The cosines between columns, above the diagonal. They are exact, whatever the `threshold` for sampling."""
        from scipy import sparse

        require(threshold >= 0, f"`threshold` can't be negative, as {threshold} is.")
        with self._training() as data:
            products = data.blocks.sum(lambda block: sparse.csr_array(block.x.T @ block.x))
        norms, upper = np.sqrt(products.diagonal()), sparse.triu(products, 1, "coo")
        parts = upper.row, upper.col, upper.data / (norms[upper.row] * norms[upper.col])
        entries = self.rows.context.parallelize(zip(*[part.tolist() for part in parts], strict=True))
        return CoordinateMatrix(entries, data.size, data.size)

    def tallSkinnyQR(self, computeQ: bool = False) -> QRDecomposition[RowMatrix | None, Matrix]:
        """`Q` is None unless it is asked for and `R` can be inverted."""
        with self._training() as data:
            r = data.blocks.reduce(
                lambda block: np.linalg.qr(dense(block.x), "r"), lambda *rs: np.linalg.qr(np.vstack(rs), "r")
            )
        has_q = computeQ and np.linalg.matrix_rank(r) == data.size
        return QRDecomposition(RowMatrix(_times(self.rows, np.linalg.inv(r))) if has_q else None, local(r))

    def _decomposed(self, owner: Any, k: int, computeU: bool, rCond: float) -> SingularValueDecomposition[Any, Matrix]:
        with self._training() as data:
            vectors, values = spectra.singular(data, k)
        is_kept = (values >= rCond * values[0]) & (values > 0)
        vectors, values = vectors[:, is_kept], values[is_kept]
        left = owner.multiply(local(vectors / values)) if computeU else None
        return SingularValueDecomposition(left, DenseVector(values), local(vectors))

    def computeSVD(
        self, k: int, computeU: bool = False, rCond: float = 1e-9
    ) -> SingularValueDecomposition[RowMatrix, Matrix]:
        """The `k` greatest singular values, without those below `rCond` times the first."""
        return self._decomposed(self, k, computeU, rCond)

    def multiply(self, matrix: Matrix) -> RowMatrix:
        return RowMatrix(_times(self.rows, matrix.toArray()), self._given[0], matrix.numCols)


def _stored_entries(row: IndexedRow) -> Iterator[tuple[int, int, float]]:
    vector = row.vector
    columns = vector.indices.tolist() if isinstance(vector, SparseVector) else range(len(vector))
    return ((row.index, column, value) for column, value in zip(columns, vector.values.tolist(), strict=True))


class IndexedRowMatrix(DistributedMatrix):
    """A row that is left out is all zeros."""

    def __init__(self, rows: RDD[Any] | DataFrame, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(numRows, numCols)
        self.rows = _records(rows, IndexedRow)

    @cached_property
    def _found(self) -> tuple[int, int]:
        return self._extent(self.rows.map(lambda row: (row.index + 1, len(row.vector))))

    def toRowMatrix(self) -> RowMatrix:
        return RowMatrix(self.rows.map(lambda row: row.vector), 0, self._given[1])

    def toCoordinateMatrix(self) -> CoordinateMatrix:
        return CoordinateMatrix(self.rows.flatMap(_stored_entries), self.numRows(), self.numCols())

    def toBlockMatrix(self, rowsPerBlock: int = 1024, colsPerBlock: int = 1024) -> BlockMatrix:
        grid = Grid.of(self.numRows(), self.numCols(), rowsPerBlock, colsPerBlock)
        bands = self.rows.map(lambda row: (row.index // rowsPerBlock, (row.index, row.vector))).groupByKey()
        return BlockMatrix(bands.flatMap(lambda band: grid.of_rows(*band)), rowsPerBlock, colsPerBlock, *grid.size)

    def columnSimilarities(self) -> CoordinateMatrix:
        return self.toRowMatrix().columnSimilarities()

    def computeGramianMatrix(self) -> Matrix:
        return self.toRowMatrix().computeGramianMatrix()

    def computeSVD(
        self, k: int, computeU: bool = False, rCond: float = 1e-9
    ) -> SingularValueDecomposition[IndexedRowMatrix, Matrix]:
        return self.toRowMatrix()._decomposed(self, k, computeU, rCond)

    def multiply(self, matrix: Matrix) -> IndexedRowMatrix:
        factor = matrix.toArray()
        products = self.rows.map(lambda row: (row.index, row.vector.dot(factor)))
        return IndexedRowMatrix(products, self._given[0], matrix.numCols)


class CoordinateMatrix(DistributedMatrix):
    """For a matrix that is mostly zeros."""

    def __init__(self, entries: RDD[Any] | DataFrame, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(numRows, numCols)
        self.entries = _records(entries, MatrixEntry)

    @cached_property
    def _found(self) -> tuple[int, int]:
        return self._extent(self.entries.map(lambda entry: (entry.i + 1, entry.j + 1)))

    def transpose(self) -> CoordinateMatrix:
        return CoordinateMatrix(self.entries.map(lambda entry: (entry.j, entry.i, entry.value)), *self._given[::-1])

    def toIndexedRowMatrix(self) -> IndexedRowMatrix:
        width, rows = self.numCols(), self.entries.map(lambda entry: (entry.i, (entry.j, entry.value))).groupByKey()
        return IndexedRowMatrix(rows.mapValues(lambda pairs: SparseVector(width, list(pairs))), self.numRows(), width)

    def toRowMatrix(self) -> RowMatrix:
        return self.toIndexedRowMatrix().toRowMatrix()

    def toBlockMatrix(self, rowsPerBlock: int = 1024, colsPerBlock: int = 1024) -> BlockMatrix:
        grid = Grid.of(self.numRows(), self.numCols(), rowsPerBlock, colsPerBlock)
        placed = self.entries.map(lambda e: ((e.i // rowsPerBlock, e.j // colsPerBlock), (e.i, e.j, e.value)))
        return BlockMatrix(
            placed.groupByKey().map(lambda x: grid.of_entries(*x)), rowsPerBlock, colsPerBlock, *grid.size
        )


class BlockMatrix(DistributedMatrix):
    """From pairs of a block's row and column in the grid, and a local matrix. A block that is left out is all zeros."""

    def __init__(
        self, blocks: RDD[Any], rowsPerBlock: int, colsPerBlock: int, numRows: int = 0, numCols: int = 0
    ) -> None:
        super().__init__(numRows, numCols)
        if not isinstance(blocks, RDD):
            raise TypeError(f"A BlockMatrix is made from an RDD, not from {type(blocks).__name__}.")
        self.blocks = blocks.map(lambda pair: ((int(pair[0][0]), int(pair[0][1])), pair[1]))
        self.rowsPerBlock, self.colsPerBlock = int(rowsPerBlock), int(colsPerBlock)

    @cached_property
    def _found(self) -> tuple[int, int]:
        height, width = self.rowsPerBlock, self.colsPerBlock
        return self._extent(
            self.blocks.map(lambda x: (x[0][0] * height + x[1].numRows, x[0][1] * width + x[1].numCols))
        )

    @property
    def _grid(self) -> Grid:
        return Grid.of(self.numRows(), self.numCols(), self.rowsPerBlock, self.colsPerBlock)

    @property
    def numRowBlocks(self) -> int:
        return -(-self.numRows() // self.rowsPerBlock)

    @property
    def numColBlocks(self) -> int:
        return -(-self.numCols() // self.colsPerBlock)

    def cache(self) -> Self:
        self.blocks.cache()
        return self

    def persist(self, storageLevel: StorageLevel) -> Self:
        self.blocks.persist(storageLevel)
        return self

    def validate(self) -> None:
        """Raise an error for a block that is there twice, or whose size doesn't fit its place."""
        grid = self._grid
        self.blocks.foreach(lambda pair: grid.array(*pair))
        repeated = self.blocks.mapValues(lambda _: 1).reduceByKey(add).filter(lambda pair: pair[1] > 1).keys().take(1)
        require(not repeated, f"There are several blocks for {repeated}.")

    def _arrays(self) -> RDD[tuple[Place, Any]]:
        grid = self._grid
        return self.blocks.map(lambda pair: (pair[0], grid.array(*pair)))

    def _plus(self, other: BlockMatrix, sign: int) -> BlockMatrix:
        require(self._grid == other._grid, "Both matrices must have the same size, and blocks of the same size.")
        sums = self._arrays().union(other._arrays().mapValues(lambda array: sign * array)).reduceByKey(add)
        return BlockMatrix(sums.mapValues(local), self.rowsPerBlock, self.colsPerBlock, *self._grid.size)

    def add(self, other: BlockMatrix) -> BlockMatrix:
        return self._plus(other, 1)

    def subtract(self, other: BlockMatrix) -> BlockMatrix:
        return self._plus(other, -1)

    def multiply(self, other: BlockMatrix) -> BlockMatrix:
        """The blocks of the result are dense."""
        fits = (self.numCols(), self.colsPerBlock) == (other.numRows(), other.rowsPerBlock)
        require(fits, "The columns of the first matrix and of its blocks must be as many as the rows of the second's.")
        lefts = self._arrays().map(lambda pair: (pair[0][1], (pair[0][0], pair[1])))
        rights = other._arrays().map(lambda pair: (pair[0][0], (pair[0][1], pair[1])))
        products = lefts.join(rights).values().map(lambda x: ((x[0][0], x[1][0]), dense(x[0][1] @ x[1][1])))
        sums = products.reduceByKey(add).mapValues(local)
        return BlockMatrix(sums, self.rowsPerBlock, other.colsPerBlock, self.numRows(), other.numCols())

    def transpose(self) -> BlockMatrix:
        turned = self._arrays().map(lambda pair: (pair[0][::-1], local(pair[1].T)))
        return BlockMatrix(turned, self.colsPerBlock, self.rowsPerBlock, self.numCols(), self.numRows())

    def toLocalMatrix(self) -> Matrix:
        grid = self._grid
        whole = np.zeros(grid.size)
        for place, array in self._arrays().collect():
            (top, left), (height, width) = grid.corner(place), array.shape
            whole[top : top + height, left : left + width] = dense(array)
        return local(whole)

    def toCoordinateMatrix(self) -> CoordinateMatrix:
        grid = self._grid
        return CoordinateMatrix(self._arrays().flatMap(lambda pair: grid.entries(*pair)), *grid.size)

    def toIndexedRowMatrix(self) -> IndexedRowMatrix:
        grid, bands = self._grid, self._arrays().groupBy(lambda pair: pair[0][0])
        return IndexedRowMatrix(bands.flatMap(lambda band: grid.rows(*band)))
