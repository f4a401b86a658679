"""Access to the files that were added to the application."""

from __future__ import annotations

import os

from pyrite.engine import task
from pyrite.engine.files import files_folder
from pyrite.model.errors import PySparkRuntimeError
from pyrite.rdd.context import SparkContext
from pyrite.rdd.shipping import files_folder_of


class SparkFiles:
    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds the added files."""
        if (context := SparkContext._active_spark_context) is not None:
            return files_folder_of(context)
        if task.current() is None or (folder := files_folder()) is None:
            raise PySparkRuntimeError("There are no added files without a running SparkContext.")
        return folder

    @classmethod
    def get(cls, filename: str) -> str:
        """The absolute path of a file that was added with `addFile` or `--files`."""
        return os.path.join(cls.getRootDirectory(), filename)
