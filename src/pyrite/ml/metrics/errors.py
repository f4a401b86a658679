"""Measures of predicted numbers."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.ml.core.columns import number_column
from pyrite.ml.core.examples import weights_of
from pyrite.ml.core.moments import Moments
from pyrite.ml.core.vector_arrays import numbers_of
from pyrite.ml.metrics.inputs import no_rows
from pyrite.sql import DataFrame

_LABEL, _PREDICTION, _ERROR, _ABSOLUTE = range(4)


def _moments(names: list[str], *arrays: pa.Array) -> Moments:
    label, prediction = (numbers_of(arrays[n], names[n], finite=False) for n in (0, 1))
    weights = weights_of(arrays[2], names[2]) if names[2:] else np.ones(len(label))
    with np.errstate(all="ignore"):
        return Moments.of(np.stack([label, prediction, label - prediction, abs(label - prediction)]).T, weights)


class Errors:
    """A prediction that is NaN makes them NaN, as in Spark."""

    def __init__(self, frame: DataFrame, label: str, prediction: str, weight: str | None = None) -> None:
        names = [label, prediction, *filter(None, [weight])]
        with Blocks.of(
            frame.select(*[number_column(frame, name) for name in names]), partial(_moments, names)
        ) as parts:
            moments = parts.reduce(lambda part: part, Moments.merge) if len(parts) else None
            self.count = parts.num_rows
        if moments is None or not moments.weight:
            raise no_rows()
        self.weight = moments.weight
        self._variance = moments.variance[_LABEL]
        self._mean, self._spread = moments.mean, moments.deviations / moments.weight

    def _mean_square(self, column: int, about: float = 0.0) -> float:
        return float(self._spread[column] + (self._mean[column] - about) ** 2)

    @property
    def mean_squared(self) -> float:
        return self._mean_square(_ERROR)

    @property
    def root_mean_squared(self) -> float:
        return self.mean_squared**0.5

    @property
    def mean_absolute(self) -> float:
        return float(self._mean[_ABSOLUTE])

    @property
    def explained_variance(self) -> float:
        return self._mean_square(_PREDICTION, self._mean[_LABEL])

    def r2(self, through_origin: bool = False) -> float:
        total = self._mean_square(_LABEL) if through_origin else self._variance * (1 - 1 / self.weight)
        with np.errstate(all="ignore"):
            return float(1 - np.divide(self.mean_squared, total))
