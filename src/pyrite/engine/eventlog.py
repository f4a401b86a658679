"""The event log: a JSON object per line for the application and for each job, stage and task.

Users keep these files. A change of meaning or a removed field needs a new `VERSION`; a new field or event does not.
"""

from __future__ import annotations

import json
import os
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pyrite.engine import commands as cmd

VERSION = 1

_NOTICES = {
    cmd.JobStarted: "job started",
    cmd.StageStarted: "stage started",
    cmd.TaskEnded: "task ended",
    cmd.StageRolledBack: "stage rolled back",
    cmd.StageEnded: "stage ended",
}


class EventLog:
    def __init__(self, folder: str, settings: Mapping[str, str], cores: int) -> None:
        """Of the settings only the application's name and id are written, since others may hold secrets."""
        application = settings.get("spark.app.id", f"local-{time.time_ns()}")
        os.makedirs(folder, exist_ok=True)
        self.path = os.path.join(folder, f"{application}-{os.getpid()}.jsonl")
        self._file = open(self.path, "x", encoding="utf-8")  # noqa: SIM115
        header = {"version": VERSION, "id": application, "name": settings.get("spark.app.name"), "cores": cores}
        self._write("application started", header, flush=True)

    def observe(self, command: cmd.Command) -> None:
        match command:
            case cmd.FinishJob(job):
                self._write("job ended", {"job": job, "succeeded": True}, flush=True)
            case cmd.FailJob(job, error):
                fields = {"job": job, "succeeded": False, "error": f"{type(error).__name__}: {error}"}
                self._write("job ended", fields, flush=True)
            case _ if type(command) in _NOTICES:
                self._write(_NOTICES[type(command)], command._asdict(), flush=isinstance(command, cmd.StageEnded))

    def close(self) -> None:
        self._write("application ended", {}, flush=True)
        self._file.close()

    def _write(self, event: str, fields: Mapping[str, Any], flush: bool) -> None:
        if self._file.closed:
            return
        try:
            self._file.write(json.dumps({"event": event, "time": time.time(), **fields}) + "\n")
            if flush:
                self._file.flush()
        except OSError as error:
            with suppress(OSError):
                self._file.close()
            warnings.warn(f"The event log {self.path} ends here: {error}", RuntimeWarning, stacklevel=1)
