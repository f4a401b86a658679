"""Jobs from several threads, their cancellation, and what can be seen of them."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from operator import add
from pathlib import Path

import pyarrow as pa
import pytest

from pyrite import BarrierTaskContext, InheritableThread, TaskContext
from pyrite.engine.cancellation import on_cancel
from pyrite.engine.dataset import Dataset, Narrow
from pyrite.errors import IllegalArgumentException, PythonException, SparkRuntimeException


class Calls:
    def __init__(self, function):
        self.compute = function


def test_threads_share_a_shuffle_and_an_accumulator(sc):
    mapped = sc.accumulator(0)
    sums = sc.range(1000, numSlices=8).map(lambda n: mapped.add(1) or (n % 10, n)).reduceByKey(add)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda k: sums.values().map(lambda total: total * k).sum(), range(16)))
    assert results == [499500 * k for k in range(16)]
    assert mapped.value == 1000


@pytest.mark.parametrize(
    "cancel", [lambda sc: sc.cancelJobGroup("g"), lambda sc: sc.cancelJobsWithTag("t"), lambda sc: sc.cancelAllJobs()]
)
def test_cancellation(sc, eventually, cancel):
    def job():
        sc.setJobGroup("g", "sleeps")
        sc.addJobTag("t")
        sc.range(3, numSlices=3).foreach(lambda n: time.sleep(600 * n))

    tracker = sc.statusTracker()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job)
        (id,) = eventually(tracker.getActiveJobsIds)
        (stage,) = eventually(tracker.getActiveStageIds)
        eventually(lambda: tracker.getStageInfo(stage)[3:] == (3, 2, 1, 0))
        assert tracker.getJobInfo(id) == (id, [stage], "RUNNING")
        sc.cancelJobGroup("other")
        cancel(sc)
        with pytest.raises(SparkRuntimeException, match=f"Job {id} was cancelled"):
            future.result()
    assert tracker.getJobInfo(id).status == "FAILED"
    assert tracker.getJobIdsForGroup("g")[0] == id
    assert sc.getLocalProperty("spark.jobGroup.id") is None
    assert sc.range(4).sum() == 6


def test_a_job_can_be_cancelled_as_soon_as_it_shows(sc, eventually):
    def lose_the_core(frame, event, function):
        if event == "c_return" and function is os.write:  # The thread has just woken the scheduler.
            time.sleep(0.3)

    def job():
        sys.setprofile(lose_the_core)
        sc.range(1, numSlices=1).foreach(lambda _: time.sleep(20))

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job)
        eventually(sc.statusTracker().getActiveJobsIds)
        sc.cancelAllJobs()
        with pytest.raises(SparkRuntimeException, match="was cancelled"):
            future.result()


def test_a_task_that_ignores_its_cancellation_is_killed(start, tmp_path, eventually):
    sc = start("local[1]")

    def stubborn(_):
        import signal

        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        (tmp_path / "started").touch()
        time.sleep(600)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(sc.range(1).foreach, stubborn)
        eventually((tmp_path / "started").exists)
        sc.cancelAllJobs()
        assert isinstance(future.exception(), SparkRuntimeException)
    assert sc.range(4).sum() == 6


def test_stopping_the_context_ends_its_jobs(start, eventually):
    sc = start()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(sc.range(2).foreach, lambda _: time.sleep(600))
        eventually(sc.statusTracker().getActiveStageIds)
        sc.stop()
        assert "stopped" in str(future.exception())
    with pytest.raises(SparkRuntimeException, match="stopped"):
        sc.range(1).count()


def test_a_fair_pool_does_not_wait_for_an_earlier_job(start, tmp_path, eventually):
    (tmp_path / "pools.xml").write_text("<allocations><pool name='quick'><minShare>1</minShare></pool></allocations>")
    sc = start(scheduler_mode="FAIR", scheduler_allocation_file=tmp_path / "pools.xml")
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(sc.range(10_000, numSlices=10_000).foreach, lambda _: time.sleep(0.05))
        eventually(sc.statusTracker().getActiveStageIds)
        sc.setLocalProperty("spark.scheduler.pool", "quick")
        assert sc.range(4).sum() == 6
        assert not long.done()
        sc.cancelAllJobs()


def test_properties_reach_tasks_and_inheritable_threads(sc):
    seen = []

    def job():
        seen.append(sc.range(1).map(lambda _: TaskContext.get().getLocalProperty("colour")).first())

    sc.setLocalProperty("colour", "red")
    for thread in (InheritableThread(job), threading.Thread(target=job)):
        thread.start()
        thread.join()
    sc.setLocalProperty("colour", None)
    job()
    assert seen == ["red", None, None]
    assert TaskContext.get() is None


def test_barrier_tasks_exchange_messages_and_restart_together(start):
    sc = start("local[3,2]")

    def exchange(records):
        context = BarrierTaskContext.get()
        if (context.partitionId(), context.attemptNumber()) == (1, 0):
            raise ValueError
        context.barrier()
        yield context.allGather(str(sum(records))), context.attemptNumber(), len(context.getTaskInfos())

    assert sc.range(6).barrier().mapPartitions(exchange).collect() == [(["1", "5", "9"], 1, 3)] * 3


def test_barrier_stages_that_cannot_work_say_why(sc):
    def uneven(number, _):
        return BarrierTaskContext.get().allGather() if number else []

    gathered = sc.range(2).barrier().mapPartitions(lambda _: BarrierTaskContext.get().allGather("x"))
    assert gathered.first() == "x"
    with pytest.raises(SparkRuntimeException, match="only 2 cores"):
        sc.range(3, numSlices=3).barrier().mapPartitions(iter).count()
    with pytest.raises(SparkRuntimeException, match="equally often"):
        sc.range(2).barrier().mapPartitionsWithIndex(uneven).count()
    with pytest.raises(SparkRuntimeException, match="coalesce"):
        gathered.coalesce(1).count()
    with pytest.raises(PythonException, match="NOT_IN_BARRIER_STAGE"):
        sc.range(2).foreach(lambda _: BarrierTaskContext.get())


def test_a_task_on_the_driver_is_not_pickled_or_retried(start):
    engine = start("local[2,4]")._engine
    lock, error, calls = threading.Lock(), KeyError("mine"), []

    def fail(_):
        calls.append(threading.current_thread())
        raise error

    assert engine.run(Dataset(Calls(lambda _: iter([lock])), 2, on_driver=True)) == [[lock], [lock]]
    with pytest.raises(KeyError) as caught:
        engine.run(Dataset(Calls(fail), 1, on_driver=True))
    assert caught.value is error and calls == [threading.current_thread()]


def test_a_task_on_the_driver_hears_of_its_cancellation(sc):
    def wait(_):
        interrupted = threading.Event()
        with on_cancel(interrupted.set):
            sc.cancelAllJobs()
            assert interrupted.wait(30)
        raise InterruptedError

    with pytest.raises(SparkRuntimeException, match="cancelled"):
        sc._engine.run(Dataset(Calls(wait), 3, on_driver=True))


def test_arrow_batches_pass_through_a_shuffle_in_order(sc):
    def route(partition):
        return ((n % 2, pa.record_batch({"n": [partition.number * 10 + n]})) for n in range(4))

    shuffle = sc._engine.shuffle(Dataset(Calls(route), 2, columnar=True, on_driver=True), 2)
    for on_driver in (True, False):
        reader = Calls(lambda partition: partition.inputs[0]())
        results = sc._engine.run(Dataset(reader, 2, [shuffle], columnar=True, on_driver=on_driver))
        assert [[batch["n"][0].as_py() for batch in each] for each in results] == [[0, 2, 10, 12], [1, 3, 11, 13]]


@pytest.mark.parametrize("kept_bytes", [None, -16, 100, 0])
def test_cached_arrow_batches_are_mapped_and_computed_again_if_cut_short(sc, kept_bytes):
    def describe(partition):
        buffers = [(batch["n"].to_pylist(), batch["n"].buffers()[1]) for batch in partition.inputs[0]()]
        return [(values, data.address % 8, data.is_mutable) for values, data in buffers]

    cached = Dataset(Calls(lambda _: (pa.record_batch({"n": range(size)}) for size in (1, 3))), 1, columnar=True)
    sc._engine.cache(cached)
    reader = Dataset(Calls(describe), 1, [Narrow(cached)])
    first = sc._engine.run(reader)
    if kept_bytes is not None:
        (path,) = Path(sc._engine.scratch.memory_folder).glob(f"*block{cached.id}-0")
        path.write_bytes(path.read_bytes()[:kept_bytes])
    assert sc._engine.run(reader) == first == [[([0], 0, False), ([0, 1, 2], 0, False)]]


def test_the_event_log(start, tmp_path):
    sc = start(eventLog_enabled=True, eventLog_dir=tmp_path, my_password="hunter2")
    sc.range(100).map(lambda n: (n % 2, n)).reduceByKey(add, 1).collect()
    with pytest.raises(PythonException):
        sc.range(1, numSlices=1).map(lambda n: 1 / n).count()
    sc.stop()
    text = next(tmp_path.iterdir()).read_text()
    first, *events, last = map(json.loads, text.splitlines())
    assert (first["event"], first["version"], last["event"]) == ("application started", 1, "application ended")
    assert [event["succeeded"] for event in events if event["event"] == "job ended"] == [True, False]
    assert [event["tasks"] for event in events if event["event"] == "stage started"] == [1, 2, 1]
    tasks = [event for event in events if event["event"] == "task ended"]
    assert [task["outcome"] for task in tasks] == ["succeeded"] * 3 + ["failed"]
    assert 0 < tasks[2]["metrics"]["shuffle_read_bytes"] < 2 * tasks[0]["metrics"]["shuffle_written_bytes"]
    assert "hunter2" not in text


@pytest.mark.parametrize(
    "setting", ["pyrite_memory", "scheduler_mode", "locality_wait", "memory_storageFraction", "speculation"]
)
def test_a_bad_setting_is_named(start, setting):
    with pytest.raises(IllegalArgumentException, match=setting.replace("_", ".")):
        start(**{setting: "lots"})
