"""Reading and writing Avro files."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, SparkRuntimeException
from pyrite.model.settings import Setting
from pyrite.native.buffers import as_arrow
from pyrite.native.types import inner_types, stored
from pyrite.storage.formats import arrays, conform
from pyrite.storage.formats.avro import container, nested
from pyrite.storage.formats.avro.scalars import Data
from pyrite.storage.formats.avro.schemas import Rules, avro_schema, coder_of
from pyrite.storage.formats.base import Encoding, FileScan
from pyrite.storage.formats.batches import stream_scan
from pyrite.storage.formats.runs import in_runs
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.formats.typed import Layout, TypedFormat, check_field_names, without_early_dates
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

CODEC = Setting("spark.sql.avro.compression.codec", "snappy", str)

# Blocks are walked side by side, so the more there are in a run, the quicker.
_RUN_BYTES = 48 << 20
# A walk is many tiny calls of NumPy, each of which yields the GIL. Two at once take longer than one after another.
_WALKING = Lock()


class Avro(TypedFormat):
    name = "avro"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        options.only("avroSchemaUrl")
        options.only("recursiveFieldMaxDepth", "-1")
        options.only("positionalFieldMatching", "false")
        options.only("ignoreExtension", "true")
        options.only("datetimeRebaseMode", "corrected", "exception")
        is_stable = options.flag("enableStableIdentifiersForUnionType")
        self._rules = Rules(options.text("stableIdentifierPrefixForUnionType", "member_") if is_stable else None)
        self._given: nested.Record | None = None
        if "avroSchema" in options:
            try:
                expected = json.loads(options.text("avroSchema", ""))
                self._given = _record_coder(expected, self._rules)
            except (ValueError, LookupError, TypeError) as error:
                raise options.invalid("avroSchema", f"it is not the schema of a record ({error}).") from None
            self._rules = self._rules._replace(expected=expected)

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        return super().infer_schema(files) if self._given is None else self._given.kind

    def is_corrupt(self, file: File) -> bool:
        try:
            for _ in _blocks([file]):
                pass
        except SparkRuntimeException:
            return True
        return super().is_corrupt(file)

    def alike(self, paths: list[str]) -> list[list[str]]:
        groups: dict[tuple[bytes, bool], list[str]] = {}
        for path in paths:
            groups.setdefault(_header(path), []).append(path)
        return list(groups.values())

    def read_layout(self, path: str) -> Layout:
        schema, is_julian = _header(path)
        with container.blaming(path):
            return Layout(_record_coder(json.loads(schema), self._rules).kind, None, is_julian)

    def scan_alike(self, files: Sequence[File], layout: Layout, positions: list[int], request: Request) -> FileScan:
        kinds = [layout.physical[position].dataType for position in positions]
        scan = stream_scan(kinds, partial(_batches, files, self._rules, positions), request)
        return without_early_dates(scan, kinds, files[0].path) if layout.is_julian else scan

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        codec = self.codec("compression", CODEC, ["uncompressed", *list(container.CODECS)[1:]])
        check_field_names(schema)
        namespace, name = self.options.text("recordNamespace", ""), self.options.text("recordName", "topLevelRecord")
        written = self._rules.expected or avro_schema(schema, f"{namespace}.{name}".lstrip("."))
        coder = self._given or _record_coder(written, Rules())
        fold = self.options.semantics.fold
        try:
            _check_nothing_is_dropped(schema, coder.kind, fold)
            given = conform.Fields(schema, fold)
            columns = [(field.name, given.conformed(values.__getitem__, field)) for field in coder.kind]
        except conform.Mismatch as mismatch:
            message = f"The rows don't fit the option avroSchema: {mismatch}."
            raise AnalysisException(message, "AVRO_INCOMPATIBLE_SCHEMA") from None
        extension = ".avro" if codec == "uncompressed" else f".{codec}.avro"
        write = partial(_write, coder, json.dumps(written), codec.replace("uncompressed", "null"))
        return Encoding(columns, None, extension, write)


def _record_coder(schema: object, rules: Rules) -> nested.Record:
    coder = coder_of(schema, rules)
    if not isinstance(coder, nested.Record):
        raise ValueError("its values are not records")
    return coder


def _header(path: str) -> tuple[bytes, bool]:
    """The schema, and whether early dates are in the calendar of Spark 2."""
    with container.blaming(path), open(path, "rb") as file:
        reader = container.Reader(file)
    version = reader.metadata.get(b"org.apache.spark.version", b"3")
    return reader.schema, version < b"3" or b"org.apache.spark.legacyDateTime" in reader.metadata


class _Block(NamedTuple):
    file: int
    schema: bytes
    records: int
    data: bytes


def _blocks(files: Sequence[File]) -> Iterator[_Block]:
    for index, file in enumerate(files):
        with container.blaming(file.path), open(file.path, "rb") as stream:
            reader = container.Reader(stream)
            yield from (_Block(index, reader.schema, *block) for block in reader.blocks())


def _batches(files: Sequence[File], rules: Rules, positions: list[int]) -> Iterator[pa.RecordBatch]:
    for schema, blocks in groupby(_blocks(files), key=lambda block: block.schema):
        read = partial(_read_or_blame, files, _record_coder(json.loads(schema), rules), positions)
        for batch in in_threads(read, in_runs(blocks, _RUN_BYTES)):
            yield from (batch.slice(start, 1 << 16) for start in range(0, batch.num_rows, 1 << 16))


def _read_or_blame(
    files: Sequence[File], coder: nested.Record, positions: list[int], run: list[_Block]
) -> pa.RecordBatch:
    try:
        return _read(coder, positions, run)
    except (ValueError, IndexError):
        for index, blocks in groupby(run, key=lambda block: block.file):
            with container.blaming(files[index].path):
                _read(coder, positions, list(blocks))
        raise


def _read(coder: nested.Record, positions: list[int], run: list[_Block]) -> pa.RecordBatch:
    raw = b"".join([block.data for block in run])
    data = Data(raw, np.frombuffer(raw, np.uint8))
    bounds, counts = arrays.offsets_of(np.array([len(b.data) for b in run])), np.array([b.records for b in run])
    with _WALKING:
        starts, ends = nested.walk(coder, data, bounds[:-1], counts)
    if not np.array_equal(ends, bounds[1:]):
        raise ValueError("the records don't fill their block")
    columns = coder.read(data, starts, positions)[0].flatten()
    indexes = np.repeat(np.array([block.file for block in run], np.int32), counts)
    return pa.record_batch([*columns, as_arrow(indexes)], [*map(str, positions), "file_index"])


def _check_nothing_is_dropped(ours: t.DataType, theirs: t.DataType, fold: conform.Fold) -> None:
    ours = stored(ours)
    if isinstance(ours, t.StructType) and isinstance(theirs, t.StructType):
        known = conform.Fields(theirs, fold)
        for field in ours:
            if (position := known.find(field.name)) is None:
                raise conform.Mismatch(f"it has no field `{field.name}`")
            _check_nothing_is_dropped(field.dataType, theirs[position].dataType, fold)
    elif theirs == t.VOID != ours:
        raise conform.Mismatch(f"it has null for {t.sql_name(ours)}")
    else:
        for pair in zip(inner_types(ours), inner_types(theirs), strict=False):
            _check_nothing_is_dropped(*pair, fold)


def _write(coder: nested.Record, schema: str, codec: str, batches: Iterable[pa.RecordBatch], path: str) -> None:
    try:
        runs = (nested.joined(coder.write(batch.to_struct_array()), batch.num_rows) for batch in batches)
        container.write(path, schema, codec, runs)
    except ValueError as error:
        raise SparkRuntimeException(f"A row can't be written as Avro: {error}.", "TASK_WRITE_FAILED") from None
