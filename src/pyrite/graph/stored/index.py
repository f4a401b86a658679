"""The numbers of vertices. They count from 0 in the order of the ids, so the least number has the least id."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import arrays_of
from pyrite.graph import tables
from pyrite.graph.columns import ID
from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.sparse import NONE, NUMBER, Rows, numbers
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.expressions import Attribute
from pyrite.native.buffers import as_arrow, slots
from pyrite.sql import Column, DataFrame, SparkSession
from pyrite.sql import functions as F
from pyrite.storage.formats.arrays import spread

MOST_VERTICES = (1 << 31) - 1
_MOST_SLOTS_FOR_AN_ID = 16


def mixed(values: Array) -> Array:
    """A hash whose high bits depend on all bits of the value."""
    return values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


class IntegerLookup:
    """Finds sorted, distinct ids: by subtraction if they have no gaps, in a table if few, and else by hash."""

    def __init__(self, ids: Array) -> None:
        self._first = int(ids[0]) if len(ids) else 0
        self._span = int(ids[-1]) - self._first + 1 if len(ids) else 0
        self._table: Array | None = None
        self._buckets: tuple[Array, Array, Array] | None = None
        if self._span > min(_MOST_SLOTS_FOR_AN_ID * len(ids), MOST_VERTICES):
            self._bits = len(ids).bit_length()
            rows = Rows.of([(self._bucket_of(ids), numbers(len(ids)))], 1 << self._bits)
            self._buckets = rows.starts, ids[rows.values], rows.values
        elif self._span > len(ids):
            self._table = np.full(self._span + 1, NONE, NUMBER)
            self._table[ids - self._first] = numbers(len(ids))

    def _bucket_of(self, ids: Array) -> Array:
        return (mixed(ids) >> np.uint64(64 - self._bits)).astype(NUMBER)

    def __call__(self, ids: Array) -> Array:
        """The number of each, or NONE."""
        if self._buckets:
            found = self._bucket_of(ids)
            _search_buckets(ids, *self._buckets, found)
            return found
        offsets = (ids - self._first if self._first else ids).view(np.uint64)
        if offsets.max(initial=0) >= self._span:
            offsets = np.where(offsets < self._span, offsets, np.uint64(NONE))
        return offsets.astype(NUMBER) if self._table is None else self._table.take(offsets.view(np.int64), mode="clip")


@kernel
def _search_buckets(ids: Array, starts: Array, keys: Array, values: Array, found: Mutable) -> None:
    for n in range(len(ids)):
        bucket, number = found[n], NONE
        for place in range(starts[bucket], starts[bucket + 1]):
            if keys[place] == ids[n]:
                number = values[place]
        found[n] = number


class Index:
    """The ids, in order. Integers are looked up by kernels, and ids of any other type by joins."""

    def __init__(self, session: SparkSession, kind: t.DataType, ids: pa.Array) -> None:
        if len(ids) > MOST_VERTICES:
            raise IllegalArgumentException(f"A graph can have at most {MOST_VERTICES:,} vertices.")
        self.session = session
        self.kind = kind
        self.ids = ids
        self.is_integral = isinstance(kind, t.IntegralType)

    @classmethod
    def of(cls, vertices: DataFrame) -> Index:
        session, kind = vertices.sparkSession, vertices.schema[ID].dataType
        if is_integral := isinstance(kind, t.IntegralType):
            (ids,) = arrays_of(vertices.select(F.col(ID).cast(t.LONG)))
        else:
            (ids,) = arrays_of(vertices.select(ID).orderBy(ID))
        if ids.null_count:
            raise IllegalArgumentException("A vertex has a NULL id. Filter the vertices by `id IS NOT NULL`.")
        if not is_integral:
            index = cls(session, kind, ids)
            repeated = index.frame().groupBy(ID).count().where("count > 1").orderBy(ID).head(1)
            _refuse_repeated([row[ID] for row in repeated])
            return index
        values = slots(ids, np.int64)
        if not (values[1:] > values[:-1]).all():
            values = np.sort(values)
            _refuse_repeated(values[1:][values[1:] == values[:-1]][:1].tolist())
        return cls(session, kind, as_arrow(values))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def integers(self) -> Array:
        return slots(self.ids, np.int64)

    @cached_property
    def lookup(self) -> IntegerLookup:
        return IntegerLookup(self.integers)

    def frame(self, id: str = ID, number: str = "number") -> DataFrame:
        columns = tables.new_columns(**{id: self.kind, number: t.LONG})
        return tables.frame_over(self.session, columns, [self.ids, np.arange(len(self))])

    def find(self, frame: DataFrame, columns: Sequence[Column] = ()) -> tuple[Array, list[pa.Array]]:
        """The number of each row's `id`, or NONE; and the `columns` of those rows."""
        if self.is_integral:
            ids, *arrays = arrays_of(frame.select(F.col(ID).cast(t.LONG), *columns))
            return self.lookup(slots(ids, np.int64)), arrays
        joined = frame.join(self.frame("_id", "_number"), F.col(ID) == F.col("_id"), "left")
        found, *arrays = arrays_of(joined.select(F.coalesce("_number", F.lit(NONE)), *columns))
        return slots(found, np.int64).astype(NUMBER), arrays


