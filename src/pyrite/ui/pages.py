"""The pages. They are plain HTML and SVG, with no script."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlencode

from flask import Blueprint, abort, g, redirect, render_template, request, url_for

from pyrite.engine.status import QueryStatus, StageStatus, StreamStatus, query_of
from pyrite.engine.tallies import COLUMNS
from pyrite.native.profiling import fraction_done
from pyrite.ui import charts, graphs
from pyrite.ui.application import Application, skipped_stages, stages_of
from pyrite.ui.tasks import KINDS, Tasks, executor_order
from pyrite.ui.templating import duration, moment, number, size

blueprint = Blueprint("pages", __name__)

_PAGE_ROWS = 100
_PROFILED_STAGES = 30
_QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_MEASURES = {
    "seconds": ("Duration", duration),
    "cpu_seconds": ("CPU time", duration),
    "shuffle_read_bytes": ("Shuffle read", size),
    "shuffle_written_bytes": ("Shuffle written", size),
    "spilled_bytes": ("Spilled", size),
}


class Page(NamedTuple):
    rows: Any
    number: int
    last: int


def _page(rows: Sequence[Any] | Tasks) -> Page:
    count = max(1, -(-len(rows) // _PAGE_ROWS))
    chosen = min(max(request.args.get("page", 1, int), 1), count)
    part = slice((chosen - 1) * _PAGE_ROWS, chosen * _PAGE_ROWS)
    return Page(rows.where(part) if isinstance(rows, Tasks) else rows[part], chosen, count)


def _render(template: str, tab: str, **values: Any) -> str:
    return render_template(f"{template}.html", app=g.app, tab=tab, **values)


@blueprint.app_template_global()
def here(**changes: Any) -> str:
    """This page's address, with other parameters. None removes one."""
    parameters = {**request.args.to_dict(), **changes}
    return "?" + urlencode({name: value for name, value in parameters.items() if value is not None})


@blueprint.get("/")
def index() -> Any:
    found = g.applications.summaries()
    if len(found) == 1:
        return redirect(url_for(".jobs", app=found[0].id))
    return render_template("applications.html", page=_page(found), app=None, tab="Applications")


@blueprint.get("/app/<app>/jobs")
def jobs(app: Application) -> str:
    found = app.jobs()
    states = {state: sum(job.state == state for job in found) for state in ("RUNNING", "SUCCEEDED", "FAILED")}
    if state := request.args.get("state"):
        found = [job for job in found if job.state == state]
    return _render("jobs", "Jobs", page=_page(found), states=states)


@blueprint.get("/app/<app>/jobs/<int:id>")
def job(app: Application, id: int) -> str:
    found = app.status.jobs.get(id) or _gone(f"job {id}")
    own = stages_of([found])
    return _render(
        "job",
        "Jobs",
        job=found,
        query=app.status.queries.get(query_of(found.properties)),
        page=_page(own),
        graph=_stage_graph(own),
        timeline=_timeline(Tasks.of(app, own)),
    )


@blueprint.get("/app/<app>/stages")
def stages(app: Application) -> str:
    return _render("stages", "Stages", page=_page(app.stages()))


@blueprint.get("/app/<app>/stages/<int:id>/<int:attempt>")
def stage(app: Application, id: int, attempt: int) -> str:
    found = next((each for each in app.stages() if (each.id, each.attempt) == (id, attempt)), None)
    if found is None:
        _gone(f"stage {id}")
    tasks = Tasks.of(app, [found])
    done = tasks.with_outcome("succeeded")
    measures = {column: measure for column, measure in _MEASURES.items() if done[column].any()}
    charted = [column for column in ("seconds", "shuffle_read_bytes") if column in measures and len(done) > 1]
    kind, order = request.args.get("kind"), request.args.get("sort", "task")
    listed = tasks.of_kind(kind) if kind in KINDS else tasks
    order = order if order in COLUMNS else "task"
    return _render(
        "stage",
        "Stages",
        stage=found,
        forgotten=found.tally.succeeded + found.tally.failed + found.tally.discarded - len(found.table),
        counts={kind: len(tasks.of_kind(kind)) for kind in KINDS},
        skew=done.skew(),
        timeline=_timeline(tasks),
        quartiles={name: map(text, done.quantiles(column, _QUARTILES)) for column, (name, text) in measures.items()},
        charts=[charts.partition_chart(measures[each][0], done, each, measures[each][1]) for each in charted],
        page=_page(listed.ordered(order, descending=order in _MEASURES)),
        order=order,
        statements=_statements(found, app.status.queries.get(query_of(found.properties))),
    )


