"""Columns that NumPy computes. They are expressions: the planner prunes them, and runs them wherever the rows are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.native.kernels import Kernel, owned_kernel
from pyrite.native.sql import RAISES
from pyrite.planner import syntax as s
from pyrite.planner.functions.registry import Function, Kind
from pyrite.sql.arguments import ColumnOrName, column_expr
from pyrite.sql.column import Column

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.planner.calls import Apply


def computed(
    function: Callable[..., pa.Array], returns: t.DataType, *columns: ColumnOrName, name: str = "UDF"
) -> Column:
    """`function` takes and returns internal Arrow arrays of up to 2,048 rows, nulls included.

    It may hold a model. It is called from several threads, and is pickled if the rows are in the workers.
    """

    @cache
    def kernel(takes: Sequence[t.DataType]) -> Kernel:
        return owned_kernel(function, takes, returns)

    def lowered(call: Apply, *args: Any) -> str:
        return RAISES + kernel(tuple(call.types)).call(args)

    entry = Function(name, Kind.SCALAR, lambda args, _: args, returns, lowered, nullable=True, payload=function)
    return Column(s.call(entry, *map(column_expr, columns)))
