"""The DataFrame. `frame.py` has the class; the methods' bodies are in the topic modules."""

from pyrite.sql.dataframe.frame import DataFrame
from pyrite.sql.dataframe.missing import DataFrameNaFunctions
from pyrite.sql.dataframe.statistics import DataFrameStatFunctions

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]
