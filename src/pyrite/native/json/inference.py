"""The types of documents, and the type that holds several, by Spark's rules."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from pyrite.model import types as t
from pyrite.model.numbers import decimal_type_of
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.reading import is_standard
from pyrite.native.json.syntax import MAX_DEPTH, NON_NUMBERS, Members, Number, encodable
from pyrite.native.json.values import decimal_in
from pyrite.native.sql import bound, quote

Shape = t.DataType | list[Any] | dict[str, Any]
"""A type while it grows: a list of one shape for an array, and a dict of shapes for an object."""

# DuckDB can't tell an empty object from a conflict, so empty objects get a field with this name.
_FILLER = "\x01"
_OUTLINED_TYPES = {
    **dict.fromkeys(("NULL", "void"), t.VOID),
    **dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT", "bigint"), t.LONG),
    "BOOLEAN": t.BOOLEAN,
    "DOUBLE": t.DOUBLE,
    "VARCHAR": t.STRING,
}
_TIMES: list[Shape] = [t.DATE, t.TIMESTAMP_NTZ, t.TIMESTAMP]
_UNCLEAR = r'"JSON"(?:[,\]}]|$)'
# DuckDB's outlining is recursive, and has no limit of its own.
_SAFE_DEPTH = 5000
_BIG_INTEGER = r"[,:\[]\s*-?(?:9\d{18}|\d{20})"


def merged(a: Shape, b: Shape, conflict: t.DataType = t.STRING) -> Shape:
    """The shape that holds both. It may be `a`, changed in place."""
    if a is t.VOID or b is t.VOID or a is b:
        return b if a is t.VOID else a
    if isinstance(a, dict) and isinstance(b, dict):
        for name, shape in b.items():
            a[name] = merged(a.get(name, t.VOID), shape, conflict)
        return a
    if isinstance(a, list) and isinstance(b, list):
        return [merged(a[0], b[0], conflict)]
    if isinstance(a, t.NumericType) and isinstance(b, t.NumericType):
        return _wider_number(a, b)
    if a in _TIMES and b in _TIMES:
        return max(a, b, key=_TIMES.index)
    return a if a == b else conflict


def _wider_number(a: t.DataType, b: t.DataType) -> t.DataType:
    if a == b:
        return a
    a, b = (t.DecimalType(20, 0) if kind == t.LONG else kind for kind in (a, b))
    if not isinstance(a, t.DecimalType) or not isinstance(b, t.DecimalType):
        return t.DOUBLE
    scale = max(a.scale, b.scale)
    precision = scale + max(a.precision - a.scale, b.precision - b.scale)
    return t.DecimalType(precision, scale) if precision <= t.MAX_PRECISION else t.DOUBLE


def merged_all(shapes: Iterable[Shape], conflict: t.DataType = t.STRING) -> Shape:
    result: Shape = t.VOID
    for shape in shapes:
        result = merged(result, shape, conflict)
    return result


def shape_of(value: Any, options: JsonOptions) -> Shape:
    if type(value) is Members:
        fields: dict[str, Shape] = {}
        for name, item in value:
            fields[name] = merged(fields.get(name, t.VOID), shape_of(item, options))
        return fields
    if type(value) is list:
        return [merged_all([shape_of(item, options) for item in value])]
    if value is None or value == "":
        return t.VOID
    if type(value) is str:
        return _type_in_text(value, options)
    if options.primitives_as_strings:
        return t.STRING
    if type(value) is Number:
        return decimal_or(t.DOUBLE, decimal_in(value) if options.prefers_decimal and value not in NON_NUMBERS else None)
    if type(value) is bool:
        return t.BOOLEAN
    return t.LONG if t.LONG.holds(value) else decimal_or(t.DOUBLE, Decimal(value))


def decimal_or(otherwise: t.DataType, number: Decimal | None) -> t.DataType:
    if number is None or abs(number.adjusted()) > t.MAX_PRECISION:
        return otherwise
    kind = decimal_type_of(number)
    return kind if kind.precision <= t.MAX_PRECISION else otherwise


def _type_in_text(text: str, options: JsonOptions) -> t.DataType:
    if options.prefers_decimal and (number := decimal_in(text)) is not None:
        return decimal_or(t.STRING, number)
    is_timestamp = options.infers_timestamps and options.times.parse(text, t.TIMESTAMP) is not None
    return t.TIMESTAMP if is_timestamp else t.STRING


def type_of(shape: Shape, options: JsonOptions) -> t.DataType | None:
    """Fields are sorted by name, and what was only ever null is a string. None for what holds nothing."""
    if isinstance(shape, dict):
        kinds = {name: type_of(shape[name], options) for name in sorted(shape, key=_in_java_order) if name}
        fields = [t.StructField(encodable(name), kind) for name, kind in kinds.items() if kind is not None]
        return t.StructType(fields) if fields else None
    if isinstance(shape, list):
        element = type_of(shape[0], options)
        return None if element is None else t.ArrayType(element)
    if shape is t.VOID:
        return None if options.drops_null_fields else t.STRING
    return shape


def _in_java_order(name: str) -> bytes:
    return name.encode("utf-16-be", "surrogatepass")


def outline_sql(text: str, options: JsonOptions) -> str:
    """DuckDB's outline of a document's types, for `shape_in_outline`. NULL where only Python can tell."""
    if options.changes_inference:
        return "NULL::VARCHAR"
    # Inside a string the filler breaks the document, which then goes to Python.
    mended = f"replace({text}, '{{}}', {quote(json.dumps({_FILLER: None}))})"
    # An empty string says no more of a type than null does.
    mended = rf"""regexp_replace({mended}, '([:,\[]\s*)""', '\1null', 'g')"""
    of_mended = bound(lambda valid: f"CASE WHEN json_valid({valid}) THEN json_structure({valid}) END", mended)
    has_empty = f"""contains({text}, '{{}}') OR contains({text}, '""')"""
    outline = f"CAST(CASE WHEN {has_empty} THEN {of_mended} ELSE json_structure({text}) END AS VARCHAR)"

    def if_clear(found: str) -> str:
        """DuckDB outlines a conflict of types as JSON, and Spark's rules for those are finer."""
        is_clear = f"NOT regexp_matches({found}, '{_UNCLEAR}') AND {_has_few_brackets(found, MAX_DEPTH)}"
        return f"CASE WHEN {is_clear} THEN {found} END"

    tests = [is_standard(text), f"NOT regexp_matches({text}, '{_BIG_INTEGER}')", _has_few_brackets(text, _SAFE_DEPTH)]
    return f"CASE WHEN {' AND '.join(tests)} THEN {bound(if_clear, outline)} END"


