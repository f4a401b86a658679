"""JSON in string columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError, SparkRuntimeException
from pyrite.model.expressions import Expr, unaliased
from pyrite.model.semantics import Semantics
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, or_else, quote
from pyrite.native.types import stored, struct_of, typed
from pyrite.planner.functions import ANY, Apply, constant, generator, mismatch, scalar, wrong_count
from pyrite.planner.groups import scalar_call
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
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
    from pyrite.native.json.options import JsonOptions

__all__ = [
    "from_json",
    "get_json_object",
    "json_array_length",
    "json_object_keys",
    "json_tuple",
    "schema_of_json",
    "to_json",
]

# A line of plain text. It may be a word or a number, but not `null`.
_NO_DOCUMENT = "^(?:[0-9A-Za-mo-z]|n[^u])"
_DOCUMENTS = (t.StructType, t.ArrayType, t.MapType, t.VariantType)


def _options(call: Apply, position: int) -> JsonOptions:
    from pyrite.storage.formats.json.settings import json_options

    return json_options(options_at(call, position))


def _check_document(call: Apply, kind: t.DataType) -> None:
    if not isinstance(stored(kind), _DOCUMENTS):
        message = f"`{call.name}` needs a struct, an array, a map or a variant, not {t.sql_name(kind)}."
        raise mismatch("INVALID_JSON_SCHEMA", message)


def _parsed_type(call: Apply) -> t.DataType:
    from pyrite.storage.formats.json.format import check_readable
    from pyrite.storage.formats.json.settings import check_corrupt_column

    kind, options = schema_at(call, 1), _options(call, 2)
    _check_document(call, kind)
    check_readable(kind)
    check_corrupt_column(kind, options.corrupt_column)
    check_mode(call, options.mode)
    return kind


def _from_json(call: Apply, document: str, *_: str) -> str:
    from pyrite.native.json import values
    from pyrite.native.json.reading import read_ordinary

    kind, options = stored(call.type), _options(call, 2)

    def read(text: str) -> str:
        exact = row_kernel(values.from_json, kind, (text, t.STRING), constants=(kind, options))
        if isinstance(kind, t.StructType) and kind.fields and options.mode != "failfast" and not options.variant_column:
            corrupt = values.corrupt_position(kind, options)
            empty = struct_of(text if n == corrupt else typed("NULL", field.dataType) for n, field in enumerate(kind))
            exact = f"CASE WHEN regexp_matches({text}, '{_NO_DOCUMENT}') THEN {typed(empty, kind)} ELSE {exact} END"
        return or_else(typed(read_ordinary(text, kind, options), kind), text, exact)

    return bound(read, document)


@scalar(
    takes=[TEXT, ANY, OPTIONS],
    returns=_parsed_type,
    duckdb=_from_json,
    nullable=True,
    shown=lambda call, text, *_: "entries" if isinstance(call.type, t.MapType) else f"from_json({text})",
)
def from_json(
    col: ColumnOrName,
    schema: t.ArrayType | t.StructType | t.MapType | Column | str,
    options: Mapping[str, str] | None = None,
) -> Column:
    """JSON text as a struct, an array or a map. What does not fit the schema is NULL, unless the mode is FAILFAST."""
    return call("from_json", col, schema_column(schema), *option_map(options))


def _written_type(call: Apply) -> t.DataType:
    _options(call, 1)
    if call.types[0] != t.VOID:
        _check_document(call, call.types[0])
    return t.STRING


def _to_json(call: Apply, value: str, *_: str) -> str:
    from pyrite.native.json import writing

    return writing.to_json(value, call.types[0], _options(call, 1))


def _without_struct(call: Apply) -> Apply:
    """`to_json(struct(…))` writes the values as they are: DuckDB's cost for a field grows with the struct's width."""
    from pyrite.native.json import writing

    struct = unaliased(call.args[0])
    if not isinstance(struct, Apply) or struct.function.name != "struct" or not isinstance(struct.type, t.StructType):
        return call
    kind, options = struct.type, _options(call, 1)
    return scalar_call(lambda _, *values: writing.record_json(list(values), kind, options), t.STRING, *struct.args)


@scalar(
    takes=[ANY, OPTIONS],
    returns=_written_type,
    duckdb=_to_json,
    rewritten=_without_struct,
    nullable=True,
    shown="to_json({0})",
)
def to_json(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    """A struct, an array, a map or a variant as JSON text."""
    return call("to_json", col, *option_map(options))


def _schema_of(call: Apply, *_: str) -> str:
    from json import JSONDecodeError

    from pyrite.native.json import inference, syntax

    text, options = sample_text(call), _options(call, 1)
    try:
        value = None if syntax.is_blank(text, options.dialect) else syntax.first_value(text, options.dialect)[0]
    except JSONDecodeError as error:
        message = f"The sample is not valid JSON: {error.msg}."
        raise SparkRuntimeException(message, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION") from None
    shape = inference.shape_of(value, options)
    if isinstance(shape, list):
        is_of_objects = isinstance(shape[0], dict)
        empty: t.DataType = t.ArrayType(t.StructType()) if is_of_objects else t.STRING
    else:
        empty = t.StructType() if isinstance(shape, dict) else t.STRING
    kind = inference.type_of(shape, options)
    return quote(inference.ddl(empty if kind is None else kind))


def _schema_type(call: Apply) -> t.DataType:
    sample_text(call)
    _options(call, 1)
    return t.STRING


@scalar(
    takes=[constant(TEXT), OPTIONS],
    returns=_schema_type,
    duckdb=_schema_of,
    nullable=False,
    shown="schema_of_json({0})",
)
def schema_of_json(json: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """The type of a constant JSON document, as DDL."""
    return call("schema_of_json", sample_column("json", json), *option_map(options))


def _get_object(call: Apply, text: str, path: str) -> str:
    from pyrite.native.json.extracting import extract_sql

    known = call.literal(1)
    return bound(lambda document: extract_sql(document, path, known.value if known else None), text)


@scalar(takes=[TEXT, TEXT], returns=t.STRING, duckdb=_get_object, nullable=True)
def get_json_object(col: ColumnOrName, path: str) -> Column:
    """The text of the value at a path such as `$.a[0].b`; NULL if there is none, or if the JSON is not valid."""
    return call("get_json_object", col, literal(path))


def _tuple_arguments(args: Sequence[Expr], _: Semantics) -> Sequence[Expr]:
    if len(args) < 2:
        raise wrong_count("json_tuple", "a document and at least one key")
    if any(arg.type != t.STRING for arg in args):
        raise mismatch("NON_STRING_TYPE", "The arguments of `json_tuple` must be strings.")
    return args


def _tuple(call: Apply, text: str, *keys: str) -> str:
    from pyrite.native.json.extracting import fields_sql

    def row(values: str) -> str:
        cells = [f"list_extract({values}, {n + 1})" for n in range(len(keys))]
        return f"[{cells[0] if len(cells) == 1 else struct_of(cells)}]"

    names = [known.value if known else None for known in map(call.literal, range(1, len(call.args)))]
    return bound(row, bound(lambda document: fields_sql(document, keys, names), text))


@generator(
    takes=_tuple_arguments,
    returns=lambda call: t.StructType([t.StructField(f"c{n}", t.STRING) for n in range(len(call.args) - 1)]),
    duckdb=_tuple,
)
def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    """A column for each key, with the text of its value in a JSON object."""
    if not fields:
        raise PySparkValueError("json_tuple needs at least one field.", "CANNOT_BE_EMPTY", {"item": "field"})
    return call("json_tuple", col, *map(literal, fields))


def _array_length(_: Apply, text: str) -> str:
    from pyrite.native.json.extracting import array_length_sql

    return array_length_sql(text)


@scalar(takes=[TEXT], returns=t.INT, duckdb=_array_length, nullable=True)
def json_array_length(col: ColumnOrName) -> Column:
    """The number of elements of a JSON array; NULL for any other text."""
    return call("json_array_length", col)


def _object_keys(_: Apply, text: str) -> str:
    from pyrite.native.json.extracting import object_keys_sql

    return object_keys_sql(text)


@scalar(takes=[TEXT], returns=t.ArrayType(t.STRING), duckdb=_object_keys, nullable=True)
def json_object_keys(col: ColumnOrName) -> Column:
    """The keys of a JSON object; NULL for any other text."""
    return call("json_object_keys", col)
