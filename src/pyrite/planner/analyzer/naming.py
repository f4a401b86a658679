"""The names that Spark generates for columns that have none."""

from __future__ import annotations

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.expressions import (
    Alias,
    Attribute,
    Binding,
    Expr,
    Lambda,
    Literal,
    OuterReference,
    SortOrder,
    Variable,
)
from pyrite.native.casts import Mode
from pyrite.native.casts.to_text import literal_text
from pyrite.planner.calls import Apply, Cast, Folded, FrameBound, Subquery, VariableValue, WindowCall
from pyrite.planner.functions.registry import Lowering, fill
from pyrite.planner.plans import Plan
from pyrite.planner.python.calls import is_python
from pyrite.planner.syntax import Keyword

# In the arguments of a Python function, Spark writes calls as in its plans. These differ from their SQL.
_AS_IN_PLANS: dict[str, Lowering] = {
    "isnull": "isnull({0})",
    "isnotnull": "isnotnull({0})",
    "not": "NOT {0}",
    "negative": "-{0}",
    "in": lambda _, value, *options: f"{value} IN ({','.join(options)})",
    "contains": "Contains({args})",
    "startswith": "StartsWith({args})",
    "endswith": "EndsWith({args})",
}


def shown(expr: Expr, zone: str = "UTC") -> str:
    match expr:
        case Attribute():
            return expr.name
        case VariableValue():
            return expr.text
        case Literal():
            return literal_text(expr.value, expr.type, zone)
        case Apply():
            return _call(expr)
        case Folded():
            return shown(expr.written.body, zone)
        case Cast(implicit=True) | Cast(type=t.ArrayType() | t.MapType() | t.StructType()) | Binding():
            return shown(expr.child, zone)
        case Cast():
            word = "TRY_CAST" if expr.mode is Mode.TRY else "CAST"
            return f"{word}({shown(expr.child, zone)} AS {t.sql_name(expr.type)})"
        case Alias():
            return f"{shown(expr.child, zone)} AS {t.quote_name(expr.name)}"
        case Keyword():
            return f"{expr.name} => {shown(expr.child, zone)}"
        case SortOrder():
            return f"{shown(expr.child, zone)} {expr.direction}"
        case Variable():
            return "namedlambdavariable()"
        case Lambda():
            return f"lambdafunction({shown(expr.child, zone)}{', namedlambdavariable()' * len(expr.parameters)})"
        case OuterReference():
            return f"outer({'.'.join((*expr.qualifier, expr.name))})"
        case WindowCall():
            return f"{_call(expr.call)} OVER ({_window(expr, zone)})"
        case Subquery():
            return _subquery(expr, zone)
    raise AssertionError(expr)


def _as_in_plans(expr: Expr, zone: str) -> str:
    match expr:
        case Apply():
            return _call(expr, as_in_plans=True)
        case Literal(type=t.DateType()) if expr.value is not None:
            return datetimes.format_date(expr.value)
        case Folded():
            return _as_in_plans(expr.written.body, zone)
        case Cast(implicit=True) | Binding():
            return _as_in_plans(expr.child, zone)
        case Cast():
            word = "try_cast" if expr.mode is Mode.TRY else "cast"
            return f"{word}({_as_in_plans(expr.child, zone)} as {expr.type.simpleString()})"
        case Keyword():
            return f"{expr.name} => {_as_in_plans(expr.child, zone)}"
    return shown(expr, zone)


def _call(call: Apply, as_in_plans: bool = False) -> str:
    is_users = is_python(call)
    show = _as_in_plans if as_in_plans or is_users else shown
    args = [show(arg, call.zone) for arg in call.args]
    if call.distinct and args:
        args[0] = f"DISTINCT {args[0]}"
    args += [shown(key.child, call.zone) for key in call.within_group]
    template = call.function.shown
    if as_in_plans and not is_users:
        template = _AS_IN_PLANS.get(call.function.name, template)
    text = fill(template, call, *args) if template else f"{call.name}({', '.join(args)})"
    return text if call.filter is None else f"{text} FILTER (WHERE {shown(call.filter, call.zone)})"


def _window(window: WindowCall, zone: str) -> str:
    def bound(offset: Literal | None, unbounded_side: str) -> str:
        if offset is None:
            return f"UNBOUNDED {unbounded_side}"
        if not offset.value and window.call.name not in ("lag", "lead"):
            return "CURRENT ROW"
        return offset.text if isinstance(offset, FrameBound) else f"{shown(offset)} FOLLOWING"

    clauses = [
        f"{clause} BY {', '.join([shown(item, zone) for item in items])}"
        for clause, items in (("PARTITION", window.partition), ("ORDER", window.order))
        if items
    ]
    by_rows, start, end = window.frame
    frame = f"{'ROWS' if by_rows else 'RANGE'} BETWEEN {bound(start, 'PRECEDING')} AND {bound(end, 'FOLLOWING')}"
    return " ".join([*clauses, frame])


def _outer_uses(plan: Plan) -> list[OuterReference]:
    """Each use, from the top down."""
    uses = [use for expr in plan.expressions for use in expr.find(OuterReference)]
    return uses + [use for child in plan.children for use in _outer_uses(child)]


def _subquery(subquery: Subquery, zone: str) -> str:
    bindings = {binding.id: binding for binding in subquery.bindings}
    outer = ", ".join([shown(bindings[use.id], zone) for use in _outer_uses(subquery.plan) if use.id in bindings])
    if subquery.kind != "in":
        return f"{'scalarsubquery' if subquery.kind == 'scalar' else 'exists'}({outer})"
    values = [shown(value, zone) for value in subquery.values]
    tested = values[0] if len(values) == 1 else f"named_struct({', '.join(f'{v}, {v}' for v in values)})"
    return f"({tested} IN (listquery({outer})))"
