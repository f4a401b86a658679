"""The source `zeromq`: the messages of a publisher, or of a pipeline."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import zmq
from zmq.utils.monitor import recv_monitor_message

from pyrite.model import types as t
from pyrite.model.errors import StreamingQueryException
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.sql.streaming.core.feed import Offset
from pyrite.sql.streaming.sources import durations
from pyrite.sql.streaming.sources.base import StreamSource, refuse_schema
from pyrite.sql.streaming.sources.received import POLL_SECONDS, Received
from pyrite.sql.streaming.sources.scans import scan_table
from pyrite.sql.streaming.step import Step
from pyrite.storage.options import Options
from pyrite.storage.stores.base import required

_COLUMNS = {"topic": t.BINARY, "value": t.BINARY, "frames": t.ArrayType(t.BINARY), "timestamp": t.TIMESTAMP}
_PIECE_BYTES = 1 << 20
_FRAME_OVERHEAD = 100

Messages = tuple[list[list[bytes]], int]
"""The frames of each, and the millisecond at which they arrived."""


class ZeroMq(Received[Messages], StreamSource):
    kind = "zeromq"
    schema = t.StructType([t.StructField(name, kind) for name, kind in _COLUMNS.items()])

    def __init__(self, options: Options, schema: t.StructType | None) -> None:
        refuse_schema(self.kind, schema)
        self._endpoint = required(self.kind, options, "endpoint", "path")
        self._subscribes = options.choice("socketType", ("sub", "pull"), "sub") == "sub"
        if "topics" in options and not self._subscribes:
            raise options.invalid("topics", "only the socketType sub has topics.")
        self._topics = [topic.strip() for topic in options.text("topics", "").split(",") if topic.strip()] or [""]
        self._binds = options.flag("bind")
        self._patience = options.parsed("connectTimeout", durations.fractional_seconds, 5.0)

    def describe(self) -> str:
        return f"ZeroMQ[{self._endpoint}]"

    def _failed(self, what: str) -> StreamingQueryException:
        return StreamingQueryException(f"The ZeroMQ endpoint {self._endpoint} {what}.", "DATA_SOURCE_EXTERNAL_ERROR")

    def _connect(self) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.SUB if self._subscribes else zmq.PULL)
        # Events that pile up unread stop all of ZeroMQ, so a socket that many may connect to asks for none.
        events = 0 if self._binds else zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
        self._monitor = self._socket.get_monitor_socket(events)
        self._alone_since = None if self._binds else time.monotonic()
        try:
            self._socket.set(zmq.TCP_KEEPALIVE, 1)
            self._socket.set(zmq.IPV6, "[" in self._endpoint)
            for topic in self._topics if self._subscribes else ():
                self._socket.subscribe(topic)
            (self._socket.bind if self._binds else self._socket.connect)(self._endpoint)
            while self._alone_since is not None:
                self._watch_peer(POLL_SECONDS)
        except BaseException as error:
            self._disconnect()
            if isinstance(error, zmq.ZMQError):
                raise self._failed(f"can't be used: {error}") from None
            raise

    def _disconnect(self) -> None:
        self._socket.disable_monitor()  # An event for a monitor that is closed would wait for ever.
        self._context.destroy(linger=0)

    def _watch_peer(self, seconds: float = 0) -> None:
        """ZeroMQ would try to connect for ever, and say nothing."""
        while self._monitor.poll(int(seconds * 1000)):
            if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._alone_since = None
            else:
                self._alone_since = self._alone_since or time.monotonic()
            seconds = 0
        if self._alone_since is not None and time.monotonic() - self._alone_since > self._patience:
            peer = "PUB" if self._subscribes else "PUSH"
            raise self._failed(f"has had no {peer} socket to connect to for {self._patience:g} s (connectTimeout)")

    def _pieces(self) -> Iterator[tuple[Messages, int]]:
        try:
            while not self._is_closing.is_set():
                if not self._socket.poll(int(POLL_SECONDS * 1000)):
                    self._watch_peer()
                    continue
                messages, size = [], 0
                with suppress(zmq.Again):
                    while size < _PIECE_BYTES:
                        messages.append(frames := self._socket.recv_multipart(zmq.NOBLOCK))
                        size += sum(map(len, frames)) + _FRAME_OVERHEAD * len(frames)
                if messages:
                    yield (messages, time.time_ns() // 1_000_000), size
        finally:
            self._disconnect()

    def _table(self, pieces: list[Messages]) -> pa.Table:
        messages = [frames for some, _ in pieces for frames in some]
        columns = [
            pa.array([frames[0] if frames[1:] else None for frames in messages], pa.binary()),
            pa.array([frames[-1] for frames in messages], pa.binary()),
            pa.array(messages, pa.list_(pa.binary())),
            as_arrow(np.repeat([millis * 1000 for _, millis in pieces], [len(some) for some, _ in pieces])),
        ]
        return pa.Table.from_arrays(columns, list(_COLUMNS))

    def rows(self, step: Step, start: Offset, end: Offset) -> p.Plan:
        return scan_table(self.take(end), self.schema)
