"""Keeps `limit`, `show` and `first` from running Python code on the whole input."""

from __future__ import annotations

from pyrite.model.expressions import OuterReference
from pyrite.planner import plans as p
from pyrite.planner.first_rows import MAX_ROWS, FirstRows


def stop_early(limit: p.Plan) -> p.Plan:
    if not isinstance(limit, p.Limit) or limit.count is None:
        return limit
    wanted = limit.count + limit.offset
    chain = [limit.child]
    while _is_row_wise(chain[-1]):
        chain.append(chain[-1].children[0])
    cuts = [position for position, node in enumerate(chain) if isinstance(node, p.MapBatches)]
    filters = [position for position, node in enumerate(chain) if isinstance(node, p.Filter | p.Generate)]
    below_filter = [cut for cut in cuts if filters and filters[0] < cut < len(chain) - 1]
    if below_filter and wanted <= MAX_ROWS and not chain[below_filter[-1]].is_small:
        source = FirstRows(chain[: below_filter[-1] + 1], wanted)
        return limit.replace(child=p.Scan(source, list(limit.output), tuple(range(len(limit.output)))))
    unfiltered = [cut for cut in cuts if not filters or cut < filters[0]]
    if not unfiltered:
        return limit
    plan = chain[unfiltered[-1]].replace(limit=wanted)
    for node in reversed(chain[: unfiltered[-1]]):
        plan = node.replace(child=plan)
    return limit.replace(child=plan)


def _is_row_wise(node: p.Plan) -> bool:
    if isinstance(node, p.MapBatches):
        return node.is_row_wise
    if not isinstance(node, p.Project | p.Filter | p.Generate):
        return False
    return not node.subqueries and not any(expr.find(OuterReference) for expr in node.expressions)
