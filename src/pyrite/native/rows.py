"""Results as `Row`s."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.collector import collector_paused
from pyrite.model.row import Row, make_rows

if TYPE_CHECKING:
    import pyarrow as pa

_AS_DUCKDB_GIVES = (t.NullType, t.BooleanType, t.NumericType, t.StringType, t.BinaryType, t.DateType)


def can_fetch_directly(schema: t.StructType) -> bool:
    """Whether DuckDB's own Python values are already Spark's, so that Arrow need not even be imported."""
    return all(isinstance(field.dataType, _AS_DUCKDB_GIVES) for field in schema)


def rows_of(batch: pa.RecordBatch, schema: t.StructType) -> list[Row]:
    from pyrite.native.convert.objects import python_values

    with collector_paused():
        columns = [python_values(column, field.dataType) for column, field in zip(batch.columns, schema, strict=False)]
        return make_rows(schema.names, zip(*columns, strict=True) if columns else [()] * batch.num_rows)
