"""Computes a pivot with many values in two steps.

The analyzer gives each cell an aggregate with a FILTER, and DuckDB's work on a row grows with the square of their
number. Instead the pivot column becomes one more key, and a second aggregate lays out each group's results in a list.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.native.sql import bound, sql_lambda
from pyrite.native.types import contains, field_of, struct_of, typed
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import FUNCTIONS, Part
from pyrite.planner.groups import aggregate_call, scalar_call

_FEW_CELLS = 12


def pivot_in_two_steps(plan: p.Plan) -> p.Plan:
    if not isinstance(plan, p.Aggregate) or len(plan.aggregates) <= _FEW_CELLS or plan.sets or plan.is_small:
        return plan
    cells = {alias: alias.child for alias in plan.aggregates if isinstance(alias.child, Apply)}
    tests = [test for call in cells.values() if (test := _pivot_test(call))]
    if len(tests) < len(plan.aggregates) or len({test.args[0].key for test in tests}) > 1:
        return plan
    places: dict[Hashable, tuple[int, Apply]] = {}
    calls: dict[Hashable, tuple[int, Alias]] = {}
    sources = []
    for call, test in zip(cells.values(), tests, strict=True):
        whole = call.replace(filter=None)
        place, _ = places.setdefault(test.args[1].key, (len(places) + 1, test))
        sources.append((place, *calls.setdefault(whole.key, (len(calls), Alias.new(whole, "cell")))))
    results = tuple(result for _, result in calls.values())
    by_value = p.Aggregate((*plan.keys, Alias.new(tests[0].args[0], "pivot")), results, plan.child)
    laid_out = _laid_out(by_value, [test for _, test in places.values()])
    *keys, row = laid_out.output
    absent = {result: Alias.new(result.child, "absent") for result in results if not result.nullable}
    items = []
    for alias, (place, number, result) in zip(cells, sources, strict=True):
        value = scalar_call(field_of(f"{{0}}[{place + 1}]", number + 1), alias.type, row)
        if result in absent:
            value = scalar_call("coalesce({args})", alias.type, value, absent[result].attribute)
        items.append(alias.replace(child=value.replace(nullable=alias.nullable)))
    rows = p.Join(laid_out, _of_no_rows(list(absent.values()), plan.child), "inner", None) if absent else laid_out
    return p.Project((*keys, *items), rows)


def _pivot_test(call: Apply) -> Apply | None:
    """Its filter, if that is `column <=> constant`."""
    test = call.filter
    # Of any other, it is not known what it gives for no rows.
    is_built_in = call.function in FUNCTIONS.get(call.function.name, ())
    if not isinstance(test, Apply) or test.function.name != "<=>" or not is_built_in:
        return None
    column, value = test.args
    is_key = column.is_deterministic and not contains(column.type, t.VariantType)
    return test if is_key and value.is_constant else None


def _laid_out(by_value: p.Aggregate, tests: Sequence[Apply]) -> p.Aggregate:
    """The keys and a list. After one unused element, that has for each test NULL or a struct: a place, and results."""
    *keys, pivot = (key.attribute for key in by_value.keys)
    value, place = (Attribute.new(t.StructField("", kind)) for kind in (pivot.type, t.INT))
    values = p.InlineTable(tuple((test.args[1], Literal(n, t.INT)) for n, test in enumerate(tests, 1)), [value, place])
    placed = p.Join(by_value, values, "left", tests[0].replace(args=(pivot, value)))
    fields: list[Expr] = [place, *[result.attribute for result in by_value.aggregates]]
    kind = t.StructType([t.StructField(f"f{n}", field.type) for n, field in enumerate(fields)])
    unused = typed(struct_of(["0", *["NULL"] * len(by_value.aggregates)]), kind)

    def with_gaps(cells: str) -> str:
        def up_to_next(cell: str, index: str) -> str:
            return f"list_resize([{cell}], coalesce({field_of(f'{cells}[{index} + 1]', 0)} - {field_of(cell, 0)}, 1))"

        return f"flatten(list_transform({cells}, {sql_lambda(up_to_next, indexed=True)}))"

    gathered = Part("list", lambda _, *args: struct_of(args), "flatten(list({0}))", "{0} IS NOT NULL")
    row = aggregate_call(
        [gathered],
        lambda _, cells: bound(with_gaps, f"list_sort(list_append({cells}, {unused}))"),
        t.ArrayType(kind),
        *fields,
    )
    return p.Aggregate(tuple(keys), (Alias.new(row, "cells"),), placed)


def _of_no_rows(calls: Sequence[Alias], child: p.Plan) -> p.Aggregate:
    columns = [column for column in child.output if any(column.id in call.references for call in calls)]
    nulls = p.InlineTable((tuple(Literal(None, column.type) for column in columns),), columns)
    return p.Aggregate((), tuple(calls), p.Limit(0, 0, nulls))
