"""Which cell each column is, and how its values are encoded."""

from __future__ import annotations

import datetime as dt
import json
import struct
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.storage.stores.rows import misfit

_MILLISECOND = dt.timedelta(milliseconds=1)
# As Java's `Bytes` has them.
_LAYOUTS: dict[t.DataType, str] = {
    t.BYTE: ">b",
    t.SHORT: ">h",
    t.INT: ">i",
    t.LONG: ">q",
    t.FLOAT: ">f",
    t.DOUBLE: ">d",
}
_OTHER_TYPES = (t.STRING, t.BINARY, t.BOOLEAN, t.TIMESTAMP)


class Column(NamedTuple):
    field: t.StructField
    cell: bytes | None
    """`family:qualifier`, or None for the row's key."""

    def decode(self, data: bytes | None) -> Any:
        kind = self.field.dataType
        if data is None or kind == t.BINARY:
            return data
        try:
            if kind == t.STRING:
                return data.decode()
            if not data:
                return None
            if kind == t.TIMESTAMP:
                return t.EPOCH_UTC + struct.unpack(">q", data)[0] * _MILLISECOND
            return struct.unpack(_LAYOUTS.get(kind, ">?"), data)[0]
        except (struct.error, ValueError, OverflowError):
            raise misfit(self.field, f"its bytes are {data[:50]!r}.") from None

    def encode(self, value: Any) -> bytes:
        kind = self.field.dataType
        if kind == t.TIMESTAMP:
            return struct.pack(">q", (value - t.EPOCH_UTC) // _MILLISECOND)
        if kind == t.BOOLEAN:
            return b"\xff" if value else b"\x00"
        if kind in _LAYOUTS:
            return struct.pack(_LAYOUTS[kind], value)
        return value.encode() if kind == t.STRING else value


def _column(name: str, type_name: str, family: str, qualifier: str) -> Column:
    kind = t.DataType.fromDDL(type_name)
    if kind not in _LAYOUTS and kind not in _OTHER_TYPES:
        raise not_implemented(f"the type {t.sql_name(kind)} in HBase")
    return Column(t.StructField(name, kind), None if family in ("", "rowkey") else f"{family}:{qualifier}".encode())


def parse_mapping(text: str) -> list[Column]:
    """Such as `id STRING :key, age INT person:age`."""
    columns = []
    for entry in text.split(","):
        words = entry.split()
        if len(words) != 3 or ":" not in words[2]:
            raise ValueError("each column needs a name, a type, and family:qualifier or :key.")
        columns.append(_column(words[0], words[1], *words[2].split(":", 1)))
    return columns


def parse_catalog(text: str) -> tuple[str, list[Column]]:
    """The table's name and columns."""
    try:
        catalog = json.loads(text)
        table, entries = catalog["table"], catalog["columns"].items()
        columns = [_column(name, entry["type"], entry["cf"], entry["col"]) for name, entry in entries]
        namespace = table.get("namespace", "default")
        if table.get("tableCoder", "PrimitiveType") != "PrimitiveType":
            raise not_implemented(f"HBase's tableCoder {table['tableCoder']}")
        return table["name"] if namespace == "default" else f"{namespace}:{table['name']}", columns
    except KeyError as error:
        raise ValueError(f"it lacks {error}.") from None
