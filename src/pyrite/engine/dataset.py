"""Lineage: a dataset is its partitions, dependencies, compute function, partitioner and preferred locations."""

from __future__ import annotations

import itertools
from bisect import bisect_right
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


class Part(NamedTuple):
    """The batches of a shuffle that were sent to some reducers, by all map partitions or by some."""

    reducers: range
    maps: range | None = None


class Shuffle:
    """Each partition reads a part of every partition of `parent`.

    `parent` yields `(reducer, batch)` pairs. The input of partition n yields the batches that were sent to
    reducer n, ordered by the partition that sent them and then as they were sent.
    """

    def __init__(self, parent: Dataset, num_reducers: int) -> None:
        self.id = new_id()
        self.parent = parent
        self.num_reducers = num_reducers
        self.is_measured = parent.columnar
        """Whether map tasks report the bytes and rows that they send to each reducer."""

    def part(self, number: int) -> Part:
        """What a partition reads."""
        return Part(range(number, number + 1))

    def regrouped(self, parts: Sequence[Part]) -> Shuffle:
        """A dependency on the same files, in which partition n reads `parts[n]`: by sender, then by reducer."""
        return _Regrouped(self, parts)


class _Regrouped(Shuffle):
    def __init__(self, whole: Shuffle, parts: Sequence[Part]) -> None:
        vars(self).update(vars(whole))
        self._whole = whole  # The files last as long as it does.
        self._parts = parts

    def part(self, number: int) -> Part:
        return self._parts[number]


class Dataset:
    """A node of the lineage. It yields Python records, or Arrow batches if it is `columnar`.

    The operator is pickled here, so the variables that its functions use are fixed from now on. A dataset that
    is computed `on_driver` keeps its operator as it is, and runs in the thread that asked for the job.
    `locations` names, for each partition, the executors or hosts that it would best run on. The tasks of a
    `barrier` dataset all run at the same time. `nesting` is how many iterators the operator stacks up.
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
        barrier: bool = False,
        nesting: int = 1,
    ) -> None:
        self.id = new_id()
        self.operator = operator
        self.code: Operator | bytes
        self.code, self.needs = (operator, []) if on_driver else codec.dumps_with_needs(operator)
        self.num_partitions = num_partitions
        self.dependencies = tuple(dependencies)
        self.splits = splits
        self.partitioner = partitioner
        self.locations = locations
        self.columnar = columnar
        self.on_driver = on_driver
        self.barrier = barrier
        self.nesting = nesting

    def describe(self) -> str:
        """Its operator and id, and what the operator's own `outline` says."""
        title = f"{type(self.operator).__name__.lstrip('_')}[{self.id}]"
        return f"{title} {self.operator.outline()}" if hasattr(self.operator, "outline") else title

    def reads(self, number: int) -> list[tuple[Dataset, int] | Shuffle]:
        """The inputs of a partition: partitions of parents, and shuffles."""
        inputs: list[tuple[Dataset, int] | Shuffle] = []
        for dependency in self.dependencies:
            if isinstance(dependency, Narrow):
                inputs += [(dependency.parent, n) for n in dependency.parent_partitions(number)]
            else:
                inputs.append(dependency)
        return inputs

    def ancestors(self) -> Iterator[Dataset]:
        """This dataset and all that it derives from, each once."""
        seen = {self.id}
        unvisited = [self]
        while unvisited:
            yield (dataset := unvisited.pop())
            for dependency in dataset.dependencies:
                if dependency.parent.id not in seen:
                    seen.add(dependency.parent.id)
                    unvisited.append(dependency.parent)

    def become(self, source: Dataset) -> None:
        """Forget the lineage, and get the same records in the way that `source` does."""
        self.operator, self.code, self.needs, self.splits = source.operator, source.code, source.needs, source.splits
        self.dependencies, self.locations = source.dependencies, source.locations
        self.barrier, self.nesting = source.barrier, source.nesting


class Union(Dataset):
    """The partitions of all parents, one parent after another. A partition finds its parent without a scan."""

    def __init__(self, operator: Operator, parents: Sequence[Dataset]) -> None:
        self._starts = [0, *itertools.accumulate(parent.num_partitions for parent in parents)]
        super().__init__(operator, self._starts[-1], [Narrow(parent) for parent in parents])

    def reads(self, number: int) -> list[tuple[Dataset, int] | Shuffle]:
        if not self.dependencies:
            return []
        position = bisect_right(self._starts, number) - 1
        return [(self.dependencies[position].parent, number - self._starts[position])]


def even_spans(length: int, count: int) -> list[tuple[int, int]]:
    """The start and the end of each of `count` slices, as Spark cuts them."""
    return list(itertools.pairwise(length * number // count for number in range(count + 1)))
