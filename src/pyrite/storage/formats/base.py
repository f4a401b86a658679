"""What a file format does. Listing files, partition folders, `_metadata` and committing are done for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, SparkRuntimeException, not_implemented
from pyrite.native.sql import quote
from pyrite.native.types import inner_types
from pyrite.storage import lines
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.storage.formats.passes import Passes


class FileScan(NamedTuple):
    """DuckDB SQL that reads some files. The rows of each file come in their order."""

    table: str
    """It ends in `AS alias`, with the request's alias."""
    columns: Sequence[str]
    """One for each of the request's positions, in the internal form of its type."""
    file_index: str
    """The position of the row's file among those that were given, from 0."""
    row_index: str | None = None
    """The row's position in its file, where that costs nothing."""


BatchWriter = Callable[[Iterable["pa.RecordBatch"], str], None]
"""Writes rows, perhaps none, as the file at a path."""


class Encoding(NamedTuple):
    """How rows become a file: by DuckDB's COPY, by Python code, or by either."""

    columns: Sequence[tuple[str, str]]
    """The name and the SQL of each column."""
    copy_options: str | None
    extension: str
    """Such as `.csv.gz`."""
    write: BatchWriter | None = None
    is_slow: bool = True
    """Whether `write` is worth more files, so that each thread has one."""


class Cutting(NamedTuple):
    """How a file is cut between lines, into parts that together have its rows."""

    lead: bytes | None
    """What goes before the lines of a later part, so that they are not taken for a file's start. None: the header."""
    admits: Callable[[bytes], bool] | None = None
    """If a record might span lines, the test that all lines must pass. It gets runs of them, each ended by LF."""
    is_inferred: bool = False
    """If so, a whole file has been checked for good, whereas a part is checked again by each query."""


class FileFormat:
    """A format with its options. One object serves one DataFrame or one write, so it may remember what it saw."""

    name: ClassVar[str]
    has_row_index: ClassVar[bool] = False
    reads_in_place: ClassVar[bool] = False
    """Whether only DuckDB opens the files, so that a remote one needs no local copy."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        """None if the files don't tell. There may be no files; none is empty."""
        raise NotImplementedError

    def infers_from_all(self) -> bool:
        """Whether `infer_schema` reads more than the first file that has data. If not, no other is fetched."""
        return True

    def prepare(self, files: Sequence[File], schema: t.StructType) -> None:
        """Called in place of `infer_schema` when the user gave the schema. It raises if that can't be read.

        It must not open the files: remote ones have not been fetched.
        """
        self.check_types(schema)

    def settle(self, passes: Callable[[], Passes], schema: t.StructType) -> None:
        """Decide what must be the same for all files, before tasks scan a few each. `passes` reach the first."""

    def cutting(self) -> Cutting | None:
        """None if the files can't be cut between lines. It is asked once the format has inferred or is settled."""
        return None

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        """There is at least one file, and none is empty. The request's positions are all within `schema`."""
        raise NotImplementedError

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        """`values` are plain column names, one for each field. For text formats, see `line_sink`."""
        raise not_implemented(f"writing the format {self.name}")

    def is_corrupt(self, file: File) -> bool:
        """Asked only under the option ignoreCorruptFiles. Text is corrupt if it can't be decompressed."""
        try:
            for _ in lines.raw_chunks(lines.LineSplit(file.path, 0, 0)):
                pass
        except SparkRuntimeException:
            return True
        return False

    def supports(self, kind: t.DataType) -> bool:
        """Whether files can hold this type. It is asked about the parts of a nested type too."""
        return not isinstance(kind, t.CalendarIntervalType)

    def check_types(self, schema: t.StructType) -> None:
        def holds(kind: t.DataType) -> bool:
            return self.supports(kind) and all(map(holds, inner_types(kind)))

        for field in schema:
            if not holds(field.dataType):
                message = f"The format {self.name} can't hold `{field.name}`, which is {t.sql_name(field.dataType)}."
                raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")


def file_list(paths: Sequence[str]) -> str:
    """The first argument of DuckDB's `read_…` functions. In this form a path is never taken for a glob."""
    return f"[{', '.join(f'{{filename: {quote(path)}}}' for path in paths)}]"


def per_file(values: Sequence[str], file_index: str) -> str:
    """The SQL that picks, from a constant for each file, that of the row's."""
    return values[0] if len(set(values)) == 1 else f"[{', '.join(values)}][CAST({file_index} AS BIGINT) + 1]"


def unreadable(path: str, reason: object, condition: str = "NO_HINT") -> SparkRuntimeException:
    return SparkRuntimeException(f"The file {path} can't be read: {reason}", f"FAILED_READ_FILE.{condition}")


def changed(path: str, exists: bool) -> Exception:
    problem, condition = ("has changed", "NO_HINT") if exists else ("no longer exists", "FILE_NOT_EXIST")
    return unreadable(path, f"it {problem}. If the data was replaced, make the DataFrame again.", condition)
