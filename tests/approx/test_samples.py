"""Declared and automatic samples: their statements, their files, and that none is ever used stale."""

import gc
import json
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from estimates import check, path_of

from pyrite.errors import AnalysisException

ROWS = 60_000
SUMS = "SELECT g, sum(x), count(*) FROM t GROUP BY g"


def rows(spark, count=ROWS, scale=1, groups=3):
    return spark.range(count).selectExpr(f"string(id % {groups}) AS g", f"double({scale} * (1 + id % 10)) AS x")


def write(path, scale=1, **options):
    numbers = np.arange(ROWS)
    pq.write_table(pa.table({"g": numbers % 3, "x": scale * (1.0 + numbers % 10)}), path, **options)


def samples(spark):
    return {row.name: row for row in spark.sql("SHOW SAMPLES").collect()}


@pytest.fixture
def table(spark, tmp_path):
    """The name `t` is a table's, in a database of the test's own."""
    spark.sql(f"CREATE DATABASE approx LOCATION '{tmp_path}/db'")
    spark.sql("USE approx")
    rows(spark).write.saveAsTable("t")
    yield tmp_path / "db/t"
    spark.sql("DROP DATABASE approx CASCADE")


def test_statements(spark, table, tmp_path):
    spark.sql("CREATE SAMPLE Plain ON t SIZE 20 PERCENT")
    spark.sql("CREATE TEMPORARY SAMPLE by_g ON approx.t STRATIFIED BY (G) SIZE 9000 ROWS")
    spark.sql("CREATE SAMPLE IF NOT EXISTS plain ON t SIZE 1%")
    by_g, plain = spark.sql("SHOW SAMPLES ON t").collect()
    assert by_g[:4] == ("by_g", "approx.t", ["g"], "temporary") and by_g.rows == pytest.approx(9000, rel=0.05)
    assert plain[:4] == ("plain", "t", [], "stored") and plain.rows == pytest.approx(12_000, rel=0.05)
    assert plain.table_rows == ROWS and os.listdir(tmp_path / "samples") == ["plain.sample"]
    check(spark, SUMS, path="Estimated from the sample by_g")
    spark.sql("DROP SAMPLE by_g")
    spark.sql("DROP SAMPLE IF EXISTS by_g")
    check(spark, SUMS, path="Estimated from the sample plain")
    check(spark, SUMS, error=0.001, path="Exact: with all")
    spark.sql("CREATE OR REPLACE SAMPLE plain ON t STRATIFIED BY (g, x)")
    assert [row.stratified_by for row in samples(spark).values()] == [["g", "x"]]
    spark.sql("CREATE OR REPLACE TEMPORARY SAMPLE plain ON t")
    assert [row.kind for row in samples(spark).values()] == ["temporary"] and not (tmp_path / "samples").exists()


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("CREATE SAMPLE s ON t", "SAMPLE_ALREADY_EXISTS"),
        ("CREATE SAMPLE n ON nothing", "TABLE_OR_VIEW_NOT_FOUND"),
        ("CREATE OR REPLACE SAMPLE s ON t STRATIFIED BY (y)", "UNRESOLVED_COLUMN"),
        ("CREATE SAMPLE n ON t SIZE 101%", "INVALID_SAMPLE_SIZE"),
        ("CREATE SAMPLE `../n` ON t", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("CREATE SAMPLE n ON some", "CANNOT_SAMPLE"),
        ("CREATE SAMPLE n ON computed", "CANNOT_SAMPLE"),
        ("DROP SAMPLE n", "SAMPLE_NOT_FOUND"),
    ],
)
def test_refusals(spark, statement, condition):
    spark.range(100).createTempView("t")
    spark.range(100).where("id > 5").createTempView("some")
    spark.createDataFrame(spark.sparkContext.parallelize([(1,)]), "id int").createTempView("computed")
    spark.sql("CREATE SAMPLE s ON t")
    with pytest.raises(AnalysisException, match=condition):
        spark.sql(statement)
    assert list(samples(spark)) == ["s"]


def test_another_program_uses_a_stored_sample(spark, table, tmp_path):
    spark.sql("CREATE SAMPLE s ON t STRATIFIED BY (g)")
    here, stored = sorted(check(spark, SUMS)), (tmp_path / "samples/s.sample").read_bytes()
    code = f"""if True:
        from pyrite.sql import SparkSession
        spark = SparkSession.builder.config("spark.pyrite.approx.location", "{tmp_path}/samples").getOrCreate()
        spark.read.parquet("{table}").createTempView("t")
        print([row[1] for row in sorted(spark.sql("{SUMS} ERROR WITHIN 10% AT CONFIDENCE 99%").collect())])"""
    there = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))
    assert there == pytest.approx([row[1] for row in here], rel=1e-12)
    assert (tmp_path / "samples/s.sample").read_bytes() == stored


