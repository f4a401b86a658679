"""Where this process finds the files that the application shipped with `addFile`."""

from __future__ import annotations

import os

_folder: str | None = None


def set_files_folder(scratch_folder: str) -> str:
    global _folder
    _folder = os.path.join(scratch_folder, "files")
    return _folder


def files_folder() -> str | None:
    return _folder
