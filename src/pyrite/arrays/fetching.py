"""The whole result of a query as arrays in the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from pyrite.native.arrow import in_one_piece
from pyrite.planner.slicing import run_spilling

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.native.database import Database
    from pyrite.planner.plans import Plan
    from pyrite.sql import DataFrame


def arrays_of(frame: DataFrame) -> list[pa.Array]:
    """Its columns as internal arrays."""
    session = frame.sparkSession
    return fetch(session._optimized(frame._plan), session._database)


def fetch(plan: Plan, database: Database) -> list[pa.Array]:
    """The columns of an optimised plan."""

    def as_table(cursor: Cursor, sql: str) -> pa.Table:
        return cursor.sql(sql).to_arrow_table()

    return whole_columns(run_spilling(plan, database, as_table))[: len(plan.output)]


def whole_columns(table: pa.Table) -> list[pa.Array]:
    return list(map(in_one_piece, table.columns))
