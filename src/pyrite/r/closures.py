"""Runs R closures over partitions, groups and lists. `closure` is one that the R package has serialised."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from pyrite.r import process, tables

if TYPE_CHECKING:
    from pyrite.sql import DataFrame, SparkSession

_BUCKET = "_pyrite_bucket"
_BUCKETS = 64
"""R gets a bucket of groups at a time, since a call for each group would cost more than most functions do."""


class _Call:
    def __init__(self, spark: SparkSession, closure: bytes, schema: str | None) -> None:
        """With no `schema`, each result is serialised whole, as one value."""
        from pyrite.sql.pandas.types import to_arrow_schema

        self._command = spark.conf.get("spark.r.command", "Rscript")
        self._closure = bytes(closure)
        self._is_whole = schema is None
        self.schema = spark.createDataFrame([], schema or "result binary").schema
        self._arrow_schema = to_arrow_schema(self.schema)

    def on_table(self, table: pa.Table) -> pa.Table:
        result = process.call(self._command, self._closure, tables.to_r(table))
        if self._is_whole:
            return pa.table([pa.array([result], pa.binary())], schema=self._arrow_schema)
        return tables.fitted(tables.from_r(result), self._arrow_schema) if result else self._arrow_schema.empty_table()

    def on_partition(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if whole := [batch for batch in batches if batch.num_rows]:
            yield from self.on_table(pa.Table.from_batches(whole)).to_batches()

    def on_bucket(self, table: pa.Table) -> pa.Table:
        return self.on_table(table.drop_columns(_BUCKET))

    def on_value(self, value: bytes) -> bytearray:
        return bytearray(process.call(self._command, self._closure, value))


def dapply(frame: DataFrame, closure: bytes, schema: str | None) -> DataFrame:
    call = _Call(frame.sparkSession, closure, schema)
    return frame.mapInArrow(call.on_partition, call.schema)


def gapply(frame: DataFrame, keys: Sequence[str], closure: bytes, schema: str | None) -> DataFrame:
    from pyrite.model.types import quote_name
    from pyrite.sql import functions as f

    call = _Call(frame.sparkSession, closure, schema)
    bucket = f.pmod(f.xxhash64(*map(quote_name, keys)), f.lit(_BUCKETS))
    return frame.withColumn(_BUCKET, bucket).groupBy(_BUCKET).applyInArrow(call.on_bucket, call.schema)


def lapply(spark: SparkSession, values: Sequence[bytes], closure: bytes) -> list[bytearray]:
    """Each value gets a task of its own, as in SparkR."""
    call = _Call(spark, closure, None)
    return spark.sparkContext.parallelize(list(map(bytes, values)), len(values)).map(call.on_value).collect()
