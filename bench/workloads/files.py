"""Reading and writing files: TPC-H's `orders` at scale factor 1, as one large file and as 10,000 small ones."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from bench.answers import table_of
from bench.workload import Job, Workload
from bench.workloads import tpch

# Spark and Sail, as they are installed, have no Avro.
FORMATS = ("parquet", "csv", "json", "orc", "text")
SMALL_FILES = 10_000
_ORDERS = 1_500_000


def _orders(spark: Any, data: Path, source: str) -> Any:
    orders = spark.read.parquet(str(data / "tpch" / "orders.parquet"))
    return orders.select("o_comment") if source == "text" else orders


def make_data(data: Path) -> None:
    from pyrite.sql import SparkSession

    tpch.make_data(data)
    if (data / "files").exists():
        return
    with SparkSession.builder.getOrCreate() as spark:
        for source in FORMATS:
            writer = _orders(spark, data, source).coalesce(1).write.mode("overwrite").format(source)
            writer.option("header", True).save(data / "files.partial" / f"{source}-large")
            writer.option("maxRecordsPerFile", _ORDERS // SMALL_FILES).save(data / "files.partial" / f"{source}-small")
    (data / "files.partial").rename(data / "files")


def _pipeline(spark: Any, data: Path) -> Job:
    """CSV with an inferred schema, then a window, then partitioned Parquet."""
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    output = os.path.abspath("pipeline")

    def job() -> Any:
        orders = spark.read.csv(str(data / "files" / "csv-large"), header=True, inferSchema=True)
        by_customer = Window.partitionBy("o_custkey").orderBy("o_orderdate", "o_orderkey")
        ranked = orders.withColumn("nth", F.row_number().over(by_customer)).withColumn("year", F.year("o_orderdate"))
        ranked.write.mode("overwrite").partitionBy("year").parquet(output)
        return tuple(spark.read.parquet(output).agg(F.count("*"), F.sum("nth")).first())

    return job


def _read(source: str, size: str, spark: Any, data: Path) -> Job:
    """With the schema given. Every column is used."""
    from pyspark.sql import functions as F

    schema = "value string" if source == "text" else _orders(spark, data, source).schema

    def job() -> Any:
        frame = spark.read.format(source).schema(schema).option("header", True).load(f"{data}/files/{source}-{size}")
        return table_of(frame.agg(F.count("*"), *map(F.max, frame.columns)))

    return job


def _write(source: str, size: str, spark: Any, data: Path) -> Job:
    orders, output = _orders(spark, data, source), os.path.abspath(f"{source}-{size}")
    limit = _ORDERS // SMALL_FILES if size == "small" else 0
    return lambda: orders.write.mode("overwrite").format(source).option("maxRecordsPerFile", limit).save(output)


WORKLOADS = [
    Workload("pipeline/csv-window-parquet", _pipeline, make_data),
    *[
        Workload(
            f"files/{job.__name__[1:]}-{source}-{size}", partial(job, source, size), make_data, ("spark",), repeats=1
        )
        for size in ("large", "small")
        for job in (_read, _write)
        for source in FORMATS
    ],
]
