"""MERGE, UPDATE and DELETE.

Each first computes its changes, once: which rows go, and what comes. Then the files that lose a row are written again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, UnsupportedOperationException
from pyrite.model.expressions import TRUE, Alias, Attribute, Expr, Literal
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.extraction import refuse_special
from pyrite.planner.analyzer.scope import unresolved
from pyrite.planner.changes import Assignments, Match, When
from pyrite.planner.plans import Filter, Plan, Project, Scan, Union
from pyrite.rdd.rdd import RDD
from pyrite.sql.catalog.context import Context
from pyrite.sql.catalog.inserting import is_default
from pyrite.sql.catalog.tables import default_of
from pyrite.sql.dataframe.keeping import computed_once
from pyrite.sql.delta import files, rows
from pyrite.storage.catalog import schemas
from pyrite.storage.catalog.entries import GENERATED_KEY
from pyrite.storage.stores.delta.transaction import Transaction
from pyrite.storage.stores.snapshots import PLACE, DataFile

_FILE, _ROW = (s.Name((field.name,)) for field in PLACE)
_KIND = s.Name(("$change",))


class Change(IntEnum):
    INSERT = 0
    UPDATE = 1
    DELETE = 2


def stored(context: Context, plan: Plan) -> Plan:
    """The plan's rows, computed when they are first needed, and never again."""
    source = computed_once(context.session, plan, RDD.localCheckpoint)
    source.num_partitions = None
    return Scan(source, list(plan.output), tuple(range(len(plan.output))))


def _union(plans: Sequence[Plan]) -> Plan:
    columns = [Attribute.new(t.StructField(column.name, column.type.toNullable())) for column in plans[0].output]
    return Union(tuple(plans), columns) if plans[1:] else plans[0]


def _same_place(left: Plan, right: Plan) -> Expr:
    """For plans whose last two columns are a place."""
    return s.call("and", *[s.call("=", left.output[n], right.output[n]) for n in (-2, -1)])