@blueprint.get("/app/<app>/sql")
def sql(app: Application) -> str:
    queries = sorted(app.status.queries.copy().values(), key=lambda query: -query.id)
    return _render("queries", "SQL", page=_page(queries), jobs=app.jobs_by_query(), done=_fraction_done)


@blueprint.get("/app/<app>/sql/<int:id>")
def query(app: Application, id: int) -> str:
    found = app.status.queries.get(id) or _gone(f"query {id}")
    own_jobs = app.jobs_by_query().get(id, [])
    own_stages = sorted(stages_of(own_jobs), key=lambda stage: stage.ended or app.now)
    plans = list(found.plans)
    return _render(
        "query",
        "SQL",
        query=found,
        jobs=own_jobs,
        plans=[plan["plan"] for plan in plans],
        functions=dict.fromkeys(tuple(function) for plan in plans for function in plan["functions"]),
        stages=[(stage, _statements(stage, found)) for stage in own_stages[-_PROFILED_STAGES:]],
        stages_left_out=max(len(own_stages) - _PROFILED_STAGES, 0),
        done=_fraction_done,
    )


@blueprint.get("/app/<app>/storage")
def storage(app: Application) -> str:
    return _render("storage", "Storage", page=_page(app.caches()))


@blueprint.get("/app/<app>/executors")
def executors(app: Application) -> str:
    found = sorted(app.status.executors.copy().values(), key=lambda executor: executor_order(executor.id))
    timeline = _timeline(Tasks.of(app, app.stages()))
    return _render("executors", "Executors", page=_page(found), running=app.running_tasks(), timeline=timeline)


@blueprint.get("/app/<app>/streaming")
def streaming(app: Application) -> str:
    page = _page(sorted(app.status.streams.copy().values(), key=lambda stream: -stream.started))
    return _render("streams", "Streaming", page=page, charts=_stream_charts)


@blueprint.get("/app/<app>/environment")
def environment(app: Application) -> str:
    return _render("environment", "Settings")


def _gone(what: str) -> NoReturn:
    abort(404, f"There is no {what}, or it ended too long ago to be remembered.")


def _fraction_done(query: QueryStatus) -> float | None:
    return fraction_done(query.id) if g.app.is_live and query.ended is None else None


def _timeline(tasks: Tasks) -> charts.Timeline | None:
    return charts.timeline(tasks, request.args.get("since", type=float), request.args.get("until", type=float))


def _stage_graph(own: Sequence[StageStatus]) -> graphs.Graph:
    nodes: dict[Hashable, graphs.Node] = {}
    for stage in own:
        title = f"Stage {stage.id} · {stage.completed:,} of {stage.tasks:,} tasks"
        inputs = [id for id, _ in stage.reads]
        link = url_for(".stage", id=stage.id, attempt=stage.attempt)
        kind = "waiting" if stage.is_open and not stage.active + stage.completed else stage.state.lower()
        nodes[stage.id] = graphs.Node(
            title, graphs.wrapped(map(g.censor.text, stage.steps)), inputs, kind, link, inputs
        )
    for id in skipped_stages(own):
        nodes[id] = graphs.Node(f"Stage {id} · skipped", ["An earlier job's output was reused."], [], "waiting")
    return graphs.lay_out(nodes)


def _statements(stage: StageStatus, query: QueryStatus | None) -> list[list[Sequence[Any]]]:
    """The operators of each, with the users' names for columns in place of the generated ones."""
    names = {key: name for plan in list(query.plans) for key, name in plan["columns"].items()} if query else {}

    def named(details: str) -> str:
        return re.sub(r"\b(?:\w+\.)?(c\d+)\b", lambda found: names.get(found[1], found[0]), details)

    return [
        [(depth, name, named(details), rows, seconds) for depth, name, details, rows, seconds in operators]
        for operators in stage.profile.statements.copy().values()
    ]


def _stream_charts(stream: StreamStatus) -> list[charts.Chart]:
    batches = list(stream.batches.copy())
    starts = [(batch["time"] - batch["seconds"], batch) for batch in batches]
    series: dict[str, tuple[list[Any], Any]] = {
        "Input rate, rows/s": (
            [
                (batch["time"], batch["rows"] / max(now - before, 1e-3))
                for (before, _), (now, batch) in pairwise(starts)
            ],
            number,
        ),
        "Processing rate, rows/s": ([(b["time"], b["rows"] / max(b["seconds"], 1e-6)) for b in batches], number),
    }
    for field, title, text in (
        ("seconds", "Latency: a batch's duration", duration),
        ("delay", "Latency: from a batch's time to its end", duration),
        ("state_rows", "Rows in the state", number),
    ):
        series[title] = [(batch["time"], batch[field]) for batch in batches if field in batch], text
    return [charts.line_chart(title, points, moment, text) for title, (points, text) in series.items() if points]
