"""Leaves out the files of partitions that a filter rules out, so that they are never opened."""

from __future__ import annotations

from pyrite.model.errors import PySparkException
from pyrite.model.expressions import Expr, OuterReference
from pyrite.native.database import Database
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Subquery
from pyrite.planner.codegen.expressions import Lowerer
from pyrite.planner.functions.registry import Kind
from pyrite.planner.operators.logic import conjuncts
from pyrite.storage.files import FileSource


def prune_partitions(plan: p.Plan) -> p.Plan:
    if not isinstance(plan, p.Filter) or not isinstance(scan := plan.child, p.Scan):
        return plan
    source = scan.source
    if not isinstance(source, FileSource) or not source.partition_positions:
        return plan
    pairs = zip(scan.columns, scan.positions, strict=True)
    numbers = {c.id: source.partition_positions.index(n) for c, n in pairs if n in source.partition_positions}
    tests = [test for test in conjuncts(plan.condition) if _depends_only_on(test, set(numbers))]
    listing = source.listing if tests else {}
    if not listing:
        return plan
    specs = list(set(listing.values()))
    lowerer = Lowerer({id_: f"c{id_}" for id_ in numbers})
    columns = [f"unnest([{', '.join(source.partition_literals(specs, n))}]) AS c{id_}" for id_, n in numbers.items()]
    partitions = f"SELECT unnest(range({len(specs)})) AS n, {', '.join(columns)}"
    try:
        rows = Database.current().fetch(f"SELECT n FROM ({partitions}) WHERE {' AND '.join(map(lowerer.lower, tests))}")
    except PySparkException:
        return plan  # A test may raise for a partition that other tests rule out. The query itself will tell.
    kept = {specs[n] for (n,) in rows}
    narrowed = source.with_files({file: spec for file, spec in listing.items() if spec in kept})
    return plan.replace(child=scan.replace(source=narrowed))


def _depends_only_on(test: Expr, ids: set[int]) -> bool:
    def is_plain(part: Expr) -> bool:
        is_python = isinstance(part, Apply) and part.function.kind is Kind.PYTHON
        return not (part.varies or is_python or isinstance(part, Subquery | OuterReference))

    return bool(test.references) and test.references <= ids and all(map(is_plain, test.walk()))
