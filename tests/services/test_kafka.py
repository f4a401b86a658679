"""Kafka as a stream's source and sink, and as a store. See `kafka_cluster` for a real broker."""

import datetime as dt
import json
import random
import socket
import threading
import time
from contextlib import closing, contextmanager

import pytest
from confluent_kafka import KafkaError
from kafka_cluster import on_mock, on_real, open_cluster
from streams import Collected, batches_of, failure_of, rows_of, start_failing

from pyrite.errors import AnalysisException, IllegalArgumentException, PySparkException, StreamingQueryException
from pyrite.sql import functions as F

PRODUCE, FETCH = 0, 1
HASTY = {"kafkaConsumer.pollTimeoutMs": 1000}


@pytest.fixture
def kafka(spark):
    with closing(open_cluster()) as cluster:
        cluster.options = {"kafka.bootstrap.servers": cluster.servers}
        cluster.read = lambda **options: spark.read.format("kafka").load(**cluster.options | options)
        cluster.stream = lambda **options: spark.readStream.format("kafka").load(
            **cluster.options | {"startingOffsets": "earliest"} | options
        )
        cluster.write = lambda frame, **options: frame.write.format("kafka").save(**cluster.options | options)
        yield cluster
        for query in spark.streams.active:
            query.stop()


def numbers(frame):
    return frame.select(F.col("value").cast("string").cast("int"))


def flat(rows):
    return [value for (value,) in rows]


def stored(frame):
    return flat(numbers(frame).collect())


def test_records_have_sparks_columns(kafka):
    topic = kafka.topic()
    now = int(time.time())
    kafka.send(topic, ["v"], 1, key=b"\xff", timestamp=now * 1000 + 5, headers=[("h", b"1"), ("h", None)])
    kafka.send(topic, [None], 1, timestamp=now * 1000)
    moment = dt.datetime.fromtimestamp(now)
    expected = [
        (b"\xff", b"v", topic, 1, 0, moment.replace(microsecond=5000), 0, [("h", b"1"), ("h", None)]),
        (None, None, topic, 1, 1, moment, 0, None),
    ]
    frame = kafka.read(subscribe=topic, includeHeaders=True)
    assert frame.schema.simpleString() == (
        "struct<key:binary,value:binary,topic:string,partition:int,offset:bigint,timestamp:timestamp,"
        "timestampType:int,headers:array<struct<key:string,value:binary>>>"
    )
    assert list(map(tuple, frame.collect())) == expected
    assert rows_of(kafka.stream(subscribe=topic, includeHeaders=True)) == expected
    assert list(map(tuple, kafka.read(subscribe=topic).collect())) == [row[:-1] for row in expected]
    assert frame.count() == 2


def test_the_options_choose_partitions_and_offsets(kafka):
    one, two = kafka.topic(prefix="a"), kafka.topic(1, prefix="b")
    kafka.send(one, range(5))
    kafka.send(one, range(10, 15), 1)
    kafka.send(two, [20])
    everything = [*range(5), *range(10, 15), 20]
    assert stored(kafka.read(subscribe=f"{two}, {one}", minPartitions=7)) == everything
    assert flat(rows_of(numbers(kafka.stream(subscribePattern=f"{one}|{two}|b")))) == everything
    assert stored(kafka.read(assign=json.dumps({one: [1]}))) == list(range(10, 15))
    starts, ends = json.dumps({one: {"0": 3, "1": -2}}), json.dumps({one: {"0": -1, "1": 2}})
    assert stored(kafka.read(subscribe=one, startingOffsets=starts, endingOffsets=ends)) == [3, 4, 10, 11]
    assert stored(kafka.read(subscribePattern="no-topic-has-this-name")) == []
    with pytest.raises(IllegalArgumentException, match="exactly the partitions"):
        kafka.read(subscribe=one, startingOffsets=json.dumps({one: {"0": 3}})).count()
    with pytest.raises(AnalysisException, match=f"no topic or partition {one}-7"):
        kafka.read(assign=json.dumps({one: [7]})).count()


