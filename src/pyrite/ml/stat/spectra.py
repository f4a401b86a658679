"""Matrices of the products of each pair of features, and their largest eigenvalues."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.moments import Scatter
from pyrite.ml.core.vector_arrays import bad_column, dense

MOST_FEATURES = 65_535
# Up to the first size a whole decomposition is quick. Past the second, a few vectors need no matrix.
_SMALL, _LARGE = 512, 4096


def check_width(data: Training) -> None:
    if data.size > MOST_FEATURES:
        raise bad_column(
            data.columns.features, f"has {data.size} features. A matrix can be for at most {MOST_FEATURES}"
        )


def degrees_of_freedom(data: Training) -> int:
    if data.count < 2:
        raise bad_column(data.columns.features, "needs at least two rows for a covariance")
    return data.count - 1


def covariance(data: Training) -> np.ndarray:
    check_width(data)
    return data.blocks.reduce(lambda block: Scatter.of(block.x, block.w), Scatter.merge).products / degrees_of_freedom(
        data
    )


def gramian(data: Training) -> np.ndarray:
    check_width(data)
    return data.blocks.sum(lambda block: dense(block.x.T @ block.x))


def _times_gramian(block: Examples, vector: np.ndarray, shift: float) -> tuple[np.ndarray, float]:
    projections = block.x @ vector - shift
    return projections @ block.x, projections.sum()


def _largest(
    data: Training, count: int, formed: Callable[[Training], np.ndarray], center: np.ndarray, divisor: int
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvectors as columns, and the falling eigenvalues, of the products of the distances from `center`."""
    size = data.size
    if not 0 < count <= size:
        raise bad_column(data.columns.features, f"has {size} features, so `k` must be from 1 to that, not {count}")
    if size <= _SMALL or 3 * count > size:
        # The SVD, as in Spark, whose signs it then usually has.
        vectors, values, _ = np.linalg.svd(formed(data))
        return np.ascontiguousarray(vectors[:, :count]), values[:count]
    from scipy.sparse.linalg import LinearOperator, eigsh

    def times(vector: np.ndarray) -> np.ndarray:
        products, total = data.blocks.sum(_times_gramian, vector, center @ vector)
        return (products - total * center) / divisor

    matrix = formed(data) if size <= _LARGE else LinearOperator((size, size), times, dtype=float)
    if not (matrix @ (start := np.random.default_rng(0).normal(size=size))).any():
        return np.eye(size, count), np.zeros(count)
    values, vectors = eigsh(matrix, count, which="LA", v0=start, tol=1e-12)
    return np.ascontiguousarray(vectors[:, ::-1]), np.maximum(values[::-1], 0)


def principal_components(data: Training, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A column for each, and their shares of the variance."""
    vectors, variances = _largest(data, count, covariance, data.moments.mean, degrees_of_freedom(data))
    with np.errstate(invalid="ignore"):
        return vectors, variances / data.moments.variance.sum()


def singular(data: Training, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The right singular vectors as columns, and the singular values."""
    vectors, squares = _largest(data, count, gramian, np.zeros(data.size), 1)
    return vectors, np.sqrt(squares)
