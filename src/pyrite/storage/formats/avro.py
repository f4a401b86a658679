"""Avro, read and written by fastavro, which the extra `avro` installs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import PySparkException, PySparkImportError, not_implemented
from pyrite.model.settings import Setting
from pyrite.model.version import SPARK_VERSION
from pyrite.native.arrow import arrow_type
from pyrite.native.types import contains, stored
from pyrite.storage.formats.base import Encoding, FileScan, unreadable
from pyrite.storage.formats.batches import batch_scan
from pyrite.storage.formats.typed import THROUGH_PARQUET, Layout, TypedFormat, named_columns, parquet_batches
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

try:
    import fastavro
except ImportError:
    raise PySparkImportError("Avro needs Pyrite's extra `avro`.", "PACKAGE_NOT_INSTALLED") from None

CODEC = Setting("spark.sql.avro.compression.codec", "snappy", str)

_CODECS = ("uncompressed", "snappy", "deflate", "bzip2", "xz")
_TYPE_ATTRIBUTE = "spark.sql.catalyst.type"
_RECORDS_PER_BATCH = 8192
_PRIMITIVES: dict[str, t.DataType] = {
    "null": t.VOID,
    "boolean": t.BOOLEAN,
    "int": t.INT,
    "long": t.LONG,
    "float": t.FLOAT,
    "double": t.DOUBLE,
    "string": t.STRING,
    "bytes": t.BINARY,
}
_LOGICAL: dict[str, tuple[str, t.DataType]] = {
    "date": ("int", t.DATE),
    "timestamp-micros": ("long", t.TIMESTAMP),
    "timestamp-millis": ("long", t.TIMESTAMP),
    "local-timestamp-micros": ("long", t.TIMESTAMP_NTZ),
    "local-timestamp-millis": ("long", t.TIMESTAMP_NTZ),
    "time-micros": ("long", t.TIME),
    "time-millis": ("int", t.TIME),
}


class Avro(TypedFormat):
    name = "avro"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        for name in ("avroSchema", "avroSchemaUrl", "recursiveFieldMaxDepth"):
            options.only(name)
        options.only("positionalFieldMatching", "false")
        options.only("ignoreExtension", "true")
        options.only("datetimeRebaseMode", "corrected", "exception")

    def read_layout(self, path: str) -> Layout:
        with _reading(path) as reader:
            written = json.loads(reader.metadata["avro.schema"])
        physical, declared = (_SchemaReader(with_intervals).type_of(written) for with_intervals in (False, True))
        if not isinstance(physical, t.StructType) or not isinstance(declared, t.StructType):
            raise unreadable(path, "its values are not records.")
        return Layout(physical, declared)

    def scan_alike(self, files: Sequence[File], layout: Layout, positions: list[int], request: Request) -> FileScan:
        fields = [layout.physical[position] for position in positions]
        return batch_scan(files, [field.dataType for field in fields], partial(_batches, fields), request)

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        codec = self.codec("compression", CODEC, _CODECS)
        namespace, name = self.options.text("recordNamespace", ""), self.options.text("recordName", "topLevelRecord")
        written = _avro_type(schema, f"{namespace}.{name}".lstrip("."))
        extension = ".avro" if codec == "uncompressed" else f".{codec}.avro"
        convert = partial(_convert, written, codec.replace("uncompressed", "null"), contains(schema, t.MapType))
        return Encoding(named_columns(schema, values), THROUGH_PARQUET, extension, convert)


@contextmanager
def _reading(path: str) -> Iterator[Any]:
    try:
        with open(path, "rb") as file:
            yield fastavro.reader(file)
    except PySparkException:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise unreadable(path, f"it is not Avro that Pyrite can read, or it is cut short ({error}).") from None


def _batches(fields: list[t.StructField], file: File) -> Iterator[pa.RecordBatch]:
    row = t.StructType(fields)
    with _reading(file.path) as reader:
        while records := list(islice(reader, _RECORDS_PER_BATCH)):
            yield pa.RecordBatch.from_struct_array(
                pa.array(records, arrow_type(row, external=True)).view(arrow_type(row))
            )


def _convert(schema: dict[str, Any], codec: str, has_maps: bool, source: str, target: str) -> None:
    maps = "strict" if has_maps else None
    records = (record for batch in parquet_batches(source) for record in batch.to_pylist(maps_as_pydicts=maps))
    with open(target, "wb") as file:
        fastavro.writer(file, schema, records, codec, metadata={"org.apache.spark.version": SPARK_VERSION})


def _avro_type(kind: t.DataType, name: str) -> Any:
    """`name` is what a record is called, with the path to it."""

    def optional(part: t.DataType, part_name: str) -> Any:
        return "null" if part == t.VOID else [_avro_type(part, f"{name}.{part_name}"), "null"]

    match kind := stored(kind):
        case t.StructType():
            fields = [{"name": field.name, "type": optional(field.dataType, field.name)} for field in kind]
            return {"type": "record", "name": name, "fields": fields}
        case t.ArrayType():
            return {"type": "array", "items": optional(kind.elementType, "element")}
        case t.MapType() if kind.keyType == t.STRING:
            return {"type": "map", "values": optional(kind.valueType, "value")}
        case t.MapType():
            raise not_implemented("maps in Avro whose keys are not strings")
        case t.DecimalType():
            return {"type": "bytes", "logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
        case t.AnsiIntervalType():
            return {
                "type": "int" if isinstance(kind, t.YearMonthIntervalType) else "long",
                _TYPE_ATTRIBUTE: kind.simpleString(),
            }
        case t.ByteType() | t.ShortType():
            return "int"
    for logical, (primitive, known) in _LOGICAL.items():
        if type(known) is type(kind):
            return {"type": primitive, "logicalType": logical}
    return next(primitive for primitive, known in _PRIMITIVES.items() if known == kind)


class _SchemaReader:
    def __init__(self, with_intervals: bool) -> None:
        self._with_intervals = with_intervals
        self._named: dict[str, t.DataType] = {}

    def type_of(self, schema: Any) -> t.DataType:
        if isinstance(schema, list):
            return self._union(schema)
        if isinstance(schema, str):
            known = _PRIMITIVES.get(schema, self._named.get(schema.rpartition(".")[2]))
            if known is None:
                raise not_implemented(f"the recursive Avro type {schema}")
            return known
        kind = self._compound(schema)
        if "name" in schema:
            self._named[schema["name"].rpartition(".")[2]] = kind
        return kind

    def _compound(self, schema: dict[str, Any]) -> t.DataType:
        logical = schema.get("logicalType")
        if logical == "decimal":
            return t.DecimalType(schema["precision"], schema.get("scale", 0))
        if logical in _LOGICAL:
            return _LOGICAL[logical][1]
        if self._with_intervals and _TYPE_ATTRIBUTE in schema:
            return t.DataType.fromDDL(schema[_TYPE_ATTRIBUTE])
        match schema["type"]:
            case "record":
                return t.StructType([t.StructField(f["name"], self.type_of(f["type"])) for f in schema["fields"]])
            case "array":
                return t.ArrayType(self.type_of(schema["items"]))
            case "map":
                return t.MapType(t.STRING, self.type_of(schema["values"]))
            case "enum":
                return t.STRING
            case "fixed":
                return t.BINARY
        return self.type_of(schema["type"])

    def _union(self, members: list[Any]) -> t.DataType:
        kinds = [self.type_of(member) for member in members if member != "null"] or [t.VOID]
        for narrow, wide in ((t.INT, t.LONG), (t.FLOAT, t.DOUBLE)):
            if set(kinds) == {narrow, wide}:
                return wide
        if len(kinds) > 1:
            raise not_implemented("Avro unions of several types")
        return kinds[0]
