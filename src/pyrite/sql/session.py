"""The SparkSession: the entry point for DataFrames and SQL."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from pyrite.model import types as t
from pyrite.model.errors import PySparkRuntimeError, PySparkValueError, not_implemented
from pyrite.model.semantics import Semantics
from pyrite.model.settings import as_text
from pyrite.model.tree import deep_stack
from pyrite.model.version import SPARK_VERSION
from pyrite.native.database import Database
from pyrite.planner import queries as q
from pyrite.planner import reporting
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.cache import CacheManager
from pyrite.planner.catalog import Catalog, SharedCatalog
from pyrite.planner.codegen.relation import Order
from pyrite.planner.parser import parse_table_name
from pyrite.planner.physical import Fragment
from pyrite.planner.plans import Plan, Scan, Staged
from pyrite.planner.rules import Rule, optimize
from pyrite.planner.rules.runner import OPTIMIZER
from pyrite.planner.slicing import slice_large_aggregates
from pyrite.planner.staging import is_staged
from pyrite.rdd.conf import SparkConf
from pyrite.rdd.context import SparkContext
from pyrite.rdd.rdd import RDD
from pyrite.sql import commands
from pyrite.sql.conf import UDF_PROFILER, RuntimeConfig
from pyrite.sql.dataframe import DataFrame
from pyrite.sql.interop.create import source_of
from pyrite.sql.left_out import no_attribute
from pyrite.sql.readwriter import DataFrameReader
from pyrite.sql.tvf import TableValuedFunction
from pyrite.sql.udf import UDFRegistration
from pyrite.sql.udtf import UDTFRegistration
from pyrite.storage.memory import Range
from pyrite.storage.source import needs_start

if TYPE_CHECKING:
    from pyrite.sql.catalog import Catalog as UserCatalog
    from pyrite.sql.datasource import DataSourceRegistration
    from pyrite.sql.profiler import Profile
    from pyrite.sql.streaming.query import StreamingQueryManager
    from pyrite.sql.streaming.readwriter import DataStreamReader

__all__ = ["SparkSession"]


class _SharedState:
    """What the SparkSessions of one context have in common."""

    current: ClassVar[_SharedState | None] = None

    def __init__(self, context: SparkContext, options: Mapping[str, str]) -> None:
        self.context = context
        self.database = Database(context._engine)
        self.cache = CacheManager(self.database)
        self.catalog = SharedCatalog(dict(context._conf.getAll()) | dict(options))
        context._stop_callbacks.append(self.database.close)

    @classmethod
    def of(cls, context: SparkContext, options: Mapping[str, str]) -> _SharedState:
        if cls.current is None or cls.current.context is not context:
            cls.current = cls(context, options)
        return cls.current


class _NewBuilder:
    def __get__(self, instance: object, owner: type[SparkSession]) -> SparkSession.Builder:
        return owner.Builder()


def _only_with_connect(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        message = f"Only a Spark Connect client has SparkSession.{name}."
        raise PySparkRuntimeError(message, "ONLY_SUPPORTED_WITH_SPARK_CONNECT")

    return refuse


class SparkSession:
    class Builder:
        def __init__(self) -> None:
            self._options: dict[str, str] = {}

        def config(
            self,
            key: str | None = None,
            value: Any = None,
            conf: SparkConf | None = None,
            *,
            map: Mapping[str, Any] | None = None,
        ) -> SparkSession.Builder:
            """Set one setting, those of a `SparkConf`, or those of a dict."""
            pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
            self._options.update({str(name): as_text(given) for name, given in pairs if given is not None})
            return self

        def master(self, master: str) -> SparkSession.Builder:
            return self.config("spark.master", master)

        def appName(self, name: str) -> SparkSession.Builder:
            return self.config("spark.app.name", name)

        def enableHiveSupport(self) -> SparkSession.Builder:
            return self.config("spark.sql.catalogImplementation", "hive")

        def remote(self, url: str) -> SparkSession.Builder:
            raise not_implemented("Spark Connect")

        def getOrCreate(self) -> SparkSession:
            """The running SparkSession, with these settings applied; or else a new one."""
            with SparkContext._lock:
                session = SparkSession.getActiveSession()
                if session is None:
                    return self.create()
                for key, value in self._options.items():
                    session.conf.set(key, value)
                return session

        def create(self) -> SparkSession:
            RuntimeConfig(self._options)  # Refuse a bad setting before anything is started.
            context = SparkContext.getOrCreate(SparkConf().setAll(self._options.items()))
            return SparkSession(context, options=self._options)

    builder = _NewBuilder()
    version = SPARK_VERSION

    _instantiatedSession: ClassVar[SparkSession | None] = None
    _lock: ClassVar[threading.Lock] = threading.Lock()
    _shared_rules: ClassVar[list[Callable[[SparkSession, Plan], Plan]]] = []

    def __init__(self, sparkContext: SparkContext, options: Mapping[str, Any] | None = None) -> None:
        self._sc = sparkContext
        self._options = dict(options or {})
        self._conf = RuntimeConfig(dict(sparkContext._conf.getAll()) | self._options)
        with self._lock:
            shared = _SharedState.of(sparkContext, self._options)
        self._database = shared.database
        self._cache = shared.cache
        self._catalog = Catalog(shared.catalog)
        self._rules: list[Rule] = []
        if self.getActiveSession() is None:
            SparkSession._instantiatedSession = self

    @property
    def sparkContext(self) -> SparkContext:
        return self._sc

    @property
    def conf(self) -> RuntimeConfig:
        return self._conf

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        session = SparkSession._instantiatedSession
        return session if session and session._sc is SparkContext._active_spark_context else None

    @classmethod
    def active(cls) -> SparkSession:
        session = cls.getActiveSession()
        if session is None:
            raise PySparkRuntimeError("There is no running SparkSession.", "NO_ACTIVE_OR_DEFAULT_SESSION")
        return session

    def newSession(self) -> SparkSession:
        """A SparkSession with its own settings, views and functions, which shares the context and the cache."""
        return SparkSession(self._sc, self._options)

    def addTag(self, tag: str) -> None:
        """Tag the jobs that this thread starts from now on, for `interruptTag`."""
        self._sc.addJobTag(tag)

    def removeTag(self, tag: str) -> None:
        self._sc.removeJobTag(tag)

    def getTags(self) -> set[str]:
        return self._sc.getJobTags()

    def clearTags(self) -> None:
        self._sc.clearJobTags()

    def interruptTag(self, tag: str) -> list[str]:
        """Cancel the jobs that have the tag. Queries have no ids, so the list of those is empty."""
        self._sc.cancelJobsWithTag(tag)
        return []

    def interruptAll(self) -> list[str]:
        self._sc.cancelAllJobs()
        return []

    def interruptOperation(self, op_id: str) -> NoReturn:
        raise not_implemented("the ids of running queries (use addTag and interruptTag)")

    def addArtifacts(self, *path: str, pyfile: bool = False, archive: bool = False, file: bool = False) -> None:
        """Send modules, archives or files to the workers, as `SparkContext.addPyFile` and its kin do."""
        if pyfile + archive + file > 1:
            message = "Only one of `pyfile`, `archive` and `file` can be true."
            raise PySparkValueError(message, "INVALID_MULTIPLE_ARGUMENT_CONDITIONS")
        if not (pyfile or archive or file):
            raise not_implemented("JARs and classes as artifacts (give pyfile, archive or file)")
        add = self._sc.addPyFile if pyfile else self._sc.addArchive if archive else self._sc.addFile
        for each in path:
            add(each)

    addArtifact = addArtifacts

    client = property(_only_with_connect("client"))
    copyFromLocalToFs = _only_with_connect("copyFromLocalToFs")
    registerProgressHandler = _only_with_connect("registerProgressHandler")
    removeProgressHandler = _only_with_connect("removeProgressHandler")
    clearProgressHandlers = _only_with_connect("clearProgressHandlers")

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            no_attribute("SparkSession", name)

    def stop(self) -> None:
        self._sc.stop()

    def __enter__(self) -> SparkSession:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __reduce__(self) -> Any:
        return self._sc.__reduce__()

    @property
    def catalog(self) -> UserCatalog:
        from pyrite.sql.catalog import Catalog as UserCatalog

        return UserCatalog(self)

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    @property
    def readStream(self) -> DataStreamReader:
        from pyrite.sql.streaming.readwriter import DataStreamReader

        return DataStreamReader(self)

    @cached_property
    def streams(self) -> StreamingQueryManager:
        from pyrite.sql.streaming.query import StreamingQueryManager

        return StreamingQueryManager(self)

    @property
    def dataSource(self) -> DataSourceRegistration:
        from pyrite.sql.datasource import DataSourceRegistration

        return DataSourceRegistration(self)

    @cached_property
    def profile(self) -> Profile:
        """What `spark.sql.pyspark.udf.profiler=perf` has recorded."""
        from pyrite.sql.profiler import Profile

        return Profile(self._sc)

    @property
    def udf(self) -> UDFRegistration:
        return UDFRegistration(self)

    @property
    def udtf(self) -> UDTFRegistration:
        return UDTFRegistration(self)

    @property
    def tvf(self) -> TableValuedFunction:
        return TableValuedFunction(self)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """One column, `id`, with the numbers of Python's `range`."""
        values = range(0, int(start), int(step)) if end is None else range(int(start), int(end), int(step))
        return self._frame(Scan.of(Range(values, numPartitions or self._sc.defaultParallelism)))

    def createDataFrame(
        self,
        data: Any,
        schema: t.DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """A DataFrame of an iterable of rows, an RDD, a pandas DataFrame, a NumPy array or an Arrow table.

        `schema` is a type, its DDL text, or only the columns' names.
        """
        return self._frame(Scan.of(source_of(self, data, schema, samplingRatio, verifySchema)))

    def emptyDataFrame(self, schema: t.StructType | str) -> DataFrame:
        return self.createDataFrame([], schema)

    def table(self, tableName: str) -> DataFrame:
        return self._frame(q.Table(parse_table_name(tableName)))

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None, **kwargs: Any) -> DataFrame:
        """Run a statement. `args` are the values of `:name` or `?`; `kwargs` those of `{name}`, DataFrames too."""
        return commands.run_sql(self, sqlQuery, args, kwargs)

    @property
    def _jsc(self) -> Any:
        return self._sc._jsc

    @property
    def _semantics(self) -> Semantics:
        return self.conf.semantics

    def _with_present_settings(self) -> SparkSession:
        """The same SparkSession, but that later changes of its settings don't reach."""
        other = object.__new__(SparkSession)
        vars(other).update(vars(self), conf=self.conf._copy())
        return other

    def _analyzer(self, parameters: Mapping[str | int, Any] | None = None) -> Analyzer:
        return Analyzer(self._catalog, self._semantics, self._sc.defaultParallelism, parameters)

    def _frame(self, query: q.Input) -> DataFrame:
        return DataFrame(query, self)

    def _optimized(self, plan: Plan) -> Plan:
        if plan.is_streaming:
            raise needs_start()
        with deep_stack():
            optimized = self._apply_rules(self._cache.apply(plan, self._apply_rules))
        # The report of a staged run stays with the DataFrame's plan, for `explain`.
        if type(optimized) is Staged:
            optimized = optimized.replace(runs=vars(plan).setdefault("runs", []))
        reporting.from_plan(optimized, plan)
        return optimized

    def _apply_rules(self, plan: Plan) -> Plan:
        with deep_stack():
            rules: list[Rule] = [*self._rules, *[partial(rule, self) for rule in self._shared_rules]]
            optimized = optimize(plan, rules, OPTIMIZER.get(self._semantics.settings))
            if UDF_PROFILER.find(self._semantics.settings):
                optimized = self.profile._watch(optimized)
            if is_staged(optimized, self._semantics.settings, self._database.engine.is_cluster):
                return Staged(optimized, self._semantics.settings, [])
            return slice_large_aggregates(optimized, self._database)

    def _fragment(self, plan: Plan, order: Order = Order.STREAM) -> Fragment:
        """The statement that computes an analysed plan."""
        return Fragment(self._optimized(plan), self._database, order)


def _rdd_to_dataframe(rdd: RDD[Any], schema: Any, sampling_ratio: float | None) -> DataFrame:
    return SparkSession.builder.getOrCreate().createDataFrame(rdd, schema, sampling_ratio)


def _active_settings() -> Mapping[str, str]:
    session = SparkSession.getActiveSession()
    return session._semantics.settings if session else {}


RDD._to_dataframe = _rdd_to_dataframe
SparkContext._session_settings = _active_settings
