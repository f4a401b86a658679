"""Functions of Arrow arrays that give several columns, such as a model's scores and its prediction.

Each column is an expression of its own, so that those which nothing reads are pruned. The rest then share one call.
So does a chain of them whose inner columns nothing else reads, which spares those the way to DuckDB and back.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Named
from pyrite.model.tree import new_id
from pyrite.native.kernels import Owner, arrow_kernel
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.groups import internal_call, scalar_call

if TYPE_CHECKING:
    import pyarrow as pa

Shortcut = Callable[..., tuple[str, str]]
"""From the arguments' SQL: for which rows DuckDB can compute a column itself, and how."""
Columns = Callable[..., Sequence[Any]]
"""For each column it gives an internal array, or a function that makes one if it is wanted."""
_Step = tuple[Columns, tuple[int, ...]]
"""With the positions of the columns that are wanted."""


class Computation:
    def __init__(self, function: Columns, types: Sequence[t.DataType], before: Sequence[_Step] = ()) -> None:
        """`function` is given the arguments, or else what the last of the steps `before` it has made of them."""
        self._function = function
        self._before = before
        self._types = types
        self._choices: dict[tuple[int, ...], Callable[..., pa.Array]] = {}
        self._kernels: Owner = set()

    def entry(self, position: int, name: str, shortcut: Shortcut | None = None) -> Function:
        def lowered(call: Apply, *args: str) -> str:
            sql = self._lowered((position,), call, *args)
            return "CASE WHEN {} THEN {} ELSE {} END".format(*shortcut(*args), sql) if shortcut else sql

        details: dict[str, Any] = {"nullable": True, "payload": _Column(self, position, shortcut)}
        return Function(name, Kind.SCALAR, lambda args, _: args, self._types[position], lowered, **details)

    def after(self, inner: _Column) -> Computation:
        """One that takes the arguments of `inner`, where this takes that column."""
        return Computation(self._function, self._types, [*inner.computation._steps((inner.position,)), *self._before])

    def _steps(self, positions: tuple[int, ...]) -> list[_Step]:
        return [*self._before, (self._function, positions)]

    def together(self, positions: tuple[int, ...], args: Sequence[Expr]) -> Apply:
        """A struct of several of its columns."""
        kind = t.StructType([t.StructField(f"f{n}", self._types[position]) for n, position in enumerate(positions)])
        return internal_call("columns", kind, args, Kind.SCALAR, duckdb=partial(self._lowered, positions), payload=self)

    def _lowered(self, positions: tuple[int, ...], call: Apply, *args: str) -> str:
        choice = self._choices.setdefault(positions, partial(_run, self._steps(positions)))
        return arrow_kernel(choice, call.type, *zip(args, call.types, strict=True), stays=True, owner=self._kernels)


class _Column(NamedTuple):
    computation: Computation
    position: int
    shortcut: Shortcut | None


def _run(steps: Sequence[_Step], *arrays: pa.Array) -> pa.Array:
    from pyrite.storage.formats.arrays import structs

    for function, positions in steps:
        results = function(*arrays)
        arrays = tuple(results[n]() if callable(results[n]) else results[n] for n in positions)
    return arrays[0] if len(arrays) == 1 else structs(list(arrays), len(arrays[0]))


def _calls_of(plan: p.Project) -> dict[int, Apply]:
    """By the ids of its columns that are those of computations."""
    calls = {alias.id: alias.child for alias in plan.aliases if isinstance(alias.child, Apply)}
    return {id: call for id, call in calls.items() if type(call.function.payload) is _Column}


def _with_values(plan: p.Project, values: Mapping[int, Expr]) -> tuple[Named, ...]:
    return tuple(item.replace(child=values[item.id]) if item.id in values else item for item in plan.items)


def chain_computations(plan: p.Plan) -> p.Plan:
    """A projection that only adds the columns of one computation takes in the one that gives its only argument."""
    if not (isinstance(plan, p.Project) and isinstance(below := plan.child, p.Project)):
        return plan
    calls = _calls_of(plan)
    uses = {(call.function.payload.computation, *[arg.key for arg in call.args]) for call in calls.values()}
    if len(calls) < len(plan.aliases) or len(uses) != 1:
        return plan
    first = next(iter(calls.values()))
    link, *others = first.args
    inner = _calls_of(below).get(link.id) if type(link) is Attribute and link.id not in plan.ids else None
    if others or inner is None or inner.function.payload.shortcut or any(part.varies for part in inner.walk()):
        return plan
    chain = first.function.payload.computation.after(inner.function.payload)
    chained = {
        id: call.replace(function=chain.entry(call.function.payload.position, call.name), args=inner.args)
        for id, call in calls.items()
    }
    passed = {item.id: item for item in below.items}
    items = tuple(
        passed.get(item.id, item) if type(item) is Attribute else item for item in _with_values(plan, chained)
    )
    # A column that is selected twice would be computed twice.
    return p.Project(items, below.child) if len(plan.ids) == len(items) else plan


def share_computations(plan: p.Plan) -> p.Plan:
    if not isinstance(plan, p.Project):
        return plan
    groups: dict[tuple[Any, ...], dict[int, Apply]] = {}
    for id, call in _calls_of(plan).items():
        groups.setdefault((call.function.payload.computation, *[arg.key for arg in call.args]), {})[id] = call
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
    return p.Project(_with_values(plan, fields), p.Project((*plan.child.output, *shared), plan.child))
