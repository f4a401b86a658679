import datetime as dt
import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import pytest
from databases import Database, DatabaseTests
from frames import values

from pyrite.errors import AnalysisException, PySparkException


@pytest.fixture
def db(spark, tmp_path):
    path = tmp_path / "my data%20#1.db"

    def run(sql):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(sql)

    run("PRAGMA user_version = 1")
    return Database(spark, f"jdbc:sqlite:{path}?synchronous=off", run)


class TestSqlite(DatabaseTests):
    pass


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("INTEGER", "'n/a'"),
        ("INTEGER", "1.5"),
        ("INTEGER", "x'31'"),
        ("REAL", "''"),
        ("BOOLEAN", "2"),
        ("DECIMAL(5,2)", "1.234"),
        ("DECIMAL(5,2)", "1234"),
        ("DATE", "'soon'"),
        ("DATE", "'2020-01-01 10:00:00'"),
        ("TIMESTAMP", "2459000.5"),
        ("TEXT", "x'ff'"),
        ("TEXT", "CAST(x'ff' AS TEXT)"),
    ],
)
def test_a_value_of_another_type_is_named(db, declared, value):
    db.run(f"CREATE TABLE t (odd {declared}); INSERT INTO t VALUES (NULL), ({value})")
    with pytest.raises(PySparkException, match="`odd` does not fit"):
        db.read().collect()


def test_columns_with_no_type_take_one_that_holds_their_values(db):
    db.run("CREATE TABLE t (a, b NUMERIC, c, d); INSERT INTO t VALUES (1, 1, 1, NULL), (1 << 62, 0.5, 'x', NULL)")
    assert values(db.read()) == [(1, 1.0, "1", None), (1 << 62, 0.5, "x", None)]
    assert values(db.read().where("c = '1'").select("a")) == [(1,)]
    with pytest.raises(PySparkException, match="4611686018427387905"):
        db.query("SELECT a + 1 AS n FROM t UNION ALL SELECT 0.5").collect()


def test_values_after_many_nulls(db):
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 70000) SELECT NULL, NULL FROM n"
    db.run(f"CREATE TABLE t (s TEXT, x REAL); INSERT INTO t {rows}; INSERT INTO t VALUES ('a', 0.5)")
    assert db.read().tail(1) == [("a", 0.5)]


def test_filters_ignore_the_columns_collation_and_affinity(db):
    db.run("CREATE TABLE t (s TEXT COLLATE NOCASE, n TEXT); INSERT INTO t VALUES ('a', '10'), ('A', '9')")
    assert values(db.read().where("s <> 'a'")) == [("A", "9")]
    assert values(db.read(customSchema="n int").where("n > 9")) == [("a", 10)]


def test_times_in_their_usual_forms(db):
    texts = ["'2020-01-01 01:00:00'", "'2020-01-01T01:00:00Z'", "'2020-01-01 03:00:00+02:00'", "1577840400000"]
    db.run(f"CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ({'), ('.join(texts)})")
    assert values(db.read()) == [(dt.datetime(2020, 1, 1, 1),)] * 4


def test_values_that_sqlite_would_change_are_refused(spark, db):
    db.run("CREATE TABLE t (x REAL, d DECIMAL(30,2), day DATE)")
    for column in (
        "double('NaN') AS x",
        "9007199254740993 AS x",
        "1234567890123456.78 AS d",
        "DATE '-0044-03-15' AS day",
    ):
        with pytest.raises(PySparkException, match="can't be written"):
            db.write(spark.sql(f"SELECT {column}"), "append")
    db.write(spark.sql("SELECT CAST(0.3 AS decimal(30,2)) AS d"), "append")
    assert values(db.read()) == [(None, Decimal("0.30"), None)]


def test_a_program_may_exit_in_the_middle_of_a_read(db):
    endless = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)"
    script = f"""
from pyrite.sql import SparkSession
reader = SparkSession.builder.master("local[2]").getOrCreate().read.option("customSchema", "i long")
frame = reader.jdbc({db.url!r}, "{endless}", predicates=["true"] * 3)
assert frame.first().i == 1
try:
    frame.selectExpr("1 / (i - 100000)").collect()
except Exception as error:
    kept = error
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_reading_makes_no_file(spark, tmp_path):
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        spark.read.jdbc(f"jdbc:sqlite:{tmp_path}/absent.db", "t")
    assert not list(tmp_path.iterdir())


def test_another_database_is_named_without_its_url(spark):
    with pytest.raises(NotImplementedError, match="oracle") as caught:
        spark.read.jdbc("jdbc:oracle:thin:scott/tiger@127.0.0.1:1", "t")
    assert "tiger" not in str(caught.value)


def test_values_that_together_fill_more_than_a_batch(spark, tmp_path):
    numbers = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 11000)"
    options = {"query": f"{numbers} SELECT zeroblob(200000) AS b FROM r", "customSchema": "b binary"}
    blobs = spark.read.format("jdbc").load(url="jdbc:sqlite::memory:", **options)
    assert blobs.selectExpr("sum(length(b))").first()[0] == 11_000 * 200_000
