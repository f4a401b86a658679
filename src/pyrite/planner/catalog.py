"""The names that a SparkSession knows: views, tables and users' functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pyrite.model.errors import AnalysisException, suggestion
from pyrite.planner.functions.registry import Function
from pyrite.planner.plans import Plan
from pyrite.planner.syntax import Call

if TYPE_CHECKING:
    from pyrite.planner.analyzer import Analyzer

GLOBAL_DATABASE = "global_temp"

TableFunction = Callable[["Analyzer", Call], Plan]


class Catalog:
    def __init__(self, global_views: dict[str, Plan]) -> None:
        self.views: dict[str, Plan] = {}
        self.global_views = global_views
        """Shared by the SparkSessions of one context."""
        self.functions: dict[str, Function] = {}
        self.table_functions: dict[str, TableFunction] = {}

    def find(self, path: Sequence[str], analyzer: Analyzer) -> tuple[Plan, tuple[str, ...]] | None:
        """A view or table, and the qualifier that its columns get."""
        views = self._views_at(path)
        plan = None if views is None else views.get(path[-1].lower())
        return None if plan is None else (plan, tuple(path))

    def create_view(self, name: str, plan: Plan, is_global: bool, replaces: bool) -> None:
        views = self.global_views if is_global else self.views
        if name.lower() in views and not replaces:
            message = f"The temporary view `{name}` already exists."
            raise AnalysisException(message, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
        views[name.lower()] = plan

    def drop_view(self, path: Sequence[str]) -> Plan | None:
        """Returns the view, if there was one."""
        views = self._views_at(path)
        return None if views is None else views.pop(path[-1].lower(), None)

    def _views_at(self, path: Sequence[str]) -> dict[str, Plan] | None:
        if len(path) == 1:
            return self.views
        return self.global_views if len(path) == 2 and path[0].lower() == GLOBAL_DATABASE else None

    def not_found(self, path: Sequence[str]) -> AnalysisException:
        name = ".".join(path)
        message = f"There is no table or view `{name}`.{suggestion(name, list(self.views))}"
        return AnalysisException(message, "TABLE_OR_VIEW_NOT_FOUND")
