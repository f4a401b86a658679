"""Reads one version of a remote file, by ranges."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.model.errors import SparkRuntimeException

if TYPE_CHECKING:
    from pyrite.storage.filesystems.remote import Remote

PIECE_BYTES = 8 << 20
"""The most that is worth asking for in one request."""

_FIRST_WINDOW_BYTES = 256 << 10


class Version(NamedTuple):
    size: int
    tag: str | None
    """Differs between any two contents of the file."""
    handle: Any = None
    """pyarrow's file, if one was opened and costs nothing to keep."""


class Snapshot:
    """A file as it is now. A read fails if an object store's file has been replaced since. Threads may share it."""

    def __init__(self, fs: Remote, path: str) -> None:
        self._fs = fs
        self.path = path
        self.size, self.tag, self._handle = fs.version(path)

    def read_at(self, start: int, count: int) -> bytes:
        count = min(count, self.size - start)
        if count <= 0:
            return b""
        if self.tag is None or self._fs.cache is None:
            return self._fetch(start, count)
        return self._fs.cache.read((*self._fs.place(self.path), self.tag), self.size, start, count, self._fetch)

    def _fetch(self, start: int, count: int) -> bytes:
        """The clients can't ask for a range of one version, so the version is checked afterwards."""
        fs = self._fs
        try:
            with fs.calling(self.path):
                handle = self._handle or fs.handle(self.path)
                if fs.is_object_store:  # Any other holds a connection, and a query may have thousands of files.
                    self._handle = handle
                data = handle.read_at(count, start)
        finally:
            if self.tag is not None and fs.version(self.path).tag != self.tag:
                raise self._changed()
        if len(data) < count:
            raise self._changed()
        return data

    def _changed(self) -> SparkRuntimeException:
        return SparkRuntimeException(f"The file {self.path} changed while it was read.", "FAILED_READ_FILE.NO_HINT")


class Stream(io.RawIOBase):
    """A snapshot as a file. The longer it is read without a seek, the further it reads ahead."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._position = 0
        self._ahead = memoryview(b"")
        self._window = _FIRST_WINDOW_BYTES

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._snapshot.size)[whence]
        if position != self._position:
            self._position, self._ahead, self._window = position, memoryview(b""), _FIRST_WINDOW_BYTES
        return position

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            self._ahead = memoryview(self._snapshot.read_at(self._position, max(self._window, len(buffer))))
            self._window = min(2 * self._window, PIECE_BYTES)
        count = min(len(buffer), len(self._ahead))
        buffer[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        self._position += count
        return count
