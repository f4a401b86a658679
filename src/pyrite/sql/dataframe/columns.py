"""Choosing, adding, renaming and dropping columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, PySparkAttributeError, suggestion
from pyrite.model.expressions import Expr, Literal
from pyrite.planner import coercion
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.scope import unresolved
from pyrite.planner.parser import parse_expression, split_column_name
from pyrite.sql.arguments import ColumnOrName, column_expr, column_exprs, flattened, name_expr, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.left_out import refuse_left_out

if TYPE_CHECKING:
    from pyrite.sql.dataframe.frame import DataFrame


def column_named(self: DataFrame, name: str) -> Column:
    if name == "*":
        return Column(s.Star(frame=self._plan))
    if name.endswith(".*") or not self._is_analyzed:
        return Column(name_expr(name))
    path = split_column_name(name)
    for layer in self._layers:
        if found := layer.find(path, self.sparkSession._semantics):
            column = s.FrameColumn(found[0], self._plan, tuple(found[1]))
            if column.fields:
                self._derive(q.Select((column,), self._plan))
            return Column(column)
    raise unresolved(path, self._layers)


def get_item(self: DataFrame, item: Any) -> Any:
    """A column by name or position; the rows that meet a condition; or a list of columns."""
    if isinstance(item, str):
        return column_named(self, item)
    if isinstance(item, int):
        return Column(s.FrameColumn(self._plan.output[item], self._plan))
    if isinstance(item, Column):
        return self.filter(item)
    if isinstance(item, list | tuple):
        return self.select(*item)
    raise wrong_type("item", "a name, a position, a Column or a list", item)


def get_attribute(self: DataFrame, name: str) -> Column:
    if name.startswith("__") or name in ("_query", "_analyzed") or name not in self.columns:
        refuse_left_out("DataFrame", name)
        hint = "" if name.startswith("_") else suggestion(name, self.columns)
        message = f"The DataFrame has no column `{name}`, and Pyrite has no DataFrame.{name}.{hint}"
        raise PySparkAttributeError(message, "ATTRIBUTE_NOT_SUPPORTED")
    return column_named(self, t.quote_name(name))


def metadata_column(self: DataFrame, colName: str) -> Column:
    """A column that a source has but `*` leaves out, such as `_metadata`."""
    return column_named(self, colName)


def col_regex(self: DataFrame, colName: str) -> Column:
    """The columns whose names match a regular expression, which is given in backticks."""
    if len(colName) > 1 and colName[0] == colName[-1] == "`":
        return Column(s.Star(pattern=colName[1:-1]))
    return column_named(self, colName)


def select(self: DataFrame, *cols: ColumnOrName | Sequence[ColumnOrName]) -> DataFrame:
    return self._derive(q.Select(column_exprs(cols), self._input))


def select_expr(self: DataFrame, *expr: str | Sequence[str]) -> DataFrame:
    """Select SQL expressions."""
    return self._derive(q.Select(tuple(map(parse_expression, flattened(expr))), self._input))


def with_column(self: DataFrame, colName: str, col: Column) -> DataFrame:
    """Add a column, or replace the one of that name."""
    if not isinstance(col, Column):
        raise wrong_type("col", "a Column", col)
    return self._derive(q.WithColumns((colName,), (col._expr,), self._input))


def with_columns(self: DataFrame, *colsMap: Mapping[str, Column]) -> DataFrame:
    """Add or replace the columns of a dict."""
    if len(colsMap) != 1 or not isinstance(colsMap[0], Mapping):
        raise wrong_type("colsMap", "one dict", colsMap)
    return self._derive(q.WithColumns(tuple(colsMap[0]), tuple(map(column_expr, colsMap[0].values())), self._input))


def with_column_renamed(self: DataFrame, existing: str, new: str) -> DataFrame:
    """Nothing happens if there is no such column."""
    return with_columns_renamed(self, {existing: new})


def with_columns_renamed(self: DataFrame, colsMap: Mapping[str, str]) -> DataFrame:
    """Apply the renamings one after another."""
    if not isinstance(colsMap, Mapping):
        raise wrong_type("colsMap", "a dict", colsMap)
    fold = self.sparkSession._semantics.fold
    # From the last renaming back, so that each new name is known to be final or not.
    final: dict[str, str] = {}
    for old, new in reversed(list(colsMap.items())):
        final[fold(old)] = final.get(fold(new), new)
    names = [final.get(fold(name), name) for name in self.columns]
    pairs = zip(self._plan.output, names, strict=True)
    return self._select([column if column.name == name else s.As(column, (name,)) for column, name in pairs])


def to_df(self: DataFrame, *cols: str) -> DataFrame:
    """Rename all columns."""
    for name in cols:
        if not isinstance(name, str):
            raise wrong_type("cols", "strings", name)
    if len(cols) != len(self.columns):
        message = f"{len(cols)} names were given for {len(self.columns)} columns."
        raise AnalysisException(message, "ASSIGNMENT_ARITY_MISMATCH")
    return self._select([s.As(column, (name,)) for column, name in zip(self._plan.output, cols, strict=True)])


def with_metadata(self: DataFrame, columnName: str, metadata: dict[str, Any]) -> DataFrame:
    if not isinstance(metadata, dict):
        raise wrong_type("metadata", "a dict", metadata)
    return self.withColumn(columnName, self[columnName].alias(columnName, metadata=metadata))


def drop(self: DataFrame, *cols: ColumnOrName) -> DataFrame:
    """A string drops all columns of exactly that name; a Column drops the one that it refers to, if it is here."""
    fold = self.sparkSession._semantics.fold
    names = {fold(name) for name in cols if isinstance(name, str)}
    resolver = self.sparkSession._analyzer().resolver(self._plan)
    references = [column_expr(column) for column in cols if not isinstance(column, str)]
    found = [resolver.find(expr) for expr in references if isinstance(expr, s.Name | s.FrameColumn)]
    ids = frozenset().union(*[match[0].references for match in found if match and not match[1]])
    return self._select([c for c in self._plan.output if c.id not in ids and fold(c.name) not in names])


def to(self: DataFrame, schema: t.StructType) -> DataFrame:
    """Reorder and cast the columns by name to match `schema`. A nullable field that is missing becomes NULL."""
    fold = self.sparkSession._semantics.fold
    columns = {fold(column.name): (column, column.field) for column in self._plan.output}
    return self._select(conformed(columns, schema, fold))


def conformed(given: Mapping[str, tuple[Expr, t.StructField]], schema: t.StructType, fold: Any) -> list[Expr]:
    items: list[Expr] = []
    for field in schema:
        value, have = given.get(fold(field.name), (Literal(None, field.dataType), None))
        if not field.nullable and (have is None or have.nullable):
            condition = "NULLABLE_COLUMN_OR_FIELD" if have else "UNRESOLVED_COLUMN.WITH_SUGGESTION"
            raise AnalysisException(f"`{field.name}` may not be NULL, but it is missing or nullable.", condition)
        if have is not None:
            value = _conformed_value(value, have.dataType, field, fold)
        items.append(s.As(value, (field.name,), (have.metadata if have else {}) | field.metadata))
    return items


def _conformed_value(value: Expr, kind: t.DataType, field: t.StructField, fold: Any) -> Expr:
    target = field.dataType
    if kind == target:
        return value
    if isinstance(kind, t.StructType) and isinstance(target, t.StructType):
        parts = {fold(part.name): (s.Subscript(value, Literal(part.name, t.STRING)), part) for part in kind}
        return s.call("when", s.call("isnotnull", value), s.call("struct", *conformed(parts, target, fold)))
    if isinstance(kind, t.ArrayType) and isinstance(target, t.ArrayType):
        element = t.StructField(field.name, target.elementType)
        body = _conformed_value(s.Name(("element",)), kind.elementType, element, fold)
        return s.call("transform", value, s.LambdaOf(("element",), body))
    if kind == t.STRING or not coercion.can_cast_implicitly(kind, target):
        message = f"`{field.name}` is {t.sql_name(kind)}, which can't become {t.sql_name(target)}."
        raise AnalysisException(message, "INVALID_COLUMN_OR_FIELD_DATA_TYPE")
    return s.CastTo(value, target)
