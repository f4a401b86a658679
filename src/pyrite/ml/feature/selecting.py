"""Keeping some of the features of a vector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import NOMINAL, Attribute
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel, BuiltinTransformer
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import VectorArray, bad_column, dense_vectors
from pyrite.ml.feature.base import AddsColumn, Input, OneColumn, inputs_of, of_vectors
from pyrite.ml.feature.rows import Entries
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import Limit, at_least, between, one_of, param
from pyrite.ml.stat import dependence
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame

_MODES = one_of("numTopFeatures", "percentile", "fpr", "fdr", "fwe")
_KINDS = one_of("categorical", "continuous")


def sliced(chosen: np.ndarray, vectors: VectorArray, keeps_zeros: bool = True) -> pa.Array:
    """The features at some positions, which are distinct. Each vector keeps its form."""
    if (size := vectors.sizes.min()) <= (last := chosen.max(initial=-1)):
        raise bad_column(vectors.name, f"has a vector of size {size}, which has no position {last}")
    if not vectors.is_sparse.any() and (vectors.sizes == size).all():
        return dense_vectors(vectors.dense().take(chosen, axis=1))
    places = np.full(last + 2, -1)
    places[chosen] = np.arange(len(chosen))
    entries = Entries.of(vectors)._replace(columns=places.take(vectors.columns, mode="clip"))
    entries = entries.where((entries.columns >= 0) & (keeps_zeros | (entries.values != 0)))
    return entries.sorted().vectors(len(chosen), vectors.is_sparse)


def _are_distinct(values: Sequence[Any]) -> bool:
    return len(set(values)) == len(values)


class VectorSlicer(OneColumn, BuiltinTransformer):
    """The features at `indices`, and then those with the `names` in the column's metadata."""

    indices = param(
        list[int],
        "Positions.",
        [],
        Limit("distinct and not negative", lambda x: _are_distinct(x) and min(x, default=0) >= 0),
    )
    names = param(list[str], "Names of features.", [], Limit("distinct", _are_distinct))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset)
        described = attributes.vector_attributes(source.field)
        positions = {attribute.name: n for n, attribute in enumerate(described or ())}
        if missing := [name for name in self._values.names if name not in positions]:
            raise bad_column(source.name, f"has no feature `{missing[0]}` in its metadata")
        chosen = self._values.indices + [positions[name] for name in self._values.names]
        if not chosen or not _are_distinct(chosen):
            raise IllegalArgumentException(
                "VectorSlicer needs at least one feature, and none in both `indices` and `names`."
            )
        column = of_vectors(dataset, source.name, partial(sliced, np.array(chosen), keeps_zeros=False))
        return self._with_output(dataset, column, _metadata(source, chosen) or attributes.vector_metadata(len(chosen)))


def _metadata(source: Input, chosen: Sequence[int]) -> dict[str, Any] | None:
    if source.size is not None and source.size <= max(chosen, default=-1):
        raise bad_column(source.name, f"has vectors of size {source.size}, which have no position {max(chosen)}")
    described = attributes.vector_attributes(source.field)
    return None if described is None else attributes.vector_metadata([described[n] for n in chosen])


class _SelectorParams(AddsColumn, shared.HasFeaturesCol):
    pass


