"""Tasks as columns, and what stands out among them: stragglers, skew and retries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrite.engine.status import StageStatus
from pyrite.engine.tallies import COLUMNS, OUTCOMES
from pyrite.ui.application import Application

KINDS = ("succeeded", "discarded", "running", "retry", "straggler", "failed")
"""How a task is shown. A later one is drawn over an earlier one."""
SUCCEEDED, DISCARDED, RUNNING, RETRY, STRAGGLER, FAILED = range(len(KINDS))

# A task stands out with so many times its stage's median, if the difference is large enough to matter.
_FACTOR = 3
_MIN_EXTRA_SECONDS = 0.25
_MIN_EXTRA_BYTES = 64 << 10

_OUTCOMES = (*OUTCOMES, "running")
_COLUMNS = (*COLUMNS, "stage", "kind")
_AT = {name: position for position, name in enumerate(_COLUMNS)}
_WHOLE = ("task", "partition", "attempt", "stage")


class Skew(NamedTuple):
    partition: int
    most: float
    median: float


class Tasks:
    """A row for each task. Its executor is a position in `executors`."""

    def __init__(self, rows: np.ndarray, executors: list[str], errors: dict[int, str]) -> None:
        self._rows = rows
        self.executors = executors
        self.errors = errors

    @classmethod
    def of(cls, app: Application, stages: Sequence[StageStatus]) -> Tasks:
        executors: dict[str, int] = {}
        running: dict[int, list[list[float]]] = {}
        for id, task in app.status.running.copy().items():
            executor, outcome = executors.setdefault(task.executor, len(executors)), _OUTCOMES.index("running")
            row = [id, task.partition, task.attempt, executor, outcome, task.started, app.now - task.started]
            running.setdefault(task.stage, []).append(row + [0] * (len(COLUMNS) - len(row)))
        parts = [np.empty((0, len(_COLUMNS)))]
        for stage in stages:
            rows = np.frombuffer(stage.table.cells[:]).reshape(-1, len(COLUMNS))
            numbers = [executors.setdefault(name, len(executors)) for name in stage.table.executors.copy()]
            rows[:, _AT["executor"]] = np.take(numbers, rows[:, _AT["executor"]].astype(int))
            if stage.is_open and stage.id in running:
                rows = np.vstack([rows, running[stage.id]])
            parts.append(np.column_stack([rows, np.full(len(rows), stage.id), _kinds(rows)]))
        errors = {task: error for stage in stages for task, error in stage.table.errors.copy().items()}
        return cls(np.concatenate(parts), list(executors), errors)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._rows[:, _AT[column]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in self._rows.tolist():
            task: dict[str, Any] = dict(zip(_COLUMNS, row, strict=True))
            task |= {name: int(task[name]) for name in _WHOLE}
            for name, meanings in (("executor", self.executors), ("outcome", _OUTCOMES), ("kind", KINDS)):
                task[name] = meanings[int(task[name])]
            yield task | {"error": self.errors.get(task["task"], "")}

    def where(self, chosen: Any) -> Tasks:
        """`chosen` is a mask, positions or a slice."""
        return Tasks(self._rows[chosen], self.executors, self.errors)

    def ordered(self, column: str, descending: bool = False) -> Tasks:
        return self.where(np.argsort(-self[column] if descending else self[column], kind="stable"))

    def with_outcome(self, *outcomes: str) -> Tasks:
        return self.where(np.isin(self["outcome"], [_OUTCOMES.index(outcome) for outcome in outcomes]))

    def of_kind(self, kind: str) -> Tasks:
        return self.where(self["kind"] == KINDS.index(kind))

    def by_executor(self) -> dict[str, Tasks]:
        parts = {name: self.where(self["executor"] == number) for number, name in enumerate(self.executors)}
        return {name: parts[name] for name in sorted(parts, key=executor_order) if len(parts[name])}

    def quantiles(self, column: str, fractions: Sequence[float]) -> list[float]:
        """Each is the value of a task, at the rank that Spark takes."""
        values = np.sort(self[column])
        return [float(values[min(int(fraction * len(values)), len(values) - 1)]) for fraction in fractions]

    def skew(self) -> Skew | None:
        """The partition that read the most of a shuffle, if that stands out."""
        sizes = self["shuffle_read_bytes"]
        if not _stand_out(sizes, sizes, _MIN_EXTRA_BYTES).any():
            return None
        return Skew(int(self["partition"][sizes.argmax()]), sizes.max(), _lower_median(sizes))


def executor_order(name: str) -> tuple[int, str]:
    return len(name), name


def _lower_median(values: np.ndarray) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])


def _stand_out(values: np.ndarray, usual: np.ndarray, margin: float) -> np.ndarray:
    if not len(usual):
        return np.zeros(len(values), bool)
    median = _lower_median(usual)
    return values > max(_FACTOR * median, median + margin)


def _kinds(rows: np.ndarray) -> np.ndarray:
    outcomes, seconds = rows[:, _AT["outcome"]], rows[:, _AT["seconds"]]
    by_outcome = [KINDS.index(outcome) if outcome in KINDS else FAILED for outcome in _OUTCOMES]
    kinds = np.take(by_outcome, outcomes.astype(int))
    is_slow = _stand_out(seconds, seconds[kinds == SUCCEEDED], _MIN_EXTRA_SECONDS)
    kinds[(kinds == SUCCEEDED) & (rows[:, _AT["attempt"]] > 0)] = RETRY
    kinds[is_slow & (kinds != FAILED)] = STRAGGLER
    return kinds
