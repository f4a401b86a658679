"""The function registry. One entry serves SQL, the Python API and the manual."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.types import DataType
from pyrite.planner.calls import Apply
from pyrite.planner.functions.parameters import Takes
from pyrite.planner.syntax import Frame

F = TypeVar("F", bound=Callable[..., Any])

Lowering = str | Callable[..., str]
"""DuckDB SQL: a template with `{0}`, `{1}`, … or `{args}`; or a function of the call and its arguments' SQL.

Use an argument as often as you like: it is computed once. Never put a user's text in a template. A lambda
argument arrives as a Python function from its parameters' SQL to its body's. After the parameters, pass it a value
that differs for each call within the row, such as the element's index: random functions draw by that.
"""


class Kind(Enum):
    SCALAR = "scalar"
    AGGREGATE = "aggregate"
    WINDOW = "window"
    GENERATOR = "generator"
    """It `returns` a struct of its columns. It lowers to a list: of values for one column, else of structs."""
    PYTHON = "python"
    """A user's function. A rule moves it out of the SQL, into the workers."""


IN_ORDER = "/*in order*/"


class Part(NamedTuple):
    """One DuckDB aggregate: a plain column of an aggregate function's partial state."""

    function: str
    """If empty, `arguments` is a whole expression of aggregates, as `merge` is."""
    arguments: Lowering = "{args}"
    """DISTINCT applies to these, so different inputs must give different arguments."""
    merge: str | None = None
    """The aggregate that merges partial states, as a template over their columns. None if they can't be merged.

    It takes the states of a part that is `in_input_order` in that order too: `IN_ORDER` marks where the keys go.
    """
    where: Lowering | None = None
    """Only the rows for which this holds are aggregated."""
    in_input_order: bool = False
    order_by: Lowering | None = None
    ignore_nulls: bool = False
    """Adds IGNORE NULLS, for DuckDB's window functions."""
    distinct: bool | None = None
    """Whether it has DISTINCT, where that does not follow the call."""
    for_merging: bool = False
    """Only `merge` templates read it. Such parts come last, and are left out where nothing is merged."""
    holds_values: bool = False
    """For a whole expression: whether DuckDB keeps all of a group's values to compute it."""


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    name: str
    kind: Kind
    takes: Sequence[Takes] | Callable[[Sequence[Expr], Semantics], Sequence[Expr]] = ()
    """Its parameters; or a function that checks the arguments and returns them with casts."""
    returns: DataType | Callable[[Apply], DataType] | None = None
    """A function here may also raise, for arguments that make no sense. Not needed with a `formula`."""
    duckdb: Lowering | None = None
    """The result is cast to the declared type. For aggregates, the template is over the `parts`."""
    exact: bool = False
    """Set where `duckdb` is in parentheses and has the declared type, to leave out that cast."""
    formula: str | Callable[[Apply], str] | None = None
    """In place of `duckdb`: a Spark SQL expression in which `_0`, `_1`, … are the arguments."""
    parts: Sequence[Part] | Callable[[Apply], Sequence[Part]] = ()
    nullable: bool | Callable[[Apply], bool] | None = None
    """By default: if an argument is nullable; with a formula, if that is; for aggregates, always."""
    shown: str | Callable[..., str] | None = None
    """The generated column name, where it is not `name(arguments)`. Written like a lowering."""
    when: Callable[..., bool] | None = None
    """For an overload: given the arguments' types, whether it applies. Else the entry with no `when` does."""
    deterministic: bool = True
    positional: bool = False
    """Its lowering gets two more arguments: the row's partition, and its position there.

    Inside a lambda the partition is the literal 0, and the position a hash that differs for each element.
    """
    expands: bool = False
    """It lowers to a list of values, and the row is repeated for each. Unlike a generator it may stand anywhere."""
    per_query: bool = False
    """Its value is that of the moment when the query runs, which `rules.moment.moment_of(call)` gives."""
    frame: Callable[[Apply], Frame] | None = None
    """The frame that a window function always has."""
    outer: bool = False
    """For a generator: whether it gives a row of NULLs in place of no rows."""
    modifiers: tuple[str, ...] = ()
    """Which of "ignore_nulls" and "within_group" a call may have. With "whole_partition", a call that has
    WITHIN GROUP or takes none can't be given an ordered or framed window."""
    payload: Any = None
    """For a user's function or a model, whatever runs it."""
    inline: Callable[..., Expr] | None = None
    """For a function that is written in SQL: from the analyzer and the arguments, what the call stands for."""
    rewritten: Callable[[Apply], Apply] | None = None
    """For a scalar function: the call that is lowered in its place, which may be a faster one with the same result."""
    ungrouped: Callable[[Apply], Apply] | None = None
    """For an aggregate: a faster call for where all rows are one group, so that a kernel may sum up each batch."""

    @property
    def reads_rows(self) -> bool:
        return self.kind is not Kind.SCALAR or self.positional or self.expands or self.per_query


FUNCTIONS: dict[str, list[Function]] = {}
"""By name, overloads first. Operators are under their symbols; internal functions start with `$`."""


def define(name: str, kind: Kind = Kind.SCALAR, *, aliases: Sequence[str] = (), **details: Any) -> Function:
    """Register a function that has no Python form. `details` are the fields of `Function`."""
    function = Function(name, kind, **details)
    for key in (name, *aliases):
        entries = FUNCTIONS.setdefault(key, [])
        assert function.when or all(entry.when for entry in entries), f"{key} is defined twice"
        entries.insert(0 if function.when else len(entries), function)
    return function


def _decorator(kind: Kind) -> Callable[..., Callable[[F], F]]:
    def with_details(name: str | None = None, **details: Any) -> Callable[[F], F]:
        """Register the SQL function of the decorated function's name, or of `name`. Returns it unchanged."""

        def register(python_form: F) -> F:
            define(name or python_form.__name__.lower(), kind, **details)
            return python_form

        return register

    return with_details


scalar = _decorator(Kind.SCALAR)
aggregate = _decorator(Kind.AGGREGATE)
window = _decorator(Kind.WINDOW)
generator = _decorator(Kind.GENERATOR)


def same_as(position: int) -> Callable[[Apply], DataType]:
    """For `returns`: the type of an argument."""
    return lambda call: call.args[position].type


def fill(template: Lowering, call: Apply, *args: Any) -> str:
    """Apply a lowering, or a `shown`, to the text of the arguments."""
    if isinstance(template, str):
        return template.format(*args, args=", ".join(args))
    return template(call, *args)
