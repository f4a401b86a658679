"""Keeping an RDD's records: in the cache, or in a checkpoint that takes the place of its lineage."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar

from pyrite.engine import blocks, codec
from pyrite.engine.dataset import Dataset, Narrow, Partition, Shuffle
from pyrite.engine.levels import StorageLevel
from pyrite.model.errors import SparkRuntimeException, UnsupportedOperationException
from pyrite.storage import filesystems, paths
from pyrite.storage.filesystems import LOCAL, FileSystem

if TYPE_CHECKING:
    from pyrite.engine.engine import Engine
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")

# A checkpoint's file is this line, which holds the format's version, and then batches as in a block.
_HEADER = b"pyrite checkpoint 1\n"
_PART = "part-{:05}"


def persist(self: RDD[T], storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> RDD[T]:
    """Keep each partition once it has been computed, as far as the level and the memory budget allow."""
    if self._level == storageLevel:
        return self
    if self.is_cached:
        raise UnsupportedOperationException(f"The RDD is already kept as {self._level}. Call unpersist() first.")
    self.ctx._engine.cache(self._seal(), storageLevel, self._name)
    self.ctx._cached[self._dataset] = self._level = storageLevel
    self.is_cached = True
    return self


def cache(self: RDD[T]) -> RDD[T]:
    """`persist` in memory."""
    return self.persist()


def unpersist(self: RDD[T], blocking: bool = False) -> RDD[T]:
    """Drop the cached partitions, and keep no more."""
    if self.is_cached:
        self.ctx._engine.drop(self._dataset, blocking)
        self.ctx._cached.pop(self._dataset, None)
        self._level, self.is_cached = StorageLevel.NONE, False
    return self


def get_storage_level(self: RDD[Any]) -> StorageLevel:
    return self._level


def clean_shuffle_dependencies(self: RDD[Any], blocking: bool = False) -> None:
    """Delete the shuffle files that this RDD derives from, up to any cached RDD. They are remade if needed."""
    unvisited, seen = [self._dataset], set()
    while unvisited:
        for dependency in unvisited.pop().dependencies:
            if isinstance(dependency, Shuffle):
                self.ctx._engine.drop(dependency, blocking)
            if dependency.parent not in seen and dependency.parent not in self.ctx._cached:
                seen.add(dependency.parent)
                unvisited.append(dependency.parent)


class Checkpoint(NamedTuple):
    """The operator of a dataset that has been checkpointed."""

    folder: str
    fs: FileSystem

    def compute(self, partition: Partition) -> Iterator[Any]:
        return codec.decode_records(self._frames(os.path.join(self.folder, _PART.format(partition.number))))

    def _frames(self, path: str) -> Iterator[bytes]:
        try:
            with self.fs.open(path) as file:
                if file.read(len(_HEADER)) != _HEADER:
                    raise EOFError
                yield from blocks.read_frames(file)
        except (FileNotFoundError, EOFError):
            message = f"The checkpoint file {path} is missing or damaged, and the lineage that made it was cut."
            raise SparkRuntimeException(message, "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND") from None


def _write_checkpoint(file: BinaryIO, records: Iterator[Any]) -> None:
    file.write(_HEADER)
    blocks.write_frames(file, codec.encode_records(records))


def _save(engine: Engine, folder: str, fs: FileSystem, is_temporary: bool, dataset: Dataset) -> None:
    import shutil

    from pyrite.storage.commit import SaveMode, write_partitions

    write_partitions(engine, dataset, folder, fs, SaveMode.ERROR, _write_checkpoint, _PART)
    engine.cut_lineage(dataset, Dataset(Checkpoint(folder, fs), dataset.num_partitions))
    if is_temporary:
        weakref.finalize(dataset, shutil.rmtree, folder, ignore_errors=True).atexit = False


class LocalCheckpoint:
    """The operator that hands on the records of a cached dataset."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        return partition.inputs[0]()


class _Cache:
    def compute(self, partition: Partition) -> Iterator[Any]:
        partition.inputs[0]()  # Opening a cached partition stores all of it.
        return iter(())


class _Lost:
    def compute(self, partition: Partition) -> Iterator[Any]:
        message = f"Partition {partition.number} of a local checkpoint was lost with its nodes. Use checkpoint()."
        raise SparkRuntimeException(message, "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND")


def _keep_on_nodes(engine: Engine, dataset: Dataset) -> None:
    """On a cluster, a local checkpoint is blocks on the disks of two nodes each."""
    count = dataset.num_partitions
    kept = Dataset(LocalCheckpoint(), count, [Narrow(dataset)])
    engine.cache(kept, StorageLevel.DISK_ONLY_2)
    engine.run(Dataset(_Cache(), count, [Narrow(kept)]))
    engine.cut_lineage(kept, Dataset(_Lost(), count))
    engine.cut_lineage(dataset, Dataset(LocalCheckpoint(), count, [Narrow(kept)]))


def _mark(rdd: RDD[Any], parent_folder: str, is_local: bool) -> None:
    if not rdd.isCheckpointed():
        engine, folder = rdd.ctx._engine, os.path.join(parent_folder, f"rdd-{rdd.id()}")
        fs = LOCAL if is_local else filesystems.at(folder, rdd.ctx._conf._settings)
        save = partial(_save, engine, folder, fs, is_local)
        engine.before_first_use(
            rdd._seal(), partial(_keep_on_nodes, engine) if is_local and engine.is_cluster else save
        )
        rdd.is_checkpointed, rdd._checkpoints_locally = True, is_local


def checkpoint(self: RDD[Any]) -> None:
    """At the next job that uses this RDD, write it to the checkpoint folder and forget its lineage."""
    if self.ctx._checkpoint_folder is None:
        raise SparkRuntimeException("Call setCheckpointDir on the SparkContext before checkpoint().")
    _mark(self, self.ctx._checkpoint_folder, is_local=False)


def local_checkpoint(self: RDD[Any]) -> None:
    """`checkpoint` into the application's scratch folder, for as long as the RDD is in use."""
    _mark(self, self.ctx._engine.scratch.folder, is_local=True)


def is_checkpointed(self: RDD[Any]) -> bool:
    """Whether the checkpoint has been written."""
    return self.is_checkpointed and isinstance(self._dataset.operator, Checkpoint | LocalCheckpoint)


def is_locally_checkpointed(self: RDD[Any]) -> bool:
    """Whether `localCheckpoint` has been called."""
    return self._checkpoints_locally


def get_checkpoint_file(self: RDD[Any]) -> str | None:
    """The folder of the reliable checkpoint, once it has been written."""
    if not self.is_checkpointed or self._checkpoints_locally:
        return None
    operator = self._dataset.operator
    return paths.as_url(operator.folder) if isinstance(operator, Checkpoint) else None
