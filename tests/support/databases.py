"""Tests that every JDBC database must pass. A subclass gives the fixture `db`."""

import datetime as dt
import random
from decimal import Decimal

import pytest
from frames import values

from pyrite.errors import AnalysisException, IllegalArgumentException, PySparkException
from pyrite.sql import functions as F

SCHEMA = (
    "id long, flag boolean, x double, s string, b binary, small decimal(10,2), large decimal(38,10), "
    "day date, at timestamp"
)
TEXTS = ["", "a", "A", "b", "ab", "a ", "é", "Z", "😀", "it's", "a\\", '"', "%", "_", "5", "'; DROP TABLE t; --"]


def random_rows(count):
    rng = random.Random(5)

    def row(n):
        cells = [
            rng.random() < 0.5,
            rng.choice([0.1, 0.1 + 0.2, -1.5, 1e300, 5e-324, float("inf"), 2.0]),
            rng.choice(TEXTS),
            rng.randbytes(rng.randrange(3)),
            Decimal(rng.randrange(-(10**10) + 1, 10**10) // 10 ** rng.randrange(1, 11)).scaleb(-2),
            Decimal(f"{rng.randrange(-9, 10) * rng.randrange(10 ** rng.randrange(1, 28))}E{rng.randrange(-10, 1)}"),
            dt.date(2020, 1, 1) + dt.timedelta(days=rng.choice([0, 1, 2, -600_000, 2_000_000])),
            dt.datetime(2020, 1, 1) + dt.timedelta(microseconds=rng.choice([0, 1, 999_999, -(10**16)])),
        ]
        return (n, *[None if rng.random() < 0.2 else cell for cell in cells])

    return [row(n) for n in range(count)]


class Database:
    """`run(sql)` executes statements without Pyrite."""

    def __init__(self, spark, url, run):
        self.spark, self.url, self.run = spark, url, run

    def read(self, table="t", **options):
        return self.spark.read.jdbc(self.url, table, properties=options)

    def query(self, sql, **options):
        return self.spark.read.format("jdbc").load(url=self.url, query=sql, **options)

    def write(self, frame, mode=None, table="t", **options):
        frame.write.jdbc(self.url, table, mode, options)


class DatabaseTests:
    def test_values_come_back_as_they_were_written(self, spark, db):
        rows = random_rows(400)
        frame = spark.createDataFrame(rows, SCHEMA)
        db.write(frame)
        assert db.read().schema == frame.schema
        assert values(db.read().orderBy("id")) == rows

    def test_pushed_filters_keep_the_rows_that_spark_keeps(self, spark, db):
        rows = random_rows(150)
        local = spark.createDataFrame(rows, SCHEMA)
        db.write(local)
        stored, rng = db.read(), random.Random(1)
        for _ in range(70):
            position = rng.choice([*range(9), 3, 3, 3])
            column = F.col(local.columns[position])
            a, b = rng.sample([row[position] for row in rows if row[position] is not None], 2)
            tests = [column == a, column < a, column >= a, column.eqNullSafe(a), column.isin(a, b), column.isNull()]
            if isinstance(a, str):
                tests += [column.startswith(a), column.endswith(a), column.contains(a)]
            test = rng.choice(tests)
            test = ~test if rng.random() < 0.4 else test
            assert values(stored.where(test).select("id").orderBy("id")) == values(local.where(test).select("id")), test

    def test_filters_and_pruning_reach_the_database(self, db):
        db.run("CREATE TABLE t (id BIGINT, n BIGINT); INSERT INTO t VALUES (1, 1), (2, -9223372036854775807 - 1)")
        db.run("CREATE VIEW v AS SELECT id, abs(n) AS n FROM t")
        frame = db.read("v", customSchema="id long, n long")
        assert values(frame.where("id < 2")) == [(1, 1)]
        assert values(frame.select("id")) == [(1,), (2,)]
        with pytest.raises(PySparkException, match=r"overflow|out of range"):
            frame.collect()

    def test_names_are_quoted(self, spark, db):
        names = ["select", 'a"b', "two words", "Größe", "x); DROP TABLE t; --", "?"]
        db.write(spark.createDataFrame([(1, 2, 3, 4, 5, 6)], names))
        assert db.read().columns == names
        assert values(db.read().where(F.col('a"b') == 2)) == [(1, 2, 3, 4, 5, 6)]

    @pytest.mark.parametrize(
        ("bounds", "sizes"),
        [
            ((0, 30, 4), [13, 7, 7, 18]),
            ((3, 20, 7), [12, 2, 2, 2, 2, 2, 23]),
            ((0, 3, 10), [6, 1, 38]),
            ((-4, 37, 3), [15, 13, 17]),
            ((5, 5, 3), [45]),
            ((1, 30, 8), [12, 3, 3, 3, 3, 3, 3, 15]),
        ],
    )
    def test_partitions_are_sparks(self, spark, db, bounds, sizes):
        db.write(spark.range(-5, 40))
        frame = spark.read.jdbc(db.url, "t", "ID", *bounds)
        counts = frame.groupBy(F.spark_partition_id().alias("part")).count().orderBy("part")
        assert [count for _, count in counts.collect()] == sizes

    @pytest.mark.parametrize("column", ["day", "at"])
    def test_partitions_by_time_hold_each_row_once(self, spark, db, column):
        db.write(spark.createDataFrame(random_rows(50), SCHEMA))
        frame = spark.read.jdbc(db.url, "t", column, "2019-12-30", "2020-01-04", 5)
        assert sorted(values(frame.select("id"))) == [(n,) for n in range(50)]

    def test_predicates_and_queries(self, spark, db):
        db.write(spark.range(10))
        frame = spark.read.jdbc(db.url, "t", predicates=["id = 7 OR id = 1", "id > 7 -- the rest"])
        assert frame.where("id > 1").rdd.map(lambda row: row.id).glom().collect() == [[7], [8, 9]]
        assert spark.read.jdbc(db.url, "t", predicates=[]).count() == 0
        assert values(db.query("SELECT max(id) AS top FROM t -- all")) == [(9,)]
        assert values(db.read("(SELECT id FROM t WHERE id = 3) AS x", customSchema="ID string")) == [("3",)]
        assert values(db.query("SELECT * FROM w", prepareQuery="WITH w AS (SELECT 1 AS a)")) == [(1,)]
        assert values(db.read("u", sessionInitStatement="CREATE TEMP VIEW u AS SELECT 4 AS a")) == [(4,)]

    def test_save_modes(self, spark, db):
        db.write(spark.range(1), "append")
        with pytest.raises(AnalysisException, match="already exists"):
            db.write(spark.range(5))
        db.write(spark.range(5), "ignore")
        db.write(spark.range(1, 2).toDF("ID"), "append")
        assert values(db.read()) == [(0,), (1,)]
        with pytest.raises(AnalysisException, match="COLUMN_NOT_DEFINED_IN_TABLE"):
            db.write(spark.range(1).toDF("other"), "append")
        db.write(spark.sql("SELECT 'a' AS s WHERE false"), "overwrite")
        assert (db.read().dtypes, db.read().count()) == ([("s", "string")], 0)

    def test_truncate_keeps_the_definition(self, spark, db):
        db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT DEFAULT 'none'); INSERT INTO t VALUES (9, 'old')")
        db.write(spark.range(1), "overwrite", truncate="true")
        assert values(db.read()) == [(0, "none")]
        with pytest.raises(PySparkException, match=r"(?i)unique"):
            db.write(spark.range(2).select(F.lit(5).alias("id")), "overwrite", truncate="true")
        assert values(db.read()) == [(0, "none")]

    def test_create_table_column_types(self, spark, db):
        db.write(spark.sql("SELECT 1.5 AS a, 'x' AS b"), createTableColumnTypes="a decimal(6,3), B varchar(5)")
        assert db.read().dtypes == [("a", "decimal(6,3)"), ("b", "string")]

    def test_a_failed_overwrite_leaves_the_old_table(self, spark, db):
        db.write(spark.range(3))
        with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
            db.write(spark.range(150_000).selectExpr("1 / (id - 149999) AS x"), "overwrite")
        with pytest.raises(PySparkException, match=r"syntax error|unknown table option"):
            db.write(spark.range(1), "overwrite", createTableOptions="nonsense")
        assert db.read().count() == 3

    def test_a_table_is_overwritten_from_itself(self, spark, db):
        db.write(spark.range(150_000))
        db.write(db.read().selectExpr("id + 1 AS id"), "overwrite")
        db.write(db.read().limit(2), "overwrite")
        assert values(db.read()) == [(1,), (2,)]

    def test_a_write_refreshes_caches(self, spark, db):
        db.write(spark.range(1))
        cached = db.read().cache()
        assert cached.count() == 1
        db.write(spark.range(2), "append")
        assert cached.count() == 3

    def test_mistakes_are_named(self, spark, db):
        with pytest.raises(PySparkException, match="absent"):
            db.read("absent")
        with pytest.raises(IllegalArgumentException, match="go together"):
            db.read(partitionColumn="id")
        with pytest.raises(IllegalArgumentException, match="no type for `m`"):
            db.write(spark.sql("SELECT map(1, 2) AS m"))
