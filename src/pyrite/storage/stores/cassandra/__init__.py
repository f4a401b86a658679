"""The format `cassandra`."""

from pyrite.storage.stores.cassandra.store import Cassandra
