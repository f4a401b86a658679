"""The source `kinesis`, on moto. It runs in this process, so that a test can give it the real service's habits."""

import datetime as dt
import hashlib
import json
import socket
import time
import uuid

import boto3
import pytest
from moto.core.exceptions import JsonRESTError
from moto.core.responses import ActionResult
from moto.kinesis.models import KinesisBackend, kinesis_backends
from moto.kinesis.responses import KinesisResponse
from moto.kinesis.utils import decompose_shard_iterator
from servers import HOST
from streams import Collected, batches_of, failure_of, rows_of, start_failing

from pyrite.errors import PySparkException, StreamingQueryException
from pyrite.sql import functions as F

SECRET = "kinesis-secret-of-tests"


class Stream:
    """A new stream with one shard."""

    def __init__(self, spark, endpoint):
        self.spark, self.name = spark, uuid.uuid4().hex
        self.options = {"endpoint": endpoint, "region": "us-east-1", "awsAccessKey": "testkey", "awsSecretKey": SECRET}
        self.client = boto3.Session("testkey", SECRET, region_name="us-east-1").client("kinesis", endpoint_url=endpoint)
        self.client.create_stream(StreamName=self.name, ShardCount=1)

    @property
    def model(self):
        return kinesis_backends["123456789012"]["us-east-1"].streams[self.name]

    def put(self, *values, shard=0):
        """Straight into a shard: moto's choice of one ignores splits."""
        for value in values:
            self.model.shards[shard_id(shard)].put_record("key", str(value).encode(), "")

    def frame(self, **options):
        given = self.options | {"streamName": self.name, "initialPosition": "trim_horizon"} | options
        return self.spark.readStream.format("kinesis").load(**given)

    def numbers(self, **options):
        return self.frame(**options).selectExpr("int(string(data)) AS n")


def shard_id(number):
    return f"shardId-{number:012}"


def flat(rows):
    return [value for (value,) in rows]


@pytest.fixture
def stream(spark, endpoint):
    yield Stream(spark, endpoint)
    for query in spark.streams.active:
        query.stop()


def test_records_have_their_columns_and_aggregates_are_unpacked(stream):
    before = dt.datetime.now() - dt.timedelta(seconds=1)
    message = b"\n\x01a\n\x01b" + b"\x1a\x05\x08\x01\x1a\x01x" + b"\x1a\xcd\x01\x08\x00\x1a\xc8\x01" + b"y" * 200
    packed = b"\xf3\x89\x9a\xc2" + message + hashlib.md5(message).digest()
    for data in (b"\xff", packed, packed[:-1]):
        stream.client.put_record(StreamName=stream.name, Data=data, PartitionKey="k")
    rows = rows_of(stream.frame())
    assert [(*row[:2], row[4]) for row in rows] == [
        ("k", b"\xff", "1"),
        ("b", b"x", "2"),
        ("a", b"y" * 200, "2"),
        ("k", packed[:-1], "3"),
    ]
    assert all(row[2:4] == (stream.name, shard_id(0)) and before < row[5] <= dt.datetime.now() for row in rows)


def test_it_starts_at_the_end_or_at_a_time_and_goes_on_from_its_checkpoint(stream, tmp_path):
    stream.put(0)
    next(iter(stream.model.shards[shard_id(0)].records.values())).created_at -= dt.timedelta(hours=1)
    moment = dt.datetime.now() - dt.timedelta(minutes=1)
    numbers = stream.numbers(initialPosition=None)
    assert rows_of(numbers, tmp_path) == []
    stream.put(1, 2)
    assert "ZeroDivisionError" in failure_of(start_failing(numbers, tmp_path))
    stream.put(3)
    collected = Collected(numbers, tmp_path)
    collected.available()
    stream.put(4)
    collected.available()
    assert list(map(flat, collected.batches)) == [[1, 2], [3], [4]]
    for position in (f"at_timestamp {moment}", f'{{"at_timestamp": "{moment}"}}'):
        assert flat(rows_of(stream.numbers(initialPosition=position))) == [1, 2, 3, 4]


