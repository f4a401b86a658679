"""Queries past the memory budget, and Ctrl-C. Each needs a process of its own."""

import gc
import signal
import subprocess
import sys
import textwrap

START = """
from pyrite.sql import SparkSession, Window, functions as F
spark = SparkSession.builder.master("local[2]").config("spark.pyrite.memory", "MEMORY").getOrCreate()
"""


def command(program, memory="200m"):
    return [sys.executable, "-c", START.replace("MEMORY", memory) + textwrap.dedent(program)]


def run_interruptibly(program):
    def restore():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    return subprocess.run(command(program), capture_output=True, text=True, timeout=60, preexec_fn=restore)


def test_caches_joins_sorts_and_aggregates_spill():
    program = """
        rows = 1_200_000
        text = F.concat_ws("", *[F.md5((F.col("id") + n * rows).cast("string")) for n in range(4)])
        wide = spark.range(rows).withColumn("text", text).cache()
        print(wide.groupBy("text").count().count())
        print(wide.join(wide.toDF("other", "text"), "text").filter("id = other").count())
        print(wide.select(F.row_number().over(Window.orderBy("text")).alias("n")).agg(F.max("n")).first()[0])
    """
    done = subprocess.run(command(program), capture_output=True, text=True, timeout=240)
    assert done.stdout.split() == ["1200000"] * 3, done.stderr


def test_aggregates_that_keep_their_values_run_in_passes():
    program = """
        groups = spark.range(8_000_000).groupBy(F.col("id") % 100_000)
        lists = groups.agg(F.collect_list("id").alias("ids"), F.median("id").alias("middle"))
        in_order = F.expr("ids = sequence(ids[0], 7999999, 100000)")
        print(*lists.agg(F.count_if(in_order), F.sum("middle")).first())
    """
    done = subprocess.run(command(program), capture_output=True, text=True, timeout=240)
    assert done.stdout.split() == ["100000", str(sum(range(8_000_000)) / 80)], done.stderr


def test_ctrl_c_stops_a_query_and_leaves_the_session_usable():
    program = """
        import os, signal, threading
        endless = spark.range(10**14).filter("id * 3 % 7 = id % 5")
        spark.range(1).count()
        for delay in [0.3] + [0.03] * 30:  # Whether DuckDB's threads stop by themselves is a race.
            try:
                threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
                endless.count()
            except KeyboardInterrupt:
                print("interrupted", spark.range(3).count())
    """
    done = run_interruptibly(program)
    assert done.stdout == "interrupted 3\n" * 31, done.stderr


def test_a_group_that_is_larger_than_the_budget_has_percentiles_and_a_mode():
    program = """
        rows = spark.range(4_000_001).selectExpr("greatest(id, 5) AS n")
        print(*rows.agg(F.median("n"), F.mode("n")).first())
        side = spark.range(3000).withColumn("key", F.col("id") % 1)  # The size of a join can't be told beforehand.
        pairs = side.join(side.toDF("other", "key"), "key")
        print(*pairs.agg(F.percentile_approx(F.col("id") * 3000 + F.col("other"), 0.5)).first())
    """
    done = subprocess.run(command(program, "64m"), capture_output=True, text=True, timeout=240)
    assert done.stdout.split() == ["2000000.0", "5", "4499999"], done.stderr


def test_ctrl_c_stops_statements_that_are_no_job():
    program = """
        import os, signal, threading
        rows = spark.range(10**14).filter("id < 50000 OR id * 3 % 7 = 8").toLocalIterator()
        next(rows)
        endless = "SELECT count(*) FROM range(100000000000000) WHERE range * 3 % 7 = range % 5"
        for wait in [lambda: list(rows)] + [lambda: spark._database.fetch(endless)] * 20:
            try:
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted", spark.range(3).count())
    """
    done = run_interruptibly(program)
    assert done.stdout == "interrupted 3\n" * 21, done.stderr


def test_ctrl_c_inside_a_kernel_is_no_failure_of_the_query():
    program = """
        import os, signal, threading
        endless = spark.range(10**13).selectExpr("max(hash(id))")
        spark.range(5000).selectExpr("max(hash(id))").collect()
        for _ in range(15):  # Whether the main thread is the one in the kernel is a race.
            try:
                threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
                endless.collect()
            except KeyboardInterrupt:
                print("interrupted")
    """
    done = run_interruptibly(program)
    assert done.stdout == "interrupted\n" * 15, done.stderr


def test_a_constant_that_varies_leaves_no_kernels_behind(spark, monkeypatch):
    monkeypatch.setattr("pyrite.native.kernels._RECENT", 0)

    def rounded(scale):
        return spark.range(1, 2).selectExpr(f"round(id * 1.25e-{scale}, {scale + 1})")

    def registered():
        gc.collect()
        assert kept.collect() == [(1.3e-30,)]
        return spark._database.fetch("SELECT count(*) FROM duckdb_functions() WHERE function_name LIKE 'kernel%'")

    kept = rounded(30)
    before = registered()
    assert [rounded(scale).first()[0] for scale in range(31, 36)] == [1.3e-31, 1.3e-32, 1.3e-33, 1.3e-34, 1.3e-35]
    assert registered() <= before
