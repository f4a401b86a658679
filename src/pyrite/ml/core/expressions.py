"""Expressions in DuckDB's SQL for what needs no Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.vectors import DENSE
from pyrite.native.sql import fail, quote
from pyrite.native.types import field_of
from pyrite.planner import syntax as s
from pyrite.planner.functions.registry import Function, Kind
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f


def lowered(
    sql: Callable[..., str], returns: t.DataType, *columns: Column, nullable: bool | None = None, payload: Any = None
) -> Column:
    """`sql` is given the SQL of each column, and may use it as often as it likes.

    Unless `nullable` says otherwise, the result may be NULL if a column may.
    """
    details = {"duckdb": lambda _, *args: sql(*args), "nullable": nullable, "payload": payload}
    entry = Function("UDF", Kind.SCALAR, lambda args, _: args, returns, **details)
    return Column(s.call(entry, *[column._expr for column in columns]))


def refusal(name: str, fault: str, value: str = "''", advice: str = "") -> str:
    """SQL that raises what `bad_column` gives. The SQL `value` is shown after the `fault`."""
    shown = f"coalesce(CAST({value} AS VARCHAR), 'NULL')"
    return fail(
        "@IllegalArgumentException",
        quote(f"The column `{name}` {fault}"),
        shown,
        quote(f". {advice}." if advice else "."),
    )


def present(column: Column, name: str, kind: t.DataType) -> Column:
    """The column, which may have no NULL."""
    return lowered(lambda value: f"coalesce({value}, {refusal(name, 'has a NULL')})", kind, column)


def packed(columns: Sequence[Column], kind: t.DataType) -> Column:
    """Columns of one type as an array, so that a kernel has one argument however many they are."""
    return lowered(lambda *values: f"[{', '.join(values)}]", t.ArrayType(kind), *columns)


def stacked(frame: DataFrame, columns: Sequence[Column], kind: t.DataType, *others: Column) -> DataFrame:
    """A row for each `value` of these columns, with the `position` of its column, and the `others`."""
    if len(columns) == 1:
        return frame.select(f.lit(0).alias("position"), columns[0].alias("value"), *others)
    return frame.select(f.posexplode(packed(columns, kind)).alias("position", "value"), *others)


def values_of(vector: str) -> str:
    """Those that it stores."""
    return field_of(vector, 3)


def is_dense(vector: str, size: int | str) -> str:
    return f"{field_of(vector, 0)} = {DENSE} AND len({values_of(vector)}) = {size}"
