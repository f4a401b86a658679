"""Functions that turn one row into several."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.sql import each
from pyrite.native.types import field_of, struct_of, typed
from pyrite.planner import coercion, constants
from pyrite.planner.functions import Apply, generator, mismatch, named, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.collections.lists import each_indexed
from pyrite.sql.functions.collections.maps import entries_of, entry_type
from pyrite.sql.functions.collections.shapes import array_of, array_type, different_types, of_class, wrong_input

__all__ = ["explode", "explode_outer", "inline", "inline_outer", "posexplode", "posexplode_outer", "stack"]

_COLLECTION = named("collection", of_class("an array or a map", (t.ArrayType, t.MapType)))


def _exploded(call: Apply) -> t.StructType:
    if isinstance(kind := call.types[0], t.MapType):
        return entry_type(kind)
    return t.StructType([t.StructField("col", array_type(call).elementType, array_type(call).containsNull)])


_EXPLODE: dict[str, Any] = {
    "takes": [_COLLECTION],
    "returns": _exploded,
    "duckdb": lambda call, items: entries_of(items) if isinstance(call.types[0], t.MapType) else items,
}


@generator(**_EXPLODE)
def explode(col: ColumnOrName) -> Column:
    """A row for each element of an array, or for each entry of a map."""
    return call("explode", col)


@generator(**_EXPLODE, outer=True)
def explode_outer(col: ColumnOrName) -> Column:
    """Like `explode`, but an empty or NULL collection gives a row of NULLs."""
    return call("explode_outer", col)


def _numbered(call: Apply, items: str) -> str:
    if isinstance(call.types[0], t.MapType):
        entries = f"map_entries({items})"
        return each_indexed(entries, lambda pair, n: struct_of([f"{n} - 1", f"{pair}.key", f"{pair}.value"]))
    return each_indexed(items, lambda item, n: struct_of([f"{n} - 1", item]))


_POSEXPLODE: dict[str, Any] = {
    "takes": [_COLLECTION],
    "returns": lambda call: t.StructType([t.StructField("pos", t.INT, False), *_exploded(call)]),
    "duckdb": _numbered,
}


@generator(**_POSEXPLODE)
def posexplode(col: ColumnOrName) -> Column:
    """Like `explode`, with each element's position, counted from 0, in a first column."""
    return call("posexplode", col)


@generator(**_POSEXPLODE, outer=True)
def posexplode_outer(col: ColumnOrName) -> Column:
    """Like `posexplode`, but an empty or NULL collection gives a row of NULLs."""
    return call("posexplode_outer", col)


def _inlined(call: Apply) -> t.DataType:
    items = array_type(call)
    return items.elementType.toNullable() if items.containsNull else items.elementType


def _inline(call: Apply, structs: str) -> str:
    assert isinstance(call.type, t.StructType)
    return each(structs, lambda struct: field_of(struct, 0)) if len(call.type) == 1 else structs


_INLINE: dict[str, Any] = {
    "takes": [named("input", array_of("structs", lambda element: isinstance(element, t.StructType)))],
    "returns": _inlined,
    "duckdb": _inline,
}


@generator(**_INLINE)
def inline(col: ColumnOrName) -> Column:
    """A row for each struct of an array, with a column for each field."""
    return call("inline", col)


@generator(**_INLINE, outer=True)
def inline_outer(col: ColumnOrName) -> Column:
    """Like `inline`, but an empty or NULL array gives a row of NULLs."""
    return call("inline_outer", col)


def _stack_arguments(args: Sequence[Expr], _: Semantics) -> list[Expr]:
    if len(args) < 2:
        raise wrong_count("stack", "a number of rows and at least one value")
    if args[0].type != t.INT:
        raise wrong_input("stack", "a number of rows that is an INT", args[0].type)
    if not args[0].is_constant:
        raise mismatch("NON_FOLDABLE_INPUT", "The number of rows of `stack` must be a constant.")
    return [constants.fold(args[0]), *args[1:]]


def _stacked(call: Apply) -> t.StructType:
    rows, kinds = call.value(0), call.types[1:]
    if rows is None or rows < 1:
        raise mismatch("VALUE_OUT_OF_RANGE", "The number of rows of `stack` must be 1 or more.")
    width = -(-len(kinds) // rows)
    return t.StructType([t.StructField(f"col{n}", _column_type(kinds[n::width])) for n in range(width)])


def _column_type(kinds: Sequence[t.DataType]) -> t.DataType:
    first, *others = [kind for kind in kinds if kind != t.VOID] or [t.VOID]
    for other in others:
        if not coercion.same_shape(first, other):
            raise different_types("STACK_COLUMN_DIFF_TYPES", "stack", first, other)
    return first if all(other == first for other in others) else first.toNullable()


def _stack(call: Apply, _: str, *values: str) -> str:
    assert isinstance(call.type, t.StructType)
    columns = [field.dataType for field in call.type]
    cells = {n: value for n, value in enumerate(values) if call.types[n + 1] != t.VOID}

    def row(start: int) -> str:
        row_cells = [cells.get(start + n) or typed("NULL", kind) for n, kind in enumerate(columns)]
        return row_cells[0] if len(columns) == 1 else struct_of(row_cells)

    return f"list_resize([{', '.join(map(row, range(0, len(values), len(columns))))}], {call.value(0)})"


@generator(takes=_stack_arguments, returns=_stacked, duckdb=_stack)
def stack(*cols: ColumnOrName) -> Column:
    """Lay values out in as many rows as the first argument says. NULLs fill what is left."""
    return call("stack", *cols)
