"""Databases, tables and views."""

import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from pyrite.errors import PySparkException


@pytest.fixture
def sql(spark, tmp_path):
    """Runs statements in a database of the test's own, and returns the last one's sorted rows."""

    def run(*statements):
        return [sorted(map(tuple, spark.sql(text).collect()), key=repr) for text in statements][-1]

    run(f"CREATE DATABASE scratch LOCATION '{tmp_path}/db'", "USE scratch")
    yield run
    run("DROP DATABASE IF EXISTS scratch CASCADE")


def test_a_managed_table(spark, sql, tmp_path):
    sql("CREATE TABLE t (a INT COMMENT 'x', b STRING DEFAULT 'd') USING parquet", "INSERT INTO t VALUES (1.9, 2)")
    earlier = spark.table("t")
    sql("INSERT INTO t (a) VALUES (2)", "INSERT INTO t VALUES (3, DEFAULT)", "INSERT INTO t BY NAME SELECT 'e' AS B")
    assert sql("SELECT scratch.t.a, b FROM t") == [(1, "2"), (2, "d"), (3, "d"), (None, "e")]
    assert earlier.count() == 4
    sql("WITH one AS (SELECT * FROM t WHERE a = 1) INSERT OVERWRITE t SELECT * FROM one")
    assert sql("ALTER TABLE t ADD COLUMN c INT", "ALTER TABLE t RENAME TO u", "TABLE u") == [(1, "2", None)]
    assert ("a", "int", "x") in sql("DESCRIBE u")
    assert sql("TRUNCATE TABLE u", "TABLE u") == []
    sql("DROP TABLE u")
    assert list((tmp_path / "db").iterdir()) == []


def test_partitions(spark, sql):
    sql("CREATE TABLE t (p INT, v INT, q STRING) USING csv PARTITIONED BY (p, q)")
    sql("INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 2, NULL)")
    assert sql("INSERT OVERWRITE t PARTITION (p = '01', q) VALUES (4, 'c')", "TABLE t") == [(3, 2, None), (4, 1, "c")]
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    spark.createDataFrame([(5, 2, None)], "x int, y int, z string").write.insertInto("t", overwrite=True)
    sql("ALTER TABLE t PARTITION (p = 1, q = 'c') RENAME TO PARTITION (p = 7, q = 'a/b')")
    assert sql("TABLE t") == [(4, 7, "a/b"), (5, 2, None)]
    assert sql("ALTER TABLE t DROP PARTITION (p = 2)", "SHOW PARTITIONS t") == [("p=7/q=a%2Fb",)]
    assert sql("MSCK REPAIR TABLE t", "TABLE t") == [(4, 7, "a/b")]


def test_dropping_deletes_only_what_is_managed(spark, sql, tmp_path):
    for name in ("external", "partition", "moved", "db/stray"):
        spark.range(1).write.parquet(tmp_path / name)
    before = set(tmp_path.rglob("*"))
    sql(
        f"CREATE TABLE external USING parquet LOCATION '{tmp_path}/external'",
        "CREATE TABLE parted (id BIGINT, p INT) PARTITIONED BY (p)",
        f"ALTER TABLE parted ADD PARTITION (p = 1) LOCATION '{tmp_path}/partition'",
        "ALTER TABLE parted DROP PARTITION (p = 1)",
        f"ALTER TABLE parted ADD PARTITION (p = 1) LOCATION '{tmp_path}/partition'",
        "CREATE TABLE moved (id BIGINT)",
        f"ALTER TABLE moved SET LOCATION '{tmp_path}/moved'",
    )
    assert sql("SELECT * FROM external, parted, moved") == [(0, 0, 1, 0)]
    with pytest.raises(PySparkException, match="LOCATION_ALREADY_EXISTS"):
        spark.range(1).write.saveAsTable("stray", mode="overwrite")
    spark.range(5).write.saveAsTable("external", mode="overwrite")
    sql("TRUNCATE TABLE parted", "DROP DATABASE scratch CASCADE")
    assert before <= set(tmp_path.rglob("*"))


def test_an_external_table_finds_partitions_on_request(spark, sql, tmp_path):
    spark.range(2).selectExpr("id", "id AS p").write.parquet(tmp_path / "t", partitionBy="p")
    assert sql(f"CREATE TABLE t (id BIGINT, p INT) PARTITIONED BY (p) LOCATION '{tmp_path}/t'", "TABLE t") == []
    spark.catalog.recoverPartitions("t")
    assert sql("TABLE t") == sql(f"SELECT * FROM parquet.`{tmp_path}/t`") == [(0, 0), (1, 1)]
    assert spark.catalog.createTable("u", str(tmp_path / "t")).count() == 2


