"""Adding, replacing and dropping a struct's fields. A field is named by a path of string literals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, suggestion
from pyrite.native.sql import let, unless_null
from pyrite.native.types import field_of, struct_of
from pyrite.planner.functions import ANY, Apply, constant, define, mismatch, repeated
from pyrite.sql.functions.collections.shapes import first_is_nullable, wrong_input

__all__: list[str] = []


class _Field(NamedTuple):
    """A field of the new struct, and its SQL given the old struct's."""

    field: t.StructField
    read: Callable[[str], str]


Edit = Callable[[list[_Field], list[int], str], list[_Field]]
"""From a struct's fields, the positions of those that have a name, and that name, to the new fields."""


def _edited(call: Apply, kind: t.DataType, path: Sequence[str], edit: Edit) -> list[_Field]:
    if not isinstance(kind, t.StructType):
        raise wrong_input("update_fields", "a struct", kind)
    name, fold = path[0], call.semantics.fold
    if not _keeps_null(call):
        kind = kind.toNullable()
    fields = [_Field(field, _reader(n)) for n, field in enumerate(kind)]
    matches = [n for n, known in enumerate(kind.names) if fold(known) == fold(name)]
    if len(path) == 1:
        return edit(fields, matches, name)
    if not matches:
        raise AnalysisException(f"There is no field `{name}`.{suggestion(name, kind.names)}", "FIELD_NOT_FOUND")
    if len(matches) > 1:
        raise AnalysisException(f"Several fields are called `{name}`.", "AMBIGUOUS_REFERENCE_TO_FIELDS")
    old = fields[matches[0]]
    inner = _edited(call, old.field.dataType, path[1:], edit)
    new = t.StructField(name, _type_of(inner), _keeps_null(call) and (old.field.nullable or call.args[0].nullable))
    fields[matches[0]] = _Field(new, lambda struct: _build(call, inner, old.read(struct)))
    return fields


def _reader(position: int) -> Callable[[str], str]:
    return lambda struct: field_of(struct, position)


def _type_of(fields: list[_Field]) -> t.StructType:
    return t.StructType([each.field for each in fields])


def _keeps_null(call: Apply) -> bool:
    """`* EXCEPT` turns a NULL struct into a struct of NULLs."""
    return call.name != "$except_field"


def _build(call: Apply, fields: list[_Field], old: str) -> str:
    def build(struct: str) -> str:
        values = [each.read(struct) for each in fields]
        changes = [f"f{n} := {value}" for n, value in enumerate(values) if value != field_of(struct, n)]
        # Naming only what changes keeps a chain of calls short.
        is_update = call.name == "$with_field" and 0 < len(changes) < len(values)
        new = f"struct_update({struct}, {', '.join(changes)})" if is_update else struct_of(values)
        return unless_null([struct], new) if _keeps_null(call) else new

    return let(build, old)


def _path(call: Apply, start: int) -> list[str]:
    return [call.value(n) for n in range(start, len(call.args))]


def _with_field(call: Apply, value: str = "") -> list[_Field]:
    def put(fields: list[_Field], matches: list[int], name: str) -> list[_Field]:
        new = _Field(t.StructField(name, call.types[1], call.args[1].nullable), lambda _: value)
        return [new if n in matches else old for n, old in enumerate(fields)] if matches else [*fields, new]

    return _edited(call, call.types[0], _path(call, 2), put)


def _without_field(call: Apply) -> list[_Field]:
    def drop(fields: list[_Field], matches: list[int], _: str) -> list[_Field]:
        if len(matches) == len(fields):
            raise mismatch("CANNOT_DROP_ALL_FIELDS", "A struct must keep at least one field.")
        return [old for n, old in enumerate(fields) if n not in matches]

    return _edited(call, call.types[0], _path(call, 1), drop)


def _shown(struct: str, path: Sequence[str], change: str) -> str:
    """Spark shows a chain of changes to one struct as one call."""
    if len(path) > 1:
        change = f"WithField({_shown(f'{struct}.{path[0]}', path[1:], change)})"
    is_chained = struct.startswith("update_fields(") and struct.endswith("))")
    return f"{struct[:-1]}, {change})" if is_chained else f"update_fields({struct}, {change})"


define(
    "$with_field",
    takes=[ANY, ANY, repeated(constant(t.STRING))],
    returns=lambda call: _type_of(_with_field(call)),
    duckdb=lambda call, struct, value, *_: _build(call, _with_field(call, value), struct),
    nullable=first_is_nullable,
    shown=lambda _, struct, value, *path: _shown(struct, path, f"WithField({value})"),
)
define(
    "$drop_field",
    aliases=["$except_field"],
    takes=[ANY, repeated(constant(t.STRING))],
    returns=lambda call: _type_of(_without_field(call)),
    duckdb=lambda call, struct, *_: _build(call, _without_field(call), struct),
    nullable=lambda call: call.args[0].nullable and _keeps_null(call),
    shown=lambda _, struct, *path: _shown(struct, path, "dropfield()"),
)
