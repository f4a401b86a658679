"""The DataFrame and SQL API. It builds plans and leaves the rest to the planner."""

from pyrite.model.row import Row
from pyrite.sql import functions, types
from pyrite.sql.column import Column
from pyrite.sql.context import HiveContext, SQLContext
from pyrite.sql.dataframe import DataFrame
from pyrite.sql.dataframe.missing import DataFrameNaFunctions
from pyrite.sql.dataframe.statistics import DataFrameStatFunctions
from pyrite.sql.group import GroupedData
from pyrite.sql.observation import Observation
from pyrite.sql.pandas.group_ops import PandasCogroupedOps
from pyrite.sql.readwriter import DataFrameReader, DataFrameWriter
from pyrite.sql.session import SparkSession
from pyrite.sql.udf import UDFRegistration
from pyrite.sql.udtf import UDTFRegistration
from pyrite.sql.window import Window, WindowSpec


def is_remote() -> bool:
    """Whether this is a Spark Connect client, which Pyrite never is."""
    return False
