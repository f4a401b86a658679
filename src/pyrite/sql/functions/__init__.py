"""Spark's built-in functions, a module per family. Importing a family registers it for SQL too."""

import inspect

from pyrite.model.types import ArrayType, DataType, StringType, StructType
from pyrite.sql.column import Column
from pyrite.sql.functions.aggregates import *
from pyrite.sql.functions.basics import *
from pyrite.sql.functions.collections import *
from pyrite.sql.functions.delimited import *
from pyrite.sql.functions.documents import *
from pyrite.sql.functions.files import *
from pyrite.sql.functions.misc import *
from pyrite.sql.functions.numbers import *
from pyrite.sql.functions.strings import *
from pyrite.sql.functions.time import *
from pyrite.sql.functions.user_defined import *

# `import *` must not replace a program's own `time` or `collections` with a family's module. As in PySpark, it also
# leaves these three of Python's names alone.
_NOT_FOR_STAR = ("chr", "random", "uuid")
__all__ = [
    name
    for name, value in globals().items()
    if not (name[0] == "_" or name in _NOT_FOR_STAR or inspect.ismodule(value))
]


def __getattr__(name: str) -> object:
    """A function that is left out can be imported, and raises when it is called."""
    from pyrite.planner.analyzer.calls import is_left_out, refuse_left_out

    if not is_left_out(name):
        raise AttributeError(f"pyspark.sql.functions has no attribute {name!r}.")
    return lambda *args, **kwargs: refuse_left_out(name)
