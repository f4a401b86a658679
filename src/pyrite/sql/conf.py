"""`spark.conf`: the settings of one SparkSession."""

from __future__ import annotations

import os
import re
from importlib import import_module
from typing import Any

from pyrite.model.errors import SparkNoSuchElementException, not_implemented
from pyrite.model.masking import redacted
from pyrite.model.semantics import TIME_ZONE, Semantics, system_zone
from pyrite.model.settings import DECLARED, Setting, as_text, positive_int

# The modules that read these are loaded on use.
PLOT_ROWS = Setting("spark.sql.pyspark.plotting.max_rows", "1000", positive_int)


def _profiler(text: str) -> str:
    if text == "memory":
        raise not_implemented("the memory profiler")
    if text != "perf":
        raise ValueError("it must be perf or memory.")
    return text


UDF_PROFILER = Setting("spark.sql.pyspark.udf.profiler", None, _profiler)

_UNSET: Any = object()

# Settings that change results, which Pyrite implements only at the value that is Spark's default.
_FIXED = {
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.ansi.enforceReservedKeywords": "false",
    "spark.sql.ansi.relationPrecedence": "false",
    "spark.sql.binaryOutputStyle": "hex_discrete",
    "spark.sql.catalog.spark_catalog.defaultDatabase": "default",
    "spark.sql.charAsVarchar": "false",
    "spark.sql.defaultCatalog": "spark_catalog",
    "spark.sql.execution.pandas.inferPandasDictAsMap": "false",
    "spark.sql.execution.pyspark.binaryAsBytes": "true",
    "spark.sql.execution.pythonUDF.pandas.intToDecimalCoercionEnabled": "false",
    "spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype": "false",
    "spark.sql.fileSource.insert.enforceNotNull": "false",
    "spark.sql.files.ignoredPathSegmentRegex": "^[._]",
    "spark.sql.files.ignoreInvalidPartitionPaths": "false",
    "spark.sql.groupByAliases": "true",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.icu.caseMappings.enabled": "true",
    "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName": "true",
    "spark.sql.legacy.histogramNumericPropagateInputType": "true",
    "spark.sql.legacy.literal.pickMinimumPrecision": "true",
    "spark.sql.legacy.replaceDatabricksSparkAvro.enabled": "true",
    "spark.sql.legacy.viewSchemaBindingMode": "true",
    "spark.sql.legacy.viewSchemaCompensation": "true",
    "spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled": "false",
    "spark.sql.optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled": "false",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.int96AsTimestamp": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.preserveCharVarcharTypeInfo": "false",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.pyspark.toJSON.returnDataFrame": "false",
    "spark.sql.readSideCharPadding": "true",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.timestampType": "timestamp_ltz",
}
_LEGACY_PREFIXES = ("spark.sql.legacy.", "spark.sql.pyspark.legacy.")
# What a `spark.sql.legacy` setting is when it asks for today's behaviour.
_NOT_LEGACY = ("false", "corrected", "exception")
# Spark's defaults, for programs that read them, of settings that only tune it or that no `Setting` declares.
_DEFAULTS = {
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "67108864b",
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.broadcastTimeout": "300",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.cbo.enabled": "false",
    "spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
    "spark.sql.crossJoin.enabled": "true",
    "spark.sql.execution.arrow.pyspark.fallback.enabled": "true",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.inMemoryColumnarStorage.batchSize": "10000",
    "spark.sql.inMemoryColumnarStorage.compressed": "true",
    "spark.sql.jsonGenerator.ignoreNullFields": "true",
    "spark.sql.parquet.filterPushdown": "true",
    "spark.sql.storeAssignmentPolicy": "ANSI",
}
_WAREHOUSE = "spark.sql.warehouse.dir"


def _check(key: str, value: str) -> None:
    if key in DECLARED:
        DECLARED[key].parse(value)
    elif not _is_honoured(key, value.lower()):
        raise not_implemented(f"the setting {key}={value}, which changes results")


def _is_honoured(key: str, value: str) -> bool:
    if key in _FIXED:
        return value == _FIXED[key]
    return not key.startswith(_LEGACY_PREFIXES) or value in _NOT_LEGACY


class RuntimeConfig:
    def __init__(self, settings: dict[str, str]) -> None:
        self._values: dict[str, str] = {}
        self._facts: dict[str, str] = {}
        self._semantics: Semantics | None = None
        for key, value in settings.items():
            self.set(key, value)

    @property
    def semantics(self) -> Semantics:
        if self._semantics is None:
            self._semantics = Semantics.of({TIME_ZONE.key: system_zone()} | self._values | self._facts)
        return self._semantics

    def set(self, key: str, value: str | int | bool) -> None:
        _check(key, as_text(value))
        self._values[key] = as_text(value)
        self._semantics = None

    def _copy(self) -> RuntimeConfig:
        other = RuntimeConfig({})
        other._values, other._facts = dict(self._values), dict(self._facts)
        return other

    def _set_fact(self, key: str, value: str) -> None:
        """State of the SparkSession that analysis reads among the settings, but that SET and RESET don't see."""
        self._facts[key] = value
        self._semantics = None

    def get(self, key: str, default: Any = _UNSET) -> Any:
        if key in self._values or default is not _UNSET:
            return self._values.get(key, default)
        if self._default(key) is None and key not in DECLARED:
            raise SparkNoSuchElementException(f"The setting {key} has no value.", "SQL_CONF_NOT_FOUND")
        return self._default(key)

    def _default(self, key: str) -> str | None:
        if key == _WAREHOUSE:
            return f"file:{os.path.abspath('spark-warehouse')}"
        if match := re.match(r"spark\.sql\.(avro|orc|parquet)\.", key):
            import_module(f"pyrite.storage.formats.{match[1]}")  # It declares its settings.
        if key in DECLARED:
            return self.semantics.settings.get(key, DECLARED[key].default)
        return _FIXED.get(key) or _DEFAULTS.get(key)

    def _redacted(self) -> dict[str, str]:
        """The settings as they may be shown."""
        return redacted(self._values)

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._values)

    def unset(self, key: str) -> None:
        self._values.pop(key, None)
        self._semantics = None

    def isModifiable(self, key: str) -> bool:
        is_known = self._default(key) is not None or key in DECLARED
        return key.startswith("spark.sql.") and is_known and key not in (_WAREHOUSE, "spark.sql.catalogImplementation")
