"""The R package's own tests, in real R."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from servers import R_BIN

PACKAGE = Path(__file__).parents[2] / "r"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs R code, with the package installed and `pyrite` on the PATH, as the manual has it."""
    library = tmp_path_factory.mktemp("library")
    path = os.pathsep.join([str(R_BIN), os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"R_LIBS": str(library), "PATH": path, "LANG": "C.UTF-8", "TZ": "UTC"}
    subprocess.run([R_BIN / "R", "CMD", "INSTALL", "--no-docs", PACKAGE], env=env, check=True)

    def run(*arguments, **changes):
        options = {"cwd": library, "env": env | changes, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run([R_BIN / "Rscript", *arguments], text=True, timeout=300, **options)

    return run


def test_the_package(run, tmp_path):
    tests = shutil.copytree(PACKAGE / "tests/testthat", tmp_path / "tests")  # Failures leave files there.
    done = run("-e", f"library(testthat); library(pyrite); test_dir('{tests}', reporter = 'check')")
    assert done.returncode == 0 and "FAIL 0" in done.stdout, done.stdout


def test_the_example(run):
    done = run(PACKAGE.parent / "examples/sparkr.R")
    assert done.returncode == 0 and "Residual deviance" in done.stdout, done.stdout


def test_it_says_when_it_finds_no_pyrite(run):
    done = run("-e", "pyrite::sparkR.session()", PATH=f"{R_BIN}:/usr/bin:/bin")
    assert done.returncode == 1 and "RETICULATE_PYTHON" in done.stdout