class _SelectorModel(_SelectorParams, BuiltinModel):
    _undescribed: ClassVar[Attribute] = Attribute()

    class State(NamedTuple):
        selected: list[int]

    @property
    def selectedFeatures(self) -> list[int]:
        """Their positions. The result has them in rising order."""
        return list(self._state.selected)

    def _facts(self) -> dict[str, Any]:
        return {"numSelectedFeatures": len(self._state.selected)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        (source,), chosen = inputs_of(dataset, [self._required("featuresCol")]), sorted(self._state.selected)
        metadata = _metadata(source, chosen) or attributes.vector_metadata([self._undescribed] * len(chosen))
        return self._with_output(
            dataset, of_vectors(dataset, source.name, partial(sliced, np.array(chosen, int))), metadata
        )


def most_significant(p_values: np.ndarray, mode: str, threshold: float) -> list[int]:
    """The positions that a mode of selection keeps. Those that it takes by rank come with the best first."""
    ranked, count = np.argsort(p_values, kind="stable"), len(p_values)
    match mode:
        case "fpr" | "fwe":
            return np.flatnonzero(p_values < (threshold if mode == "fpr" else threshold / count)).tolist()
        case "fdr":
            (passing,) = np.nonzero(p_values[ranked] <= threshold / count * np.arange(1, count + 1))
            return ranked[: passing.max(initial=-1) + 1].tolist()
    return ranked[: int(threshold * count if mode == "percentile" else threshold)].tolist()


class _ChiSqParams(_SelectorParams, shared.HasLabelCol):
    selectorType = param(str, "Which of the other parameters decides.", "numTopFeatures", _MODES)
    numTopFeatures = param(int, "How many features to keep.", 50, at_least(1))
    percentile = param(float, "The share of the features to keep.", 0.1, between(0, 1))
    fpr = param(float, "The p-value below which a feature is kept.", 0.05, between(0, 1))
    fdr = param(float, "The false discovery rate, for the Benjamini-Hochberg procedure.", 0.05, between(0, 1))
    fwe = param(float, "The family-wise error rate.", 0.05, between(0, 1))


class ChiSqSelector(_ChiSqParams, BuiltinEstimator[Any]):
    """Keeps the categorical features on which a categorical label depends most."""

    def _fit(self, dataset: DataFrame) -> ChiSqSelectorModel:
        with Training(dataset, Columns.of(self)) as data:
            p_values, mode = dependence.chi_square(data).p_values, self._values.selectorType
        selected = sorted(most_significant(p_values, mode, self.getOrDefault(mode)))
        return self._adopt(ChiSqSelectorModel(ChiSqSelectorModel.State(selected)))


class ChiSqSelectorModel(_ChiSqParams, _SelectorModel):
    _undescribed = Attribute(NOMINAL)


class _UnivariateParams(_SelectorParams, shared.HasLabelCol):
    featureType = param(str, "What the features are.", None, _KINDS)
    labelType = param(str, "What the label is.", None, _KINDS)
    selectionMode = param(str, "What the threshold means, as in ChiSqSelector.", "numTopFeatures", _MODES)
    selectionThreshold = param(float, "By default 50 features, a share of 0.1, or a rate of 0.05.")


class UnivariateFeatureSelector(_UnivariateParams, BuiltinEstimator[Any]):
    """Keeps the features on which the label depends most: by chi-square, ANOVA or F tests, as their types say."""

    def _threshold(self) -> float:
        mode, threshold = self._values.selectionMode, self._values.selectionThreshold
        if threshold is None:
            return {"numTopFeatures": 50, "percentile": 0.1}.get(mode, 0.05)
        if not (threshold >= 1 and threshold.is_integer() if mode == "numTopFeatures" else 0 <= threshold <= 1):
            raise IllegalArgumentException(f"`selectionThreshold` can't be {threshold} for the mode {mode}.")
        return threshold

    def _fit(self, dataset: DataFrame) -> UnivariateFeatureSelectorModel:
        tests = {
            ("categorical", "categorical"): dependence.chi_square,
            ("continuous", "categorical"): dependence.anova,
            ("continuous", "continuous"): dependence.f_regression,
        }
        if (test := tests.get((self._required("featureType"), self._required("labelType")))) is None:
            raise IllegalArgumentException("There is no test for categorical features and a continuous label.")
        threshold = self._threshold()
        with Training(dataset, Columns.of(self)) as data:
            selected = most_significant(test(data).p_values, self._values.selectionMode, threshold)
        return self._adopt(UnivariateFeatureSelectorModel(UnivariateFeatureSelectorModel.State(selected)))


class UnivariateFeatureSelectorModel(_UnivariateParams, _SelectorModel):
    pass


class _VarianceParams(_SelectorParams):
    varianceThreshold = param(float, "The sample variance above which a feature is kept.", 0.0, at_least(0))


class VarianceThresholdSelector(_VarianceParams, BuiltinEstimator[Any]):
    """Keeps the features that vary. By default it drops only the constant ones."""

    def _fit(self, dataset: DataFrame) -> VarianceThresholdSelectorModel:
        with Training(dataset, Columns.of(self)) as data:
            selected = np.flatnonzero(data.moments.variance > self._values.varianceThreshold).tolist()
        return self._adopt(VarianceThresholdSelectorModel(VarianceThresholdSelectorModel.State(selected)))


class VarianceThresholdSelectorModel(_VarianceParams, _SelectorModel):
    pass
