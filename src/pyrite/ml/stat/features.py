"""Statistics of each feature of some training data, dense or sparse."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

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


def _distinct(features: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((values, features))
    features, values = features[order], values[order] + 0.0
    is_new = np.ones(len(values), bool)
    is_new[1:] = (features[1:] != features[:-1]) | ((values[1:] != values[:-1]) & ~np.isnan(values[:-1]))
    return features[is_new], values[is_new]


def _at_most(limit: int, features: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first `limit` distinct values of each feature."""
    features, values = _distinct(features, values)
    is_kept = np.arange(len(features)) - np.searchsorted(features, features) < limit
    return features[is_kept], values[is_kept]


def _some_values(block: Examples, limit: int) -> tuple[np.ndarray, np.ndarray]:
    x = block.x
    if not isinstance(x, np.ndarray):
        (with_zeros,) = np.nonzero(np.bincount(x.indices, minlength=x.shape[1]) < x.shape[0])
        return _at_most(limit, np.append(x.indices, with_zeros), np.append(x.data, np.zeros(len(with_zeros))))
    first = _at_most(limit, *_changes(x[:_SAMPLE_ROWS]))
    # The first rows show most continuous features to be so.
    (undecided,) = np.nonzero(np.bincount(first[0], minlength=x.shape[1]) < limit)
    positions, values = _changes(x[:, undecided])
    return _at_most(limit, np.append(first[0], undecided[positions]), np.append(first[1], values))


def _changes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's values with few repeats, and their columns."""
    ordered = np.sort(np.ascontiguousarray(x.T))
    is_new = np.ones(ordered.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return is_new.nonzero()[0], ordered[is_new]


def distinct_values(data: Training, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The values of the features that have at `most` so many, in order, and the feature of each."""

    def merge(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
        return _at_most(most + 1, *map(np.append, first, second))

    features, values = data.blocks.reduce(_some_values, merge, most + 1)
    is_kept = np.bincount(features)[features] <= most
    return features[is_kept], values[is_kept]


def by_features(data: Training, function: Callable[[Matrix], R]) -> Blocks[R]:
    """What `function` makes of all rows of each run of features. It is given a row for each feature."""
    cells = data.blocks.sum(lambda block: block.x.size)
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