def test_save_as_table(spark, sql):
    spark.sql("SELECT 1 AS p, 'a' AS v").write.saveAsTable("t", "orc", partitionBy="p")
    spark.sql("SELECT 'b' AS v, 2 AS p").write.saveAsTable("t", mode="append")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.table("t").selectExpr("1 / (p - 2) AS x").write.saveAsTable("t", mode="overwrite")
    assert sql("TABLE t") == [("a", 1), ("b", 2)]
    spark.table("t").selectExpr("p * 10 AS x").write.saveAsTable("t", mode="overwrite")
    spark.sql("SELECT 30 AS X").writeTo("t").append()
    assert sql("TABLE t") == [(10,), (20,), (30,)]


def test_buckets_are_sparks(spark, sql):
    spark.range(50).write.bucketBy(4, "id").sortBy("id").saveAsTable("t")
    bucket = r"int(regexp_extract(_metadata.file_name, '_(\\d+)\\.c000', 1))"
    assert sql(f"SELECT count_if({bucket} = pmod(hash(id), 4)) FROM t") == [(50,)]


def test_a_cached_table_follows_inserts(spark, sql):
    sql("CREATE TABLE t AS SELECT 1 AS a", "CACHE TABLE t", "INSERT INTO t VALUES (2)")
    assert (sql("TABLE t"), spark.catalog.isCached("t")) == ([(1,), (2,)], True)
    assert sql("DROP TABLE t", "CREATE TABLE t AS SELECT 3 AS a", "TABLE t") == [(3,)]
    assert not spark.catalog.isCached("t")


def test_a_view_keeps_its_meaning(sql):
    sql("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v (x) AS SELECT * FROM t", "ALTER TABLE t ADD COLUMN b INT")
    sql("INSERT INTO t VALUES (2, 2)", "USE default", "CREATE TEMP VIEW t AS SELECT 9 AS a")
    assert sql("SELECT *, current_database() FROM scratch.v") == [(1, "default"), (2, "default")]


def test_char_columns(sql):
    sql("CREATE TABLE t (c CHAR(3), v VARCHAR(2))", "INSERT INTO t VALUES ('a', 'b   ')")
    assert sql("SELECT *, c = 'a', c IN ('a    ', 'x'), v = 'b' FROM t") == [("a  ", "b ", True, True, False)]


def test_show_create_table_makes_the_same_table(spark, sql):
    sql("CREATE TABLE t (`a b` INT COMMENT 'it\\'s', p DATE) USING csv OPTIONS (sep '\\\\t') PARTITIONED BY (p)")
    statement = spark.catalog.getCreateTableString("t")
    columns = spark.catalog.listColumns("t")
    assert sql("DROP TABLE t", statement, "SHOW CREATE TABLE t") == [(statement,)]
    assert [(column.name, column.description, column.isPartition) for column in columns] == [
        ("a b", "it's", False),
        ("p", None, True),
    ]
    assert "hunter2" not in str(sql("ALTER TABLE t SET TBLPROPERTIES (password = 'hunter2')", "DESCRIBE EXTENDED t"))


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("INSERT INTO t VALUES ('1', 'a')", "CANNOT_SAFELY_CAST"),
        ("INSERT INTO t VALUES (10000000000, 'a')", "CAST_OVERFLOW_IN_TABLE_INSERT"),
        ("INSERT INTO t VALUES (1, 'abc')", "EXCEED_LIMIT_LENGTH"),
        ("INSERT INTO t VALUES (1)", "NOT_ENOUGH_DATA_COLUMNS"),
        ("INSERT INTO v VALUES (1)", "EXPECT_TABLE_NOT_VIEW"),
        ("CREATE TABLE T (a INT)", "TABLE_OR_VIEW_ALREADY_EXISTS"),
        ("CREATE TABLE `../x` (a INT)", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("CREATE VIEW w AS SELECT * FROM temporary", "INVALID_TEMP_OBJ_REFERENCE"),
        ("ALTER VIEW v AS SELECT * FROM v", "RECURSIVE_VIEW"),
        ("DROP VIEW t", "WRONG_COMMAND_FOR_OBJECT_TYPE"),
        ("DROP DATABASE scratch", "SCHEMA_NOT_EMPTY"),
        ("USE nowhere", "SCHEMA_NOT_FOUND"),
    ],
)
def test_refusals(sql, statement, condition):
    sql(
        "CREATE TABLE t (a INT, b VARCHAR(2))",
        "CREATE VIEW v AS SELECT a FROM t",
        "CREATE TEMP VIEW temporary AS SELECT 1",
    )
    with pytest.raises(PySparkException, match=condition):
        sql(statement)
    assert sql("TABLE t") == []


