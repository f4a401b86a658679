"""Scans of files that Python code reads, as Arrow batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pyrite.engine.dataset import Dataset
from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.native import errors
from pyrite.native.database import Database
from pyrite.native.streams import ReopenableStream
from pyrite.native.types import typed
from pyrite.storage.formats.base import FileScan
from pyrite.storage.paths import File
from pyrite.storage.source import Request

if TYPE_CHECKING:
    import pyarrow as pa

BatchReader = Callable[[File], Iterator["pa.RecordBatch"]]


def batch_scan(files: Sequence[File], kinds: Sequence[t.DataType], read: BatchReader, request: Request) -> FileScan:
    """`read` gives a file's rows as internal batches with columns of `kinds`. It may raise Spark's errors."""
    alias = request.alias
    table = request.inputs.arrow(_Stream(files, kinds, read))
    columns = [typed(f"{alias}.f{n}", kind) for n, kind in enumerate(kinds)]
    return FileScan(f"{table} AS {alias}", columns, f"{alias}.file_index")


class Tables:
    """The inputs of a statement that a format runs by itself, such as a pass that infers a schema."""

    def __init__(self) -> None:
        self._tables: dict[str, Any] = {}

    def arrow(self, data: Any) -> str:
        name = f"input{len(self._tables)}"
        self._tables[name] = data
        return name

    def dataset(self, dataset: Dataset, schema: t.StructType) -> str:
        raise AssertionError("A file is no dataset.")

    def before_running(self, prepare: Callable[[], None]) -> None:
        prepare()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with Database.current().cursor(sql, self._tables) as cursor:
            return cursor.execute(sql).fetchall()


class _Stream(ReopenableStream):
    """The rows of the files, each with the index of its file."""

    def __init__(self, files: Sequence[File], kinds: Sequence[t.DataType], read: BatchReader) -> None:
        import pyarrow as pa

        from pyrite.native.arrow import arrow_type

        self._files = files
        self._read = read
        fields = [(f"f{n}", arrow_type(kind)) for n, kind in enumerate(kinds)]
        self._schema = pa.schema([*fields, ("file_index", pa.int32())])

    def _batches(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        try:
            for index, file in enumerate(self._files):
                for batch in self._read(file):
                    repeated = pa.py_buffer(index.to_bytes(4, "little") * batch.num_rows)
                    indexes = pa.Array.from_buffers(pa.int32(), batch.num_rows, [None, repeated])
                    yield pa.RecordBatch.from_arrays([*batch.columns, indexes], schema=self._schema)
        except PySparkException as error:
            # Only the text of an error passes through DuckDB, with a traceback appended.
            raise RuntimeError(errors.tagged(error) + "\n\nAt:\n") from None
