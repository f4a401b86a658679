"""Calls of users' functions in plans: how they are found, and how their arguments become columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeGuard

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute, Expr, Lambda, Named, SortOrder, Variable, unaliased
from pyrite.model.semantics import ANY_SEMANTICS, Semantics
from pyrite.native.ordering import key_bytes
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions import ANY, define
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.python.function import Invocation, Options, PythonFunction
from pyrite.planner.syntax import Keyword

_SORT_KEY = define("$group_key", takes=[ANY], returns=t.BINARY, duckdb=key_bytes([("{0}", "ASC NULLS FIRST")]))
# Values of these types are equal if their bytes are.
_COMPARED_AS_BYTES = (t.IntegralType, t.StringType, t.BinaryType, t.DatetimeType, t.DecimalType, t.BooleanType)


def user_function(payload: PythonFunction, kind: Kind, returns: t.DataType, deterministic: bool) -> Function:
    return Function(payload.name, kind, checked_arguments, returns, deterministic=deterministic, payload=payload)


def checked_arguments(args: Sequence[Expr], _: Semantics) -> Sequence[Expr]:
    keywords = [arg.name for arg in args if isinstance(arg, Keyword)]
    if any(isinstance(arg, Keyword) for arg in args[: len(args) - len(keywords)]):
        raise AnalysisException("An argument by position follows one by name.", "UNEXPECTED_POSITIONAL_ARGUMENT")
    if len(set(keywords)) < len(keywords):
        condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE"
        raise AnalysisException("Two arguments have the same name.", condition)
    if any(map(reads_lambda_parameter, args)):
        message = "A Python function can't be applied to the parameter of a lambda."
        raise AnalysisException(message, "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF")
    return args


def reads_lambda_parameter(expr: Expr) -> bool:
    """Whether it reads that of a lambda around it."""
    own = {id_ for inner in expr.find(Lambda) for id_ in inner.parameters}
    return any(variable.id not in own for variable in expr.find(Variable))


def is_python(expr: Expr) -> TypeGuard[Apply]:
    """Whether it is the call of a user's function of any kind."""
    return isinstance(expr, Apply) and isinstance(expr.function.payload, PythonFunction)


def runs_python(expr: Expr) -> bool:
    """Whether it holds a call of `Kind.PYTHON`."""
    return type(expr) is not Attribute and any(call.function.kind is Kind.PYTHON for call in expr.find(Apply))


def is_equality(condition: Expr) -> bool:
    """Whether it could be the key of a join."""
    is_equal = isinstance(condition, Apply) and condition.function.name in ("=", "<=>")
    return is_equal and all(operand.references for operand in condition.children)


def internal_call(function: Function, kind: t.DataType, *args: Expr) -> Apply:
    return Apply(function, function.name, args, kind, True, ANY_SEMANTICS)


def value_of(argument: Expr) -> Expr:
    return unaliased(argument.child if isinstance(argument, Keyword) else argument)


def invocation(call: Apply, positions: Sequence[int]) -> Invocation:
    schema = t.StructType([t.StructField(f"_{n}", arg.type) for n, arg in enumerate(call.args)])
    keywords = [arg.name for arg in call.args if isinstance(arg, Keyword)]
    return Invocation(call.function.payload, positions, schema, call.type, Options.of(call.semantics), keywords)


class Inputs:
    """The columns that are sent to the workers, each once."""

    def __init__(self) -> None:
        self._items: list[Named] = []
        self._positions: dict[object, int] = {}

    def add(self, exprs: Iterable[Expr]) -> list[int]:
        """Returns where their columns are."""
        positions = []
        for expr in map(value_of, exprs):
            if expr.key not in self._positions:
                self._positions[expr.key] = len(self._items)
                self._items.append(expr if isinstance(expr, Attribute) else Alias.new(expr, "input"))
            positions.append(self._positions[expr.key])
        return positions

    def add_keys(self, keys: Iterable[Expr]) -> tuple[int, ...]:
        """Add columns whose bytes are equal where the keys are."""
        keys = map(unaliased, keys)
        as_bytes = [
            k if isinstance(k.type, _COMPARED_AS_BYTES) else internal_call(_SORT_KEY, t.BINARY, k) for k in keys
        ]
        return tuple(self.add(as_bytes))

    def over(self, child: p.Plan, keys: Sequence[int] = (), orders: Sequence[SortOrder] = ()) -> p.Plan:
        """The columns, sorted by those at `keys` and then by `orders`. Rows that tie stay in their order."""
        output = tuple(item.attribute for item in self._items)
        sorted_by = [*keys, *self.add(order.child for order in orders)]
        plan: p.Plan = p.Project(tuple(self._items), child)
        if not sorted_by:
            return plan
        ways = [*(SortOrder(plan.output[key]) for key in keys), *orders]
        resolved = tuple(way.replace(child=plan.output[n]) for way, n in zip(ways, sorted_by, strict=True))
        return p.Project(output, p.Sort(resolved, plan, is_stable=True))
