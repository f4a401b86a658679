"""What every file system does."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")

ACCESS_DENIED = "FILE_SYSTEM_ERROR.ACCESS_DENIED"


class Entry(NamedTuple):
    path: str
    size: int
    modified: int
    """In nanoseconds since 1970, or 0 if that is not known."""
    is_folder: bool = False


class FileSystem:
    """Paths are whole, as `paths.resolve` gives them, and `os.path.join` joins them.

    These are plain operations. For a table's data see `listing` and `commit`, which know of unfinished writes.
    """

    is_local = False
    is_range = False
    """Whether it only stands for some lines of one file: see `storage.line_ranges`."""

    def stat(self, path: str) -> Entry | None:
        """None if there is nothing at `path`."""
        raise NotImplementedError

    def exists(self, path: str) -> bool:
        return self.stat(path) is not None

    def is_folder(self, path: str) -> bool:
        entry = self.stat(path)
        return entry is not None and entry.is_folder

    def children(self, folder: str) -> list[Entry]:
        """The files and folders directly in a folder, in any order. There are none if it does not exist."""
        raise NotImplementedError

    def walk(self, folder: str, enters: Callable[[str], bool] = lambda name: True) -> list[Entry]:
        """The files at any depth, in any order, but not those in a folder whose name `enters` refuses."""
        raise NotImplementedError

    def open(self, path: str) -> io.BufferedReader:
        """For reading, with seeks. It raises FileNotFoundError."""
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def write(self, path: str, data: bytes) -> None:
        """Create or replace a small file, and the folders above it."""
        raise NotImplementedError

    def write_whole(self, path: str, data: bytes) -> None:
        """Create a small file, of which nobody ever finds only a part."""
        folder, name = os.path.split(path)
        self.write(unfinished := f"{folder}/.{name}.part", data)
        self.move_file(unfinished, path)

    def put(self, local: str, path: str) -> None:
        """Move or upload a local file to `path`, and make the folders above it."""
        raise NotImplementedError

    def download(self, path: str, local: str) -> None:
        """Copy a file to a local one."""
        raise NotImplementedError

    def copy_file(self, source: str, target: str) -> None:
        """Replace `target`, and make the folders above it."""
        raise NotImplementedError

    def move_file(self, source: str, target: str) -> None:
        """Replace `target`. On an object store this is a copy and then a deletion."""
        raise NotImplementedError

    def make_folder(self, path: str) -> None:
        """With the folders above it. It may exist."""
        raise NotImplementedError

    def delete_file(self, path: str) -> None:
        """It need not exist."""
        raise NotImplementedError

    def delete(self, path: str) -> None:
        """A file, or a folder with all that is in it. It need not exist."""
        raise NotImplementedError

    def delete_if_empty(self, folder: str) -> None:
        """It does nothing where that can't be one step, as it could take another writer's new file."""

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Apply a function that calls this file system: concurrently, where calls are slow."""
        return list(map(function, items))

    def client_url(self, path: str) -> str:
        """The form of `path` that deltalake and obstore take."""
        return path

    def delta_options(self) -> dict[str, str]:
        """deltalake's `storage_options`."""
        return {}

    def obstore_arguments(self) -> dict[str, Any]:
        """Those of obstore's `from_url`, through which Delta's commits are written."""
        config = {key.lower(): value for key, value in self.delta_options().items()}
        plain = [config.pop(key) for key in list(config) if key.endswith("allow_http")]
        return {"config": config, "client_options": {"allow_http": "true" in plain}}
