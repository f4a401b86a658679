"""Compressed sparse rows: how they are built, and the one pass that most algorithms are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.model.errors import IllegalArgumentException

NUMBER = np.uint32
"""Of vertices and of places in a row. Unsigned indices spare the kernels a test for negative ones."""
NONE = 0xFFFFFFFF
"""No vertex, or no distance."""


class Rows(NamedTuple):
    starts: Array
    """Where each row begins among the `values`, and where the last one ends."""
    values: Array

    @classmethod
    def of(cls, pieces: Sequence[tuple[Array, Array]], size: int) -> Rows:
        """A stable counting sort. A piece has the row, below `size`, of each of its values, and those values."""
        if sum(len(values) for _, values in pieces) > NONE:
            raise IllegalArgumentException(f"A partition can have at most {NONE:,} edges. Use more partitions.")
        starts = np.zeros(size + 2, NUMBER)
        for rows, _ in pieces:
            count(rows, starts[2:])
        np.cumsum(starts, out=starts)
        placed = np.empty(starts[-1], NUMBER)
        for rows, values in pieces:
            _place(rows, values, starts[1:], placed)
        return cls(starts[:-1], placed)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def row_of_each(self) -> Array:
        rows = np.empty(len(self.values), NUMBER)
        _expand(self.starts, rows)
        return rows


def numbers(size: int) -> Array:
    return np.arange(size, dtype=NUMBER)


def distinct(values: Array) -> Array:
    """In order. NumPy's `unique` hashes integers, which is far slower than its sort."""
    ordered = np.sort(values)
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(ordered) else ordered


def neutral(size: int, dtype: Any, least: bool) -> Array:
    """What `fold` starts from."""
    return np.full(size, np.iinfo(dtype).max, dtype) if least else np.zeros(size, dtype)


@kernel
def count(keys: Array, counts: Mutable) -> None:
    for n in range(len(keys)):
        counts[keys[n]] += 1


@kernel
def _place(rows: Array, values: Array, ends: Mutable, placed: Mutable) -> None:
    for n in range(len(rows)):
        end = ends[rows[n]]
        placed[end] = values[n]
        ends[rows[n]] = end + 1


@kernel
def _expand(starts: Array, rows: Mutable) -> None:
    for row in range(len(starts) - 1):
        for place in range(starts[row], starts[row + 1]):
            rows[place] = row


@kernel
def fold(starts: Array, columns: Array, values: Array, totals: Mutable, into_rows: bool, least: bool) -> None:
    """Send the value at one end of each entry to its other end, which keeps the sum or the `least`."""
    if into_rows:
        for row in range(len(starts) - 1):
            total = totals[row]
            if least:
                for place in range(starts[row], starts[row + 1]):
                    total = min(total, values[columns[place]])
            else:
                for place in range(starts[row], starts[row + 1]):
                    total += values[columns[place]]
            totals[row] = total
    else:
        for row in range(len(starts) - 1):
            value = values[row]
            for place in range(starts[row], starts[row + 1]):
                column = columns[place]
                totals[column] = min(totals[column], value) if least else totals[column] + value
