"""Which samples a query tries; and for a table with none declared, the columns that a new one is stratified by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.drawing import MAX_STRATA, TooFine
from pyrite.approx.joins import Joins
from pyrite.approx.library import BUDGET, MIN_ROWS, Entry, Library, automatic_rows, largest_sample, row_bytes
from pyrite.approx.samples import Design, Sample
from pyrite.approx.shape import Shape, in_terms_of, is_of_table, is_stable, positions_in, signature, signatures
from pyrite.approx.statements import ROWS, Runner, figures, hash_of, matrix, named, new_column
from pyrite.approx.tables import Table
from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.planner import plans as p
from pyrite.planner.functions.registry import Part

_MOST_TRIED = 3
# The columns of conditions are added to the strata while those stay so few, with so many sampled rows each.
_FEW_STRATA = 1000
_ROWS_PER_STRATUM = 256
_CATEGORIES = (t.StringType, t.IntegralType, t.BooleanType, t.DateType)


class Chooser:
    def __init__(self, runner: Runner, library: Library, entries: Sequence[Entry], shape: Shape, table: Table) -> None:
        self._runner = runner
        self._library = library
        self._shape = shape
        self._table = table
        self._keys = [key for key in shape.keys if key.references and is_of_table(key)]
        self._designs = {entry: design for entry in entries if (design := entry.design_for(runner, table))}
        self._declared = [entry for entry in self._designs if not entry.design]

    @property
    def has_samples(self) -> bool:
        return bool(self._designs)

    def refuse_small_table(self) -> None:
        if self.has_samples:
            return
        if not BUDGET.get(self._runner.settings):
            raise NoEstimate(f"the table has no sample, and {BUDGET.key} is 0")
        if self.table_rows() < MIN_ROWS.get(self._runner.settings):
            raise NoEstimate("the table is too small for a sample to save time")

    def rounds(self, joins: Joins) -> Iterator[list[tuple[Entry, Sample]]]:
        """The samples to try; and then, if none of them does, a new one."""
        if self._declared:
            yield self._current([entry for entry in self._declared if self._tells_groups(entry)] or self._declared)
            return
        fitting = [entry for entry in self._designs if self._serves(entry, joins)]
        if fitting:
            yield self._current(fitting)
        design = self._new_design(joins)
        if not any(_is_as_fine(self._designs[entry], design) for entry in fitting):
            yield [self._drawn(design)]

    def _tells(self, design: Design, exprs: Sequence[Expr]) -> list[bool]:
        """For each, whether a row's stratum tells its value."""
        rewritten = in_terms_of(design.strata, [new_column("key", each.type) for each in design.strata])
        return [rewritten(expr) is not None for expr in exprs]

    def _tells_groups(self, entry: Entry) -> bool:
        return all(self._tells(self._designs[entry], self._keys))

    def _serves(self, entry: Entry, joins: Joins) -> bool:
        design = self._designs[entry]
        has_columns = set(self._shape.positions) <= set(design.positions)
        return has_columns and self._tells_groups(entry) and (not design.join_keys or joins.joins_on(design.join_keys))

    def _current(self, entries: list[Entry]) -> list[tuple[Entry, Sample]]:
        def fit(entry: Entry) -> tuple[int, int]:
            design = self._designs[entry]
            return -sum(self._tells(design, self._shape.conditions)), len(design.strata)

        entries = sorted(entries, key=fit)[:_MOST_TRIED] if entries[1:] else entries
        self._library.note_demand(self._table, self._designs[entries[0]])
        return [(e, self._library.current(self._runner, e, self._table, self._designs[e])) for e in entries]

    def _drawn(self, design: Design) -> tuple[Entry, Sample]:
        """A design that has failed is not drawn again until the table changes."""
        runner, memo = self._runner, self._library.memo
        key = ("refused", self._table.version, design.key, largest_sample(runner))
        if reason := memo.find(key):
            raise NoEstimate(reason)
        size = automatic_rows(runner, len(design.columns), self.table_rows()) * row_bytes(len(design.columns))
        replaced = [entry for entry, other in self._designs.items() if _is_as_fine(design, other)]
        try:
            entry = self._library.add_automatic(runner, self._table, design, size, replaced)
        except TooFine as refusal:
            raise NoEstimate(memo.put(key, str(refusal))) from None
        return entry, self._library.current(runner, entry, self._table, design)

    def _new_design(self, joins: Joins) -> Design:
        """It has the columns that queries have read so far. Its strata are the query's groups, and while those stay
        few, the categories that it filters or joins on."""
        shape, table, runner = self._shape, self._table, self._runner
        positions = sorted({*shape.positions, *[n for design in self._designs.values() for n in design.positions]})
        strata = list({signature(key): key for key in self._keys}.values())
        tests = [*shape.conditions, *[side.condition for side in shape.sides if side.condition]]
        tested = table.columns(positions_in({id_ for test in filter(is_stable, tests) for id_ in test.references}))
        options = [c for c in tested if isinstance(c.type, _CATEGORIES) and c.id not in signatures(strata)]
        count, *counts = self._distinct([strata, *[[column] for column in options]])
        if count > MAX_STRATA:
            raise NoEstimate("the groups are too many to sample each")
        table_rows = self.table_rows()
        most = min(_FEW_STRATA, automatic_rows(runner, len(positions), table_rows) / _ROWS_PER_STRATUM)
        for values, column in sorted(zip(counts, options, strict=True), key=lambda pair: pair[0]):
            if count * values <= most:
                strata.append(column)
                count *= values
        join_keys = joins.key_to_draw_on(MIN_ROWS.get(runner.settings), table_rows)
        return Design(tuple(table.columns(positions)), tuple(strata), join_keys)

    def table_rows(self) -> int:
        def count() -> int:
            found = self._runner.fetch(p.Aggregate((), named([figures([ROWS])]), self._table.scan([])))
            return int(matrix(found.column(0), 1)[0, 0])

        return self._library.memo.get(("rows", self._table.version), count)

    def _distinct(self, key_lists: Sequence[Sequence[Expr]]) -> list[float]:
        """About how many values each list of keys has."""
        memo = self._library.memo
        names = [("distinct", self._table.version, signatures(keys)) for keys in key_lists]
        counts = [memo.find(name) if keys else 1.0 for name, keys in zip(names, key_lists, strict=True)]
        if unknown := [n for n, count in enumerate(counts) if count is None]:
            # Over a cluster's tasks the largest count is taken, which only guides the choice of columns.
            parts = [Part("approx_count_distinct", f"{{{n}}}", merge="max({})") for n in range(len(unknown))]
            sums = figures(parts, *[hash_of(key_lists[n]) for n in unknown])
            found = self._runner.fetch(p.Aggregate((), named([sums]), self._table.scan(self._shape.positions)))
            for n, count in zip(unknown, matrix(found.column(0), len(unknown))[0], strict=True):
                counts[n] = memo.put(names[n], max(float(count), 1.0))
        return counts


def _is_as_fine(design: Design, other: Design) -> bool:
    """Whether it has all of the other's strata, and serves any join that the other does."""
    strata, others = (set(signatures(each.strata)) for each in (design, other))
    return strata >= others and signatures(design.join_keys) in ((), signatures(other.join_keys))
