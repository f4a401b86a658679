"""Tables as a Hive metastore records them, by Spark's conventions.

Hive knows few types and only lower-case names, so Spark keeps the true schema, the format and the layout in properties.
"""

from __future__ import annotations

import getpass
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hive_metastore import ttypes as hive

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.model.version import SPARK_VERSION
from pyrite.native.types import contains
from pyrite.storage import paths
from pyrite.storage.catalog import CURRENT_DATABASE, schemas, serdes
from pyrite.storage.catalog.entries import CATALOG, EXTERNAL, MANAGED, VIEW, TableEntry

_PROVIDER = "spark.sql.sources.provider"
_SCHEMA = "spark.sql.sources.schema"
_PARTITION_PROVIDER = "spark.sql.partitionProvider"
_CLUSTERING = "clusteringColumns"
_SIZE, _ROWS = "spark.sql.statistics.totalSize", "spark.sql.statistics.numRows"
_VIEW_SETTING = "view.sqlConfig."
# Lists are numbered properties. For each: the key of its length, and the start of its items' keys.
_PARTITION_COLUMNS = f"{_SCHEMA}.numPartCols", f"{_SCHEMA}.partCol."
_BUCKET_COLUMNS = f"{_SCHEMA}.numBucketCols", f"{_SCHEMA}.bucketCol."
_SORT_COLUMNS = f"{_SCHEMA}.numSortCols", f"{_SCHEMA}.sortCol."
_SCHEMA_PARTS = f"{_SCHEMA}.numParts", f"{_SCHEMA}.part."
_VIEW_COLUMNS = "view.query.out.numCols", "view.query.out.col."
_VIEW_NAMESPACE = "view.catalogAndNamespace.numParts", "view.catalogAndNamespace.part."

_MAX_VALUE_LENGTH = 4000
_MAX_COMMENT_BYTES = 256
_KINDS = {MANAGED: "MANAGED_TABLE", EXTERNAL: "EXTERNAL_TABLE", VIEW: "VIRTUAL_VIEW"}
_NOT_USERS = re.compile(
    rf"(spark\.sql|view)\..*|comment|EXTERNAL|{_CLUSTERING}|numFiles|numRows|rawDataSize|totalSize|COLUMN_STATS_ACCURATE"
)
_NOT_IN_HIVE = (t.TimestampNTZType, t.AnsiIntervalType, t.TimeType, t.VariantType, t.UserDefinedType, t.NullType)
_NO_COLUMNS = [hive.FieldSchema("col", "array<string>", "from deserializer")]
_MISSPELT = "colelction.delim"
"""How Hive before version 3 spells `collection.delim`."""


def _get_list(properties: Mapping[str, str], keys: tuple[str, str]) -> list[str]:
    return [properties[f"{keys[1]}{n}"] for n in range(int(properties.get(keys[0], 0)))]


def _as_list(items: Sequence[str], keys: tuple[str, str]) -> dict[str, str]:
    return {keys[0]: str(len(items))} | {f"{keys[1]}{n}": item for n, item in enumerate(items)} if items else {}


def _location(uri: str | None) -> str:
    return paths.resolve(uri) if uri else ""


def lists_partitions(table: hive.Table) -> bool:
    """If not, they are whatever folders there are."""
    return _PROVIDER not in table.parameters or table.parameters.get(_PARTITION_PROVIDER) == "catalog"


def to_entry(table: hive.Table) -> TableEntry:
    """One that can't be understood can still be listed and dropped, and so hides none of the others."""
    try:
        return _understood(table)
    except (LookupError, ValueError, AttributeError, PySparkException) as error:
        reason = error.getMessage() if isinstance(error, PySparkException) else repr(error)
        entry = TableEntry(table.dbName, table.tableName, EXTERNAL, t.StructType(), table.createTime * 10**9)
        location, refusal = _location(table.sd and table.sd.location), f"this record of Hive's ({reason})"
        return replace(entry, provider="hive", location=location, is_hive=True, refusal=refusal)


def _understood(table: hive.Table) -> TableEntry:
    properties = table.parameters
    is_external = table.tableType != _KINDS[MANAGED] or properties.get("EXTERNAL", "").upper() == "TRUE"
    schema = _schema(table)
    entry = TableEntry(
        table.dbName,
        table.tableName,
        EXTERNAL if is_external else MANAGED,
        schema,
        table.createTime * 10**9,
        comment=properties.get("comment"),
        properties={key: value for key, value in properties.items() if not _NOT_USERS.fullmatch(key)},
    )
    if table.tableType == _KINDS[VIEW]:
        return _view_entry(entry, table)
    spelt = {name.lower(): name for name in schema.names}
    partition_by = _get_list(properties, _PARTITION_COLUMNS) or [key.name for key in table.partitionKeys]
    partition_by = [spelt[name.lower()] for name in partition_by]
    figures = [f"{properties[key]} {unit}" for key, unit in ((_SIZE, "bytes"), (_ROWS, "rows")) if key in properties]
    return replace(
        _with_format(entry, table),
        schema=t.StructType([*[f for f in schema if f.name not in partition_by], *[schema[n] for n in partition_by]]),
        partition_by=partition_by,
        bucket_count=max(int(properties.get(f"{_SCHEMA}.numBuckets", table.sd.numBuckets or 0)), 0),
        bucket_by=_get_list(properties, _BUCKET_COLUMNS) or table.sd.bucketCols or [],
        sort_by=_get_list(properties, _SORT_COLUMNS) or [order.col for order in table.sd.sortCols or ()],
        cluster_by=[".".join(path) for path in json.loads(properties.get(_CLUSTERING, "[]"))],
        statistics=", ".join(figures) or None,
    )