def test_a_stream_starts_at_the_end_and_goes_on_from_its_checkpoint(spark, kafka, tmp_path):
    topic = kafka.topic()
    kafka.send(topic, [0])
    stream = numbers(spark.readStream.format("kafka").load(**kafka.options, subscribe=topic))
    collected = Collected(stream, tmp_path)
    kafka.send(topic, [1, 2], 1)
    assert flat(collected.available()) == [1, 2]
    assert collected.query.lastProgress.sources[0]["endOffset"] == {topic: {"0": 1, "1": 2}}
    collected.query.stop()
    kafka.send(topic, [3])
    assert "ZeroDivisionError" in failure_of(start_failing(stream, tmp_path))
    kafka.send(topic, [4])
    assert batches_of(stream, tmp_path) == [[(3,)], [(4,)]]


def test_limits_share_a_batch_among_the_partitions(kafka):
    topic = kafka.topic()
    kafka.send(topic, range(9))
    kafka.send(topic, range(10, 13), 1)
    batches = batches_of(numbers(kafka.stream(subscribe=topic, maxOffsetsPerTrigger=4)))
    assert list(map(flat, batches)) == [[0, 1, 2, 10], [3, 4, 5, 11], [6, 7, 8, 12]]
    waiting = Collected(numbers(kafka.stream(subscribe=topic, minOffsetsPerTrigger=13)))
    assert waiting.available() == []
    kafka.send(topic, [9])
    assert len(waiting.available()) == 13
    delayed = Collected(numbers(kafka.stream(subscribe=topic, minOffsetsPerTrigger=99, maxTriggerDelay="200ms")))
    assert len(delayed.awaited(13)) == 13


def test_a_backlog_is_cut_and_no_row_is_late_for_that(kafka, monkeypatch):
    monkeypatch.setattr("pyrite.sql.streaming.sources.kafka.MAX_BATCH_ROWS", 10)
    topic = kafka.topic()
    kafka.send(topic, range(5000, 1500, -100))
    times = numbers(kafka.stream(subscribe=topic)).select(F.timestamp_seconds("value").alias("t"))
    counts = times.withWatermark("t", "0 seconds").groupBy(F.window("t", "1000 seconds")).count().select("count")
    assert [sum(flat(batch)) for batch in batches_of(counts)] == [0, 0, 0, 0, 34]


@pytest.mark.parametrize("for_workers", [1000, 10**6])
def test_many_records_come_in_order(spark, kafka, monkeypatch, for_workers):
    monkeypatch.setattr("pyrite.storage.stores.kafka.reading._RECORDS_FOR_WORKERS", for_workers)
    topic = kafka.topic(3)
    rows = spark.range(150_000).selectExpr("string(id) AS value", "int(id DIV 50000) AS partition")
    kafka.write(rows, topic=topic)
    assert stored(kafka.read(subscribe=topic)) == list(range(150_000))
    batches = batches_of(numbers(kafka.stream(subscribe=topic, maxOffsetsPerTrigger=60_000)))
    assert [len(batch) for batch in batches] == [60_000, 60_000, 30_000]
    assert all(batch == sorted(batch) for batch in batches)
    assert sorted(value for batch in batches for value in flat(batch)) == list(range(150_000))


def test_a_new_topic_is_read_from_its_start(kafka):
    first = kafka.topic()
    collected = Collected(numbers(kafka.stream(subscribePattern=f"{first}.*", startingOffsets="latest")))
    kafka.send(kafka.topic(prefix=first), [1, 2], 1)
    assert flat(collected.available()) == [1, 2]


@on_real
def test_a_new_partition_is_read_from_its_start(kafka):
    topic = kafka.topic(1)
    collected = Collected(numbers(kafka.stream(subscribe=topic, startingOffsets="latest")))
    kafka.grow(topic, 2)
    kafka.send(topic, [1, 2], 1)
    assert flat(collected.available()) == [1, 2]


