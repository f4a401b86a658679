"""The frequent items of a column, which may have any type, and their numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.arrays.frames import arrays_of
from pyrite.ml.core.vector_arrays import nulls_of
from pyrite.ml.fpm import patterns
from pyrite.model import types as t
from pyrite.native.buffers import as_arrow, slots
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

_BLOCKS_FOR_A_GROUP = 16
_EXACT_TIMES = {"timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSXXX", "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS"}


def _is_own_key(kind: t.DataType) -> bool:
    return isinstance(kind, t.AtomicType) and kind not in (t.FLOAT, t.DOUBLE)


def _key(item: Column, kind: t.DataType) -> Column:
    """What Arrow can look up, and tells apart just as SQL does."""
    return item if _is_own_key(kind) else F.to_json(F.array(item), _EXACT_TIMES)


def keyed(column: Column, kind: t.DataType, depth: int = 1) -> Column:
    """Arrays of that depth, with keys in place of their items."""
    if _is_own_key(kind):
        return column
    return F.transform(column, lambda each: keyed(each, kind, depth - 1)) if depth else _key(column, kind)


class Items(NamedTuple):
    """In the order of their numbers."""

    values: pa.Array
    keys: pa.Array

    @classmethod
    def of(cls, frame: DataFrame, *order: Column | str) -> Items:
        """From a column `item`."""
        kind = frame.schema["item"].dataType
        return cls(*arrays_of(frame.orderBy(*order).select("item", _key(F.col("item"), kind))))

    def numbers(self, keys: pa.Array) -> np.ndarray:
        """-1 for what is not frequent."""
        from pyarrow.compute import index_in

        if not len(keys) or not len(self.keys):
            return np.full(len(keys), -1, np.int32)
        found = index_in(keys, value_set=self.keys.cast(keys.type))
        return np.where(nulls_of(found), -1, slots(found, np.int32))

    def named(self, numbers: np.ndarray) -> pa.Array:
        return self.values.take(as_arrow(numbers))


class Mined(NamedTuple):
    items: Items
    patterns: patterns.Runs
    rows: int


def mined(
    rows: DataFrame, depth: int, support: float, encode: Callable[..., patterns.Runs], longest: int, groups: int | None
) -> Mined:
    """`rows` has one column, of sets (`depth` 1) or of sequences of sets (2). `encode` takes the items and a block.

    As in Spark, a set's rarest item comes first in an itemset, and last in a sequence.
    """
    rows = rows.toDF("row").dropna().localCheckpoint()
    least = math.ceil(support * (count := rows.count()))
    # `flatten` would give NULL for a sequence with a NULL set.
    distinct = F.array_distinct(F.flatten(F.array_compact("row"))) if depth == 2 else F.col("row")
    each = rows.select(F.explode(distinct).alias("item"))
    kind = each.schema["item"].dataType
    counts = each.groupBy(_key(F.col("item"), kind).alias("key")).agg(
        F.any_value("item").alias("item"), F.count("*").alias("rows")
    )
    order = (F.desc("rows"), F.asc("key")) if depth == 2 else (F.asc("rows"), F.desc("key"))
    items = Items.of(counts.where(F.col("rows") >= least), *order)
    if not len(items.keys):
        return Mined(items, patterns.Runs(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.int64)), count)
    with Blocks.of(rows.select(keyed(F.col("row"), kind, depth)), partial(encode, items)) as blocks:
        cores = rows.sparkSession.sparkContext.defaultParallelism
        groups = groups or max(min(cores, 2 * len(blocks)), len(blocks) // _BLOCKS_FOR_A_GROUP)
        return Mined(items, patterns.frequent(blocks, len(items.keys), least, longest, groups), count)
