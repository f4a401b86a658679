"""Alternating least squares. The ratings are in blocks, once by user and once by item. The driver has the factors."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.ml.core import draws
from pyrite.ml.core.builtin import BuiltinEstimator
from pyrite.ml.core.columns import number_column
from pyrite.ml.core.relations import Entries, Ids, Rows, by_rows, numbered
from pyrite.ml.core.vector_arrays import bad_column, numbers_of
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import at_least, param
from pyrite.ml.recommendation.factors import Factors, ids_of
from pyrite.ml.recommendation.model import ALSModel, ALSModelParams
from pyrite.sql import DataFrame
from pyrite.sql.functions import lit

_EXPLICIT = -1.0


class ALS(
    ALSModelParams,
    BuiltinEstimator[ALSModel],
    shared.HasMaxIter,
    shared.HasRegParam,
    shared.HasSeed,
    shared.HasCheckpointInterval,
    shared.HasIntermediateStorageLevel,
    defaults={"maxIter": 10, "regParam": 0.1, "checkpointInterval": 10},
):
    """Factorises a matrix of ratings. The penalty on a user or an item grows with its number of ratings."""

    rank = param(int, "How many factors each user and item has.", 10, at_least(1))
    ratingCol = param(str, "The column of ratings. If it is empty, each is 1.", "rating")
    implicitPrefs = param(bool, "Whether a rating is the confidence in a preference, and a missing one a 0.", False)
    alpha = param(float, "How much confidence each unit of an implicit rating adds.", 1.0, at_least(0))
    nonnegative = param(bool, "Whether no factor may be negative.", False)
    numUserBlocks = param(int, "How Spark divides the users. It has no effect.", 10, at_least(1))
    numItemBlocks = param(int, "How Spark divides the items. It has no effect.", 10, at_least(1))
    finalStorageLevel = param(str, "How Spark caches the factors. It has no effect.", "MEMORY_AND_DISK")

    def setNumBlocks(self, value: int) -> Self:
        return self._set(numUserBlocks=value, numItemBlocks=value)

    def _fit(self, dataset: DataFrame) -> ALSModel:
        with ExitStack() as kept:
            by_user, users, by_item, items = self._grouped(dataset, kept)
            user_factors, item_factors = self._drawn(users, 0), self._drawn(items, 1)
            for _ in range(self._values.maxIter):
                self._solve(by_item, user_factors, item_factors)
                self._solve(by_user, item_factors, user_factors)
        state = ALSModel.State(Factors(users.values, user_factors), Factors(items.values, item_factors))
        return self._adopt(ALSModel(state))

    def _grouped(self, dataset: DataFrame, kept: ExitStack) -> tuple[Blocks[Rows], Ids, Blocks[Rows], Ids]:
        user, item, rating = self._required("userCol"), self._required("itemCol"), self._values.ratingCol
        ratings = number_column(dataset, rating) if rating else lit(1.0)
        selected = dataset.select(number_column(dataset, user), number_column(dataset, item), ratings)
        with Blocks.of(selected, partial(_entries, (user, item, rating))) as entries:
            if not entries.num_rows:
                raise bad_column(user, "has no rows to learn from")
            (by_user, users), (by_item, items) = by_rows(entries), by_rows(entries, flipped=True)
        with by_user:
            by_user = kept.enter_context(by_user.map(numbered, users, items))
        with by_item:
            by_item = kept.enter_context(by_item.map(numbered, items, users))
        return by_user, users, by_item, items

    def _drawn(self, ids: Ids, stream: int) -> np.ndarray:
        """Random factors of length 1."""
        factors = draws.generator(self._values.seed, stream).standard_normal((len(ids), self._values.rank), np.float32)
        factors /= np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-30)
        return np.abs(factors) if self._values.nonnegative else factors

    def _solve(self, blocks: Blocks[Rows], others: np.ndarray, factors: np.ndarray) -> None:
        values = self._values
        base = _gram(others) if values.implicitPrefs else np.zeros((values.rank,) * 2)
        settings = values.regParam, values.alpha if values.implicitPrefs else _EXPLICIT, values.nonnegative
        for rows, solved in blocks.each(_solved, others, base, *settings):
            factors[rows] = solved


def _entries(names: tuple[str, str, str], users: pa.Array, items: pa.Array, ratings: pa.Array) -> Entries:
    with np.errstate(over="ignore"):
        floats = numbers_of(ratings, names[2]).astype(np.float32)
    if np.isinf(floats).any():
        raise bad_column(names[2], "has a rating that is too large for a float")
    return Entries(ids_of(users, names[0]), ids_of(items, names[1]), floats)


def _gram(factors: np.ndarray) -> np.ndarray:
    """In doubles, without a whole copy in them."""
    runs = (factors[start : start + 4096].astype(np.float64) for start in range(0, len(factors), 4096))
    return sum((run.T @ run for run in runs), np.zeros((factors.shape[1],) * 2))


def _solved(
    block: Rows, others: np.ndarray, base: np.ndarray, penalty: float, alpha: float, nonnegative: bool
) -> tuple[np.ndarray, np.ndarray]:
    from pyrite.arrays.jit import read_only
    from pyrite.ml.recommendation.kernels import solve_rows

    factors = np.empty((len(block.rows), others.shape[1]), np.float32)
    starts, columns, ratings = map(read_only, block[1:])
    solve_rows(starts, columns, ratings, read_only(others), read_only(base), penalty, alpha, nonnegative, factors)
    return block.rows, factors
