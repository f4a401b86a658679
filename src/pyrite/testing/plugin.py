"""The pytest plugin: `pytest --pyrite` runs a PySpark test suite on Pyrite."""

from __future__ import annotations

import pytest

from pyrite.model.activation import activate


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--pyrite", action="store_true", help="make `import pyspark` mean Pyrite")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # Before conftest.py, which usually imports pyspark.
    if early_config.known_args_namespace.pyrite:
        activate()
