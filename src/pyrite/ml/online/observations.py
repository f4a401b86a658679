"""What the leaves of a Hoeffding tree remember of their rows, and the splits that this suggests."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.ml.core.examples import Examples
from pyrite.ml.core.moments import ratios
from pyrite.ml.core.vector_arrays import nonzeros
from pyrite.ml.saving.values import storable
from pyrite.storage.formats.arrays import offsets_of

_LEAST_SIDE = 0.01
"""The share of a leaf's weight that each side of a split must have."""
_DEVIATIONS = np.linspace(-2, 2, 17)
"""The thresholds that are tried, in standard deviations from the leaf's mean."""


@storable("hoeffding observations")
class Observations(NamedTuple):
    """Each array has an item for each leaf and class. `arities` have each feature's number of categories, or 0."""

    weights: np.ndarray
    means: np.ndarray
    """Of each feature."""
    squares: np.ndarray
    """The sum of each feature's squared distances from its mean."""
    categories: np.ndarray
    """The weight of each category of each categorical feature."""

    @classmethod
    def blank(cls, leaves: int, classes: int, arities: np.ndarray) -> Observations:
        shapes = (), arities.shape, arities.shape, (arities.sum(),)
        return cls(*[np.zeros((leaves, classes, *shape)) for shape in shapes])

    @classmethod
    def of(cls, rows: Examples, leaf: np.ndarray, leaves: int, classes: int, arities: np.ndarray) -> Observations:
        """`leaf` has the number of each row's."""
        group, (row, feature, values) = leaf * classes + rows.y.astype(np.intp), nonzeros(rows.x)
        weights = np.bincount(group, rows.w, leaves * classes).reshape(leaves, classes, 1)

        def sums(places: np.ndarray, width: int, terms: np.ndarray) -> np.ndarray:
            return np.bincount(places, terms, weights.size * width).astype(np.float64).reshape(leaves, classes, width)

        cell, w = group[row] * len(arities) + feature, rows.w[row]
        means = ratios(sums(cell, len(arities), w * values), weights)
        of_zeros = np.maximum(weights - sums(cell, len(arities), w), 0)
        squares = sums(cell, len(arities), w * np.square(values - means.ravel()[cell])) + of_zeros * np.square(means)
        firsts, is_category = offsets_of(arities), arities[feature] > 0
        places = group[row[is_category]] * firsts[-1] + firsts[feature[is_category]] + values[is_category]
        categories = sums(places.astype(np.intp), firsts[-1], w[is_category])
        categories[..., firsts[:-1][arities > 0]] = of_zeros[..., arities > 0]
        return cls(weights[..., 0], means, squares, categories)

    def merge(self, other: Observations) -> Observations:
        weights, distances = self.weights + other.weights, other.means - self.means
        share = ratios(other.weights, weights)[..., None]
        squares = self.squares + other.squares + np.square(distances) * share * self.weights[..., None]
        return Observations(weights, self.means + distances * share, squares, self.categories + other.categories)

    def part(self, leaves: np.ndarray, features: np.ndarray | slice = slice(None)) -> Observations:
        """`features` must have all that are categorical."""
        weights, means, squares, categories = (array[leaves] for array in self)
        return Observations(weights, means[..., features], squares[..., features], categories)

    def best_splits(self, arities: np.ndarray, impurity: str) -> Splits:
        """A number is taken to be normal within each class. A category is split from all the others."""
        from scipy.special import ndtr

        weights = self.weights[..., None]
        total = weights.sum(axis=1)
        mean = (weights * self.means).sum(axis=1) / total
        spread = np.sqrt((self.squares + weights * np.square(self.means - mean[:, None])).sum(axis=1) / total)
        spread[spread <= 1e-12 * np.abs(mean)] = 0  # What a constant has is rounding.
        deviations = np.maximum(np.sqrt(ratios(self.squares, weights)), 1e-9 * spread[:, None])
        best = Splits(np.zeros(mean.shape), np.zeros(mean.shape), np.zeros(self.means.shape))
        for distance in sorted(_DEVIATIONS, key=abs):
            thresholds = mean + distance * spread
            left = weights * ndtr(ratios(thresholds[:, None] - self.means, deviations))
            gains = _gains(left, weights, impurity) * ((spread > 0) & (arities == 0))
            is_better = gains > best.gains
            best.gains[is_better], best.values[is_better] = gains[is_better], thresholds[is_better]
            np.copyto(best.left, left, where=is_better[:, None])
        gains, firsts, leaves = _gains(self.categories, weights, impurity), offsets_of(arities), np.arange(len(total))
        for feature in arities.nonzero()[0]:
            category = gains[:, firsts[feature] : firsts[feature + 1]].argmax(axis=1)
            best.gains[:, feature], best.values[:, feature] = gains[leaves, firsts[feature] + category], category
            best.left[:, :, feature] = self.categories[leaves, :, firsts[feature] + category]
        return best


class Splits(NamedTuple):
    """The best of each leaf, for each feature."""

    gains: np.ndarray
    values: np.ndarray
    """A threshold, or the category that goes left."""
    left: np.ndarray
    """By leaf, class and feature: the weight that goes left."""


def _gains(left: np.ndarray, weights: np.ndarray, impurity: str) -> np.ndarray:
    """The second axis is that of the classes."""
    share = left.sum(axis=1) / weights.sum(axis=1)
    after = share * _impurity(left, impurity) + (1 - share) * _impurity(np.maximum(weights - left, 0), impurity)
    return (_impurity(weights, impurity) - after) * (np.minimum(share, 1 - share) >= _LEAST_SIDE)


def _impurity(weights: np.ndarray, impurity: str) -> np.ndarray:
    parts = ratios(weights, weights.sum(axis=1, keepdims=True))
    if impurity == "gini":
        return 1 - np.square(parts).sum(axis=1)
    return -(parts * np.log2(np.maximum(parts, 1e-300))).sum(axis=1)
