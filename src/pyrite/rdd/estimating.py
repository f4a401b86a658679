"""`countApprox`, `sumApprox` and `meanApprox`: estimates from the partitions that are done at a timeout.

Partitions run in a random order, so the first few are a random sample of them. One that finishes before an earlier
one does not count until that has, or the sample would favour the small.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, Self

from pyrite.rdd import summaries
from pyrite.rdd.jobs import inheritable_thread_target
from pyrite.rdd.pipeline import Kind

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

# With fewer shares done nothing can be said of the others, so the call waits past its timeout for so many.
_LEAST_SHARES = 4
_MOST_SHARES = 256
_CANCEL_SECONDS = 0.005


class _Bounded:
    """An estimate, and an interval that holds the true value with some confidence."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> Self:
        estimate = super().__new__(cls, mean)  # type: ignore[call-arg]
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return type(self), (self.real, self.confidence, self.low, self.high)


class BoundedFloat(_Bounded, float):
    """A sum or a mean, with its bounds."""


class BoundedInt(_Bounded, int):
    """A count, with its bounds."""


def count_approx(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedInt:
    """The count, or after `timeout` milliseconds an estimate of it. It has the bounds `low` and `high`."""
    done, count = _run_for(self._then(Kind.COUNT), timeout, confidence)
    lengths = [sum(share) for share in done]
    seen = sum(lengths)
    if len(done) == count:
        return BoundedInt(seen, 1.0, seen, seen)
    value, reach = _total(lengths, lengths, count, confidence)
    return BoundedInt(round(value), confidence, max(math.floor(value - reach), seen), math.ceil(value + reach))


def sum_approx(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The sum, or after `timeout` milliseconds an estimate of it. It has the bounds `low` and `high`."""
    done, count = _run_for(self._then(Kind.PARTITION, summaries.total), timeout, confidence)
    if len(done) == count:
        return _exactly(float(sum(map(sum, done))))
    totals = [float(sum(share)) for share in done]
    value, reach = _total(totals, totals, count, confidence)
    return BoundedFloat(value, confidence, value - reach, value + reach)


def mean_approx(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The mean, or after `timeout` milliseconds an estimate of it. It has the bounds `low` and `high`."""
    done, count = _run_for(self._then(Kind.PARTITION, _total_and_length), timeout, confidence)
    totals, lengths = ([sum(share[start::2]) for share in done] for start in (0, 1))
    mean = sum(totals) / max(sum(lengths), 1)
    if len(done) == count:
        return _exactly(mean)
    residuals = [total - mean * length for total, length in zip(totals, lengths, strict=True)]
    reach = _total(residuals, totals, count, confidence)[1] / (sum(lengths) * count / len(done))
    return BoundedFloat(mean, confidence, mean - reach, mean + reach)


def _total_and_length(_: int, records: Iterable[Any]) -> tuple[float, int]:
    total, length = 0.0, 0
    for value in records:
        total, length = total + float(value), length + 1
    return total, length


def _exactly(value: float) -> BoundedFloat:
    return BoundedFloat(value, 1.0, value, value)


def _total(values: Sequence[float], sizes: Sequence[float], count: int, confidence: float) -> tuple[float, float]:
    """The total of `count` shares, from those of the first few, and its half-width.

    Shares that are alike so far prove little, so any other may differ by as much as the largest of the `sizes`.
    Where those are skewed, it may be as many times larger again as the largest is than the median.
    """
    from pyrite.model.estimates import half_width, normal_score

    mean, left = sum(values) / len(values), count - len(values)
    deviations = [abs(value - mean) for value in values]
    variance = count * left / len(values) * sum(each * each for each in deviations) / (len(values) - 1)
    magnitudes = sorted(abs(size) for size in sizes if size) or [1.0]
    skew = magnitudes[-1] / magnitudes[(len(magnitudes) - 1) // 2]
    largest = max(magnitudes[-1], *deviations) * skew
    return count * mean, half_width(variance, largest * left / len(values), normal_score(confidence))


def _run_for(rdd: RDD[Any], timeout: int, confidence: float) -> tuple[list[list[Any]], int]:
    """The partitions are dealt into shares, a job each. Returns the records of those that count, and how many
    shares there are in all."""
    import random
    from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

    if not 0 <= confidence <= 1:
        raise ValueError(f"The confidence must be from 0 to 1, not {confidence}.")
    deadline = time.monotonic() + timeout / 1000
    context, dataset = rdd.context, rdd._dataset
    numbers, tag = list(range(dataset.num_partitions)), f"estimate-{dataset.id}"

    def run(partitions: Sequence[int]) -> list[Any]:
        return [record for records in context._engine.run(dataset, partitions) for record in records]

    if confidence == 1 or len(numbers) <= _LEAST_SHARES or any(each.barrier for each in dataset.ancestors()):
        return [run(numbers)], 1
    count = min(len(numbers), _MOST_SHARES)
    shuffle = random.Random().shuffle  # The program's own generator is left as it is.
    shuffle(numbers)
    shares = [numbers[start::count] for start in range(count)]
    shuffle(shares)

    @inheritable_thread_target
    def tagged(partitions: Sequence[int]) -> list[Any]:
        context.addJobTag(tag)
        return run(partitions)

    with ThreadPoolExecutor(max(context._engine.cores, 1)) as threads:
        jobs = [threads.submit(tagged, share) for share in shares]
        try:
            for ended in wait(jobs, min(max(deadline - time.monotonic(), 0), 1e9), FIRST_EXCEPTION).done:
                ended.result()
            # Empty shares give no scale for the others, so it waits for some that are not.
            scaled = (job for job in jobs if any(job.result()))
            list(islice(scaled, _LEAST_SHARES))
            return [job.result() for job in takewhile(lambda job: job.done(), jobs)], count
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            while running := [job for job in jobs if not job.done()]:
                context.cancelJobsWithTag(tag)
                wait(running, _CANCEL_SECONDS)
