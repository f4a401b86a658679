"""Users' table functions: `udtf`, and `spark.udtf`."""

from __future__ import annotations

import inspect
from functools import partial
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkAttributeError, PySparkTypeError
from pyrite.model.expressions import Expr
from pyrite.model.settings import Setting, boolean
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.catalog import TableFunction
from pyrite.planner.python.analysis import (
    AnalyzeArgument,
    AnalyzeResult,
    OrderingColumn,
    PartitioningColumn,
    SelectedColumn,
    plan_table_call,
)
from pyrite.planner.python.function import EvalType, PythonFunction, SkipRestOfInputTableException
from pyrite.sql.arguments import column_expr, data_type
from pyrite.sql.table_arg import TableArg
from pyrite.sql.udf import call_arguments, uses_arrow

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "OrderingColumn",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UDTFRegistration",
]

ARROW_UDTFS = Setting("spark.sql.execution.pythonUDTF.arrow.enabled", "true", boolean)


def _check_handler(cls: Any, has_return_type: bool) -> None:
    if not isinstance(cls, type):
        raise PySparkTypeError("A table function must be a class.", "INVALID_UDTF_HANDLER_TYPE")
    if not hasattr(cls, "eval"):
        raise PySparkAttributeError(f"`{cls.__name__}` has no method `eval`.", "INVALID_UDTF_NO_EVAL")
    if has_return_type and hasattr(cls, "analyze"):
        message = f"`{cls.__name__}` has both a return type and `analyze`."
        raise PySparkAttributeError(message, "INVALID_UDTF_BOTH_RETURN_TYPE_AND_ANALYZE")
    if not has_return_type and not isinstance(inspect.getattr_static(cls, "analyze", None), staticmethod):
        message = f"`{cls.__name__}` needs a return type, or a static method `analyze`."
        raise PySparkAttributeError(message, "INVALID_UDTF_RETURN_TYPE")


def _argument(value: Any) -> Expr:
    value = value.asTable() if hasattr(type(value), "asTable") else value
    return value._argument if isinstance(value, TableArg) else column_expr(value)


class UserDefinedTableFunction:
    """A class whose `eval` yields rows. Calling it with Columns gives a DataFrame. Make one with `udtf`."""

    def __init__(
        self,
        func: type,
        returnType: t.StructType | str | None,
        name: str | None = None,
        evalType: int = EvalType.SQL_TABLE_UDF,
        deterministic: bool = False,
    ) -> None:
        _check_handler(func, returnType is not None)
        self.func = func
        self.evalType = EvalType(evalType)
        self.deterministic = deterministic
        self._return_type = returnType
        self._name = name or func.__name__

    @property
    def returnType(self) -> t.StructType | None:
        kind = None if self._return_type is None else data_type(self._return_type, "returnType")
        if kind is not None and not isinstance(kind, t.StructType):
            message = f"The return type of `{self._name}` must be a struct, not {kind.simpleString()}."
            raise PySparkTypeError(message, "UDTF_RETURN_TYPE_MISMATCH")
        return kind

    def __call__(self, *args: Any, **kwargs: Any) -> DataFrame:
        from pyrite.sql.session import SparkSession

        call = s.Call(self._name, call_arguments(_argument, args, kwargs))
        return SparkSession.active()._frame(q.TableCall(call, self._planner(self._name)))

    def asDeterministic(self) -> UserDefinedTableFunction:
        """Mark it as giving the same rows for the same arguments, so that filters may move past it."""
        self.deterministic = True
        return self

    def _planner(self, name: str) -> TableFunction:
        function = PythonFunction(self.func, name, self.evalType)
        return partial(plan_table_call, function, self.returnType, self.deterministic)


def udtf(cls: type | None = None, *, returnType: t.StructType | str | None = None, useArrow: bool | None = None) -> Any:
    """Make a class into a table function: its `eval` yields rows, and so may its `terminate`."""
    eval_type = EvalType.SQL_ARROW_TABLE_UDF if uses_arrow(useArrow, ARROW_UDTFS) else EvalType.SQL_TABLE_UDF
    make = partial(UserDefinedTableFunction, returnType=returnType, evalType=eval_type)
    return make if cls is None else make(cls)


def arrow_udtf(cls: type | None = None, *, returnType: t.StructType | str | None = None) -> Any:
    """Like `udtf`, for a class whose `eval` takes Arrow arrays or batches, and yields tables or batches."""
    make = partial(UserDefinedTableFunction, returnType=returnType, evalType=EvalType.SQL_ARROW_UDTF)
    return make if cls is None else make(cls)


class UDTFRegistration:
    """`spark.udtf`."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, name: str, f: UserDefinedTableFunction) -> UserDefinedTableFunction:
        """Give a table function a name for SQL."""
        if not isinstance(f, UserDefinedTableFunction):
            raise PySparkTypeError(f"`{name}` must be made with `udtf` first.", "CANNOT_REGISTER_UDTF")
        self.sparkSession._catalog.table_functions[name.lower()] = f._planner(name)
        return f
