"""What connects RDDs of vectors and points to the solvers of `pyrite.ml`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from pyrite.engine.dataset import Dataset, Narrow, Partition
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import VECTOR, Matrix, VectorArray, array_from, row_matrix
from pyrite.ml.saving.metadata import DefaultParamsReader, write_metadata
from pyrite.ml.saving.readwrite import MLWriter, active_session
from pyrite.model import types as t
from pyrite.model.batching import batched
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.arrow import arrow_schema
from pyrite.native.buffers import as_arrow
from pyrite.planner.plans import Scan
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame
from pyrite.storage.memory import DatasetRows

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

BATCH_ROWS = 1024
_FRAME_ROWS = 10_000


def _schema(types: dict[str, t.DataType]) -> t.StructType:
    return t.StructType([t.StructField(name, kind) for name, kind in types.items()])


def rows_frame(rows: RDD[Any], **types: t.DataType) -> DataFrame:
    """Of an RDD of tuples."""
    return active_session().createDataFrame(rows, _schema(types), verifySchema=False)


def numbers_frame(rows: RDD[Any], *names: str) -> DataFrame:
    """Of doubles. Where a row is too short, such as for a weight, the rest are 1."""
    ones = (1.0,) * len(names)
    padded = rows.map(lambda row: (*map(float, row), *ones)[: len(ones)])
    return rows_frame(padded, **dict.fromkeys(names, t.DOUBLE))


class _ToArrow(NamedTuple):
    """Unlike `createDataFrame`, it makes no Python number of a vector's values."""

    columns_of: Callable[[list[Any]], list[pa.Array]]
    schema: t.StructType

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        for batch in batched(partition.inputs[0](), _FRAME_ROWS):
            yield pa.record_batch(self.columns_of(batch), schema=arrow_schema(self.schema))


def _frame(rdd: RDD[Any], columns_of: Callable[[list[Any]], list[pa.Array]], **types: t.DataType) -> DataFrame:
    schema, records = _schema(types), rdd._dataset
    batches = Dataset(_ToArrow(columns_of, schema), records.num_partitions, [Narrow(records)], columnar=True)
    return active_session()._frame(Scan.of(DatasetRows(batches, schema)))


def vectors_frame(vectors: RDD[Any]) -> DataFrame:
    """With the column `features`, from vectors, lists, arrays or SciPy's sparse columns."""
    return _frame(vectors, _vector_columns, features=VECTOR)


def _vector_columns(vectors: list[Any]) -> list[pa.Array]:
    return [array_from(vectors)]


def points_frame(points: RDD[Any] | DataFrame) -> DataFrame:
    """With the columns `label` and `features`. A DataFrame must have those already."""
    return points if isinstance(points, DataFrame) else _frame(points, _point_columns, label=t.DOUBLE, features=VECTOR)


def _point_columns(points: list[Any]) -> list[pa.Array]:
    for point in points:
        if not hasattr(point, "features"):
            raise TypeError(f"The data must be an RDD of LabeledPoint, not of {type(point).__name__}.")
    labels = np.array([float(point.label) for point in points])
    return [as_arrow(labels), array_from(point.features for point in points)]


def training(points: RDD[Any] | DataFrame) -> Training:
    return Training(points_frame(points), Columns("features", "label"))


def stacked(vectors: Sequence[Any], size: int | None = None) -> Matrix:
    """A matrix of one vector or more."""
    return VectorArray(array_from(vectors), "features").matrix(size)


def over(x: Any, function: Callable[[Matrix], Any], size: int | None = None) -> Any:
    """For a vector, or for each in an RDD: what `function` gives for its row of a matrix, as a Python value."""
    if isinstance(x, RDD):
        return x.mapPartitions(partial(_over_each, function, size))
    return _listed(function(row_matrix(x, size)))[0]


def _over_each(function: Callable[[Matrix], Any], size: int | None, vectors: Iterable[Any]) -> Iterator[Any]:
    for batch in batched(vectors, BATCH_ROWS):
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
