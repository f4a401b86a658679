"""Parquet, read and written by DuckDB."""

from pyrite.storage.formats.parquet.format import Parquet
