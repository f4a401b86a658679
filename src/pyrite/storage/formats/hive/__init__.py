"""The format `hive`."""

from pyrite.storage.formats.hive.format import HiveText
