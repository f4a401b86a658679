"""File formats. Each folder here is one, and exports its `FileFormat`. The modules beside them are what they share."""

from __future__ import annotations

from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.storage import folders
from pyrite.storage.formats.base import FileFormat
from pyrite.storage.options import Options

NAMES = folders.names_beside(__file__)
# Sources that Spark users have, and Pyrite does not.
_MISSING = ("hudi", "image")


def format_name(source: str) -> str:
    """The short name of a source, which may be given as a Java package such as `com.databricks.spark.csv`."""
    parts = [part.removesuffix("fileformat") for part in source.lower().split(".")]
    return next((part for part in reversed(parts) if part in NAMES or part in _MISSING), source.lower())


def is_format(source: str) -> bool:
    return format_name(source) in NAMES or format_name(source) in _MISSING


def open_format(source: str, options: Options) -> FileFormat:
    name = format_name(source)
    if name in _MISSING:
        raise not_implemented(f"the data source {name}")
    if name not in NAMES:
        message = f"There is no data source {source}. The formats are {', '.join(NAMES)}."
        raise AnalysisException(message, "DATA_SOURCE_NOT_FOUND")
    return folders.class_in(__name__, name, FileFormat)(options)
