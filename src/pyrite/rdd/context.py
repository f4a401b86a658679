"""The SparkContext: one per process, it owns the engine and makes the first RDDs."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import weakref
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

from pyrite.compiler import settings as compiler_settings
from pyrite.engine import task
from pyrite.engine.dataset import Dataset, new_id
from pyrite.engine.levels import StorageLevel
from pyrite.model.errors import IllegalArgumentException, PySparkRuntimeError, not_implemented
from pyrite.model.settings import Setting, boolean, positive_int
from pyrite.model.version import SPARK_VERSION
from pyrite.rdd import jobs, layout, shipping, sources
from pyrite.rdd.accumulators import Accumulator, AccumulatorParam, default_param
from pyrite.rdd.broadcast import Broadcast
from pyrite.rdd.conf import SparkConf, launch_settings
from pyrite.rdd.partitioning import Partitioner
from pyrite.rdd.profiling import Profiler, RddProfiles
from pyrite.rdd.rdd import RDD
from pyrite.storage import filesystems, paths
from pyrite.storage.paths import PathLike

if TYPE_CHECKING:
    from pyrite.rdd.formats.configuration import JavaContext
    from pyrite.rdd.status import StatusTracker

T = TypeVar("T")
U = TypeVar("U")

PARALLELISM = Setting("spark.default.parallelism", None, positive_int)
UI = Setting("spark.ui.enabled", "true", boolean)
_LOG_LEVELS = ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN")


class SparkContext:
    """`batchSize`, `serializer` and `sparkHome` tune or locate a JVM, and have no effect."""

    _active_spark_context: ClassVar[SparkContext | None] = None
    _session_settings: ClassVar[Callable[[], Mapping[str, str]]] = dict
    """Set by the SQL layer, which this one must not import."""
    _start_ui: ClassVar[Callable[[SparkContext], str]]
    """Likewise set by the top of the package. It gives the address."""
    _lock: ClassVar[threading.RLock] = threading.RLock()

    PACKAGE_EXTENSIONS = shipping.PACKAGE_EXTENSIONS
    version = SPARK_VERSION
    pythonVer = "{}.{}".format(*sys.version_info)

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: Mapping[str, Any] | None = None,
        batchSize: int = 0,
        serializer: object = None,
        conf: SparkConf | None = None,
        gateway: object = None,
        jsc: object = None,
        profiler_cls: type[Profiler] | None = None,
        udf_profiler_cls: object = None,
        memory_profiler_cls: object = None,
    ) -> None:
        from pyrite.engine.engine import Engine  # Workers import this module too, and need no engine.

        if gateway is not None or jsc is not None:
            raise not_implemented("a SparkContext on a JVM's gateway")
        if task.current() is not None:
            raise _only_on_driver()
        self._conf = SparkConf().setAll(conf.getAll() if conf else ())
        self._conf.setExecutorEnv(pairs=(environment or {}).items())
        settings = self._conf._settings
        self.master = settings["spark.master"] = master or settings.get("spark.master", "local[*]")
        self.appName = settings["spark.app.name"] = appName or settings.get("spark.app.name", "pyspark-shell")
        self.sparkHome = sparkHome or settings.get("spark.home")
        self._start_time = int(time.time() * 1000)
        settings["spark.app.id"] = f"local-{self.startTime}"
        self._pid = os.getpid()
        self._stop_callbacks: list[Callable[[], None]] = []
        """What the layers above need to close before the engine stops."""
        self._cached: weakref.WeakKeyDictionary[Dataset, StorageLevel] = weakref.WeakKeyDictionary()
        self._ui_url: str | None = None
        self._checkpoint_folder: str | None = None
        self._files: dict[str, str] = {}
        self._archives: dict[str, str] = {}
        self._profiles = RddProfiles(self, profiler_cls)
        with self._lock:
            if (active := SparkContext._active_spark_context) is not None:
                raise ValueError(f"Only one SparkContext can run at a time, and {active!r} is running.")
            self._engine = Engine(self.master, settings, lambda: SparkContext._session_settings())
            SparkContext._active_spark_context = self
        atexit.register(self.stop)
        try:
            self._apply_path_settings(pyFiles or ())
            if UI.find(settings):
                print(f"Pyrite's web UI is at {self.uiWebUrl}", file=sys.stderr)
        except BaseException:
            self.stop()
            raise

    def _apply_path_settings(self, py_files: Sequence[str]) -> None:
        actions = {
            "spark.files": self.addFile,
            "spark.archives": self.addArchive,
            "spark.submit.pyFiles": self.addPyFile,
            "spark.checkpoint.dir": self.setCheckpointDir,
        }
        for key, action in actions.items():
            for path in filter(None, self._conf._settings.get(key, "").split(",")):
                action(path)
        for path in py_files:
            self.addPyFile(path)

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        with cls._lock:
            return SparkContext._active_spark_context or SparkContext(conf=conf)

    def stop(self) -> None:
        """End the workers and remove the scratch files."""
        with self._lock:
            # A process that the user forked must leave its parent's application alone.
            if SparkContext._active_spark_context is not self or os.getpid() != self._pid:
                return
            SparkContext._active_spark_context = None
        atexit.unregister(self.stop)
        try:
            for callback in self._stop_callbacks:
                callback()
        finally:
            filesystems.settings.overrides.clear()
            self._engine.stop()

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise _only_on_driver()

    def getConf(self) -> SparkConf:
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """Set a default for the SparkContexts that are created from now on."""
        launch_settings[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        return launch_settings.get(key)

    def setLogLevel(self, logLevel: str) -> None:
        """Check the level's name. Pyrite prints no log of its own at any level."""
        if logLevel.upper() not in _LOG_LEVELS:
            raise IllegalArgumentException(f"The log level {logLevel} is not one of {', '.join(_LOG_LEVELS)}.")

    def sparkUser(self) -> str:
        return self._engine.facts()["user"]

    @property
    def startTime(self) -> int:
        return self._start_time

    @property
    def applicationId(self) -> str:
        return self._conf._settings["spark.app.id"]

    @property
    def uiWebUrl(self) -> str | None:
        """The address of the web UI, which starts to listen when this is first read. None if it is turned off."""
        with self._lock:
            is_running = SparkContext._active_spark_context is self
            if self._ui_url is None and is_running and UI.get(self._conf._settings):
                self._ui_url = SparkContext._start_ui(self)
        return self._ui_url

    @property
    def _jsc(self) -> JavaContext | None:
        """As in PySpark, it is None once the context is stopped."""
        from pyrite.rdd.formats.configuration import JavaContext

        return JavaContext(self._conf._settings) if SparkContext._active_spark_context is self else None

    @property
    def resources(self) -> dict[str, Any]:
        return {}

    @property
    def defaultParallelism(self) -> int:
        return PARALLELISM.find(self._conf._settings) or self._engine.cores

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    def _reduce_partitions(self, asked: int | None, of_input: int) -> int:
        """How many partitions a shuffle makes."""
        if asked is None:
            return PARALLELISM.find(self._conf._settings) or max(of_input, 1)
        if asked < 1:
            raise ValueError(f"An RDD needs at least one partition, not {asked}.")
        return int(asked)

    def _rdd(self, dataset: Dataset) -> RDD[Any]:
        return RDD(self, lambda: dataset, dataset.partitioner if isinstance(dataset.partitioner, Partitioner) else None)

    def _compile_mode(self) -> str:
        """A local property goes before the SparkSession's setting, and that before the context's."""
        layers = self._engine.thread.properties, SparkContext._session_settings(), self._conf._settings
        return compiler_settings.mode(ChainMap(*layers))  # type: ignore[arg-type]

    def _lazy_rdd(self, make_dataset: Callable[[], Dataset]) -> RDD[Any]:
        return RDD(self, make_dataset)

    def union(self, rdds: Sequence[RDD[Any]]) -> RDD[Any]:
        return self._rdd(layout.concatenate(list(rdds)))

    def runJob(
        self,
        rdd: RDD[T],
        partitionFunc: Callable[[Iterable[T]], Iterable[U]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[U]:
        """The items that `partitionFunc` yields for the given partitions, by default all."""
        numbers = None if partitions is None else list(partitions)
        return list(chain.from_iterable(self._engine.run(rdd.mapPartitions(partitionFunc)._dataset, numbers)))

    def broadcast(self, value: T) -> Broadcast[T]:
        """Share a read-only value with the workers, which each load it once."""
        return Broadcast._create(self._engine, value)

    def accumulator(self, value: T, accum_param: AccumulatorParam[T] | None = None) -> Accumulator[T]:
        """A variable that tasks can add to. For anything but a number, `accum_param` says how."""
        accumulator = Accumulator(new_id(), value, accum_param or default_param(value))
        self._engine.accumulators[accumulator.aid] = accumulator
        return accumulator

    def setCheckpointDir(self, dirName: PathLike) -> None:
        """Have checkpoints written to a new folder below this one."""
        folder = os.path.join(paths.resolve(dirName), os.urandom(16).hex())
        filesystems.at(folder, self._conf._settings).make_folder(folder)
        self._checkpoint_folder = folder

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_folder and paths.as_url(self._checkpoint_folder)

    def statusTracker(self) -> StatusTracker:
        from pyrite.rdd.status import StatusTracker

        return StatusTracker(self._engine)

    def show_profiles(self) -> None:
        self._profiles.show()

    def dump_profiles(self, path: str) -> None:
        self._profiles.dump(path)

    parallelize = sources.parallelize
    range = sources.range_of
    emptyRDD = sources.empty
    textFile = sources.text_file
    wholeTextFiles = sources.whole_text_files
    binaryFiles = sources.binary_files
    binaryRecords = sources.binary_records
    pickleFile = sources.pickle_file
    sequenceFile = sources.sequence_file
    hadoopFile = newAPIHadoopFile = sources.hadoop_file
    hadoopRDD = newAPIHadoopRDD = sources.hadoop_rdd

    addFile = shipping.add_file
    addPyFile = shipping.add_py_file
    addArchive = shipping.add_archive
    listFiles = property(shipping.list_files)
    listArchives = property(shipping.list_archives)

    setLocalProperty = jobs.set_local_property
    getLocalProperty = jobs.get_local_property
    setJobDescription = jobs.set_job_description
    setInterruptOnCancel = jobs.set_interrupt_on_cancel
    setJobGroup = jobs.set_job_group
    addJobTag = jobs.add_job_tag
    removeJobTag = jobs.remove_job_tag
    getJobTags = jobs.get_job_tags
    clearJobTags = jobs.clear_job_tags
    cancelJobGroup = jobs.cancel_job_group
    cancelJobsWithTag = jobs.cancel_jobs_with_tag
    cancelAllJobs = jobs.cancel_all_jobs


def _only_on_driver() -> PySparkRuntimeError:
    message = "A SparkContext can't be used or created inside a function that runs on the workers."
    return PySparkRuntimeError(message, "CONTEXT_ONLY_VALID_ON_DRIVER")
