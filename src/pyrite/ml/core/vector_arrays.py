"""Arrow arrays of vectors and of numbers as NumPy's and SciPy's, and back, with no step for each row.

A matrix here has a row for each vector. It is a C-ordered `ndarray` of doubles, or a `scipy.sparse.csr_array`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.arrays.threads import blas_for_batch
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DENSE, SPARSE, DenseVector, SparseVector, Vector, VectorUDT, as_vector
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import as_arrow, bitmap, flags, slots
from pyrite.storage.formats.arrays import offsets_of

Matrix = Any
_Lists = tuple[np.ndarray, np.ndarray]
"""Where each list starts and the last ends, and all their items."""

VECTOR = VectorUDT()
_ARROW = arrow_type(VECTOR)
# Sparse rows are made dense where that is faster, and where they are too few to be worth importing SciPy for.
_LEAST_DENSITY = 0.25
_FEW_CELLS = 1 << 14


def bad_column(name: str, fault: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The column `{name}` {fault}.")


def refuse_nulls(array: pa.Array, name: str) -> None:
    if array.null_count:
        raise bad_column(name, "has a NULL")


def nulls_of(array: pa.Array) -> np.ndarray:
    return flags(array.is_null()) if array.null_count else np.zeros(len(array), bool)


def numbers_of(array: pa.Array, name: str, finite: bool = True) -> np.ndarray:
    """The values of a column of doubles, which may not be NULL."""
    refuse_nulls(array, name)
    numbers = slots(array, np.float64)
    if finite and not np.isfinite(numbers).all():
        raise bad_column(name, "has NaN or an infinite value")
    return numbers


def items_of(lists: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The row of each item of some lists, and the items. A NULL list has none."""
    lengths = np.diff(slots(lists, np.int32, extra=1)) * ~nulls_of(lists) if len(lists) else 0
    return np.repeat(np.arange(len(lists)), lengths), lists.flatten()


