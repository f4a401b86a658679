"""Columns that are written where they are read, so that a condition there keeps them from raising.

Spark computes a column that is read only once in the place that reads it. So a program may divide in one step, and
rule out the rows with a zero in the `when` of the next.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from pyrite.model.expressions import Attribute, Expr
from pyrite.native.sql import ONCE, can_raise
from pyrite.planner.calls import Apply
from pyrite.planner.codegen.relation import Relation

# These compute an argument after the first only for the rows that need it.
_CONDITIONALS = frozenset(("when", "if", "nvl2", "coalesce", "nvl", "ifnull", "and", "or"))
# It keeps a long chain of such steps from nesting without end.
_MAX_LENGTH = 2000


def guarded_columns(relation: Relation, exprs: Sequence[Expr], uses: Counter[int]) -> set[int]:
    """The columns that can raise, and that `exprs` read just once, under a condition. One reader is two `uses`."""
    risky = {id_ for id_, count in uses.items() if count == 2 and _is_risky(relation.columns[id_])}
    if not risky:
        return risky
    readers = [expr for expr in exprs if not risky.isdisjoint(expr.references)]
    reads = Counter(column.id for expr in readers for column in expr.find(Attribute))
    return {id_ for expr in readers for id_ in _conditional_reads(expr) if id_ in risky and reads[id_] == 1}


def _is_risky(sql: str) -> bool:
    return len(sql) <= _MAX_LENGTH and can_raise(sql) and ONCE not in sql and "SELECT " not in sql


def _conditional_reads(expr: Expr) -> Iterator[int]:
    for call in expr.find(Apply):
        if call.function.name in _CONDITIONALS:
            for arg in call.args[1:]:
                yield from arg.references
