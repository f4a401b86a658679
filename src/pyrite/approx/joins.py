"""Joins with a sample: how many rows one sampled row can become, and which rows of a large table it can meet."""

from __future__ import annotations

import base64
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.samples import Sample
from pyrite.approx.shape import Shape, Side, is_of_table, is_stable, signatures
from pyrite.approx.statements import ROWS, Memo, Runner, extremes, figures, is_present, matrix, named, total
from pyrite.approx.tables import Table, position_of
from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.fingerprint import fingerprint
from pyrite.planner.groups import aggregate_call, scalar_call
from pyrite.planner.join_keys import key_pairs
from pyrite.planner.operators.logic import conjuncts, filtered
from pyrite.planner.staged import bloom

_MAX_FILTER_BITS = 1 << 24
# A side with this share of the table's rows is no dimension.
_LARGE_SHARE = 0.1
# Drawing on a key costs a sample up to so many times its size, so a key that repeats more is not drawn on.
_MAX_ROWS_PER_KEY = 16


class Link(NamedTuple):
    """The equalities that tie a side to the table or to other sides."""

    side: Side
    theirs: Sequence[Expr]
    own: Sequence[Expr]

    @property
    def is_direct(self) -> bool:
        """Whether its keys are the sampled table's, and hash alike."""
        pairs = zip(self.theirs, self.own, strict=True)
        return bool(self.own) and all(is_of_table(theirs) and theirs.type == own.type for theirs, own in pairs)


class Repeats(NamedTuple):
    most: int
    """The most rows that have one key."""
    rows: int


