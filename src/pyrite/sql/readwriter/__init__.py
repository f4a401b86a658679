"""`spark.read` and `df.write`."""

from pyrite.sql.readwriter.reader import DataFrameReader
from pyrite.sql.readwriter.tables import DataFrameWriterV2
from pyrite.sql.readwriter.writer import DataFrameWriter

__all__ = ["DataFrameReader", "DataFrameWriter", "DataFrameWriterV2"]

# They show under their public names.
DataFrameReader.__module__ = DataFrameWriter.__module__ = DataFrameWriterV2.__module__ = __name__
