"""Joining columns into one vector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import Attribute
from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.core.columns import vector_column
from pyrite.ml.core.expressions import lowered, packed, refusal
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, bad_column
from pyrite.ml.feature.base import SKIP_OR_KEEP, AddsColumn, HandlesInvalid, Input, inputs_of
from pyrite.ml.feature.encoding import hot_positions
from pyrite.ml.feature.rows import Entries, compact_vectors
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import at_least, one_of, param
from pyrite.model import types as t
from pyrite.model.vectors import SPARSE, VectorUDT
from pyrite.native.types import field_of
from pyrite.sql import Column, DataFrame
from pyrite.storage.formats.arrays import ranges


def as_number(source: Input) -> Column:
    """An input that holds no vectors, as doubles."""
    column = source.checked(t.NumericType | t.BooleanType, "numbers, booleans or vectors")
    return column if source.holds(t.DoubleType) else column.cast(t.DOUBLE)


def size_of(vectors: Column) -> Column:
    def sql(vector: str) -> str:
        form, size, values = (field_of(vector, n) for n in (0, 1, 3))
        return f"CASE WHEN {form} = {SPARSE} THEN {size} ELSE len({values}) END"

    return lowered(sql, t.INT, vectors)


class _Group(NamedTuple):
    """The inputs of one kind: their names, and where each starts in the result and how much of it it takes."""

    names: list[str]
    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, members: Sequence[tuple[str, int, int]]) -> _Group:
        return cls([each[0] for each in members], *[np.array([each[n] for each in members], int) for n in (1, 2)])

    @property
    def positions(self) -> np.ndarray:
        return ranges(self.starts, self.sizes)


@dataclass(frozen=True, eq=False)
class _Assembly:
    """The kernel. Its arguments are the numbers and the positions of ones in one array, and the vectors in another."""

    size: int
    scalars: _Group
    is_hot: np.ndarray
    vectors: _Group
    keeps: bool

    def __call__(self, scalars: pa.Array, vectors: pa.Array | None = None) -> pa.Array:
        count = len(scalars)
        numbers = VectorArray(scalars, "").values.reshape(count, len(self.scalars.names))
        if not self.keeps and np.isnan(numbers).any():
            name = self.scalars.names[np.isnan(numbers).any(axis=0).argmax()]
            raise bad_column(name, f"has NULL or NaN. {SKIP_OR_KEEP}")
        if vectors is None:
            return self._of_numbers(numbers).compact(self.size) if self.is_hot.any() else compact_vectors(numbers)
        parts = self._checked(VectorArray(vectors.flatten(), ""))
        if self.is_hot.any() or len(parts.values) < count * self.vectors.sizes.sum():
            return self._of_numbers(numbers).joined(self._of_vectors(parts, count)).compact(self.size)
        matrix = np.empty((count, self.size))
        matrix[:, self.scalars.starts] = numbers
        matrix[:, self.vectors.positions] = parts.values.reshape(count, -1)
        return compact_vectors(matrix)

    def _checked(self, parts: VectorArray) -> VectorArray:
        names, sizes = self.vectors.names, self.vectors.sizes
        is_null, found = parts.is_null.reshape(-1, len(names)), parts.sizes.reshape(-1, len(names))
        if not self.keeps and is_null.any():
            raise bad_column(names[is_null.any(axis=0).argmax()], f"has a NULL. {SKIP_OR_KEEP}")
        for row, n in np.argwhere((found != sizes) & ~is_null)[:1]:
            raise bad_column(names[n], f"has a vector of size {found[row, n]}, where the size must be {sizes[n]}")
        return parts

    def _of_numbers(self, numbers: np.ndarray) -> Entries:
        is_hot, starts, sizes = self.is_hot, self.scalars.starts, self.scalars.sizes
        # A number has an entry unless it is 0, and a position unless it is the size.
        places = np.flatnonzero(numbers != sizes * is_hot)
        rows, inputs = np.divmod(places, max(len(starts), 1))
        values, is_position = numbers.ravel()[places], is_hot[inputs]
        columns = starts[inputs] + np.where(is_position, values, 0).astype(int)
        return Entries(len(numbers), rows, columns, np.where(is_position, 1.0, values))

    def _of_vectors(self, parts: VectorArray, count: int) -> Entries:
        starts, sizes = self.vectors.starts, self.vectors.sizes
        rows, inputs = np.divmod(parts.rows, len(starts))
        stored = Entries(count, rows, starts[inputs] + parts.columns, parts.values).nonzero()
        rows, inputs = np.divmod(np.flatnonzero(parts.is_null), len(starts))
        columns = ranges(starts[inputs], sizes[inputs])
        return stored.joined(Entries(count, np.repeat(rows, sizes[inputs]), columns, np.full(len(columns), np.nan)))


class VectorAssembler(AddsColumn, shared.HasInputCols, HandlesInvalid, BuiltinTransformer):
    """Joins numbers, booleans and vectors. NULL and NaN are invalid; if they are kept, they become NaN."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        inputs = inputs_of(dataset, self._required("inputCols"))
        hot = hot_positions(dataset)
        if self._values.handleInvalid == "skip":
            dataset = without_invalid(dataset, [each for each in inputs if each.name not in hot])
        described = self._described(dataset, inputs)
        sizes = list(map(len, described))
        *starts, size = accumulate(sizes, initial=0)
        scalars, vectors, numbers, others = [], [], [], []
        for source, start, width in zip(inputs, starts, sizes, strict=True):
            if source.name in hot or not source.holds(VectorUDT):
                scalars.append((source.name, start, width))
                numbers.append(Column(hot[source.name]).cast(t.DOUBLE) if source.name in hot else as_number(source))
            else:
                vectors.append((source.name, start, width))
                others.append(source.column)
        is_hot = np.array([name in hot for name, _, _ in scalars], bool)
        kernel = _Assembly(size, _Group.of(scalars), is_hot, _Group.of(vectors), self._values.handleInvalid == "keep")
        arguments = [packed(numbers, t.DOUBLE), *([packed(others, VECTOR)] if others else [])]
        metadata = attributes.vector_metadata([attribute for each in described for attribute in each])
        return self._with_output(dataset, computed(kernel, VECTOR, *arguments), metadata)

    def _described(self, frame: DataFrame, inputs: Sequence[Input]) -> list[list[Attribute]]:
        """The attributes that each input gives."""
        sizes = {each.name: each.size for each in inputs if each.holds(VectorUDT)}
        if unknown := [each for each in inputs if sizes.get(each.name, 0) is None]:
            sizes |= first_sizes(frame, unknown, can_look=self._values.handleInvalid != "keep")
        return [_attributes_of(each, sizes.get(each.name)) for each in inputs]


