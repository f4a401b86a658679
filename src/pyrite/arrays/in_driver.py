"""Blocks on one machine. They take their memory from the cache's share of the budget, and past it go to disk."""

from __future__ import annotations

import os
import shutil
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyarrow as pa

from pyrite.arrays import frozen, threads
from pyrite.arrays.blocks import Blocks, Place, Visit
from pyrite.engine import codec
from pyrite.engine.cancellation import on_cancel
from pyrite.engine.dataset import Partition, new_id
from pyrite.model.errors import SparkRuntimeException
from pyrite.planner.slicing import run_spilling

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.engine.engine import Engine
    from pyrite.native.database import Database
    from pyrite.planner.plans import Plan

T = TypeVar("T")
R = TypeVar("R")

_BATCH_ROWS = 4096
# With its default, DuckDB's threads stand still for most of the time that wide rows take.
_READ_AHEAD = "SET max_streaming_buffer_size = '32MB'"


class _OnDisk(NamedTuple):
    path: str


class _Store:
    """Keeps values in memory while there is room. Any thread may add one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._id = new_id()
        self._folder = os.path.join(engine.scratch.folder, f"arrays-{self._id}")
        self._lock = threading.Lock()
        self.free = weakref.finalize(self, _forget, engine, self._id, self._folder)
        self.free.atexit = False

    def keep(self, value: object) -> Any:
        row, engine = frozen.freeze(value), self._engine
        with self._lock:
            if fits := engine.cache_used + row.nbytes <= engine.budget.cache:
                engine.held[self._id] = engine.held.get(self._id, 0) + row.nbytes
        if fits:
            return frozen.thaw(row)
        os.makedirs(self._folder, exist_ok=True)
        with open(path := os.path.join(self._folder, str(new_id())), "wb") as file:
            file.write(codec.encode(row))
        return _OnDisk(path)


def _forget(engine: Engine, id: int, folder: str) -> None:
    engine.held.pop(id, None)
    shutil.rmtree(folder, ignore_errors=True)


def _loaded(kept: Any) -> Any:
    if type(kept) is not _OnDisk:
        return kept
    with pa.memory_map(kept.path) as file:
        return frozen.thaw(codec.decode(file.read_buffer()))


class InDriver(Blocks[T]):
    in_driver = True

    def __init__(self, engine: Engine, store: _Store, kept: list[Any], lengths: list[int]) -> None:
        self._engine = engine
        self._store = store
        self._kept = kept
        self._notes: list[dict[Any, Any]] = [{} for _ in kept]
        self.lengths = lengths

    @classmethod
    def read(cls, plan: Plan, database: Database, build: Callable[..., T], size: int) -> InDriver[T]:
        engine = database.engine

        def fetch(cursor: Cursor, sql: str) -> InDriver[T]:
            store, kept, lengths = _Store(engine), [], []
            pending: deque[Future[Any]] = deque()
            if not plan.is_small:
                cursor.execute(_READ_AHEAD)
            for run in frozen.gathered(cursor.sql(sql).to_arrow_reader(_BATCH_ROWS), size):
                lengths.append(sum(map(len, run)))
                pending.append(threads.pool(engine.driver_cores).submit(_built, store, build, run))
                if len(pending) > engine.driver_cores:
                    kept.append(pending.popleft().result())
            return cls(engine, store, kept + [future.result() for future in pending], lengths)

        return run_spilling(plan, database, fetch)

    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, Any]]], count: int, join: Callable[[int, list[Any]], R]
    ) -> Blocks[R]:
        store = _Store(self._engine)
        received: list[list[Any]] = [[] for _ in range(count)]
        for sent in self.each(lambda block: [(number, store.keep(piece)) for number, piece in split(block)]):
            for number, piece in sent:
                received[number].append(piece)

        def assembled(pieces: list[Any], place: Place) -> R:
            taken = list(map(_loaded, pieces))
            pieces.clear()  # So the old and the new blocks are never both whole.
            return join(place.number, taken)

        with InDriver[list[Any]](self._engine, store, received, [1] * count) as parts:
            return parts.map(assembled, placed=True)

    def free(self) -> None:
        self._kept = self._notes = None  # type: ignore[assignment]
        self._store.free()

    def _map(self, call: Callable[[Visit], R], own: Sequence[Any] | None) -> Blocks[R]:
        store = _Store(self._engine)
        runs = self._run(lambda visits: [store.keep(call(visit)) for visit in visits], own)
        return InDriver(self._engine, store, [block for run in runs for block in run], self.lengths)

    def _run(self, work: Callable[[Iterator[Visit]], R], own: Sequence[Any] | None) -> list[R]:
        """Each thread has a fixed run of blocks, so that sums come out the same every time."""
        starts, stopped = self._starts(), threading.Event()
        count = min(self._engine.driver_cores, len(self))
        runs = [range(*ends) for ends in pairwise(len(self) * n // max(count, 1) for n in range(count + 1))]

        def visits(numbers: range) -> Iterator[Visit]:
            for number in numbers:
                if stopped.is_set():
                    raise SparkRuntimeException("The job was cancelled.", "SPARK_JOB_CANCELLED")
                notes, self._notes[number] = self._notes[number], {}  # If the pass fails, they may be half changed.
                yield Visit(_loaded(self._kept[number]), Place(number, starts[number], notes), own and own[number])
                self._notes[number] = notes

        def job() -> list[R]:
            with on_cancel(stopped.set):
                return threads.side_by_side(lambda run: work(visits(run)), runs, self._engine.driver_cores, stopped.set)

        return self._engine.run_here(_Job(job))


class _Job(NamedTuple):
    run: Callable[[], list[Any]]

    def compute(self, partition: Partition) -> Iterator[Any]:
        return iter(self.run())


def _built(store: _Store, build: Callable[..., Any], run: list[pa.RecordBatch]) -> Any:
    return store.keep(build(*frozen.joined(run)))
