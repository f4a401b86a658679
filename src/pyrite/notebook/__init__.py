"""`%load_ext pyrite`: Pyrite in IPython and Jupyter."""

from __future__ import annotations

from functools import partial
from types import TracebackType
from typing import Any

from IPython.core.error import UsageError

from pyrite.engine.engine import Engine
from pyrite.engine.failures import is_own_file
from pyrite.model.activation import activate
from pyrite.model.errors import PySparkException
from pyrite.notebook import lineage, magics, tables
from pyrite.notebook.progress import CellProgress
from pyrite.rdd.context import SparkContext
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame, SparkSession


def load(shell: Any) -> None:
    try:
        activate()
    except RuntimeError:
        raise UsageError("PySpark is already imported. Restart the kernel, and run %load_ext pyrite first.") from None
    if "PyriteMagics" in shell.magics_manager.registry:  # %reload_ext
        return
    Engine.watches_all = True
    if SparkContext._active_spark_context is not None:
        SparkContext._active_spark_context._engine.is_watched = True
    shell.register_magics(magics.PyriteMagics)
    formatters = shell.display_formatter.formatters
    formatters["text/html"].for_type(DataFrame, partial(_table_or_error, shell))
    formatters["text/html"].for_type(SparkContext, tables.as_summary)
    formatters["text/html"].for_type(SparkSession, lambda session: tables.as_summary(session.sparkContext))
    formatters["image/svg+xml"].for_type(RDD, lineage.of_rdd)
    if not shell.custom_exceptions:
        shell.set_custom_exc((PySparkException, KeyboardInterrupt), _show_users_frames)
    if hasattr(shell, "kernel"):  # A terminal has the engine's own bars.
        progress = CellProgress()
        shell.events.register("pre_run_cell", progress.start)
        shell.events.register("post_run_cell", progress.stop)


def _table_or_error(shell: Any, frame: DataFrame) -> str | None:
    """IPython would show an error of the query with a traceback that has no frame of the user's."""
    try:
        return tables.as_table(frame)
    except PySparkException:
        shell.showtraceback(exception_only=True)
        return None


def _show_users_frames(
    shell: Any, kind: type, error: BaseException, traceback: TracebackType | None, tb_offset: int | None = None
) -> None:
    """Cut the traceback where it enters Pyrite for the last time. The message says all that lies below."""
    last_of_user, entry = traceback, traceback
    while entry is not None:
        last_of_user = last_of_user if is_own_file(entry.tb_frame.f_code.co_filename) else entry
        entry = entry.tb_next
    if last_of_user is not None:
        last_of_user.tb_next = None
    shell.showtraceback((kind, error, traceback), tb_offset=tb_offset, running_compiled_code=True)
