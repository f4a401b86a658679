"""The life of a query: triggers, progress, listeners, failures and the sinks for trying things out."""

import json
import threading
import time
import uuid

import pytest

from pyrite.errors import AnalysisException, IllegalArgumentException, StreamingQueryException
from pyrite.sql import functions as F
from pyrite.sql.streaming import StreamingQueryListener


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def values(frame):
    return sorted(row[0] for row in frame.collect())


def test_the_memory_sink_is_a_table_while_the_stream_runs(spark, folder):
    query = spark.readStream.text(str(folder)).writeStream.format("memory").queryName("lines").start()
    table = spark.table("lines").cache()
    assert values(table) == []
    for number in range(5):
        (folder / str(number)).write_text(f"{number}\n")
        query.processAllAvailable()
        assert values(table) == values(spark.sql("SELECT * FROM lines")) == list(map(str, range(number + 1)))
    assert spark.streams.active == [query] and spark.streams.get(query.id) is query
    assert query.awaitTermination(0.01) is False
    query.stop()
    assert not query.isActive and query.exception() is None and query.status["message"] == "Stopped"
    assert spark.streams.active == [] and spark.streams.awaitAnyTermination(1) is True
    assert table.count() == 5


def test_a_stream_runs_only_through_start(spark, folder):
    stream = spark.readStream.format("rate").load().withWatermark("timestamp", "1 second")
    stream.createOrReplaceTempView("stream")
    assert stream.isStreaming and not spark.range(1).isStreaming
    with pytest.raises(AnalysisException, match="subquery"):
        spark.sql("SELECT * FROM range(3) WHERE id IN (SELECT value FROM stream)")
    for action in (stream.collect, stream.count, lambda: stream.write.parquet(str(folder / "out"))):
        with pytest.raises(AnalysisException, match="writeStream"):
            action()
    with pytest.raises(AnalysisException, match="WRITE_STREAM_NOT_ALLOWED"):
        spark.range(1).writeStream.start()
    with pytest.raises(AnalysisException, match="EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE"):
        stream.withWatermark("value", "1 second")


def test_the_console_prints_each_batch(spark, folder, capfd):
    (folder / "one").write_text("a\nb\n")
    writer = spark.readStream.text(str(folder)).writeStream.format("console").option("numRows", 1)
    writer.trigger(once=True).start().awaitTermination()
    rule = "-" * 43
    table = "+-----+\n|value|\n+-----+\n|    a|\n+-----+\nonly showing top 1 row"
    assert capfd.readouterr().out == f"{rule}\nBatch: 0\n{rule}\n{table}\n"


def test_once_takes_all_in_one_batch_and_available_now_heeds_limits(spark, folder):
    for number in range(3):
        (folder / str(number)).write_text("x\n")
    sizes = []
    stream = spark.readStream.option("maxFilesPerTrigger", 2).text(str(folder))
    writer = stream.writeStream.foreachBatch(lambda rows, number: sizes.append((number, rows.count())))
    writer.trigger(once=True).start().awaitTermination()
    writer.trigger(availableNow=True).start().awaitTermination()
    assert sizes == [(0, 3), (0, 2), (1, 1)]


def test_an_interval_holds_the_next_batch_back_but_not_stop(spark, folder):
    (folder / "one").write_text("a\n")
    done = threading.Event()
    writer = spark.readStream.text(str(folder)).writeStream.foreachBatch(lambda *_: done.set())
    query = writer.trigger(processingTime="1000 days").start()
    assert done.wait(30)
    (folder / "two").write_text("b\n")
    assert query.awaitTermination(0.1) is False
    query.stop()
    assert [progress.batchId for progress in query.recentProgress] == [0]


def test_progress_and_listeners(spark, folder):
    events, ended = [], threading.Event()

    class Listener(StreamingQueryListener):
        def onQueryStarted(self, event):
            events.append(event)
            raise ValueError("A listener's failure is not the query's.")

        def onQueryProgress(self, event):
            events.append(event.progress)

        def onQueryTerminated(self, event):
            events.append(event)
            ended.set()

    spark.streams.addListener(Listener())
    for number, text in enumerate(["100\n104\n", "130\n", "90\n131\n"]):
        (folder / str(number)).write_text(text)
        time.sleep(0.01)
    rows = spark.readStream.schema("s long").option("maxFilesPerTrigger", 1).csv(str(folder))
    rows = rows.observe("seen", F.max("s").alias("most")).select(F.timestamp_seconds("s").alias("t"))
    counts = rows.withWatermark("t", "2 seconds").groupBy(F.window("t", "10 seconds")).count()
    query = counts.writeStream.format("noop").queryName("counts").trigger(availableNow=True).start()
    assert ended.wait(30)
    started, *reports, terminated = events
    assert (started.id, started.name, terminated.exception) == (uuid.UUID(query.id), "counts", None)
    assert reports == query.recentProgress and reports[0].runId == started.runId
    assert [report.numInputRows for report in reports] == [2, 1, 2, 0]
    assert [report.sink.numOutputRows for report in reports] == [0, 0, 1, 0]
    assert [report.observedMetrics["seen"].most for report in reports] == [104, 130, 131, None]
    assert [report.stateOperators[0].numRowsTotal for report in reports] == [1, 2, 1, 1]
    assert [report["stateOperators"][0]["numRowsDroppedByWatermark"] for report in reports] == [0, 0, 1, 0]
    times = {"min": "01:30", "max": "02:11", "watermark": "02:08"}
    assert {name: f"1970-01-01T00:{text}.000Z" for name, text in times.items()}.items() <= reports[2].eventTime.items()
    assert reports[1].sources[0].endOffset == '{"logOffset":1}'
    assert json.loads(reports[0].json)["observedMetrics"] == {"seen": {"most": 104}}


