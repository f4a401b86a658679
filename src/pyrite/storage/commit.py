"""The commit protocol: output is written to a hidden folder, and appears only when it is complete."""

from __future__ import annotations

import ctypes
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from pyrite.engine.scratch import Scratch
from pyrite.model.errors import AnalysisException

SUCCESS_FILE = "_SUCCESS"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


class SaveMode(Enum):
    ERROR = "error"
    APPEND = "append"
    OVERWRITE = "overwrite"
    IGNORE = "ignore"


def should_write(target: str, mode: SaveMode) -> bool:
    """False if the mode says to leave what is at `target` alone. Raises if it forbids writing there."""
    if not os.path.lexists(target):
        return True
    if mode is SaveMode.ERROR:
        message = f'The path {target} already exists. Use the mode "overwrite" to replace it.'
        raise AnalysisException(message, "PATH_ALREADY_EXISTS")
    return mode is not SaveMode.IGNORE


@contextmanager
def staged_output(target: str, mode: SaveMode, scratch: Scratch) -> Iterator[str]:
    """Yield a folder to fill, and publish it at `target` if the block succeeds.

    The old data stays readable until then, so a job may overwrite its own input.
    """
    target = os.path.realpath(target)
    parent, name = os.path.split(target)
    os.makedirs(parent, exist_ok=True)
    staging = os.path.join(parent, f".{name[:100]}.pyrite-{uuid.uuid4().hex}")
    scratch.track(staging)
    os.mkdir(staging)
    try:
        yield staging
        open(os.path.join(staging, SUCCESS_FILE), "wb").close()
        if not os.path.lexists(target):
            os.rename(staging, target)
        elif should_write(target, mode):
            publish = _move_files if mode is SaveMode.APPEND else _replace
            publish(staging, target)
    finally:
        _remove(staging)
        scratch.untrack(staging)


def _move_files(staging: str, target: str) -> None:
    for folder, _, names in os.walk(staging, topdown=False):
        destination = os.path.join(target, os.path.relpath(folder, staging))
        os.makedirs(destination, exist_ok=True)
        for name in sorted(names, key=lambda name: name == SUCCESS_FILE):
            os.replace(os.path.join(folder, name), os.path.join(destination, name))


def _replace(staging: str, target: str) -> None:
    """Put the new data at `target`, and the old at `staging`."""
    exchange = getattr(ctypes.CDLL(None), "renameat2", None)
    if exchange and exchange(_AT_FDCWD, os.fsencode(staging), _AT_FDCWD, os.fsencode(target), _RENAME_EXCHANGE) == 0:
        return
    # Without an atomic exchange, a crash between the renames leaves the old data whole under this name.
    backup = staging + ".old"
    os.rename(target, backup)
    try:
        os.rename(staging, target)
    except BaseException:
        os.rename(backup, target)
        raise
    os.rename(backup, staging)


def _remove(path: str) -> None:
    if os.path.isfile(path):
        os.remove(path)
    else:
        shutil.rmtree(path, ignore_errors=True)
