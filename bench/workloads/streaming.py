"""Structured Streaming: windowed counts over a backlog of files, and the time that a small batch takes."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload

FILES, EVENTS_PER_FILE = 20, 250_000
SMALL_FILES, EVENTS_PER_SMALL_FILE = 300, 100
LONG_RUN = 10_000
STATE_SIZES = (100_000, 1_000_000)
SCHEMA = "time timestamp, user long, page string, amount double"


def write_events(folder: Path, files: int, size: int) -> None:
    """A file has a minute of events, some up to 20 seconds behind, on 100 pages."""
    import os

    import duckdb

    folder.mkdir(parents=True, exist_ok=True)
    for number in range(files):
        path = folder / f"{number:05}.parquet"
        if path.exists():
            continue
        seconds = f"1700000000 + (n * 60 // {size}) - CAST(hash(n) % 20 AS BIGINT)"
        columns = f"to_timestamp({seconds}) AS time, CAST(hash(n, 1) % 100000 AS BIGINT) AS user"
        columns += ", 'page' || hash(n, 2) % 100 AS page, n % 1000 / 10 AS amount"
        rows = duckdb.sql(f"SELECT {columns} FROM range({number * size}, {(number + 1) * size}) AS t(n)")
        rows.write_parquet(str(path))
        os.utime(path, (1_700_000_000 + number,) * 2)


def make_data(data: Path) -> None:
    write_events(data / "events" / "large", FILES, EVENTS_PER_FILE)
    write_events(data / "events" / "small", SMALL_FILES, EVENTS_PER_SMALL_FILE)


def windowed_counts(spark: Any, folder: Path) -> Any:
    from pyspark.sql import functions as F

    events = spark.readStream.schema(SCHEMA).option("maxFilesPerTrigger", 1).parquet(str(folder))
    return events.withWatermark("time", "30 seconds").groupBy(F.window("time", "1 minute"), "page").count()


def _backlog(spark: Any, data: Path) -> Job:
    def job() -> Any:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            writer = windowed_counts(spark, data / "events" / "large").writeStream.trigger(availableNow=True)
            writer.start(f"{folder}/out", checkpointLocation=f"{folder}/checkpoint").awaitTermination()
            return tuple(spark.read.parquet(f"{folder}/out").selectExpr("count(*)", "sum(count)").first())

    return job


def _small_batches(spark: Any, data: Path) -> Job:
    """It prints the time from trigger to commit, as each engine reports it."""

    def job() -> Any:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            writer = windowed_counts(spark, data / "events" / "small").writeStream.trigger(availableNow=True)
            query = writer.format("noop").outputMode("update").start(checkpointLocation=folder)
            query.awaitTermination()
        reports = query.recentProgress
        percentiles = statistics.quantiles([report.durationMs["triggerExecution"] for report in reports], n=100)
        print(f"{type(query).__module__.partition('.')[0]}: median {percentiles[49]} ms, p99 {percentiles[98]} ms")
        return [report.stateOperators[0].numRowsTotal for report in reports]

    return job


def _run_batches(stream: Any, count: int, after_each: Callable[[int], None], mode: str = "update") -> Any:
    """Returns the query, once it has stopped."""

    def sink(rows: Any, number: int) -> None:
        rows.write.format("noop").mode("append").save()
        after_each(number + 1)
        if number + 1 == count:
            stream.sparkSession.streams.active[0].stop()

    query = stream.writeStream.outputMode(mode).foreachBatch(sink).start()
    query.awaitTermination()
    return query


def _many_batches(spark: Any, data: Path) -> Job:
    """It prints the driver's memory and open files as the batches go by."""
    import psutil
    from pyspark.sql import functions as F

    rows = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 100).load()
    counts = rows.withWatermark("timestamp", "30 seconds").groupBy(F.window("timestamp", "5 seconds"), "value").count()

    def note(number: int) -> None:
        if number % (LONG_RUN // 5) == 0:
            process = psutil.Process()
            print(f"batch {number}: {process.memory_info().rss >> 20} MB, {process.num_fds()} open files")

    _run_batches(counts, LONG_RUN, note)
    return lambda: None


def _keyed(spark: Any, keys: int) -> Any:
    """A first batch with all the keys, and then batches with 100 of them."""
    rows = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 1).option("startTimestamp", 10**12).load()
    thousands = f"if(value = 0, sequence(0, {keys // 1000 - 1}), array(-1))"
    rows = rows.selectExpr("timestamp AS time", "value", f"explode({thousands}) AS n")
    some = f"transform(sequence(1, 100), i -> pmod(hash(value, i), {keys}))"
    each = f"if(n < 0, {some}, sequence(n * 1000, n * 1000 + 999))"
    return rows.selectExpr("time", "value", f"explode({each}) AS key").withWatermark("time", "1 hour")


def _joined(how: str, rows: Any, F: Any) -> Any:
    others = rows.selectExpr("time AS later", "key AS partner")
    return rows.join(others, F.expr("key = partner AND later BETWEEN time AND time + INTERVAL 1 MINUTE"), how)


# The output mode and the query.
_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "count": ("update", lambda rows, F: rows.groupBy("key").count()),
    "median": ("update", lambda rows, F: rows.groupBy("key").agg(F.median("value"))),
    "windows": ("append", lambda rows, F: rows.groupBy(F.window("time", "1 hour"), "key").avg("value")),
    "sessions": ("append", lambda rows, F: rows.groupBy(F.session_window("time", "1 hour"), "key").count()),
    "dropDuplicates": ("append", lambda rows, F: rows.dropDuplicates(["key"])),
    "within watermark": ("append", lambda rows, F: rows.dropDuplicatesWithinWatermark(["key"])),
    "inner join": ("append", partial(_joined, "inner")),
    "full join": ("append", partial(_joined, "full")),
}


def _large_state(spark: Any, data: Path) -> Job:
    """For each operator, it prints the median time of a small batch as the state grows."""
    from pyspark.sql import functions

    for name, (mode, build) in _OPERATORS.items():
        medians = []
        for keys in STATE_SIZES:
            query = _run_batches(build(_keyed(spark, keys), functions), 16, lambda _: None, mode)
            medians.append(statistics.median(report.batchDuration for report in query.recentProgress[2:]))
        print(f"{name}: {medians} ms with {STATE_SIZES} keys")
    return lambda: None


_SETTINGS = {"spark.sql.streaming.numRecentProgressUpdates": "1000", "spark.sql.shuffle.partitions": "2"}
WORKLOADS = [
    Workload("streaming/windowed-counts", _backlog, make_data, ("spark",), settings=_SETTINGS),
    Workload("streaming/small-batches", _small_batches, make_data, ("spark",), settings=_SETTINGS, repeats=1),
    Workload("stream-state/large", _large_state, peers=(), settings=_SETTINGS, repeats=1),
    Workload("stream-memory/many-batches", _many_batches, peers=(), repeats=1),
]
