"""How well a generalised linear model fits a DataFrame."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core import attributes
from pyrite.ml.core.columns import column_of, field_of, number_column
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.prediction import as_column
from pyrite.ml.core.summaries import Summary
from pyrite.ml.core.vector_arrays import numbers_of
from pyrite.ml.metrics import inputs
from pyrite.ml.regression import reweighting
from pyrite.ml.regression.families import Totals
from pyrite.ml.regression.reweighting import Shape, offset_of
from pyrite.ml.regression.significance import Significance
from pyrite.model.errors import UnsupportedOperationException
from pyrite.model.types import DOUBLE
from pyrite.sql import DataFrame

_RESIDUALS = ("deviance", "pearson", "working", "response")


def _residuals(kind: str, shape: Shape, y: np.ndarray, mu: np.ndarray, w: np.ndarray) -> np.ndarray:
    match kind:
        case "deviance":
            return np.sqrt(np.maximum(w * shape.family.deviance(y, mu), 0)) * np.where(y > mu, 1, -1)
        case "pearson":
            return (y - mu) * np.sqrt(w / shape.family.variance(mu))
    return (y - mu) * (shape.link.slope(mu) if kind == "working" else 1)


def _residual_column(kind: str, shape: Shape, label: str, *columns: pa.Array) -> pa.Array:
    return as_column(_residuals(kind, shape, *[numbers_of(each, label, finite=False) for each in columns]))


def _means(block: Examples, model: Any) -> np.ndarray:
    return model._shape().mean(model._margin(block.x) + offset_of(block))


def _totals(block: Examples, model: Any) -> Totals:
    shape, mu = model._shape(), _means(block, model)
    pearson = _residuals("pearson", shape, block.y, mu, block.w)
    return Totals(len(mu), block.w.sum(), block.w @ shape.family.deviance(block.y, mu), pearson @ pearson)


def _log_likelihood(block: Examples, model: Any, totals: Totals) -> float:
    with np.errstate(all="ignore"):
        return model._shape().family.log_likelihood(block.y, _means(block, model), block.w, totals).sum()


def _null_deviance(block: Examples, shape: Shape, intercept: float) -> float:
    with np.errstate(all="ignore"):
        mu = shape.link.inverse(np.full(len(block.y), intercept) + offset_of(block))
        return block.w @ shape.family.deviance(block.y, mu)


def _without_features(block: Examples) -> Examples:
    return block._replace(x=np.empty((len(block.y), 0)))


class GeneralizedLinearRegressionSummary(Summary):
    def _data(self) -> Training:
        return Training(self._frame, self._model._columns())

    @cached_property
    def _totals(self) -> Totals:
        with self._data() as data:
            return data.blocks.sum(_totals, self._model)

    @property
    def numInstances(self) -> int:
        return self._totals.rows

    @property
    def rank(self) -> int:
        return self._model.numFeatures + self._model._values.fitIntercept

    @property
    def degreesOfFreedom(self) -> int:
        return self.numInstances - self.rank

    residualDegreeOfFreedom = degreesOfFreedom

    @property
    def residualDegreeOfFreedomNull(self) -> int:
        return self.degreesOfFreedom + self._model.numFeatures

    @property
    def deviance(self) -> float:
        return float(self._totals.deviance)

    @cached_property
    def nullDeviance(self) -> float:
        """That of the model with no features."""
        shape, values = self._model._shape(), self._model._values
        with self._data() as data:
            intercept = 0.0
            if values.fitIntercept and not values.offsetCol:
                intercept = shape.link.of(data.label_moments.mean)[0]
            elif values.fitIntercept:
                with data.blocks.map(_without_features) as blocks:
                    intercept = reweighting.fit(data, shape, 0.0, True, values.maxIter, values.tol, blocks)[
                        0
                    ].intercepts[0]
            return float(data.blocks.sum(_null_deviance, shape, intercept))

    @property
    def dispersion(self) -> float:
        if not self._model._shape().family.has_dispersion:
            return 1.0
        with np.errstate(all="ignore"):
            return float(np.divide(self._totals.pearson, self.degreesOfFreedom))

    @cached_property
    def aic(self) -> float:
        parameters = self.rank + self._model._shape().family.has_dispersion
        with self._data() as data:
            return float(2 * parameters - 2 * data.blocks.sum(_log_likelihood, self._model, self._totals))

    def residuals(self, residualsType: str = "deviance") -> DataFrame:
        if (kind := residualsType.lower()) not in _RESIDUALS:
            raise UnsupportedOperationException(f"The kinds of residuals are {_RESIDUALS}, not {residualsType!r}.")
        rows = self.predictions
        columns = (
            number_column(rows, self.labelCol),
            column_of(rows, self.predictionCol),
            inputs.weight(rows, self.weightCol),
        )
        residual = computed(partial(_residual_column, kind, self._model._shape(), self.labelCol), DOUBLE, *columns)
        return rows.select(residual.alias(f"{kind}Residuals"))


class GeneralizedLinearRegressionTrainingSummary(GeneralizedLinearRegressionSummary, Significance):
    solver = "irls"

    def __init__(self, model: Any, frame: DataFrame, steps: int, variances: np.ndarray) -> None:
        super().__init__(model, frame)
        self.numIterations = steps
        self._variances = variances

    def _noise(self) -> tuple[float, int | None]:
        return self.dispersion, self.degreesOfFreedom if self._model._shape().family.has_dispersion else None

    def _coefficient_table(self) -> list[str]:
        described = attributes.vector_attributes(field_of(self._frame, self.featuresCol))
        given = [each.name for each in described] if described else [None] * self._model.numFeatures
        names = [name or f"{self.featuresCol}_{n}" for n, name in enumerate(given)] + ["(Intercept)"]
        figures = zip(self._estimates, self.coefficientStandardErrors, self.tValues, self.pValues, strict=True)
        rows = [[name, *[f"{x:.4f}" for x in row]] for name, row in zip(names, figures, strict=False)]
        rows = rows[-1:] + rows[:-1] if self._model._values.fitIntercept else rows
        rows = [["Feature", "Estimate", "Std Error", "T Value", "P Value"], *rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["Coefficients:", *[" ".join(map(str.rjust, row, widths)) for row in rows], ""]

    def __repr__(self) -> str:
        family = self._model._values.family
        lines = self._coefficient_table() if len(self._variances) else []
        lines += [
            f"(Dispersion parameter for {family} family taken to be {self.dispersion:.4f})",
            f"    Null deviance: {self.nullDeviance:.4f} on {self.residualDegreeOfFreedomNull} degrees of freedom",
            f"Residual deviance: {self.deviance:.4f} on {self.degreesOfFreedom} degrees of freedom",
        ]
        return "\n".join(lines if family == "tweedie" else [*lines, f"AIC: {self.aic:.4f}"])
