"""Terms and features at the positions that their hashes give. The hashes are Spark's."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.attributes import vector_metadata
from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.core.expressions import packed
from pyrite.ml.core.vector_arrays import VECTOR, items_of, nulls_of, refuse_nulls
from pyrite.ml.feature.base import AddsColumn, OneColumn, inputs_of
from pyrite.ml.feature.rows import Entries
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.arrow import array_of
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.hashes import Murmur3, hash_column
from pyrite.sql import DataFrame
from pyrite.sql import functions as f

_SEED = 42
_HASHABLE = t.StringType | t.BooleanType | t.IntegralType | t.FloatType | t.DoubleType | t.NullType


def hashed(terms: pa.Array, size: int) -> np.ndarray:
    """The position of each term."""
    if pa.types.is_floating(terms.type) and len(terms):
        # SQL's `hash` takes -0.0 for 0.0. Here only the NaNs are one value.
        numbers = slots(terms, f"f{terms.type.byte_width}")
        bits = np.where(np.isnan(numbers), np.nan, numbers).view(f"i{numbers.itemsize}")
        return np.where(nulls_of(terms), _SEED % size, hashed(as_arrow(bits), size))
    return hash_column(Murmur3(is_standard=True), terms, np.full(len(terms), _SEED, np.uint32)).view(np.int32) % size


class HashingTF(OneColumn, shared.HasNumFeatures, BuiltinTransformer):
    """Counts the terms of an array."""

    binary = param(bool, "Whether every count that is not 0 becomes 1.", False)

    def indexOf(self, term: Any) -> int:
        """The position of a term. A whole number is taken as an int if it fits, and else as a bigint."""
        kinds = {str: t.STRING, bool: t.BOOLEAN, float: t.DOUBLE, int: t.INT, type(None): t.INT}
        if (kind := kinds.get(type(term))) is None:
            raise IllegalArgumentException(f"A term is a string, a number or a boolean, not {type(term).__name__}.")
        is_long = type(term) is int and not -(1 << 31) <= term < 1 << 31
        self._check()
        return int(hashed(array_of([term], t.LONG if is_long else kind), self._values.numFeatures)[0])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, size, is_binary = self._input(dataset), self._values.numFeatures, self._values.binary
        name, has_terms = source.name, isinstance(getattr(source.field.dataType, "elementType", None), _HASHABLE)
        column = source.checked(t.ArrayType if has_terms else (), "arrays of strings, numbers or booleans")

        def counts(documents: pa.Array) -> pa.Array:
            refuse_nulls(documents, name)
            rows, terms = items_of(documents)
            entries = Entries.counted(len(documents), rows, hashed(terms, size))
            return (entries.as_ones() if is_binary else entries).vectors(size)

        return self._with_output(dataset, computed(counts, VECTOR, column), vector_metadata(size))


class FeatureHasher(AddsColumn, shared.HasInputCols, shared.HasNumFeatures, BuiltinTransformer):
    """A number goes where its column's name hashes to, and a category puts a 1 at `name=value`. NULL adds nothing."""

    categoricalCols = param(list[str], "The columns of numbers that are categories, as strings and booleans are.", [])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        size, names, numbers, categories = self._values.numFeatures, [], [], []
        for source in inputs_of(dataset, self._required("inputCols")):
            column = source.checked(t.NumericType | t.StringType | t.BooleanType, "numbers, strings or booleans")
            if source.holds(t.NumericType) and source.name not in self._values.categoricalCols:
                names.append(source.name)
                numbers.append(source.numbers)
            else:
                categories.append(f.concat(f.lit(f"{source.name}="), column.cast(t.STRING)))
        positions = hashed(array_of(names, t.STRING), size)

        def features(number_rows: pa.Array, category_rows: pa.Array) -> pa.Array:
            count, (rows, items), (other_rows, terms) = len(number_rows), items_of(number_rows), items_of(category_rows)
            values = slots(items, np.float64) if len(items) else np.empty(0)
            given = Entries(count, rows, np.tile(positions, count), values).where(~nulls_of(items))
            ones = Entries(count, other_rows, hashed(terms, size), np.ones(len(terms))).where(~nulls_of(terms))
            return given.chained(ones).summed().vectors(size)

        column = computed(features, VECTOR, packed(numbers, t.DOUBLE), packed(categories, t.STRING))
        return self._with_output(dataset, column, vector_metadata(size))
