"""HBase through its Thrift server, with the options and the encodings of the hbase-spark connector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import happybase
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.storage.commit import SaveMode
from pyrite.storage.options import Options
from pyrite.storage.stores import filters as f
from pyrite.storage.stores.base import Sink, Splits, Store
from pyrite.storage.stores.hbase.columns import Column, parse_catalog, parse_mapping
from pyrite.storage.stores.rows import batches_of

KeyRange = tuple[bytes, bytes]
"""From the first key up to the second, which is empty if there is no end."""

_MAPPING = "hbase.columns.mapping"
_ROWS_AT_ONCE = 10_000
# The server takes frames of 2 MB.
_PUT_BYTES = 1 << 20
_CELL_OVERHEAD = 32


def overlap(a: KeyRange, b: KeyRange) -> KeyRange | None:
    start, stop = max(a[0], b[0]), min(filter(None, (a[1], b[1])), default=b"")
    return (start, stop) if not stop or start < stop else None


def wanted_keys(key: Column, filters: Sequence[f.Filter]) -> KeyRange | None:
    """None if no key passes. Only strings and bytes sort in HBase as they do in Spark."""
    wanted: KeyRange | None = (b"", b"")
    for each in filters if key.field.dataType in (t.STRING, t.BINARY) else ():
        if wanted and isinstance(each, f.Comparison) and each.attribute == (key.field.name,):
            values = [key.encode(value) for value in (each.value if isinstance(each, f.In) else [each.value])]
            low, after = min(values), max(values) + b"\0"
            ranges = {
                **dict.fromkeys((f.EqualTo, f.EqualNullSafe, f.In), (low, after)),
                **dict.fromkeys((f.GreaterThan, f.GreaterThanOrEqual), (low, b"")),
                **dict.fromkeys((f.LessThan, f.LessThanOrEqual), (b"", after)),
                f.StringStartsWith: (low, low + b"\xff"),  # UTF-8 has no such byte.
            }
            wanted = overlap(wanted, ranges.get(type(each), wanted))
    return wanted


class HBase(Store):
    name = "hbase"
    # A scan leaves out the rows that have none of its cells, so fewer columns could give fewer rows.
    prunes_columns = False

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._columns: list[Column] = []
        if "catalog" in options:
            self.table_name, self._columns = options.parsed("catalog", parse_catalog, ("", self._columns))
        else:
            self.table_name = self.required("hbase.table", "catalog")
            self.required(_MAPPING)
            self._columns = options.parsed(_MAPPING, parse_mapping, self._columns)
        keys = [column for column in self._columns if column.cell is None]
        if len(keys) != 1:
            raise not_implemented(f"an HBase row key of {len(keys)} columns")
        self._key = keys[0]
        for name in ("timestamp", "timerange.start", "timerange.end", "maxVersions"):
            options.only(f"hbase.spark.query.{name}")
        for name in ("newtable", "timestamp", "minStamp", "maxStamp", "maxVersions"):
            options.only(name)
        self._host = self.required("hbase.thrift.host")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """The server drops a connection that is idle for a minute, so none may wait for the rest of the query."""
        connection = happybase.Connection(
            self._host,
            self.options.parsed("hbase.thrift.port", int, 9090),
            transport="framed" if self.options.flag("hbase.regionserver.thrift.framed") else "buffered",
            protocol="compact" if self.options.flag("hbase.regionserver.thrift.compact") else "binary",
        )
        with closing(connection):
            yield connection.table(self.table_name)

    def schema(self, given: t.StructType | None) -> t.StructType:
        if given is not None:
            raise AnalysisException(f"An HBase table's schema is in {_MAPPING}; the reader must not give one.")
        return t.StructType([column.field for column in self._columns])

    def splits(self, columns: t.StructType, filters: Sequence[f.Filter]) -> Splits:
        with self._opened() as table:
            regions = table.regions()
        if not regions:
            raise AnalysisException(f"There is no HBase table {self.table_name}.", "TABLE_OR_VIEW_NOT_FOUND")
        # Regions give only the cuts, so that no key is missed while one of them is being split.
        hosts = {region["start_key"]: [region["server_name"].decode()] for region in regions if region["server_name"]}
        starts = sorted({b"", *hosts})
        wanted = wanted_keys(self._key, filters)
        splits, locations = [], []
        for region in zip(starts, [*starts[1:], b""], strict=True):
            if wanted and (keys := overlap(region, wanted)):
                splits.append(keys)
                locations.append(hosts.get(region[0], []))
        return Splits(splits, partial(self._read, columns), locations, in_workers=True)

    def _read(self, schema: t.StructType, keys: KeyRange) -> Iterator[pa.RecordBatch]:
        cells = [column.cell for column in self._columns if column.cell]
        start, stop = keys
        while not stop or start < stop:
            with self._opened() as table:
                found = list(table.scan(start, stop or None, columns=cells or None, limit=_ROWS_AT_ONCE))
            rows = ([c.decode(row.get(c.cell) if c.cell else key) for c in self._columns] for key, row in found)
            yield from batches_of(rows, schema)
            if len(found) < _ROWS_AT_ONCE:
                return
            start = found[-1][0] + b"\0"

    def sink(self, schema: t.StructType, mode: SaveMode, partition_by: Sequence[str]) -> Sink:
        """The connector's programs write with no mode, and mean to append."""
        if mode not in (SaveMode.APPEND, SaveMode.ERROR):
            raise not_implemented(f'the mode "{mode.value}" for HBase (the mode "append" replaces cells by key)')
        mapped = {column.field.name: column for column in self._columns}
        for field in schema:
            if field.name not in mapped or mapped[field.name].field.dataType != field.dataType:
                raise AnalysisException(f"The mapping has no column `{field.name}` {t.sql_name(field.dataType)}.")
        if self._key.field.name not in schema.names:
            raise AnalysisException(f"The row key, `{self._key.field.name}`, is not among the columns.")
        return _PutSink(self, [mapped[name] for name in schema.names if mapped[name].cell])


class _PutSink(Sink):
    in_workers = True

    def __init__(self, store: HBase, columns: Sequence[Column]) -> None:
        self._store = store
        self._columns = columns

    def write(self, batches: Iterator[pa.RecordBatch]) -> None:
        for batch in filter(len, batches):
            with self._store._opened() as table:
                self._put(table.batch(), batch.to_pylist())

    def _put(self, puts: Any, rows: Sequence[dict[str, Any]]) -> None:
        key_column, waiting = self._store._key, 0
        for row in rows:
            cells = {c.cell: c.encode(row[c.field.name]) for c in self._columns if row[c.field.name] is not None}
            if row[key_column.field.name] is None or not cells:
                raise ValueError("HBase can't hold a row whose key is NULL, or whose other columns all are.")
            key = key_column.encode(row[key_column.field.name])
            size = len(key) + sum(len(cell or b"") + len(data) + _CELL_OVERHEAD for cell, data in cells.items())
            if waiting + size > _PUT_BYTES:
                puts.send()
                waiting = 0
            puts.put(key, cells)
            waiting += size
        puts.send()
