"""Assertions, and facts about types and about the session."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr, Literal
from pyrite.model.semantics import Semantics
from pyrite.model.version import SPARK_VERSION
from pyrite.native.sql import fail, quote
from pyrite.planner import catalog
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.functions import ANY, Apply, define, scalar, wrong_count
from pyrite.sql.arguments import wrong_type
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.strings.lowering import coerced

__all__ = [
    "assert_true",
    "current_catalog",
    "current_database",
    "current_path",
    "current_schema",
    "current_user",
    "raise_error",
    "session_user",
    "typeof",
    "user",
    "version",
]

_CATALOG = "spark_catalog"


def _message(errMsg: Column | str) -> Column:
    if not isinstance(errMsg, Column | str):
        raise wrong_type("errMsg", "a Column or a string", errMsg)
    return literal(errMsg)


@scalar(
    takes=[t.STRING],
    returns=t.VOID,
    duckdb=lambda _, message: fail("USER_RAISED_EXCEPTION", f"coalesce({message}, 'null')"),
    nullable=True,
    shown="raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))",
)
def raise_error(errMsg: Column | str) -> Column:
    """Fail the query with this message."""
    return call("raise_error", _message(errMsg))


def _condition_and_message(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) not in (1, 2):
        raise wrong_count("assert_true", "a condition and perhaps a message")
    message = args[1] if args[1:] else Literal(f"'{shown(args[0], semantics.zone)}' is not true!", t.STRING)
    return [coerced("assert_true", args[0], t.BOOLEAN, semantics), message]


@scalar(takes=_condition_and_message, formula="if(_0, NULL, raise_error(_1))")
def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """NULL where the condition is true; elsewhere the query fails."""
    return call("assert_true", col, *map(_message, given(errMsg)))


@scalar(takes=[ANY], returns=t.STRING, duckdb=lambda call, _: quote(call.types[0].simpleString()), nullable=False)
def typeof(col: ColumnOrName) -> Column:
    """The name of the value's type."""
    return call("typeof", col)


def _define_fact(name: str, fact: Callable[[Apply], str], **details: Any) -> None:
    define(name, returns=t.STRING, duckdb=lambda call: quote(fact(call)), **details)


def _user(_: Apply) -> str:
    import getpass

    return os.environ.get("SPARK_USER") or getpass.getuser()


def _database(call: Apply) -> str:
    return catalog.current_database(call.semantics)


_define_fact("version", lambda _: f"{SPARK_VERSION} pyrite")
_define_fact("current_user", _user, aliases=["user", "session_user"])
_define_fact("current_catalog", lambda _: _CATALOG)
_define_fact("current_schema", _database, aliases=["current_database"], shown="current_schema()")
_define_fact("current_path", lambda call: f"system.builtin,system.session,{_CATALOG}.{_database(call)}")


def version() -> Column:
    """The Spark version that Pyrite matches, followed by `pyrite` where Spark has its revision."""
    return call("version")


def current_user() -> Column:
    """The name of the user who runs the program."""
    return call("current_user")


def user() -> Column:
    """The same as `current_user`."""
    return call("user")


def session_user() -> Column:
    """The same as `current_user`."""
    return call("session_user")


def current_catalog() -> Column:
    """The name of the current catalog."""
    return call("current_catalog")


def current_schema() -> Column:
    """The name of the current database."""
    return call("current_schema")


def current_database() -> Column:
    """The same as `current_schema`."""
    return call("current_database")


def current_path() -> Column:
    """The schemas in which unqualified names are looked up, separated by commas."""
    return call("current_path")
