"""The format `hbase`."""

from pyrite.storage.stores.hbase.store import HBase
