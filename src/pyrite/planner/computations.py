"""Functions of Arrow arrays that give several columns, such as a model's scores and its prediction.

Each column is an expression of its own, so that those which nothing reads are pruned. The rest then share one call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Expr
from pyrite.model.tree import new_id
from pyrite.native.kernels import Kernel, owned_kernel
from pyrite.native.sql import RAISES
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.groups import internal_call, scalar_call

if TYPE_CHECKING:
    import pyarrow as pa

Shortcut = Callable[..., tuple[str, str]]
"""From the arguments' SQL: for which rows DuckDB can compute a column itself, and how."""


class Computation:
    def __init__(self, function: Callable[..., Sequence[Any]], types: Sequence[t.DataType]) -> None:
        """For each column, `function` gives an internal array, or a function that makes one if it is wanted."""
        self._function = function
        self._types = types
        self._kernels: dict[tuple[Any, ...], Kernel] = {}

    def entry(self, position: int, name: str, shortcut: Shortcut | None = None) -> Function:
        def lowered(call: Apply, *args: str) -> str:
            sql = self._lowered((position,), call, *args)
            return "CASE WHEN {} THEN {} ELSE {} END".format(*shortcut(*args), sql) if shortcut else sql

        details: dict[str, Any] = {"nullable": True, "payload": _Column(self, position)}
        return Function(name, Kind.SCALAR, lambda args, _: args, self._types[position], lowered, **details)

    def together(self, positions: tuple[int, ...], args: Sequence[Expr]) -> Apply:
        """A struct of several of its columns."""
        kind = t.StructType([t.StructField(f"f{n}", self._types[position]) for n, position in enumerate(positions)])
        return internal_call("columns", kind, args, Kind.SCALAR, duckdb=partial(self._lowered, positions), payload=self)

    def _lowered(self, positions: tuple[int, ...], call: Apply, *args: str) -> str:
        if (key := (positions, *call.types)) not in self._kernels:
            self._kernels.setdefault(
                key, owned_kernel(partial(_chosen, self._function, positions), call.types, call.type)
            )
        return RAISES + self._kernels[key].call(args)


class _Column(NamedTuple):
    computation: Computation
    position: int


def _chosen(function: Callable[..., Sequence[Any]], positions: tuple[int, ...], *arrays: pa.Array) -> pa.Array:
    from pyrite.storage.formats.arrays import structs

    results = function(*arrays)
    chosen = [results[n]() if callable(results[n]) else results[n] for n in positions]
    return chosen[0] if len(chosen) == 1 else structs(chosen, len(arrays[0]))


def share_computations(plan: p.Plan) -> p.Plan:
    if not isinstance(plan, p.Project):
        return plan
    groups: dict[tuple[Any, ...], dict[int, Apply]] = {}
    for alias in plan.aliases:
        if isinstance(call := alias.child, Apply) and type(call.function.payload) is _Column:
            groups.setdefault((call.function.payload.computation, *[arg.key for arg in call.args]), {})[alias.id] = call
    shared, fields = [], {}
    for (computation, *_), calls in groups.items():
        if len(calls) > 1:
            positions = tuple(call.function.payload.position for call in calls.values())
            struct = Alias(computation.together(positions, next(iter(calls.values())).args), "columns", new_id())
            shared.append(struct)
            for n, (id, call) in enumerate(calls.items()):
                fields[id] = scalar_call(f"struct_extract({{0}}, 'f{n}')", call.type, struct.attribute)
    if not shared:
        return plan
    items = [item.replace(child=fields[item.id]) if item.id in fields else item for item in plan.items]
    return p.Project(tuple(items), p.Project((*plan.child.output, *shared), plan.child))
