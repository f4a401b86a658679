"""What programs call to check that they can use pandas and Arrow."""

from importlib.util import find_spec

from pyrite.model.errors import PySparkImportError


def require_minimum_pandas_version() -> None:
    if find_spec("pandas") is None:
        raise PySparkImportError("pandas is not installed. Pyrite's extra `pandas` has it.", "PACKAGE_NOT_INSTALLED")


def require_minimum_pyarrow_version() -> None:
    """It always holds, since Pyrite depends on a newer Arrow than PySpark asks for."""
