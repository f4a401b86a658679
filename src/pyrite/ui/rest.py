"""Spark's monitoring REST paths. What only a JVM has, or Pyrite does not measure, is 0."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from flask import Blueprint, abort, g, request

from pyrite.engine.status import StageStatus
from pyrite.model.version import SPARK_VERSION
from pyrite.ui import shapes
from pyrite.ui.application import Application
from pyrite.ui.tasks import Tasks, executor_order

blueprint = Blueprint("rest", __name__, url_prefix="/api/v1")

_JOB_STATES = ("RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN")
_STAGE_STATES = ("ACTIVE", "COMPLETE", "FAILED", "PENDING", "SKIPPED")
_TASK_STATES = ("RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN")
_TASK_ORDERS = {"id": ("task", False), "runtime": ("seconds", False), "-runtime": ("seconds", True)}


def _wanted_states(known: Sequence[str]) -> Sequence[str]:
    wanted = [state.upper() for state in request.args.getlist("status")]
    if not set(wanted) <= set(known):
        abort(400, f"The status must be one of {', '.join(known).lower()}.")
    return wanted or known


def _with_state(items: Iterable[dict[str, Any]], known: Sequence[str]) -> list[dict[str, Any]]:
    wanted = _wanted_states(known)
    return [item for item in items if item["status"] in wanted]


def _window(default_length: int) -> slice:
    offset = max(request.args.get("offset", 0, int), 0)
    return slice(offset, offset + max(request.args.get("length", default_length, int), 0))


def _flag(name: str, default: bool) -> bool:
    return request.args.get(name, default, lambda text: text.lower() == "true")


@blueprint.get("/version")
def version() -> Any:
    return {"spark": SPARK_VERSION}


@blueprint.get("/applications")
def applications() -> Any:
    wanted = _wanted_states(("RUNNING", "COMPLETED"))
    found = [app for app in g.applications.summaries() if ("COMPLETED" if app.has_ended else "RUNNING") in wanted]
    return [shapes.application(app) for app in found[: request.args.get("limit", type=int)]]


@blueprint.get("/applications/<app>")
def application(app: Application) -> Any:
    return shapes.application(app)


@blueprint.get("/applications/<app>/jobs")
def jobs(app: Application) -> Any:
    return _with_state((shapes.job(app, job) for job in app.jobs()), _JOB_STATES)


@blueprint.get("/applications/<app>/jobs/<int:id>")
def job(app: Application, id: int) -> Any:
    return shapes.job(app, app.status.jobs.get(id) or abort(404, f"unknown job: {id}"))


def _attempts(app: Application, id: int, attempt: int | None = None) -> list[StageStatus]:
    found = [stage for stage in app.stages() if stage.id == id and attempt in (None, stage.attempt)]
    return found or abort(404, f"unknown stage: {id}" if attempt is None else f"unknown attempt for stage {id}")


def _stage(app: Application, stage: StageStatus, has_details: bool) -> dict[str, Any]:
    if not _flag("details", has_details):
        return shapes.stage(app, stage)
    return shapes.stage(app, stage) | shapes.stage_details(app, Tasks.of(app, [stage]))


@blueprint.get("/applications/<app>/stages")
def stages(app: Application) -> Any:
    return _with_state((_stage(app, stage, has_details=False) for stage in app.stages()), _STAGE_STATES)


@blueprint.get("/applications/<app>/stages/<int:id>")
def stage(app: Application, id: int) -> Any:
    return [_stage(app, stage, has_details=True) for stage in reversed(_attempts(app, id))]


@blueprint.get("/applications/<app>/stages/<int:id>/<int:attempt>")
def stage_attempt(app: Application, id: int, attempt: int) -> Any:
    return _stage(app, _attempts(app, id, attempt)[0], has_details=True)


@blueprint.get("/applications/<app>/stages/<int:id>/<int:attempt>/taskList")
def task_list(app: Application, id: int, attempt: int) -> Any:
    wanted = _wanted_states(_TASK_STATES)
    order = _TASK_ORDERS.get(request.args.get("sortBy", "id").lower())
    if order is None:
        abort(400, f"sortBy must be one of {', '.join(_TASK_ORDERS)}.")
    outcomes = [outcome for outcome, state in shapes.TASK_STATES.items() if state in wanted]
    tasks = Tasks.of(app, _attempts(app, id, attempt)).with_outcome(*outcomes).ordered(*order)
    return [shapes.task(app, task) for task in tasks.where(_window(20))]


@blueprint.get("/applications/<app>/stages/<int:id>/<int:attempt>/taskSummary")
def task_summary(app: Application, id: int, attempt: int) -> Any:
    try:
        fractions = [float(text) for text in request.args.get("quantiles", "0.05,0.25,0.5,0.75,0.95").split(",")]
    except ValueError:
        fractions = [-1]
    if not all(0 <= fraction <= 1 for fraction in fractions):
        abort(400, "The quantiles must be numbers from 0 to 1, separated by commas.")
    tasks = Tasks.of(app, _attempts(app, id, attempt)).with_outcome("succeeded")
    if not len(tasks):
        abort(404, f"No task of stage {id} has succeeded yet.")
    return shapes.task_summary(tasks, fractions)


@blueprint.get("/applications/<app>/<any(executors, allexecutors):which>")
def executors(app: Application, which: str) -> Any:
    found = [each for each in app.status.executors.copy().values() if each.ended is None or which == "allexecutors"]
    found.sort(key=lambda executor: (executor.id != "driver", executor_order(executor.id)))
    return shapes.executors(app, found)


@blueprint.get("/applications/<app>/storage/rdd")
def caches(app: Application) -> Any:
    return [shapes.cache(app, cache) for cache in app.caches() if cache.get("cached") or "rows" in cache]


@blueprint.get("/applications/<app>/storage/rdd/<int:id>")
def cache(app: Application, id: int) -> Any:
    return next((each for each in caches(app) if each["id"] == id), None) or abort(404, f"unknown rdd: {id}")


@blueprint.get("/applications/<app>/environment")
def environment(app: Application) -> Any:
    others = ("hadoopProperties", "systemProperties", "metricsProperties", "classpathEntries", "resourceProfiles")
    return {"runtime": {}, "sparkProperties": list(app.settings.items())} | {name: [] for name in others}
