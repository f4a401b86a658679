"""A sparse matrix whose rows and columns have ids, such as ratings or a graph, in blocks of whole rows."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyrite.storage.formats.arrays import offsets_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from pyrite.arrays import Blocks

_SMALL_BLOCK, _LARGE_BLOCK, _MOST_SMALL_BLOCKS = 1 << 17, 1 << 22, 64
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Ids:
    """Distinct whole numbers in rising order. There is at least one."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ids, (self.values,)

    @cached_property
    def _table(self) -> np.ndarray | None:
        """Where the ids are dense enough, the position of each number from the least id to one past the largest."""
        if (span := int(self.values[-1]) - int(self.values[0]) + 2) > 8 * len(self):
            return None
        table = np.full(span, -1, np.int32)
        table[self.values - self.values[0]] = np.arange(len(self))
        return table

    def positions(self, ids: np.ndarray) -> np.ndarray:
        """-1 for an id that it doesn't have."""
        if self._table is not None:
            offsets = (ids.astype(np.int64, copy=False) - self.values[0]).view(np.uint64)
            return self._table.take(np.minimum(offsets, len(self._table) - 1).view(np.int64))
        found = np.searchsorted(self.values, ids)
        return np.where(self.values.take(found, mode="clip") == ids, found, -1).astype(np.int32)


class Entries(NamedTuple):
    """In any order. A pair of ids may come more than once."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def flipped(self) -> Entries:
        return Entries(self.columns, self.rows, self.values)


class Rows(NamedTuple):
    """Compressed rows, none of them empty."""

    rows: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def by_rows(entries: Blocks[Entries], flipped: bool = False) -> tuple[Blocks[Rows], Ids]:
    """The rows, or if `flipped` the columns, and their ids. There must be an entry."""
    small = min(2 * -(-entries.num_rows // (2 * _SMALL_BLOCK)), _MOST_SMALL_BLOCKS)
    count = max(small, entries.num_rows // _LARGE_BLOCK)
    rows = entries.regroup(partial(_split, count, flipped), count, _compressed)
    return rows, Ids(np.sort(np.concatenate(rows.each(lambda block: block.rows))))


def numbered(block: Rows, rows: Ids, columns: Ids) -> Rows:
    """With positions in place of ids."""
    return block._replace(rows=rows.positions(block.rows), columns=columns.positions(block.columns))


def _split(count: int, flipped: bool, entries: Entries) -> Iterator[tuple[int, Entries]]:
    entries = entries.flipped() if flipped else entries
    hashes = entries.rows.astype(np.uint64) * _GOLDEN >> np.uint64(32)
    targets = (hashes * np.uint64(count) >> np.uint64(32)).astype(np.min_scalar_type(count))
    order = np.argsort(targets, kind="stable")
    for target, (start, end) in enumerate(pairwise(offsets_of(np.bincount(targets, minlength=count)))):
        yield target, Entries(*[each.take(order[start:end]) for each in entries])


def _compressed(number: int, pieces: list[Entries]) -> Rows:
    rows, columns, values = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(rows)
    rows = rows.take(order)
    is_first = np.ones(len(rows), bool)
    is_first[1:] = rows[1:] != rows[:-1]
    return Rows(rows[is_first], np.append(np.flatnonzero(is_first), len(rows)), columns.take(order), values.take(order))
