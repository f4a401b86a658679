"""Training data: blocks of features, labels and weights that have been checked."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.arrays.blocks import BLOCK_BYTES
from pyrite.ml.core import attributes
from pyrite.ml.core.columns import field_of, number_column, typed_column, vector_column
from pyrite.ml.core.moments import Moments
from pyrite.ml.core.vector_arrays import Matrix, VectorArray, bad_column, numbers_of
from pyrite.model import types as t
from pyrite.sql import DataFrame

T = TypeVar("T")

MAX_CLASSES = 1 << 20
_BYTES_FOR_A_FEATURE, _MOST_BLOCK_BYTES = 16, 64 << 20


class Examples(NamedTuple):
    """One block. It has at least one row."""

    x: Matrix
    y: np.ndarray
    """Empty where there are no labels."""
    w: np.ndarray
    extra: tuple[np.ndarray, ...] = ()

    def rows(self, chosen: slice | np.ndarray) -> Examples:
        y = self.y[chosen] if len(self.y) else self.y
        return Examples(self.x[chosen], y, self.w[chosen], tuple(each[chosen] for each in self.extra))


class Columns(NamedTuple):
    """The names of the columns to learn from."""

    features: str
    label: str | None = None
    weight: str | None = None
    extra: Sequence[str] = ()
    """More columns of numbers, such as an offset."""
    or_arrays: bool = False
    """Whether arrays of floats may stand for vectors."""
    any_values: bool = False
    """Whether features may be NaN or infinite."""
    flags: Sequence[str] = ()
    """Columns of booleans. They follow the `extra` ones, as 0 and 1."""

    @classmethod
    def of(cls, estimator: Any, **others: Any) -> Columns:
        """From those of `featuresCol`, `labelCol` and `weightCol` that it has."""
        label = estimator._required("labelCol") if estimator.hasParam("labelCol") else None
        weight = estimator._values.weightCol if estimator.hasParam("weightCol") else None
        return cls(estimator._required("featuresCol"), label, weight, **others)

    @property
    def numbers(self) -> list[str]:
        return [name for name in (self.label, self.weight, *self.extra) if name]


def weights_of(array: pa.Array, name: str) -> np.ndarray:
    if ((weights := numbers_of(array, name)) < 0).any():
        raise bad_column(name, "has a negative weight")
    return weights


def _examples(columns: Columns, features: pa.Array, *others: pa.Array) -> Examples:
    vectors, remaining = VectorArray(features, columns.features), iter(others)
    x = vectors.matrix()
    if not columns.any_values:
        vectors.check_numbers()
    y = numbers_of(next(remaining), columns.label) if columns.label else np.empty(0)
    w = weights_of(next(remaining), columns.weight) if columns.weight else np.ones(len(features))
    return Examples(x, y, w, tuple(map(numbers_of, remaining, [*columns.extra, *columns.flags])))


class Training:
    """The examples of a DataFrame. There is at least one, and all have one size. Use it in a `with` statement."""

    def __init__(self, frame: DataFrame, columns: Columns, block_bytes: int = BLOCK_BYTES) -> None:
        self.frame = frame
        self.columns = columns
        self._derived: dict[Hashable, Any] = {}
        features = vector_column(frame, columns.features, columns.or_arrays)
        flags = [typed_column(frame, name, t.BooleanType, "booleans").cast(t.DOUBLE) for name in columns.flags]
        selected = frame.select(features, *[number_column(frame, name) for name in columns.numbers], *flags)
        # A pass makes arrays as long as the vectors for each block, so those of wide sparse vectors hold more rows.
        size = attributes.vector_size(field_of(frame, columns.features)) or 0
        block_bytes = max(block_bytes, min(size * _BYTES_FOR_A_FEATURE, _MOST_BLOCK_BYTES))
        self.blocks: Blocks[Examples] = Blocks.of(selected, partial(_examples, columns), block_bytes)
        self.count = self.blocks.num_rows
        if not self.count:
            raise bad_column(columns.features, "has no rows to learn from")
        sizes, weights = zip(*self.blocks.each(_size_and_weight), strict=True)
        if min(sizes) != max(sizes):
            raise bad_column(columns.features, f"has vectors of size {min(sizes)} and of size {max(sizes)}")
        self.size: int = sizes[0]
        self.weight: float = sum(weights)
        if not self.weight:
            raise bad_column(str(columns.weight), "has only zeros")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._derived.clear()
        self.blocks.free()

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """What several fits on this data can share."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    @cached_property
    def moments(self) -> Moments:
        """Of the features."""
        return self.blocks.reduce(_feature_moments, Moments.merge)

    @cached_property
    def label_moments(self) -> Moments:
        return self.blocks.reduce(_label_moments, Moments.merge)

    @cached_property
    def class_weights(self) -> np.ndarray:
        """The weight of each class: of all that the label's metadata lists, or else of 0 to the largest label."""
        name = str(self.columns.label)
        weights = self.blocks.reduce(_class_weights, _padded_sum, name)
        attribute = attributes.Attribute.of(field_of(self.frame, name))
        listed = (attribute and attribute.arity) or len(weights)
        if listed < len(weights):
            raise bad_column(name, f"has the label {len(weights) - 1}, but its metadata lists {listed} classes")
        return _padded_sum(weights, np.zeros(listed))

    def check_binary(self, learner: str) -> None:
        if self.class_weights[2:].any():
            raise bad_column(str(self.columns.label), f"has labels above 1, and {learner} knows only 0 and 1")


def _size_and_weight(block: Examples) -> tuple[int, float]:
    return block.x.shape[1], float(block.w.sum())


def _feature_moments(block: Examples) -> Moments:
    return Moments.of(block.x, block.w)


def _label_moments(block: Examples) -> Moments:
    return Moments.of(block.y[:, None], block.w)


def _class_weights(block: Examples, name: str) -> np.ndarray:
    is_valid = (block.y >= 0) & (block.y < MAX_CLASSES) & (block.y == np.floor(block.y))
    if not is_valid.all():
        label = block.y[~is_valid][0]
        raise bad_column(name, f"has the label {label}. Classes are whole numbers from 0 to {MAX_CLASSES - 1}")
    return np.bincount(block.y.astype(np.intp), block.w)


def _padded_sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shorter, longer = sorted((first, second), key=len)
    return longer + np.pad(shorter, (0, len(longer) - len(shorter)))
