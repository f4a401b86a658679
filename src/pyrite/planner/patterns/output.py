"""Turns matches into rows of the values that their measures read. SQL then computes the measures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.native.batches import batch_from
from pyrite.native.buffers import as_arrow
from pyrite.planner.patterns.portion import NOWHERE, Portion
from pyrite.planner.patterns.program import Fact, Mark, Program, Read
from pyrite.planner.patterns.syntax import Rows

UNMATCHED = -1
"""The state, and the variable, of a run of rows between matches."""

_BATCH_ROWS = 1 << 17


class Found(NamedTuple):
    """Matches, and the runs of them all."""

    starts: list[int]
    last_runs: list[int]
    """How many runs there are up to the end of each match."""
    states: list[int]
    ends: list[int]


class _Tape:
    """The rows of all matches, laid end to end. Only the runs are stored."""

    def __init__(self, found: Found, program: Program) -> None:
        self.starts, last_runs, states, ends = (np.array(values, np.int64) for values in found)
        first_runs = np.append(0, last_runs[:-1])
        has_rows = last_runs > first_runs
        run_starts = np.roll(ends, 1)
        run_starts[first_runs[has_rows]] = self.starts[has_rows]
        self._lengths = ends - run_starts
        self._bounds = np.append(0, np.cumsum(self._lengths))
        self.firsts, self.ends = self._bounds[first_runs], self._bounds[last_runs]
        """Where each match is on the tape."""
        states = np.append(states, UNMATCHED)  # For the place after the last run.
        self._variables = np.append(program.automaton.variables, UNMATCHED).astype(np.int32)[states]
        self._excluded = np.append(program.automaton.excluded, False).astype(bool)[states]
        self.is_match = ~has_rows | (states[first_runs] != UNMATCHED)
        self._counts: dict[frozenset[int], tuple[np.ndarray, np.ndarray]] = {}

    def _runs(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._bounds, places, "right") - 1

    def variables(self, places: np.ndarray) -> np.ndarray:
        return self._variables[self._runs(places)]

    def is_excluded(self, places: np.ndarray) -> np.ndarray:
        return self._excluded[self._runs(places)]

    def marked(self, mark: Mark, firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Where the marked row is in each stretch of the tape, or NOWHERE."""
        if mark.variables not in self._counts:
            is_wanted = np.isin(self._variables, list(mark.variables))
            self._counts[mark.variables] = is_wanted, np.append(0, np.cumsum(self._lengths * is_wanted[:-1]))
        is_wanted, counts = self._counts[mark.variables]

        def count_before(places: np.ndarray) -> np.ndarray:
            runs = self._runs(places)
            return counts[runs] + (places - self._bounds[runs]) * is_wanted[runs]

        low, high = count_before(firsts), count_before(ends)
        wanted = high - 1 - mark.skip if mark.from_last else low + mark.skip
        runs = np.searchsorted(counts, wanted, "right") - 1
        return np.where((low <= wanted) & (wanted < high), self._bounds[runs] + wanted - counts[runs], NOWHERE)


class Output:
    def __init__(self, program: Program, portion: Portion) -> None:
        self._program = program
        self._portion = portion
        progress = portion.progress
        self._is_new = portion.spread(progress.is_due & ~progress.is_covered)
        self.matches = np.maximum.reduceat(portion.spread(progress.matches), portion.firsts)
        """How many each partition has had."""

    def batches(self, found: Found) -> Iterator[pa.RecordBatch]:
        """An empty match has one row, that at which it starts."""
        if not found.starts:
            return
        program, tape = self._program, _Tape(found, self._program)
        numbers, lengths = self._numbers(tape), tape.ends - tape.firsts
        counts = np.maximum(lengths, program.rows is not Rows.OMIT_EMPTY)
        if program.rows is Rows.ONE and not program.is_aggregated:
            counts = np.ones_like(lengths)
        totals = np.cumsum(counts)
        for first in range(0, totals[-1], _BATCH_ROWS):
            rows = np.arange(first, min(first + _BATCH_ROWS, totals[-1]))
            matches = np.searchsorted(totals, rows, "right")
            offsets = rows - (totals - counts)[matches]
            if program.rows is Rows.WITH_UNMATCHED:
                is_shown = tape.is_match[matches] | self._is_new[tape.starts[matches] + offsets]
                matches, offsets = matches[is_shown], offsets[is_shown]
            if len(matches):
                batch = _Rows(self._portion, tape, matches, offsets, numbers[matches])
                yield batch_from([batch.column(read) for read in program.outputs], len(matches))

    def _numbers(self, tape: _Tape) -> np.ndarray:
        partitions = self._portion.partitions[tape.starts[tape.is_match]]
        numbers = np.zeros(len(tape.starts), np.int64)
        ranks = np.arange(len(partitions)) - np.searchsorted(partitions, partitions)
        numbers[tape.is_match] = self.matches[partitions] + ranks + 1
        self.matches += np.bincount(partitions, minlength=len(self.matches))
        return numbers


class _Rows:
    """Output rows, each of which is at some offset in some match."""

    def __init__(
        self, portion: Portion, tape: _Tape, matches: np.ndarray, offsets: np.ndarray, numbers: np.ndarray
    ) -> None:
        self._portion = portion
        self._tape = tape
        self._numbers = numbers
        self._firsts, self._ends = tape.firsts[matches], tape.ends[matches]
        self._to_slots = tape.starts[matches] - self._firsts
        self._places: dict[Mark | None, np.ndarray] = {None: self._firsts + offsets}

    def _place(self, mark: Mark | None) -> np.ndarray:
        if mark is not None and mark not in self._places:
            ends = self._ends if mark.is_final else np.minimum(self._places[None] + 1, self._ends)
            self._places[mark] = self._tape.marked(mark, self._firsts, ends)
        return self._places[mark]

    def column(self, read: Read) -> pa.Array:
        if read.what is Fact.MATCH_NUMBER:
            return as_arrow(self._numbers, self._numbers > 0)
        places = self._place(read.mark)
        if read.what is Fact.OFFSET:
            return as_arrow(places - self._firsts)
        if read.what not in (Fact.VARIABLE, Fact.EXCLUDED):
            slots = np.where(places == NOWHERE, NOWHERE, places + self._to_slots)
            return self._portion.read(read.what, self._portion.shifted(slots, read.shift))
        moved = places + read.shift
        is_inside = (places != NOWHERE) & (self._firsts <= moved) & (moved < self._ends)
        if read.what is Fact.EXCLUDED:
            return as_arrow(np.ones(len(places), bool), is_inside & self._tape.is_excluded(moved))
        variables = self._tape.variables(moved)
        return as_arrow(variables, is_inside & (variables != UNMATCHED))
