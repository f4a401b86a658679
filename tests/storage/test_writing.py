"""Save modes, partition folders, the number and order of files, and what a failed write leaves."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from frames import rows

from pyrite.errors import AnalysisException, PySparkException
from pyrite.sql import functions as F


def parts(folder):
    return sorted(path for path in folder.rglob("part-*"))


def test_save_modes(spark, tmp_path):
    path = str(tmp_path / "t")
    spark.range(2).write.parquet(path)
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        spark.range(9).write.parquet(path)
    spark.range(9).write.parquet(path, mode="ignore")
    spark.range(5, 6).write.parquet(path, mode="append")
    assert rows(spark.read.parquet(path)) == [(0,), (1,), (5,)]
    spark.range(0).write.parquet(path, mode="overwrite")
    assert (spark.read.parquet(path).columns, spark.read.parquet(path).count()) == (["id"], 0)
    assert os.listdir(tmp_path) == ["t"]


def test_partition_values_survive_their_folders(spark, tmp_path):
    keys = ["a/b", "x=1", "100%", "é ü", "..", "it's", "line\nbreak", "[*]", None]
    spark.createDataFrame(list(enumerate(keys)), "n int, k string").write.partitionBy("K").parquet(tmp_path / "t")
    assert {"k=a%2Fb", "k=100%25", "k=é ü", "k=__HIVE_DEFAULT_PARTITION__"} <= set(os.listdir(tmp_path / "t"))
    assert rows(spark.read.parquet(tmp_path / "t")) == list(enumerate(keys))


def test_dynamic_overwrite_keeps_other_partitions(spark, tmp_path):
    def write(*data, **options):
        spark.createDataFrame(data, "v int, p int").write.save(tmp_path / "t", partitionBy="p", **options)

    write((1, 1), (2, 2))
    write((3, 2), (4, 3), mode="overwrite", partitionOverwriteMode="dynamic")
    write(mode="overwrite", partitionOverwriteMode="dynamic")
    assert rows(spark.read.parquet(tmp_path / "t")) == [(1, 1), (3, 2), (4, 3)]


def test_files_follow_only_the_partitions_that_were_chosen(spark, tmp_path):
    frame = spark.range(0, 100, 1, 20)
    writers = [frame.write, frame.repartition(3).write, frame.coalesce(2).write]
    for number, (writer, count) in enumerate(zip(writers, [1, 3, 2], strict=True)):
        writer.csv(tmp_path / str(number))
        assert len(parts(tmp_path / str(number))) == count
        assert spark.read.csv(tmp_path / str(number)).count() == 100


def test_max_records_per_file(spark, tmp_path):
    spark.range(10).write.option("maxRecordsPerFile", 4).csv(tmp_path / "t")
    assert [path.read_text().split() for path in parts(tmp_path / "t")] == [list("0123"), list("4567"), list("89")]


@pytest.mark.parametrize("partition_by", [[], ["p"]])
def test_a_sorted_million_stays_sorted(spark, tmp_path, partition_by):
    frame = spark.range(1_000_000).withColumn("p", F.col("id") % 5).orderBy(F.desc("id"))
    frame.write.partitionBy(partition_by).parquet(tmp_path / "t")
    ids = spark.read.parquet(tmp_path / "t").where("p = 4").toArrow()["id"].to_pylist()
    assert ids == list(range(999_999, -1, -5))


@pytest.mark.parametrize("source", ["parquet", "csv"])
@pytest.mark.parametrize("step", ["joined", "emptied", "grouped", "sorted", "cached"])
def test_a_large_join_is_written_whole_and_in_any_order_that_it_has(spark, tmp_path, source, step):
    spark.range(400_000).write.parquet(tmp_path / "ids")
    joined = spark.read.parquet(tmp_path / "ids").join(spark.range(0, 400_000, 7), "id", "anti")
    kept = [n for n in range(400_000) if n % 7]
    frame = {
        "joined": lambda: joined,
        "emptied": lambda: joined.where("id < 0"),
        "grouped": lambda: joined.union(joined).distinct(),
        "sorted": lambda: joined.orderBy(F.desc("id")).where("id >= 0"),
        "cached": joined.cache,
    }[step]()
    frame.write.save(tmp_path / "t", source)
    ids = spark.read.load(tmp_path / "t", source, "id long").toArrow()["id"].to_pylist()
    assert len(parts(tmp_path / "t")) == 1
    assert sorted(ids) == ([] if step == "emptied" else kept)
    if step in ("sorted", "cached"):
        assert ids == frame.toArrow()["id"].to_pylist()
    frame.unpersist()


@pytest.mark.parametrize("source", ["parquet", "csv", "orc"])
def test_overwriting_the_input(spark, tmp_path, source):
    spark.range(5).write.save(tmp_path / "t", source)
    old = spark.read.load(tmp_path / "t", source, "id long")
    old.selectExpr("id * 2 AS id").write.save(tmp_path / "t", source, "overwrite")
    assert rows(spark.read.load(tmp_path / "t", source, "id long")) == [(0,), (2,), (4,), (6,), (8,)]
    with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
        old.collect()


@pytest.mark.parametrize("options", [{}, {"partitionOverwriteMode": "dynamic"}, {"maxRecordsPerFile": 5}])
@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_failed_write_changes_nothing(spark, tmp_path, mode, options):
    spark.range(4).selectExpr("id", "id % 2 AS p").write.parquet(tmp_path / "t", partitionBy="p")
    before = sorted(tmp_path.rglob("*"))
    failing = spark.range(300_000).selectExpr("1 div (299999 - id) AS id", "id % 2 AS p")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        failing.write.options(**options).parquet(tmp_path / "t", mode, "p")
    assert sorted(tmp_path.rglob("*")) == before


KILLED_AT_STEP = """
import os, signal, sys
from pyrite.sql import SparkSession

