"""Infers the columns' types from every row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.storage.formats.csv.cells import CellReader, CellTable
from pyrite.storage.formats.csv.tokens import Cells
from pyrite.storage.formats.csv.values import Values
from pyrite.storage.paths import File


def infer_types(files: Sequence[File], sample: Sequence[Cells], reader: CellReader, values: Values) -> list[t.DataType]:
    """The sample gives a guess. A pass looks for cells that don't fit it, which give the next, until all do."""
    kinds = values.infer([[row[n] for row in sample if n < len(row)] for n in range(reader.width)])
    unproven = [n for n, kind in enumerate(kinds) if kind != t.STRING]
    while unproven:
        found = reader.aggregate(files, partial(_misfits, values, {n: kinds[n] for n in unproven}))
        misfits = {n: {cell for row in found for cell in row[k] or ()} for k, n in enumerate(unproven)}
        misfits = {n: cells for n, cells in misfits.items() if cells}
        for n, kind in zip(misfits, values.infer(list(misfits.values())), strict=True):
            wider = values.wider(kinds[n], kind)
            kinds[n] = t.STRING if wider == kinds[n] else wider
        unproven = [n for n in misfits if kinds[n] != t.STRING]
    return [t.STRING if kind == t.VOID else kind for kind in kinds]


def _misfits(values: Values, kinds: dict[int, t.DataType], table: CellTable) -> list[str]:
    """For each column, the extremes of the cells that don't fit: likely the ones that need the widest type."""
    items = []
    for n, kind in kinds.items():
        cell = table.cell(n)
        text = values.text(cell)
        misfit = f"CASE WHEN {values.convert_strictly(text, kind)} IS NULL AND {text} IS NOT NULL THEN {cell} END"
        items.append(f"max({misfit}, 8)")
    return items
