"""What is kept of the tasks that have ended: their sums, a compact row for each, and their operators' figures."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

from pyrite.engine import commands as cmd

OUTCOMES = ("succeeded", "discarded", "failed", "crashed", "executor lost", "input lost")
METRICS = (
    "cpu_seconds",
    "shuffle_read_bytes",
    "shuffle_remote_bytes",
    "shuffle_fetches",
    "shuffle_written_bytes",
    "spilled_bytes",
    "result_bytes",
)
COLUMNS = ("task", "partition", "attempt", "executor", "outcome", "started", "seconds", *METRICS)

_OUTCOME_NUMBERS = {outcome: number for number, outcome in enumerate(OUTCOMES)}
_FAILED = _OUTCOME_NUMBERS["failed"]
_ZEROS = (0,) * len(METRICS)
_ERRORS_OF_STAGE = 20
_STATEMENTS_OF_STAGE = 10


class Tally:
    succeeded = discarded = failed = 0
    seconds = first_start = 0.0

    def __init__(self) -> None:
        self.metrics: dict[str, float] = {}

    def add(self, task: cmd.TaskEnded, now: float) -> None:
        if not 0 < self.first_start <= now - task.seconds:
            self.first_start = now - task.seconds
        if task.outcome == "succeeded":
            self.succeeded += 1
        elif task.outcome == "discarded":
            self.discarded += 1
        else:
            self.failed += 1
        self.seconds += task.seconds
        sums = self.metrics
        for name, value in task.metrics.items():
            sums[name] = sums.get(name, 0) + value

    def __getitem__(self, metric: str) -> float:
        return self.metrics.get(metric, 0)


class TaskTable:
    """A row of `COLUMNS` for each task, as doubles. The executor and the outcome are positions in their lists."""

    def __init__(self) -> None:
        self.cells = array("d")
        self.executors: dict[str, int] = {}
        self.errors: dict[int, str] = {}
        """Of the first tasks that failed."""

    def __len__(self) -> int:
        return len(self.cells) // len(COLUMNS)

    def add(self, task: cmd.TaskEnded, now: float) -> None:
        executor = self.executors.setdefault(task.executor, len(self.executors))
        outcome = _OUTCOME_NUMBERS.get(task.outcome, _FAILED)
        row = [task.task, task.partition, task.attempt, executor, outcome, now - task.seconds, task.seconds]
        row += map(task.metrics.get, METRICS, _ZEROS)
        self.cells.fromlist(row)
        if task.error and len(self.errors) < _ERRORS_OF_STAGE:
            self.errors[task.task] = task.error

    def drop_first(self, most: int) -> int:
        """Returns how many rows went."""
        count = min(most, len(self))
        del self.cells[: count * len(COLUMNS)]
        return count


class Profile:
    """The operators of a stage's SQL statements. Those of statements with the same plan are summed."""

    def __init__(self) -> None:
        self.statements: dict[tuple[Any, ...], list[list[Any]]] = {}

    def add(self, statements: Sequence[Sequence[Sequence[Any]]]) -> None:
        """Each operator is its depth, name, details, rows and seconds."""
        for operators in statements:
            shape = tuple((depth, name) for depth, name, *_ in operators)
            if shape in self.statements:
                for sums, (*_, rows, seconds) in zip(self.statements[shape], operators, strict=True):
                    sums[-2:] = sums[-2] + rows, sums[-1] + seconds
            elif len(self.statements) < _STATEMENTS_OF_STAGE:
                self.statements[shape] = [list(operator) for operator in operators]
