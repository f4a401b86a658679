"""HBase, on a stand-in that speaks the protocol of its Thrift server, and has that server's limits."""

import socket
import threading
import time
from contextlib import suppress
from itertools import islice

import happybase  # noqa: F401  It makes the module Hbase_thrift.
import Hbase_thrift as hbase
import pytest
from servers import HOST
from thriftpy2.protocol.binary import TBinaryProtocol
from thriftpy2.thrift import TProcessor
from thriftpy2.transport import TSocket, TTransportException
from thriftpy2.transport.framed import TFramedTransport

from pyrite.errors import AnalysisException

IDLE_SECONDS = 1
FRAME_BYTES = 2 << 20


class Frames(TFramedTransport):
    def read_frame(self):
        super().read_frame()
        if len(self._rbuf.getvalue()) > FRAME_BYTES:
            raise TTransportException()


class Connection:
    """It knows one table, `t`, of two regions."""

    def __init__(self, rows):
        self.rows = rows

    def getTableRegions(self, name):
        cuts = [(b"", b"5"), (b"5", b"")] if name == b"t" else []
        return [hbase.TRegionInfo(start, end, serverName=b"localhost") for start, end in cuts]

    def mutateRows(self, name, batches, attributes):
        for batch in batches:
            self.rows.setdefault(batch.row, {}).update({each.column: each.value for each in batch.mutations})

    def scannerOpenWithScan(self, name, scan, attributes):
        keys = [key for key in sorted(self.rows) if key >= scan.startRow and (not scan.stopRow or key < scan.stopRow)]
        self.scanned = (
            hbase.TRowResult(key, {cell: hbase.TCell(data, 0) for cell, data in self.rows[key].items()}) for key in keys
        )
        return 1

    def scannerGetList(self, scanner, count):
        return list(islice(self.scanned, count))

    def scannerClose(self, scanner):
        del self.scanned


def serve(peer, rows):
    peer.settimeout(IDLE_SECONDS)
    protocol = TBinaryProtocol(Frames(TSocket(sock=peer)), decode_response=False)
    processor = TProcessor(hbase.Hbase, Connection(rows))
    with peer, suppress(OSError, TTransportException):
        while True:
            processor.process(protocol, protocol)


@pytest.fixture
def options():
    def accept():
        rows = {}
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0], rows], daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield {
            "format": "org.apache.hadoop.hbase.spark",
            "hbase.thrift.host": HOST,
            "hbase.thrift.port": listener.getsockname()[1],
            "hbase.regionserver.thrift.framed": True,
            "hbase.table": "t",
            "hbase.columns.mapping": "id STRING :key, n BIGINT f:n, text STRING f:text",
        }
        listener.shutdown(socket.SHUT_RDWR)


def test_large_cells_are_written_and_read_by_region_and_key(spark, options):
    spark.range(0, 10, 1, 1).selectExpr("string(id) AS id", "id AS n", "repeat('x', 300000) AS text").write.save(
        **options
    )
    found = spark.read.load(**options).selectExpr("id", "n", "length(text)")
    assert list(map(tuple, found.collect())) == [(str(n), n, 300000) for n in range(10)]
    assert [row.n for row in found.where("id > '3' AND id <= '6'").collect()] == [4, 5, 6]
    with pytest.raises(AnalysisException, match="no HBase table"):
        spark.read.load(**options | {"hbase.table": "absent"}).count()


def test_a_slow_query_outlasts_the_servers_patience(spark, options):
    pause = 1.2 * IDLE_SECONDS

    def slowly(batches):
        for number, batch in enumerate(batches):
            time.sleep(pause * (number == 0))
            yield batch

    rows = spark.range(0, 10_500, 1, 1).selectExpr("concat('k', id) AS id", "id AS n")
    rows.mapInArrow(slowly, rows.schema).write.save(**options)
    found = spark.read.load(**options)
    assert sorted(row.n for row in found.mapInArrow(slowly, found.schema).collect()) == list(range(10_500))
