"""The commit protocol: output is written to a hidden local folder, and appears only when it is complete.

A whole local folder is renamed into place. All else goes through a `transaction`.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from pyrite.engine import task
from pyrite.engine.dataset import Dataset, Narrow, Partition
from pyrite.engine.scratch import Scratch
from pyrite.model.errors import AnalysisException, PySparkException, SparkRuntimeException, not_implemented
from pyrite.storage import journal, paths, transaction
from pyrite.storage.filesystems import LOCAL, FileSystem
from pyrite.storage.filesystems.local import in_new_folder
from pyrite.storage.stream_logs import SPARK_LOG

if TYPE_CHECKING:
    from pyrite.engine.engine import Engine

Writer = Callable[[BinaryIO, Iterator[Any]], None]
"""Writes a partition's records to a file."""
TaskWriter = Callable[[str, Partition], Any]
"""Writes files in a local folder or below it, under names that no other partition uses."""
Describer = Callable[[str], Any]
"""Tells something of the local file at a path. It must be picklable."""

_STUB = ".pyrite-stub"
_clean_ups: dict[str, ExitStack] = {}
"""What else goes with each hidden folder."""

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


class SaveMode(Enum):
    ERROR = "error"
    APPEND = "append"
    OVERWRITE = "overwrite"
    IGNORE = "ignore"


class _Taken(Exception):
    """Another writer was quicker."""


class Filled(NamedTuple):
    """What a write, or one of its tasks, has put in a folder. Names are relative to that."""

    folders: set[str]
    """Those of the partitions."""
    descriptions: dict[str, Any]
    """Of each file, if the write has a `Describer`."""

    @classmethod
    def of(cls, root: str, folders: set[str], describe: Describer | None) -> Filled:
        if describe is None:
            return cls(folders, {})
        return cls(folders, {file.path[len(root) + 1 :]: describe(file.path) for file in LOCAL.walk(root)})

    @classmethod
    def by_all(cls, parts: Collection[Filled]) -> Filled:
        descriptions = {name: each for part in parts for name, each in part.descriptions.items()}
        return cls({folder for part in parts for folder in part.folders}, descriptions)


def should_write(target: str, mode: SaveMode, fs: FileSystem) -> bool:
    """False if the mode says to leave what is at `target` alone. Raises if it forbids writing there."""
    if mode in (SaveMode.APPEND, SaveMode.OVERWRITE) or not is_taken(target, fs):
        return True
    return _give_way(target, mode)


def _give_way(target: str, mode: SaveMode) -> bool:
    if mode is SaveMode.ERROR:
        message = f'The path {target} already exists. Use the mode "overwrite" to replace it.'
        raise AnalysisException(message, "PATH_ALREADY_EXISTS")
    return False


def is_taken(target: str, fs: FileSystem) -> bool:
    """A remote folder that holds only what a failed write has left is free."""
    if fs.is_local:
        return os.path.lexists(target)
    entry = fs.stat(target)
    return entry is not None and (not entry.is_folder or bool(_all_in(target, fs).visible()))


def _all_in(folder: str, fs: FileSystem) -> journal.View:
    return journal.look(fs, [folder], lambda name: not name.startswith(transaction.STAGING_MARK))


@contextmanager
def staged_output(target: str, mode: SaveMode, scratch: Scratch, fs: FileSystem) -> Iterator[str]:
    """Yield a local folder to fill, and publish it at `target` if the block succeeds.

    The old data stays readable until then, so a job may overwrite its own input.
    """
    with hidden_folder(target, scratch) as staging:
        yield staging
        open(os.path.join(staging, transaction.SUCCESS_FILE), "wb").close()
        publish(staging, target, mode, fs)


def publish(staging: str, target: str, mode: SaveMode, fs: FileSystem) -> None:
    """Make the files of a local folder appear at `target`. Old ones may end up in `staging`."""
    if fs.is_local and _swap_in(staging, os.path.realpath(target), mode):
        return

    def check(old: journal.View) -> None:
        if mode is not SaveMode.OVERWRITE and old.visible():
            raise _Taken

    try:
        _transfer(staging, target, fs, [] if mode is SaveMode.APPEND else [target], check)
    except _Taken:
        _give_way(target, mode)


