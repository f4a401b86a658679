"""The DataFrame and SQL API. It builds plans and leaves the rest to the planner."""

from pyrite.model.row import Row
from pyrite.sql import functions, types
from pyrite.sql.column import Column
from pyrite.sql.dataframe import DataFrame
from pyrite.sql.group import GroupedData
from pyrite.sql.readwriter import DataFrameReader, DataFrameWriter
from pyrite.sql.session import SparkSession
from pyrite.sql.window import Window, WindowSpec
