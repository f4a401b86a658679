"""Columns that NumPy computes. They are expressions: the planner prunes them, and runs them wherever the rows are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from pyrite.arrays.threads import one_blas_thread
from pyrite.model import types as t
from pyrite.planner import syntax as s
from pyrite.planner.computations import Computation, Shortcut
from pyrite.sql.arguments import ColumnOrName, column_expr
from pyrite.sql.column import Column

if TYPE_CHECKING:
    import pyarrow as pa

# With this many rows in a batch, DuckDB probably has one for each core.
_MANY_ROWS = 1024


def computed(
    function: Callable[..., pa.Array],
    returns: t.DataType,
    *columns: ColumnOrName,
    name: str = "UDF",
    shortcut: Shortcut | None = None,
) -> Column:
    """`function` takes and returns internal Arrow arrays of up to 2,048 rows, nulls included.

    It may hold a model. It is called from several threads, and is pickled if the rows are in the workers.
    """
    return output_of(
        computation_of(lambda *arrays: [function(*arrays)], [returns]), 0, *columns, name=name, shortcut=shortcut
    )


def computation_of(function: Callable[..., Sequence[Any]], types: Sequence[t.DataType]) -> Computation:
    return Computation(partial(_side_by_side, function), types)


def _side_by_side(function: Callable[..., Sequence[Any]], *arrays: pa.Array) -> Sequence[Any]:
    with one_blas_thread() if len(arrays[0]) >= _MANY_ROWS else nullcontext():
        return function(*arrays)


def output_of(
    computation: Computation, position: int, *columns: ColumnOrName, name: str = "UDF", shortcut: Shortcut | None = None
) -> Column:
    return Column(s.call(computation.entry(position, name, shortcut), *map(column_expr, columns)))
