"""Weighted least squares from one pass over the data, for up to a few thousand features."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.moments import Scatter, ratios
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.solvers import quasi_newton
from pyrite.ml.solvers.linear import Fit, Penalty
from pyrite.model.errors import IllegalArgumentException

MAX_FEATURES = 4096
# A smaller pivot means that a feature is a combination of others, but for rounding.
_LEAST_PIVOT = 1e-13

Targets = Callable[..., tuple[np.ndarray, np.ndarray]]
"""What to predict for a block's rows, and their weights."""


def labels(block: Examples) -> tuple[np.ndarray, np.ndarray]:
    return block.y, block.w


def scatter(blocks: Blocks[Examples], targets: Targets = labels, *args: Any) -> Scatter:
    """Of the features, and last the target."""
    return reduce(Scatter.merge, blocks.by_task(_task_scatter, targets, args))


def _task_scatter(visits: Iterator[tuple[Examples, Place]], targets: Targets, args: tuple[Any, ...]) -> Scatter:
    def parts() -> Iterator[Scatter]:
        waiting: list[tuple[Matrix, np.ndarray, np.ndarray]] = []
        for block, _ in visits:
            waiting.append((block.x, *targets(block, *args)))
            # With fewer rows than features, merging would cost more than the products.
            if sum(len(w) for _, _, w in waiting) >= block.x.shape[1]:
                yield _stacked_scatter(*zip(*waiting, strict=True))
                waiting = []
        if waiting:
            yield _stacked_scatter(*zip(*waiting, strict=True))

    return reduce(Scatter.merge, parts())


def _stacked_scatter(xs: tuple[Matrix, ...], ys: tuple[np.ndarray, ...], ws: tuple[np.ndarray, ...]) -> Scatter:
    rows = [[x, y[:, None]] for x, y in zip(xs, ys, strict=True)]
    if all(isinstance(x, np.ndarray) for x in xs):
        return Scatter.of(np.block(rows), np.concatenate(ws))
    from scipy import sparse

    whole = sparse.block_array([list(map(sparse.csr_array, row)) for row in rows], format="csr")
    return Scatter.of(whole, np.concatenate(ws))


def solve(
    sums: Scatter,
    penalty: Penalty,
    has_intercept: bool,
    scales_label: bool = True,
    max_iter: int = 100,
    tol: float = 1e-6,
) -> Fit:
    """Its `own` has each coefficient's variance and then the intercept's, per unit of noise, if they are known.

    If it `scales_label`, the penalty is that for a label with unit variance, as in Spark and glmnet.
    """
    std = np.sqrt(np.maximum(sums.products.diagonal(), 0) / sums.weight)
    label_mean, size = sums.mean[-1], len(std) - 1
    if not std[-1] and (has_intercept or not label_mean):
        return Fit(np.zeros((1, size)), sums.mean[-1:], np.empty(0), [0.0])
    if not std[-1] and penalty.weight and scales_label:
        raise constant_label()
    label_std = std[-1] = std[-1] or abs(label_mean)
    scale = ratios(1, std)
    means = sums.mean * scale
    moments = sums.products / sums.weight * np.outer(scale, scale) + (0 if has_intercept else np.outer(means, means))
    each = np.ones(size) if penalty.is_standardized else scale[:-1]
    l1 = penalty.weight / label_std * penalty.l1_share * each
    l2 = penalty.weight / (label_std if scales_label else 1) * (1 - penalty.l1_share) * each**2
    gram, target = moments[:-1, :-1] + np.diag(l2), moments[-1, :-1]

    def objective(point: np.ndarray) -> quasi_newton.Evaluation:
        gradient = gram @ point - target
        return (moments[-1, -1] + point @ (gradient - target)) / 2, gradient

    if l1.any() or not _is_regular(gram):
        search = quasi_newton.minimize(np.zeros(size), max_iter, tol, l1 if l1.any() else None)
        (point, history), variances = quasi_newton.alone(search, objective), np.empty(0)
    else:
        inverse = np.linalg.inv(gram)
        point, history = np.linalg.solve(gram, target), [0.0]
        of_intercept = [1 + means[:-1] @ inverse @ means[:-1]] if has_intercept else []
        variances = np.r_[inverse.diagonal() * scale[:-1] ** 2, of_intercept] / sums.weight
    coefficients = point * scale[:-1] * label_std
    intercept = label_mean - coefficients @ sums.mean[:-1] if has_intercept else 0.0
    return Fit(coefficients[None, :], np.array([intercept]), variances, history)


def _is_regular(gram: np.ndarray) -> bool:
    try:
        return bool((np.linalg.cholesky(gram).diagonal() ** 2 > _LEAST_PIVOT * gram.diagonal()).all())
    except np.linalg.LinAlgError:
        return False


def constant_label() -> IllegalArgumentException:
    return IllegalArgumentException("The label is constant, so with no intercept the model can't have a penalty.")