def first_sizes(frame: DataFrame, inputs: Sequence[Input], can_look: bool = True) -> dict[str, int]:
    """Those of the vectors in the first row."""
    if not inputs:
        return {}
    sizes = frame.select(*[size_of(each.column) for each in inputs])
    row = sizes.first() if can_look and not frame.isStreaming else None
    if row is None:
        raise bad_column(inputs[0].name, "has vectors whose size can't be found. State it with VectorSizeHint")
    if None in row:
        raise bad_column(inputs[row.index(None)].name, "has a NULL")
    return {each.name: size for each, size in zip(inputs, row, strict=True)}


def _attributes_of(source: Input, size: int | None) -> list[Attribute]:
    if size is not None:
        return source.named_attributes(size)
    own = Attribute.of(source.field) if source.holds(t.DoubleType) else None
    return [(own or Attribute())._replace(name=source.name)]


def without_invalid(frame: DataFrame, inputs: Sequence[Input]) -> DataFrame:
    """The rows in which none of these columns is NULL or NaN."""
    tests = ["NOT isnan({})" if each.holds(t.FloatType | t.DoubleType) else "{} IS NOT NULL" for each in inputs]

    def sql(*values: str) -> str:
        return " AND ".join(map(str.format, tests, values)) or "true"

    return frame.where(lowered(sql, t.BOOLEAN, *[each.column for each in inputs]))


class VectorSizeHint(shared.HasInputCol, shared.HasHandleInvalid, BuiltinTransformer):
    """Puts the size of a column's vectors into its metadata, where a stream needs it."""

    size = param(int, "The size of the vectors.", None, at_least(0))
    handleInvalid = param(
        str, "What happens to NULL and to a vector of another size.", "error", one_of("error", "skip", "optimistic")
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, size, mode = self._required("inputCol"), self._required("size"), self._values.handleInvalid
        column, field = vector_column(dataset, name), inputs_of(dataset, [name])[0].field
        if (known := attributes.vector_size(field)) not in (None, size):
            raise bad_column(name, f"has vectors of size {known} by its metadata, not {size}")

        def checked(vector: str, found: str) -> str:
            refused = refusal(name, f"must have vectors of size {size}, not ", found)
            return f"CASE WHEN {found} = {size} THEN {vector} ELSE {refused} END"

        if mode == "skip":
            dataset = dataset.where(size_of(column) == size)
        elif mode == "error":
            column = lowered(checked, VECTOR, column, size_of(column))
        metadata = attributes.vector_metadata(size) if known is None else field.metadata
        return dataset.withColumn(name, column.alias(name, metadata=metadata))
