"""Text files: a row for each line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.storage import lines
from pyrite.storage.paths import File
from pyrite.storage.source import SMALL_BYTES, Reading, Request, Source


class TextFiles(Source):
    def __init__(self, files: Sequence[File]) -> None:
        self.schema = t.StructType([t.StructField("value", t.STRING)])
        self.files = [file.path for file in files]
        self.size = sum(file.size for file in files)
        self.is_small = self.size <= SMALL_BYTES
        self._splits = lines.plan_splits(files, 1)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow as pa

        schema = pa.schema([("value", pa.string())])
        return pa.RecordBatchReader.from_batches(schema, self._batches()).__arrow_c_stream__()

    def _batches(self) -> Iterator[Any]:
        import pyarrow as pa

        for split in self._splits:
            for batch in lines.read_lines(split):
                yield pa.record_batch([pa.array(batch, pa.string())], ["value"])

    def read(self, request: Request) -> Reading:
        columns = [f"{request.alias}.value" for _ in request.positions]
        return Reading(f"{request.inputs.arrow(self)} AS {request.alias}", columns)


def open_source(files: Sequence[File], schema: t.StructType | None, options: Mapping[str, str]) -> Source:
    if schema is not None or options:
        raise not_implemented("reading text with a schema or options")
    return TextFiles(files)