WITH_HIVE = """
import sys
from pyrite.sql import SparkSession

spark = SparkSession.builder.enableHiveSupport().getOrCreate()
for statement in sys.argv[1:]:
    print(*map(tuple, spark.sql(statement).collect()), end="")
"""


def start(folder, *statements):
    command = [sys.executable, "-c", WITH_HIVE, *statements]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_processes_share_a_persistent_catalog(tmp_path):
    (tmp_path / "rows").write_text("7|\n8|\\N\n")
    create = "CREATE TABLE t (a INT, b STRING) PARTITIONED BY (p INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"
    first = start(tmp_path, create, "LOAD DATA LOCAL INPATH 'rows' INTO TABLE t PARTITION (p = 0)")
    assert first.communicate()[0] == ""
    rivals = [start(tmp_path, *[f"INSERT INTO t VALUES ({n}, 'x', {p})" for p in (1, 2)]) for n in (1, 2)]
    assert [rival.communicate()[0] for rival in rivals] == ["", ""]
    output = start(tmp_path, "SELECT * FROM t ORDER BY ALL").communicate()[0]
    assert output == "(1, 'x', 1) (1, 'x', 2) (2, 'x', 1) (2, 'x', 2) (7, '', 0) (8, None, 0)"
    sqlite3.connect(Path(tmp_path, "spark-warehouse", "_pyrite_catalog.sqlite")).execute("PRAGMA user_version = 99")
    assert "needs a later Pyrite" in start(tmp_path, "SHOW TABLES").communicate()[0]


def test_hives_text_format_and_transform(tmp_path):
    """The expected lines and values are real Spark's."""
    values = "1, array(1, NULL), map('k', 1.5D), named_struct('x', 1, 'y', array('z', 'w')), X'4142FF', "
    values += "array(map(1, array(2, 3)))"
    output = start(
        tmp_path,
        f"CREATE TABLE t STORED AS TEXTFILE AS VALUES ({values}), (NULL, array(), map(), NULL, NULL, NULL)",
        r"CREATE TABLE e (a STRING, b ARRAY<STRING>) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'",
        r"INSERT INTO e VALUES ('a,b\\c', NULL), ('\\N', array('x,y'))",
        "SELECT col1, col2, col3, col4.y, hex(col5), col6 FROM t",
        "TABLE e",
        "SELECT TRANSFORM(col1, col2, 'x') USING 'cat' FROM t",
    ).communicate()[0]
    lines = [path.read_bytes() for name in "te" for path in tmp_path.glob(f"spark-warehouse/{name}/part*")]
    assert lines == [
        b"1\x011\x02\\N\x01k\x031.5\x011\x02z\x03w\x01QUL/\x011\x042\x053\n\\N\x01\x01\x01\\N\x01\\N\x01\\N\n",
        b"a\\,b\\\\c,\\N\n\\\\N,x\\,y\n",
    ]
    rows = [
        [(1, [1, None], {"k": 1.5}, ["z", "w"], "4142FF", [{1: [2, 3]}]), (None, [], {}, None, None, None)],
        [("a,b\\c", None), ("\\N", ["x,y"])],
        [("1", "1\x02\\N\tx"), (None, "\tx")],
    ]
    assert output == "".join(f"{first} {second}" for first, second in rows)


def test_a_catalog_of_the_first_format_opens(tmp_path):
    (warehouse := tmp_path / "spark-warehouse").joinpath("t/p=1").mkdir(parents=True)
    (warehouse / "t/p=1/rows").write_text("7|x\n")
    kinds = {"a": "integer", "b": "varchar(3)", "p": "integer"}
    fields = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in kinds.items()]
    table = {"database": "default", "name": "t", "kind": "MANAGED", "schema": {"type": "struct", "fields": fields}}
    table |= {"created": 1, "provider": "hive", "location": f"{warehouse}/t", "options": {"field.delim": "|"}}
    database = {"name": "default", "location": str(warehouse), "comment": "", "properties": {}}
    with sqlite3.connect(warehouse / "_pyrite_catalog.sqlite") as catalog:
        catalog.executescript(f"""
            CREATE TABLE databases AS SELECT 'default' AS name, '{json.dumps(database)}' AS entry;
            CREATE TABLE tables AS
            SELECT 'default' AS database, 't' AS name, '{json.dumps(table | {"partition_by": ["p"]})}' AS entry;
            CREATE TABLE partitions AS SELECT 'default' AS database, 't' AS name, 'p=1' AS folder, NULL AS location;
            PRAGMA user_version = 1""")
    assert start(tmp_path, "TABLE t").communicate()[0] == "(7, 'x', 1)"


