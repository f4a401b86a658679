"""Real workers are killed, and real files are lost."""

import ctypes
import glob
import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from operator import add

import pytest

from pyrite import StorageLevel, TaskContext
from pyrite.errors import PythonException, SparkRuntimeException


def test_a_traceback_shows_only_the_users_frames(sc):
    def invert(n):
        return 1 / n

    with pytest.raises(PythonException) as caught:
        sc.range(4).map(lambda n: invert(n)).map(lambda n: (n, n)).reduceByKey(add).collect()
    lines = str(caught.value).splitlines()
    assert [line.split()[-1] for line in lines if line.startswith("  File")] == ["<lambda>", "invert"]
    assert f'File "{__file__}"' in str(caught.value) and "    return 1 / n" in lines
    assert lines[-1] == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize(
    "die", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: ctypes.string_at(0), lambda: os._exit(3)]
)
def test_a_dead_worker_is_replaced_and_counts_once(sc, die):
    seen = sc.accumulator(0)

    def risky(n):
        seen.add(1)
        if n == 70 and TaskContext.get().attemptNumber() == 0:
            die()
        return n % 3, n

    sums = sc.range(100, numSlices=4).map(risky).cache().reduceByKey(add).collectAsMap()
    assert sums == {key: sum(range(key, 100, 3)) for key in range(3)}
    assert seen.value == 100


def test_a_task_that_always_kills_its_worker_ends_the_job(sc):
    with pytest.raises(SparkRuntimeException, match=r"died each of the 3 times .* partition 1 .* SIGKILL"):
        sc.range(2).foreach(lambda n: n and os.kill(os.getpid(), signal.SIGKILL))
    assert sc.range(5).sum() == 10


def test_a_dead_worker_costs_no_cached_block_or_shuffle_file(sc):
    computed = sc.accumulator(0)
    cached = sc.range(20).map(lambda n: computed.add(1) or n).cache()
    shuffled = sc.range(20).map(lambda _: random.random()).repartition(2)
    before = shuffled.collect(), cached.collect()
    for pid in set(sc.range(2).barrier().mapPartitions(lambda _: [os.getpid()]).collect()):
        os.kill(pid, signal.SIGKILL)
    assert (shuffled.collect(), cached.collect()) == before
    assert computed.value == 20


def unordered(records):
    records = list(records)
    random.SystemRandom().shuffle(records)
    return records


def lose_shuffle_files(folder, count):
    for path in unordered(glob.glob(f"{folder}/*-shuffle"))[:count]:
        with suppress(FileNotFoundError):
            os.remove(path)


@pytest.mark.parametrize("cached", [False, True])
def test_no_row_is_lost_when_a_worker_and_the_files_of_a_repartition_are(start, tmp_path, cached):
    sc = start("local[1]")
    folder, marker = sc._engine.scratch.folder, tmp_path / "done"

    def sabotage(number, records):
        if number == 2 and not marker.exists():
            marker.touch()
            lose_shuffle_files(folder, 4)
            os.kill(os.getpid(), signal.SIGKILL)
        return records

    rows = sc.accumulator(0)
    dealt = sc.range(1000, numSlices=3).mapPartitions(unordered).repartition(5)
    result = (dealt.cache() if cached else dealt).mapPartitionsWithIndex(sabotage).repartition(3)
    result.map(lambda n: rows.add(1) or n).saveAsTextFile(tmp_path / "out")
    assert sorted(sc.textFile(tmp_path / "out").map(int).collect()) == list(range(1000))
    assert rows.value == 1000


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYRITE_KILL_RUNS", "3"))))
def test_workers_killed_at_random_points(sc, seed):
    folder = sc._engine.scratch.folder

    def hazard(stage):
        def run(number, records):
            dice = random.Random(f"{seed} {stage} {number}")
            fatal = dice.randrange(1500) if TaskContext.get().attemptNumber() == 0 else None
            for position, record in enumerate(records):
                if position == fatal:
                    lose_shuffle_files(folder, dice.randint(0, 1))
                    os.kill(os.getpid(), signal.SIGKILL)
                yield record

        return run

    dealt = sc.range(2000, numSlices=4).mapPartitions(unordered).mapPartitionsWithIndex(hazard(0)).repartition(4)
    pairs = dealt.mapPartitionsWithIndex(hazard(1)).map(lambda n: (n % 500, n)).groupByKey(4)
    result = pairs.flatMap(lambda group: group[1]).mapPartitionsWithIndex(hazard(2))
    assert Counter(result.collect()) == Counter(range(2000))


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"\xff" * 8 + data[8:], lambda data: b""])
def test_damaged_files_are_computed_again(sc, damage):
    shuffled = sc.range(1000).repartition(3)
    cached = shuffled.map(str).persist(StorageLevel.DISK_ONLY)
    expected = cached.collect()
    for path in glob.glob(f"{sc._engine.scratch.folder}/task*"):
        with open(path, "r+b") as file:
            data = damage(file.read())
            file.seek(0)
            file.truncate(file.write(data))
    assert cached.collect() == expected


def test_an_iterator_refuses_to_mix_two_versions_of_a_shuffle(sc):
    records = sc.range(1000).mapPartitions(unordered).repartition(4).toLocalIterator()
    next(records)
    lose_shuffle_files(sc._engine.scratch.folder, None)
    with pytest.raises(SparkRuntimeException, match="came out differently"):
        list(records)


def test_a_failed_task_is_retried_as_often_as_the_master_says(start):
    sc = start("local[2,3]")
    total = sc.accumulator(0)

    def flaky(failures):
        return lambda n: total.add(n) or 1 / (TaskContext.get().attemptNumber() >= failures)

    sc.range(4, numSlices=4).foreach(flaky(2))
    assert total.value == 6
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(4).foreach(flaky(3))


def test_a_speculated_task_is_counted_and_committed_once(start, tmp_path):
    sc = start(speculation=True, speculation_quantile=0.5, speculation_multiplier=1.5)
    total = sc.accumulator(0)

    def straggle(n):
        total.add(1)
        if n == 7 and TaskContext.get().attemptNumber() == 0:
            time.sleep(600)
        return n

    sc.range(8, numSlices=4).map(straggle).saveAsTextFile(tmp_path / "out")
    assert sc.textFile(tmp_path / "out").map(int).collect() == list(range(8))
    assert total.value == 8
    assert os.listdir(tmp_path) == ["out"]


def test_a_bare_except_does_not_hide_a_lost_input(sc):
    def careless(records):
        try:
            yield from records
        except:  # noqa: E722
            return

    shuffled = sc.range(100).repartition(2)
    shuffled.count()
    lose_shuffle_files(sc._engine.scratch.folder, None)
    assert shuffled.mapPartitions(careless).sum() == 4950


def test_the_process_that_starts_workers_is_replaced_too(start):
    def kill_family(n):
        if n and not TaskContext.get().attemptNumber():
            os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    assert start().range(2).map(kill_family).collect() == [0, 1]
