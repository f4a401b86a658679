"""`%sql`, `%%sql` and `%lineage`."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import Any

from IPython.core import magic_arguments as arguments
from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand
from IPython.display import HTML, SVG

from pyrite.model.errors import PySparkException
from pyrite.notebook import lineage, tables
from pyrite.planner.parser.lexer import Kind, split_statements, tokenize
from pyrite.rdd.rdd import RDD
from pyrite.sql import Column, DataFrame, SparkSession
from pyrite.sql.arguments import value_expr


@magics_class
class PyriteMagics(Magics):
    shell: Any

    @arguments.magic_arguments()
    @arguments.argument("name", nargs="?", help="a variable for the last statement's DataFrame")
    @arguments.argument("-n", "--limit", type=int, help="how many rows to show")
    @arguments.argument("-q", "--quiet", action="store_true", help="show nothing, so that the query does not run yet")
    @no_var_expand
    @line_cell_magic
    def sql(self, line: str, cell: str | None = None) -> Any:
        """Run Spark SQL. `:name` stands for the value of that Python variable."""
        options = arguments.parse_argstring(self.sql, "" if cell is None else line)
        if options.name is not None and not options.name.isidentifier():
            raise UsageError(f"{options.name!r} can't be a variable's name. The SQL goes on the lines below %%sql.")
        session, frame = SparkSession.builder.getOrCreate(), None
        for statement in split_statements(line if cell is None else cell):
            frame = session.sql(statement, self._values_for(statement))
        if options.name is not None:
            self.shell.user_ns[options.name] = frame
        if frame is None or options.quiet or not frame.columns:
            return None
        if not hasattr(self.shell, "kernel") and cell is not None and not frame.isStreaming:
            return frame.show(20 if options.limit is None else options.limit)
        return frame if options.limit is None or frame.isStreaming else HTML(tables.as_table(frame, options.limit))

    def _values_for(self, statement: str) -> dict[str, Any]:
        """Only what can be a parameter, since a colon also stands in a struct's type and in a variant's path."""
        tokens = tokenize(statement)
        names = [name.text for colon, name in pairwise(tokens) if colon.key == ":" and name.kind is Kind.WORD]
        values = {}
        for name in names:
            if name in self.shell.user_ns:
                with suppress(PySparkException, TypeError):
                    values[name] = Column(value_expr(self.shell.user_ns[name]))
        return values

    @no_var_expand
    @line_magic
    def lineage(self, line: str) -> SVG:
        """Draw where the rows of an RDD or a DataFrame come from, without computing them."""
        value = self.shell.ev(line) if line.strip() else None
        if not isinstance(value, RDD | DataFrame):
            raise UsageError("%lineage needs an expression that is an RDD or a DataFrame.")
        return SVG(lineage.of_rdd(value) if isinstance(value, RDD) else lineage.of_frame(value))
