"""DStreams that read from Kinesis, or keep their files and checkpoint in S3. Both are moto's."""

import boto3
import pytest

from pyrite.errors import PySparkNotImplementedError
from pyrite.storage.filesystems.settings import overrides
from pyrite.streaming import StreamingContext
from pyrite.streaming.kinesis import InitialPositionInStream, KinesisUtils

REGION, KEY, SECRET = "us-east-1", "testkey", "dstreams-secret-of-tests"


@pytest.fixture(autouse=True)
def _dynamodb(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_DYNAMODB", endpoint)


def client(service, endpoint):
    return boto3.Session(KEY, SECRET, region_name=REGION).client(service, endpoint_url=endpoint)


def counts_after(sc, checkpoint, read, send):
    """One run: each word's count over all runs."""
    counts = {}

    def set_up():
        ssc = StreamingContext(sc, 0.5)
        state = read(ssc).map(lambda word: (word, 1)).updateStateByKey(lambda new, old: sum(new) + (old or 0))
        state.foreachRDD(lambda rdd: sc and counts.update(rdd.collect()))  # With `sc` in it, it is not pickled.
        return ssc

    ssc = StreamingContext.getOrCreate(checkpoint, set_up)
    ssc.start()
    send()
    ssc.stop(stopSparkContext=False, stopGraceFully=True)
    ssc.awaitTermination()
    return counts


def test_kinesis_goes_on_from_its_checkpoint_or_else_from_dynamodb(sc, endpoint, tmp_path):
    kinesis = client("kinesis", endpoint)
    kinesis.create_stream(StreamName="words", ShardCount=2)
    place = ("app", "words", endpoint, REGION, InitialPositionInStream.TRIM_HORIZON, 1)

    def read(ssc):
        return KinesisUtils.createStream(ssc, *place, awsAccessKeyId=KEY, awsSecretKey=SECRET)

    def put(words):
        for word in words:
            kinesis.put_record(StreamName="words", Data=word.encode(), PartitionKey=word)

    put("aé")
    assert counts_after(sc, tmp_path, read, lambda: put("a")) == {"a": 2, "é": 1}
    assert counts_after(sc, tmp_path, read, lambda: put("ab")) == {"a": 3, "é": 1, "b": 1}
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    put("c")
    assert counts_after(sc, tmp_path / "new", read, lambda: put("d")) == {"c": 1, "d": 1}
    with pytest.raises(PySparkNotImplementedError, match="stsAssumeRoleArn"):
        KinesisUtils.createStream(StreamingContext(sc, 1), *place, stsAssumeRoleArn="arn")


def test_files_and_checkpoint_in_s3(sc, endpoint, monkeypatch):
    s3 = client("s3", endpoint)
    s3.create_bucket(Bucket="dstreams")
    settings = {"endpoint": endpoint, "endpoint.region": REGION, "access.key": KEY, "secret.key": SECRET}
    for name, value in (settings | {"path.style.access": "true"}).items():
        monkeypatch.setitem(overrides, f"fs.s3a.{name}", value)
    monkeypatch.setattr(sc, "_checkpoint_folder", None)

    def run(name, text):
        return counts_after(
            sc,
            "s3a://dstreams/checkpoint",
            lambda ssc: ssc.textFileStream("s3a://dstreams/in"),
            lambda: s3.put_object(Bucket="dstreams", Key=f"in/{name}", Body=text),
        )

    assert run("first", b"a\nb\n") == {"a": 1, "b": 1}
    assert run("second", b"a\n") == {"a": 2, "b": 1}
