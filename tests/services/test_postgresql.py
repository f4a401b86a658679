import datetime as dt
import os
import pwd
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from adbc_driver_postgresql import dbapi
from databases import Database, DatabaseTests
from frames import values
from servers import BIN, HOST, free_port, serving

from pyrite.errors import PySparkException

PASSWORD = "p@ss w'rd\\/of&tests"
IN_URL = "p%40ss+w%27rd%5C%2Fof%26tests"


def execute(port, sql):
    secret = IN_URL.replace("+", "%20")
    url = f"postgresql://tester:{secret}@{HOST}:{port}/postgres"
    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.executescript(sql)


@pytest.fixture(scope="module")
def port():
    """A server whose collation is not Spark's. PostgreSQL does not run as root."""
    user = pwd.getpwnam("nobody").pw_uid if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        os.chown(folder, user or -1, -1)
        flags = ["-A", "scram-sha-256", "-U", "tester", "--pwfile", "password", "-E", "UTF8", "--no-sync"]
        flags += ["--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        subprocess.run([BIN / "initdb", *flags, "data"], cwd=folder, user=user, check=True, capture_output=True)
        port = free_port()
        command = [BIN / "postgres", "-D", "data", "-h", HOST, "-p", port, "-k", "", "-F"]
        with serving(command, port, cwd=folder, user=user):
            for _ in range(200):  # It listens before it is ready.
                if not subprocess.run([BIN / "pg_isready", "-q", "-h", HOST, "-p", str(port)]).returncode:
                    break
                time.sleep(0.05)
            yield port


@pytest.fixture
def db(spark, port):
    execute(port, "SET lock_timeout = '20s'; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    url = f"jdbc:postgresql://{HOST}:{port}/postgres?user=tester&password={IN_URL}"
    return Database(spark, url, lambda sql: execute(port, sql))


class TestPostgreSql(DatabaseTests):
    pass


UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
TYPES = [
    ("1::int2", "smallint", 1),
    ("1::int4", "int", 1),
    ("0.5::float4", "float", 0.5),
    ("7::oid", "bigint", 7),
    ("1.5::numeric(10,2)", "decimal(10,2)", Decimal("1.50")),
    ("1234::numeric(3,-2)", "decimal(5,0)", Decimal(1200)),
    ("0.001::numeric(2,4)", "decimal(4,4)", Decimal("0.001")),
    ("2 / 3.0", "decimal(38,18)", Decimal("0.666666666666666667")),
    ("1e29::numeric(50,20)", "decimal(38,8)", Decimal("1e29")),
    ("'a'::char(3)", "string", "a  "),
    (f"'{UUID}'::uuid", "string", UUID),
    ("""'{"a": 1}'::jsonb""", "string", '{"a": 1}'),
    ("'127.0.0.1'::inet", "string", "127.0.0.1"),
    ("interval '1 day'", "string", "1 day"),
    ("B'1'::bit(1)", "boolean", True),
    ("B'101'::bit(3)", "binary", b"101"),
    ("time '12:30'", "timestamp", dt.datetime(1970, 1, 1, 12, 30)),
    ("timestamp '2020-01-01 10:00'", "timestamp", dt.datetime(2020, 1, 1, 10)),
    ("timestamptz '2020-01-01 10:00+02'", "timestamp", dt.datetime(2020, 1, 1, 8)),
    ("timestamptz 'infinity'", "timestamp", dt.datetime(9999, 12, 31, 23, 59, 59, 999000)),
    ("date '-infinity'", "date", dt.date(1, 1, 1)),
    ("'[5:6]={1,NULL}'::int[]", "array<int>", [1, None]),
    ("'{1.5}'::numeric(4,2)[]", "array<decimal(4,2)>", [Decimal("1.50")]),
    (f"'{{{UUID}}}'::uuid[]", "array<string>", [UUID]),
    ("'{}'::text[]", "array<string>", []),
    ("'x'::mood", "string", "x"),
    ("5::price", "decimal(6,2)", Decimal("5.00")),
]


def test_types(db):
    db.run("CREATE TYPE mood AS ENUM ('x'); CREATE DOMAIN price AS numeric(6,2)")
    db.run(f"CREATE TABLE t AS SELECT {', '.join(f'{sql} AS c{n}' for n, (sql, _, _) in enumerate(TYPES))}")
    db.run("INSERT INTO t DEFAULT VALUES")
    assert [kind for _, kind in db.read().dtypes] == [kind for _, kind, _ in TYPES]
    assert values(db.read()) == [tuple(value for _, _, value in TYPES), (None,) * len(TYPES)]


@pytest.mark.parametrize("sql", ["'NaN'::numeric", "'{{1,2},{3,4}}'::int[]"])
def test_a_value_that_spark_has_not_is_named(db, sql):
    with pytest.raises(PySparkException, match="`odd` does not fit"):
        db.query(f"SELECT {sql} AS odd").collect()


def test_filters_on_values_that_the_server_sees_differently(db):
    db.run("CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
    db.run("CREATE TABLE t (s text COLLATE blind, c char(3), x float8, r float4, n numeric, day date)")
    db.run("INSERT INTO t VALUES ('A', 'a', 'NaN', 0.1, 1e-20, 'infinity')")
    tests = ["s <> 'a'", "s < 'a'", "s LIKE 'A%'", "c = 'a  '", "c <> 'a'", "x > 1e308", "r = float(0.1)", "n = 0"]
    for test in [*tests, "day = DATE '9999-12-31'", "s <> chr(0)"]:
        assert db.read().where(test).count() == 1, test


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_a_timestamp_with_no_zone_is_in_that_of_the_process(spark, db, monkeypatch, zone):
    db.run("CREATE TABLE t (at timestamp); INSERT INTO t VALUES ('2020-01-01 12:00')")
    spark.conf.set("spark.sql.session.timeZone", zone)
    monkeypatch.setenv("TZ", zone)
    db.write(spark.sql("SELECT TIMESTAMP '2020-01-01 12:00' AS at"), "append")
    for options in ({}, {"preferTimestampNTZ": "true"}):
        found = db.read(**options).where("at = '2020-01-01 12:00'").selectExpr("string(at)")
        assert values(found) == [("2020-01-01 12:00:00",)] * 2


def test_appending_converts_to_the_columns_types(spark, db):
    db.run("CREATE TABLE t (n serial, id uuid, doc jsonb, small int2, short varchar(2), tags text[], nothing date)")
    row = f"SELECT '{UUID}' AS id, '[1]' AS doc, 5L AS small, array('a', NULL) AS tags, NULL AS nothing"
    db.write(spark.sql(row), "append")
    for misfit in ("100000 AS small", "'abc' AS short"):
        with pytest.raises(PySparkException, match=r"out of range|too long"):
            db.write(spark.sql(f"SELECT {misfit}"), "append")
    assert values(db.read()) == [(1, UUID, "[1]", 5, None, ["a", None], None)]


def test_text_that_is_too_long_for_a_domain_is_refused(spark, db):
    db.run("CREATE DOMAIN code AS varchar(2); CREATE TABLE t (c code)")
    db.write(spark.sql("SELECT 'ab' AS c"), "append")
    with pytest.raises(PySparkException, match="too long"):
        db.write(spark.sql("SELECT 'abc' AS c"), "append")
    assert values(db.read()) == [("ab",)]


def test_arrays_come_back(spark, db):
    numbers = "IF(id % 3 = 0, NULL, array_repeat(id, int(id % 4))) AS a"
    frame = spark.range(70_000).selectExpr("id", numbers, "array(string(id), NULL) AS s")
    db.write(frame)
    assert db.read().orderBy("id").collect() == frame.collect()


def test_a_quoted_table_in_a_schema(spark, db):
    db.run('CREATE SCHEMA "My.Schema"')
    frame = spark.sql("SELECT 1Y AS a, array(1.5) AS b, TIMESTAMP_NTZ '2020-01-01 10:00' AS c, float(0.5) AS d")
    for _ in range(2):
        db.write(frame, "overwrite", '"My.Schema"."A ""t"""')
    assert db.read('"A ""t"""', currentSchema='"My.Schema"').collect() == frame.collect()
    assert db.query("SELECT 1 FROM pg_tables WHERE schemaname = 'My.Schema'").count() == 1


def test_a_cancelled_job_ends_the_servers_query(spark, db):
    sleepers = db.query("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    slow = db.query("SELECT 1 AS a FROM pg_sleep(600)")

    def run():
        spark.sparkContext.setJobGroup("slow", "")
        return slow.collect()

    with ThreadPoolExecutor() as pool:
        job = pool.submit(run)
        while not sleepers.count():
            assert not job.done()
        spark.sparkContext.cancelJobGroup("slow")
        assert "SPARK_JOB_CANCELLED" in str(job.exception())
    while sleepers.count():
        time.sleep(0.05)


def test_a_killed_overwrite_leaves_the_old_table(spark, db):
    db.write(spark.range(3), createTableOptions="WITH (fillfactor = 90)", tableComment="it's old")
    # The new row's trigger waits, when the old rows are already gone.
    db.run("CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END'")
    db.run("CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION wait()")
    script = "import sys; from pyrite.sql import SparkSession; spark = SparkSession.builder.getOrCreate()\n"
    script += "spark.range(1).write.option('truncate', True).jdbc(sys.argv[1], 't', 'overwrite')"
    with subprocess.Popen([sys.executable, "-c", script, db.url]) as writer:
        while not db.query("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'").count():
            assert writer.poll() is None
            time.sleep(0.05)
        writer.send_signal(signal.SIGKILL)
    assert db.read().count() == 3


def test_passwords_never_show(spark, db, port, capsys):
    db.write(spark.range(1))
    db.read().where("id > 0").explain(True)
    shown = capsys.readouterr().out
    bare = db.url.partition("?")[0]
    attempts = [
        lambda: db.read("absent"),
        lambda: db.read(sessionInitStatement=f"nonsense {PASSWORD}"),
        lambda: db.query("SELECT 1 / id AS x FROM t").collect(),
        lambda: spark.read.jdbc(bare, "t", properties={"user": "other", "password": PASSWORD}),
        lambda: spark.read.jdbc(f"jdbc:postgresql://tester:{PASSWORD}@{HOST}:{port}/postgres", "t"),
        lambda: spark.read.jdbc(db.url.replace("jdbc:", ""), "t"),
        lambda: spark.range(1).write.jdbc(db.url + "&sslmode=odd", "t"),
    ]
    for attempt in attempts:
        with pytest.raises(PySparkException) as caught:
            attempt()
        shown += "".join(traceback.format_exception(caught.value))
    assert "jdbc t" in shown
    assert "of&tests" not in shown
    assert "of%26tests" not in shown
