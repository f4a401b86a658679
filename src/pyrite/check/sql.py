"""Checks SQL with the real parser, against the registry of functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from pyrite.check.findings import Place, Report
from pyrite.model.errors import PySparkException, PySparkNotImplementedError, suggestion
from pyrite.model.expressions import Expr, Literal
from pyrite.model.tree import Node, deep_stack
from pyrite.model.types import STRING
from pyrite.planner import statements as st
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import calls
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.planner.parser.identifiers import replace_values
from pyrite.planner.parser.lexer import Token, statement_spans
from pyrite.planner.parser.statements import StatementParser
from pyrite.sql.conf import RuntimeConfig
from pyrite.sql.streaming import sinks, sources
from pyrite.storage import formats
from pyrite.storage.stores import providers

HOLE = "_unknown_"
"""Stands for a part of some text that is filled in when the program runs."""

_TEMPLATE = r"(?s)\$\{[^}]{0,200}\}|\{\{.{0,500}?\}\}|\{%.{0,500}?%\}"
_JAR_SETTINGS = r"spark\.jars(\.packages)?|spark\.(driver|executor)\.extraClassPath"
_CLASS_SETTINGS = ("spark.sql.extensions", "spark.plugins", "spark.extraListeners")


class Text(NamedTuple):
    """A string of the program's."""

    text: str
    place: Place
    more_lines: int
    """How many lines of the file it takes after its first."""

    def place_of(self, position: int) -> Place:
        return self.place.below(min(self.text.count("\n", 0, position), self.more_lines))

    def with_fields_open(self) -> Text:
        """As `str.format` leaves it, with values that are not known."""
        fields = re.sub(r"\{\{|\}\}|\{[^{}]*\}", lambda found: {"{{": "{", "}}": "}"}.get(found[0], HOLE), self.text)
        return self._replace(text=fields)


def check_script(text: str, start: Place, report: Report) -> None:
    check_text(Text(text, start, text.count("\n")), report)


def check_text(script: Text, report: Report) -> None:
    text = re.sub(_TEMPLATE, lambda found: HOLE + "\n" * found[0].count("\n"), script.text)
    try:
        spans = statement_spans(text)
    except PySparkException:
        spans = [(0, len(text))]
    place, lines_left, counted, is_block = script.place, script.more_lines, 0, False
    for start, end in spans:
        lines = min(text.count("\n", counted, start), lines_left)
        place, lines_left, counted = place.below(lines), lines_left - lines, start
        # The statements in a block are no statements on their own.
        _check(Text(text[start:end], place, lines_left), StatementParser.statement, report, is_whole=not is_block)
        is_block = is_block or re.match(r"(?i)BEGIN\b", text[start:end]) is not None


def check_expression(text: Text, report: Report) -> None:
    _check(text, StatementParser.named_expression, report, is_whole=True)


def _check(text: Text, rule: Callable[[StatementParser], Any], report: Report, is_whole: bool) -> None:
    parser, tokens = None, []
    try:
        parser = StatementParser(text.text)
        tokens = list(parser.tokens)
        _check_tokens(text, tokens, report)
        with deep_stack():
            replace_values(parser, _any_value)
            tree = rule(parser)
        parser.expect_end()
    except PySparkException as error:
        place = text.place_of(parser.token.start if parser else 0)
        if isinstance(error, PySparkNotImplementedError) and HOLE not in error._message.lower():
            report.add(place, error._message)
        elif is_whole and HOLE not in text.text:
            reason = re.sub(r" \(line \d+, column \d+\)", "", error._message)
            report.add(place, f"Pyrite can't parse this SQL. {reason}", "Use the syntax of Apache Spark 4.")
        names = {name.text.lower() for name, after in pairwise(tokens) if after.key == "("}
        names = set(filter(calls.is_left_out, names)) - {"measures"}
    else:
        names = {node.function for node in _nodes(tree) if isinstance(node, s.Call) and isinstance(node.function, str)}
        if any(token.key == "MATCH_RECOGNIZE" for token in tokens):  # It has functions of its own.
            names = set(filter(calls.is_left_out, names))
        if isinstance(tree, st.SetSetting) and tree.key and tree.value is not None:
            check_setting(tree.key, tree.value, text.place, report)
    for name in names - FUNCTIONS.keys():
        word = name.rpartition(".")[2]
        uses = [(token.start, after.key == "(") for token, after in pairwise(tokens) if token.text.lower() == word]
        for start in [start for start, is_call in uses if is_call] or [start for start, _ in uses[:1]] or [0]:
            check_function(name, text.place_of(start), report)


def _any_value(expr: Expr) -> Expr:
    """The parser needs the value of an interval's amount, and that of an IDENTIFIER clause."""
    return Literal("1" if isinstance(expr, s.CastTo) else HOLE, STRING)


def _nodes(root: Any) -> Iterator[Node]:
    unvisited = [root]
    while unvisited:
        if isinstance(value := unvisited.pop(), Node):
            yield value
            unvisited += [getattr(value, name) for name in value._fields]
        elif isinstance(value, tuple | list | dict):
            unvisited += value.values() if isinstance(value, dict) else value


def _check_tokens(text: Text, tokens: list[Token], report: Report) -> None:
    """What a CREATE statement defines, and its format."""
    if tokens[0].key not in ("CREATE", "REPLACE"):
        return
    for token, after in pairwise(tokens):
        if token.key == "FUNCTION":
            report.defined.add(("function", after.text.lower()))
        elif token.key == "USING" and (source := re.match(r"`?([\w.-]+)", text.text[after.start :])):
            check_source(source[1], text.place_of(after.start), report)
        if token.key in ("FUNCTION", "USING", "SELECT"):
            return


def check_function(written: str, place: Place, report: Report) -> None:
    name = re.sub(r"^(system\.)?(builtin|session)\.", "", written)
    if name in FUNCTIONS or name == "range" or HOLE in name:
        return
    if calls.is_left_out(name):
        report.add(place, f"Pyrite does not implement the function {name}.", unless=("function", name))
    else:
        similar = suggestion(name, [known for known in FUNCTIONS if known[0].isalpha()])
        advice = f"{similar} If it is your own, check the file that registers it too.".strip()
        report.add(place, f"Pyrite has no SQL function {name}.", advice, unless=("function", name))


def check_source(source: str, place: Place, report: Report) -> None:
    name = providers.provider_name(source)
    is_there = providers.is_store(source, {}) or name in (*formats.NAMES, *sources._SOURCES, *sinks._SINKS)
    if not is_there and HOLE not in source:
        report.add(place, f"Pyrite does not implement the data source {source}.", unless=("source", source.lower()))


def check_setting(key: str, value: str, place: Place, report: Report) -> None:
    if re.fullmatch(_JAR_SETTINGS, key):
        report.add(place, f"Pyrite loads no jars, so {key} has no effect.")
    elif key in _CLASS_SETTINGS:
        # What the extensions of Delta and Iceberg add to Spark is built in.
        if any(not providers.is_store(name.strip(), {}) for name in value.split(",") if HOLE not in name):
            advice = "Remove it. Rules go through pyrite.sql.extensions, and the web UI has the metrics."
            report.add(place, f"Pyrite loads no classes, so {key} has no effect.", advice)
    elif HOLE not in value:
        try:
            RuntimeConfig({key: value})
        except PySparkException as error:
            report.add(place, error._message, "Remove the setting, or give it a value that the message names.")
