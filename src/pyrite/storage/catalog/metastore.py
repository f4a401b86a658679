"""The record of databases, tables and partitions, and the choice of where it is kept."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager

from pyrite.model.errors import PySparkImportError
from pyrite.model.settings import Setting
from pyrite.storage import paths
from pyrite.storage.catalog.entries import DatabaseEntry, Partitions, TableEntry

_WAREHOUSE = "spark.sql.warehouse.dir"
SAMPLES_LOCATION = Setting("spark.pyrite.approx.location", None, paths.resolve)


class Metastore(ABC):
    """Names are in lower case. A metastore touches no data."""

    is_persistent: bool
    is_hive = False

    @property
    def warehouse(self) -> str:
        """The folder of new databases."""
        default = self.database("default")
        assert default is not None
        return default.location

    def samples_folder(self, settings: Mapping[str, str]) -> str | None:
        """Where the samples of approximate queries are stored. A remote place is used only if it is asked for."""
        if (chosen := SAMPLES_LOCATION.find(settings)) is not None:
            return chosen
        warehouse = self.warehouse
        return None if paths.is_remote(warehouse) else os.path.join(warehouse, "_samples")

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Nobody else changes the catalog during the block, and its changes take effect together or not at all."""

    @abstractmethod
    def databases(self) -> list[DatabaseEntry]: ...

    @abstractmethod
    def database(self, name: str) -> DatabaseEntry | None: ...

    @abstractmethod
    def put_database(self, database: DatabaseEntry) -> None: ...

    @abstractmethod
    def remove_database(self, name: str) -> None: ...

    @abstractmethod
    def tables(self, database: str) -> list[TableEntry]: ...

    @abstractmethod
    def neighbours(self, table: TableEntry) -> list[TableEntry]:
        """The tables that are checked for having their files inside this one's folder."""

    @abstractmethod
    def table(self, database: str, name: str) -> TableEntry | None: ...

    @abstractmethod
    def add_table(self, table: TableEntry, replaces: bool) -> None:
        """It has no partitions yet. Of two rivals that don't replace, one fails."""

    @abstractmethod
    def put_table(self, table: TableEntry) -> None:
        """Change a table that exists."""

    @abstractmethod
    def rename_table(self, old: TableEntry, new: TableEntry, partitions: Partitions) -> None: ...

    @abstractmethod
    def remove_table(self, table: TableEntry) -> None:
        """With its partitions."""

    @abstractmethod
    def partitions(self, table: TableEntry) -> Partitions: ...

    @abstractmethod
    def put_partitions(self, table: TableEntry, partitions: Partitions) -> None: ...

    @abstractmethod
    def remove_partitions(self, table: TableEntry, folders: Iterable[str]) -> None: ...


def has_hive_support(settings: Mapping[str, str]) -> bool:
    return settings.get("spark.sql.catalogImplementation") == "hive"


def open_metastore(settings: Mapping[str, str]) -> Metastore:
    from pyrite.storage.catalog.sqlite import FILE_NAME, SqliteMetastore

    warehouse = paths.resolve(settings.get(_WAREHOUSE, "spark-warehouse"))
    if not has_hive_support(settings):
        return SqliteMetastore(None, warehouse)
    hive_settings = _hive_site() | {re.sub(r"^spark\.(hadoop\.)?(?=hive\.)", "", k): v for k, v in settings.items()}
    if not hive_settings.get("hive.metastore.uris"):
        folder = os.path.abspath("metastore_db") if paths.is_remote(warehouse) else warehouse
        return SqliteMetastore(os.path.join(folder, FILE_NAME), warehouse)
    try:
        from pyrite.storage.catalog.hive import HiveMetastore
    except ModuleNotFoundError:
        raise PySparkImportError("A Hive metastore needs Pyrite's extra `hive`.", "PACKAGE_NOT_INSTALLED") from None
    return HiveMetastore(hive_settings, warehouse if _WAREHOUSE in settings else None)


def _hive_site() -> dict[str, str]:
    """The settings in hive-site.xml, where Spark looks for it."""
    from xml.etree import ElementTree

    home = os.getenv("SPARK_HOME")
    for folder in (os.getenv("SPARK_CONF_DIR") or (home and os.path.join(home, "conf")), os.getenv("HADOOP_CONF_DIR")):
        if folder and os.path.isfile(path := os.path.join(folder, "hive-site.xml")):
            pairs = ElementTree.parse(path).iter("property")
            return {pair.findtext("name", "").strip(): pair.findtext("value", "").strip() for pair in pairs}
    return {}