def publish_partitions(staging: str, target: str, fs: FileSystem, replaced: Collection[str]) -> None:
    """Add the files of a local folder to `target`, in place of all in the folders that `replaced` names there."""
    fs.make_folder(target)
    _transfer(staging, target, fs, [os.path.join(target, name) if name else target for name in replaced])


def _transfer(
    staging: str, target: str, fs: FileSystem, replaced: list[str], check: transaction.Check | None = None
) -> None:
    if (entry := fs.stat(target)) and not entry.is_folder:
        raise AnalysisException(f"The path {target} is a file, not a folder. Delete it first.", "PATH_ALREADY_EXISTS")
    has_log = entry is not None and fs.is_folder(f"{target}/{SPARK_LOG}")
    if has_log and target not in replaced:
        message = f"{target} is the output of a stream of Apache Spark. Files that {SPARK_LOG} lacks would not show."
        raise AnalysisException(f"{message} Write to another folder.", "UNSUPPORTED_FEATURE")
    transaction.run(fs, target, transfers(staging, fs), replaced, check)
    if has_log:
        fs.delete(f"{target}/{SPARK_LOG}")  # Even an empty log would hide the new files.


def transfers(staging: str, fs: FileSystem) -> dict[str, transaction.Transfer]:
    """How to put each file of a hidden folder on `fs`, by its relative name. A task may have uploaded it already."""
    files: dict[str, transaction.Transfer] = {}
    for file in LOCAL.walk(staging):
        send = partial(_copy_upload, fs) if file.path.endswith(_STUB) else fs.put
        files[file.path[len(staging) + 1 :].removesuffix(_STUB)] = partial(send, file.path)
    return files


def _swap_in(staging: str, target: str, mode: SaveMode) -> bool:
    """Do all that is to be done in one step, if the system can."""
    if not os.path.lexists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with suppress(OSError):  # Another writer may be quicker.
            os.rename(staging, target)
            return True
    if not should_write(target, mode, LOCAL):
        return True
    return mode is SaveMode.OVERWRITE and _exchange(staging, target)


def _exchange(first: str, second: str) -> bool:
    """Only Linux can, and not with a mount point or on every file system."""
    import ctypes

    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename is None:
        return False
    return rename(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE) == 0


def delete(folder: str, fs: FileSystem) -> None:
    """Take a folder away, so that a crash leaves readers all of it or nothing. A link is not followed."""
    if fs.is_folder(folder) and not fs.is_local:
        transaction.run(fs, folder, {}, [folder])
    elif fs.is_folder(folder):
        folder, original = os.path.join(os.path.dirname(folder), f".deleted-{os.urandom(8).hex()}"), folder
        os.rename(original, folder)
    fs.delete(folder)


def move(source: str, target: str, fs: FileSystem) -> None:
    """Give a folder a new path in the same bucket. After a crash, at least one of the two holds all of it."""
    if fs.is_local:
        fs.make_folder(os.path.dirname(target))
        os.rename(source, target)
        return
    if paths.top_of(paths.real(source)) != paths.top_of(paths.real(target)):
        raise not_implemented(f"moving {source} to another file system, at {target}")
    should_write(target, SaveMode.ERROR, fs)
    files = {path[len(source) + 1 :]: partial(fs.copy_file, path) for path in _all_in(source, fs).visible()}
    fs.make_folder(target)
    transaction.run(fs, target, files, [target])
    delete(source, fs)


def write_partitions(
    engine: Engine, dataset: Dataset, target: str, fs: FileSystem, mode: SaveMode, write: Writer, name: str
) -> None:
    """Write a file for each partition of `dataset` at `target`, named `name.format(number)`."""
    with staged_output(target, mode, engine.scratch, fs) as staging:
        fill_from_tasks(engine, dataset, staging, target, fs, partial(_write_file, write, name))


def _write_file(write: Writer, name: str, folder: str, partition: Partition) -> None:
    with open(os.path.join(folder, name.format(partition.number)), "xb") as file:
        write(file, partition.inputs[0]())


