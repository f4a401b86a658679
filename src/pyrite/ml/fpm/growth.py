"""Frequent itemsets, and the association rules that follow from them."""

from __future__ import annotations

import sys
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.arrays.frames import frame_of
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended, field_of, typed_column
from pyrite.ml.core.vector_arrays import bad_column, items_of
from pyrite.ml.fpm.items import Items, keyed, mined
from pyrite.ml.fpm.patterns import Runs, sequences_of
from pyrite.ml.fpm.rules import Recommender, Rules, rules_of
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import at_least, between, param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import slots
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import lists


class _GrowthParams(Builtin, shared.HasPredictionCol):
    itemsCol = param(str, "The column of transactions, which are arrays of distinct items.", "items")
    minSupport = param(float, "The least share of the transactions that have an itemset.", 0.3, between(0, 1))
    minConfidence = param(float, "The least share of its cases in which a rule holds.", 0.8, between(0, 1))
    numPartitions = param(int, "How many tasks share the search.", None, at_least(1))


class FPGrowth(_GrowthParams, BuiltinEstimator["FPGrowthModel"]):
    """Finds all frequent itemsets. A NULL transaction is left out."""

    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        name, values = self._required("itemsCol"), self._values
        rows = dataset.select(typed_column(dataset, name, t.ArrayType, "arrays"))
        found = mined(rows, 1, values.minSupport, partial(_transactions, name), sys.maxsize, values.numPartitions)
        schema = t.StructType().add("number", t.INT).add("item", rows.schema[0].dataType.elementType)
        numbers = np.arange(len(found.items.values), dtype=np.int32)
        items = frame_of(dataset.sparkSession, schema, numbers, found.items.values)
        starts, codes, counts = found.patterns
        return self._adopt(FPGrowthModel(FPGrowthModel.State(items, starts, codes >> 1, counts, found.rows)))


def _transactions(name: str, items: Items, column: pa.Array) -> Runs:
    owners, keys = items_of(column)
    if not len(keys):
        return sequences_of(owners, owners, items.numbers(keys))
    encoded = keys.dictionary_encode(null_encoding="encode")
    codes = slots(encoded.indices, np.int32)
    pairs = np.sort(owners << 32 | codes)
    if len(repeats := np.flatnonzero(pairs[1:] == pairs[:-1])):
        item = encoded.dictionary[int(pairs[repeats[0]] & 0xFFFFFFFF)].as_py()
        raise bad_column(name, f"has a transaction with the item {item!r} twice. `array_distinct` removes repeats")
    return sequences_of(owners, owners, items.numbers(encoded.dictionary)[codes])


class FPGrowthModel(_GrowthParams, BuiltinModel):
    """Its rules follow `minConfidence` as that is when they are used."""

    class State(NamedTuple):
        items: DataFrame
        """Of `number` and `item`."""
        starts: np.ndarray
        members: np.ndarray
        """The numbers of the items of all itemsets."""
        counts: np.ndarray
        transactions: int

    _state: State

    def _facts(self) -> dict[str, Any]:
        return {"numTrainingRecords": self._state.transactions}

    @cached_property
    def _items(self) -> Items:
        return Items.of(self._state.items, "number")

    @property
    def _item_type(self) -> t.DataType:
        return self._state.items.schema["item"].dataType

    def _frame(self, sets: dict[str, tuple[np.ndarray, np.ndarray]], **numbers: np.ndarray) -> DataFrame:
        """Of columns of sets, each as starts and items' numbers, and then of numbers."""
        kinds = {name: t.ArrayType(self._item_type) for name in sets}
        kinds |= {name: t.LONG if name == "freq" else t.DOUBLE for name in numbers}  # type: ignore[misc]
        schema = t.StructType([t.StructField(name, kind, False) for name, kind in kinds.items()])
        columns = [lists(starts, self._items.named(members)) for starts, members in sets.values()]
        return frame_of(self._state.items.sparkSession, schema, *columns, *numbers.values())

    @property
    def freqItemsets(self) -> DataFrame:
        return self._frame({"items": (self._state.starts, self._state.members)}, freq=self._state.counts)

    def _rules(self) -> Rules:
        self._check()
        _, starts, members, counts, transactions = self._state
        if ((members < 0) | (members >= len(self._items.keys))).any() or (np.diff(starts) < 1).any():
            raise IllegalArgumentException("The model is damaged: its itemsets don't match its items.")
        return rules_of(Runs(starts, 2 * members, counts), len(self._items.keys), transactions, self.getMinConfidence())

    @property
    def associationRules(self) -> DataFrame:
        rules = self._rules()
        sets = {"antecedent": rules[:2], "consequent": (np.arange(len(rules.starts)), rules.consequents)}
        return self._frame(sets, confidence=rules.confidence, lift=rules.lift, support=rules.support)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """The consequents of the rules that apply to a row, if it doesn't have them."""
        name, kind, items = self._required("itemsCol"), self._item_type, self._items
        column = typed_column(dataset, name, t.ArrayType, "arrays")
        given = field_of(dataset, name).dataType.elementType  # type: ignore[attr-defined]
        if isinstance(given, t.IntegralType) and isinstance(kind, t.IntegralType):
            column = column.cast(t.ArrayType(t.LONG))
        elif given.simpleString() != kind.simpleString():
            raise bad_column(name, f"must hold arrays of {kind.simpleString()}, not of {given.simpleString()}")
        recommend = Recommender(self._rules(), len(items.keys))

        def predict(transactions: pa.Array) -> pa.Array:
            owners, keys = items_of(transactions)
            starts, numbers = recommend(len(transactions), owners, items.numbers(keys))
            return lists(starts, items.named(numbers))

        prediction = computed(predict, t.ArrayType(kind), keyed(column, kind))
        return appended(dataset, {self._required("predictionCol"): prediction})
