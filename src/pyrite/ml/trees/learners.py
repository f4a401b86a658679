"""What the estimators of trees share, whether their labels are classes or numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.prediction import BuiltinPredictor, Classifier
from pyrite.ml.trees.losses import Loss
from pyrite.ml.trees.params import BoostingParams, ForestParams, TreeParams, subset_size
from pyrite.ml.trees.trees import Trees

if TYPE_CHECKING:
    from pyrite.ml.trees.ensembles import Settings


class TreeLearner(TreeParams, BuiltinPredictor[Any]):
    """Grows one tree. A subclass names its `_MODEL`."""

    _MODEL: Any

    def _train(self, data: Training) -> Any:
        model = self._adopt(self._MODEL(self._MODEL.State(self._grown(data))))
        model._check()
        return model

    def _grown(self, data: Training) -> Trees:
        from pyrite.ml.trees.ensembles import forest

        return forest(data, self._settings(data), 1, self._prunes)

    @property
    def _prunes(self) -> bool:
        return not self.hasParam("pruneTree") or self._values.pruneTree

    def _settings(self, data: Training) -> Settings:
        from pyrite.ml.trees.ensembles import Settings

        values = self._values
        return Settings(
            impurity=values.impurity,
            classes=0 if values.impurity == "variance" else len(data.class_weights),
            max_depth=values.maxDepth,
            max_bins=values.maxBins,
            min_rows=values.minInstancesPerNode,
            min_weight_share=values.minWeightFractionPerNode,
            min_gain=values.minInfoGain,
            memory=values.maxMemoryInMB << 20,
            seed=values.seed,
            subset=data.size,
        )


class EnsembleLearner(TreeLearner):
    def _automatic_strategy(self) -> str:
        return "all"

    def _settings(self, data: Training) -> Settings:
        strategy = self._values.featureSubsetStrategy
        subset = subset_size(self._automatic_strategy() if strategy == "auto" else strategy, data.size)
        return super()._settings(data)._replace(subset=subset, rate=self._values.subsamplingRate)


class ForestLearner(ForestParams, EnsembleLearner):
    def _automatic_strategy(self) -> str:
        if self._values.numTrees == 1:
            return "all"
        return "sqrt" if isinstance(self, Classifier) else "onethird"

    def _settings(self, data: Training) -> Settings:
        return super()._settings(data)._replace(with_replacement=self._values.bootstrap)

    def _grown(self, data: Training) -> Trees:
        from pyrite.ml.trees.ensembles import forest

        return forest(data, self._settings(data), self._values.numTrees, self._prunes)


class BoostingLearner(BoostingParams, EnsembleLearner):
    def _columns(self) -> Columns:
        indicator = self._values.validationIndicatorCol
        return Columns.of(self, flags=(indicator,) if indicator else ())

    def _grown(self, data: Training) -> Trees:
        from pyrite.ml.trees.ensembles import Boosting, boosted

        values = self._values
        if is_binary := isinstance(self, Classifier):
            data.check_binary(type(self).__name__)
        tolerance = values.validationTol if data.columns.flags else None
        boosting = Boosting(Loss(values.lossType, is_binary), values.maxIter, values.stepSize, tolerance)
        return boosted(data, self._settings(data), boosting)
