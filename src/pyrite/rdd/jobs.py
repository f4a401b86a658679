"""Job groups, tags and other properties of a driver thread's jobs, and cancellation by them."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pyrite.model.errors import IllegalArgumentException

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

GROUP = "spark.jobGroup.id"
_DESCRIPTION = "spark.job.description"
_INTERRUPT = "spark.job.interruptOnCancel"
_TAGS = "spark.job.tags"


def set_local_property(self: SparkContext, key: str, value: str | None) -> None:
    """Set, or with None remove, a property of this thread's jobs, such as `spark.scheduler.pool`."""
    thread = self._engine.thread
    others = {name: text for name, text in thread.properties.items() if name != key}
    thread.properties = others if value is None else others | {key: str(value)}


def get_local_property(self: SparkContext, key: str) -> str | None:
    return self._engine.thread.properties.get(key)


def set_job_description(self: SparkContext, value: str | None) -> None:
    self.setLocalProperty(_DESCRIPTION, value)


def set_interrupt_on_cancel(self: SparkContext, interruptOnCancel: bool) -> None:
    """Record the wish. The tasks of a cancelled job are always interrupted."""
    self.setLocalProperty(_INTERRUPT, str(interruptOnCancel).lower())


def set_job_group(self: SparkContext, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
    """Put this thread's jobs in a group from now on."""
    self.setLocalProperty(GROUP, groupId)
    self.setJobDescription(description)
    self.setInterruptOnCancel(interruptOnCancel)


def _tags_in(properties: Mapping[str, str]) -> set[str]:
    return set(filter(None, properties.get(_TAGS, "").split(",")))


def _checked(tag: str) -> str:
    if not tag or "," in tag:
        raise IllegalArgumentException(f"A job tag can't be empty or hold a comma: {tag!r}.")
    return tag


def get_job_tags(self: SparkContext) -> set[str]:
    return _tags_in(self._engine.thread.properties)


def add_job_tag(self: SparkContext, tag: str) -> None:
    """Tag this thread's jobs from now on."""
    self.setLocalProperty(_TAGS, ",".join(sorted(self.getJobTags() | {_checked(tag)})))


def remove_job_tag(self: SparkContext, tag: str) -> None:
    self.setLocalProperty(_TAGS, ",".join(sorted(self.getJobTags() - {_checked(tag)})) or None)


def clear_job_tags(self: SparkContext) -> None:
    self.setLocalProperty(_TAGS, None)


def cancel_job_group(self: SparkContext, groupId: str) -> None:
    self._engine.cancel(lambda properties: properties.get(GROUP) == groupId, f"with its group {groupId}")


def cancel_jobs_with_tag(self: SparkContext, tag: str) -> None:
    self._engine.cancel(lambda properties: tag in _tags_in(properties), f"for its tag {_checked(tag)}")


def cancel_all_jobs(self: SparkContext) -> None:
    self._engine.cancel(lambda _: True, "with all others")


def inheritable_thread_target(f: Any = None) -> Callable[..., Any]:
    """Wrap a function so that it runs, in whichever thread, with the local properties of this one.

    Given a SparkSession, or nothing, it returns itself as a decorator.
    """
    from pyrite.rdd.context import SparkContext

    if not callable(f):
        return inheritable_thread_target
    context = SparkContext._active_spark_context
    if context is None:
        return f
    thread = context._engine.thread
    inherited = thread.properties

    @functools.wraps(f)
    def with_properties(*args: Any, **kwargs: Any) -> Any:
        own, thread.properties = thread.properties, inherited
        try:
            return f(*args, **kwargs)
        finally:
            thread.properties = own

    return with_properties


class InheritableThread(threading.Thread):
    """A thread that begins with the local properties of the one that starts it."""

    def __init__(self, target: Callable[..., Any], *args: Any, session: object = None, **kwargs: Any) -> None:
        super().__init__(None, target, *args, **kwargs)

    def start(self) -> None:
        self.run = inheritable_thread_target(self.run)  # type: ignore[method-assign]
        super().start()
