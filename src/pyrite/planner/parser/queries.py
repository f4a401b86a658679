"""Queries: WITH, set operations, SELECT and its clauses."""

from __future__ import annotations

from itertools import combinations, product
from typing import TypeVar

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.expressions import Expr, Literal, SortOrder
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.parser.expressions import CLAUSE_WORDS
from pyrite.planner.parser.relations import RelationParser

Q = TypeVar("Q", bound=q.Input)

_MAX_GROUPING_SETS = 4096
_Sets = list[tuple[Expr, ...]]


def ordinal(expr: Expr) -> Expr:
    """As a key to group or sort by, an integer is a position in the select list."""
    return s.Ordinal(expr.value) if isinstance(expr, Literal) and expr.type == t.INT else expr


def cube(groups: _Sets) -> _Sets:
    sizes = range(len(groups), -1, -1)
    return [sum(chosen, ()) for size in sizes for chosen in combinations(groups, size)]


def rollup(groups: _Sets) -> _Sets:
    return [sum(groups[:length], ()) for length in range(len(groups), -1, -1)]


def grouping_of(sets: _Sets, leading: tuple[Expr, ...] = ()) -> q.Grouping:
    """The keys are `leading`, then those of the sets. The analyzer merges keys that mean the same."""
    keys = list(dict.fromkeys([*leading, *(key for keys in sets for key in keys)]))
    return q.Grouping(tuple(keys), tuple(tuple(keys.index(key) for key in chosen) for chosen in sets))


