"""Cassandra, with the options of the spark-cassandra-connector."""

from __future__ import annotations

import ssl
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa
from cassandra import ConsistencyLevel
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.metadata import protect_name
from cassandra.policies import DCAwareRoundRobinPolicy, RetryPolicy, TokenAwarePolicy
from cassandra.query import UNSET_VALUE, tuple_factory

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.native.database import Database
from pyrite.storage.commit import SaveMode
from pyrite.storage.options import Options
from pyrite.storage.stores import filters as f
from pyrite.storage.stores.base import Sink, Splits, Store
from pyrite.storage.stores.cassandra.values import CqlType, from_driver, spark_type, to_driver
from pyrite.storage.stores.rows import batches_of

Range = tuple[int, int]
"""The tokens above the first, up to and with the second."""

_PREFIX = "spark.cassandra."
# No key has the lowest token.
_RINGS = {"Murmur3Partitioner": (-(1 << 63), (1 << 63) - 1), "RandomPartitioner": (-1, 1 << 127)}
_KEYS_TO_LOOK_UP = ("text", "varchar", "tinyint", "smallint", "int", "bigint")


def token_ranges(ring: Sequence[int], whole: Range, least: int) -> list[Range]:
    """At least `least` ranges that hold each token once, none of which spans a token of the ring."""
    lowest, highest = whole
    even = (lowest + (highest - lowest) * n // least for n in range(least))
    return list(pairwise(sorted({*ring, *even, highest})))


class Retries(RetryPolicy):
    """The driver gives up on a busy replica at once. All statements here can be repeated."""

    def __init__(self, count: int) -> None:
        self._count = count

    def on_read_timeout(self, *_: Any, retry_num: int, **__: Any) -> tuple[int, None]:
        return self.RETRY if retry_num < self._count else self.RETHROW, None

    on_write_timeout = on_read_timeout


class _Split(NamedTuple):
    condition: str
    parameters: Sequence[Sequence[Any]]
    """The statement runs once for each."""


class _Table(NamedTuple):
    types: Mapping[str, CqlType]
    partition_key: Sequence[str]


class Cassandra(Store):
    name = "cassandra"
    empties_before_overwriting = True

    def __init__(self, options: Options) -> None:
        settings = {key: value for key, value in options.settings.items() if key.startswith(_PREFIX)}
        super().__init__(Options(settings | options.values, options.semantics))
        self._keyspace, self._bare_name = self.required("keyspace"), self.required("table")
        self.table_name = f"{protect_name(self._keyspace)}.{protect_name(self._bare_name)}"
        for name in ("connection.config.cloud.path", "connection.ssl.trustStore.path", "output.timestamp"):
            self.options.only(_PREFIX + name)
        for name in ("output.ifNotExists", "connection.ssl.clientAuth.enabled"):
            self.options.only(_PREFIX + name, "false")
        for name in self.options.values:
            if name.startswith(("writetime", "ttl.", "cluster")):
                self.options.only(name)

    @contextmanager
    def _session(self, direction: str = "input") -> Iterator[Any]:
        options = self.options
        default = "LOCAL_ONE" if direction == "input" else "LOCAL_QUORUM"
        levels = [name.lower() for name in ConsistencyLevel.name_to_value]
        level = options.choice(f"{_PREFIX}{direction}.consistency.level", levels, default)
        profile = ExecutionProfile(
            TokenAwarePolicy(DCAwareRoundRobinPolicy(options.text(f"{_PREFIX}connection.localDC", ""))),
            retry_policy=Retries(options.parsed(f"{_PREFIX}query.retry.count", int, 60)),
            consistency_level=ConsistencyLevel.name_to_value[level.upper()],
            request_timeout=options.parsed(f"{_PREFIX}read.timeoutMS", int, 120_000) / 1000,
            row_factory=tuple_factory,
        )
        user, password = options.find(f"{_PREFIX}auth.username"), options.find(f"{_PREFIX}auth.password")
        cluster = Cluster(
            [host.strip() for host in options.text(f"{_PREFIX}connection.host", "localhost").split(",")],
            port=options.parsed(f"{_PREFIX}connection.port", int, 9042),
            auth_provider=PlainTextAuthProvider(user, password) if user else None,
            ssl_context=ssl.create_default_context() if options.flag(f"{_PREFIX}connection.ssl.enabled") else None,
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
        )
        with cluster:
            session = cluster.connect()
            session.default_fetch_size = options.parsed(f"{_PREFIX}input.fetch.sizeInRows", int, 1000)
            yield session

    def _described(self, session: Any) -> _Table:
        columns = session.prepare(f"SELECT * FROM {self.table_name}").result_metadata
        keyspace = session.cluster.metadata.keyspaces[self._keyspace]
        metadata = (keyspace.tables | keyspace.views)[self._bare_name]
        return _Table({name: cql for _, _, name, cql in columns}, [column.name for column in metadata.partition_key])

    def schema(self, given: t.StructType | None) -> t.StructType:
        if given is not None:
            raise AnalysisException("A Cassandra table has its own schema; the reader must not give one.")
        with self._session() as session:
            types = self._described(session).types
        return t.StructType([t.StructField(name, spark_type(cql)) for name, cql in types.items()])

    def splits(self, columns: t.StructType, filters: Sequence[f.Filter]) -> Splits:
        read = partial(self._read, columns)
        with self._session() as session:
            table = self._described(session)
            key = [protect_name(name) for name in table.partition_key]
            if values := _key_values(table, filters if self.options.flag("pushdown", True) else ()):
                return Splits([_Split(" AND ".join(f"{name} = ?" for name in key), [values])], read, in_workers=True)
            by_hosts = self._ranges_by_hosts(session.cluster.metadata)
        token = f"token({', '.join(key)})"
        each_share = -(-Database.current().engine.cores // len(by_hosts))
        splits, locations = [], []
        for hosts, ranges in by_hosts.items():
            for n in range(min(each_share, len(ranges))):
                splits.append(_Split(f"{token} > ? AND {token} <= ?", ranges[n::each_share]))
                locations.append(hosts)
        return Splits(splits, read, locations, in_workers=True)

    def _ranges_by_hosts(self, metadata: Any) -> dict[tuple[str, ...], list[Range]]:
        partitioner, tokens = metadata.partitioner.rpartition(".")[2], metadata.token_map
        if partitioner not in _RINGS:
            raise not_implemented(f"Cassandra's {partitioner}")
        by_hosts = defaultdict(list)
        ring = [token.value for token in tokens.ring]
        for low, high in token_ranges(ring, _RINGS[partitioner], Database.current().engine.cores):
            replicas = tokens.get_replicas(self._keyspace, tokens.token_class(high))
            by_hosts[tuple(sorted(host.address for host in replicas))].append((low, high))
        return by_hosts

    def _read(self, columns: t.StructType, split: _Split) -> Iterator[pa.RecordBatch]:
        names = ", ".join(map(protect_name, columns.names))
        with self._session() as session:
            statement = session.prepare(f"SELECT {names} FROM {self.table_name} WHERE {split.condition}")
            types = [cql for *_, cql in statement.result_metadata]
            # Iterating over a result fetches its further pages.
            rows = (row for parameters in split.parameters for row in session.execute(statement, parameters))
            yield from batches_of((list(map(from_driver, row, types)) for row in rows), columns)

    def sink(self, schema: t.StructType, mode: SaveMode, partition_by: Sequence[str]) -> Sink | None:
        with self._session() as session:
            types = self._described(session).types
            if unknown := [name for name in schema.names if name not in types]:
                message = f"The table {self.table_name} has no column `{unknown[0]}`."
                raise AnalysisException(message, "COLUMN_NOT_DEFINED_IN_TABLE")
            if any(cql.typename == "counter" for cql in types.values()):
                raise not_implemented("writing Cassandra's counters")
            if mode is SaveMode.OVERWRITE:
                if not self.options.flag("confirm.truncate"):
                    raise AnalysisException("Overwriting first empties the table. Set confirm.truncate to allow that.")
                session.execute(f"TRUNCATE {self.table_name}")
            elif mode is not SaveMode.APPEND:
                # The result's `one` would look only at the first page, which may be empty.
                has_rows = any(session.execute(f"SELECT * FROM {self.table_name} LIMIT 1"))
                if has_rows and self.leaves_alone(mode):
                    return None
        return _RowSink(self, schema.names)


def _key_values(table: _Table, filters: Sequence[f.Filter]) -> list[Any] | None:
    """The one partition's key, if the filters give all of it."""
    equal = {each.attribute: each.value for each in filters if isinstance(each, f.EqualTo) and each.value != ""}
    if all((name,) in equal and table.types[name].typename in _KEYS_TO_LOOK_UP for name in table.partition_key):
        return [equal[name,] for name in table.partition_key]
    return None


class _RowSink(Sink):
    in_workers = True

    def __init__(self, store: Cassandra, names: Sequence[str]) -> None:
        self._store = store
        self._names = names

    def write(self, batches: Iterator[pa.RecordBatch]) -> None:
        options, names = self._store.options, self._names
        insert = f"INSERT INTO {self._store.table_name} ({', '.join(map(protect_name, names))})"
        insert += f" VALUES ({', '.join('?' * len(names))})"
        if seconds := options.parsed("ttl", int, options.parsed(f"{_PREFIX}output.ttl", int, 0)):
            insert += f" USING TTL {seconds}"
        null = UNSET_VALUE if options.flag(f"{_PREFIX}output.ignoreNulls") else None
        with self._store._session("output") as session:
            statement = session.prepare(insert)
            types = [column.type for column in statement.column_metadata]
            for batch in batches:
                columns = [
                    [null if value is None else to_driver(value, cql) for value in array.to_pylist()]
                    for array, cql in zip(batch.columns, types, strict=True)
                ]
                execute_concurrent_with_args(session, statement, list(zip(*columns, strict=True)))
