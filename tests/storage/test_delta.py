"""Reading and writing Delta tables. deltalake is the other reader and writer."""

import datetime as dt
import json
import os
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from delta_logs import delete_by_vector
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from frames import nulls_last, rows

from pyrite.errors import PySparkException


def by_deltalake(path):
    table = pa.table(QueryBuilder().register("t", DeltaTable(path)).execute("SELECT * FROM t").read_all())
    return sorted(
        zip(*[table[field.name].to_pylist() for field in DeltaTable(path).schema().fields], strict=True), key=nulls_last
    )


def fails(condition):
    return pytest.raises(PySparkException, match=condition)


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "a table")


@pytest.fixture
def read(spark, path):
    return lambda **options: spark.read.format("delta").load(path, **options)


@pytest.fixture
def write(spark, path):
    def save(data, schema, mode=None, **options):
        spark.createDataFrame(data, schema).write.format("delta").save(path, mode=mode, **options)

    return save


def test_each_type_in_files_and_in_partitions(spark, read, write, path):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    moment = dt.datetime(2020, 1, 2, 3, 4, 5, 678901)
    values = ("a b/%=é", -1, True, dt.date(2020, 1, 2), moment, moment, Decimal("1.50"), 1e10)
    kinds = ["string", "tinyint", "boolean", "date", "timestamp", "timestamp_ntz", "decimal(20,2)", "double"]
    schema = ", ".join(f"{side}{n} {kind}" for side in "pv" for n, kind in enumerate(kinds))
    data = [(*values, *values, b"x", [(1,)]), (None,) * 18]
    write(data, f"{schema}, b binary, s array<struct<x:int>>", partitionBy=[f"p{n}" for n in range(8)])
    assert rows(read()) == data
    assert by_deltalake(path)[0][4] == by_deltalake(path)[0][12] == moment.replace(tzinfo=dt.UTC)
    write(data[:1], read().schema, "overwrite", partitionOverwriteMode="dynamic")
    assert rows(read()) == data
    assert by_deltalake(path)[0][:4] == values[:4]


def test_modes_and_time_travel(spark, read, write, path):
    write([(1, "a"), (2, "b")], "v int, p string", partitionBy="p")
    frame = read().cache()
    assert frame.count() == 2
    with fails("DELTA_PATH_EXISTS"):
        write([], "v int, p string")
    write([(9, "z")], "v int, p string", "ignore")
    write([("a", 3)], "P string, V int", "append")
    assert rows(frame) == [(1, "a"), (2, "b"), (3, "a")]
    write([(4, "b")], "v int, p string", "overwrite", partitionOverwriteMode="dynamic")
    write([(0, "c")], "v int, p string", "overwrite", replaceWhere="v < 2")
    with fails("DELTA_REPLACE_WHERE_MISMATCH"):
        write([(5, "c")], "v int, p string", "overwrite", replaceWhere="v < 2")
    assert rows(frame) == by_deltalake(path) == [(0, "c"), (3, "a"), (4, "b")]
    frame.where("v > 3").write.format("delta").mode("overwrite").save(path)
    assert rows(frame) == [(4, "b")]

    history = spark.sql(f"DESCRIBE HISTORY delta.`{path}`").collect()
    assert [commit.version for commit in history] == [4, 3, 2, 1, 0]
    assert read(versionAsOf=1).count() == read(timestampAsOf=str(history[3].timestamp)).count() == 3
    assert spark.sql(f"FROM delta.`{path}` VERSION AS OF 0").count() == 2
    assert spark.sql(f"FROM delta.`{path}` FOR TIMESTAMP AS OF :t", {"t": history[4].timestamp}).count() == 2
    for option, condition in [({"versionAsOf": 5}, "VERSION_NOT_FOUND"), ({"timestampAsOf": "2000-01-01"}, "EARLIER")]:
        with fails(condition):
            read(**option)
    spark.sql(f"RESTORE delta.`{path}` TO VERSION AS OF 0")
    assert rows(frame) == by_deltalake(path) == [(1, "a"), (2, "b")]


