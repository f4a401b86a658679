"""Which algorithms and parameters are worth trying on data of a given shape."""

from __future__ import annotations

import math
from itertools import product
from typing import Any, NamedTuple

from pyrite.ml import classification, regression

# Trees see a few features at each split, so among this many they seldom find the useful ones.
_MOST_FEATURES_FOR_TREES = 5000
# Up to here, one pass for the normal equations costs less than the passes of L-BFGS.
_MOST_FEATURES_FOR_NORMAL = 1000
_MOST_STEP = 0.5
_PENALTIES = (1e-4, 1e-3, 1e-2, 0.1, 1.0)


class Shape(NamedTuple):
    size: int
    classes: int
    """0 for a label that is a number."""
    is_counts: bool
    """Whether the features are sparse and never negative."""
    has_rare_class: bool
    label_std: float


class Candidate(NamedTuple):
    kind: type
    values: dict[str, Any]

    def learner(self, effort: float = 1.0, **columns: Any) -> Any:
        """With less `effort` it is a cheaper likeness: fewer trees or iterations, or boosting in longer steps."""
        values = dict(self.values)
        for name in values.keys() & {"numTrees", "maxIter"}:
            values[name] = math.ceil(values[name] * effort)
        if "stepSize" in values:
            values["stepSize"] = min(values["stepSize"] / effort, _MOST_STEP)
        learner = self.kind(**values)
        return learner.setParams(**{name: value for name, value in columns.items() if learner.hasParam(name)})


def _grid(kind: type, **choices: Any) -> list[Candidate]:
    return [Candidate(kind, dict(zip(choices, values, strict=True))) for values in product(*choices.values())]


def _ensembles(forest: type, boosting: type | None, subsets: list[str]) -> list[Candidate]:
    forests = _grid(forest, numTrees=[100], maxDepth=[4, 8, 14], featureSubsetStrategy=subsets)
    if boosting is None:
        return forests
    return forests + _grid(boosting, maxIter=[100], maxDepth=[2, 4, 6], stepSize=[0.03, 0.1], minInstancesPerNode=[5])


def candidates_for(shape: Shape) -> list[Candidate]:
    """The cheap ones come first."""
    suits_trees = shape.size <= _MOST_FEATURES_FOR_TREES
    if not shape.classes:
        solver = "normal" if shape.size <= _MOST_FEATURES_FOR_NORMAL else "l-bfgs"
        # In Spark's linear regression, the penalty has the label's unit.
        penalties = [float(f"{penalty * shape.label_std:.2g}") for penalty in _PENALTIES]
        linear = _grid(
            regression.LinearRegression, solver=[solver], maxIter=[100], regParam=penalties, elasticNetParam=[0.0, 0.5]
        )
        ensembles = _ensembles(regression.RandomForestRegressor, regression.GBTRegressor, ["onethird", "all"])
        return linear + ensembles * suits_trees
    linear = _grid(classification.LogisticRegression, maxIter=[100], regParam=_PENALTIES, elasticNetParam=[0.0, 0.5])
    # Naive Bayes numbers only the classes that it sees, so each must be in every sample.
    bayes = _grid(classification.NaiveBayes, modelType=["multinomial" if shape.is_counts else "gaussian"])
    boosting = classification.GBTClassifier if shape.classes == 2 else None
    ensembles = _ensembles(classification.RandomForestClassifier, boosting, ["sqrt", "0.5"])
    return linear + bayes * (not shape.has_rare_class) + ensembles * suits_trees
