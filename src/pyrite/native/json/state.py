"""SQL that computes values in steps, so that later ones can use earlier ones more than once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from pyrite.native.sql import variable
from pyrite.native.types import field_of, struct_of

Place = Callable[[], str]
"""Gives the SQL that reads a value from the state, in the step that is being written."""


class State:
    """A struct that grows in steps, each of which keeps the state before it as its first field.

    DuckDB's time to bind a lambda doubles with each lambda around it, so steps follow one another and don't nest.
    """

    def __init__(self) -> None:
        self.steps: list[tuple[str, str]] = []
        """The name of the state before a step, and the SQL of the one after it."""
        self._name = variable()

    def at(self, step: int) -> str:
        """The SQL, in the step that is being written, of the state after so many steps."""
        return reduce(field_of, [0] * (len(self.steps) - step), self._name)

    def add(self, values: Sequence[str]) -> list[Place]:
        self.finish(struct_of([self._name, *values]))
        step = len(self.steps)
        return [partial(self._field, step, n + 1) for n in range(len(values))]

    def _field(self, step: int, position: int) -> str:
        return field_of(self.at(step), position)

    def finish(self, value: str) -> None:
        self.steps.append((self._name, value))
        self._name = variable()

    def of_value(self, first: str) -> str:
        return reduce(lambda state, step: f"invoke(lambda {step[0]}: {step[1]}, {state})", self.steps, first)

    def of_each(self, firsts: str) -> str:
        return reduce(lambda states, step: f"list_transform({states}, lambda {step[0]}: {step[1]})", self.steps, firsts)
