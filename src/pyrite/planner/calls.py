"""Resolved expressions that refer to the function registry or to plans."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from pyrite.model.expressions import Binding, Expr, Literal, SortOrder, unaliased
from pyrite.model.semantics import Semantics
from pyrite.model.tree import node
from pyrite.model.types import ArrayType, DataType
from pyrite.native.casts import Mode
from pyrite.native.literals import literal
from pyrite.planner.syntax import Frame

if TYPE_CHECKING:
    from pyrite.planner.functions.registry import Function
    from pyrite.planner.plans import Plan


@node
class Cast(Expr):
    child: Expr
    type: DataType
    nullable: bool
    mode: Mode
    zone: str
    implicit: bool
    """An implicit cast does not show in a generated column name."""

    def details(self) -> Hashable:
        return self.type, self.mode, self.zone


class Formula:
    """A function's definition in terms of others. `variables` stand for its arguments."""

    def __init__(self, body: Expr, variables: tuple[int, ...]) -> None:
        self.body = body
        self.variables = variables


@node
class Apply(Expr):
    """A call of a registered function, with its arguments cast to the types that it takes."""

    function: Function
    name: str
    """The name that it was called by."""
    args: tuple[Expr, ...]
    type: DataType
    nullable: bool
    semantics: Semantics
    formula: Formula | None = None
    distinct: bool = False
    filter: Expr | None = None
    ignore_nulls: bool | None = None
    """False for RESPECT NULLS."""
    within_group: tuple[SortOrder, ...] = ()
    windowed: bool = False
    """Whether it has OVER. An aggregate is then finished once for each row."""

    @property
    def types(self) -> list[DataType]:
        return [arg.type for arg in self.args]

    @property
    def ansi(self) -> bool:
        return self.semantics.ansi

    @property
    def zone(self) -> str:
        return self.semantics.zone

    def literal(self, position: int) -> Literal | None:
        """An argument as a literal, if it is one. That of a `constant` parameter always is."""
        return as_literal(self.args[position])

    @property
    def is_try(self) -> bool:
        """Whether it is called by a name that asks for NULL in place of errors."""
        return self.name.startswith("try_")

    def known(self, position: int) -> Any:
        """The value of an argument that is a literal; None if it is NULL or no literal."""
        literal = self.literal(position)
        return None if literal is None else literal.value

    def value(self, position: int) -> Any:
        """The value, in its internal form, of the argument of a `constant` parameter."""
        found = self.literal(position)
        assert found is not None
        return found.value

    @property
    def varies(self) -> bool:  # type: ignore[override]
        return not self.function.deterministic

    @property
    def reads_rows(self) -> bool:  # type: ignore[override]
        return self.function.reads_rows

    def details(self) -> Hashable:
        unique = id(self) if self.varies else None
        return self.function, self.type, self.distinct, self.ignore_nulls, self.filter is None, unique


@node
class Folded(Expr):
    """A constant whose value is known. It keeps what the user wrote, for the column's name."""

    literal: Literal
    written: Formula

    @classmethod
    def of(cls, value: Any, expr: Expr) -> Folded:
        return cls(Literal(value, expr.type), Formula(expr, ()))

    @property
    def type(self) -> DataType:  # type: ignore[override]
        return self.literal.type

    @property
    def nullable(self) -> bool:  # type: ignore[override]
        return self.written.body.nullable

    @property
    def key(self) -> Hashable:
        return self.literal.key


def as_literal(expr: Expr) -> Literal | None:
    expr = unaliased(expr)
    if isinstance(expr, Folded):
        return expr.literal
    return expr if isinstance(expr, Literal) else None


def listed(exprs: Sequence[Expr], kind: DataType) -> str:
    """The SQL of a list of literals of one type."""
    return literal([found.value for expr in exprs if (found := as_literal(expr))], ArrayType(kind))


@node
class FrameBound(Literal):
    """An offset in a window's frame, and the text that a column's name has for it."""

    text: str


@node
class VariableValue(Literal):
    """A session variable's value, and the text that a column's name has for it."""

    text: str


@node
class WindowCall(Expr):
    call: Apply
    partition: tuple[Expr, ...]
    order: tuple[SortOrder, ...]
    frame: Frame
    """Its offsets are literals."""

    reads_rows = True

    @property
    def type(self) -> DataType:  # type: ignore[override]
        return self.call.type

    @property
    def nullable(self) -> bool:  # type: ignore[override]
        return self.call.nullable

    def details(self) -> Hashable:
        return len(self.partition), self.frame.by_rows, *[bound and bound.key for bound in self.frame[1:]]


@node
class Subquery(Expr):
    kind: str
    """One of "scalar", "exists" and "in"."""
    plan: Plan
    values: tuple[Expr, ...]
    bindings: tuple[Binding, ...]
    type: DataType
    nullable: bool

    reads_rows = True

    def details(self) -> Hashable:
        return self.kind, id(self.plan)
