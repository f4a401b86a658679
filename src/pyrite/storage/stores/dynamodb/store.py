"""A DynamoDB table as a store."""

from __future__ import annotations

import random
import time
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from functools import cached_property, partial
from threading import Lock
from typing import Any

import boto3
import pyarrow as pa
from botocore.config import Config

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.native.database import Database
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import check_names
from pyrite.storage.options import Options
from pyrite.storage.stores import filters as f
from pyrite.storage.stores.aws import outwait_throttling
from pyrite.storage.stores.base import Sink, Splits, Store
from pyrite.storage.stores.dynamodb import items
from pyrite.storage.stores.rows import batches_of, misfit

Request = dict[str, Any]

_SEGMENT_BYTES = 128 << 20
# DynamoDB's limits, and counts that keep an expression within its 4 kB.
_BATCH_ITEMS = 25
_KEY_BYTES = 2048
_MAX_PROJECTED = 300
_MAX_FILTERS = 20
# A request has at most 16 MB of JSON, which is at most twice as long as what `ascii` makes of it.
_BATCH_CHARACTERS = 6 << 20
# One page of a scan takes a small table's capacity for a minute.
_THROTTLED_SECONDS = 600
_CLIENT_OPTIONS = {
    "region_name": "region",
    "aws_access_key_id": "accessKey",
    "aws_secret_access_key": "secretKey",
    "aws_session_token": "sessionToken",
}


