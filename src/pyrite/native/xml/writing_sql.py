"""SQL that writes rows as the records of an XML file. Shapes that it lacks go to `writing`, which it follows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.native.casts import to_text
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import each, let, quote, unless_null
from pyrite.native.types import field_of, stored, struct_of
from pyrite.native.xml import writing
from pyrite.native.xml.options import XmlOptions
from pyrite.native.xml.tree import escaped

# The time that DuckDB takes to plan doubles with each level.
_MOST_LEVELS = 5


def record_sql(values: Sequence[str], schema: t.StructType, options: XmlOptions) -> str:
    """`values` are plain column names."""
    if options.null_text is None and _has_only_children(schema, options):
        return _Writer(options).struct(options.row_tag, values, schema, 1, options.indent)
    return row_kernel(_record, t.STRING, (struct_of(values), schema), constants=(schema, options))


def element_sql(struct: str, schema: t.StructType, options: XmlOptions) -> str:
    """What `to_xml` gives. `struct` must be cheap to repeat."""
    if options.null_text is not None or not _has_only_children(schema, options):
        return row_kernel(writing.write_record, t.STRING, (struct, schema), constants=(schema, options))
    text = _Writer(options).struct(options.row_tag, [field_of(struct, n) for n in range(len(schema))], schema, 0, "")
    return unless_null([struct], text if options.indent else f"{text} || chr(10)")


def _record(schema: t.StructType, options: XmlOptions, row: tuple[Any, ...]) -> str:
    return options.indent + writing.element(options.row_tag, row, schema, options, 1)


def _has_only_children(kind: t.StructType, options: XmlOptions) -> bool:
    return not any(name == options.value_tag or _is_attribute(name, options) for name in kind.names)


def _is_attribute(name: str, options: XmlOptions) -> bool:
    return bool(options.attribute_prefix) and name.startswith(options.attribute_prefix)


class _Writer:
    """Each element comes with its line break and indentation, but a record only with the latter."""

    def __init__(self, options: XmlOptions) -> None:
        self._options = options

    def _newline(self, depth: int) -> str:
        return "\n" + self._options.indent * depth if self._options.indent else ""

    def struct(self, name: str, values: Sequence[str], kind: t.StructType, depth: int, before: str) -> str:
        opening = f"{before}<{writing.checked(name, self._options)}"
        fields = zip(kind, values, strict=True)
        pieces = [
            piece for field, value in fields for piece in self._member(field.name, value, field.dataType, depth + 1)
        ]
        full = f"concat({', '.join([quote(opening + '>'), *pieces, quote(f'{self._newline(depth)}</{name}>')])})"
        is_filled = " OR ".join(map(_is_written, values, [field.dataType for field in kind])) or "false"
        return f"CASE WHEN {is_filled} THEN {full} ELSE {quote(opening + '/>')} END"

    def _member(self, name: str, value: str, kind: t.DataType, depth: int) -> list[str]:
        """Pieces that are all NULL if there is nothing to write."""
        if isinstance(kind := stored(kind), t.ArrayType):
            items = each(value, lambda item: f"concat({', '.join(self._element(name, item, kind.elementType, depth))})")
            return [f"list_aggregate({items}, 'string_agg', '')"]
        return self._element(name, value, kind, depth)

    def _element(self, name: str, value: str, kind: t.DataType, depth: int) -> list[str]:
        options, kind = self._options, stored(kind)
        if isinstance(kind, t.StructType) and _has_only_children(kind, options) and depth < _MOST_LEVELS:
            fields = [field_of(value, n) for n in range(len(kind))]
            return [unless_null([value], self.struct(name, fields, kind, depth, self._newline(depth)))]
        if not isinstance(kind, t.StringType | t.NumericType | t.BooleanType | t.DatetimeType):
            written = row_kernel(_child, t.STRING, (value, kind), constants=(name, kind, options, depth))
            return [f"{quote(self._newline(depth))} || {written}"]
        opening, closing = f"{self._newline(depth)}<{writing.checked(name, options)}>", f"</{name}>"
        return [unless_null([value], quote(opening)), self._text(value, kind), unless_null([value], quote(closing))]

    def _text(self, value: str, kind: t.DataType) -> str:
        times = self._options.times
        if isinstance(kind, t.StringType):
            return let(_escaped, value)
        if times.pattern(kind):
            return let(_escaped, times.format_sql(value, kind))
        is_timestamp = isinstance(kind, t.TimestampType | t.TimestampNTZType)
        return times.format_sql(value, kind) if is_timestamp else to_text(value, kind, times.zone, exponents=True)


def _child(name: str, kind: t.DataType, options: XmlOptions, depth: int, value: Any) -> str:
    return writing.element(name, value, kind, options, depth)


def _is_written(value: str, kind: t.DataType) -> str:
    return f"list_count({value}) > 0" if isinstance(stored(kind), t.ArrayType) else f"{value} IS NOT NULL"


def _escaped(text: str) -> str:
    usual = f"replace(replace(replace({text}, '&', '&amp;'), '<', '&lt;'), ']]>', ']]&gt;')"
    has_controls = rf"regexp_matches({text}, '[\x00-\x08\x0b-\x1f]')"
    return (
        rf"CASE WHEN NOT regexp_matches({text}, '[&<>\x00-\x1f]') THEN {text} "
        f"WHEN {has_controls} THEN {row_kernel(escaped, t.STRING, (text, t.STRING))} ELSE {usual} END"
    )
