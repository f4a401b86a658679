"""`show`, `printSchema` and `explain`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkValueError
from pyrite.model.numbers import format_float
from pyrite.model.row import Row
from pyrite.model.settings import Setting, boolean
from pyrite.model.tree import deep_stack
from pyrite.native.casts import to_text
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.explain import taking_notes, tree_text
from pyrite.planner.functions import ANY, define
from pyrite.planner.plans import Plan, Staged
from pyrite.sql.arguments import wrong_type
from pyrite.sql.dataframe import actions

if TYPE_CHECKING:
    from pyrite.sql.dataframe.frame import DataFrame
    from pyrite.sql.session import SparkSession

EAGER = Setting("spark.sql.repl.eagerEval.enabled", "false", boolean)
EAGER_ROWS = Setting("spark.sql.repl.eagerEval.maxNumRows", "20", int)
EAGER_WIDTH = Setting("spark.sql.repl.eagerEval.truncate", "20", int)

_DEFAULT_WIDTH = 20
_MIN_WIDTH = 3
_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"})
_EXPLAIN_MODES = ("simple", "extended", "codegen", "cost", "formatted")

define(
    "$show",
    takes=[ANY],
    returns=t.STRING,
    duckdb=lambda call, value: f"coalesce({to_text(value, call.types[0], call.zone, for_show=True)}, 'NULL')",
    nullable=False,
)


def show(self: DataFrame, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
    """Print the first `n` rows. `truncate` is the width at which cells are cut: 20 if True."""
    if not isinstance(n, int) or isinstance(n, bool):
        raise wrong_type("n", "an int", n)
    if not isinstance(vertical, bool):
        raise wrong_type("vertical", "a bool", vertical)
    print(show_string(self, n, truncate, vertical))


def as_text(frame: DataFrame, fetch: Callable[[DataFrame], Iterable[Row]]) -> Iterator[list[str]]:
    """The rows that `fetch` gets, with each value as `show` prints it."""
    # Floats are formatted here: their SQL is long, and DuckDB is slow to plan it for hundreds of columns.
    columns = frame._plan.output
    items = [column if column.type in (t.FLOAT, t.DOUBLE) else s.call("$show", column) for column in columns]
    for row in fetch(frame._select(items)):
        yield [_cell(value, column.type) for value, column in zip(row, columns, strict=True)]


def _cell(value: str | float | None, kind: t.DataType) -> str:
    if isinstance(value, float):
        return format_float(value, single=kind == t.FLOAT)
    return "NULL" if value is None else value


def show_string(self: DataFrame, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> str:
    limit = _DEFAULT_WIDTH if truncate is True else int(truncate)
    header, rows, footer = top_rows(self, n, limit)
    text = _records(header, rows) if vertical else _table(header, rows, right_aligned=limit > 0)
    return text + ("(0 rows)" if vertical and not rows else footer)


def top_rows(frame: DataFrame, n: int, limit: int) -> tuple[list[str], list[list[str]], str]:
    """The header, the first rows with cells cut to `limit`, and a note if there are more."""
    n = min(max(n, 0), 2**31 - 2)
    texts = list(as_text(frame.limit(n + 1), actions.collect))
    header = [name.translate(_ESCAPES) for name in frame.columns]
    rows = [
        [_cut((cell[: limit + 1] if limit > 0 else cell).translate(_ESCAPES), limit) for cell in row]
        for row in texts[:n]
    ]
    return header, rows, f"only showing top {n} row{'s' * (n != 1)}" * (len(texts) > n)


def _eager_size(frame: DataFrame) -> tuple[int, int] | None:
    """The rows and the width of cells with which shells and notebooks show a DataFrame, if they are to."""
    settings = frame.sparkSession._semantics.settings
    return (EAGER_ROWS.get(settings), EAGER_WIDTH.get(settings)) if EAGER.get(settings) else None


def as_repr(self: DataFrame) -> str:
    size = _eager_size(self)
    return show_string(self, *size) if size else f"DataFrame[{', '.join(map(': '.join, self.dtypes))}]"


def as_html(self: DataFrame) -> str | None:
    from html import escape

    size = _eager_size(self)
    if size is None:
        return None
    header, rows, footer = top_rows(self, *size)

    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    lines = ["<table border='1'>", line(header, "th"), *(line(row, "td") for row in rows), "</table>", footer]
    return "\n".join(filter(None, lines)) + "\n"


def _cut(cell: str, limit: int) -> str:
    if not 0 < limit < len(cell):
        return cell
    return cell[:limit] if limit < 4 else cell[: limit - 3] + "..."


def _width(text: str) -> int:
    """In terminal cells, where East Asian characters take two."""
    return len(text) if text.isascii() else len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def _padded(text: str, width: int, on_the_left: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if on_the_left else text + padding


def _table(header: list[str], rows: Sequence[list[str]], right_aligned: bool) -> str:
    widths = [max(_MIN_WIDTH, *map(_width, column)) for column in zip(header, *rows, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+\n"

    def line(cells: list[str]) -> str:
        return f"|{'|'.join(_padded(cell, width, right_aligned) for cell, width in zip(cells, widths, strict=True))}|\n"

    return rule + line(header) + rule + "".join(map(line, rows)) + rule


def _records(header: list[str], rows: Sequence[list[str]]) -> str:
    name_width = max([_MIN_WIDTH, *map(_width, header)])
    value_width = max([_MIN_WIDTH, *(_width(cell) for row in rows for cell in row)])
    text = ""
    for number, row in enumerate(rows):
        text += f"-RECORD {number}".ljust(name_width + value_width + 5, "-") + "\n"
        for name, cell in zip(header, row, strict=True):
            text += f" {_padded(name, name_width)} | {_padded(cell, value_width)} \n"
    return text


def print_schema(self: DataFrame, level: int | None = None) -> None:
    print(self._plan.schema.treeString(level or 0))


def explain(self: DataFrame, extended: bool | str | None = None, mode: str | None = None) -> None:
    """Print the plan. "extended" adds the parsed, analysed and optimised plans; "codegen" shows the DuckDB SQL."""
    if extended is not None and mode is not None:
        raise PySparkValueError("Give `extended` or `mode`, not both.", "CANNOT_SET_TOGETHER")
    mode = extended if isinstance(extended, str) else mode or ("extended" if extended else "simple")
    print(explanation(self.sparkSession, self._query, self._plan, mode.lower()))


def explanation(session: SparkSession, query: q.Input, plan: Plan, mode: str) -> str:
    if mode not in _EXPLAIN_MODES:
        raise IllegalArgumentException(f"There is no explain mode {mode!r}. Use one of {', '.join(_EXPLAIN_MODES)}.")
    sections = {}
    with deep_stack():
        with taking_notes() as notes:
            optimized = plan if plan.is_streaming else session._optimized(plan)
        if mode == "extended":
            sections["Parsed Logical Plan"] = tree_text(query)
            columns = ", ".join(f"{column.name}: {column.type.simpleString()}" for column in plan.output)
            sections["Analyzed Logical Plan"] = f"{columns}\n{tree_text(plan)}"
        if mode in ("extended", "cost"):
            sections["Optimized Logical Plan"] = tree_text(optimized.child if type(optimized) is Staged else optimized)
        if isinstance(optimized, Staged):
            from pyrite.planner.staged import results

            title = "Generated SQL" if mode == "codegen" else "Physical Plan"
            sections[title] = results.explanation(optimized, session._database, as_sql=mode == "codegen")
        elif mode == "codegen":
            sections["Generated SQL"] = ";\n\n".join(session._fragment(plan).statements())
        else:
            physical = re.sub(r"(?m)^([ :+-]*)MapBatches", r"\1PythonWorkers", tree_text(optimized))
            sections["Physical Plan"] = "DuckDBFragment\n+- " + physical.replace("\n", "\n   ")
    return in_sections(sections | {title: "\n".join(texts) for title, texts in notes.items()})


def in_sections(sections: dict[str, str]) -> str:
    return "\n".join(f"== {title} ==\n{text}\n" for title, text in sections.items())
