"""Takes the matches of a portion one after another, and tells which rows the next portion needs again."""

from __future__ import annotations

import decimal
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pyrite.model.collector import collector_paused
from pyrite.native.database import Instance
from pyrite.planner.patterns.conditions import classify
from pyrite.planner.patterns.contexts import Contexts
from pyrite.planner.patterns.outlooks import Outlooks
from pyrite.planner.patterns.output import UNMATCHED, Found, Output
from pyrite.planner.patterns.portion import Portion, Progress
from pyrite.planner.patterns.program import Program, too_costly
from pyrite.planner.patterns.search import Search
from pyrite.planner.patterns.syntax import Rows, Skip
from pyrite.planner.patterns.walk import WAIT, Finder, Walk

_RUNS_AT_ONCE = 1 << 18


class Matcher:
    def __init__(self, program: Program, portion: Portion, database: Instance) -> None:
        self._program = program
        self._portion = portion
        outlooks = Outlooks(program, portion, classify(program, portion, database))
        self._finder: Finder = Walk(program, outlooks)
        if any(definition.dependent for definition in program.conditions.definitions):
            self._finder = Search(program, outlooks, Contexts(program, portion, database))
        self._output = Output(program, portion)
        self._waits_in_order = (
            program.skip is not Skip.TO_NEXT_ROW or program.shows_numbers or program.rows is Rows.WITH_UNMATCHED
        )
        """Whether an undecided match could change those after it."""
        self._is_due = np.zeros(portion.size, bool)
        self._is_covered = portion.spread(portion.progress.is_covered)
        self._start = outlooks.next_start[0]
        self._covered_to = 0

    def batches(self) -> Iterator[pa.RecordBatch]:
        while True:
            # Running sums of decimals keep all their digits.
            with collector_paused(), decimal.localcontext(prec=decimal.MAX_PREC):
                found = self._more()
            yield from self._output.batches(found)
            if self._start == self._portion.size:
                return

    def _more(self) -> Found:
        program, finder, size = self._program, self._finder, self._portion.size
        find, next_start, start = finder.find, finder.outlooks.next_start, self._start
        ahead = max([0, *[read.shift for read in program.outputs]])
        lacks_rows = self._portion.lacks(ahead).tolist() if ahead else None
        shows_unmatched = program.rows is Rows.WITH_UNMATCHED
        reads_each_row = program.is_aggregated and program.rows is Rows.ONE
        starts, last_runs, all_states, all_ends = found = Found([], [], [], [])
        while start < size and len(all_ends) < _RUNS_AT_ONCE:
            if (match := find(start)) is None:
                start = next_start[start + 1]
                continue
            states, ends = match
            if match is WAIT or (lacks_rows and ends and lacks_rows[ends[-1] - 1]):
                start = next_start[self._wait(start, found)]
                continue
            if shows_unmatched:
                self._cover(start, ends[-1] if ends else start + 1, found)
            if reads_each_row and ends:
                finder.steps += ends[-1] - start
                if finder.steps_left(start) < 0:
                    raise too_costly(program)
            starts.append(start)
            all_states += states
            all_ends += ends
            last_runs.append(len(all_ends))
            start = next_start[finder.resumption(start, match)]
        if shows_unmatched and start == size:
            self._cover(size, size, found)
        self._start = start
        return found

    def _wait(self, start: int, found: Found) -> int:
        """Leave a start to the next portion. Returns where to go on."""
        end = self._portion.ends.item(self._portion.partitions[start]) if self._waits_in_order else start + 1
        self._is_due[start:end] = True
        if self._program.rows is Rows.WITH_UNMATCHED:
            self._is_covered[start : max(start, self._covered_to)] = True
            self._cover(start, end, found)
        return end

    def _cover(self, start: int, end: int, found: Found) -> None:
        """The rows before `start` that no match has covered are unmatched."""
        if self._covered_to < start:
            found.starts.append(self._covered_to)
            found.states.append(UNMATCHED)
            found.ends.append(start)
            found.last_runs.append(len(found.ends))
        self._covered_to = max(self._covered_to, end)

    def leftover(self) -> tuple[np.ndarray, Progress]:
        """After `batches`: for each row, whether it is needed again, and with which progress."""
        program, portion = self._program, self._portion
        slots = np.arange(portion.size)
        first_due = np.minimum.reduceat(np.where(self._is_due | ~portion.has_row, slots, portion.size), portion.firsts)
        # One row shows that the partition has begun, and carries its number of matches.
        behind = max(program.behind, program.shows_numbers or bool(program.automaton.anchors))
        is_kept = (slots >= first_due[portion.partitions] - behind) & portion.is_open[portion.partitions]
        matches = portion.spread(portion.progress.matches)
        matches[portion.ends - 1] = self._output.matches
        is_kept, *progress = (values[portion.has_row] for values in (is_kept, self._is_due, self._is_covered, matches))
        return is_kept, Progress(*progress)
