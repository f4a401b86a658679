"""The matrices of `ml.linalg`. They live here since schemas and files name their type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from pyrite.model import types as t
from pyrite.model.numbers import format_float
from pyrite.model.vectors import DENSE, SPARSE, LinalgType, as_numbers, require, rounded

if TYPE_CHECKING:
    import numpy as np

_SHOWN = 16
"""How many entries a matrix's text lists."""


class MatrixUDT(LinalgType):
    """The type of a column of matrices."""

    @classmethod
    def sqlType(cls) -> t.StructType:
        return t.StructType(
            [
                t.StructField("type", t.BYTE, False),
                t.StructField("numRows", t.INT, False),
                t.StructField("numCols", t.INT, False),
                t.StructField("colPtrs", t.ArrayType(t.INT, False)),
                t.StructField("rowIndices", t.ArrayType(t.INT, False)),
                t.StructField("values", t.ArrayType(t.DOUBLE, False)),
                t.StructField("isTransposed", t.BOOLEAN, False),
            ]
        )

    def simpleString(self) -> str:
        return "matrix"

    def serialize(self, obj: Matrix) -> tuple[Any, ...]:
        if not isinstance(obj, DenseMatrix | SparseMatrix):
            raise TypeError(f"A column of matrices can't hold {obj!r}. Use Matrices.dense or Matrices.sparse.")
        rest = obj.values.tolist(), bool(obj.isTransposed)
        if isinstance(obj, SparseMatrix):
            return SPARSE, obj.numRows, obj.numCols, obj.colPtrs.tolist(), obj.rowIndices.tolist(), *rest
        return DENSE, obj.numRows, obj.numCols, None, None, *rest

    def deserialize(self, datum: Any) -> Matrix:
        form, rows, columns, starts, indices, values, is_transposed = datum
        dense, sparse = self._classes()
        if form == SPARSE:
            return sparse(rows, columns, starts, indices, values, is_transposed)
        return dense(rows, columns, values, is_transposed)

    def _classes(self) -> tuple[type[DenseMatrix], type[SparseMatrix]]:
        return DenseMatrix, SparseMatrix

    def _text(self, value: Any) -> str:
        matrix = self.deserialize(value)
        if isinstance(matrix, SparseMatrix):
            entries = [f"({row},{column}) {format_float(x, False)}" for row, column, x in matrix._entries()]
            return "\n".join([f"{matrix.numRows} x {matrix.numCols} CSCMatrix", *entries])
        cells = [[format_float(x, False) for x in row] for row in matrix.toArray().tolist()]
        widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
        return "\n".join("".join(map(str.ljust, row, widths)) for row in cells)


class Matrix:
    """Doubles in rows and columns. They are stored column by column, or row by row if it `isTransposed`."""

    __UDT__: ClassVar[MatrixUDT] = MatrixUDT()

    def __init__(self, numRows: int, numCols: int, isTransposed: int = False) -> None:
        self.numRows = numRows
        self.numCols = numCols
        self.isTransposed = isTransposed

    def toArray(self) -> np.ndarray:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        import numpy as np

        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())

    def __hash__(self) -> int:
        return hash((self.numRows, self.numCols))

    def _check(self, row: int, column: int) -> None:
        if not (0 <= row < self.numRows and 0 <= column < self.numCols):
            raise IndexError(f"A matrix of {self.numRows} by {self.numCols} has no entry ({row}, {column}).")


