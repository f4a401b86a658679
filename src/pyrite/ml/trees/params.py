"""The parameters of trees and their ensembles."""

from __future__ import annotations

import math
from typing import ClassVar

from pyrite.ml.core.builtin import Builtin
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import Limit, at_least, between, one_of, param
from pyrite.ml.param.params import Params

_STRATEGIES = ("auto", "all", "onethird", "sqrt", "log2")


def subset_size(strategy: str, size: int) -> int:
    """How many of `size` features a node chooses from. Raises `ValueError` for `auto`, and for what is no strategy."""
    named = {"all": size, "onethird": size / 3, "sqrt": math.sqrt(size), "log2": max(math.log2(size or 1), 1)}
    if strategy.lower() in named:
        return min(math.ceil(named[strategy.lower()]), size)
    if strategy.isdecimal() and int(strategy):
        return min(int(strategy), size)
    if not 0 < float(strategy) <= 1:
        raise ValueError(strategy)
    return math.ceil(float(strategy) * size)


def _is_strategy(strategy: str) -> bool:
    try:
        return strategy.lower() == "auto" or subset_size(strategy, 1) == 1
    except ValueError:
        return False


class HasLeafCol(Params):
    leafCol = param(str, "The column for the number of the leaf that a row reaches in each tree.", "")


class TreeParams(
    Builtin,
    HasLeafCol,
    shared.HasCheckpointInterval,
    shared.HasSeed,
    shared.HasWeightCol,
    defaults={"checkpointInterval": 10},
):
    maxDepth = param(int, "The most levels below the root.", 5, between(0, 30))
    maxBins = param(int, "The most bins of a feature. No feature may have more categories.", 32, at_least(2))
    minInstancesPerNode = param(int, "The fewest rows on each side of a split.", 1, at_least(1))
    minWeightFractionPerNode = param(
        float, "The least share of all weight on each side of a split.", 0.0, between(0, 0.5, "[)")
    )
    minInfoGain = param(float, "The least fall in impurity that a split must bring.", 0.0, at_least(0))
    maxMemoryInMB = param(int, "The memory for the histograms of one pass over the data.", 256, at_least(0))
    cacheNodeIds = param(bool, "Whether Spark notes the node that each row has reached. It has no effect.", False)


class ClassImpurity(TreeParams):
    supportedImpurities: ClassVar = ["entropy", "gini"]
    impurity = param(str, "What splits reduce.", "gini", one_of(*supportedImpurities))
    pruneTree = param(bool, "Whether two leaves that predict the same class become one.", True)


class VarianceImpurity(TreeParams):
    supportedImpurities: ClassVar = ["variance"]
    impurity = param(str, "What splits reduce.", "variance", one_of(*supportedImpurities))


class EnsembleParams(TreeParams):
    supportedFeatureSubsetStrategies: ClassVar = list(_STRATEGIES)
    subsamplingRate = param(float, "The share of the rows that each tree draws.", 1.0, between(0, 1, "(]"))
    featureSubsetStrategy = param(
        str,
        "How many features each node chooses from.",
        "auto",
        Limit(f"one of {', '.join(_STRATEGIES)}, or a count, or a share", _is_strategy, _STRATEGIES),
    )


class ForestParams(EnsembleParams):
    numTrees = param(int, "How many trees there are.", 20, at_least(1))
    bootstrap = param(bool, "Whether rows are drawn with replacement.", True)


class BoostingParams(
    EnsembleParams,
    VarianceImpurity,
    shared.HasValidationIndicatorCol,
    shared.HasMaxIter,
    shared.HasStepSize,
    defaults={"featureSubsetStrategy": "all"},
):
    maxIter = param(int, "The most trees.", 20, at_least(1))
    stepSize = param(float, "The weight of each tree after the first.", 0.1, between(0, 1, "(]"))
    validationTol = param(
        float, "Boosting stops when the loss on the held-out rows falls by less than this share.", 0.01, at_least(0)
    )
