"""`spark.sql`: binds parameters, and runs the statements that are not queries."""

from __future__ import annotations

import os
import re
import string
from collections.abc import Mapping, Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, ParseException, PySparkValueError, not_implemented
from pyrite.model.expressions import Expr, Literal
from pyrite.model.settings import Setting, boolean
from pyrite.model.tree import deep_stack, new_id
from pyrite.planner import constants, reporting
from pyrite.planner import queries as q
from pyrite.planner import statements as st
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.analyzer.views import ViewDefinition
from pyrite.planner.parser import parse_statement
from pyrite.sql.arguments import value_expr, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.dataframe import DataFrame
from pyrite.sql.dataframe.display import explanation

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

SUBSTITUTE = Setting("spark.sql.variable.substitute", "true", boolean)


def run_sql(session: SparkSession, text: str, args: Any, placeholders: Mapping[str, Any]) -> DataFrame:
    if args is not None and not isinstance(args, Mapping | list | tuple):
        raise wrong_type("args", "a dict or a list", args, "INVALID_TYPE")
    given = args.items() if isinstance(args, Mapping) else enumerate(args or ())
    parameters: dict[str | int, Expr] = {key: value_expr(value) for key, value in given}
    formatter = _Placeholders(parameters)
    filled = _with_variables(session, formatter.format(text, **placeholders) if placeholders else text)
    analyzer = session._analyzer(parameters)
    for name, frame in formatter.frames.items():
        analyzer = analyzer.defining(name, frame._plan)
    statement = parse(filled, analyzer)
    # Observers get the text as it was written, since a variable of the environment may be a secret.
    if not isinstance(statement, q.Query):
        with reporting.Reported(session._database.engine, text=text):
            return run(statement, session, analyzer)
    result = run(statement, session, analyzer)
    reporting.from_text(result._plan, text)
    return result


def parse(text: str, analyzer: Analyzer) -> q.Query | st.Statement:
    def evaluate(written: Expr) -> Expr:
        value = analyzer.resolver().resolve(written)
        return Literal(constants.evaluate(value), value.type) if value.is_constant else value

    return parse_statement(text, evaluate)


def run(statement: q.Query | st.Statement, session: SparkSession, analyzer: Analyzer) -> DataFrame:
    if isinstance(statement, q.Query):
        return session._frame(analyzer.analyze(statement))
    result = execute(statement, session, analyzer)
    return session.createDataFrame([], t.StructType()) if result is None else result


def _with_variables(session: SparkSession, text: str) -> str:
    """`${name}` in a statement is the text of a setting, `${env:name}` that of a variable; else nothing."""

    def value(match: re.Match[str]) -> str:
        prefix, name = match.groups()
        found = os.environ.get(name) if prefix == "env" else session.conf._redacted().get(name)
        return found or session.conf._default(name) or ""

    if "${" not in text or not SUBSTITUTE.get(session._semantics.settings):
        return text
    return re.sub(r"\$\{(?:(\w+):)?(\S+?)\}", value, text)


class _Placeholders(string.Formatter):
    """Fills `{name}`. A value becomes a parameter and a DataFrame a table's name, so nothing is pasted."""

    def __init__(self, parameters: dict[str | int, Expr]) -> None:
        self._parameters = parameters
        self.frames: dict[str, DataFrame] = {}

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, DataFrame):
            name = next((name for name, frame in self.frames.items() if frame is value), f"_frame{new_id()}")
            self.frames[name] = value
            return name
        if isinstance(value, Column):
            if isinstance(value._expr, s.FrameColumn):
                return t.quote_name(value._expr.column.name)
            if isinstance(value._expr, s.Name):
                return ".".join(map(t.quote_name, value._expr.path))
            raise PySparkValueError("A placeholder takes only a plain column.", "VALUE_NOT_PLAIN_COLUMN_REFERENCE")
        if isinstance(value, list | tuple):
            return f"({', '.join(self.format_field(item, '') for item in value)})"
        if isinstance(value, int) and not isinstance(value, bool):
            return format(value, format_spec)
        name = f"_value{new_id()}"
        self._parameters[name] = value_expr(value)
        return f" :{name}"