def _flattened(lists: pa.Array, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Where each list starts and the last ends, and all their items. A NULL item is NaN."""
    items = lists.flatten()
    starts = slots(lists, np.int32, extra=1)
    if starts[-1] - starts[0] != len(items):  # A NULL list may span items.
        starts = offsets_of(np.diff(starts) * ~nulls_of(lists)).astype(np.int32)
    values = slots(items, dtype) if len(items) else np.empty(0, dtype)
    if items.null_count:
        values = np.where(nulls_of(items), np.nan, values)
    return starts - starts[0], values


class VectorArray:
    """A column of vectors, or of arrays of doubles, in compressed rows. A NULL one has size 0."""

    def __init__(self, array: pa.Array, name: str) -> None:
        """`name` is the column's, for errors."""
        self.name = name
        self._array = array
        self._fields = array.flatten() if pa.types.is_struct(array.type) else None
        self.starts, self.values = _flattened(self._fields[3] if self._fields else array, np.float64)

    def __len__(self) -> int:
        return len(self._array)

    @cached_property
    def is_null(self) -> np.ndarray:
        return nulls_of(self._array)

    @cached_property
    def is_sparse(self) -> np.ndarray:
        if self._fields is None:
            return np.zeros(len(self), bool)
        is_sparse = slots(self._fields[0], np.int8) == SPARSE
        return is_sparse & ~self.is_null if self._array.null_count else is_sparse

    @cached_property
    def counts(self) -> np.ndarray:
        """How many values each row stores."""
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def sizes(self) -> np.ndarray:
        if self._fields is None or not self.is_sparse.any():
            return self.counts
        return np.where(self.is_sparse, slots(self._fields[1], np.int32), self.counts)

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each of `values`."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def columns(self) -> np.ndarray:
        """The position of each of `values` in its vector."""
        listed = _flattened(self._fields[2], np.int32)[1] if self._fields else np.empty(0, np.int32)
        if len(listed) == len(self.values):
            return listed
        columns = np.arange(len(self.values), dtype=np.int32) - np.repeat(self.starts[:-1], self.counts)
        if len(listed):
            columns[np.repeat(self.is_sparse, self.counts)] = listed
        return columns

    def checked_size(self, size: int | None = None) -> int:
        """The size that all rows have, none being NULL."""
        refuse_nulls(self._array, self.name)
        wanted = int(self.sizes[0]) if size is None else size
        if (is_other := self.sizes != wanted).any():
            found = self.sizes[is_other][0]
            raise bad_column(self.name, f"has a vector of size {found}, where the size must be {wanted}")
        return wanted

    def check_numbers(self, infinite: bool = False) -> None:
        """Refuse NaN, and unless they may be `infinite`, those values too."""
        with np.errstate(all="ignore"):
            if np.isfinite(self.values.sum()):
                return
        if np.isnan(self.values).any() or not (infinite or np.isfinite(self.values).all()):
            raise bad_column(self.name, "has a vector with NaN or an infinite value")

    def matrix(self, size: int | None = None) -> Matrix:
        """Dense or sparse, whichever is better to compute with. All rows must have one size."""
        size = self.checked_size(size)
        is_dense = len(self.values) >= _LEAST_DENSITY * len(self) * size or len(self) * size <= _FEW_CELLS
        return self._dense(size) if is_dense else self._sparse(size)

    def times(self, factors: np.ndarray) -> np.ndarray:
        """For a batch of a kernel: its product with a matrix."""
        with blas_for_batch(len(self)):
            return self.matrix(len(factors)) @ factors

    def dense(self, size: int | None = None) -> np.ndarray:
        return self._dense(self.checked_size(size))

    def sparse(self, size: int | None = None) -> Matrix:
        return self._sparse(self.checked_size(size))

    def _dense(self, size: int) -> np.ndarray:
        if len(self.values) == len(self) * size:
            return self.values.reshape(len(self), size)
        matrix = np.zeros((len(self), size))
        matrix[self.rows, self.columns] = self.values
        return matrix

    def _sparse(self, size: int) -> Matrix:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.starts), (len(self), size))

    def with_values(self, values: np.ndarray) -> pa.Array:
        """Vectors of the same sizes and forms, with other stored values."""
        if not self.is_sparse.any():
            return _dense_vectors(self.starts, values, self.is_null if self._array.null_count else None)
        return vectors_of(self.sizes, self.starts, self.columns, values, self.is_sparse, self.is_null)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def nonzeros(x: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and value of all that is not 0."""
    if isinstance(x, np.ndarray):
        rows, columns = x.nonzero()
        return rows, columns, x[x != 0]
    is_kept = x.data != 0
    return np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))[is_kept], x.indices[is_kept], x.data[is_kept]


def row_matrix(vector: Any, size: int | None = None) -> Matrix:
    """A matrix of one row, from a vector that a user has passed."""
    vector = as_vector(vector)
    if size not in (None, len(vector)):
        raise IllegalArgumentException(f"The vector has size {len(vector)}, where the size must be {size}.")
    if not isinstance(vector, SparseVector) or len(vector) <= _FEW_CELLS:
        return vector.toArray()[None, :]
    from scipy.sparse import csr_array

    return csr_array((vector.values, vector.indices, [0, len(vector.values)]), (1, len(vector)))


def _bits(is_valid: np.ndarray | None) -> pa.Buffer | None:
    return None if is_valid is None else bitmap(is_valid)


def _lists(field: int, starts: np.ndarray, items: np.ndarray, is_valid: np.ndarray | None = None) -> pa.Array:
    buffers = [_bits(is_valid), pa.py_buffer(np.ascontiguousarray(starts, np.int32))]
    return pa.Array.from_buffers(_ARROW[field].type, len(starts) - 1, buffers, children=[as_arrow(items)])


def _structs(fields: list[pa.Array], is_null: np.ndarray | None) -> pa.Array:
    return pa.Array.from_buffers(
        _ARROW, len(fields[0]), [_bits(None if is_null is None else ~is_null)], children=fields
    )


def _dense_vectors(starts: np.ndarray, values: np.ndarray, is_null: np.ndarray | None) -> pa.Array:
    count = len(starts) - 1
    forms, absent = as_arrow(np.full(count, DENSE, np.int8)), [pa.nulls(count, _ARROW[n].type) for n in (1, 2)]
    return _structs([forms, *absent, _lists(3, starts, values.astype(np.float64, copy=False))], is_null)


def dense_vectors(matrix: np.ndarray, is_null: np.ndarray | None = None) -> pa.Array:
    return _dense_vectors(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel(), is_null)


def vectors_of(
    sizes: int | np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    is_sparse: bool | np.ndarray = True,
    is_null: np.ndarray | None = None,
) -> pa.Array:
    """From compressed rows, whose columns rise. A row that is not to be sparse is filled with zeros."""
    count, counts = len(starts) - 1, np.diff(starts)
    sizes, is_sparse = np.broadcast_to(sizes, count).astype(np.int32), np.broadcast_to(is_sparse, count)
    listed_starts, listed = starts, columns
    if not is_sparse.all():
        is_listed = np.repeat(is_sparse, counts)
        listed_starts, listed = offsets_of(counts * is_sparse), columns[is_listed]
        ranks = np.arange(len(values)) - np.repeat(starts[:-1], counts)
        starts = offsets_of(np.where(is_sparse, counts, sizes))
        filled = np.zeros(starts[-1])
        filled[np.repeat(starts[:-1], counts) + np.where(is_listed, ranks, columns)] = values
        values = filled
    return _mixed_vectors(is_sparse, sizes, (listed_starts, listed), (starts, values), is_null)


def _mixed_vectors(
    is_sparse: np.ndarray, sizes: np.ndarray, indices: _Lists, values: _Lists, is_null: np.ndarray | None
) -> pa.Array:
    fields = [
        as_arrow(np.where(is_sparse, SPARSE, DENSE).astype(np.int8)),
        pa.Array.from_buffers(pa.int32(), len(sizes), [_bits(is_sparse), pa.py_buffer(sizes)]),
        _lists(2, indices[0], indices[1].astype(np.int32, copy=False), is_sparse),
        _lists(3, values[0], values[1].astype(np.float64, copy=False)),
    ]
    return _structs(fields, is_null)


def array_from(given: Iterable[Any]) -> pa.Array:
    """Of one vector or more that users have passed, each in the form that it has."""
    vectors = list(map(as_vector, given))
    values = [vector.values for vector in vectors]
    if any(each.ndim != 1 for each in values):
        raise IllegalArgumentException("A vector must have one dimension, and one has more.")
    is_sparse = np.array([isinstance(vector, SparseVector) for vector in vectors])
    counts, sizes = np.array(list(map(len, values))), np.array(list(map(len, vectors)), np.int32)
    listed = [vector.indices for vector in vectors if isinstance(vector, SparseVector)] or [np.empty(0, np.int32)]
    listing = offsets_of(counts * is_sparse), np.concatenate(listed)
    return _mixed_vectors(is_sparse, sizes, listing, (offsets_of(counts), np.concatenate(values)), None)


def is_smaller_sparse(nonzeros: Any, size: Any) -> Any:
    """Spark's rule for the form of a vector that it builds."""
    return 1.5 * nonzeros + 2 < size


def compact(values: np.ndarray) -> Vector:
    """In the form that takes less room."""
    (listed,) = values.nonzero()
    is_sparse = is_smaller_sparse(len(listed), len(values))
    return SparseVector(len(values), listed, values[listed]) if is_sparse else DenseVector(values.copy())