def test_files_that_cannot_be_used(spark, table, tmp_path):
    spark.sql("CREATE SAMPLE s ON t STRATIFIED BY (g)")
    folder = tmp_path / "samples"
    data = bytearray((folder / "s.sample").read_bytes())
    data[len(data) // 2] ^= 1
    (folder / "s.sample").write_bytes(data)
    (folder / "cut.sample").write_bytes(data[:100])
    with zipfile.ZipFile(folder / "later.sample", "w") as archive:
        archive.writestr("manifest.json", '{"version": 2}')
    shown = samples(spark)
    assert "damaged" in shown["cut"].table and "format 2" in shown["later"].table
    check(spark, SUMS, path="Estimated from the sample s")
    with zipfile.ZipFile(folder / "s.sample") as archive:
        assert archive.testzip() is None


@pytest.mark.parametrize("declaration", ["CREATE SAMPLE s ON t STRATIFIED BY (g)", "SELECT 1"])
def test_changes_of_a_table(spark, table, declaration):
    spark.sql(declaration)
    check(spark, SUMS)
    spark.sql("INSERT INTO t VALUES ('new', 5), ('0', 1e9), (NULL, NULL)")
    assert len(check(spark, SUMS)) == 5
    rows(spark, scale=100, groups=2).write.insertInto("t", overwrite=True)
    assert len(check(spark, SUMS)) == 2
    spark.sql("TRUNCATE TABLE t")
    assert check(spark, SUMS, path="") == []
    rows(spark, scale=7).write.insertInto("t")
    check(spark, SUMS)
    rows(spark).selectExpr("-x AS x", "1 AS n", "g").write.saveAsTable("t", mode="overwrite")
    check(spark, SUMS)


def test_appends_of_other_values(spark, table):
    spark.sql("CREATE SAMPLE s ON t STRATIFIED BY (g)")
    for scale in (3, 0.1):
        rows(spark, ROWS // 3, scale, groups=4).write.insertInto("t")
        check(spark, SUMS, error=0.2)
        check(spark, "SELECT count(*), avg(x) FROM t WHERE x > 0.5", keys=0, error=0.2)
    assert samples(spark)["s"].table_rows == ROWS + 2 * (ROWS // 3)


def test_an_append_keeps_the_old_draws(spark, table):
    spark.conf.unset("spark.pyrite.approx.seed")
    spark.sql("CREATE SAMPLE s ON t STRATIFIED BY (g)")
    text = "SELECT sum(x) FROM t WHERE g = '0' AND x > 2 WITHIN 0.001 MILLISECONDS"
    before = spark.sql(text).first()
    spark.sql("INSERT INTO t VALUES ('1', 5)")
    assert spark.sql(text).first() == pytest.approx(before, rel=1e-9) and before[1] > 0


def test_a_file_replaced_behind_its_back(spark, tmp_path):
    options = {"compression": "none", "use_dictionary": False}
    write(path := tmp_path / "t.parquet", **options)
    write(other := tmp_path / "other.parquet", scale=50, **options)
    spark.read.parquet(str(path)).createTempView("t")
    first = check(spark, SUMS)
    status = path.stat()
    shutil.copyfile(other, path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert check(spark, SUMS) != first
    path.unlink()
    with pytest.raises(Exception, match="FILE_NOT_EXIST"):
        spark.sql(SUMS).withinError(0.1).collect()


def test_views_options_and_dimensions_that_change(spark, tmp_path):
    for scale in (1, 9):
        write(path := tmp_path / f"{scale}.parquet", scale)
        spark.read.parquet(str(path)).createOrReplaceTempView("t")
        spark.sql("CREATE SAMPLE IF NOT EXISTS s ON t SIZE 20%")
        check(spark, SUMS)
    for names in ("(0, 'a'), (1, 'b')", "(0, 'a'), (1, 'c'), (1, 'c'), (2, 'd')"):
        spark.sql(f"VALUES {names} AS d(g, name)").write.parquet(str(tmp_path / "d"), mode="overwrite")
        check(spark, f"SELECT name, sum(x) FROM t JOIN parquet.`{tmp_path}/d` USING (g) GROUP BY 1", error=0.2)
    rows(spark).write.csv(str(tmp_path / "csv"))
    for null in ("10.0", "1.0"):
        spark.read.csv(str(tmp_path / "csv"), "g string, x double", nullValue=null).createOrReplaceTempView("t")
        check(spark, SUMS)


def test_keys_that_depend_on_the_time_zone(spark):
    spark.range(ROWS).selectExpr("timestamp_seconds(id) AS time").cache().createTempView("t")
    for zone in ("UTC", "Asia/Tokyo"):
        spark.conf.set("spark.sql.session.timeZone", zone)
        check(spark, "SELECT day(time), hour(time) DIV 9, count(*) FROM t GROUP BY 1, 2", keys=2)


def test_cached_rows(spark, table):
    spark.sql("CACHE TABLE t")
    check(spark, SUMS)
    rows(spark, scale=20).write.insertInto("t")
    check(spark, SUMS)
    spark.sql("UNCACHE TABLE t")
    gc.collect()
    assert not samples(spark) and not (table.parents[1] / "samples").exists()


def test_partitions(spark, table):
    rows(spark, groups=40).select("x", "g").write.saveAsTable("t", partitionBy="g", mode="overwrite")
    check(spark, SUMS, error=0.3)
    spark.sql("ALTER TABLE t DROP PARTITION (g = '7')")
    assert len(check(spark, SUMS, error=0.3)) == 39


def test_delta(spark, table):
    spark.sql("DROP TABLE t")
    rows(spark).write.saveAsTable("t", format="delta")
    spark.sql("CREATE SAMPLE s ON t STRATIFIED BY (g)")
    for change in ("INSERT INTO t VALUES ('new', 1)", "DELETE FROM t WHERE x > 5", "UPDATE t SET x = x * 9"):
        spark.sql(change)
        check(spark, SUMS, error=0.2, path="Estimated from the sample s")
    check(spark, SUMS.replace("FROM t", "FROM t VERSION AS OF 0"), path="Estimated from the sample auto")


@pytest.mark.parametrize("statement", ["DROP TABLE t", "ALTER TABLE t RENAME TO u"])
def test_samples_go_with_their_table(spark, table, tmp_path, statement):
    check(spark, SUMS)
    spark.sql("CREATE SAMPLE s ON t")
    spark.sql(statement)
    assert not samples(spark) and not (tmp_path / "samples").exists()


def test_automatic_samples(spark, tmp_path):
    columns = [f"id % {count} AS {name}" for name, count in zip("abcde", (2, 3, 5, 7, 11), strict=True)]
    spark.range(200_000).selectExpr(*columns, "id AS x").createTempView("t")
    check(spark, "SELECT a, avg(x) FROM t GROUP BY a")
    check(spark, "SELECT a, sum(x) FROM t WHERE x > 10 GROUP BY a")
    assert len(samples(spark)) == 1
    check(spark, "SELECT a, b, avg(x) FROM t GROUP BY a, b", keys=2)
    check(spark, "SELECT b, avg(x) FROM t GROUP BY b")
    (name,) = samples(spark)
    assert not (tmp_path / "samples").exists()

    spark.conf.set("spark.pyrite.approx.budget", "2m")
    spark.sql(f"DROP SAMPLE `{name}`")
    for key in "abcd":
        check(spark, f"SELECT {key}, avg(x) FROM t GROUP BY 1", error=0.2)
    late = spark.sql("SELECT e, avg(x) FROM t GROUP BY 1").withinError(0.2)
    paths = [path_of(late).split()[0] for _ in range(5)]
    assert (paths[0], paths[-1]) == ("Exact:", "Estimated")
    assert sum(row.bytes for row in samples(spark).values()) <= 2 << 20

    spark.conf.set("spark.pyrite.approx.budget", "0")
    assert "budget is 0" in path_of(spark.range(ROWS).groupBy().sum().withinError(0.1))


def test_the_columns_of_a_filter_become_strata(spark, tmp_path):
    spark.range(200_000).selectExpr("if(id < 50, 'rare', 'usual') AS g", "id AS x").write.parquet(str(tmp_path / "t"))
    ((_, error),) = check(spark, f"SELECT avg(x) FROM parquet.`{tmp_path}/t` WHERE g = 'rare'", keys=0)
    assert error == 0 and [row.stratified_by for row in samples(spark).values()] == [["g"]]
