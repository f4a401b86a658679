import os
import shutil
from operator import add

import pytest

from pyrite.errors import SparkRuntimeException

DEPTH = 5000


@pytest.mark.parametrize(
    "step",
    [
        lambda rdd: rdd.map(lambda n: n + 1),
        lambda rdd: rdd.flatMap(lambda n: [n + 1]),
        lambda rdd: rdd.mapPartitions(lambda numbers: (n + 1 for n in numbers)),
        lambda rdd: rdd.map(lambda n: n + 1).coalesce(1),
    ],
)
def test_a_deep_lineage(sc, step):
    rdd = sc.range(3)
    for _ in range(DEPTH):
        rdd = step(rdd)
    assert rdd.collect() == [DEPTH, DEPTH + 1, DEPTH + 2]
    assert rdd.toDebugString()


def test_a_deep_lineage_of_shuffles_and_caches(sc):
    rdd = sc.parallelize([("k", 0)], 1)
    for _ in range(DEPTH // 5):
        rdd = rdd.map(lambda pair: (pair[0], pair[1] + 1)).reduceByKey(add).cache()
    assert rdd.collect() == [("k", DEPTH // 5)]


def test_a_union_that_was_built_in_a_loop(sc):
    rdd = sc.emptyRDD()
    for n in range(500):
        rdd += sc.range(n, n + 1, numSlices=1)
    assert rdd.collect() == list(range(500))


@pytest.mark.parametrize("is_local", [False, True])
def test_a_checkpoint_cuts_the_lineage(sc, tmp_path, is_local):
    sc.setCheckpointDir(tmp_path)
    computed = sc.accumulator(0)
    rdd = sc.range(10).keyBy(str).partitionBy(3).mapValues(lambda n: computed.add(1) or n)
    rdd.localCheckpoint() if is_local else rdd.checkpoint()
    assert not rdd.isCheckpointed() and rdd.getCheckpointFile() is None
    assert rdd.values().sum() == rdd.values().sum() == 45
    assert computed.value == 10
    assert (rdd.isCheckpointed(), rdd.isLocallyCheckpointed()) == (True, is_local)
    assert rdd.partitioner.numPartitions == 3
    assert b"\n" not in rdd.toDebugString()
    assert is_local or rdd.getCheckpointFile().startswith(sc.getCheckpointDir())


def test_a_lost_checkpoint_is_named(sc, tmp_path):
    sc.setCheckpointDir(tmp_path)
    rdd = sc.range(10)
    rdd.checkpoint()
    rdd.count()
    shutil.rmtree(tmp_path / os.listdir(tmp_path)[0])
    with pytest.raises(SparkRuntimeException, match=r"part-0000. is missing"):
        rdd.count()


def test_the_debug_string_shows_stages_steps_and_levels(sc):
    rdd = sc.range(4).keyBy(str).reduceByKey(add, 3).cache().setName("sums")
    first, _, stage, _ = rdd.toDebugString().decode().splitlines()
    assert first.startswith("(3) sums ") and first.endswith("[Memory Serialized 1x Replicated]")
    assert stage.startswith(" +-(2) ") and "key_by(str), combine" in stage
