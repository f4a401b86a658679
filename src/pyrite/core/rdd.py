"""PySpark's import path for `RDD` and its kin."""

from pyrite.rdd import RDD, BoundedFloat, Partitioner, PipelinedRDD, RDDBarrier, portable_hash

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]
