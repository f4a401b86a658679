"""What passes between the driver and the tasks: closures, records, broadcasts, accumulators, files and pipes."""

import collections
import dataclasses
import os
import pickle
import shutil
import threading
import zoneinfo
from operator import add

import numpy as np
import pytest

from pyrite import AccumulatorParam, SparkFiles
from pyrite.errors import IllegalArgumentException, PySparkRuntimeError, PythonException


def test_closures_are_copied_for_each_partition(sc):
    seen = []
    assert sc.range(8, numSlices=4).map(lambda n: seen.append(n) or len(seen)).collect() == [1, 2] * 4
    assert seen == []


@pytest.mark.parametrize("make", [lambda sc: sc, lambda sc: sc.range(1), lambda sc: threading.Lock()])
def test_what_cannot_be_sent_to_a_task(sc, make):
    captured = make(sc)
    with pytest.raises(pickle.PicklingError):
        sc.range(1).map(lambda _: captured).collect()


@pytest.mark.parametrize(
    "action",
    [
        lambda rdd, f: rdd.filter(f).count(),
        lambda rdd, f: rdd.mapPartitions(f).coalesce(1).count(),
        lambda rdd, f: rdd.mapPartitions(f).zip(rdd).count(),
        lambda rdd, f: rdd.foreach(f),
        lambda rdd, f: rdd.foreachPartition(f),
        lambda rdd, f: rdd.reduce(f),
        lambda rdd, f: rdd.aggregate(0, f, add),
        lambda rdd, f: rdd.max(f),
        lambda rdd, f: rdd.top(2, f),
        lambda rdd, f: rdd.keyBy(bool).reduceByKey(f).count(),
        lambda rdd, f: rdd.keyBy(bool).combineByKey(int, add, f).count(),
        lambda rdd, f: rdd.keyBy(bool).partitionBy(2, f).count(),
        lambda rdd, f: rdd.keyBy(bool).sortByKey(True, 1, f).count(),
        lambda rdd, f: rdd.map(f).pipe("cat").count(),
    ],
)
def test_stop_iteration_never_cuts_the_data_short(sc, action):
    with pytest.raises(PythonException, match="StopIteration"):
        action(sc.range(8), lambda *_: next(iter([])))


def test_numpy_records_keep_their_type_shape_and_values(sc):
    Point = collections.namedtuple("Point", "label features")
    square = np.arange(6.0).reshape(2, 3)
    arrays = [square, square.T, square + 1, square.astype(">f4"), np.array(1), np.zeros((0, 2)), np.array(["a"])]
    arrays += [np.array([None]), np.ones(10_000), np.array([True]), np.ma.array([1, 2], mask=[0, 1]), np.float32(2)]
    records = [Point(np.int64(n), array) for n, array in enumerate(arrays * 3)]
    for before, after in zip(records, sc.parallelize(records, 1).cache().collect(), strict=True):
        assert repr(after) == repr(before)
        assert list(map(type, after)) == list(map(type, before))


def test_a_broadcast_is_loaded_once_per_worker(sc):
    class Stamped:
        def __reduce__(self):
            return os.urandom, (8,)

    shared = sc.broadcast(Stamped())
    stamps = sc.range(20, numSlices=20).map(lambda _: shared.value)
    first = set(stamps.collect() + stamps.collect())
    assert len(first) <= 2
    shared.unpersist()
    assert not first & set(stamps.collect())
    shared.destroy()
    with pytest.raises(PythonException, match="destroyed"):
        stamps.collect()
    with pytest.raises(PySparkRuntimeError, match="destroyed"):
        shared.value  # noqa: B018


def test_a_broadcast_array_is_mapped_and_not_copied(sc):
    def inspect(_):
        owner = array = shared.value["weights"]
        while isinstance(owner, np.ndarray):
            owner = owner.base
        return array.sum(), type(owner.obj).__name__

    shared = sc.broadcast({"weights": np.ones((1000, 100))})
    assert sc.range(2).map(inspect).collect() == [(100_000, "mmap")] * 2


def test_a_broadcast_inside_records_stays_alive(sc):
    assert sc.parallelize([sc.broadcast(5)]).map(lambda shared: shared.value).collect() == [5]


