"""`mapInPandas` and `mapInArrow`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.expressions import Attribute
from pyrite.planner.plans import MapBatches
from pyrite.planner.python.function import EvalType, Invocation, Options, PythonFunction
from pyrite.sql.arguments import data_type, wrong_type
from pyrite.sql.udf import name_of

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

Mapper = Callable[[Iterator[Any]], Iterator[Any]]


def table_call(
    df: DataFrame, func: Any, schema: t.DataType | str, eval_type: EvalType
) -> tuple[Invocation, list[Attribute]]:
    """The call of a function from tables to tables, and the columns that it gives."""
    if not callable(func):
        raise wrong_type("func", "callable", func)
    returns = t.plain_strings(data_type(schema, "schema"))
    if not isinstance(returns, t.StructType):
        raise wrong_type("schema", "a StructType", returns)
    function, options = PythonFunction(func, name_of(func), eval_type), Options.of(df.sparkSession._semantics)
    return Invocation(function, (), df._plan.schema, returns, options), list(map(Attribute.new, returns))


def map_in_pandas(
    self: DataFrame, func: Mapper, schema: t.StructType | str, barrier: bool = False, profile: Any = None
) -> DataFrame:
    """Call `func` for each partition, with an iterator of pandas DataFrames. It yields any number of them."""
    return _map(self, func, schema, EvalType.SQL_MAP_PANDAS_ITER_UDF, barrier, profile)


def map_in_arrow(
    self: DataFrame, func: Mapper, schema: t.StructType | str, barrier: bool = False, profile: Any = None
) -> DataFrame:
    """Like `mapInPandas`, with `pyarrow.RecordBatch`es."""
    return _map(self, func, schema, EvalType.SQL_MAP_ARROW_ITER_UDF, barrier, profile)


def _map(df: DataFrame, func: Mapper, schema: Any, eval_type: EvalType, barrier: bool, profile: Any) -> DataFrame:
    from pyrite.planner.python.frames import MapPartition

    if profile is not None:
        raise not_implemented("resource profiles")
    call, columns = table_call(df, func, schema, eval_type)
    return df._derive(MapBatches(MapPartition(call), columns, df._plan, call.function.name, barrier=barrier))
