"""Analyses the call of a user's table function: its `analyze` method, and a TABLE argument."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Attribute, Expr, OuterReference, SortOrder
from pyrite.planner import constants
from pyrite.planner import plans as p
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.calls import bind
from pyrite.planner.analyzer.extraction import generate
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Kind
from pyrite.planner.parser import parse_expression
from pyrite.planner.python.calls import Inputs, invocation, user_function, value_of
from pyrite.planner.python.function import EvalType, PythonFunction

if TYPE_CHECKING:
    from pyrite.planner.analyzer import Analyzer


@dataclass(frozen=True)
class AnalyzeArgument:
    """What `analyze` learns about an argument. `value` is None unless that is a constant."""

    dataType: t.DataType
    value: Any
    isTable: bool
    isConstantExpression: bool


@dataclass(frozen=True)
class PartitioningColumn:
    name: str


@dataclass(frozen=True)
class OrderingColumn:
    name: str
    ascending: bool = True
    overrideNullsFirst: bool | None = None


@dataclass(frozen=True)
class SelectedColumn:
    name: str
    alias: str = ""


@dataclass
class AnalyzeResult:
    """What `analyze` returns: the columns, and how the TABLE argument's rows are wanted. Names are SQL expressions."""

    schema: t.StructType
    withSinglePartition: bool = False
    partitionBy: Sequence[PartitioningColumn] = field(default_factory=tuple)
    orderBy: Sequence[OrderingColumn] = field(default_factory=tuple)
    select: Sequence[SelectedColumn] = field(default_factory=tuple)


def plan_table_call(
    function: PythonFunction, returns: t.StructType | None, deterministic: bool, analyzer: Analyzer, call: s.Call
) -> p.Plan:
    places = [n for n, arg in enumerate(call.args) if isinstance(value_of(arg), s.TableArgument)]
    if len(places) > 1:
        message = f"`{function.name}` can take only one TABLE."
        raise AnalysisException(message, "TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS")
    place = next(iter(places), None)
    table: Any = None if place is None else value_of(call.args[place])
    child = analyzer.plan(table.query if table else q.NoTable())
    resolver = analyzer.resolver()

    def arguments(columns: Sequence[Expr]) -> list[Expr]:
        row = analyzer.resolver(child).resolve(s.call("struct", *columns)) if table else None
        return resolver.resolve_all([arg.rewrite(lambda part: row if part is table else None) for arg in call.args])

    args = arguments(child.output)
    if returns is None:
        function, result = _analyze(function, args, place)
        args = arguments(list(map(_selected, result.select))) if result.select else args
        returns, table = result.schema, _as_requested(table, result)
    entry = user_function(function, Kind.GENERATOR, t.plain_strings(returns), deterministic)
    bound = bind(resolver, entry, function.name, args)
    if table is not None:
        return _over_table(analyzer, bound, place, table, child)
    if function.eval_type is EvalType.SQL_ARROW_UDTF and bound.find(OuterReference):
        message = "An Arrow table function can't be in a lateral join. Give it a TABLE."
        raise AnalysisException(message, "LATERAL_JOIN_WITH_ARROW_UDTF_UNSUPPORTED")
    return generate(bound, (), False, child)


def _analyze(function: PythonFunction, args: list[Expr], table: int | None) -> tuple[PythonFunction, AnalyzeResult]:
    """Also returns the function, with the result passed to its `__init__` if that takes it."""

    def described(position: int, arg: Expr) -> AnalyzeArgument:
        is_constant = position != table and arg.is_constant
        value = arg.type.fromInternal(constants.evaluate(value_of(arg))) if is_constant else None
        return AnalyzeArgument(arg.type, value, position == table, is_constant)

    handler = function.load()
    positional = [described(n, arg) for n, arg in enumerate(args) if not isinstance(arg, s.Keyword)]
    named = {arg.name: described(n, arg) for n, arg in enumerate(args) if isinstance(arg, s.Keyword)}
    try:
        result = handler.analyze(*positional, **named)
        if not isinstance(result, AnalyzeResult) or not isinstance(result.schema, t.StructType):
            raise TypeError("it must return an AnalyzeResult with a StructType.")
    except Exception as error:
        message = f"The `analyze` of `{function.name}` failed: {type(error).__name__}: {error}"
        raise AnalysisException(message, "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON") from error
    if inspect.signature(handler).parameters:
        function = PythonFunction(partial(handler, result), function.name, function.eval_type)
    return function, result


def _selected(column: SelectedColumn) -> Expr:
    expr = parse_expression(column.name)
    return s.As(expr, (column.alias,)) if column.alias else expr


def _as_requested(table: s.TableArgument | None, result: AnalyzeResult) -> s.TableArgument | None:
    if not (result.withSinglePartition or result.partitionBy or result.orderBy):
        return table
    if table is None or table.partition or table.is_single:
        message = "`analyze` says how a TABLE is partitioned, so the call must have one that does not."
        raise AnalysisException(message, "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL")
    if result.withSinglePartition == bool(result.partitionBy):
        message = "`analyze` must ask for either withSinglePartition or partitionBy."
        raise AnalysisException(message, "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INVALID")

    def sort_order(key: OrderingColumn) -> SortOrder:
        nulls_first = key.ascending if key.overrideNullsFirst is None else key.overrideNullsFirst
        return SortOrder(parse_expression(key.name), key.ascending, nulls_first)

    partition = tuple(parse_expression(key.name) for key in result.partitionBy)
    return s.TableArgument(table.query, partition, tuple(map(sort_order, result.orderBy)), result.withSinglePartition)


def _over_table(analyzer: Analyzer, call: Apply, place: int | None, table: s.TableArgument, child: p.Plan) -> p.Plan:
    from pyrite.planner.python.tables import CallTableFunction

    assert isinstance(call.type, t.StructType)
    resolver, inputs = analyzer.resolver(child), Inputs()
    arguments = invocation(call, inputs.add(call.args))
    keys = inputs.add_keys(resolver.resolve_all(table.partition)) if table.partition or table.is_single else None
    rows = inputs.over(child, keys or (), [key.replace(child=resolver.resolve(key.child)) for key in table.order])
    columns = list(map(Attribute.new, call.type))
    return p.MapBatches(CallTableFunction(arguments, keys=keys, table=place), columns, rows, call.name, keys)
