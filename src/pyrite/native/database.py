"""The process's DuckDB instance."""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar

from pyrite.engine.cancellation import on_cancel
from pyrite.engine.engine import Engine
from pyrite.model import types as t
from pyrite.model.errors import PySparkException, PySparkRuntimeError
from pyrite.native import errors
from pyrite.native.kernels import Kernel, kernels_in
from pyrite.native.types import duck_type

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_SETTINGS = """
SET GLOBAL TimeZone = 'UTC';
SET GLOBAL Calendar = 'gregorian';
SET GLOBAL parquet_metadata_cache = true;
SET GLOBAL max_expression_depth = 100000;
SET GLOBAL disabled_optimizers = 'in_clause';
"""


class Database:
    """Connects on first use. Any thread may use it: each statement gets a cursor of its own."""

    _current: ClassVar[Database | None] = None

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._lock = threading.Lock()
        self._connection: Cursor | None = None
        self._registered: set[str] = set()
        self._memory_limit = 0
        self._unused: list[str] = []
        Database._current = self

    @classmethod
    def current(cls) -> Database:
        if cls._current is None:
            raise PySparkRuntimeError("There is no running SparkSession.", "SESSION_OR_CONTEXT_NOT_EXISTS")
        return cls._current

    def close(self) -> None:
        if Database._current is self:
            Database._current = None
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    @contextmanager
    def cursor(self, sql: str = "", tables: Mapping[str, Any] | None = None) -> Iterator[Cursor]:
        """A cursor that has the kernels that `sql` calls and the Arrow `tables`. It raises Spark's errors."""
        import duckdb

        cursor = self._new_cursor(kernels_in(sql))
        try:
            self._detach_unused(cursor)
            self._follow_budget(cursor)
            for name, table in (tables or {}).items():
                cursor.register(name, table)
            with on_cancel(cursor.interrupt):
                yield cursor
        except duckdb.Error as error:
            raise errors.translate(error) from None
        except RuntimeError as error:
            # That is how DuckDB reports Ctrl-C, and what any other signal handler raises.
            if str(error) == "Query interrupted":
                raise error.__cause__ or KeyboardInterrupt() from None
            raise
        except OSError as error:
            # An Arrow stream reports the failure of its query as an OSError with no number.
            if error.errno is None and " Error: " in str(error):
                raise errors.translate(error) from None
            raise
        finally:
            cursor.close()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a small statement that is no job, such as a look at a file's footer."""
        with self.cursor(sql) as cursor:
            return cursor.execute(sql).fetchall()

    def detach_later(self, name: str) -> None:
        """Free an attached database before the next statement. Finalizers call this, so it takes no lock."""
        self._unused.append(name)

    def _detach_unused(self, cursor: Cursor) -> None:
        with suppress(IndexError):
            while True:
                cursor.execute(f"DETACH DATABASE IF EXISTS {self._unused.pop()}")

    def _follow_budget(self, cursor: Cursor) -> None:
        """DuckDB's share of the memory shrinks when workers start or RDDs are cached, and grows back."""
        import duckdb

        limit = self.engine.sql_memory
        if limit != self._memory_limit:
            # While another query holds more than the new limit, that has to wait for a later statement.
            with suppress(duckdb.OutOfMemoryException):
                cursor.execute(f"SET GLOBAL memory_limit = '{limit}B'")
                self._memory_limit = limit

    def _new_cursor(self, kernels: list[Kernel]) -> Cursor:
        with self._lock:
            if Database._current is not self:
                raise PySparkRuntimeError("The SparkSession is stopped.", "SESSION_OR_CONTEXT_NOT_EXISTS")
            if self._connection is None:
                self._connection = self._connect()
            for kernel in kernels:
                if kernel.name not in self._registered:
                    _register(self._connection, kernel)
                    self._registered.add(kernel.name)
            return self._connection.cursor()

    def _connect(self) -> Cursor:
        import duckdb

        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "threads": self.engine.cores,
            "temp_directory": os.path.join(self.engine.scratch.folder, "sql"),
        }
        connection = duckdb.connect(config=config)
        connection.execute(_SETTINGS)
        return connection


def _register(connection: Cursor, kernel: Kernel) -> None:
    def run(*columns: Any) -> Any:
        try:
            return kernel.run(*columns)
        except PySparkException as error:
            raise RuntimeError(errors.tagged(error)) from None

    def type_of(kind: t.DataType) -> Any:
        return connection.sqltype(duck_type(kind))

    options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
    # DuckDB counts the function's parameters.
    parameters = [inspect.Parameter(f"a{n}", inspect.Parameter.POSITIONAL_ONLY) for n in range(len(kernel.takes))]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    connection.create_function(kernel.name, run, [type_of(k) for k in kernel.takes], type_of(kernel.returns), **options)