def transact(kafka, topic, *transactions):
    producer = kafka.producer(**{"transactional.id": topic})
    producer.init_transactions(30)
    for values, commits in transactions:
        producer.begin_transaction()
        for value in values:
            producer.produce(topic, str(value), partition=0)
        producer.flush(30)
        (producer.commit_transaction if commits else producer.abort_transaction)(30)
    time.sleep(0.2)  # The markers are written after the answer.


@pytest.mark.parametrize(
    ("level", "expected"), [(None, [1, 2, 3, 4, 5]), pytest.param("read_committed", [1, 2, 4], marks=on_real)]
)
def test_the_gaps_of_transactions_are_no_loss(kafka, level, expected):
    topic = kafka.topic(1)
    transact(kafka, topic, ([1, 2], True), ([3], False), ([4], True), ([5], False))
    options = {"subscribe": topic, "kafka.isolation.level": level}
    options["kafka.check.crcs"] = False  # The mock's markers have no checksum.
    assert stored(kafka.read(**options)) == expected
    assert flat(rows_of(numbers(kafka.stream(**options, maxOffsetsPerTrigger=1)))) == expected


def test_a_time_after_all_records_is_an_error_or_the_end(kafka):
    topic = kafka.topic(1)
    kafka.send(topic, [1])
    later = int(time.time() + 1000) * 1000
    assert stored(kafka.read(subscribe=topic, endingTimestamp=later)) == [1]
    with pytest.raises(IllegalArgumentException, match="no record at or after"):
        kafka.read(subscribe=topic, startingOffsetsByTimestamp=json.dumps({topic: {"0": later}})).count()
    options = {"startingTimestamp": later, "startingOffsetsByTimestampStrategy": "latest"}
    collected = Collected(numbers(kafka.stream(subscribe=topic, **options)))
    kafka.send(topic, [2])
    assert flat(collected.available()) == [2]


@on_real
def test_times_choose_offsets(kafka):
    topic, now = kafka.topic(1), int(time.time()) * 1000
    for number in range(4):
        kafka.send(topic, [number], timestamp=now + number * 10)
    assert stored(kafka.read(subscribe=topic, startingTimestamp=now + 5, endingTimestamp=now + 30)) == [1, 2]


@pytest.mark.parametrize("limit", [None, 2])
def test_dropped_offsets_stop_the_query_unless_it_may_go_on(kafka, tmp_path, limit):
    topic = kafka.topic()
    kafka.send(topic, [0])
    options = {"subscribe": topic, "maxOffsetsPerTrigger": limit}
    assert flat(rows_of(numbers(kafka.stream(**options)), tmp_path)) == [0]
    for value in range(1, 7):
        kafka.send(topic, [value])
    kafka.trim(topic, 0, 4)
    with pytest.raises(StreamingQueryException, match=f"no longer has the offsets 1 to 3 of {topic}-0"):
        rows_of(numbers(kafka.stream(**options)), tmp_path)
    assert flat(rows_of(numbers(kafka.stream(**options, failOnDataLoss=False)), tmp_path)) == [4, 5, 6]
    assert stored(kafka.read(subscribe=topic)) == [4, 5, 6]
    beyond = {"subscribe": topic, "endingOffsets": json.dumps({topic: {"0": 9, "1": 0}})}
    with pytest.raises(PySparkException, match="offsets 7 to 8"):
        kafka.read(**beyond).count()
    assert stored(kafka.read(**beyond, failOnDataLoss=False)) == [4, 5, 6]


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_topic_that_is_deleted_or_made_anew_stops_the_query(kafka, tmp_path, has_begun):
    topic = kafka.topic(1)
    stream = numbers(kafka.stream(subscribe=topic))
    kafka.send(topic, [0, 1])
    rows_of(stream, tmp_path)
    if has_begun:
        kafka.send(topic, [2])
        failure_of(start_failing(stream, tmp_path))
    kafka.delete(topic)
    with pytest.raises(StreamingQueryException, match="DATA_LOSS"):
        rows_of(stream, tmp_path)
    kafka.create(topic, 1)
    with pytest.raises(StreamingQueryException, match="DATA_LOSS"):
        rows_of(stream, tmp_path)
    with pytest.raises(StreamingQueryException, match="no topic"):
        rows_of(kafka.stream(subscribe=f"{topic}-none"))


