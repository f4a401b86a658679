"""DESCRIBE."""

from __future__ import annotations

import inspect
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.planner import queries as q
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.sql import functions
from pyrite.sql.catalog.context import Context, Path, action
from pyrite.sql.conf import redacted
from pyrite.sql.readwriter.saving import column_positions
from pyrite.storage.catalog.entries import CATALOG, DEFAULT_KEY, TableEntry

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

_COLUMNS = "col_name string not null, data_type string not null, comment string"
_FACTS = "info_name string not null, info_value string not null"
_HEADING = ("# col_name", "data_type", "comment")

_Row = tuple[str, str, str | None]


def _column_rows(fields: Iterable[t.StructField]) -> list[_Row]:
    return [(field.name, field.dataType.simpleString(), field.metadata.get("comment")) for field in fields]


def details_of(table: TableEntry) -> dict[str, str]:
    def names(columns: list[str]) -> str | None:
        return f"[{', '.join(f'`{name}`' for name in columns)}]" if columns else None

    def pairs(values: dict[str, str]) -> str | None:
        return f"[{', '.join(map('='.join, sorted(redacted(values).items())))}]" if values else None

    details = {
        "Catalog": CATALOG,
        "Database": table.database,
        "Table": table.name,
        "Created Time": time.strftime("%a %b %d %H:%M:%S %Z %Y", time.localtime(table.created / 1e9)),
        "Last Access": "UNKNOWN",
        "Created By": "Pyrite",
        "Type": table.kind,
        "Provider": table.provider,
        "Num Buckets": table.bucket_count,
        "Bucket Columns": names(table.bucket_by),
        "Sort Columns": names(table.sort_by),
        "Comment": table.comment,
        "View Text": table.view_text,
        "View Query Output Columns": names(table.view_columns),
        "Table Properties": pairs(table.properties),
        "Statistics": table.statistics,
        "Location": table.location and f"file:{table.location}",
        "Storage Properties": pairs(table.options),
        "Partition Provider": table.partition_by and "Catalog",
    }
    return {key: str(value) for key, value in details.items() if value}


@action
def describe_table(context: Context, path: Path, is_extended: bool) -> DataFrame:
    if context.catalog.temporary_view(path) is not None or context.find(path) is None:
        return describe_query(context, q.Table(tuple(path)))
    table = context.entry(path)
    rows = _column_rows(table.schema)
    for title, names in (("Partition", table.partition_by), ("Clustering", table.cluster_by)):
        if names:
            rows += [(f"# {title} Information", "", ""), _HEADING, *_column_rows(table.schema[name] for name in names)]
    if is_extended:
        rows += [("", "", ""), ("# Detailed Table Information", "", "")]
        rows += [(key, value, "") for key, value in details_of(table).items()]
    if defaults := [field for field in table.schema if DEFAULT_KEY in field.metadata]:
        rows += [("", "", ""), ("# Column Default Values", "", "")]
        rows += [(field.name, field.dataType.simpleString(), field.metadata[DEFAULT_KEY]) for field in defaults]
    return context.rows(rows, _COLUMNS)


@action
def describe_query(context: Context, query: q.Query) -> DataFrame:
    return context.rows(_column_rows(context.analyzer.analyze(query).schema), _COLUMNS)


@action
def describe_column(context: Context, path: Path, name: str) -> DataFrame:
    schema = context.frame(path).schema
    (position,) = column_positions(schema.names, [name], context.semantics, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
    (row,) = _column_rows([schema[position]])
    return context.rows(
        zip(("col_name", "data_type", "comment"), [value or "NULL" for value in row], strict=True), _FACTS
    )


@action
def describe_database(context: Context, path: Path, is_extended: bool) -> DataFrame:
    import getpass

    database = context.database(path)
    facts = {
        "Catalog Name": CATALOG,
        "Namespace Name": database.name,
        "Comment": database.comment,
        "Location": f"file:{database.location}",
        "Owner": getpass.getuser(),
    }
    if is_extended:
        pairs = ", ".join(f"({key},{value})" for key, value in sorted(redacted(database.properties).items()))
        facts["Properties"] = pairs and f"({pairs})"
    return context.rows(facts.items(), _FACTS)


def function_summary(context: Context, name: str) -> str:
    """The first line of the function's documentation. It raises if there is no such function."""
    if name in context.catalog.functions or name in context.catalog.table_functions:
        return "N/A."
    if name not in FUNCTIONS:
        raise AnalysisException(f"There is no function `{name}`.", "UNRESOLVED_ROUTINE")
    python_form = getattr(functions, name, None)
    return ((inspect.isfunction(python_form) and inspect.getdoc(python_form)) or "N/A.").partition("\n")[0]


@action
def describe_function(context: Context, name: str) -> DataFrame:
    lines = [f"Function: {name}", f"Usage: {function_summary(context, name.lower())}"]
    return context.rows(zip(lines), "function_desc string not null")
