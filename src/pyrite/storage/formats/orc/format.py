"""ORC, read and written by Arrow.

As Spark has it, a date is in the Julian calendar before 1582, a timestamp is the wall-clock time of the machine's
zone, and types that ORC lacks are integers with an attribute that names them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby

import pyarrow as pa
from pyarrow import orc

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.semantics import system_zone
from pyrite.model.settings import Setting, boolean
from pyrite.native import zones
from pyrite.native.arrow import arrow_type, spark_type
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import fail, let, quote
from pyrite.native.types import stored
from pyrite.storage.formats.base import Encoding, FileScan, unreadable
from pyrite.storage.formats.batches import stream_scan, with_file_index
from pyrite.storage.formats.conform import map_leaf_types, map_leaves
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.formats.typed import Layout, TypedFormat, named_columns
from pyrite.storage.paths import File
from pyrite.storage.source import Request

CODEC = Setting("spark.sql.orc.compression.codec", "zstd", str)

_CODECS = ("none", "uncompressed", "snappy", "zlib", "zstd", "lz4")
_TYPE_ATTRIBUTE = b"spark.sql.catalyst.type"
_STRIPE_BYTES = 16 << 20
# Files up to this size are read by several threads, some at a time.
_SMALL_BYTES = 1 << 18
_FILES_AT_ONCE = 64


class Orc(TypedFormat):
    name = "orc"
    merge_setting = Setting("spark.sql.orc.mergeSchema", "false", boolean)

    def supports(self, kind: t.DataType) -> bool:
        return super().supports(kind) and not isinstance(kind, t.NullType)

    def alike(self, paths: list[str]) -> list[list[str]]:
        groups: dict[bytes, list[str]] = {}
        for path in paths:
            with _reading(path):
                key = orc.ORCFile(path).schema.serialize().to_pybytes()
            groups.setdefault(key, []).append(path)
        return list(groups.values())

    def read_layout(self, path: str) -> Layout:
        with _reading(path):
            fields = orc.ORCFile(path).schema
        return Layout(t.StructType([t.StructField(field.name, _spark_type(field)) for field in fields]))

    def scan_alike(self, files: Sequence[File], layout: Layout, positions: list[int], request: Request) -> FileScan:
        kinds = [layout.physical[position].dataType for position in positions]
        stored_kinds = list(map(_stored_type, kinds))
        scan = stream_scan(stored_kinds, partial(_batches, files, positions, stored_kinds), request)
        return scan._replace(
            columns=[map_leaves(sql, kind, _loaded) for sql, kind in zip(scan.columns, kinds, strict=True)]
        )

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        codec = self.codec("orc.compress", CODEC, _CODECS).replace("none", "uncompressed")
        saved = [map_leaves(value, field.dataType, _saved) for value, field in zip(values, schema, strict=True)]
        columns = named_columns(t.StructType([t.StructField(f.name, _stored_type(f.dataType)) for f in schema]), saved)
        arrow_schema = pa.schema([_arrow_field(field.name, field.dataType) for field in schema])
        extension = ".orc" if codec == "uncompressed" else f".{codec}.orc"
        return Encoding(columns, None, extension, partial(_write, arrow_schema, codec))


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        if "nanosecond resolution" in str(error):
            raise not_implemented(f"reading ORC timestamps before 1678 or after 2261, as in {path}") from None
        raise unreadable(path, f"it is not ORC that Pyrite can read, or it is cut short ({error}).") from None


def _batches(files: Sequence[File], positions: list[int], kinds: list[t.DataType]) -> Iterator[pa.RecordBatch]:
    def stripes(index: int) -> Iterator[pa.RecordBatch]:
        with _reading(files[index].path):
            reader = orc.ORCFile(files[index].path)
            for stripe in range(reader.nstripes):
                yield with_file_index(reader.read_stripe(stripe, positions or [0]), index)

    def converted(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [_internal(column, kind) for column, kind in zip(batch.columns, kinds, strict=False)]
        return pa.record_batch([*columns, batch.columns[-1]], [*map(str, positions), "file_index"])

    def together(indexes: list[int]) -> list[pa.RecordBatch]:
        found = groupby((batch for index in indexes for batch in stripes(index)), key=lambda batch: batch.schema)
        return [converted(pa.concat_batches(list(alike))) for _, alike in found]

    for are_small, run in groupby(range(len(files)), key=lambda index: files[index].size <= _SMALL_BYTES):
        indexes = list(run)
        if are_small:
            groups = (indexes[start : start + _FILES_AT_ONCE] for start in range(0, len(indexes), _FILES_AT_ONCE))
            yield from (batch for batches in in_threads(together, groups) for batch in batches)
        else:
            yield from (converted(batch) for index in indexes for batch in stripes(index))


def _internal(column: pa.Array, kind: t.DataType) -> pa.Array:
    """Nanoseconds are cut off."""
    return column.cast(arrow_type(kind, external=True), safe=False).view(arrow_type(kind))


def _write(schema: pa.Schema, codec: str, batches: Iterable[pa.RecordBatch], target: str) -> None:
    with orc.ORCWriter(target, compression=codec, stripe_size=_STRIPE_BYTES) as writer:
        writer.write(pa.Table.from_batches([], schema))
        for batch in batches:
            writer.write(pa.Table.from_batches([batch.cast(schema)]))


def _stored_type(kind: t.DataType) -> t.DataType:
    def leaf(part: t.DataType) -> t.DataType:
        if isinstance(part, t.TimestampNTZType | t.TimeType | t.DayTimeIntervalType):
            return t.LONG
        return t.TIMESTAMP_NTZ if part == t.TIMESTAMP else t.INT if isinstance(part, t.YearMonthIntervalType) else part

    return map_leaf_types(kind, leaf)


def _arrow_field(name: str, kind: t.DataType, nullable: bool = True) -> pa.Field:
    match kind := stored(kind):
        case t.ArrayType():
            return pa.field(name, pa.list_(_arrow_field("element", kind.elementType)), nullable)
        case t.MapType():
            entries = _arrow_field("key", kind.keyType, False), _arrow_field("value", kind.valueType)
            return pa.field(name, pa.map_(*entries), nullable)
        case t.StructType():
            return pa.field(name, pa.struct([_arrow_field(field.name, field.dataType) for field in kind]), nullable)
    return pa.field(name, arrow_type(_stored_type(kind)), nullable, {_TYPE_ATTRIBUTE: kind.simpleString()})


def _spark_type(field: pa.Field) -> t.DataType:
    kind = field.type
    if pa.types.is_map(kind):
        return t.MapType(_spark_type(kind.key_field), _spark_type(kind.item_field))
    if pa.types.is_list(kind):
        return t.ArrayType(_spark_type(kind.value_field))
    if pa.types.is_struct(kind):
        return t.StructType([t.StructField(part.name, _spark_type(part)) for part in kind])
    named = (field.metadata or {}).get(_TYPE_ATTRIBUTE, b"").decode()
    return (
        t.DataType.fromDDL(named)
        if named.startswith(("timestamp_ntz", "time(", "interval"))
        else spark_type(kind, t.TIMESTAMP)
    )


def _rebased(date: str, convert: Callable[[int], int]) -> str:
    return f"CASE WHEN {date} < DATE '1582-10-15' THEN {row_kernel(convert, t.DATE, (date, t.DATE))} ELSE {date} END"


def _loaded(value: str, kind: t.DataType) -> str:
    if kind == t.DATE:
        return _rebased(value, _from_julian)
    if kind == t.TIMESTAMP:
        return zones.to_instant(value, system_zone())
    if isinstance(kind, t.TimeType):
        return f"(TIME '00:00' + to_microseconds({value} // 1000))"
    return f"make_timestamp({value})" if kind == t.TIMESTAMP_NTZ else value


def _saved(value: str, kind: t.DataType) -> str:
    if kind == t.DATE:
        return _rebased(value, _to_julian)
    if kind == t.TIMESTAMP:
        return let(_readable_timestamp, zones.to_local(value, system_zone()))
    if isinstance(kind, t.TimeType):
        return f"(epoch_us({value}) * 1000)"
    return f"epoch_us({value})" if kind == t.TIMESTAMP_NTZ else value


def _readable_timestamp(local: str) -> str:
    """Arrow can't read those outside its nanoseconds' range, and writes early fractions in a way that Spark can't."""
    is_far = f"{local} < TIMESTAMP '1678-01-01' OR {local} >= TIMESTAMP '2262-01-01'"
    message = "Pyrite does not implement writing this timestamp to ORC; cast it to TIMESTAMP_NTZ or write Parquet: "
    refusal = fail("NOT_IMPLEMENTED@PySparkNotImplementedError", quote(message), local)
    return f"CASE WHEN {is_far} OR epoch_us({local}) % 1000000 < 0 THEN {refusal} ELSE {local} END"


# Julian dates are counted from March 1 of the year 0, which is this many days before 1970.
_JULIAN_EPOCH = 719_470
_DAYS_IN_FOUR_YEARS = 1461


def _to_julian(days: int) -> int:
    """The day that has, in the Julian calendar, the year, month and day that `days` has in the Gregorian."""
    year, month, day = datetimes.date_of(days)
    year, months_since_march = divmod(year * 12 + month - 3, 12)
    return year * _DAYS_IN_FOUR_YEARS // 4 + (153 * months_since_march + 2) // 5 + day - 1 - _JULIAN_EPOCH


def _from_julian(days: int) -> int:
    year, quarter_days = divmod(4 * (days + _JULIAN_EPOCH) + 3, _DAYS_IN_FOUR_YEARS)
    return datetimes.days_of(year, 3, 1) + quarter_days // 4
