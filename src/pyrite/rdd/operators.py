"""The operators of the datasets that start a pipeline: sources, and readers of other datasets."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from pyrite.engine import codec
from pyrite.engine.dataset import Partition
from pyrite.storage import lines


class Collection:
    """A split is a `range`, or a list of encoded batches."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        if isinstance(partition.split, range):
            return iter(partition.split)
        return chain.from_iterable(map(codec.decode, partition.split))


class TextLines(NamedTuple):
    """A split is a `LineSplit`."""

    as_text: bool

    def compute(self, partition: Partition) -> Iterator[Any]:
        if self.as_text:
            return chain.from_iterable(lines.read_lines(partition.split))
        return chain.from_iterable(map(bytes.splitlines, lines.read_chunks(partition.split)))


class Concatenation:
    """The records of all inputs, one input after another."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        return chain.from_iterable(open_input() for open_input in partition.inputs)


class ShuffledRecords:
    def compute(self, partition: Partition) -> Iterator[Any]:
        return chain.from_iterable(partition.inputs[0]())
