"""A progress bar for each stage of a job, on a terminal. It leaves nothing behind."""

from __future__ import annotations

import threading

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from pyrite.engine.status import Status

_terminal = threading.Lock()
_MAX_BARS = 10


class ProgressBars:
    """Drawn by the thread that waits for the job. Of several such threads, one at a time has the terminal."""

    def __init__(self, status: Status, job: int) -> None:
        self._status = status
        self._job = job
        self._display: Progress | None = None
        self._bars: dict[int, TaskID] = {}

    def draw(self) -> None:
        job = self._status.jobs.get(self._job)
        if job is None or (display := self._display or self._open()) is None:
            return
        begun = {stage.id: stage for stage in list(job.stages) if stage.is_open and stage.active + stage.completed}
        for id in self._bars.keys() - begun.keys():
            display.remove_task(self._bars.pop(id))
        for id, stage in list(begun.items())[:_MAX_BARS]:
            if id not in self._bars:
                self._bars[id] = display.add_task(f"Stage {id}: {stage.name}")
            display.update(self._bars[id], total=stage.tasks, completed=min(stage.completed, stage.tasks))
        display.refresh()

    def close(self) -> None:
        if self._display is not None:
            try:
                self._display.stop()
            finally:
                _terminal.release()

    def _open(self) -> Progress | None:
        if _terminal.acquire(blocking=False):
            self._display = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                MofNCompleteColumn(),
                TimeElapsedColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._display.start()
        return self._display
