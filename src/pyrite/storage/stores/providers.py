"""Opens any file format or store by its name. Each folder here exports a `Store`."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkImportError
from pyrite.storage import folders, formats
from pyrite.storage.files import open_files
from pyrite.storage.options import Options
from pyrite.storage.paths import PathLike
from pyrite.storage.source import Source

if TYPE_CHECKING:
    from pyrite.storage.stores.base import Store

Registered = Mapping[str, Callable[[Options], "Store"]]
"""The data sources that a SparkSession's program has registered, by their names in lower case."""

_STORES = folders.names_beside(__file__)


def provider_name(source: str) -> str:
    """The short name of a format or store, which may be given as a Java package: `org.apache.spark.sql.cassandra`."""
    return next((part for part in source.lower().split(".") if part in _STORES), None) or formats.format_name(source)


def is_store(source: str, registered: Registered) -> bool:
    return source.lower() in registered or provider_name(source) in _STORES


def is_provider(source: str, registered: Registered) -> bool:
    return is_store(source, registered) or formats.is_format(source)


def is_built_into_spark(source: str) -> bool:
    """A program may register a source under any other name, such as one that Spark needs a package for."""
    return source.lower() in ("parquet", "csv", "json", "text", "orc", "xml", "binaryfile", "libsvm", "jdbc", "noop")


def open_store(source: str, options: Options, registered: Registered, paths: Sequence[PathLike] = ()) -> Store:
    """One path becomes the option `path`. Several, which only a registered source takes, become `paths`, in JSON."""
    import json

    from pyrite.model.secrets import Secrets

    if len(paths) > 1 and source.lower() not in registered:
        raise IllegalArgumentException(f"The data source {source} takes one path, not {len(paths)}.")
    if paths:
        added = {"path": str(paths[0])} if len(paths) == 1 else {"paths": json.dumps(list(map(str, paths)))}
        options = Options(options.values | added, options.semantics)
    make = registered.get(source.lower()) or _store_class(provider_name(source))
    with Secrets(options.values).guard(source):
        return make(options)


def open_source(
    source: str, options: Options, registered: Registered, paths: Sequence[PathLike], schema: t.StructType | None
) -> Source:
    if not is_store(source, registered):
        return open_files(formats.open_format(source, options), paths, schema)
    from pyrite.model.secrets import Secrets

    store = open_store(source, options, registered, paths)
    with Secrets(store.options.values).guard(store.describe()):
        return store.source(schema)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the import of a module whose client that extra has."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("pyrite"):
            raise
        message = f"This data source needs Pyrite's extra `{extra}`."
        raise PySparkImportError(message, "PACKAGE_NOT_INSTALLED") from None


def _store_class(name: str) -> type[Store]:
    from pyrite.storage.stores.base import Store

    with needing(name):
        return folders.class_in("pyrite.storage.stores", name, Store)


def load_class(path: str, extra: str) -> Any:
    """A class by its full name."""
    module, _, class_name = path.rpartition(".")
    with needing(extra):
        return getattr(importlib.import_module(module), class_name)
