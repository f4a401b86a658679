"""Passes over a source's files that come before any query, such as the one that infers a schema."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from pyrite.model import types as t
from pyrite.storage.formats.base import FileFormat
from pyrite.storage.paths import File

R = TypeVar("R")


class Passes:
    """These run in this process. Those of `storage.task_passes` run in tasks, on copies of the functions.

    So a function must return all that it finds, and only a function may open the files.
    """

    def __init__(self, files: Sequence[File]) -> None:
        self.files = files
        self.at_hand = files
        """Those that this process may open."""

    def cut(self, format: FileFormat) -> Passes:
        """Passes in which a large file may come as several, each with some of its records."""
        return self

    def each(self, function: Callable[[Sequence[File]], R]) -> list[R]:
        """Its results for some runs, perhaps empty ones, that together are the files in their order."""
        return [function(self.files)]

    def whole(self, function: Callable[[Sequence[File]], R]) -> R:
        """Its result for all the files at once."""
        return function(self.files)

    def first(self, function: Callable[[File], R | None]) -> R | None:
        """Its first result that is not None."""
        return next((found for found in map(function, self.files) if found is not None), None)


class UntypedFormat(FileFormat):
    """A format whose schema is inferred from its records. On a cluster, tasks read them."""

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        return self.infer_by(Passes(files))

    def infer_by(self, passes: Passes) -> t.StructType | None:
        raise NotImplementedError
