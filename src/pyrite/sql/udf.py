"""Users' functions of columns: `udf`, and `spark.udf`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyrite.compiler.rule import compile_calls
from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError, not_implemented
from pyrite.model.expressions import Expr
from pyrite.model.settings import Setting, boolean
from pyrite.planner import syntax as s
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.python.calls import user_function
from pyrite.planner.python.function import EvalType, PythonFunction
from pyrite.planner.rules.python import COMPILERS
from pyrite.sql.arguments import ColumnOrName, column_expr, data_type, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.pandas.hints import scalar_or_aggregate

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

__all__ = ["UDFRegistration", "UserDefinedFunction"]

ARROW_UDFS = Setting("spark.sql.execution.pythonUDF.arrow.enabled", "true", boolean)

COMPILERS.append(compile_calls)


def name_of(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


def uses_arrow(choice: bool | None, setting: Setting[bool]) -> bool:
    """Whether results are coerced as Arrow does it: as the user chose, else as the running SparkSession is set."""
    from pyrite.sql.session import SparkSession

    session = SparkSession.getActiveSession()
    return setting.get(session._semantics.settings if session else {}) if choice is None else choice


def call_arguments(convert: Callable[[Any], Expr], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Expr, ...]:
    return (*map(convert, args), *(s.Keyword(name, convert(value)) for name, value in kwargs.items()))


class UserDefinedFunction:
    """A Python function that is called with Columns and gives a Column. Make one with `udf` or `pandas_udf`."""

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: t.DataType | str = t.STRING,
        name: str | None = None,
        evalType: int = EvalType.SQL_BATCHED_UDF,
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise wrong_type("func", "callable", func)
        if not isinstance(returnType, t.DataType | str):
            raise wrong_type("returnType", "a DataType or a string", returnType)
        self.func = func
        self.evalType = EvalType(evalType)
        self.deterministic = deterministic
        self._return_type = returnType
        self._name = name or name_of(func)
        self._function: Function | None = None

    @property
    def returnType(self) -> t.DataType:
        return data_type(self._return_type)

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        return Column(s.Call(self._entry(), call_arguments(column_expr, args, kwargs)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_function": None}

    def asNondeterministic(self) -> UserDefinedFunction:
        """Mark it as giving different results for the same arguments, so that no call is moved or shared."""
        self.deterministic, self._function = False, None
        return self

    def _entry(self) -> Function:
        """As in Spark, the function's variables are fixed when it is first applied to columns."""
        if self.evalType is EvalType.SQL_GROUPED_MAP_PANDAS_UDF:
            raise PySparkTypeError("A GROUPED_MAP function is for `groupBy(...).apply`.", "INVALID_UDF_EVAL_TYPE")
        if self._function is None:
            payload = PythonFunction(self.func, self._name, self.evalType)
            kind = Kind.AGGREGATE if self.evalType.has("AGG") else Kind.PYTHON
            self._function = user_function(payload, kind, t.plain_strings(self.returnType), self.deterministic)
        return self._function

    def _wrapped(self) -> Any:
        """A plain function that stands for this one, and has the name and the docstring of the user's."""

        @functools.wraps(self.func, assigned=("__doc__", "__module__"), updated=())
        def wrapper(*args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
            return self(*args, **kwargs)

        def as_nondeterministic() -> Any:
            return self.asNondeterministic()._wrapped()

        wrapper.__name__ = wrapper.__qualname__ = self._name
        vars(wrapper).update(func=self.func, returnType=self.returnType, evalType=self.evalType, _unwrapped=self)
        vars(wrapper).update(deterministic=self.deterministic, asNondeterministic=as_nondeterministic)
        return wrapper


def _plain_udf(f: Any, returns: t.DataType | str, use_arrow: bool | None) -> Any:
    eval_type = scalar_or_aggregate(f) if use_arrow is None and callable(f) else None
    if eval_type is None:
        eval_type = EvalType.SQL_ARROW_BATCHED_UDF if uses_arrow(use_arrow, ARROW_UDFS) else EvalType.SQL_BATCHED_UDF
    return UserDefinedFunction(f, returns, evalType=eval_type)._wrapped()


def udf(f: Any = None, returnType: t.DataType | str = t.STRING, *, useArrow: bool | None = None) -> Any:
    """Make a Python function of values into a function of Columns. It also works as a decorator.

    A result of another type is converted where it can be. With `useArrow=False` it becomes NULL.
    """
    if f is None or isinstance(f, str | t.DataType):
        return functools.partial(_plain_udf, returns=returnType if f is None else f, use_arrow=useArrow)
    return _plain_udf(f, returnType, useArrow)


def call_udf(udfName: str, *cols: ColumnOrName) -> Column:
    """Call a function by the name under which it was registered."""
    return Column(s.Call(udfName.lower(), tuple(map(column_expr, cols))))


class UDFRegistration:
    """`spark.udf`."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, name: str, f: Any, returnType: t.DataType | str | None = None) -> Any:
        """Give a Python function, or a UDF, a name for SQL. Returns it as a UDF."""
        if not hasattr(f, "asNondeterministic"):
            f = _plain_udf(f, t.STRING if returnType is None else returnType, None)
        elif returnType is not None:
            raise PySparkTypeError("A UDF has its return type already.", "CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF")
        named = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        self.sparkSession._catalog.functions[name.lower()] = named._entry()
        return named._wrapped()

    def registerJavaFunction(self, name: str, javaClassName: str, returnType: t.DataType | str | None = None) -> None:
        raise not_implemented("functions written in Java")

    def registerJavaUDAF(self, name: str, javaClassName: str) -> None:
        raise not_implemented("functions written in Java")
