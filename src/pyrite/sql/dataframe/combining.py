"""Joins, set operations, grouping and unpivoting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, suggestion
from pyrite.model.expressions import Attribute, Expr, Literal
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.explain import written
from pyrite.planner.parser import queries as grammar
from pyrite.sql.arguments import ColumnOrName, column_expr, column_exprs, flattened, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.dataframe.rows import by_position
from pyrite.sql.group import GroupedData

if TYPE_CHECKING:
    from pyrite.sql.dataframe.frame import DataFrame

_JOIN_TYPES = {
    "inner": ("inner", "cross"),
    "full": ("outer", "full", "fullouter"),
    "left": ("left", "leftouter"),
    "right": ("right", "rightouter"),
    "semi": ("semi", "leftsemi"),
    "anti": ("anti", "leftanti"),
}


def _join_type(how: str | None) -> str:
    word = (how or "inner").lower().replace("_", "")
    for kind, spellings in _JOIN_TYPES.items():
        if word in spellings:
            return kind
    raise AnalysisException(
        f"There is no join type {how!r}. Use one of {', '.join(_JOIN_TYPES)}.", "UNSUPPORTED_JOIN_TYPE"
    )


def _input_of(other: Any) -> q.Input:
    if not hasattr(type(other), "_input"):
        raise wrong_type("other", "a DataFrame", other)
    return other._input


def join(self: DataFrame, other: DataFrame, on: Any = None, how: str | None = None) -> DataFrame:
    """`on` is a condition, or the names of columns that must be equal, which then appear once; or a list of either."""
    parts = [] if on is None else flattened([on])
    if parts and all(isinstance(part, str) for part in parts):
        return self._derive(q.Joined(self._input, _input_of(other), _join_type(how), using=tuple(parts)))
    conditions = [column_expr(part, "on") for part in parts]
    condition = reduce(lambda a, b: s.call("and", a, b), conditions) if conditions else None
    return self._derive(q.Joined(self._input, _input_of(other), _join_type(how), condition))


def cross_join(self: DataFrame, other: DataFrame) -> DataFrame:
    return join(self, other)


def lateral_join(self: DataFrame, other: DataFrame, on: Column | None = None, how: str | None = None) -> DataFrame:
    """Join with a DataFrame that refers to this one's columns through `Column.outer()`."""
    if _join_type(how) not in ("inner", "left"):
        raise AnalysisException(f"A lateral join can't be {how}.", "UNSUPPORTED_JOIN_TYPE")
    condition = None if on is None else column_expr(on, "on")
    return self._derive(q.Joined(self._input, _input_of(other), _join_type(how), condition, lateral=True))


def _set_operation(operator: str, keeps_duplicates: bool) -> Callable[[DataFrame, DataFrame], DataFrame]:
    def combine(self: DataFrame, other: DataFrame) -> DataFrame:
        """Columns are matched by position."""
        return self._derive(q.Combined(operator, keeps_duplicates, self._input, _input_of(other)))

    return combine


union = _set_operation("UNION", True)
intersect = _set_operation("INTERSECT", False)
intersect_all = _set_operation("INTERSECT", True)
subtract = _set_operation("EXCEPT", False)
except_all = _set_operation("EXCEPT", True)


