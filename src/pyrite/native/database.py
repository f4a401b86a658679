"""The DuckDB of this process: the driver's, or a worker's."""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache
from itertools import chain, islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from pyrite.engine import task
from pyrite.engine.cancellation import on_cancel
from pyrite.model import types as t
from pyrite.model.errors import PySparkException, PySparkRuntimeError
from pyrite.native import errors
from pyrite.native.footer_cache import FooterCache
from pyrite.native.kernels import Kernel, adopt, find, kernels_in
from pyrite.native.types import duck_type

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.engine.engine import Engine
    from pyrite.native.kernel_pool import KernelPool

T = TypeVar("T")
_Runner = Callable[..., "pa.Array"]
"""Takes a kernel and its columns."""

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_SETTINGS = """
SET GLOBAL TimeZone = 'UTC';
SET GLOBAL Calendar = 'gregorian';
SET GLOBAL parquet_metadata_cache = true;
SET GLOBAL max_expression_depth = 100000;
SET GLOBAL disabled_optimizers = 'in_clause';
"""

BATCH_ROWS = 20_000
"""A multiple of the batches that vectorised functions get by default."""
_TABLE_BATCH_ROWS = 1_000_000

READ_LITTLE_AHEAD = "SET max_streaming_buffer_size = '256KB'"
"""Has a cursor give its first batch sooner, and compute little that may not be read."""

# A pipeline holds only its buffers, so a lower limit in a worker would save nothing and refuse wide files.
_MIN_WORKER_MEMORY = 512 << 20


class Instance:
    """A DuckDB that connects on first use. Any thread may use it: each statement gets a cursor of its own."""

    def __init__(self, **config: Any) -> None:
        self._config = config
        self._lock = threading.Lock()
        self._connection: Cursor | None = None
        self._idle: list[Cursor] = []
        self._is_closed = False
        self._footers = FooterCache()
        self._registered: set[str] = set()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._idle.clear()
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    @contextmanager
    def cursor(
        self, sql: str = "", tables: Mapping[str, Any] | None = None, reused: bool = False, is_query: bool = False
    ) -> Iterator[Cursor]:
        """A cursor that has the kernels that `sql` calls and the Arrow `tables`. It raises Spark's errors.

        It may be `reused` if the caller leaves nothing behind in it: no setting, and no result that is half read.
        If it `is_query`, a part of the user's own, it is profiled where the running task asks for that.
        """
        reused = reused and not tables
        kernels = kernels_in(sql)
        cursor = self._new_cursor(kernels, reused)
        try:
            with _guarded(cursor):
                self._prepare(cursor, tables or {})
                with _profiled(cursor) if is_query else nullcontext(cursor) as given:
                    yield given
        except BaseException:
            reused = False
            raise
        finally:
            if reused:
                self._idle.append(cursor)
            else:
                cursor.close()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a small statement that is no job, such as a look at a file's footer."""
        with self.cursor(sql) as cursor:
            return cursor.execute(sql).fetchall()

    def batches(
        self,
        sql: str,
        tables: Mapping[str, Any],
        kernels: Sequence[Kernel],
        rows: int = BATCH_ROWS,
        setup: Sequence[str] = (),
    ) -> Iterator[pa.RecordBatch]:
        """The result of a query that advances only as it is read. Between batches the thread is free."""
        with closing(self._new_cursor(kernels)) as cursor, _profiled(cursor):
            with _guarded(cursor):
                self._prepare(cursor, tables)
                for statement in setup:
                    cursor.execute(statement)
                reader = arrow_batches(cursor, sql, rows)
            while True:
                self._check_open()
                with _guarded(cursor):
                    batch = next(reader, None)
                if batch is None:
                    return
                yield batch

    def _prepare(self, cursor: Cursor, tables: Mapping[str, Any]) -> None:
        self._footers.review(cursor)
        for name, table in tables.items():
            cursor.register(name, table)

    def _check_open(self) -> None:
        if self._is_closed:
            raise PySparkRuntimeError("The SparkSession is stopped.", "SESSION_OR_CONTEXT_NOT_EXISTS")

    def _new_cursor(self, kernels: Sequence[Kernel], reused: bool = False) -> Cursor:
        with self._lock:
            self._check_open()
            if self._connection is None:
                self._connection = self._connect()
            if kernels:
                self._register(self._connection, kernels)
            return self._idle.pop() if reused and self._idle else self._connection.cursor()

    def _register(self, connection: Cursor, kernels: Sequence[Kernel]) -> None:
        adopt(kernels)
        for name in [name for name in self._registered if find(name) is None]:
            connection.remove_function(name)
            self._registered.remove(name)
        for kernel in kernels:
            if kernel.name not in self._registered:
                _create_function(connection, kernel, self._runner_of(kernel))
                self._registered.add(kernel.name)

    def _runner_of(self, kernel: Kernel) -> _Runner:
        return Kernel.run

    def _connect(self) -> Cursor:
        import duckdb

        connection = duckdb.connect(config=_CONFIG | self._config)
        connection.execute(_SETTINGS)
        return connection


