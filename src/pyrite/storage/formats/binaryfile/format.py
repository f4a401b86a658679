"""Whole files as rows."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, UnsupportedOperationException
from pyrite.native.sql import quote
from pyrite.storage.formats.base import Encoding, FileFormat, FileScan, file_list, per_file
from pyrite.storage.paths import File
from pyrite.storage.source import Request

# Each column's type, and its SQL over DuckDB's read_blob, which does not know the URL.
_COLUMNS: dict[str, tuple[t.DataType, str]] = {
    "path": (t.STRING, ""),
    "modificationTime": (t.TIMESTAMP, "date_trunc('millisecond', {0}.last_modified)"),
    "length": (t.LONG, "CAST({0}.size AS BIGINT)"),
    "content": (t.BINARY, "{0}.content"),
}


class BinaryFile(FileFormat):
    name = "binaryFile"
    reads_in_place = True

    def infers_from_all(self) -> bool:
        return False

    def infer_schema(self, files: Sequence[File]) -> t.StructType:
        return t.StructType([t.StructField(name, kind) for name, (kind, _) in _COLUMNS.items()])

    def prepare(self, files: Sequence[File], schema: t.StructType) -> None:
        for field in schema:
            if field.name not in _COLUMNS or field.dataType != _COLUMNS[field.name][0]:
                message = f"The format binaryFile has the columns {self.infer_schema(files).toDDL()}, and no others."
                raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")

    def is_corrupt(self, file: File) -> bool:
        return False

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        alias = request.alias
        sql = {name: template.format(alias) for name, (_, template) in _COLUMNS.items()}
        sql["path"] = per_file([quote(file.url) for file in files], f"{alias}.file_index")
        columns = [sql[schema[position].name] for position in request.positions]
        table = f"read_blob({file_list([file.path for file in files])}) AS {alias}"
        return FileScan(table, columns, f"{alias}.file_index", "0")

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        raise UnsupportedOperationException("The format binaryFile can't be written.", "UNSUPPORTED_DATA_SOURCE_WRITE")
