"""Tells the engine's observers about queries: their text, their plans, and which Python functions were compiled."""

from __future__ import annotations

import itertools
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pyrite.engine import commands as cmd
from pyrite.engine.status import QUERY, query_of
from pyrite.engine.task import PROFILED
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.model.masking import is_secret
from pyrite.model.secrets import Secrets
from pyrite.model.tree import deep_stack
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.explain import tree_text

if TYPE_CHECKING:
    from pyrite.engine.engine import Engine

# While nobody watches, a quicker query is not worth the time that describing it takes.
_SLOW_SECONDS = 0.05
_MAX_LINES = 300
_MAX_TEXT = 20_000
_MAX_COLUMNS = 500
_COMPILED = "compiled "
_WATCHED = {PROFILED: "true"}


class Reported:
    """A block whose jobs belong to one query. Inside another such block it only adds its plan to that query."""

    def __init__(self, engine: Engine, plan: p.Plan | None = None, text: str = "") -> None:
        self._engine = engine
        self._plan = plan
        self._text = text

    def __enter__(self) -> None:
        engine = self._engine
        self._outer = engine.thread.properties
        self._id = query_of(self._outer)
        self._is_outermost = self._id < 0
        self._began = time.monotonic()
        self._is_watched = engine.is_watched
        if self._is_outermost:
            self._id = next(engine.query_ids)
            engine.report("query started", query=self._id, text=cmd.shortened(self._text, _MAX_TEXT))
        if self._is_watched:
            self._describe()
        if self._is_outermost:
            engine.thread.properties = {**self._outer, QUERY: str(self._id)} | (_WATCHED if self._is_watched else {})

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_outermost:
            self._engine.thread.properties = self._outer
            failure = {} if error is None else {"error": cmd.error_text(error)}
            self._engine.report("query ended", query=self._id, succeeded=error is None, **failure)
        if not self._is_watched and (error or time.monotonic() - self._began > _SLOW_SECONDS):
            self._describe()

    def _describe(self) -> None:
        if self._plan is None:
            return
        # A source may be the user's, and a query must not fail because it was watched.
        with suppress(Exception), deep_stack():
            self._engine.report("query planned", query=self._id, **_description(self._plan))


def from_text(plan: p.Plan, text: str) -> None:
    """Note that an analysed plan is that of a SQL statement."""
    vars(plan)["sql_text"] = text


def from_plan(optimized: p.Plan, analyzed: p.Plan) -> None:
    """Give an optimised plan the text of the outermost SQL statement that it comes from."""
    for node in analyzed.walk():
        if text := vars(node).get("sql_text"):
            from_text(optimized, text)
            return


def _description(plan: p.Plan) -> dict[str, Any]:
    nodes = list(plan.walk())
    calls = _calls(nodes)
    secrets = _secret_literals(nodes, calls)

    def shown(text: str, length: int) -> str:
        return cmd.shortened(_as_secrets(secrets).hide(text) if secrets else text, length)

    columns = ((f"c{column.id}", shown(column.name, 100)) for node in nodes for column in node.output)
    return {
        "text": shown(vars(plan).get("sql_text", ""), _MAX_TEXT),
        "plan": shown(tree_text(plan, _MAX_LINES), _MAX_TEXT),
        "functions": list(dict.fromkeys(_functions(nodes, calls))),
        "columns": dict(itertools.islice(columns, _MAX_COLUMNS)),
    }


def plan_secrets(plan: p.Plan) -> Secrets:
    nodes = list(plan.walk())
    return _as_secrets(_secret_literals(nodes, _calls(nodes)))


def _as_secrets(values: list[str]) -> Secrets:
    return Secrets({f"{number}.secret": value for number, value in enumerate(values)})


def _calls(nodes: list[p.Plan]) -> list[Apply]:
    return [call for node in nodes for expr in node.expressions for call in expr.find(Apply)]


def _secret_literals(nodes: list[p.Plan], calls: list[Apply]) -> list[str]:
    """A cipher's key, and strings that follow a secret's name. A plan's text has no quotes to find them by."""
    aliases = [expr for node in nodes for expr in node.expressions if isinstance(expr, Alias)]
    renamed = {id for alias in aliases if is_secret(f".{alias.name}") for id in alias.references}

    def names_a_secret(arg: Expr) -> bool:
        if isinstance(arg, Attribute):
            return arg.id in renamed or is_secret(f".{arg.name}")
        return isinstance(arg, Literal) and isinstance(arg.value, str) and is_secret(f".{arg.value}")

    args: list[Expr] = []
    for call in calls:
        after_name = list(itertools.dropwhile(lambda arg: not names_a_secret(arg), call.args))[1:]
        args += call.args[1:2] if "aes_" in call.name else after_name
    return [each.value for arg in args for each in arg.find(Literal) if isinstance(each.value, str)]


def _functions(nodes: list[p.Plan], calls: list[Apply]) -> list[tuple[str, str]]:
    """The name of each Python function, and `compiled` or how it ran instead."""
    found = [(call.name.removeprefix(_COMPILED), "compiled") for call in calls if call.name.startswith(_COMPILED)]
    for node in nodes:
        if isinstance(node, p.MapBatches):
            found += [_with_reason(call) for call in re.split(r"(?<=\)), ", str(node.label))]
    return found


def _with_reason(label: str) -> tuple[str, str]:
    name, _, reason = label.partition(" (interpreted")
    return name, "interpreted" + reason.removesuffix(")")
