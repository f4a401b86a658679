"""Users' Python functions as Column expressions. They become UDFs, which the compiler turns into SQL where it can."""

from __future__ import annotations

import dis
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from types import FunctionType
from typing import Any, TypeAlias

from pyrite.compiler import combiners, shapes
from pyrite.compiler.values import Unsupported
from pyrite.graph.columns import as_column, named, packed
from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F
from pyrite.sql.interop.inference import infer_schema
from pyrite.sql.udf import UserDefinedFunction

Formula: TypeAlias = Column | str | Callable[..., Any]
"""A Column, SQL text, a Python function or a UDF."""

ROW = ""
"""As a parameter: all of the frame's columns that are not other parameters."""
MSG = "msg"

_SAMPLE_ROWS = 100
_ANNOTATIONS = {"bool": t.BOOLEAN, "int": t.LONG, "float": t.DOUBLE, "str": t.STRING}
_AGGREGATES = {"add": F.sum, "min": F.min, "max": F.max}


def expression(formula: Formula, frame: DataFrame, parameters: Sequence[str], kind: t.DataType | None = None) -> Column:
    """A function is called with the `parameters`, which are columns of `frame`.

    Its type is that of its annotation, or else `kind`, or else that of its results for the first rows.
    """
    if isinstance(formula, Column) or not callable(formula):
        return as_column(formula)
    if isinstance(formula, UserDefinedFunction) or hasattr(formula, "returnType"):
        return formula(*_arguments(getattr(formula, "func", None), frame, parameters))
    arguments = _arguments(formula, frame, parameters)
    kind = _annotated(formula) or kind or _sampled(formula, frame.select(*arguments))
    return _udf(formula, kind)(*arguments)


def condition(formula: Formula, frame: DataFrame, parameters: Sequence[str]) -> Column:
    if isinstance(formula, Column) or not callable(formula) or hasattr(formula, "returnType"):
        return expression(formula, frame, parameters)
    return F.udf(lambda *args: bool(formula(*args)), t.BOOLEAN)(*_arguments(formula, frame, parameters))


def aggregate(merge: Formula, kind: t.DataType) -> Column:
    """Of the column `msg`. A function merges two messages into one."""
    if isinstance(merge, Column) or not callable(merge):
        return as_column(merge)
    if isinstance(kind, t.IntegralType | t.DoubleType) and (known := _AGGREGATES.get(_operation_of(merge, kind))):
        return known(MSG)
    return _udf(lambda messages: reduce(merge, messages), kind)(F.collect_list(MSG))


def _operation_of(merge: Callable[..., Any], kind: t.DataType) -> str:
    number = shapes.Atom(shapes.python_type(kind), False)
    try:
        found = combiners.recognise(merge, number, number)
    except Unsupported:
        return ""
    return found.operations[0] if found.neutral is None else ""


def _arguments(function: Any, frame: DataFrame, parameters: Sequence[str]) -> list[Column]:
    """A row has only the fields that the function reads, so the others are neither joined nor shipped."""
    arguments = []
    for position, parameter in enumerate(parameters):
        read = _attributes_read(function, position)
        if parameter == ROW:
            names = [name for name in frame.columns if name not in parameters]
            arguments.append(packed(sorted(read) if read and read <= set(names) else names))
            continue
        whole, kind = named(parameter), frame.schema[parameter].dataType
        if read is None or not isinstance(kind, t.StructType) or not read <= set(kind.names):
            arguments.append(whole)
        else:
            arguments.append(F.struct(*[whole[name].alias(name) for name in sorted(read)]) if read else F.lit(0))
    return arguments


def _attributes_read(function: Any, position: int) -> set[str] | None:
    """None if the function does anything else with that parameter."""
    if type(function) is not FunctionType or position >= function.__code__.co_argcount:
        return None
    name = function.__code__.co_varnames[position]
    if name in function.__code__.co_cellvars:
        return None
    read = set()
    for this, following in pairwise(dis.get_instructions(function)):
        variables = this.argval if isinstance(this.argval, tuple) else (this.argval,)
        if "FAST" not in this.opname or name not in variables:
            continue
        if not this.opname.startswith("LOAD") or name in variables[:-1] or following.opname != "LOAD_ATTR":
            return None
        read.add(following.argval)
    return read


def _annotated(function: Any) -> t.DataType | None:
    annotation = getattr(function, "__annotations__", {}).get("return")
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return _ANNOTATIONS.get(text.removesuffix(" | None"))


def _sampled(function: Callable[..., Any], arguments: DataFrame) -> t.DataType:
    results = [result for row in arguments.head(_SAMPLE_ROWS) if (result := function(*row)) is not None]
    if not results or any(isinstance(result, tuple | list | dict) for result in results):
        message = "For the first rows, the function gave only None or nested values. Give its type with udf(f, type)."
        raise PySparkTypeError(message, "CANNOT_DETERMINE_TYPE")
    if {type(result) for result in results} == {int, float}:
        return t.DOUBLE
    return infer_schema([(result,) for result in results])[0].dataType


def _udf(function: Callable[..., Any], kind: t.DataType) -> Callable[..., Column]:
    """A plain UDF of an integer type would cut off the fraction of a float."""

    def whole_number(*args: Any) -> Any:
        result = function(*args)
        if isinstance(result, float):
            raise TypeError("The function gave a float for an integer column. Wrap it in udf(f, 'double').")
        return result

    return F.udf(whole_number if isinstance(kind, t.IntegralType) else function, kind, useArrow=True)