def _has_few_brackets(text: str, most: int) -> str:
    """Then it is nested no deeper than that."""
    count = f"strlen({text}) - strlen(replace(replace({text}, '{{', ''), '[', ''))"
    return f"CASE WHEN strlen({text}) <= {2 * most} THEN true ELSE {count} <= {most} END"


def outline_of(shape: Shape) -> str:
    return json.dumps(shape, default=lambda kind: kind.simpleString())


def new_parts(outlines: Iterable[str]) -> Iterator[str]:
    """Outlines that merge to the same shape. Where fields are many and some are null, nearly all outlines differ."""
    known: dict[str, Any] = {}
    for outline in outlines:
        if isinstance(members := json.loads(outline), dict):
            new = {key: part for key, part in members.items() if key not in known or known[key] != part != "NULL"}
            known |= new
            if new:
                yield json.dumps(new)


def shape_in_outline(outline: str) -> Shape:
    def convert(part: Any) -> Shape:
        if isinstance(part, dict):
            return {name: convert(item) for name, item in part.items() if name != _FILLER}
        if isinstance(part, list):
            return [convert(part[0])]
        return _OUTLINED_TYPES.get(part) or t.from_json(part)

    return convert(json.loads(outline))


def ddl(shape: Shape, struct: str = "STRUCT") -> str:
    """A shape or a type as the `schema_of` functions write it."""
    match shape:
        case t.StructType():
            return ddl({field.name: field.dataType for field in shape}, struct)
        case dict():
            names = sorted(shape, key=_in_java_order)
            return f"{struct}<{', '.join(f'{t.quote_name(name)}: {ddl(shape[name], struct)}' for name in names)}>"
        case [element] | t.ArrayType(elementType=element):
            return f"ARRAY<{ddl(element, struct)}>"
    assert isinstance(shape, t.DataType)
    return t.sql_name(shape)
