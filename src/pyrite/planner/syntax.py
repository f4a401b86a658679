"""Expressions as the user wrote them, before names and types are resolved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.model.expressions import Attribute, Expr, SortOrder, Wrapper
from pyrite.model.tree import node
from pyrite.model.types import DataType

if TYPE_CHECKING:
    from pyrite.planner.functions.registry import Function
    from pyrite.planner.plans import Plan
    from pyrite.planner.queries import Query


@node
class Name(Expr):
    """A column, perhaps qualified, perhaps followed by struct fields."""

    path: tuple[str, ...]
    maybe_outer: bool = False
    """Set by `Column.outer()`: it may belong to a query that will enclose this one."""


@node
class FrameColumn(Expr):
    """`df["a"]`: a column that remembers its DataFrame, which tells the two sides of a self-join apart."""

    column: Attribute
    frame: Plan
    fields: tuple[str, ...] = ()


@node
class Star(Expr):
    qualifier: tuple[str, ...] = ()
    excluded: tuple[Name, ...] = ()
    frame: Plan | None = None
    pattern: str | None = None
    """A regular expression that the columns' names must match."""


@node
class Ordinal(Expr):
    """In GROUP BY or ORDER BY, a select item by its position, from 1."""

    position: int


@node
class Call(Expr):
    """A function or an operator, by name or as its entry."""

    function: str | Function
    args: tuple[Expr, ...] = ()
    distinct: bool = False
    filter: Expr | None = None
    ignore_nulls: bool | None = None
    within_group: tuple[SortOrder, ...] = ()


def call(function: str | Function, *args: Expr) -> Call:
    return Call(function, args)


@node
class Keyword(Wrapper):
    """An argument given by name: `name => child`."""

    name: str
    child: Expr

    def details(self) -> str:
        return self.name


@node
class TableArgument(Expr):
    """`TABLE(query)`, as the argument of a user's table function."""

    query: Query | Plan
    partition: tuple[Expr, ...] = ()
    order: tuple[SortOrder, ...] = ()
    is_single: bool = False


@node
class Subscript(Expr):
    """A struct's field, an array's element or a map's value."""

    child: Expr
    index: Expr


@node
class CastTo(Expr):
    child: Expr
    target: DataType
    is_try: bool = False


@node
class TypedText(Expr):
    """A literal such as `TIMESTAMP '2020-01-01'`, whose value depends on the time zone."""

    text: str
    target: DataType


@node
class As(Expr):
    """An expression with a name; or a generator, with a name for each of its columns."""

    child: Expr
    names: tuple[str, ...]
    metadata: dict[str, Any] | None = None


@node
class LambdaOf(Expr):
    parameters: tuple[str, ...]
    body: Expr


@node
class Parameter(Expr):
    """`:name`, or the nth `?`."""

    name: str | int


class Frame(NamedTuple):
    """A bound is an offset from the current row, negative if before it; None if unbounded."""

    by_rows: bool
    start: Any
    end: Any


@node
class WindowOf(Expr):
    partition: tuple[Expr, ...] = ()
    order: tuple[SortOrder, ...] = ()
    frame: Frame | None = None
    """Its offsets are expressions."""
    name: str | None = None
    """Set if it only refers to a definition in the WINDOW clause."""


@node
class Over(Expr):
    function: Expr
    window: WindowOf


@node
class SubqueryOf(Expr):
    kind: str
    """One of "scalar", "exists" and "in"."""
    query: Query | Plan
    values: tuple[Expr, ...] = ()
