"""Google Cloud Storage, HDFS, Alluxio, and every scheme that fsspec knows."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from pyrite.model.errors import IllegalArgumentException, PySparkImportError, SparkRuntimeException, not_implemented
from pyrite.storage.filesystems.base import Entry
from pyrite.storage.filesystems.remote import Remote
from pyrite.storage.filesystems.settings import HadoopSettings
from pyrite.storage.filesystems.snapshot import Version

_KEY_FILE_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
_ALLUXIO_PROXY_PORT = 39999


class Gcs(Remote):
    """With the settings of Google's Hadoop connector."""

    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        def find(name: str) -> str | None:
            return settings.find(f"fs.gs.{name}", f"google.cloud.{name}")

        self._key_file = find("auth.service.account.json.keyfile")
        if find("auth.service.account.private.key") or find("auth.service.account.keyfile"):
            raise not_implemented("a Google service account's key other than as a JSON file")
        if find("encryption.key"):
            raise not_implemented("fs.gs.encryption.key")
        endpoint = urlsplit(find("storage.root.url") or "")
        is_anonymous = find("auth.type") == "UNAUTHENTICATED" or find("auth.null.enable") == "true"
        return {
            "anonymous": is_anonymous,
            "project_id": find("project.id"),
            "target_service_account": find("auth.impersonation.service.account"),
            "scheme": endpoint.scheme or None,
            "endpoint_override": endpoint.netloc or None,
        }

    def connect(self) -> Any:
        from pyarrow.fs import GcsFileSystem

        # The client takes a key file from the environment only.
        if self._key_file and os.environ.setdefault(_KEY_FILE_VARIABLE, self._key_file) != self._key_file:
            raise not_implemented(f"a Google key file other than the one that {_KEY_FILE_VARIABLE} names")
        return GcsFileSystem(**self.arguments, retry_time_limit=timedelta(minutes=1))

    def version(self, path: str) -> Version:
        """Not from a `handle`. The time is when this generation was made, to the millisecond."""
        entry = self.stat(path)
        if entry is None or entry.is_folder:
            raise FileNotFoundError(f"{path} does not exist.")
        return Version(entry.size, f"{entry.modified} {entry.size}")

    def handle(self, path: str) -> Any:
        """At its first use, for whatever, it starts to download the whole file. A seek to the last byte ends that."""
        handle = super().handle(path)
        with self.calling(path):
            if size := handle.size():
                handle.seek(size - 1)
        return handle

    def children(self, folder: str) -> list[Entry]:
        """From all that is below it. Asked for one level, pyarrow leaves out the folders that have no marker object."""
        found: dict[str, Entry] = {}
        for entry in self._select(folder, recursive=True):
            name, _, below = entry.path[len(folder) + 1 :].partition("/")
            found.setdefault(name, Entry(f"{folder}/{name}", 0, 0, is_folder=True) if below else entry)
        return list(found.values())

    def delta_options(self) -> dict[str, str]:
        return {"google_service_account": self._key_file} if self._key_file else {}


class Hdfs(Remote):
    """Through libhdfs, which needs Java and a Hadoop installation."""

    is_object_store = False

    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        self.root = ""
        extra = {
            prefix + name: value
            for prefix in ("dfs.", "hadoop.", "ipc.", "fs.default", "fs.viewfs.")
            for name, value in settings.under(prefix).items()
        }
        # With port 0, libhdfs takes the port from the URL, or looks the name up as a name service.
        return {
            "host": self.url if self.authority else "default",
            "port": 0,
            "user": os.getenv("HADOOP_USER_NAME"),
            "replication": int(extra.get("dfs.replication", 0)),  # With 0, that of hdfs-site.xml.
            "extra_conf": extra,
        }

    def inner(self, path: str) -> str:
        return super().inner(path) or "/"

    def connect(self) -> Any:
        from pyarrow.fs import HadoopFileSystem

        return HadoopFileSystem(**self.arguments)

    def stat(self, path: str) -> Entry | None:
        """pyarrow says "not found" after any error, such as a name node that is down. A listing tells them apart."""
        entry = super().stat(path)
        if entry is None and self._listed(path) is not None:
            return super().stat(path)
        return entry

    def _listed(self, folder: str) -> list[Entry] | None:
        try:
            return self._select(folder, allow_not_found=False)
        except FileNotFoundError:
            return None

    def children(self, folder: str) -> list[Entry]:
        return self._listed(folder) or []

    def walk(self, folder: str, enters: Callable[[str], bool] = lambda name: True) -> list[Entry]:
        """Folder by folder, as one that is deleted meanwhile would fail the whole of a recursive listing."""
        files = []
        for entry in self.children(folder):
            if not entry.is_folder:
                files.append(entry)
            elif enters(os.path.basename(entry.path)):
                files += self.walk(entry.path, enters)
        return files

    def delete_file(self, path: str) -> None:
        """libhdfs reports a file that is not there as an I/O error."""
        try:
            super().delete_file(path)
        except SparkRuntimeException:
            if self.exists(path):
                raise


class Alluxio(Remote):
    """Through the S3 API of Alluxio's proxy, for which each top-level folder is a bucket."""

    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        from getpass import getuser

        self.root = ""
        host = urlsplit(self.url).hostname or settings.find("alluxio.master.hostname")
        endpoint = settings.find("fs.alluxio.s3.endpoint")
        if not (endpoint or host):
            raise IllegalArgumentException("The alluxio:// URL names no host. Set fs.alluxio.s3.endpoint.")
        return {
            "endpoint_override": endpoint or f"http://{host}:{_ALLUXIO_PROXY_PORT}/api/v1/s3",
            "access_key": settings.find("alluxio.security.login.username") or getuser(),
            "secret_key": settings.find("fs.alluxio.s3.secret.key") or "unused",
            "region": "us-east-1",
        }

    def inner(self, path: str) -> str:
        return super().inner(path).lstrip("/")

    def connect(self) -> Any:
        from pyarrow.fs import S3FileSystem

        return S3FileSystem(**self.arguments)


class Fsspec(Remote):
    """A setting `fs.<scheme>.<name>` is the argument `name` of the scheme's class."""

    is_object_store = False
    reads_ranges = False  # A class such as FTP's has one connection.

    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        import fsspec

        try:
            kind = fsspec.get_filesystem_class(self.scheme)
        except ValueError:
            raise not_implemented(f"the file system {self.scheme}://") from None
        except ImportError as error:
            message = f"The file system {self.scheme}:// needs another package: {error}"
            raise PySparkImportError(message, "PACKAGE_NOT_INSTALLED") from None
        self.root = kind._strip_protocol(f"{self.url}/_").removesuffix("_").rstrip("/")
        given = {name: _typed(value) for name, value in settings.under(f"fs.{self.scheme}.").items()}
        return kind._get_kwargs_from_urls(f"{self.url}/") | given

    def connect(self) -> Any:
        import fsspec
        from pyarrow.fs import FSSpecHandler, PyFileSystem

        return PyFileSystem(FSSpecHandler(fsspec.filesystem(self.scheme, use_listings_cache=False, **self.arguments)))


def _typed(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text.lower(), text)
