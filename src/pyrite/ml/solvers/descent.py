"""Gradient descent on all rows, or on a new sample of them at each step."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.core import draws
from pyrite.ml.core.examples import Examples
from pyrite.ml.solvers.quasi_newton import Evaluation, Solution

BlockLoss = Callable[[Examples, np.ndarray], Evaluation]
"""The weighted sum of a block's losses at a point, and its gradient."""
Update = Callable[[np.ndarray, np.ndarray, int], tuple[np.ndarray, float]]
"""From a point, its gradient and the step's number from 1: the next point, and the penalty there."""


class Sample(NamedTuple):
    fraction: float = 1.0
    seed: int = 42


def mean_loss(blocks: Blocks[Examples], loss: BlockLoss, point: np.ndarray, *drawn: Any) -> Evaluation | None:
    """Over all rows; or, given a `Sample` and a step's number, over those that are drawn. None if there are none."""
    weight, total, gradient = blocks.sum(_sampled_loss, loss, point, *drawn, placed=True)
    return (float(total / weight), gradient / weight) if weight else None


def _sampled_loss(
    block: Examples, place: Place, loss: BlockLoss, point: np.ndarray, sample: Sample | None = None, step: int = 0
) -> tuple[float, float, np.ndarray]:
    if sample is not None and sample.fraction < 1:
        (rows,) = (draws.uniforms(sample.seed, place.start, len(block.w), step) < sample.fraction).nonzero()
        block = block.rows(rows)
    with np.errstate(all="ignore"):
        return block.w.sum(), *loss(block, point)


def descend(
    blocks: Blocks[Examples],
    loss: BlockLoss,
    start: np.ndarray,
    update: Update,
    max_iter: int,
    tol: float,
    sample: Sample,
) -> Solution:
    """It ends when a step is shorter than `tol`, relative to a point that is longer than 1."""
    point, penalty = start, 0.0
    history: list[float] = []
    for step in range(1, max_iter + 2):
        if (evaluation := mean_loss(blocks, loss, point, sample, step)) is None:
            continue
        history.append(evaluation[0] + penalty)
        if step > max_iter:
            break
        with np.errstate(all="ignore"):
            previous, (point, penalty) = point, update(point, evaluation[1], step)
            if len(history) > 1 and np.linalg.norm(point - previous) < tol * max(float(np.linalg.norm(point)), 1):
                break
    return Solution(point, history)


def decaying(size: float, l2: float = 0.0, l1: float = 0.0) -> Update:
    """Steps that shrink with the root of their number."""

    def update(point: np.ndarray, gradient: np.ndarray, step: int) -> tuple[np.ndarray, float]:
        rate = size / math.sqrt(step)
        point = point * (1 - rate * l2) - rate * gradient
        point = np.sign(point) * np.maximum(np.abs(point) - rate * l1, 0) if l1 else point
        return point, l2 * (point @ point) / 2 + l1 * np.abs(point).sum()

    return update


def adam(size: float, decay: float) -> Update:
    """AdamW, by Loshchilov and Hutter, with the usual constants."""
    first: Any = 0.0
    second: Any = 0.0

    def update(point: np.ndarray, gradient: np.ndarray, step: int) -> tuple[np.ndarray, float]:
        nonlocal first, second
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        move = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
        point = point - size * move - decay * point
        return point, decay * (point @ point) / 2

    return update