def test_rows_are_written_with_their_topic_partition_and_headers(spark, kafka):
    one, two = kafka.topic(), kafka.topic()
    rows = [(one, "k", b"\x00", 1, [("h", b"x"), ("n", None)], 0), (two, None, None, None, None, 0)]
    schema = (
        "topic string, key string, value binary, partition int, headers array<struct<key:string,value:binary>>, x int"
    )
    kafka.write(spark.createDataFrame(rows, schema))
    found = kafka.read(subscribe=f"{one},{two}", includeHeaders=True).select(
        "topic", "key", "value", "headers", "partition"
    )
    by_topic = {row.topic: tuple(row)[1:] for row in found.collect()}
    assert by_topic[one] == (b"k", b"\x00", [("h", b"x"), ("n", None)], 1) and by_topic[two][:3] == (None, None, None)
    kafka.write(spark.createDataFrame(rows, schema), topic=two)
    assert kafka.read(subscribe=two).count() == 3


def murmur2(data):
    """Kafka's hash of a key."""
    factor, mask, whole = 0x5BD1E995, 2**32 - 1, len(data) // 4 * 4
    state = 0x9747B28C ^ len(data)
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * factor & mask
        state = (state * factor ^ (word ^ word >> 24) * factor) & mask
    if data[whole:]:
        state = (state ^ int.from_bytes(data[whole:], "little")) * factor & mask
    state = (state ^ state >> 13) * factor & mask
    return (state ^ state >> 15) & 0x7FFFFFFF


def test_a_key_goes_to_the_partition_that_the_java_client_chooses(spark, kafka):
    topic = kafka.topic(5)
    kafka.write(spark.range(50).selectExpr("repeat(string(id), id % 7) AS key", "'' AS value"), topic=topic)
    rows = kafka.read(subscribe=topic).collect()
    assert len(rows) == 50 and all(row.partition == murmur2(bytes(row.key)) % 5 for row in rows)


def test_a_stream_goes_from_topic_to_topic(kafka, tmp_path):
    source, target = kafka.topic(), kafka.topic(1)
    doubled = numbers(kafka.stream(subscribe=source)).selectExpr("string(value * 2) AS value")
    query = doubled.writeStream.format("kafka").start(**kafka.options, topic=target, checkpointLocation=tmp_path)
    for values in ([1, 2], [3]):
        kafka.send(source, values)
        query.processAllAvailable()
    assert stored(kafka.read(subscribe=target)) == [2, 4, 6]
    assert sum(progress.sink.numOutputRows for progress in query.recentProgress) == 3


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["'v' AS value"], {"topic": None}, "option topic"),
        (["'v' AS other"], {}, "column `value`"),
        (["1 AS value"], {}, "string or binary, not int"),
        (["'v' AS value", "string(NULL) AS topic"], {"topic": None}, "topic is NULL"),
        (["'v' AS value", "9 AS partition"], {}, "Unknown partition"),
        (["repeat('v', 2000000) AS value"], {}, "too large"),
        (["'v' AS value"], {"mode": "overwrite"}, "only be appended"),
        (["'v' AS value"], {"kafka.partitioner.class": "x.Y"}, "kafka.partitioner.class"),
    ],
)
def test_what_can_not_be_written_is_named(spark, kafka, columns, options, message):
    with pytest.raises(PySparkException, match=message):
        kafka.write(spark.range(1).selectExpr(*columns), **{"topic": kafka.topic()} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assign": "{}"}, "exactly one of"),
        ({"subscribe": " , "}, "must name a topic"),
        ({"startingOffsets": "first"}, "must be JSON"),
        ({"endingOffsets": "latest"}, "no end"),
        ({"kafka.bootstrap.servers": ""}, "needs the option kafka.bootstrap.servers"),
        ({"kafka.auto.offset.reset": "earliest"}, "use the option startingOffsets"),
        ({"kafka.metric.reporters": "x.Y"}, "kafka.metric.reporters"),
        ({"kafka.fetch.min.bytes": "many"}, "fetch.min.bytes"),
        ({"kafka.sasl.jaas.config": "a.IAMLoginModule required;"}, "IAMLoginModule"),
    ],
)
def test_an_option_that_is_not_honoured_is_named(kafka, options, message):
    with pytest.raises(PySparkException, match=message):
        rows_of(kafka.stream(**{"subscribe": "t"} | options))


