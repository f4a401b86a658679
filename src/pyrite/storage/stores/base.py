"""What a store does. Pruning, turning conditions into filters, running tasks and hiding secrets are done for it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, StreamingQueryException, not_implemented
from pyrite.storage.commit import SaveMode
from pyrite.storage.options import Options
from pyrite.storage.source import Source
from pyrite.storage.stores.filters import Filter

if TYPE_CHECKING:
    import pyarrow as pa


def required(source: str, options: Options, *names: str) -> str:
    """The value of an option that must be set, under any of its names."""
    value = options.find(*names)
    if not value:
        message = f"The data source {source} needs the option {names[0]}."
        raise IllegalArgumentException(message, "DATA_SOURCE_OPTION_IS_REQUIRED")
    return value


def data_is_gone(what: str, options: Options) -> None:
    """Raise, unless the user has chosen to go on without it."""
    if options.flag("failOnDataLoss", True):
        message = f"{what} To go on without that data, set the option failOnDataLoss to false."
        raise StreamingQueryException(message, "STREAMING_SOURCE_DATA_LOSS")
    logging.getLogger("pyrite.streaming").warning("%s Going on, as failOnDataLoss is false.", what)


class Splits(NamedTuple):
    """One read of a store, in pieces. `read` and the splits must be picklable, and so hold no connection."""

    splits: Sequence[Any]
    read: Callable[[Any], Iterable[pa.RecordBatch]]
    """A split's rows. The batches have the wanted columns first, in order; they are cast to the columns' types."""
    locations: Sequence[Sequence[str]] | None = None
    """For each split, the hosts that hold it."""
    in_workers: bool = False
    """Set if `read` is row-by-row Python. Else it runs in the driver's threads, and streams into the query."""
    stays_in_driver: bool = False
    """Set if the rows or the connection are the driver's. Then nothing is pickled, even on a cluster."""


class Sink:
    """One write. Nothing that is written should show before `commit`, where the store allows that."""

    in_workers: ClassVar[bool] = False
    """If set, a pickled copy writes each partition in a worker. Else this object gets all rows, in the driver."""

    def write(self, batches: Iterator[pa.RecordBatch]) -> Any:
        """Take external batches. The result is a message for `commit` or `abort`."""
        raise NotImplementedError

    def for_tasks(self) -> Sink | None:
        """A picklable sink whose `write` takes this one's place in each task of a staged query.

        Such a task is retried, but never speculated. With None, `in_workers` decides as for any query.
        """
        return None

    def commit(self, messages: Sequence[Any]) -> None:
        """Called in the driver, after all writes have succeeded."""

    def abort(self, messages: Sequence[Any]) -> None:
        """Called in the driver if a write or `commit` has failed. A write that did not finish has the message None."""


class Store:
    """One table of a store, as its options name it. A path that the user gave is the option `path`."""

    name: str
    takes_partition_by: ClassVar[bool] = False
    prunes_columns = True
    """If not, `splits` is always asked for all columns."""
    empties_before_overwriting: ClassVar[bool] = False

    def __init__(self, options: Options) -> None:
        self.options = options
        self.table_name = options.text("path", "")
        """A store that names its table by other options sets it."""

    @property
    def table(self) -> Hashable:
        """Equal for all stores that reach the same data. A write to one makes the caches of the others stale."""
        return self.name, self.table_name

    def describe(self) -> str:
        """For `explain` and errors. Secrets among the options are taken out of it."""
        return f"{self.name} {self.table_name}".rstrip()

    def source(self, given: t.StructType | None) -> Source:
        """Override this in place of `schema` and `splits` if DuckDB can read the data by itself."""
        from pyrite.storage.stores.scanning import StoreSource

        return StoreSource(self, self.schema(given))

    def schema(self, given: t.StructType | None) -> t.StructType:
        """`given` is the user's."""
        raise not_implemented(f"reading from {self.name}")

    def splits(self, columns: t.StructType, filters: Sequence[Filter]) -> Splits:
        """Called for each query. There is at least one column.

        The filters are applied again afterwards, so any of them may be left out or loosened. Use one only where the
        store keeps every row that Spark would.
        """
        raise NotImplementedError

    def partition_count(self, filters: Sequence[Filter]) -> int | None:
        """The number of splits, if the user chose it and so may observe it."""
        return None

    def sink(self, schema: t.StructType, mode: SaveMode, partition_by: Sequence[str]) -> Sink | None:
        """None if there is nothing to do, as in the mode IGNORE when the table exists."""
        raise not_implemented(f"writing to {self.name}")

    def required(self, *names: str) -> str:
        return required(self.name, self.options, *names)

    def leaves_alone(self, mode: SaveMode) -> bool:
        """For a table that exists: whether the mode says not to write. Raises if the mode forbids writing."""
        if mode is SaveMode.ERROR:
            message = f'The table {self.describe()} already exists. Use the mode "append" or "overwrite".'
            raise AnalysisException(message, "TABLE_OR_VIEW_ALREADY_EXISTS")
        return mode is SaveMode.IGNORE
