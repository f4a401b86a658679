"""Functions of columns of vectors."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, bad_column
from pyrite.ml.inference import predict_batch_udf
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow
from pyrite.sql import Column
from pyrite.sql.arguments import ColumnOrName, column_expr
from pyrite.storage.formats.arrays import lists, offsets_of

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]


def vector_to_array(col: ColumnOrName, dtype: str = "float64") -> Column:
    """Each vector, dense or sparse, as an array of all its values."""
    if dtype not in ("float64", "float32"):
        raise IllegalArgumentException(f"`dtype` must be float64 or float32, not {dtype!r}.")
    name = _text(col)

    def as_arrays(array: pa.Array) -> pa.Array:
        if array.null_count or not pa.types.is_struct(array.type):
            raise bad_column(name, "must hold vectors, and no NULL")
        vectors = VectorArray(array, name)
        starts, values = offsets_of(vectors.sizes), vectors.values
        if starts[-1] > len(values):
            values = np.zeros(starts[-1])
            values[starts[vectors.rows] + vectors.columns] = vectors.values
        return lists(starts, as_arrow(values.astype(dtype, copy=False)))

    return computed(as_arrays, t.ArrayType(t.DOUBLE if dtype == "float64" else t.FLOAT, False), col)


def array_to_vector(col: ColumnOrName) -> Column:
    """Each array of numbers as a dense vector."""
    name = _text(col)

    def as_vectors(array: pa.Array) -> pa.Array:
        if array.null_count or array.flatten().null_count:
            raise bad_column(name, "has a NULL")
        vectors = VectorArray(array, name)
        return vectors.with_values(vectors.values)

    return computed(as_vectors, VECTOR, Column(column_expr(col)).cast(t.ArrayType(t.DOUBLE)))


def _text(col: ColumnOrName) -> str:
    return col if isinstance(col, str) else repr(col).removeprefix("Column<'").removesuffix("'>")
