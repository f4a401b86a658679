"""Turns an exception in a worker into the one that the driver raises."""

from __future__ import annotations

import os
import traceback

from pyrite.model import errors

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
GENERATED_FILE = "<pyrite>"
"""The file name of code that Pyrite generates."""


def for_driver(error: BaseException) -> errors.PySparkException:
    """Pyrite's own errors pass through. Any other becomes a `PythonException` with the user's frames only."""
    report = traceback.TracebackException.from_exception(error)
    _drop_own_frames(report)
    if type(error).__module__ == errors.__name__ and not report.stack:
        assert isinstance(error, errors.PySparkException)
        return error
    text = "".join(report.format()).rstrip()
    return errors.PythonException(f"A function raised in a worker:\n{text}", "PYTHON_EXCEPTION")


def is_own_file(filename: str) -> bool:
    return filename == GENERATED_FILE or filename.startswith(_PACKAGE_FOLDER)


def _drop_own_frames(report: traceback.TracebackException | None) -> None:
    while report is not None:
        report.stack[:] = [frame for frame in report.stack if not is_own_file(frame.filename)]
        report = report.__cause__ or report.__context__
