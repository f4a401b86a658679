"""The least-squares problem of each user or item, with the other side's factors held still."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit, jit_sums

_RUN = 256
"""How many ratings are gathered at a time."""
_SINGULAR = 1e-13


@jit_sums
def solve_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    ratings: np.ndarray,
    others: np.ndarray,
    base: np.ndarray,
    penalty: float,
    alpha: float,
    nonnegative: bool,
    factors: np.ndarray,
) -> None:
    """Fill `factors`. The ratings are explicit if `alpha` is negative. `base` is where each row's matrix starts."""
    rank = others.shape[1]
    padded = (rank + 3) // 4 * 4
    gathered, weighted = np.zeros((padded, _RUN)), np.zeros(_RUN)
    weights, targets = np.zeros(_RUN), np.zeros(_RUN)
    system, work = np.zeros((rank + 1, padded)), np.zeros((rank + 3, padded))
    for row in range(len(starts) - 1):
        for a in range(rank):
            system[rank, a] = 0.0
            for b in range(a + 1):
                system[a, b] = base[a, b]
        rated = 0
        for first in range(starts[row], starts[row + 1], _RUN):
            count = min(_RUN, starts[row + 1] - first)
            for n in range(count):
                other, rating = columns[first + n], ratings[first + n]
                for a in range(rank):
                    gathered[a, n] = others[other, a]
                weights[n] = 1.0 if alpha < 0 else alpha * abs(rating)
                targets[n] = rating if alpha < 0 else (1.0 + weights[n]) * (rating > 0)
                rated += alpha < 0 or rating > 0
            # Whole vector registers are quicker than a remainder, so the run is filled up with ratings of no weight.
            filled = (count + 15) // 16 * 16
            for n in range(count, filled):
                weights[n] = targets[n] = 0.0
            for a in range(rank + 1):
                left = targets
                if a < rank:
                    left = weighted
                    for n in range(filled):
                        left[n] = gathered[a, n] * weights[n]
                for b in range(0, min(a + 1, rank), 4):
                    sum0 = sum1 = sum2 = sum3 = 0.0
                    for n in range(filled):
                        sum0 += left[n] * gathered[b, n]
                        sum1 += left[n] * gathered[b + 1, n]
                        sum2 += left[n] * gathered[b + 2, n]
                        sum3 += left[n] * gathered[b + 3, n]
                    system[a, b] += sum0
                    system[a, b + 1] += sum1
                    system[a, b + 2] += sum2
                    system[a, b + 3] += sum3
        for a in range(rank):
            system[a, a] += penalty * rated
            work[rank + 2, a] = 1.0
        _solve(system, work)
        if nonnegative:
            _pivot(system, work)
        for a in range(rank):
            factors[row, a] = max(work[rank, a], 0.0) if nonnegative else work[rank, a]


@jit_sums
def _solve(system: np.ndarray, work: np.ndarray) -> None:
    """By Cholesky. `system` has a matrix's lower half, and then the right side.

    `work` has room for the factor, the solution and the inverses of the pivots. Its last row is 0 for the unknowns
    that are held at 0. So is one that the others leave nothing to explain, as happens without a penalty.
    """
    rank = len(system) - 1
    for a in range(rank + 1):
        for b in range(min(a + 1, rank)):
            rest = system[a, b]
            for n in range(b):
                rest -= work[a, n] * work[b, n]
            if b < a:
                work[a, b] = rest * work[rank + 1, b]
            else:
                is_free = work[rank + 2, a] != 0 and rest > _SINGULAR * system[a, a]
                work[rank + 1, a] = 1 / np.sqrt(rest) if is_free else 0.0
    for a in range(rank - 1, -1, -1):
        value = work[rank, a] = work[rank, a] * work[rank + 1, a]
        for b in range(a):
            work[rank, b] -= work[a, b] * value


@jit
def _pivot(system: np.ndarray, work: np.ndarray) -> None:
    """Block principal pivoting: hold negative unknowns at 0 and free those that would rise, until there are none.

    While that fails to lessen their number, only the first changes sides, which ends for sure.
    """
    rank = len(system) - 1
    fewest, patience = rank + 1, 3
    for _ in range(10 * rank + 10):
        wrong = 0
        for a in range(rank):
            if work[rank + 2, a] == 0:
                slope = -system[rank, a]
                for b in range(rank):
                    slope += system[max(a, b), min(a, b)] * work[rank, b]
                is_wrong = slope < -_SINGULAR * abs(system[rank, a])
            else:
                is_wrong = work[rank, a] < 0
            if is_wrong and (patience > 0 or wrong == 0):
                work[rank + 2, a] = 1 - work[rank + 2, a]
            wrong += is_wrong
        if wrong == 0:
            return
        fewest, patience = min(fewest, wrong), 3 if wrong < fewest else patience - 1
        _solve(system, work)
