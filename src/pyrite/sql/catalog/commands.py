"""Runs the parser's commands. Importing a module registers its actions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.planner.statements import Command
from pyrite.sql.catalog import altering, databases, describing, inserting, partitions, showing, tables, views  # noqa: F401
from pyrite.sql.catalog.context import ACTIONS, Context

if TYPE_CHECKING:
    from pyrite.planner.analyzer import Analyzer
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession


def run_command(command: Command, session: SparkSession, analyzer: Analyzer) -> DataFrame | None:
    return ACTIONS[command.action](Context(session, analyzer), **command.arguments)
