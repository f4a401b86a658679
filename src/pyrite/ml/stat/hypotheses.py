"""Tests of hypotheses."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.arrays.frames import frame_of
from pyrite.ml.core.columns import number_column
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import VECTOR, bad_column, dense_vectors, numbers_of
from pyrite.ml.stat import dependence
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow
from pyrite.sql import DataFrame, Window
from pyrite.sql import functions as f
from pyrite.storage.formats.arrays import lists

_CHI_SQUARE = (
    t.StructType().add("pValues", VECTOR).add("degreesOfFreedom", t.ArrayType(t.INT)).add("statistics", VECTOR)
)
_FLAT = "featureIndex int, pValue double, degreesOfFreedom int, statistic double"


class ChiSquareTest:
    @staticmethod
    def test(dataset: DataFrame, featuresCol: str, labelCol: str, flatten: bool = False) -> DataFrame:
        """Pearson's test of independence for each feature: one row in all, or with `flatten` one for each."""
        with Training(dataset, Columns(featuresCol, labelCol)) as data:
            p_values, degrees, statistics = dependence.chi_square(data)
        session, degrees = dataset.sparkSession, degrees.astype(np.int32)
        if flatten:
            return frame_of(session, _FLAT, np.arange(len(degrees), dtype=np.int32), p_values, degrees, statistics)
        listed = lists(np.array([0, len(degrees)]), as_arrow(degrees))
        return frame_of(session, _CHI_SQUARE, dense_vectors(p_values[None]), listed, dense_vectors(statistics[None]))


def kolmogorov_smirnov(
    frame: DataFrame, name: str, distribution: str, parameters: Sequence[float]
) -> tuple[float, float]:
    """The p-value and the statistic."""
    from scipy.special import ndtr
    from scipy.stats import kstwo

    if distribution != "norm":
        raise IllegalArgumentException(f"The only distribution is 'norm', not {distribution!r}.")
    if len(parameters) not in (0, 2) or (parameters and not parameters[1] > 0):
        raise IllegalArgumentException(
            "The normal distribution takes a mean and a positive standard deviation, or neither."
        )
    mean, deviation = map(float, parameters or (0, 1))

    def expected(array: pa.Array) -> pa.Array:
        return as_arrow(ndtr((numbers_of(array, name) - mean) / deviation))

    shares, share = (
        frame.select(computed(expected, t.DOUBLE, number_column(frame, name)).alias("share")),
        f.col("share"),
    )
    count = frame.count()
    if not count:
        raise bad_column(name, "has no rows")
    gaps = shares.select((f.row_number().over(Window.orderBy(share)) / count - share).alias("gap"))
    ((least, greatest),) = gaps.select(f.min("gap"), f.max("gap")).collect()
    statistic = max(greatest, 1 / count - least)
    return float(kstwo.sf(statistic, count)), statistic


class KolmogorovSmirnovTest:
    @staticmethod
    def test(dataset: DataFrame, sampleCol: str, distName: str, *params: float) -> DataFrame:
        """Whether numbers are from "norm", with a mean and a standard deviation that are 0 and 1 by default."""
        result = kolmogorov_smirnov(dataset, sampleCol, distName, params)
        return dataset.sparkSession.createDataFrame([result], "pValue double not null, statistic double not null")
