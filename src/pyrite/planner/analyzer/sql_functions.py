"""Functions that users write in SQL. A call is analysed as the function's body, so it runs natively."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.expressions import Alias, Attribute, Expr, Lambda, OuterReference, Variable, unaliased
from pyrite.model.semantics import Semantics
from pyrite.model.tree import new_id
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.analyzer.expressions import Correlation, Resolver
from pyrite.planner.analyzer.extraction import is_aggregate, is_generator
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.analyzer.scope import Columns
from pyrite.planner.analyzer.sets import aliased
from pyrite.planner.calls import Apply, Subquery, WindowCall
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.plans import Plan, Project
from pyrite.planner.statements import FunctionParameter

# Its arguments are a function's, and then its body as a lambda. It is called by the text of the user's call.
_INLINED = Function(
    "$inlined", Kind.SCALAR, duckdb=lambda _, *args: args[-1](*args[:-1], "0"), shown=lambda call, *_: call.name
)
_IN_PLACE = Function("$in_place", Kind.SCALAR, duckdb="{0}", shown=lambda call, *_: call.name)


def invalid_function(message: str, condition: str) -> AnalysisException:
    return AnalysisException(message, f"USER_DEFINED_FUNCTIONS.{condition}")


class _SqlFunction:
    def __init__(self, name: str, parameters: Sequence[FunctionParameter], semantics: Semantics) -> None:
        """The body keeps the settings under which it was written."""
        self.name = name
        self._parameters = parameters
        self._semantics = semantics

    def _inside(self, caller: Analyzer) -> Analyzer:
        """An analyzer for the body, which sees nothing of the calling query."""
        if self.name in caller.enclosing_functions:
            raise AnalysisException(f"The function `{self.name}` would call itself.", "CYCLIC_FUNCTION_REFERENCE")
        analyzer = Analyzer(caller.catalog, self._semantics, caller.parallelism)
        analyzer.enclosing_functions = (*caller.enclosing_functions, self.name)
        analyzer.reads, analyzer.uses = caller.reads, caller.uses
        return analyzer

    def _columns(self, nullable: Sequence[bool]) -> list[Attribute]:
        """The parameters, as the body names them."""
        pairs = zip(self._parameters, nullable, strict=True)
        return [
            Attribute(new_id(), p.name, t.plain_strings(p.type), may_be_null, (self.name,)) for p, may_be_null in pairs
        ]

    def _placeholders(self, analyzer: Analyzer) -> list[Expr]:
        """Arguments of which only the types are known, to check the definition with."""
        for parameter in self._parameters:
            if parameter.default is not None:
                analyzer.resolver().resolve(s.CastTo(parameter.default, parameter.type))
        return [OuterReference(new_id(), p.name, t.plain_strings(p.type), True) for p in self._parameters]

    def _in_order(self, args: Sequence[Expr], analyzer: Analyzer) -> list[Expr]:
        """An argument or a default for each parameter."""
        names = [parameter.name.lower() for parameter in self._parameters]
        by_position = [arg for arg in args if not isinstance(arg, s.Keyword)]
        if any(isinstance(arg, s.Keyword) for arg in args[: len(by_position)]):
            message = f"In a call of `{self.name}`, the arguments with names must come last."
            raise AnalysisException(message, "UNEXPECTED_POSITIONAL_ARGUMENT")
        given = dict(zip(names, by_position, strict=False))
        for arg in args[len(by_position) :]:
            assert isinstance(arg, s.Keyword)
            if arg.name.lower() not in names:
                raise AnalysisException(f"`{self.name}` has no parameter {arg.name}.", "UNRECOGNIZED_PARAMETER_NAME")
            if arg.name.lower() in given:
                message = f"`{self.name}` is given {arg.name} twice."
                raise AnalysisException(message, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT")
            given[arg.name.lower()] = arg.child
        values = [given.get(name, parameter.default) for name, parameter in zip(names, self._parameters, strict=True)]
        if None in values or len(args) > len(names):
            by_name = len(by_position) < len(args)
            condition = "REQUIRED_PARAMETER_NOT_FOUND" if by_name else "WRONG_NUM_ARGS.WITHOUT_SUGGESTION"
            raise AnalysisException(f"`{self.name}` takes ({', '.join(names)}), not {len(args)} arguments.", condition)
        return [unaliased(analyzer.resolver().resolve(value)) for value in values if value]

    def _converted(self, args: Sequence[Expr], caller: Analyzer) -> list[Expr]:
        return [_as_type(arg, p.type, caller) for arg, p in zip(args, self._parameters, strict=True)]


def _as_type(value: Expr, kind: t.DataType | None, analyzer: Analyzer) -> Expr:
    return value if kind in (None, value.type) else analyzer.resolver().resolve(s.CastTo(value, kind))


class ScalarFunction(_SqlFunction):
    def __init__(
        self, name: str, parameters: Sequence[FunctionParameter], returns: t.DataType | None, body: Expr, by: Analyzer
    ) -> None:
        super().__init__(name, parameters, by.semantics)
        self._returns = returns
        self._body = body
        self._returns = self.inline(by, self._placeholders(by)).type

    def inline(self, caller: Analyzer, args: Sequence[Expr]) -> Expr:
        analyzer = self._inside(caller)
        ordered = self._in_order(args, analyzer)
        written = ordered if any(isinstance(arg, s.Keyword) for arg in args) else args
        text = f"{self.name}({', '.join(shown(arg, caller.semantics.zone) for arg in written)})"
        values = self._converted(ordered, caller)
        columns = self._columns([value.nullable for value in values])
        body = _as_type(Resolver(analyzer, [Columns(columns)]).resolve(self._body), self._returns, analyzer)
        if any(is_aggregate(part) or is_generator(part) or isinstance(part, WindowCall) for part in body.walk()):
            message = "A function's body can have aggregates, windows and generators only inside a query."
            raise invalid_function(message, "CANNOT_CONTAIN_COMPLEX_FUNCTIONS")
        if any(map(_needs_operator, body.walk())):
            if not all(value.is_deterministic for value in values):
                raise not_implemented("a random argument of a SQL function that has a subquery or calls Python")
            body = body.substitute({column.id: value for column, value in zip(columns, values, strict=True)})
            return Apply(_IN_PLACE, text, (body,), body.type, body.nullable, caller.semantics)
        variables = {column.id: Variable(new_id(), column.type, column.nullable) for column in columns}
        function = Lambda(body.substitute(variables), tuple(variable.id for variable in variables.values()))
        return Apply(_INLINED, text, (*values, function), body.type, body.nullable, caller.semantics)


def _needs_operator(expr: Expr) -> bool:
    """Such an expression can't be inside a lambda."""
    if not isinstance(expr, Apply):
        return isinstance(expr, Subquery)
    return expr.function.kind is Kind.PYTHON or expr.function.expands


