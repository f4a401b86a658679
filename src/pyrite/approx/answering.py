"""Picks the sample and its size. A pilot on each sample's smallest size tells its error and its latency."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyrite.approx.bounds import Bound, NoEstimate
from pyrite.approx.choosing import Chooser
from pyrite.approx.estimators import Estimators
from pyrite.approx.joins import Joins
from pyrite.approx.library import Entry, Library
from pyrite.approx.outputs import Unsettled
from pyrite.approx.samples import Sample
from pyrite.approx.shape import Shape, is_stable, signatures
from pyrite.approx.statements import OutOfTime, Runner
from pyrite.approx.tables import Table
from pyrite.approx.trials import Look, MissingGroups, Request, Trial
from pyrite.arrays.frames import scan_of
from pyrite.model.errors import PySparkException
from pyrite.model.expressions import Expr
from pyrite.planner import plans as p
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.partitions import input_size

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

# The next size is this much larger than the error asks for, so that it seldom falls just short.
_HEADROOM = 1.25
# A look that gives no error, or a wild one, is followed by one that is so many times larger at most.
_BLIND_GROWTH, _MAX_GROWTH = 8, 32
# Under a time bound, a like query starts this much smaller than the least size that did.
_DECAY = 0.5
# The share of a time bound that is left for making the result and for the unforeseen.
_RESERVE = 0.2
# A step is taken only if it would still end in time at so many times its predicted length.
_CAUTION = 2
# An exact query is judged by these speeds until a pass over its table has been timed.
_BYTES_PER_SECOND, _ROWS_PER_SECOND = 100e6, 20e6
_NOT_FOR_US = ("SPARK_JOB_CANCELLED", "INVALID_CONF_VALUE", "SESSION_OR_CONTEXT_NOT_EXISTS")


class Answer(NamedTuple):
    rows: p.Plan
    errors: dict[int, Expr]
    """Columns of `rows`, by the id of the column that each is for."""
    report: str


def answer(session: SparkSession, query: p.Plan, bound: Bound) -> Answer:
    """It raises `NoEstimate` if the query is to run exactly."""
    began = time.monotonic()
    if bound.is_exact:
        raise NoEstimate("only that meets the bound")
    try:
        with np.errstate(all="ignore"):
            return _answer(session, query, bound, began)
    except PySparkException as error:
        condition = error.getCondition() or type(error).__name__
        if condition.startswith(_NOT_FOR_US):
            raise
        # It may have come from a row that the query would not read. If not, the query raises it again.
        raise NoEstimate(f"sampling met the error {condition}") from None


def _answer(session: SparkSession, query: p.Plan, bound: Bound, began: float) -> Answer:
    shape = Shape(query)
    if not shape.calls:
        raise NoEstimate("the query has no aggregate")
    runner, estimators, table = Runner(session), Estimators(shape.calls), Table(shape.source)
    library = Library.of(session)
    chooser = Chooser(runner, library, library.entries_of(session, table), shape, table)
    if bound.seconds is not None and not chooser.has_samples and _is_quick(query, chooser, bound.seconds / _CAUTION):
        raise NoEstimate("the table is small enough to be read in time")
    chooser.refuse_small_table()
    joins = Joins(runner, library.memo, shape, table)
    request = Request(runner, query, bound, shape, estimators, table, joins)
    reason = None
    for samples in chooser.rounds(joins):
        try:
            if bound.seconds is None:
                return _estimated(*_settled(request, samples))
            return _within_time(request, samples, began + bound.seconds * (1 - _RESERVE))
        except NoEstimate as refusal:
            reason = refusal
        finally:
            if shape.sides:  # What is kept of them counts towards the budget.
                library.trim(runner)
    assert reason is not None
    raise reason


def _is_quick(query: p.Plan, chooser: Chooser, seconds: float) -> bool:
    size = input_size(query)
    return size is not None and size < seconds * _BYTES_PER_SECOND and chooser.table_rows() < seconds * _ROWS_PER_SECOND


class _Search:
    """For the least size of one sample that can be trusted, and that meets the bound on the error if there is one."""

    def __init__(self, request: Request, entry: Entry, sample: Sample) -> None:
        self.entry, self.trial = entry, Trial(request, sample)
        self._error = request.bound.error
        self._key, self._template = _query_key(request), _template_key(request)
        # The same query starts where it ended before. One with other constants needs no pilot either.
        known = sample.memo.find(self._key) or sample.memo.find(self._template) or self.trial.pilot_size
        self.failure = known if isinstance(known, str) else None
        self.size: float = 0 if isinstance(known, str) else known
        self.steps: list[str] = []

    @property
    def cost(self) -> float:
        return self.trial.sample.rows_at(self.size)

    def step(self) -> Look | None:
        """The look, if it meets the bound. Else the next size is chosen, or the `failure` is set."""
        try:
            look = self.trial.look(self.size)
        except Unsettled as doubt:
            is_last = self.size >= self.trial.capacity
            if is_last and isinstance(doubt, MissingGroups) and self.trial.survey():
                self.size = self.trial.pilot_size
            else:
                self._grow(_BLIND_GROWTH, str(doubt))
            return None
        error, trial = self._error, self.trial
        growth = _DECAY if error is None else _HEADROOM * (look.shortfall * (1 + error) / error) ** 2
        if error is not None and look.worst > error:
            self._grow(min(growth, _MAX_GROWTH), f"the error is {_percent(look.worst)}")
            return None
        trial.sample.memo.put(self._key, self.size)
        trial.sample.memo.put(self._template, min(max(self.size * growth, trial.pilot_size), trial.capacity))
        return look

    def _grow(self, factor: float, why: str) -> None:
        self.steps.append(f"At about {self.cost:,.0f} rows, {why}.")
        if self.size >= self.trial.capacity:
            failure = f"with all {self.trial.sample.length:,} rows of the sample {self.entry.name}, {why}"
            self.failure = self.trial.sample.memo.put(self._key, failure)
        self.size = min(self.size * factor, self.trial.capacity)


def _template_key(request: Request) -> Hashable:
    """Equal for queries that differ only in their constants."""
    shape = request.shape
    names = tuple(call.function.name for call in shape.calls)
    return request.bound, names, tuple([expr.references for expr in shape.expressions])


def _query_key(request: Request) -> Hashable:
    shape = request.shape
    # The nodes above the aggregate are told apart by their text, since their columns' ids differ each time.
    above = [(type(node), getattr(node, "count", 0), getattr(node, "offset", 0)) for node in shape.above]
    texts = [shown(expr) for node in shape.above for expr in node.expressions]
    stable = signatures([expr for expr in shape.expressions if is_stable(expr)])
    others = [shown(expr) for expr in shape.expressions if not is_stable(expr)]
    return request.bound, stable, repr(shape.aggregate.sets), request.joins.version, *above, *texts, *others


def _settled(request: Request, samples: Iterable[tuple[Entry, Sample]]) -> tuple[_Search, Look]:
    """Always takes the cheapest next step of any sample, so all pilots come first."""
    searches = [_Search(request, entry, sample) for entry, sample in samples]
    while open_searches := [search for search in searches if not search.failure]:
        search = min(open_searches, key=lambda each: each.cost) if open_searches[1:] else open_searches[0]
        if look := search.step():
            return search, look
    raise NoEstimate(searches[0].failure)


def _within_time(request: Request, samples: Iterable[tuple[Entry, Sample]], deadline: float) -> Answer:
    """First the least sample that can be trusted, however long that takes. Then larger ones, while there is time."""
    search, look = _settled(request, samples)
    trial = search.trial
    try:
        while look.size < trial.capacity:
            # A look's fixed cost counts as if it grew with the rows, so this errs on the small side.
            growth = (deadline - time.monotonic()) / (_CAUTION * look.seconds)
            if growth < _CAUTION:
                return _estimated(search, look)
            search.steps.append(f"About {trial.sample.rows_at(look.size):,.0f} rows take {look.seconds * 1000:.0f} ms.")
            look = trial.look(min(look.size * growth, trial.capacity), deadline)
        sample = trial.sample
        seconds = max(sample.facts.scan_seconds, look.seconds * sample.table_rows / max(sample.length, 1))
        if seconds < deadline - time.monotonic():
            rows = request.runner.fetch(request.query, deadline=deadline)
            return Answer(scan_of(rows, request.query.output), {}, "Exact: there was time for it.")
    except OutOfTime:
        search.steps.append("The next step was stopped, to end in time.")
    except Unsettled as doubt:
        search.steps.append(f"In a larger sample, {doubt}.")
    return _estimated(search, look)


def _estimated(search: _Search, look: Look) -> Answer:
    sample = search.trial.sample
    lines = [
        f"Estimated from the sample {search.entry.name}, {sample.design}: about {sample.rows_at(look.size):,.0f} "
        f"of {sample.table_rows:,} rows. The largest error is {_percent(look.worst)}.",
        *search.trial.notes,
        *search.steps,
    ]
    return Answer(*search.trial.result(look), "\n".join(lines))


def _percent(share: float) -> str:
    return f"{share:.2%}" if math.isfinite(share) else "as large as a value itself"
