"""Lineage: a dataset is its partitions, dependencies, compute function, partitioner and preferred locations."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from pyrite.engine import codec

Input = Callable[[], Iterator[Any]]
"""Opens one input of a partition. Each call starts it again."""

new_id = itertools.count().__next__
"""Ids of datasets, shuffles, stages and jobs come from one sequence."""


class Partition(NamedTuple):
    """What an operator is given to compute one partition."""

    number: int
    split: Any
    """The source's description of this partition, such as a byte range. None for derived datasets."""
    inputs: Sequence[Input]
    """In the order of the dependencies: one per parent partition if narrow, one in all if wide."""


class Operator(Protocol):
    """A dataset's compute function. It is data, and holds no reference to the lineage."""

    def compute(self, partition: Partition) -> Iterator[Any]: ...


class Narrow:
    """Each partition reads a few whole partitions of `parent`, in the same task."""

    def __init__(self, parent: Dataset, mapping: Callable[[int], Sequence[int]] | None = None) -> None:
        self.parent = parent
        self._mapping = mapping

    def parent_partitions(self, number: int) -> Sequence[int]:
        return (number,) if self._mapping is None else self._mapping(number)


class Shuffle:
    """Each partition reads a part of every partition of `parent`.

    `parent` yields `(reducer, batch)` pairs. The input of partition n yields the batches that were sent to
    reducer n, ordered by the partition that sent them and then as they were sent.
    """

    def __init__(self, parent: Dataset, num_reducers: int) -> None:
        self.id = new_id()
        self.parent = parent
        self.num_reducers = num_reducers


class Dataset:
    """A node of the lineage. It yields Python records, or Arrow batches if it is `columnar`.

    The operator is pickled here, so the variables that its functions use are fixed from now on. A dataset that
    is computed `on_driver` keeps its operator as it is, and runs in the thread that asked for the job.
    """

    def __init__(
        self,
        operator: Operator,
        num_partitions: int,
        dependencies: Sequence[Narrow | Shuffle] = (),
        *,
        splits: Sequence[Any] | None = None,
        partitioner: object = None,
        locations: Sequence[Sequence[str]] | None = None,
        columnar: bool = False,
        on_driver: bool = False,
    ) -> None:
        self.id = new_id()
        self.operator = operator
        self.code: Operator | bytes = operator if on_driver else codec.dumps(operator)
        self.num_partitions = num_partitions
        self.dependencies = tuple(dependencies)
        self.splits = splits
        self.partitioner = partitioner
        self.locations = locations
        self.columnar = columnar
        self.on_driver = on_driver
        self.cached = False