@on_mock
def test_a_new_leader_and_a_short_outage_lose_and_repeat_nothing(kafka):
    topic = kafka.topic(1)
    collected = Collected(numbers(kafka.stream(subscribe=topic)))
    for broker in (1, 2, 3):
        kafka.refuse(FETCH, KafkaError.NOT_LEADER_FOR_PARTITION)
        kafka.send(topic, [broker])
        kafka.set_leader(topic, 0, broker)
        collected.available()
    kafka.switch("down")
    time.sleep(1.2)
    kafka.switch("up")
    kafka.send(topic, [4])
    assert flat(collected.available()) == [1, 2, 3, 4]


@on_mock
def test_the_choice_of_a_new_leader_is_waited_for(spark, kafka, monkeypatch):
    monkeypatch.setattr("pyrite.storage.stores.kafka.client._PATIENCE_SECONDS", 0.3)
    topic = kafka.topic(1)

    @contextmanager
    def election():
        kafka.set_leader(topic, 0, -1)
        (timer := threading.Timer(1, kafka.set_leader, [topic, 0, 1])).start()
        try:
            yield
        finally:
            timer.join()  # It must not outlive the cluster.

    with election():
        kafka.write(spark.sql("SELECT '1' AS value"), topic=topic)
    with election():
        assert stored(kafka.read(subscribe=topic)) == [1]


@on_mock
def test_a_cluster_that_fails_or_refuses_stops_the_query(spark, kafka):
    topic, row = kafka.topic(1), spark.sql("SELECT '1' AS value")
    kafka.refuse(PRODUCE, KafkaError.TOPIC_AUTHORIZATION_FAILED)
    with pytest.raises(PySparkException, match=r"has not taken a record.*authorization"):
        kafka.write(row, topic=topic)
    kafka.write(row, topic=topic)
    kafka.refuse(FETCH, KafkaError.TOPIC_AUTHORIZATION_FAILED)
    with pytest.raises(PySparkException, match="authorization"):
        kafka.read(subscribe=topic).count()
    collected = Collected(kafka.stream(subscribe=topic, **HASTY))
    collected.available()
    kafka.switch("down")
    assert "does not answer" in failure_of(collected.query)
    with pytest.raises(PySparkException, match=r"does not answer.*Connection refused"):
        kafka.write(row, topic=topic, **{"kafka.max.block.ms": 500})