def _schema(table: hive.Table) -> t.StructType:
    text = table.parameters.get(_SCHEMA) or "".join(_get_list(table.parameters, _SCHEMA_PARTS))
    columns = [*table.sd.cols, *table.partitionKeys]
    if text:
        schema = schemas.load(text)
        recorded = [(column.name, column.type.lower()) for column in columns]
        expected = [(column.name, column.type.lower()) for column in _columns(schema.fields)]
        # Where they differ, Hive has altered the table since Spark described it.
        if _PROVIDER in table.parameters or table.tableType == _KINDS[VIEW] or recorded == expected:
            return schema
    return t.StructType(list(map(_field, columns)))


def _field(column: hive.FieldSchema) -> t.StructField:
    """Hive records the names of a struct's fields without quotes, whatever they hold."""
    metadata = {"comment": column.comment} if column.comment else {}
    quoted = re.sub(r"(?<=[<,])[^<>,:()]+(?=:)", lambda name: t.quote_name(name[0]), column.type)
    return t.StructField(column.name, t.DataType.fromDDL(quoted), True, metadata)


def _view_entry(entry: TableEntry, view: hive.Table) -> TableEntry:
    pairs = view.parameters.items()
    settings = {key.removeprefix(_VIEW_SETTING): value for key, value in pairs if key.startswith(_VIEW_SETTING)}
    settings[CURRENT_DATABASE] = (_get_list(view.parameters, _VIEW_NAMESPACE) or [view.dbName])[-1]
    columns = _get_list(view.parameters, _VIEW_COLUMNS)
    return replace(entry, kind=VIEW, view_text=view.viewExpandedText, view_columns=columns, view_settings=settings)


def _with_format(entry: TableEntry, table: hive.Table) -> TableEntry:
    properties, storage = table.parameters, table.sd
    options = dict(storage.serdeInfo.parameters or {})
    if _PROVIDER in properties:
        options.pop("serialization.format", None)
        location = options.pop("path", None) or (storage.location if entry.kind == MANAGED else "")
        return replace(entry, provider=properties[_PROVIDER], location=_location(location), options=options)
    entry = replace(entry, location=_location(storage.location))
    if properties.get("table_type", "").upper() == "ICEBERG":
        return replace(entry, provider="iceberg", options={"metadata_location": properties["metadata_location"]})
    serde = storage.serdeInfo.serializationLib
    provider = serdes.provider_of(serde, storage.inputFormat)
    if _MISSPELT in options:
        options["collection.delim"] = options.pop(_MISSPELT)
    if properties.get("transactional", "").lower() == "true":
        refusal = "Hive's transactional tables"
    elif provider is None or "storage_handler" in properties:
        refusal = f"the SerDe {serde} with {storage.inputFormat or properties.get('storage_handler')}"
    elif not storage.cols:
        refusal = "a Hive table whose columns only its SerDe knows"
    else:
        refusal = ""
    return replace(entry, provider=provider or "hive", options=options, is_hive=True, refusal=refusal)


def to_table(entry: TableEntry, database_location: str) -> hive.Table:
    width = len(entry.schema) - len(entry.partition_by)
    is_hive = entry.is_hive or entry.provider.lower() == "hive"
    has_hive_types = not contains(entry.schema, _NOT_IN_HIVE) and not any("," in name for name in entry.schema.names)
    hive_can_read = is_hive or (entry.provider.lower() in ("parquet", "orc") and has_hive_types)
    classes = serdes.STORAGES[entry.provider.lower()] if hive_can_read else serdes.SEQUENCE
    options = {"serialization.format": entry.options.get("field.delim", "1")} | entry.options
    if "collection.delim" in options:
        options[_MISSPELT] = options["collection.delim"]
    location = entry.location
    if location and not is_hive:
        options["path"] = paths.as_url(location)
    if entry.kind == EXTERNAL and not hive_can_read:
        location = placeholder(entry, database_location)
    storage = hive.StorageDescriptor(
        cols=_columns(entry.schema.fields[:width]) if hive_can_read or entry.kind == VIEW else _NO_COLUMNS,
        location=paths.as_url(location) if location else None,
        inputFormat=classes.input_format,
        outputFormat=classes.output_format,
        compressed=False,
        numBuckets=entry.bucket_count if is_hive and entry.bucket_count else -1,
        serdeInfo=hive.SerDeInfo(serializationLib=classes.serde, parameters=options),
        bucketCols=[name.lower() for name in entry.bucket_by if is_hive],
        sortCols=[hive.Order(name.lower(), 1) for name in entry.sort_by if is_hive],
        parameters={},
    )
    return hive.Table(
        tableName=entry.name,
        dbName=entry.database,
        owner=getpass.getuser(),
        createTime=entry.created // 10**9,
        lastAccessTime=0,
        retention=0,
        sd=storage,
        partitionKeys=_columns(entry.schema.fields[width:]),
        parameters=entry.properties | _properties(entry, is_hive),
        viewOriginalText=entry.view_text or None,
        viewExpandedText=entry.view_text or None,
        tableType=_KINDS[entry.kind],
    )


