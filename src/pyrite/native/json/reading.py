"""SQL that reads ordinary documents as values of a schema.

DuckDB's own conversions are looser than Spark's, so it only splits a document, level by level, into the JSON text
of its parts. Each expression here is NULL for a value that it is not sure of, and so is each one around it. The
caller then hands the whole document to `values`.
"""

from __future__ import annotations

import json

from pyrite.model import types as t
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.values import corrupt_position
from pyrite.native.sql import bound, each, quote, sql_lambda
from pyrite.native.types import contains, duck_type, field_of, renamed_fields, stored, struct_of, typed

# What DuckDB accepts and Spark may not: a trailing comma, and NaN or infinity in any spelling.
_TRAILING_COMMA = r",\s*[\]}]"
_NON_NUMBER = r"(?:^|[,:\[])\s*-?(?i:nan|inf|infinity)\s*(?:[,\]}]|$)"
# More digits than survive DuckDB's passage through a double.
_SIXTEEN_DIGITS = [r"\d{16,}[.eE]", *[rf"\d{{{n}}}\.\d{{{16 - n}}}" for n in range(1, 16)]]
_LONG_FRACTION = rf"[,:\[]\s*-?(?:{'|'.join(_SIXTEEN_DIGITS)})"
# A fraction that Java writes with an exponent, or DuckDB does.
_UNUSUAL_FRACTION = r"(?:^|[,:\[])-?(?:\d{8,}\.|[\d.]+e|0\.000)"
_UP_TO_SEPARATOR = r"""((?:"(?:[^"\\]|\\.)*"|[^",:])*[,:])"""
_FEW_FIELDS = 24


def is_standard(text: str) -> str:
    """Whether `text` is JSON in every dialect."""
    # Searching for text is several times as fast as that pattern.
    is_suspect = f"contains(lower({text}), 'nan') OR contains(lower({text}), 'inf')"
    has_non_number = f"CASE WHEN {is_suspect} THEN regexp_matches({text}, '{_NON_NUMBER}') ELSE false END"
    return f"(json_valid({text}) AND NOT regexp_matches({text}, '{_TRAILING_COMMA}') AND NOT {has_non_number})"


def is_as_spark_writes(part: str) -> str:
    """Whether JSON that DuckDB wrote is what Spark would write for the same value."""
    return f"NOT regexp_matches({part}, '{_UNUSUAL_FRACTION}')"


def unquoted(part: str) -> str:
    """The text in a JSON string."""
    inside = f"substring({part}, 2, length({part}) - 2)"
    return f"CASE WHEN contains({part}, '\\') THEN json_extract_string({part}, '$') ELSE {inside} END"


def read_ordinary(text: str, kind: t.DataType, options: JsonOptions, fits_template: str = "false") -> str:
    """`text` must be cheap to repeat. `fits_template` is the test of a template for the struct `kind`."""
    if options.variant_column:
        return typed("NULL", kind)
    reader, branches = _Reader(text, options), []
    if contains(kind, t.DecimalType):
        branches.append(f"WHEN regexp_matches({text}, '{_LONG_FRACTION}') THEN NULL")
    if isinstance(kind, t.StructType):
        skipped = corrupt_position(kind, options)
        if fits_template != "false":
            branches.append(f"WHEN {fits_template} THEN {reader.struct(text, kind, skipped, is_vouched=True)}")
        value = reader.struct(text, kind, skipped)
    else:
        value = reader.value(text, kind)
    return f"CASE {' '.join(branches)} WHEN {is_standard(text)} THEN {value} END"


def is_plain(kind: t.DataType) -> bool:
    """Whether DuckDB's own conversion to this type is exact for the values that a template admits."""
    if isinstance(kind, t.StructType):
        return bool(kind.fields) and _has_plain_names(kind) and all(is_plain(field.dataType) for field in kind)
    if isinstance(kind, t.ArrayType):
        return is_plain(kind.elementType)
    return isinstance(kind, t.IntegralType) or kind in (t.STRING, t.BOOLEAN, t.DOUBLE)


def _has_plain_names(kind: t.StructType) -> bool:
    """Whether DuckDB can take them as the names of fields."""
    return all(name and name.isprintable() for name in kind.names) and len({*map(str.lower, kind.names)}) == len(kind)


def _structure(kind: t.DataType) -> object:
    """A plain type, as `json_transform` takes it."""
    if isinstance(kind, t.StructType):
        return {field.name: _structure(field.dataType) for field in kind}
    return [_structure(kind.elementType)] if isinstance(kind, t.ArrayType) else duck_type(kind)


