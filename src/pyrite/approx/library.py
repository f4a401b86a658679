"""An application's samples: those that were declared, which may be stored, and the automatic ones, within a budget."""

from __future__ import annotations

import itertools
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.drawing import Allowance, draw
from pyrite.approx.samples import Design, Sample
from pyrite.approx.statements import Memo, Runner
from pyrite.approx.stored import Definition, Shelf, StoredSample
from pyrite.approx.tables import Table
from pyrite.model.errors import PySparkException
from pyrite.model.settings import Setting, byte_size, positive_int
from pyrite.native.database import Database
from pyrite.planner.analyzer.naming import shown
from pyrite.storage import filesystems
from pyrite.storage.catalog.metastore import SAMPLES_LOCATION

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

BUDGET = Setting("spark.pyrite.approx.budget", "256m", byte_size)
MIN_ROWS = Setting("spark.pyrite.approx.minRows", "100000", positive_int)

_SAMPLES_IN_BUDGET = 4
_AUTOMATIC_SHARE = 0.2
_DEFAULT_SHARE, _DEFAULT_ROWS = 0.1, 1_000_000
_BYTES_PER_VALUE = 8
_QUERIES_REMEMBERED = 32
# How soon a query notices the samples that another program has stored. Any sample is checked before each use.
_LISTING_SECONDS = 5


def largest_sample(runner: Runner) -> int:
    """In bytes, for an automatic one."""
    return BUDGET.get(runner.settings) // _SAMPLES_IN_BUDGET


def automatic_rows(runner: Runner, columns: int, table_rows: int) -> float:
    return min(table_rows * _AUTOMATIC_SHARE, largest_sample(runner) / row_bytes(columns))


def row_bytes(columns: int) -> int:
    """A guess, with the rank and the span."""
    return _BYTES_PER_VALUE * (columns + 2)


@dataclass(eq=False)
class Entry:
    definition: Definition
    design: Design | None = None
    """Set for an automatic one. That of a declared one follows from its definition and the table's columns."""
    sample: Sample | None = None
    file: StoredSample | None = None
    data: Callable[[], object] | None = None
    """For a sample of rows in memory: a weak reference to those."""

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def kind(self) -> str:
        return "automatic" if self.design else "stored" if self.file else "temporary"

    def design_for(self, runner: Runner, table: Table) -> Design | None:
        """None if the table no longer has the columns."""
        if self.sample and self.sample.facts.reading == table.reading:
            return self.sample.design
        if self.design:
            return None
        fold = runner.semantics.fold
        columns = table.columns(range(len(table.source.schema)))
        by_name = {fold(column.name): column for column in columns}
        if not all(fold(name) in by_name for name in self.definition.by):
            return None
        return Design(tuple(columns), tuple(by_name[fold(name)] for name in self.definition.by))

    def allowance(self, runner: Runner, design: Design) -> Allowance:
        if self.design:
            return Allowance(lambda rows: automatic_rows(runner, len(design.columns), rows), largest_sample(runner))
        share, count = self.definition.share, self.definition.rows
        return Allowance(lambda rows: count or (rows * share if share else min(rows * _DEFAULT_SHARE, _DEFAULT_ROWS)))


