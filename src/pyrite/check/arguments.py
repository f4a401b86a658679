"""Checks the arguments that are SQL, settings, formats or a master, with the code that would take them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from pyrite.check import sql
from pyrite.check.findings import Report
from pyrite.check.names import Known
from pyrite.check.sql import HOLE, Text
from pyrite.engine import config
from pyrite.model.errors import PySparkException

_READERS_AND_WRITERS = r"Data(Frame|Stream)(Reader|Writer(V2)?)"


def check_call(called: Known, args: Sequence[Text | None], named: Mapping[str, Text | None], report: Report) -> None:
    """An argument is None unless it is known to be text."""

    def argument(position: int, name: str) -> Text | None:
        return args[position] if position < len(args) else named.get(name)

    def is_called(pattern: str) -> bool:
        return re.search(rf"(?:^|\.)(?:{pattern})$", called.label) is not None

    def check(text: Text | None, rule: Callable[[Text, Report], None]) -> None:
        if text is not None:
            rule(text, report)

    if is_called(r"SparkSession\.sql|SQLContext\.sql") and (statement := argument(0, "sqlQuery")):
        has_fields = named.keys() - {"sqlQuery", "args"}
        sql.check_text(statement.with_fields_open() if has_fields else statement, report)
    elif is_called(r"functions\.expr|DataFrame\.(selectExpr|filter|where)"):
        for text in args:
            check(text, sql.check_expression)
    elif is_called(r"functions\.(call_function|call_udf)") and (name := argument(0, "funcName")):
        sql.check_function(name.text.lower(), name.place, report)
    elif is_called(r"UDT?FRegistration\.register|SQLContext\.registerFunction") and (name := argument(0, "name")):
        report.defined.add(("function", name.text.lower()))
    elif is_called(r"Builder\.config|SparkConf\.set(All|IfMissing)?|RuntimeConfig\.set|SQLContext\.setConf"):
        if key := argument(0, "key"):
            value = argument(1, "value")
            sql.check_setting(key.text, value.text if value else HOLE, key.place, report)
            check(value if key.text == "spark.master" else None, _check_master)
    elif is_called(r"Builder\.master|SparkConf\.setMaster|SparkContext"):
        check(argument(0, "master"), _check_master)
    elif is_called(rf"{_READERS_AND_WRITERS}\.(format|using)"):
        check(argument(0, "source"), _check_format)
    elif is_called(rf"{_READERS_AND_WRITERS}\.(load|save|saveAsTable|start)"):
        check(argument(1, "format"), _check_format)


def _check_master(master: Text, report: Report) -> None:
    if HOLE not in master.text and not config.is_cluster(master.text):
        try:
            config.parse_master(master.text)
        except PySparkException as error:
            report.add(master.place, error._message)


def _check_format(source: Text, report: Report) -> None:
    sql.check_source(source.text, source.place, report)
