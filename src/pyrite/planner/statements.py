"""Statements that are not queries. `pyrite.sql.commands` runs them."""

from __future__ import annotations

from pyrite.model.tree import Node, node
from pyrite.planner.queries import Query


class Statement(Node):
    pass


@node
class CreateView(Statement):
    path: tuple[str, ...]
    columns: tuple[str, ...]
    query: Query
    text: str
    """The query as it was written."""
    scope: str
    """One of "temporary", "global" and "permanent"."""
    replaces: bool
    if_missing: bool


@node
class DropView(Statement):
    path: tuple[str, ...]
    if_exists: bool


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
