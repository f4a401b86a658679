"""Delta tables that tasks write to an object store. With PYRITE_MASTER, that is on a cluster."""

import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder
from frames import rows

from pyrite.errors import PySparkException
from pyrite.sql import functions as F


@pytest.fixture
def spark(spark):
    spark.conf.set("spark.pyrite.sql.staged", "always")
    return spark


def numbers(spark, start, end):
    return spark.range(start, end).selectExpr("id", "concat('a b/', id % 2) AS p").repartition(3)


def expected(ids):
    return [(n, f"a b/{n % 2}") for n in ids]


def by_deltalake(s3):
    names = {"endpoint_url": "endpoint", "access_key_id": "access.key", "secret_access_key": "secret.key"}
    options = {f"aws_{key}": s3.settings[f"fs.s3a.{name}"] for key, name in names.items()}
    options |= {"aws_region": "us-east-1", "aws_allow_http": "true"}
    table = DeltaTable(f"{s3.url.replace('s3a', 's3')}/t", storage_options=options)
    found = pa.table(QueryBuilder().register("t", table).execute("SELECT id, p FROM t").read_all())
    return sorted((row["id"], row["p"]) for row in found.to_pylist())


def test_tasks_append_overwrite_and_merge(spark, s3):
    path = f"{s3.url}/t"

    def check(ids):
        assert rows(spark.read.format("delta").load(path)) == by_deltalake(s3) == expected(ids)

    feed = {"delta.enableChangeDataFeed": "true"}
    numbers(spark, 0, 20).write.format("delta").partitionBy("p").save(path, **feed)
    numbers(spark, 20, 30).write.format("delta").save(path, mode="append")
    check(range(30))
    numbers(spark, 100, 110).write.format("delta").save(path, mode="overwrite")
    check(range(100, 110))
    numbers(spark, 108, 112).createOrReplaceTempView("news")
    clauses = "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *"
    spark.sql(f"MERGE INTO delta.`{path}` t USING news ON t.id = news.id {clauses}")
    check([*range(100, 108), 110, 111])
    changes = spark.read.format("delta").load(path, readChangeFeed=True, startingVersion=3)
    assert rows(changes.select("id", "_change_type")) == [
        (108, "delete"),
        (109, "delete"),
        (110, "insert"),
        (111, "insert"),
    ]
    assert any(name.startswith("_change_data/") for name in s3.names("t"))
    assert not any(".pyrite-" in name for name in s3.names("t"))


def test_each_task_uploads_and_describes_its_file(spark, s3, proxy):
    spark.range(0, 30, 1, 3).repartitionByRange(3, "id").write.format("delta").save(f"{s3.url}/t")
    with s3.client.open_input_stream(f"t/_delta_log/{0:020}.json") as log:
        added = [action["add"] for action in map(json.loads, log.read().splitlines()) if "add" in action]
    assert len(added) == 3
    uploads = [path for method, path in proxy.requests if method == "PUT" and "/.pyrite-" in path]
    assert bool(uploads) == spark.sparkContext.master.startswith("local-cluster")
    assert not any(path.endswith(".parquet") for path in proxy.downloads())
    for file in added:
        ids = [n for (n,) in rows(spark.read.parquet(f"{s3.url}/t/{file['path']}"))]
        assert file["size"] == s3.client.get_file_info(f"t/{file['path']}").size
        bounds = {"minValues": {"id": ids[0]}, "maxValues": {"id": ids[-1]}}
        assert json.loads(file["stats"]) == {"numRecords": len(ids), "nullCount": {"id": 0}} | bounds


def test_tasks_get_the_keys_among_the_options(spark, s3_bucket):
    numbers(spark, 0, 6).write.format("delta").save(f"{s3_bucket.url}/t", **s3_bucket.settings)
    assert by_deltalake(s3_bucket) == expected(range(6))


def test_a_failed_write_leaves_the_table_as_it_was(spark, s3):
    numbers(spark, 0, 6).write.format("delta").save(f"{s3.url}/t")
    before = s3.names("t")
    failing = numbers(spark, 0, 30).withColumn("p", F.expr("if(id = 29, raise_error('no good'), p)"))
    with pytest.raises(PySparkException, match="no good"):
        failing.write.format("delta").save(f"{s3.url}/t", mode="overwrite")
    # A task that is being cancelled may still finish its hidden upload.
    assert [name for name in s3.names("t") if not name.startswith(".pyrite-")] == before
    assert by_deltalake(s3) == expected(range(6))


def test_only_the_accepted_attempt_is_committed(spark, s3, proxy):
    if not spark.sparkContext.master.startswith("local-cluster"):
        pytest.skip("Only on a cluster do tasks upload.")
    attempts = []

    def fail_first_attempt(method, path):
        """It can upload the file of one partition, but not that of the other."""
        if method not in ("PUT", "POST") or "/.pyrite-" not in path:
            return True
        attempts.append(path.split("/")[4])
        return attempts[-1] != attempts[0] or "/p=1/" not in path

    proxy.before = fail_first_attempt
    frame = spark.range(10).selectExpr("id", "id % 2 AS p").repartition(1)
    frame.write.format("delta").partitionBy("p").save(f"{s3.url}/t")
    assert len(set(attempts)) == 2
    assert by_deltalake(s3) == [(n, n % 2) for n in range(10)]
    assert sum(name.endswith(".parquet") for name in s3.names("t")) == 2