def test_accumulators(sc):
    class Joining(AccumulatorParam):
        def zero(self, value):
            return []

        def addInPlace(self, items, more):
            items += more
            return items

    items, total = sc.accumulator(["start"], Joining()), sc.accumulator(0.5)
    shared = sc.broadcast(items)
    sc.range(6, numSlices=6).foreach(lambda n: (shared.value.add([n]), total.add(n)))
    total += 1
    assert (items.value, total.value) == (["start", *range(6)], 16.5)
    with pytest.raises(PythonException, match="Only the driver"):
        sc.range(1).foreach(lambda _: total.value)
    with pytest.raises(TypeError, match="AccumulatorParam"):
        sc.accumulator([])


def test_an_accumulators_method_as_the_function(sc):
    total = sc.accumulator(0)
    sc.range(10, numSlices=3).foreach(total.add)
    assert total.value == 45


def test_added_files_modules_and_archives(sc, tmp_path):
    def read(name):
        with open(SparkFiles.get(name)) as file:
            return file.read()

    for name in ("shipped_one", "shipped_two", "shipped_zip"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.py").write_text(f"NAME = {name!r}")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "shipped_zip")
    for path in (tmp_path / "shipped_one/shipped_one.py", tmp_path / "shipped_two/shipped_two.py", archive):
        sc.addPyFile(path)
        name = "shipped_zip" if path is archive else path.stem
        assert sc.parallelize([name] * 2).map(lambda name: __import__(name).NAME).collect() == [name] * 2
    sc.addFile(tmp_path / "shipped_one", recursive=True)
    sc.addArchive(shutil.make_archive(tmp_path / "packed", "gztar", tmp_path / "shipped_two") + "#unpacked")
    texts = sc.parallelize(["shipped_one/shipped_one.py", "unpacked/shipped_two.py"]).map(read).collect()
    assert texts == ["NAME = 'shipped_one'", "NAME = 'shipped_two'"]
    assert f"file:{archive}" in sc.listFiles
    (tmp_path / "shipped_one.py").write_text("other")
    with pytest.raises(IllegalArgumentException, match="different file"):
        sc.addFile(tmp_path / "shipped_one.py")


def test_pipe(sc):
    assert sc.parallelize(["a", "é\n", 1]).pipe("cat").collect() == ["a", "é", "1"]
    assert sc.range(1, numSlices=1).pipe("env", {"A": "1"}).collect() == ["A=1"]
    assert sc.range(200_000).pipe("head -n 1").collect() == ["0", "100000"]
    assert sc.range(10**9).pipe("cat").take(2) == ["0", "1"]
    assert sc.range(2).pipe("false").collect() == []
    with pytest.raises(PythonException, match="status 1"):
        sc.range(2).pipe("false", checkCode=True).collect()


def test_equal_keys_meet_whatever_their_hashes_are_made_of(sc):
    """The hash of a class is its address, and so is that of None before Python 3.12."""

    @dataclasses.dataclass(frozen=True)
    class Frozen:
        name: object
        number: int

    class ByHand:
        def __init__(self, number):
            self.fields = None, number

        def __eq__(self, other):
            return self.fields == other.fields

        def __hash__(self):
            return hash((type(self), self.fields))

    makers = [
        lambda n: Frozen(None, n),
        lambda n: (Frozen(Frozen(int, 0), n), None),
        lambda n: frozenset([None, (None, n)]),
        lambda n: (len, os.path.join, ..., zoneinfo.ZoneInfo("UTC"), range(1), n),
        ByHand,
    ]
    numbers = sc.parallelize(list(range(20)) * 2, 2).barrier().mapPartitions(list)  # On two workers at once.
    for make in makers:
        counts = numbers.map(lambda n, make=make: (make(n), 1)).reduceByKey(add, 7)
        assert counts.values().collect() == [2] * 20
    for function in (hash, lambda key: hash(key[:2])):
        counts = numbers.map(lambda n: ((None, n), 1)).reduceByKey(add, 7, function)
        assert counts.values().collect() == [2] * 20
        assert counts.lookup((None, 3)) == [2]


def test_a_key_lies_where_pythons_own_hash_puts_it(sc):
    Pair = dataclasses.make_dataclass("Pair", ["left", "right"], frozen=True)
    keys = [Pair(n, Pair((n, -1.5), frozenset([n, (1, n)]))) for n in range(30)]
    parts = sc.parallelize(keys).map(lambda key: (key, 0)).partitionBy(7).keys().glom().collect()
    assert parts == [[key for key in keys if hash(key) % 7 == number] for number in range(7)]
