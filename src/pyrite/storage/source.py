"""The interface between a plan and the data that it reads."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from pyrite.engine.dataset import Dataset
from pyrite.model.errors import AnalysisException
from pyrite.model.types import StructField, StructType

if TYPE_CHECKING:
    from pyrite.storage.stores.filters import Filter

SMALL_ROWS = 1000
SMALL_BYTES = 64 << 10


def needs_start() -> AnalysisException:
    message = "The query reads a stream, which has no end. Run it with writeStream and start()."
    return AnalysisException(message, "CALL_ON_STREAMING_DATASET_UNSUPPORTED")


class Inputs(Protocol):
    """Makes data visible to the statement that is being generated. A returned string is the name of a table."""

    def arrow(self, data: Any) -> str:
        """An Arrow table or dataset, or anything else that gives an Arrow stream."""

    def dataset(self, dataset: Dataset, schema: StructType) -> str:
        """A columnar dataset of internal batches. The table has one more column, `part`, the partition's number."""

    def before_running(self, prepare: Callable[[], None]) -> None:
        """Have `prepare` called before the statement runs. It is kept alive until that has ended."""


class Request(NamedTuple):
    positions: Sequence[int]
    """The fields that are read: positions in the schema, followed by the hidden fields."""
    alias: str
    """The name that the scan must give its table, and by which it qualifies its columns."""
    numbered: bool
    """Whether `Reading.order` is wanted."""
    partitioned: bool
    """Whether `Reading.partition` is wanted."""
    inputs: Inputs


class Reading(NamedTuple):
    """DuckDB SQL that reads a source. Rows come in the source's order."""

    table: str
    columns: Sequence[str]
    order: Sequence[str] = ()
    """Expressions that sort the rows into that order. If there are none, the planner numbers the rows."""
    partition: str | None = None


class InDataset(NamedTuple):
    """Some fields of a source, as a columnar dataset of internal batches."""

    dataset: Dataset
    schema: StructType
    positions: Sequence[int]
    """Where each of the fields is among the dataset's columns."""


class Source:
    """A table that plans read: rows in memory, a range, files, an RDD."""

    schema: StructType
    hidden_fields: Sequence[StructField] = ()
    is_small = False
    is_streaming = False
    num_partitions: int | None = None
    """Set if users can observe how it is partitioned; else the planner is free to choose."""
    size: int | None = None
    """Roughly, in bytes."""
    files: Sequence[str] = ()
    store_table: Hashable = None
    """The store's table that it reads: see `Store.table`."""
    takes_filters = False
    python_columns: Sequence[Sequence[Any]] | None = None
    """If its rows are at hand as the very values that users get: those, so that `collect` needs no statement."""

    def with_filters(self, filters: Sequence[Filter]) -> Source:
        """If it `takes_filters`: a source that may leave out rows which fail any of them."""
        return self

    def with_limit(self, count: int) -> Source:
        """A source that may end after its first `count` rows."""
        return self

    def read(self, request: Request) -> Reading:
        raise NotImplementedError

    def as_dataset(self, positions: Sequence[int]) -> InDataset | None:
        """If its rows are computed by tasks: the fields at these positions."""
        return None

    def identity(self) -> Hashable:
        """Equal for sources that give the same rows, so that a cache of one serves the other."""
        return self

    def describe(self) -> str:
        """For `explain`. It must hold no secret."""
        return type(self).__name__
