"""`CREATE SAMPLE`, `SHOW SAMPLES` and `DROP SAMPLE`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.library import Entry, Library, shelf_of
from pyrite.approx.stored import Definition
from pyrite.approx.tables import Table
from pyrite.model.errors import AnalysisException, suggestion
from pyrite.model.masking import masked
from pyrite.planner import plans as p
from pyrite.planner import queries as q
from pyrite.sql.catalog.context import check_name
from pyrite.sql.readwriter.saving import column_positions
from pyrite.storage import paths
from pyrite.storage.catalog.metastore import SAMPLES_LOCATION

if TYPE_CHECKING:
    from pyrite.planner.analyzer import Analyzer
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession

_SHOWN = "name string, table string, stratified_by array<string>, kind string, rows long, table_rows long, bytes long"


def create(
    session: SparkSession,
    analyzer: Analyzer,
    name: str,
    path: tuple[str, ...],
    by: Sequence[str],
    share: float | None,
    rows: int | None,
    replaces: bool,
    is_temporary: bool,
    if_absent: bool,
) -> None:
    check_name(name := name.lower())
    if (share is not None and not 0 < share <= 1) or (rows is not None and rows < 1):
        raise AnalysisException("A sample's size is 1 row or more, or above 0% and up to 100%.", "INVALID_SAMPLE_SIZE")
    library = Library.of(session)
    if not replaces and any(entry.name == name for entry in library.entries(session)):
        if if_absent:
            return
        raise AnalysisException(f"The sample `{name}` already exists.", "SAMPLE_ALREADY_EXISTS")
    try:
        view, table = _table(session, analyzer, path)
        positions = column_positions(view.schema.names, by, analyzer.semantics, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
        columns = [table.source.schema[n].name for n in _sources_of(view, positions)]
        shelf = None if is_temporary or not table.roots else shelf_of(session)
        if shelf is None and table.roots and not is_temporary:
            message = f"The warehouse is remote. Say where samples go in {SAMPLES_LOCATION.key}, or use TEMPORARY."
            raise AnalysisException(message, "SAMPLE_LOCATION_NOT_SET")
        definition = Definition(name, masked(".".join(path)), table.place, table.roots, columns, share, rows)
        with np.errstate(all="ignore"):
            library.declare(session, Entry(definition), table, shelf)
    except NoEstimate as reason:
        raise AnalysisException(f"`{'.'.join(path)}` can't be sampled: {reason}.", "CANNOT_SAMPLE") from None


def _table(session: SparkSession, analyzer: Analyzer, path: tuple[str, ...]) -> tuple[p.Plan, Table]:
    """What a query of this name reads, which may be a cache."""
    view = scan = session._cache.apply(analyzer.analyze(q.Table(path)), session._apply_rules)
    while isinstance(scan, p.Project | p.Repartition) and len(scan.output) == len(scan.child.output):
        scan = scan.child
    if not isinstance(scan, p.Scan):
        raise NoEstimate("it is a view of a query. Sample the table that it reads, or cache it")
    return view, Table(scan.source)


def _sources_of(view: p.Plan, positions: Sequence[int]) -> list[int]:
    """The positions in the source of some of a view's columns, which may have been renamed."""
    ids = [view.output[n].id for n in positions]
    while not isinstance(view, p.Scan):
        renamed = {alias.id: getattr(alias.child, "id", None) for alias in getattr(view, "aliases", ())}
        ids, view = [renamed.get(id_, id_) or 0 for id_ in ids], view.children[0]
    places = {column.id: position for column, position in zip(view.columns, view.positions, strict=True)}
    if not places.keys() >= set(ids):
        raise NoEstimate("a column to stratify by is computed by the view. Name those that it is computed from")
    return [places[id_] for id_ in ids]


def show(session: SparkSession, analyzer: Analyzer, path: tuple[str, ...] | None) -> DataFrame:
    entries = Library.of(session).entries(session)
    if path is not None:
        try:
            place = _table(session, analyzer, path)[1].place
        except NoEstimate:
            place = None
        entries = [entry for entry in entries if entry.definition.place == place]
    return session.createDataFrame([_described(entry) for entry in sorted(entries, key=lambda e: e.name)], _SHOWN)


def _described(entry: Entry) -> tuple[object, ...]:
    sample, definition = entry.sample, entry.definition
    sizes = (sample.length, sample.table_rows, sample.bytes_held) if sample else entry.file and entry.file.sizes
    return entry.name, definition.table, list(definition.by), entry.kind, *(sizes or (None, None, None))


def drop(session: SparkSession, analyzer: Analyzer, name: str, if_exists: bool) -> None:
    library = Library.of(session)
    entries = library.entries(session)
    found = [entry for entry in entries if entry.name == name.lower()]
    if not found and not if_exists:
        hint = suggestion(name, [entry.name for entry in entries])
        raise AnalysisException(f"There is no sample `{name}`.{hint}", "SAMPLE_NOT_FOUND")
    for entry in found:
        library.remove(session, entry)


def drop_under(session: SparkSession, location: str) -> None:
    """Drop the samples of the data in a table's folder."""
    library, folder = Library.of(session), masked(paths.real(location))
    for entry in library.entries(session):
        if any(paths.is_within(root, folder) for root in entry.definition.roots):
            library.remove(session, entry)
