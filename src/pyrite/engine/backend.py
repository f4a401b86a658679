"""What the engine needs from whatever supplies its executors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from pyrite.engine.stage import BlockId, Work


class Backend(Protocol):
    """Carries out the scheduler's commands without blocking.

    It is built with a function to post events to, and answers each launch with exactly one `TaskDone`,
    `TaskFailed` or `ExecutorLost`. The result of a job's task is a list of encoded batches.
    """

    executors: Sequence[str]

    def launch(self, executor: str, work: Work) -> None: ...

    def kill(self, executor: str, task: int) -> None: ...

    def delete_files(self, paths: Sequence[str]) -> None: ...

    def drop_blocks(self, blocks: Sequence[BlockId]) -> None: ...

    def stop(self) -> None: ...
