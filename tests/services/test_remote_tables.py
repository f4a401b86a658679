"""Tables in object stores."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import fs
from pyiceberg.catalog.sql import SqlCatalog


@pytest.fixture
def sql(spark, bucket):
    def run(*statements):
        return [sorted(map(tuple, spark.sql(text).collect()), key=repr) for text in statements][-1]

    run(f"CREATE DATABASE remote LOCATION '{bucket.url}/db'", "USE remote")
    yield run
    run("DROP DATABASE remote CASCADE")


def files_in(bucket):
    return [entry.path for entry in bucket.client.get_file_info(fs.FileSelector("", recursive=True)) if entry.size]


def test_a_managed_table(sql, bucket, tmp_path):
    sql("CREATE TABLE t (v INT, p INT) USING csv PARTITIONED BY (p)", "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
    sql("INSERT OVERWRITE t PARTITION (p = 1) SELECT v * 10 FROM t WHERE p = 1", "ALTER TABLE t DROP PARTITION (p = 2)")
    sql("ALTER TABLE t PARTITION (p = 3) RENAME TO PARTITION (p = 4)", "ALTER TABLE t RENAME TO u")
    (tmp_path / "rows").write_text("5\n")
    sql(f"LOAD DATA LOCAL INPATH '{tmp_path}/rows' INTO TABLE u PARTITION (p = 5)")
    sql(
        f"CREATE TABLE e (v INT, p INT) USING csv PARTITIONED BY (p) LOCATION '{bucket.url}/db/u'",
        "MSCK REPAIR TABLE e",
    )
    assert sql("TABLE e") == sql("DROP TABLE e", "TABLE u") == [(10, 1), (3, 4), (5, 5)]
    assert sql("TRUNCATE TABLE u", "TABLE u") == []
    sql("INSERT INTO u VALUES (1, 1)", "DROP TABLE u")
    assert files_in(bucket) == []


def test_a_delta_table_with_concurrent_writers(sql, bucket):
    sql(
        "CREATE TABLE t USING delta PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 4) "
        "AS SELECT 0 AS n, 'a/b' AS p"
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sql, ["UPDATE t SET n = n + 1 WHERE p = 'a/b'", "INSERT INTO t VALUES (1, 'c')"] * 3))
    assert sql("SELECT p, sum(n) FROM t GROUP BY p") == [("a/b", 3), ("c", 3)]
    assert sql(f"SELECT n FROM delta.`{bucket.url}/db/t` VERSION AS OF 0") == [(0,)]
    assert any(path.endswith("checkpoint.parquet") for path in files_in(bucket))


def test_delta_with_the_keys_of_an_aws_profile(spark, s3_bucket, tmp_path, monkeypatch):
    settings = s3_bucket.settings
    keys = f"aws_access_key_id={settings['fs.s3a.access.key']}\naws_secret_access_key={settings['fs.s3a.secret.key']}"
    (tmp_path / "credentials").write_text(f"[default]\n{keys}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    # A client that ignores the profile must not ask for the machine's identity.
    for name in ("AWS_METADATA_ENDPOINT", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
        monkeypatch.setenv(name, settings["fs.s3a.endpoint"])
    place = {"format": "delta", "path": f"{s3_bucket.url}/t", "fs.s3a.endpoint": settings["fs.s3a.endpoint"]}
    spark.range(3).write.save(**place)
    assert spark.read.load(**place).count() == 3


def test_keys_in_a_tables_options_do_not_show(spark, s3_bucket):
    options = ", ".join(f"'{key}' = '{value}'" for key, value in s3_bucket.settings.items())
    for name in ("delta", "parquet"):
        spark.sql(
            f"CREATE TABLE keyed USING {name} OPTIONS ({options}) LOCATION '{s3_bucket.url}/{name}' AS SELECT 1 a"
        )
        assert spark.table("keyed").count() == 1
        statements = ["DESCRIBE EXTENDED keyed", "DESCRIBE EXTENDED keyed AS JSON", "SHOW CREATE TABLE keyed"]
        statements += ["SHOW TBLPROPERTIES keyed", "SHOW TABLE EXTENDED LIKE 'keyed'", "EXPLAIN EXTENDED TABLE keyed"]
        shown = str([spark.sql(statement).collect() for statement in statements])
        spark.sql("DROP TABLE keyed")
        assert s3_bucket.settings["fs.s3a.secret.key"] not in shown


def test_an_iceberg_table(spark, s3, tmp_path):
    names = {"s3.endpoint": "endpoint", "s3.access-key-id": "access.key", "s3.secret-access-key": "secret.key"}
    properties = {key: s3.settings[f"fs.s3a.{name}"] for key, name in names.items()}
    properties |= {"s3.region": "us-east-1", "s3.resolve-region": "false"}
    catalog = SqlCatalog(
        "ice", uri=f"sqlite:///{tmp_path}/catalog", warehouse=s3.url.replace("s3a", "s3"), **properties
    )
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", (data := pa.table({"v": [1, 2]})).schema)
    table.append(data)
    table.append(data)
    assert spark.read.format("iceberg").load(table.metadata_location).where("v > 1").count() == 2


def test_an_iceberg_table_on_azure(spark, azure, tmp_path):
    catalog = SqlCatalog("ice", uri=f"sqlite:///{tmp_path}/catalog", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", (data := pa.table({"v": [1, 2]})).schema)
    table.append(data)
    metadata, manifests = table.metadata.model_dump_json(), table.current_snapshot().manifest_list
    azure.put("db/t/metadata/list.avro", Path(manifests.removeprefix("file://")).read_bytes())
    moved = metadata.replace(manifests, f"{azure.url}/db/t/metadata/list.avro")
    azure.put("db/t/metadata/v1.metadata.json", moved.encode())
    assert spark.read.format("iceberg").load(f"{azure.url}/db/t").collect() == [(1,), (2,)]
