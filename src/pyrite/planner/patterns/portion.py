"""The rows that are matched in one go: those of several partitions, of which some may have more to come."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow, flags, slots
from pyrite.planner.patterns.program import Fact

NOWHERE = -1
"""The slot of a row that does not exist. As an index it is the last slot, which has no row either."""

_LATEST = np.iinfo(np.int64).max


class Progress(NamedTuple):
    """For each row, what earlier portions have found."""

    is_due: np.ndarray
    """Whether it is still open if a match starts there."""
    is_covered: np.ndarray
    """Whether it was part of a match."""
    matches: np.ndarray
    """The greatest in a partition is the number of its matches."""

    @classmethod
    def fresh(cls, length: int) -> Progress:
        return cls(np.ones(length, bool), np.zeros(length, bool), np.zeros(length, np.int64))


class Portion:
    """Places are counted in slots: one for each row, and one for the end of each partition."""

    def __init__(
        self, rows: pa.RecordBatch, starts: np.ndarray, is_open: np.ndarray, progress: Progress, horizon: int | None
    ) -> None:
        """`starts` has each partition's first row. Rows that are to come have the time `horizon` or a later one."""
        self.rows = rows
        self.is_open = is_open
        self.progress = progress
        self._horizon = horizon
        numbers = np.arange(len(starts))
        self.size = len(rows) + len(starts)
        self.firsts = starts + numbers
        self.ends = np.append(starts[1:], len(rows)) + numbers
        self.partitions = np.repeat(numbers, self.ends - self.firsts + 1)
        self.has_row = np.ones(self.size, bool)
        self.has_row[self.ends] = False
        self.row_slots = np.where(self.has_row, np.arange(self.size), NOWHERE)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for each row as one for each slot, with 0 at the ends."""
        result = np.zeros(self.size, values.dtype)
        result[self.has_row] = values
        return result

    def shifted(self, places: np.ndarray, shift: int) -> np.ndarray:
        if not shift:
            return places
        partitions, moved = self.partitions[places], places + shift
        is_inside = (places != NOWHERE) & (moved >= self.firsts[partitions]) & (moved < self.ends[partitions])
        return np.where(is_inside, moved, NOWHERE)

    def read(self, what: int | Fact, places: np.ndarray) -> pa.Array:
        if what is Fact.PRESENT:
            return as_arrow(np.ones(len(places), bool), places != NOWHERE)
        return self.rows.column(what).take(as_arrow(places - self.partitions[places], places != NOWHERE))

    def lacks(self, ahead: int) -> np.ndarray:
        """For each slot, whether the row that is so far ahead of it is still to come."""
        return self.is_open[self.partitions] & (np.arange(ahead, self.size + ahead) >= self.ends[self.partitions])

    def limits(self, time: int, within: int) -> np.ndarray:
        """For a match that starts at each slot, the first slot that is too late for it."""
        column = self.rows.column(time)
        times = self.spread(slots(column, np.int64))
        is_known = self.spread(flags(column.is_valid()))
        times[self.ends] = times[self.ends - 1] if self._horizon is None else self._horizon
        is_known[self.ends] = True
        times[self.ends[~self.is_open]] = _LATEST
        # Ranks, which are small enough to be combined with the partition in one ascending number.
        ordered = np.sort(times[is_known])
        bases = self.partitions * (self.size + 1)
        ranks = np.maximum.accumulate(bases + np.searchsorted(ordered, times) * is_known)
        deadlines = np.searchsorted(ordered, np.minimum(times, _LATEST - within) + within, "right")
        return np.where(is_known, np.searchsorted(ranks, bases + deadlines), np.arange(self.size))
