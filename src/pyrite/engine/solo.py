"""A job that is one task in the driver, and reads no dataset.

There is nothing to schedule, and four hand-overs between threads would be a sixth of a small query's time.
"""

from __future__ import annotations

import time
from collections.abc import Callable

from pyrite.engine import commands as cmd
from pyrite.engine.cancellation import Cancellation
from pyrite.engine.dataset import Operator
from pyrite.engine.events import TaskDone
from pyrite.engine.executor import run_task
from pyrite.engine.task import Site
from pyrite.engine.work import Computed, TaskInfo, Work


class SoloJob:
    def __init__(self, id: int, name: str, info: TaskInfo, announce: Callable[..., None]) -> None:
        """Observers are told through `announce` what the scheduler would tell them."""
        self._id = id
        self._name = name
        self._info = info
        self._announce = announce
        self._cancellation = Cancellation()
        self._reason: BaseException | None = None

    def cancel(self, reason: BaseException) -> None:
        self._reason = reason
        self._cancellation.cancel()

    def run(self, operator: Operator, site: Site) -> TaskDone:
        job, info = self._id, self._info
        block = info.stage, 0
        work = Work(info, {block: Computed(operator, None, [], False, 1, None)}, block, None, 0)
        started = time.monotonic()
        notices = cmd.JobStarted(job, self._name, info.properties), cmd.StageStarted(job, info.stage, 1)
        self._announce(*notices, cmd.Launch(cmd.DRIVER, job, work))
        try:
            with self._cancellation.bound():
                done = run_task(work, site, on_driver=True)
            if self._reason is not None:
                raise self._reason
        except BaseException as error:
            reason = self._reason if self._reason and isinstance(error, Exception) else error
            self._end(started, TaskDone(info.task, None), cmd.FailJob(job, reason))
            if reason is error:
                raise
            raise reason from None
        assert isinstance(done, TaskDone)
        self._end(started, done, cmd.FinishJob(job, {}))
        return done

    def _end(self, started: float, done: TaskDone, outcome: cmd.FinishJob | cmd.FailJob) -> None:
        task, stage = self._info.task, self._info.stage
        succeeded, seconds = isinstance(outcome, cmd.FinishJob), time.monotonic() - started
        result = "succeeded" if succeeded else "failed"
        ended = cmd.TaskEnded(
            self._id, stage, task, 0, 0, cmd.DRIVER, result, seconds, done.metrics, "", done.statements
        )
        self._announce(ended, cmd.StageEnded(stage, succeeded), outcome)
