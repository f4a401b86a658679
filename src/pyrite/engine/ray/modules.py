"""The user's own modules reach executors on demand: an import there asks the driver for the source.

What is installed, in the driver's site-packages or standard library, is not sent. The nodes must have it too.
"""

from __future__ import annotations

import os
import site
import sys
import sysconfig
import threading
from collections.abc import Sequence
from functools import cache
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from typing import NamedTuple
from zipimport import zipimporter

from pyrite.engine import transport
from pyrite.engine.files import files_folder
from pyrite.engine.work import DRIVER_HOST

_NEVER_SENT = sys.stdlib_module_names | {"pyrite", "pyspark", "ray"}


class _Source(NamedTuple):
    path: str | None
    """None for a namespace package."""
    data: bytes
    locations: list[str] | None


class _Loader(SourceLoader):
    def __init__(self, source: _Source) -> None:
        self._source = source

    def get_filename(self, fullname: str) -> str:
        assert self._source.path is not None
        return self._source.path

    def get_data(self, path: str) -> bytes:
        """Also serves `pkgutil.get_data`."""
        return self._source.data if path == self._source.path else transport.submit(DRIVER_HOST, _data, path)()


class DriverFinder:
    """Goes before the finder that searches `sys.path`, as the user's folder goes before the installed packages."""

    def __init__(self) -> None:
        self._packages: set[str] = set()
        self._asking = threading.local()

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        parent = name.rpartition(".")[0]
        if name in _NEVER_SENT or (parent and parent not in self._packages) or vars(self._asking):
            return None
        self._asking.now = True  # Ray may import something on the way.
        try:
            source = transport.submit(DRIVER_HOST, _find, name, None if path is None else list(path))()
        finally:
            del self._asking.now
        if source is None:
            return None
        spec = ModuleSpec(name, _Loader(source) if source.path else None, origin=source.path)
        spec.has_location = source.path is not None
        spec.submodule_search_locations = source.locations
        self._packages.add(name)
        return spec


def _find(name: str, path: list[str] | None) -> _Source | None:
    """Runs in the driver, and imports nothing there."""
    # One that is imported may have come from a hook, as an editable install does, or from a former `sys.path`.
    # Any other is found by its last name, or the spec of a namespace package would look for a missing parent.
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or spec.name != name or not spec.has_location:
        spec = PathFinder.find_spec(name.rpartition(".")[2], path)
    if spec is None:
        return None
    locations = None if spec.submodule_search_locations is None else list(spec.submodule_search_locations)
    if not all(map(_is_users, [spec.origin] if spec.origin else locations or ())):
        return None
    if spec.origin is None:
        return _Source(None, b"", locations)
    if not spec.origin.endswith(".py"):
        return None
    return _Source(spec.origin, _data(spec.origin), locations)


def _data(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except NotADirectoryError:
        return zipimporter(path).get_data(path)


def _is_users(path: str) -> bool:
    """Added files are not, in this sense: they are copied whole."""
    return not path.startswith((*_installed_folders(), *filter(None, [files_folder()])))


@cache
def _installed_folders() -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return [folder + os.sep for folder in folders]
