"""Cassandra's types and values as Spark's, and back."""

from __future__ import annotations

import datetime as dt
import uuid
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from cassandra.cqltypes import TupleType, UserType

from pyrite.model import types as t
from pyrite.model.errors import not_implemented

CqlType = Any
"""One of the driver's classes in `cassandra.cqltypes`."""
_TYPES: dict[str, t.DataType] = {
    **dict.fromkeys(("ascii", "text", "varchar", "inet", "uuid", "timeuuid"), t.STRING),
    **dict.fromkeys(("bigint", "counter", "time"), t.LONG),
    "boolean": t.BOOLEAN,
    "tinyint": t.BYTE,
    "smallint": t.SHORT,
    "int": t.INT,
    "float": t.FLOAT,
    "double": t.DOUBLE,
    "decimal": t.DecimalType(38, 18),
    "varint": t.DecimalType(38, 0),
    "blob": t.BINARY,
    "date": t.DATE,
    "timestamp": t.TIMESTAMP,
}


def _field_names(cql: CqlType) -> Sequence[str]:
    """Those of a user's type, or of a tuple."""
    return cql.fieldnames if issubclass(cql, UserType) else [str(n) for n in range(len(cql.subtypes))]


def spark_type(cql: CqlType) -> t.DataType:
    inner = [spark_type(subtype) for subtype in cql.subtypes]
    if issubclass(cql, TupleType):
        return t.StructType(list(map(t.StructField, _field_names(cql), inner)))
    if cql.typename in ("list", "set"):
        return t.ArrayType(inner[0])
    if cql.typename == "map":
        return t.MapType(inner[0], inner[1])
    if cql.typename not in _TYPES:
        raise not_implemented(f"Cassandra's type {cql.typename}")
    return _TYPES[cql.typename]


def from_driver(value: Any, cql: CqlType) -> Any:
    if value is None:
        return None
    if issubclass(cql, TupleType):
        return tuple(map(from_driver, value, cql.subtypes))
    match cql.typename:
        case "list" | "set":
            return [from_driver(each, cql.subtypes[0]) for each in value]
        case "map":
            return {from_driver(k, cql.subtypes[0]): from_driver(v, cql.subtypes[1]) for k, v in value.items()}
        case "uuid" | "timeuuid":
            return str(value)
        case "varint":
            return Decimal(value)
        case "date":
            return value.date()
        case "time":
            return value.nanosecond_time
        case "timestamp":
            # The driver counts seconds in a float, which is some microseconds off in far years.
            return value.replace(tzinfo=dt.UTC, microsecond=0) + dt.timedelta(microseconds=round(value.microsecond, -3))
    return value


def to_driver(value: Any, cql: CqlType) -> Any:
    """`value` is as Arrow gives it."""
    if value is None:
        return None
    if issubclass(cql, TupleType):
        parts = [value[name] for name in cql.fieldnames] if issubclass(cql, UserType) else list(value.values())
        if not len(value) == len(parts) == len(cql.subtypes):
            raise ValueError(f"The fields {list(value)} are not those of Cassandra's {cql.typename}.")
        return tuple(map(to_driver, parts, cql.subtypes))
    match cql.typename:
        case "list" | "set":
            return [to_driver(each, cql.subtypes[0]) for each in value]
        case "map":
            return {to_driver(k, cql.subtypes[0]): to_driver(v, cql.subtypes[1]) for k, v in value}
        case "uuid" | "timeuuid":
            return uuid.UUID(value)
        case "varint" if value == int(value):
            return int(value)
        case "decimal" if isinstance(value, float):
            return Decimal(repr(value))  # The driver would write 0.1 with 55 digits.
    return value
