"""Reading, writing and converting the data of `mllib`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from pyrite.arrays.columns import computed
from pyrite.ml.core import draws
from pyrite.ml.core.columns import column_of, field_of
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.saving.readwrite import active_session
from pyrite.mllib import linalg
from pyrite.mllib.regression import LabeledPoint
from pyrite.model import matrices, vectors
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

T = TypeVar("T")


def _converter(source: vectors.LinalgType, target: vectors.LinalgType) -> Any:
    def convert(dataset: DataFrame, *cols: str) -> DataFrame:
        """The named columns, or else all that have the other package's type."""
        for name in cols or [field.name for field in dataset.schema if field.dataType == source]:
            field = field_of(dataset, name)
            if field.dataType not in (source, target):
                raise bad_column(name, f"must have the type {source.simpleString()}")
            converted = computed(lambda values: values, target, column_of(dataset, name))
            dataset = dataset.withColumn(name, converted.alias(name, metadata=field.metadata))
        return dataset

    return staticmethod(convert)


def _point(text: str) -> LabeledPoint:
    label, _, features = text.strip().removeprefix("(").removesuffix(")").partition(",")
    return LabeledPoint(float(label), linalg.Vectors.parse(features))


def _libsvm_line(point: LabeledPoint) -> str:
    vector = point.features
    indices = vector.indices if isinstance(vector, linalg.SparseVector) else range(len(vector))
    return " ".join([str(point.label), *[f"{n + 1}:{value}" for n, value in zip(indices, vector.values, strict=True)]])


class MLUtils:
    @staticmethod
    def loadLibSVMFile(
        sc: SparkContext, path: str, numFeatures: int = -1, minPartitions: int | None = None
    ) -> RDD[LabeledPoint]:
        reader = active_session().read.format("libsvm").option("numFeatures", max(numFeatures, 0))
        points = reader.load(path.split(",")).rdd.map(lambda row: LabeledPoint(*row))
        return (
            points.repartition(minPartitions) if minPartitions and minPartitions > points.getNumPartitions() else points
        )

    @staticmethod
    def saveAsLibSVMFile(data: RDD[LabeledPoint], dir: str) -> None:
        data.map(_libsvm_line).saveAsTextFile(dir)

    @staticmethod
    def loadLabeledPoints(sc: SparkContext, path: str, minPartitions: int | None = None) -> RDD[LabeledPoint]:
        """From what `saveAsTextFile` wrote."""
        return sc.textFile(path, minPartitions).map(_point)

    @staticmethod
    def loadVectors(sc: SparkContext, path: str) -> RDD[Any]:
        """From what `saveAsTextFile` wrote."""
        return sc.textFile(path).map(linalg.Vectors.parse)

    @staticmethod
    def appendBias(data: Any) -> Any:
        """The vector, with a 1 at its end."""
        vector = linalg._convert_to_vector(data)
        values = np.append(vector.values, 1.0)
        if isinstance(vector, linalg.SparseVector):
            return linalg.SparseVector(len(vector) + 1, np.append(vector.indices, len(vector)), values)
        return linalg.DenseVector(values)

    convertVectorColumnsToML = _converter(linalg.VectorUDT(), vectors.VectorUDT())
    convertVectorColumnsFromML = _converter(vectors.VectorUDT(), linalg.VectorUDT())
    convertMatrixColumnsToML = _converter(linalg.MatrixUDT(), matrices.MatrixUDT())
    convertMatrixColumnsFromML = _converter(matrices.MatrixUDT(), linalg.MatrixUDT())


class Saveable:
    def save(self, sc: SparkContext, path: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define save.")


class Loader(Generic[T]):
    @classmethod
    def load(cls, sc: SparkContext, path: str) -> T:
        raise NotImplementedError(f"{cls.__name__} must define load.")


class LinearDataGenerator:
    """Points with uniform features, and labels that are linear in them but for normal noise of size `eps`."""

    @staticmethod
    def generateLinearInput(
        intercept: float,
        weights: Sequence[float],
        xMean: Sequence[float],
        xVariance: Sequence[float],
        nPoints: int,
        seed: int,
        eps: float,
    ) -> list[LabeledPoint]:
        draw = draws.generator(seed)
        x = (draw.random((nPoints, len(weights))) - 0.5) * math.sqrt(12) * np.sqrt(xVariance) + xMean
        return list(map(LabeledPoint, x @ weights + intercept + eps * draw.normal(size=nPoints), x))

    @staticmethod
    def generateLinearRDD(
        sc: SparkContext, nexamples: int, nfeatures: int, eps: float, nParts: int = 2, intercept: float = 0.0
    ) -> RDD[LabeledPoint]:
        weights = (draws.generator(0).random(nfeatures) - 0.5).tolist()
        shape = intercept, weights, [0.0] * nfeatures, [1 / 3] * nfeatures, nexamples // nParts
        return sc.range(nParts, numSlices=nParts).flatMap(
            lambda n: LinearDataGenerator.generateLinearInput(*shape, n + 1, eps)
        )
