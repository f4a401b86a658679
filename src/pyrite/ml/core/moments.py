"""The weighted sums, means and variances of the columns of a matrix, in a form that blocks can merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.ml.core.vector_arrays import Matrix, dense

_FEW_LABELS = 48


class Moments(NamedTuple):
    """A column whose values are all the same has exactly that mean, and no variance at all."""

    weight: float
    squared_weight: float
    mean: np.ndarray
    deviations: np.ndarray
    """The weighted sum of the squared distances from the mean."""

    @classmethod
    def of(cls, matrix: Matrix, weights: np.ndarray) -> Moments:
        if not weights.all():
            matrix, weights = matrix[weights > 0], weights[weights > 0]
        if not (total := float(weights.sum())):
            return cls(0.0, 0.0, np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1]))
        origin = dense(matrix[:1])[0]
        sums, squares = _about(origin, matrix, weights)
        return cls(total, float(weights @ weights), origin + sums / total, np.maximum(squares - sums**2 / total, 0))

    def merge(self, other: Moments) -> Moments:
        if not (self.weight and other.weight):
            return self if self.weight else other
        total, gap = self.weight + other.weight, other.mean - self.mean
        deviations = self.deviations + other.deviations + gap**2 * (self.weight * other.weight / total)
        mean = self.mean + gap * (other.weight / total)
        return Moments(total, self.squared_weight + other.squared_weight, mean, deviations)

    @property
    def variance(self) -> np.ndarray:
        """Of a sample: without weights, the divisor is one less than the rows."""
        divisor = self.weight and self.weight - self.squared_weight / self.weight
        return self.deviations / divisor if divisor > 0 else np.zeros_like(self.mean)

    @property
    def std(self) -> np.ndarray:
        return np.sqrt(self.variance)


def _about(origin: np.ndarray, matrix: Matrix, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sums of the distances from `origin`, and of their squares."""
    if isinstance(matrix, np.ndarray):
        shifted = matrix - origin
        return weights @ shifted, weights @ np.square(shifted, out=shifted)
    columns, size = matrix.indices, len(origin)
    each, shifted = np.repeat(weights, np.diff(matrix.indptr)), matrix.data - origin[columns]
    has_zeros = np.bincount(columns, minlength=size) < len(weights)
    of_zeros = (weights.sum() - np.bincount(columns, each, size)) * has_zeros
    sums = np.bincount(columns, each * shifted, size) - of_zeros * origin
    return sums, np.bincount(columns, each * shifted**2, size) + of_zeros * origin**2


class Scatter(NamedTuple):
    """Like `Moments`, with the products of each pair of columns."""

    weight: float
    mean: np.ndarray
    products: np.ndarray
    """The weighted sums of the products of the distances from the mean."""

    @classmethod
    def of(cls, matrix: Matrix, weights: np.ndarray) -> Scatter:
        if not weights.all():
            matrix, weights = matrix[weights > 0], weights[weights > 0]
        if not (total := float(weights.sum())):
            return cls(0.0, np.zeros(matrix.shape[1]), np.zeros((matrix.shape[1],) * 2))
        if not isinstance(matrix, np.ndarray):
            moments = Moments.of(matrix, weights)
            products = (matrix.T @ (matrix * weights[:, None])).toarray() - total * np.outer(moments.mean, moments.mean)
            varies = moments.deviations > 0
            return cls(total, moments.mean, products * np.outer(varies, varies))
        shifted = matrix - matrix[0]
        gap = weights @ shifted / total
        shifted -= gap
        if (weights != 1).any():
            shifted *= np.sqrt(weights)[:, None]
        return cls(total, matrix[0] + gap, shifted.T @ shifted)

    def merge(self, other: Scatter) -> Scatter:
        if not (self.weight and other.weight):
            return self if self.weight else other
        total, gap = self.weight + other.weight, other.mean - self.mean
        products = self.products + other.products + np.outer(gap, gap) * (self.weight * other.weight / total)
        return Scatter(total, self.mean + gap * (other.weight / total), products)


def sums_by(labels: np.ndarray, count: int, x: Matrix, weights: np.ndarray) -> Matrix:
    """The weighted sum of the rows that have each label. It is sparse if they are."""
    rows = np.arange(len(labels))
    if isinstance(x, np.ndarray) and count <= _FEW_LABELS:
        members = np.zeros((count, len(labels)))
        members[labels, rows] = weights
        return members @ x
    from scipy.sparse import csr_array

    return csr_array((weights, (labels, rows)), (count, len(labels))) @ x


def ratios(parts: np.ndarray | float, wholes: np.ndarray | float, of_zero: float = 0.0) -> np.ndarray:
    """`of_zero` where the whole is 0."""
    return np.divide(parts, wholes, out=np.full(np.broadcast(parts, wholes).shape, of_zero), where=wholes != 0)
