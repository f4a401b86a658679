"""The DataFrame class: its state, and the list of its methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from pyrite.model import types as t
from pyrite.model.errors import PySparkRuntimeError, PySparkValueError
from pyrite.model.expressions import Expr
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.expressions import NeedsOuterQuery
from pyrite.planner.analyzer.scope import Columns
from pyrite.planner.plans import Plan, Scan
from pyrite.sql import observation
from pyrite.sql.column import Column
from pyrite.sql.dataframe import actions, combining, display, keeping, missing, reshaping, rows, statistics, streams
from pyrite.sql.dataframe import columns as column_methods
from pyrite.sql.pandas import map_ops
from pyrite.sql.readwriter import DataFrameWriter, DataFrameWriterV2
from pyrite.sql.table_arg import as_table

if TYPE_CHECKING:
    from pyrite.sql.context import SQLContext
    from pyrite.sql.merge import MergeIntoWriter
    from pyrite.sql.plot import PySparkPlotAccessor
    from pyrite.sql.session import SparkSession


class DataFrame:
    """A query. It is analysed when it is made, so that a mistake is reported on the line that has it."""

    def __init__(self, query: q.Input, session: SparkSession) -> None:
        self._query = query
        self._session = session
        self._analyzed: Plan | None = None
        # One that refers to an outer query is analysed as part of that.
        with suppress(NeedsOuterQuery):
            self._analyzed = session._analyzer().analyze(query)

    @property
    def sparkSession(self) -> SparkSession:
        return self._session

    @property
    def _is_analyzed(self) -> bool:
        return self._analyzed is not None

    @property
    def _plan(self) -> Plan:
        return self._analyzed or self.sparkSession._analyzer().analyze(self._query)

    @property
    def _input(self) -> q.Input:
        """This DataFrame as the input of another query."""
        return self._analyzed or self._query

    @cached_property
    def _layers(self) -> list[Columns]:
        return Columns.layers(self._plan)

    def _derive(self, query: q.Input) -> DataFrame:
        return DataFrame(query, self.sparkSession)

    def _select(self, items: Sequence[Expr]) -> DataFrame:
        return self._derive(q.Select(tuple(items), self._input))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def __reduce__(self) -> NoReturn:
        message = "A DataFrame can't be used inside a function that runs on the workers. Use a join."
        raise PySparkRuntimeError(message, "CONTEXT_ONLY_VALID_ON_DRIVER")

    def __copy__(self) -> DataFrame:
        return self._derive(self._input)

    @cached_property
    def schema(self) -> t.StructType:
        """Always the same object, which the program may change. That has no effect on the DataFrame."""
        schema = self._plan.schema
        for field in schema:
            if not isinstance(field.dataType, t.AtomicType):
                field.dataType = deepcopy(field.dataType)
        return schema

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._plan.output]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(column.name, column.type.simpleString()) for column in self._plan.output]

    @property
    def sql_ctx(self) -> SQLContext:
        """The older form of `sparkSession`."""
        from pyrite.sql.context import SQLContext

        return SQLContext(self.sparkSession.sparkContext, self.sparkSession)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, for any library that reads Arrow streams."""
        return self.toArrow().__arrow_c_stream__(requested_schema)

    def __dataframe__(self, nan_as_null: bool = False, allow_copy: bool = True) -> object:
        """The rows, for any library that reads the DataFrame interchange protocol."""
        return self.toArrow().__dataframe__(nan_as_null, allow_copy)

    @property
    def write(self) -> DataFrameWriter:
        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        return DataFrameWriterV2(self, table)

    def mergeInto(self, table: str, condition: Column) -> MergeIntoWriter:
        """Update, delete and insert a table's rows, by how they match this DataFrame's."""
        from pyrite.sql.merge import MergeIntoWriter

        return MergeIntoWriter(self, table, condition)

    @property
    def plot(self) -> PySparkPlotAccessor:
        """Figures of plotly. It needs the extra `plot`."""
        from pyrite.sql.plot import PySparkPlotAccessor

        return PySparkPlotAccessor(self)

    @property
    def executionInfo(self) -> NoReturn:
        raise PySparkValueError("Only Spark Connect has executionInfo.", "CLASSIC_OPERATION_NOT_SUPPORTED_ON_DF")

    def isLocal(self) -> bool:
        """Whether the rows are at hand in the driver."""
        return isinstance(self._plan, Scan) and self._plan.is_small and not self._plan.source.files

    def alias(self, alias: str) -> DataFrame:
        """Qualify the columns, so that `col("alias.name")` finds them."""
        return self._derive(q.Aliased(self._input, alias))

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        """`func(self, *args, **kwargs)`, for chains of calls."""
        result = func(self, *args, **kwargs)
        assert isinstance(result, DataFrame), f"The function must return a DataFrame, not {type(result).__name__}."
        return result

    def withinError(self, error: float, confidence: float = 0.95) -> DataFrame:
        """Its aggregates to within a share, such as 0.05, of their true values, each with a `<name>_error` column."""
        return self._derive(q.bounded(self._input, error=error, confidence=confidence))

    def withinTime(self, seconds: float, confidence: float = 0.95) -> DataFrame:
        """Its aggregates as closely as the time allows, each with a `<name>_error` column."""
        return self._derive(q.bounded(self._input, seconds=seconds, confidence=confidence))

    def scalar(self) -> Column:
        """The one value of this DataFrame, as a subquery."""
        return Column(s.SubqueryOf("scalar", self._input))

    def exists(self) -> Column:
        """Whether this DataFrame has a row, as a subquery."""
        return Column(s.SubqueryOf("exists", self._input))

    __getitem__ = column_methods.get_item
    __getattr__ = column_methods.get_attribute
    colRegex = column_methods.col_regex
    metadataColumn = column_methods.metadata_column
    select = column_methods.select
    selectExpr = column_methods.select_expr
    withColumn = column_methods.with_column
    withColumns = column_methods.with_columns
    withColumnRenamed = column_methods.with_column_renamed
    withColumnsRenamed = column_methods.with_columns_renamed
    withMetadata = column_methods.with_metadata
    toDF = column_methods.to_df
    drop = column_methods.drop
    to = column_methods.to

    filter = where = rows.filter_rows
    sort = orderBy = rows.sort
    sortWithinPartitions = rows.sort_within_partitions
    limit = rows.limit
    offset = rows.offset
    distinct = rows.distinct
    dropDuplicates = drop_duplicates = rows.drop_duplicates
    sample = rows.sample
    randomSplit = rows.random_split
    repartition = rows.repartition
    repartitionByRange = rows.repartition_by_range
    repartitionById = rows.repartition_by_id
    coalesce = rows.coalesce
    hint = rows.hint
    zipWithIndex = rows.zip_with_index

    na = property(missing.DataFrameNaFunctions)
    dropna = missing.dropna
    fillna = missing.fillna
    replace = missing.replace

    stat = property(statistics.DataFrameStatFunctions)
    describe = statistics.describe
    summary = statistics.summary
    approxQuantile = statistics.approx_quantile
    corr = statistics.corr
    cov = statistics.cov
    crosstab = statistics.crosstab
    freqItems = statistics.freq_items
    sampleBy = statistics.sample_by

    transpose = reshaping.transpose
    zip = reshaping.zip_columns
    nearestByJoin = reshaping.nearest_by_join
    observe = observation.observe

    join = combining.join
    crossJoin = combining.cross_join
    lateralJoin = combining.lateral_join
    union = unionAll = combining.union
    unionByName = combining.union_by_name
    intersect = combining.intersect
    intersectAll = combining.intersect_all
    subtract = combining.subtract
    exceptAll = combining.except_all
    groupBy = groupby = combining.group_by
    agg = combining.agg
    rollup = combining.rollup
    cube = combining.cube
    groupingSets = combining.grouping_sets
    unpivot = melt = combining.unpivot

    isStreaming = property(streams.is_streaming)
    writeStream = property(streams.write_stream)
    withWatermark = streams.with_watermark
    dropDuplicatesWithinWatermark = streams.drop_duplicates_within_watermark

    mapInPandas = map_ops.map_in_pandas
    mapInArrow = map_ops.map_in_arrow
    asTable = as_table

    collect = actions.collect
    count = actions.count
    isEmpty = actions.is_empty
    take = actions.take
    head = actions.head
    first = actions.first
    tail = actions.tail
    toLocalIterator = actions.to_local_iterator
    toArrow = actions.to_arrow
    toPandas = actions.to_pandas
    toJSON = actions.to_json
    rdd = cached_property(actions.as_rdd)
    foreach = actions.foreach
    foreachPartition = actions.foreach_partition
    _internal_columns = actions.internal_columns

    __repr__ = display.as_repr
    _repr_html_ = display.as_html
    show = display.show
    _show_string = display.show_string
    printSchema = display.print_schema
    explain = display.explain

    createTempView = keeping.create_temp_view
    createOrReplaceTempView = registerTempTable = keeping.replace_temp_view
    createGlobalTempView = keeping.create_global_view
    createOrReplaceGlobalTempView = keeping.replace_global_view
    cache = keeping.cache
    persist = keeping.persist
    unpersist = keeping.unpersist
    storageLevel = property(keeping.storage_level)
    is_cached = property(keeping.is_cached)
    localCheckpoint = keeping.local_checkpoint
    checkpoint = keeping.checkpoint
    sameSemantics = keeping.same_semantics
    semanticHash = keeping.semantic_hash
    inputFiles = keeping.input_files
