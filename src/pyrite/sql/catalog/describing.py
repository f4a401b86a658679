"""DESCRIBE."""

from __future__ import annotations

import inspect
import json
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pyrite.model import masking
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.secrets import Secrets
from pyrite.planner import queries as q
from pyrite.planner.analyzer.tables import in_plugin_catalog
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.sql import functions
from pyrite.sql.catalog import partitions
from pyrite.sql.catalog.context import Context, Path, action
from pyrite.sql.readwriter.saving import column_positions
from pyrite.storage import paths
from pyrite.storage.catalog import data, serdes
from pyrite.storage.catalog.entries import CATALOG, DEFAULT_KEY, TableEntry

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

_COLUMNS = "col_name string not null, data_type string not null, comment string"
_FACTS = "info_name string not null, info_value string not null"
_HEADING = ("# col_name", "data_type", "comment")

_JSON_TEXTS = (
    "Location", "Last Access", "Created By", "Type", "Provider", "Comment", "View Text", "Serde Library",
    "Partition Provider", "Partition Values",
)  # fmt: skip
_COLUMN_FACTS = ("col_name", "data_type", "comment")
_COLUMN_STATISTICS = ("min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len", "histogram")

_Row = tuple[str, str, str | None]


def redacted(values: dict[str, str]) -> dict[str, str]:
    """As in Spark, a URL is hidden whole."""
    secrets = Secrets(values)
    return {
        key: masking.REDACTED if "url" in key.lower() or secrets.hide(value) != value else value
        for key, value in masking.redacted(values).items()
    }


def _column_rows(fields: Iterable[t.StructField]) -> list[_Row]:
    return [(field.name, field.dataType.simpleString(), field.metadata.get("comment")) for field in fields]


def details_of(table: TableEntry) -> dict[str, str]:
    def names(columns: list[str]) -> str | None:
        return f"[{', '.join(f'`{name}`' for name in columns)}]" if columns else None

    def pairs(values: dict[str, str]) -> str | None:
        return f"[{', '.join(map('='.join, sorted(redacted(values).items())))}]" if values else None

    classes = serdes.STORAGES[table.provider] if table.is_hive and not table.refusal else ()
    details = {
        "Catalog": CATALOG,
        "Database": table.database,
        "Table": table.name,
        "Created Time": time.strftime("%a %b %d %H:%M:%S %Z %Y", time.localtime(table.created / 1e9)),
        "Last Access": "UNKNOWN",
        "Created By": "Pyrite",
        "Type": table.kind,
        "Provider": "hive" if table.is_hive else table.provider,
        "Num Buckets": table.bucket_count,
        "Bucket Columns": names(table.bucket_by),
        "Sort Columns": names(table.sort_by),
        "Comment": table.comment,
        "View Text": table.view_text,
        "View Query Output Columns": names(table.view_columns),
        "Table Properties": pairs(table.properties),
        "Statistics": table.statistics,
        "Location": table.location and paths.as_url(table.location),
        **dict(zip(("Serde Library", "InputFormat", "OutputFormat"), classes, strict=False)),
        "Storage Properties": pairs(table.options),
        "Partition Provider": table.partition_by and "Catalog",
    }
    return {key: str(value) for key, value in details.items() if value}


def partition_details(context: Context, path: Path, spec: partitions.WrittenSpec) -> dict[str, str]:
    table = partitions.partitioned_table(context, path)
    folder, known = partitions.folder_of(context, table, spec), context.store.partitions(table)
    if folder not in known:
        raise partitions.not_found(table, spec)
    values = ", ".join(f"{name}={value}" for name, value in data.spec_of(folder))
    location = data.partition_location(table, folder, known[folder])
    return {"Partition Values": f"[{values}]", "Location": paths.as_url(location)}


def _section(title: str, facts: dict[str, str]) -> list[_Row]:
    return [("", "", ""), (f"# {title}", "", ""), *[(key, value, "") for key, value in facts.items()]]


def _is_in_catalog(context: Context, path: Path) -> bool:
    is_elsewhere = context.catalog.temporary_view(path) or in_plugin_catalog(path, context.semantics)
    return not is_elsewhere and bool(context.at_path(path) or context.find(path))


