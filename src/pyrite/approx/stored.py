"""A declared sample as one file, which is replaced whole. docs/approximate.md describes the format."""

from __future__ import annotations

import io
import json
import os
import tempfile
import uuid
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.drawing import assembled
from pyrite.approx.samples import Cells, Design, Facts, Sample, Strata
from pyrite.approx.statements import Runner, as_numpy, hash_of, named, new_column
from pyrite.arrays.frames import scan_of
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.storage.filesystems import Entry, FileSystem

VERSION = 1

_SUFFIX = ".sample"
_STRATA_ARRAYS = ("counts", "spans", "masses")
_DAMAGE = (zipfile.BadZipFile, pa.ArrowException, KeyError, TypeError, ValueError, FileNotFoundError)


class Definition(NamedTuple):
    name: str
    table: str
    """As the user wrote it."""
    place: str
    roots: Sequence[str]
    by: Sequence[str]
    share: float | None = None
    rows: int | None = None


class Shelf(NamedTuple):
    """The folder of the stored samples."""

    fs: FileSystem
    folder: str

    def stamps(self) -> list[Entry]:
        return sorted(entry for entry in self.fs.children(self.folder) if entry.path.endswith(_SUFFIX))

    def open(self, stamp: Entry) -> StoredSample:
        """One that is damaged, or of a later format, is of no table. It can still be shown, dropped or replaced."""
        name = os.path.basename(stamp.path).removesuffix(_SUFFIX)
        try:
            with self.fs.open(stamp.path) as file, zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read("manifest.json"))
            if manifest["version"] == VERSION:
                return StoredSample(self, stamp, Definition(name, **manifest["definition"]), manifest["sizes"])
            problem = f"in format {manifest['version']}, which needs a later Pyrite"
        except _DAMAGE:
            problem = "damaged"
        return StoredSample(self, stamp, Definition(name, f"(the sample's file is {problem})", "", [], []), None)

    def save(self, runner: Runner, definition: Definition, sample: Sample) -> StoredSample:
        described = {name: value for name, value in definition._asdict().items() if name != "name"}
        sizes = [sample.length, sample.table_rows, sample.bytes]
        facts = sample.facts._replace(parts=sorted(sample.facts.parts))._asdict()  # type: ignore[arg-type]
        manifest = {"version": VERSION, "definition": described, "sizes": sizes, "facts": facts}
        arrays = {f"strata.{name}": getattr(sample.strata, name) for name in _STRATA_ARRAYS}
        arrays |= {f"cells.{name}": array for name, array in sample.cells._asdict().items()}
        tables = {"strata": sample.strata.values, "rows": runner.fetch(sample.scan(), in_driver=True)}
        path = os.path.join(self.folder, definition.name + _SUFFIX)
        with tempfile.TemporaryDirectory(dir=runner.database.engine.scratch.folder) as scratch:
            _write(local := os.path.join(scratch, "sample"), manifest, arrays, tables)
            unfinished = os.path.join(self.folder, f".{uuid.uuid4().hex}.part")
            try:
                self.fs.put(local, unfinished)
                self.fs.move_file(unfinished, path)
            finally:
                self.fs.delete_file(unfinished)
        return StoredSample(self, self.fs.stat(path) or Entry(path, 0, 0), definition, sizes)


class StoredSample(NamedTuple):
    shelf: Shelf
    stamp: Entry
    definition: Definition
    sizes: Sequence[int] | None
    """Its rows, the table's rows, and its bytes in memory."""

    def load(self, runner: Runner, design: Design, reading: str) -> Sample | None:
        """None if it is damaged, or the table is now read in another way. It is then drawn again."""
        try:
            with self.shelf.fs.open(self.stamp.path) as file, zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read("manifest.json"))
                facts = Facts(**manifest["facts"])
                is_ours = Definition(self.definition.name, **manifest["definition"]) == self.definition
                if manifest["version"] != VERSION or not is_ours or facts.reading != reading:
                    return None
                values, rows = (
                    pa.ipc.open_file(archive.read(f"{name}.arrow")).read_all() for name in ("strata", "rows")
                )
                numbers = [_array(archive, f"strata.{name}") for name in _STRATA_ARRAYS]
                cells = Cells(*[_array(archive, f"cells.{name}") for name in Cells._fields])
        except _DAMAGE:
            return None
        strata, cells = _by_hash(runner, design, values, numbers, cells)
        return assembled(runner, design, facts._replace(parts=frozenset(facts.parts)), strata, cells, rows)

    def updated(self, runner: Runner, sample: Sample) -> StoredSample:
        """It stays as it is if another program has dropped or replaced it."""
        is_ours = self.shelf.fs.stat(self.stamp.path) == self.stamp
        return self.shelf.save(runner, self.definition, sample) if is_ours else self

    def delete(self) -> None:
        self.shelf.fs.delete_file(self.stamp.path)
        self.shelf.fs.delete_if_empty(self.shelf.folder)


def _write(path: str, manifest: dict[str, Any], arrays: dict[str, np.ndarray], tables: dict[str, pa.Table]) -> None:
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
        for name, table in tables.items():
            member = archive.open(f"{name}.arrow", "w", force_zip64=True)
            with member, pa.ipc.new_file(member, table.schema, options=options) as writer:
                writer.write_table(table)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    return np.load(io.BytesIO(archive.read(f"{name}.npy")))


def _by_hash(
    runner: Runner, design: Design, values: pa.Table, numbers: Sequence[np.ndarray], cells: Cells
) -> tuple[Strata, Cells]:
    """The hashes are not stored, since DuckDB's may change with its version."""
    if not design.strata:
        return Strata(values, np.zeros(1, np.int64), *numbers), cells
    keys = [new_column("key", each.type) for each in design.strata]
    hashes = as_numpy(runner.fetch(p.Project(named([hash_of(keys)]), scan_of(values, keys)), in_driver=True).column(0))
    order = np.argsort(hashes)
    cells = cells._replace(strata=np.argsort(order)[cells.strata])
    by_stratum = np.lexsort([cells.tiers, cells.strata])
    strata = Strata(values.take(as_arrow(order)), hashes[order], *[array[order] for array in numbers])
    return strata, Cells(*[array[by_stratum] for array in cells])
