"""The FROM clause."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from pyrite.model import types as t
from pyrite.model.expressions import Expr, Literal
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.parser.base import T
from pyrite.planner.parser.expressions import CLAUSE_WORDS
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.parser.patterns import PatternParser

_JOIN_WORDS = ("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL")
_NOT_ALIASES = CLAUSE_WORDS | {*_JOIN_WORDS, "ON", "USING", "PIVOT", "UNPIVOT", "TABLESAMPLE", "SELECT", "INSERT"}


class RelationParser(PatternParser):
    def from_clause(self) -> q.Query:
        relation = self.joined(self._relation())
        while self.accept(","):
            lateral = self.accept("LATERAL")
            relation = self.joined(q.Joined(relation, self._relation(), "inner", lateral=lateral))
        return self.lateral_views(relation)

    def lateral_views(self, relation: q.Query) -> q.Query:
        while self.accept("LATERAL", "VIEW"):
            outer = self.accept("OUTER")
            generator = self.function_call()
            name = "" if self.at("AS") else self.name()
            has_columns = self.accept("AS") or (self.at_name() and self.token.key not in _NOT_ALIASES)
            relation = q.LateralView(generator, outer, name, self.separated(self.name) if has_columns else (), relation)
        return self.joined(relation)

    def joined(self, left: q.Query) -> q.Query:
        while True:
            if self.token.key in _JOIN_WORDS:
                left = self._join(left)
            elif self.accept("PIVOT", "("):
                left = self._aliased(self._pivot(left), optional=True)
            elif self.accept("UNPIVOT"):
                left = self._aliased(self._unpivot(left), optional=True)
            else:
                return left

    def _join(self, left: q.Query) -> q.Query:
        natural = self.accept("NATURAL")
        word = self.accept_any("INNER", "CROSS", "LEFT", "RIGHT", "FULL") or "INNER"
        word = self.accept_any("SEMI", "ANTI") or word
        self.accept("OUTER")
        self.expect("JOIN")
        lateral = self.accept("LATERAL")
        right = self._relation()
        condition = self.expression() if self.accept("ON") else None
        using = self.names() if condition is None and self.accept("USING") else None
        if (natural and word in ("CROSS", "SEMI", "ANTI")) or (lateral and natural):
            raise self.error("These kinds of join can't be combined.", "INCOMPATIBLE_JOIN_TYPES")
        if lateral and using:
            raise self.error("A LATERAL join can't have USING. Write ON.", "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING")
        if lateral and word not in ("INNER", "CROSS", "LEFT"):
            raise self.error(f"A {word} join can't be LATERAL.", "INVALID_LATERAL_JOIN_TYPE")
        return q.Joined(left, right, "inner" if word == "CROSS" else word.lower(), condition, using, natural, lateral)

    def _relation(self) -> q.Query:
        relation = self._table()
        return self._aliased(self.match_recognize(relation)) if self.at_match_recognize() else relation

    def _table(self) -> q.Query:
        self.accept("LATERAL")
        if self.at_query():
            return self._aliased(self.sampled(self.parenthesized(self.query)))
        if self.at("("):
            relation = self.parenthesized(lambda: self.joined(self._relation()))
            return self._aliased(self.sampled(relation), optional=True)
        if self.at("VALUES"):
            return self.values()
        start = self.position
        path = self.path()
        if not self.at("("):
            return self._aliased(self.sampled(self.table_with(path)), optional=True)
        self.position = start
        function = self.function_call()
        if not isinstance(function, s.Call):
            raise self.unexpected("a table")
        return self._aliased(q.TableCall(function), optional=True)

    def table_with(self, path: tuple[str, ...]) -> q.Query:
        """A table, with the time travel and the options that follow its name."""
        options, moment = {}, None
        if self.peek(2).key == "AS" and self.peek(3).key == "OF":
            self.accept("FOR")
        if self.accept("VERSION", "AS", "OF") or self.accept("SYSTEM_VERSION", "AS", "OF"):
            options["versionAsOf"] = self.string() if self.token.kind is Kind.STRING else str(self.integer())
        elif self.accept("TIMESTAMP", "AS", "OF") or self.accept("SYSTEM_TIME", "AS", "OF"):
            moment = self.value()
        options |= self.with_options()
        return q.TableWith(path, options, moment) if options or moment else q.Table(path)

    def table_argument(self) -> Expr:
        self.expect("TABLE")
        if self.at_query():
            table = self.parenthesized(self.query)
        else:
            table = q.Table(self.parenthesized(self.path) if self.at("(") else self.path())
        is_single = self.accept("WITH", "SINGLE", "PARTITION")
        is_partitioned = self.accept("PARTITION", "BY") or self.accept("DISTRIBUTE", "BY")
        partition = self._one_or_listed(self.expression) if is_partitioned else ()
        is_ordered = (is_single or is_partitioned) and (self.accept("ORDER", "BY") or self.accept("SORT", "BY"))
        return s.TableArgument(table, partition, self._one_or_listed(self.sort_item) if is_ordered else (), is_single)

    def _one_or_listed(self, rule: Callable[[], T]) -> tuple[T, ...]:
        is_list = self.at("(") and self.key_after_group(self.position) in (",", ")", "ORDER", "SORT")
        return self.listed(rule) if is_list else (rule(),)

    def values(self) -> q.Query:
        self.expect("VALUES")
        rows = self.expressions()
        cells = tuple(row.args if isinstance(row, s.Call) and row.function == "$row" else (row,) for row in rows)
        table = self._aliased(q.Values(cells), optional=True)
        if isinstance(table, q.Aliased) and len(table.columns) not in (0, len(cells[0])):
            message = f"VALUES has {len(table.columns)} names for {len(cells[0])} columns."
            raise self.error(message, "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH")
        return table

    def _aliased(self, relation: q.Query, optional: bool = False) -> q.Query:
        """A subquery hides what is inside it even when it has no alias; with an `optional` one, nothing does."""
        is_alias = self.at_name() and self.token.key not in _NOT_ALIASES and not self.at_match_recognize()
        if self.accept("AS") or (is_alias and not self.at_script()):
            name = self.name()
            return self.sampled(q.Aliased(relation, name, self.names() if self.at("(") else ()))
        return relation if optional else q.Aliased(relation, None)

    def at_script(self) -> bool:
        """Whether `MAP … USING 'command'` or `REDUCE …` comes. Elsewhere these words are names."""
        if self.token.key not in ("MAP", "REDUCE") or self.peek().key in (",", ")", *_NOT_ALIASES):
            return False
        ahead = self.tokens[self.position :]
        return any(word.key == "USING" and command.kind is Kind.STRING for word, command in pairwise(ahead))

    def sampled(self, relation: q.Query) -> q.Query:
        if not self.accept("TABLESAMPLE", "("):
            return relation
        if self.accept("BUCKET"):
            share = self.integer()
            self.expect("OUT", "OF")
            fraction = share / self.integer()
        else:
            amount = self.value()
            if self.accept("ROWS", ")"):
                return q.Limited(amount, None, relation)
            if not isinstance(amount, Literal) or not isinstance(amount.type, t.NumericType):
                raise self.unexpected("a percentage")
            self.expect("PERCENT")
            fraction = float(amount.value) / 100
        if not 0 <= fraction <= 1:
            raise self.error("A sample must be from 0 to 100 percent of the table.", "INVALID_SAMPLE_FRACTION")
        self.expect(")")
        seed = self.parenthesized(self.integer) if self.accept("REPEATABLE") else None
        return q.Sampled(0.0, fraction, seed, relation)

    def _pivot(self, child: q.Query) -> q.Query:
        aggregates = self.separated(self.named_expression)
        self.expect("FOR")
        columns = [s.Name(path) for path in (self.listed(self.path) if self.at("(") else [self.path()])]
        self.expect("IN")
        values = self.listed(self.named_expression)
        self.expect(")")
        return q.Pivot(None, columns[0] if len(columns) == 1 else s.call("struct", *columns), values, aggregates, child)

    def _unpivot(self, child: q.Query) -> q.Query:
        keeps_nulls = self.accept("INCLUDE", "NULLS")
        self.accept("EXCLUDE", "NULLS")
        self.expect("(")
        value_columns = self.names() if self.at("(") else (self.name(),)
        self.expect("FOR")
        label_column = self.name()
        self.expect("IN")
        groups, labels = zip(*self.parenthesized(lambda: self.separated(self._unpivot_group)), strict=True)
        self.expect(")")
        return q.Unpivot(None, groups, labels, label_column, value_columns, keeps_nulls, child)

    def _unpivot_group(self) -> tuple[tuple[Expr, ...], str | None]:
        paths = self.listed(self.path) if self.at("(") else [self.path()]
        self.accept("AS")
        label = self.advance().text if self.token.kind in (Kind.WORD, Kind.QUOTED, Kind.STRING) else None
        return tuple(s.Name(path) for path in paths), label
