import datetime as dt
import json
import sys
import threading
import traceback
import urllib.request
import uuid
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from frames import values
from servers import HOST, free_port, serving

from pyrite.errors import AnalysisException, PySparkException

SECRET = "dynamo-secret-of-tests"


@pytest.fixture(scope="module")
def endpoint():
    port = free_port()
    with serving([sys.executable, "-m", "moto.server", "-H", HOST, "-p", port], port):
        yield f"http://{HOST}:{port}"


class Table:
    """A new table whose key is `id`, a number."""

    def __init__(self, spark, endpoint):
        self.spark, self.name = spark, f"t{uuid.uuid4().hex}"
        self.options = {"endpoint": endpoint, "region": "us-east-1", "accessKey": "testkey", "secretKey": SECRET}
        self.options["tableName"] = self.name
        self.client = boto3.Session("testkey", SECRET, region_name="us-east-1").client(
            "dynamodb", endpoint_url=endpoint
        )
        self.client.create_table(
            TableName=self.name,
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "N"}],
            BillingMode="PAY_PER_REQUEST",
        )

    def put(self, id, **attributes):
        self.client.put_item(TableName=self.name, Item={"id": {"N": str(id)}, **attributes})

    def read(self, schema=None, **options):
        return self.spark.read.load(format="dynamodb", schema=schema, **self.options | options)

    def write(self, frame, mode="append", **options):
        frame.write.save(format="dynamodb", mode=mode, **self.options | options)


@pytest.fixture
def table(spark, endpoint):
    return Table(spark, endpoint)


def test_values_come_back_as_they_were_written(spark, table):
    schema = "id long, exact decimal(38,20), x double, b binary, day date, at timestamp, m map<string, array<int>>"
    exact = Decimal("123456789012345678.12345678901234567891")
    rows = [(1, exact, 0.1 + 0.2, b"\0", dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3), {"k": [1, None]})]
    rows.append((2, *[None] * 6))
    table.write(spark.createDataFrame(rows, schema))
    assert values(table.read(schema).orderBy("id")) == rows


def test_inference_sees_every_item(table):
    table.put(1, n={"N": "0.125"}, mixed={"N": "1"}, tags={"SS": ["b", "a"]}, doc={"M": {"a": {"BOOL": True}}})
    table.put(2, n={"N": "9" * 30}, mixed={"L": [{"S": "x"}]}, doc={"M": {"b": {"N": "1"}}}, huge={"N": "9" * 38})
    table.put(3, n={"NULL": True}, huge={"N": "0.5"})
    frame = table.read()
    assert frame.schema.simpleString() == (
        "struct<id:bigint,doc:struct<a:boolean,b:bigint>,huge:string,mixed:string,n:decimal(38,3),tags:array<string>>"
    )
    assert values(frame.orderBy("id")) == [
        (1, (True, None), None, "1", Decimal("0.125"), ["a", "b"]),
        (2, (None, 1), "9" * 38, '["x"]', Decimal("9" * 30), None),
        (3, None, "0.5", None, None, None),
    ]
    assert values(frame.where("mixed = '1'").select("id")) == [(1,)]
    with pytest.raises(PySparkException, match="`n` does not fit"):
        table.read("n decimal(38,2)").collect()


def test_segments_pages_and_filters(spark, table):
    table.write(spark.range(40).selectExpr("id", "repeat('x', 100000) AS size", "concat('n', id) AS name"))
    for count in (1, 3):
        found = table.read(readPartitions=count).selectExpr("id", "length(size)")
        assert sorted(values(found)) == [(n, 100000) for n in range(40)]
    frame = table.read("id long, name string")
    assert sorted(values(frame.where("id IN (3, 3, 5, 99)"))) == [(3, "n3"), (5, "n5")]
    assert sorted(values(frame.where("id > 37 AND name LIKE 'n3%'"))) == [(38, "n38"), (39, "n39")]


def test_modes_and_repeated_keys(spark, table):
    table.write(spark.createDataFrame([(1, "a"), (1, "b")], "id long, s string").coalesce(1), "error")
    table.write(spark.range(5), "ignore")
    with pytest.raises(AnalysisException, match="already exists"):
        table.write(spark.range(5), "error")
    with pytest.raises(NotImplementedError, match="overwriting"):
        table.write(spark.range(5), "overwrite")
    with pytest.raises(AnalysisException, match="the key `id`"):
        table.write(spark.range(5).toDF("other"))
    assert values(table.read()) == [(1, "b")]


@contextmanager
def in_front_of(endpoint, habit):
    """A server whose answer is `habit(operation, request, ask_moto)`. A string is the name of an error."""

    class Handler(BaseHTTPRequestHandler):
        def ask_moto(self, request):
            headers = {name: self.headers[name] for name in ("X-Amz-Target", "Authorization", "Content-Type")}
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(urllib.request.Request(endpoint, json.dumps(request).encode(), headers)) as response:
                return json.load(response)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = habit(self.headers["X-Amz-Target"].partition(".")[2], request, self.ask_moto)
            self.send_response(400 if isinstance(answer, str) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"__type": answer} if isinstance(answer, str) else answer).encode())

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()


def test_unprocessed_items_are_sent_again(spark, table, endpoint):
    def takes_ten(operation, request, ask_moto):
        left = []
        if puts := request.get("RequestItems", {}).get(table.name):
            left, puts[10:] = puts[10:], []
        return ask_moto(request) | ({"UnprocessedItems": {table.name: left}} if left else {})

    with in_front_of(endpoint, takes_ten) as busy:
        table.write(spark.range(120), endpoint=busy)
    assert sorted(values(table.read())) == [(n,) for n in range(120)]


def test_a_request_stays_within_16_mb_of_json(spark, table, endpoint):
    written = []

    def measures(operation, request, ask_moto):
        if operation != "BatchWriteItem":
            return ask_moto(request)
        written.extend(request["RequestItems"][table.name])
        return "ValidationException" if len(json.dumps(request)) > 16e6 else {"UnprocessedItems": {}}

    with in_front_of(endpoint, measures) as strict:
        table.write(spark.range(0, 25, 1, 1).selectExpr("id", "repeat('ж', 150000) AS text"), endpoint=strict)
    assert len(written) == 25


def test_an_empty_page_and_long_throttling_do_not_make_a_table_empty(spark, table, endpoint, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    monkeypatch.setattr("pyrite.storage.stores.aws._PAUSE_SECONDS", (0, 0))
    table.put(1)
    habits = [*["ProvisionedThroughputExceededException"] * 30, {"Items": [], "LastEvaluatedKey": {"id": {"N": "0"}}}]

    def hesitates(operation, request, ask_moto):
        return habits.pop(0) if operation == "Scan" and habits else ask_moto(request)

    with in_front_of(endpoint, hesitates) as slow, pytest.raises(AnalysisException, match="already exists"):
        table.write(spark.range(5), "error", endpoint=slow)


def test_keys_never_show(table, capsys):
    table.read().explain(True)
    with pytest.raises(PySparkException, match="ResourceNotFound") as caught:
        table.read(tableName=f"absent.{SECRET}")
    assert SECRET not in capsys.readouterr().out + "".join(traceback.format_exception(caught.value))
