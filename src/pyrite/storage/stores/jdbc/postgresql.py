"""PostgreSQL."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa
from adbc_driver_manager.dbapi import Connection, Cursor, Error
from adbc_driver_postgresql import StatementOptions, dbapi

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.model.semantics import time_zone
from pyrite.storage.options import Options
from pyrite.storage.stores import filters as f
from pyrite.storage.stores.jdbc.dialect import Chosen, Column, Dialect, NotPushed, fetch, quoted, unwritable

_BATCH_BYTES = 2 << 20
_UNBOUNDED = t.DecimalType(38, 18)
# The JDBC driver's properties, in lower case, and libpq's names for them.
_PARAMETERS = {
    **{name: name for name in ("user", "password", "options", "gssencmode")},
    **{name: name for name in ("sslmode", "sslcert", "sslkey", "sslpassword", "sslrootcert")},
    "applicationname": "application_name",
    "channelbinding": "channel_binding",
    "connecttimeout": "connect_timeout",
}
_SERVER_TYPES = {
    "any": "any",
    "master": "primary",
    "primary": "primary",
    "secondary": "standby",
    "prefersecondary": "prefer-standby",
}
_NAMES: dict[t.DataType, str] = {
    t.BOOLEAN: "bool",
    t.BYTE: "int2",
    t.SHORT: "int2",
    t.INT: "int4",
    t.LONG: "int8",
    t.FLOAT: "float4",
    t.DOUBLE: "float8",
    t.STRING: "text",
    t.BINARY: "bytea",
    t.DATE: "date",
    t.TIMESTAMP: "timestamptz",
    t.TIMESTAMP_NTZ: "timestamp",
}
_KINDS = {name: kind for kind, name in _NAMES.items()} | {"oid": t.LONG}
_MOMENTS = ("date", "timestamp", "timestamptz")
_TEXT_TESTS: dict[type[f.Filter], str] = {
    f.StringStartsWith: "starts_with({0}, {1})",
    f.StringEndsWith: "starts_with(reverse({0}), reverse({1}))",
    f.StringContains: "strpos({0}, {1}) > 0",
}


def _text(value: str) -> str:
    """In this form a string means the same whatever standard_conforming_strings is."""
    return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"


def _type_name(kind: t.DataType) -> str | None:
    match kind:
        case t.DecimalType():
            return f"numeric({kind.precision},{kind.scale})"
        case t.VarcharType() | t.CharType():
            return kind.simpleString()
        case t.TimeType():
            return "time"
        case t.ArrayType() if not isinstance(kind.elementType, t.ArrayType):
            element = _type_name(kind.elementType)
            return element and f"{element}[]"
    return _NAMES.get(kind)


def _decimal(digits: tuple[int, int] | None) -> t.DecimalType:
    """Spark's type for NUMERIC, which keeps the digits before the point where it can't keep all."""
    if digits is None:
        return _UNBOUNDED
    precision, scale = digits
    precision, scale = max(precision, scale, precision - scale), max(scale, 0)
    return t.DecimalType(min(precision, 38), max(scale - max(precision - 38, 0), 0))


def _address(url: str) -> tuple[dict[str, str], dict[str, str]]:
    """libpq's parameters for the server and the database, and the URL's properties."""
    parts = urlsplit(url.removeprefix("jdbc:"), allow_fragments=False)
    if "@" in parts.netloc + parts.path:
        raise IllegalArgumentException("A JDBC URL has no user:password@. Set the options user and password.")
    servers = [urlsplit(f"//{server}") for server in parts.netloc.split(",")]
    address = {
        "host": ",".join(server.hostname or "localhost" for server in servers),
        "port": ",".join(str(server.port or 5432) for server in servers),
        "dbname": unquote(parts.path.removeprefix("/")),
    }
    return address, dict(parse_qsl(parts.query))


class PostgreSql(Dialect):
    # All in one transaction, so that a connection pool in between can't separate the steps.
    before_staging = ("BEGIN",)
    loads_new_tables = True

    def __init__(self, url: str, options: Options) -> None:
        address, properties = _address(url)
        options = Options(options.values | properties, options.semantics)
        super().__init__(options)
        self.identity = tuple(address.values())
        parameters = address | {"client_encoding": "UTF8"}
        if options.flag("ssl"):
            parameters["sslmode"] = "verify-full"
        parameters |= {name: options.values[key] for key, name in _PARAMETERS.items() if key in options}
        parameters["target_session_attrs"] = _SERVER_TYPES[options.choice("targetServerType", [*_SERVER_TYPES], "any")]
        if options.text("sslfactory", "").endswith("NonValidatingFactory") and "sslmode" not in options:
            parameters["sslmode"] = "require"
        self._parameters = parameters
        self._is_utf8 = False

    def connect(self, writes: bool) -> Connection:
        escapes = str.maketrans({"\\": "\\\\", "'": "\\'"})
        text = " ".join(f"{name}='{value.translate(escapes)}'" for name, value in self._parameters.items())
        return dbapi.connect(text, autocommit=True)

    def preamble(self) -> list[str]:
        # A bare offset would be taken in POSIX's sense, the opposite one.
        zone = f"INTERVAL {_text(self.zone)} HOUR TO MINUTE" if self.zone[0] in "+-" else _text(self.zone)
        statements = [f"SET TIME ZONE {zone}", "SET DateStyle = ISO"]
        if seconds := self.options.parsed("queryTimeout", int, 0):
            statements.append(f"SET statement_timeout = {seconds * 1000}")
        if path := self.options.find("currentSchema"):
            statements.append(f"SELECT set_config('search_path', {_text(path)}, false)")
        return ["; ".join(statements)]

    def columns(self, cursor: Cursor, relation: str, chosen: Chosen) -> list[Column]:
        self._is_utf8 = fetch(cursor, "SELECT current_setting('server_encoding')") == [("UTF8",)]
        columns = []
        for field in _fields(cursor, "*", relation):
            name, stored = quoted(field.name), _stored_name(field)
            if pa.types.is_list(field.type):
                (element,) = _fields(cursor, f"{name}[1]", relation)
                columns.append(self._array_column(field.name, element, chosen(field.name)))
                continue
            kind = self._kind(field)
            if stored == "bit":  # The driver does not tell the length.
                lengths = fetch(cursor, f"SELECT length({name}) FROM {relation} WHERE {name} IS NOT NULL LIMIT 1")
                kind = t.BOOLEAN if lengths in ([], [(1,)]) else t.BINARY
            columns.append(self._column(field, chosen(field.name) or kind))
        return columns

    def _kind(self, field: pa.Field) -> t.DataType:
        match _stored_name(field):
            case "numeric":
                return _decimal(_digits(field))
            case "timestamp" | "time":
                return self.zoneless
            case "timetz":
                return t.TIMESTAMP
        return _KINDS.get(_stored_name(field), t.STRING)

    def _column(self, stored_field: pa.Field, kind: t.DataType) -> Column:
        field, stored, name = (
            t.StructField(stored_field.name, kind),
            _stored_name(stored_field),
            quoted(stored_field.name),
        )
        wanted = _wanted_name(field)
        if kind == t.STRING and stored in ("bpchar", "inet"):  # A cast would drop blanks, or add a netmask.
            return Column(field, f"CASE WHEN {name} IS NOT NULL THEN concat({name}) END")
        if stored in _MOMENTS and wanted in _MOMENTS:
            is_plain = stored == wanted or ("date" not in (stored, wanted) and time_zone(self.zone) is dt.UTC)
            last = "9999-12-31 23:59:59.999+00" if wanted != "date" else "9999-12-31"
            cast = f"CAST({name} AS {wanted})"
            ends = f"WHEN 'infinity' THEN '{last}' WHEN '-infinity' THEN '0001-01-01 00:00+00'"
            value = f"CASE {name} {ends} ELSE {cast} END"
            return Column(field, value, name if is_plain else cast, f"{name} IN ('infinity', '-infinity')")
        if stored == wanted or (stored == "numeric" and _has_digits(stored_field, kind)):
            return Column(field, name, name)
        if stored in ("time", "timetz") and wanted in _MOMENTS:
            name = f"DATE '1970-01-01' + {name}"
        elif stored == "bit":
            name = f"convert_to(CAST({name} AS text), 'UTF8')" if kind == t.BINARY else f"CAST({name} AS text)"
        elif stored in ("numeric", "float4", "float8") and isinstance(kind, t.IntegralType):
            name = f"trunc({name})"
        elif stored == "money" and kind != t.STRING:
            name = f"CAST({name} AS numeric)"
        value = f"CAST({name} AS {wanted})"
        return Column(field, value, value)

    def _array_column(self, name: str, element: pa.Field, chosen: t.DataType | None) -> Column:
        field = t.StructField(name, chosen or t.ArrayType(self._kind(element)))
        if not isinstance(field.dataType, t.ArrayType):
            return Column(field, f"CAST({quoted(name)} AS {_wanted_name(field)})")
        reason = "'it has more than one dimension. Read it as a STRING, with the option customSchema.'"
        # The driver would flatten such an array. A slice makes an array start at 1, as the driver needs.
        misfit = f"CASE WHEN array_ndims({quoted(name)}) > 1 THEN {reason} END"
        return Column(field, f"CAST({quoted(name)}[:] AS {_wanted_name(field)})", misfit=misfit)

    def batches(
        self, cursor: Cursor, kinds: Sequence[t.DataType], select: str, values: Sequence[Any]
    ) -> Iterator[pa.RecordBatch]:
        cursor.adbc_statement.set_options(**{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(_BATCH_BYTES)})
        cursor.execute(select)
        yield from cursor.fetch_record_batch()

    def interrupt(self, cursor: Cursor) -> None:
        with suppress(Error):
            cursor.adbc_cancel()

    def literal(self, value: Any, kind: t.DataType, values: list[Any]) -> str:
        """Never a parameter: with one, the driver holds the whole result in memory."""
        if isinstance(value, str) and ("\0" in value or not (self._is_utf8 or value.isascii())):
            raise NotPushed
        text = "\\x" + value.hex() if kind == t.BINARY else str(value)
        return f"CAST({_text(text)} AS {'numeric' if isinstance(kind, t.DecimalType) else _NAMES[kind]})"

    def text_test(self, kind: type[f.Filter], column: str, literal: Callable[[], str]) -> str:
        return _TEXT_TESTS[kind].format(column, literal())

    def by_code_point(self, column: str, orders: bool) -> str:
        if not self._is_utf8:
            raise NotPushed
        return f'({column} COLLATE "C")'

    def type_name(self, field: t.StructField) -> str:
        name = _type_name(field.dataType)
        if name is None:
            raise unwritable(field, "PostgreSQL")
        return name

    def stored_types(self, cursor: Cursor, table: str) -> dict[str, str] | None:
        found = f"to_regclass({_text(table)})"
        if fetch(cursor, f"SELECT {found} IS NULL") == [(True,)]:
            return None
        columns = f"pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = {found} AND attnum > 0"
        # Text needs no cast to any type of strings, and one to a domain over varchar(n) would silently cut it short.
        name = "CASE typcategory WHEN 'S' THEN 'varchar' ELSE format_type(atttypid, -1) END"
        return dict(
            fetch(cursor, f"SELECT CAST(attname AS text), {name} FROM {columns} AND NOT attisdropped ORDER BY attnum")
        )

    def encode(self, array: pa.Array, field: t.StructField, stored: str) -> pa.Array:
        return array.cast(pa.string()) if field.dataType == t.VOID else array

    def assigned(self, staged: str, field: t.StructField, stored: str) -> str:
        """Text is parsed for a column of another type, such as uuid or jsonb. Else INSERT's own rules hold."""
        is_text = getattr(field.dataType, "elementType", field.dataType) in (t.STRING, t.VOID)
        return f"CAST({staged} AS {stored})" if is_text and not stored.startswith(("varchar", "char")) else staged

    def emptying(self, table: str) -> str:
        return f"TRUNCATE TABLE ONLY {table}" + " CASCADE" * self.options.flag("cascadeTruncate")

    def place_of(self, cursor: Cursor, table: str) -> tuple[str, str]:
        tables = f"pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass({_text(table)})"
        ((namespace, name),) = fetch(cursor, f"SELECT CAST(nspname AS text), CAST(relname AS text) FROM {tables}")
        return namespace, name

    def commenting(self, table: str, comment: str) -> list[str]:
        return [f"COMMENT ON TABLE {table} IS {_text(comment)}"]


def _fields(cursor: Cursor, items: str, relation: str) -> pa.Schema:
    cursor.execute(f"SELECT {items} FROM {relation} LIMIT 0")
    return cursor.fetch_arrow_table().schema


def _stored_name(field: pa.Field) -> str:
    return field.metadata[b"POSTGRESQL:type"].decode()


def _digits(field: pa.Field) -> tuple[int, int] | None:
    """A NUMERIC column's precision and scale, if it has them. The scale may be negative."""
    modifier = int(field.metadata[b"POSTGRESQL:typmod"])
    if modifier < 0:
        return None
    precision, scale = divmod(modifier - 4, 1 << 16)
    return precision, (scale ^ 1024) - 1024


def _has_digits(field: pa.Field, kind: t.DataType) -> bool:
    return isinstance(kind, t.DecimalType) and _digits(field) == (kind.precision, kind.scale)


def _wanted_name(field: t.StructField) -> str:
    name = _type_name(field.dataType)
    if name is None:
        raise not_implemented(f"reading `{field.name}` from PostgreSQL as {t.sql_name(field.dataType)}")
    return name
