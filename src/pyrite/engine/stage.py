"""Cuts lineage into stages at shuffles, and flattens a stage into the work of one task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pyrite.engine.dataset import Dataset, Narrow, Operator, Shuffle, new_id

BlockId = tuple[int, int]
"""A dataset's id and a partition number."""


class ShuffleInput(NamedTuple):
    files: Sequence[str]
    reducer: int


class Node(NamedTuple):
    """One partition of one dataset, as an executor sees it."""

    code: Operator | bytes
    split: Any
    inputs: list[BlockId | ShuffleInput]
    cached: bool
    columnar: bool


class Work(NamedTuple):
    """All that an executor needs for a task. It is flat, so that deep lineage pickles without recursion."""

    task: int
    nodes: dict[BlockId, Node]
    root: BlockId
    num_reducers: int | None
    """Set if the output goes to a shuffle file; else it goes back to the driver."""


class Stage:
    """The datasets that one task computes in a pipeline: `dataset` and its narrow ancestors."""

    def __init__(self, dataset: Dataset, output: Shuffle | None = None) -> None:
        self.id = new_id() if output is None else output.id
        self.dataset = dataset
        self.output = output
        self.num_partitions = dataset.num_partitions
        self.on_driver = dataset.on_driver

    @cached_property
    def parents(self) -> list[Stage]:
        """The stages whose shuffles this one reads."""
        shuffles: dict[int, Shuffle] = {}
        seen = {self.dataset.id}
        unvisited = [self.dataset]
        while unvisited:
            for dependency in unvisited.pop().dependencies:
                if isinstance(dependency, Shuffle):
                    shuffles[dependency.id] = dependency
                elif dependency.parent.id not in seen:
                    seen.add(dependency.parent.id)
                    unvisited.append(dependency.parent)
        return [Stage(shuffle.parent, shuffle) for shuffle in shuffles.values()]

    def cached_blocks(self, partition: int) -> list[BlockId]:
        """The blocks that would save this partition's task work, nearest first."""
        return [(dataset.id, number) for dataset, number in self._walk(partition) if dataset.cached]

    def locations(self, partition: int) -> list[str]:
        """The executors that the task's sources prefer."""
        sources = ((dataset.locations, number) for dataset, number in self._walk(partition))
        return [place for locations, number in sources if locations for place in locations[number]]

    def work(self, task: int, partition: int, shuffle_files: Mapping[int, Sequence[str]]) -> Work:
        nodes = {}
        for dataset, number in self._walk(partition):
            inputs: list[BlockId | ShuffleInput] = []
            for dependency in dataset.dependencies:
                if isinstance(dependency, Narrow):
                    inputs += [(dependency.parent.id, n) for n in dependency.parent_partitions(number)]
                else:
                    inputs.append(ShuffleInput(shuffle_files[dependency.id], number))
            split = None if dataset.splits is None else dataset.splits[number]
            nodes[dataset.id, number] = Node(dataset.code, split, inputs, dataset.cached, dataset.columnar)
        num_reducers = None if self.output is None else self.output.num_reducers
        return Work(task, nodes, (self.dataset.id, partition), num_reducers)

    def _walk(self, partition: int) -> Iterator[tuple[Dataset, int]]:
        seen = set()
        unvisited = [(self.dataset, partition)]
        while unvisited:
            dataset, number = unvisited.pop()
            if (dataset.id, number) in seen:
                continue
            seen.add((dataset.id, number))
            yield dataset, number
            for dependency in dataset.dependencies:
                if isinstance(dependency, Narrow):
                    unvisited += [(dependency.parent, n) for n in dependency.parent_partitions(number)]
