"""Resolves an expression against the columns in scope."""

from __future__ import annotations

import copy
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, ParseException, suggestion
from pyrite.model.expressions import Alias, Attribute, Binding, Expr, Literal, OuterReference, SortOrder, Variable
from pyrite.model.tree import MAX_DEPTH, new_id, too_deep
from pyrite.native.casts import Mode
from pyrite.planner import coercion
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import calls, chars
from pyrite.planner.analyzer.origins import locate, source_text
from pyrite.planner.analyzer.scope import Columns, has_qualifier, unresolved
from pyrite.planner.analyzer.variables import find_variable
from pyrite.planner.analyzer.windows import bind_window
from pyrite.planner.calls import Apply, Subquery, as_literal
from pyrite.planner.functions.parameters import cast_to, is_orderable, make_cast, mismatch
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind
from pyrite.planner.operators.logic import without_joins
from pyrite.planner.plans import Plan, Project

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer

_WITHOUT_PARENTHESES = {
    "current_date",
    "current_timestamp",
    "current_time",
    "localtime",
    "current_user",
    "user",
    "session_user",
}


class NeedsOuterQuery(AnalysisException):
    """A DataFrame uses `Column.outer()`, so it can be analysed only as a subquery."""


class Correlation:
    """What a subquery takes from the query around it."""

    def __init__(self, outer: Resolver) -> None:
        self.outer = outer
        self.bindings: list[Binding] = []

    def bind(self, value: Expr, name: str) -> Expr:
        binding = next((binding for binding in self.bindings if binding.child.key == value.key), None)
        if binding is None:
            self.bindings.append(binding := Binding(value, new_id()))
        return OuterReference(binding.id, name, value.type, value.nullable, getattr(value, "qualifier", ()))

    def used_by(self, plan: Plan) -> tuple[Binding, ...]:
        """A column that was only ever read inside an aggregate of the outer query needs no binding of its own."""
        if not self.bindings:
            return ()
        used = {ref.id for node in plan.walk() for expr in node.expressions for ref in expr.find(OuterReference)}
        return tuple(binding for binding in self.bindings if binding.id in used)


