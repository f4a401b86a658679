"""Text files: a row for each line, or for each file."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.storage.formats import decoding
from pyrite.storage.formats.base import Cutting, Encoding, FileFormat, FileScan
from pyrite.storage.formats.batches import batch_scan
from pyrite.storage.formats.line_sink import encode_lines
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

if TYPE_CHECKING:
    import pyarrow as pa


class Text(FileFormat):
    name = "text"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._is_whole = options.flag("wholetext")
        self._separator = options.find("lineSep")
        if self._separator == "":
            raise options.invalid("lineSep", "it must not be empty.")

    def infers_from_all(self) -> bool:
        return False

    def infer_schema(self, files: Sequence[File]) -> t.StructType:
        return t.StructType([t.StructField("value", t.STRING)])

    def supports(self, kind: t.DataType) -> bool:
        return isinstance(kind, t.StringType)

    def check_types(self, schema: t.StructType) -> None:
        super().check_types(schema)
        if len(schema) != 1:
            message = f"A text file holds one column, not {len(schema)}."
            raise AnalysisException(message, "UNSUPPORTED_DATA_SOURCE_COLUMNS")

    def cutting(self) -> Cutting | None:
        return None if self._is_whole or self._separator else Cutting(codecs.BOM_UTF8)

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        scan = batch_scan(files, [t.STRING], self._batches, request)
        return scan._replace(columns=scan.columns[: len(request.positions)])

    def _batches(self, file: File) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        if self._is_whole:
            yield pa.record_batch([decoding.whole_text(file.path)], ["value"])
        else:
            yield from (pa.record_batch([run], ["value"]) for run in decoding.line_arrays(file.path, self._separator))

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        return encode_lines(values[0], ".txt", self.options)
