"""Cuts large text files between lines, for the tasks of a cluster.

A task copies its range to a file of its own, behind the header if there is one. So a format reads it like any other.
"""

from __future__ import annotations

import codecs
import os
import shutil
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from pyrite.engine.dataset import even_spans
from pyrite.model import masking
from pyrite.model.settings import Setting, byte_size
from pyrite.native.database import Database
from pyrite.storage import lines
from pyrite.storage.filesystems.base import Entry, FileSystem
from pyrite.storage.formats.base import Cutting, FileFormat, changed
from pyrite.storage.paths import File
from pyrite.storage.task_passes import TaskPasses

LEAST_BYTES = Setting("spark.pyrite.sql.staged.minRangeSize", "32m", byte_size)
# Parts take up to three times the processor time of a whole file that inference has checked.
_LEAST_CORES_IF_INFERRED = 4

_verdicts: weakref.WeakKeyDictionary[FileFormat, dict[tuple[str, Entry], bool]] = weakref.WeakKeyDictionary()
"""For the versions of the files that were checked, whether each line is a record."""


class LineRange(FileSystem):
    """Stands in a `File` in place of its file system. The original must still be as `entry` describes it."""

    is_range = True

    def __init__(self, split: lines.LineSplit, entry: Entry, cutting: Cutting) -> None:
        self.split = split
        self.entry = entry
        self.cutting = cutting

    def copy(self, file: File) -> Copy | None:
        """None if the original is gone."""
        split, copy = self.split, Copy(file)
        with open(copy.path, "wb") as target:
            try:
                lead, chosen = self._lead_and_lines()
                if chosen is not None:
                    target.write(lead)
                    target.writelines(chunk for _, chunk in lines.raw_chunks(chosen))
            except FileNotFoundError:
                return None
        lines.offsets[copy.path] = partial(self._offset, lead)
        if (found := split.fs.stat(split.path)) not in (self.entry, None):
            raise changed(split.path, exists=True)
        return found and copy

    def _lead_and_lines(self) -> tuple[bytes, lines.LineSplit | None]:
        """Where the file's start shows that it can't be cut after all, the first range has all of it."""
        split, cutting = self.split, self.cutting
        with split.fs.open(split.path) as original:
            start = original.read(4)
        is_whole = b"\0" in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        lead = cutting.lead
        if lead is None:
            lead = b"".join(chunk for _, chunk in lines.raw_chunks(split._replace(start=0, end=0)))
            is_whole |= max(lead.removeprefix(codecs.BOM_UTF8), default=0) <= ord(" ")
        if split.start == 0:
            return b"", split._replace(end=self.entry.size) if is_whole else split
        return lead, None if is_whole else split

    def _offset(self, lead: bytes) -> int:
        if self.split.start == 0:
            return 0
        earlier = lines.read_chunks(self.split._replace(start=0, end=self.split.start))
        return sum(chunk.count(b"\n") for chunk in earlier) - len(lead.removeprefix(codecs.BOM_UTF8).splitlines())


class Copy:
    """The file goes when this object does. Messages name the original in its place."""

    def __init__(self, original: File) -> None:
        name = masking.ALIAS_MARK + os.urandom(8).hex()
        folder = os.path.join(Database.current().engine.scratch.folder, name)
        os.mkdir(folder)
        self.path = os.path.join(folder, "lines")
        self._original = original
        masking.aliases[name] = (self.path, original.path)
        weakref.finalize(self, _forget, name, self.path).atexit = False

    @property
    def file(self) -> File:
        status = os.stat(self.path)
        return File(self.path, status.st_size, self._original.root, status.st_mtime_ns, origin=self._original.path)


def _forget(name: str, path: str) -> None:
    del masking.aliases[name]
    lines.offsets.pop(path, None)
    shutil.rmtree(os.path.dirname(path), ignore_errors=True)


def cut(format: FileFormat, files: Sequence[File], count: int, checks: bool = True) -> dict[File, list[File]]:
    """Each file as its ranges, or as itself, so that about `count` tasks can share the files evenly.

    If it `checks`, a job may first have to show that no record of a file spans lines.
    """
    cutting, settings = format.cutting(), format.options.settings
    has_few_cores = Database.current().engine.cores < _LEAST_CORES_IF_INFERRED
    if cutting and cutting.is_inferred and has_few_cores and LEAST_BYTES.find(settings) is None:
        cutting = None
    step = max(sum(file.size for file in files) // count, LEAST_BYTES.get(settings), 1)
    ranges = {file: _ranges(file, step, cutting) for file in files} if cutting else {}
    if checks and cutting and cutting.admits:
        ranges = _admitted(ranges, cutting.admits, _verdicts.setdefault(format, {}))
    return {file: ranges.get(file) or [file] for file in files}


def _ranges(file: File, step: int, cutting: Cutting) -> list[File]:
    count = round(file.size / step)
    can_cut = count > 1 and getattr(file.fs, "reads_ranges", True) and not lines.compression_of(file.path)
    if not can_cut or (entry := file.fs.stat(file.path)) is None or entry.size < count:
        return []
    if file.fs.is_local and (entry.size, entry.modified) != (file.size, file.modified):
        return []
    return [
        file._replace(size=end - start, fs=LineRange(lines.LineSplit(file.path, start, end, file.fs), entry, cutting))
        for start, end in even_spans(entry.size, count)
    ]


def _admitted(
    ranges: dict[File, list[File]], admits: Callable[[bytes], bool], verdicts: dict[tuple[str, Entry], bool]
) -> dict[File, list[File]]:
    versions = {file: (file.path, _range_of(parts[0]).entry) for file, parts in ranges.items() if parts}
    if unknown := [part for file in versions if versions[file] not in verdicts for part in ranges[file]]:
        passes = TaskPasses(unknown, lambda function, parts: function(parts), Database.current().engine)
        refused = {path for found in passes.each(partial(_refused, admits)) for path in found}
        verdicts |= {version: version[0] not in refused for version in versions.values() if version not in verdicts}
    return {file: ranges[file] for file, version in versions.items() if verdicts[version]}


def _refused(admits: Callable[[bytes], bool], parts: Sequence[File]) -> list[str]:
    def is_admitted(part: File) -> bool:
        with suppress(FileNotFoundError):  # The scan will report that, or skip the file.
            return all(map(admits, lines.read_chunks(_range_of(part).split)))
        return False

    return [part.path for part in parts if not is_admitted(part)]


def _range_of(part: File) -> LineRange:
    assert isinstance(part.fs, LineRange)
    return part.fs
