"""Predictions and recommendations from factors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.arrays.frames import frame_of
from pyrite.arrays.threads import blas_for_batch
from pyrite.ml.core.builtin import Builtin, BuiltinModel
from pyrite.ml.core.columns import appended, column_of, field_of, number_column
from pyrite.ml.core.relations import Ids
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import one_of, param
from pyrite.ml.recommendation.factors import Factors, best_matches, ids_of
from pyrite.ml.saving.readwrite import active_session
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow, slots
from pyrite.sql import DataFrame
from pyrite.sql import functions as F
from pyrite.storage.formats.arrays import lists, structs

_ID = t.StructField("id", t.INT, False)
_FACTORS = t.StructType([_ID, t.StructField("features", t.ArrayType(t.FLOAT, False))])


class ALSModelParams(Builtin, shared.HasPredictionCol, shared.HasBlockSize, defaults={"blockSize": 4096}):
    userCol = param(str, "The column of users' ids, which are whole numbers that fit in 32 bits.", "user")
    itemCol = param(str, "The column of items' ids, which are whole numbers that fit in 32 bits.", "item")
    coldStartStrategy = param(str, "What a row with an unknown user or item gives.", "nan", one_of("nan", "drop"))


class ALSModel(ALSModelParams, BuiltinModel):
    class State(NamedTuple):
        users: Factors
        items: Factors

    _state: State

    @property
    def rank(self) -> int:
        return self._state.users.values.shape[1]

    def _facts(self) -> dict[str, Any]:
        return {"rank": self.rank}

    @property
    def userFactors(self) -> DataFrame:
        return _factor_frame(self._state.users)

    @property
    def itemFactors(self) -> DataFrame:
        return _factor_frame(self._state.items)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, output = (self._required("userCol"), self._required("itemCol")), self._required("predictionCol")
        sides = [(Ids(ids), values, name) for (ids, values), name in zip(self._state, names, strict=True)]

        def predict(*columns: pa.Array) -> pa.Array:
            rows = [ids.positions(ids_of(column, name)) for (ids, _, name), column in zip(sides, columns, strict=True)]
            products = np.einsum("ij,ij->i", sides[0][1].take(rows[0], axis=0), sides[1][1].take(rows[1], axis=0))
            products[(rows[0] | rows[1]) < 0] = np.nan
            return as_arrow(products)

        inputs = [number_column(dataset, name) for name in names]
        result = appended(dataset, {output: computed(predict, t.FLOAT, *inputs)})
        # As in Spark, the ids come out as integers.
        wider = [name for name in names if name in dataset.columns and field_of(dataset, name).dataType != t.INT]
        result = result.withColumns({name: column_of(dataset, name).cast(t.INT) for name in wider})
        is_dropping = self._values.coldStartStrategy == "drop"
        return result.where(~F.isnan(column_of(result, output))) if is_dropping else result

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        """Each user's best items, with their predicted ratings. Those that they have rated are among them."""
        return self._recommend(0, numItems)

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        return self._recommend(1, numUsers)

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        """For each distinct user of `dataset` that it knows."""
        return self._recommend(0, numItems, dataset)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        return self._recommend(1, numUsers, dataset)

    def _recommend(self, side: int, count: int, subset: DataFrame | None = None) -> DataFrame:
        if count < 1:
            raise IllegalArgumentException(f"The number of recommendations must be at least 1, not {count}.")
        names = self._required("userCol"), self._required("itemCol")
        own, others = self._state[side], self._state[1 - side]
        ids, count = Ids(own.ids), min(count, len(others.ids))

        def recommend(column: pa.Array) -> pa.Array:
            queries = own.values[ids.positions(slots(column, np.int32))]
            with blas_for_batch(len(column)):
                positions, scores = best_matches(queries, others.values, count)
            pairs = structs([as_arrow(others.ids[positions.ravel()]), as_arrow(scores.ravel())], scores.size)
            return lists(np.arange(len(column) + 1) * count, pairs)

        known = frame_of(active_session() if subset is None else subset.sparkSession, t.StructType([_ID]), own.ids)
        if subset is not None:
            wanted = subset.select(column_of(subset, names[side]).alias("wanted"))
            known = known.join(wanted, F.col("id") == F.col("wanted"), "semi")
        kind = t.ArrayType(t.StructType().add(names[1 - side], t.INT).add("rating", t.FLOAT))
        return known.select(F.col("id").alias(names[side]), computed(recommend, kind, "id").alias("recommendations"))


def _factor_frame(factors: Factors) -> DataFrame:
    starts = np.arange(len(factors.ids) + 1) * factors.values.shape[1]
    return frame_of(active_session(), _FACTORS, factors.ids, lists(starts, as_arrow(factors.values.ravel())))
