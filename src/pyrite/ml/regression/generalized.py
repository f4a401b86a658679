"""Generalised linear models, by iteratively reweighted least squares."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.core.columns import Output, number_column, vector_column, with_computed
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.linear import IterativeParams, SingleMargin, single
from pyrite.ml.core.prediction import RegressionModel, Regressor, as_column, checked_features
from pyrite.ml.core.vector_arrays import Matrix, numbers_of
from pyrite.ml.param.declaration import Limit, one_of, param
from pyrite.ml.param.shared import HasRegParam, HasWeightCol
from pyrite.ml.regression import families, reweighting
from pyrite.ml.regression.generalized_summaries import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
)
from pyrite.ml.solvers.least_squares import MAX_FEATURES
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame

_POWER = Limit("0, or at least 1", lambda power: power == 0 or power >= 1)


class _GeneralizedParams(IterativeParams, HasRegParam, HasWeightCol, defaults={"maxIter": 25, "regParam": 0.0}):
    family = param(str, "The label's distribution.", "gaussian", one_of(*families.FAMILIES, "tweedie"))
    link = param(str, "From the mean to the linear predictor. Not for tweedie.", limit=one_of(*families.LINKS))
    variancePower = param(float, "For tweedie: the power of the mean that the variance follows.", 0.0, _POWER)
    linkPower = param(float, "For tweedie: the link's power, by default 1 less variancePower. 0 means log.")
    solver = param(str, "The method of fitting.", "irls", one_of("irls"))
    offsetCol = param(str, "The column of what is added to the linear predictor.")
    linkPredictionCol = param(str, "The column for the linear predictor.")

    def _shape(self) -> reweighting.Shape:
        values = self._values
        if values.family == "tweedie":
            power = 1 - values.variancePower if values.linkPower is None else values.linkPower
            return reweighting.Shape(families.tweedie(values.variancePower), power)
        family = families.FAMILIES[values.family]
        if (link := values.link or family.links[0]) not in family.links:
            raise IllegalArgumentException(f"The {values.family} family takes the links {family.links}, not {link}.")
        return reweighting.Shape(family, link)

    def _columns(self) -> Columns:
        return Columns.of(self, extra=list(filter(None, [self._values.offsetCol])))


class GeneralizedLinearRegression(_GeneralizedParams, Regressor[Any]):
    """With an L2 penalty, and up to 4,096 features."""

    def _train(self, data: Training) -> GeneralizedLinearRegressionModel:
        values = self._values
        if data.size > MAX_FEATURES or not (data.size or values.fitIntercept):
            raise IllegalArgumentException(f"It needs an intercept or a feature, and takes {MAX_FEATURES} at most.")
        fit, steps = reweighting.fit(
            data, self._shape(), values.regParam, values.fitIntercept, values.maxIter, values.tol
        )
        model = self._adopt(GeneralizedLinearRegressionModel(GeneralizedLinearRegressionModel.State(*single(fit))))
        model._summary = GeneralizedLinearRegressionTrainingSummary(model, data.frame, steps, fit.own)
        return model


class GeneralizedLinearRegressionModel(_GeneralizedParams, SingleMargin, RegressionModel, HasTrainingSummary[Any]):
    class State(NamedTuple):
        coefficients: np.ndarray
        intercept: float

    def evaluate(self, dataset: DataFrame) -> GeneralizedLinearRegressionSummary:
        return GeneralizedLinearRegressionSummary(self, dataset)

    def _facts(self) -> dict[str, Any]:
        return {"family": self._values.family, "link": self._shape().link_name} | super()._facts()

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._shape().mean(self._margin(x))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model, shape, values = self._snapshot(), self._shape(), self._values
        name, offset_name = values.featuresCol, values.offsetCol

        def compute(features: Any, *offset: Any) -> list[Any]:
            eta = model._margin(checked_features(features, name, model.numFeatures))
            eta = eta + numbers_of(offset[0], offset_name) if offset else eta
            return [as_column(eta), as_column(shape.mean(eta))]

        inputs = [vector_column(dataset, name), *([number_column(dataset, offset_name)] if offset_name else [])]
        outputs = Output(values.linkPredictionCol, t.DOUBLE), Output(values.predictionCol, t.DOUBLE)
        return with_computed(dataset, compute, inputs, outputs)
