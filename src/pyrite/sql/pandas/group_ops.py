"""`applyInPandas`, `applyInPandasWithState`, `applyInArrow` and `cogroup`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import (
    IllegalArgumentException,
    PySparkAssertionError,
    PySparkTypeError,
    PySparkValueError,
    UnsupportedOperationException,
    not_implemented,
)
from pyrite.model.expressions import FALSE, TRUE, Attribute, Expr, Literal, SortOrder
from pyrite.planner import queries as q
from pyrite.planner.plans import MapBatches, Plan
from pyrite.planner.python.calls import Inputs
from pyrite.planner.python.function import EvalType
from pyrite.sql.arguments import data_type, wrong_type
from pyrite.sql.pandas.hints import parameters_of, takes_iterator
from pyrite.sql.pandas.map_ops import table_call

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.group import GroupedData

Schema = t.StructType | str


def apply_in_pandas(self: GroupedData, func: Callable[..., Any], schema: Schema) -> DataFrame:
    """Call `func(rows)` or `func(key, rows)` for each group, with a pandas DataFrame. It returns one.

    If its type hints say `Iterator`, it gets the group in batches and yields its results.
    """
    return _apply([self], func, schema, "PANDAS")


def apply_in_pandas_with_state(
    self: GroupedData,
    func: Callable[..., Any],
    outputStructType: Schema,
    stateStructType: Schema,
    outputMode: str,
    timeoutConf: str,
) -> DataFrame:
    """In each batch of a stream, call `func(key, frames, state)` for the keys that have rows or have timed out.

    It gets an iterator of pandas DataFrames and the key's `GroupState`, and yields pandas DataFrames.
    """
    from pyrite.sql.streaming.operators.group_state import MapGroupsWithState
    from pyrite.sql.streaming.state import GroupStateTimeout
    from pyrite.sql.streaming.step import Mode

    kinds = GroupStateTimeout.NoTimeout, GroupStateTimeout.ProcessingTimeTimeout, GroupStateTimeout.EventTimeTimeout
    if timeoutConf not in kinds:
        raise PySparkAssertionError(f"`timeoutConf` must be one of {', '.join(kinds)}, not {timeoutConf!r}.")
    if str(outputMode).lower() not in ("append", "update"):
        message = f"The output mode of the function must be append or update, not {outputMode!r}."
        raise IllegalArgumentException(message, "STREAMING_OUTPUT_MODE.INVALID")
    state_type = t.plain_strings(data_type(stateStructType, "stateStructType"))
    if not isinstance(state_type, t.StructType):
        raise wrong_type("stateStructType", "a StructType", state_type)
    call, columns = table_call(self._df, func, outputStructType, EvalType.SQL_GROUPED_MAP_PANDAS_UDF_WITH_STATE)
    rows, count = _keys_and_rows([self]), len(self._keys)
    if not rows.is_streaming:
        raise UnsupportedOperationException("applyInPandasWithState needs a stream. For a table, use applyInPandas.")
    keys, read, mode = tuple(rows.output[:count]), tuple(rows.output[count:]), Mode(outputMode.lower())
    plan = MapGroupsWithState(keys, read, call, state_type.toNullable(), mode, timeoutConf, columns, rows)
    return self._df._derive(plan)


def apply_in_arrow(self: GroupedData, func: Callable[..., Any], schema: Schema) -> DataFrame:
    """Like `applyInPandas`, with `pyarrow.Table`s."""
    return _apply([self], func, schema, "ARROW")


def apply(self: GroupedData, udf: Any) -> DataFrame:
    """`applyInPandas`, for a `pandas_udf` of the type GROUPED_MAP."""
    if getattr(udf, "evalType", None) != EvalType.SQL_GROUPED_MAP_PANDAS_UDF:
        raise PySparkTypeError("`udf` must be a pandas_udf of the type GROUPED_MAP.", "INVALID_UDF_EVAL_TYPE")
    return apply_in_pandas(self, udf.func, udf.returnType)


def cogroup(self: GroupedData, other: GroupedData) -> PandasCogroupedOps:
    """Pair the groups of two DataFrames by their keys."""
    return PandasCogroupedOps(self, other)


class PandasCogroupedOps:
    def __init__(self, gd1: GroupedData, gd2: GroupedData) -> None:
        self._sides = gd1, gd2

    def applyInPandas(self, func: Callable[..., Any], schema: Schema) -> DataFrame:
        """Call `func(left, right)` or `func(key, left, right)` for each key. One side may have no rows."""
        return _apply(self._sides, func, schema, "PANDAS")

    def applyInArrow(self, func: Callable[..., Any], schema: Schema) -> DataFrame:
        """Like `applyInPandas`, with `pyarrow.Table`s."""
        return _apply(self._sides, func, schema, "ARROW")


def _apply(sides: Sequence[GroupedData], func: Callable[..., Any], schema: Schema, library: str) -> DataFrame:
    from pyrite.planner.python.frames import Columns, MapGroups

    df, key_count = sides[0]._df, len(sides[0]._keys)
    parameters = _positional_parameters(func, len(sides))
    form = "COGROUPED_MAP_{}" if sides[1:] else "GROUPED_MAP_{}" + "_ITER" * takes_iterator(parameters[-1])
    call, columns = table_call(df, func, schema, EvalType[f"SQL_{form.format(library)}_UDF"])
    rows = _keys_and_rows(sides)
    inputs = Inputs()
    keys, values = inputs.add_keys(rows.output[:key_count]), list(rows.output[key_count:])
    takes_key = len(parameters) > len(sides)
    key = Columns(inputs.add(rows.output[:key_count]), rows.schema[:key_count]) if takes_key else None
    tables = [Columns(inputs.add([values.pop(0) for _ in side._df.columns]), side._df._plan.schema) for side in sides]
    inputs.add(values)  # What is left is a cogroup's flag.
    child = inputs.over(rows, keys, list(map(SortOrder, values)))
    return df._derive(MapBatches(MapGroups(call, keys, key, tables), columns, child, call.function.name, keys))


def _positional_parameters(func: Callable[..., Any], tables: int) -> list[Any]:
    parameters = [each for each in parameters_of(func) if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if len(parameters) not in (tables, tables + 1):
        message = f"The function must have {tables} parameters for rows, and may have one before them for the key."
        raise PySparkValueError(message, "INVALID_PANDAS_UDF")
    return parameters


def _keys_and_rows(sides: Sequence[GroupedData]) -> Plan:
    """The keys, then the columns. A cogroup has each side's columns, NULL in the other's rows, and then a flag."""
    if any(side._sets is not None or side._pivot is not None for side in sides):
        raise not_implemented("applying a function to the groups of rollup, cube or pivot")

    def select(side: GroupedData, *items: Expr) -> Plan:
        return side._df._select([*side._keys, *items])._plan

    if len(sides) == 1:
        return select(sides[0], *sides[0]._df._plan.output)
    left, right = sides
    if len(left._keys) != len(right._keys):
        raise IllegalArgumentException("The two sides of a cogroup must have the same number of keys.")
    first, second = left._df._plan.output, right._df._plan.output
    both = select(left, *first, *_nulls(second), FALSE), select(right, *_nulls(first), *second, TRUE)
    return left._df._derive(q.Combined("UNION", True, *both))._plan


def _nulls(columns: Sequence[Attribute]) -> list[Expr]:
    return [Literal(None, column.type) for column in columns]
