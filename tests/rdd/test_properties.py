"""Random chains of RDD operations give what the same chains give on plain lists."""

import sys
from collections import Counter
from functools import reduce
from operator import add, itemgetter

import cloudpickle
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers can't import this module.

KEYS = st.one_of(st.integers(-3, 3), st.sampled_from(["a", "b", "", None, 2.5, (1, None), ("a", (2,)), b"a"]))
PAIRS = st.lists(st.tuples(KEYS, st.integers(-9, 9)), max_size=14)
WIDTHS = st.integers(1, 3)
quick = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def groups(pairs):
    return {key: [v for k, v in pairs if k == key] for key, _ in pairs}


def joined(left, right, pad_left, pad_right):
    left, right = groups(left), groups(right)
    return [(k, (v, w)) for k in left | right for v in left.get(k, pad_left) for w in right.get(k, pad_right)]


def flat(pair):
    key, (left, right) = pair
    return key, (left or 0) * 2 + (-1 if right is None else right)


def summed(pairs, _):
    return [(key, sum(values)) for key, values in groups(pairs).items()]


def join_case(method, pad_left, pad_right):
    return (
        lambda a, b, n: getattr(a, method)(b, n).map(flat),
        lambda a, b: list(map(flat, joined(a, b, pad_left, pad_right))),
    )


# Each takes pairs to pairs: on two RDDs and a number of partitions, and on two lists.
OPERATIONS = {
    "map": (lambda a, b, n: a.map(lambda p: (p[1] % 3, p[1])), lambda a, b: [(v % 3, v) for _, v in a]),
    "filter": (lambda a, b, n: a.filter(lambda p: p[1] % 2), lambda a, b: [p for p in a if p[1] % 2]),
    "flatMapValues": (
        lambda a, b, n: a.flatMapValues(lambda v: range(v % 3)),
        lambda a, b: [(k, w) for k, v in a for w in range(v % 3)],
    ),
    "glom": (lambda a, b, n: a.glom().flatMap(iter), lambda a, b: a),
    "cache": (lambda a, b, n: a.cache(), lambda a, b: a),
    "checkpoint": (lambda a, b, n: a.localCheckpoint() or a, lambda a, b: a),
    "repartition": (lambda a, b, n: a.repartition(n), lambda a, b: a),
    "coalesce": (lambda a, b, n: a.coalesce(n), lambda a, b: a),
    "partitionBy": (lambda a, b, n: a.partitionBy(n), lambda a, b: a),
    "sortBy": (lambda a, b, n: a.sortBy(repr, numPartitions=n), lambda a, b: a),
    "zip": (lambda a, b, n: a.keys().zip(a.values()), lambda a, b: a),
    "union": (lambda a, b, n: a + b, add),
    "distinct": (lambda a, b, n: a.distinct(n), lambda a, b: list(set(a))),
    "intersection": (lambda a, b, n: a.intersection(b), lambda a, b: list(set(a) & set(b))),
    "subtract": (lambda a, b, n: a.subtract(b, n), lambda a, b: [p for p in a if p not in b]),
    "subtractByKey": (lambda a, b, n: a.subtractByKey(b, n), lambda a, b: [p for p in a if p[0] not in dict(b)]),
    "reduceByKey": (lambda a, b, n: a.reduceByKey(add, n), summed),
    "foldByKey": (lambda a, b, n: a.foldByKey(0, lambda x, y: x + y, n), summed),
    "groupByKey": (lambda a, b, n: a.groupByKey(n).mapValues(sum), summed),
    "groupWith": (
        lambda a, b, n: a.groupWith(b, a).mapValues(lambda sides: sum(map(sum, sides))),
        lambda a, b: summed(a + b + a, None),
    ),
    "join": join_case("join", [], []),
    "leftOuterJoin": join_case("leftOuterJoin", [], [None]),
    "rightOuterJoin": join_case("rightOuterJoin", [None], []),
    "fullOuterJoin": join_case("fullOuterJoin", [None], [None]),
}


@settings(quick, max_examples=150)
@given(PAIRS, PAIRS, WIDTHS, st.booleans(), st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), WIDTHS), max_size=5))
def test_chains(sc, pairs, others, width, partitioned, chain):
    rdd, other = sc.parallelize(pairs, width), sc.parallelize(others)
    other = other.partitionBy(width) if partitioned else other
    for name, partitions in chain:
        on_rdds, on_lists = OPERATIONS[name]
        rdd, pairs = on_rdds(rdd, other, partitions), on_lists(pairs, others)
    assert Counter(rdd.collect()) == Counter(pairs)


@settings(quick, max_examples=40)
@given(st.lists(st.integers(-20, 20), max_size=60), st.integers(1, 7), st.integers(0, 9), st.booleans())
def test_order_and_actions(sc, numbers, width, some, ascending):
    rdd, indexed = sc.parallelize(numbers, width), [(n, position) for position, n in enumerate(numbers)]
    assert rdd.zipWithIndex().collect() == indexed
    by_size = rdd.zipWithIndex().sortByKey(ascending, some + 1, abs).collect()
    assert by_size == sorted(indexed, key=lambda pair: abs(pair[0]), reverse=not ascending)
    assert rdd.zipWithIndex().top(some, itemgetter(0)) == sorted(indexed, key=itemgetter(0), reverse=True)[:some]
    assert rdd.takeOrdered(some) == sorted(numbers)[:some]
    assert rdd.take(some) == numbers[:some]
    assert list(rdd.toLocalIterator(ascending)) == numbers
    assert (rdd.count(), rdd.sum(), rdd.isEmpty()) == (len(numbers), sum(numbers), not numbers)
    assert rdd.countByValue() == Counter(numbers)
    assert rdd.aggregate([], lambda items, n: [*items, n], add) == numbers
    assert rdd.treeAggregate(0, lambda total, n: total + n * n, add, some + 1) == sum(n * n for n in numbers)
    assert len(set(rdd.zipWithUniqueId().values().collect())) == len(numbers)
    if numbers:
        assert (rdd.min(), rdd.max(abs)) == (min(numbers), max(numbers, key=abs))
        assert rdd.map(str).reduce(add) == reduce(add, map(str, numbers))
        assert rdd.treeReduce(max) == max(numbers)
