"""Adding optimizer rules and native functions to a SparkSession. docs/sql.md has examples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model.types import DataType
from pyrite.planner import plans
from pyrite.planner.explain import note
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.rules import Rule
from pyrite.sql.arguments import data_type
from pyrite.sql.session import SparkSession

__all__ = ["add_function", "add_rule", "add_shared_rule", "note", "plans"]


def add_rule(spark: SparkSession, rule: Rule) -> None:
    """Apply `rule` to each node of every query's plan, from the leaves up, until nothing changes.

    It takes a node of `plans` and returns one with the same output columns: the very same object if it does not
    apply. Users' rules run before Pyrite's own.
    """
    spark._rules.append(rule)


def add_shared_rule(rule: Callable[[SparkSession, plans.Plan], plans.Plan]) -> None:
    """Like `add_rule`, for a library: the rule applies in every SparkSession, and is given that too."""
    SparkSession._shared_rules.append(rule)


def add_function(
    spark: SparkSession,
    name: str,
    takes: Sequence[DataType | str],
    returns: DataType | str,
    *,
    sql: str | None = None,
    duckdb: str | None = None,
) -> None:
    """Define a function that runs inside the query, with no Python. Give one of:

    `sql`: a Spark SQL expression over the arguments `_0`, `_1`, …
    `duckdb`: a DuckDB expression over `{0}`, `{1}`, … It is code, and is run as it is written.
    """
    if (sql is None) == (duckdb is None):
        raise ValueError("Give exactly one of `sql` and `duckdb`.")
    details: dict[str, Any] = {"formula": sql} if sql else {"duckdb": duckdb, "nullable": True}
    parameters = [data_type(kind, "takes") for kind in takes]
    function = Function(name.lower(), Kind.SCALAR, parameters, data_type(returns, "returns"), **details)
    spark._catalog.functions[function.name] = function
