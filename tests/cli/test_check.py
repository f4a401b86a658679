"""`pyrite check`. In the programs here, `#!` marks each line that must be found, with a word of the finding."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from pyrite.check import check
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.sql import DataFrame

ROOT = Path(__file__).parents[2]

PROGRAMS = {
    "imports.py": """
        import pyspark.pandas as ps  #! toPandas
        import pyspark.sql.functions as F, os, pyspark
        from py4j.java_gateway import java_import  #! py4j
        from pyspark.sql import (
            SparkSession,
            Geometry,  #! Shapely
        )
        from pyspark.sql.functions import *
        from pyspark.sql.functions import kll_sketch_agg_bigint  #! percentile_approx
        from delta.tables import DeltaTable
        from . import pyspark as mine
        F.hll_sketch_agg("a")  #! approx_count_distinct
        collate(col("a"), "UNICODE")  #! lower(
        F.lowr("a")  #! lower
        pyspark.sql.functions.upper(nope="a")  #! no parameter nope
        mine.anything, ps.anything, F.sum("a").over(pyspark.sql.Window.partitionBy("b"))
        DeltaTable.convertToDelta(spark, "x")  #! convertToDelta
        raise SystemExit("it is never run")
    """,
    "objects.py": """
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import DataFrame, SparkSession

        def helper(frame: DataFrame, other, sc) -> DataFrame:
            sc._jvm.org.apache.log4j.LogManager  #! logging
            sc._jsc.hadoopConfiguration().set("a", "b")
            sc._jsc.sc().getExecutorMemoryStatus()  #! JVM
            other._jdf.schema()  #! _jdf
            other.pandas_api()  #! pandas API
            other.whatever()
            df.nope()  #! DataFrame.nope
            return frame.nope()  #! DataFrame.nope

        session = SparkSession.builder.appName("x").getOrCreate()
        df = session.read.csv("x")
        (df.filter(df.any_column > 1)
           .groupBy("a")
           .transformWithStateInPandas(None))  #! applyInPandasWithState
        df.a.b.frobnicate()  #! Column.frobnicate
        helper(df).rdd.map(str).nope  #! RDD.nope
        session.sparkContext.parallelize([]).context.nope()  #! SparkContext.nope
        df.toPandas().iterrows(), df.first().field, df.schema.fields[0].anything, df.sparkSession.conf.get("a")
        [df.iterrows() for df in []], lambda df: df.iterrows()
        DataFrame.mine = helper
        df.mine()
        df._jc  # pyrite: ignore
        changing = df
        changing = df.toPandas()
        def later():
            changing.iterrows()
    """,
    "settings.py": """
        from pyspark import SparkConf
        from pyspark.sql import SparkSession
        from pyspark.sql.datasource import DataSource
        class Mine(DataSource):
            @classmethod
            def name(cls):
                return "homemade"
        spark = (SparkSession.builder
            .master("yarn")  #! ray://
            .remote("sc://host")  #! Spark Connect
            )
        b = SparkSession.builder.master("local[2]").config("spark.executor.memory", "4g")
        b.config("spark.jars.packages", packages)  #! jars
        b.config(map={"spark.sql.charAsVarchar": "true"})  #! changes results
        b.config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        b.config("spark.sql.extensions", "com.example.Rules")  #! pyrite.sql.extensions
        SparkConf().setAll([("spark.sql.groupByOrdinal", False)])  #! groupByOrdinal
        spark.conf.set("spark.sql.shuffle.partitions", 8)
        spark.read.format("mongodb").load()  #! Python data source
        spark.range(1).write.save("x", format="org.apache.hudi")  #! hudi
        spark.read.format("homemade"), spark.readStream.format("rate"), spark.read.format(f"{unknown}")
    """,
    "queries.py": '''
        from pyspark.sql import functions as F
        QUERY = """
            SELECT mine(a),
                   st_srid(g)  --! Shapely
            FROM t"""
        def run(spark, table):
            spark.udf.register("mine", len)
            spark.sql(QUERY).selectExpr("a + 1", "theta_sketch_agg(a) AS s")  #! theta_sketch_agg
            spark.sql(f"SELECT reflect('a', 'b') FROM {table} {table.where}")  #! UDF
            spark.sql("SELECT unheard_of(1) FROM {}".format(table))  #! unheard_of
            spark.sql("SELECT * FROM " + table + " LIMIT %d" % 3)
            spark.sql("SELECT {x} FROM {t} WHERE d > now() - INTERVAL :n DAY", x=1, t=table)
            spark.sql(textwrap.dedent("SELECT st_asbinary(g)").strip())  #! Shapely
            grown = "SELECT a FROM t"
            grown += " WHERE kll_sketch_get_n_bigint(s) > 1"  #! percentile_approx
            spark.sql(grown)
            spark.sql("SELECT * FORM t")  #! can't parse
            spark.table(table).where(F.expr("a RLIKE 'hll_(x)'")).filter("java_method(a)")  #! java_method
    ''',
    "script.sql": """
        -- hll_union(a) in a comment; SELECT 'and st_x(b); in a string'
        CREATE TEMPORARY FUNCTION twice(n INT) RETURN n * 2;
        SELECT twice(1), count(*), 'st_x(b);' FROM ${db}.t JOIN {{ ref('u') }} USING (k), range(3), explode(a);
        ADD JAR x.jar;  --! ADD JAR
        CREATE FUNCTION f AS 'com.example.F';  --! TEMPORARY
        CREATE TABLE t (a INT)
          USING snowflake;  --! snowflake
        INSERT INTO t
        SELECT a COLLATE UNICODE FROM u  --! lower(
        ;
        MERGE INTO t USING u ON t.a = u.a
        WHEN MATCHED THEN UPDATE SET a = nope(1);  --! nope
        SET spark.sql.orderByOrdinal=false;  --! changes results
        BEGIN  --! scripting
          IF 1 > 0 THEN SELECT 1; END IF;
        END;
    """,
    "exported.py": """\
        # Databricks notebook source
        dbutils.widgets.get("day")  #! argparse

        # COMMAND ----------

        # MAGIC %md Some prose, with df._jdf
        # COMMAND ----------

        # MAGIC %sql
        # MAGIC SELECT hll_sketch_agg(a) FROM t  --! hll_sketch_agg

        # COMMAND ----------

        # MAGIC %scala  //! Scala
        # MAGIC val x = 1
    """,
}


def found_in(folder, name, text):
    (folder / name).write_text(text, newline="")
    return check([folder / name])


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_what_is_lacking_is_found_on_its_line(tmp_path, name, saved):
    text = textwrap.dedent(PROGRAMS[name])
    marks = {n: mark[1] for n, line in enumerate(text.split("\n"), 1) if (mark := re.search(r"[#/-]! (.*)", line))}
    findings = found_in(tmp_path, name, saved(text))
    assert [finding.place.line for finding in findings] == list(marks), findings
    for place, problem, advice in findings:
        assert marks[place.line] in f"{problem} {advice}"


def test_a_notebook(tmp_path):
    cells = [
        ("markdown", ["df._jdf"]),
        ("code", ["%load_ext pyrite\n", "!ls\n", "files = !ls\n", "df = spark.range(1)\n", "df.show?"]),
        ("code", "for _ in range(2):\n    %time df.nope()\n%sql SELECT st_srid(g)"),
        ("code", ["%%sql result\n", "SELECT 1;\n", "SELECT nope(1)"]),
        ("code", ["%%bash\n", "if [ x ]; then :; fi"]),
        ("code", ["no Python at all"]),
    ]
    text = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    places = [str(finding.place).partition(".ipynb:")[2] for finding in found_in(tmp_path, "a.ipynb", text)]
    assert places == ["cell 3:2", "cell 3:3", "cell 4:3", "cell 6:1"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ipynb", "[]"),
        ("a.ipynb", "{"),
        ("a.py", "x = \0"),
        ("a.py", "x = " + "(" * 500),
        ("a.sql", "SELECT " + "(" * 5000),
        ("a.sql", "SELECT 'no end"),
    ],
    ids=range(6),
)
def test_what_can_not_be_read_is_a_finding(tmp_path, name, text):
    assert len(found_in(tmp_path, name, text)) == 1


def test_it_follows_the_real_modules_and_the_registry(tmp_path, monkeypatch):
    program = "spark.sql('SELECT soundex(a) FROM t').summary()"
    assert found_in(tmp_path, "a.py", program) == []
    monkeypatch.delitem(FUNCTIONS, "soundex")
    monkeypatch.delattr(DataFrame, "summary")
    assert len(found_in(tmp_path, "a.py", program)) == 2


def test_the_command(tmp_path):
    def run(*paths):
        command = [sys.executable, "-m", "pyrite", "check", *paths]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    for name, text in {
        "app/use.sql": "SELECT mine(1)",
        "app/delta.py": "from delta import own\nspark.udf.register('mine', len)",
        "app/jobs/job.py": "\nspark._jvm",
        "app/env/pyvenv.cfg": "",
        "app/env/library.py": "spark._jvm",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    done = run("app")
    assert (done.returncode, done.stdout.splitlines()[::2]) == (
        1,
        ["app/jobs/job.py:2: Pyrite has no JVM, so there is no _jvm.", "1 to look at in 3 files."],
    )
    done = run(ROOT / "examples")
    assert done.returncode == 0, done.stdout
    assert run("missing").returncode == 2
