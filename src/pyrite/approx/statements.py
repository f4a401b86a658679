"""Runs the plans that approximate queries make for themselves, and remembers what they found."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import scan_of
from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.model.semantics import ANY_SEMANTICS
from pyrite.native.arrow import batch_of, in_one_piece
from pyrite.native.buffers import slots, validity
from pyrite.native.types import typed
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import FUNCTIONS, Part
from pyrite.planner.groups import aggregate_call, scalar_call
from pyrite.planner.physical import Fragment
from pyrite.planner.rules import optimize
from pyrite.planner.staging import is_staged

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

T = TypeVar("T")

_Read = Callable[[duckdb.DuckDBPyConnection, str], pa.Table]

_REMEMBERED = 256
_FIGURES = t.ArrayType(t.DOUBLE)
AS_IN_PYTHON = (t.BooleanType, t.NumericType, t.StringType)
"""The types whose internal values are those that DuckDB and users have in Python."""
_HASHED_WELL = (t.STRING, t.INT, t.LONG, t.DATE, t.TIMESTAMP, t.BOOLEAN, t.SHORT, t.BYTE)


class OutOfTime(Exception):
    """A statement was stopped at its deadline."""


class Runner:
    """Its plans are made from one that caches and users' rules have been applied to, so it applies neither."""

    def __init__(self, session: SparkSession) -> None:
        self.database = session._database
        self.semantics = session._semantics
        self.settings = self.semantics.settings

    def fetch(
        self, plan: p.Plan, in_driver: bool = False, deadline: float | None = None, few: bool = False
    ) -> pa.Table:
        """The rows as internal data. `deadline` is a time of `time.monotonic`. It is faster for a `few`, if told."""
        is_plain = few and all(isinstance(c.type, AS_IN_PYTHON) or c.type == _FIGURES for c in plan.output)
        read: _Read = partial(_few_rows, plan.schema) if is_plain else _rows
        plan = optimize(plan)
        if not in_driver and is_staged(plan, self.settings, self.database.engine.is_cluster):
            plan = p.Staged(plan, self.settings, [])
        fragment = Fragment(plan, self.database)
        if deadline is None:
            return fragment.run(read, only_fetches=True)
        if (rows := fragment.run(partial(_rows_by, deadline, read))) is None:
            raise OutOfTime
        return rows

    def keep(self, rows: pa.Table, columns: Sequence[Attribute]) -> StoredRows:
        """As a table in the driver, which counts towards its memory budget and spills."""
        stored = StoredRows(scan_of(rows, columns), self.database, optimize)
        stored.fill()
        return stored


def _rows(cursor: duckdb.DuckDBPyConnection, sql: str) -> pa.Table:
    return cursor.sql(sql).to_arrow_table()


def _few_rows(schema: t.StructType, cursor: duckdb.DuckDBPyConnection, sql: str) -> pa.Table:
    """For Arrow, DuckDB binds a statement twice."""
    records = cursor.execute(sql).fetchall()
    columns = list(zip(*records, strict=True)) or [()] * len(schema)
    return pa.Table.from_batches([batch_of(columns, len(records), schema)])


def _rows_by(deadline: float, read: _Read, cursor: duckdb.DuckDBPyConnection, sql: str) -> pa.Table | None:
    timer = threading.Timer(min(deadline - time.monotonic(), threading.TIMEOUT_MAX), cursor.interrupt)
    timer.start()
    try:
        return read(cursor, sql)
    except duckdb.InterruptException:
        if time.monotonic() < deadline:  # The job was cancelled.
            raise
        return None
    finally:
        timer.cancel()
        timer.join()


class Memo:
    """The values that were used last, by key."""

    def __init__(self, size: int = _REMEMBERED) -> None:
        self._size = size
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Any:
        with self._lock:
            if (value := self._values.pop(key, None)) is not None:
                self._values[key] = value
            return value

    def put(self, key: Hashable, value: T) -> T:
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._size:
                del self._values[next(iter(self._values))]
        return value

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self.find(key)
        return self.put(key, compute()) if value is None else value

    def values(self) -> list[Any]:
        with self._lock:
            return list(self._values.values())


def new_column(name: str, kind: t.DataType = t.DOUBLE) -> Attribute:
    return Attribute.new(t.StructField(name, kind))


def named(exprs: Sequence[Expr]) -> tuple[Alias, ...]:
    return tuple(Alias.new(expr, "value") for expr in exprs)


def built_in(name: str, kind: t.DataType, *args: Expr) -> Apply:
    """A call whose arguments need no casts, and whose meaning no setting changes."""
    return Apply(FUNCTIONS[name][-1], name, args, kind, True, ANY_SEMANTICS)


def is_present(value: Expr) -> Expr:
    return built_in("isnotnull", t.BOOLEAN, value)


def hash_of(keys: Sequence[Expr]) -> Expr:
    """63 bits that stand for the keys, in this process."""
    return scalar_call(_hash, t.LONG, *keys) if keys else Literal(0, t.LONG)


def _hash(call: Apply, *keys: str) -> str:
    """DuckDB gives the same hash to some different nested values and wide decimals, but never the same sort key."""
    values = [
        typed(key, kind) if kind in _HASHED_WELL else f"create_sort_key({typed(key, kind)}, 'ASC NULLS FIRST')"
        for key, kind in zip(keys, call.types, strict=True)
    ]
    return f"hash({', '.join(values)}) >> 1"


def figures(parts: Sequence[Part], *args: Expr) -> Expr:
    """An aggregate that gives a list of numbers, one for each part. `matrix` reads it."""
    merging = [part._replace(merge=part.merge and part.merge.replace("{}", f"{{{n}}}")) for n, part in enumerate(parts)]
    return aggregate_call(merging, "[{args}]", _FIGURES, *args)


def total(argument: str) -> Part:
    return Part("sum", argument, merge="sum({})")


def extremes(count: int) -> list[Part]:
    """For `figures`: the least and the greatest of each of so many arguments."""
    return [Part(name, f"{{{n}}}", merge=name + "({})") for n in range(count) for name in ("min", "max")]


ROWS = Part("count", "*", merge="sum({})")


def matrix(column: pa.ChunkedArray, width: int, null: float = np.nan) -> np.ndarray:
    """A column of `figures`, with a row for each of its rows."""
    return as_numpy(in_one_piece(column).flatten(), np.float64, null).reshape(len(column), width)


def as_numpy(column: pa.Array | pa.ChunkedArray, dtype: type = np.int64, null: float = 0) -> np.ndarray:
    """Arrow's own `to_numpy` imports pandas, which takes longer than most estimates."""
    array = in_one_piece(column)
    assert array.type == pa.from_numpy_dtype(dtype)
    if array.null_count == len(array):
        return np.full(len(array), null, dtype)
    return np.where(validity(array), slots(array, dtype), null) if array.null_count else slots(array, dtype)
