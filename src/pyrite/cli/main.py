"""The command line: `pyrite submit`, `shell`, `sql`, `history` and `check`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from typing import NoReturn

from pyrite.cli import check, history, launch, prompts, submit
from pyrite.model.activation import activate
from pyrite.model.errors import PySparkException
from pyrite.model.version import SPARK_VERSION


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"Pyrite {version('pyrite')}, which matches Spark {SPARK_VERSION}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pyrite", description="Run PySpark programs with no JVM.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, add_options: Callable[..., None] = launch.add_options
    ) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_options(subparser)
        subparser.set_defaults(starts_application=add_options is launch.add_options)
        return subparser

    run = command("submit", "run a PySpark program, as spark-submit does")
    run.add_argument("program", help="a Python file")
    run.add_argument("arguments", nargs=argparse.REMAINDER, help="the program's own arguments")
    run.set_defaults(run=submit.run)

    command("shell", "start Python with `spark` and `sc` ready").set_defaults(run=prompts.python_shell)

    sql = command("sql", "run SQL statements, or start a SQL prompt")
    source = sql.add_mutually_exclusive_group()
    source.add_argument("-e", dest="text", metavar="SQL", help="run these statements")
    source.add_argument("-f", dest="file", metavar="FILE", help="run the statements in this file")
    sql.set_defaults(run=prompts.sql)

    command("history", "show event logs in the web UI", history.add_options).set_defaults(run=history.run)
    command("check", "list what a program uses and Pyrite lacks", check.add_options).set_defaults(run=check.run)
    return parser


def main() -> NoReturn:
    options = _parser().parse_args()
    try:
        if options.starts_application:
            launch.apply(options)
    except (OSError, PySparkException) as error:
        sys.exit(f"pyrite: {error}")
    activate()
    sys.exit(options.run(options))
