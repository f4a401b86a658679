import runpy
from pathlib import Path

import numpy as np
import pytest

from pyrite.errors import IllegalArgumentException
from pyrite.ml.stochastic import StochasticAlgorithm

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("parallelism", [1, 3])
def test_weighted_sums_are_those_of_one_sequence(spark, parallelism):
    def add(number, weight, shared):
        shared.total += weight * number
        shared.counts[number % 3] += weight

    numbers = spark.sparkContext.parallelize(range(101), 4)
    start = {"total": 0, "counts": [0, 0, 0], "untouched": 0.1}
    with StochasticAlgorithm(numbers, add, start, parallelism=parallelism) as sums:
        shared = sums.run(2).shared
    assert (shared.total, shared.untouched) == (pytest.approx(2 * 5050), 0.1)
    assert shared.counts == pytest.approx([68, 68, 66])


def test_local_variables_stay_with_their_rows(spark):
    def visit(row, weight, shared, local):
        local.sum += row.id

    rows = spark.range(10, numPartitions=4)
    with StochasticAlgorithm(rows, visit, {}, local=lambda row: {"sum": 100}, parallelism=2) as visits:
        early = visits.run().locals()
        late = visits.run(2).locals()
    assert {row.id: local.sum for row, local in early.collect()} == {n: 100 + n for n in range(10)}
    assert {row.id: local.sum for row, local in late.collect()} == {n: 100 + 3 * n for n in range(10)}


def test_sorted_data_is_mixed_by_the_seed(spark):
    def follow(number, weight, shared):
        shared.mean += 0.01 * weight * (number - shared.mean)

    numbers = spark.sparkContext.parallelize(range(2000), 4)
    first, again, other = (StochasticAlgorithm(numbers, follow, {"mean": 0}, seed=n).run().shared for n in (1, 1, 2))
    assert first == again != other
    assert first.mean == pytest.approx(1000, abs=150)


@pytest.mark.parametrize(("step", "expected"), [(0.001, 2), (0.9, 1)])
def test_the_parallelism_that_lowers_the_loss_most_is_chosen(spark, step, expected):
    def descend(target, weight, shared):
        shared.x += step * weight * (target - shared.x)

    ones = spark.sparkContext.parallelize([1.0] * 20, 2)
    descent = StochasticAlgorithm(ones, descend, {"x": 0}, loss=lambda target, shared: (target - shared.x) ** 2)
    assert descent.run().parallelism == expected


def test_mistakes_are_named_and_change_nothing(spark):
    numbers = spark.sparkContext.parallelize(range(4), 2)
    with pytest.raises(TypeError, match="`names` must be a number"):
        StochasticAlgorithm(numbers, print, {"names": {"a": 1}})
    with pytest.raises(IllegalArgumentException, match="no elements"):
        StochasticAlgorithm(numbers.filter(lambda _: False), print, {})
    with pytest.raises(IllegalArgumentException, match="`y`"):
        StochasticAlgorithm(numbers, lambda _, weight, shared: setattr(shared, "y", 1), {"x": 0}).run()
    diverging = StochasticAlgorithm(numbers, lambda _, weight, shared: setattr(shared, "x", np.inf), {"x": 5})
    with pytest.raises(ArithmeticError, match="`x` has become"):
        diverging.run()
    assert diverging.shared.x == 5


@pytest.mark.parametrize(
    ("name", "expected"),
    [("gradient", "Loss: 0.45"), ("factorization", "Error after: 0.1")],
)
def test_an_example(spark, capsys, name, expected):
    runpy.run_path(str(EXAMPLES / f"stochastic_{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out
