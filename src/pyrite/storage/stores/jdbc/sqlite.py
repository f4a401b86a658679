"""SQLite, in which a column of any type may hold any value."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import pyarrow as pa
import pyarrow.compute as pc
from adbc_driver_manager.dbapi import Connection, Cursor, Error
from adbc_driver_sqlite import StatementOptions, dbapi

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.native.batches import resized
from pyrite.native.convert.arrays import to_internal
from pyrite.storage.options import Options
from pyrite.storage.stores import filters as f
from pyrite.storage.stores.jdbc.dialect import Chosen, Column, Dialect, NotPushed, fetch, quoted, unwritable

_BATCH_ROWS = 1 << 15
_FETCHED_ROWS = 1 << 10
"""The driver fills a batch whatever its bytes, and one with over 2 GiB in a column is broken."""
_REAL_DIGITS = 15
"""So many decimal digits survive in a REAL."""
_URI_PARAMETERS = ("mode", "cache", "immutable", "nolock", "vfs")
_PRAGMAS = ("busy_timeout", "foreign_keys", "journal_mode", "synchronous")
_NAMES: dict[t.DataType, str] = {
    t.BOOLEAN: "BOOLEAN",
    t.BYTE: "TINYINT",
    t.SHORT: "SMALLINT",
    t.INT: "INTEGER",
    t.LONG: "BIGINT",
    t.FLOAT: "REAL",
    t.DOUBLE: "DOUBLE PRECISION",
    t.STRING: "TEXT",
    t.BINARY: "BLOB",
    t.DATE: "DATE",
    t.TIMESTAMP: "TIMESTAMP",
    t.TIMESTAMP_NTZ: "TIMESTAMP_NTZ",
}
_MOMENTS = (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ)


def _affinity(declared: str) -> str:
    """What SQLite converts a column's values to, where it can."""
    rules = {"INT": "INTEGER", "CHAR|CLOB|TEXT": "TEXT", "BLOB|^$": "BLOB", "REAL|FLOA|DOUB": "REAL"}
    return next((name for pattern, name in rules.items() if re.search(pattern, declared.upper())), "NUMERIC")


