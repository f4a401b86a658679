import math
import random
import statistics

import numpy as np
import pytest

from pyrite.statcounter import StatCounter


def test_stats(sc):
    numbers = [random.Random(n).gauss(1e6, 3) for n in range(500)]
    rdd = sc.parallelize(numbers, 7)
    stats = rdd.stats()
    assert (stats.count(), stats.min(), stats.max()) == (500, min(numbers), max(numbers))
    assert (rdd.mean(), stats.sum()) == pytest.approx((statistics.mean(numbers), sum(numbers)), rel=1e-12)
    assert (rdd.variance(), rdd.stdev()) == pytest.approx((statistics.pvariance(numbers), statistics.pstdev(numbers)))
    assert rdd.sampleVariance() == stats.asDict()["variance"] == pytest.approx(statistics.variance(numbers))
    assert rdd.sampleStdev() == pytest.approx(statistics.stdev(numbers))


def test_stats_of_nothing_of_nan_and_of_arrays(sc):
    assert repr(sc.parallelize([]).stats()) == "(count: 0, mean: 0.0, stdev: nan, max: -inf, min: inf)"
    assert math.isnan(StatCounter([1, math.nan, 2]).max())
    stats = sc.parallelize([np.array([1, 8]), np.array([3, 2]), np.array([2, 5])]).stats()
    assert [stats.mean().tolist(), stats.min().tolist(), stats.sampleStdev().tolist()] == [[2, 5], [1, 2], [1, 3]]


@pytest.mark.parametrize(
    ("values", "buckets", "expected"),
    [
        (range(60), 3, ([0.0, 59 / 3, 118 / 3, 59], [20, 20, 20])),
        (range(60), (0, 30, 50), ((0, 30, 50), [30, 21])),
        ([1.0, None, math.nan, 3], 2, ([1, 2, 3], [1, 1])),
        ([1, 1], 3, ([1, 1], [2])),
        ("acb", 1, (["a", "c"], [3])),
        ([], [0, 1], ([0, 1], [0])),
    ],
)
def test_histogram(sc, values, buckets, expected):
    assert sc.parallelize(values).histogram(buckets) == expected


@pytest.mark.parametrize(
    ("values", "buckets", "error"),
    [([1], bad, ValueError) for bad in (0, [1], [3, 2], [1, 1, 2], [0, None])]
    + [([], 2, ValueError), ([1, math.inf], 2, ValueError), ([1], 2.0, TypeError), ("ab", 2, TypeError)],
)
def test_histograms_that_make_no_sense(sc, values, buckets, error):
    with pytest.raises(error):
        sc.parallelize(values).histogram(buckets)


@pytest.mark.parametrize("distinct", [0, 1, 20, 1000, 40_000])
def test_count_approx_distinct(sc, distinct):
    records = sc.range(2 * distinct).map(lambda n: n // 2)
    assert records.countApproxDistinct(0.02) == pytest.approx(distinct, rel=0.06)


def test_approximate_actions_on_few_partitions_are_exact(sc):
    numbers = sc.range(60)
    mean = numbers.meanApprox(1)
    assert (numbers.countApprox(1), numbers.sumApprox(1), mean, mean.low, mean.high) == (60, 1770, 29.5, 29.5, 29.5)
