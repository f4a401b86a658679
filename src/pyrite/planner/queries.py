"""Queries as the user wrote them. An input may also be a plan that is already analysed, such as a DataFrame's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from pyrite.model.expressions import Expr, SortOrder
from pyrite.model.tree import Node, node
from pyrite.model.types import StructField
from pyrite.planner.plans import Plan
from pyrite.planner.syntax import Call, WindowOf


class Query(Node):
    pass


Input = Query | Plan


@node
class Table(Query):
    path: tuple[str, ...]


@node
class TableWith(Query):
    """A table with options, or as it was at some version or time."""

    path: tuple[str, ...]
    options: dict[str, str]
    moment: Expr | None = None


@node
class LibraryClause(Query):
    """A clause that a library above the planner gives its meaning. The library is imported when it is first met."""

    function: str
    """As "module:name". It takes the analyzer, the child's plan and the `arguments`, and returns a plan."""
    arguments: dict[str, Any]
    child: Input


def bounded(child: Input, **bound: float) -> LibraryClause:
    """An approximate query, with an `error` or `seconds`, and perhaps a `confidence`."""
    return LibraryClause("pyrite.approx.clause:analyze", bound, child)


class RowFormat(NamedTuple):
    """How rows are lines of text. With neither field set, it is the default."""

    properties: dict[str, str] | None = None
    serde: str | None = None


@node
class Transform(Query):
    """The child's rows, piped through a command."""

    child: Input
    command: str
    columns: list[StructField] | None
    sent: RowFormat
    received: RowFormat


@node
class TableCall(Query):
    call: Call
    function: Callable[..., Plan] | None = None
    """A user's table function, where it is given itself and not by its name."""


@node
class Values(Query):
    rows: tuple[tuple[Expr, ...], ...]


@node
class NoTable(Query):
    """The one row that a SELECT without FROM reads."""


@node
class Aliased(Query):
    child: Input
    name: str | None
    columns: tuple[str, ...] = ()


class Grouping(NamedTuple):
    keys: tuple[Expr, ...] | None
    """None for GROUP BY ALL."""
    sets: tuple[tuple[int, ...], ...] | None = None
    """Each grouping set, as positions in `keys`."""


@node
class Select(Query):
    items: tuple[Expr, ...]
    child: Input
    grouping: Grouping | None = None
    having: Expr | None = None
    qualify: Expr | None = None
    windows: dict[str, WindowOf] | None = None


@node
class WithColumns(Query):
    """The child's columns, with those of the same names replaced and the rest added."""

    names: tuple[str, ...]
    values: tuple[Expr, ...]
    child: Input
    only_replaces: bool = False


@node
class Where(Query):
    condition: Expr
    child: Input


@node
class OrderBy(Query):
    orders: tuple[SortOrder, ...]
    child: Input
    is_global: bool = True


@node
class Limited(Query):
    count: Expr | None
    offset: Expr | None
    child: Input


@node
class Deduplicated(Query):
    child: Input


@node
class Joined(Query):
    left: Input
    right: Input
    how: str
    """One of "inner", "left", "right", "full", "semi" and "anti"."""
    condition: Expr | None = None
    using: tuple[str, ...] | None = None
    natural: bool = False
    lateral: bool = False


@node
class Combined(Query):
    operator: str
    """One of "UNION", "INTERSECT" and "EXCEPT"."""
    keeps_duplicates: bool
    left: Input
    right: Input


@node
class Definition(Query):
    name: str
    columns: tuple[str, ...]
    query: Input
    max_levels: int | None = None


@node
class With(Query):
    definitions: tuple[Definition, ...]
    recursive: bool
    body: Input


@node
class LateralView(Query):
    generator: Expr
    outer: bool
    name: str
    columns: tuple[str, ...]
    child: Input


@node
class Pivot(Query):
    keys: tuple[Expr, ...] | None
    """None for all columns that the pivot and the aggregates don't use."""
    pivot: Expr
    values: tuple[Expr, ...]
    aggregates: tuple[Expr, ...]
    child: Input


@node
class Unpivot(Query):
    ids: tuple[Expr, ...] | None
    groups: tuple[tuple[Expr, ...], ...] | None
    """The columns that make up each output row. None for each column that is not an id."""
    labels: tuple[str | None, ...]
    label_column: str
    value_columns: tuple[str, ...]
    keeps_nulls: bool
    child: Input


@node
class Distributed(Query):
    """`repartition`, `coalesce` and DISTRIBUTE BY. Keys that are sort orders partition by range."""

    count: int | None
    keys: tuple[Expr, ...]
    shuffles: bool
    child: Input


@node
class Sampled(Query):
    """The rows whose random number lies from `low` up to `high`."""

    low: float
    high: float
    seed: int | None
    child: Input