class Joins:
    def __init__(self, runner: Runner, memo: Memo, shape: Shape, table: Table) -> None:
        """`memo` outlasts the query, so a side is counted once for each version of its data."""
        self._runner = runner
        self._memo = memo
        self._shape = shape
        self._table = table
        self.sides = [side for side in shape.sides if not side.only_filters]
        self._versions = {side: _version(side.plan) for side in self.sides}
        self.version: Hashable = tuple(self._versions.values())
        self._links = self._linked()

    def fan_out(self, sample: Sample) -> float:
        """The most rows of the aggregate's input that one draw decides on.

        The variance of their sum is at most so many times the sum of their variances, by Cauchy-Schwarz.
        """
        product = float(self._table_repeats(sample.design.join_keys).most) if sample.design.join_keys else 1.0
        for link in self._links:
            product *= self._repeats(link).most
        return product

    def key_to_draw_on(self, least_rows: float, table_rows: int) -> tuple[Expr, ...]:
        """That of a join with a second large table. Both sides then keep the same keys, and so few rows."""
        for link in self._links:
            is_large = self._repeats(link).rows >= max(least_rows, table_rows * _LARGE_SHARE)
            if is_large and link.is_direct and self._table_repeats(link.theirs).most <= _MAX_ROWS_PER_KEY:
                return tuple(link.theirs)
        return ()

    def joins_on(self, keys: Sequence[Expr]) -> bool:
        return any(signatures(link.theirs) == signatures(keys) for link in self._links)

    def thinned(self, sample: Sample, least_rows: float, most_bytes: int) -> list[Side]:
        """The query's sides. Of a large one, only the rows that pass a Bloom filter of the sample's keys are kept."""
        sides = {side: side for side in self._shape.sides}
        for link in self._links:
            if link.is_direct and self._repeats(link).rows >= least_rows:
                sides[link.side] = link.side._replace(plan=self._partner(sample, link, most_bytes))
        return list(sides.values())

    def _partner(self, sample: Sample, link: Link, most_bytes: int) -> p.Plan:
        columns = [column for column in link.side.plan.output if column.id in self._shape.read]

        def reduced() -> tuple[object, int]:
            passing = p.Filter(self._might_join(sample, link), link.side.plan)
            most_rows = most_bytes // (8 * len(columns))
            rows = self._runner.fetch(p.Limit(most_rows + 1, 0, p.Project(tuple(columns), passing)))
            self._check_unchanged(link.side)
            fits = len(rows) <= most_rows and rows.nbytes <= most_bytes
            return (self._runner.keep(rows, columns), rows.nbytes) if fits else (None, 0)

        key = (self._versions[link.side], signatures([*link.theirs, *link.own, *columns]))
        kept, _ = sample.partners.get(key, reduced)
        return link.side.plan if kept is None else p.Scan(kept, columns, tuple(range(len(columns))))  # type: ignore[arg-type]

    def _might_join(self, sample: Sample, link: Link) -> Expr:
        bits = min(bloom.bits_for(sample.length), _MAX_FILTER_BITS)
        found = self._runner.fetch(bloom.bloom_filter(bits, link.theirs, sample.scan()), in_driver=True)
        text = base64.b64encode(found.column(0)[0].as_py() or bytes(bits // 8)).decode()
        bitmap = f"CAST(from_base64('{text}') AS BIT)"
        return scalar_call(lambda call, *keys: bloom.might_contain(bits, call, bitmap, *keys), t.BOOLEAN, *link.own)

    def _check_unchanged(self, side: Side) -> None:
        if _version(side.plan) != self._versions[side]:
            raise NoEstimate("a joined table changed while it was being read")

    def _linked(self) -> list[Link]:
        """An order in which each side is joined to what is before it, on a unique key where there is one."""
        reached = frozenset(id_ for id_ in self._shape.read if position_of(id_) is not None)
        waiting, links = list(self.sides), []
        while waiting:
            options = [self._link(side, reached) for side in waiting]
            options = [link for link in options if link.own] or options[:1]
            unique = (link for link in options if self._repeats(link).most == 1)
            links.append(next(unique, None) or min(options, key=lambda link: self._repeats(link).most))
            waiting.remove(links[-1].side)
            reached |= links[-1].side.plan.ids
        return links

    def _link(self, side: Side, reached: frozenset[int]) -> Link:
        tests = self._shape.conditions if side.how == "inner" else conjuncts(side.condition) if side.condition else []
        equalities = [test for test in tests if isinstance(test, Apply) and test.function.name == "="]
        pairs = key_pairs([test for test in equalities if is_stable(test)], reached, side.plan.ids)
        return Link(side, [theirs for theirs, _ in pairs], [own for _, own in pairs])

    def _repeats(self, link: Link) -> Repeats:
        key = ("repeats", self._versions[link.side], signatures(link.own))
        return self._memo.get(key, lambda: self._counted(link.own, link.side.plan))

    def _table_repeats(self, keys: Sequence[Expr]) -> Repeats:
        key = ("repeats", self._table.version, signatures(keys))
        return self._memo.get(key, lambda: self._counted(keys, self._table.scan(self._shape.positions)))

    def _counted(self, keys: Sequence[Expr], rows: p.Plan) -> Repeats:
        present = [is_present(key) for key in keys]
        count = aggregate_call([ROWS._replace(merge="sum({0})")], "{0}", t.LONG)
        groups = p.Aggregate(named(keys), named([count]), filtered(rows, present))
        summary = p.Aggregate((), named([figures([*extremes(1), total("{0}")], groups.output[-1])]), groups)
        ((_, most, length),) = matrix(self._runner.fetch(summary).column(0), 3, null=0)
        return Repeats(max(int(most), 1), int(length))


def _version(side: p.Plan) -> Hashable:
    """Equal for as long as a side has the same rows."""
    (plan,) = side.children
    if isinstance(plan, p.Scan):
        return plan.positions, Table(plan.source).version
    nodes = list(plan.walk())
    is_repeatable = all(is_stable(expr) for node in nodes for expr in node.expressions)
    if not is_repeatable or any(isinstance(node, p.MapBatches | p.Limit) for node in nodes):
        raise NoEstimate("a joined subquery may give other rows each time. Cache it, and the join can be sampled")
    return fingerprint(plan), *[Table(node.source).version for node in nodes if isinstance(node, p.Scan)]