def test_a_failure_ends_the_query_and_is_raised_by_those_who_wait(spark, folder):
    (folder / "one").write_text("0\n")
    stream = spark.readStream.schema("n int").csv(str(folder)).selectExpr("1 / n")
    query = stream.writeStream.format("noop").start()
    for wait in (query.awaitTermination, query.processAllAvailable, spark.streams.awaitAnyTermination):
        with pytest.raises(StreamingQueryException, match="DIVIDE_BY_ZERO") as caught:
            wait()
    assert caught.value is query.exception() and caught.value.getCondition() == "STREAM_FAILED"
    spark.streams.resetTerminated()
    assert spark.streams.awaitAnyTermination(0.01) is False


def test_a_batch_that_stop_cancels_runs_again_even_if_its_error_was_caught(spark, folder, tmp_path):
    (folder / "one").write_text("a\n")
    began, seen = threading.Event(), []

    def careless(rows, number):
        seen.append(number)
        try:
            began.set()
            if len(seen) == 1:
                spark.range(10**13).selectExpr("sum(hash(id))").collect()
        except Exception as error:
            seen.append(error.getCondition())

    writer = spark.readStream.text(str(folder)).writeStream.foreachBatch(careless)
    query = writer.option("checkpointLocation", tmp_path / "checkpoint").start()
    assert began.wait(30)
    query.stop()
    assert query.exception() is None
    writer.trigger(once=True).start().awaitTermination()
    assert seen == [0, "SPARK_JOB_CANCELLED", 0]


def test_a_name_is_taken_while_its_query_runs(spark, folder):
    writer = spark.readStream.text(str(folder)).writeStream.format("noop").queryName("taken")
    query = writer.start()
    with pytest.raises(IllegalArgumentException, match="taken"):
        writer.start()
    query.stop()
    assert writer.start().isActive


def test_foreach_opens_processes_and_closes(spark, folder, tmp_path):
    (folder / "one").write_text("a\nb\n")

    class Writer:
        def open(self, partition, batch):
            self.seen = [f"{partition} {batch}"]
            return True

        def process(self, row):
            self.seen.append(row.value)

        def close(self, error):
            (tmp_path / "seen").write_text(repr([*self.seen, error]))

    spark.readStream.text(str(folder)).writeStream.foreach(Writer()).trigger(once=True).start().awaitTermination()
    assert (tmp_path / "seen").read_text() == repr(["0 0", "a", "b", None])


def test_each_batch_draws_anew_and_has_one_moment(spark):
    stream = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 3).load()
    drawn = stream.selectExpr("uuid()", "rand()", "randstr(12, 1)", "current_timestamp()", "value")
    batches = []

    def note(rows, number):
        batches.append(rows.collect())
        time.sleep(0.002)
        assert rows.collect() == batches[-1]
        if number == 2:
            spark.streams.active[0].stop()

    drawn.writeStream.foreachBatch(note).start().awaitTermination()
    columns = list(zip(*[row for batch in batches for row in batch], strict=True))
    assert [len(set(column)) for column in columns] == [9, 9, 9, 3, 9]


def test_python_functions_run_on_each_batch(spark, folder, pd):
    (folder / "one").write_text("a,1\nb,2\na,3\n")
    rows = spark.readStream.schema("k string, v long").csv(str(folder))
    doubled = rows.select("k", F.udf(lambda v: json.loads(str(2 * v)), "long")("v").alias("v"))
    totals = doubled.groupBy("k").applyInPandas(lambda group: group.groupby("k", as_index=False).sum(), rows.schema)
    totals.writeStream.format("memory").queryName("totals").trigger(once=True).start().awaitTermination()
    assert sorted(map(tuple, spark.table("totals").collect())) == [("a", 8), ("b", 4)]


def test_a_table_is_read_anew_for_each_batch(spark, folder, tmp_path):
    spark.range(1).write.option("path", str(tmp_path / "known")).saveAsTable("known_ids")
    try:
        stream = spark.readStream.schema("id long").csv(str(folder)).join(spark.table("known_ids"), "id")
        query = stream.writeStream.format("memory").queryName("joined").start()
        for number in range(2):
            (folder / str(number)).write_text("0\n1\n")
            query.processAllAvailable()
            spark.range(1, 2).write.insertInto("known_ids")
        assert values(spark.table("joined")) == [0, 0, 1]
    finally:
        spark.sql("DROP TABLE known_ids")


def test_the_rate_source_counts_without_gaps(spark):
    stream = spark.readStream.format("rate").option("rowsPerSecond", 4).load()
    query = stream.writeStream.format("memory").queryName("rate").start()
    while not (rows := spark.table("rate").collect()):
        assert query.awaitTermination(0.05) is False
    assert [row.value for row in rows] == list(range(len(rows)))
    assert (rows[1].timestamp - rows[0].timestamp).total_seconds() == 0.25
