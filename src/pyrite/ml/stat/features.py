"""Statistics of each feature of some training data, dense or sparse."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from pyrite.arrays import Blocks
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.vector_arrays import Matrix

R = TypeVar("R")

_GROUP_CELLS = 1 << 21
_SAMPLE_ROWS = 256


def extremes_of(x: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value of each column, without NaN unless there is nothing else."""
    if isinstance(x, np.ndarray):
        return np.fmin.reduce(x), np.fmax.reduce(x)
    least = np.where(np.bincount(x.indices, minlength=x.shape[1]) < x.shape[0], 0.0, np.nan)
    greatest = least.copy()
    np.fmin.at(least, x.indices, x.data)
    np.fmax.at(greatest, x.indices, x.data)
    return least, greatest


def extremes(data: Training) -> tuple[np.ndarray, np.ndarray]:
    return data.blocks.reduce(
        lambda block: extremes_of(block.x), lambda a, b: (np.fmin(a[0], b[0]), np.fmax(a[1], b[1]))
    )


class Tally(NamedTuple):
    """How often each feature has each value other than 0, in the order of the features and then of the values."""

    features: np.ndarray
    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, x: Matrix) -> Tally:
        if not isinstance(x, np.ndarray):
            return cls(x.indices, x.data, np.ones(len(x.data), int)).where(x.data != 0).summed()
        ordered = np.sort(np.ascontiguousarray(x.T))
        is_new = np.ones(ordered.shape, bool)
        is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        values = ordered.ravel()[firsts := np.flatnonzero(is_new)]
        return cls(firsts // len(x), values, np.diff(firsts, append=x.size)).where(values != 0).summed()

    def where(self, is_kept: np.ndarray) -> Tally:
        return Tally(*[part[is_kept] for part in self])

    def numbered(self) -> tuple[np.ndarray, np.ndarray]:
        """For entries in any order: one of each pair of a feature and a value, and the number of each entry's pair."""
        order = np.lexsort((self.values, self.features))
        features, values = self.features[order], self.values[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (features[1:] != features[:-1]) | ((values[1:] != values[:-1]) & ~np.isnan(values[:-1]))
        numbers = np.empty(len(order), int)
        numbers[order] = np.cumsum(is_new) - 1
        return order[is_new], numbers

    def summed(self) -> Tally:
        firsts, numbers = self.numbered()
        return Tally(self.features[firsts], self.values[firsts], np.bincount(numbers, self.counts))

    @staticmethod
    def chained(*tallies: Tally) -> Tally:
        return Tally(*map(np.concatenate, zip(*tallies, strict=True)))

    def first(self, count: int) -> Tally:
        """So many values of each feature."""
        return self.where(np.arange(len(self.features)) - np.searchsorted(self.features, self.features) < count)


def _some_values(block: Examples, limit: int) -> Tally:
    if not isinstance(x := block.x, np.ndarray):
        return Tally.of(x).first(limit)
    # The first rows show most continuous features to be so.
    sample = Tally.of(x[:_SAMPLE_ROWS]).first(limit)
    is_open = np.bincount(sample.features, minlength=x.shape[1]) < limit
    rest = Tally.of(x[:, is_open]).first(limit)
    rest = rest._replace(features=np.flatnonzero(is_open)[rest.features])
    return Tally.chained(sample.where(~is_open[sample.features]), rest)


def distinct_values(data: Training, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The values of the features that have at `most` so many, and the feature of each."""
    tally = data.blocks.reduce(_some_values, lambda a, b: Tally.chained(a, b).summed().first(most + 1), most + 1)
    (with_zeros,) = np.nonzero(np.bincount(tally.features, tally.counts, data.size) < data.count)
    features, values = np.append(tally.features, with_zeros), np.append(tally.values, np.zeros(len(with_zeros)))
    is_kept = np.bincount(features)[features] <= most
    return features[is_kept], values[is_kept]


def by_features(data: Training, function: Callable[[Matrix], R], fills: bool = False) -> Blocks[R]:
    """What `function` makes of all rows of each run of features. It is given a row for each feature.

    If it `fills` in the zeros, the runs are short enough for that.
    """
    cells = data.count * data.size if fills else data.blocks.sum(lambda block: block.x.size)
    count = max(min(data.size, -(-cells // _GROUP_CELLS)), 1)
    bounds = np.linspace(0, data.size, count + 1).astype(int)

    def split(block: Examples) -> Iterator[tuple[int, Matrix]]:
        columns = np.ascontiguousarray(block.x.T) if isinstance(block.x, np.ndarray) else block.x.T.tocsr()
        return ((n, columns[bounds[n] : bounds[n + 1]].copy()) for n in range(count))

    def join(_: int, pieces: list[Matrix]) -> R:
        if all(isinstance(piece, np.ndarray) for piece in pieces):
            return function(np.hstack(pieces))
        from scipy import sparse

        return function(sparse.hstack(list(map(sparse.csr_array, pieces)), format="csr"))

    return data.blocks.regroup(split, count, join)


def _quantiles(shares: np.ndarray, features: Matrix) -> np.ndarray:
    count, length = features.shape
    if isinstance(features, np.ndarray):
        owners, values = np.repeat(np.arange(count), length), np.sort(features).ravel()
    else:
        owners = np.repeat(np.arange(count), np.diff(features.indptr))
        values = features.data[np.lexsort((features.data, owners))]
    starts = np.searchsorted(owners, np.arange(count + 1))
    zeros = length - np.diff(starts)
    negatives, nans = (np.bincount(owners[each], minlength=count) for each in (values < 0, np.isnan(values)))
    ranks = np.maximum(np.ceil(shares[:, None] * (length - nans)).astype(int) - 1, 0)
    stored = np.append(values, 0).take(starts[:-1] + np.where(ranks < negatives, ranks, ranks - zeros), mode="clip")
    return np.where((negatives <= ranks) & (ranks < negatives + zeros), 0.0, stored)


def quantiles(data: Training, shares: Sequence[float]) -> np.ndarray:
    """For each share and feature, the least value that has that share at or below it. NaN is left out."""
    with by_features(data, partial(_quantiles, np.array(shares))) as groups:
        return np.hstack(groups.each(np.array))
