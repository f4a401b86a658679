"""SQL that writes values as JSON, exactly as Spark does."""

from __future__ import annotations

import re
from functools import partial

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.native.casts import to_text
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.syntax import quoted
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, each, let, quote, unless_null
from pyrite.native.types import field_of, inner_types, stored

# The time that DuckDB takes to plan doubles with each.
_MOST_LIST_LEVELS = 10
_FEW_FIELDS = 64


def to_json(value: str, kind: t.DataType, options: JsonOptions) -> str:
    """NULL for NULL."""
    _check_depth(kind)
    return _finished(_Writer(options).value(value, kind, 0), options)


def record_json(values: list[str], schema: t.StructType, options: JsonOptions) -> str:
    """An object of a row's columns."""
    _check_depth(schema)
    return _finished(_Writer(options).record(values, schema), options)


def _check_depth(kind: t.DataType, lists: int = 0) -> None:
    if lists > _MOST_LIST_LEVELS:
        raise not_implemented(f"writing JSON with more than {_MOST_LIST_LEVELS} levels of arrays and maps")
    for part in inner_types(kind):
        _check_depth(part, lists + isinstance(kind, t.ArrayType | t.MapType))


def _finished(text: str, options: JsonOptions) -> str:
    if not options.escapes_non_ascii:
        return text

    def escaped(json: str) -> str:
        kernel = row_kernel(_escape_non_ascii, t.STRING, (json, t.STRING))
        return f"CASE WHEN strlen({json}) = length({json}) THEN {json} ELSE {kernel} END"

    return let(escaped, text)


def _escape_non_ascii(text: str) -> str:
    def escaped(character: re.Match[str]) -> str:
        units = character[0].encode("utf-16-be").hex(" ", 2).upper().split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(r"[^\x00-\x7f]", escaped, text)


def _string(text: str) -> str:
    return f"CAST(to_json({text}) AS VARCHAR)"


