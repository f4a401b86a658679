"""Access to the files that were added to the application."""

from __future__ import annotations

import os

from pyrite.engine.files import files_folder
from pyrite.model.errors import PySparkRuntimeError


class SparkFiles:
    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds the added files."""
        folder = files_folder()
        if folder is None:
            raise PySparkRuntimeError("No file has been added to the application.")
        return folder

    @classmethod
    def get(cls, filename: str) -> str:
        """The absolute path of a file that was added with `addFile` or `--files`."""
        return os.path.join(cls.getRootDirectory(), filename)
