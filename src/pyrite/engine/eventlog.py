"""The event log: a JSON object per line for the application and for each job, stage and task.

Users keep these files. A change of meaning or a removed field needs a new `VERSION`; a new field or event does not.
"""

from __future__ import annotations

import json
import os
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pyrite.engine import commands as cmd
from pyrite.engine.status import Status
from pyrite.model.censor import Censor

VERSION = 1

_NOTICES: dict[Any, str] = {
    cmd.JobStarted: "job started",
    cmd.StageStarted: "stage started",
    cmd.TaskEnded: "task ended",
    cmd.StageRolledBack: "stage rolled back",
    cmd.StageEnded: "stage ended",
}
_CLASSES = {event: notice for notice, event in _NOTICES.items()}
_OWNER_AND_GROUP = 0o660


class EventLog:
    def __init__(self, folder: str, settings: Callable[[], Mapping[str, str]], facts: Mapping[str, Any]) -> None:
        """`settings` gives those of the moment. `facts` are the application's, for the first line."""
        os.makedirs(folder, exist_ok=True)
        self.path = os.path.join(folder, f"{facts['id']}-{os.getpid()}.jsonl")
        descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _OWNER_AND_GROUP)
        self._file = open(descriptor, "w", encoding="utf-8")  # noqa: SIM115
        self._settings = settings
        self._censor = Censor()
        self._censor.learn(settings())
        self._logged_settings: Mapping[str, str] = {}
        name = self._censor.text(facts["name"])
        self._write("application started", time.time(), {"version": VERSION, **facts, "name": name}, flush=True)
        self._follow_settings(time.time())

    def observe(self, command: cmd.Command, now: float) -> None:
        match command:
            case cmd.TaskEnded():
                fields = command._asdict()
                for name in ("error", "statements"):
                    if value := fields.pop(name):
                        fields[name] = self._censor.value(value)
                self._write("task ended", now, fields, flush=False)
            case cmd.JobStarted(job, name, properties):
                self._follow_settings(now)
                self._censor.learn(properties)
                fields = {"job": job, "name": self._censor.text(name), "properties": self._censor.settings(properties)}
                self._write("job started", now, fields, flush=True)
            case cmd.FinishJob(job):
                self._write("job ended", now, {"job": job, "succeeded": True}, flush=True)
            case cmd.FailJob(job, error):
                fields = {"job": job, "succeeded": False, "error": self._censor.text(cmd.error_text(error))}
                self._write("job ended", now, fields, flush=True)
            case cmd.Report(event, reported):
                if event == "query started":
                    self._follow_settings(now)
                self._write(event, now, self._censor.value(reported), flush=event.endswith("ended"))
            case cmd.StageStarted() | cmd.StageRolledBack() | cmd.StageEnded():
                self._write(_NOTICES[type(command)], now, command._asdict(), isinstance(command, cmd.StageEnded))

    def close(self) -> None:
        self._write("application ended", time.time(), {}, flush=True)
        self._file.close()

    def _follow_settings(self, now: float) -> None:
        if (settings := self._settings()) != self._logged_settings:
            self._logged_settings = settings
            self._censor.learn(settings)
            self._write("settings changed", now, {"settings": self._censor.settings(settings)}, flush=True)

    def _write(self, event: str, now: float, fields: Mapping[str, Any], flush: bool) -> None:
        if self._file.closed:
            return
        try:
            self._file.write(json.dumps({"event": event, "time": now, **fields}) + "\n")
            if flush:
                self._file.flush()
        except OSError as error:
            with suppress(OSError):
                self._file.close()
            warnings.warn(f"The event log {self.path} ends here: {error}", RuntimeWarning, stacklevel=1)


def replay(line: Mapping[str, Any], status: Status) -> None:
    """Tell `status` what a line of the log says. Events and fields of later releases are passed over."""
    event, now = line["event"], float(line["time"])
    if event == "job ended":
        status.end_job(line["job"], now, line["succeeded"], line.get("error", ""))
    elif notice := _CLASSES.get(event):
        status.observe(notice(**{name: line[name] for name in notice._fields if name in line}), now)
    else:
        status.observe(cmd.Report(event, {name: line[name] for name in line if name not in ("event", "time")}), now)
