"""Writes, caches and Python code stay in the executors."""

import os
import subprocess
import sys

import pytest
from staging import SHUFFLED, explained, settings

from pyrite.errors import ArithmeticException, PySparkException, PythonException
from pyrite.planner import spool
from pyrite.sql import functions as F

ROWS = 60_000


@pytest.fixture
def rows(spark, monkeypatch):
    """Rows that must not pass through the driver."""

    def refuse(*_):
        raise AssertionError("The driver was given rows to pass on.")

    for name in ("in_even_runs", "by_last_column", "ToDriver"):
        monkeypatch.setattr(spool, name, refuse)
    return spark.range(ROWS).select("id", (F.col("id") % 7).alias("k"), F.md5(F.col("id").cast("string")).alias("text"))


def parts(folder):
    return sorted(path for path in folder.rglob("part-*"))


@pytest.mark.parametrize("format", ["parquet", "csv", "json", "orc", "avro"])
def test_each_task_writes_its_range_of_a_sort(spark, rows, tmp_path, format):
    rows.orderBy(F.desc("id")).write.save(str(tmp_path / "out"), format, header=True)
    assert [path.name[:10] for path in parts(tmp_path / "out")] == ["part-00000", "part-00001"]
    again = spark.read.load(str(tmp_path / "out"), format, rows.schema, header=True)
    assert again.toArrow()["id"].to_pylist() == list(range(ROWS))[::-1]


def test_partitions_that_the_program_chose_are_its_files(spark, rows, tmp_path):
    rows.repartition(3).write.parquet(str(tmp_path / "three"))
    assert [spark.read.parquet(str(path)).count() for path in parts(tmp_path / "three")] == [ROWS // 3] * 3
    rows.coalesce(1).write.json(str(tmp_path / "one"))
    assert len(parts(tmp_path / "one")) == 1
    rows.repartition("k").write.partitionBy("k").parquet(str(tmp_path / "keys"))
    assert [path.parent.name for path in parts(tmp_path / "keys")] == [f"k={k}" for k in range(7)]
    assert spark.read.parquet(str(tmp_path / "keys")).exceptAll(rows.select("id", "text", "k")).count() == 0


def test_no_rows_leave_one_file_with_the_schema(spark, rows, tmp_path):
    rows.filter("id < 0").write.parquet(str(tmp_path / "out"))
    assert len(parts(tmp_path / "out")) == 1
    assert spark.read.parquet(str(tmp_path / "out")).columns == rows.columns


def test_a_failed_task_leaves_the_old_files(spark, rows, tmp_path):
    rows.write.parquet(path := str(tmp_path / "out"))
    with pytest.raises(ArithmeticException):
        rows.withColumn("k", 1 / (F.col("id") - (ROWS - 1))).write.parquet(path, "overwrite")
    spark.read.parquet(path).filter("k = 0").write.parquet(path, "overwrite")
    assert spark.read.parquet(path).count() == len(range(0, ROWS, 7))
    assert os.listdir(tmp_path) == ["out"]


def test_a_cache_is_the_engines_blocks(spark, rows):
    engine = spark._database.engine
    before = engine.cache_used
    cached = rows.groupBy("text").agg(F.max("id").alias("id")).cache()
    assert cached.count() == ROWS
    assert engine.cache_used > before + 32 * ROWS
    assert "InMemoryRelation" in explained(cached.select("id"))
    assert cached.agg(F.sum("id")).first()[0] == sum(range(ROWS))


def test_python_code_runs_between_stages(spark, rows):
    length = F.udf(lambda text: len(set(text)), "long", useArrow=False).asNondeterministic()
    with settings(spark, SHUFFLED):
        joined = rows.join(rows.select("id", length("text").alias("n")), "id").groupBy("k").agg(F.max("n").alias("n"))
        grouped = joined.groupBy("n").applyInArrow(lambda table: table.sort_by("k").slice(0, 1), joined.schema)
        assert grouped.rdd.map(tuple).toDF(["k", "n"]).agg(F.min("k"), F.max("n")).collect() == [(0, 16)]


def test_a_users_exception_keeps_its_traceback_below_a_statement(rows):
    def refuse(batches):
        raise KeyError("no such thing")
        yield

    with pytest.raises(PythonException, match=r"(?s)in refuse.*KeyError: 'no such thing'"):
        rows.mapInArrow(refuse, rows.schema).groupBy("k").count().collect()


def test_stages_fit_in_a_small_budget(tmp_path):
    """A join's input is larger than a task may hold, and so is a sort's."""
    (tmp_path / "job.py").write_text("""
from pyrite.sql import SparkSession, functions as F
settings = {"spark.pyrite.memory": "64m", "spark.pyrite.sql.staged": "true"}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
rows = spark.range(1_000_000).withColumn("text", F.md5(F.col("id").cast("string")))
joined = rows.mapInArrow(lambda batches: batches, rows.schema).join(spark.range(0, 100_000, 2), "id")
print(*joined.agg(F.count("text"), F.sum("id")).first(), rows.orderBy("text").cache().count())
""")
    printed = subprocess.check_output([sys.executable, tmp_path / "job.py"], text=True)
    assert printed.split() == ["50000", str(sum(range(0, 100_000, 2))), "1000000"]


def test_a_fresh_worker_reads_any_type_of_a_files_schema(tmp_path):
    (tmp_path / "job.py").write_text(f"""
from pyrite.sql import SparkSession
spark = SparkSession.builder.master("local[2]").getOrCreate()
spark.sql("SELECT 1.5 AS n, INTERVAL 3 DAYS AS span").write.parquet("{tmp_path}/out")
spark.conf.set("spark.pyrite.sql.staged", "always")
print(*spark.read.schema("n decimal(2,1), span interval day").parquet("{tmp_path}/out").first())
""")
    assert subprocess.check_output([sys.executable, tmp_path / "job.py"], text=True) == "1.5 3 days, 0:00:00\n"


@pytest.mark.parametrize("by_range", [False, True])
@pytest.mark.parametrize(
    "then",
    [
        lambda frame: frame,
        lambda frame: frame.sortWithinPartitions("text"),
        lambda frame: frame.withColumn("n", F.arrow_udf(lambda ids: ids, "long")("id")),
        lambda frame: frame.filter(F.col("id").isin(frame.sparkSession.range(ROWS))),
        lambda frame: frame.sample(0.9, 1).coalesce(2),
        lambda frame: frame.cache(),
    ],
)
def test_code_that_sees_partitions_has_each_key_in_one(spark, rows, by_range, then):
    divided = rows.repartitionByRange("k") if by_range else rows.repartition("k")
    with settings(spark, SHUFFLED):
        keys = then(divided).rdd.mapPartitions(lambda some: {row.k for row in some}).collect()
    assert sorted(keys) == list(range(7))


def test_a_large_damaged_file_is_named_or_skipped(spark, rows, tmp_path):
    rows.coalesce(1).write.parquet(path := str(tmp_path / "out"))
    (tmp_path / "out" / "z.parquet").write_bytes(os.urandom(10_000_000))
    assert spark.read.parquet(path, ignoreCorruptFiles=True).count() == ROWS
    with pytest.raises(PySparkException, match=r"z\.parquet"):
        spark.read.parquet(path).count()


def test_a_local_query_does_not_load_the_staged_planner():
    program = """
import sys
from pyrite.sql import SparkSession
SparkSession.builder.master("local[2]").getOrCreate().range(10**7).groupBy().sum().collect()
print([name for name in sys.modules if "staged" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