class DenseMatrix(Matrix):
    def __init__(self, numRows: int, numCols: int, values: Any, isTransposed: int = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values = as_numbers(values, "float64")
        require(len(self.values) == numRows * numCols, f"A matrix of {numRows} by {numCols} needs as many values.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.numRows, self.numCols, self.values.tobytes(), self.isTransposed)

    def toArray(self) -> np.ndarray:
        return self.values.reshape((self.numRows, self.numCols), order="C" if self.isTransposed else "F")

    def toSparse(self) -> SparseMatrix:
        import numpy as np

        by_column = self.toArray().T
        columns, rows = by_column.nonzero()
        starts = np.searchsorted(columns, np.arange(self.numCols + 1))
        return self.__UDT__._classes()[1](self.numRows, self.numCols, starts, rows, by_column[columns, rows])

    def __getitem__(self, indices: tuple[int, int]) -> Any:
        self._check(*indices)
        return self.toArray()[indices]

    def __str__(self) -> str:
        first, *rest = repr(self.toArray()).replace("array", "DenseMatrix").splitlines()
        indent = " " * (len("DenseMatrix") - len("array"))
        return "\n".join([first, *[indent + line for line in rest]])

    def __repr__(self) -> str:
        values = _shortened(list(map(rounded, self.values)))
        return f"DenseMatrix({self.numRows}, {self.numCols}, {values}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """In compressed columns; or, if it `isTransposed`, in compressed rows."""

    def __init__(
        self, numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any, isTransposed: int = False
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs, self.rowIndices = as_numbers(colPtrs, "int32"), as_numbers(rowIndices, "int32")
        self.values = as_numbers(values, "float64")
        wanted = (numRows if isTransposed else numCols) + 1
        if len(self.colPtrs) != wanted:
            raise ValueError(f"colPtrs must have {wanted} entries, not {len(self.colPtrs)}.")
        if len(self.rowIndices) != len(self.values):
            raise ValueError("A sparse matrix needs as many rowIndices as values.")

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.colPtrs.tobytes(), self.rowIndices.tobytes(), self.values.tobytes()
        return type(self), (self.numRows, self.numCols, *arrays, self.isTransposed)

    def _positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each value."""
        import numpy as np

        outer = np.repeat(np.arange(len(self.colPtrs) - 1), np.diff(self.colPtrs))
        return (outer, self.rowIndices) if self.isTransposed else (self.rowIndices, outer)

    def _entries(self) -> list[tuple[int, int, float]]:
        return list(zip(*[part.tolist() for part in (*self._positions(), self.values)], strict=True))

    def toArray(self) -> np.ndarray:
        import numpy as np

        array = np.zeros((self.numRows, self.numCols), order="F")
        array[self._positions()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        return self.__UDT__._classes()[0](self.numRows, self.numCols, self.toArray().ravel("F"))

    def __getitem__(self, indices: tuple[int, int]) -> Any:
        import numpy as np

        self._check(*indices)
        outer, inner = indices if self.isTransposed else indices[::-1]
        listed = slice(*self.colPtrs[outer : outer + 2])
        return np.float64(self.values[listed][self.rowIndices[listed] == inner].sum())

    def __str__(self) -> str:
        entries = [f"({row},{column}) {rounded(value)}" for row, column, value in self._entries()[:_SHOWN]]
        title = f"{self.numRows} X {self.numCols} {'CSR' if self.isTransposed else 'CSC'}Matrix\n"
        return title + "\n".join(entries) + "\n..\n.." * (len(self.values) > _SHOWN)

    def __repr__(self) -> str:
        parts = map(str, self.colPtrs), map(str, self.rowIndices), map(rounded, self.values)
        lists = ", ".join(_shortened(list(part)) for part in parts)
        return f"SparseMatrix({self.numRows}, {self.numCols}, {lists}, {self.isTransposed})"


def _shortened(numbers: list[str]) -> str:
    half = _SHOWN // 2
    return f"[{', '.join(numbers if len(numbers) <= _SHOWN else [*numbers[:half], '...', *numbers[-half:]])}]"


class Matrices:
    """Makes matrices."""

    _TYPE = Matrix.__UDT__

    @classmethod
    def dense(cls, numRows: int, numCols: int, values: Any) -> DenseMatrix:
        """The values go column by column."""
        return cls._TYPE._classes()[0](numRows, numCols, values)

    @classmethod
    def sparse(cls, numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any) -> SparseMatrix:
        return cls._TYPE._classes()[1](numRows, numCols, colPtrs, rowIndices, values)


def matrix_of(array: np.ndarray, by_rows: bool = False) -> DenseMatrix:
    """As a model gives it. In PySpark, `isTransposed` is then 0 or 1."""
    return DenseMatrix(len(array), array.shape[1], array.flatten("C" if by_rows else "F"), int(by_rows))
