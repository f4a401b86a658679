"""pandas, NumPy and Arrow tables, in and out. Only this module's callers pay for importing those libraries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError
from pyrite.model.semantics import time_zone
from pyrite.native import arrow
from pyrite.native.rows import python_values
from pyrite.native.types import contains
from pyrite.sql.interop.create import with_names
from pyrite.storage.memory import ArrowRows
from pyrite.storage.source import Source

if TYPE_CHECKING:
    import pandas as pd

    from pyrite.sql.session import SparkSession

_LARGEST_EXACT_DOUBLE = 2**53


def table_source(
    session: SparkSession, data: Any, kind: t.DataType | None, names: Sequence[str] | None
) -> Source | None:
    """None if `data` is not a table."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        labels, columns = data.schema.names, list(data.columns)
    elif isinstance(data, np.ndarray) and data.ndim in (1, 2):
        columns = [pa.array(column) for column in ([data] if data.ndim == 1 else data.T)]
        labels = ["value"] if len(columns) == 1 else [f"_{n + 1}" for n in range(len(columns))]
    elif hasattr(data, "iloc") and data.ndim == 2:
        labels = list(map(str, data.columns))
        columns = [pa.array(data.iloc[:, n], from_pandas=True) for n in range(len(labels))]
    else:
        return None
    if kind is None:
        types = [arrow.spark_type(column.type, t.TIMESTAMP) for column in columns]
        kind = with_names(t.StructType(list(map(t.StructField, labels, types))), names)
    schema = kind if isinstance(kind, t.StructType) else t.StructType([t.StructField("value", kind)])
    if len(schema) != len(columns):
        raise PySparkValueError(
            f"The schema has {len(schema)} fields for {len(columns)} columns.", "AXIS_LENGTH_MISMATCH"
        )
    zone = session._semantics.zone
    arrays = [to_internal(column, field.dataType, zone) for column, field in zip(columns, schema, strict=True)]
    return ArrowRows(
        pa.table(arrays, schema=arrow.arrow_schema(schema)), schema, session.sparkContext.defaultParallelism
    )


def _zone_name(zone: str) -> str:
    """As Arrow spells it."""
    return str(time_zone(zone)).replace("UTC+", "+").replace("UTC-", "-")


def to_internal(column: pa.Array | pa.ChunkedArray, kind: t.DataType, zone: str) -> pa.ChunkedArray:
    """External data as the internal data of `kind`. A timestamp with no zone is in the SparkSession's."""
    if pa.types.is_timestamp(column.type):
        if kind == t.TIMESTAMP and column.type.tz is None:
            column = pc.assume_timezone(column, _zone_name(zone), ambiguous="latest", nonexistent="latest")
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    column = column.cast(arrow.arrow_type(kind.toNullable(), external=True))
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return pa.chunked_array([chunk.view(arrow.arrow_type(kind)) for chunk in chunks], arrow.arrow_type(kind))


def to_external(table: pa.Table, schema: t.StructType) -> pa.Table:
    external = arrow.arrow_schema(schema, external=True)
    return pa.Table.from_batches([arrow.relabel(batch, external) for batch in table.to_batches()], external)


def to_series(column: pa.ChunkedArray, kind: t.DataType, zone: str) -> pd.Series:
    """Internal data as pandas holds it on Spark."""
    import pandas as pd

    if contains(kind, (t.MapType, t.UserDefinedType)):
        return pd.Series(python_values(column, kind), dtype=object)
    external = arrow.arrow_type(kind.toNullable(), external=True)
    column = pa.chunked_array([chunk.view(external) for chunk in column.chunks], external)
    if kind == t.TIMESTAMP:
        column = pc.local_timestamp(column.cast(pa.timestamp("us", _zone_name(zone))))
    keeps_digits = kind == t.LONG and 0 < column.null_count < len(column) and not _fits_double(column)
    return column.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True, integer_object_nulls=keeps_digits)


def _fits_double(column: pa.ChunkedArray) -> bool:
    return all(abs(bound) <= _LARGEST_EXACT_DOUBLE for bound in pc.min_max(column).as_py().values())


def to_pandas(table: pa.Table, schema: t.StructType, zone: str) -> pd.DataFrame:
    import pandas as pd

    series = {n: to_series(table.column(n), field.dataType, zone) for n, field in enumerate(schema)}
    frame = pd.DataFrame(series, index=pd.RangeIndex(table.num_rows), copy=False)
    frame.columns = schema.names
    return frame
