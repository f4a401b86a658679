"""The Flask application: what holds for every request."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, g, redirect, request, url_for
from werkzeug.exceptions import HTTPException

from pyrite.model.censor import Censor
from pyrite.ui import pages, rest, templating
from pyrite.ui.application import Applications

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def create_app(applications: Applications, is_own_name: Callable[[str], bool]) -> Flask:
    app = Flask(__name__)
    app.url_map.strict_slashes = False
    app.json.sort_keys = False  # type: ignore[attr-defined]
    templating.configure(app.jinja_env, lambda text: g.censor.text(text))
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(rest.blueprint)

    @app.before_request
    def prepare() -> None:
        name = re.sub(r":\d*$", "", request.headers.get("Host", "")).strip("[]").lower()
        if not is_own_name(name):
            abort(403, "The Host header names another server. To allow it, see `allowedHosts` in the manual.")
        g.applications, g.censor = applications, Censor()
        if request.view_args and "app" in request.view_args:
            id = request.view_args["app"]
            request.view_args["app"] = g.app = applications.find(id) or abort(404, f"unknown app: {id}")
            g.app.learn_properties()
            g.censor = g.app.censor

    @app.url_defaults
    def stay_in_application(endpoint: str, values: dict[str, Any]) -> None:
        if "app" in g and app.url_map.is_endpoint_expecting(endpoint, "app"):
            values.setdefault("app", g.app.id)

    @app.get("/<any(jobs, stages, SQL, storage, executors, environment):page>")
    def as_in_spark(page: str) -> Any:
        found = applications.summaries()
        return redirect(url_for(f"pages.{page.lower()}", app=found[0].id) if len(found) == 1 else "/")

    @app.errorhandler(HTTPException)
    def as_plain_text(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
