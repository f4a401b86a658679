"""The application's private folder, and the janitor that removes it when the driver ends."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

_JANITOR = os.path.join(os.path.dirname(__file__), "janitor.py")


class Scratch:
    """Creates nothing until it is first used."""

    def __init__(self, parent: str | None) -> None:
        self._parent = parent
        self._lock = threading.RLock()
        self._folder: str | None = None
        self._janitor: subprocess.Popen[bytes] | None = None

    @property
    def folder(self) -> str:
        with self._lock:
            if self._folder is None:
                if self._parent:
                    os.makedirs(self._parent, exist_ok=True)
                self._folder = os.path.abspath(tempfile.mkdtemp(prefix="pyrite-", dir=self._parent))
                self.track(self._folder)
            return self._folder

    def track(self, item: int | str) -> None:
        """Have a process group killed, or a folder removed, when the driver ends in whatever way."""
        self._tell(True, item)

    def untrack(self, item: int | str) -> None:
        self._tell(False, item)

    def close(self) -> None:
        with self._lock:
            if self._folder is not None:
                shutil.rmtree(self._folder, ignore_errors=True)
            if self._janitor is not None:
                self._janitor.kill()
                self._janitor.communicate()

    def _tell(self, add: bool, item: int | str) -> None:
        with self._lock:
            if self._janitor is None:
                self._janitor = subprocess.Popen(
                    [sys.executable, "-I", "-S", _JANITOR],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )
            assert self._janitor.stdin is not None
            with suppress(BrokenPipeError, ValueError):
                self._janitor.stdin.write(json.dumps([add, item]).encode() + b"\n")