class _Arguments(Correlation):
    """Makes a table function's parameters the outermost scope of its query. Each stands for its argument."""

    def __init__(self, outer: Resolver, values: Mapping[int, Expr]) -> None:
        super().__init__(outer)
        self._values = values

    def bind(self, value: Expr, name: str) -> Expr:
        return value.substitute(self._values)


class TableFunction(_SqlFunction):
    def __init__(
        self, name: str, parameters: Sequence[FunctionParameter], returns: t.StructType, body: q.Query, by: Analyzer
    ) -> None:
        """With no fields in `returns`, the columns are the query's."""
        super().__init__(name, parameters, by.semantics)
        self._returns = returns
        self._body = body
        self._returns = self._plan(by, self._placeholders(by)).schema

    def __call__(self, caller: Analyzer, call: s.Call) -> Plan:
        return self._plan(caller, caller.resolver().resolve_all(call.args))

    def _plan(self, caller: Analyzer, args: Sequence[Expr]) -> Plan:
        analyzer = self._inside(caller)
        values = self._converted(self._in_order(args, analyzer), caller)
        if not all(value.is_deterministic for value in values):
            raise not_implemented("a random argument of a SQL table function")
        columns = self._columns([value.nullable for value in values])
        scope = Resolver(self._inside(caller), [Columns(columns)])
        analyzer.correlation = _Arguments(scope, {c.id: value for c, value in zip(columns, values, strict=True)})
        plan = analyzer.plan(self._body)
        fields = self._returns.fields or plan.schema.fields
        if len(fields) != len(plan.output):
            message = f"`{self.name}` returns {len(fields)} columns, but its query has {len(plan.output)}."
            raise invalid_function(message, "RETURN_COLUMN_COUNT_MISMATCH")
        pairs = zip(plan.output, fields, strict=True)
        items = [Alias.new(_as_type(column, field.dataType, analyzer), field.name) for column, field in pairs]
        return aliased(Project(tuple(items), plan), (self.name,))
