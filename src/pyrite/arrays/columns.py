"""Columns that NumPy computes. They are expressions: the planner prunes them, and runs them wherever the rows are."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.planner import syntax as s
from pyrite.planner.computations import Computation, Shortcut
from pyrite.sql.arguments import ColumnOrName, column_expr
from pyrite.sql.column import Column

if TYPE_CHECKING:
    import pyarrow as pa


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
        Computation(lambda *arrays: [function(*arrays)], [returns]), 0, *columns, name=name, shortcut=shortcut
    )


def output_of(
    computation: Computation, position: int, *columns: ColumnOrName, name: str = "UDF", shortcut: Shortcut | None = None
) -> Column:
    return Column(s.call(computation.entry(position, name, shortcut), *map(column_expr, columns)))
