"""Gathers the values of each key, from one input or several, within a task's memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from pyrite.engine.memory import Reservation, measured
from pyrite.engine.spill import Spilled, SpillFile
from pyrite.rdd.buckets import LAST_LEVEL, Buckets

Table = dict[Any, Any]
"""By key, the values as a list, or as a `Spilled` if they are many."""

_BYTES_PER_KEY = 130
# A key is heavy if it has this share of the values in memory.
_HEAVY_SHARE = 1 / 64


def group(sides: Sequence[Iterator[Any]], level: int = 0) -> Iterator[list[Table]]:
    """A table for each side, in as many rounds as memory demands. A key is in just one round.

    The tables are emptied when the next round is asked for.
    """
    with Reservation() as reservation:
        groups = [_Groups() for _ in sides]
        if _fill(groups, sides, reservation, must_fit=level == LAST_LEVEL):
            tables = [each.finish() for each in groups]
            yield tables
            for table in tables:
                table.clear()
            return
        buckets = [Buckets(level) for _ in sides]
        for each, side_buckets in zip(groups, buckets, strict=True):
            table = each.finish()
            side_buckets.add(chain.from_iterable(zip(repeat(key), values) for key, values in table.items()))
            table.clear()
    for rest, side_buckets in zip(sides, buckets, strict=True):
        side_buckets.add(rest)
    for parts in zip(*buckets, strict=True):
        yield from group(parts, level + 1)


def _fill(groups: list[_Groups], sides: Sequence[Iterator[Any]], reservation: Reservation, must_fit: bool) -> bool:
    """Read the sides into their groups. Returns False, and leaves the rest unread, if there are too many keys."""
    for filling, pairs in zip(groups, sides, strict=True):
        table = filling.table
        others = sum(each.size for each in groups if each is not filling)
        for piece, size in measured(pairs):
            for key, value in piece:
                table[key].append(value)
            filling.value_bytes += size
            if not reservation.resize(others + filling.size):
                relief = sum(each.heavy_bytes() for each in groups)
                if relief < (others + filling.size) // 2 and not must_fit:
                    return False
                for each in groups:
                    each.spill_heavy()
                others = sum(each.size for each in groups if each is not filling)
    return True


class _Groups:
    """One side's values by key."""

    def __init__(self) -> None:
        self.table: Table = defaultdict(list)
        self.value_bytes = 0
        self._spilled: dict[Any, Spilled] = {}
        self._file: SpillFile | None = None

    @property
    def size(self) -> int:
        return self.value_bytes + _BYTES_PER_KEY * len(self.table)

    def _heavy(self) -> dict[Any, list[Any]]:
        least = max(1, _HEAVY_SHARE * self._count(self.table))
        return {key: values for key, values in self.table.items() if len(values) >= least}

    @staticmethod
    def _count(table: Table) -> int:
        return sum(map(len, table.values()))

    def heavy_bytes(self) -> int:
        return self.value_bytes * self._count(self._heavy()) // max(self._count(self.table), 1)

    def spill_heavy(self) -> None:
        self.value_bytes -= self.heavy_bytes()
        for key, values in self._heavy().items():
            if key not in self._spilled:
                self._file = self._file or SpillFile()
                self._spilled[key] = Spilled(self._file)
            self._spilled[key].extend(values)
            values.clear()

    def finish(self) -> Table:
        for key, spilled in self._spilled.items():
            spilled.extend(self.table[key])
            self.table[key] = spilled
        self._spilled.clear()
        return self.table
