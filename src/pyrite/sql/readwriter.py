"""`spark.read` and `df.write`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.planner.plans import Scan
from pyrite.storage import commit, paths
from pyrite.storage.formats import find_format

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession


class DataFrameReader:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def load(self, path: str | list[str], format: str = "parquet") -> DataFrame:
        files = paths.list_files(path if isinstance(path, list) else [path])
        return self._spark._frame(Scan.of(find_format(format).open_source(files, None, {})))

    def parquet(self, *paths: str) -> DataFrame:
        return self.load(list(paths), "parquet")

    def text(self, paths: str | list[str]) -> DataFrame:
        return self.load(paths, "text")


class DataFrameWriter:
    def __init__(self, df: DataFrame) -> None:
        self._df = df

    def parquet(self, path: str, mode: str = "error") -> None:
        target, save_mode, spark = paths.local_path(path), commit.SaveMode(mode), self._df.sparkSession
        if not commit.should_write(target, save_mode):
            return
        with commit.staged_output(target, save_mode, spark._database.engine.scratch) as folder:
            write = find_format("parquet").write
            spark._fragment(self._df._plan).run(lambda cursor, sql: write(cursor, sql, self._df.schema, folder, {}))
