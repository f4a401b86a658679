"""`pyrite submit`: runs a program in this process."""

from __future__ import annotations

import argparse
import os
import runpy
import sys
import traceback

from pyrite.engine.failures import is_own_file
from pyrite.model.errors import PySparkException
from pyrite.rdd.conf import launch_settings

_INTERRUPTED = 130


def run(options: argparse.Namespace) -> int | str:
    program = options.program
    if not os.path.isfile(program):
        return f"pyrite: there is no file {program}"
    if program.endswith(".jar"):
        return "pyrite: a jar needs a JVM; Pyrite runs Python programs"
    launch_settings.setdefault("spark.app.name", os.path.basename(program))
    sys.argv = [program, *options.arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(program))
    try:
        runpy.run_path(os.path.abspath(program), run_name="__main__")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        _print_traceback(error)
        return 1
    return 0


def _print_traceback(error: Exception) -> None:
    """Without the frames that started the program; for one of Spark's errors, without any of Pyrite's."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack[1:] if "runpy" not in frame.filename]
    is_expected = isinstance(error, PySparkException)
    report.stack[:] = [frame for frame in frames if not (is_expected and is_own_file(frame.filename))]
    print("".join(report.format()), end="", file=sys.stderr)
