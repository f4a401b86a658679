"""Turns cells into typed values, and infers their types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrite.model import types as t
from pyrite.native.casts import Mode, cast
from pyrite.native.database import Database
from pyrite.native.literals import literal
from pyrite.native.sql import let, quote
from pyrite.native.types import duck_type, stored, typed
from pyrite.storage.options import Options

_INTEGER = r"[+-]?\d+"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_DATE = "9999-99-99".replace("9", "[0-9]")
_TIMESTAMP_START = r"^\s*(?:[+-]?\d{4,6}(?:-\d\d?(?:-\d\d?(?:[ T].*)?)?)?\s*$|T\d|\d\d?:\d)"
_SPECIAL_FLOATS = {"nanValue": "NaN", "positiveInf": "Inf", "negativeInf": "-Inf"}
_ZONE = r":\d+(?:\.\d*)? *[A-Za-z+-]"
_PATTERN_OPTIONS: dict[type, str] = {
    t.DateType: "dateFormat",
    t.TimestampType: "timestampFormat",
    t.TimestampNTZType: "timestampNTZFormat",
    t.TimeType: "timeFormat",
}
_WHOLE_NUMBER = t.DecimalType(t.MAX_PRECISION, 0)
# Inference gives a cell the first of these that it fits.
_LADDER = (t.INT, t.LONG, _WHOLE_NUMBER, t.DOUBLE, t.DATE, t.TIMESTAMP, t.BOOLEAN)


def pattern_of(kind: t.DataType, options: Options) -> str | None:
    """The pattern that the user gave for dates or times of this type."""
    return options.find(_PATTERN_OPTIONS[type(kind)]) if type(kind) in _PATTERN_OPTIONS else None


def parser_policy(options: Options) -> str:
    return options.settings.get("spark.sql.legacy.timeParserPolicy", "CORRECTED").upper()


class Values:
    def __init__(self, options: Options) -> None:
        options.only("locale", "en-US", "en", "en_US", "US")
        self._options = options
        self.has_own_nulls = bool(options.find("nullValue") or options.find("emptyValue"))
        """Whether the NULLs are other cells than just the empty ones."""

    def text(self, cell: str) -> str:
        """A cell's text, or NULL if it stands for no value."""
        if empty := self._options.find("emptyValue"):
            cell = f"CASE WHEN {cell} = '' THEN {quote(empty)} ELSE {cell} END"
        return f"nullif({cell}, {quote(self._options.text('nullValue', ''))})"

    def convert(self, text: str, kind: t.DataType) -> str:
        """NULL where `text` is not a value of the type."""
        return let(lambda value: self._convert(value, stored(kind)), text)

    def has_plain_form(self, kind: t.DataType) -> bool:
        if kind == t.DOUBLE:
            return not any(name in self._options for name in _SPECIAL_FLOATS)
        return isinstance(kind, t.IntegralType) or (kind == t.DATE and not pattern_of(kind, self._options))

    def arrow_reads(self, kind: t.DataType) -> bool:
        """Whether the options leave the usual form of a type as Arrow has it."""
        return not self.has_own_nulls and (self.has_plain_form(kind) or isinstance(kind, t.DecimalType))

    def is_plain(self, text: str, kind: t.DataType) -> str:
        """Whether `text` is in the usual form of a type that has one, which DuckDB's own cast reads as Spark does."""
        attempt = _attempt(text, kind)
        if isinstance(kind, t.IntegralType):
            return f"coalesce(CAST({attempt} AS VARCHAR) = {text}, false)"
        has_shape = f"{text} GLOB '{_DATE}'" if kind == t.DATE else _matches(text, _NUMBER)
        return f"coalesce({has_shape} AND {attempt} IS NOT NULL, false)"

    def _convert(self, text: str, kind: t.DataType) -> str:
        options, attempt = self._options, _attempt(text, kind)
        match kind:
            case t.NullType():
                return typed("NULL", kind)
            case t.BooleanType():
                return f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false END"
            case t.IntegralType():
                is_integer = f"WHEN {self.is_plain(text, kind)} THEN {attempt} WHEN {_matches(text, _INTEGER)}"
                return f"CASE {is_integer} THEN {attempt} END"
            case t.DecimalType():
                number = cast(f"replace({text}, ',', '')", t.STRING, kind, Mode.TRY, options.zone)
                return f"CASE WHEN NOT (starts_with({text}, ' ') OR ends_with({text}, ' ')) THEN {number} END"
            case t.FractionalType():
                return self._float(text, kind, attempt)
        lenient = cast(text, t.STRING, kind, Mode.TRY, options.zone)
        if pattern := pattern_of(kind, options):
            from pyrite.native.patterns import parse_sql

            parsed = parse_sql(text, pattern, kind, options.zone, parser_policy(options))
            return f"coalesce({parsed}, {lenient})" if options.flag("enableDateTimeParsingFallback") else parsed
        if kind == t.TIMESTAMP_NTZ:
            return f"CASE WHEN NOT regexp_matches({text}, '{_ZONE}') THEN {lenient} END"
        return lenient

    def _float(self, text: str, kind: t.DataType, attempt: str) -> str:
        named = [
            f"WHEN {text} = {quote(self._options.text(option, value))} THEN {typed(quote(value), kind)}"
            for option, value in _SPECIAL_FLOATS.items()
        ]
        javas = (
            rf"regexp_extract({text}, '^[\x00-\x20]*(?:({_NUMBER})[dDfF]?|([+-]?Infinity)|[+-]?(NaN))[\x00-\x20]*$')"
        )
        unusual = f"TRY_CAST(regexp_replace({javas}, '[dDfF]?[\\x00-\\x20]*$', '') AS {duck_type(kind)})"
        return f"CASE {' '.join(named)} WHEN {_matches(text, _NUMBER)} THEN {attempt} ELSE {unusual} END"

    def convert_strictly(self, text: str, kind: t.DataType) -> str:
        """Like `convert`, but NULL also where the text is of a wider type and would lose something."""
        converted = self.convert(text, kind)
        if isinstance(kind, t.DecimalType):
            return f"CASE WHEN {_matches(text, _INTEGER)} THEN {converted} END"
        if pattern_of(kind, self._options):
            return converted
        if kind == t.DATE:
            return f"CASE WHEN {self.is_plain(text, kind)} THEN {_attempt(text, kind)} END"
        # The test spares most text the way through the cast's kernel.
        return (
            f"CASE WHEN regexp_matches({text}, '{_TIMESTAMP_START}') THEN {converted} END"
            if kind == t.TIMESTAMP
            else converted
        )

    def infer(self, columns: Sequence[Iterable[str | None]]) -> list[t.DataType]:
        """For each column of cells, the type that holds them all. VOID if they have no value."""
        cells = [(n, cell) for n, column in enumerate(columns) for cell in set(column) if cell is not None]
        kinds: list[t.DataType] = [t.VOID] * len(columns)
        if not cells:
            return kinds
        ladder = [kind for kind in _LADDER if kind != t.DATE or self._options.flag("preferDate", True)]
        steps = [f"WHEN {self.convert_strictly('text', kind)} IS NOT NULL THEN {n}" for n, kind in enumerate(ladder)]
        step = f"CASE {' '.join(steps)} ELSE {len(ladder)} END"
        numbers = literal([n for n, _ in cells], t.ArrayType(t.INT))
        texts = literal([cell for _, cell in cells], t.ArrayType(t.STRING))
        rows = f"SELECT unnest({numbers}) AS n, unnest({texts}) AS cell"
        rows = f"SELECT n, {self.text('cell')} AS text FROM ({rows})"
        sql = f"SELECT n, {step}, max(length(ltrim(text, '+-0'))) FROM ({rows}) WHERE text IS NOT NULL GROUP BY ALL"
        for column, number, digits in Database.current().fetch(sql):
            kind = [*ladder, t.STRING][number]
            kinds[column] = self.wider(kinds[column], t.DecimalType(digits, 0) if kind == _WHOLE_NUMBER else kind)
        return kinds

    def wider(self, a: t.DataType, b: t.DataType) -> t.DataType:
        if a == b or t.VOID in (a, b):
            return b if a == t.VOID else a
        if {a, b} == {t.DATE, t.TIMESTAMP}:
            # The timestamps' parser must be able to read the dates.
            has_patterns = pattern_of(a, self._options) or pattern_of(b, self._options)
            return t.STRING if has_patterns else t.TIMESTAMP
        if not isinstance(a, t.NumericType) or not isinstance(b, t.NumericType):
            return t.STRING
        if t.DOUBLE in (a, b):
            return t.DOUBLE
        if {a, b} == {t.INT, t.LONG}:
            return t.LONG
        return t.DecimalType(max(getattr(kind, "precision", 20 if kind == t.LONG else 10) for kind in (a, b)), 0)


def _attempt(text: str, kind: t.DataType) -> str:
    return f"TRY_CAST({text} AS {duck_type(kind)})"


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, '{pattern}')"
