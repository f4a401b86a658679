"""The operators that start a pipeline by reading other datasets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, repeat, zip_longest
from typing import Any, NamedTuple

from pyrite.engine import codec
from pyrite.engine.dataset import Partition
from pyrite.model.errors import PySparkValueError
from pyrite.rdd.groups import ResultIterable
from pyrite.rdd.partitioning import unroute
from pyrite.rdd.pipeline import Combiner, Kind, Step, loop_of


class Concatenation:
    """The records of all inputs, one input after another."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        return codec.Batched.of(batch for open_input in partition.inputs for batch in codec.batches_of(open_input()))


class Zip:
    def compute(self, partition: Partition) -> Iterator[Any]:
        absent = object()
        for pair in zip_longest(*(open_input() for open_input in partition.inputs), fillvalue=absent):
            if pair[0] is absent or pair[1] is absent:
                raise PySparkValueError(f"zip needs as many records on each side, unlike partition {partition.number}.")
            yield pair


class Product:
    """Each record of the first input with each of the second."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        return chain.from_iterable(self._rows(partition))

    def _rows(self, partition: Partition) -> Iterator[Iterator[Any]]:
        from pyrite.engine.memory import Reservation
        from pyrite.engine.spill import spool

        with Reservation() as reservation:
            right = spool(partition.inputs[1](), reservation)
            for record in partition.inputs[0]():
                yield zip(repeat(record), right)


class Collection:
    """A split is a `range`, or a list of encoded batches."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        return iter(partition.split) if isinstance(partition.split, range) else codec.decode_records(partition.split)


class ShuffledRecords:
    def compute(self, partition: Partition) -> Iterator[Any]:
        return chain.from_iterable(partition.inputs[0]())


class ShuffledPairs:
    def compute(self, partition: Partition) -> Iterator[Any]:
        return unroute(partition.inputs[0]())


class MergeByKey(NamedTuple):
    """One pair for each key. As a step's function, it follows a shuffle of the pairs that `COMBINE` made."""

    merge: Callable[[Any, Any], Any]

    def __call__(self, _: int, pairs: Iterator[Any]) -> Iterator[Any]:
        from pyrite.rdd.combining import combine_wholly

        return combine_wholly(loop_of([Step(Kind.COMBINE, Combiner(None, self.merge))]), pairs)


class Match(Enum):
    """What is made of each key's values."""

    GROUP = auto()
    COGROUP = auto()
    INNER = auto()
    LEFT_OUTER = auto()
    RIGHT_OUTER = auto()
    FULL_OUTER = auto()
    LEFT_ANTI = auto()


class GroupByKey(NamedTuple):
    """Groups or joins inputs that are partitioned alike. `shuffled` says which of them come from a shuffle."""

    match: Match
    shuffled: Sequence[bool]

    def outline(self) -> str:
        return self.match.name.lower()

    def compute(self, partition: Partition) -> Iterator[Any]:
        inputs = zip(partition.inputs, self.shuffled, strict=True)
        sides = [unroute(open_input()) if shuffled else open_input() for open_input, shuffled in inputs]
        firsts, batches = zip(*[codec.peeked(codec.batches_of(side)) for side in sides], strict=True)
        if any(isinstance(first, codec.Packed) for first in firsts):
            from pyrite.rdd.columnar.joining import matched

            return codec.Batched.of(matched(self, batches))
        return self.interpreted(list(map(chain.from_iterable, batches)))

    def interpreted(self, sides: Sequence[Iterator[Any]]) -> Iterator[Any]:
        from pyrite.rdd.grouping import group

        return chain.from_iterable(self._records(tables) for tables in group(sides))

    def _records(self, tables: list[dict[Any, Any]]) -> Iterator[Any]:
        if self.match is Match.GROUP:
            return zip(tables[0], map(ResultIterable, tables[0].values()), strict=True)
        if self.match is Match.COGROUP:
            return _cogrouped(tables)
        left, right = tables
        if self.match is Match.LEFT_ANTI:
            return ((key, value) for key, values in left.items() if key not in right for value in values)
        keeps_left = self.match in (Match.LEFT_OUTER, Match.FULL_OUTER)
        return _joined(left, right, keeps_left, keeps_right=self.match in (Match.RIGHT_OUTER, Match.FULL_OUTER))


def _cogrouped(tables: list[dict[Any, Any]]) -> Iterator[Any]:
    for position, table in enumerate(tables):
        earlier = tables[:position]
        for key in table:
            if not earlier or not any(key in other for other in earlier):
                yield key, tuple([ResultIterable(other.get(key) or []) for other in tables])


def _joined(left: dict[Any, Any], right: dict[Any, Any], keeps_left: bool, keeps_right: bool) -> Iterator[Any]:
    unmatched = (None,) if keeps_left else None
    for key, values in left.items():
        if (partners := right.get(key, unmatched)) is not None:
            for value in values:
                for partner in partners:
                    yield key, (value, partner)
    if keeps_right:
        yield from ((key, (None, value)) for key, values in right.items() if key not in left for value in values)