def fill_from_tasks(
    engine: Engine, dataset: Dataset, staging: str, target: str, fs: FileSystem, write: TaskWriter
) -> list[Any]:
    """Have tasks write the files of `staging`, a `hidden_folder` for `target`. Returns what `write` does for each.

    Each attempt at a task writes in a folder of its own. The scheduler accepts one attempt per partition, and only
    the files of those are moved into the output. The others never come near it. On a cluster, tasks upload the
    files of a remote target to a hidden folder there, and `staging` gets only a stub for each.
    """
    with hidden_folder(target, engine.scratch) as attempts:
        operator = _WriteAttempt(attempts, write, None)
        if engine.is_cluster and not fs.is_local:
            operator = _WriteAttempt(f"{target}/{transaction.STAGING_MARK}{os.urandom(16).hex()}", write, fs)
            _clean_ups[staging].callback(_remove_uploads, operator.folder, fs)
        answers = [answer for (answer,) in engine.run(Dataset(operator, dataset.num_partitions, [Narrow(dataset)]))]
        for folder, names, _ in answers:
            for name in names:
                written, path = os.path.join(folder, name), os.path.join(staging, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                if os.path.exists(path):
                    raise FileExistsError(f"Two tasks wrote a file named {name}.")
                if operator.upload_to is None:
                    os.rename(written, path)
                else:
                    with open(path + _STUB, "x", encoding="utf-8") as stub:
                        stub.write(written)
    return [result for _, _, result in answers]


class _WriteAttempt(NamedTuple):
    folder: str
    write: TaskWriter
    upload_to: FileSystem | None
    is_repeatable: bool = True

    def compute(self, partition: Partition) -> Iterator[tuple[str, list[str], Any]]:
        running, fs = task.current(), self.upload_to
        assert running is not None
        own = os.path.join(self.folder, str(running.info.task))
        local = own if fs is None else running.new_path("output")
        try:
            os.mkdir(local)
        except FileNotFoundError:
            message = (
                f"The node {running.site.host} does not see the driver's folder {os.path.dirname(self.folder)}. "
                "On a cluster, write to a file system that all nodes share, or to an object store."
            )
            raise SparkRuntimeException(message, "FILE_SYSTEM_ERROR") from None
        try:
            result = self.write(local, partition)
            names = [file.path[len(local) + 1 :] for file in LOCAL.walk(local)]
            if fs is not None:
                fs.each(lambda name: fs.put(os.path.join(local, name), os.path.join(own, name)), names)
                _remove(local)
        except BaseException:
            _remove(local)
            raise
        yield own, names, result


def _remove_uploads(folder: str, fs: FileSystem) -> None:
    with suppress(OSError, PySparkException):  # Readers don't see what is left.
        fs.delete(folder)


def _copy_upload(fs: FileSystem, stub: str, path: str) -> None:
    """The store copies the file itself."""
    with open(stub, encoding="utf-8") as file:
        uploaded = file.read()
    if paths.top_of(uploaded) != paths.top_of(path):
        raise not_implemented(f"writing from a cluster to {path}, which is on another file system than its table")
    fs.copy_file(uploaded, path)


@contextmanager
def hidden_folder(beside: str, scratch: Scratch) -> Iterator[str]:
    """A new local folder, if possible on the same file system. It goes when the block ends or the driver dies."""
    beside = os.path.join(scratch.folder, "upload") if paths.is_remote(beside) else os.path.realpath(beside)
    parent, name = os.path.split(beside)
    if os.path.isdir(beside) and (os.path.ismount(beside) or not os.access(parent, os.W_OK)):
        parent = beside
    folder = os.path.join(parent, f".{name[:40]}{transaction.STAGING_MARK}{os.urandom(16).hex()}")
    scratch.track(folder)
    in_new_folder(folder, partial(os.mkdir, folder))
    try:
        with _clean_ups.setdefault(folder, ExitStack()):
            yield folder
    finally:
        del _clean_ups[folder]
        _remove(folder)
        scratch.untrack(folder)


def _remove(path: str) -> None:
    if os.path.isfile(path):
        os.remove(path)
        return
    for _ in range(2):  # Twice, since a task that is being cancelled may create a file during the first pass.
        shutil.rmtree(path, ignore_errors=True)
