"""The RDD API. It builds lineage and leaves running it to the engine."""

from pyrite.rdd.partitioning import portable_hash
from pyrite.rdd.rdd import RDD
