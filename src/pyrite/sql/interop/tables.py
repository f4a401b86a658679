"""pandas, NumPy and Arrow tables, in and out. Only this module's callers pay for importing those libraries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError
from pyrite.model.semantics import Semantics, time_zone
from pyrite.native import arrow
from pyrite.native.arrow import in_one_piece
from pyrite.native.batches import batch_from
from pyrite.native.convert.arrays import Array, refuse_repeated_fields, to_internal
from pyrite.native.convert.objects import python_values
from pyrite.native.convert.results import CONVERSION_ERRORS
from pyrite.native.types import contains
from pyrite.planner.python.function import SAFE_CASTS
from pyrite.sql.interop.schemas import STRUCT_MODE, USES_ARROW, no_rows_to_infer_from, with_names
from pyrite.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyrite.storage.memory import ArrowRows

if TYPE_CHECKING:
    import pandas as pd

    from pyrite.sql.session import SparkSession

# DuckDB gives each batch to one thread.
_ROWS_PER_BATCH = 1 << 17

Converter = Callable[[Any, t.DataType], Array]


def from_arrow(session: SparkSession, data: Any, kind: t.DataType | None, names: Sequence[str] | None) -> ArrowRows:
    """`data` is an Arrow table or batch, or a NumPy array."""
    if isinstance(data, np.ndarray):
        if data.ndim not in (1, 2):
            raise PySparkValueError("A NumPy array must have 1 or 2 dimensions.", "INVALID_NDARRAY_DIMENSION")
        columns = [pa.array(column.copy()) for column in ([data] if data.ndim == 1 else data.T)]
        data = pa.table(columns, ["value"] if len(columns) == 1 else [f"_{n + 1}" for n in range(len(columns))])
    schema = with_names(_as_schema(kind) or from_arrow_schema(data.schema, prefer_timestamp_ntz=False), names)
    try:
        return _source(session, data.columns, len(data), schema, _arrow_converter(session._semantics))
    except pa.ArrowException as error:
        raise PySparkValueError(
            f"The data does not fit {schema.simpleString()}: {error}", "CANNOT_CONVERT_TYPE"
        ) from None


def from_pandas(
    session: SparkSession, data: pd.DataFrame, kind: t.DataType | None, names: Sequence[str] | None
) -> ArrowRows | None:
    """None where Arrow can't convert it. Spark then takes it row by row."""
    from pyrite.native.convert.frames import from_series

    semantics = session._semantics
    if kind is None and not len(data):
        raise no_rows_to_infer_from()
    if not USES_ARROW.get(semantics.settings):
        return None
    safe, columns = SAFE_CASTS.get(semantics.settings), [column for _, column in data.items()]

    def convert(column: Any, kind: t.DataType) -> Array:
        return from_series(column, kind, semantics.zone, safe)

    try:
        if (schema := _as_schema(kind)) is not None:
            return _source(session, [column.iloc for column in columns], len(data), schema, convert)
        arrays = [pa.array(column, from_pandas=True) for column in columns]
        kinds = [
            t.LONG if pa.types.is_unsigned_integer(a.type) else arrow.spark_type(a.type, t.TIMESTAMP) for a in arrays
        ]
        schema = with_names(t.StructType(list(map(t.StructField, map(str, data.columns), kinds))), names)
        return _source(session, arrays, len(data), schema, _arrow_converter(semantics))
    except CONVERSION_ERRORS as error:
        if isinstance(error, PySparkValueError):
            raise
        return None


def pandas_rows(data: pd.DataFrame, zone: str) -> list[tuple[Any, ...]]:
    import pandas as pd

    def plain(value: Any) -> Any:
        if value is pd.NA or value is pd.NaT:
            return None
        if isinstance(value, pd.Timestamp):
            moment = value.floor("us").to_pydatetime() if value.nanosecond else value.to_pydatetime()
            return moment if moment.tzinfo else moment.replace(tzinfo=local)
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else value

    local = time_zone(zone)
    return [tuple(map(plain, row)) for row in data.itertuples(index=False, name=None)]


def _as_schema(kind: t.DataType | None) -> t.StructType | None:
    return kind if kind is None or isinstance(kind, t.StructType) else t.StructType([t.StructField("value", kind)])


def _arrow_converter(semantics: Semantics) -> Converter:
    return lambda array, kind: to_internal(array, kind, semantics.zone, SAFE_CASTS.get(semantics.settings))


def _source(
    session: SparkSession, columns: Sequence[Any], length: int, schema: t.StructType, convert: Converter
) -> ArrowRows:
    if len(schema) != len(columns):
        message = f"The schema has {len(schema)} fields for {len(columns)} columns."
        raise PySparkValueError(message, "AXIS_LENGTH_MISMATCH")

    def piece(column: Any, field: t.StructField, start: int) -> pa.Array:
        array = convert(column[start : start + _ROWS_PER_BATCH], field.dataType)
        if array.null_count and not field.nullable:
            raise PySparkValueError(f"`{field.name}` is not nullable, but has a NULL.", "FIELD_NOT_NULLABLE_WITH_NAME")
        # A copy, since Arrow shares the memory of a pandas column, which the user may change later.
        return pa.concat_arrays([in_one_piece(array)])

    batches = []
    for start in range(0, max(length, 1), _ROWS_PER_BATCH):
        arrays = [piece(column, field, start) for column, field in zip(columns, schema, strict=True)]
        batches.append(batch_from(arrays, min(length - start, _ROWS_PER_BATCH)))
    partitions = max(1, min(length, session.sparkContext.defaultParallelism))
    return ArrowRows(pa.Table.from_batches(batches), schema, partitions)


def to_external(table: pa.Table, schema: t.StructType) -> pa.Table:
    external = to_arrow_schema(schema, error_on_duplicated_field_names_in_struct=True)
    return pa.Table.from_batches([arrow.relabel(batch, external) for batch in table.to_batches()], external)


def to_pandas(table: pa.Table, schema: t.StructType, semantics: Semantics) -> pd.DataFrame:
    from pyrite.native.convert.frames import object_series, to_frame

    uses_arrow, mode = USES_ARROW.get(semantics.settings), STRUCT_MODE.get(semantics.settings)
    keeps_rows = mode == "row" or (mode == "legacy" and not uses_arrow)

    def is_as_collected(kind: t.DataType) -> bool:
        return keeps_rows if contains(kind, t.StructType) else not uses_arrow and contains(kind, t.ArrayType)

    collected = [n for n, field in enumerate(schema) if is_as_collected(field.dataType)]
    converted = [n for n in range(len(schema)) if n not in collected]
    for n in converted:
        refuse_repeated_fields(schema[n].dataType)
    fields = t.StructType([schema[n] for n in converted])
    frame = to_frame(table.select(converted).columns, len(table), fields, semantics.zone)
    for n in collected:
        frame.insert(n, schema[n].name, object_series(python_values(table[n], schema[n].dataType)), True)
    return frame
