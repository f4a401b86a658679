"""What the engine needs from whatever supplies its executors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from pyrite.engine.events import Event
from pyrite.engine.work import Address, Block, Work


class Backend(Protocol):
    """Carries out the scheduler's commands without blocking. Only `wake` and `refresh` are for other threads.

    It answers each launch with exactly one `TaskDone`, `TaskFailed`, `InputLost` or `ExecutorLost`, and each
    copy with a `BlockCopied`. The result of a job's task is a list of encoded batches.
    """

    hosts: Mapping[str, str]
    """The host of each executor that there is at the start."""
    driver_host: str

    @property
    def has_started_executors(self) -> bool: ...

    def wait(self, timeout: float | None) -> list[Event]:
        """The events so far. Waits until there is one, `wake` is called, or `timeout` seconds have passed."""

    def wake(self) -> None:
        """It takes no lock, so that a finalizer may call it."""

    def refresh(self) -> None:
        """Have executors look for new modules, and drop their copies of what is gone, before their next task."""

    def launch(self, executor: str, work: Work) -> None: ...

    def resume(self, executor: str, messages: Sequence[str]) -> None: ...

    def kill(self, executor: str, task: int) -> None: ...

    def delete_files(self, addresses: Sequence[Address]) -> None: ...

    def copy_block(self, source: Block, host: str, in_memory: bool) -> None: ...

    def stop(self) -> None: ...