def union_by_name(self: DataFrame, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
    """Columns, and the fields of structs, are matched by name. Missing ones may be filled with NULL."""
    matcher = _ByName(self.sparkSession._semantics.fold, allowMissingColumns)
    for frame in (self, other):
        if len({matcher.fold(name) for name in frame.columns}) < len(frame.columns):
            raise AnalysisException("A union by name needs distinct column names.", "COLUMN_ALREADY_EXISTS")
    schema = matcher.merged(self._plan.schema, other._plan.schema)
    left, right = (
        frame._select(matcher.fields(frame._plan.output, frame._plan.schema, schema)) for frame in (self, other)
    )
    return union(self if left._plan.schema == self._plan.schema else left, right)


class _ByName:
    def __init__(self, fold: Callable[[str], str], allows_missing: bool) -> None:
        self.fold = fold
        self._allows_missing = allows_missing

    def merged(self, a: Any, b: Any) -> Any:
        """A type with the fields of both, in the order of the first. Other types are left for the union to widen."""
        if isinstance(a, t.ArrayType) and isinstance(b, t.ArrayType):
            return t.ArrayType(self.merged(a.elementType, b.elementType))
        if not isinstance(a, t.StructType) or not isinstance(b, t.StructType):
            return a
        theirs = {self.fold(field.name): field for field in b}
        fields = []
        for field in a:
            match = theirs.pop(self.fold(field.name), None)
            if match is None and not self._allows_missing:
                message = f"The other DataFrame has no column `{field.name}`.{suggestion(field.name, b.names)}"
                raise AnalysisException(message, "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES")
            fields.append(t.StructField(field.name, self.merged(field.dataType, match and match.dataType)))
        if theirs and not self._allows_missing:
            message = f"Only the other DataFrame has the column `{next(iter(theirs.values())).name}`."
            raise AnalysisException(message, "NUM_COLUMNS_MISMATCH")
        return t.StructType(fields + list(theirs.values()))

    def fields(self, values: Sequence[Expr], have: t.StructType, want: t.StructType) -> list[Expr]:
        given = {self.fold(field.name): (value, field.dataType) for value, field in zip(values, have, strict=True)}
        items: list[Expr] = []
        for field in want:
            kind = field.dataType.toNullable()
            value, own = given.get(self.fold(field.name), (Literal(None, kind), kind))
            value = self._value(value, own, field.dataType)
            is_kept = isinstance(value, Attribute) and value.name == field.name
            items.append(value if is_kept else s.As(value, (field.name,)))
        return items

    def _value(self, value: Expr, have: t.DataType, want: t.DataType) -> Expr:
        if isinstance(have, t.ArrayType) and isinstance(want, t.ArrayType):
            element = s.Name(("element",))
            body = self._value(element, have.elementType, want.elementType)
            return value if body is element else s.call("transform", value, s.LambdaOf(("element",), body))
        if not isinstance(have, t.StructType) or not isinstance(want, t.StructType):
            return value
        if have.simpleString() == want.simpleString():
            return value
        parts = [s.Subscript(value, Literal(name, t.STRING)) for name in have.names]
        return s.call("when", s.call("isnotnull", value), s.call("struct", *self.fields(parts, have, want)))


def _keys(self: DataFrame, cols: Sequence[Any]) -> tuple[Expr, ...]:
    keys: list[Expr] = []
    for key in (by_position(self, column) for column in flattened(cols)):
        keys += self.sparkSession._analyzer().resolver(self._plan).expand(key) if isinstance(key, s.Star) else [key]
    return tuple(keys)


def group_by(self: DataFrame, *cols: Any) -> GroupedData:
    return GroupedData(self, _keys(self, cols))


def agg(self: DataFrame, *exprs: Column | dict[str, str]) -> DataFrame:
    """Aggregate all rows."""
    return group_by(self).agg(*exprs)


def rollup(self: DataFrame, *cols: Any) -> GroupedData:
    """Group by each prefix of the columns."""
    keys = _keys(self, cols)
    return GroupedData(self, keys, grammar.grouping_of(grammar.rollup([(key,) for key in keys]), keys).sets)


def cube(self: DataFrame, *cols: Any) -> GroupedData:
    """Group by each subset of the columns."""
    keys = _keys(self, cols)
    return GroupedData(self, keys, grammar.grouping_of(grammar.cube([(key,) for key in keys]), keys).sets)


def grouping_sets(self: DataFrame, groupingSets: Sequence[Sequence[ColumnOrName]], *cols: ColumnOrName) -> GroupedData:
    """Group by each of the given sets of `cols`."""
    keys = _keys(self, cols)
    positions = {written(key).lower(): position for position, key in enumerate(keys)}
    names = [[written(key).lower() for key in column_exprs(chosen)] for chosen in groupingSets]
    for name in (name for chosen in names for name in chosen if name not in positions):
        raise AnalysisException(f"`{name}` is in a grouping set but not among the columns.", "GROUPING_COLUMN_MISMATCH")
    return GroupedData(self, keys, tuple(tuple(positions[name] for name in chosen) for chosen in names))


def unpivot(self: DataFrame, ids: Any, values: Any, variableColumnName: str, valueColumnName: str) -> DataFrame:
    """Turn the `values` columns, by default all but `ids`, into rows of a name and a value."""
    groups = None if values is None else tuple((value,) for value in column_exprs([values]))
    query = q.Unpivot(column_exprs([ids]), groups, (), variableColumnName, (valueColumnName,), True, self._input)
    return self._derive(query)
