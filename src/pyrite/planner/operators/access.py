"""Building structs and arrays, and taking parts out of structs, arrays and maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute, Expr, OuterReference, Variable
from pyrite.model.semantics import Semantics
from pyrite.native.literals import FEW_LITERALS
from pyrite.native.sql import each, fail
from pyrite.native.types import field_of, struct_of
from pyrite.planner import coercion
from pyrite.planner.calls import Apply, as_literal, listed
from pyrite.planner.functions import ANY, COMMON, INTEGRAL, cast_to, constant, define, mismatch, repeated


def _container(call: Apply) -> Any:
    return call.types[0]


def _field(call: Apply) -> t.StructField:
    """The arguments are a struct or an array of them, the field's position, and its name as it was written."""
    container = _container(call)
    return getattr(container, "elementType", container).fields[call.value(1)]


FIELD = define(
    "$field",
    takes=[ANY, constant(t.INT), constant(t.STRING)],
    returns=lambda call: _field(call).dataType,
    duckdb=lambda call, struct, *_: field_of(struct, call.value(1)),
    nullable=lambda call: call.args[0].nullable or _field(call).nullable,
    shown="{0}.{2}",
)
FIELDS = define(
    "$fields",
    takes=[ANY, constant(t.INT), constant(t.STRING)],
    returns=lambda call: t.ArrayType(_field(call).dataType, _container(call).containsNull or _field(call).nullable),
    duckdb=lambda call, structs, *_: each(structs, lambda struct: field_of(struct, call.value(1))),
    shown="{0}.{2}",
)


def _element(call: Apply, items: str, index: str) -> str:
    outside = "NULL"
    if call.ansi:
        text = ["'The index '", index, "' is outside an array of '", f"len({items})"]
        outside = fail("INVALID_ARRAY_INDEX", *text, "' elements. Use get() to get NULL for it.'")
    out_of_range = f"{items} IS NOT NULL AND ({index} < 0 OR {index} >= len({items}))"
    return f"CASE WHEN {out_of_range} THEN {outside} ELSE list_extract({items}, CAST({index} AS BIGINT) + 1) END"


def element_is_nullable(call: Apply, position: int | None, is_strict: bool) -> bool:
    """For a call on an array and an index. `position` is the index in Python's terms, if that is known."""
    items = call.args[0]
    if isinstance(items, Apply) and items.function is ARRAY and position in range(-len(items.args), len(items.args)):
        assert position is not None
        return items.args[position].nullable
    is_constant = call.args[1].is_constant
    return is_constant or not is_strict or _container(call).containsNull or any(arg.nullable for arg in call.args)


def known_index(call: Apply) -> int | None:
    """The second argument, if it is a literal of 0 or more."""
    index = call.literal(1)
    return index.value if index and (index.value or 0) >= 0 else None


define(
    "$element",
    takes=[ANY, INTEGRAL],
    returns=lambda call: _container(call).elementType,
    duckdb=_element,
    nullable=lambda call: element_is_nullable(call, known_index(call), call.ansi),
    shown="{0}[{1}]",
)


def _map_and_key(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    entries, key = args
    assert isinstance(entries.type, t.MapType)
    if not coercion.can_cast_implicitly(key.type, entries.type.keyType):
        kinds = t.sql_name(entries.type.keyType), t.sql_name(key.type)
        raise mismatch("UNEXPECTED_INPUT_TYPE", "The map's keys are {}, not {}.".format(*kinds))
    return [entries, cast_to(key, entries.type.keyType, semantics)]


define(
    "$map_value",
    takes=_map_and_key,
    returns=lambda call: _container(call).valueType,
    duckdb="map_extract_value({0}, {1})",
    nullable=True,
    shown="{0}[{1}]",
)


def _array(call: Apply, *items: str) -> str:
    is_long = len(items) > FEW_LITERALS and all(map(as_literal, call.args))
    return listed(call.args, call.types[0]) if is_long else f"[{', '.join(items)}]"


ARRAY = define(
    "array",
    takes=[repeated(COMMON)],
    returns=lambda call: t.ArrayType(call.types[0] if call.args else t.VOID, any(arg.nullable for arg in call.args)),
    duckdb=_array,
    nullable=False,
)


def written_name(value: Expr) -> str | None:
    """The name of a column, an alias or a field, which carries over to a struct's field."""
    if isinstance(value, Attribute | Alias | OuterReference | Variable):
        return value.name
    if isinstance(value, Apply) and value.function in (FIELD, FIELDS):
        return value.value(2)
    return None


def _struct_field(position: int, value: Expr) -> t.StructField:
    metadata = value.metadata if isinstance(value, Attribute | Alias) else None
    return t.StructField(written_name(value) or f"col{position + 1}", value.type, value.nullable, metadata)


def _struct_type(call: Apply) -> t.StructType:
    return t.StructType([_struct_field(position, arg) for position, arg in enumerate(call.args)])


def _shown_struct(call: Apply, *values: str) -> str:
    if call.name == "struct":
        return f"struct({', '.join(values)})"
    pairs = zip(_struct_type(call).names, values, strict=True)
    return f"named_struct({', '.join(f'{name}, {value}' for name, value in pairs)})"


define(
    "struct",
    aliases=["$row"],
    takes=[repeated(ANY)],
    returns=_struct_type,
    duckdb=lambda _, *values: struct_of(values),
    nullable=False,
    shown=_shown_struct,
)


def _named_struct_type(call: Apply) -> t.StructType:
    if len(call.args) % 2:
        raise AnalysisException("named_struct takes pairs of a name and a value.", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")
    fields = []
    for name, value in zip(map(as_literal, call.args[::2]), call.args[1::2], strict=True):
        if name is None or name.type != t.STRING or name.value is None:
            raise mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "A field's name must be a constant string.")
        fields.append(t.StructField(name.value, value.type, value.nullable))
    return t.StructType(fields)


define(
    "named_struct",
    takes=[repeated(ANY)],
    returns=_named_struct_type,
    duckdb=lambda _, *args: struct_of(args[1::2]),
    nullable=False,
)
