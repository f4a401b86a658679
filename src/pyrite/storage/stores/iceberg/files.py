"""Lets pyiceberg read a table's metadata through Pyrite's file systems, and so with the same settings as its data."""

from __future__ import annotations

import io
import json
from typing import Any, NoReturn

from pyiceberg.io import PY_IO_IMPL, FileIO, InputFile

from pyrite.model.errors import not_implemented
from pyrite.storage import filesystems, paths
from pyrite.storage.options import Options

_SETTINGS = "pyrite.settings"


def file_properties(options: Options) -> dict[str, str]:
    """Those with which pyiceberg makes `Files`."""
    return {PY_IO_IMPL: f"{__name__}.Files", _SETTINGS: json.dumps([dict(options.settings), dict(options.values)])}


class Files(FileIO):
    def new_input(self, location: str) -> InputFile:
        return _File(location, filesystems.at(paths.resolve(location), *json.loads(self.properties[_SETTINGS])))

    def new_output(self, location: Any) -> NoReturn:
        raise not_implemented("writing to iceberg")

    delete = new_output


class _File(InputFile):
    def __init__(self, location: str, fs: filesystems.FileSystem) -> None:
        super().__init__(location)
        self._fs, self._path = fs, paths.resolve(location)

    def __len__(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)

    def exists(self) -> bool:
        return self._fs.exists(self._path)

    def open(self, seekable: bool = True) -> io.BufferedReader:
        return self._fs.open(self._path)
