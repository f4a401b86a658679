"""Bounded aggregates of streams."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from streams import batches_of

from pyrite.errors import PySparkNotImplementedError
from pyrite.sql import functions as F

SCHEMA = "second long, page string, x double"
AGGREGATES = """median(x) AS m, percentile_disc(0.1) WITHIN GROUP (ORDER BY x DESC) AS top,
    percentile(x, 0.3) FILTER (WHERE second % 2 = 0) AS low, avg(x) AS mean"""


def arrive(folder, number, rows=40_000, values=None):
    rng = np.random.default_rng(number)
    pages = np.where(np.arange(rows) < 4, "rare", "usual")
    x = rng.lognormal(number / 4, 1, rows) if values is None else values(rng, rows)
    folder.mkdir(exist_ok=True)
    table = pa.table({"second": 1 + rng.integers(0, 30, rows) + 30 * number, "page": pages, "x": x})
    pq.write_table(table, folder / f"{number}.parquet")


def windowed(spark, events, clause=""):
    events = events.withColumn("time", F.timestamp_seconds("second")).withWatermark("time", "1 second")
    text = f"SELECT window.start, page, {AGGREGATES} FROM {{events}} GROUP BY window(time, '90 seconds'), page {clause}"
    return spark.sql(text, events=events)


def state_bytes(checkpoint):
    return max(path.stat().st_size for path in checkpoint.glob("state/*/*.arrow"))


@pytest.mark.parametrize("mode", ["append", "complete"])
def test_windows_across_a_restart(spark, tmp_path, mode):
    folder, checkpoint = tmp_path / "in", tmp_path / "checkpoint"
    batches = []
    for numbers in ((0, 1), (2, 3)):
        for number in numbers:
            arrive(folder, number)
        events = spark.readStream.schema(SCHEMA).option("maxFilesPerTrigger", 1).parquet(str(folder))
        stream = windowed(spark, events, "ERROR WITHIN 20%")
        batches += batches_of(stream, str(checkpoint), mode)
    exact = windowed(spark, spark.read.parquet(str(folder)))
    assert stream.columns == [*exact.columns, "m_error", "top_error", "low_error", "mean_error"]
    truth = {row[:2]: row[2:] for row in exact.collect()}
    rows = batches[-1] if mode == "complete" else [row for batch in batches for row in batch]
    assert len(rows) == (len(truth) if mode == "complete" else 2)
    for row in rows:
        for true, value, error in zip(truth[row[:2]], row[2:6], row[6:], strict=True):
            assert value == pytest.approx(true, abs=error + 1e-9)
            assert error <= 0.2 * (true or 0)
        assert (row[6] == 0) == (row[1] == "rare") and row[9] == 0
    assert state_bytes(checkpoint) < 160_000 * 8


def test_rows_are_kept_while_the_bound_is_not_met(spark, tmp_path):
    arrive(tmp_path / "in", 0, values=lambda rng, rows: rng.normal(0, 1, rows))
    events = spark.readStream.schema(SCHEMA).parquet(str(tmp_path / "in"))
    ((row,),) = batches_of(events.agg(F.median("x")).withinError(0.05), mode="complete")
    assert row == (np.median(pq.read_table(tmp_path / "in")["x"]), 0)


def test_a_quantile_that_decides_a_filter_is_exact(spark, tmp_path):
    arrive(tmp_path / "in", 0)
    events = spark.readStream.schema(SCHEMA).parquet(str(tmp_path / "in"))
    medians = events.agg(F.median("x").alias("a"), F.percentile_approx("second", 0.5).alias("b")).where("a > 0")
    ((row,),) = batches_of(medians.withinError(0.5), mode="complete")
    assert row[2] == 0 and abs(row[1] - 15.5) <= row[3] + 0.5 and row[3] > 0


def test_a_time_bound_is_refused(spark):
    with pytest.raises(PySparkNotImplementedError, match="time bound"):
        spark.readStream.format("rate").load().groupBy().count().withinTime(1)