class DynamoDb(Store):
    name = "dynamodb"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.table_name = self.required("tableName", "dynamodb.input.tableName", "dynamodb.output.tableName", "path")
        for name in ("roleArn", "providerClassName", "indexName", "dynamodb.sts.roleArn"):
            options.only(name)
        for name in ("update", "delete"):
            options.only(name, "false")

    def _client(self) -> closing[Any]:
        session = boto3.Session(**{name: self.options.find(option) for name, option in _CLIENT_OPTIONS.items()})
        config = Config(retries={"mode": "standard", "total_max_attempts": 5}, parameter_validation=False)
        return closing(session.client("dynamodb", endpoint_url=self.options.find("endpoint"), config=config))

    @cached_property
    def _description(self) -> dict[str, Any]:
        with self._client() as client:
            return outwait_throttling(_THROTTLED_SECONDS, client.describe_table, TableName=self.table_name)["Table"]

    @property
    def _keys(self) -> dict[str, str]:
        """The tag of the partition key, and then that of any sort key."""
        tags = {each["AttributeName"]: each["AttributeType"] for each in self._description["AttributeDefinitions"]}
        keys = sorted(self._description["KeySchema"], key=lambda key: key["KeyType"] != "HASH")
        return {key["AttributeName"]: tags[key["AttributeName"]] for key in keys}

    def _items(self, request: Request) -> Iterator[items.Value]:
        """A page may be empty although there are later items."""
        is_consistent = self.options.flag("stronglyConsistentReads", True)
        request = request | {"TableName": self.table_name, "ConsistentRead": is_consistent}
        with self._client() as client:
            read = client.query if "KeyConditionExpression" in request else client.scan
            while True:
                page = outwait_throttling(_THROTTLED_SECONDS, read, **request)
                yield from page["Items"]
                if not page.get("LastEvaluatedKey"):
                    return
                request["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def _segments(self) -> list[Request]:
        fitting = max(Database.current().engine.cores, self._description.get("TableSizeBytes", 0) // _SEGMENT_BYTES)
        count = self.options.parsed("readPartitions", int, self.options.parsed("dynamodb.splits", int, fitting))
        if count < 1:
            raise self.options.invalid("readPartitions", "it must be positive.")
        return [{"Segment": n, "TotalSegments": count} for n in range(count)]

    def schema(self, given: t.StructType | None) -> t.StructType:
        """Every item is looked at, since a sample would miss attributes."""
        keys = self._keys
        if given is not None:
            return given.toNullable()
        shape, lock = items.Shape(), Lock()
        shape.add({"M": {name: {tag: "0"} for name, tag in keys.items()}})

        def look_at(segment: Request) -> None:
            for item in self._items(segment):
                with lock:
                    shape.add({"M": item})

        with ThreadPoolExecutor(Database.current().engine.cores) as pool:
            list(pool.map(look_at, self._segments()))
        schema = shape.type
        assert isinstance(schema, t.StructType)
        check_names(schema.names, self.options)
        return t.StructType([*(schema[name] for name in keys), *(field for field in schema if field.name not in keys)])

    def splits(self, columns: t.StructType, filters: Sequence[f.Filter]) -> Splits:
        filters = filters if self.options.flag("filterPushdown", True) else ()
        requests = self._queries(filters) or [segment | _filtering(filters) for segment in self._segments()]
        if len(columns) <= _MAX_PROJECTED:
            names = {f"#c{n}": name for n, name in enumerate(columns.names)}
            for request in requests:
                request["ProjectionExpression"] = ",".join(names)
                request["ExpressionAttributeNames"] = request.get("ExpressionAttributeNames", {}) | names
        count = min(len(requests), len(self._segments()))
        return Splits([requests[n::count] for n in range(count)], partial(self._read, columns), in_workers=True)

    def _queries(self, filters: Sequence[f.Filter]) -> list[Request]:
        """A request for each value, if a filter lists those of the partition key."""
        key, tag = next(iter(self._keys.items()))
        for each in filters:
            if isinstance(each, f.EqualTo | f.In) and each.attribute == (key,):
                wanted = dict.fromkeys(each.value if isinstance(each, f.In) else [each.value])
                values = [value for value in map(_exact_value, wanted) if tag in value]
                if len(values) == len(wanted) and all(0 < len(value[tag].encode()) <= _KEY_BYTES for value in values):
                    query = {"KeyConditionExpression": "#k = :k", "ExpressionAttributeNames": {"#k": key}}
                    return [query | {"ExpressionAttributeValues": {":k": value}} for value in values]
        return []

    def _read(self, columns: t.StructType, requests: Sequence[Request]) -> Iterator[pa.RecordBatch]:
        def value(item: items.Value, field: t.StructField) -> Any:
            try:
                return items.decode(item.get(field.name), field.dataType)
            except ValueError as error:
                raise misfit(field, error) from None

        found = (item for request in requests for item in self._items(request))
        return batches_of(([value(item, field) for field in columns] for item in found), columns)

    def sink(self, schema: t.StructType, mode: SaveMode, partition_by: Sequence[str]) -> Sink | None:
        if mode is SaveMode.OVERWRITE:
            raise not_implemented('overwriting a DynamoDB table (the mode "append" replaces items by key)')
        if missing := [key for key in self._keys if key not in schema.names]:
            raise AnalysisException(
                f"The table {self.table_name} has the key `{missing[0]}`, but no column is called so."
            )
        for field in schema:
            if not items.is_writable(field.dataType):
                message = f"DynamoDB can't hold `{field.name}`, which is {t.sql_name(field.dataType)}."
                raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")
        if mode is not SaveMode.APPEND and any(self._items({"Limit": 1})) and self.leaves_alone(mode):
            return None
        return _ItemSink(self, schema)


def _exact_value(value: Any) -> items.Value:
    """Empty for a value that DynamoDB may compare differently."""
    if isinstance(value, str):
        return {"S": value}
    return {"N": str(value)} if type(value) in (int, Decimal) else {}


def _filtering(filters: Sequence[f.Filter]) -> Request:
    """An attribute of another type always passes, as it may be read as the column's."""
    tests, names = [], {}
    values: dict[str, items.Value] = {}
    for n, each in enumerate(filters[:_MAX_FILTERS]):
        if not isinstance(each, f.Comparison) or len(each.attribute) > 1 or not (value := _exact_value(each.value)):
            continue
        if type(each) in f.SYMBOLS:
            test = f"#f{n} {f.SYMBOLS[type(each)]} :f{n}"
        elif isinstance(each, f.StringStartsWith):
            test = f"begins_with(#f{n}, :f{n})"
        else:
            continue
        tests.append(f"(NOT attribute_type(#f{n}, :t{n}) OR {test})")
        names[f"#f{n}"] = each.attribute[0]
        values |= {f":f{n}": value, f":t{n}": {"S": next(iter(value))}}
    if not tests:
        return {}
    return {
        "FilterExpression": " AND ".join(tests),
        "ExpressionAttributeNames": names,
        "ExpressionAttributeValues": values,
    }


class _ItemSink(Sink):
    in_workers = True

    def __init__(self, store: DynamoDb, schema: t.StructType) -> None:
        self._store = store
        self._schema = schema

    def write(self, batches: Iterator[pa.RecordBatch]) -> None:
        keys = list(self._store._keys)
        # A request must not name a key twice. The later row wins, as it would across requests.
        pending: dict[Hashable, items.Value] = {}
        size = 0
        with self._store._client() as client:
            for row in (row for batch in batches for row in batch.to_pylist()):
                pending[tuple(row[key] for key in keys)] = item = items.encode(row, self._schema)["M"]
                size += len(ascii(item))
                if len(pending) == _BATCH_ITEMS or size > _BATCH_CHARACTERS:
                    self._put(client, list(pending.values()))
                    pending, size = {}, 0
            self._put(client, list(pending.values()))

    def _put(self, client: Any, some: Sequence[items.Value]) -> None:
        """A busy table takes only some of the items, and gives the rest back. If it takes none, it raises."""
        table = self._store.table_name
        requests = [{"PutRequest": {"Item": item}} for item in some]
        pause = 0.05
        while requests:
            answer = outwait_throttling(_THROTTLED_SECONDS, client.batch_write_item, RequestItems={table: requests})
            # The table may have been named by its ARN.
            if requests := [request for each in answer["UnprocessedItems"].values() for request in each]:
                time.sleep(random.uniform(0.5, 1) * pause)
                pause = min(2 * pause, 5)
