"""What users make functions of their own with."""

from pyrite.sql.pandas.functions import ArrowUDFType, PandasUDFType, arrow_udf, pandas_udf
from pyrite.sql.udf import UserDefinedFunction, call_udf, udf
from pyrite.sql.udtf import (
    AnalyzeArgument,
    AnalyzeResult,
    OrderingColumn,
    PartitioningColumn,
    SelectedColumn,
    SkipRestOfInputTableException,
    UserDefinedTableFunction,
    arrow_udtf,
    udtf,
)

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "ArrowUDFType",
    "OrderingColumn",
    "PandasUDFType",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UserDefinedFunction",
    "UserDefinedTableFunction",
    "arrow_udf",
    "arrow_udtf",
    "call_udf",
    "pandas_udf",
    "udf",
    "udtf",
]
