"""The running task, as the code inside it sees it."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from pyrite.engine.work import Address, TaskInfo

PROFILED = "spark.pyrite.sql.profiled"
"""The local property of jobs whose tasks report on their SQL operators."""


class Folders(Protocol):
    @property
    def folder(self) -> str:
        """For shuffle files, spills, and blocks on disk."""

    @property
    def memory_folder(self) -> str:
        """For blocks in memory."""


class Site(NamedTuple):
    """What an executor has to work with."""

    host: str
    folders: Folders
    task_memory: int
    """The bytes that one task's sorts, hash tables and buffers may take together."""
    wait_at_barrier: Callable[[int, str], Sequence[str]] | None = None
    read_hot_block: Callable[[Address], Iterator[Any]] | None = None
    """A faster way to the records of a block that is in memory."""


class Task:
    def __init__(self, info: TaskInfo, site: Site) -> None:
        self.info = info
        self.site = site
        self.metrics: dict[str, float] = defaultdict(int)
        self.statements: list[Any] = []
        """The operators of the SQL statements that it ran, if it is `PROFILED`."""
        self.updates: dict[int, Any] = {}
        """What the task has added to each accumulator."""
        self.reserved = 0
        """How much of the site's task memory is in use."""
        self.files: list[str] = []
        self.lost: list[Address] = []
        """The inputs that it found to be gone or damaged."""

    def new_file(self, name: str, in_memory: bool = False) -> str:
        """The path for a file that outlives the task if it succeeds."""
        self.files.append(self.new_path(name, in_memory))
        return self.files[-1]

    def new_path(self, name: str, in_memory: bool = False) -> str:
        """The path for a file or folder that the task itself removes, unless its executor dies."""
        folder = self.site.folders.memory_folder if in_memory else self.site.folders.folder
        os.makedirs(folder, mode=0o700, exist_ok=True)
        return os.path.join(folder, file_prefix(self.info.task) + name)


def file_prefix(task: int) -> str:
    """How the names of a task's files start, so that those of a task that died can be found."""
    return f"task{task}-"


class _Current(threading.local):
    task: Task | None = None


_current = _Current()


def current() -> Task | None:
    return _current.task


@contextmanager
def running(task: Task, whole_process: bool) -> Iterator[None]:
    """Make `task` the current one of this thread, or also of any thread that the task starts."""
    holder = _Current if whole_process else _current
    outer, holder.task = holder.task, task
    try:
        yield
    finally:
        holder.task = outer
