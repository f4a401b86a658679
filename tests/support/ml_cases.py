"""Small ML programs whose expected results are real Spark's.

A file in tests/ml/cases has functions `case(spark, ml)`, and the JSON file beside it has what they return on Spark.
`ml` has the public names of `pyspark.ml` or of `pyrite.ml`, and `ml.F`; `ml.module("mllib.tree")` gives a module.
To record a file's answers, run this script on it with the Python that has real PySpark.
"""

import importlib
import importlib.util
import json
import math
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "ml" / "cases"
MODULES = (
    "linalg feature classification regression evaluation tuning clustering recommendation fpm stat functions pipeline"
)


class Library:
    def __init__(self, package):
        self._package = package
        self.F = self.module("sql.functions")

    def module(self, name):
        return importlib.import_module(f"{self._package}.{name}")

    def __getattr__(self, name):
        for module in MODULES.split():
            if hasattr(found := self.module(f"ml.{module}"), name):
                return getattr(found, name)
        raise AttributeError(name)


def within(tolerance):
    """How far a case's numbers may be from Spark's: absolutely below 1, and relatively above. By default 1e-7."""

    def mark(function):
        function.tolerance = tolerance
        return function

    return mark


def refused(action):
    """Whether it fails. Pyrite's messages are its own, so tests of those go elsewhere."""
    try:
        plain(action())
    except Exception:
        return True
    return False


def examples(spark, ml, x, partitions=2, sparse=False, **columns):
    """A DataFrame with the rows of `x` as `features`, and more columns."""

    def vector(row):
        (listed,) = row.nonzero()
        return ml.Vectors.sparse(len(row), listed, row[listed]) if sparse else ml.Vectors.dense(row)

    rows = list(
        zip(map(vector, np.asarray(x, float)), *[np.asarray(each).tolist() for each in columns.values()], strict=True)
    )
    frame = spark.createDataFrame(rows, ["features", *columns])
    return frame if partitions == 2 else frame.repartition(partitions)


def added(transformer, frame):
    """The columns that it adds, and their metadata."""
    result = transformer.transform(frame).drop(*frame.columns)
    return plain(result), [field.metadata for field in result.schema]


def plain(value):
    """As JSON. A DataFrame gives its types and its rows, and a vector says which form it has."""
    kind = type(value).__name__
    if kind == "DataFrame":
        return {"schema": value.schema.simpleString(), "rows": plain(value.collect())}
    if kind in ("RDD", "PipelinedRDD"):
        return plain(value.collect())
    if kind == "SparseVector":
        return {"size": value.size, "indices": value.indices.tolist(), "values": value.values.tolist()}
    if hasattr(type(value), "toArray"):
        return value.toArray().tolist()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def differences(found, expected, tolerance, path="result"):
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() == expected.keys():
        return [each for key in found for each in differences(found[key], expected[key], tolerance, f"{path}.{key}")]
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        pairs = enumerate(zip(found, expected, strict=True))
        return [each for n, pair in pairs for each in differences(*pair, tolerance, f"{path}[{n}]")]
    if type(expected) is type(found) is float:
        is_same = math.isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance) or str(found) == str(expected)
    else:
        is_same = type(found) is type(expected) and found == expected
    return [] if is_same else [f"{path} is {found!r}, and in Spark {expected!r}"]


def cases_in(path):
    spec = importlib.util.spec_from_file_location(f"ml_cases_{path.stem}", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    own = {name: each for name, each in vars(module).items() if getattr(each, "__module__", None) == spec.name}
    return {name: each for name, each in own.items() if not name.startswith("_")}


def answers_of(path):
    return json.loads(path.with_suffix(".json").read_text()) if path.with_suffix(".json").exists() else {}


def record(spark, path, again=()):
    """Record the cases that have no answer, and those named in `again`."""
    known, answers = answers_of(path := Path(path)), {}
    for name, case in cases_in(path).items():
        try:
            answers[name] = (
                known[name] if name in known and name not in again else plain(case(spark, Library("pyspark")))
            )
        except Exception as error:
            print(f"{name} fails on Spark: {type(error).__name__}: {str(error)[:400]}")
    lines = [f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", "2")
    record(builder.getOrCreate(), sys.argv[1], sys.argv[2:])
