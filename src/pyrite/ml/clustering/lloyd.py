"""Lloyd's iteration for k-means.

After Hamerly, each row keeps how much nearer its centre is than any other. It is looked at again only once the centres
have moved by that much, and a block's sums change only by the rows that changed their cluster.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.clustering.centers import Centers, squared_lengths
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.moments import sums_by
from pyrite.ml.core.vector_arrays import Matrix, dense

_CANCELLED = 1e-5

Part = tuple[int | None, np.ndarray | None]
"""A name for some of a block's rows, and those."""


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
        totals = blocks.sum(step, centers, moves, iteration, placed=True)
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


class _Progress:
    """The clusters of a block's rows, or of some of them, as of an iteration."""

    def __init__(
        self, block: Examples, lengths: np.ndarray, centers: Centers, iteration: int, rows: np.ndarray | None = None
    ) -> None:
        self.iteration, self._rows = iteration, rows
        if rows is not None:
            block, lengths = block.rows(rows), lengths[rows]
        self._labels, self._leads = _leads(block.x, lengths, centers)
        self._weights = block.w
        self.totals = Totals.of(block, lengths, self._labels, len(centers))

    def advance(self, block: Examples, lengths: np.ndarray, centers: Centers, moves: np.ndarray) -> None:
        """To the next iteration, whose centres are `moves` away from those of the last."""
        self.iteration += 1
        self._leads -= (moves + moves.max()).take(self._labels)
        if not len(due := np.flatnonzero(self._leads <= 0)):
            return
        rows, former = due if self._rows is None else self._rows[due], self._labels[due]
        x = _taken(block.x, rows)
        labels, self._leads[due] = _leads(x, lengths[rows], centers)
        if len(moved := np.flatnonzero(labels != former)):
            self._labels[due] = labels
            x, weights = _taken(x, moved), self._weights[due[moved]]
            joined, left = (sums_by(each[moved], len(centers), x, weights) for each in (labels, former))
            sums, _, squares = self.totals
            self.totals = Totals(
                sums + (joined - left), np.bincount(self._labels, self._weights, len(centers)), squares
            )


def _leads(x: Matrix, lengths: np.ndarray, centers: Centers) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre, and how much nearer that is than any other."""
    labels, distances, runners_up = centers.nearest(x, lengths, runners_up=True)
    return labels, np.sqrt(runners_up) - np.sqrt(distances)


def _taken(x: Matrix, rows: np.ndarray) -> Matrix:
    return x.take(rows, axis=0) if isinstance(x, np.ndarray) else x[rows]


def step(
    block: Examples, place: Place, centers: Centers, moves: np.ndarray, iteration: int, part: Part = (None, None)
) -> Totals:
    """The totals of an iteration, from what the last has noted if that is there."""
    (name, rows), lengths, noted = part, noted_lengths(block, place), place.notes.setdefault("lloyd", {})
    if name in noted and noted[name].iteration == iteration - 1:
        noted[name].advance(block, lengths, centers, moves)
    else:
        noted[name] = _Progress(block, lengths, centers, iteration, rows)
    return noted[name].totals
