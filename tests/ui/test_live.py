"""The UI of a running application."""

import gc
import json
import re
import socket
import subprocess
import sys
import threading
import time
import zlib
from contextlib import suppress
from operator import add
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browsing import crawl, get, history

from pyrite import TaskContext
from pyrite.errors import PySparkException
from pyrite.sql import SparkSession
from pyrite.sql import functions as F
from pyrite.streaming import StreamingContext

SPARK_SHAPES = json.loads(Path(__file__).with_name("spark_shapes.json").read_text())
"""The fields of Spark 4.3.0's answers and their types, without those on the JVM's memory and on push shuffle."""


def page(sc, path):
    return get(f"{sc.uiWebUrl}/app/{sc.applicationId}/{path}")


def api(sc, path):
    return get(f"{sc.uiWebUrl}/api/v1/applications/{sc.applicationId}/{path}")


def misfits(value, shape):
    """The fields that are missing, or have another type than in Spark."""
    if not isinstance(shape, dict):
        return [] if type(value).__name__ == shape else [f" is {value!r}"]
    return [f".{name}{rest}" for name in shape for rest in misfits(value.get(name), shape[name])]


def fails_once(n):
    context = TaskContext.get()
    if (context.partitionId(), context.attemptNumber()) == (1, 0):
        raise ValueError("only once")
    return n % 2, n


