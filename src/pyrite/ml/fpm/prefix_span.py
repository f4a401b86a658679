"""Frequent patterns in sequences of sets."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import frame_of
from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.columns import column_of, field_of
from pyrite.ml.core.vector_arrays import bad_column, items_of
from pyrite.ml.fpm.items import Items, mined
from pyrite.ml.fpm.patterns import Runs, sequences_of
from pyrite.ml.param.declaration import above, at_least, param
from pyrite.model import types as t
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import lists


class PrefixSpan(Builtin):
    minSupport = param(float, "The least share of the sequences that have a pattern.", 0.1, at_least(0))
    maxPatternLength = param(int, "The most items in a pattern.", 10, above(0))
    maxLocalProjDBSize = param(int, "When Spark searches within one task. It has no effect.", 32_000_000, above(0))
    sequenceCol = param(str, "The column of sequences, which are arrays of arrays of items.", "sequence")

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """Each `sequence` and its `freq`. A NULL row is left out."""
        self._ready(dataset, None)
        name, values = self._required("sequenceCol"), self._values
        kind = field_of(dataset, name).dataType
        if not (isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.ArrayType)):
            raise bad_column(name, f"must hold arrays of arrays, not {kind.simpleString()}")
        rows = dataset.select(column_of(dataset, name))
        found = mined(rows, 2, values.minSupport, partial(_sequences, name), values.maxPatternLength, None)
        starts, codes, counts = found.patterns
        bounds = np.append(np.flatnonzero(codes & 1), len(codes))
        patterns = lists(np.searchsorted(bounds, starts), lists(bounds, found.items.named(codes >> 1)))
        schema = t.StructType().add("sequence", kind, False).add("freq", t.LONG, False)
        return frame_of(dataset.sparkSession, schema, patterns, counts)


def _sequences(name: str, items: Items, column: pa.Array) -> Runs:
    owners, sets = items_of(column)
    if sets.null_count:
        raise bad_column(name, "has a sequence with a NULL set")
    set_numbers, keys = items_of(sets)
    return sequences_of(owners[set_numbers], set_numbers, items.numbers(keys))
