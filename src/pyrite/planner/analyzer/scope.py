"""Finding the column that a name or a DataFrame's column refers to."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import cached_property

from pyrite.model.errors import AnalysisException, suggestion
from pyrite.model.expressions import Alias, Attribute
from pyrite.model.semantics import Semantics
from pyrite.planner.plans import Plan, Project, Scan
from pyrite.planner.syntax import FrameColumn

_MAX_QUALIFIER = 3
_LOOKUPS_WITHOUT_INDEX = 4


class Columns:
    """Columns that are searched together, so that two matches are an ambiguity."""

    def __init__(self, columns: Sequence[Attribute], plans: Sequence[Plan] = (), is_hidden: bool = False) -> None:
        self.columns = columns
        self.is_hidden = is_hidden
        self._plans = plans
        self._lookups = 0

    @classmethod
    def layers(cls, *plans: Plan) -> list[Columns]:
        """What an operator with these inputs can name: their output, and failing that what they hide."""
        output = plans[0].output if len(plans) == 1 else [column for plan in plans for column in plan.output]
        hidden = [column for plan in plans for column in plan.hidden]
        return [cls(output, plans), cls(hidden, plans, is_hidden=True)] if hidden else [cls(output, plans)]

    @cached_property
    def _by_name(self) -> dict[str, list[Attribute]]:
        index: dict[str, list[Attribute]] = {}
        for column in self.columns:
            index.setdefault(column.name.lower(), []).append(column)
        return index

    @cached_property
    def _by_origin(self) -> dict[int, list[Attribute]]:
        index: dict[int, list[Attribute]] = {}
        for column in self.columns:
            index.setdefault(column.origin, []).append(column)
        return index

    def _is_indexed(self) -> bool:
        # Most operators look up a column or two, for which an index costs more than it saves.
        self._lookups += 1
        return self._lookups > _LOOKUPS_WITHOUT_INDEX

    def _named(self, name: str) -> Sequence[Attribute]:
        if self._is_indexed():
            return self._by_name.get(name, ())
        return [column for column in self.columns if column.name.lower() == name]

    def matches(self, path: Sequence[str], semantics: Semantics) -> tuple[list[Attribute], int]:
        """The columns that the start of `path` names, and how many of its parts that takes."""
        for length in range(min(len(path) - 1, _MAX_QUALIFIER), -1, -1):
            name = path[length]
            found = [
                column
                for column in self._named(name.lower())
                if (column.name == name or not semantics.case_sensitive)
                and has_qualifier(column, path[:length], semantics)
            ]
            if found:
                return found, length + 1
        return [], 0

    def find(self, path: Sequence[str], semantics: Semantics) -> tuple[Attribute, Sequence[str]] | None:
        """The column, spelt as in `path`, and the rest of the path, which names fields."""
        found, length = self.matches(path, semantics)
        if not found:
            return None
        if any(column.id != found[0].id for column in found):
            options = ", ".join(f"`{'.'.join((*column.qualifier, column.name))}`" for column in found)
            raise AnalysisException(f"The name `{'.'.join(path)}` could mean any of {options}.", "AMBIGUOUS_REFERENCE")
        column, name = found[0], path[length - 1]
        return column if column.name == name else column.replace(name=name), path[length:]

    def find_frame_column(self, wanted: FrameColumn) -> Attribute | None:
        origin = wanted.column.origin
        candidates = self._by_origin.get(origin, ()) if self._is_indexed() else self.columns
        copies = {column.id: column for column in candidates if (column.copy_of or column.id) == origin}
        if len(copies) <= 1:
            return next(iter(copies.values()), None)
        distances = {id_: _distance(self._plans, id_, wanted.frame) for id_ in copies}
        reached = sorted((distance, id_) for id_, distance in distances.items() if distance is not None)
        if not reached:
            return copies.get(wanted.column.id)
        if len(reached) > 1 and reached[0][0] == reached[1][0]:
            message = (
                f"The column `{wanted.column.name}` comes from a DataFrame that is on both sides of a join. "
                'Give each side an alias, and name the column as col("alias.name").'
            )
            raise AnalysisException(message, "AMBIGUOUS_COLUMN_REFERENCE")
        return copies[reached[0][1]]


def has_qualifier(column: Attribute, qualifier: Sequence[str], semantics: Semantics) -> bool:
    if not qualifier:
        return True
    return list(map(semantics.fold, column.qualifier[-len(qualifier) :])) == list(map(semantics.fold, qualifier))


def _distance(plans: Sequence[Plan], column: int, frame: Plan) -> int | None:
    """How many operators a column passes on its way down to `frame`; None if it does not come from there."""
    unvisited = deque((plan, column, 0) for plan in plans)
    while unvisited:
        plan, column, distance = unvisited.popleft()
        if column not in _reachable(plan):
            continue
        if plan is frame:
            return distance
        copies = plan.aliases if isinstance(plan, Project) else []
        copy = next((alias for alias in copies if alias.id == column and alias.copy_of), None)
        if isinstance(copy, Alias) and isinstance(copy.child, Attribute):
            unvisited.appendleft((plan.children[0], copy.child.id, distance))
        else:
            unvisited += [(child, column, distance + 1) for child in plan.children]
    return None


def _reachable(plan: Plan) -> frozenset[int]:
    return plan.ids | {column.id for column in plan.hidden} if plan.hidden else plan.ids


def expose(plan: Plan, wanted: frozenset[int]) -> Plan:
    """`plan`, with those of the `wanted` columns that it hides or drops added to its output."""
    missing = wanted - plan.ids
    if not missing:
        return plan
    if isinstance(plan, Scan):
        added = {position: column for position, column in (plan.extra or {}).items() if column.id in missing}
        rest = {position: column for position, column in (plan.extra or {}).items() if position not in added}
        return Scan(plan.source, [*plan.columns, *added.values()], (*plan.positions, *added), rest) if added else plan
    if len(plan.children) > 1:
        return plan.map_children(lambda child: expose(child, missing & _reachable(child)))
    if not isinstance(plan, Project):
        return plan.map_children(lambda child: expose(child, missing))
    child = expose(plan.child, missing)
    spelt = {column.id: column for column in plan.hides or ()}
    added_items = [spelt.get(column.id, column) for column in child.output if column.id in missing]
    return plan.replace(items=(*plan.items, *added_items), child=child)


def expose_hidden(plan: Plan, wanted: frozenset[int]) -> Plan:
    """Like `expose`, for columns that were found among a plan's own or hidden ones."""
    return expose(plan, wanted) if plan.hidden else plan


def with_output_of(original: Plan, plan: Plan) -> Plan:
    """`plan`, without the columns that were added to `original`'s on the way."""
    if len(plan.output) == len(original.output):
        return plan
    return Project(tuple(original.output), plan)


def unresolved(path: Sequence[str], layers: Sequence[Columns]) -> AnalysisException:
    name = ".".join(path)
    columns = layers[0].columns if layers else ()
    qualified = len(path) > 1
    known = [".".join((*column.qualifier[-1:], column.name)) if qualified else column.name for column in columns]
    condition = "UNRESOLVED_COLUMN.WITH_SUGGESTION" if known else "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
    return AnalysisException(f"There is no column `{name}`.{suggestion(name, known)}", condition)
