"""Whole statements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.intervals import MICROS
from pyrite.model.semantics import TIME_ZONE, system_zone
from pyrite.planner import statements as st
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.parser.pipes import PipeParser
from pyrite.planner.queries import Query

if TYPE_CHECKING:
    from pyrite.planner.parser.catalog import CatalogParser
    from pyrite.planner.parser.routines import RoutineParser

_OTHER_STATEMENTS = (
    "ADD ALTER ANALYZE CALL COMMENT CREATE DECLARE DELETE DESC DESCRIBE DROP EXECUTE INSERT LIST LOAD MERGE "
    "MSCK OPTIMIZE REFRESH REPAIR REPLACE RESTORE SHOW TRUNCATE UPDATE USE VACUUM"
).split()
_CHANGES = ("INSERT", "MERGE", "UPDATE", "DELETE")


class StatementParser(PipeParser):
    def statement(self) -> Query | st.Statement:
        start = self.position
        for rule in (
            self._create_view,
            self._sample_command,
            self._session_command,
            self._command,
            self._explain,
            self._setting,
            self._cache,
        ):
            if (statement := rule()) is not None:
                return statement
            self.position = start
        if self.at("BEGIN"):
            raise not_implemented("SQL scripting (BEGIN … END)")
        if self.token.key in _OTHER_STATEMENTS:
            raise not_implemented(f"the statement {self.token.key} {self.peek().key}".rstrip())
        return self.query()

    def _create_view(self) -> st.Statement | None:
        if not self.accept("CREATE"):
            return None
        replaces = self.accept("OR", "REPLACE")
        is_global = self.accept("GLOBAL")
        is_temporary = self.accept_any("TEMPORARY", "TEMP")
        if not is_temporary or not self.accept("VIEW"):
            return None
        if self.at("IF", "NOT", "EXISTS"):
            raise self.error("A temporary view can't have IF NOT EXISTS.", "INVALID_STATEMENT_OR_CLAUSE")
        path = self.path()
        columns = self.listed(self._commented_name) if self.at("(") else ()
        if self.accept("COMMENT"):
            self.string()
        if not self.accept("AS"):
            return None
        return st.CreateView(path, columns, self.query(), is_global, replaces)

    def _commented_name(self) -> str:
        name = self.name()
        if self.accept("COMMENT"):
            self.string()
        return name

    def _sample_command(self) -> st.Statement | None:
        if self.token.key not in ("CREATE", "DROP", "SHOW"):
            return None
        if not any(self.peek(ahead).key in ("SAMPLE", "SAMPLES") for ahead in range(1, 5)):
            return None
        from pyrite.planner.parser.approximate import sample_command

        return sample_command(self)

    def _command(self) -> st.Statement | None:
        is_query = self.token.key in ("WITH", "FROM") and not any(token.key in _CHANGES for token in self.tokens)
        if is_query or self.token.key not in (*_OTHER_STATEMENTS, "SET", "WITH", "FROM"):
            return None
        from pyrite.planner.parser.catalog import CatalogParser

        return self._handed_to(CatalogParser(self.text, self.tokens))

    def _session_command(self) -> st.Statement | None:
        if self.token.key not in ("CREATE", "DECLARE", "DROP", "EXECUTE", "SET"):
            return None
        from pyrite.planner.parser.routines import RoutineParser

        return self._handed_to(RoutineParser(self.text, self.tokens))

    def _handed_to(self, parser: CatalogParser | RoutineParser) -> st.Statement | None:
        """These parts of the grammar are loaded only by programs that use them."""
        parser.position = self.position
        command = parser.command()
        self.position = parser.position
        return command

    def _explain(self) -> st.Statement | None:
        if not self.accept("EXPLAIN"):
            return None
        mode = self.accept_any("EXTENDED", "CODEGEN", "COST", "FORMATTED") or "simple"
        statement = self.statement()
        if not isinstance(statement, Query):
            raise not_implemented("EXPLAIN of a statement that is not a query")
        return st.Explain(statement, mode.lower())

    def _setting(self) -> st.Statement | None:
        if self.accept("SET", "TIME", "ZONE"):
            return st.SetSetting(TIME_ZONE.key, self._zone())
        word = self.accept_any("SET", "RESET")
        if word is None or self.at("CATALOG"):
            return None
        # The rest is not SQL: a key has dots and dashes, and a value is any text.
        key, equals, value = self.text[self.token.start :].strip().rstrip(";").partition("=")
        self.position = len(self.tokens) - 1
        name = key.strip().strip("`") or None
        if word == "RESET":
            return st.ResetSetting(name)
        return st.SetSetting(None if name == "-v" else name, value.strip().strip("`") if equals else None)

    def _zone(self) -> str:
        if self.accept("LOCAL"):
            return system_zone()
        if self.token.kind is Kind.STRING:
            return self.string()
        offset = self.interval()
        if not isinstance(offset.type, t.DayTimeIntervalType):
            raise self.unexpected("an offset in hours and minutes")
        minutes, seconds = divmod(abs(offset.value) // MICROS["second"], 60)
        text = f"{'-' if offset.value < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
        return f"{text}:{seconds:02}" if seconds else text

    def _cache(self) -> st.Statement | None:
        if self.accept("CLEAR", "CACHE"):
            return st.UncacheTable(None, True)
        if self.accept("UNCACHE", "TABLE"):
            if_exists = self.accept("IF", "EXISTS")
            return st.UncacheTable(self.path(), if_exists)
        if not self.accept("CACHE"):
            return None
        is_lazy = self.accept("LAZY")
        self.expect("TABLE")
        path = self.path()
        if self.accept("OPTIONS", "("):
            # Only the storage level can be given, and one kind of cache serves all levels.
            self.position = self.closing.get(self.position - 1, self.position) + 1
        has_query = self.accept("AS") or (self.token.kind is not Kind.END and not self.at(";"))
        return st.CacheTable(path, self.query() if has_query else None, is_lazy)
