"""Features and a label from one of R's model formulas."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended, column_of, field_of
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.feature import formula_syntax
from pyrite.ml.feature.assembling import VectorAssembler, VectorSizeHint, first_sizes, without_invalid
from pyrite.ml.feature.base import HandlesInvalid, inputs_of
from pyrite.ml.feature.encoding import OneHotEncoder
from pyrite.ml.feature.indexing import ORDERS, StringIndexer, StringIndexerModel
from pyrite.ml.feature.products import Interaction
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import VectorUDT
from pyrite.sql import DataFrame

_USABLE = t.NumericType | t.BooleanType | t.StringType | VectorUDT
# The columns on the way have such marks in their names, which are taken out of the features' names.
_MARK = re.compile(r"__formula\d+__")


def _mark(number: int) -> str:
    return f"__formula{number}__"


class _FormulaParams(Builtin, shared.HasFeaturesCol, shared.HasLabelCol, HandlesInvalid):
    formula = param(str, "Such as `y ~ a + b:c`.")
    forceIndexLabel = param(bool, "Whether a label that is not a string is indexed too.", False)
    stringIndexerOrderType = param(str, "The order of the categories. The last is dropped.", "frequencyDesc", ORDERS)


class RFormula(_FormulaParams, BuiltinEstimator[Any]):
    """Strings are one-hot encoded, and a label that is a string is indexed."""

    def __str__(self) -> str:
        return f"RFormula({self._values.formula or ''}) (uid={self.uid})"

    def _fit(self, dataset: DataFrame) -> RFormulaModel:
        usable = [field.name for field in dataset.schema if isinstance(field.dataType, _USABLE)]
        label, terms, has_intercept = formula_syntax.parse(self._required("formula"), usable)
        inputs = inputs_of(dataset, _columns_in(terms))
        for source in inputs:
            source.checked(_USABLE, "numbers, booleans, strings or vectors")
        strings = [source.name for source in inputs if source.holds(t.StringType)]
        categories = dict(zip(strings, _labels(dataset, strings, self._values.stringIndexerOrderType), strict=True))
        unsized = [source for source in inputs if source.holds(VectorUDT) and source.size is None]
        sizes = first_sizes(dataset, unsized) | {each.name: each.size for each in inputs if each.size is not None}
        is_text = label in dataset.columns and isinstance(field_of(dataset, label).dataType, t.StringType)
        classes = _labels(dataset, [label], "frequencyDesc")[0] if is_text or self._values.forceIndexLabel else None
        return self._adopt(RFormulaModel(RFormulaModel.State(label, terms, has_intercept, categories, sizes, classes)))


def _columns_in(terms: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term))


def _labels(frame: DataFrame, names: list[str], order: str) -> list[list[str]]:
    indexer = StringIndexer(inputCols=names, outputCols=list(map(_mark, range(len(names)))), stringOrderType=order)
    return list(map(list, indexer.fit(frame).labelsArray)) if names else []


class RFormulaModel(_FormulaParams, BuiltinModel):
    """It adds the label only where the formula's is there, and no column has the name `labelCol` yet."""

    class State(NamedTuple):
        label: str
        terms: list[list[str]]
        has_intercept: bool
        categories: dict[str, list[str]]
        """For each column of strings."""
        sizes: dict[str, int]
        """For each column of vectors."""
        classes: list[str] | None
        """The label's values, if it is indexed."""

    def __str__(self) -> str:
        return f"RFormulaModel({self._facts()['resolvedFormula']}) (uid={self.uid})"

    def _facts(self) -> dict[str, Any]:
        label, terms, has_intercept, *_ = self._state
        listed = ",".join(term[0] if len(term) == 1 else f"{{{','.join(term)}}}" for term in terms)
        resolved = f"label={label}, terms=[{listed}], hasIntercept={str(has_intercept).lower()}"
        return {"resolvedFormula": f"ResolvedRFormula({resolved})"}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, (rows, parts) = self._required("featuresCol"), self._with_terms(dataset)
        assembler = VectorAssembler(inputCols=parts, outputCol=name, handleInvalid=self._values.handleInvalid)
        rows = assembler.transform(rows)
        described = attributes.vector_attributes(field_of(rows, name)) or []
        metadata = attributes.vector_metadata([each._replace(name=_MARK.sub("", str(each.name))) for each in described])
        rows = rows.withColumn(name, column_of(rows, name).alias(name, metadata=metadata))
        return self._with_label(rows.drop(*set(rows.columns) - {name, *dataset.columns}))

    def _with_terms(self, rows: DataFrame) -> tuple[DataFrame, list[str]]:
        """With a column for each term, and their names."""
        state, mode = self._state, self._values.handleInvalid
        if mode == "skip":
            rows = without_invalid(rows, inputs_of(rows, _columns_in(state.terms)))
        for name, size in state.sizes.items():
            rows = VectorSizeHint(inputCol=name, size=size, handleInvalid="optimistic").transform(rows)
        indexed = {source.name: _mark(0) + source.name for source in inputs_of(rows, list(state.categories))}
        indexer = StringIndexerModel.from_arrays_of_labels(
            list(state.categories.values()), list(indexed), list(indexed.values()), mode
        )
        rows = indexer.transform(rows)
        parts: list[str] = []
        encoded: dict[str, str] = {}
        for number, term in enumerate(state.terms, 1):
            if len(term) > 1:
                # The assembler adds the mark's last character.
                parts.append(_mark(number)[:-1])
                rows = Interaction(inputCols=[indexed.get(x, x) for x in term], outputCol=parts[-1]).transform(rows)
            elif term[0] in indexed:
                parts.append(encoded.setdefault(term[0], _mark(number) + term[0]))
            else:
                parts.append(term[0])
        # Without an intercept, the first column of categories keeps them all.
        names, whole = list(encoded), 0 if state.has_intercept else 1
        for group, drops in ((names[:whole], False), (names[whole:], True)):
            if few := [name for name in group if len(state.categories[name]) + (mode == "keep") <= drops]:
                raise bad_column(few[0], "needs at least two categories to be a term of a formula")
            columns = {"inputCols": [indexed[name] for name in group], "outputCols": [encoded[name] for name in group]}
            rows = OneHotEncoder(dropLast=drops, **columns).fit(rows).transform(rows) if group else rows
        return rows, parts

    def _with_label(self, rows: DataFrame) -> DataFrame:
        label, name, classes = self._state.label, self._required("labelCol"), self._state.classes
        if label not in rows.columns:
            return rows
        if classes is not None:
            if name in rows.columns:
                raise IllegalArgumentException(f"There is a column `{name}` already. Set `labelCol` to another name.")
            return StringIndexerModel.from_labels(classes, label, name, self._values.handleInvalid).transform(rows)
        (source,) = inputs_of(rows, [name if name in rows.columns else label])
        numbers = source.checked(t.NumericType | t.BooleanType, "numbers or booleans").cast(t.DOUBLE)
        return rows if name in rows.columns else appended(rows, {name: numbers})
