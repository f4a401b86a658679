"""Writes docs/coverage.md: which of PySpark's names Pyrite has, and its functions with their descriptions."""

import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/coverage.md"
MODULES = ["pyspark", "pyspark.sql", "pyspark.sql.types", "pyspark.sql.functions", "pyspark.errors", "pyspark.testing"]
MODULES += ["pyspark.sql.streaming", "pyspark.streaming"]
ML = "classification clustering evaluation feature fpm linalg recommendation regression stat".split()
MODULES += [f"pyspark.ml.{name}" for name in (*ML, "param", "tuning")]
MODULES += [f"pyspark.mllib.{name}" for name in (*ML, "linalg.distributed", "random", "tree")]
CLASSES = {
    "pyspark": "SparkContext RDD SparkConf",
    "pyspark.sql": "SparkSession DataFrame Column GroupedData Window DataFrameReader DataFrameWriter Catalog",
    "pyspark.sql.streaming": "DataStreamReader DataStreamWriter StreamingQuery StreamingQueryManager",
    "pyspark.streaming": "StreamingContext DStream",
}
PACKAGES = [f"pyspark.{name}" for name in "logger pandas pipelines resource sql.avro sql.connect sql.protobuf".split()]
PACKAGES += [f"pyspark.ml.{name}" for name in "connect deepspeed image torch tree wrapper".split()]


def is_own(module, name):
    """Not what a module of ML has only imported for its own use."""
    value = getattr(module, name)
    if module.__name__.startswith("pyspark.ml"):
        return getattr(value, "__module__", "").startswith(module.__name__)
    return not inspect.ismodule(value)


def public_names():
    """For each module and class, its public names, in whichever package answers to `pyspark`."""
    names = {}
    for name in MODULES:
        module = importlib.import_module(name)
        names[name] = getattr(module, "__all__", None) or [each for each in dir(module) if is_own(module, each)]
        for class_name in CLASSES.get(name, "").split():
            names[class_name] = dir(getattr(module, class_name))
    return {owner: sorted(name for name in found if not name.startswith("_")) for owner, found in names.items()}


def is_importable(name):
    try:
        importlib.import_module(name)
    except ImportError:
        return False
    return True


def instance_attributes(spark):
    objects = {"SparkSession": spark, "SparkContext": spark.sparkContext, "DataFrame": spark.range(1)}
    objects["RDD"] = spark.sparkContext.emptyRDD()
    objects["StreamingQuery"] = spark.readStream.format("rate").load().writeStream.format("noop").start()
    return {owner: list(vars(value)) for owner, value in objects.items()}


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def main():
    import pyrite
    from bench.environments import python_of

    theirs = json.loads(subprocess.check_output([python_of("spark"), __file__, "--names"]))
    pyrite.activate()
    from pyrite.sql import SparkSession, functions

    ours, attributes = public_names(), instance_attributes(SparkSession.builder.getOrCreate())
    lines = [
        "# What is and isn't implemented",
        "",
        f"`make coverage` writes this page, by comparing Pyrite's names with those of PySpark {pyrite.__version__}.",
        "A name that is there may still refuse an option or a form: see [differences.md](differences.md#missing).",
        "",
        f"The missing modules are {code(name for name in PACKAGES if not is_importable(name))}.",
        "",
        "| Module or class | Names | Missing |",
        "|---|---|---|",
    ]
    for owner, names in theirs.items():
        missing = [name for name in names if name not in ours[owner] + attributes.get(owner, [])]
        lines.append(f"| `{owner}` | {len(names) - len(missing)} of {len(names)} | {code(missing)} |")
    lines += ["", "## Functions", "", "| Function | What it gives |", "|---|---|"]
    for name in sorted(set(theirs["pyspark.sql.functions"]) & set(ours["pyspark.sql.functions"]), key=str.lower):
        summary = (inspect.getdoc(getattr(functions, name)) or "").partition("\n")[0].replace("|", r"\|")
        lines.append(f"| `{name}` | {summary} |")
    PAGE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if sys.argv[1:] == ["--names"]:
        print(json.dumps(public_names()))
    else:
        main()