def placeholder(entry: TableEntry, database_location: str) -> str:
    """The location that Hive is told for an external table which it can't read, so that it leaves the true one be."""
    return f"{database_location}/{entry.name}-__PLACEHOLDER__"


def _columns(fields: Sequence[t.StructField]) -> list[hive.FieldSchema]:
    def hive_type(kind: t.DataType) -> str:
        return "string" if contains(kind, _NOT_IN_HIVE) else kind.simpleString()

    def comment(field: t.StructField) -> str | None:
        """The whole of it is in Spark's schema."""
        text = field.metadata.get("comment")
        return text and text.encode()[:_MAX_COMMENT_BYTES].decode(errors="ignore")

    return [hive.FieldSchema(f.name.lower(), hive_type(f.dataType), comment(f)) for f in fields]


def _properties(entry: TableEntry, is_hive: bool) -> dict[str, str]:
    schema = schemas.dump(entry.schema)
    parts = [schema[start : start + _MAX_VALUE_LENGTH] for start in range(0, len(schema), _MAX_VALUE_LENGTH)]
    figures = re.findall(r"\d+", entry.statistics or "")
    settings = dict(entry.view_settings)
    namespace = [CATALOG, settings.pop(CURRENT_DATABASE)] if settings else []
    optional = {
        "spark.sql.create.version": SPARK_VERSION,
        "comment": entry.comment,
        "EXTERNAL": entry.kind == EXTERNAL and "TRUE",
        _PROVIDER: not is_hive and entry.provider,
        _PARTITION_PROVIDER: not is_hive and entry.partition_by and "catalog",
        f"{_SCHEMA}.numBuckets": entry.bucket_count,
        _CLUSTERING: entry.cluster_by and json.dumps([[name] for name in entry.cluster_by]),
        "view.schemaMode": entry.kind == VIEW and "COMPENSATION",
    }
    return {
        **{key: str(value) for key, value in optional.items() if value},
        **({_SCHEMA: schema} if len(parts) == 1 else _as_list(parts, _SCHEMA_PARTS)),
        **_as_list(entry.partition_by, _PARTITION_COLUMNS),
        **_as_list(entry.bucket_by, _BUCKET_COLUMNS),
        **_as_list(entry.sort_by, _SORT_COLUMNS),
        **_as_list(entry.view_columns, _VIEW_COLUMNS),
        **_as_list(namespace, _VIEW_NAMESPACE),
        **{_VIEW_SETTING + key: value for key, value in settings.items()},
        **dict(zip((_SIZE, _ROWS), figures, strict=False)),
    }


def apply_changes(table: hive.Table, entry: TableEntry, database_location: str) -> None:
    """Make `table` say what `entry` does. What others recorded, and Pyrite does not model, stays as it is."""
    old, new = (to_table(version, database_location) for version in (to_entry(table), entry))
    for part in (lambda record: record.parameters, lambda record: record.sd.serdeInfo.parameters):
        pairs, before, after = part(table), part(old), part(new)
        for key in before.keys() - after.keys():
            pairs.pop(key, None)
        pairs.update(after.items() - before.items())
    if entry.schema != to_entry(table).schema or old.sd.cols != new.sd.cols:
        table.parameters.pop(_SCHEMA, None)
        table.parameters.pop(_SCHEMA_PARTS[0], None)
        table.parameters.update({key: value for key, value in new.parameters.items() if key.startswith(_SCHEMA)})
    for record, before, after, names in (
        (table, old, new, ("tableName", "tableType", "viewOriginalText", "viewExpandedText")),
        (table.sd, old.sd, new.sd, ("cols", "location", "inputFormat", "outputFormat")),
        (table.sd.serdeInfo, old.sd.serdeInfo, new.sd.serdeInfo, ("serializationLib",)),
    ):
        for name in names:
            if getattr(before, name) != getattr(after, name):
                setattr(record, name, getattr(after, name))
