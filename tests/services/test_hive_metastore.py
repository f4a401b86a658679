"""The catalog in a real Hive metastore."""

import json
import subprocess
import sys
import uuid

import psutil
import pyarrow as pa
import pytest
from hive_metastore import ThriftHiveMetastore
from hive_metastore import ttypes as hive
from pyiceberg.catalog.sql import SqlCatalog
from servers import HOST, SPARK_JARS, free_port, serving
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

SITE = {
    "datanucleus.schema.autoCreateAll": "true",
    "hive.metastore.schema.verification": "false",
    # Dropping a database needs the tables of transactions, and a pool that is among PySpark's jars.
    "hive.in.test": "true",
    "datanucleus.connectionPoolingType": "HikariCP",
}
PROGRAM = """
import json, sys
from pyrite.errors import PySparkException
from pyrite.sql import SparkSession

spark = SparkSession.builder.config("hive.metastore.uris", sys.argv[1]).enableHiveSupport().getOrCreate()
for statement in sys.argv[2:]:
    try:
        result = sorted(spark.sql(statement).collect(), key=repr)
    except PySparkException as error:
        result = str(error)
    if result:
        print(json.dumps(result))
"""
TEXT = {
    "inputFormat": "org.apache.hadoop.mapred.TextInputFormat",
    "outputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
}


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    if any(name != "lo" and facts.isup for name, facts in psutil.net_if_stats().items()):
        pytest.skip("The metastore listens on all interfaces, so it runs only where there is nothing but loopback.")
    folder, port = tmp_path_factory.mktemp("metastore"), free_port()
    site = SITE | {"hive.metastore.warehouse.dir": f"file://{folder}/warehouse"}
    properties = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in site.items())
    (folder / "hive-site.xml").write_text(f"<configuration>{properties}</configuration>")
    (folder / "log4j2.properties").write_text("rootLogger.level=warn")
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-Dlog4j.configurationFile=log4j2.properties"]
    command = [*java, "-cp", f".:{SPARK_JARS}/*", "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", port]
    with serving(command, port, cwd=folder):
        yield port


@pytest.fixture
def client(port):
    transport = TBufferedTransport(TSocket(HOST, port))
    transport.open()
    yield ThriftHiveMetastore.Client(TBinaryProtocol(transport))
    transport.close()


@pytest.fixture
def database(client, tmp_path):
    name = f"d{uuid.uuid4().hex[:8]}"
    client.create_database(hive.Database(name, locationUri=f"file:{tmp_path}/db"))
    return name


@pytest.fixture
def sql(port, database, tmp_path):
    """Runs statements in a new program. Returns the rows, or the error, of each that has any."""

    def run(*statements):
        servers = f"thrift://{HOST}:{free_port()},thrift://{HOST}:{port}"
        command = [sys.executable, "-c", PROGRAM, servers, f"USE {database}", *statements]
        output = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout
        return list(map(json.loads, output.splitlines()))

    return run


def test_a_table_is_recorded_as_spark_records_it(sql, client, database, tmp_path):
    sql(
        "CREATE TABLE t (A INT COMMENT 'x', c CHAR(2), Pp STRING) USING parquet PARTITIONED BY (Pp) COMMENT 'mine'",
        "INSERT INTO t VALUES (1, 'a', 'x/y'), (2, 'b', NULL)",
    )
    table = client.get_table(database, "t")
    assert [(column.name, column.type) for column in table.sd.cols] == [("a", "int"), ("c", "char(2)")]
    assert table.sd.serdeInfo.serializationLib.endswith("ParquetHiveSerDe")
    assert table.sd.serdeInfo.parameters["path"] == table.sd.location == f"file:{tmp_path}/db/t"
    assert {
        "spark.sql.sources.provider": "parquet",
        "spark.sql.partitionProvider": "catalog",
        "spark.sql.sources.schema.partCol.0": "Pp",
        "comment": "mine",
    }.items() <= table.parameters.items()
    column = json.loads(table.parameters["spark.sql.sources.schema"])["fields"][1]
    assert (column["type"], column["metadata"]) == ("string", {"__CHAR_VARCHAR_TYPE_STRING": "char(2)"})
    assert client.get_partition_names(database, "t", -1) == ["pp=__HIVE_DEFAULT_PARTITION__", "pp=x%2Fy"]