class Database(Instance):
    """The driver's DuckDB, which has all cores and what is left of the engine's memory."""

    _current: ClassVar[Database | None] = None

    def __init__(self, engine: Engine) -> None:
        super().__init__(threads=engine.driver_cores)
        self.engine = engine
        self._memory_limit = 0
        self._unused: list[str] = []
        self._pool: KernelPool | None = None
        Database._current = self

    @classmethod
    def current(cls) -> Database:
        if cls._current is None:
            raise PySparkRuntimeError("There is no running SparkSession.", "SESSION_OR_CONTEXT_NOT_EXISTS")
        return cls._current

    def close(self) -> None:
        if Database._current is self:
            Database._current = None
        if self._pool is not None:
            self._pool.close()
        super().close()

    def _runner_of(self, kernel: Kernel) -> _Runner:
        engine = self.engine
        if not kernel.by_row or engine.driver_cores == 1:
            return Kernel.run
        if self._pool is None:
            from pyrite.native.kernel_pool import KernelPool

            self._pool = KernelPool(engine.scratch, engine.driver_cores, engine.budget.total)
        return self._pool.run

    def detach_later(self, name: str) -> None:
        """Free an attached database before the next statement. Finalizers call this, so it takes no lock."""
        self._unused.append(name)

    def _connect(self) -> Cursor:
        self._config["temp_directory"] = os.path.join(self.engine.scratch.folder, "sql")
        return super()._connect()

    def _prepare(self, cursor: Cursor, tables: Mapping[str, Any]) -> None:
        with suppress(IndexError):
            while self._unused:
                cursor.execute(f"DETACH DATABASE IF EXISTS {self._unused.pop()}")
        self._follow_budget(cursor)
        super()._prepare(cursor, tables)

    def _follow_budget(self, cursor: Cursor) -> None:
        """DuckDB's share of the memory shrinks when workers start or RDDs are cached, and grows back."""
        import duckdb

        limit = self.engine.sql_memory
        if limit != self._memory_limit:
            # While another query holds more than the new limit, that has to wait for a later statement.
            with suppress(duckdb.OutOfMemoryException):
                cursor.execute(f"SET GLOBAL memory_limit = '{limit}B'")
                self._memory_limit = limit


class _WorkerInstance(Instance):
    def __init__(self, site: task.Site, **config: Any) -> None:
        super().__init__(**config)
        self.engine = SimpleNamespace(scratch=site.folders, sql_memory=site.task_memory, cores=1)
        """All that formats ask of an engine."""

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Stand in for the driver's database, while a task opens files."""
        Database._current = cast(Database, self)
        try:
            yield
        finally:
            Database._current = None

    def _prepare(self, cursor: Cursor, tables: Mapping[str, Any]) -> None:
        cursor.execute(READ_LITTLE_AHEAD)
        super()._prepare(cursor, tables)


