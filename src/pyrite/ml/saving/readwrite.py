"""Writers and readers, and the mixins that give a class `save` and `load`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pyrite.model.errors import not_implemented
from pyrite.sql import SparkSession
from pyrite.storage import commit, filesystems, paths

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext
    from pyrite.storage.filesystems.base import FileSystem

T = TypeVar("T")


def located(path: paths.PathLike, session: SparkSession) -> tuple[str, FileSystem]:
    resolved = paths.resolve(path)
    return resolved, filesystems.at(resolved, session._semantics.settings)


def write_file(path: str, data: bytes, session: SparkSession) -> None:
    path, fs = located(path, session)
    fs.make_folder(os.path.dirname(path))
    fs.write(path, data)


def read_file(path: str, session: SparkSession) -> bytes:
    path, fs = located(path, session)
    return fs.read(path)


def active_session() -> SparkSession:
    return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()


class BaseReadWrite:
    def __init__(self) -> None:
        self._sparkSession: SparkSession | None = None

    def session(self, sparkSession: SparkSession) -> Self:
        self._sparkSession = sparkSession
        return self

    @property
    def sparkSession(self) -> SparkSession:
        return self._sparkSession or active_session()

    @property
    def sc(self) -> SparkContext:
        return self.sparkSession.sparkContext


class MLWriter(BaseReadWrite):
    """A subclass defines `saveImpl`."""

    def __init__(self) -> None:
        super().__init__()
        self.shouldOverwrite = False
        self.optionMap: dict[str, str] = {}

    def overwrite(self) -> Self:
        self.shouldOverwrite = True
        return self

    def option(self, key: str, value: Any) -> Self:
        self.optionMap[key.lower()] = str(value)
        return self

    def save(self, path: paths.PathLike) -> None:
        """The folder appears whole or not at all, and what it replaces stays until then."""
        session = self.sparkSession
        target, fs = located(path, session)
        mode = commit.SaveMode.OVERWRITE if self.shouldOverwrite else commit.SaveMode.ERROR
        if not self.shouldOverwrite and commit.is_taken(target, fs):
            raise FileExistsError(f"{target} exists already. To replace it, use write().overwrite().save(path).")
        with commit.hidden_folder(target, session._database.engine.scratch) as staging:
            folder = os.path.join(staging, "saved")  # A user's `saveImpl` may insist on making it.
            self.saveImpl(folder)
            commit.publish(folder, target, mode, fs)

    def saveImpl(self, path: str) -> None:
        """Write into a folder, which `save` then moves into place."""
        raise NotImplementedError(f"{type(self).__name__} must define saveImpl.")


class GeneralMLWriter(MLWriter):
    def format(self, source: str) -> Self:
        if source.lower() != "internal":
            raise not_implemented(f"saving a model as {source}")
        return self


class MLReader(BaseReadWrite, Generic[T]):
    def load(self, path: str) -> T:
        raise NotImplementedError(f"{type(self).__name__} must define load.")


class MLWritable:
    def write(self) -> MLWriter:
        raise NotImplementedError(f"{type(self).__name__} must define write.")

    def save(self, path: str) -> None:
        self.write().save(path)


class MLReadable(Generic[T]):
    @classmethod
    def read(cls) -> MLReader[T]:
        raise NotImplementedError(f"{cls.__name__} must define read.")

    @classmethod
    def load(cls, path: str) -> T:
        return cls.read().load(path)
