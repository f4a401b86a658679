"""Turns a query into a plan. Inputs that are plans already are not looked at again."""

from __future__ import annotations

import copy
import random
from collections.abc import Mapping
from typing import Any, TypeVar

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException
from pyrite.model.expressions import Binding, Expr, Literal, SortOrder
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, positive_int
from pyrite.model.tree import deep_stack
from pyrite.planner import constants, operators  # noqa: F401 (importing the operators registers them)
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import above, calls, joins, reshape, select, sets
from pyrite.planner.analyzer.expressions import Correlation, Resolver
from pyrite.planner.analyzer.extraction import extract, generate, is_generator, refuse_special
from pyrite.planner.analyzer.scope import Columns, with_output_of
from pyrite.planner.calls import Apply
from pyrite.planner.catalog import Catalog
from pyrite.planner.functions.parameters import cast_to
from pyrite.planner.functions.registry import FUNCTIONS, Kind
from pyrite.planner.patterns.syntax import MatchRecognize
from pyrite.planner.plans import InlineTable, Limit, Plan, Repartition, Scan
from pyrite.storage.memory import Range

T = TypeVar("T")

SHUFFLE_PARTITIONS = Setting("spark.sql.shuffle.partitions", "200", positive_int)


class Analyzer:
    def __init__(
        self,
        catalog: Catalog,
        semantics: Semantics,
        parallelism: int,
        parameters: Mapping[str | int, Expr] | None = None,
    ) -> None:
        self.catalog = catalog
        self.semantics = semantics
        self.parallelism = parallelism
        self.parameters = parameters or {}
        self.correlation: Correlation | None = None
        self.in_recursion = False
        self.reads: dict[tuple[str, ...], Plan] | None = None
        """If set, it collects the views and tables that are named."""
        self.uses: list[tuple[Mapping[str, Any], str, Any]] | None = None
        """If set, it collects the variables and users' functions that are named: where, by what name, and which."""
        self.enclosing_functions: tuple[str, ...] = ()
        """The SQL functions whose bodies are being analysed."""
        self._definitions: Mapping[str, Plan] = {}

    def analyze(self, query: q.Input) -> Plan:
        with deep_stack():
            return self.plan(query)

    def resolver(self, *inputs: Plan) -> Resolver:
        return Resolver(self, Columns.layers(*inputs) if inputs else [])

    def look_up(self, objects: Mapping[str, T], name: str) -> T | None:
        """One of the catalog's variables or functions."""
        found = objects.get(name)
        if found is not None and self.uses is not None:
            self.uses.append((objects, name, found))
        return found

    def defining(self, name: str, plan: Plan) -> Analyzer:
        """An analyzer for which `name` is a common table expression."""
        inner = copy.copy(self)
        inner._definitions = {**self._definitions, self.semantics.fold(name): plan}
        return inner

    def subquery(self, query: q.Input, outer: Resolver) -> tuple[Plan, tuple[Binding, ...]]:
        inner = copy.copy(self)
        inner.correlation = correlation = Correlation(outer)
        plan = inner.plan(query)
        if plan.is_streaming:
            message = "A subquery, or the right side of a lateral join, can't read a stream. Use a join."
            raise AnalysisException(message, "UNSUPPORTED_OPERATION.STREAMING")
        return plan, correlation.used_by(plan)

    def plan(self, query: q.Input) -> Plan:
        match query:
            case Plan():
                return query
            case q.Select():
                return select.analyze_select(self, query)
            case q.WithColumns():
                return select.analyze_with_columns(self, query)
            case q.Where(condition, child):
                return above.analyze_filter(self, condition, self.plan(child))
            case q.OrderBy():
                return above.analyze_sort(self, query)
            case q.Joined():
                return joins.analyze_join(self, query)
            case q.Table(path):
                return self._table(path)
            case q.Aliased(child, name, columns):
                return sets.aliased(self.plan(child), (name or "__auto_generated_subquery_name",), columns)
            case q.Combined(operator, keeps_duplicates, left, right):
                return sets.combine(operator, keeps_duplicates, self.plan(left), self.plan(right), self.semantics)
            case q.Deduplicated(child):
                plan = self.plan(child)
                return sets.distinct(plan, plan.output)
            case q.Limited(count, offset, child):
                length = None if count is None else self._row_count(count)
                return Limit(length, self._row_count(offset) if offset else 0, self.plan(child))
            case q.With():
                return sets.analyze_with(self, query)
            case q.Values():
                return sets.analyze_values(self, query)
            case q.NoTable():
                return InlineTable(((),), [])
            case q.TableCall(call, function):
                return function(self, call) if function else self._table_function(call)
            case q.LateralView():
                return self._lateral_view(query)
            case q.Pivot():
                return reshape.analyze_pivot(self, query)
            case q.Unpivot():
                return reshape.analyze_unpivot(self, query)
            case q.Distributed():
                return self._repartition(query)
            case q.Sampled(low, high, seed, child):
                draw = s.call("rand", Literal(random.getrandbits(63) if seed is None else seed, t.LONG))
                bounds = s.call("$within", draw, Literal(low, t.DOUBLE), Literal(high, t.DOUBLE))
                return above.analyze_filter(self, bounds, self.plan(child))
            case q.TableWith():
                from pyrite.planner.analyzer.tables import analyze_table_with

                return analyze_table_with(self, query)
            case q.Transform():
                from pyrite.planner.analyzer.transform import analyze_transform

                return analyze_transform(self, query)
            case MatchRecognize():
                from pyrite.planner.analyzer.patterns import analyze_match_recognize

                return analyze_match_recognize(self, query)
            case q.LibraryClause(name, arguments, child):
                from pkgutil import resolve_name

                return resolve_name(name)(self, self.plan(child), **arguments)
        raise AssertionError(query)

    def _table(self, path: tuple[str, ...]) -> Plan:
        if len(path) == 1 and (defined := self._definitions.get(self.semantics.fold(path[0]))):
            return sets.aliased(defined, path)
        found = self.catalog.find(path, self)
        if found is None:
            raise self.catalog.not_found(path)
        if self.reads is not None:
            self.reads[path] = found[0]
        return sets.aliased(*found)

    def _row_count(self, written: Expr) -> int:
        count = self.resolver().resolve(written)
        value = constants.evaluate(count) if count.is_constant and count.type == t.INT else None
        if value is None or value < 0:
            problem = "IS_UNFOLDABLE" if not count.is_constant else "DATA_TYPE" if count.type != t.INT else None
            problem = problem or ("IS_NULL" if value is None else "IS_NEGATIVE")
            message = "A limit or an offset must be a constant INT of 0 or more."
            raise AnalysisException(message, f"INVALID_LIMIT_LIKE_EXPRESSION.{problem}")
        return value

    def _table_function(self, call: s.Call) -> Plan:
        name, function = calls.find_users(self, self.catalog.table_functions, str(call.function))
        if function:
            return function(self, call)
        if name == "range":
            return self._range(call)
        if name not in FUNCTIONS or FUNCTIONS[name][-1].kind is not Kind.GENERATOR:
            calls.refuse_left_out(name)
            is_scalar = name in FUNCTIONS or name in self.catalog.functions
            condition = "NOT_A_TABLE_FUNCTION" if is_scalar else "UNRESOLVABLE_TABLE_VALUED_FUNCTION"
            raise AnalysisException(f"There is no table function `{name}`.", condition)
        return self._lateral_view(q.LateralView(call, False, "", (), q.NoTable()))

    def _range(self, call: s.Call) -> Plan:
        args = self.resolver().resolve_all(call.args)
        if not 1 <= len(args) <= 4:
            raise AnalysisException("range takes 1 to 4 arguments.", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")
        if not all(arg.is_constant and isinstance(arg.type, t.NumericType | t.StringType) for arg in args):
            raise AnalysisException("The arguments of range must be constant integers.", "UNEXPECTED_INPUT_TYPE")
        values = [constants.evaluate(cast_to(arg, t.LONG, self.semantics)) for arg in args]
        if None in values or values[2:3] == [0] or min(values[3:], default=1) < 1:
            raise IllegalArgumentException("range needs a step other than 0, and at least one partition.")
        return Scan.of(Range(range(*values[:3]), values[3] if len(values) == 4 else self.parallelism))

    def _lateral_view(self, view: q.LateralView) -> Plan:
        child = self.plan(view.child)
        call = self.resolver(child).resolve(view.generator)
        if not isinstance(call, Apply) or not is_generator(call):
            raise AnalysisException("LATERAL VIEW needs a generator.", "UNSUPPORTED_GENERATOR.NOT_GENERATOR")
        return generate(call, view.columns, view.outer, child, (view.name,))

    def _repartition(self, query: q.Distributed) -> Plan:
        child = self.plan(query.child)
        count = SHUFFLE_PARTITIONS.get(self.semantics.settings) if query.count is None else query.count
        if count < 1:
            raise IllegalArgumentException(f"The number of partitions must be 1 or more, not {count}.")
        resolver = self.resolver(child)
        keys, plan = above.resolve_above(resolver, query.keys, child)
        keys, plan = extract(keys, plan)
        for key in keys:
            refuse_special(key, "a partitioning")
        orders = tuple(key for key in keys if isinstance(key, SortOrder))
        target = None
        if keys and not orders:
            target = resolver.call("pmod", resolver.call("hash", *keys), Literal(count, t.INT))
        return with_output_of(child, Repartition(count, target, orders, query.shuffles, plan, query.count is not None))
