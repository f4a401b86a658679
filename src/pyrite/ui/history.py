"""Applications that are read from event logs. A log that still grows is followed."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyrite.engine.eventlog import VERSION, replay
from pyrite.engine.status import Retained, Status
from pyrite.ui.application import Application

_EVERYTHING = Retained(*[sys.maxsize] * len(Retained._fields))
_OPEN_LOGS = 8
_EDGE_BYTES = 1 << 16
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class NotALog(ValueError):
    pass


class _Log:
    def __init__(self, path: Path) -> None:
        """Reads only the first line."""
        self._path = path
        with path.open("rb") as file:
            first = file.readline(_EDGE_BYTES)
        self._offset = len(first)
        self.application = _application(path, first)

    def read_end(self) -> Application:
        with self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _EDGE_BYTES))
            for line in reversed(file.readlines()):
                with suppress(*_DAMAGE):
                    self._note_time(json.loads(line))
                    break
        return self.application

    def read_on(self) -> Application:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                try:
                    if line.strip():
                        self._take(json.loads(line))
                except _DAMAGE:
                    if not line.endswith(b"\n"):  # It is still being written, or the application was killed.
                        break
                    self.application.damaged_lines += 1
                self._offset += len(line)
        return self.application

    def _take(self, line: dict[str, Any]) -> None:
        self._note_time(line)
        if line["event"] == "settings changed":
            self.application.take_settings(line["settings"])
        else:
            replay(line, self.application.status)

    def _note_time(self, line: dict[str, Any]) -> None:
        self.application.last_event = float(line["time"])
        self.application.has_ended = line["event"] == "application ended"


def _application(path: Path, first_line: bytes) -> Application:
    try:
        facts = json.loads(first_line)
        is_sparks = "Event" in facts
        if not is_sparks and facts["event"] == "application started" and facts["version"] <= VERSION:
            return Application(facts, float(facts["time"]), Status(_EVERYTHING))
        problem = "is a log of Spark itself" if is_sparks else f"has version {facts['version']}: use a newer Pyrite"
    except _DAMAGE:
        problem = "is empty" if not first_line else "is not an event log of Pyrite's, or is compressed"
    raise NotALog(f"{path} {problem}")


class History:
    def __init__(self, paths: Sequence[Path]) -> None:
        """Each path is a log or a folder of logs. It raises if one is neither."""
        self._paths = paths
        self._lock = threading.Lock()
        self._files: dict[str, Path] = {}
        self._open: dict[str, _Log] = {}
        """The least recently used first."""
        self.problems: list[str] = []
        """Why files in the folders were passed over."""
        for path in paths:
            if not path.is_dir():
                _Log(path)

    def summaries(self) -> list[Application]:
        found: dict[str, tuple[Path, Application]] = {}
        problems = []
        files = [file for path in self._paths for file in (sorted(path.glob("*.jsonl")) if path.is_dir() else [path])]
        for file in dict.fromkeys(file.absolute() for file in files):
            try:
                application = _Log(file).read_end()
            except (OSError, NotALog) as error:
                problems.append(str(error))
                continue
            while application.id in found:  # Two began in the same millisecond.
                application.id += "-2"
            found[application.id] = file, application
        self._files, self.problems = {id: file for id, (file, _) in found.items()}, problems
        return sorted((application for _, application in found.values()), key=lambda each: -each.started)

    def find(self, id: str) -> Application | None:
        with self._lock:
            if id not in self._files:
                self.summaries()
            try:
                log = self._open.pop(id, None) or _Log(self._files[id])
                application = log.read_on()
            except (KeyError, OSError, NotALog):
                return None
            application.id, self._open[id] = id, log
            if len(self._open) > _OPEN_LOGS:
                del self._open[next(iter(self._open))]
            return application
