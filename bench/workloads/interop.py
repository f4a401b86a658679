"""A million rows on their way between Python and a DataFrame."""

from __future__ import annotations

import datetime as dt
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload
from bench.workloads.tpch import make_data

_ROWS = 1_000_000
_COLUMNS = ["id", "score", "name", "day"]


def _records() -> list[tuple[Any, ...]]:
    return [(n, n / 7, f"name {n % 5000}", dt.date(2020, 1 + n % 12, 1 + n % 28)) for n in range(_ROWS)]


def _summary(frame: Any) -> tuple[Any, ...]:
    return tuple(frame.selectExpr("sum(id)", "max(score)", "max(name)", "max(day)").first())


def _from_list(spark: Any, data: Path) -> Job:
    records = _records()
    return lambda: _summary(spark.createDataFrame(records, _COLUMNS))


def _from_pandas(spark: Any, data: Path) -> Job:
    import pandas as pd

    frame = pd.DataFrame(_records(), columns=_COLUMNS)
    return lambda: _summary(spark.createDataFrame(frame))


def _orders(spark: Any, data: Path) -> Any:
    orders = spark.read.parquet(str(data / "tpch" / "orders.parquet"))
    return orders.filter("o_orderkey <= 4000000").select("o_orderkey", "o_totalprice", "o_orderdate", "o_clerk")


def _collect(spark: Any, data: Path) -> Job:
    orders = _orders(spark, data)
    return lambda: len(orders.collect())


def _to_pandas(spark: Any, data: Path) -> Job:
    orders = _orders(spark, data)
    return lambda: orders.toPandas().shape


def _through_rdd(spark: Any, data: Path) -> Job:
    def job() -> tuple[Any, ...]:
        pairs = _orders(spark, data).rdd.map(lambda row: (row.o_orderkey, row.o_orderdate.year))
        return tuple(pairs.toDF(["key", "year"]).selectExpr("sum(key)", "max(year)").first())

    return job


WORKLOADS = [
    Workload("interop/from-list", _from_list),
    Workload("interop/from-pandas", _from_pandas),
    Workload("interop/collect", _collect, make_data),
    Workload("interop/to-pandas", _to_pandas, make_data),
    Workload("interop/rdd-round-trip", _through_rdd, make_data, peers=("spark",)),
]
