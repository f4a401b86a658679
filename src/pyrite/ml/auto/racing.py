"""Successive halving: all candidates get a little data and effort, and only the better ones get more."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.auto.candidates import Candidate
from pyrite.ml.core.examples import Examples, Training

FOLDS = 5
MOST_ROWS_FOR_FOLDS = 10_000
"""With more, one held-out part is enough, and the first rounds train on samples."""
_FIRST_SAMPLE, _GROWTH = 5_000, 4
_KEPT = (6, 3, 1)
"""How many go on after each round."""
_LEAST_CHANCE = 1e-15
# A candidate is dropped if it is this many standard errors behind the leader.
_CERTAINTY = 2.0


class Round(NamedTuple):
    folds: Sequence[int]
    share: float
    """Of the rows outside a fold, those that are trained on."""
    effort: float

    @property
    def work(self) -> float:
        return len(self.folds) * self.share * self.effort


def rounds_for(rows: int) -> list[Round]:
    if rows <= MOST_ROWS_FOR_FOLDS:
        return [Round([0], 1.0, 0.15), Round([1, 2], 1.0, 0.25), Round([3, 4], 1.0, 0.4)]
    shares = [min(_FIRST_SAMPLE * _GROWTH**n / rows, 1.0) for n in range(3)]
    return [Round([0], share, effort) for share, effort in zip(shares, (0.2, 0.4, 1.0), strict=True)]


@dataclass(eq=False)
class Entry:
    """A candidate, and how it has done so far."""

    candidate: Candidate
    rounds: int = 0
    sums: dict[int, np.ndarray] = field(default_factory=dict)
    """The latest `_sums` on each fold."""
    loss: float = np.inf
    """By the metric that was asked for."""
    smooth_loss: float = np.inf
    """With a term for the probabilities, since on a few rows many candidates are equally often right."""
    error: float = np.inf
    """The standard error of `smooth_loss`."""
    seconds: float = 0.0
    pace: float = 0.0
    """Seconds for one fit on all rows, at full effort."""


def _row_losses(model: Any, block: Examples, metric: str) -> tuple[np.ndarray, np.ndarray]:
    if metric in ("rmse", "mae"):
        errors = np.abs(model._predict(block.x) - block.y) ** (2 if metric == "rmse" else 1)
        return errors, errors
    raw = model._raw(block.x)
    chances = model._probability(raw)
    of_label = chances[np.arange(len(raw)), block.y.astype(np.intp)]
    if metric == "logLoss":
        surprises = -np.log(np.maximum(of_label, _LEAST_CHANCE))
        return surprises, surprises
    mistakes = (model._decide(raw) != block.y).astype(float)
    return mistakes, mistakes + (np.square(chances).sum(axis=1) + 1) / 2 - of_label


def _sums(block: Examples, models: Sequence[Any], metric: str) -> np.ndarray:
    """For each model: the rows, and the sums of their losses, smooth losses and the squares of those."""
    losses = (_row_losses(model, block, metric) for model in models)
    return np.array([[len(loss), loss.sum(), smooth.sum(), smooth @ smooth] for loss, smooth in losses])


class Race:
    def __init__(
        self, split: Callable[[int, float], tuple[Training, Training]], metric: str, deadline: float, **columns: Any
    ) -> None:
        """`split` gives the rows to train on, from a fold and a share, and those of that fold."""
        self._split = split
        self._metric = metric
        self._deadline = deadline
        self._columns = columns

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def run(self, candidates: Sequence[Candidate], rounds: Sequence[Round]) -> list[Entry]:
        """Those that were tried, the best first."""
        entries = running = [Entry(candidate) for candidate in candidates]
        for number, (step, kept) in enumerate(zip(rounds, _KEPT, strict=True)):
            is_too_long = sum(entry.pace for entry in running) * step.work + running[0].pace > self.seconds_left
            if number and (len(running) == 1 or is_too_long):
                break
            by_kind = sorted(running, key=entries.index)
            for position, (_, family) in enumerate(groupby(by_kind, lambda entry: entry.candidate.kind)):
                if number or not position or self.seconds_left > 0:
                    self._measure(list(family), step)
            running = _survivors([entry for entry in running if entry.rounds > number], kept, not number)
        tried = [entry for entry in entries if entry.rounds]
        return sorted(tried, key=lambda entry: (-entry.rounds, entry.loss, entry.smooth_loss))

    def _measure(self, family: list[Entry], step: Round) -> None:
        """Candidates of one algorithm share what they can of each fit, and all share the pass that scores them."""
        learners = [entry.candidate.learner(step.effort, **self._columns) for entry in family]
        splits = {fold: self._split(fold, step.share) for fold in step.folds}
        start = time.monotonic()
        for fold, (train, held_out) in splits.items():
            models = list(learners[0]._train_all(learners, train))
            for entry, sums in zip(family, held_out.blocks.sum(_sums, models, self._metric), strict=True):
                entry.sums[fold] = np.where(np.isnan(sums), np.inf, sums)
        seconds = (time.monotonic() - start) / len(family)
        for entry in family:
            rows, *totals = np.sum(list(entry.sums.values()), axis=0)
            entry.loss, entry.smooth_loss, square = np.divide(totals, rows).tolist()
            entry.error = (max(square - entry.smooth_loss**2, 0) / rows) ** 0.5
            entry.rounds, entry.seconds, entry.pace = entry.rounds + 1, entry.seconds + seconds, seconds / step.work


def _survivors(entries: list[Entry], count: int, is_first: bool) -> list[Entry]:
    """The best first. After the first round each algorithm keeps its best, unless that is clearly behind."""
    ranked = sorted(entries, key=lambda entry: entry.smooth_loss)
    leader = ranked[0]
    close = [
        e
        for e in ranked
        if e is leader or e.smooth_loss <= leader.smooth_loss + _CERTAINTY * max(e.error, leader.error)
    ]
    champions = {entry.candidate.kind: entry for entry in reversed(close)}.values() if is_first else ()
    chosen = sorted(close, key=lambda entry: entry not in champions)[:count]
    return [entry for entry in close if entry in chosen]
