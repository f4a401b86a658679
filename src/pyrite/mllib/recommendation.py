"""Recommendations from an RDD of ratings."""

from __future__ import annotations

from array import array
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml import recommendation as ml
from pyrite.ml.recommendation.factors import Factors, best_matches
from pyrite.mllib import common
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

__all__ = ["ALS", "MatrixFactorizationModel", "Rating"]


class Rating(NamedTuple):
    user: int
    product: int
    rating: float


def _factors_of(factors: Factors, id: int, kind: str) -> np.ndarray:
    position = np.searchsorted(factors.ids, id)
    common.require(id in factors.ids[position : position + 1], f"The model has no {kind} {id}.")
    return factors.values[position]


def _best(own: np.ndarray, others: Factors, count: int) -> zip[tuple[int, float]]:
    common.require(count > 0, f"The number of recommendations must be at least 1, not {count}.")
    (positions,), (scores,) = best_matches(own[None, :], others.values, min(count, len(others.ids)))
    return zip(others.ids[positions].tolist(), scores.tolist(), strict=True)


def _features(factors: DataFrame) -> RDD[tuple[int, array[float]]]:
    return factors.rdd.map(lambda row: (row[0], array("d", row[1])))


class MatrixFactorizationModel(common.Stored):
    def __init__(self, model: ml.ALSModel) -> None:
        self._model = model

    @property
    def rank(self) -> int:
        return self._model.rank

    def predict(self, user: int, product: int) -> float:
        users, products = self._model._state
        return float(_factors_of(users, int(user), "user") @ _factors_of(products, int(product), "product"))

    def predictAll(self, user_product: RDD[tuple[int, int]]) -> RDD[Rating]:
        """A pair with an unknown user or product is left out."""
        return self._model.transform(common.numbers_frame(user_product, "user", "item")).rdd.map(
            lambda row: Rating(int(row[0]), int(row[1]), row[2])
        )

    def userFeatures(self) -> RDD[tuple[int, array[float]]]:
        return _features(self._model.userFactors)

    def productFeatures(self) -> RDD[tuple[int, array[float]]]:
        return _features(self._model.itemFactors)

    def recommendProducts(self, user: int, num: int) -> list[Rating]:
        """The best first."""
        users, products = self._model._state
        return [Rating(user, *each) for each in _best(_factors_of(users, user, "user"), products, num)]

    def recommendUsers(self, product: int, num: int) -> list[Rating]:
        users, products = self._model._state
        best = _best(_factors_of(products, product, "product"), users, num)
        return [Rating(user, product, rating) for user, rating in best]

    def recommendProductsForUsers(self, num: int) -> RDD[tuple[int, tuple[Rating, ...]]]:
        rows = self._model.recommendForAllUsers(num).rdd
        return rows.map(lambda row: (row[0], tuple(Rating(row[0], *each) for each in row[1])))

    def recommendUsersForProducts(self, num: int) -> RDD[tuple[int, tuple[Rating, ...]]]:
        rows = self._model.recommendForAllItems(num).rdd
        return rows.map(lambda row: (row[0], tuple(Rating(user, row[0], rating) for user, rating in row[1])))


def _as_row(rating: Any) -> tuple[int, int, float]:
    if not isinstance(rating, tuple | list) or len(rating) != 3:
        raise TypeError(f"A rating is a Rating, or a user, a product and a number, not {rating!r}.")
    return int(rating[0]), int(rating[1]), rating[2]


def _trained(ratings: RDD[Any], **values: Any) -> MatrixFactorizationModel:
    if not isinstance(ratings, RDD):
        raise TypeError(f"The ratings must be an RDD, not {type(ratings).__name__}.")
    frame = common.numbers_frame(ratings.map(_as_row), "user", "item", "rating")
    return MatrixFactorizationModel(ml.ALS(coldStartStrategy="drop", **values).fit(frame))


class ALS:
    """`blocks` has no effect."""

    @classmethod
    def train(
        cls,
        ratings: RDD[Any],
        rank: int,
        iterations: int = 5,
        lambda_: float = 0.01,
        blocks: int = -1,
        nonnegative: bool = False,
        seed: int | None = None,
    ) -> MatrixFactorizationModel:
        return _trained(ratings, rank=rank, maxIter=iterations, regParam=lambda_, nonnegative=nonnegative, seed=seed)

    @classmethod
    def trainImplicit(
        cls,
        ratings: RDD[Any],
        rank: int,
        iterations: int = 5,
        lambda_: float = 0.01,
        blocks: int = -1,
        alpha: float = 0.01,
        nonnegative: bool = False,
        seed: int | None = None,
    ) -> MatrixFactorizationModel:
        """A rating is the confidence in a preference, and a missing one is a 0."""
        values = {"rank": rank, "maxIter": iterations, "regParam": lambda_, "nonnegative": nonnegative, "seed": seed}
        return _trained(ratings, implicitPrefs=True, alpha=alpha, **values)
