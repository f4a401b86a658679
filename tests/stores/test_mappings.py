"""The parts of Cassandra and HBase that need no server. Values pass through the clients' own encodings."""

import datetime as dt
import json
import random
from decimal import Decimal
from unittest.mock import MagicMock, Mock

import pyarrow as pa
import pytest
from cassandra import Timeout, cqltypes
from cassandra.cluster import ResponseFuture
from cassandra.protocol import ReadTimeoutErrorMessage, WriteTimeoutErrorMessage

from pyrite.errors import IllegalArgumentException, PySparkException
from pyrite.sql import datasource as ds
from pyrite.sql.types import StructField, StructType
from pyrite.storage.stores.cassandra.store import Retries, token_ranges
from pyrite.storage.stores.cassandra.values import from_driver, spark_type, to_driver
from pyrite.storage.stores.hbase.columns import parse_mapping
from pyrite.storage.stores.hbase.store import overlap, wanted_keys
from pyrite.storage.stores.rows import batches_of

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
RESPONSES = {"required_responses": 2, "received_responses": 1}
MOMENT = dt.datetime(1960, 1, 2, 3, 4, 5, 6000, dt.UTC)


def test_token_ranges_hold_each_token_once():
    rng = random.Random(0)
    for _ in range(200):
        ring, least = rng.sample(range(-20, 20), rng.randrange(1, 6)), rng.randrange(1, 9)
        ranges = token_ranges(ring, (-20, 19), least)
        assert [token for low, high in ranges for token in range(low + 1, high + 1)] == list(range(-19, 20))
        assert len(ranges) >= least
        assert not [token for token in ring for low, high in ranges if low < token < high]


@pytest.mark.parametrize(
    ("marshal", "kind", "value"),
    [
        ("UTF8Type", "string", "é"),
        ("UUIDType", "string", UUID),
        ("InetAddressType", "string", "127.0.0.1"),
        ("IntegerType", "decimal(38,0)", Decimal(10**30)),
        ("DecimalType", "decimal(38,18)", Decimal("-1.25")),
        ("BytesType", "binary", b"\0"),
        ("SimpleDateType", "date", dt.date(1960, 1, 2)),
        ("TimestampType", "timestamp", MOMENT),
        ("TimestampType", "timestamp", dt.datetime(9999, 12, 31, 23, 59, 59, 999000, dt.UTC)),
        ("TimeType", "bigint", 123),
        ("SetType(Int32Type)", "array<int>", [1, 2]),
        ("MapType(UUIDType,ListType(DoubleType))", "map<string,array<double>>", [(UUID, [0.5])]),
        ("TupleType(Int32Type,UTF8Type)", "struct<0:int,1:string>", {"0": 1, "1": None}),
        ("UserType(ks,706f696e74,78:Int32Type,79:UUIDType)", "struct<x:int,y:string>", {"x": 1, "y": UUID}),
    ],
)
def test_cassandras_types(marshal, kind, value):
    cql = cqltypes.lookup_casstype(marshal)
    schema = StructType([StructField("c", spark_type(cql))])
    assert schema[0].dataType.simpleString() == kind
    stored = cql.from_binary(cql.to_binary(to_driver(value, cql), 4), 4)
    table = pa.Table.from_batches(batches_of([[from_driver(stored, cql)]], schema))
    assert table["c"].to_pylist() == [value]


def test_a_double_in_a_decimal_of_cassandra_has_its_short_digits():
    cql = cqltypes.DecimalType
    assert cql.from_binary(cql.to_binary(to_driver(0.1, cql), 4), 4) == Decimal("0.1")


@pytest.mark.parametrize("kind", [ReadTimeoutErrorMessage, WriteTimeoutErrorMessage])
def test_a_request_on_which_a_replica_of_cassandra_times_out_is_repeated(kind):
    """The driver's own request asks the policy, and is answered with a timeout each time."""
    session = MagicMock()
    request = ResponseFuture(session, Mock(), Mock(), None, retry_policy=Retries(3))
    for _ in range(4):
        request._set_result(None, None, None, kind(0, "", {"consistency": 1, "write_type": 0} | RESPONSES))
    assert session.submit.call_count == 3
    with pytest.raises(Timeout):
        request.result()


@pytest.mark.parametrize(
    ("kind", "value", "data"),
    [
        ("STRING", "é", b"\xc3\xa9"),
        ("INT", -2, b"\xff\xff\xff\xfe"),
        ("bigint", 1, b"\0\0\0\0\0\0\0\1"),
        ("DOUBLE", 1.0, b"\x3f\xf0\0\0\0\0\0\0"),
        ("BOOLEAN", True, b"\xff"),
        ("TIMESTAMP", dt.datetime(1970, 1, 1, 0, 0, 1, tzinfo=dt.UTC), b"\0\0\0\0\0\0\x03\xe8"),
    ],
)
def test_hbases_cells(kind, value, data):
    key, column = parse_mapping(f"id STRING :key, c {kind} family:a:b")
    assert (key.cell, column.cell) == (None, b"family:a:b")
    assert (column.encode(value), column.decode(data)) == (data, value)


def test_a_cell_of_another_width_is_named():
    with pytest.raises(PySparkException, match="`n` does not fit"):
        parse_mapping("n INT f:n")[0].decode(b"12345")


def test_hbases_schema_needs_no_server(spark):
    columns = {"id": {"cf": "rowkey", "col": "key", "type": "string"}, "n": {"cf": "f", "col": "n", "type": "int"}}
    catalog = json.dumps({"table": {"namespace": "ns", "name": "t"}, "rowkey": "key", "columns": columns})
    reader = spark.read.format("org.apache.hadoop.hbase.spark").option("hbase.thrift.host", "127.0.0.1")
    assert reader.load(catalog=catalog).dtypes == [("id", "string"), ("n", "int")]
    with pytest.raises(IllegalArgumentException, match="lacks 'table'"):
        reader.load(catalog="{}")


def test_key_ranges_hold_every_key_that_passes():
    (key,) = parse_mapping("id STRING :key")
    words = ["", "a", "a\0", "ab", "b", "é", "😀"]
    tests = {
        ds.EqualTo: str.__eq__,
        ds.LessThan: str.__lt__,
        ds.LessThanOrEqual: str.__le__,
        ds.GreaterThan: str.__gt__,
        ds.StringStartsWith: str.startswith,
        ds.StringEndsWith: str.endswith,
    }
    rng = random.Random(0)
    for _ in range(300):
        filters = [rng.choice(list(tests))(("id",), rng.choice(words)) for _ in range(2)]
        wanted = wanted_keys(key, filters)
        for word in words:
            if all(tests[type(each)](word, each.value) for each in filters):
                assert overlap(wanted, (word.encode(), word.encode() + b"\0"))
    assert wanted_keys(key, [ds.In(("id",), ("b", "a"))]) == (b"a", b"b\0")
