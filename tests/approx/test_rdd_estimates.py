"""`countApprox`, `sumApprox` and `meanApprox`."""

import itertools
import os
import pickle
import time

import pytest

PARTITIONS = 40


def stalling(sc, folder, finished=24):
    """Partition n has 100 + n records of the value n. Only so many tasks end soon."""
    folder.mkdir()

    def records(number, _):
        for turn in itertools.count():
            try:
                os.mkdir(folder / str(turn))
                break
            except FileExistsError:
                pass
        if turn >= finished:
            time.sleep(5)  # Not for ever: a task that an estimate must wait for may be this late to start.
        return [number] * (100 + number)

    return sc.parallelize([], PARTITIONS).mapPartitionsWithIndex(records)


@pytest.mark.parametrize("action", ["countApprox", "sumApprox", "meanApprox"])
def test_bounds_at_the_timeout(sc, tmp_path, action):
    values = [number for number in range(PARTITIONS) for _ in range(100 + number)]
    truth = {"countApprox": len(values), "sumApprox": sum(values), "meanApprox": sum(values) / len(values)}[action]
    found = getattr(stalling(sc, tmp_path / "turns"), action)(300, 0.999)
    assert found.low < truth < found.high and found.low < found < found.high and found.confidence == 0.999
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, copy.low, copy.high) == (found, found.low, found.high)
    assert sc.range(10).count() == 10


def test_exact_when_all_tasks_end_in_time(sc):
    numbers = sc.range(1000, numSlices=9)
    found = [numbers.countApprox(60_000), numbers.sumApprox(60_000), numbers.meanApprox(60_000)]
    assert [(each.low, each, each.high) for each in found] == [(value,) * 3 for value in (1000, 499_500, 499.5)]
    assert isinstance(found[0], int) and numbers.countApprox(0, confidence=1) == 1000


def test_empty_partitions_give_no_bounds(sc):
    assert sc.parallelize([1, 2, 3], 30).countApprox(0) == 3
    assert sc.emptyRDD().sumApprox(0) == 0


def test_a_failure_is_raised(sc):
    with pytest.raises(Exception, match="ZeroDivisionError"):
        sc.range(20, numSlices=10).map(lambda n: 1 / n).sumApprox(60_000)
