"""When DuckDB may cache the footers of Parquet files, which saves a query a few milliseconds for each large file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

# DuckDB drops footers only when memory is short, and counts about two thirds of their size. A stream, which reads
# new files for ever, would fill the budget with them.
_MAX_BYTES = 128 << 20
_STATEMENTS_PER_CHECK = 100
_MAX_WATCHED_FILES = 50_000


class _Watch:
    """DuckDB knows a file by its inode, size and modification time. `cp -p` can change a file and keep all three."""

    def __init__(self) -> None:
        self.is_safe = True
        self._changed_at: dict[int, int] = {}

    def stat(self, path: str) -> os.stat_result:
        """`os.stat`, for a file that may be read next."""
        status = os.stat(path)
        if self.is_safe:
            known = self._changed_at.setdefault(hash((path, status.st_size, status.st_mtime_ns)), status.st_ctime_ns)
            if known != status.st_ctime_ns or len(self._changed_at) > _MAX_WATCHED_FILES:
                self.is_safe = False
                self._changed_at.clear()
        return status


_watch = _Watch()
watched_stat = _watch.stat


class FooterCache:
    """That of one DuckDB. It is on at first, and once it is off it stays so."""

    def __init__(self) -> None:
        self._is_on = True
        self._statements = 0

    def review(self, cursor: Cursor) -> None:
        """Call this before each statement."""
        self._statements += 1
        is_due = self._statements % _STATEMENTS_PER_CHECK == 0
        if self._is_on and (not _watch.is_safe or (is_due and _bytes_held(cursor) > _MAX_BYTES)):
            cursor.execute("SET GLOBAL parquet_metadata_cache = false")
            self._is_on = False


def _bytes_held(cursor: Cursor) -> int:
    ((held,),) = cursor.execute("SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'").fetchall()
    return int(held)