class _Reader:
    """A `part` is the JSON text of a value, or NULL for JSON's null."""

    def __init__(self, document: str, options: JsonOptions) -> None:
        self._document = document
        self._options = options

    def value(self, part: str, kind: t.DataType) -> str:
        match kind := stored(kind):
            case t.StructType():
                return self.struct(part, kind)
            case t.ArrayType():
                return self._list(f"json_transform({part}, '[\"JSON\"]')", kind.elementType)
            case t.MapType():
                return self._map(part, kind)
        return self._scalar(f"CAST({part} AS VARCHAR)", kind)

    def struct(self, part: str, kind: t.StructType, skipped: int | None = None, is_vouched: bool = False) -> str:
        if not _has_plain_names(kind) or any(contains(field.dataType, t.VariantType) for field in kind):
            return typed("NULL", kind)
        if not kind.fields:
            return f"CASE WHEN starts_with({part}, '{{') THEN {struct_of([])} END"
        plain = {n for n, field in enumerate(kind) if is_vouched and is_plain(field.dataType)}

        def convert(parts: str) -> str:
            given = [f"struct_extract_at({parts}, {n + 1})" for n in range(len(kind))]

            def value(n: int, field: t.DataType) -> str:
                if n == skipped:
                    return typed("NULL", field)
                return renamed_fields(given[n], field, "numbered") if n in plain else self.value(given[n], field)

            def checked(row: str) -> str:
                unsure = sorted(set(range(len(kind))) - plain - {skipped})
                tests = [f"({given[n]} IS NULL OR {field_of(row, n)} IS NOT NULL)" for n in unsure]
                if not is_vouched:
                    tests.append(bound(lambda keys: none_repeats(keys, kind.names), f"json_keys({part})"))
                return f"CASE WHEN {' AND '.join(tests)} THEN {row} END" if tests else row

            return bound(checked, struct_of(value(n, field.dataType) for n, field in enumerate(kind)))

        structure = {f.name: _structure(f.dataType) if n in plain else "JSON" for n, f in enumerate(kind)}
        split = f"json_transform({part}, {quote(json.dumps(structure))})"
        return f"CASE WHEN starts_with({part}, '{{') THEN {bound(convert, split)} END"

    def _list(self, parts: str, element: t.DataType) -> str:
        if contains(element, t.VariantType):
            return typed("NULL", t.ArrayType(element))

        def convert(given: str) -> str:
            def checked(items: str) -> str:
                missed = sql_lambda(lambda item, n: f"{item} IS NULL AND list_extract({given}, {n}) IS NOT NULL", 2)
                is_whole = f"list_position({items}, NULL) IS NULL OR len(list_filter({items}, {missed})) = 0"
                return f"CASE WHEN {is_whole} THEN {items} END"

            return bound(checked, each(given, lambda item: self.value(item, element)))

        return bound(convert, parts)

    def _map(self, part: str, kind: t.MapType) -> str:
        parts = each(f"json_extract({part}, '$.*')", lambda item: f"nullif(CAST({item} AS VARCHAR), 'null')")

        def build(keys: str) -> str:
            is_map = f"starts_with({part}, '{{') AND list_unique({keys}) = len({keys})"
            return f"CASE WHEN {is_map} THEN map({keys}, {self._list(parts, kind.valueType)}) END"

        return bound(build, f"json_keys({part})")

    def _scalar(self, part: str, kind: t.DataType) -> str:
        number = f"TRY_CAST({part} AS {duck_type(kind)})"
        match kind:
            case t.StringType():
                return f"CASE WHEN starts_with({part}, '\"') THEN {unquoted(part)} ELSE {self._as_text(part)} END"
            case t.BooleanType():
                return f"CASE {part} WHEN 'true' THEN true WHEN 'false' THEN false END"
            case t.IntegralType():
                return f"CASE WHEN NOT contains({part}, '.') AND NOT contains({part}, 'e') THEN {number} END"
            case t.DecimalType():
                text = f"""trim({part}, '"')"""
                is_plain = rf"regexp_full_match({text}, '-?\d+(?:\.\d{{1,{max(kind.scale, 1)}}})?')"
                return f"CASE WHEN {is_plain} THEN TRY_CAST({text} AS {duck_type(kind)}) END"
            case t.FractionalType():
                return number
            case t.DateType() | t.TimestampType() | t.TimestampNTZType():
                parsed = bound(lambda text: self._options.times.parse_sql(text, kind), unquoted(part))
                is_seconds = rf"regexp_full_match({part}, '-?\d{{1,12}}')"
                counted = f" WHEN {is_seconds} THEN make_timestamptz(CAST({part} AS BIGINT) * 1000000)"
                return f"CASE WHEN starts_with({part}, '\"') THEN {parsed}{counted * (kind == t.TIMESTAMP)} END"
        return typed("NULL", kind)

    def _as_text(self, part: str) -> str:
        """A value that is no string, for a string column."""
        if not self._options.keeps_source:
            return f"CASE WHEN {is_as_spark_writes(part)} THEN {part} END"
        # The part is written as it was if the whole document is.
        rewritten = f"CAST(json_extract({self._document}, '$') AS VARCHAR)"
        return (
            f"CASE WHEN {part} IS NULL THEN NULL "
            rf"WHEN regexp_full_match({part}, '-?[1-9]\d*|true|false') OR {rewritten} = {self._document} THEN {part} "
            f"WHEN {_spaced(rewritten)} = {self._document} THEN {_spaced(part)} END"
        )


def _spaced(compact: str) -> str:
    """With a blank after each comma and colon, as Python writes JSON."""
    return rf"regexp_replace({compact} || ',', '{_UP_TO_SEPARATOR}', '\1 ', 'g')[1:-3]"


def none_repeats(keys: str, names: list[str]) -> str:
    """Of a repeated key, DuckDB takes the first value and Spark the last."""
    if len(names) > _FEW_FIELDS:
        return f"list_unique({keys}) = len({keys})"
    present = " + ".join(f"CAST(list_contains({keys}, {quote(name)}) AS INTEGER)" for name in names)
    wanted = sql_lambda(lambda key: f"{key} IN ({', '.join(map(quote, names))})")

    def compare(count: str) -> str:
        return f"CASE WHEN {count} = len({keys}) THEN true ELSE {count} = len(list_filter({keys}, {wanted})) END"

    return bound(compare, present)
