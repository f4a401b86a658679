"""`applyInPandasWithState`: Spark's answers, the clock, restarts and errors."""

import json
import time
from collections import Counter

import group_state_cases
import pytest
import stream_cases

from pyrite.errors import IllegalArgumentException, StreamingQueryException, UnsupportedOperationException
from pyrite.sql import functions as F
from pyrite.sql.streaming.state import GroupStateTimeout

pd = pytest.importorskip("pandas")
ANSWERS = json.loads(group_state_cases.ANSWERS.read_text())


@pytest.mark.parametrize("name", group_state_cases.CASES)
def test_batches_are_those_of_spark(spark, tmp_path, name):
    assert stream_cases.answer(spark, F, name, tmp_path, group_state_cases.CASES) == ANSWERS[name]


def counter():
    def count(key, frames, state):
        total = (state.get[0] if state.exists else 0) + sum(map(len, frames))
        state.update((total,))
        yield pd.DataFrame({"k": [key[0]], "n": [total]})

    return count


def writer(spark, folder, function, rows, state="n long", timeout=GroupStateTimeout.NoTimeout):
    (folder / "in").mkdir(exist_ok=True)
    groups = spark.readStream.schema("k long").parquet(str(folder / "in")).groupBy("k")
    frame = groups.applyInPandasWithState(function, "k long, n long", state, "update", timeout)
    collecting = frame.writeStream.outputMode("update").foreachBatch(lambda batch, _: rows.extend(batch.collect()))
    return collecting.option("checkpointLocation", folder / "checkpoint")


def add(spark, folder, count, key):
    spark.range(count).selectExpr(f"{key} AS k").write.mode("append").parquet(str(folder / "in"))


def finish(writer):
    query = writer.trigger(availableNow=True).start()
    query.awaitTermination()
    return query.lastProgress.stateOperators[0]


def test_a_batch_touches_only_its_keys_across_restarts(spark, tmp_path):
    """The first batch has more keys than one batch of changes holds, and one key has more rows than a frame."""
    totals = Counter()
    for count, modulus in ((4200, 4200), (25_000, 2), (10, 7)):
        rows = []
        add(spark, tmp_path, count, f"id % {modulus}")
        totals.update(n % modulus for n in range(count))
        progress = finish(writer(spark, tmp_path, counter(), rows))
        assert sorted(rows) == [(k, totals[k]) for k in range(modulus)]
        assert (progress.numRowsTotal, progress.numRowsUpdated) == (4200, modulus)


def test_a_key_times_out_by_the_clock_with_no_input(spark, tmp_path):
    def function(key, frames, state):
        if state.hasTimedOut:
            yield pd.DataFrame({"k": [key[0]], "n": [state.getCurrentProcessingTimeMs() - state.get[0]]})
            state.remove()
        else:
            state.update((state.getCurrentProcessingTimeMs(),))
            state.setTimeoutDuration(300 if key[0] else 3_600_000)

    rows = []
    add(spark, tmp_path, 2, "id")
    query = writer(spark, tmp_path, function, rows, timeout=GroupStateTimeout.ProcessingTimeTimeout).start()
    deadline = time.monotonic() + 60
    while not rows and time.monotonic() < deadline:
        time.sleep(0.02)
    query.processAllAvailable()
    assert [(k, waited > 300) for k, waited in rows] == [(1, True)]
    assert (query.lastProgress.batchId, query.lastProgress.stateOperators[0].numRowsTotal) == (1, 1)


def test_a_failed_batch_leaves_the_state_as_it_was(spark, tmp_path):
    def failing(key, frames, state):
        state.update((100,))
        yield 1 / (1 - int(key[0])) and pd.DataFrame()

    rows = []
    add(spark, tmp_path, 2, "id")
    finish(writer(spark, tmp_path, counter(), rows))
    add(spark, tmp_path, 2, "id")
    with pytest.raises(StreamingQueryException, match="ZeroDivisionError"):
        finish(writer(spark, tmp_path, failing, rows))
    finish(writer(spark, tmp_path, counter(), rows))
    assert sorted(rows) == [(0, 1), (0, 2), (1, 1), (1, 2)]
    with pytest.raises(StreamingQueryException, match="no longer fits"):
        finish(writer(spark, tmp_path, counter(), rows, state="n string"))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda key, frames, state: state.update((1, 2)) or [], "2 values"),
        (lambda key, frames, state: pd.DataFrame({"k": [1], "n": [1]}), "must return an iterator"),
        (lambda key, frames, state: [pd.DataFrame({"k": [1], "m": [1]})], "Missing: ..n"),
    ],
)
def test_bad_results(spark, tmp_path, function, message):
    add(spark, tmp_path, 1, "id")
    with pytest.raises(StreamingQueryException, match=message):
        finish(writer(spark, tmp_path, function, []))


def test_bad_arguments(spark):
    groups = spark.readStream.format("rate").load().groupBy("value")
    with pytest.raises(IllegalArgumentException, match="append or update"):
        groups.applyInPandasWithState(counter(), "n long", "n long", "complete", "NoTimeout")
    with pytest.raises(AssertionError, match="timeoutConf"):
        groups.applyInPandasWithState(counter(), "n long", "n long", "append", "never")
    with pytest.raises(UnsupportedOperationException, match="needs a stream"):
        spark.range(1).groupBy("id").applyInPandasWithState(counter(), "n long", "n long", "append", "NoTimeout")


def test_arrays_and_maps_in_the_state_and_no_key(spark, tmp_path):
    """Spark 4.3 fails on each of these."""

    def function(key, frames, state):
        seen, sizes = state.getOption or ([], {})
        new = pd.concat(frames)["k"]
        state.update(([*seen, *new.to_numpy()], sizes | {str(len(sizes)): len(new)}))
        yield pd.DataFrame({"shown": [repr((key, state.get))]})

    rows = []
    for count in (1, 2):
        add(spark, tmp_path, count, "id")
        groups = spark.readStream.schema("k long").parquet(str(tmp_path / "in")).groupBy()
        frame = groups.applyInPandasWithState(
            function, "shown string", "a array<long>, m map<string,int>", "append", "NoTimeout"
        )
        collecting = frame.writeStream.foreachBatch(lambda batch, _: rows.extend(batch.collect()))
        finish(collecting.option("checkpointLocation", tmp_path / "checkpoint"))
    assert rows[-1].shown == "((), ([0, 0, 1], {'0': 1, '1': 2}))"
