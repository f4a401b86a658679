"""`MATCH_RECOGNIZE` on a stream. Rows wait for the watermark, and are then matched after those that their key holds."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.model.expressions import Attribute, SortOrder
from pyrite.model.settings import Setting, positive_int
from pyrite.native.batches import joined, with_group_starts
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.planner.patterns.matcher import Matcher
from pyrite.planner.patterns.plans import MatchStream
from pyrite.planner.patterns.portion import Portion, Progress
from pyrite.planner.patterns.syntax import Anchor
from pyrite.planner.python.calls import Inputs
from pyrite.sql.streaming.core.runs import EXPIRES, ID, NEVER
from pyrite.sql.streaming.event_time import delay_of
from pyrite.sql.streaming.operators.base import Operator, Setup, types_of, unsupported
from pyrite.sql.streaming.step import Step, Template, Watermark, is_empty, renewed, scan_of, with_values

MAX_HELD_ROWS = Setting("spark.pyrite.sql.patterns.maxRowsHeldPerKey", "1000000", positive_int)

_NOT_HELD = np.iinfo(np.int64).max
"""The position of a row that has just been released, which sorts it after those that its key holds."""


class PatternMatching(Operator):
    """The first store has the rows that are ahead of the watermark. Each expires at its time.

    The second has those that a later match may read, by key. After a row's columns come its position in the key and
    its `Progress`. One at which a match is due expires when WITHIN decides that match.
    """

    name = "matchRecognize"
    follows_watermark = True

    def __init__(self, node: MatchStream, setup: Setup) -> None:
        self._node = node
        self._program = program = node.operator.program
        self._measures = Template(node.operator.measures, node.operator.found)
        self._database = setup.session._database
        self._max_held = MAX_HELD_ROWS.get(setup.session._semantics.settings)
        first = node.orders[0]
        if not first.ascending or delay_of(first.child, setup.delays) is None:
            advice = "Call withWatermark, and begin ORDER BY with that column, ascending."
            raise unsupported("a MATCH_RECOGNIZE that is not ordered by its event time", advice)
        if Anchor(is_start=False) in program.automaton.anchors:
            raise unsupported("the anchor $ in a pattern, since its partitions never end")
        assert program.time is not None
        self._time = program.time
        self.key_counts = [0, node.key_count]
        self.layout = self._layout()

    def _layout(self) -> str:
        """Which rows were dropped, and what their progress means, depends on all of this."""
        program, read = self._program, self._node.read
        automaton = program.automaton
        rules = automaton.variables, automaton.follow, program.skip.value, sorted(program.skip_variables)
        more = program.rows.value, program.within, program.behind, program.shows_numbers
        columns = f"{', '.join(column.name.lower() for column in read)} {types_of(read)}"
        checksum = zlib.crc32(repr((rules, more)).encode())
        return f"matches of {columns} by {self._node.key_count} keys, with the pattern {checksum}"

    def run(self, step: Step, inputs: Sequence[p.Plan], watermark: Watermark) -> p.Plan:
        released, held = self._released(step, inputs[0], watermark), self.stores[1]
        width = len(self._node.read)
        touched = [rows.select(range(width)) for rows in (released, held.expired(watermark.current)) if rows]
        if not touched:
            return scan_of(None, self._node.columns)
        parts = [rows for rows in (held.find(pa.concat_tables(touched)), released and _as_held(released)) if rows]
        rows, starts = self._sorted(step, pa.concat_tables([part.cast(parts[0].schema) for part in parts]))
        progress = Progress(*(rows.column(width + n).to_numpy(zero_copy_only=False) for n in (1, 2, 3)))
        portion = Portion(rows, starts, np.ones(len(starts), bool), progress, watermark.current + 1)
        matcher = Matcher(self._program, portion, self._database)
        batches = list(matcher.batches())
        self._hold(portion, starts, *matcher.leftover(), watermark.current)
        return self._measures.of_rows(pa.Table.from_batches(batches)) if batches else scan_of(None, self._node.columns)

    def _released(self, step: Step, child: p.Plan, watermark: Watermark) -> pa.Table | None:
        """The rows that the watermark has now passed, in the order of their arrival."""
        waiting = self.stores[0]
        if not is_empty(child):
            rows = step.table(with_values(self._node.read, child))
            if rows.column(self._time).null_count:
                message = "A row's event time is NULL, so MATCH_RECOGNIZE can't order it. Filter such rows out before."
                raise SparkRuntimeException(message, "MATCH_RECOGNIZE.NULL_EVENT_TIME")
            rows = self.on_time(rows, self._time, watermark)
            waiting.add(rows, rows.column(self._time))
            self.counts.updated += len(rows)
        return self.evict(waiting, watermark.current)

    def _sorted(self, step: Step, rows: pa.Table) -> tuple[pa.RecordBatch, np.ndarray]:
        """With the first row of each key."""
        node, width = self._node, len(self._node.read)
        position, arrival = renewed([Attribute.new(t.StructField("position", t.LONG))] * 2)
        numbered = rows.select(range(width + 1)).append_column("arrival", as_arrow(np.arange(len(rows))))
        inputs = Inputs()
        inputs.add([arrival])
        keys = inputs.add_keys(node.read[: node.key_count])
        scan = scan_of(numbered, [*node.read, position, arrival])
        order = joined(step.table(inputs.over(scan, keys, [SortOrder(position), *node.orders])).to_batches())
        ((_, starts),) = with_group_starts([order], keys)
        return joined(rows.take(order.column(0)).to_batches()), starts

    def _hold(self, portion: Portion, starts: np.ndarray, is_kept: np.ndarray, progress: Progress, now: int) -> None:
        """Only the rows that have changed are written."""
        rows, width, held = portion.rows, len(self._node.read), self.stores[1]
        if np.add.reduceat(is_kept, starts, dtype=np.int64).max() > self._max_held:
            message = (
                f"A key holds more than {self._max_held} rows for a match that is still undecided. "
                f"Bound the pattern with WITHIN, or raise {MAX_HELD_ROWS.key}."
            )
            raise SparkRuntimeException(message, "MATCH_RECOGNIZE.TOO_MANY_ROWS_HELD")
        if not self._program.shows_numbers:
            progress = progress._replace(matches=portion.progress.matches)
        old_positions = rows.column(width).to_numpy()
        was_held = old_positions != _NOT_HELD
        bases = np.where(was_held[starts], old_positions[starts], 0) - starts
        positions = np.repeat(bases, np.diff(starts, append=len(rows))) + np.arange(len(rows))
        expiries = self._expiries(rows, progress.is_due, now)
        is_same = was_held & is_kept & (expiries == rows[EXPIRES].fill_null(NEVER).to_numpy())
        for new, old in zip(progress, portion.progress, strict=True):
            is_same &= new == old
        held.remove(pa.table([rows[ID].filter(was_held & ~is_same)], [ID]))
        columns = [*rows.columns[:width], positions, *progress, as_arrow(expiries, expiries != NEVER)]
        written = pa.table(columns, list(map(str, range(len(columns))))).filter(is_kept & ~is_same)
        held.add(written.select(range(len(columns) - 1)), written.columns[-1])
        self.counts.updated += len(written)
        self.counts.removed += int(np.count_nonzero(was_held & ~is_kept))

    def _expiries(self, rows: pa.RecordBatch, is_due: np.ndarray, now: int) -> np.ndarray:
        """A match that is still due after its time waits for a row that NEXT reads."""
        if (within := self._program.within) is None:
            return np.full(len(rows), NEVER)
        deadlines = np.minimum(rows.column(self._time).to_numpy(), NEVER - within) + within
        return np.where(is_due & (deadlines > now), deadlines, NEVER)


def _as_held(released: pa.Table) -> pa.Table:
    values, length = released.columns[:-2], len(released)
    columns = [*values, np.full(length, _NOT_HELD), *Progress.fresh(length)]
    names = [*[f"f{n}" for n in range(len(columns))], ID, EXPIRES]
    return pa.table([*columns, released[ID], pa.nulls(length, pa.int64())], names)