@singledispatch
def execute(statement: st.Statement, session: SparkSession, analyzer: Analyzer) -> DataFrame | None:
    """Run a statement. Register a function for each class of statement."""
    raise not_implemented(f"the statement {type(statement).__name__}")


@execute.register(st.CreateView)
def _create_view(view: st.CreateView, session: SparkSession, analyzer: Analyzer) -> None:
    if len(view.path) > 1:
        raise ParseException("A temporary view's name has one part.", "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS")
    definition = ViewDefinition(analyzer, q.Aliased(view.query, view.path[0], view.columns))
    names = [analyzer.semantics.fold(column.name) for column in definition.plan.output]
    if len(set(names)) < len(names):
        raise AnalysisException("A view can't have two columns of one name.", "COLUMN_ALREADY_EXISTS")
    session._catalog.define_view(view.path[0], definition, view.is_global, view.replaces)


@execute.register(st.Command)
def _command(command: st.Command, session: SparkSession, analyzer: Analyzer) -> DataFrame | None:
    from pyrite.sql.catalog.commands import run_command

    return run_command(command, session, analyzer)


@execute.register(st.SessionCommand)
def _session_command(command: st.SessionCommand, session: SparkSession, analyzer: Analyzer) -> DataFrame | None:
    from pyrite.sql import routines

    with deep_stack():
        return getattr(routines, command.action)(session, analyzer, **command.arguments)


@execute.register(st.LibraryCommand)
def _library_command(command: st.LibraryCommand, session: SparkSession, analyzer: Analyzer) -> DataFrame | None:
    from pkgutil import resolve_name

    with deep_stack():
        return resolve_name(command.function)(session, analyzer, **command.arguments)


@execute.register(st.Explain)
def _explain(explain: st.Explain, session: SparkSession, analyzer: Analyzer) -> DataFrame:
    text = explanation(session, explain.query, analyzer.analyze(explain.query), explain.mode)
    return session.createDataFrame([(text,)], "plan string")


@execute.register(st.SetSetting)
def _set(setting: st.SetSetting, session: SparkSession, analyzer: Analyzer) -> DataFrame:
    rows: Sequence[tuple[str, str]]
    if setting.key is None:
        rows = sorted(session.conf._redacted().items())
    else:
        if setting.value is not None:
            if analyzer.semantics.fold(setting.key) in session._catalog.variables:
                message = f"`{setting.key}` is a variable. Use SET VAR."
                raise AnalysisException(message, "UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET")
            session.conf.set(setting.key, setting.value)
        default = session.conf._default(setting.key) or "<undefined>"
        rows = [(setting.key, session.conf._redacted().get(setting.key, default))]
    return session.createDataFrame(rows, "key string not null, value string not null")


@execute.register(st.ResetSetting)
def _reset(reset: st.ResetSetting, session: SparkSession, analyzer: Analyzer) -> None:
    initial = dict(session.sparkContext._conf.getAll())
    for key in [reset.key] if reset.key else session.conf.getAll:
        session.conf.unset(key)
        if key in initial:
            session.conf.set(key, initial[key])


@execute.register(st.CacheTable)
def _cache(cache: st.CacheTable, session: SparkSession, analyzer: Analyzer) -> None:
    if cache.query is not None:
        session._catalog.create_view(cache.path[-1], analyzer.analyze(cache.query), False, False)
    frame = session._frame(q.Table(cache.path)).cache()
    if not cache.is_lazy:
        frame.count()


@execute.register(st.UncacheTable)
def _uncache(uncache: st.UncacheTable, session: SparkSession, analyzer: Analyzer) -> None:
    if uncache.path is None:
        session._cache.clear()
    elif not uncache.if_exists or session._catalog.find(uncache.path, analyzer):
        session._frame(q.Table(uncache.path)).unpersist()