def test_a_command_that_fails_is_reported(spark, tmp_path):
    (script := tmp_path / "complain.sh").write_text("echo sorry >&2; exit 3")
    spark.sql(f"ADD FILE {script}")
    with pytest.raises(PySparkException, match=r"status 3\. sorry"):
        spark.sql("SELECT TRANSFORM(1) USING 'sh complain.sh'").collect()


def test_more_of_hives_statements(sql, tmp_path):
    sql("CREATE TABLE t (a INT, p INT) USING csv OPTIONS ('sep' ';') PARTITIONED BY (p)")
    sql("FROM range(3) INSERT INTO t PARTITION (p = 1) SELECT id WHERE id > 0 INSERT INTO t SELECT max(id), 2")
    assert sql("ALTER TABLE t SET SERDEPROPERTIES (nullValue = '1')", "TABLE t") == [(2, 1), (2, 2), (None, 1)]
    assert sql("SELECT sum(a) FROM t WITH (nullValue = '2')") == [(1,)]
    assert ("Location", f"file:{tmp_path}/db/t/p=2", "") in sql("DESCRIBE EXTENDED t PARTITION (p = 2)")
    facts = json.loads(sql("ANALYZE TABLES COMPUTE STATISTICS", "DESCRIBE EXTENDED t AS JSON")[0][0])
    assert (facts["columns"][0]["type"], facts["partition_columns"]) == ({"name": "int"}, ["p"])


def test_tables_and_views_of_a_database(sql, tmp_path):
    options = f"USING jdbc OPTIONS (url 'jdbc:sqlite:{tmp_path}/other.db', dbtable 'rows', password 'hunter2')"
    sql(f"CREATE TABLE j {options} AS SELECT 1L AS a", f"CREATE TEMPORARY VIEW v {options}")
    assert sql("INSERT OVERWRITE j VALUES (2)", "INSERT INTO v VALUES (3)", "TABLE j") == [(2,), (3,)]
    for statement in ("DESCRIBE EXTENDED j", "SHOW CREATE TABLE j", "SHOW TBLPROPERTIES j", "EXPLAIN EXTENDED TABLE j"):
        assert "hunter2" not in str(sql(statement))
    assert sql("DROP TABLE j", "TABLE v") == [(2,), (3,)]


def test_a_table_of_many_partitions(spark, sql):
    sql("CREATE TABLE t USING csv PARTITIONED BY (p) AS SELECT id, id % 40 AS p FROM range(80)")
    table = spark.table("t")
    sql("INSERT INTO t VALUES (100, 40)")
    assert sql("SELECT id FROM t WHERE p > 38") == [(100,), (39,), (79,)]
    assert (table.count(), len(table.inputFiles())) == (81, 41)


def test_a_column_that_is_added_with_a_default(sql):
    sql("CREATE TABLE t USING parquet AS SELECT 1 AS a", "ALTER TABLE t ADD COLUMN b STRING DEFAULT 'x'")
    sql("INSERT INTO t VALUES (2, NULL)", "ALTER TABLE t ALTER COLUMN b SET DEFAULT 'y'")
    assert sql("INSERT INTO t (a) VALUES (3)", "TABLE t") == [(1, "x"), (2, None), (3, "y")]


def test_a_cascade_that_would_delete_an_external_tables_files_drops_nothing(spark, tmp_path):
    spark.sql(f"CREATE DATABASE nest LOCATION '{tmp_path}/nest'")
    for name in ("a", "c"):
        spark.range(2).write.saveAsTable(f"nest.{name}")
    spark.range(3).write.option("path", f"{tmp_path}/nest/c/_inner").saveAsTable("nest.b")
    with pytest.raises(PySparkException, match="holds that of"):
        spark.sql("DROP DATABASE nest CASCADE")
    assert [spark.table(f"nest.{name}").count() for name in "abc"] == [2, 3, 2]
    spark.sql("DROP TABLE nest.b")
    spark.sql("DROP DATABASE nest CASCADE")
    assert not list((tmp_path / "nest").glob("*"))
