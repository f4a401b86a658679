"""The source `zeromq`."""

import pytest
import zmq
from servers import free_port
from streams import Collected, failure_of, start_failing

from pyrite.errors import IllegalArgumentException


@pytest.fixture
def peer():
    """Makes a socket of some type."""
    context = zmq.Context()
    context.setsockopt(zmq.RCVTIMEO, 30_000)
    context.setsockopt(zmq.SNDTIMEO, 30_000)
    yield context.socket
    context.destroy(linger=0)


def bound(socket):
    return f"tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"


def messages(spark, endpoint, **options):
    return spark.readStream.format("zeromq").load(endpoint=endpoint, **options)


def test_a_subscriber_gets_the_frames_of_its_topics(spark, peer):
    publisher = peer(zmq.XPUB)
    collected = Collected(
        messages(spark, bound(publisher), topics="a, b").where("timestamp <= now()").drop("timestamp")
    )
    assert {publisher.recv(), publisher.recv()} == {b"\1a", b"\1b"}
    for frames in ([b"a1", b"x"], [b"c", b"y"], [b"b alone"], [b"b", b"", b"\xff"]):
        publisher.send_multipart(frames)
    expected = [(b"a1", b"x", [b"a1", b"x"]), (None, b"b alone", [b"b alone"]), (b"b", b"\xff", [b"b", b"", b"\xff"])]
    assert collected.awaited(3) == expected


def test_a_pipeline_loses_nothing_and_a_batch_runs_again(spark, peer, tmp_path):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    stream = messages(spark, endpoint, socketType="pull", bind=True).selectExpr("int(string(value))")

    def push(values):
        (pusher := peer(zmq.PUSH)).connect(endpoint)
        for value in values:
            pusher.send_string(str(value))
        return pusher

    first = push([0])
    assert "ZeroDivisionError" in failure_of(start_failing(stream, tmp_path / "checkpoint"))
    first.close()
    collected = Collected(stream, tmp_path / "checkpoint")
    second = push(range(1, 20_000))
    assert collected.awaited(20_000) == [(value,) for value in range(20_000)]
    second.close()


def test_a_peer_that_is_absent_goes_away_or_is_of_another_type_stops_the_query(spark, peer):
    publisher, pusher = peer(zmq.PUB), peer(zmq.PUSH)
    stream = messages(spark, bound(publisher), connectTimeout="500ms")
    collected = Collected(stream)
    assert collected.query.isActive
    publisher.close()
    for query in (collected.query, Collected(stream).query):
        assert "no PUB socket" in failure_of(query)
    assert "no PUB socket" in failure_of(Collected(messages(spark, bound(pusher), connectTimeout="200ms")).query)
    assert "can't be used" in failure_of(Collected(messages(spark, "no-scheme")).query)
    with pytest.raises(IllegalArgumentException, match="has topics"):
        messages(spark, "no-scheme", socketType="pull", topics="a")


def test_an_ipv6_address(spark, peer):
    (pusher := peer(zmq.PUSH)).set(zmq.IPV6, True)
    try:
        port = pusher.bind_to_random_port("tcp://[::1]")
    except zmq.ZMQError:
        pytest.skip("This machine has no IPv6.")
    collected = Collected(messages(spark, f"tcp://[::1]:{port}", socketType="pull").select("value"))
    pusher.send(b"x")
    assert collected.awaited(1) == [(b"x",)]
