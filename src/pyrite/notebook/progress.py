"""Progress bars under the running cell. They leave nothing behind."""

from __future__ import annotations

import threading
import time

from IPython.display import HTML, DisplayHandle
from markupsafe import Markup

from pyrite.engine.commands import DRIVER
from pyrite.engine.status import StageStatus, Status, query_of
from pyrite.native.profiling import fraction_done
from pyrite.rdd.context import SparkContext
from pyrite.rdd.jobs import GROUP

_REDRAW_SECONDS = 0.4
_MAX_BARS = 10
_BAR = Markup("<div><progress {}></progress> <small>{} · {} · {:.0f} s</small></div>")


class CellProgress:
    """A thread draws them, since the cell's own may be waiting in native code."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._has_ended = threading.Event()

    def start(self, _: object) -> None:
        if self._thread is None:  # A cell may run another.
            self._has_ended.clear()
            self._thread = threading.Thread(target=self._draw, name="pyrite-progress", daemon=True)
            self._thread.start()

    def stop(self, _: object) -> None:
        if self._thread is not None:
            thread, self._thread = self._thread, None
            self._has_ended.set()
            thread.join()

    def _draw(self) -> None:
        began, shown, handle = time.time(), "", None
        while not self._has_ended.wait(_REDRAW_SECONDS):
            if (bars := _bars(began)) == shown:
                continue
            if handle is None:
                handle = DisplayHandle()
                handle.display(HTML(bars))
            else:
                handle.update(HTML(bars))
            shown = bars
        if handle is not None:
            handle.update({"text/plain": "", "text/html": ""}, raw=True)


def _bars(since: float) -> str:
    """Of the jobs that began with the cell, other than those of streams."""
    context = SparkContext._active_spark_context
    if context is None or not context._engine.shows_progress:
        return ""
    status = context._engine.status
    jobs = [job for job in status.jobs.copy().values() if job.ended is None and job.started >= since]
    stages = [stage for job in jobs if job.properties.get(GROUP) not in status.streams for stage in list(job.stages)]
    begun = [stage for stage in dict.fromkeys(stages) if stage.is_open and stage.active + stage.completed]
    return "".join(_bar(stage, status) for stage in begun[:_MAX_BARS])


def _bar(stage: StageStatus, status: Status) -> Markup:
    tasks = status.running.copy().values()
    if any(task.stage == stage.id and task.executor == DRIVER for task in tasks):
        fraction = fraction_done(query_of(stage.properties))
        text = "running" if fraction is None else f"{fraction:.0%}"
    else:
        fraction, text = stage.completed / max(stage.tasks, 1), f"{stage.completed:,} of {stage.tasks:,} tasks"
    value = Markup() if fraction is None else Markup('value="{:.3f}"').format(fraction)
    return _BAR.format(value, f"{stage.name.partition(' at ')[0]}, stage {stage.id}", text, time.time() - stage.started)
