"""`df.rdd`, `toLocalIterator` and the input of Python functions stream."""

import os
from itertools import islice

import pyarrow as pa
import pytest

from pyrite.errors import ArithmeticException, PySparkException, PythonException
from pyrite.sql import functions as F

ENDLESS = 10**12
ROWS = 150_000


def interpreted(function, kind="long"):
    return F.arrow_udf(lambda values: pa.array(map(function, values.to_pylist())), kind)


def large_files(spark, folder, format, by=()):
    """Files that are large enough to be split."""
    rows = spark.range(ROWS, numPartitions=1).withColumn("text", F.md5(F.col("id").cast("string")))
    rows.withColumn("part", F.col("id") % 3).write.save(str(folder / "data"), format, partitionBy=by, header=True)
    return spark.read.load(str(folder / "data"), format, header=True)


def test_the_first_rows_of_an_endless_range_come_at_once(spark):
    numbers = spark.range(ENDLESS).filter("id % 2 = 1").select((F.col("id") * 10).alias("n"))
    assert [row.n for row in numbers.rdd.take(3)] == [10, 30, 50]
    assert numbers.rdd.map(lambda row: -row.n).first() == -10
    assert not numbers.union(numbers).rdd.isEmpty()
    for rows in (numbers.toLocalIterator(), numbers.rdd.toLocalIterator()):
        assert [row.n for row in islice(rows, 50_000)] == list(range(10, 1_000_000, 20))


def test_a_pipeline_streams_through_python_functions(spark):
    numbers = spark.range(ENDLESS).filter(interpreted(lambda n: n % 7)("id") == 3)
    doubled = numbers.select(interpreted(lambda n: 2 * n)(F.col("id") + 1).alias("n"))
    assert doubled.rdd.map(lambda row: row.n).take(3) == [8, 22, 36]
    assert spark.range(ENDLESS).rdd.toDF("id long").filter("id > 4").rdd.first().id == 5


@pytest.mark.parametrize(
    "bounds", [(0, 600_001, 1), (5, -2_000_000, -3), (2**63 - 4_200_000, 2**63 - 1, 7), (-(2**63), 2**63 - 1, 2**44)]
)
def test_the_splits_of_a_range_are_its_partitions(spark, bounds):
    columns = F.spark_partition_id(), F.monotonically_increasing_id(), F.rand(1), "id"
    rows = spark.range(*bounds, numPartitions=7).select(*columns).filter(F.xxhash64("id") % 100 == 0)
    partitions = rows.rdd.glom().collect()
    assert [{row[0] for row in partition} for partition in partitions] == [{n} for n in range(7)]
    assert [row for partition in partitions for row in partition] == rows.collect()


@pytest.mark.parametrize("format, by", [("parquet", []), ("json", []), ("csv", []), ("json", ["part"])])
def test_the_splits_of_files_have_each_row_once_and_in_order(spark, tmp_path, format, by):
    files = large_files(spark, tmp_path, format, by)
    ids = files.filter(F.col("text") != "").select(F.col("id").cast("long"), F.soundex("text"))
    expected = ids.toArrow()["id"].to_pylist()
    assert sorted(expected) == list(range(ROWS))
    assert ids.rdd.getNumPartitions() > 1
    assert ids.rdd.map(lambda row: row.id).collect() == expected
    assert ids.select(interpreted(abs)("id").alias("id")).toArrow()["id"].to_pylist() == expected
    assert files.select().rdd.count() == ROWS


def test_a_file_that_changed_is_not_mixed_with_its_old_rows(spark, tmp_path):
    rdd = large_files(spark, tmp_path, "parquet").rdd
    assert rdd.first().id == 0
    os.utime(next(tmp_path.glob("data/*.parquet")), (0, 0))
    with pytest.raises(PySparkException, match="has changed"):
        rdd.count()


def test_errors_keep_their_class(spark):
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        spark.range(ENDLESS).select(1 / (F.col("id") - 3)).rdd.take(5)
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        list(spark.range(ENDLESS).select(1 / (F.col("id") - 100_000)).toLocalIterator())
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(ENDLESS).filter(interpreted(lambda n: 1 // int(n))("id") > 0).rdd.first()


def test_other_queries_run_while_iterators_are_open(spark, tmp_path):
    rows = large_files(spark, tmp_path, "json")
    first, second = rows.toLocalIterator(), rows.toLocalIterator()
    for expected, a, b in zip(range(3), first, second, strict=False):
        assert a.id == b.id == spark.range(expected).rdd.count()


@pytest.mark.parametrize("step", [100, 20_000, ROWS])
def test_the_first_rows_that_pass_a_function_are_those_of_the_file(spark, tmp_path, step):
    rows, remainder = large_files(spark, tmp_path, "parquet"), interpreted(lambda n: n % step)("id")
    for test in (remainder == 7, interpreted(lambda n: n % step == 7, "boolean")("id")):
        assert [row.id for row in rows.filter(test).take(6)] == list(range(7, ROWS, step))[:6]


@pytest.mark.parametrize("format", ["csv", "json"])
def test_one_very_large_text_file_streams_in_several_partitions(spark, tmp_path, monkeypatch, format):
    monkeypatch.setattr("pyrite.planner.pipelines.BYTES_PER_PARTITION", 1 << 20)
    rows = large_files(spark, tmp_path, format).filter(~F.col("text").startswith("a")).select("id")
    partitions = rows.rdd.map(lambda row: row.id).glom().collect()
    assert len(partitions) == 2 and all(partitions)
    assert partitions[0] + partitions[1] == rows.toArrow()["id"].to_pylist()