class _Writer:
    def __init__(self, options: JsonOptions) -> None:
        self._options = options
        self._zone = options.times.zone
        self._colon = " : " if options.is_pretty else ":"

    def value(self, sql: str, kind: t.DataType, depth: int) -> str:
        return let(lambda value: self._value(value, stored(kind), depth), sql)

    def _value(self, value: str, kind: t.DataType, depth: int) -> str:
        match kind:
            case t.StructType() if len(kind) > _FEW_FIELDS:
                return unless_null([value], self._wide(value, kind, depth))
            case t.StructType():
                return unless_null([value], self.fields([field_of(value, n) for n in range(len(kind))], kind, depth))
            case t.MapType():
                return unless_null([value], self._map(value, kind, depth))
            case t.ArrayType():
                items = each(value, lambda item: f"coalesce({self.value(item, kind.elementType, depth)}, 'null')")
                blank = " " * self._options.is_pretty
                joined = f"list_aggregate({items}, 'string_agg', ',{blank}')"
                return f"CASE WHEN len({value}) = 0 THEN '[{blank}]' ELSE '[{blank}' || {joined} || '{blank}]' END"
            case t.FloatType() | t.DoubleType():
                infinite = f"""WHEN {value} > 0 THEN '"Infinity"' WHEN {value} < 0 THEN '"-Infinity"'"""
                finite = f"WHEN isfinite({value}) THEN {to_text(value, kind, self._zone)}"
                return f"""CASE {finite} WHEN isnan({value}) THEN '"NaN"' {infinite} END"""
            case t.NumericType() | t.BooleanType() | t.NullType() | t.VariantType():
                return to_text(value, kind, self._zone, exponents=True)
            case t.BinaryType():
                return _string(f"to_base64({value})")
            case t.DateType() if not self._options.times.pattern(kind):
                return f"""'"' || {to_text(value, kind, self._zone)} || '"'"""
            case t.DatetimeType():
                return _string(self._options.times.format_sql(value, kind))
        return _string(to_text(value, kind, self._zone))

    def record(self, values: list[str], schema: t.StructType) -> str:
        """With a first member, every other has a comma before it. One call can then join all the pieces."""
        general = self.fields(values, schema, 0)
        if self._options.is_pretty or self._options.sorts_keys or not 0 < len(values) <= _FEW_FIELDS:
            return general
        pieces: list[str] = []
        for field, value in zip(schema, values, strict=True):
            key = quote(f"{',' if pieces else '{'}{quoted(field.name)}:")
            text = self.value(value, field.dataType, 1)
            if self._options.omits_null_fields:
                pieces += [unless_null([value], key), text]
            else:
                pieces += [key, f"coalesce({text}, 'null')"]
        return f"CASE WHEN {values[0]} IS NOT NULL THEN concat({', '.join(pieces)}, '}}') ELSE {general} END"

    def _wide(self, struct: str, kind: t.StructType, depth: int) -> str:
        """Inside a CASE, each use of a struct's field costs as much as all of its fields. So each is bound first."""
        writers = [partial(self.value, kind=field.dataType, depth=depth + 1) for field in kind]
        return self._object([bound(write, field_of(struct, n)) for n, write in enumerate(writers)], kind, depth)

    def fields(self, values: list[str], schema: t.StructType, depth: int) -> str:
        texts = [self.value(value, field.dataType, depth + 1) for field, value in zip(schema, values, strict=True)]
        return self._object(texts, schema, depth)

    def _object(self, texts: list[str], schema: t.StructType, depth: int) -> str:
        pairs = list(zip(schema, texts, strict=True))
        members = []
        for field, text in sorted(pairs, key=lambda pair: pair[0].name) if self._options.sorts_keys else pairs:
            text = text if self._options.omits_null_fields else f"coalesce({text}, 'null')"
            members.append(f"{quote(quoted(field.name) + self._colon)} || {text}")
        joined = f"concat_ws({quote(self._comma(depth))}, {', '.join(members)})" if members else "''"
        return self._braced(joined, depth)

    def _map(self, entries: str, kind: t.MapType, depth: int) -> str:
        def member(pair: str) -> str:
            return (
                f"[{self._key(f'{pair}.key', kind.keyType)}, {self.value(f'{pair}.value', kind.valueType, depth + 1)}]"
            )

        members = each(f"map_entries({entries})", member)
        members = f"list_sort({members})" if self._options.sorts_keys else members
        texts = each(members, lambda pair: f"{_string(f'{pair}[1]')} || '{self._colon}' || coalesce({pair}[2], 'null')")
        return self._braced(f"coalesce(list_aggregate({texts}, 'string_agg', {quote(self._comma(depth))}), '')", depth)

    def _key(self, key: str, kind: t.DataType) -> str:
        """Spark writes a key in its internal form."""
        match kind := stored(kind):
            case t.DateType():
                return f"CAST({key} - DATE '1970-01-01' AS VARCHAR)"
            case t.TimestampType() | t.TimestampNTZType():
                return f"CAST(epoch_us({key}) AS VARCHAR)"
            case t.AnsiIntervalType():
                return f"CAST({key} AS VARCHAR)"
            case t.StructType():
                parts = (self._key(field_of(key, n), field.dataType) for n, field in enumerate(kind))
                items = f"[{', '.join(parts)}]"
            case t.ArrayType():
                items = each(key, lambda item: self._key(item, kind.elementType))
            case _:
                return to_text(key, kind, self._zone, exponents=True)
        texts = each(items, lambda text: f"coalesce({text}, 'null')")
        return unless_null([key], f"'[' || array_to_string({texts}, ',') || ']'")

    def _comma(self, depth: int) -> str:
        return "," + self._indent(depth + 1)

    def _indent(self, depth: int) -> str:
        return "\n" + "  " * depth if self._options.is_pretty else ""

    def _braced(self, members: str, depth: int) -> str:
        if not self._options.is_pretty:
            return f"concat('{{', {members}, '}}')"
        opening, closing = quote("{" + self._indent(depth + 1)), quote(self._indent(depth) + "}")
        return f"coalesce({opening} || nullif({members}, '') || {closing}, '{{ }}')"
