"""The RDD class: its state, and the list of its methods. Their bodies are in the topic modules."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

from pyrite.engine.dataset import Dataset, new_id
from pyrite.engine.levels import StorageLevel
from pyrite.model.errors import PySparkRuntimeError, not_implemented
from pyrite.rdd import (
    actions,
    barrier,
    describing,
    estimating,
    joins,
    layout,
    pairs,
    persistence,
    sampling,
    saving,
    sorting,
    statistics,
    transforms,
)
from pyrite.rdd.partitioning import Partitioner
from pyrite.rdd.pipeline import Kind, Step, pipelined

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext
    from pyrite.sql import DataFrame

T_co = TypeVar("T_co", covariant=True)


class RDD(Generic[T_co]):
    """A partitioned collection of Python objects, computed on demand from its lineage.

    An RDD is either a dataset, which `source` makes when it is first needed, or a `step` applied to a `source`
    that is another RDD. A run of steps becomes a dataset of its own, which fixes the variables that their
    functions use, when PySpark would fix them: at an action, a shuffle, a union or `cache()`.
    """

    _to_dataframe: ClassVar[Callable[..., DataFrame] | None] = None
    """Set by the SQL layer, which this one must not import."""

    def __init__(
        self,
        context: SparkContext,
        source: RDD[Any] | Callable[[], Dataset],
        partitioner: Partitioner | None = None,
        step: Step | None = None,
    ) -> None:
        self.ctx = self.context = context
        self.partitioner = partitioner
        self.is_cached = False
        self.is_checkpointed = False
        self._source = source
        self._step = step
        self._id = new_id()
        self._name: str | None = None
        self._level = StorageLevel.NONE
        self._checkpoints_locally = False

    @cached_property
    def _dataset(self) -> Dataset:
        if not isinstance(self._source, RDD):
            return self._source()
        origin, steps = self._pipeline()
        dataset = pipelined(origin._dataset, steps, self.partitioner, self.ctx._compile_mode())
        return self.ctx._profiles.watch(self._id, dataset)

    def _pipeline(self) -> tuple[RDD[Any], list[Step]]:
        """The nearest RDD that is a dataset, and the steps from there to this one."""
        origin: RDD[Any] = self
        steps = []
        while isinstance(origin._source, RDD) and origin._step is not None:
            steps.append(origin._step)
            origin = origin._source
        return origin, steps[::-1]

    def _seal(self) -> Dataset:
        """Make this RDD a dataset for good, so that the steps after it read that and are not fused with it."""
        dataset = self._dataset
        self._source, self._step = lambda: dataset, None
        return dataset

    def _then(self, kind: Kind, function: object = None, keeps_partitioner: bool = False) -> RDD[Any]:
        """This RDD with one more narrow step."""
        return RDD(self.ctx, self, self.partitioner if keeps_partitioner else None, Step(kind, function))

    def __reduce__(self) -> NoReturn:
        message = "An RDD can't be used inside a function that runs on the workers. Use a join or a broadcast."
        raise PySparkRuntimeError(message, "RDD_TRANSFORM_ONLY_VALID_ON_DRIVER")

    def getNumPartitions(self) -> int:
        return self._pipeline()[0]._dataset.num_partitions

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        """The records as a DataFrame of the active SparkSession."""
        if RDD._to_dataframe is None:
            raise PySparkRuntimeError("Create a SparkSession before calling toDF.", "CALL_BEFORE_INITIALIZE")
        return RDD._to_dataframe(self, schema, sampleRatio)

    def withResources(self, profile: object) -> NoReturn:
        raise not_implemented("resource profiles")

    def getResourceProfile(self) -> None:
        return None

    id = describing.rdd_id
    name = describing.name
    setName = describing.set_name
    toDebugString = describing.to_debug_string
    __repr__ = describing.represent

    map = transforms.map_records
    flatMap = transforms.flat_map
    filter = transforms.filter_records
    mapPartitions = transforms.map_partitions
    mapPartitionsWithIndex = mapPartitionsWithSplit = transforms.map_partitions_with_index
    glom = transforms.glom
    distinct = transforms.distinct
    pipe = transforms.pipe
    barrier = barrier.barrier

    union = layout.union
    __add__ = layout.add
    coalesce = layout.coalesce
    repartition = layout.repartition
    cartesian = layout.cartesian
    zip = layout.zip_records
    zipWithIndex = layout.zip_with_index
    zipWithUniqueId = layout.zip_with_unique_id

    keys = pairs.keys
    values = pairs.values
    keyBy = pairs.key_by
    mapValues = pairs.map_values
    flatMapValues = pairs.flat_map_values
    partitionBy = pairs.partition_by
    combineByKey = pairs.combine_by_key
    reduceByKey = pairs.reduce_by_key
    aggregateByKey = pairs.aggregate_by_key
    foldByKey = pairs.fold_by_key
    reduceByKeyLocally = pairs.reduce_by_key_locally
    countByKey = pairs.count_by_key
    collectAsMap = pairs.collect_as_map
    lookup = pairs.lookup

    groupBy = joins.group_by
    groupByKey = joins.group_by_key
    cogroup = joins.cogroup
    groupWith = joins.group_with
    join = joins.join
    leftOuterJoin = joins.left_outer_join
    rightOuterJoin = joins.right_outer_join
    fullOuterJoin = joins.full_outer_join
    subtractByKey = joins.subtract_by_key
    subtract = joins.subtract
    intersection = joins.intersection

    sortBy = sorting.sort_by
    sortByKey = sorting.sort_by_key
    repartitionAndSortWithinPartitions = sorting.repartition_and_sort_within_partitions
    top = sorting.top
    takeOrdered = sorting.take_ordered

    sample = sampling.sample
    sampleByKey = sampling.sample_by_key
    randomSplit = sampling.random_split
    takeSample = sampling.take_sample

    collect = actions.collect
    collectWithJobGroup = actions.collect_with_job_group
    toLocalIterator = actions.to_local_iterator
    take = actions.take
    first = actions.first
    isEmpty = actions.is_empty
    foreach = actions.foreach
    foreachPartition = actions.foreach_partition
    count = actions.count
    countByValue = actions.count_by_value
    reduce = actions.reduce
    fold = actions.fold
    aggregate = actions.aggregate
    treeReduce = actions.tree_reduce
    treeAggregate = actions.tree_aggregate

    sum = statistics.total
    min = statistics.minimum
    max = statistics.maximum
    stats = statistics.stats
    mean = statistics.mean
    variance = statistics.variance
    stdev = statistics.stdev
    sampleVariance = statistics.sample_variance
    sampleStdev = statistics.sample_stdev
    histogram = statistics.histogram
    countApprox = estimating.count_approx
    sumApprox = estimating.sum_approx
    meanApprox = estimating.mean_approx
    countApproxDistinct = statistics.count_approx_distinct

    cache = persistence.cache
    persist = persistence.persist
    unpersist = persistence.unpersist
    getStorageLevel = persistence.get_storage_level
    checkpoint = persistence.checkpoint
    localCheckpoint = persistence.local_checkpoint
    isCheckpointed = persistence.is_checkpointed
    isLocallyCheckpointed = persistence.is_locally_checkpointed
    getCheckpointFile = persistence.get_checkpoint_file
    cleanShuffleDependencies = persistence.clean_shuffle_dependencies

    saveAsTextFile = saving.save_as_text_file
    saveAsPickleFile = saving.save_as_pickle_file
    saveAsSequenceFile = saving.save_as_sequence_file
    saveAsHadoopFile = saving.save_as_hadoop_file
    saveAsHadoopDataset = saving.save_as_hadoop_dataset
    saveAsNewAPIHadoopFile = saving.save_as_new_api_hadoop_file
    saveAsNewAPIHadoopDataset = saving.save_as_new_api_hadoop_dataset