path, steps = sys.argv[1], int(sys.argv[2])

def die_in_time(event, args):
    global steps
    if event in ("os.rename", "os.remove", "os.rmdir") and (steps := steps - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

frame = SparkSession.builder.getOrCreate().read.parquet(path).selectExpr("id + 10 AS id", "p")
sys.addaudithook(die_in_time)
frame.write.parquet(path, "overwrite", "p")
"""


@pytest.mark.parametrize("step", [1, 3, 5])
def test_a_killed_overwrite_of_its_input_leaves_old_or_new(spark, tmp_path, step):
    spark.range(4).selectExpr("id", "id % 2 AS p").write.parquet(tmp_path / "t", partitionBy="p")
    assert subprocess.run([sys.executable, "-c", KILLED_AT_STEP, tmp_path / "t", str(step)]).returncode == -9
    assert [id_ for id_, _ in rows(spark.read.parquet(tmp_path / "t"))] in ([0, 1, 2, 3], [10, 11, 12, 13])


def test_appends_at_the_same_time(spark, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: spark.range(n, n + 1).write.parquet(tmp_path / "t", "append"), range(8)))
    assert rows(spark.read.parquet(tmp_path / "t")) == [(n,) for n in range(8)]


def test_a_folder_that_cannot_be_renamed(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(tmp_path))
    spark.range(2).write.parquet(tmp_path, "append")
    spark.read.parquet(tmp_path).selectExpr("id + 5").write.parquet(tmp_path, "overwrite")
    assert rows(spark.read.parquet(tmp_path)) == [(5,), (6,)]
    assert len(os.listdir(tmp_path)) == 2


def test_a_write_refreshes_the_caches_of_its_path(spark, tmp_path):
    spark.range(2).write.parquet(tmp_path / "t")
    cached = spark.read.parquet(tmp_path / "t").union(spark.read.parquet(tmp_path / "t")).cache()
    assert cached.count() == 4
    spark.range(3).write.parquet(tmp_path / "t", "append")
    assert cached.count() == 10


@pytest.mark.parametrize(
    ("columns", "write", "condition"),
    [
        (["id", "id AS ID"], lambda writer, path: writer.parquet(path), "COLUMN_ALREADY_EXISTS"),
        (["id"], lambda writer, path: writer.parquet(path, partitionBy="id"), "ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        (["array(id)"], lambda writer, path: writer.csv(path), "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        (["id"], lambda writer, path: writer.parquet(path, compression="rar"), "CODEC_NOT_AVAILABLE"),
        (["id"], lambda writer, path: writer.parquet("nosuch://bucket/key"), "file system nosuch"),
    ],
)
def test_refusals(spark, tmp_path, columns, write, condition):
    with pytest.raises(PySparkException, match=condition):
        write(spark.range(1).selectExpr(*columns).write, tmp_path / "t")
    assert not os.listdir(tmp_path)


def test_an_append_survives_a_writer_that_makes_and_removes_the_same_folders(spark, tmp_path, monkeypatch):
    def mkdir(folder, *args):
        if str(folder).startswith(f"{path}/") and folder not in contested:
            contested.add(folder)
            raise FileExistsError(folder)
        real_mkdir(folder, *args)

    path, contested, real_mkdir = str(tmp_path / "out"), set(), os.mkdir
    spark.sql("SELECT 1 AS n, 1 AS p").write.parquet(path, partitionBy="p")
    monkeypatch.setattr(os, "mkdir", mkdir)
    spark.sql("SELECT 2 AS n, 2 AS p").write.parquet(path, "append", "p")
    assert contested
    assert sorted(spark.read.parquet(path).collect()) == [(1, 1), (2, 2)]


@pytest.mark.parametrize("partition_by", [None, "k"])
def test_a_folder_may_have_a_backslash_in_its_name(spark, tmp_path, partition_by):
    spark.range(2000).selectExpr("id", "int(id % 2) AS k").write.parquet(tmp_path / "a\\b", partitionBy=partition_by)
    assert sorted(map(tuple, spark.read.parquet(tmp_path / "a\\b").collect())) == [(n, n % 2) for n in range(2000)]
    assert [path.name for path in tmp_path.iterdir()] == ["a\\b"]
