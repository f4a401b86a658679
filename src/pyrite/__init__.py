"""Apache Spark's APIs in Python, with no JVM. This package mirrors `pyspark` name for name."""

from importlib import import_module
from typing import Any

from pyrite.engine.levels import StorageLevel
from pyrite.model.activation import activate
from pyrite.model.keywords import keyword_only
from pyrite.model.version import SPARK_VERSION as __version__
from pyrite.rdd.accumulators import Accumulator, AccumulatorParam
from pyrite.rdd.barrier import RDDBarrier
from pyrite.rdd.broadcast import Broadcast
from pyrite.rdd.conf import SparkConf
from pyrite.rdd.context import SparkContext
from pyrite.rdd.files import SparkFiles
from pyrite.rdd.jobs import InheritableThread, inheritable_thread_target
from pyrite.rdd.profiling import BasicProfiler, Profiler
from pyrite.rdd.rdd import RDD
from pyrite.rdd.status import SparkExecutorInfo, SparkJobInfo, SparkStageInfo, StatusTracker
from pyrite.rdd.taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext
from pyrite.serializers import CPickleSerializer, MarshalSerializer

__all__ = [
    "RDD",
    "Accumulator",
    "AccumulatorParam",
    "BarrierTaskContext",
    "BarrierTaskInfo",
    "BasicProfiler",
    "Broadcast",
    "CPickleSerializer",
    "InheritableThread",
    "MarshalSerializer",
    "Profiler",
    "RDDBarrier",
    "SparkConf",
    "SparkContext",
    "SparkExecutorInfo",
    "SparkFiles",
    "SparkJobInfo",
    "SparkStageInfo",
    "StatusTracker",
    "StorageLevel",
    "TaskContext",
    "__version__",
    "inheritable_thread_target",
    "keyword_only",
]


def _start_ui(context: SparkContext) -> str:
    return import_module("pyrite.ui.live").start(context)


SparkContext._start_ui = _start_ui


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext pyrite` calls."""
    import_module("pyrite.notebook").load(shell)


def __getattr__(name: str) -> Any:
    """PySpark's top level has these too. They are loaded on demand, since workers and RDD programs need no SQL."""
    if name == "sql":
        return import_module("pyrite.sql")
    if name in ("Row", "SQLContext", "HiveContext"):
        return getattr(import_module("pyrite.sql"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