class Changes:
    """Collects plans that have the table's columns, the kind of change, and the place of the row that goes."""

    def __init__(self, context: Context, transaction: Transaction, qualifier: tuple[str, ...] = ()) -> None:
        self._context = context
        self._transaction = transaction
        self._qualifier = qualifier
        self._plans: list[Plan] = []
        self._source_columns: set[int] = set()
        transaction.reads_rows = True
        self.target = files.scan(context, transaction, qualifier)

    def where(self, condition: Expr | None, clause: When) -> None:
        """Apply one clause to the rows that meet a condition."""
        self._add(self._context.analyzer.analyze(q.Where(self._bound(condition or TRUE), self.target)), [clause], ())

    def remove_partitions(self, condition: Expr | None) -> int | None:
        """Delete the rows that meet a condition and return their number, if they are whole partitions."""
        found = files.in_partitions(self._context, self._transaction, self._bound(condition or TRUE), self._qualifier)
        self._transaction.remove(found or ())
        return None if found is None else sum(found.values())

    def merge(self, source: Plan, condition: Expr, clauses: Sequence[When], evolves: bool) -> None:
        has_star = any(clause.assignments is None and not clause.deletes for clause in clauses)
        star = self._all_of(source, evolves) if has_star else ()
        self._source_columns = {column.origin for column in source.output}
        condition = self._bound(condition)
        joins = {
            Match.BOTH: q.Joined(self.target, source, "inner", condition),
            Match.TARGET_ONLY: q.Joined(self.target, source, "anti", condition),
            Match.SOURCE_ONLY: q.Joined(source, self.target, "anti", condition),
        }
        for match, join in joins.items():
            if chosen := [clause for clause in clauses if clause.match is match]:
                self._add(self._context.analyzer.analyze(join), chosen, star)

    def insert(self, plan: Plan) -> None:
        """Rows that have the table's columns."""
        self._plans.append(self._project(plan, plan.output, Literal(int(Change.INSERT), t.INT), None))

    def _bound(self, written: Expr) -> Expr:
        """A column of another DataFrame of the table, such as `spark.table("t").id`, stands for the target's."""

        def of_target(expr: Expr) -> Expr | None:
            if not isinstance(expr, s.FrameColumn) or expr.column.origin in self._source_columns:
                return None
            below = expr.frame
            while isinstance(below, Project) and expr.column.id in below.child.ids:
                below = below.child
            if not isinstance(below, Scan) or not files.reads(below, self._transaction.table):
                return None
            return s.Name((*self._qualifier[-1:], expr.column.name, *expr.fields))

        return written.rewrite(of_target)

    def _project(self, plan: Plan, values: Sequence[Expr], kind: Expr, place: Sequence[Expr] | None) -> Plan:
        names = [*self._transaction.metadata.schema.names, *_KIND.path, *_FILE.path, *_ROW.path]
        items = [*values, kind, *(place or [Literal(None, t.LONG)] * 2)]
        return Project(
            tuple(Alias.new(item, name, {}) for item, name in zip(items, names, strict=True)), plan, opaque=True
        )

    def _add(self, plan: Plan, clauses: Sequence[When], star: Assignments) -> None:
        """Each row takes the first clause whose condition it meets."""
        resolver = self._context.analyzer.resolver(plan)
        tests = [
            resolver.condition(self._bound(clause.condition or TRUE), "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
            for clause in clauses
        ]
        for test in tests:
            refuse_special(test, "a condition of a merge")
        number = Alias.new(self._first_of(tests, [Literal(n, t.INT) for n in range(len(clauses))]), "$clause")
        values = [self._values(plan, clause, star) for clause in clauses]
        plan = Project((*plan.output, number), plan)
        plan = Filter(resolver.call("isnotnull", number.attribute), plan)
        inserts = clauses[0].match is Match.SOURCE_ONLY
        kinds = [Change.INSERT if inserts else Change.DELETE if clause.deletes else Change.UPDATE for clause in clauses]
        tests = [resolver.call("=", number.attribute, Literal(n, t.INT)) for n in range(len(clauses))]

        def chosen(choices: Sequence[Expr]) -> Expr:
            return self._first_of(tests, choices) if choices[1:] else choices[0]

        columns = [chosen(choices) for choices in zip(*values, strict=True)]
        kind = chosen([Literal(int(kind), t.INT) for kind in kinds])
        self._plans.append(self._project(plan, columns, kind, None if inserts else self.target.output[-2:]))

    def _first_of(self, tests: Sequence[Expr], values: Sequence[Expr]) -> Expr:
        branches = [part for branch in zip(tests, values, strict=True) for part in branch]
        return self._context.analyzer.resolver().call("when", *branches)

    def _old_row(self, target: Plan) -> dict[str, Expr]:
        """The target's columns, as the table has them after any evolution of its schema."""
        old = {column.name: column for column in target.output}
        null, columns = Literal(None, t.VOID), schemas.noted(self._transaction.metadata.schema)
        return {column.name: rows.stored_value(self._context, old.get(column.name, null), column) for column in columns}

    def _values(self, plan: Plan, clause: When, star: Assignments) -> list[Expr]:
        context, metadata = self._context, self._transaction.metadata
        if clause.deletes:
            return [Literal(None, t.plain_strings(column.dataType).toNullable()) for column in metadata.schema]
        inserts = clause.match is Match.SOURCE_ONLY
        row = rows.defaults(context, metadata) if inserts else self._old_row(self.target)
        assignments = clause.assignments if clause.assignments is not None else star
        resolver, given, done = context.analyzer.resolver(plan), dict[str, Expr](), list[tuple[str, ...]]()
        for written, value in assignments:
            path, field = self._field(written)
            if any(path[: len(other)] == other or other[: len(path)] == path for other in done):
                raise AnalysisException(f"`{'.'.join(path)}` is set twice.", "DELTA_CONFLICT_SET_COLUMN")
            done.append(path)
            value = default_of(context, field) if is_default(value) else resolver.resolve(self._bound(value))
            refuse_special(value, "a column's new value")
            value = rows.stored_value(context, value, field)
            given[path[0]] = self._with_field(given.get(path[0], row[path[0]]), path[1:], value)
        return rows.generated(context, metadata, row, given)

    def _with_field(self, struct: Expr, path: Sequence[str], value: Expr) -> Expr:
        """A struct that is NULL becomes one whose other fields are."""
        if not path:
            return value
        resolver, kind, parts = self._context.analyzer.resolver(), struct.type, list[Expr]()
        assert isinstance(kind, t.StructType)
        for name in kind.names:
            part = resolver.resolve(s.Subscript(struct, Literal(name, t.STRING)))
            parts += [Literal(name, t.STRING), self._with_field(part, path[1:], value) if name == path[0] else part]
        return resolver.call("named_struct", *parts)

    def _all_of(self, source: Plan, evolves: bool) -> Assignments:
        """What `*` stands for."""
        fold, metadata = self._context.semantics.fold, self._transaction.metadata
        found = {fold(column.name): column for column in source.output}
        for column in metadata.schema:
            if fold(column.name) not in found and not (evolves or GENERATED_KEY in column.metadata):
                message = f"The source of the merge has no column `{column.name}`, which `*` needs."
                raise AnalysisException(message, "DELTA_MERGE_UNRESOLVED_EXPRESSION")
        return [((name,), found[fold(name)]) for name in metadata.schema.names if fold(name) in found]

    def _field(self, written: Sequence[str]) -> tuple[tuple[str, ...], t.StructField]:
        """The column or field that an assignment names, perhaps after the table's name."""
        fold, qualifier = self._context.semantics.fold, self._qualifier
        for start in range(min(len(qualifier), len(written) - 1), -1, -1):
            if list(map(fold, written[:start])) != list(map(fold, qualifier[len(qualifier) - start :])):
                continue
            fields: list[t.StructField] = []
            for name in written[start:]:
                struct = fields[-1].dataType if fields else self._transaction.metadata.schema
                named = [field for field in getattr(struct, "fields", ()) if fold(field.name) == fold(name)]
                if not named:
                    break
                fields.append(named[0])
            else:
                return tuple(field.name for field in fields), fields[-1]
        raise unresolved(written, [])

    def apply(self, conditions: Sequence[rows.Condition] = ()) -> Counter[Change]:
        """Put the changes into the transaction. Returns how many rows have each kind."""
        context, transaction, snapshot = self._context, self._transaction, self._transaction.seen
        changes = stored(context, _union(self._plans))
        counts, losses = self._summary(changes)
        touched = [snapshot.files[number] for number in sorted(losses)]
        transaction.remove(touched)
        width = len(transaction.metadata.schema)
        coming = context.analyzer.analyze(q.Where(s.call("<", _KIND, Literal(int(Change.DELETE), t.INT)), changes))
        new = rows.checked(context, Project(tuple(coming.output[:width]), coming), list(conditions))
        parts = [new] if counts[Change.INSERT] or counts[Change.UPDATE] else []
        if partly := [file for file in touched if snapshot.row_count(file) != losses[file.number]]:
            old = files.scan(context, transaction, files=partly)
            kept = context.analyzer.analyze(q.Joined(old, changes, "anti", _same_place(old, changes)))
            parts.insert(0, Project(tuple(Alias.new(value, name) for name, value in self._old_row(old).items()), kept))
        if parts:
            files.add_rows(context, transaction, _union(parts))
        if touched and transaction.metadata.says("delta.enableChangeDataFeed"):
            files.add_changes(context, transaction, self._feed(changes, coming, touched))
        return counts

    def _summary(self, changes: Plan) -> tuple[Counter[Change], Counter[int]]:
        """How many rows have each kind of change, and how many each file loses."""
        one = Literal(1, t.INT)
        by_row = q.Select(
            (_FILE, s.As(s.call("min", _KIND), _KIND.path), s.As(s.call("count", one), ("n",))),
            changes,
            q.Grouping((_FILE, _ROW)),
        )
        figures = [s.call(name, s.Name(("n",))) for name in ("count", "max")]
        by_file = q.Select((_FILE, _KIND, *figures), by_row, q.Grouping((_FILE, _KIND)))
        counts, losses = Counter[Change](), Counter[int]()
        for number, kind, row_count, most in self._context.session._frame(by_file).collect():
            if kind == Change.UPDATE and most > 1:
                message = "More than one row of the source matches a row of the table, so its new value is ambiguous."
                raise UnsupportedOperationException(message, "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE")
            if kind == Change.INSERT:
                counts[Change.INSERT] = most  # They have no place, and so are one group.
            else:
                counts[Change(kind)] += row_count
                losses[number] += row_count
        return counts, losses

    def _feed(self, changes: Plan, coming: Plan, touched: Sequence[DataFile]) -> Plan:
        """The rows of the change feed."""
        analyze, resolver = self._context.analyzer.analyze, self._context.analyzer.resolver()
        old = files.scan(self._context, self._transaction, files=touched)
        places = analyze(q.Deduplicated(q.Select((_KIND, _FILE, _ROW), changes)))
        going = analyze(q.Joined(old, places, "inner", _same_place(old, places)))

        def labelled(plan: Plan, values: Sequence[Expr], kind: Expr, updated: str, other: str) -> Plan:
            is_update = resolver.call("=", kind, Literal(int(Change.UPDATE), t.INT))
            label = resolver.call("if", is_update, Literal(updated, t.STRING), Literal(other, t.STRING))
            return Project(tuple(Alias.new(value, f"c{n}") for n, value in enumerate([*values, label])), plan)

        before = labelled(going, list(self._old_row(old).values()), places.output[0], "update_preimage", "delete")
        return _union([before, labelled(coming, coming.output[:-3], coming.output[-3], "update_postimage", "insert")])