def change_pages(monkeypatch, change):
    """`change(page)` gives what GetRecords answers in place of moto's page."""
    real = KinesisResponse.get_records
    monkeypatch.setattr(KinesisResponse, "get_records", lambda response: ActionResult(change(real(response).result)))


@pytest.fixture
def shards_end(stream, monkeypatch):
    """As on Kinesis, the last page of a closed shard names no next one."""

    def change(page):
        shard = stream.model.shards[decompose_shard_iterator(page["NextShardIterator"])[1]]
        return page if shard.is_open or page["Records"] else {"Records": [], "MillisBehindLatest": 0}

    change_pages(monkeypatch, change)


def test_a_closed_shard_is_read_until_it_names_no_next_page(stream, shards_end, tmp_path, monkeypatch):
    stream.put(1)
    stream.client.split_shard(StreamName=stream.name, ShardToSplit=shard_id(0), NewStartingHashKey=str(2**127))
    stream.put(2, shard=1)
    real, habits = KinesisResponse.get_records, ["empty"]

    def get_records(response):
        if habits and habits.pop():
            iterator = json.loads(response.body)["ShardIterator"]
            return ActionResult({"Records": [], "MillisBehindLatest": 0, "NextShardIterator": iterator})
        return real(response)

    monkeypatch.setattr(KinesisResponse, "get_records", get_records)
    assert flat(rows_of(stream.numbers(), tmp_path) + rows_of(stream.numbers(), tmp_path)) == [1, 2]


def test_a_batch_runs_again_from_short_pages_and_a_record_needs_no_key(stream, tmp_path, monkeypatch):
    stream.put(1, 2)
    failure_of(start_failing(stream.frame(), tmp_path))
    real = KinesisBackend.get_records
    monkeypatch.setattr(
        KinesisBackend, "get_records", lambda backend, arn, iterator, _: (*real(backend, arn, iterator, 1)[:2], 0)
    )
    change_pages(monkeypatch, lambda page: page | {"Records": [r | {"PartitionKey": None} for r in page["Records"]]})
    assert [row[:2] for row in rows_of(stream.frame(), tmp_path)] == [(None, b"1"), (None, b"2")]


@pytest.mark.parametrize("limit", [None, 2])
def test_a_shard_waits_for_those_that_it_was_split_or_merged_from(stream, shards_end, tmp_path, limit):
    numbers = stream.numbers(maxRecordsPerFetch=limit)
    stream.put(0)
    assert flat(rows_of(numbers, tmp_path)) == [0]
    stream.put(1, 2, 3)
    stream.client.split_shard(StreamName=stream.name, ShardToSplit=shard_id(0), NewStartingHashKey=str(2**127))
    stream.put(10, shard=1)
    stream.put(11, 12, 13, shard=2)
    stream.client.merge_shards(StreamName=stream.name, ShardToMerge=shard_id(1), AdjacentShardToMerge=shard_id(2))
    stream.model.shards[shard_id(3)].records.clear()  # moto has copied those of its parents.
    stream.put(20, shard=3)
    failure_of(start_failing(numbers, tmp_path))
    assert flat(rows_of(numbers, tmp_path)) == [1, 2, 3, 10, 11, 12, 13, 20]


def test_empty_pages_throttling_and_expired_iterators_lose_nothing(stream, monkeypatch):
    monkeypatch.setattr("pyrite.sql.streaming.sources.kinesis.source._PAGE_RECORDS", 2)
    habits = ["empty", None, *["ProvisionedThroughputExceededException"] * 3, "ExpiredIteratorException", None, "empty"]
    real = KinesisBackend.get_records

    def get_records(backend, stream_arn, shard_iterator, limit):
        habit = habits.pop(0) if habits else None
        if habit not in (None, "empty"):
            raise JsonRESTError(habit, "Not now.")
        return (shard_iterator, [], 5000) if habit else real(backend, stream_arn, shard_iterator, limit)

    monkeypatch.setattr(KinesisBackend, "get_records", get_records)
    stream.put(*range(5))
    assert list(map(flat, batches_of(stream.numbers()))) == [list(range(5))] and not habits


