"""Parquet, and what ORC and Avro share with it."""

import datetime as dt
import math
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from frames import rows
from pyarrow import orc

from pyrite.errors import PySparkException

ALL_TYPES = """
SELECT true a, 3 b, 4L c, 1.5F d, -1e300 e, 1.25 f, -1234567890123456789012345678.0123456789 g, 'é' h, X'00ff' i,
    DATE '1000-03-01' j, TIMESTAMP '2020-01-02 03:04:05.123456' k, TIMESTAMP_NTZ '9999-12-31 23:59:59.999999' l,
    INTERVAL '1 02:03:04.5' DAY TO SECOND m, array(1, NULL) n, map('k', array(DATE '2020-02-29')) o,
    named_struct('X', 1, 'y', array(named_struct('z', TIMESTAMP_NTZ '2020-01-01'))) p
"""


@pytest.mark.parametrize("source", ["parquet", "orc", "avro"])
def test_every_type_survives(spark, tmp_path, source):
    frame = spark.sql(f"{ALL_TYPES} UNION ALL SELECT {', '.join(['NULL'] * 16)}")
    frame.write.save(tmp_path / "t", source)
    read = spark.read.load(tmp_path / "t", source)
    assert (read.dtypes, read.collect(), read.count()) == (frame.dtypes, frame.collect(), 2)
    assert read.select("p.x", "b").first() == (1, 3)
    frame.limit(0).write.save(tmp_path / "empty", source)
    assert spark.read.load(tmp_path / "empty", source).dtypes == frame.dtypes


@pytest.mark.parametrize("source", ["parquet", "orc", "avro"])
def test_a_file_that_is_cut_short_is_named(spark, tmp_path, source):
    for mode in ("error", "append"):
        spark.range(1000).write.save(tmp_path / "t", source, mode)
    last = max((tmp_path / "t").glob("part-*"))
    last.write_bytes(last.read_bytes()[:100])
    with pytest.raises(PySparkException, match=f"FAILED_READ_FILE.*{last.name}"):
        spark.read.load(tmp_path / "t", source).collect()
    assert spark.read.load(tmp_path / "t", source, ignoreCorruptFiles=True).count() == 1000


@pytest.mark.parametrize(("source", "write"), [("parquet", pq.write_table), ("orc", orc.write_table)])
def test_files_with_different_columns(spark, tmp_path, source, write):
    write(pa.table({"a": [1], "s": [{"x": 1}]}), tmp_path / "1")
    write(pa.table({"s": [{"y": "u"}], "b": [0.5], "A": [2]}), tmp_path / "2")
    assert rows(spark.read.load(tmp_path, source)) == [(1, (1,)), (2, (None,))]
    merged = spark.read.load(tmp_path, source, mergeSchema=True)
    assert rows(merged) == [(1, (1, None), None), (2, (None, "u"), 0.5)]
    assert rows(merged.select("a", "_metadata.file_name")) == [(1, "1"), (2, "2")]
    assert rows(spark.read.load(tmp_path, source, "z int, A decimal(20,0)")) == [(None, 1), (None, 2)]
    with pytest.raises(PySparkException, match="`b` is DOUBLE there, but the schema says INT"):
        spark.read.load(tmp_path, source, "b int").collect()


def test_int96_and_other_writers_types(spark, tmp_path):
    moment = dt.datetime(2020, 1, 2, 3, 4, 5, 6)
    table = pa.table({"t": [moment], "s": [{"t": [moment]}], "u": pa.array([2**64 - 1], pa.uint64())})
    pq.write_table(table, tmp_path / "f", use_deprecated_int96_timestamps=True)
    frame = spark.read.parquet(tmp_path)
    assert frame.schema.simpleString() == "struct<t:timestamp,s:struct<t:array<timestamp>>,u:decimal(20,0)>"
    assert rows(frame) == [(moment, ([moment],), 2**64 - 1)]


def test_nan_is_not_pruned_by_statistics(spark, tmp_path):
    pq.write_table(pa.table({"x": [1.0, math.nan, 2.0]}), tmp_path / "arrow")
    spark.read.parquet(tmp_path / "arrow").write.parquet(tmp_path / "ours")
    for name in ("arrow", "ours"):
        frame = spark.read.parquet(tmp_path / name)
        assert [frame.where(test).count() for test in ("x > 5", "x = double('NaN')", "x <= 2")] == [1, 1, 2]
        assert math.isnan(frame.selectExpr("max(x)").first()[0])


def test_names_that_differ_in_case(spark, tmp_path):
    pq.write_table(pa.table({"a": [1], "A": [2]}), tmp_path / "f")
    with pytest.raises(PySparkException, match="COLUMN_ALREADY_EXISTS"):
        spark.read.parquet(tmp_path)
    spark.conf.set("spark.sql.caseSensitive", True)
    assert spark.read.parquet(tmp_path).select("A", "a").first() == (2, 1)


def test_columns_that_are_named_like_duckdbs_own(spark, tmp_path):
    frame = spark.createDataFrame([(7, 8, 9, 5)], "file_index int, file_row_number int, f0 int, part int")
    frame.repartition(2).write.parquet(tmp_path / "t")
    assert spark.read.parquet(tmp_path / "t").select("*", "_metadata.row_index").first() == (7, 8, 9, 5, 0)


def test_a_file_that_is_replaced_is_looked_at_again(spark, tmp_path):
    pq.write_table(pa.table({"a": [1], "b": [2]}), tmp_path / "f")
    frame = spark.read.parquet(tmp_path)
    assert rows(frame) == [(1, 2)]
    pq.write_table(pa.table({"b": [3], "a": [4]}), tmp_path / "f")
    assert rows(frame) == [(4, 3)]


@pytest.mark.parametrize("in_workers", [False, True])
def test_a_file_that_is_overwritten_and_keeps_its_size_and_time(spark, tmp_path, in_workers):
    path = tmp_path / "f"
    for name, start in (("a", 10_000), ("b", 50_000)):
        pq.write_table(pa.table({name: range(start, start + 20_000)}), path, compression="none", use_dictionary=False)
        os.utime(path, (1e9, 1e9))
        frame = spark.read.parquet(path).where(f"{name} >= {start}")
        assert (frame.rdd if in_workers else frame).count() == 20_000


@pytest.mark.parametrize("codec", ["snappy", "gzip", "zstd", "brotli"])
def test_codecs(spark, tmp_path, codec):
    spark.range(3).write.parquet(tmp_path / "t", compression=codec)
    (file,) = (tmp_path / "t").glob("part-*")
    assert pq.read_metadata(file).row_group(0).column(0).compression == codec.upper()


def test_orc_dates_are_julian_before_1582(spark, tmp_path):
    spark.sql("SELECT DATE '1000-01-01' AS d").write.orc(tmp_path / "t")
    (file,) = (tmp_path / "t").glob("part-*")
    assert orc.read_table(file)["d"].to_pylist() == [dt.date(1000, 1, 6)]
