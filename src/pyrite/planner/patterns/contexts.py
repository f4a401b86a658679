"""What an attempt at a match remembers of its rows so far, for the conditions that read them.

A context is a tuple of cells: slots of marked rows, counts and sums. Each state has a generated function that takes
a row into the context. It drops the cells that no later condition reads, so that attempts which have the same future
have equal contexts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.native.arrow import array_of
from pyrite.native.buffers import as_arrow, truths
from pyrite.native.database import Instance
from pyrite.planner.patterns.automaton import ACCEPT
from pyrite.planner.patterns.conditions import evaluate, for_all_slots
from pyrite.planner.patterns.portion import NOWHERE, Portion
from pyrite.planner.patterns.program import Mark, Program, Read, Side, Tally, Test

Context = tuple[Any, ...]
Question = tuple[Any, ...]
"""A variable, and then the slots and totals that the inputs of its condition come from."""
Advance = Callable[[Context, int], tuple[Context | None, Question | None]]
"""From a context and the next row's slot: the new context, or None if the row does not fit; and what is left to ask."""
Verdict = bool | PySparkException

_Memory = Mark | Tally
_COMPARISONS = {"=": "==", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


class Contexts:
    def __init__(self, program: Program, portion: Portion, database: Instance) -> None:
        self._program = program
        self._portion = portion
        self._database = database
        self._sources = [
            list(dict.fromkeys(map(_source, definition.dependent.inputs))) if definition.dependent else []
            for definition in program.conditions.definitions
        ]
        self._cells: dict[_Memory, list[str]] = {}
        """The last has the value that conditions read."""
        self._initial: dict[str, Any] = {}
        for memory in dict.fromkeys(source for sources in self._sources for source in sources if source):
            first = {f"c{len(self._initial) + n}": value for n, value in enumerate(_initial_cells(memory))}
            self._cells[memory] = list(first)
            self._initial |= first
        self.empty: Context = tuple(self._initial.values())
        self._columns: dict[str, Any] = {}
        self._load_addends()
        self._has_sides = self._load_sides()
        made: dict[tuple[int, frozenset[_Memory]], Advance] = {}
        self.advances: list[Advance] = []
        """For each state."""
        for key in zip(program.automaton.variables, self._read_later(), strict=True):
            made[key] = made.get(key) or self._advance(*key)
            self.advances.append(made[key])

    def _load_addends(self) -> None:
        if formulas := self._program.conditions.addends:
            self._addends = for_all_slots(formulas, self._portion, self._database)
        for tally in self._cells:
            if isinstance(tally, Tally):
                column = tally.column + (tally.function in ("min", "max"))
                self._columns[f"addends{tally.column}"] = self._addends.column(column).to_pylist()

    def _load_sides(self) -> bool:
        """If that raises, perhaps for a row that no match would come to, each condition is asked when it is due."""
        if not (formulas := self._program.conditions.sides):
            return False
        try:
            sides = for_all_slots(formulas, self._portion, self._database)
        except PySparkException:
            return False
        self._columns |= {f"side{n}": column.to_pylist() for n, column in enumerate(sides.columns)}
        return True

    def _read_later(self) -> list[frozenset[_Memory]]:
        """For each state, what the conditions of the states that can come after it read."""
        automaton = self._program.automaton
        later: list[frozenset[_Memory]] = [frozenset()] * automaton.start
        own = [frozenset(filter(None, self._sources[variable])) for variable in automaton.variables]
        has_grown = True
        while has_grown:
            has_grown = False
            for state, known in enumerate(later):
                targets = [target for target in automaton.follow[state] if target != ACCEPT]
                later[state] = known.union(*[own[target] | later[target] for target in targets])
                has_grown |= later[state] != known
        return later

    def _advance(self, variable: int, read_later: frozenset[_Memory]) -> Advance:
        """Its text has only names and numbers of our own."""
        definition, sources = self._program.conditions.definitions[variable], self._sources[variable]
        lines = [f"[{', '.join(self._initial)}] = context"]
        for memory, cells in self._cells.items():
            if variable in memory.variables and (memory in read_later or memory in sources):
                lines += _updates(memory, cells)
        question = "None"
        if definition.test and self._has_sides:
            lines.append(f"if not {self._truth(definition.test, True)}: return None, None")
        elif definition.dependent:
            question = f"({variable}, {', '.join(map(self._cell, sources))})"
        kept = {cell for memory in read_later for cell in self._cells[memory]}
        cells = [cell if cell in kept else repr(value) for cell, value in self._initial.items()]
        lines.append(f"return ({''.join(f'{cell}, ' for cell in cells)}), {question}")
        exec("\n    ".join(["def advance(context, at):", *lines]), self._columns)
        return self._columns.pop("advance")

    def _cell(self, source: _Memory | None) -> str:
        return "at" if source is None else self._cells[source][-1]

    def _truth(self, test: Test | Side, wanted: bool) -> str:
        """Python for whether the test has this value, and so is not NULL."""
        if isinstance(test, Side):
            return f"(side{test.column}[{self._cell(test.mark)}] is {wanted})"
        operator, operands = test
        if operator == "not":
            return self._truth(operands[0], not wanted)
        if operator in ("and", "or"):
            word = " and " if (operator == "and") == wanted else " or "
            return f"({word.join([self._truth(operand, wanted) for operand in operands])})"
        a, b = (f"side{side.column}[{self._cell(side.mark)}]" for side in operands if isinstance(side, Side))
        if operator == "<=>":
            return f"(({a} == {b}) is {wanted})"
        return f"((a := {a}) is not None and (b := {b}) is not None and (a {_COMPARISONS[operator]} b) is {wanted})"

    def answer(self, questions: Sequence[Question]) -> list[Verdict]:
        """They are all about one variable. An error is the verdict of just the questions that cause it."""
        try:
            return self._evaluate(questions)
        except PySparkException as error:
            if len(questions) == 1:
                return [error]
        half = len(questions) // 2
        return self.answer(questions[:half]) + self.answer(questions[half:])

    def _evaluate(self, questions: Sequence[Question]) -> list[Verdict]:
        variable, (_, *columns) = questions[0][0], zip(*questions, strict=True)
        formulas = self._program.conditions.definitions[variable].dependent
        assert formulas is not None
        cells = dict(zip(self._sources[variable], columns, strict=True))
        inputs = [self._input(each, cells[_source(each)]) for each in formulas.inputs]
        return truths(evaluate(formulas, inputs, len(questions), self._database).column(0)).tolist()

    def _input(self, wanted: Read | Tally, cells: Sequence[Any]) -> pa.Array:
        if isinstance(wanted, Tally) and wanted.function == "sum":
            # As text, which holds integers, decimals and doubles exactly.
            return array_of([None if total is None else str(total) for total in cells], t.STRING)
        numbers = np.array(cells, np.int64)
        if isinstance(wanted, Read):
            return self._portion.read(wanted.what, self._portion.shifted(numbers, wanted.shift))
        if wanted.function == "count":
            return as_arrow(numbers)
        return self._addends.column(wanted.column).take(as_arrow(numbers, numbers != NOWHERE))


def _source(wanted: Read | Tally) -> _Memory | None:
    return wanted.mark if isinstance(wanted, Read) else wanted


def _initial_cells(memory: _Memory) -> list[Any]:
    if isinstance(memory, Tally):
        return [{"count": 0, "sum": None}.get(memory.function, NOWHERE)]
    return [NOWHERE] * (memory.skip + 1) if memory.from_last else [0, NOWHERE]


def _updates(memory: _Memory, cells: list[str]) -> Iterator[str]:
    """The statements that take the row `at` into these cells."""
    cell = cells[-1]
    if isinstance(memory, Mark):
        if memory.from_last:
            yield f"{', '.join(cells)} = {', '.join(['at', *cells[:-1]])}"
        else:
            yield f"if {cells[0]} == {memory.skip}: {cell} = at"
            yield f"if {cells[0]} <= {memory.skip}: {cells[0]} += 1"
        return
    addends = f"addends{memory.column}"
    is_better = f"{cell} == {NOWHERE} or value {'<' if memory.function == 'min' else '>'} {addends}[{cell}]"
    changes = {"count": f"{cell} + 1", "sum": f"value if {cell} is None else {cell} + value"}
    change = changes.get(memory.function, f"at if {is_better} else {cell}")
    yield f"if (value := {addends}[at]) is not None: {cell} = {change}"
