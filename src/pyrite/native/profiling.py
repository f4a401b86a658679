"""The rows and the time of each operator of a statement, and how far it has come, for queries that are watched."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pyrite.engine.commands import shortened
from pyrite.engine.status import query_of
from pyrite.engine.task import Task

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_SETTINGS = """
SET enable_profiling = 'no_output';
SET tracked_metrics = ['operator.*'];
SET enable_progress_bar_print = false;
SET enable_progress_bar = true;
"""
_DETAILS = ("Join Type", "Conditions", "Filename(s)", "Filters", "Expression", "Order By", "Top", "FORMAT")
_BOOKKEEPING = ("RESULT_COLLECTOR", "CHECKPOINT")
_NAMELESS_COLUMN = r"(?<![\w/-])(f|#)\d+\b"
_MAX_DETAIL = 200
_MAX_OPERATORS = 300
_MAX_STATEMENTS = 10

_lock = threading.Lock()
_running: dict[Cursor, int] = {}
"""The query of each statement that runs."""


class _Recording:
    """A cursor that notes each statement's profile, since DuckDB keeps only the last."""

    def __init__(self, cursor: Cursor, task: Task) -> None:
        self._cursor = cursor
        self._task = task

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, *arguments: Any) -> Cursor:
        self.note()
        return self._cursor.execute(*arguments)

    def note(self) -> None:
        if len(self._task.statements) >= _MAX_STATEMENTS:
            return
        try:
            profile = json.loads(self._cursor.get_profiling_information())
        except RecursionError:
            return
        if operators := _flattened(profile.get("operator", [])):
            self._task.statements.append(operators)


@contextmanager
def recording(cursor: Cursor, task: Task) -> Iterator[Any]:
    """A stand-in for the cursor. What runs on it is reported with the task."""
    cursor.execute(_SETTINGS)
    recorder = _Recording(cursor, task)
    _running[cursor] = query_of(task.info.properties)
    try:
        yield recorder
        recorder.note()
    finally:
        with _lock:  # The cursor is about to be closed.
            del _running[cursor]


def fraction_done(query: int) -> float | None:
    """How far the query's statement in this process has come, if DuckDB can tell."""
    with _lock:
        percentages = [cursor.query_progress() for cursor, id in list(_running.items()) if id == query]
    return percentages[-1] / 100 if percentages and percentages[-1] > 0 else None


def _flattened(roots: list[dict[str, Any]]) -> list[list[Any]]:
    """Each operator's depth, name, details, rows and seconds, with its inputs after it."""
    operators: list[list[Any]] = []
    unvisited = [(root, 0) for root in reversed(roots)]
    while unvisited and len(operators) < _MAX_OPERATORS:
        operator, depth = unvisited.pop()
        name = operator["name"].strip()
        if name == "PROJECTION" and operators and operators[-1][:2] == [depth - 1, name]:
            operators[-1][-1] += round(operator["timing"], 6)  # A chain of them is one step to the user.
        elif name not in _BOOKKEEPING:
            details = _details(operator.get("extra_info", {}))
            operators.append([depth, name, details, operator["intermediate_rows"], round(operator["timing"], 6)])
            depth += 1
        unvisited += [(child, depth) for child in reversed(operator.get("children", ()))]
    return operators


def _details(info: dict[str, Any]) -> str:
    values = [info[key] for key in _DETAILS if key in info]
    parts = [" AND ".join(value) if isinstance(value, list) else value for value in values]
    text = "; ".join(part for part in parts if not re.search(_NAMELESS_COLUMN, part))
    # Columns have generated names here, so nothing tells which strings are secrets.
    return shortened(re.sub(r"'[^']*'", "'…'", text), _MAX_DETAIL)
