"""The RDD API. It builds lineage and leaves running it to the engine."""

from pyrite.rdd.barrier import RDDBarrier
from pyrite.rdd.estimating import BoundedFloat
from pyrite.rdd.partitioning import Partitioner, portable_hash
from pyrite.rdd.rdd import RDD

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]

PipelinedRDD = RDD
"""PySpark's class of derived RDDs, which programs name in `isinstance` checks."""
