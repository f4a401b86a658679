"""The cache and the shuffle files, within the budget and no longer than needed."""

import gc
import glob
import os
import random
from operator import add

import numpy as np
import pytest

from pyrite import StorageLevel
from pyrite.errors import UnsupportedOperationException

LEVELS = [name for name in vars(StorageLevel) if name.isupper() and name != "NONE"]


def counted(sc, kilobytes, partitions=4):
    """An RDD of about that size, and an accumulator of the partitions that were computed."""
    computed = sc.accumulator(0)

    def make(n):
        computed.add(1)
        return [random.Random(n * 9999 + i).randbytes(1000) for i in range(kilobytes // partitions)]

    return sc.range(partitions, numSlices=partitions).flatMap(make), computed


def files(sc, pattern="*"):
    scratch = sc._engine.scratch
    return {path for folder in (scratch.folder, scratch.memory_folder) for path in glob.glob(f"{folder}/{pattern}")}


def cache_size(sc):
    return sc.statusTracker().getExecutorInfos()[0].cacheSize


@pytest.mark.parametrize("name", LEVELS)
def test_each_level_computes_once(sc, name):
    rdd, computed = counted(sc, 8)
    level = getattr(StorageLevel, name)
    assert rdd.persist(level).collect() == rdd.collect()
    assert (computed.value, rdd.getStorageLevel()) == (4, level)
    rdd.unpersist().count()
    assert (computed.value, rdd.getStorageLevel()) == (8, StorageLevel.NONE)


def test_a_level_cannot_be_changed_in_place(sc):
    with pytest.raises(UnsupportedOperationException, match="unpersist"):
        sc.range(1).cache().cache().persist(StorageLevel.DISK_ONLY)


@pytest.mark.parametrize("make", [lambda: [0], lambda: np.zeros(1), lambda: bytearray(1)])
def test_a_task_that_mutates_a_record_does_not_change_the_cache(sc, make):
    def bump(record):
        record[1][0] += 1
        return record[1][0]

    cached = sc.range(50).map(lambda n: (n, make() if n == 33 else (0,))).cache()
    for _ in range(8):
        assert cached.filter(lambda record: record[0] == 33).map(bump).collect() == [1]


def test_cached_random_records_are_the_same_for_all_readers(sc):
    cached = sc.range(4).map(lambda _: random.random()).cache()
    assert len(set(cached.cartesian(cached).flatMap(iter).collect())) == 4


def test_what_is_evicted_is_computed_again_or_read_from_disk(start):
    sc = start(pyrite_memory="8m", memory_storageFraction=0.125)
    dropped, dropped_count = counted(sc, 800)
    spilled, spilled_count = counted(sc, 800)
    expected = dropped.cache().collect()
    assert spilled.persist(StorageLevel.MEMORY_AND_DISK).collect() == expected
    assert dropped.collect() == spilled.collect() == expected
    assert (dropped_count.value, spilled_count.value) == (7, 4)
    assert 800_000 < cache_size(sc) <= 1 << 20


@pytest.mark.parametrize(
    ("level", "kilobytes", "recomputed"),
    [("MEMORY_ONLY", 2800, 0), ("MEMORY_ONLY", 4000, 1), ("MEMORY_ONLY", 8000, 2), ("MEMORY_AND_DISK", 8000, 0)],
)
def test_blocks_that_are_larger_than_a_tasks_memory(start, level, kilobytes, recomputed):
    sc = start(pyrite_memory="4m", memory_storageFraction=0.75)
    rdd, computed = counted(sc, kilobytes, partitions=2)
    first = rdd.persist(getattr(StorageLevel, level)).collect()
    assert len(first) == kilobytes and rdd.collect() == first
    assert computed.value == 2 + recomputed
    assert cache_size(sc) <= 3 << 20


def test_the_sql_share_shrinks_as_the_rest_of_the_budget_is_used(start):
    sc = start(pyrite_memory="64m")
    assert sc._engine.sql_memory == 64 << 20
    rdd = counted(sc, 800)[0].cache()
    rdd.count()
    assert sc._engine.sql_memory == (32 << 20) - cache_size(sc)


def test_files_go_when_their_rdds_are_collected(start, eventually):
    sc = start()
    shared = sc.broadcast(3)
    kept = sc.range(100).map(lambda n, shared=shared: (n % shared.value, n)).reduceByKey(add).cache()
    checkpointed = kept.keys()
    checkpointed.localCheckpoint()
    del shared
    gc.collect()
    assert checkpointed.count() == 3
    assert all(files(sc, pattern) for pattern in ("*shuffle", "*block*", "broadcast*", "rdd*"))
    del kept
    eventually(lambda: gc.collect() is not None and files(sc) == files(sc, "rdd*"))
    assert checkpointed.count() == 3
    del checkpointed
    eventually(lambda: gc.collect() is not None and not files(sc))


def test_a_finished_shuffle_is_reused_until_it_is_cleaned(sc):
    shuffled = sc.range(10).map(lambda _: os.urandom(8)).repartition(3)
    first = shuffled.collect()
    assert shuffled.map(bytes).collect() == first
    shuffled.cleanShuffleDependencies(blocking=True)
    assert not set(shuffled.collect()) & set(first)
