"""L-BFGS, and OWL-QN for an L1 penalty, after Nocedal and Wright, and Andrew and Gao.

SciPy has no OWL-QN. And programs often stop a fit early with `maxIter`, so Spark's answer needs Spark's steps: the
constants and the tests of convergence here are those that it uses.

A search is a generator that yields points and is sent the value and gradient there. So several searches can share
each pass over the data.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from pyrite.arrays.threads import one_blas_thread

T = TypeVar("T")

Evaluation = tuple[float, np.ndarray]
Search = Generator[np.ndarray, Evaluation, T]

CORRECTIONS = 10
_VALUES_COMPARED = 20
_LEAST_GRADIENT = 1e-8
_LEAST_STEP = 1e-10
_DECREASE, _CURVATURE = 1e-4, 0.9
"""The constants of the Wolfe conditions."""
_BRACKETINGS = _ZOOMS = 10
_BACKTRACKINGS = 20


class Solution(NamedTuple):
    point: np.ndarray
    history: list[float]
    """The objective at the start and after each iteration."""


class _Stuck(Exception):
    """No step along the direction will do."""


class _Point(NamedTuple):
    x: np.ndarray
    smooth: float
    gradient: np.ndarray
    value: float
    """With the L1 penalty."""
    slopes: np.ndarray
    """The pseudo-gradient of `value`."""


class _Trial(NamedTuple):
    step: float
    slope: float
    at: _Point


def minimize(
    start: np.ndarray, max_iter: int, tol: float, l1: np.ndarray | None = None, memory: int = CORRECTIONS
) -> Search[Solution]:
    """`l1` has the weight of each coordinate's absolute value."""
    here = yield from _evaluated(start, l1)
    history, recent = [here.value], deque([math.inf], _VALUES_COMPARED)
    corrections: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=memory)
    iteration, has_failed = 0, False
    while iteration < max_iter and not _has_converged(here, history[0], recent, tol):
        try:
            direction, is_first = _direction(here.slopes, corrections), iteration == 0
            if l1 is None:
                there = yield from _wolfe_step(here, direction, is_first)
            else:
                there = yield from _orthant_step(here, direction * (direction * here.slopes < 0), is_first, l1)
        except _Stuck:
            history.append(here.value)
            if has_failed:
                break
            has_failed = True
            corrections.clear()
            continue
        corrections.append((there.x - here.x, there.gradient - here.gradient))
        here, iteration, has_failed = there, iteration + 1, False
        history.append(here.value)
        recent.append(here.smooth)
    return Solution(here.x, history)


def _has_converged(here: _Point, first: float, recent: Sequence[float], tol: float) -> bool:
    if len(recent) > 1 and abs(here.value - max(recent)) <= tol * first:
        return True
    return bool(np.linalg.norm(here.slopes) <= max(tol * abs(here.value), _LEAST_GRADIENT))


def _evaluated(x: np.ndarray, l1: np.ndarray | None) -> Search[_Point]:
    value, gradient = yield x
    if l1 is None:
        return _Point(x, value, gradient, value, gradient)
    at_zero = np.sign(gradient) * np.maximum(np.abs(gradient) - l1, 0)
    return _Point(x, value, gradient, value + l1 @ np.abs(x), np.where(x == 0, at_zero, gradient + np.sign(x) * l1))


