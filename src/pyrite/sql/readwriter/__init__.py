"""`spark.read` and `df.write`."""

from pyrite.sql.readwriter.reader import DataFrameReader
from pyrite.sql.readwriter.tables import DataFrameWriterV2
from pyrite.sql.readwriter.writer import DataFrameWriter
