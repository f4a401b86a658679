"""The RDD class: its state, and the list of its methods. Their bodies are in the topic modules."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.engine.levels import StorageLevel
from pyrite.model.errors import PySparkRuntimeError
from pyrite.rdd import actions, pairs, transforms
from pyrite.rdd.partitioning import Partitioner
from pyrite.rdd.pipeline import Kind, Pipeline, Step

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext
    from pyrite.sql import DataFrame

T_co = TypeVar("T_co", covariant=True)


class RDD(Generic[T_co]):
    """A partitioned collection of Python objects, computed on demand from its lineage.

    An RDD is a dataset followed by steps. The steps become a dataset of their own, which fixes the variables
    that their functions use, when PySpark would fix them: at an action, a shuffle, a union or `cache()`.
    """

    _to_dataframe: ClassVar[Callable[..., DataFrame] | None] = None
    """Set by the SQL layer, which this one must not import."""

    def __init__(
        self, context: SparkContext, source: Dataset, steps: tuple[Step, ...], partitioner: Partitioner | None
    ) -> None:
        self.ctx = self.context = context
        self.partitioner = partitioner
        self.is_cached = False
        self._source = source
        self._steps = steps

    @cached_property
    def _dataset(self) -> Dataset:
        if not self._steps:
            return self._source
        source = self._source
        return Dataset(Pipeline(self._steps), source.num_partitions, [Narrow(source)], partitioner=self.partitioner)

    def _then(self, kind: Kind, function: object = None, keeps_partitioner: bool = False) -> RDD[Any]:
        """This RDD with one more narrow step."""
        source, steps = (self._dataset, ()) if self.is_cached else (self._source, self._steps)
        return RDD(self.ctx, source, (*steps, Step(kind, function)), self.partitioner if keeps_partitioner else None)

    def __reduce__(self) -> NoReturn:
        message = "An RDD can't be used inside a function that runs on the workers. Use a join or a broadcast."
        raise PySparkRuntimeError(message, "RDD_TRANSFORM_ONLY_VALID_ON_DRIVER")

    def getNumPartitions(self) -> int:
        return self._source.num_partitions

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> RDD[T_co]:
        """Keep each partition once it has been computed."""
        self.ctx._engine.cache(self._dataset)
        self.is_cached = True
        return self

    def cache(self) -> RDD[T_co]:
        return self.persist()

    def unpersist(self, blocking: bool = False) -> RDD[T_co]:
        self.ctx._engine.uncache(self._dataset)
        self.is_cached = False
        return self

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        """The records as a DataFrame of the active SparkSession."""
        if RDD._to_dataframe is None:
            raise PySparkRuntimeError("Create a SparkSession before calling toDF.", "CALL_BEFORE_INITIALIZE")
        return RDD._to_dataframe(self, schema, sampleRatio)

    map = transforms.map_records
    flatMap = transforms.flat_map
    filter = transforms.filter_records
    mapPartitions = transforms.map_partitions
    mapPartitionsWithIndex = transforms.map_partitions_with_index
    glom = transforms.glom
    union = __add__ = transforms.union
    distinct = transforms.distinct

    keys = pairs.keys
    values = pairs.values
    keyBy = pairs.key_by
    mapValues = pairs.map_values
    flatMapValues = pairs.flat_map_values
    partitionBy = pairs.partition_by
    combineByKey = pairs.combine_by_key
    reduceByKey = pairs.reduce_by_key

    collect = actions.collect
    count = actions.count
    reduce = actions.reduce
    take = actions.take
    first = actions.first
    foreach = actions.foreach
    toLocalIterator = actions.to_local_iterator
    takeSample = actions.take_sample
    zipWithIndex = actions.zip_with_index
    groupByKey = pairs.group_by_key
    join = pairs.join
    sortByKey = pairs.sort_by_key
