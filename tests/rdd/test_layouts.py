"""Partitions and seeded samples hold what they hold on PySpark 4.3, where the expected values are from."""

from fractions import Fraction
from operator import add

import pytest


def layout(rdd):
    return rdd.glom().collect()


def test_parallelize_repartition_and_coalesce(sc):
    assert layout(sc.range(3, 20, 4, 3)) == [[3], [7, 11], [15, 19]]
    assert layout(sc.parallelize(list(range(7)), 4).repartition(2)) == [[3, 4, 5, 6], [0, 1, 2]]
    tens = [part[::10] for part in layout(sc.range(60, numSlices=3).repartition(7))]
    assert tens == [[30], [], [40], [0, 50], [10], [], [20]]
    assert layout(sc.range(7, numSlices=7).coalesce(4)) == [[0], [1, 2], [3, 4], [5, 6]]
    assert sc.range(7, numSlices=3).coalesce(5).getNumPartitions() == 3
    assert layout(sc.emptyRDD()) == []


def test_cartesian(sc):
    product = sc.parallelize("123", 2).cartesian(sc.parallelize("abc", 2)).map("".join)
    assert layout(product) == [["1a"], ["1b", "1c"], ["2a", "3a"], ["2b", "2c", "3b", "3c"]]


def test_keys(sc):
    left = sc.parallelize([("a", 1), ("b", 2), ("a", 3), ("d", 0)], 2)
    right = sc.parallelize([("a", 5), ("c", 6), ("a", 7), ("b", None)], 3)
    matches = [("a", (1, 5)), ("a", (1, 7)), ("a", (3, 5)), ("a", (3, 7))]
    assert layout(left.join(right)) == [[], [], [("b", (2, None))], [], matches]
    assert layout(left.fullOuterJoin(right, 2)) == [[("b", (2, None)), ("d", (0, None)), ("c", (None, 6))], matches]
    assert layout(left.subtract(right)) == [[("d", 0)], [("a", 3)], [("b", 2)], [], [("a", 1)]]
    assert layout(left.keys().distinct()) == [["b", "d"], ["a"]]
    assert layout((left.partitionBy(2) + right.partitionBy(2)).keys()) == [list("bdcb"), list("aaaa")]
    assert left.reduceByKey(add, 7).lookup("a") == [4]


def test_ranges_of_a_sort(sc):
    pairs = sc.parallelize([(n * 7 % 20, n) for n in range(20)], 3)
    assert [part[0][0] for part in layout(pairs.sortByKey())] == [0, 7, 14]
    assert [part[0][0] for part in layout(pairs.sortByKey(False, 4))] == [19, 15, 10, 5]
    many = sc.parallelize([(n * 7919 % 5003, n) for n in range(5000)], 3)
    assert list(map(len, layout(many.sortByKey()))) == [1730, 1472, 1798]


def test_seeded_samples(sc):
    numbers = sc.range(60, numSlices=3)
    assert layout(numbers.sample(False, 0.2, 7))[:2] == [[0, 4, 9, 11, 14], [26, 34, 38, 39]]
    assert layout(numbers.sample(True, 0.3, 7))[2] == [40, 46, 47, 51, 52, 52, 56, 58, 59]
    assert numbers.takeSample(False, 5, 3) == [5, 39, 17, 30, 46]
    assert numbers.takeSample(True, 5, 3) == [11, 16, 24, 6, 19]
    by_key = numbers.keyBy(lambda n: n % 2).sampleByKey(False, {0: 0.2, 1: 0.5}, 7)
    assert layout(by_key.values())[0] == [0, 1, 4, 9, 11, 14, 15]
    small, large = numbers.randomSplit([1, 2], 5)
    assert layout(small)[0] == [2, 3, 6, 10, 13, 15, 18, 19]
    assert sorted((small + large).collect()) == list(range(60))


def test_a_sample_without_a_seed_is_the_same_each_time_that_it_is_computed(sc):
    sample = sc.range(1000).sample(False, 0.5)
    assert sample.collect() == sample.collect()


def test_co_partitioned_rdds_are_joined_without_a_shuffle(sc):
    left = sc.range(10).keyBy(str).partitionBy(3)
    right = sc.range(5).keyBy(str).reduceByKey(add, 3).mapValues(float)
    left.count(), right.count()
    assert left.join(right).count() == 5
    tracker = sc.statusTracker()
    assert len(tracker.getJobInfo(tracker.getJobIdsForGroup()[0]).stageIds) == 1
    assert left.join(right).toDebugString().count(b"+-") == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda rdd: rdd.repartition(0),
        lambda rdd: rdd.keyBy(str).partitionBy(-1),
        lambda rdd: rdd.sample(False, -0.1),
        lambda rdd: rdd.randomSplit([0, 0]),
        lambda rdd: rdd.takeSample(True, -1),
        lambda rdd: rdd.treeReduce(add, 0),
        lambda rdd: rdd.zip(rdd.repartition(3)),
        lambda rdd: rdd.zip(rdd.filter(bool)).count(),
        lambda rdd: rdd.filter(callable).max(),
        lambda rdd: rdd.filter(callable).first(),
        lambda rdd: rdd.filter(callable).reduce(add),
    ],
)
def test_bad_arguments(sc, call):
    with pytest.raises(ValueError):
        call(sc.range(4))


@pytest.mark.parametrize("key", [frozenset([None]), int, (Fraction, None), Ellipsis])
def test_all_workers_agree_on_keys_whose_hash_is_an_address(sc, key):
    on_each_worker = sc.range(2).barrier().mapPartitions(lambda _: [(key, 1)])
    assert on_each_worker.reduceByKey(add, 97).collect() == [(key, 2)]
