"""Numbers as the ranges that they are in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.base import Model
from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import BINARY, NOMINAL, Attribute
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinTransformer
from pyrite.ml.core.columns import appended
from pyrite.ml.core.expressions import lowered, refusal
from pyrite.ml.core.vector_arrays import VectorArray, bad_column
from pyrite.ml.feature.assembling import without_invalid
from pyrite.ml.feature.base import SKIP_OR_KEEP, HandlesInvalid, Input, OneOrMoreColumns, of_vectors, quantiles_of
from pyrite.ml.feature.rows import Entries, filled
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import Limit, at_least, each, param
from pyrite.model import types as t
from pyrite.model.numbers import format_float
from pyrite.model.vectors import VectorUDT
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.literals import literal
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f

_MOST_SPLITS_IN_SQL = 128


class Binarizer(OneOrMoreColumns, shared.HasThreshold, shared.HasThresholds, BuiltinTransformer):
    """1 for each number above the threshold, and 0 for all others, also NULL and NaN. It takes vectors too."""

    threshold = param(float, "For all columns.", 0.0)
    thresholds = param(list[float], "One for each of `inputCols`.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns, metadata = {}, {}
        for source, name, limit in zip(
            self._inputs(dataset), self._output_names, self._for_all("threshold", "thresholds"), strict=True
        ):
            if source.holds(VectorUDT):
                columns[name] = of_vectors(dataset, source.name, partial(_binarized, limit))
                metadata[name] = {} if source.size is None else attributes.vector_metadata(source.size)
            else:
                columns[name] = f.when(~f.isnan(source.numbers) & (source.numbers > limit), 1.0).otherwise(0.0)
                metadata[name] = Attribute(BINARY).metadata()
        return appended(dataset, columns, metadata)


def _binarized(threshold: float, vectors: VectorArray) -> pa.Array:
    entries = Entries.of(filled(vectors) if threshold < 0 else vectors)
    # As in Spark, NaN in a vector counts as 0 does.
    is_above = ~(entries.values <= threshold) if threshold < 0 else entries.values > threshold
    return entries.where(is_above).as_ones().compact(vectors.sizes)


def _buckets(inner: np.ndarray, array: pa.Array) -> pa.Array:
    """From the splits between the first and the last. As in Java, -0.0 is below a split at 0.0."""
    numbers = slots(array, np.float64)
    buckets = np.searchsorted(inner, numbers, "right")
    if ((inner == 0) & ~np.signbit(inner)).any():
        buckets -= (numbers == 0) & np.signbit(numbers)
    return as_arrow(buckets.astype(np.float64))


def _are_splits(splits: Sequence[float]) -> bool:
    return len(splits) >= 3 and all(low < high for low, high in pairwise(splits))


class Bucketizer(OneOrMoreColumns, HandlesInvalid, BuiltinTransformer, Model):
    """A bucket includes its lower end, and the last both. NaN is invalid; if it is kept, it has a bucket of its own."""

    splits = param(list[float], "The ends of the buckets.", None, Limit("three or more rising numbers", _are_splits))
    splitsArray = param(
        list[list[float]],
        "The `splits` for each of `inputCols`.",
        None,
        Limit("lists of three or more rising numbers", lambda lists: all(map(_are_splits, lists))),
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        inputs, columns, metadata = self._inputs(dataset), {}, {}
        for source, name, splits in zip(
            inputs, self._output_names, self._for_each("splits", "splitsArray"), strict=True
        ):
            columns[name] = self._bucket(source, splits)
            labels = [f"{low}, {high}" for low, high in pairwise(map(format_float, splits))]
            metadata[name] = Attribute(NOMINAL, None, labels, is_ordinal=True).metadata()
        if self._values.handleInvalid == "skip":
            dataset = without_invalid(dataset, inputs)
        return appended(dataset, columns, metadata)

    def _bucket(self, source: Input, splits: list[float]) -> Column:
        ends, last = [literal(split, t.DOUBLE) for split in splits], len(splits) - 1
        keeps = self._values.handleInvalid == "keep"

        def search(number: str, low: int, high: int) -> str:
            if high - low == 1:
                return str(low)
            middle = (low + high) // 2
            # In Java's order, -0.0 is below 0.0.
            is_zero = splits[middle] == 0 and math.copysign(1, splits[middle]) > 0
            is_below = f"signbit({number})" if is_zero else f"{number} < {ends[middle]}"
            return f"CASE WHEN {is_below} THEN {search(number, low, middle)} ELSE {search(number, middle, high)} END"

        def sql(number: str, bucket: str | None = None) -> str:
            refused = refusal(source.name, "has NaN", advice=SKIP_OR_KEEP)
            outside = refusal(source.name, "has ", number, f"The splits go from {splits[0]} to {splits[-1]}")
            return (
                f"CASE WHEN {number} >= {ends[0]} AND {number} <= {ends[-1]} THEN {bucket or search(number, 0, last)} "
                f"WHEN isnan({number}) THEN {last if keeps else refused} "
                f"WHEN {number} IS NOT NULL THEN {outside} END"
            )

        if len(splits) <= _MOST_SPLITS_IN_SQL:
            return lowered(sql, t.DOUBLE, source.numbers, nullable=True)
        buckets = computed(partial(_buckets, np.array(splits[1:-1])), t.DOUBLE, source.numbers)
        return lowered(sql, t.DOUBLE, source.numbers, buckets, nullable=True)


class QuantileDiscretizer(OneOrMoreColumns, HandlesInvalid, shared.HasRelativeError, BuiltinEstimator[Any]):
    """Finds buckets with equal numbers of rows. There are fewer buckets where values repeat."""

    numBuckets = param(int, "For all columns.", 2, at_least(2))
    numBucketsArray = param(list[int], "One for each of `inputCols`.", None, each(at_least(2)))

    def _fit(self, dataset: DataFrame) -> Bucketizer:
        inputs, counts = self._inputs(dataset), self._for_all("numBuckets", "numBucketsArray")
        shares = sorted({n / count for count in counts for n in range(1, count)})
        found = quantiles_of(dataset, [source.numbers for source in inputs], shares, self._values.relativeError)
        splits = []
        for source, count, values in zip(inputs, counts, found, strict=True):
            if not values:
                raise bad_column(source.name, "has no numbers to learn from")
            by_share = dict(zip(shares, values, strict=True))
            splits.append(sorted({-math.inf, *[by_share[n / count] + 0.0 for n in range(1, count)], math.inf}))
        model = Bucketizer(splits=splits[0]) if self.isSet("inputCol") else Bucketizer(splitsArray=splits)
        return self._copyValues(model._resetUid(self.uid))
