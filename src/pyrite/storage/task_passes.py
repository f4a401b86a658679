"""Passes over files in tasks. The driver opens none of the files, and gets only what was found in them."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple

from pyrite.engine import codec
from pyrite.engine.dataset import Dataset, Partition
from pyrite.engine.engine import Engine
from pyrite.model.errors import PySparkException
from pyrite.native.database import worker_instance
from pyrite.storage.formats.base import FileFormat
from pyrite.storage.formats.passes import Passes, R
from pyrite.storage.paths import File

# A task keeps copies of its remote files on its disk.
_RUN_BYTES = 128 << 20

Opener = Callable[[Callable[[Sequence[File]], Any], Sequence[File]], Any]
"""Calls a function with those of some files that are to be read, in a form that it can open."""


class TaskPasses(Passes):
    def __init__(self, files: Sequence[File], opener: Opener, engine: Engine) -> None:
        super().__init__([File(*file) for file in files])
        self.at_hand = []
        self._opener = opener
        self._engine = engine
        self._count = max(engine.cores, 2, -(-sum(file.size for file in files) // _RUN_BYTES))
        self._runs = _even_runs(self.files, self._count)

    def cut(self, format: FileFormat) -> Passes:
        from pyrite.storage.line_ranges import cut

        parts = chain.from_iterable(cut(format, self.files, self._count).values())
        return TaskPasses(list(parts), self._opener, self._engine)

    def each(self, function: Callable[[Sequence[File]], R]) -> list[R]:
        return self._run(partial(self._opener, function), self._runs)

    def whole(self, function: Callable[[Sequence[File]], R]) -> R:
        return self._run(partial(self._opener, function), [self.files])[0]

    def first(self, function: Callable[[File], R | None]) -> R | None:
        search = partial(_first_in_run, self._opener, function)
        results = (self._run(search, [run])[0] for run in self._runs)
        return next((found for found in results if found is not None), None)

    def _run(self, function: Callable[[Sequence[File]], R], runs: Sequence[Sequence[File]]) -> list[R]:
        dataset = Dataset(_Pass(function), len(runs), splits=list(map(codec.dumps, runs)))
        results = [result for (result,) in self._engine.run(dataset)]
        for result in results:
            if isinstance(result, PySparkException):
                raise result
        return results


def _even_runs(files: Sequence[File], count: int) -> list[list[File]]:
    """A file goes to the run in which its middle lies."""
    ends = list(accumulate(file.size for file in files))
    numbers = {file: (end - file.size / 2) * count // ends[-1] for file, end in zip(files, ends, strict=True)}
    return [list(run) for _, run in groupby(files, numbers.get)]


def _first_in_run(opener: Opener, function: Callable[[File], R | None], run: Sequence[File]) -> R | None:
    """No file is fetched before it is needed."""
    return Passes(run).first(lambda file: opener(lambda opened: Passes(opened).first(function), [file]))


class _Pass(NamedTuple):
    """The operator. It gives an error as its result, so that the first bad file is named, and not the quickest."""

    function: Callable[[Sequence[File]], Any]

    def compute(self, partition: Partition) -> Iterator[Any]:
        try:
            with worker_instance().as_current():
                result = self.function(pickle.loads(partition.split))
        except PySparkException as error:
            if error.getCondition() == "SPARK_JOB_CANCELLED":
                raise
            result = error
        yield result
