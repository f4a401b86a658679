"""The pipe syntax: `FROM t |> WHERE … |> SELECT …`."""

from __future__ import annotations

from pyrite.model.expressions import Expr
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.parser.queries import QueryParser


class PipeParser(QueryParser):
    def query(self) -> q.Query:
        query = super().query()
        if isinstance(query, q.With):
            return query
        while self.accept("|>"):
            query = self._piped(query)
            query = self.organized(query) if self.at_bound() else query
        return query

    def _piped(self, source: q.Query) -> q.Query:
        if self.at("SELECT"):
            return self.select(source)
        if self.accept("EXTEND"):
            return q.Select((s.Star(), *self.separated(self.named_expression)), source)
        if self.accept("SET"):
            for name, value in self.separated(self._assignment):
                source = q.WithColumns((name,), (value,), source, only_replaces=True)
            return source
        if self.accept("DROP"):
            return q.Select((s.Star(excluded=self.separated(lambda: s.Name(self.path()))),), source)
        if self.accept("AS"):
            return q.Aliased(source, self.name())
        if self.accept("WHERE"):
            return q.Where(self.expression(), source)
        if self.accept("AGGREGATE"):
            aggregates = () if self.at("GROUP") else self.separated(self.named_expression)
            keys = self.separated(self.named_expression) if self.accept("GROUP", "BY") else ()
            ordinals = tuple(s.Ordinal(n + 1) for n in range(len(keys)))
            return q.Select((*keys, *aggregates), source, q.Grouping(ordinals))
        start = self.position
        result = self.organized(self.set_operations(self.joined(self.sampled(source))))
        if self.position == start:
            raise self.unexpected("an operator after |>")
        return result

    def _assignment(self) -> tuple[str, Expr]:
        name = self.name()
        self.expect("=")
        return name, self.expression()