def test_all_pages_of_shards_are_read(stream, monkeypatch):
    stream.client.delete_stream(StreamName=stream.name)
    stream.client.create_stream(StreamName=stream.name, ShardCount=12)

    def list_shards(response):
        request = json.loads(response.body)
        assert len(request) == 1  # Kinesis takes a name or a token, not both.
        first = int(request.get("NextToken", 0))
        shards = [shard.to_json() for shard in stream.model.shards.values()][first : first + 5]
        return json.dumps({"Shards": shards} | ({"NextToken": str(first + 5)} if first < 10 else {}))

    monkeypatch.setattr(KinesisResponse, "list_shards", list_shards)
    for shard in range(12):
        stream.put(shard, shard=shard)
    assert flat(rows_of(stream.numbers())) == list(range(12))


def test_a_backlog_is_cut_and_no_row_is_late_for_that(stream, monkeypatch):
    monkeypatch.setattr("pyrite.sql.streaming.sources.kinesis.source._PAGE_RECORDS", 2)
    monkeypatch.setattr("pyrite.sql.streaming.sources.kinesis.source.MAX_BATCH_BYTES", 1)
    stream.put(5000, 4000, 3000, 2000, 1000)
    times = stream.numbers().select(F.timestamp_seconds("n").alias("t")).withWatermark("t", "0 seconds")
    assert batches_of(times.groupBy(F.window("t", "1 second")).count().select("count")) == [[]] * 3 + [[(1,)] * 4]


@pytest.mark.parametrize("has_begun", [False, True])
def test_trimmed_records_stop_the_query_unless_it_may_go_on(stream, tmp_path, has_begun):
    stream.put(0)
    rows_of(stream.numbers(), tmp_path)
    if not has_begun:
        stream.model.retention_period_hours = -1  # All is overdue, but nothing is trimmed yet.
        assert rows_of(stream.numbers(), tmp_path) == []
    stream.put(1, 2)
    if has_begun:
        failure_of(start_failing(stream.numbers(), tmp_path))
    records = stream.model.shards[shard_id(0)].records
    del records[1], records[2]
    with pytest.raises(StreamingQueryException, match="trimmed"):
        rows_of(stream.numbers(), tmp_path)
    assert flat(rows_of(stream.numbers(failOnDataLoss=False), tmp_path)) == [2]


def test_a_stream_that_is_gone_or_made_anew_or_out_of_reach_is_named(stream, tmp_path):
    rows_of(stream.numbers(), tmp_path)
    stream.client.delete_stream(StreamName=stream.name)
    with pytest.raises(StreamingQueryException, match="ResourceNotFound"):
        rows_of(stream.numbers(), tmp_path)
    time.sleep(1)  # moto gives the time of creation in seconds.
    stream.client.create_stream(StreamName=stream.name, ShardCount=1)
    with pytest.raises(StreamingQueryException, match="not the one that the query has read"):
        rows_of(stream.numbers(), tmp_path)
    with socket.socket() as deaf, pytest.raises(StreamingQueryException, match="Could not connect") as refused:
        deaf.bind((HOST, 0))
        rows_of(stream.numbers(endpoint=f"http://{HOST}:{deaf.getsockname()[1]}"))
    assert SECRET not in str(refused.value)


@pytest.mark.parametrize("option", ["initialPosition", "roleArn", "consumerMode", "maxRecordsPerFetch"])
def test_an_option_that_is_not_honoured_is_named(stream, option):
    with pytest.raises(PySparkException, match=option):
        stream.frame(**{option: "x"})
