import math
import random

import numpy as np
import pytest

from pyrite.errors import PySparkTypeError, PySparkValueError

pytest.importorskip("pandas")


@pytest.fixture
def frame(spark):
    rows = [("a", 1, 1.5), ("b", 3, None), ("c", 4, math.nan), ("d", 5, 3.0), ("e", 100, 3.5), ("f", 2, -40.0)]
    return spark.createDataFrame(rows, "k string, i int, `d.x` double")


@pytest.mark.parametrize("kind", ["line", "area", "scatter", "bar", "barh"])
def test_a_plot_of_rows_has_them_in_order(frame, kind):
    (trace,) = frame.plot(kind=kind, x="k", y="i", title="T").data
    assert (list(trace.x), list(trace.y)) == (list("abcdef"), [1, 3, 4, 5, 100, 2])
    assert trace.orientation == ("h" if kind == "barh" else "v")


def test_many_rows_are_thinned_evenly_or_cut(spark):
    spark.conf.set("spark.sql.pyspark.plotting.max_rows", 4)
    numbers = spark.range(100).withColumnRenamed("id", "index")
    assert list(numbers.plot.line("index", "index").data[0].x) == [0, 25, 50, 75]
    assert list(numbers.plot.bar("index", "index").data[0].x) == [0, 1, 2, 3]


def test_pies(frame):
    assert list(frame.plot.pie("k", "i").data[0].values) == [1, 3, 4, 5, 100, 2]
    assert len(frame.plot.pie("k", None, subplots=True).data) == 2


@pytest.mark.parametrize("bins", [1, 7, 10, 30])
def test_histograms_are_numpys(spark, bins):
    rng = random.Random(bins)
    rows = [(rng.randrange(31) / 10, rng.randrange(2, 20) / 10) for _ in range(300)] + [(0.0, 1.0), (3.0, 1.0)]
    figure = spark.createDataFrame([*rows, (math.inf, None)], ["a", "b"]).plot.hist(bins=bins, title="T")
    for trace, values in zip(figure.data, zip(*rows, strict=True), strict=True):
        assert list(trace.y) == list(np.histogram(values, bins, (0, 3))[0])
    assert figure.layout.title.text == "T"


def test_a_box_has_sparks_levels(frame):
    box = frame.plot.box().data[0]
    assert (box.lowerfence, box.q1, box.median, box.q3, box.upperfence) == ((1,), (2,), (3,), (5,), (5,))
    assert list(box.y[0]) == [100]


def test_a_density_is_the_mean_of_the_kernels(frame):
    (curve,) = frame.plot.kde(2, "d.x", ind=[0, 3]).data
    values = np.array([1.5, 3, 3.5, -40])
    expected = [np.exp(-(((values - x) / 2) ** 2) / 2).mean() / (2 * math.sqrt(2 * math.pi)) for x in (0, 3)]
    assert list(curve.y) == pytest.approx(expected)
    assert list(frame.plot.kde(1, "i", ind=3).data[0].x) == [-48.5, 50.5, 149.5]


def test_refusals(frame):
    with pytest.raises(PySparkTypeError, match="PLOT_INVALID_TYPE_COLUMN"):
        frame.plot.hist("k")
    with pytest.raises(PySparkValueError, match="UNSUPPORTED_PLOT_KIND"):
        frame.plot(kind="radar")
    with pytest.raises(PySparkValueError, match="UNSUPPORTED_PLOT_BACKEND_PARAM"):
        frame.plot.box(notched=True)
