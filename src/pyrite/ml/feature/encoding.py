"""Categories as vectors with a single 1."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyrite.ml.core.attributes import BINARY, NUMERIC, Attribute, vector_metadata
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended
from pyrite.ml.core.expressions import lowered, refusal
from pyrite.ml.core.vector_arrays import VECTOR, bad_column
from pyrite.ml.feature.base import KEEP, Input, OneOrMoreColumns
from pyrite.ml.feature.rows import MAX_SIZE
from pyrite.ml.param.declaration import one_of, param
from pyrite.ml.param.shared import HasHandleInvalid
from pyrite.model import types as t
from pyrite.model.expressions import Expr, unaliased
from pyrite.model.vectors import SPARSE
from pyrite.native.sql import unless_null
from pyrite.native.types import struct_of
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f


class KeepsInvalid(HasHandleInvalid):
    handleInvalid = param(str, "What happens to an unseen category.", "error", one_of("error", "keep"))


class _EncoderParams(OneOrMoreColumns, KeepsInvalid):
    dropLast = param(bool, "Whether the last category is a vector of zeros.", True)


def category_of(source: Input) -> Column:
    """A number that must be whole and not negative, or NULL."""

    def sql(number: str) -> str:
        is_valid = f"{number} >= 0 AND {number} < {MAX_SIZE} AND {number} = floor({number})"
        refused = refusal(source.name, "has ", number, "Categories are whole numbers from 0")
        return f"CASE WHEN NOT ({is_valid}) THEN {refused} ELSE {number} END"

    return lowered(sql, t.DOUBLE, source.numbers)


def _listed_categories(source: Input) -> list[str] | None:
    """Their names, if the column's metadata has them or their number."""
    source.checked(t.NumericType, "numbers")
    if (attribute := Attribute.of(source.field)) is None:
        return None
    if attribute.kind == NUMERIC:
        raise bad_column(source.name, "is continuous by its metadata, and so has no categories")
    return None if attribute.arity is None else list(attribute.values or map(str, range(attribute.arity)))


class OneHotEncoder(_EncoderParams, BuiltinEstimator[Any]):
    """Finds how many categories each column has: from its metadata, or else from its largest value."""

    def _fit(self, dataset: DataFrame) -> OneHotEncoderModel:
        inputs = self._inputs(dataset)
        sizes = {each.name: len(listed) for each in inputs if (listed := _listed_categories(each)) is not None}
        if unknown := [each for each in inputs if each.name not in sizes]:
            aggregates = [column for each in unknown for column in (f.max(category_of(each)), f.count(each.column))]
            ((count, *found),) = dataset.select(f.count("*"), *aggregates).collect()
            for each, largest, present in zip(unknown, found[::2], found[1::2], strict=True):
                if not present or present < count:
                    raise bad_column(each.name, "has a NULL" if count else "has no rows to learn from")
                sizes[each.name] = int(largest) + 1
        return self._adopt(OneHotEncoderModel(OneHotEncoderModel.State([sizes[each.name] for each in inputs])))


class OneHotEncoderModel(_EncoderParams, BuiltinModel):
    """With `handleInvalid="keep"`, all unseen categories are one more, which comes last."""

    class State(NamedTuple):
        sizes: list[int]

    @property
    def categorySizes(self) -> list[int]:
        return list(self._state.sizes)

    def _facts(self) -> dict[str, Any]:
        return self._shown("dropLast", "handleInvalid") | self._column_counts()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        keeps, columns, metadata = self._values.handleInvalid == "keep", {}, {}
        for source, output, count in self._fitted_columns(dataset, self._state.sizes):
            names = _listed_categories(source) or list(map(str, range(count)))
            if len(names) != count:
                raise bad_column(source.name, f"has {len(names)} categories by its metadata, and the model {count}")
            names = [*names, "invalidValues"][: count + keeps - self._values.dropLast]
            if not names:
                raise bad_column(source.name, "needs at least two categories, since the last is dropped")
            columns[output] = _one_hot(_position(source, count, keeps), len(names))
            metadata[output] = vector_metadata([Attribute(BINARY, name) for name in names])
        return appended(dataset, columns, metadata)


def _position(source: Input, count: int, keeps: bool) -> Column:
    def sql(number: str) -> str:
        unseen = count if keeps else refusal(source.name, "has the unseen category ", number, KEEP)
        return f"CASE WHEN {number} < 0 OR {number} >= {count} THEN {unseen} ELSE floor({number}) END"

    return lowered(sql, t.INT, source.numbers)


def _one_hot(position: Column, size: int) -> Column:
    def sql(index: str) -> str:
        listed = [f"CASE WHEN {index} < {size} THEN [{item}] ELSE [] END" for item in (index, "1::DOUBLE")]
        return unless_null([index], struct_of([f"{SPARSE}::TINYINT", str(size), *listed]))

    return lowered(sql, VECTOR, position, nullable=True, payload=_one_hot)


def hot_positions(frame: DataFrame) -> dict[str, Expr]:
    """For the columns that were just encoded and have no NULL: where the 1 is, or the size if there is none.

    With that, an assembler has no need of the vectors, which the planner then leaves out.
    """
    names = {column.id: column.name for column in frame._plan.output}
    positions, plan = {}, frame._plan
    while isinstance(plan, p.Project | p.Filter):
        for alias in plan.aliases if isinstance(plan, p.Project) else ():
            call = unaliased(alias)
            if alias.id in names and isinstance(call, Apply) and call.function.payload is _one_hot:
                (position,) = call.args
                if not position.nullable and position.references <= names.keys():
                    positions[names[alias.id]] = position
        plan = plan.child
    return positions
