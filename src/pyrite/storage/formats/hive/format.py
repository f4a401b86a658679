"""Hive's text tables: delimited lines with no quotes, in which `\\N` is NULL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.native import hive_text
from pyrite.storage.formats import decoding
from pyrite.storage.formats.base import Encoding, FileFormat, FileScan
from pyrite.storage.formats.batches import batch_scan
from pyrite.storage.formats.line_sink import encode_lines
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

if TYPE_CHECKING:
    import pyarrow as pa


class HiveText(FileFormat):
    name = "hive"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        options.only("line.delim", "\n")
        options.only("skip.footer.line.count", "0")
        self._header_lines = options.parsed("skip.header.line.count", int, 0)
        self._dialect = hive_text.Dialect.of(options.values)

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        return None

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        scan = batch_scan(files, [t.ArrayType(t.STRING)], partial(self._batches, len(schema)), request)
        fields = [(f"{request.alias}.f0[{n + 1}]", schema[n].dataType) for n in request.positions]
        return scan._replace(columns=[hive_text.decode(*field, self._dialect, self.options.zone) for field in fields])

    def _batches(self, count: int, file: File) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        unskipped = self._header_lines
        for lines in decoding.line_arrays(file.path):
            yield pa.record_batch([self._dialect.split(lines[unskipped:], count)], ["fields"])
            unskipped = max(unskipped - len(lines), 0)

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        self.options.only("skip.header.line.count", "0")
        kinds = [field.dataType for field in schema]
        line = hive_text.encode(values, kinds, self._dialect, self.options.zone, is_strict=True)
        return encode_lines(line, "", self.options)