def _refuse_repeated(ids: list[Any]) -> None:
    if ids:
        message = f"More than one vertex has the id {ids[0]!r}. Use dropDuplicates(['id']) on the vertices."
        raise IllegalArgumentException(message)


class Vertices(NamedTuple):
    """A graph's vertices, in an index that it may share with other graphs."""

    table: Index
    mask: Array | None = None
    """Which vertices of the index the graph lists, unless it lists all."""

    @property
    def length(self) -> int:
        return len(self.table) if self.mask is None else int(np.count_nonzero(self.mask))

    def listed(self, values: Any) -> Any:
        """From a value for each number, those of the graph's vertices."""
        if self.mask is None:
            return values
        return values[self.mask] if isinstance(values, np.ndarray) else tables.taken(values, np.flatnonzero(self.mask))

    def by_number(self, values: Any) -> Any:
        """The reverse of `listed`. Other vertices get NULL, or in a NumPy array 0."""
        if self.mask is None:
            return values
        if not isinstance(values, np.ndarray):
            return spread(values, np.flatnonzero(self.mask), len(self.mask))
        filled = np.zeros(len(self.mask), values.dtype)
        filled[self.mask] = values
        return filled

    def frame(self, columns: Sequence[Attribute], arrays: Sequence[Any]) -> DataFrame:
        """The ids, and columns that have a value for each listed vertex."""
        id = tables.new_columns(id=self.table.kind)
        return tables.frame_over(self.table.session, [*id, *columns], [self.listed(self.table.ids), *arrays])

    def among(self, frame: DataFrame) -> Array:
        """For each number, whether `frame` has its id."""
        found, _ = self.table.find(frame)
        mask = np.zeros(len(self.table), bool)
        mask[found[found != NONE]] = True
        return mask if self.mask is None else mask & self.mask

    def read(self, frame: DataFrame, columns: Sequence[Column]) -> list[pa.Array]:
        """Columns of the vertices' DataFrame, in the order of `listed`."""
        found, arrays = self.table.find(frame, columns)
        expected = self.listed(numbers(len(self.table)))
        if np.array_equal(found, expected):
            return arrays
        rows = np.full(len(self.table), -1)
        if len(found) == len(expected) and NONE not in found:
            rows[found] = np.arange(len(found))
        if (order := self.listed(rows)).min(initial=0) < 0 or len(found) != len(expected):
            message = "The vertices have other ids than when the graph was stored. Cache them, or make a new graph."
            raise IllegalArgumentException(message)
        return [tables.taken(array, order) for array in arrays]

    def numbers_of(self, ids: Sequence[Any]) -> Array:
        """For ids that the user names."""
        wanted = [(place, id.item() if isinstance(id, np.generic) else id) for place, id in enumerate(ids)]
        if any(id is None for _, id in wanted):
            raise IllegalArgumentException("None is not the id of a vertex.")
        schema = t.StructType([t.StructField("place", t.LONG), t.StructField(ID, self.table.kind)])
        found, (places,) = self.table.find(self.table.session.createDataFrame(wanted, schema), [F.col("place")])
        found = found[np.argsort(slots(places, np.int64))]
        for id, number in zip(ids, found, strict=True):
            if number == NONE or (self.mask is not None and not self.mask[number]):
                raise IllegalArgumentException(f"The graph has no vertex with the id {id!r}.")
        return found
