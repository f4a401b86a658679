"""Fits models whose loss depends on the features only through linear margins.

The search runs on coefficients of features with unit variance and no mean. The blocks stay as they are, sparse too:
the driver turns each point into coefficients of the real features, and each gradient back.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks, added
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.moments import ratios
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.solvers import quasi_newton
from pyrite.ml.solvers.quasi_newton import Evaluation, Solution

Loss = Callable[[np.ndarray, Examples, np.ndarray], tuple[float, np.ndarray, Sequence[float]]]
"""From a block's margins (a row for each output), the block, and the loss's own parameters, such as a scale: the
weighted sum of the losses, and its derivatives by each margin and by each of those parameters."""
_MARGINS_IN_CACHE = 1 << 16


class Fit(NamedTuple):
    coefficients: np.ndarray
    """A row for each output."""
    intercepts: np.ndarray
    own: np.ndarray
    history: list[float]


class Penalty(NamedTuple):
    weight: float = 0.0
    l1_share: float = 0.0
    is_standardized: bool = True
    is_on_intercepts: bool = False


class _Varying(NamedTuple):
    """The features that the search is over. Constant ones are left out where they are most, as among hashed words."""

    positions: np.ndarray
    blocks: Blocks[Examples]
    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, data: Training) -> _Varying:
        mean, std = data.moments.mean, data.moments.std
        if 2 * len(positions := np.flatnonzero(std)) >= data.size:
            return cls(np.arange(data.size), data.blocks, mean, std)
        return cls(positions, data.blocks.map(_narrowed, positions), mean[positions], std[positions])


def _narrowed(block: Examples, positions: np.ndarray) -> Examples:
    return block._replace(x=block.x[:, positions])


@dataclass
class Problem:
    """A point has the coefficients output by output, then the intercepts if there are any, then the loss's own."""

    data: Training
    loss: Loss
    penalty: Penalty
    has_intercept: bool
    max_iter: int
    tol: float
    intercepts: np.ndarray = field(default_factory=lambda: np.zeros(1))
    """One for each output: where the search starts, or without `has_intercept` their fixed values."""
    own: Sequence[float] = ()
    is_centered: bool | None = None
    """By default, if it has an intercept."""
    is_smooth: bool = True
    bounds: tuple[Fit, Fit] | None = None
    """For the real features. Bounds on intercepts need it not to be centred."""
    output_scale: float = 1.0
    """What the solution is multiplied with, if the loss divides the labels by it."""
    coefficients: np.ndarray = field(default_factory=lambda: np.zeros(1))
    """Where the search starts, for the real features."""
    corrections: int = quasi_newton.CORRECTIONS

    @cached_property
    def features(self) -> _Varying:
        return self.data.derived("varying", lambda: _Varying.of(self.data))

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.intercepts), len(self.features.positions)

    def _of_varying(self, coefficients: np.ndarray) -> np.ndarray:
        return np.broadcast_to(coefficients, (len(self.intercepts), self.data.size))[:, self.features.positions]

    @cached_property
    def _scale(self) -> np.ndarray:
        """0 for a constant feature, which then has no coefficient."""
        return ratios(1, self.features.std)

    @cached_property
    def _center(self) -> np.ndarray:
        return self.features.mean * (self.has_intercept if self.is_centered is None else self.is_centered)

    def _packed(
        self, coefficients: np.ndarray, intercepts: np.ndarray, own: Sequence[float] | np.ndarray
    ) -> np.ndarray:
        free = intercepts if self.has_intercept else intercepts[:0]
        return np.concatenate([np.broadcast_to(coefficients, self._shape).ravel(), free, own])

    def _on_coefficients(self, weight: float, power: int) -> np.ndarray:
        """A penalty's weight for each coordinate."""
        each = np.full(1, weight) if self.penalty.is_standardized else weight * self._scale**power
        return self._packed(
            each, np.full(len(self.intercepts), weight * self.penalty.is_on_intercepts), np.zeros(len(self.own))
        )

    @cached_property
    def _l2(self) -> np.ndarray:
        return self._on_coefficients(self.penalty.weight * (1 - self.penalty.l1_share), 2)

    def fit_at(self, point: np.ndarray) -> Fit:
        count = math.prod(self._shape)
        coefficients = point[:count].reshape(self._shape) * self._scale
        intercepts = point[count : count + len(self.intercepts)] if self.has_intercept else self.intercepts
        own = point[len(point) - len(self.own) :]
        return Fit(coefficients, intercepts - coefficients @ self._center, own, [])

    def evaluation(self, point: np.ndarray, sums: tuple[float, np.ndarray, np.ndarray, np.ndarray]) -> Evaluation:
        loss, by_coefficient, by_intercept, by_own = sums
        by_scaled = (by_coefficient - np.outer(by_intercept, self._center)) * self._scale
        gradient, shrinkage = self._packed(by_scaled, by_intercept, by_own) / self.data.weight, self._l2 * point
        return float(loss / self.data.weight + shrinkage @ point / 2), gradient + shrinkage

    def start(self) -> np.ndarray:
        coefficients = self._of_varying(self.coefficients)
        return self._packed(coefficients * self.features.std, self.intercepts + coefficients @ self._center, self.own)

    def solved(self, solution: Solution) -> Fit:
        found, intercepts, own, _ = self.fit_at(solution.point)
        coefficients = np.zeros((len(intercepts), self.data.size))
        coefficients[:, self.features.positions] = found
        return Fit(coefficients * self.output_scale, intercepts * self.output_scale, own, solution.history)

    def search(self) -> quasi_newton.Search[Solution]:
        l1 = self.penalty.weight * self.penalty.l1_share
        weights = self._on_coefficients(l1, 1) if l1 or not self.is_smooth else None
        return quasi_newton.minimize(self.start(), self.max_iter, self.tol, weights, self.corrections)

    def solve_within(self, bounds: tuple[Fit, Fit]) -> Solution:
        std = np.where(self._scale > 0, self.features.std, 1)
        low, high = (
            self._packed(self._of_varying(each.coefficients) * std, each.intercepts, each.own) for each in bounds
        )

        def objective(point: np.ndarray) -> Evaluation:
            return _evaluate([self], {0: point})[0]

        start = np.clip(self.start(), low, high)
        return quasi_newton.minimize_within(objective, start, (low, high), self.max_iter, self.tol)


