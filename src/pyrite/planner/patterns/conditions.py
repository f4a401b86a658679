"""Has DuckDB evaluate the conditions, for all rows of a portion or for a list of questions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pyrite.native.batches import batch_from, joined
from pyrite.native.buffers import flags, truths
from pyrite.native.database import Instance
from pyrite.planner.patterns.portion import Portion
from pyrite.planner.patterns.program import Formulas, Program, Read

NO, YES, UNKNOWN = range(3)
"""Whether a row can be some variable, as far as the row and its neighbours tell. Later rows decide what is unknown."""


def evaluate(formulas: Formulas, inputs: Sequence[pa.Array], length: int, database: Instance) -> pa.RecordBatch:
    given = pa.Table.from_batches([batch_from([*inputs, pa.nulls(length, pa.bool_())], length)])
    return joined(list(database.batches(formulas.sql, {"given": given}, formulas.kernels, length)))


def for_all_slots(formulas: Formulas, portion: Portion, database: Instance) -> pa.RecordBatch:
    """Each input is read as if its mark were at the slot. At a partition's end, all are NULL."""
    reads = [read for read in formulas.inputs if isinstance(read, Read)]
    inputs = [portion.read(read.what, portion.shifted(portion.row_slots, read.shift)) for read in reads]
    return evaluate(formulas, inputs, portion.size, database)


def classify(program: Program, portion: Portion, database: Instance) -> list[np.ndarray]:
    """For each variable, one of the three answers for each slot. The end of an open partition could be anything."""
    conditions = program.conditions
    near = conditions.near and for_all_slots(conditions.near, portion, database)
    usable = portion.has_row
    if program.time is not None:
        usable = portion.spread(flags(portion.rows.column(program.time).is_valid()))
    answers = []
    for definition in conditions.definitions:
        could = usable
        if definition.own is not None:
            could = could & portion.spread(truths(portion.rows.column(definition.own)))
        holds = could if near is None or definition.near is None else could & truths(near.column(definition.near))
        is_unknown = portion.lacks(definition.ahead) & (could | ~portion.has_row)
        answers.append(np.where(is_unknown, UNKNOWN, holds))
    return answers
