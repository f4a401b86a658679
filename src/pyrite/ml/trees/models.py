"""What the models of trees share, whether their labels are classes or numbers."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pyrite.ml.core import attributes
from pyrite.ml.core.columns import Output
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.moments import ratios
from pyrite.ml.core.prediction import BuiltinPredictionModel, ProbabilisticClassificationModel
from pyrite.ml.core.vector_arrays import Matrix, bad_column
from pyrite.ml.trees.losses import Loss
from pyrite.ml.trees.trees import Forest, Trees
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.numbers import format_float
from pyrite.model.vectors import DenseVector, SparseVector, Vector
from pyrite.sql import DataFrame


class TreesModel(BuiltinPredictionModel):
    """It comes before the other bases, so that the column of leaves is the last."""

    class State(NamedTuple):
        trees: Trees

    _ARE_TREES_EQUAL = True

    def __init__(self, state: Any) -> None:
        super().__init__(state)
        self._forest = Forest(state.trees)

    @classmethod
    def _from_stored_state(cls, fields: dict[str, Any]) -> Self:
        return super()._from_stored_state(fields | {"trees": fields["trees"].checked()})

    @property
    def numFeatures(self) -> int:
        return self._forest.trees.size

    @property
    def featureImportances(self) -> Vector:
        """Each feature's share of the fall in impurity."""
        importances = self._forest.importances(self._ARE_TREES_EQUAL)
        (listed,) = importances.nonzero()
        return SparseVector(len(importances), listed, importances[listed])

    def _row(self, value: Vector) -> Matrix:
        x = super()._row(value)
        if np.isnan(x if isinstance(x, np.ndarray) else x.data).any():
            raise IllegalArgumentException("The vector has NaN.")
        return x

    def _check_size(self, data: Training) -> None:
        if data.size != self.numFeatures:
            fault = f"has a vector of size {data.size}, where the size must be {self.numFeatures}"
            raise bad_column(data.columns.features, fault)

    def _leaves(self, x: Matrix) -> np.ndarray:
        return self._forest.leaf_numbers[self._forest.leaves(x)]

    def _leaf_attributes(self) -> list[attributes.Attribute]:
        return [attributes.Attribute(attributes.NOMINAL, num_values=count) for count in self._forest.leaf_counts]


class TreeModel(TreesModel):
    @property
    def depth(self) -> int:
        return int(self._forest.depths[0])

    @property
    def numNodes(self) -> int:
        return len(self._forest.left)

    @property
    def toDebugString(self) -> str:
        return f"{self!r}\n{self._forest.text(0, 2)}"

    def predictLeaf(self, value: Vector) -> float:
        """Leaves are numbered from the left."""
        return float(self._leaves(self._row(value))[0, 0])

    def _facts(self) -> dict[str, Any]:
        return {"depth": self.depth, "numNodes": self.numNodes} | super()._facts()

    def _outputs(self) -> list[Output]:
        name = self._values.leafCol
        return super()._outputs() + ([Output(name, t.DOUBLE, self._leaf_attributes()[0].metadata())] if name else [])

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        return super()._compute(x) + ([self._leaves(x)[:, 0]] if self._values.leafCol else [])


class EnsembleModel(TreesModel):
    _TREE: Any
    """The class of its trees."""

    @cached_property
    def trees(self) -> list[Any]:
        each = map(self._forest.trees.only, range(self.getNumTrees))
        return [self._copyValues(self._TREE(self._TREE.State(tree))) for tree in each]

    @property
    def getNumTrees(self) -> int:
        return len(self._forest.trees.weights)

    @property
    def treeWeights(self) -> list[float]:
        return self._forest.trees.weights.tolist()

    @property
    def totalNumNodes(self) -> int:
        return len(self._forest.left)

    @property
    def toDebugString(self) -> str:
        weights = enumerate(map(format_float, self.treeWeights))
        return f"{self!r}\n" + "".join(f"  Tree {n} (weight {each}):\n{self._forest.text(n, 4)}" for n, each in weights)

    def predictLeaf(self, value: Vector) -> Vector:
        """In each tree, whose leaves are numbered from the left."""
        return DenseVector(self._leaves(self._row(value))[0])

    def _margins(self, x: Matrix) -> np.ndarray:
        return self._forest.sums(x, self._forest.weighted_predictions)[:, 0]

    def _facts(self) -> dict[str, Any]:
        return {"numTrees": self.getNumTrees} | super()._facts()

    def _outputs(self) -> list[Output]:
        name = self._values.leafCol
        leaves = [Output(name, metadata=attributes.vector_metadata(self._leaf_attributes()))] if name else []
        return super()._outputs() + leaves

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        return super()._compute(x) + ([self._leaves(x)] if self._values.leafCol else [])


class BoostedModel(EnsembleModel):
    _ARE_TREES_EQUAL = False

    def _losses(self, dataset: DataFrame, loss: Loss) -> list[float]:
        """The mean loss after each tree."""
        with Training(dataset, Columns.of(self)) as data:
            self._check_size(data)
            if loss.is_binary:
                data.check_binary(type(self).__name__)
            return (data.blocks.sum(_losses_by_round, self._forest, loss) / data.weight).tolist()


def _losses_by_round(block: Examples, forest: Forest, loss: Loss) -> np.ndarray:
    margins, totals = np.zeros(len(block.y)), []
    for leaves in forest.leaves(block.x).T:
        margins += forest.weighted_predictions[leaves, 0]
        totals.append(loss.losses(block.y, margins) @ block.w)
    return np.array(totals)


class ClassWeightsModel(ProbabilisticClassificationModel):
    """For trees whose leaves have the weight of each class. It comes after `TreesModel`."""

    _forest: Forest

    @property
    def numClasses(self) -> int:
        return self._forest.trees.classes

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return ratios(raw, (raw @ np.ones(raw.shape[1]))[:, None])


class ClassTreeModel(TreeModel, ClassWeightsModel):
    def _raw(self, x: Matrix) -> np.ndarray:
        return self._forest.trees.stats[self._forest.leaves(x)[:, 0], 1:]

    def _predict(self, x: Matrix) -> np.ndarray:
        """As in Spark, `thresholds` hold only for `transform`."""
        return self._raw(x).argmax(axis=1)
