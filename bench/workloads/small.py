"""Queries as small as those in unit tests, where planning is all of the time."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bench.workload import Job, Workload


def join_and_aggregate(spark: Any, _: Path) -> Job:
    from pyspark.sql import functions as F

    def job() -> list[tuple[Any, ...]]:
        people = spark.createDataFrame([(1, "Ann", 10), (2, "Bo", 20), (3, "Cy", 10)], ["id", "name", "team"])
        teams = spark.createDataFrame([(10, "red"), (20, "blue")], ["team", "colour"])
        sizes = people.join(teams, "team").groupBy("colour").agg(F.count("*").alias("size"), F.max("name"))
        return sorted(map(tuple, sizes.collect()))

    return job


def long_chain(spark: Any, _: Path) -> Job:
    from pyspark.sql import functions as F

    def job() -> list[tuple[Any, ...]]:
        frame = spark.range(3).withColumnRenamed("id", "c0")
        for n in range(1, 1001):
            frame = frame.withColumn(f"c{n}", F.col(f"c{n - 1}") + 1)
        return sorted(map(tuple, frame.collect()))

    return job


WORKLOADS = [
    Workload("small/join and aggregate", join_and_aggregate, repeats=101),
    # Sail's client can't send a plan this deep.
    Workload("chain/1,000 withColumn calls", long_chain, peers=("spark",)),
]