def test_a_login_is_translated_and_never_shown(spark, capsys):
    jaas = r'org.apache.kafka.common.security.scram.ScramLoginModule required username = "me" password="s3;\"cr et";'
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        options = {
            "kafka.bootstrap.servers": f"127.0.0.1:{deaf.getsockname()[1]}",
            "kafka.security.protocol": "SASL_PLAINTEXT",
            "kafka.sasl.mechanism": "SCRAM-SHA-512",
            "kafka.sasl.jaas.config": jaas,
        }
        frame = spark.read.format("kafka").load(subscribe="t", **options)
        with pytest.raises(PySparkException, match="Connection refused") as refused:
            frame.count()
    with pytest.raises(IllegalArgumentException, match="one entry") as malformed:
        spark.read.format("kafka").load(subscribe="t", **options | {"kafka.sasl.jaas.config": jaas + "x"})
    spark.catalog.createTable("topics", source="kafka", subscribe="t", **options)
    spark.sql("DESCRIBE EXTENDED topics").show(100, False)
    spark.sql("SHOW CREATE TABLE topics").show(100, False)
    spark.sql("DROP TABLE topics")
    assert "cr et" not in f"{refused.value} {malformed.value} {capsys.readouterr().out}"

    from pyrite.storage.options import Options
    from pyrite.storage.stores.kafka.settings import for_consumer

    properties = for_consumer(Options(options, spark._semantics))
    assert (properties["sasl.username"], properties["sasl.password"]) == ("me", 's3;"cr et')


@pytest.mark.parametrize("kind", ["PEM", "PKCS12"])
def test_javas_stores_serve_for_a_handshake_of_tls(spark, tmp_path, kind):
    """The server asks for the client's certificate, and knows nothing of Kafka."""
    import ssl

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import pkcs12

    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=me"), dt.datetime.now()
    day, pem = dt.timedelta(days=1), serialization.Encoding.PEM
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(
        key, hashes.SHA256()
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "PEM").write_bytes(private + certificate.public_bytes(pem))
    locked = serialization.BestAvailableEncryption(b"store-word")
    (tmp_path / "PKCS12").write_bytes(pkcs12.serialize_key_and_certificates(b"me", key, certificate, None, locked))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "PEM")
    context.load_cert_chain(tmp_path / "PEM")
    context.verify_mode, peers = ssl.CERT_REQUIRED, []
    with context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True) as server:

        def accept():
            with server.accept()[0] as peer:
                peers.append(peer.getpeercert()["subject"])

        server.settimeout(30)
        (thread := threading.Thread(target=accept)).start()
        options = {"bootstrap.servers": f"127.0.0.1:{server.getsockname()[1]}", "security.protocol": "SSL"}
        options["ssl.endpoint.identification.algorithm"] = ""
        for store in ("ssl.truststore", "ssl.keystore"):
            options |= {f"{store}.type": kind, f"{store}.location": tmp_path / kind}
            options |= {f"{store}.password": "store-word"} if kind == "PKCS12" else {}
        reader = spark.read.format("kafka").options(
            subscribe="t", **HASTY, **{f"kafka.{k}": v for k, v in options.items()}
        )
        with pytest.raises(PySparkException, match="does not answer"):
            reader.load().count()
        thread.join()
    assert peers == [((("commonName", "me"),),)]
    (tmp_path / kind).write_bytes(b"\xfe\xed\xfe\xed")
    with pytest.raises(IllegalArgumentException, match="keytool"):
        reader.load()


@pytest.mark.parametrize("sink", ["parquet", "delta"])
def test_stopping_at_any_moment_loses_and_repeats_nothing(spark, kafka, tmp_path, sink):
    draw, topic, count, out = random.Random(sink), kafka.topic(3), 0, str(tmp_path / "out")

    def start():
        stream = numbers(kafka.stream(subscribe=topic, maxOffsetsPerTrigger=draw.choice([50, 400, None])))
        return stream.writeStream.format(sink).start(out, checkpointLocation=tmp_path / "checkpoint")

    for _ in range(8):
        kafka.send(topic, range(count, count := count + draw.randrange(500)), draw.randrange(3))
        query = start()
        time.sleep(draw.uniform(0, 0.1))
        query.stop()
    start().processAllAvailable()
    assert sorted(flat(spark.read.format(sink).load(out).collect())) == list(range(count))
