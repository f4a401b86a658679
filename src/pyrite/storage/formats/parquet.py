"""Parquet, read and written by DuckDB."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.native.sql import identifier, quote
from pyrite.native.types import renamed_fields
from pyrite.storage.paths import File
from pyrite.storage.source import SMALL_BYTES, Reading, Request, Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor


class ParquetFiles(Source):
    def __init__(self, files: Sequence[File], schema: t.StructType) -> None:
        self.files = [file.path for file in files]
        self.schema = schema
        self.size = sum(file.size for file in files)
        self.is_small = self.size <= SMALL_BYTES

    def read(self, request: Request) -> Reading:
        alias = request.alias
        fields = [self.schema[position] for position in request.positions]
        return Reading(
            f"read_parquet([{', '.join(map(quote, self.files))}], hive_partitioning = false) AS {alias}",
            [renamed_fields(f"{alias}.{identifier(field.name)}", field.dataType, "numbered") for field in fields],
            [f"{alias}.file_index", f"{alias}.file_row_number"],
        )

    def describe(self) -> str:
        return f"parquet {self.files[0]}" + (f" and {len(self.files) - 1} more" if len(self.files) > 1 else "")


def open_source(files: Sequence[File], schema: t.StructType | None, options: Mapping[str, str]) -> Source:
    import pyarrow.parquet as pq

    from pyrite.native.arrow import spark_schema

    if schema is not None or options:
        raise not_implemented("reading Parquet with a schema or options")
    if not files:
        raise AnalysisException("There is no Parquet file to take a schema from.", "UNABLE_TO_INFER_SCHEMA")
    return ParquetFiles(files, spark_schema(pq.read_schema(files[0].path)).toNullable())


def write(cursor: Cursor, select: str, schema: t.StructType, folder: str, options: Mapping[str, str]) -> None:
    if options:
        raise not_implemented("writing Parquet with options")
    items = [f"{renamed_fields(f'f{n}', f.dataType, 'named')} AS {identifier(f.name)}" for n, f in enumerate(schema)]
    path = os.path.join(folder, f"part-00000-{uuid.uuid4()}-c000.snappy.parquet")
    cursor.execute(f"COPY (SELECT {', '.join(items)} FROM ({select})) TO {quote(path)} (FORMAT parquet)")
