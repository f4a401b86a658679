"""XML in string columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.native.sql import quote
from pyrite.native.types import contains
from pyrite.planner.functions import ANY, ANY_STRUCT, Apply, constant, mismatch, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.documents.arguments import (
    OPTIONS,
    TEXT,
    check_mode,
    option_map,
    options_at,
    sample_column,
    sample_text,
    schema_at,
    schema_column,
)

if TYPE_CHECKING:
    from pyrite.native.xml.options import XmlOptions

__all__ = [
    "from_xml",
    "schema_of_xml",
    "to_xml",
    "xpath",
    "xpath_boolean",
    "xpath_double",
    "xpath_float",
    "xpath_int",
    "xpath_long",
    "xpath_number",
    "xpath_short",
    "xpath_string",
]


def _options(call: Apply, position: int) -> XmlOptions:
    from pyrite.storage.formats.xml.settings import xml_options

    return xml_options(options_at(call, position))


def _parsed_type(call: Apply) -> t.DataType:
    from pyrite.storage.formats.json.settings import check_corrupt_column

    kind, options = schema_at(call, 1), _options(call, 2)
    if contains(kind, t.VariantType):
        raise not_implemented("reading XML as a VARIANT")
    if not isinstance(kind, t.StructType):
        raise mismatch("INVALID_XML_SCHEMA", f"`from_xml` needs a struct, not {t.sql_name(kind)}.")
    check_corrupt_column(kind, options.corrupt_column)
    check_mode(call, options.mode)
    return kind


def _from_xml(call: Apply, text: str, *_: str) -> str:
    from pyrite.native.xml.reading import read_record
    from pyrite.storage.formats.xml.texts import read_ordinary

    constants = (call.type, _options(call, 2))
    ordinary = arrow_kernel(read_ordinary, call.type, (text, t.STRING), constants=constants)
    return f"coalesce({ordinary}, {row_kernel(read_record, call.type, (text, t.STRING), constants=constants)})"


@scalar(takes=[TEXT, ANY, OPTIONS], returns=_parsed_type, duckdb=_from_xml, nullable=True, shown="from_xml({0})")
def from_xml(
    col: ColumnOrName, schema: t.StructType | Column | str, options: Mapping[str, str] | None = None
) -> Column:
    """An XML element as a struct of its attributes and children."""
    return call("from_xml", col, schema_column(schema), *option_map(options))


def _to_xml(call: Apply, value: str, *_: str) -> str:
    from pyrite.native.xml.writing_sql import element_sql

    kind = call.types[0]
    assert isinstance(kind, t.StructType)
    if contains(kind, t.VariantType):
        raise not_implemented("writing a VARIANT as XML")
    return element_sql(value, kind, _options(call, 1))


@scalar(takes=[ANY_STRUCT, OPTIONS], returns=t.STRING, duckdb=_to_xml, nullable=True, shown="to_xml({0})")
def to_xml(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    """A struct as an XML element. Fields whose names start with `_` become attributes."""
    return call("to_xml", col, *option_map(options))


def _schema_of(call: Apply, *_: str) -> str:
    from pyrite.native.xml.inference import schema_of

    return quote(schema_of(sample_text(call), _options(call, 1)))


def _schema_type(call: Apply) -> t.DataType:
    sample_text(call)
    check_mode(call, _options(call, 1).mode)
    return t.STRING


@scalar(
    takes=[constant(TEXT), OPTIONS], returns=_schema_type, duckdb=_schema_of, nullable=False, shown="schema_of_xml({0})"
)
def schema_of_xml(xml: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """The type of a constant XML element, as DDL."""
    return call("schema_of_xml", sample_column("xml", xml), *option_map(options))


def _evaluate(call: Apply, text: str, path: str) -> str:
    from pyrite.native.xml.queries import evaluate

    kind = t.DOUBLE if isinstance(call.type, t.NumericType) else call.type
    result = row_kernel(evaluate, kind, (text, t.STRING), (path, t.STRING), constants=[kind])
    return cast(result, kind, call.type, Mode.LEGACY, call.zone)


def _giving(kind: t.DataType) -> dict[str, Any]:
    return {"takes": [TEXT, constant(TEXT)], "returns": kind, "duckdb": _evaluate, "nullable": True}


@scalar(**_giving(t.ArrayType(t.STRING)))
def xpath(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The values of the text nodes and attributes that an XPath 1.0 expression selects."""
    return call("xpath", xml, path)


@scalar(**_giving(t.STRING))
def xpath_string(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The text of the first node that an XPath expression selects."""
    return call("xpath_string", xml, path)


@scalar(**_giving(t.BOOLEAN))
def xpath_boolean(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """Whether an XPath expression is true, or selects a node."""
    return call("xpath_boolean", xml, path)


@scalar(**_giving(t.DOUBLE))
def xpath_double(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The value of an XPath expression as a double; NaN if it is no number."""
    return call("xpath_double", xml, path)


@scalar(**_giving(t.DOUBLE))
def xpath_number(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The same as `xpath_double`."""
    return call("xpath_number", xml, path)


@scalar(**_giving(t.FLOAT))
def xpath_float(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The value of an XPath expression as a float; NaN if it is no number."""
    return call("xpath_float", xml, path)


@scalar(**_giving(t.LONG))
def xpath_long(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The value of an XPath expression as a BIGINT; 0 if it is no number."""
    return call("xpath_long", xml, path)


@scalar(**_giving(t.INT))
def xpath_int(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The value of an XPath expression as an INT; 0 if it is no number."""
    return call("xpath_int", xml, path)


@scalar(**_giving(t.SHORT))
def xpath_short(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The value of an XPath expression as a SMALLINT; 0 if it is no number."""
    return call("xpath_short", xml, path)