class Resolver:
    def __init__(self, analyzer: Analyzer, layers: Sequence[Columns]) -> None:
        self.analyzer = analyzer
        self.semantics = analyzer.semantics
        self.layers = layers
        """Searched in order."""
        self.aggregate_layers: Sequence[Columns] | None = None
        """What is searched inside an aggregate function, if that differs."""
        self.is_grouped = False
        self.windows: Mapping[str, s.WindowOf] = {}
        self._variables: Mapping[str, Expr] = {}
        self._user_functions = analyzer.catalog.functions
        self._is_formula = False
        self._alike: dict[Hashable, Expr] = {}
        self._depth = 0

    def for_formula(self, arguments: Mapping[str, Expr]) -> Resolver:
        resolver = Resolver(self.analyzer, [])
        resolver._variables, resolver._user_functions, resolver._is_formula = arguments, {}, True
        return resolver

    def define(self, name: str, value: Expr) -> None:
        self._variables = {**self._variables, name: value}

    def call(self, name: str, *args: Expr) -> Apply:
        """A built-in function of arguments that are resolved."""
        return calls.bind(self, calls.choose(name, args), name, args)

    def resolve(self, expr: Expr) -> Expr:
        if self._depth > MAX_DEPTH:
            raise too_deep()
        self._depth += 1
        try:
            return self._resolve(expr)
        except AnalysisException as error:
            if not self._is_formula:
                locate(error, expr)
            raise
        finally:
            self._depth -= 1

    def resolve_all(self, exprs: Sequence[Expr]) -> list[Expr]:
        """Resolve a list, in which a star stands for its columns."""
        resolved: list[Expr] = []
        for expr in exprs:
            resolved += self.expand(expr) if isinstance(expr, s.Star) else [self.resolve(expr)]
        return resolved

    def condition(self, expr: Expr, condition: str = "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN") -> Expr:
        return self.as_condition(self.resolve(expr), condition)

    def as_condition(self, expr: Expr, condition: str = "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN") -> Expr:
        if expr.type not in (t.BOOLEAN, t.VOID):
            raise AnalysisException(f"A condition must be BOOLEAN, not {t.sql_name(expr.type)}.", condition)
        return cast_to(expr, t.BOOLEAN, self.semantics)

    def _resolve(self, expr: Expr) -> Expr:
        match expr:
            case s.Name() | s.FrameColumn():
                return self._column(expr)
            case s.Call():
                return self._call(expr)
            case s.As(child, names, metadata):
                if len(names) > 1:
                    raise AnalysisException("Only a generator can have several names.", "MULTI_ALIAS_WITHOUT_GENERATOR")
                return Alias.new(self.resolve(child), names[0], metadata)
            case s.CastTo():
                return self._cast(expr)
            case s.Subscript(child, index):
                return self.subscript(self.resolve(child), self.resolve(index))
            case s.TypedText(text, target):
                return _typed_literal(text, target, self.semantics.zone)
            case s.Over():
                return self._over(expr)
            case s.SubqueryOf():
                source, subquery = source_text(expr), self._subquery(expr)
                return self._shared(source, subquery) if source and "?" not in source else subquery
            case s.Parameter(name):
                if name not in self.analyzer.parameters:
                    raise AnalysisException(f"The parameter {name!r} was given no value.", "UNBOUND_SQL_PARAMETER")
                return self.resolve(self.analyzer.parameters[name])
            case s.Keyword() | SortOrder():
                return expr.map_children(self.resolve)
            case s.Star():
                raise AnalysisException("A star can't stand here.", "INVALID_USAGE_OF_STAR_OR_REGEX")
            case s.LambdaOf():
                message = "A lambda can only be the argument of a higher-order function."
                raise AnalysisException(message, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION")
            case s.TableArgument():
                condition = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT"
                raise AnalysisException("Only a user's table function can take a TABLE.", condition)
            case s.Ordinal(position):
                return Literal(position, t.INT)
        return expr

    def _column(self, name: s.Name | s.FrameColumn) -> Expr:
        found = self.find(name)
        if found is not None:
            return self.fields(*found)
        if isinstance(name, s.FrameColumn):
            message = f"The column `{name.column.name}` belongs to a DataFrame that is not an input of this operation."
            raise AnalysisException(message, "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT")
        word = ".".join(name.path).lower()
        if word in _WITHOUT_PARENTHESES or word == "grouping__id":
            return self._call(s.Call(word.replace("__", "_")))
        if found := find_variable(name.path, self.analyzer):
            return self.fields(*found)
        error = unresolved(name.path, self.layers)
        raise NeedsOuterQuery(*error.args) if name.maybe_outer and self.analyzer.correlation is None else error

    def find(self, name: s.Name | s.FrameColumn) -> tuple[Expr, Sequence[str]] | None:
        """What the start of a name refers to, here or in an enclosing query, and the fields that follow."""
        if isinstance(name, s.Name) and (variable := self._variables.get(self.semantics.fold(name.path[0]))):
            return variable, name.path[1:]
        for layer in self.layers:
            if isinstance(name, s.Name):
                if found := layer.find(name.path, self.semantics):
                    return found
            elif column := layer.find_frame_column(name):
                return column.replace(name=name.column.name), name.fields
        correlation = self.analyzer.correlation
        outer = correlation and correlation.outer.find(name)
        if not correlation or not outer:
            return None
        return correlation.bind(outer[0], getattr(outer[0], "name", "")), outer[1]

    def fields(self, expr: Expr, names: Sequence[str]) -> Expr:
        for name in names:
            expr = self.subscript(expr, Literal(name, t.STRING))
        return expr

    def subscript(self, container: Expr, index: Expr) -> Expr:
        kind, name = container.type, as_literal(index)
        is_name = name is not None and name.type == t.STRING and name.value is not None
        struct = kind.elementType if isinstance(kind, t.ArrayType) and is_name else kind
        if isinstance(struct, t.StructType):
            if name is None or not is_name:
                raise AnalysisException(
                    "A struct's field must be named by a constant string.", "INVALID_EXTRACT_FIELD_TYPE"
                )
            position = Literal(self.field_position(struct, name.value), t.INT)
            return self.call("$field" if struct is kind else "$fields", container, position, name)
        if isinstance(kind, t.ArrayType | t.MapType):
            return self.call("$element" if isinstance(kind, t.ArrayType) else "$map_value", container, index)
        message = f"Only a struct, an array or a map has parts, and this is a {t.sql_name(kind)}."
        raise AnalysisException(message, "INVALID_EXTRACT_BASE_FIELD_TYPE")

    def field_position(self, struct: t.StructType, name: str) -> int:
        fold = self.semantics.fold
        positions = [position for position, known in enumerate(struct.names) if fold(known) == fold(name)]
        if not positions:
            raise AnalysisException(f"There is no field `{name}`.{suggestion(name, struct.names)}", "FIELD_NOT_FOUND")
        if len(positions) > 1:
            raise AnalysisException(f"Several fields are called `{name}`.", "AMBIGUOUS_REFERENCE_TO_FIELDS")
        return positions[0]

    def expand(self, star: s.Star) -> list[Expr]:
        columns = self._starred(star)
        for name in star.excluded:
            visible = Columns([column for column in columns if isinstance(column, Attribute)])
            found = visible.find(name.path, self.semantics)
            if found is None:
                raise unresolved(name.path, [visible])
            column, fields = found
            position = next(n for n, known in enumerate(columns) if getattr(known, "id", None) == column.id)
            if fields:
                kept = self.call("$except_field", column, *[Literal(field, t.STRING) for field in fields])
                columns[position] = Alias.new(kept, column.name)
            else:
                del columns[position]
        return columns

    def _starred(self, star: s.Star) -> list[Expr]:
        if star.frame is not None:
            return [self.resolve(s.FrameColumn(column, star.frame)) for column in star.frame.output]
        visible = list(self.layers[0].columns) if self.layers else []
        if star.pattern is not None:
            flags = 0 if self.semantics.case_sensitive else re.IGNORECASE
            return [column for column in visible if re.fullmatch(star.pattern, column.name, flags)]
        if not star.qualifier:
            return list(visible)
        hidden = [column for layer in self.layers[1:] if layer.is_hidden for column in layer.columns]
        keys = [column for column in hidden if column.name != "_metadata"]
        columns = {c.id: c for c in keys + visible if has_qualifier(c, star.qualifier, self.semantics)}
        if columns:
            return list(columns.values())
        found = self.find(s.Name(star.qualifier))
        if found is None and (correlation := self.analyzer.correlation):
            return [correlation.bind(column, getattr(column, "name", "")) for column in correlation.outer.expand(star)]
        struct = found and self.fields(*found)
        if struct is None or not isinstance(struct.type, t.StructType):
            name = ".".join(star.qualifier)
            raise AnalysisException(f"`{name}.*` names neither a table nor a struct.", "CANNOT_RESOLVE_STAR_EXPAND")
        return [
            Alias.new(self.call("$field", struct, Literal(n, t.INT), Literal(f.name, t.STRING)), f.name, f.metadata)
            for n, f in enumerate(struct.type)
        ]

    def _cast(self, cast: s.CastTo) -> Expr:
        child, target = self.resolve(cast.child), t.plain_strings(cast.target)
        mode = Mode.TRY if cast.is_try else Mode.of(self.semantics.ansi)
        if not coercion.can_cast(child.type, target, mode is not Mode.LEGACY):
            message = f"{t.sql_name(child.type)} can't be cast to {t.sql_name(target)}."
            raise mismatch("CAST_WITHOUT_SUGGESTION", message)
        return make_cast(child, target, mode, self.semantics.zone, implicit=False)

    def _call(self, call: s.Call, has_window: bool = False) -> Expr:
        function: Function | None
        if isinstance(call.function, Function):
            name, function = call.function.name, call.function
        else:
            name, function = calls.find_users(self.analyzer, self._user_functions, call.function)
            name = function.name if function else name
        known = function or next(iter(FUNCTIONS.get(name, ())), None)
        if known is None and name in self.analyzer.catalog.table_functions:
            raise AnalysisException(f"`{name}` is a table function. Call it in FROM.", "NOT_A_SCALAR_FUNCTION")
        inner = self
        if self.aggregate_layers and known and known.kind is Kind.AGGREGATE and not has_window:
            inner = copy.copy(self)
            inner.layers = self.aggregate_layers
        args = chars.padded_operands(self, name, inner._arguments(name, call))
        function = function or calls.choose(name, args)
        if function.kind is Kind.WINDOW and not has_window:
            raise AnalysisException(f"`{name}` needs an OVER clause.", "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE")
        _check_modifiers(name, function, call)
        if function.inline:
            return self._shared((function, *[arg.key for arg in args]), function.inline(self.analyzer, args))
        modifiers = {
            "distinct": call.distinct,
            "filter": call.filter and inner.condition(call.filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN"),
            "ignore_nulls": call.ignore_nulls,
            "within_group": tuple(inner.resolve_all(call.within_group)),
        }
        bound = calls.bind(self, function, name, args, **modifiers)
        return self._outer_aggregate(bound) if function.kind is Kind.AGGREGATE and not has_window else bound

    def _arguments(self, name: str, call: s.Call) -> list[Expr]:
        args: list[Expr] = []
        for arg in call.args:
            if isinstance(arg, s.LambdaOf):
                args.append(self._pending(arg))
            elif not isinstance(arg, s.Star):
                args.append(self.resolve(arg))
            elif name == "count" and len(call.args) == 1 and not call.distinct and not self._is_struct(arg):
                if arg.qualifier:
                    message = "count(table.*) could count rows or values. Write count(*), or list the columns."
                    raise AnalysisException(message, "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT")
                args.append(Literal(1, t.INT))
            else:
                args += self.expand(arg)
        return args

    def _is_struct(self, star: s.Star) -> bool:
        return bool(star.qualifier) and self.find(s.Name(star.qualifier)) is not None

    def _pending(self, function: s.LambdaOf) -> Expr:
        names = [self.semantics.fold(name) for name in function.parameters]
        if len(set(names)) < len(names):
            message = "A lambda has two parameters of the same name."
            raise AnalysisException(message, "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES")

        def resolve(variables: Sequence[Variable]) -> Expr:
            inner = copy.copy(self)
            named = [each.replace(name=name) for each, name in zip(variables, function.parameters, strict=True)]
            inner._variables = {**self._variables, **dict(zip(names, named, strict=True))}
            body = inner.resolve(function.body)
            if body.find(Subquery):
                message = "A lambda can't hold a subquery."
                raise AnalysisException(message, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION")
            return without_joins(body)

        return calls.PendingLambda(len(names), resolve)

    def _outer_aggregate(self, call: Apply) -> Expr:
        """An aggregate of nothing but the enclosing query's columns belongs to that query."""
        correlation = self.analyzer.correlation
        if correlation is None or call.references or not (used := {ref.id for ref in call.find(OuterReference)}):
            return call
        values = {binding.id: binding.child for binding in correlation.bindings}
        if not used <= values.keys():
            return call
        if not correlation.outer.is_grouped:
            message = "An aggregate of an outer query's columns needs GROUP BY or HAVING in that query."
            raise AnalysisException(message, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE")
        outer = call.rewrite(lambda expr: values[expr.id] if isinstance(expr, OuterReference) else None)
        return correlation.bind(outer, call.name)

    def _over(self, over: s.Over) -> Expr:
        window = over.window
        for _ in range(len(self.windows) + 1):
            if window.name is None:
                break
            window = self.windows.get(window.name.lower(), window)
        if window.name is not None:
            raise AnalysisException(f"The window `{window.name}` is not defined.", "MISSING_WINDOW_SPECIFICATION")
        function = over.function
        call = self._call(function, has_window=True) if isinstance(function, s.Call) else self.resolve(function)
        frame = window.frame and s.Frame(window.frame.by_rows, *[b and self.resolve(b) for b in window.frame[1:]])
        order = tuple([key.replace(child=self.resolve(key.child)) for key in window.order])
        return bind_window(call, tuple(self.resolve_all(window.partition)), order, frame, self.semantics)

    def _shared(self, written: Hashable, value: Expr) -> Expr:
        """Subqueries are equal only to themselves. To match a key of GROUP BY, those written alike become one."""
        if not self.is_grouped or self._variables or not value.is_deterministic:
            return value
        return self._alike.setdefault((written, *[child.key for child in value.find(Attribute)]), value)

    def _subquery(self, subquery: s.SubqueryOf) -> Expr:
        plan, bindings = self.analyzer.subquery(subquery.query, self)
        if subquery.kind == "exists":
            return Subquery("exists", plan, (), bindings, t.BOOLEAN, False)
        if subquery.kind == "scalar":
            if len(plan.output) != 1:
                message = f"A subquery that is used as a value must have one column, not {len(plan.output)}."
                raise AnalysisException(
                    message, "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN"
                )
            return Subquery("scalar", plan, (), bindings, plan.output[0].type, True)
        values = self.resolve_all(subquery.values)
        if len(values) > 1 and len(plan.output) == 1:
            values = [self.call("$row", *values)] if isinstance(plan.output[0].type, t.StructType) else values
        if len(values) != len(plan.output):
            message = f"IN compares {len(values)} values with a subquery of {len(plan.output)} columns."
            raise mismatch("IN_SUBQUERY_LENGTH_MISMATCH", message)
        columns = []
        for position, (value, column) in enumerate(zip(values, plan.output, strict=True)):
            same = coercion.same_shape(value.type, column.type)
            common = value.type if same else coercion.wider_type(value.type, column.type, self.semantics.ansi)
            if common is None or not is_orderable(common):
                message = f"IN can't compare {t.sql_name(value.type)} with {t.sql_name(column.type)}."
                raise mismatch("IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
            values[position] = cast_to(value, common, self.semantics)
            columns.append(Alias.new(cast_to(column, common, self.semantics), column.name))
        nullable = any(expr.nullable for expr in (*values, *columns))
        return Subquery("in", Project(tuple(columns), plan), tuple(values), bindings, t.BOOLEAN, nullable)


def _check_modifiers(name: str, function: Function, call: s.Call) -> None:
    is_aggregate = function.kind is Kind.AGGREGATE
    refused = {
        "DISTINCT": call.distinct and not is_aggregate,
        "FILTER": call.filter and not is_aggregate,
        "IGNORE NULLS": call.ignore_nulls and "ignore_nulls" not in function.modifiers,
        "WITHIN GROUP": call.within_group and "within_group" not in function.modifiers,
    }
    for clause in (clause for clause, is_refused in refused.items() if is_refused):
        raise AnalysisException(f"`{name}` can't have {clause}.", "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX")


def _typed_literal(text: str, target: t.DataType, zone: str) -> Literal:
    value = datetimes.parse_constant(text, target, zone)
    if value is None:
        raise ParseException(f"{text!r} is not a valid {t.sql_name(target)} literal.", "INVALID_TYPED_LITERAL")
    return Literal(value, target)
