"""Features that are products of others."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import BINARY, NOMINAL, Attribute
from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, bad_column, dense_vectors, numbers_of
from pyrite.ml.feature.assembling import as_number
from pyrite.ml.feature.base import AddsColumn, Input, OneColumn, inputs_of
from pyrite.ml.feature.rows import MAX_SIZE, Entries
from pyrite.ml.param.declaration import at_least, param
from pyrite.ml.param.shared import HasInputCols
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import VectorUDT
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import offsets_of, ranges


def _monomials(variables: np.ndarray, degree: int) -> np.ndarray:
    """How many there are up to a degree, 1 included."""
    counts = np.ones(len(variables), np.int64)
    for n in range(1, degree + 1):
        counts = counts * (variables + n) // n
    return counts


def _degrees(entries: Entries, degree: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The terms of each degree from 1: which of the degree before each extends, by which entry, and its position.

    Terms are in the order of the power of the last feature, then of that of the one before, and so on.
    """
    firsts = entries.starts[entries.rows]
    parents = factors = np.arange(len(entries.values))
    positions = np.full(len(factors), -1)
    for remaining in range(degree, 0, -1):
        positions = positions[parents] + _monomials(entries.columns, remaining)[factors]
        yield parents, factors, positions
        if remaining > 1:
            counts = factors - firsts[factors] + 1
            parents, factors = np.repeat(np.arange(len(factors)), counts), ranges(firsts[factors], counts)


def _expanded(degree: int, vectors: VectorArray) -> pa.Array:
    size = int(vectors.sizes.max())
    if (width := math.comb(size + degree, degree) - 1) > MAX_SIZE:
        raise bad_column(vectors.name, f"has vectors of size {size}, which have too many terms of degree {degree}")
    if not vectors.is_sparse.any() and (vectors.sizes == size).all():
        features, result = np.ascontiguousarray(vectors.dense().T), np.empty((width, len(vectors)))
        terms = np.ones_like(features)
        for parents, factors, positions in _degrees(Entries.of_matrix(np.ones((1, size))), degree):
            result[positions] = terms = terms[parents] * features[factors]
        return dense_vectors(result.T)
    entries, parts = Entries.of(vectors).nonzero(), []
    terms = np.ones(len(entries.values))
    for parents, factors, positions in _degrees(entries, degree):
        terms = terms[parents] * entries.values[factors]
        parts.append(Entries(len(vectors), entries.rows[factors], positions, terms))
    return reduce(Entries.joined, parts).vectors(_monomials(vectors.sizes, degree) - 1, vectors.is_sparse)


class PolynomialExpansion(OneColumn, BuiltinTransformer):
    """All products of features up to a degree. For degree 2, (x, y) gives (x, xx, y, xy, yy)."""

    degree = param(int, "The most factors in a product.", 2, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_vectors(dataset, partial(_expanded, self._values.degree), None)


class _Factor(NamedTuple):
    """An input of an interaction. Each of its features that is a category counts as one for each of its values."""

    name: str
    widths: np.ndarray
    is_category: np.ndarray

    def entries(self, array: pa.Array) -> Entries:
        if pa.types.is_struct(array.type):
            vectors = VectorArray(array, self.name)
            vectors.checked_size(len(self.widths))
            stored = Entries.of(vectors)
        else:
            stored = Entries.of_matrix(numbers_of(array, self.name, finite=False)[:, None])
        starts, (categories,) = offsets_of(self.widths), self.is_category.nonzero()
        given, numbers = stored.where(self.is_category[stored.columns]), stored.where(~self.is_category[stored.columns])
        if (
            is_bad := ~(given.values >= 0) | (given.values >= self.widths[given.columns]) | (given.values % 1 != 0)
        ).any():
            raise bad_column(
                self.name, f"has {given.values[is_bad][0]}, which is not a category that its metadata lists"
            )
        values = np.zeros((len(array), len(categories)), int)
        values[given.rows, np.searchsorted(categories, given.columns)] = given.values
        rows = np.repeat(np.arange(len(array)), len(categories))
        ones = Entries(len(array), rows, (values + starts[categories]).ravel(), np.ones(len(rows)))
        return numbers._replace(columns=starts[numbers.columns]).nonzero().joined(ones)


def _crossed(first: Entries, second: Entries, width: int) -> Entries:
    """Within each row, each entry times each of the `second`, which has that width."""
    starts = second.starts
    counts = np.diff(starts)[first.rows]
    left, right = np.repeat(np.arange(len(counts)), counts), ranges(starts[first.rows], counts)
    columns = first.columns[left] * width + second.columns[right]
    return Entries(first.count, first.rows[left], columns, first.values[left] * second.values[right])


def _features_of(source: Input) -> list[Attribute]:
    """Each with the name that it has in the result."""
    if not source.holds(VectorUDT):
        own = Attribute.of(source.field) or Attribute()
        return [own._replace(name=own.name or source.name)]
    if source.size is None:
        raise bad_column(source.name, "has vectors whose size is not known. State it with VectorSizeHint")
    return source.named_attributes(source.size)


def _encoded(feature: Attribute) -> list[Attribute]:
    if feature.kind != NOMINAL:
        return [Attribute(name=feature.name)]
    if not feature.arity:
        raise bad_column(str(feature.name), "has categories by its metadata, but not how many")
    return [Attribute(BINARY, f"{feature.name}_{value}") for value in feature.values or range(feature.arity)]


class Interaction(AddsColumn, HasInputCols, BuiltinTransformer):
    """All products of one feature from each column. Categories, by the metadata, are one-hot encoded first."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if not (inputs := inputs_of(dataset, self._required("inputCols"))):
            raise IllegalArgumentException("Interaction needs at least one of `inputCols`.")
        factors, described = [], []
        for source in inputs:
            encoded = list(map(_encoded, features := _features_of(source)))
            is_category = np.array([feature.kind == NOMINAL for feature in features], bool)
            factors.append(_Factor(source.name, np.array(list(map(len, encoded)), int), is_category))
            described.append([attribute for each in encoded for attribute in each])
        if (size := math.prod(widths := list(map(len, described)))) > MAX_SIZE:
            raise IllegalArgumentException(f"The interaction of {self._values.inputCols} would have {size} features.")

        def products(*arrays: pa.Array) -> pa.Array:
            result = factors[0].entries(arrays[0])
            for factor, array, width in zip(factors[1:], arrays[1:], widths[1:], strict=True):
                result = _crossed(result, factor.entries(array), width)
            return result.nonzero().compact(size)

        columns = [source.column if source.holds(VectorUDT) else as_number(source) for source in inputs]
        names = reduce(
            lambda lefts, rights: [Attribute(name=f"{a.name}:{b.name}") for a in lefts for b in rights], described
        )
        return self._with_output(dataset, computed(products, VECTOR, *columns), attributes.vector_metadata(names))
