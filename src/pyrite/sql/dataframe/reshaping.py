"""`transpose`, `zip` and `nearestByJoin`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute, Expr, Named, SortOrder
from pyrite.model.settings import Setting, positive_int
from pyrite.planner import coercion
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.fingerprint import fingerprint
from pyrite.planner.plans import Plan, Project, Scan
from pyrite.sql.arguments import ColumnOrName, column_expr, value_expr
from pyrite.sql.column import Column
from pyrite.storage.memory import local_columns

if TYPE_CHECKING:
    from pyrite.sql.dataframe.frame import DataFrame

TRANSPOSE_MAX_VALUES = Setting("spark.sql.transposeMaxValues", "500", positive_int)


def transpose(self: DataFrame, indexColumn: ColumnOrName | None = None) -> DataFrame:
    """Turn rows into columns, named after the values of the index column, by default the first."""
    semantics = self.sparkSession._semantics
    written = self._plan.output[0] if indexColumn is None else column_expr(indexColumn)
    index = self.sparkSession._analyzer().resolver(self._plan).resolve(written)
    if not isinstance(index.type, t.AtomicType):
        raise AnalysisException("The index column must hold plain values.", "TRANSPOSE_INVALID_INDEX_COLUMN")
    others = [column for column in self._plan.output if column.key != index.key]
    kind = coercion.common_type([column.type for column in others], semantics.ansi, promote_strings=False)
    if kind is None:
        raise AnalysisException("The other columns have no type in common.", "TRANSPOSE_NO_LEAST_COMMON_TYPE")
    limit = TRANSPOSE_MAX_VALUES.get(semantics.settings)
    ordered = self.filter(Column(index).isNotNull()).sort(Column(index)).limit(limit + 1)
    casts = [s.CastTo(index, t.STRING), *(s.CastTo(column, kind) for column in others)]
    names, *rows = ordered._select(casts)._internal_columns()
    if len(names) > limit:
        message = f"There are more than {limit} rows to transpose. Raise {TRANSPOSE_MAX_VALUES.key}."
        raise AnalysisException(message, "TRANSPOSE_EXCEED_ROW_LIMIT")
    schema = t.StructType([t.StructField("key", t.STRING, False), *(t.StructField(name, kind) for name in names)])
    columns = [[column.name for column in others], *([row[n] for row in rows] for n in range(len(names)))]
    return self._derive(Scan.of(local_columns(columns, len(others), schema, 1)))


def _projections(plan: Plan) -> tuple[list[Project], Plan]:
    """The projections at the top of a plan, from the bottom up, and what is below them."""
    chain = []
    while isinstance(plan, Project):
        chain.append(plan)
        plan = plan.child
    return chain[::-1], plan


def zip_columns(self: DataFrame, other: DataFrame) -> DataFrame:
    """The columns of both, side by side. They must be projections of the same rows."""
    (ours, base), (theirs, their_base) = _projections(self._plan), _projections(other._plan)
    if fingerprint(base) != fingerprint(their_base):
        raise AnalysisException("Only projections of the same DataFrame can be zipped.", "ZIP_PLANS_NOT_MERGEABLE")
    plan = base
    selected: list[Attribute] = []
    for chain, source, frame in ((ours, base, self), (theirs, their_base, other)):
        columns = {old.id: new for old, new in zip(source.output, base.output, strict=True)}
        for projection in chain:
            added: list[Named] = [
                Alias.new(a.child.substitute(columns), a.name, a.metadata) for a in projection.aliases
            ]
            columns |= {old.id: new.attribute for old, new in zip(projection.aliases, added, strict=True)}
            plan = Project((*plan.output, *added), plan)
        selected += [columns[column.id].replace(name=column.name) for column in frame._plan.output]
    return self._derive(Project(tuple(selected), plan))


def nearest_by_join(
    self: DataFrame,
    other: DataFrame,
    rankingExpression: Column,
    numResults: int,
    mode: str,
    direction: str,
    *,
    joinType: str = "inner",
) -> DataFrame:
    """Join each row to the `numResults` rows of `other` of least "distance" or most "similarity". Always exact."""
    how = joinType.lower().replace("_", "").removesuffix("outer")
    for given, allowed in (
        (mode, ("approx", "exact")),
        (direction, ("distance", "similarity")),
        (how, ("inner", "left")),
    ):
        if given.lower() not in allowed:
            raise AnalysisException(f"{given!r} is not one of {', '.join(allowed)}.", "NEAREST_BY_JOIN.UNSUPPORTED")
    if numResults < 1:
        raise AnalysisException("`numResults` must be 1 or more.", "NEAREST_BY_JOIN.NUM_RESULTS_OUT_OF_RANGE")
    numbered = self.zipWithIndex()._plan
    row = numbered.output[-1]
    pairs = self._derive(q.Joined(numbered, other._plan, how))
    order = SortOrder(column_expr(rankingExpression), direction.lower() == "distance", nulls_first=False)
    rank = s.Over(s.call("row_number"), s.WindowOf((row,), (order,)))
    kept: list[Expr] = [column for column in pairs._plan.output if column.id != row.id]
    return self._derive(q.Select(tuple(kept), pairs._plan, qualify=s.call("<=", rank, value_expr(numResults))))