def _direction(gradient: np.ndarray, corrections: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The two-loop recursion."""
    direction = gradient.copy()
    terms: list[tuple[np.ndarray, np.ndarray, float, float]] = []
    for step, change in reversed(corrections):
        curvature = step @ change
        if not abs(curvature) > 0 or (curvature < 0 and not terms):
            raise _Stuck
        terms.append((step, change, curvature, weight := step @ direction / curvature))
        direction -= weight * change
    if terms:
        _, change, curvature, _ = terms[0]
        direction *= curvature / (change @ change)
    for step, change, curvature, weight in reversed(terms):
        direction += (weight - change @ direction / curvature) * step
    return -direction


def _wolfe_step(here: _Point, direction: np.ndarray, is_first: bool) -> Search[_Point]:
    origin = low = _Trial(0.0, here.gradient @ direction, here)
    if not origin.slope < 0:
        raise _Stuck

    def tried(step: float) -> Search[_Trial]:
        at = yield from _evaluated(here.x + step * direction, None)
        return _Trial(step, at.gradient @ direction, at)

    def is_too_high(trial: _Trial) -> bool:
        return not trial.at.value <= here.value + _DECREASE * trial.step * origin.slope

    def is_flat(trial: _Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * origin.slope

    def zoomed(low: _Trial, high: _Trial) -> Search[_Trial]:
        for _ in range(_ZOOMS + 1):
            trial = yield from tried(_cubic_minimum(*sorted((low, high), key=lambda end: end.step)))
            if is_too_high(trial) or trial.at.value >= low.at.value:
                high = trial
            elif is_flat(trial):
                return trial
            else:
                low, high = trial, low if trial.slope * (high.step - low.step) >= 0 else high
        raise _Stuck

    step = 1 / float(np.linalg.norm(direction)) if is_first else 1.0
    for number in range(_BRACKETINGS):
        trial = yield from tried(step)
        if not math.isfinite(trial.at.value):
            step /= 2
            continue
        if is_too_high(trial) or (number and trial.at.value >= low.at.value):
            trial = yield from zoomed(low, trial)
        elif not is_flat(trial):
            if trial.slope < 0:
                low, step = trial, step * 1.5
                continue
            trial = yield from zoomed(trial, low)
        if trial.step * np.linalg.norm(here.gradient) < _LEAST_STEP:
            break
        return trial.at
    raise _Stuck


def _cubic_minimum(left: _Trial, right: _Trial) -> float:
    """Of the cubic through two trials, but not within a tenth of either."""
    width = right.step - left.step
    with np.errstate(all="ignore"):
        bend = left.slope + right.slope - 3 * np.divide(right.at.value - left.at.value, width)
        root = np.sqrt(bend**2 - left.slope * right.slope)
        share = 1 - (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    return left.step + width * (min(max(share, 0.1), 0.9) if math.isfinite(share) else 0.5)


def _orthant_step(here: _Point, direction: np.ndarray, is_first: bool, l1: np.ndarray) -> Search[_Point]:
    """Backtracks. No coordinate crosses zero."""
    orthant = np.where(here.x == 0, -np.sign(here.slopes), np.sign(here.x))
    slope = here.slopes @ direction
    step, shrinking = (0.5 / float(np.linalg.norm(here.gradient)), 0.1) if is_first else (1.0, 0.5)
    for number in range(_BACKTRACKINGS):
        x = here.x + step * direction
        there = yield from _evaluated(x * (np.sign(x) == orthant), l1)
        # Spark's first test of decrease has the smooth value at the origin in place of that at the step.
        value, new_slope = there.value if number else here.smooth, there.slopes @ direction
        if not math.isfinite(there.value) or value > here.value + _DECREASE * step * slope:
            step *= shrinking
        elif new_slope < _CURVATURE * slope:
            step *= 2.1
        elif new_slope > -_CURVATURE * slope:
            step *= shrinking
        else:
            break
        if not _LEAST_STEP <= step <= 1 / _LEAST_STEP:
            raise _Stuck
    return there


def together(
    searches: Sequence[Search[T]], evaluate: Callable[[dict[int, np.ndarray]], Sequence[Evaluation]]
) -> list[T]:
    """Run searches in step. `evaluate` is given the next point of each that goes on, by its position."""
    results: dict[int, T] = {}
    answers: dict[int, Evaluation | None] = dict.fromkeys(range(len(searches)))
    with one_blas_thread():
        while answers:
            points = {}
            for number, answer in answers.items():
                try:
                    points[number] = searches[number].send(answer)  # type: ignore[arg-type]
                except StopIteration as end:
                    results[number] = end.value
            answers = dict(zip(points, evaluate(points), strict=True)) if points else {}
    return [results[number] for number in range(len(searches))]


def alone(search: Search[T], objective: Callable[[np.ndarray], Evaluation]) -> T:
    return together([search], lambda points: [objective(points[0])])[0]


def minimize_within(
    objective: Callable[[np.ndarray], Evaluation],
    start: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    max_iter: int,
    tol: float,
) -> Solution:
    """With a lower and an upper bound for each coordinate, by SciPy's L-BFGS-B."""
    from scipy import optimize

    history = [objective(start)[0]]
    if not max_iter:
        return Solution(start, history)
    result = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(*bounds),
        callback=lambda intermediate_result: history.append(float(intermediate_result.fun)),
        options={"maxiter": max_iter, "ftol": tol**2, "gtol": tol / 10},
    )
    return Solution(result.x, history)
