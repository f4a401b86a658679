"""What connects RDDs of vectors and points to the solvers of `pyrite.ml`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import VECTOR, Matrix, VectorArray, row_matrix
from pyrite.ml.saving.metadata import DefaultParamsReader, write_metadata
from pyrite.ml.saving.readwrite import MLWriter, active_session
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import Vector, as_vector
from pyrite.native.arrow import array_of
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

_BATCH_ROWS = 1024


def rows_frame(rows: RDD[Any], **types: t.DataType) -> DataFrame:
    """Of an RDD of tuples."""
    schema = t.StructType([t.StructField(name, kind) for name, kind in types.items()])
    return active_session().createDataFrame(rows, schema, verifySchema=False)


def numbers_frame(rows: RDD[Any], *names: str) -> DataFrame:
    """Of doubles. Where a row is too short, such as for a weight, the rest are 1."""
    ones = (1.0,) * len(names)
    padded = rows.map(lambda row: (*map(float, row), *ones)[: len(ones)])
    return rows_frame(padded, **dict.fromkeys(names, t.DOUBLE))


def vectors_frame(vectors: RDD[Any]) -> DataFrame:
    """With the column `features`, from vectors, lists, arrays or SciPy's sparse columns."""
    return rows_frame(vectors.map(lambda vector: (as_vector(vector),)), features=VECTOR)


def points_frame(points: RDD[Any] | DataFrame) -> DataFrame:
    """With the columns `label` and `features`. A DataFrame must have those already."""
    if isinstance(points, DataFrame):
        return points

    def as_row(point: Any) -> tuple[float, Vector]:
        if not hasattr(point, "features"):
            raise TypeError(f"The data must be an RDD of LabeledPoint, not of {type(point).__name__}.")
        return float(point.label), as_vector(point.features)

    return rows_frame(points.map(as_row), label=t.DOUBLE, features=VECTOR)


def training(points: RDD[Any] | DataFrame) -> Training:
    return Training(points_frame(points), Columns("features", "label"))


def stacked(vectors: Sequence[Any], size: int | None = None) -> Matrix:
    """A matrix of one vector or more."""
    given = list(map(as_vector, vectors))
    if all(hasattr(vector, "array") and len(vector) == size for vector in given):
        return np.array([vector.toArray() for vector in given])
    return VectorArray(array_of(list(map(VECTOR.serialize, given)), VECTOR), "features").matrix(size)


def over(x: Any, function: Callable[[Matrix], Any], size: int | None = None) -> Any:
    """For a vector, or for each in an RDD: what `function` gives for its row of a matrix, as a Python value."""
    if isinstance(x, RDD):
        return x.mapPartitions(partial(_in_batches, function, size))
    return _listed(function(row_matrix(x, size)))[0]


def _in_batches(function: Callable[[Matrix], Any], size: int | None, vectors: Iterable[Any]) -> Iterator[Any]:
    vectors = iter(vectors)
    while batch := list(islice(vectors, _BATCH_ROWS)):
        yield from _listed(function(stacked(batch, size)))


def _listed(results: Any) -> Sequence[Any]:
    return results.tolist() if isinstance(results, np.ndarray) else results


class Stored:
    """`save` and `load`, in the format of `pyrite.ml`. The names of a model's attributes are part of what is stored."""

    @classmethod
    def _stored_name(cls) -> str:
        return f"pyspark.mllib.{cls.__name__}"

    def save(self, sc: SparkContext, path: str) -> None:
        _Writer(self).save(path)

    @classmethod
    def load(cls, sc: SparkContext, path: str) -> Self:
        model = object.__new__(cls)
        vars(model).update(DefaultParamsReader.loadMetadata(path, sc, cls._stored_name())["state"])
        return model


class _Writer(MLWriter):
    def __init__(self, model: Stored) -> None:
        super().__init__()
        self._model = model

    def saveImpl(self, path: str) -> None:
        write_metadata(path, {"class": self._model._stored_name(), "state": vars(self._model)}, self.sparkSession)


def require(holds: Any, message: str) -> None:
    if not holds:
        raise IllegalArgumentException(message)