@action
def describe_table(context: Context, path: Path, is_extended: bool, spec: partitions.WrittenSpec) -> DataFrame:
    of_partition = partition_details(context, path, spec) if spec else None
    if not _is_in_catalog(context, path):
        return describe_query(context, q.Table(tuple(path)))
    table = context.described(path)
    rows = _column_rows(table.schema)
    for title, names in (("Partition", table.partition_by), ("Clustering", table.cluster_by)):
        if names:
            rows += [(f"# {title} Information", "", ""), _HEADING, *_column_rows(table.schema[name] for name in names)]
    if is_extended and of_partition:
        rows += _section(
            "Detailed Partition Information", {"Database": table.database, "Table": table.name} | of_partition
        )
        rows += _section("Storage Information", {"Location": paths.as_url(table.location)})
    elif is_extended:
        rows += _section("Detailed Table Information", details_of(table))
    if defaults := [field for field in table.schema if DEFAULT_KEY in field.metadata]:
        rows += _section("Column Default Values", {})
        rows += [(field.name, field.dataType.simpleString(), field.metadata[DEFAULT_KEY]) for field in defaults]
    return context.rows(rows, _COLUMNS)


@action
def describe_as_json(context: Context, path: Path, spec: partitions.WrittenSpec) -> DataFrame:
    facts: dict[str, Any] = {
        "table_name": path[-1],
        "columns": _json_fields(context.frame(path).schema),
        "type": "VIEW",
    }
    if _is_in_catalog(context, path):
        table = context.described(path)
        texts = details_of(table) | (partition_details(context, path, spec) if spec else {})
        facts |= {key.lower().replace(" ", "_"): texts[key] for key in _JSON_TEXTS if key in texts}
        facts |= {
            "table_name": table.name,
            "catalog_name": CATALOG,
            "namespace": [table.database],
            "schema_name": table.database,
            "columns": _json_fields(table.schema),
            "created_time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(table.created / 1e9)),
            "num_buckets": table.bucket_count,
            "bucket_columns": table.bucket_by,
            "sort_columns": table.sort_by,
            "partition_columns": table.partition_by,
            "clustering_columns": table.cluster_by,
            "table_properties": redacted(table.properties),
            "storage_properties": redacted(table.options),
        }
    text = json.dumps({key: value for key, value in facts.items() if value}, separators=(",", ":"))
    return context.rows([[text]], "json_metadata string not null")


def _json_fields(schema: t.StructType) -> list[dict[str, Any]]:
    def described(field: t.StructField) -> dict[str, Any]:
        notes = {"comment": field.metadata.get("comment"), "default": field.metadata.get(DEFAULT_KEY)}
        facts = {"name": field.name, "type": _json_type(field.dataType), "nullable": field.nullable}
        return facts | {key: note for key, note in notes.items() if note}

    return list(map(described, schema))


def _json_type(kind: t.DataType) -> dict[str, Any]:
    match kind:
        case t.StructType():
            return {"name": "struct", "fields": _json_fields(kind)}
        case t.ArrayType():
            return {
                "name": "array",
                "element_type": _json_type(kind.elementType),
                "element_nullable": kind.containsNull,
            }
        case t.MapType():
            parts = {"key_type": _json_type(kind.keyType), "value_type": _json_type(kind.valueType)}
            return {"name": "map", **parts, "value_nullable": kind.valueContainsNull}
        case t.DecimalType():
            return {"name": "decimal", "precision": kind.precision, "scale": kind.scale}
        case t.CharType() | t.VarcharType():
            return {"name": kind.simpleString().partition("(")[0], "length": kind.length}
    return {"name": "timestamp_ltz" if kind == t.TIMESTAMP else kind.simpleString()}


@action
def describe_query(context: Context, query: q.Query) -> DataFrame:
    return context.rows(_column_rows(context.analyzer.analyze(query).schema), _COLUMNS)


@action
def describe_column(context: Context, path: Path, name: str, is_extended: bool) -> DataFrame:
    schema = context.frame(path).schema
    (position,) = column_positions(schema.names, [name], context.semantics, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
    (row,) = _column_rows([schema[position]])
    facts = [(key, value or "NULL") for key, value in zip(_COLUMN_FACTS, row, strict=True)]
    return context.rows(facts + [(key, "NULL") for key in _COLUMN_STATISTICS if is_extended], _FACTS)


@action
def describe_database(context: Context, path: Path, is_extended: bool) -> DataFrame:
    import getpass

    database = context.database(path)
    facts = {
        "Catalog Name": CATALOG,
        "Namespace Name": database.name,
        "Comment": database.comment,
        "Location": paths.as_url(database.location),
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
