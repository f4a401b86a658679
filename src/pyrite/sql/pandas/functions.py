"""Vectorised functions of columns: `pandas_udf` and `arrow_udf`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError, PySparkValueError
from pyrite.planner.python.function import EvalType
from pyrite.sql.pandas.hints import parameters_of, scalar_or_aggregate
from pyrite.sql.udf import UserDefinedFunction


class PandasUDFType:
    """The kinds of `pandas_udf`, for a function that has no type hints."""

    SCALAR = EvalType.SQL_SCALAR_PANDAS_UDF
    SCALAR_ITER = EvalType.SQL_SCALAR_PANDAS_ITER_UDF
    GROUPED_MAP = EvalType.SQL_GROUPED_MAP_PANDAS_UDF
    GROUPED_AGG = EvalType.SQL_GROUPED_AGG_PANDAS_UDF
    GROUPED_AGG_ITER = EvalType.SQL_GROUPED_AGG_PANDAS_ITER_UDF


class ArrowUDFType:
    """The kinds of `arrow_udf`, for a function that has no type hints."""

    SCALAR = EvalType.SQL_SCALAR_ARROW_UDF
    SCALAR_ITER = EvalType.SQL_SCALAR_ARROW_ITER_UDF
    GROUPED_AGG = EvalType.SQL_GROUPED_AGG_ARROW_UDF
    GROUPED_AGG_ITER = EvalType.SQL_GROUPED_AGG_ARROW_ITER_UDF


def pandas_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """Make a function of pandas Series into a function of Columns. It also works as a decorator.

    Its type hints tell whether it gives a Series or aggregates to one value, and whether it takes an iterator.
    """
    return _vectorised("PANDAS", PandasUDFType, f, returnType, functionType)


def arrow_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """Like `pandas_udf`, for a function of `pyarrow.Array`s."""
    return _vectorised("ARROW", ArrowUDFType, f, returnType, functionType)


def _vectorised(library: str, kinds: type, f: Any, returns: Any, kind: int | None) -> Any:
    is_decorator = f is None or isinstance(f, str | t.DataType)
    if is_decorator and f is not None:
        # The arguments have moved up by one.
        returns, kind = f, returns if kind is None else kind
    if returns is None:
        raise PySparkTypeError("A vectorised function needs a `returnType`.", "CANNOT_BE_NONE")
    if kind is not None and kind not in [value for name, value in vars(kinds).items() if name.isupper()]:
        raise PySparkTypeError(f"`functionType` must be one of {kinds.__name__}.", "INVALID_PANDAS_UDF_TYPE")
    make = partial(_make, library, returns, kind)
    return make if is_decorator else make(f)


def _make(library: str, returns: Any, kind: int | None, f: Callable[..., Any]) -> Any:
    eval_type = kind or scalar_or_aggregate(f, (library,)) or EvalType[f"SQL_SCALAR_{library}_UDF"]
    function = UserDefinedFunction(f, returns, evalType=eval_type)
    if library == "PANDAS" and function.evalType.has("SCALAR") and not parameters_of(f):
        raise PySparkValueError("The function needs a parameter, to learn the number of rows.", "INVALID_PANDAS_UDF")
    return function._wrapped()
