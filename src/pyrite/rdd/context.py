"""The SparkContext: one per process, it owns the engine and makes the first RDDs."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, ClassVar, NoReturn, TypeVar

from pyrite.engine import codec
from pyrite.engine.dataset import Dataset, new_id
from pyrite.engine.engine import Engine
from pyrite.engine.files import set_files_folder
from pyrite.model.errors import PySparkRuntimeError
from pyrite.model.settings import Setting, positive_int
from pyrite.model.version import SPARK_VERSION
from pyrite.rdd import transforms
from pyrite.rdd.broadcast import Broadcast
from pyrite.rdd.conf import SparkConf
from pyrite.rdd.operators import Collection, TextLines
from pyrite.rdd.partitioning import Partitioner
from pyrite.rdd.rdd import RDD
from pyrite.storage import lines, paths

T = TypeVar("T")
U = TypeVar("U")

PARALLELISM = Setting("spark.default.parallelism", None, positive_int)

# PySpark deals a list out to partitions in batches of at most this many records.
_DEALT_AT_ONCE = 1024


class SparkContext:
    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock: ClassVar[threading.RLock] = threading.RLock()

    version = SPARK_VERSION

    def __init__(self, master: str | None = None, appName: str | None = None, conf: SparkConf | None = None) -> None:
        self._conf = SparkConf().setAll(conf.getAll() if conf else ())
        settings = self._conf._settings
        self.master = settings["spark.master"] = master or settings.get("spark.master", "local[*]")
        self.appName = settings["spark.app.name"] = appName or settings.get("spark.app.name", "pyspark-shell")
        self.startTime = int(time.time() * 1000)
        self.applicationId = settings["spark.app.id"] = f"local-{self.startTime}"
        self._pid = os.getpid()
        self._stop_callbacks: list[Callable[[], None]] = []
        """What the layers above need to close before the engine stops."""
        with self._lock:
            if (active := SparkContext._active_spark_context) is not None:
                raise ValueError(f"Only one SparkContext can run at a time, and {active!r} is running.")
            self._engine = Engine(self.master, settings)
            SparkContext._active_spark_context = self
        atexit.register(self.stop)
        for path in filter(None, settings.get("spark.files", "").split(",")):
            self.addFile(path)
        for path in filter(None, settings.get("spark.submit.pyFiles", "").split(",")):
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
        for callback in self._stop_callbacks:
            callback()
        self._engine.stop()

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        message = "The SparkContext can't be used inside a function that runs on the workers."
        raise PySparkRuntimeError(message, "CONTEXT_ONLY_VALID_ON_DRIVER")

    def getConf(self) -> SparkConf:
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    @property
    def defaultParallelism(self) -> int:
        return PARALLELISM.find(self._conf._settings) or self._engine.cores

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    def _reduce_partitions(self, of_input: int) -> int:
        return PARALLELISM.find(self._conf._settings) or max(of_input, 1)

    def _rdd(self, dataset: Dataset) -> RDD[Any]:
        partitioner = dataset.partitioner if isinstance(dataset.partitioner, Partitioner) else None
        return RDD(self, dataset, (), partitioner)

    def parallelize(self, c: Iterable[T], numSlices: int | None = None) -> RDD[T]:
        """Distribute a local collection."""
        count = self.defaultParallelism if numSlices is None else int(numSlices)
        if count < 1:
            raise ValueError(f"An RDD needs at least one partition, not {count}.")
        splits: list[Any]
        if isinstance(c, range):
            splits = [c[start:end] for start, end in _even_spans(len(c), count)]
        else:
            records = list(c)
            size = max(1, min(len(records) // count, _DEALT_AT_ONCE))
            spans = _even_spans(-(-len(records) // size), count)
            splits = [list(codec.encode_records(records[start * size : end * size])) for start, end in spans]
        return self._rdd(Dataset(Collection(), count, splits=splits))

    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD[str]:
        """The lines of UTF-8 files. `name` is a comma-separated list of files, folders or globs."""
        files = paths.list_files(os.fspath(name).split(","))
        splits = lines.plan_splits(files, minPartitions or self.defaultMinPartitions)
        return self._rdd(Dataset(TextLines(use_unicode), len(splits), splits=splits))

    def union(self, rdds: Sequence[RDD[Any]]) -> RDD[Any]:
        return self._rdd(transforms.concatenate([rdd._dataset for rdd in rdds]))

    def runJob(
        self,
        rdd: RDD[T],
        partitionFunc: Callable[[Iterable[T]], Iterable[U]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[U]:
        """The items that `partitionFunc` yields for the given partitions, by default all."""
        return list(chain.from_iterable(self._engine.run(rdd.mapPartitions(partitionFunc)._dataset, partitions)))

    def broadcast(self, value: T) -> Broadcast[T]:
        """Share a read-only value with the workers, which each load it once."""
        path = os.path.join(self._engine.scratch.folder, f"broadcast-{new_id()}")
        with open(path, "wb") as file:
            file.write(codec.dumps(value))
        return Broadcast(path)

    def addFile(self, path: str, recursive: bool = False) -> None:
        """Make a file available to tasks as `SparkFiles.get(name)`."""
        self._ship(path)

    def addPyFile(self, path: str) -> None:
        """Make a `.py`, `.zip` or `.egg` file importable in the driver and the workers."""
        shipped = self._ship(path)
        sys.path.insert(1, os.path.dirname(shipped) if shipped.endswith(".py") else shipped)

    def _ship(self, path: str) -> str:
        folder = set_files_folder(self._engine.scratch.folder)
        os.makedirs(folder, exist_ok=True)
        return shutil.copy(paths.local_path(path), folder)


def _even_spans(length: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(number * length // count for number in range(count + 1)))
