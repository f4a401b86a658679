"""Documents as values of a schema, by Spark's rules in full. Values are in their internal form."""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import lru_cache, partial
from json import JSONDecodeError
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model import variants
from pyrite.model.errors import SparkRuntimeException
from pyrite.model.numbers import fit_decimal, to_float32
from pyrite.native.casts import Mode
from pyrite.native.casts.from_text import parse_interval
from pyrite.native.json import syntax
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.syntax import Members, Number
from pyrite.native.types import stored

_DECIMAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


class Problem(Exception):
    """A document, or a value in one, that does not fit."""

    def __init__(self, reason: str, value: Any = None, offset: int = 0) -> None:
        self.reason = reason
        self.value = value
        self.offset = offset
        """Where in the document it is, as far as that is known."""
        self.path: list[str] = []

    @classmethod
    def of_syntax(cls, error: JSONDecodeError) -> Problem:
        return cls(f"the text is not valid JSON ({error.msg})", offset=error.pos)

    def describe(self) -> str:
        return f"in the column `{'.'.join(self.path)}`, {self.reason}" if self.path else self.reason


class _NeedsSource(Exception):
    """The text of an object or an array is wanted, which only the slow reader keeps."""


class _Document:
    def __init__(self, sources: dict[int, str] | None = None) -> None:
        self.sources = sources
        self.problems: list[Problem] = []


class Parsed(NamedTuple):
    value: Any
    """What could be read. A struct's field that does not fit is NULL, and so is an array or a map around it."""
    problems: list[Problem]
    end: int
    """Where the document ends in the text."""


Converter = Callable[[Any, _Document], Any]


def corrupt_position(schema: t.DataType, options: JsonOptions) -> int | None:
    """Which field takes the text of a document that does not fit."""
    is_there = isinstance(schema, t.StructType) and options.corrupt_column in schema.names
    return schema.names.index(options.corrupt_column) if is_there else None  # type: ignore[attr-defined]


class Parser:
    """Reads documents as a struct, an array or a map. An array of structs may also be written as one object."""

    def __init__(self, kind: t.DataType, options: JsonOptions, record: t.DataType | None = None) -> None:
        """`record` is the struct that has the corrupt-record column, if that is not `kind`."""
        self._options = options
        self._record = record or kind
        self._takes_one = isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.StructType)
        self._convert = self._converter(kind)
        self._kind = kind

    def parse(self, text: str) -> Parsed:
        try:
            value, end = syntax.first_value(text, self._options.dialect)
        except JSONDecodeError as error:
            return Parsed(None, [Problem.of_syntax(error)], len(text))
        try:
            return self._converted(value, _Document(), end)
        except _NeedsSource:
            reader = syntax.Reader(text, self._options.dialect)
            return self._converted(reader.value(), _Document(reader.sources), end)

    def _converted(self, value: Any, document: _Document, end: int) -> Parsed:
        try:
            if value is None:
                raise _mismatch(value, self._kind)
            result = self._convert([value] if self._takes_one and type(value) is Members else value, document)
        except Problem as problem:
            return Parsed(None, [problem], end)
        return Parsed(result, document.problems, end)

    def _converter(self, kind: t.DataType) -> Converter:
        match kind := stored(kind):
            case t.StructType():
                return self._struct(kind)
            case t.ArrayType():
                return partial(_array, kind, self._converter(kind.elementType))
            case t.MapType():
                return partial(_map, kind, self._converter(kind.valueType))
            case t.StringType() | t.CharType() | t.VarcharType():
                return _source_text if self._options.keeps_source else _text
            case t.VariantType():
                return _variant
        return partial(_scalar, kind, _scalar_reader(kind, self._options))

    def _struct(self, kind: t.StructType) -> Converter:
        fields = {field.name: (n, self._converter(field.dataType)) for n, field in enumerate(kind)}
        if kind is self._record:
            fields.pop(self._options.corrupt_column, None)
            if self._options.variant_column in fields:
                return partial(_whole_variant, len(kind), fields[self._options.variant_column][0])
        return partial(_struct, kind, fields)


parser_of = lru_cache(maxsize=128)(Parser)


def _mismatch(value: Any, kind: t.DataType) -> Problem:
    shown = value if isinstance(value, Number) else syntax.compact(value)
    shown = shown if len(shown) <= 200 else shown[:200] + "…"
    return Problem(f"the value {shown} does not fit the type {t.sql_name(kind)}", value)


def _struct(kind: t.StructType, fields: dict[str, tuple[int, Converter]], value: Any, document: _Document) -> Any:
    if type(value) is not Members:
        return _only_null(value, kind)
    row: list[Any] = [None] * len(kind.fields)
    problems = document.problems
    for name, item in value:
        if name in fields:
            position, convert = fields[name]
            known = len(problems)
            try:
                row[position] = convert(item, document)
            except Problem as problem:
                problems.append(problem)
            for found in problems[known:]:
                found.path.insert(0, name)
    return tuple(row)