@cache
def worker_instance() -> _WorkerInstance:
    """This worker's DuckDB. It works in the task's own thread."""
    running = task.current()
    assert running is not None
    return _WorkerInstance(
        running.site,
        threads=1,
        async_threads=0,
        memory_limit=f"{max(running.site.task_memory, _MIN_WORKER_MEMORY)}B",
        temp_directory=os.path.join(running.site.folders.folder, f"sql-{os.getpid()}"),
    )


def arrow_batches(cursor: Cursor, sql: str, rows: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
    """A query's result, as it is read. The first batch decides how many rows fit in one."""

    def start(rows: int) -> Iterator[pa.RecordBatch]:
        reader = cursor.sql(sql).to_arrow_reader(rows)
        return chain(list(islice(reader, 1)), reader)

    return _fitting(start, rows)


def arrow_table(cursor: Cursor, sql: str) -> pa.Table:
    return _fitting(lambda rows: cursor.sql(sql).to_arrow_table(rows), _TABLE_BATCH_ROWS)


def _fitting(fetch: Callable[[int], T], rows: int) -> T:
    """A column of a batch holds at most 2 GB. If so many rows have more, the query runs again with fewer."""
    try:
        return fetch(rows)
    except Exception as error:
        if rows == 1 or errors.BATCH_TOO_LARGE not in str(error):
            raise
    return _fitting(fetch, rows // 64 or 1)


def _profiled(cursor: Cursor) -> AbstractContextManager[Cursor]:
    running = task.current()
    if running is None or task.PROFILED not in running.info.properties:
        return nullcontext(cursor)
    from pyrite.native.profiling import recording

    return recording(cursor, running)


@contextmanager
def _guarded(cursor: Cursor) -> Iterator[None]:
    """Let Ctrl-C and cancellation stop the cursor's statement, and turn its errors into Spark's."""
    import duckdb

    try:
        with on_cancel(cursor.interrupt):
            yield
    except duckdb.Error as error:
        raise _translated(error) from None
    except RuntimeError as error:
        # That is how DuckDB reports Ctrl-C, and what any other signal handler raises.
        if str(error) == "Query interrupted":
            raise error.__cause__ or KeyboardInterrupt() from None
        raise
    except OSError as error:
        # An Arrow stream reports the failure of its query as an OSError with no number.
        if error.errno is None and " Error: " in str(error):
            raise _translated(error) from None
        raise


def _translated(error: Exception) -> BaseException:
    """Of Ctrl-C inside a kernel, or a stream that Python code reads, DuckDB keeps only the text."""
    text = str(error).rstrip()
    in_stream = "Python exception:" in text and text.endswith("KeyboardInterrupt")
    in_kernel = "Python exception occurred while executing the UDF: KeyboardInterrupt" in text
    return KeyboardInterrupt() if in_stream or in_kernel else errors.translate(error)


def _create_function(connection: Cursor, kernel: Kernel, runner: _Runner) -> None:
    name = kernel.name

    def run(*columns: Any) -> Any:
        current = find(name)
        assert current is not None, f"{name} outlived its plan"
        try:
            return runner(current, *columns)
        except PySparkException as error:
            raise RuntimeError(errors.tagged(error)) from None

    def type_of(kind: t.DataType) -> Any:
        return connection.sqltype(duck_type(kind))

    options: dict[str, Any] = {"type": "arrow", "null_handling": "special", "side_effects": kernel.stays}
    # DuckDB counts the function's parameters.
    parameters = [inspect.Parameter(f"a{n}", inspect.Parameter.POSITIONAL_ONLY) for n in range(len(kernel.takes))]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    connection.create_function(kernel.name, run, [type_of(k) for k in kernel.takes], type_of(kernel.returns), **options)
