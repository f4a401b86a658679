"""The stage that makes a vector of numbers fit to learn from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import BuiltinModel
from pyrite.ml.core.columns import appended, vector_column
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, dense, dense_vectors
from pyrite.ml.param.shared import HasInputCol, HasOutputCol
from pyrite.sql import DataFrame


def _summary(block: Examples) -> np.ndarray:
    """Of each feature's finite values: their number, sum, least and greatest."""
    x = dense(block.x)
    where = np.isfinite(x)
    return np.array(
        [
            where.sum(0),
            x.sum(0, where=where),
            x.min(0, where=where, initial=np.inf),
            x.max(0, where=where, initial=-np.inf),
        ]
    )


def _merged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([*first[:2] + second[:2], np.minimum(first[2], second[2]), np.maximum(first[3], second[3])])


class FillingModel(BuiltinModel, HasInputCol, HasOutputCol):
    """Keeps the features that varied, with their mean for NaN or infinity; then marks those that were ever missing."""

    class State(NamedTuple):
        means: np.ndarray
        kept: np.ndarray
        marked: np.ndarray

    _state: State

    @classmethod
    def of(cls, frame: DataFrame, name: str) -> FillingModel:
        with Training(frame, Columns(name, any_values=True)) as data:
            counts, sums, least, greatest = data.blocks.reduce(_summary, _merged)
            marked = np.flatnonzero((counts > 0) & (counts < data.count))
        return cls(cls.State(sums / np.maximum(counts, 1), np.flatnonzero(least < greatest), marked))._set(
            inputCol=name
        )

    @property
    def size(self) -> int:
        return len(self._state.kept) + len(self._state.marked)

    def _facts(self) -> dict[str, Any]:
        return {"size": self.size}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        (means, kept, marked), name, output = self._state, self._values.inputCol, self._values.outputCol

        def filled(vectors: pa.Array) -> pa.Array:
            x = VectorArray(vectors, name).dense(len(means))
            is_known = np.isfinite(x)
            return dense_vectors(np.hstack([np.where(is_known, x, means)[:, kept], ~is_known[:, marked]]))

        column = computed(filled, VECTOR, vector_column(dataset, name))
        return appended(dataset, {output: column}, {output: attributes.vector_metadata(self.size)})
