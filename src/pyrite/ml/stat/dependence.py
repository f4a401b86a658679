"""Tests of whether the label depends on each feature."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.moments import Moments
from pyrite.ml.core.vector_arrays import Matrix, bad_column
from pyrite.ml.stat.features import Tally

MOST_CATEGORIES = 10_000


class Results(NamedTuple):
    """One of each for each feature."""

    p_values: np.ndarray
    degrees_of_freedom: np.ndarray
    statistics: np.ndarray


def chi_square_p(statistics: Any, degrees: Any) -> np.ndarray:
    from scipy.special import chdtr

    return np.where(degrees > 0, 1 - chdtr(degrees, statistics), 1.0)


def _by_label(data: Training, summarise: Callable[[Matrix], Any], merge: Callable[[Any, Any], Any]) -> list[Any]:
    """A summary of the rows of each label."""
    name = str(data.columns.label)

    def check(count: int) -> None:
        if count > MOST_CATEGORIES:
            raise bad_column(name, f"has more than {MOST_CATEGORIES} distinct labels, and must be categorical")

    def of_block(block: Examples) -> dict[float, Any]:
        order = np.argsort(block.y, kind="stable")
        labels, starts = np.unique(block.y[order], return_index=True)
        check(len(labels))
        return {
            y: summarise(block.x[rows]) for y, rows in zip(labels.tolist(), np.split(order, starts[1:]), strict=True)
        }

    def merged(first: dict[float, Any], second: dict[float, Any]) -> dict[float, Any]:
        check(len(both := first | second))
        return both | {label: merge(first[label], second[label]) for label in first.keys() & second.keys()}

    return list(data.blocks.reduce(of_block, merged).values())


def chi_square(data: Training) -> Results:
    """Pearson's test of independence, for categorical features and labels."""
    name, size, count = data.columns.features, data.size, data.count

    def checked(tally: Tally) -> Tally:
        if (arities := np.bincount(tally.features)).max(initial=0) > MOST_CATEGORIES:
            raise bad_column(name, f"has more than {MOST_CATEGORIES} distinct values at position {arities.argmax()}")
        return tally

    def merge(first: tuple[int, Tally], second: tuple[int, Tally]) -> tuple[int, Tally]:
        return first[0] + second[0], checked(Tally.chained(first[1], second[1]).summed())

    lengths, tallies = zip(*_by_label(data, lambda x: (x.shape[0], checked(Tally.of(x))), merge), strict=True)
    cells, shares = Tally.chained(*tallies), np.array(lengths) / count
    firsts, rows = cells.numbered()
    checked(cells.where(firsts))
    # A table has a row for each value and a column for each label. The rows of zeros come after all others.
    zeros = np.array(
        [n - np.bincount(each.features, each.counts, size) for n, each in zip(lengths, tallies, strict=True)]
    )
    zero_columns, zero_rows = zeros.nonzero()
    columns = np.append(np.repeat(np.arange(len(tallies)), [len(each.counts) for each in tallies]), zero_columns)
    rows, observed = np.append(rows, zero_rows + len(firsts)), np.append(cells.counts, zeros[zero_columns, zero_rows])
    owners = np.append(cells.features[firsts], np.arange(size))
    totals = np.bincount(rows, observed, len(owners))
    expected = totals[rows] * shares[columns]
    # An empty cell adds what is expected of it.
    of_empty = np.maximum(totals - np.bincount(rows, expected, len(owners)), 0)
    sums = np.bincount(owners, np.bincount(rows, (observed - expected) ** 2 / expected, len(owners)) + of_empty)
    degrees = (np.bincount(owners[totals > 0]) - 1) * (len(tallies) - 1)
    statistics = np.where(degrees > 0, sums, 0.0)
    return Results(chi_square_p(statistics, degrees), degrees, statistics)


def _f_test(explained: np.ndarray, left: np.ndarray, groups: int, count: int) -> Results:
    from scipy.special import fdtr

    with np.errstate(all="ignore"):
        statistics = (explained / (groups - 1)) / (left / (count - groups))
    return Results(1 - fdtr(groups - 1, count - groups, statistics), np.full(len(left), count - 1), statistics)


def anova(data: Training) -> Results:
    """For continuous features and categorical labels."""
    classes = _by_label(data, lambda x: Moments.of(x, np.ones(x.shape[0])), Moments.merge)
    mean = reduce(Moments.merge, classes).mean
    between = np.sum([each.weight * (each.mean - mean) ** 2 for each in classes], axis=0)
    return _f_test(between, np.sum([each.deviations for each in classes], axis=0), len(classes), data.count)


def f_regression(data: Training) -> Results:
    """For continuous features and labels: whether a line explains more than the mean."""
    (mean,), (deviations,) = data.label_moments.mean, data.label_moments.deviations
    products = data.blocks.sum(lambda block: (block.y - mean) @ block.x)
    with np.errstate(all="ignore"):
        shares = np.where(data.moments.deviations > 0, products**2 / (data.moments.deviations * deviations), np.nan)
    return _f_test(shares, np.maximum(1 - shares, 0), 2, data.count)