def _array(kind: t.ArrayType, convert: Converter, value: Any, document: _Document) -> Any:
    return [convert(item, document) for item in value] if type(value) is list else _only_null(value, kind)


def _map(kind: t.MapType, convert: Converter, value: Any, document: _Document) -> Any:
    if type(value) is not Members:
        return _only_null(value, kind)
    return {syntax.encodable(key): convert(item, document) for key, item in value}


def _only_null(value: Any, kind: t.DataType) -> None:
    if value is not None:
        raise _mismatch(value, kind)


def _text(value: Any, _: _Document) -> str | None:
    return None if value is None else syntax.as_text(value)


def _source_text(value: Any, document: _Document) -> str | None:
    if isinstance(value, list):
        if document.sources is None:
            raise _NeedsSource
        return document.sources[id(value)]
    return str(value) if type(value) is Number else _text(value, document)


def _variant(value: Any, _: _Document) -> str:
    def tree(part: Any) -> Any:
        if type(part) is Members:
            return variants.unique_members([(key, tree(item)) for key, item in part])
        if type(part) is Number:
            return float(part) if part in syntax.NON_NUMBERS else variants.number(part)
        return list(map(tree, part)) if type(part) is list else part

    try:
        return variants.encode(tree(value))
    except ValueError as error:
        raise Problem(str(error), value) from None


def _whole_variant(width: int, position: int, value: Any, document: _Document) -> tuple[Any, ...]:
    return tuple(_variant(value, document) if n == position else None for n in range(width))


def _scalar(kind: t.DataType, read: Callable[[Any], Any], value: Any, _: _Document) -> Any:
    result = None if value is None else read(value)
    return _only_null(value, kind) if result is None else result


def _scalar_reader(kind: t.DataType, options: JsonOptions) -> Callable[[Any], Any]:
    """The reader gives None for a value that does not fit."""
    match kind:
        case t.BooleanType():
            return lambda value: value if type(value) is bool else None
        case t.ByteType():
            # Spark takes unsigned bytes too.
            return lambda value: (value + 128) % 256 - 128 if type(value) is int and -128 <= value < 256 else None
        case t.IntegralType():
            return lambda value: value if type(value) is int and kind.holds(value) else None
        case t.DecimalType():
            return partial(_decimal, kind)
        case t.FractionalType():
            return partial(_float, kind == t.FLOAT, options.dialect.non_numbers)
        case t.BinaryType():
            return _binary
        case t.DatetimeType():
            return partial(_time, kind, options)
        case t.NullType():
            return lambda _: None
    return lambda value: parse_interval(kind, Mode.TRY, value) if type(value) is str else None


def decimal_in(text: str) -> Decimal | None:
    """The number in a string, which may have commas between its digits."""
    text = text.replace(",", "")
    try:
        return Decimal(text) if _DECIMAL.fullmatch(text) else None
    except InvalidOperation:
        return None


def _decimal(kind: t.DecimalType, value: Any) -> Decimal | None:
    number = decimal_in(str(value)) if type(value) in (int, Number, str) else None
    return None if number is None else fit_decimal(number, kind)


def _float(is_single: bool, allows_words: bool, value: Any) -> float | None:
    if type(value) not in (int, Number) and not (allows_words and type(value) is str and value in syntax.NON_NUMBERS):
        return None
    number = float(Number(value))
    return to_float32(number) if is_single else number


def _binary(value: Any) -> bytes | None:
    try:
        return binascii.a2b_base64("".join(value.split()), strict_mode=True) if type(value) is str else None
    except ValueError:
        return None


def _time(kind: t.DataType, options: JsonOptions, value: Any) -> int | None:
    if type(value) is int and kind == t.TIMESTAMP:
        return value * 10**6 if t.LONG.holds(value * 10**6) else None
    return options.times.parse(value, kind) if type(value) is str else None


def with_corrupt_text(row: tuple[Any, ...] | None, text: str, width: int, position: int | None) -> tuple[Any, ...]:
    """What the permissive mode makes of a record that does not fit."""
    return tuple(text if n == position else row and row[n] for n in range(width))


def from_json(kind: t.DataType, options: JsonOptions, text: str) -> Any:
    if syntax.is_blank(text, options.dialect):
        return None
    value, problems, _ = parser_of(kind, options).parse(text)
    if not problems:
        return value
    if options.mode == "failfast":
        message = f"A document can't be read: {problems[0].describe()}. With the mode PERMISSIVE that gives NULL."
        raise SparkRuntimeException(message, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
    if isinstance(kind, t.StructType):
        return with_corrupt_text(value, text, len(kind), corrupt_position(kind, options))
    return value
