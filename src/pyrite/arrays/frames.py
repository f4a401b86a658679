"""DataFrames of arrays that the driver has, and the whole result of a query as such arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.expressions import Attribute
from pyrite.native.arrow import in_one_piece
from pyrite.native.buffers import as_arrow
from pyrite.planner.plans import Plan, Scan
from pyrite.planner.slicing import run_spilling
from pyrite.storage.memory import ArrowRows

if TYPE_CHECKING:
    from pyrite.native.database import Database
    from pyrite.sql import DataFrame, SparkSession

Values: TypeAlias = np.ndarray | pa.Array
"""A flat NumPy array, or an internal Arrow array."""

# DuckDB's threads share a table by its batches.
_BATCHES, _BATCH_ROWS = 16, (1 << 11, 1 << 16)


def as_array(values: Values) -> pa.Array:
    return as_arrow(values) if isinstance(values, np.ndarray) else values


def table_of(arrays: Sequence[Values]) -> pa.Table:
    whole = pa.Table.from_arrays(list(map(as_array, arrays)), [f"f{n}" for n in range(len(arrays))])
    rows = min(max(len(whole) // _BATCHES, _BATCH_ROWS[0]), _BATCH_ROWS[1])
    return pa.Table.from_batches(whole.to_batches(rows), whole.schema)


def scan_of(rows: pa.Table, columns: Sequence[Attribute]) -> Scan:
    """It copies nothing. The values are cast to the columns' types as they are read."""
    schema = t.StructType([column.field for column in columns])
    source = ArrowRows(rows.rename_columns([f"f{n}" for n in range(len(columns))]), schema, 1)
    return Scan(source, list(columns), tuple(range(len(columns))))


def frame_of(session: SparkSession, schema: str | t.StructType, *arrays: Values) -> DataFrame:
    fields = t.DataType.fromDDL(schema) if isinstance(schema, str) else schema
    assert isinstance(fields, t.StructType)
    return session._frame(scan_of(table_of(arrays), list(map(Attribute.new, fields))))


def arrays_of(frame: DataFrame) -> list[pa.Array]:
    """Its columns as internal arrays."""
    session = frame.sparkSession
    return fetch(session._optimized(frame._plan), session._database)


def fetch(plan: Plan, database: Database) -> list[pa.Array]:
    """The columns of an optimised plan."""
    table = run_spilling(plan, database, lambda cursor, sql: cursor.sql(sql).to_arrow_table())
    return whole_columns(table)[: len(plan.output)]


def whole_columns(table: pa.Table) -> list[pa.Array]:
    return list(map(in_one_piece, table.columns))
