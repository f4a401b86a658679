"""SQL that makes variants and takes them apart. model/variants.py describes how one is held.

DuckDB writes the JSON that it has read anew, and a fraction passes through a double. It is given only the variants
that `survive` that; the others go to Python. Arguments must be cheap to repeat.
"""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model import variants
from pyrite.native.casts.to_text import to_text
from pyrite.native.json.reading import SIXTEEN_DIGITS, is_standard
from pyrite.native.json.syntax import quoted
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.native.sql import bound, each, fail, let, quote, unless_null
from pyrite.native.types import check_loop_depth, contains, field_of, stored, struct_of

_STRING = r'"(?:[^"\\]|\\.)*"'
_CHANGED_NUMBERS = [r"[\d.]+[eE]", r"0\.00000", r"\d{39}", "NaN", "Inf", *SIXTEEN_DIGITS]
_TEXTS = t.ArrayType(t.STRING)
_MEMBERS = t.StructType([t.StructField("keys", _TEXTS), t.StructField("values", t.ArrayType(t.VARIANT))])


def survive(variant: str, target: t.DataType = t.VARIANT) -> str:
    """Whether DuckDB's copy has the same numbers. A fraction's last zeros count only where it stays a variant."""
    changed = _CHANGED_NUMBERS + [r"\d+\.\d+0\b"] * contains(target, t.VariantType)
    return rf"(NOT regexp_matches({variant}, '(?:^|[,:\[])\s*-?(?:{'|'.join(changed)})'))"


def is_held_as_it_is(text: str) -> str:
    """Whether JSON text is valid, and a variant without any change."""
    from pyrite.native.json.scanning import have_distinct_keys

    has_odd_escape = rf"""contains({text}, '\u0000') OR contains({text}, '\ud') OR contains({text}, '\uD')"""
    is_bare = f"{text} >= '!' AND {text}[-1] >= '!'"
    is_plain = rf"{is_standard(text)} AND {is_bare} AND NOT (contains({text}, '\') AND ({has_odd_escape}))"
    # Past this, Python has to tell whether it is nested too deeply.
    is_shallow = f"(strlen({text}) < 1000 OR strlen({text}) - strlen(replace({text}, '[', '')) < 500)"
    distinct = arrow_kernel(have_distinct_keys, t.BOOLEAN, (text, t.STRING))
    return (
        f"CASE WHEN {is_plain} AND {is_shallow} THEN CASE WHEN contains({text}, ',') THEN {distinct} ELSE true END END"
    )


def as_json(variant: str, exact: str) -> str:
    """With sorted keys, and whole decimals without a point."""

    def without_points(text: str) -> str:
        trimmed = rf"regexp_replace({text}, '({_STRING})|-(0)\.0\b|\.0\b', '\1\2', 'g')"
        return rf"CASE WHEN regexp_matches({text}, '\.0\b') THEN {trimmed} ELSE {text} END"

    is_plain = rf"{survive(variant, t.STRING)} AND NOT contains({variant}, '\u0000')"
    return f"CASE WHEN {is_plain} THEN {bound(without_points, f'json_normalize({variant})')} ELSE {exact} END"


def elements(variant: str, target: t.DataType = t.VARIANT) -> str:
    """NULL for what is no array. `target` is the type to which they will be cast."""
    native = f"CAST(json_extract({variant}, '$[*]') AS VARCHAR[])"
    exact = row_kernel(_elements, t.ArrayType(t.VARIANT), (variant, t.VARIANT))
    return _if_starts(variant, "[", target, native, exact)


def members(variant: str, target: t.DataType = t.VARIANT, in_order: bool = True) -> str:
    """A struct of an object's keys and its values. NULL for what is no object."""
    native = bound(
        lambda text: struct_of([f"json_keys({text})", f"CAST(json_extract({text}, '$.*') AS VARCHAR[])"]),
        f"json_normalize({variant})" if in_order else variant,
    )
    exact = row_kernel(_members, _MEMBERS, (variant, t.VARIANT))
    return _if_starts(variant, "{", target, native, exact)


def _if_starts(variant: str, opening: str, target: t.DataType, native: str, exact: str) -> str:
    parts = f"CASE WHEN {survive(variant, target)} THEN {native} ELSE {exact} END"
    return f"CASE WHEN starts_with({variant}, '{opening}') THEN {parts} END"


def _elements(variant: str) -> list[str]:
    return list(map(variants.encode, variants.decode(variant)))


def _members(variant: str) -> tuple[list[str], list[str]]:
    tree = variants.decode(variant)
    keys = sorted(tree)
    return keys, [variants.encode(tree[key]) for key in keys]


def of_value(sql: str, kind: t.DataType) -> str:
    """The variant for a value of a type that it `can_hold`."""
    check_loop_depth(kind)
    return let(lambda value: _of_value(value, stored(kind)), sql)


def _of_value(value: str, kind: t.DataType) -> str:
    def part(sql: str, of_type: t.DataType) -> str:
        return f"coalesce({of_value(sql, of_type)}, 'null')"

    def joined(opening: str, items: str, closing: str) -> str:
        return unless_null([value], f"concat('{opening}', list_aggregate({items}, 'string_agg', ','), '{closing}')")

    def marked(letter: str, text: str) -> str:
        return rf"""('"\u0000{letter}' || {text} || '"')"""

    text = f"CAST({value} AS VARCHAR)"
    match kind:
        case t.ArrayType():
            return joined("[", each(value, lambda item: part(item, kind.elementType)), "]")
        case t.MapType():

            def member(pair: str) -> str:
                return f"concat(to_json({pair}.key), ':', {part(f'{pair}.value', kind.valueType)})"

            return joined("{", each(f"map_entries({value})", member), "}")
        case t.StructType() if len(set(kind.names)) < len(kind):
            return unless_null([value], fail("VARIANT_DUPLICATE_KEY", "'A VARIANT can''t have a key twice.'"))
        case t.StructType():
            pieces = [
                f"{quote(',' * bool(n) + quoted(field.name) + ':')}, {part(field_of(value, n), field.dataType)}, "
                for n, field in enumerate(kind)
            ]
            return unless_null([value], f"concat('{{', {''.join(pieces)}'}}')")
        case t.StringType():
            escaped = f"CASE WHEN starts_with({value}, chr(0)) THEN chr(0) || 's' || {value} ELSE {value} END"
            return f"CAST(to_json({escaped}) AS VARCHAR)"
        case t.DoubleType():
            finite = bound(
                lambda digits: f"CASE WHEN contains({digits}, 'e') THEN {digits} ELSE {digits} || 'e0' END", text
            )
            return f"CASE WHEN isfinite({value}) THEN {finite} ELSE {to_text(value, kind, 'UTC')} END"
        case t.DecimalType():
            return to_text(value, kind, "UTC") if kind.scale else marked("m", text)
        case t.FloatType():
            text = f"CAST(CAST({value} AS DOUBLE) AS VARCHAR)"
        case t.BinaryType():
            text = f"lower(hex({value}))"
        case t.DateType():
            text = f"({value} - DATE '1970-01-01')"
        case t.TimestampType() | t.TimestampNTZType():
            text = f"epoch_us({value})"
    return marked(variants.LETTERS[kind], text) if kind in variants.LETTERS else text
