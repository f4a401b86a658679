"""Lloyd's iteration for k-means.

After Hamerly, each row keeps how much nearer its centre is than any other. It is looked at again only once the centres
have moved by that much, and a block's sums change only by the rows that changed their cluster.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.clustering.centers import Centers, squared_lengths, sums_by
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.vector_arrays import Matrix, dense

_CANCELLED = 1e-5


class Totals(NamedTuple):
    """Of each cluster's rows."""

    sums: Matrix
    weights: np.ndarray
    squares: float
    """The weighted sum of all rows' squared lengths."""

    @classmethod
    def of(cls, block: Examples, lengths: np.ndarray, labels: np.ndarray, count: int) -> Totals:
        return cls(sums_by(labels, count, block.x, block.w), np.bincount(labels, block.w, count), lengths @ block.w)

    def means(self, former: np.ndarray, is_cosine: bool) -> np.ndarray:
        """A cluster with no rows keeps its `former` centre."""
        sums = dense(self.sums)
        divisors = (np.sqrt(squared_lengths(sums)) * (self.weights > 0) if is_cosine else self.weights)[:, None]
        return np.divide(sums, divisors, out=former.copy(), where=divisors > 0)

    def cost(self, centers: np.ndarray) -> float:
        return float(self.squares - 2 * (self.sums * centers).sum() + self.weights @ squared_lengths(centers))


class Solution(NamedTuple):
    centers: np.ndarray
    cost: float
    """As in Spark, to the centres from before the last iteration."""
    iterations: int


def solve(blocks: Blocks[Examples], start: np.ndarray, max_iter: int, tol: float, is_cosine: bool) -> Solution:
    if not max_iter:
        return Solution(start, 0.0, 0)
    centers, moves = Centers(start), np.zeros(len(start))
    for iteration in range(1, max_iter + 1):
        totals = blocks.sum(_step, centers, moves, iteration, placed=True)
        means = totals.means(centers.points, is_cosine)
        squares = squared_lengths(means - centers.points)
        if iteration == max_iter or squares.max() <= (2 * tol if is_cosine else tol**2):
            break
        centers, moves = Centers(means), np.sqrt(squares)
    cost = totals.cost(centers.points)
    if cost < _CANCELLED * totals.squares:
        # Too few digits are left of the cost, and of sums through which far larger rows have passed.
        totals, cost = blocks.sum(totals_of, centers)
        means = totals.means(centers.points, is_cosine)
    return Solution(means, cost / (2 if is_cosine else 1), iteration)


def noted_lengths(block: Examples, place: Place) -> np.ndarray:
    if "lengths" not in place.notes:
        place.notes["lengths"] = squared_lengths(block.x)
    return place.notes["lengths"]


def totals_of(block: Examples, centers: Centers) -> tuple[Totals, float]:
    """And the cost."""
    labels, distances, _ = centers.nearest(block.x, lengths := squared_lengths(block.x))
    return Totals.of(block, lengths, labels, len(centers)), float(distances @ block.w)


@dataclass
class _Progress:
    iteration: int
    labels: np.ndarray
    leads: np.ndarray
    """At least how much nearer each row is to its centre than to any other."""
    totals: Totals


def _leads(x: Matrix, lengths: np.ndarray, centers: Centers) -> tuple[np.ndarray, np.ndarray]:
    labels, distances, runners_up = centers.nearest(x, lengths, runners_up=True)
    return labels, np.sqrt(runners_up) - np.sqrt(distances)


def _step(block: Examples, place: Place, centers: Centers, moves: np.ndarray, iteration: int) -> Totals:
    lengths, progress = noted_lengths(block, place), place.notes.get("lloyd")
    if progress is None or progress.iteration != iteration - 1:
        labels, leads = _leads(block.x, lengths, centers)
        progress = _Progress(iteration, labels, leads, Totals.of(block, lengths, labels, len(centers)))
        place.notes["lloyd"] = progress
    else:
        progress.iteration = iteration
        progress.leads -= (moves + moves.max()).take(progress.labels)
        _reassign(block, lengths, centers, progress)
    return progress.totals


def _reassign(block: Examples, lengths: np.ndarray, centers: Centers, progress: _Progress) -> None:
    if not len(rows := np.flatnonzero(progress.leads <= 0)):
        return
    x = _rows(block.x, rows)
    labels, progress.leads[rows] = _leads(x, lengths[rows], centers)
    former = progress.labels[rows]
    if len(moved := np.flatnonzero(labels != former)):
        progress.labels[rows] = labels
        x, weights = _rows(x, moved), block.w[rows[moved]]
        joined, left = (sums_by(each[moved], len(centers), x, weights) for each in (labels, former))
        sums, _, squares = progress.totals
        progress.totals = Totals(sums + (joined - left), np.bincount(progress.labels, block.w, len(centers)), squares)


def _rows(x: Matrix, rows: np.ndarray) -> Matrix:
    return x.take(rows, axis=0) if isinstance(x, np.ndarray) else x[rows]
