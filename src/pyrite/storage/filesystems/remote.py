"""A file system that is reached through a client of pyarrow's."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

from pyrite.model import masking
from pyrite.model.errors import SparkRuntimeException
from pyrite.storage.filesystems.base import ACCESS_DENIED, Entry, FileSystem
from pyrite.storage.filesystems.cache import Cache
from pyrite.storage.filesystems.settings import USES_CACHE, HadoopSettings
from pyrite.storage.filesystems.snapshot import PIECE_BYTES, Snapshot, Stream, Version

T = TypeVar("T")
U = TypeVar("U")

# The S3 client keeps 25 connections.
_REQUESTS_AT_ONCE = 24
_PIECES_IN_FLIGHT = 4
_MAX_COPY_BYTES = 5 * 10**9
_DENIED = re.compile(r"(?i)access.?denied|permission.?denied|forbidden|\b403\b|signature|authoriz|authentic")


class Remote(FileSystem):
    """A subclass turns settings into its client's `arguments`. A process makes one client for equal ones."""

    is_object_store = True
    """Whether files have ETags, and folders are only the beginnings of files' names."""
    reads_ranges = True
    """Whether many threads can read parts of a file cheaply."""

    def __init__(self, scheme: str, authority: str, settings: HadoopSettings) -> None:
        self.scheme = scheme
        self.authority = authority
        self.url = f"{scheme}://{authority}"
        self.root = authority
        """The client's path of `url`."""
        self.arguments = {name: value for name, value in self.configure(settings).items() if value is not None}
        self.cache = Cache.of(settings.given) if USES_CACHE.get(settings.given) else None

    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        raise NotImplementedError

    def connect(self) -> Any:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Remote) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.url)

    def inner(self, path: str) -> str:
        """The client's form of a path."""
        return self.root + path[len(self.url) :]

    def place(self, path: str) -> tuple[object, ...]:
        """What tells a file from all others, whoever asks and however the scheme is spelled."""
        servers = [self.arguments.get(name) for name in ("endpoint_override", "account_name", "blob_storage_authority")]
        return type(self).__name__, *servers, self.inner(path)

    @contextmanager
    def calling(self, path: str) -> Iterator[tuple[Any, str]]:
        """The client and the `inner` path. The client's errors become ones that name the URL."""
        try:
            yield _client(self, os.getpid()), self.inner(path)
        except FileNotFoundError:
            raise FileNotFoundError(f"{path} does not exist.") from None
        except (OSError, ValueError) as error:
            condition = ACCESS_DENIED if _DENIED.search(str(error)) else "FILE_SYSTEM_ERROR"
            raise SparkRuntimeException(f"The request for {path} failed: {error}", condition) from None

    def _entry(self, info: Any, path: str) -> Entry:
        if info.is_file and info.size is None:
            raise SparkRuntimeException(f"The server does not tell the size of {path}.", "FILE_SYSTEM_ERROR")
        return Entry(path, info.size or 0, info.mtime_ns or 0, not info.is_file)

    def stat(self, path: str) -> Entry | None:
        from pyarrow.fs import FileType

        with self.calling(path) as (client, inner):
            info = client.get_file_info(inner)
        return None if info.type == FileType.NotFound else self._entry(info, path)

    def _select(self, folder: str, recursive: bool = False, allow_not_found: bool = True) -> list[Entry]:
        from pyarrow.fs import FileSelector

        with self.calling(folder) as (client, inner):
            infos = client.get_file_info(FileSelector(inner, allow_not_found=allow_not_found, recursive=recursive))
        start = len(inner.strip("/"))
        return [self._entry(info, f"{folder}/{info.path.strip('/')[start:].lstrip('/')}") for info in infos]

    def children(self, folder: str) -> list[Entry]:
        return self._select(folder)

    def walk(self, folder: str, enters: Callable[[str], bool] = lambda name: True) -> list[Entry]:
        files = [entry for entry in self._select(folder, recursive=True) if not entry.is_folder]
        return [file for file in files if all(map(enters, file.path[len(folder) :].split("/")[1:-1]))]

    def handle(self, path: str) -> Any:
        """pyarrow's file."""
        with self.calling(path) as (client, inner):
            return client.open_input_file(inner)

    def version(self, path: str) -> Version:
        handle = self.handle(path)
        if not self.is_object_store:
            return Version(handle.size(), None)
        facts = {name.lower(): value for name, value in handle.metadata().items()}
        tag = " ".join(facts[name].decode() for name in ("etag", "versionid") if facts.get(name))
        return Version(handle.size(), tag or None, handle)

    def open(self, path: str) -> io.BufferedReader:
        return io.BufferedReader(Stream(Snapshot(self, path)) if self.reads_ranges else self.handle(path))

    def write(self, path: str, data: bytes) -> None:
        self._upload(io.BytesIO(data), path)

    def write_whole(self, path: str, data: bytes) -> None:
        (self.write if self.is_object_store else super().write_whole)(path, data)

    def put(self, local: str, path: str) -> None:
        with open(local, "rb") as file:
            self._upload(file, path)

    def _upload(self, file: io.BufferedIOBase, path: str) -> None:
        self._make_parent(path)
        with self.calling(path) as (client, inner), client.open_output_stream(inner, compression=None) as stream:
            for number, piece in enumerate(iter(partial(file.read, PIECE_BYTES), b""), 1):
                stream.write(piece)
                if number % _PIECES_IN_FLIGHT == 0:
                    stream.flush()  # The client would take a whole file into memory while it waits for the network.

    def download(self, path: str, local: str) -> None:
        import shutil

        with self.open(path) as source, open(local, "wb") as target:
            shutil.copyfileobj(source, target, PIECE_BYTES)

    def move_file(self, source: str, target: str) -> None:
        if self.is_object_store:
            self.copy_file(source, target)
            self.delete_file(source)
        elif self.exists(source):
            self._make_parent(target)
            self.delete_file(target)
            with self.calling(source) as (client, inner):
                client.move(inner, self.inner(target))

    def copy_file(self, source: str, target: str) -> None:
        if not self.is_object_store or self.version(source).size > _MAX_COPY_BYTES:
            self._upload(self.open(source), target)
            return
        with self.calling(source) as (client, inner):
            client.copy_file(inner, self.inner(target))

    def _make_parent(self, path: str) -> None:
        if not self.is_object_store:
            self.make_folder(os.path.dirname(path))

    def make_folder(self, path: str) -> None:
        with self.calling(path) as (client, inner):
            client.create_dir(inner)

    def delete_file(self, path: str) -> None:
        with suppress(FileNotFoundError), self.calling(path) as (client, inner):
            client.delete_file(inner)

    def delete(self, path: str) -> None:
        if not self.is_folder(path):
            self.delete_file(path)
            return
        with suppress(FileNotFoundError), self.calling(path) as (client, inner):
            (client.delete_dir_contents if path == self.url else client.delete_dir)(inner)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        items = list(items)
        if len(items) < 2 or not self.reads_ranges:
            return super().each(function, items)
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return list(pool.map(function, items))


@lru_cache(maxsize=64)
def _client(fs: Remote, process: int) -> Any:
    """A forked process must not share its parent's connections."""
    for name, value in fs.arguments.items():
        if isinstance(value, str) and name != "access_key" and masking.is_secret(name):
            masking.hide(value)
    return fs.connect()


def renamed(arguments: dict[str, Any], names: dict[str, str]) -> dict[str, str]:
    """The arguments that `names` has, under the names that another client has for them."""
    return {names[name]: str(value) for name, value in arguments.items() if name in names}
