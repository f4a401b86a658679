"""Rows of Python values, as stores' clients give and take them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.batching import batched
from pyrite.model.errors import SparkRuntimeException
from pyrite.native.arrow import arrow_type
from pyrite.native.convert.results import CONVERSION_ERRORS, coerced

_BATCH_ROWS = 10_000


def misfit(field: t.StructField, reason: object) -> SparkRuntimeException:
    message = f"A value of `{field.name}` does not fit its type, {t.sql_name(field.dataType)}: {reason}"
    return SparkRuntimeException(message, "CAST_INVALID_INPUT")


def batches_of(rows: Iterable[Sequence[Any]], schema: t.StructType) -> Iterator[pa.RecordBatch]:
    """External batches. Values are converted as a Python function's results are."""
    for some in batched(rows, _BATCH_ROWS):
        columns = zip(*some, strict=True)
        arrays = [_array(values, field) for values, field in zip(columns, schema, strict=True)]
        yield pa.RecordBatch.from_arrays(arrays, schema.names)


def _array(values: Sequence[Any], field: t.StructField) -> pa.Array:
    try:
        array = coerced(values, field.dataType)
    except CONVERSION_ERRORS as error:
        raise misfit(field, error) from None
    if array.null_count and not field.nullable:
        raise misfit(field, "it is None, and the column is not nullable.")
    return array.view(arrow_type(field.dataType, external=True))
