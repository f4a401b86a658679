"""Blocks on a cluster: a cached dataset, which lineage rebuilds after a loss. A task maps them, and copies nothing."""

from __future__ import annotations

import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrite.arrays import frozen
from pyrite.arrays.blocks import Blocks, Place, Visit
from pyrite.engine import codec, task
from pyrite.engine.dataset import Dataset, Narrow, Partition, Shuffle, new_id
from pyrite.engine.levels import StorageLevel
from pyrite.engine.memory import size_of
from pyrite.model.errors import PySparkException, SparkRuntimeException
from pyrite.rdd.broadcast import Broadcast

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.engine.engine import Engine
    from pyrite.native.database import Database
    from pyrite.planner.plans import Staged

T = TypeVar("T")
R = TypeVar("R")

_MOST_BYTES_IN_A_TASK = 256 << 10

_alive: weakref.WeakValueDictionary[int, InExecutors[Any]] = weakref.WeakValueDictionary()
"""In the driver."""
_notes: dict[int, dict[bytes, tuple[dict[Any, Any], int]]] = {}
"""In a worker: by the id of the blocks and a block's stamp, its notes and their size."""


class _Kept(NamedTuple):
    block: Any
    length: int
    stamp: bytes
    """New each time that the block is computed, since its rows may then be in another order."""

    @classmethod
    def frozen(cls, length: int, make: Callable[..., Any], *args: Any) -> pa.RecordBatch:
        return frozen.freeze(cls(_or_failure(make, *args), length, os.urandom(16)))


class _Failure(NamedTuple):
    """Bad input, which the driver raises. Another attempt would only meet it again."""

    error: PySparkException


def _or_failure(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except PySparkException as error:
        return _Failure(error)


def _checked(value: Any) -> Any:
    if type(value) is _Failure:
        raise value.error
    return value


class _Share(NamedTuple):
    """The blocks of one partition."""

    first: int
    starts: list[int]
    """Of each block, and of what follows the last."""
    own: bytes | None


class InExecutors(Blocks[T]):
    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self._engine = engine
        self._dataset = dataset
        self._id = new_id()
        _alive[self._id] = self
        engine.cache(dataset, StorageLevel.MEMORY_AND_DISK)
        measured = engine.run(Dataset(_Measure(), dataset.num_partitions, [Narrow(dataset)]))
        self._counts = list(map(len, measured))
        self.lengths = [_checked(length) for lengths in measured for length in lengths]

    @classmethod
    def read(cls, plan: Staged, database: Database, build: Callable[..., T], size: int) -> InExecutors[T]:
        from pyrite.planner.staged.results import in_tasks

        rows = in_tasks(plan, database)
        return cls(database.engine, Dataset(_Build(build, size), rows.num_partitions, [Narrow(rows)], columnar=True))

    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, Any]]], count: int, join: Callable[[int, list[Any]], R]
    ) -> Blocks[R]:
        senders = Dataset(_Split(self._packed(split)), len(self._counts), [Narrow(self._dataset)])
        shuffle: Shuffle = self._engine.shuffle(senders, count)
        return InExecutors(self._engine, Dataset(_Join(self._packed(join)), count, [shuffle], columnar=True))

    def free(self) -> None:
        _alive.pop(self._id, None)
        self._engine.drop(self._dataset)

    def _map(self, call: Callable[[Visit], R], own: Sequence[Any] | None) -> Blocks[R]:
        operator = _Map(self._packed(call), self._id, frozenset(_alive))
        return InExecutors(self._engine, self._derived(operator, own, columnar=True))

    def _run(self, work: Callable[[Iterator[Visit]], R], own: Sequence[Any] | None) -> list[R]:
        dataset = self._derived(_Run(self._packed(work), self._id, frozenset(_alive)), own, columnar=False)
        filled = [number for number, count in enumerate(self._counts) if count]
        return [_checked(result) for (result,) in self._engine.run(dataset, filled)] if filled else []

    def _derived(self, operator: _Run | _Map, own: Sequence[Any] | None, columnar: bool) -> Dataset:
        starts, shares, first = self._starts(), [], 0
        for count in self._counts:
            arguments = None if own is None else codec.dumps(own[first : first + count])
            shares.append(_Share(first, starts[first : first + count + 1], arguments))
            first += count
        return Dataset(operator, len(shares), [Narrow(self._dataset)], splits=shares, columnar=columnar)

    def _packed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function that holds a large model goes to each node once, and not with each task."""
        if len(codec.dumps_with_needs(function)[0]) <= _MOST_BYTES_IN_A_TASK:
            return function
        return partial(_call_broadcast, Broadcast._create(self._engine, function))


def _call_broadcast(function: Broadcast[Callable[..., Any]], *args: Any) -> Any:
    return function.value(*args)


class _Build(NamedTuple):
    build: Callable[..., Any]
    size: int

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        for run in frozen.gathered(partition.inputs[0](), self.size):
            yield _Kept.frozen(sum(map(len, run)), self.build, *frozen.joined(run))


class _Measure:
    def compute(self, partition: Partition) -> Iterator[Any]:
        for kept in map(frozen.thaw, partition.inputs[0]()):
            yield kept.block if type(kept.block) is _Failure else kept.length


class _Run(NamedTuple):
    work: Callable[[Iterator[Visit]], Any]
    id: int
    alive: frozenset[int]

    def compute(self, partition: Partition) -> Iterator[Any]:
        yield _or_failure(self.work, (visit for visit, _ in _visits(partition, self.id, self.alive)))


class _Map(NamedTuple):
    call: Callable[[Visit], Any]
    id: int
    alive: frozenset[int]

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        for visit, length in _visits(partition, self.id, self.alive):
            yield _Kept.frozen(length, self.call, visit)


def _visits(partition: Partition, id: int, alive: frozenset[int]) -> Iterator[tuple[Visit, int]]:
    """Each block with its length. Notes are kept while all of them fit in half of a task's memory."""
    share: _Share = partition.split
    own = share.own and pickle.loads(share.own)
    for gone in _notes.keys() - alive:
        del _notes[gone]
    noted = _notes.setdefault(id, {})
    running = task.current()
    assert running is not None
    room = running.site.task_memory // 2 - sum(size for each in _notes.values() for _, size in each.values())
    lengths = [end - start for start, end in zip(share.starts, share.starts[1:], strict=False)]
    for position, kept in enumerate(map(frozen.thaw, partition.inputs[0]())):
        if not lengths or kept.length != lengths.pop(0):
            raise _changed()
        notes, size = noted.pop(kept.stamp, ({}, 0))
        place = Place(share.first + position, share.starts[position], notes)
        yield Visit(_checked(kept.block), place, own and own[position]), kept.length
        room += size
        if notes and (size := size_of(notes)) <= room:
            noted[kept.stamp] = notes, size
            room -= size
    if lengths:
        raise _changed()


def _changed() -> SparkRuntimeException:
    message = "Some of the input was lost, and had other rows when it was computed again. Checkpoint it first."
    return SparkRuntimeException(message)


class _Split(NamedTuple):
    split: Callable[[Any], Iterable[tuple[int, Any]]]

    def compute(self, partition: Partition) -> Iterator[tuple[int, pa.RecordBatch]]:
        for kept in map(frozen.thaw, partition.inputs[0]()):
            for number, piece in self.split(kept.block):
                yield number, frozen.freeze(piece)


class _Join(NamedTuple):
    join: Callable[[int, list[Any]], Any]

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        yield _Kept.frozen(1, self.join, partition.number, list(map(frozen.thaw, partition.inputs[0]())))
