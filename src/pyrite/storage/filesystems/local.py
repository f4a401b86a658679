"""The file system of this machine."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress

from pyrite.native.footer_cache import watched_stat
from pyrite.storage.filesystems.base import Entry, FileSystem

_ABSENT = (FileNotFoundError, NotADirectoryError)


class Local(FileSystem):
    is_local = True

    def __reduce__(self) -> str:
        return "LOCAL"

    def stat(self, path: str) -> Entry | None:
        try:
            status = watched_stat(path)
        except _ABSENT:
            return None
        return Entry(path, status.st_size, status.st_mtime_ns, stat.S_ISDIR(status.st_mode))

    def children(self, folder: str) -> list[Entry]:
        return [entry for child in _scan(folder) if (entry := self._entry(child))]

    def walk(self, folder: str, enters: Callable[[str], bool] = lambda name: True) -> list[Entry]:
        files = []
        for child in _scan(folder):
            if child.is_dir():
                files += self.walk(child.path, enters) if enters(child.name) else []
            elif entry := self._entry(child):
                files.append(entry)
        return files

    def _entry(self, child: os.DirEntry[str]) -> Entry | None:
        """A broken link stays in the listing, so that reading it fails."""
        return self.stat(child.path) or (Entry(child.path, 1, 0) if child.is_symlink() else None)

    def open(self, path: str) -> io.BufferedReader:
        return open(path, "rb")

    def write(self, path: str, data: bytes) -> None:
        def create() -> None:
            with open(path, "wb") as file:
                file.write(data)

        in_new_folder(path, create)

    def put(self, local: str, path: str) -> None:
        import shutil

        in_new_folder(path, lambda: shutil.move(local, path))

    def copy_file(self, source: str, target: str) -> None:
        import shutil

        in_new_folder(target, lambda: shutil.copy(source, target))

    def download(self, path: str, local: str) -> None:
        self.copy_file(path, local)

    def move_file(self, source: str, target: str) -> None:
        self.put(source, target)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def delete_file(self, path: str) -> None:
        with suppress(*_ABSENT):
            os.remove(path)

    def delete(self, path: str) -> None:
        import shutil

        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            self.delete_file(path)

    def delete_if_empty(self, folder: str) -> None:
        with suppress(OSError):
            os.rmdir(folder)


def _scan(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except _ABSENT:
        return []


def in_new_folder(path: str, create: Callable[[], object]) -> None:
    """Another writer may remove the folder as long as it is empty, so this tries more than once."""
    for _ in range(20):
        with suppress(FileNotFoundError):
            create()
            return
        # The second error is for a folder that was there when it was to be made, and then gone.
        with suppress(FileNotFoundError, FileExistsError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
    create()


LOCAL = Local()
