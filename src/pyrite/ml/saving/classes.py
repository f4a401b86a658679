"""The names under which classes are stored. Those of Pyrite's own don't depend on the file that has them."""

from __future__ import annotations

from importlib import import_module

from pyrite.model.errors import IllegalArgumentException

PUBLIC_MODULES = (
    "pipeline",
    "feature",
    "classification",
    "regression",
    "evaluation",
    "tuning",
    "clustering",
    "recommendation",
    "fpm",
    "online",
    "auto",
)


def name_of(cls: type) -> str:
    if cls.__module__.startswith("pyrite.ml."):
        for module in PUBLIC_MODULES:
            if getattr(import_module(f"pyrite.ml.{module}"), cls.__name__, None) is cls:
                return f"pyspark.ml.{module}.{cls.__name__}"
    return f"{cls.__module__}.{cls.__name__}"


def class_named(name: str, base: type) -> type:
    """A user's class is imported, as in Spark. Nothing is called unless it is a subclass of `base`."""
    module, _, short = name.rpartition(".")
    if module.startswith("pyspark."):
        module = "pyrite" + module.removeprefix("pyspark")
    try:
        found = getattr(import_module(module), short)
    except (ImportError, AttributeError, ValueError) as error:
        raise IllegalArgumentException(f"What was saved needs the class {name}, which can't be imported.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise IllegalArgumentException(f"What was saved names {name}, which is not a kind of {base.__name__}.")
    return found
