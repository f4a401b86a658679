"""The schemas and options that document functions take."""

from __future__ import annotations

from collections.abc import Mapping

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.settings import as_text
from pyrite.planner.functions import ANY, Apply, constant, exactly, mismatch, optional
from pyrite.sql.arguments import wrong_type
from pyrite.sql.functions.build import Column, call, literal
from pyrite.storage.options import Options

TEXT = exactly(t.STRING)
OPTIONS = optional(constant(ANY))


def option_map(options: Mapping[str, str] | None) -> list[Column]:
    """The last argument of a call, if there are options."""
    texts = [literal(as_text(text)) for pair in (options or {}).items() for text in pair]
    return [call("map", *texts)] if texts else []


def options_at(call: Apply, position: int) -> Options:
    if len(call.args) <= position:
        return Options({}, call.semantics)
    kind = call.types[position]
    if not isinstance(kind, t.MapType):
        raise AnalysisException("The options must be given with map().", "INVALID_OPTIONS.NON_MAP_FUNCTION")
    if call.value(position) and (kind.keyType, kind.valueType) != (t.STRING, t.STRING):
        raise AnalysisException("The options must be strings.", "INVALID_OPTIONS.NON_STRING_TYPE")
    return Options(call.value(position) or {}, call.semantics)


def schema_column(schema: t.DataType | Column | str) -> Column:
    if not isinstance(schema, t.DataType | Column | str):
        raise wrong_type("schema", "a DataType, a string or a Column", schema)
    return literal(schema.json() if isinstance(schema, t.DataType) else schema)


def schema_at(call: Apply, position: int) -> t.DataType:
    """A type that is given as DDL or in its JSON form. Any part of a document may be missing, so all is nullable."""
    from pyrite.planner import constants

    given = call.args[position]
    text = constants.evaluate(given) if given.is_constant and given.type == t.STRING else None
    if text is None:
        raise AnalysisException("The schema must be a constant string.", "INVALID_SCHEMA.NON_STRING_LITERAL")
    return t.plain_strings(_parse_schema(text)).toNullable()


def _parse_schema(text: str) -> t.DataType:
    if not text.lstrip().startswith(("{", '"')):
        return t.DataType.fromDDL(text)
    import json

    try:
        return t.from_json(json.loads(text))
    except (ValueError, KeyError, TypeError):
        raise AnalysisException(f"{text!r} is not the JSON form of a type.", "INVALID_SCHEMA.PARSE_ERROR") from None


def sample_text(call: Apply) -> str:
    """The document whose schema is wanted."""
    if call.value(0) is None:
        raise mismatch("UNEXPECTED_NULL", f"The argument of `{call.name}` must not be NULL.")
    return call.value(0)


def sample_column(argument: str, sample: Column | str) -> Column:
    if not isinstance(sample, Column | str):
        raise wrong_type(argument, "a Column or a string", sample)
    return literal(sample)


def check_mode(call: Apply, mode: str | None) -> None:
    if mode == "dropmalformed":
        message = f"`{call.name}` can't drop rows. Use the mode PERMISSIVE or FAILFAST."
        raise AnalysisException(message, "PARSE_MODE_UNSUPPORTED")