def test_nothing_listens_or_is_imported_until_it_is_asked_for():
    program = """if True:
        import sys, psutil
        from pyrite.sql import SparkSession
        spark = SparkSession.builder.config("spark.ui.port", 0).getOrCreate()
        spark.range(3).count()
        def state():
            print([each.laddr.ip for each in psutil.Process().net_connections()], "pyrite.ui" in sys.modules)
            assert not {"flask", "jinja2", "waitress", "numpy"} & sys.modules.keys()
        state(); spark.sparkContext.uiWebUrl; state(); spark.stop(); state()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[] False", "['127.0.0.1'] True", "[] True"], done.stderr


def test_settings_choose_whether_and_where_it_listens(start, capsys):
    assert start(ui_enabled=False).uiWebUrl is None
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        sc = start(ui_enabled=True, ui_port=port, pyrite_ui_allowedHosts="Driver.example")
        assert sc.uiWebUrl in capsys.readouterr().err
        assert urlsplit(sc.uiWebUrl).port > port
    url = sc.uiWebUrl
    for host in ("localhost:9", "[::1]:4040", "driver.example"):
        assert get(f"{url}/api/v1/version", Host=host).json == {"spark": "4.3.0"}
    for host in ("evil.example", "localhost.evil.example:4040", "192.0.2.1", ""):
        assert get(f"{url}/api/v1/version", Host=host).status == get(f"{url}/static/style.css", Host=host).status == 403
    assert get(url, method="POST").status == 405
    assert "No job has run" in get(f"{url}/jobs/").text
    sc.stop()
    with pytest.raises(ConnectionRefusedError):
        get(url)


def test_jobs_stages_and_the_rest_api(start):
    sc = start("local[2,2]", ui_port=0)
    sc.setJobGroup("g", "desc")
    sums = sc.range(100, numSlices=2).map(fails_once).reduceByKey(add, 2)
    sums.collect()
    sums.cache().setName("the sums").count()
    with pytest.raises(PySparkException):
        sc.range(1, numSlices=1).map(lambda n: 1 / n).count()

    failed, reusing, first = api(sc, "jobs").json
    assert [job["status"] for job in (failed, reusing, first)] == ["FAILED", "SUCCEEDED", "SUCCEEDED"]
    assert api(sc, "jobs?status=failed").json == [failed] == [api(sc, "jobs/2").json]
    counts = ("numTasks", "numCompletedTasks", "numSkippedTasks", "numFailedTasks", "numSkippedStages")
    assert [reusing[name] for name in counts] == [4, 2, 2, 0, 1]  # As on Spark.
    assert [first[name] for name in counts] == [4, 4, 0, 1, 0]
    stages = api(sc, "stages").json
    assert [stage["status"] for stage in stages] == ["FAILED", "COMPLETE", "COMPLETE", "COMPLETE"]
    assert "ZeroDivisionError" in stages[0]["failureReason"]
    mapping = f"stages/{first['stageIds'][0]}/0"
    tasks = api(sc, f"{mapping}/taskList").json
    assert sorted((task["index"], task["attempt"], task["status"]) for task in tasks) == [
        (0, 0, "SUCCESS"),
        (1, 0, "FAILED"),
        (1, 1, "SUCCESS"),
    ]
    written = sum(task["taskMetrics"]["shuffleWriteMetrics"]["bytesWritten"] for task in tasks)
    executors = api(sc, "executors").json
    assert written == stages[-1]["shuffleWriteBytes"] == sum(each["totalShuffleWrite"] for each in executors) > 0
    assert [each["id"] for each in executors] == ["driver", "0", "1"]
    assert [sum(each[name] for each in executors) for name in ("totalCores", "rddBlocks")] == [2, 2]
    ours = {
        "attempt": api(sc, "").json["attempts"][0],
        "job": reusing,
        "stage": stages[-1],
        "task": tasks[0],
        "executorSummary": api(sc, mapping).json["executorSummary"]["0"],
        "taskSummary": api(sc, f"{mapping}/taskSummary").json,
        "executor": executors[0],
    }
    assert misfits(ours, SPARK_SHAPES) == []
    assert [api(sc, path).status for path in ("jobs/9", "stages/9999", "jobs?status=x")] == [404, 404, 400]
    assert get(f"{sc.uiWebUrl}/api/v1/applications/nope/jobs").body == "unknown app: nope"

    text = page(sc, mapping).text
    for expected in ("map(fails_once)", "1 task failed", "1 task succeeded at a later attempt", "only once"):
        assert expected in text
    assert page(sc, "jobs/0").body.count("<title>shuffle</title>") == 1
    assert "skipped" in page(sc, "jobs/1").text
    assert "the sums" in page(sc, "storage").text and "2 / 2 partitions" in page(sc, "storage").text
    sums.unpersist(blocking=True)
    assert api(sc, "storage/rdd").json == []


def test_a_task_shows_while_it_runs(start, eventually, tmp_path):
    sc = start(ui_port=0)

    def wait(_):
        while not (tmp_path / "go").exists():
            time.sleep(0.01)

    thread = threading.Thread(target=sc.range(1, numSlices=1).foreach, args=[wait])
    thread.start()
    try:
        (stage,) = eventually(lambda: api(sc, "stages?status=active").json)
        assert [task["status"] for task in api(sc, f"stages/{stage['stageId']}/0/taskList").json] == ["RUNNING"]
        assert '<rect class="running"' in page(sc, "jobs/0").body
    finally:
        (tmp_path / "go").touch()
        thread.join()


@pytest.mark.parametrize("staged", ["false", "always"])
def test_a_query_has_its_operators_and_functions(start, eventually, tmp_path, staged):
    sc = start(ui_port=0, pyrite_compile="always", pyrite_sql_staged=staged)
    spark = SparkSession(sc)
    assert sc.uiWebUrl
    spark.udf.register("twice", lambda n: n * 2, "long")
    spark.udf.register("checksum", lambda n: zlib.crc32(str(n).encode()), "long")
    statement = "SELECT id % 7 AS k, sum(twice(id)), max(checksum(id)) FROM range(5000) WHERE id % 4 = 1 GROUP BY k"
    assert len(spark.sql(statement).head(100)) == 7
    text = page(sc, "sql/0").text
    for expected in (statement, "twice compiled", "checksum interpreted: test_live.py:", " 1,250 ", "group by"):
        assert expected in text
    spark.range(4321).write.parquet(str(tmp_path / "out"))
    assert " 4,321 " in page(sc, "sql/1").text
    kept = spark.range(2345).cache()
    kept.count()
    eventually(lambda: "DataFrame[id]" in page(sc, "storage").text)
    assert api(sc, "storage/rdd").json[0]["memoryUsed"] > 0
    kept.unpersist()
    eventually(lambda: gc.collect() >= 0 and "Nothing is cached" in page(sc, "storage").text)


def test_a_query_that_failed_before_the_ui_was_opened_has_its_plan(start):
    sc = start(ui_port=0)
    with pytest.raises(PySparkException):
        SparkSession(sc).sql("SELECT 1 / id FROM range(2)").collect()
    text = page(sc, "sql/0").text
    assert all(part in text for part in ("SELECT 1 / id", "DIVIDE_BY_ZERO", "Range(0, 2", "were not measured"))
    assert sc.getLocalProperty("spark.sql.execution.id") is None


def test_streams_have_charts(start, eventually):
    sc = start(ui_port=0)
    rows = SparkSession(sc).readStream.format("rate-micro-batch").option("rowsPerBatch", 40).load()
    query = rows.groupBy(F.col("value") % 4).count().writeStream.format("noop").outputMode("update").start()
    eventually(lambda: len(query.recentProgress) > 2)
    query.stop()
    text = page(sc, "streaming").text
    assert all(part in text for part in ("for 40 rows", "Input rate", "a batch's duration", "Rows in the state 4 "))
    ssc = StreamingContext(sc, 0.05)
    ssc.queueStream([[1, 2, 3]]).foreachRDD(lambda rdd: None)
    ssc.start()
    try:
        eventually(lambda: "from a batch's time to its end" in page(sc, "streaming").text)
    finally:
        ssc.stop(stopSparkContext=False)


def test_a_long_program_is_remembered_only_in_part(start):
    limits = {"ui_retainedJobs": 3, "ui_retainedTasks": 20, "sql_ui_retainedExecutions": 2}
    sc = start(ui_port=0, **limits)
    spark = SparkSession(sc)
    for _ in range(5):
        spark.range(1).count()
    sc.range(50, numSlices=50).count()
    assert [job["jobId"] for job in api(sc, "jobs").json] == [5, 4, 3]
    stages = api(sc, "stages?details=true").json
    assert (len(stages), stages[0]["numCompleteTasks"]) == (3, 50)
    assert 15 < sum(len(stage["tasks"]) for stage in stages) <= 20
    assert "no longer remembered" in page(sc, f"stages/{stages[0]['stageId']}/0").text
    assert [page(sc, f"sql/{id}").status for id in range(5)] == [404, 404, 404, 200, 200]
    crawl(sc.uiWebUrl)


def test_text_stays_text_and_secrets_are_hidden_everywhere(start, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIN", "leak-environment")
    markup = "<script>alert('x')</script>\"><b id=injected>{{ 7 * 7 }}"
    settings = {
        "app_name": markup,
        "hadoop_fs_s3a_secret_key": "leak-setting",
        "executorEnv_ANYTHING": "leak-variable",
        "my_url": "jdbc:postgresql://ada:leak-url@db/x?sslpassword=leak-parameter",
        "redaction_regex": "own",
        "my_own": "leak-regex",
    }
    sc = start(ui_port=0, eventLog_enabled=True, eventLog_dir=tmp_path / "logs", **settings)
    spark = SparkSession(sc)
    spark.conf.set("spark.later.token", "leak-later")
    sc.setJobGroup(markup, f"{markup} with leak-setting, leak-later and leak-property")
    sc.setLocalProperty("db.password", "leak-property")

    def fail(_):
        raise ValueError(f"{markup} at https://ada:{'leak' + '-error'}@host/ with {'leak' + '-regex'}")

    fail.__name__ = markup
    with pytest.raises(PySparkException):
        sc.range(1).cache().setName(markup).map(fail).count()
    spark.range(1).select(F.lit(markup).alias(markup), F.lit("leak-setting")).cache().collect()
    for statement in (
        "SET spark.api.token = leak-set and more; of it",
        "CREATE TEMP VIEW a USING csv OPTIONS (password 'leak-option', 'kafka.sasl.jaas.config' = 'leak-j')",
        "CREATE TEMP VIEW b AS SELECT '${env:PLAIN}' AS c",
        "SELECT aes_encrypt(concat('a', ')'),\n 'leak-cipher-key!') FROM range(1)",
        "SELECT * FROM VALUES ('a'), ('b') AS users(password) WHERE password = 'leak-filter'",
        "SELECT 'https://blob/x?sv=1&sig=leak-signature', map('apiKey', 'leak-map')",
    ):
        with suppress(PySparkException):
            spark.sql(statement).collect()
    live = crawl(sc.uiWebUrl)
    sc.stop()
    (log,) = (tmp_path / "logs").iterdir()
    assert re.findall(".{0,60}leak-.{0,20}", log.read_text()) == []
    assert log.stat().st_mode & 0o007 == 0
    with history(log) as url:
        replayed = crawl(url)
    assert replayed.keys() == live.keys()
    for path, answer in [*live.items(), *replayed.items()]:
        assert re.findall(".{0,60}leak-.{0,20}", answer.body) == [], path
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        if path.startswith("/app"):
            assert "<script" not in answer.body and "<b id" not in answer.body
            assert f" · {markup} · Pyrite" in answer.text, path
    for path in live:
        if path.endswith(("/jobs", "details=true")) and path.startswith("/api"):
            assert replayed[path].json == live[path].json
