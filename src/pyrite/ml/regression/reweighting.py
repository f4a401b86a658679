"""Iteratively reweighted least squares."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.regression import families
from pyrite.ml.solvers import least_squares
from pyrite.ml.solvers.linear import Fit, Penalty, margins


class Shape(NamedTuple):
    family: families.Family
    link_name: str | float
    """Or its power."""

    @property
    def link(self) -> families.Link:
        return (
            families.LINKS[self.link_name] if isinstance(self.link_name, str) else families.power_link(self.link_name)
        )

    @property
    def is_linear(self) -> bool:
        return isinstance(self.family, families.Gaussian) and self.link_name in ("identity", 1)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.family.bounded(self.link.inverse(eta))


def offset_of(block: Examples) -> Any:
    return block.extra[0] if block.extra else 0.0


def fit(
    data: Training,
    shape: Shape,
    l2: float,
    has_intercept: bool,
    max_iter: int,
    tol: float,
    blocks: Blocks[Examples] | None = None,
) -> tuple[Fit, int]:
    """The fit, and the number of steps. `blocks` may stand in for those of `data`."""
    blocks, label = data.blocks if blocks is None else blocks, str(data.columns.label)
    current = least_squares.solve(
        least_squares.scatter(blocks, _first_targets, shape, label), Penalty(l2), has_intercept
    )
    if shape.is_linear:
        return current, 1
    for step in range(1, max_iter + 1):
        sums = least_squares.scatter(blocks, _working_targets, shape, current.coefficients, current.intercepts, label)
        previous, current = current, least_squares.solve(sums, Penalty(l2, 0.0, False), has_intercept, False)
        if np.abs(np.append(*current[:2]) - np.append(*previous[:2])).max() < tol:
            return current, step
    return current, max_iter


def _first_targets(block: Examples, shape: Shape, label: str) -> tuple[np.ndarray, np.ndarray]:
    if not (is_allowed := shape.family.allows(block.y)).all():
        raise bad_column(label, f"has {block.y[~is_allowed][0]}, and this family's labels are {shape.family.labels}")
    with np.errstate(all="ignore"):
        eta = shape.link.of(shape.family.start(block.y, block.w))
    if not np.isfinite(eta).all():
        raise bad_column(label, f"has {block.y[~np.isfinite(eta)][0]}, for which the link has no value")
    return eta - offset_of(block), block.w


def _working_targets(
    block: Examples, shape: Shape, coefficients: np.ndarray, intercepts: np.ndarray, label: str
) -> tuple[np.ndarray, np.ndarray]:
    (eta,) = margins(block.x, coefficients, intercepts)
    mu = shape.mean(eta + offset_of(block))
    with np.errstate(all="ignore"):
        slope = shape.link.slope(mu)
        targets, weights = eta + (block.y - mu) * slope, block.w / (slope**2 * shape.family.variance(mu))
    if not (np.isfinite(targets).all() and np.isfinite(weights).all()):
        raise bad_column(label, "makes the fit diverge. Try another link, or a penalty")
    return targets, weights