class Sqlite(Dialect):
    # The rows may come from this same file, so it is locked only when they have all arrived.
    after_staging = ("BEGIN IMMEDIATE",)

    def __init__(self, url: str, options: Options) -> None:
        path, _, query = url[len("jdbc:sqlite:") :].partition("?")
        properties = dict(parse_qsl(query))
        options = Options({"busy_timeout": "60000"} | options.values | properties, options.semantics)
        super().__init__(options)
        path = unquote(urlsplit(path).path) if path.startswith("file:") else path
        self._path = None if path in ("", ":memory:") else os.path.realpath(path)
        self._uri_parameters = {name: value for name, value in properties.items() if name in _URI_PARAMETERS}
        self.identity = (self._path,)
        options.only("date_class", "integer", "text")
        options.only("date_string_format")
        is_seconds = options.choice("date_precision", ("seconds", "milliseconds"), "milliseconds") == "seconds"
        self._units_per_second = 1 if is_seconds else 1000

    def connect(self, writes: bool) -> Connection:
        if self._path is None:
            return dbapi.connect(":memory:", autocommit=True)
        if not writes and not os.path.exists(self._path):
            raise AnalysisException(f"There is no SQLite database at {self._path}.", "PATH_NOT_FOUND")
        return dbapi.connect(f"file:{quote(self._path)}?{urlencode(self._uri_parameters)}", autocommit=True)

    def preamble(self) -> list[str]:
        return [f"PRAGMA {name} = {quoted(self.options.values[name])}" for name in _PRAGMAS if name in self.options]

    def columns(self, cursor: Cursor, relation: str, chosen: Chosen) -> list[Column]:
        declared = _declared_types(cursor, relation)
        kinds = {name: chosen(name) or self._declared_kind(text) for name, text in declared.items()}
        if open_names := [name for name, kind in kinds.items() if kind is None]:
            items = ", ".join(f"group_concat(DISTINCT typeof({quoted(name)}))" for name in open_names)
            (found,) = fetch(cursor, f"SELECT {items} FROM {relation}")
            for name, classes in zip(open_names, found, strict=True):
                kinds[name] = _kind_of_values(set((classes or "null").split(",")) - {"null"}, declared[name])
        return [self._column(t.StructField(name, kind or t.STRING)) for name, kind in kinds.items()]

    def _declared_kind(self, declared: str) -> t.DataType | None:
        """None if only the values can tell. Any integer column holds 64 bits, and any real one a double."""
        text = declared.upper()
        if match := re.fullmatch(r"(?:DECIMAL|NUMERIC|DECIMAL_TEXT) *\( *(\d+) *(?:, *(\d+) *)?\)", text):
            precision, scale = min(int(match[1]), t.MAX_PRECISION), int(match[2] or 0)
            return t.DecimalType(precision, min(scale, precision))
        named = {"BOOLEAN": t.BOOLEAN, "BOOL": t.BOOLEAN, "BIT(1)": t.BOOLEAN, "DATE": t.DATE}
        named |= {"TIMESTAMP": self.zoneless, "DATETIME": self.zoneless, "TIMESTAMP_NTZ": t.TIMESTAMP_NTZ}
        return named.get(text) or {"INTEGER": t.LONG, "TEXT": t.STRING, "REAL": t.DOUBLE}.get(_affinity(text))

    def _column(self, field: t.StructField) -> Column:
        """Numbers sort before text, and text before BLOBs, so an index can find the doubtful rows too."""
        name, kind = quoted(field.name), field.dataType
        storage = f"typeof({name})"
        fits, compared, doubtful = f"{storage} <> 'blob'", None, f"{name} >= ''"
        value = f"CAST({name} AS TEXT)"
        if kind == t.BOOLEAN or isinstance(kind, t.IntegralType):
            value, compared = f"CAST({name} AS INTEGER)", name
            fits = f"{storage} = 'integer' OR {value} = +{name}"
            fits = f"{value} IN (0, 1) AND ({fits})" if kind == t.BOOLEAN else fits
        elif kind in (t.DOUBLE, t.FLOAT):
            value, compared = f"CAST({name} AS REAL)", name if kind == t.DOUBLE else None
            fits = f"{storage} = 'real' OR {value} = {name}"
        elif kind == t.STRING:
            compared, doubtful = name, f"{name} < '' OR {name} >= x''"
            fits = "true"  # Arrow checks that a BLOB is UTF-8.
        elif kind == t.BINARY:
            value, fits = f"CAST({name} AS BLOB)", "true"
        elif isinstance(kind, t.DecimalType):
            if kind.precision <= _REAL_DIGITS:
                value = f"CASE {storage} WHEN 'real' THEN printf('%.{_REAL_DIGITS}g', {name}) ELSE {value} END"
        elif kind in _MOMENTS:
            instant = f"strftime('%Y-%m-%d %H:%M:%fZ', {name} / {self._units_per_second}.0, 'unixepoch')"
            value = f"CASE {storage} WHEN 'integer' THEN coalesce({instant}, {value}) ELSE {value} END"
        else:
            raise not_implemented(f"reading `{field.name}` from SQLite as {t.sql_name(kind)}")
        reason = f"substr(quote({name}), 1, 100) || '. The option customSchema can give the column another type.'"
        misfit = None if fits == "true" else f"CASE WHEN {fits} OR {name} IS NULL THEN NULL ELSE {reason} END"
        return Column(field, value, compared, compared and doubtful, misfit)

    def batches(
        self, cursor: Cursor, kinds: Sequence[t.DataType], select: str, values: Sequence[Any]
    ) -> Iterator[pa.RecordBatch]:
        """The driver takes the types from the first rows, so a made-up one goes first."""
        cursor.adbc_statement.set_options(**{StatementOptions.BATCH_ROWS.value: str(_FETCHED_ROWS)})
        cursor.execute(f"SELECT {', '.join(map(_example, kinds))} UNION ALL {select}", tuple(values) or None)
        fetched = enumerate(cursor.fetch_record_batch())
        yield from resized((batch if number else batch.slice(1) for number, batch in fetched), _BATCH_ROWS)

    def decode(self, array: pa.Array, kind: t.DataType) -> pa.Array:
        if kind == t.STRING:
            array.validate(full=True)
        if kind not in _MOMENTS:
            return array
        has_zone = pc.match_substring_regex(array, r"[ T].*(Z|[+-]\d\d:?\d\d)$")
        instants = pc.if_else(has_zone, array, None).cast(pa.timestamp("us", "UTC"))
        local = pc.if_else(has_zone, None, array).cast(pa.timestamp("us"))
        if kind == t.TIMESTAMP:
            return pc.coalesce(instants, to_internal(local, kind, self.zone))
        local = pc.coalesce(local, pc.local_timestamp(instants.cast(pa.timestamp("us", self.zone))))
        if kind == t.DATE and pc.any(pc.not_equal(local, pc.floor_temporal(local, unit="day"))).as_py():
            raise ValueError("it has a time of day. The option customSchema can make the column a TIMESTAMP.")
        return local

    def literal(self, value: Any, kind: t.DataType, values: list[Any]) -> str:
        values.append(int(value) if kind == t.BOOLEAN else value)
        return "?"

    def text_test(self, kind: type[f.Filter], column: str, literal: Callable[[], str]) -> str:
        if kind is f.StringEndsWith:  # `length` and `substr` stop at a NUL.
            raise NotPushed
        return f"instr({column}, {literal()}) {'= 1' if kind is f.StringStartsWith else '> 0'}"

    def by_code_point(self, column: str, orders: bool) -> str:
        if orders:  # The file may be in UTF-16, and a numeric column would make a number of the other side.
            raise NotPushed
        return f"({column} COLLATE BINARY)"

    def type_name(self, field: t.StructField) -> str:
        match kind := field.dataType:
            case t.DecimalType():
                # With TEXT in its name a column keeps every digit.
                return f"DECIMAL{'_TEXT' * (kind.precision > _REAL_DIGITS)}({kind.precision},{kind.scale})"
            case t.VarcharType() | t.CharType():
                return kind.simpleString().upper()
        if kind not in _NAMES:
            raise unwritable(field, "SQLite")
        return _NAMES[kind]

    def stored_types(self, cursor: Cursor, table: str) -> dict[str, str] | None:
        try:
            return _declared_types(cursor, table)
        except Error as error:
            if "no such table" in str(error):
                return None
            raise

    def encode(self, array: pa.Array, field: t.StructField, stored: str) -> pa.Array:
        """Raises ValueError for a value that SQLite would change."""
        kind, affinity = field.dataType, _affinity(stored)
        if kind in (t.FLOAT, t.DOUBLE) and pc.any(pc.is_nan(array)).as_py():
            raise ValueError("SQLite would store NaN as NULL. Replace it first, as with nanvl.")
        if isinstance(kind, t.IntegralType) and affinity == "REAL":
            return array.cast(pa.float64())
        if kind == t.BOOLEAN:
            return array.cast(pa.int8())
        if not (kind in _MOMENTS or kind == t.VOID or isinstance(kind, t.DecimalType)):
            return array
        texts = array.cast(pa.string())
        if kind in _MOMENTS and not pc.all(pc.match_substring_regex(texts, r"^\d{4}-"), min_count=0).as_py():
            raise ValueError("SQLite's years are those from 0 to 9999.")
        if isinstance(kind, t.DecimalType) and kind.precision > _REAL_DIGITS and affinity not in ("TEXT", "BLOB"):
            digits = pc.utf8_trim(pc.replace_substring_regex(texts, r"[-.]|E.*", ""), "0")
            stays_integer = kind.scale == 0 and kind.precision <= 18 and affinity != "REAL"
            if not stays_integer and pc.any(pc.greater(pc.utf8_length(digits), _REAL_DIGITS)).as_py():
                raise ValueError(f"SQLite would keep only {_REAL_DIGITS} of its digits. Use a TEXT column.")
        return texts

    def emptying(self, table: str) -> str:
        return f"DELETE FROM {table}"


def _declared_types(cursor: Cursor, relation: str) -> dict[str, str]:
    cursor.executescript(f"CREATE TEMP VIEW pyrite_columns AS SELECT * FROM {relation}")
    try:
        fetch(cursor, "SELECT 1 FROM pyrite_columns LIMIT 0")
        return dict(fetch(cursor, "SELECT name, type FROM pragma_table_info('pyrite_columns')"))
    finally:
        cursor.executescript("DROP VIEW pyrite_columns")


def _kind_of_values(classes: set[str], declared: str) -> t.DataType:
    if "blob" in classes or (not classes and declared == "BLOB"):
        return t.BINARY
    if "text" in classes or not classes:
        return t.STRING
    return t.DOUBLE if "real" in classes else t.LONG


def _example(kind: t.DataType) -> str:
    if kind == t.BOOLEAN or isinstance(kind, t.IntegralType):
        return "0"
    if kind in (t.FLOAT, t.DOUBLE):
        return "0.0"
    return "x''" if kind == t.BINARY else "''"
