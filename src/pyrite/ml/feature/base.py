"""What the feature transformers share: finding their columns, and adding the result."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import Attribute
from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.columns import appended, column_of, field_of, vector_column
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, bad_column, refuse_nulls
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import one_of, param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import Column, DataFrame

SKIP_OR_KEEP = "Set `handleInvalid` to skip or keep for such rows"
KEEP = "Set `handleInvalid` to keep for such rows"


class Input(NamedTuple):
    name: str
    column: Column
    field: t.StructField

    def holds(self, kinds: Any) -> bool:
        return isinstance(self.field.dataType, kinds)

    def checked(self, kinds: Any, wanted: str) -> Column:
        """`kinds` is what `isinstance` takes, and `wanted` says it in words."""
        if not self.holds(kinds):
            raise bad_column(self.name, f"must hold {wanted}, not {self.field.dataType.simpleString()}")
        return self.column

    @property
    def numbers(self) -> Column:
        """As doubles."""
        return self.column if self.holds(t.DoubleType) else self.checked(t.NumericType, "numbers").cast(t.DOUBLE)

    @property
    def size(self) -> int | None:
        """That of its vectors, if the metadata has it."""
        return attributes.vector_size(self.field)

    def named_attributes(self, size: int) -> list[Attribute]:
        """Those of its vectors' positions, named as they are in a vector that is built from it."""
        if (listed := attributes.vector_attributes(self.field)) is None:
            return [Attribute(attributes.NUMERIC, f"{self.name}_{n}") for n in range(size)]
        return [x._replace(name=f"{self.name}_{n if x.name is None else x.name}") for n, x in enumerate(listed)]

    @property
    def words(self) -> Column:
        is_text = isinstance(getattr(self.field.dataType, "elementType", None), t.StringType)
        return self.checked(t.ArrayType if is_text else (), "arrays of strings")


def inputs_of(frame: DataFrame, names: Sequence[str]) -> list[Input]:
    """In time that does not grow with the product of the names and the columns."""
    uses = Counter(frame.columns)
    unique = {column.name: column for column in frame._plan.output if uses[column.name] == 1}
    return [
        Input(name, Column(unique[name]), unique[name].field)
        if name in unique
        else Input(name, column_of(frame, name), field_of(frame, name))
        for name in names
    ]


def quantiles_of(frame: DataFrame, columns: Sequence[Column], shares: list[float], error: float) -> Any:
    """A list for each column, which is empty if it has nothing but NULL and NaN."""
    numbers = frame.select(*[column.alias(f"c{n}") for n, column in enumerate(columns)])
    return numbers.approxQuantile(numbers.columns, shares, error)


class HandlesInvalid(shared.HasHandleInvalid):
    handleInvalid = param(str, "What happens to a row with an invalid value.", "error", one_of("error", "skip", "keep"))


class AddsColumn(Builtin, shared.HasOutputCol):
    def _shown(self, *names: str) -> dict[str, Any]:
        """Parameters for a model's `repr`."""
        values = {name: getattr(self._values, name) for name in names}
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}

    def _with_output(self, frame: DataFrame, column: Column, metadata: dict[str, Any] | None = None) -> DataFrame:
        name = self._required("outputCol")
        return appended(frame, {name: column}, {name: metadata})


class OneColumn(AddsColumn, shared.HasInputCol):
    """Reads one column and adds one."""

    def _input(self, frame: DataFrame) -> Input:
        return inputs_of(frame, [self._required("inputCol")])[0]

    def _training(self, frame: DataFrame, any_values: bool = True) -> Training:
        return Training(frame, Columns(self._required("inputCol"), any_values=any_values))

    def _with_vectors(
        self, frame: DataFrame, function: Callable[[VectorArray], pa.Array], size: int | None
    ) -> DataFrame:
        """Add vectors of that size, which is None if it is not known, as computed from the input's."""
        column = of_vectors(frame, self._required("inputCol"), function)
        return self._with_output(frame, column, None if size is None else attributes.vector_metadata(size))


def of_vectors(
    frame: DataFrame, name: str, function: Callable[[VectorArray], pa.Array], returns: t.DataType = VECTOR
) -> Column:
    """What `function` makes of a column of vectors, none of which may be NULL."""

    def compute(array: pa.Array) -> pa.Array:
        refuse_nulls(array, name)
        return function(VectorArray(array, name))

    return computed(compute, returns, vector_column(frame, name))


class OneOrMoreColumns(AddsColumn, shared.HasInputCol, shared.HasInputCols, shared.HasOutputCols):
    """Adds a column for each that it reads."""

    def _check(self) -> None:
        super()._check()
        owner = type(self).__name__
        if self.isSet("inputCol") == self.isSet("inputCols"):
            raise IllegalArgumentException(f"{owner} needs either `inputCol` or `inputCols`.")
        given, other = ("inputCol", "outputCols") if self.isSet("inputCol") else ("inputCols", "outputCol")
        if self.isSet(other):
            raise IllegalArgumentException(f"{owner} can't have `{other}` together with `{given}`.")
        if not len(self._input_names) == len(self._output_names) == len(set(self._output_names)):
            raise IllegalArgumentException(f"{owner} needs a different name in `outputCols` for each of `inputCols`.")

    def _for_each(self, single: str, several: str) -> list[Any]:
        """A value for each column, from the parameter that goes with `inputCol` or the one for `inputCols`."""
        if self.isSet("inputCol"):
            if self.isSet(several):
                raise IllegalArgumentException(
                    f"With `inputCol`, {type(self).__name__} takes `{single}`, not `{several}`."
                )
            return [self._required(single)]
        if len(values := self._required(several)) != len(self._values.inputCols):
            raise IllegalArgumentException(
                f"`{several}` of {type(self).__name__} needs a value for each of `inputCols`."
            )
        return values

    def _for_all(self, single: str, several: str) -> list[Any]:
        """The same, where the single value may serve all columns."""
        if not self.isSet(several):
            return [self._required(single)] * len(self._input_names)
        if self.isSet(single):
            raise IllegalArgumentException(f"{type(self).__name__} takes either `{single}` or `{several}`.")
        return self._for_each(single, several)

    @property
    def _input_names(self) -> list[str]:
        return self._for_each("inputCol", "inputCols")

    @property
    def _output_names(self) -> list[str]:
        return self._for_each("outputCol", "outputCols")

    def _inputs(self, frame: DataFrame) -> list[Input]:
        return inputs_of(frame, self._input_names)

    def _fitted_columns(self, frame: DataFrame, learned: Sequence[Any]) -> list[tuple[Input, str, Any]]:
        """Each input, the name of its output, and what a model has `learned` of it."""
        self._check_fitted(len(learned))
        return list(zip(self._inputs(frame), self._output_names, learned, strict=True))

    def _check_fitted(self, count: int) -> None:
        if count != len(self._input_names):
            message = f"This {type(self).__name__} is for {count} columns, not for {len(self._input_names)}."
            raise IllegalArgumentException(message)

    def _column_counts(self) -> dict[str, int]:
        """For a model's `repr`."""
        listed = {"numInputCols": self._values.inputCols, "numOutputCols": self._values.outputCols}
        return {fact: len(names) for fact, names in listed.items() if names is not None}
