"""Record batches as a table that DuckDB can scan."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


class ReopenableStream(ABC):
    """An Arrow stream that starts anew each time, since DuckDB may open it more than once."""

    _schema: pa.Schema

    @abstractmethod
    def _batches(self) -> Iterator[pa.RecordBatch]:
        """All the batches, from the first."""

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow as pa

        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()
