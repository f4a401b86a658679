"""An executor: a Ray actor that holds one core and runs one task at a time."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import NamedTuple

import ray

from pyrite.engine import broadcasts, transport
from pyrite.engine.events import BarrierReached
from pyrite.engine.files import files_folder
from pyrite.engine.ray.links import RayLink, copy_path
from pyrite.engine.ray.modules import DriverFinder
from pyrite.engine.ray.service import marker_path
from pyrite.engine.work import Environment, Work
from pyrite.engine.worker import Folders, Interrupted, Worker

VERSIONS = f"Pyrite {version('pyrite')} with DuckDB {version('duckdb')}"
"""Those that must be the same everywhere. DuckDB's hashes decide where rows go."""


class Identity(NamedTuple):
    node: str
    ip: str
    pid: int
    versions: str


class Update(NamedTuple):
    """What has changed in the driver since the executor's last task."""

    environment: Environment
    added: Sequence[str]
    """The paths of new added files."""
    withdrawn: Sequence[tuple[str, bool]]
    """The paths of files that are no longer to be kept loaded, and whether each was deleted."""


class Executor:
    def __init__(self, variables: Mapping[str, str]) -> None:
        """Ray has set the variables too, but has expanded or dropped each `$NAME` in their values."""
        os.environ.update(variables)

    def identify(self) -> Identity:
        return Identity(ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address(), os.getpid(), VERSIONS)

    def settle(self, application: str, host: str, folders: Folders, task_memory: int) -> None:
        self._link = transport.link = RayLink(application, host, folders.folder)
        self._folder = folders.folder
        self._marker = os.open(marker_path(folders.folder, os.getpid()), os.O_WRONLY | os.O_CREAT, 0o600)
        self._own_path = list(sys.path)
        self._added: dict[str, str] = {}
        """The node's path for each added file of the driver's, and for their folder."""
        self._worker = Worker(host, folders, task_memory, self._wait_at_barrier)
        os.makedirs(str(files_folder()), exist_ok=True)
        os.dup2(2, 1)  # What tasks print goes to standard error, as on Spark.
        DriverFinder().install()

    def run(self, message: bytes) -> bytes:
        """Takes and returns pickles: Ray's own serialisation is slower. An interrupted task gives nothing."""
        update: Update | None
        work: Work
        update, work = pickle.loads(message)
        os.pwrite(self._marker, b"%20d" % work.info.task, 0)
        try:
            answer = self._worker.run(update and self._apply(update), work)
        except Interrupted:  # The driver ends the executor. Ray would report an exit as a crash.
            return b""
        return pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)

    def _apply(self, update: Update) -> Environment:
        for path in update.added:
            own = self._added[path] = os.path.join(str(files_folder()), os.path.basename(path))
            self._added[os.path.dirname(path)] = os.path.dirname(own)
            self._link.call(self._link.host, "fetch", transport.driver_file(path), own)()
        for path, is_deleted in update.withdrawn:
            with suppress(IsADirectoryError, PermissionError):  # A folder is left to the service.
                (broadcasts.delete if is_deleted else broadcasts.unload)(
                    copy_path(self._folder, transport.driver_file(path))
                )
        shipped = [self._added[entry] for entry in update.environment.path if entry in self._added]
        return update.environment._replace(path=shipped + self._own_path)

    def _wait_at_barrier(self, task: int, message: str) -> Sequence[str]:
        return self._link.call(self._link.host, "ask_driver", BarrierReached(task, message))()