def test_the_life_of_tables_and_views(sql, client, database, tmp_path):
    wide = ", ".join(f"{n} AS column_{n}" for n in range(100))
    assert not sql(
        "CREATE TABLE t (a INT, p INT) USING csv PARTITIONED BY (p)",
        "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)",
        "ALTER TABLE t DROP PARTITION (p = 1)",
        "ALTER TABLE t PARTITION (p = 2) RENAME TO PARTITION (p = 4)",
        "ALTER TABLE t RENAME TO u",
        "INSERT OVERWRITE u PARTITION (p = 3) VALUES (5)",
        "CREATE VIEW v (b) AS SELECT a * p FROM u",
        f"CREATE TABLE wide USING json LOCATION '{tmp_path}/outside' AS SELECT {wide}",
        "ALTER TABLE wide ADD COLUMN more INT",
        "CREATE TABLE lake USING delta AS SELECT 1 AS a",
        "INSERT OVERWRITE lake VALUES (2)",
        "CREATE OR REPLACE TABLE lake AS SELECT a + 1 AS b FROM lake",
    )
    results = sql(
        "TABLE v", "SHOW PARTITIONS u", "SELECT column_99, more FROM wide", "TABLE lake", "CREATE VIEW u AS SELECT 1"
    )
    assert results[:4] == [[[15], [8]], [["p=3"], ["p=4"]], [[99, None]], [[3]]]
    assert "ALREADY_EXISTS" in results[4]
    assert not sql(f"DROP DATABASE {database} CASCADE")
    assert database not in client.get_all_databases()
    assert [path.name for path in tmp_path.glob("db/*")] == []
    assert list((tmp_path / "outside").glob("*.json"))


def hive_table(database, name, location, serde="org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", **properties):
    columns = [hive.FieldSchema("a", "int"), hive.FieldSchema("b", "array<string>")]
    options = {"field.delim": ",", "colelction.delim": "|"}
    info = hive.SerDeInfo(serializationLib=serde, parameters=options)
    storage = hive.StorageDescriptor(columns, f"file:{location}", serdeInfo=info, numBuckets=-1, **TEXT)
    properties |= {"EXTERNAL": "TRUE"}
    return hive.Table(
        name, database, "hive", sd=storage, partitionKeys=[], parameters=properties, tableType="EXTERNAL_TABLE"
    )


def test_tables_that_hive_made(sql, client, database, tmp_path):
    client.create_table(hive_table(database, "t", tmp_path / "t", numRows="1"))
    client.create_table(hive_table(database, "odd", tmp_path / "t", serde="com.example.SerDe"))
    (tmp_path / "t/000000_0").write_text("1,x|y\n")
    rows, refusal = sql(
        "INSERT INTO t VALUES (2, NULL)", "ALTER TABLE t SET TBLPROPERTIES (k = 'v')", "TABLE t", "TABLE odd"
    )
    assert rows == [[1, ["x", "y"]], [2, None]]
    assert "com.example.SerDe" in refusal
    table = client.get_table(database, "t")
    assert (table.owner, table.parameters["k"]) == ("hive", "v")
    assert not sql("DROP TABLE t")
    assert (tmp_path / "t/000000_0").exists()


def test_an_iceberg_table(sql, client, port, database, tmp_path):
    catalog = SqlCatalog("other", uri=f"sqlite:///{tmp_path}/catalog", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("ice")
    table = catalog.create_table("ice.t", (data := pa.table({"v": [1]})).schema)
    table.append(data)
    notes = {"table_type": "ICEBERG", "metadata_location": table.metadata_location}
    client.create_table(hive_table(database, "t", tmp_path / "ice/t", **notes))
    results = sql(
        "SET spark.sql.catalog.ice = org.apache.iceberg.spark.SparkCatalog",
        f"SET spark.sql.catalog.ice.uri = thrift://{HOST}:{port}",
        "TABLE t",
        f"TABLE ice.{database}.t",
    )
    assert results[2:] == [[[1]], [[1]]]


def test_a_table_that_cannot_be_read_hides_no_other(sql, client, database, tmp_path):
    kinds = {"either": "uniontype<int,string>", "marks": "struct<a-b:decimal(3,1),$c d:array<struct<1:int>>>"}
    for name, kind in kinds.items():
        table = hive_table(database, name, tmp_path / name)
        table.sd.cols = [hive.FieldSchema("v", kind)]
        client.create_table(table)
    client.create_table(hive_table(database, "ice", tmp_path / "ice", table_type="ICEBERG"))
    (tmp_path / "marks/000000_0").write_text("1.5\n")
    listed, fields, either, ice, left = sql(
        "SHOW TABLES",
        "SELECT string(v.`a-b`), v.`$c d` FROM marks",
        "TABLE either",
        "TABLE ice",
        "DROP TABLE either",
        "CREATE TABLE mine USING parquet AS SELECT 1 AS a",
        "SHOW TABLES",
    )
    assert [row[1] for row in listed] == ["either", "ice", "marks"]
    assert fields == [["1.5", None]]
    assert "NOT_IMPLEMENTED" in either and "uniontype" in either.lower()
    assert "metadata_location" in ice
    assert [row[1] for row in left] == ["ice", "marks", "mine"]


def test_comments_and_types_longer_than_the_metastore_holds(sql):
    comment, fields = "c" * 300, ", ".join(f"field_{n}: INT" for n in range(500))
    described, count = sql(
        f"CREATE TABLE t (a INT COMMENT '{comment}', s STRUCT<{fields}>) USING parquet",
        "DESCRIBE t a",
        "SELECT count(s.field_499) FROM t",
    )
    assert ["comment", comment] in described
    assert count == [[0]]
