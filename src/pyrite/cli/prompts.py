"""`pyrite shell` and `pyrite sql`."""

from __future__ import annotations

import argparse
import code
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyrite.model.batching import batched
from pyrite.model.errors import ParseException, PySparkException
from pyrite.model.version import SPARK_VERSION

if TYPE_CHECKING:
    from pyrite.sql import DataFrame, SparkSession

_LINES_AT_ONCE = 1024


def _session() -> SparkSession:
    from pyrite.sql import SparkSession

    return SparkSession.builder.getOrCreate()


def _enable_line_editing(names: dict[str, Any]) -> None:
    # Python is built without readline on some systems.
    with suppress(ImportError):
        import readline
        import rlcompleter

        readline.set_completer(rlcompleter.Completer(names).complete)
        readline.parse_and_bind("tab: complete")


def python_shell(options: argparse.Namespace) -> int:
    from pyrite.engine.engine import Engine

    Engine.watches_all = True
    spark = _session()
    names = {"__name__": "__main__", "spark": spark, "sc": spark.sparkContext, "sql": spark.sql}
    sys.path[0] = ""
    _enable_line_editing(names)
    banner = f"Pyrite, matching Spark {SPARK_VERSION}. `spark` and `sc` are ready; `sc.uiWebUrl` opens the web UI."
    code.interact(banner, local=names, exitmsg="")
    return 0


def sql(options: argparse.Namespace) -> int | str:
    if options.text is None and options.file is None and sys.stdin.isatty():
        return _sql_prompt(_session())
    try:
        if options.file is not None:
            _run_script(_session(), Path(options.file).read_text(encoding="utf-8-sig"))
        else:
            _run_script(_session(), sys.stdin.read() if options.text is None else options.text)
    except (OSError, UnicodeDecodeError, PySparkException) as error:
        return f"pyrite: {error}"
    return 0


def _run_script(spark: SparkSession, text: str) -> None:
    """Print rows as spark-sql does: all of them, with tabs between the values and no header."""
    from pyrite.planner.parser.lexer import split_statements

    for statement in split_statements(text):
        frame = spark.sql(statement)
        lines = _lines(frame) if frame.columns else iter(())
        for some in batched(lines, _LINES_AT_ONCE):
            print("\n".join(some))


def _lines(frame: DataFrame) -> Iterator[str]:
    """A few rows need no Arrow, which is slow to import. Many are streamed, and joined before they leave SQL."""
    from pyrite.planner.syntax import call
    from pyrite.sql.arguments import value_expr
    from pyrite.sql.dataframe.display import as_text

    if frame._plan.is_small:
        return map("\t".join, as_text(frame, type(frame).collect))
    line = call("concat_ws", value_expr("\t"), *[call("$show", column) for column in frame._plan.output])
    return (text for (text,) in frame._select([line]).toLocalIterator())


def _sql_prompt(spark: SparkSession) -> int:
    from pyrite.planner.parser.lexer import split_statements

    _enable_line_editing({})
    print(f"Pyrite, matching Spark {SPARK_VERSION}. End a statement with ; and leave with Ctrl-D.")
    while True:
        try:
            for statement in split_statements(_read_statements()):
                if statement.lower() in ("exit", "quit"):
                    return 0
                frame = spark.sql(statement)
                if frame.columns:
                    frame.show(100, truncate=False)
        except EOFError:
            return 0
        except KeyboardInterrupt:
            print()
        except PySparkException as error:
            print(error, file=sys.stderr)


def _read_statements() -> str:
    """Read lines until one ends in a semicolon that is outside strings and comments."""
    from pyrite.planner.parser.lexer import tokenize

    text = input("sql> ")
    while True:
        with suppress(ParseException):
            keys = [token.key for token in tokenize(text)[:-1]]
            if not keys or (keys[-1] == ";" and "'" not in keys and '"' not in keys):
                return text
        text += "\n" + input("   > ")
