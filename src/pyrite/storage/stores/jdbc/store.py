"""A database's table or query as a store."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from pyrite.engine.cancellation import on_cancel
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, not_implemented, suggestion
from pyrite.native.convert.arrays import to_internal
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import check_names
from pyrite.storage.options import Options
from pyrite.storage.stores.base import Sink, Splits, Store
from pyrite.storage.stores.filters import Filter
from pyrite.storage.stores.jdbc.dialect import Column, Dialect, quoted
from pyrite.storage.stores.jdbc.ranges import range_conditions
from pyrite.storage.stores.jdbc.writing import TableSink, listed_types
from pyrite.storage.stores.providers import load_class
from pyrite.storage.stores.rows import misfit

_DIALECTS = {"postgresql": "PostgreSql", "sqlite": "Sqlite"}
_RANGE_OPTIONS = ("partitionColumn", "lowerBound", "upperBound")


def _open_dialect(url: str, options: Options) -> Dialect:
    match = re.match(r"jdbc:(\w+):", url)
    if match is None:
        raise IllegalArgumentException("The option url must start with jdbc:postgresql: or jdbc:sqlite:.")
    name = match[1]
    if name not in _DIALECTS:
        raise not_implemented(f"JDBC for the database {name} (there are {' and '.join(_DIALECTS)})")
    return load_class(f"{__package__}.{name}.{_DIALECTS[name]}", name)(url, options)


class Jdbc(Store):
    name = "jdbc"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._dialect = _open_dialect(self.required("url"), options)
        for name in ("keytab", "principal"):
            options.only(name)
        if "query" in options and "dbtable" in options:
            raise IllegalArgumentException("Give the option dbtable or the option query, not both.")
        self._name = self.required("dbtable", "query").strip()
        given = [name in options for name in _RANGE_OPTIONS]
        if any(given) and not (all(given) and "numPartitions" in options):
            raise IllegalArgumentException(f"The options {', '.join(_RANGE_OPTIONS)} and numPartitions go together.")
        self._columns: dict[str, Column] = {}
        self._partitions = ["true"]

    @property
    def table(self) -> Hashable:
        """The whole database, since a query or a view may read any of its tables."""
        return self.name, self._dialect.identity

    def describe(self) -> str:
        return "jdbc query" if "query" in self.options or self._name.startswith("(") else f"jdbc {self._name}"

    @property
    def _relation(self) -> str:
        """What follows FROM. The user's SQL ends its line, as it may end in a comment."""
        relation = f"({self._name.rstrip(';')}\n) AS pyrite_query" if "query" in self.options else f"{self._name}\n"
        if prefix := self.options.find("prepareQuery"):
            return f"({prefix}\nSELECT * FROM {relation}) AS pyrite_prepared"
        return relation

    def schema(self, given: t.StructType | None) -> t.StructType:
        if given is not None:
            raise AnalysisException("A database's table has its own schema. The option customSchema changes types.")
        fold = self.options.semantics.fold
        custom = listed_types(self.options, "customSchema")
        with self._dialect.cursor() as cursor:
            columns = self._dialect.columns(cursor, self._relation, lambda name: custom.get(fold(name)))
        schema = t.StructType([column.field for column in columns])
        check_names(schema.names, self.options)
        self._columns = dict(zip(schema.names, columns, strict=True))
        if "pyrite.predicates" in self.options:
            self._partitions = json.loads(self.required("pyrite.predicates"))
        elif "partitionColumn" in self.options:
            field = self._partition_field(schema)
            self._partitions = range_conditions(quoted(field.name), field, self.options)
        return schema

    def _partition_field(self, schema: t.StructType) -> t.StructField:
        name, fold = self.required("partitionColumn"), self.options.semantics.fold
        for field in schema:
            if fold(name) in (fold(field.name), fold(quoted(field.name))):
                return field
        raise AnalysisException(f"There is no partitionColumn `{name}`.{suggestion(name, schema.names)}")

    def partition_count(self, filters: Sequence[Filter]) -> int:
        return max(len(self._partitions), 1)

    def splits(self, columns: t.StructType, filters: Sequence[Filter]) -> Splits:
        wanted = [self._columns[name] for name in columns.names]
        values: list[Any] = []
        pushes = self.options.flag("pushDownPredicate", True)
        conditions = self._dialect.conditions(filters if pushes else (), self._columns, values)
        items = [column.value for column in wanted]
        # A last column tells of the row's first value that can't be read.
        if checks := [f"'{n} ' || {column.misfit}" for n, column in enumerate(wanted) if column.misfit]:
            items.append(_first_of(checks))
        select = f"SELECT {', '.join(items)} FROM {self._relation}"
        wheres = [" AND ".join(f"({each}\n)" for each in (partition, *conditions)) for partition in self._partitions]
        reader = _Reader(self._dialect, columns, bool(checks), values)
        return Splits([f"{select} WHERE {where}" for where in wheres], reader.read)

    def sink(self, schema: t.StructType, mode: SaveMode, partition_by: Sequence[str]) -> Sink | None:
        if "query" in self.options:
            raise IllegalArgumentException("A query can't be written to. Give the option dbtable.")
        with self._dialect.cursor(writes=True) as cursor:
            stored = self._dialect.stored_types(cursor, self._name)
        if stored is not None and self.leaves_alone(mode):
            return None
        return TableSink(self._dialect, self._name, schema, stored, mode is SaveMode.OVERWRITE)


def _first_of(texts: Sequence[str]) -> str:
    """Nested, since a function takes only so many arguments."""
    rest = _first_of(texts[100:]) if len(texts) > 100 else "NULL"
    return f"coalesce({', '.join(texts[:100])}, {rest})"


class _Reader(NamedTuple):
    dialect: Dialect
    columns: t.StructType
    is_checked: bool
    values: Sequence[Any]

    def read(self, select: str) -> Iterator[pa.RecordBatch]:
        kinds = [field.dataType for field in self.columns] + [t.STRING] * self.is_checked
        with self.dialect.cursor() as cursor, on_cancel(partial(self.dialect.interrupt, cursor)):
            for batch in self.dialect.batches(cursor, kinds, select, self.values):
                if self.is_checked and (reasons := batch.columns[-1].drop_null()):
                    position, _, reason = reasons[0].as_py().partition(" ")
                    raise misfit(self.columns[int(position)], reason)
                arrays = [self._decoded(batch.column(n), field) for n, field in enumerate(self.columns)]
                yield pa.RecordBatch.from_arrays(arrays, self.columns.names)

    def _decoded(self, array: pa.Array, field: t.StructField) -> pa.Array:
        try:
            return to_internal(self.dialect.decode(array, field.dataType), field.dataType, self.dialect.zone)
        except ValueError as error:
            raise misfit(field, error) from None
