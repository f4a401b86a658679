"""PySpark's import path for `TaskContext` and its kin."""

from pyrite.rdd.taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext

__all__ = ["BarrierTaskContext", "BarrierTaskInfo", "TaskContext"]
