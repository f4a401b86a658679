"""What the libraries see of their data, wherever it is kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

if TYPE_CHECKING:
    from pyrite.sql import DataFrame

T = TypeVar("T")
R = TypeVar("R")

BLOCK_BYTES = 4 << 20
"""Small enough for the processor's cache, and large enough that Python's share of a pass is small."""


class Place(NamedTuple):
    """Where a block stands among all."""

    number: int
    start: int
    """How many rows come before it. Draw a row's random numbers by its position, so that blocks don't matter."""
    notes: dict[Any, Any]
    """What earlier passes have noted for this block, such as the node that each row has reached in a tree.

    They are only a cache: on a cluster they may be missing, or older than the last pass. Note the pass that they
    belong to, and be ready to compute them again.
    """


class PerBlock(NamedTuple):
    """An argument of `each`, `reduce`, `sum` or `map` that differs by block. Each is sent only its own."""

    values: Sequence[Any]


def added(first: Any, second: Any) -> Any:
    """The sum of numbers or arrays, or of tuples of them part by part."""
    if not isinstance(first, tuple):
        return first + second
    parts = map(added, first, second)
    return first._make(parts) if hasattr(first, "_make") else tuple(parts)


class Blocks(ABC, Generic[T]):
    """A sequence of blocks that are computed once and kept. A block is any value that holds NumPy arrays.

    They are where SQL would run the query that they come from: in the driver, on all its cores and past its memory
    on disk, or in the executors' caches. Functions must suit both: they are picklable and safe in threads, and they
    change neither the block, whose arrays are read-only, nor their arguments. One of Spark's errors that they raise
    reaches the caller as it is.

    With `placed`, a function gets the block's `Place` after the block. A `with` statement frees the blocks at its
    end; otherwise they go when nothing refers to them.
    """

    lengths: list[int]
    """The rows that each block was built from."""
    in_driver = False
    """Whether functions and their arguments stay in this process."""

    @staticmethod
    def of(frame: DataFrame, build: Callable[..., T], size: int = BLOCK_BYTES) -> Blocks[T]:
        """The rows in their order. `build` is given internal Arrow arrays of about `size` bytes, one per column."""
        from pyrite.planner.plans import Staged

        session = frame.sparkSession
        plan = session._optimized(frame._plan)
        if isinstance(plan, Staged):
            from pyrite.arrays.in_executors import InExecutors

            return InExecutors.read(plan, session._database, build, size)
        from pyrite.arrays.in_driver import InDriver

        return InDriver.read(plan, session._database, build, size)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def num_rows(self) -> int:
        return sum(self.lengths)

    def each(self, function: Callable[..., R], *args: Any, placed: bool = False) -> list[R]:
        """`function(block, *args)` for each block, in their order."""
        shared, own = _separated(function, args, placed)
        return list(chain.from_iterable(self._run(partial(_listed, shared), own)))

    def reduce(self, function: Callable[..., R], merge: Callable[[R, R], R], *args: Any, placed: bool = False) -> R:
        """The results of `each`, merged in their order. There must be a block."""
        shared, own = _separated(function, args, placed)
        return reduce(merge, self._run(partial(_merged, shared, merge), own))

    def sum(self, function: Callable[..., R], *args: Any, placed: bool = False) -> R:
        return self.reduce(function, added, *args, placed=placed)

    def by_task(self, function: Callable[..., R], *args: Any) -> list[R]:
        """`function(visits, *args)` for runs of blocks, where `visits` yields each block and its place.

        It is for results that are too large to make anew for each block. No run is empty.
        """
        return self._run(partial(_visited, function, args), None)

    def map(self, function: Callable[..., R], *args: Any, placed: bool = False) -> Blocks[R]:
        """The results of `each`, as new blocks."""
        return self._map(*_separated(function, args, placed))

    @abstractmethod
    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, Any]]], count: int, join: Callable[[int, list[Any]], R]
    ) -> Blocks[R]:
        """`count` new blocks. `split` yields pieces of a block, each with the number of the block that gets it.

        `join` is given that number and the pieces, in the order of their senders. Each new block has length 1.
        """

    @abstractmethod
    def free(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.free()

    @abstractmethod
    def _run(self, work: Callable[[Iterator[Visit]], R], own: Sequence[Any] | None) -> list[R]:
        """What `work` gives for each run of blocks. `own` has each block's own arguments."""

    @abstractmethod
    def _map(self, call: Callable[[Visit], R], own: Sequence[Any] | None) -> Blocks[R]: ...

    def _starts(self) -> list[int]:
        return [0, *accumulate(self.lengths)]


class Visit(NamedTuple):
    block: Any
    place: Place
    own: Any


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    """With an empty `PerBlock` where the block's own go."""
    placed: bool

    def __call__(self, visit: Visit) -> Any:
        own = iter(visit.own or ())
        args = [next(own) if type(arg) is PerBlock else arg for arg in self.args]
        return self.function(visit.block, visit.place, *args) if self.placed else self.function(visit.block, *args)


def _separated(function: Callable[..., Any], args: Sequence[Any], placed: bool) -> tuple[_Call, list[Any] | None]:
    own = [arg.values for arg in args if type(arg) is PerBlock]
    shared = tuple(PerBlock(()) if type(arg) is PerBlock else arg for arg in args)
    return _Call(function, shared, placed), list(zip(*own, strict=True)) if own else None


def _listed(call: _Call, visits: Iterator[Visit]) -> list[Any]:
    return list(map(call, visits))


def _merged(call: _Call, merge: Callable[[Any, Any], Any], visits: Iterator[Visit]) -> Any:
    return reduce(merge, map(call, visits))


def _visited(function: Callable[..., R], args: Sequence[Any], visits: Iterator[Visit]) -> R:
    return function(((visit.block, visit.place) for visit in visits), *args)
