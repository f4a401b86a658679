"""A stable sort within a task's memory: sorted runs on disk, merged a batch at a time."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from pyrite.engine.memory import Reservation, measured
from pyrite.engine.spill import Spilled, SpillFile

Key = Callable[[Any], Any]

_FAN_IN = 64
# A merge holds up to one and a half batches of each run, and as much again on its way out.
_BATCHES_PER_RUN = 3 * _FAN_IN


def sort(records: Iterable[Any], key: Key, reverse: bool) -> Iterator[Any]:
    return chain.from_iterable(_sorted_batches(records, key, reverse))


def _sorted_batches(records: Iterable[Any], key: Key, reverse: bool) -> Iterator[list[Any]]:
    with Reservation() as reservation:
        held: list[Any] = []
        size = 0
        runs: list[Spilled] = []
        file = None
        length = 1
        for piece, piece_size in measured(records):
            held += piece
            size += piece_size
            if not reservation.resize(size):
                held.sort(key=key, reverse=reverse)
                file, length = file or SpillFile(), len(held) // _BATCHES_PER_RUN + 1
                runs.append(_write_run(file, [held], length))
                held, size = [], 0
        held.sort(key=key, reverse=reverse)
        if file is None:
            yield held
            return
        runs.append(_write_run(file, [held], length))
        del held
        reservation.resize(reservation.limit)
        while len(runs) > _FAN_IN:
            file = SpillFile()
            parts = [runs[start : start + _FAN_IN] for start in range(0, len(runs), _FAN_IN)]
            runs = [_write_run(file, _merge(part, key, reverse), length) for part in parts]
        yield from _merge(runs, key, reverse)


def _write_run(file: SpillFile, batches: Iterable[list[Any]], length: int) -> Spilled:
    run = Spilled(file)
    for batch in batches:
        for start in range(0, len(batch), length):
            run.append(batch[start : start + length])
    return run


class _Cursor:
    """The records of a run that are in memory and not merged yet."""

    def __init__(self, run: Spilled) -> None:
        self.records: list[Any] = []
        self._batches = run.batches()
        self._low = 0

    def top_up(self) -> bool:
        """Returns whether any records are left."""
        if len(self.records) <= self._low:
            batch = next(self._batches, [])
            self.records += batch
            self._low = len(batch) // 2
        return bool(self.records)

    def take_until(self, stops: Callable[[Any], bool]) -> list[Any]:
        end = bisect_left(self.records, True, key=stops)
        taken = self.records[:end]
        del self.records[:end]
        return taken


def _merge(runs: Sequence[Spilled], key: Key, reverse: bool) -> Iterator[list[Any]]:
    """Each round takes all that precedes the records still on disk, and lets `list.sort` merge it at C's speed."""
    cursors = [_Cursor(run) for run in runs]
    while cursors := [cursor for cursor in cursors if cursor.top_up()]:
        merged = _take_safe(cursors, key, reverse)
        merged.sort(key=key, reverse=reverse)
        yield merged


def _take_safe(cursors: Sequence[_Cursor], key: Key, reverse: bool) -> list[Any]:
    precedes = (lambda a, b: b < a) if reverse else operator.lt
    ends = [key(cursor.records[-1]) for cursor in cursors]
    first = 0
    for position, end in enumerate(ends):
        if precedes(end, ends[first]):
            first = position
    bound = ends[first]
    # Of the records that equal the bound, those of later runs must wait: this run may have more of them on disk.
    taken: list[Any] = []
    for cursor in cursors[:first]:
        taken += cursor.take_until(lambda record: precedes(bound, key(record)))
    taken += cursors[first].take_until(lambda _: False)
    for cursor in cursors[first + 1 :]:
        taken += cursor.take_until(lambda record: not precedes(key(record), bound))
    return taken