class QueryParser(RelationParser):
    def query(self) -> q.Query:
        if not self.accept("WITH"):
            return self.organized(self.set_operations())
        recursive = self.peek().key not in ("AS", "(") and self.accept("RECURSIVE")
        definitions = self.separated(self._definition)
        names = [definition.name.lower() for definition in definitions]
        if len(set(names)) < len(names):
            raise self.error("A WITH clause defines the same name twice.", "DUPLICATED_CTE_NAMES")
        return q.With(definitions, recursive, self.query())

    def _definition(self) -> q.Definition:
        name = self.name()
        columns = self.names() if self.at("(") and not self.at_query() else ()
        max_levels = self.integer() if self.accept("MAX", "RECURSION", "LEVEL") else None
        self.accept("AS")
        return q.Definition(name, columns, self.parenthesized(self.query), max_levels)

    def set_operations(self, left: q.Query | None = None, tight: bool = False) -> q.Query:
        """INTERSECT binds tighter than UNION and EXCEPT."""
        left = (left or self._query_primary()) if tight else self.set_operations(left, tight=True)
        while word := self.accept_any(*(("INTERSECT",) if tight else ("UNION", "EXCEPT", "MINUS"))):
            keeps_duplicates = self.accept_any("ALL", "DISTINCT") == "ALL"
            right = self._query_primary() if tight else self.set_operations(tight=True)
            left = q.Combined("EXCEPT" if word == "MINUS" else word, keeps_duplicates, left, right)
        return left

    def _query_primary(self) -> q.Query:
        if self.at("("):
            return self.parenthesized(self.query)
        if self.accept("TABLE"):
            return q.Table(self.path())
        if self.at("VALUES"):
            return self.values()
        if self.accept("FROM"):
            source = self.from_clause()
            return self.select(source) if self.at("SELECT") or self.at_script() else source
        return self.select(None)

    def organized(self, query: q.Query) -> q.Query:
        """A bound on the error or the time stands before ORDER BY or at the very end, and applies to all."""
        bound = self._approximate()
        query = self._ordered(query)
        bound = bound or self._approximate()
        return bound.replace(child=query) if bound else query

    def _approximate(self) -> q.LibraryClause | None:
        if not self.at_bound():
            return None
        from pyrite.planner.parser.approximate import bound

        return bound(self)

    def _ordered(self, query: q.Query) -> q.Query:
        if self.accept("ORDER", "BY"):
            query = q.OrderBy(self._sort_items(), query)
        if self.accept("CLUSTER", "BY"):
            keys = self.expressions()
            query = q.OrderBy(tuple(map(SortOrder, keys)), q.Distributed(None, keys, True, query), is_global=False)
        if self.accept("DISTRIBUTE", "BY"):
            query = q.Distributed(None, self.expressions(), True, query)
        if self.accept("SORT", "BY"):
            query = q.OrderBy(self._sort_items(), query, is_global=False)
        if self.at("WINDOW") and isinstance(query, q.OrderBy) and isinstance(query.child, q.Select):
            query = query.replace(child=query.child.replace(windows=self._window_definitions()))
        count = self.expression() if self.accept("LIMIT") and not self.accept("ALL") else None
        offset = self.expression() if self.accept("OFFSET") else None
        return query if count is None and offset is None else q.Limited(count, offset, query)

    def _sort_items(self) -> tuple[SortOrder, ...]:
        return tuple(item.replace(child=ordinal(item.child)) for item in self.separated(self.sort_item))

    def select(self, source: q.Query | None) -> q.Query:
        hints, distinct, script = [], False, None
        if self._at_transform() or self.at_script():
            items, script = self._script()
        else:
            self.expect("SELECT")
            hints = self._hints()
            has_quantifier = self.token.key in ("DISTINCT", "ALL") and self.peek().key not in (",", "FROM")
            distinct = has_quantifier and self.advance().key == "DISTINCT"
            items = self.separated(self.named_expression)
        if source is None:
            source = self.from_clause() if self.accept("FROM") else q.NoTable()
        source = self.lateral_views(source) if self.at("LATERAL") else source
        if self.accept("WHERE"):
            source = q.Where(self.expression(), source)
        grouping = self._grouping() if self.accept("GROUP", "BY") else None
        having = self.expression() if self.accept("HAVING") else None
        windows = self._window_definitions()
        qualify = self.expression() if self.accept("QUALIFY") else None
        query: q.Query = q.Select(items, source, grouping, having, qualify, windows)
        query = q.Deduplicated(query) if distinct else query
        for name, args in reversed(hints):
            query = hinted(name, args, query)
        return query if script is None else script.replace(child=query)

    def _at_transform(self) -> bool:
        """There is also a function `transform`."""
        if not self.at("SELECT", "TRANSFORM", "("):
            return False
        following = self.key_after_group(self.position + 2)
        if following == "ROW":
            return self.tokens[self.closing[self.position + 2] + 2].key == "FORMAT"
        return following in ("USING", "RECORDWRITER")

    def _script(self) -> tuple[tuple[Expr, ...], q.Transform]:
        """What is sent to the command, and the command, which has no input yet."""
        is_listed = self.accept("SELECT", "TRANSFORM", "(")
        if not is_listed:
            self.advance()
        if self.token.key in ("DISTINCT", "ALL"):
            raise self.error("TRANSFORM takes no DISTINCT or ALL.", "UNSUPPORTED_FEATURE.TRANSFORM_DISTINCT_ALL")
        items = self.expressions()
        if is_listed:
            self.expect(")")
        sent = self.row_format()
        self._refuse_class("RECORDWRITER")
        self.expect("USING")
        command, columns = self.string(), None
        if self.accept("AS"):
            columns = list(self.listed(self._script_column) if self.at("(") else self.separated(self._script_column))
        received = self.row_format()
        self._refuse_class("RECORDREADER")
        return items, q.Transform(q.NoTable(), command, columns, sent, received)

    def _script_column(self) -> t.StructField:
        name = self.name()
        has_type = self.at_name() and self.token.key not in (*CLAUSE_WORDS, "ROW", "RECORDREADER", "INSERT")
        return t.StructField(name, self.data_type() if has_type else t.STRING)

    def _refuse_class(self, word: str) -> None:
        if self.at(word):
            raise not_implemented(f"{word}, which names a Java class")

    def _hints(self) -> list[tuple[str, tuple[Expr, ...]]]:
        hints = []
        while self.accept("/*+"):
            while not self.accept("*", "/"):
                hints.append((self.name(), self.listed(self.expression) if self.at("(") else ()))
                self.accept(",")
        return hints

    def _window_definitions(self) -> dict[str, s.WindowOf] | None:
        if not self.accept("WINDOW"):
            return None
        windows: dict[str, s.WindowOf] = {}
        while not windows or self.accept(","):
            name = self.name().lower()
            if name in windows:
                raise self.error(
                    f"The window {name} is defined twice.", "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION"
                )
            self.expect("AS")
            windows[name] = self.window()
        return windows

    def _grouping(self) -> q.Grouping:
        if self.at("ALL") and self.peek().key not in (",", ".", "("):
            self.advance()
            return q.Grouping(None)
        elements = self.separated(self._grouping_element)
        plain = tuple(element for element in elements if isinstance(element, Expr))
        if self.at("WITH", "CUBE") or self.at("WITH", "ROLLUP"):
            self.advance()
            return grouping_of(self._expanded(self.advance().key == "CUBE", [(key,) for key in plain]))
        if self.at("GROUPING", "SETS"):
            return grouping_of(self._grouping_sets(), plain)
        if len(plain) == len(elements):
            return q.Grouping(plain)
        choices = [[(element,)] if isinstance(element, Expr) else element for element in elements]
        return grouping_of([sum(chosen, ()) for chosen in product(*choices)])

    def _expanded(self, is_cube: bool, groups: _Sets) -> _Sets:
        if is_cube and 2 ** len(groups) > _MAX_GROUPING_SETS:
            raise self.error(f"A query has at most {_MAX_GROUPING_SETS} grouping sets.", "GROUPING_SIZE_LIMIT_EXCEEDED")
        return cube(groups) if is_cube else rollup(groups)

    def _grouping_element(self) -> Expr | _Sets:
        if self.at("GROUPING", "SETS"):
            return self._grouping_sets()
        if self.token.key in ("CUBE", "ROLLUP") and self.peek().key == "(":
            is_cube = self.advance().key == "CUBE"
            groups = list(self.listed(self._grouping_set))
            if not groups or not all(groups):
                raise self.error("CUBE and ROLLUP take no empty set.", "EMPTY_GROUPING_SET")
            return self._expanded(is_cube, groups)
        return ordinal(self.expression())

    def _grouping_sets(self) -> _Sets:
        self.expect("GROUPING", "SETS")

        def element() -> _Sets:
            nested = self.at("GROUPING", "SETS") or (self.token.key in ("CUBE", "ROLLUP") and self.peek().key == "(")
            result = self._grouping_element() if nested else [self._grouping_set()]
            assert isinstance(result, list)
            return result

        return [keys for sets in self.listed(element) for keys in sets]

    def _grouping_set(self) -> tuple[Expr, ...]:
        is_list = self.at("(") and self.key_after_group(self.position) in (",", ")") and not self.at_query()
        return tuple(map(ordinal, self.listed(self.expression) if is_list else [self.expression()]))


def hinted(name: str, args: tuple[Expr, ...], query: Q) -> Q | q.Query:
    """Apply a partitioning hint. DuckDB chooses how to join, so the other hints change nothing."""
    word = name.upper()
    if word not in ("COALESCE", "REPARTITION", "REPARTITION_BY_RANGE") or not args:
        return query
    count = None
    if isinstance(args[0], Literal) and isinstance(args[0].type, t.IntegralType):
        count, args = args[0].value, args[1:]
    keys = tuple(map(SortOrder, args)) if word == "REPARTITION_BY_RANGE" else args
    return q.Distributed(count, keys, word != "COALESCE", query)
