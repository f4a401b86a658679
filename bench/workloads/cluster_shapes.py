"""DataFrames of shapes that nothing was tuned to, on two nodes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload
from bench.workloads import rdd_methods

SIZE = 1_000_000


class Inputs(rdd_methods.Inputs):
    @cached_property
    def facts(self) -> Any:
        columns = "id", "if(id % 10 = 0, id, 1) hot", "id * 7919 % 100003 k", "md5(string(id)) text", "id / 7 x"
        return self.spark.range(self.n).selectExpr(*columns)

    def stored(self, frame: Any, format: str, files: int) -> Any:
        frame.repartition(files).write.format(format).save(folder := self.new_folder())
        return self.spark.read.format(format).schema(frame.schema).load(folder)

    @cached_property
    def table(self) -> Any:
        return self.stored(self.facts, "parquet", 4)

    @cached_property
    def csv(self) -> Any:
        return self.stored(self.facts, "csv", 1)

    @cached_property
    def json(self) -> Any:
        return self.stored(self.facts, "json", 1)

    @cached_property
    def small_tables(self) -> Any:
        return self.stored(self.facts, "parquet", self.n // 3000)

    @cached_property
    def wide_table(self) -> Any:
        columns = [f"hash(id, {number}) c{number}" for number in range(1000)]
        return self.stored(self.spark.range(self.n // 100).selectExpr(*columns), "parquet", 4)

    @cached_property
    def pandas(self) -> Any:
        return self.facts.where("id % 3 = 0").toPandas()


def _by_key(frame: Any) -> int:
    return frame.groupBy("k").agg({"text": "max", "x": "sum"}).where("`sum(x)` > 5 AND `max(text)` > 'f'").count()


def _written(d: Inputs, frame: Any, *by: str) -> int:
    frame.write.partitionBy(*by).parquet(folder := d.new_folder())
    return d.spark.read.parquet(folder).count()


def _with_udf(frame: Any) -> Any:
    from pyspark.sql.functions import udf

    return frame.select(udf(rdd_methods.opaque, "long")("k").alias("k"))


CASES: dict[str, Callable[[Inputs], Any]] = {
    "10 tiny queries": lambda d: [d.spark.range(n).groupBy("id").count().count() for n in range(10)],
    "10 tiny UDFs": lambda d: [len(_with_udf(d.spark.range(n).toDF("k")).collect()) for n in range(10)],
    "10 tiny shuffles": lambda d: [d.sc.parallelize(range(n)).distinct().count() for n in range(10)],
    "first rows": lambda d: len(d.table.where("k > 5").head(20)),
    "aggregate": lambda d: _by_key(d.table),
    "one CSV file": lambda d: _by_key(d.csv),
    "one JSON file": lambda d: _by_key(d.json),
    "small files": lambda d: _by_key(d.small_tables),
    "wide aggregate": lambda d: len(d.wide_table.groupBy(d.wide_table.c0 % 9).sum().collect()),
    "wide distinct": lambda d: d.wide_table.distinct().count(),
    "wide write": lambda d: _written(d, d.wide_table.orderBy("c1")),
    "skewed join": lambda d: _by_key(d.table.join(d.table.selectExpr("id hot", "x y"), "hot").where("y <= x")),
    "skewed window": lambda d: (
        d.table.selectExpr("rank() OVER (PARTITION BY hot ORDER BY x) r").where("r % 2 = 0").count()
    ),
    "skewed aggregate": lambda d: d.table.groupBy("hot").agg({"text": "count"}).distinct().count(),
    "partitioned write": lambda d: _written(d, d.table.selectExpr("*", "k % 100 p"), "p"),
    "cache": lambda d: rdd_methods.counted(d.table.where("k > 5")).unpersist().is_cached,
    "UDF": lambda d: _with_udf(d.table).distinct().count(),
    "createDataFrame": lambda d: _by_key(d.spark.createDataFrame(d.pandas).join(d.table.select("id"), "id")),
    "collect": lambda d: len(d.table.where("id % 10 = 0").collect()),
    "toPandas": lambda d: d.table.toPandas().shape,
    "toLocalIterator": lambda d: sum(1 for _ in d.table.where("id % 10 = 0").toLocalIterator()),
}
SETTINGS = {"spark.sql.execution.arrow.pyspark.enabled": "true"}
_COMMON: dict[str, Any] = {"peers": ("spark",), "settings": SETTINGS, "on_cluster": True, "repeats": 1}
_inputs = cache(Inputs)


def _prepare(case: Callable[[Inputs], Any], spark: Any, _: Path) -> Job:
    return partial(case, _inputs(spark, SIZE))


WORKLOADS = [Workload(f"cluster-shapes/{name}", partial(_prepare, case), **_COMMON) for name, case in CASES.items()]
