"""Frequent patterns in sequences of sets of numbered items. A transaction is a sequence of one set.

A sequence or a pattern is a run of codes: twice an item's number, plus 1 if the item opens a set. Within a set the
numbers rise. Each of a few groups owns some of the items, gets every sequence from the first such item on, and finds
the patterns that start with one. So no group needs another's sequences, and the driver gets only patterns.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import slots
from pyrite.storage.formats.arrays import offsets_of, ranges

MOST_ITEMS = 1 << 27
"""In all patterns together."""


class Runs(NamedTuple):
    """Sequences or patterns, none of them empty, and how often each occurs."""

    starts: np.ndarray
    codes: np.ndarray
    counts: np.ndarray

    @classmethod
    def joined(cls, parts: list[Runs]) -> Runs:
        lengths = np.concatenate([np.diff(part.starts) for part in parts])
        codes, counts = np.concatenate([part.codes for part in parts]), np.concatenate([part.counts for part in parts])
        return cls(offsets_of(lengths), codes, counts)

    @property
    def owners(self) -> np.ndarray:
        """The run of each code."""
        return np.repeat(np.arange(len(self.counts), dtype=np.int32), np.diff(self.starts))

    def cut(self, firsts: np.ndarray, runs: np.ndarray) -> Runs:
        """Those runs, each from a position on."""
        starts, positions = spans(firsts, self.starts[runs + 1])
        return Runs(starts, self.codes[positions], self.counts[runs])

    def merged(self) -> Runs:
        """With each run once."""
        if not len(self.counts):
            return self
        buffers = [None, pa.py_buffer(self.starts.astype(np.int64) * self.codes.itemsize), pa.py_buffer(self.codes)]
        encoded = pa.Array.from_buffers(pa.large_binary(), len(self.counts), buffers).dictionary_encode()
        starts = slots(encoded.dictionary, np.int64, extra=1) // self.codes.itemsize
        codes = np.frombuffer(encoded.dictionary.buffers()[2], self.codes.dtype, starts[-1])
        return Runs(starts, codes, np.bincount(slots(encoded.indices, np.int32), self.counts).astype(np.int64))


def spans(firsts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each of some ranges starts among all their positions, and those."""
    return offsets_of(lengths := ends - firsts), ranges(firsts, lengths)


def sequences_of(owners: np.ndarray, sets: np.ndarray, items: np.ndarray) -> Runs:
    """From each item's number, or -1 to leave it out, and the numbers of its sequence and its set, which never fall."""
    owners, keys = owners[items >= 0], np.sort((sets.astype(np.int64) << 32 | items)[items >= 0])
    opens_set = np.diff(keys >> 32, prepend=-1) > 0
    starts = np.append(np.flatnonzero(np.diff(owners, prepend=-1)), len(keys))
    return Runs(starts, 2 * keys.astype(np.int32) + opens_set, np.ones(len(starts) - 1, np.int64)).merged()


def frequent(sequences: Blocks[Runs], items: int, least: int, longest: int, groups: int) -> Runs:
    """The shortest come first, and of those the most frequent."""
    groups = min(groups, items)
    with sequences.regroup(partial(_suffixes, groups), groups, _received) as shares:
        found = shares.each(_searched, items, groups, least, longest)
    _check_size(sum(len(part.codes) for part in found))
    patterns = Runs.joined(found)
    order = np.lexsort((patterns.codes[patterns.starts[:-1]], -patterns.counts, np.diff(patterns.starts)))
    return patterns.cut(patterns.starts[order], order)


def _check_size(items: int) -> None:
    if items > MOST_ITEMS:
        message = f"The frequent patterns have more than {MOST_ITEMS:,} items in all. Raise `minSupport`."
        raise IllegalArgumentException(message)


def _suffixes(groups: int, sequences: Runs) -> Iterator[tuple[int, Runs]]:
    owners, targets = sequences.owners, (sequences.codes >> 1) % groups
    for group in range(groups):
        positions = np.flatnonzero(targets == group)
        firsts = positions[np.diff(owners[positions], prepend=-1) > 0]
        yield group, sequences.cut(firsts, owners[firsts])


def _received(group: int, pieces: list[Runs]) -> tuple[int, Runs]:
    sequences = Runs.joined(pieces)
    sequences.codes[sequences.starts[:-1]] |= 1
    return group, sequences.merged()


def _searched(share: tuple[int, Runs], items: int, groups: int, least: int, longest: int) -> Runs:
    from pyrite.arrays.jit import read_only
    from pyrite.ml.fpm.kernels import search

    group, sequences = share
    bounds = np.append(np.flatnonzero(sequences.codes & 1), len(sequences.codes))
    set_ends, may_lead = np.repeat(bounds[1:], np.diff(bounds)), np.arange(items) % groups == group
    starts, weights = read_only(sequences.starts), read_only(sequences.counts)
    found, left = search(
        sequences.codes >> 1, set_ends, sequences.owners, starts, weights, may_lead, least, longest, MOST_ITEMS
    )
    _check_size(MOST_ITEMS - left)
    return _spelled(*found.reshape(-1, 4).T)


def _spelled(parents: np.ndarray, last_codes: np.ndarray, lengths: np.ndarray, counts: np.ndarray) -> Runs:
    """From the end of each pattern to its start."""
    starts = offsets_of(lengths)
    codes, nodes, positions = np.empty(starts[-1], np.int32), np.arange(len(parents)), starts[1:] - 1
    while len(nodes):
        codes[positions] = last_codes[nodes]
        goes_on = (nodes := parents[nodes]) >= 0
        nodes, positions = nodes[goes_on], positions[goes_on] - 1
    return Runs(starts, codes, counts.copy())
