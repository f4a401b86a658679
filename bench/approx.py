"""Approximate queries beside Pyrite's own exact answers, on TPC-H from Parquet: `python -m bench.approx SCALE`."""

from __future__ import annotations

import argparse
import random
import statistics
import tempfile
import time
from typing import Any

from rich.console import Console
from rich.table import Table

from bench import sessions
from bench.workloads import tpch

TABLES = ("lineitem", "orders", "supplier", "nation")
REVENUE = "l_extendedprice * (1 - l_discount)"
# `{n}` stands for a number that differs in each run, so that no run meets the very query that an earlier one had.
GROUPED = {
    "one sum": "SELECT l_returnflag, sum(l_quantity) FROM lineitem GROUP BY 1",
    "filtered": """SELECT l_shipmode, avg(l_extendedprice), count(*) FROM lineitem
        WHERE l_shipdate > DATE '1994-01-01' + {n} GROUP BY 1""",
    "by year": f"SELECT year(l_shipdate), sum({REVENUE}) FROM lineitem GROUP BY 1",
    "TPC-H Q1": f"""SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({REVENUE}),
        sum({REVENUE} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*) FROM lineitem
        WHERE l_shipdate <= DATE '1998-10-01' - {{n}} GROUP BY 1, 2 ORDER BY 1, 2""",
    "deviation": "SELECT l_shipmode, stddev(l_extendedprice) FROM lineitem GROUP BY 1",
    "median": "SELECT l_returnflag, median(l_extendedprice) FROM lineitem GROUP BY 1",
}
JOINED = {
    "two dimensions": f"""SELECT n_name, sum({REVENUE}) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey
        JOIN nation ON s_nationkey = n_nationkey GROUP BY 1""",
    "two large tables": f"""SELECT o_orderpriority, sum({REVENUE}) FROM lineitem
        JOIN orders ON l_orderkey = o_orderkey GROUP BY 1""",
}
TIME_BOUNDS = (0.05, 0.1, 0.2, 0.5)


def seconds(spark: Any, text: str, n: int) -> float:
    began = time.perf_counter()
    spark.sql(text.format(n=n)).collect()
    return time.perf_counter() - began


def report_speed(spark: Any, title: str, queries: dict[str, str]) -> None:
    table = Table(title, "exact", "first run", "at 5%", "times as fast", "path", caption="Milliseconds")
    pairs = []
    for name, text in queries.items():
        bounded = f"{text} ERROR WITHIN 5% AT CONFIDENCE 95%"
        first = seconds(spark, bounded, 0)
        ours = statistics.median(seconds(spark, bounded, n) for n in range(1, 22))
        exact = min(seconds(spark, text, n) for n in range(2))
        path = spark.sql(f"EXPLAIN {bounded.format(n=0)}").first()[0].split("CONFIDENCE 95%\n")[-1].split()[0]
        table.add_row(name, *[f"{each * 1000:.1f}" for each in (exact, first, ours)], f"{exact / ours:.1f}", path)
        pairs.append((exact, ours))
    mean = statistics.geometric_mean(exact / ours for exact, ours in pairs)
    table.add_row("geometric mean", "", "", "", f"{mean:.1f}")
    Console(width=120).print(table)


def report_punctuality(spark: Any, count: int) -> None:
    """With the samples that the grouped queries have left. One that has gone from the budget is drawn again first."""
    rng, late = random.Random(0), dict.fromkeys(TIME_BOUNDS, 0)
    for text in GROUPED.values():
        seconds(spark, f"{text} ERROR WITHIN 5%", 0)
        for bound in TIME_BOUNDS * count:
            late[bound] += seconds(spark, f"{text} WITHIN {bound} SECONDS", rng.randrange(300)) > bound
    for bound, misses in late.items():
        print(f"WITHIN {bound} SECONDS: {misses} of {count * len(GROUPED)} were late")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", type=int)
    parser.add_argument("parts", nargs="*", default=["grouped", "timed", "joined"])
    options = parser.parse_args()
    folder = tpch.at_scale(options.scale, TABLES)
    with tempfile.TemporaryDirectory() as warehouse:
        spark = sessions.start("pyrite", {"spark.sql.warehouse.dir": warehouse})
        for name in TABLES:
            spark.read.parquet(str(folder / f"{name}.parquet")).createOrReplaceTempView(name)
        if "grouped" in options.parts:
            report_speed(spark, f"SF{options.scale}, grouped", GROUPED)
        if "timed" in options.parts:
            report_punctuality(spark, 5)
        if "joined" in options.parts:
            for sample in spark.sql("SHOW SAMPLES").collect():  # Or the first runs would find the budget taken.
                spark.sql(f"DROP SAMPLE `{sample.name}`")
            report_speed(spark, f"SF{options.scale}, joined", JOINED)


if __name__ == "__main__":
    main()
