"""`spark.read` and `df.write`."""

from pyrite.sql.readwriter.reader import DataFrameReader
from pyrite.sql.readwriter.writer import DataFrameWriter
