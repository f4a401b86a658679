"""Scanning and writing Parquet files."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException, not_implemented
from pyrite.model.settings import Setting, boolean
from pyrite.model.version import SPARK_VERSION
from pyrite.native.sql import fail, quote
from pyrite.native.types import contains, inner_types, renamed_fields
from pyrite.storage.formats import conform
from pyrite.storage.formats.base import Encoding, FileFormat, FileScan, file_list, unreadable
from pyrite.storage.formats.parquet import footers
from pyrite.storage.formats.parquet.footers import Footer
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

MERGE_SCHEMA = Setting("spark.sql.parquet.mergeSchema", "false", boolean)
CODEC = Setting("spark.sql.parquet.compression.codec", "snappy", str)
TIMESTAMP_TYPE = Setting("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS", str.upper)

# For each of Spark's codecs: DuckDB's, and its mark in a file's name.
_CODECS = {
    "none": ("uncompressed", ""),
    "uncompressed": ("uncompressed", ""),
    "snappy": ("snappy", ".snappy"),
    "gzip": ("gzip", ".gz"),
    "zstd": ("zstd", ".zstd"),
    "brotli": ("brotli", ".br"),
    "lz4": ("lz4_raw", ".lz4raw"),
    "lz4_raw": ("lz4_raw", ".lz4raw"),
}
# Before these, the calendar of Spark 2 differs from today's.
_JULIAN_BEFORE = {t.DATE: "DATE '1582-10-15'", t.TIMESTAMP: "TIMESTAMPTZ '1900-01-01'"}


class Parquet(FileFormat):
    name = "parquet"
    has_row_index = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._footers: dict[File, Footer] = {}
        options.only("datetimeRebaseMode", "corrected", "exception")
        options.only("int96RebaseMode", "corrected", "exception")

    def _footers_of(self, files: Sequence[File]) -> list[Footer]:
        """Files with the same columns share one object."""
        unread = {file.path: file for file in files if file not in self._footers}
        for group in footers.group_by_layout(list(unread)) if unread else ():
            footer = footers.read_footer(min(group), self.options)
            footer = next((known for known in self._footers.values() if known == footer), footer)
            self._footers.update({unread[path]: footer for path in group})
        return [self._footers[file] for file in files]

    def is_corrupt(self, file: File) -> bool:
        try:
            self._footers_of([file])
        except SparkRuntimeException:
            return True
        return False

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        if not files:
            return None
        merges = self.options.flag("mergeSchema", MERGE_SCHEMA.get(self.options.settings))
        distinct = {id(footer): footer for footer in self._footers_of(sorted(files) if merges else [min(files)])}
        schemas = [footer.declared or footer.physical for footer in distinct.values()]
        return reduce(lambda a, b: conform.merge_types(a, b, self.options.semantics.fold), schemas)  # type: ignore

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        found = self._footers_of(files)
        groups: dict[int, list[int]] = {}
        for position, footer in enumerate(found):
            groups.setdefault(id(footer), []).append(position)
        fields = [schema[position] for position in request.positions]
        scans = {
            tuple(group): self._scan([files[n].path for n in group], found[group[0]], fields, request.alias)
            for group in groups.values()
        }
        return conform.unite(scans, request.alias)

    def _scan(self, paths: Sequence[str], footer: Footer, fields: Sequence[t.StructField], alias: str) -> FileScan:
        """Read files that have the same columns. These are taken by position, so their names don't matter."""
        physical = footer.physical

        def value_of(position: int) -> str:
            kind = physical[position].dataType
            value = renamed_fields(f"{alias}.f{position}", kind, "numbered")
            if not footer.is_julian or kind not in _JULIAN_BEFORE:
                return value
            message = f"Pyrite does not implement the calendar in which Spark 2 wrote early dates to {paths[0]}."
            refusal = fail("NOT_IMPLEMENTED@PySparkNotImplementedError", quote(message))
            return f"CASE WHEN {value} < {_JULIAN_BEFORE[kind]} THEN {refusal} ELSE {value} END"

        try:
            columns = [conform.conform_field(physical, value_of, f, self.options.semantics.fold) for f in fields]
        except conform.Mismatch as mismatch:
            raise unreadable(paths[0], f"{mismatch}.", "PARQUET_COLUMN_DATA_TYPE_MISMATCH") from None
        settings = "hive_partitioning = false, can_have_nan = true, utf8_validation = 'replace'"
        settings += ", binary_as_string = true" * footers.BINARY_AS_STRING.get(self.options.settings)
        names = ", ".join(f"f{n}" for n in range(len(physical)))
        table = f"read_parquet({file_list(paths)}, {settings}) AS {alias}({names})"
        return FileScan(table, columns, f"{alias}.file_index", f"{alias}.file_row_number")

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        options = self.options
        codec = (options.find("compression", "parquet.compression") or CODEC.get(options.settings)).lower()
        if codec not in _CODECS:
            message = f"Parquet has no codec {codec}. The codecs are {', '.join(_CODECS)}."
            raise IllegalArgumentException(message, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION")
        columns = stored_columns(schema, values)
        pairs = {footers.SPARK_SCHEMA_KEY: schema.json(), footers.SPARK_VERSION_KEY: SPARK_VERSION}
        metadata = ", ".join(f"{quote(key)}: encode({quote(value)})" for key, value in pairs.items())
        copy = f"FORMAT parquet, COMPRESSION {_CODECS[codec][0]}, KV_METADATA {{{metadata}}}"
        return Encoding(columns, copy + self._timestamp_option(schema), f"{_CODECS[codec][1]}.parquet")

    def _timestamp_option(self, schema: t.StructType) -> str:
        wanted = TIMESTAMP_TYPE.get(self.options.settings)
        if wanted == "TIMESTAMP_MICROS" or not contains(schema, t.TimestampType):
            return ""
        if wanted != "INT96" or contains(schema, t.TimestampNTZType):
            raise not_implemented(f"{TIMESTAMP_TYPE.key}={wanted} for these columns")
        return ", WRITE_TIMESTAMP_AS_INT96 true"

    def supports(self, kind: t.DataType) -> bool:
        if kind == t.VARIANT:
            raise not_implemented("VARIANT columns in Parquet")
        return super().supports(kind)


def stored_columns(schema: t.StructType, values: Sequence[str]) -> list[tuple[str, str]]:
    """The columns under the names that they have in a file."""
    _check_names(schema)
    return [(field.name, _named(value, field.dataType)) for field, value in zip(schema, values, strict=True)]


def _named(value: str, kind: t.DataType) -> str:
    return value if kind == t.VOID else renamed_fields(value, kind, "named")


def _check_names(kind: t.DataType) -> None:
    if isinstance(kind, t.StructType):
        if not kind.fields:
            message = "A file can't hold a struct that has no fields."
            raise AnalysisException(message, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE")
        if len(set(kind.names)) < len(kind):
            raise AnalysisException(f"{t.sql_name(kind)} has two fields of one name.", "COLUMN_ALREADY_EXISTS")
        if "" in kind.names or len(set(map(str.lower, kind.names))) < len(kind):
            raise not_implemented("writing fields whose names are empty, or differ only in case")
    for inner in inner_types(kind):
        _check_names(inner)