def solve(problems: Sequence[Problem]) -> list[Fit]:
    """Problems on the same data. Those without bounds share each pass over it."""
    free = [problem for problem in problems if problem.bounds is None]
    solutions = iter(quasi_newton.together([each.search() for each in free], lambda points: _evaluate(free, points)))
    return [each.solved(each.solve_within(each.bounds) if each.bounds else next(solutions)) for each in problems]


def _evaluate(problems: Sequence[Problem], points: dict[int, np.ndarray]) -> list[Evaluation]:
    fits = [problems[number].fit_at(point) for number, point in points.items()]
    parts = [(problems[number].loss, len(fit.intercepts), fit.own) for number, fit in zip(points, fits, strict=True)]
    coefficients = np.concatenate([fit.coefficients for fit in fits])
    intercepts = np.concatenate([fit.intercepts for fit in fits])
    sums = problems[0].features.blocks.sum(_block_sums, coefficients, intercepts, parts)
    return [problems[number].evaluation(points[number], each) for number, each in zip(points, sums, strict=True)]


def margins(x: Matrix, coefficients: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    """A row for each output, and a column for each row of `x`."""
    products = coefficients @ x.T if isinstance(x, np.ndarray) else np.ascontiguousarray((x @ coefficients.T).T)
    products += intercepts[:, None]
    return products


def _block_sums(block: Examples, coefficients: np.ndarray, *others: Any) -> Any:
    """With many outputs, in runs of rows whose margins stay in the processor's cache."""
    step = max(_MARGINS_IN_CACHE // len(coefficients), block.x.shape[1], 1)
    if len(block.w) <= 2 * step:
        return _sums(block, coefficients, *others)
    runs = (block.rows(slice(start, start + step)) for start in range(0, len(block.w), step))
    return reduce(added, (_sums(run, coefficients, *others) for run in runs))


def _sums(
    block: Examples, coefficients: np.ndarray, intercepts: np.ndarray, parts: Sequence[tuple[Loss, int, np.ndarray]]
) -> tuple[tuple[float, np.ndarray, np.ndarray, np.ndarray], ...]:
    slopes = margins(block.x, coefficients, intercepts)
    results, first = [], 0
    with np.errstate(all="ignore"):  # A trial step may overflow, which the search then sees.
        for loss, outputs, own in parts:
            rows = slice(first, first := first + outputs)
            total, slopes[rows], by_own = loss(slopes[rows], block, own)
            results.append((rows, total, np.asarray(by_own, float)))
        by_coefficient, by_intercept = slopes @ block.x, slopes.sum(axis=1)
    return tuple((total, by_coefficient[rows], by_intercept[rows], by_own) for rows, total, by_own in results)
