"""Shuffles of many times the memory that a task has give what they give in memory."""

import json
import random
from collections import Counter, defaultdict
from operator import add, itemgetter

import pytest

from pyrite import SparkConf, SparkContext

COUNT = 60_000


def pair(n):
    """One key has half of the records."""
    return ("hot" if n % 2 else f"key{random.Random(n).randrange(COUNT // 3)}"), f"{n:0100}"


PAIRS = [pair(n) for n in range(COUNT)]


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    SparkContext.getOrCreate().stop()
    logs = tmp_path_factory.mktemp("logs")
    settings = {"spark.pyrite.memory": "4m", "spark.eventLog.enabled": True, "spark.eventLog.dir": logs}
    with SparkContext("local[2]", conf=SparkConf().setAll(settings.items())) as context:
        yield context, next(logs.iterdir())


@pytest.fixture
def pairs(tight):
    """The pairs as an RDD. The test must make a task spill."""
    context, log = tight
    start = log.stat().st_size
    yield context.parallelize(PAIRS, 3)
    events = map(json.loads, log.read_bytes()[start:].splitlines())
    assert any("spilled_bytes" in event.get("metrics", ()) for event in events)


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def test_reduce_by_key(pairs):
    result = pairs.reduceByKey(max, 2).collect()
    assert sorted(result) == sorted((key, max(values)) for key, values in grouped(PAIRS).items())


def test_states_that_grow_keep_their_order(pairs):
    result = pairs.aggregateByKey([], lambda values, value: values.append(value) or values, add, 2).collect()
    assert sorted(result) == sorted(grouped(PAIRS).items())


def test_distinct(pairs):
    values = pairs.values()
    assert sorted((values + values).distinct(2).collect()) == [value for _, value in PAIRS]


def test_group_by_key(pairs):
    groups = pairs.groupByKey(2)
    assert sorted((key, list(values)) for key, values in groups.collect()) == sorted(grouped(PAIRS).items())
    hot = groups.mapValues(lambda values: (len(values), min(values), max(values), isinstance(values.data, list)))
    assert hot.lookup("hot") == [(COUNT // 2, PAIRS[1][1], PAIRS[-1][1], False)]


def test_join(pairs):
    others = [("hot", 1), ("hot", 2), ("only", 3), *((f"key{n}", n) for n in range(0, COUNT, 2))]
    left, right = grouped(PAIRS), grouped(others)
    expected = [(k, (v, w)) for k in {*left, *right} for v in left.get(k, [None]) for w in right.get(k, [None])]
    assert Counter(pairs.fullOuterJoin(pairs.context.parallelize(others), 2).collect()) == Counter(expected)


@pytest.mark.parametrize("ascending", [True, False])
def test_sort_is_stable(pairs, ascending):
    assert pairs.sortByKey(ascending, 2).collect() == sorted(PAIRS, key=itemgetter(0), reverse=not ascending)


def test_a_sort_with_more_runs_than_one_merge_takes(pairs):
    wide = pairs.context.range(7000).map(lambda n: (n * 7919 % 1000, (n, bytes(10_000))))
    expected = sorted(range(7000), key=lambda n: n * 7919 % 1000)
    assert wide.sortByKey(numPartitions=1).map(lambda pair: pair[1][0]).collect() == expected


def test_keys_that_all_hash_alike(pairs):
    colliding = pairs.context.range(600).map(lambda n: (n % 300 * (2**61 - 1), bytes(5000)))
    assert colliding.groupByKey().mapValues(len).values().collect() == [2] * 300
    assert colliding.reduceByKey(add).mapValues(len).values().collect() == [10_000] * 300


def test_the_order_after_spilling_is_the_same_each_time(pairs):
    reduced = pairs.reduceByKey(max, 2)
    assert reduced.keys().zip(reduced.values()).collect() == reduced.collect()


def test_cartesian(pairs):
    assert pairs.context.parallelize("ab", 1).cartesian(pairs).keys().countByValue() == {"a": COUNT, "b": COUNT}
