"""Finds an Iceberg table: at a path, or in a catalog that `spark.sql.catalog.<name>.*` describes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.table import StaticTable, Table

from pyrite.model import masking
from pyrite.model.errors import AnalysisException, IllegalArgumentException, not_implemented
from pyrite.storage import filesystems, paths
from pyrite.storage.options import Options
from pyrite.storage.stores.iceberg.files import file_properties

_TYPES = ("hadoop", "hive", "rest", "glue", "jdbc")
_FOR_JAVA = ("catalog-impl", "io-impl", "type")


def _not_found(name: str) -> AnalysisException:
    return AnalysisException(f"There is no Iceberg table {name}.", "TABLE_OR_VIEW_NOT_FOUND")


def catalog_properties(name: str, options: Options) -> dict[str, str]:
    prefix = f"spark.sql.catalog.{name}."
    properties = {key.removeprefix(prefix): value for key, value in options.settings.items() if key.startswith(prefix)}
    for key in filter(masking.is_secret, properties):
        masking.hide(properties[key])
    return properties


def at_path(given: str, options: Options) -> Table:
    """`given` is a metadata file, or the folder of a table that no catalog keeps."""
    path = paths.resolve(given)
    fs = filesystems.at(path, options.settings, options.values)
    if not path.endswith(".json"):
        names = [os.path.basename(entry.path) for entry in fs.children(os.path.join(path, "metadata"))]
        versions = {
            int(match[1]): name for name in names if (match := re.fullmatch(r"v(\d+)(\.gz)?\.metadata\.json", name))
        }
        if not versions and any(name.endswith(".metadata.json") for name in names):
            message = (
                f"Only its catalog knows which metadata file of {path} is the current one. "
                "Read the table by its name in that catalog, or give the path of a metadata file."
            )
            raise AnalysisException(message, "ICEBERG_UNKNOWN_VERSION")
        if not versions:
            raise _not_found(f"at {path}")
        path = os.path.join(path, "metadata", versions[max(versions)])
    elif not fs.exists(path):
        raise _not_found(f"at {path}")
    return StaticTable.from_metadata(path, file_properties(options))


def named(path: Sequence[str], options: Options) -> Table:
    """`path` starts with the catalog's name."""
    name, *identifier = path
    properties = catalog_properties(name, options)
    implementation = properties.get("catalog-impl", "").rpartition(".")[2].removesuffix("Catalog")
    kind = (implementation or properties.get("type", "hive")).lower()
    if kind not in _TYPES:
        raise not_implemented(f"Iceberg catalogs of the type {properties.get('catalog-impl', kind)}")
    warehouse = properties.get("warehouse", "")
    if kind == "hadoop":
        if not warehouse:
            raise IllegalArgumentException(f"The catalog {name} needs spark.sql.catalog.{name}.warehouse.")
        return at_path(os.path.join(warehouse, *identifier), options)
    own = {key: value for key, value in properties.items() if key not in _FOR_JAVA} | {"type": kind}
    if kind == "hive" and "uri" not in own:
        uris = [value for key, value in options.settings.items() if key.endswith("hive.metastore.uris")]
        own |= {"uri": uris[0]} if uris else {}
    if kind == "jdbc":
        own |= {"type": "sql", "uri": _database_url(own), "init_catalog_tables": "false"}
    own = file_properties(options) | own
    try:
        return _catalog(name, frozenset(own.items())).load_table(tuple(identifier))
    except (NoSuchTableError, NoSuchNamespaceError):
        raise _not_found(".".join(path)) from None


@lru_cache(16)
def _catalog(name: str, properties: frozenset[tuple[str, str]]) -> Any:
    return load_catalog(name, **dict(properties))


def _database_url(properties: dict[str, str]) -> str:
    """A JDBC URL as SQLAlchemy's."""
    from sqlalchemy.engine import make_url

    uri = properties.get("uri", "").removeprefix("jdbc:")
    if uri.startswith("sqlite:"):
        return f"sqlite:///{uri.removeprefix('sqlite:').removeprefix('file:')}"
    url = make_url(uri).set(username=properties.get("jdbc.user"), password=properties.get("jdbc.password"))
    return str(url.render_as_string(hide_password=False))
