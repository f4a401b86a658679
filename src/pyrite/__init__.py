"""Apache Spark's APIs in Python, with no JVM. This package mirrors `pyspark` name for name."""

from pyrite.model.activation import activate
from pyrite.model.version import SPARK_VERSION as __version__
from pyrite.rdd.broadcast import Broadcast
from pyrite.rdd.conf import SparkConf
from pyrite.rdd.context import SparkContext
from pyrite.rdd.files import SparkFiles
from pyrite.rdd.rdd import RDD
from pyrite.storagelevel import StorageLevel