def test_the_schema_is_enforced_or_evolves(read, write, path):
    write([(1, (1,))], "a bigint, s struct<x:int>")
    earlier = read()
    for schema, condition in [("a string", "FAILED_TO_MERGE"), ("b int", "MISMATCH"), ("s struct<y:int>", "MISMATCH")]:
        with fails(condition):
            write([], schema, "overwrite")
    write([(2,)], "a int", "append")
    write([((4,), dt.datetime(2020, 1, 1))], "s struct<y:int>, n timestamp_ntz", "append", mergeSchema=True)
    assert rows(read()) == [(1, (1, None), None), (2, None, None), (None, (None, 4), dt.datetime(2020, 1, 1))]
    assert earlier.count() == len(by_deltalake(path)) == 3
    write([("x", 1)], "a string, p int", "overwrite", overwriteSchema=True, partitionBy="p")
    assert rows(read()) == by_deltalake(path) == [("x", 1)]
    with fails("SCHEMA_CHANGE_SINCE_ANALYSIS"):
        earlier.collect()


@pytest.mark.parametrize("writer", ["pyrite", "deltalake"])
def test_skipping_files_loses_no_row(spark, read, path, writer):
    draw = random.Random(5)
    choices = {
        "i": [None, -5, 0, 7, 2**62 + 1],
        "f": [None, -1.5, 2.0, float("nan"), float("inf")],
        "s": [None, "", "a" * 70, "a" * 70 + "b", "é"],
        "d": [None, Decimal("12345678901234567890.01"), Decimal("12345678901234567890.02")],
        "t": [None, *[dt.datetime(2020, 1, 1, 0, 0, 0, micros, dt.UTC) for micros in (1, 999, 1500)]],
    }
    kinds = [pa.int64(), pa.float64(), pa.string(), pa.decimal128(22, 2), pa.timestamp("us", "UTC")]
    columns = {
        name: pa.array(draw.choices(values, k=16), kind)
        for (name, values), kind in zip(choices.items(), kinds, strict=True)
    }
    data = pa.table(columns | {"p": [n // 2 for n in range(16)]})
    plain = spark.createDataFrame(data)
    if writer == "pyrite":
        plain.write.format("delta").partitionBy("p").save(path)
    else:
        write_deltalake(path, data, partition_by="p")
    table = read()
    for name, values in choices.items():
        for symbol in ("<", "=", ">", ">="):
            query, value = f"SELECT p FROM {{t}} WHERE {name} {symbol} :v", {"v": draw.choice(values[1:])}
            assert rows(spark.sql(query, value, t=table)) == rows(spark.sql(query, value, t=plain)), (query, value)


def test_files_that_are_ruled_out_are_not_opened(read, write, path):
    write([(n, n % 2) for n in range(4)], "v int, p int", partitionBy="p")
    write([(100, 1)], "v int, p int", "append")
    for file in read(versionAsOf=0).inputFiles():
        os.remove(file.removeprefix("file://").replace("%20", " "))
    assert rows(read().where("v > 50")) == [(100, 1)]
    assert read().where("p + 1 = 3").count() == 0
    with fails("FILE_NOT_EXIST"):
        read().count()


def test_a_client_that_would_ignore_deletion_vectors_is_refused(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("deltalake.__version__", "1.6.0")
    with fails("1.6.0 is too old"):
        spark.read.format("delta").load(str(tmp_path))


def test_deletion_vectors(spark, read, path):
    write_deltalake(path, pa.table({"v": range(6)}), configuration={"delta.enableDeletionVectors": "true"})
    delete_by_vector(path, 1, [0, 3])
    assert read().count() == 4
    assert rows(read().where("v < 4")) == [(1,), (2,)]
    spark.sql(f"UPDATE delta.`{path}` SET v = v * 10 WHERE v < 2")
    assert rows(read()) == by_deltalake(path) == [(2,), (4,), (5,), (10,)]
    spark.sql(f"RESTORE delta.`{path}` VERSION AS OF 1")
    assert rows(read()) == by_deltalake(path) == [(1,), (2,), (4,), (5,)]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns(spark, read, write, path, mode):
    data = pa.table({"a b": [1], "old": [2], "s": [[{"x": 3}]], "p": ["k"]})
    write_deltalake(path, data, partition_by="p", configuration={"delta.columnMapping.mode": mode})
    for change in ("RENAME COLUMN `a b` TO a", "RENAME COLUMN p TO q", "DROP COLUMN old", "ADD COLUMN old BIGINT"):
        spark.sql(f"ALTER TABLE delta.`{path}` {change}")
    write([(5, [(6,)], "l", 7)], read().schema, "append")
    assert rows(read().where("a > 0")) == [(1, [(3,)], "k", None), (5, [(6,)], "l", 7)]
    assert by_deltalake(path) == [(1, [{"x": 3}], "k", None), (5, [{"x": 6}], "l", 7)]


def test_unknown_features_are_refused_by_name(read, write, path):
    write([(1,)], "v int")
    with open(f"{path}/_delta_log/{1:020}.json", "w") as file:
        features = ["rowTracking", "domainMetadata"]
        json.dump({"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": features}}, file)
    assert read().count() == 1
    with fails("rowTracking"):
        write([(2,)], "v int", "append")


def test_checkpoints_repeated_writes_and_maintenance(spark, read, write, path):
    options = {"delta.checkpointInterval": 2, "txnAppId": "job"}
    for version in (1, 2, 2, 3, 1):
        write([(version,)], "v int", "append", txnVersion=version, **options)
    assert os.path.exists(f"{path}/_delta_log/{2:020}.checkpoint.parquet")
    assert spark.sql(f"OPTIMIZE '{path}'").first().metrics == (1, 3)
    with fails("RETENTION"):
        spark.sql(f"VACUUM '{path}' RETAIN 0 HOURS")
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    spark.sql(f"VACUUM '{path}' RETAIN 0 HOURS")
    assert len(os.listdir(path)) == 2
    assert rows(read()) == by_deltalake(path) == [(1,), (2,), (3,)]


def test_tables_in_the_catalog(spark, tmp_path):
    def sql(*statements):
        return [rows(spark.sql(text)) for text in statements][-1]

    spark.conf.set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    sql(f"CREATE DATABASE lake LOCATION '{tmp_path}'", "USE lake")
    sql(
        "CREATE TABLE t (p INT, v BIGINT NOT NULL, c VARCHAR(2) DEFAULT 'd', g BIGINT GENERATED ALWAYS AS (v * 2)) "
        "USING delta PARTITIONED BY (p) COMMENT 'mine'",
        "INSERT INTO t (p, v) VALUES (1, 1), (2, 2)",
        "INSERT OVERWRITE t PARTITION (p = 2) VALUES (3, 'x', 6)",
        "ALTER TABLE t ADD CONSTRAINT small CHECK (v < 10)",
    )
    for values, condition in [
        ("NULL, '', NULL", "NOT_NULL"),
        ("10, '', 20", "small"),
        ("1, '', 1", "generated"),
        ("1, 'abc', 2", "LENGTH"),
    ]:
        with fails(condition):
            sql(f"INSERT INTO t VALUES (1, {values})")
    assert sql("UPDATE t SET v = 4 WHERE p = 1", "ALTER TABLE t RENAME TO u", "TABLE u") == [
        (1, 4, "d", 8),
        (2, 3, "x", 6),
    ]
    assert ("Comment", "mine", "") in sql("DESCRIBE EXTENDED u")
    assert spark.read.option("versionAsOf", 0).table("u").count() == 0
    sql(
        "CREATE OR REPLACE TABLE u USING delta AS SELECT v FROM u",
        f"CREATE TABLE e USING delta LOCATION '{tmp_path}/u'",
    )
    spark.createDataFrame([(5, 6)], "v int, w int").write.option("mergeSchema", True).saveAsTable("e", mode="append")
    assert sql("DROP TABLE e", "TABLE u") == [(3, None), (4, None), (5, 6)]
    with fails("MISMATCH"):
        spark.range(1).write.format("delta").saveAsTable("u", mode="overwrite")
    assert sql("TRUNCATE TABLE u", "TABLE u") == []
    assert len(sql("SELECT * FROM u VERSION AS OF 1")) == 2
    sql("DROP DATABASE lake CASCADE")
    assert not (tmp_path / "u").exists()
