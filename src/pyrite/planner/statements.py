"""Statements that are not queries. `pyrite.sql.commands` runs them."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyrite.model.expressions import Expr
from pyrite.model.tree import Node, node
from pyrite.model.types import DataType
from pyrite.planner.queries import Query


class Statement(Node):
    pass


@node
class CreateView(Statement):
    """A temporary view."""

    path: tuple[str, ...]
    columns: tuple[str, ...]
    query: Query
    is_global: bool
    replaces: bool


@node
class Command(Statement):
    """A statement about databases and tables: a call of the action of this name in `pyrite.sql.catalog`."""

    action: str
    arguments: dict[str, Any]


@node
class SessionCommand(Statement):
    """A statement about variables or SQL functions: a call of the function of this name in `pyrite.sql.routines`."""

    action: str
    arguments: dict[str, Any]


@node
class LibraryCommand(Statement):
    """A statement that a library runs. The library is imported when it is first met."""

    function: str
    """As "module:name". It takes the SparkSession, the analyzer and the `arguments`."""
    arguments: dict[str, Any]


class FunctionParameter(NamedTuple):
    name: str
    type: DataType
    default: Expr | None


@node
class Explain(Statement):
    query: Query
    mode: str


@node
class SetSetting(Statement):
    """With no value it shows the setting; with no key, all of them."""

    key: str | None
    value: str | None


@node
class ResetSetting(Statement):
    key: str | None


@node
class CacheTable(Statement):
    path: tuple[str, ...]
    query: Query | None
    is_lazy: bool


@node
class UncacheTable(Statement):
    path: tuple[str, ...] | None
    """None for all."""
    if_exists: bool