class Library:
    _of_databases: ClassVar[dict[Database, Library]] = {}

    def __init__(self) -> None:
        self.memo = Memo()
        """What has been counted in tables, by their versions."""
        self.lock = threading.RLock()
        """Held while the entries change, and while a sample is drawn."""
        self._in_memory: list[Entry] = []
        self._stored: dict[str | None, tuple[float, list[Entry]]] = {}
        self._demand: deque[Hashable] = deque(maxlen=_QUERIES_REMEMBERED)
        self._numbers = itertools.count(1)

    @classmethod
    def of(cls, session: SparkSession) -> Library:
        database = session._database
        if database not in cls._of_databases:
            cls._of_databases.setdefault(database, cls())
            session.sparkContext._stop_callbacks.append(partial(cls._forget, database))
        return cls._of_databases[database]

    @classmethod
    def _forget(cls, database: Database) -> None:
        cls._of_databases.pop(database, None)

    def entries(self, session: SparkSession, is_fresh: bool = True) -> list[Entry]:
        if any(entry.data and not entry.data() for entry in self._in_memory):
            with self.lock:
                self._in_memory = [entry for entry in self._in_memory if not entry.data or entry.data()]
        location = _location(session)
        listed_at, stored = self._stored.get(location, (None, []))
        if is_fresh or listed_at is None or time.monotonic() - listed_at > _LISTING_SECONDS:
            stored = self._listed(shelf, stored) if (shelf := shelf_of(session)) else []
            self._stored[location] = time.monotonic(), stored
        return [*stored, *self._in_memory]

    def entries_of(self, session: SparkSession, table: Table) -> list[Entry]:
        return [entry for entry in self.entries(session, is_fresh=False) if entry.definition.place == table.place]

    def _listed(self, shelf: Shelf, known: list[Entry]) -> list[Entry]:
        loaded = {entry.file.stamp: entry for entry in known if entry.file}
        entries = []
        for stamp in shelf.stamps():
            if stamp not in loaded:
                file = shelf.open(stamp)
                loaded[stamp] = Entry(file.definition, file=file)
            entries.append(loaded[stamp])
        return entries

    def current(self, runner: Runner, entry: Entry, table: Table, design: Design) -> Sample:
        """The entry's sample, of the table as it is now."""
        if (sample := entry.sample) is not None and sample.is_of(table):
            return sample
        with self.lock:
            if entry.sample is None and entry.file:
                entry.sample = entry.file.load(runner, design, table.reading)
            if entry.sample is None or not entry.sample.is_of(table):
                old, entry.sample = entry.sample, None
                entry.sample = draw(runner, table, design, entry.allowance(runner, design), old)
                if entry.file:
                    with suppress(OSError, PySparkException):  # It serves this application all the same.
                        entry.file = entry.file.updated(runner, entry.sample)
            return entry.sample

    def declare(self, session: SparkSession, entry: Entry, table: Table, shelf: Shelf | None) -> None:
        """It takes the place of any sample of its name, once it is complete."""
        runner = Runner(session)
        design = entry.design_for(runner, table)
        assert design is not None
        with self.lock:
            sample = self.current(runner, entry, table, design)
            replaced = [other for other in self.entries(session) if other.name == entry.name]
            if shelf:
                entry.file = shelf.save(runner, entry.definition, sample)
                _, stored = self._stored[_location(session)]
                stored.append(entry)  # So that the next listing finds it loaded.
            else:
                self._hold(entry, table)
            for other in replaced:
                if not (shelf and other.file):
                    self.remove(session, other)
            self.entries(session)

    def remove(self, session: SparkSession, entry: Entry) -> None:
        with self.lock:
            self._in_memory = [other for other in self._in_memory if other is not entry]
            if entry.file:
                entry.file.delete()
                self.entries(session)

    def _hold(self, entry: Entry, table: Table) -> None:
        entry.data = weakref.ref(table.source) if table.is_in_memory else None
        self._in_memory = [*self._in_memory, entry]

    def note_demand(self, table: Table, design: Design) -> None:
        self._demand.append((table.place, design.key))

    def add_automatic(self, runner: Runner, table: Table, design: Design, size: float, replaced: list[Entry]) -> Entry:
        """`size` is a guess, in bytes. Only samples that recent queries have asked for less make room for it."""
        with self.lock:
            self._demand.append(wanted := (table.place, design.key))
            worth = self._demand.count(wanted)
            others = [entry for entry in self._automatic() if entry not in replaced]
            staying = sum(entry.sample.bytes_held for entry in others if entry.sample and self._worth(entry) >= worth)
            if staying + size > BUDGET.get(runner.settings):
                raise NoEstimate(f"{BUDGET.key} is taken up by samples that are used more")
            by = tuple(map(shown, design.strata))
            name = f"auto-{next(self._numbers)}"
            entry = Entry(Definition(name, table.source.describe(), table.place, table.roots, by), design)
            self.current(runner, entry, table, design)
            self._in_memory = [other for other in self._in_memory if other not in replaced]
            self._hold(entry, table)
            self.trim(runner, entry)
            return entry

    def trim(self, runner: Runner, kept: Entry | None = None) -> None:
        """Drop the automatic samples that are worth least, until the rest fit the budget."""
        with self.lock:
            entries = sorted(self._automatic(), key=lambda entry: (entry is kept, self._worth(entry)))
            sizes = [entry.sample.bytes_held if entry.sample else 0 for entry in entries]
            dropped = [e for n, e in enumerate(entries) if not e.sample or sum(sizes[n:]) > BUDGET.get(runner.settings)]
            self._in_memory = [entry for entry in self._in_memory if entry not in dropped]

    def _automatic(self) -> list[Entry]:
        return [entry for entry in self._in_memory if entry.design]

    def _worth(self, entry: Entry) -> int:
        return self._demand.count((entry.definition.place, entry.design and entry.design.key))


def _location(session: SparkSession) -> str | None:
    return session._semantics.settings.get(SAMPLES_LOCATION.key)


def shelf_of(session: SparkSession) -> Shelf | None:
    settings = session._semantics.settings
    folder = session._catalog.shared.store.samples_folder(settings)
    return None if folder is None else Shelf(filesystems.at(folder, settings), folder)
