"""CREATE, INSERT, ALTER, DROP, SHOW, DESCRIBE and their like."""

from __future__ import annotations

import re
from typing import Any

from pyrite.model.errors import not_implemented
from pyrite.planner.parser.catalog.changes import ChangeParser
from pyrite.planner.parser.catalog.clauses import command
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.statements import Command
from pyrite.storage.catalog.schemas import ColumnChange

_DATABASE = ("DATABASE", "SCHEMA", "NAMESPACE")


class CatalogParser(ChangeParser):
    def command(self) -> Command | None:
        """None for a statement of another kind."""
        rules = {
            "CREATE": self._create,
            "DROP": self._drop,
            "ALTER": self._alter,
            "SHOW": self._show,
            "DESCRIBE": self._describe,
            "DESC": self._describe,
            "LOAD": self._load,
            "REPLACE": self._replace,
            "VACUUM": self.vacuum,
            "OPTIMIZE": self.optimize,
            "RESTORE": self.restore,
        }
        if self.token.key in ("WITH", "FROM", "INSERT", "MERGE", "UPDATE", "DELETE"):
            return self.change()
        word = self.advance().key
        return rules[word]() if word in rules else self._short_command(word)

    def _short_command(self, word: str) -> Command | None:
        if word == "USE":
            if self.peek().kind is not Kind.END:
                self.accept_any(*_DATABASE, "CATALOG")
            return command("use", path=self.path())
        if word == "ADD" and self.accept_any("FILE", "FILES"):
            return command("add_files", files=self._file_names())
        if word == "SET" and self.accept("CATALOG"):
            return command("use_catalog", name=self.key())
        if word == "TRUNCATE" and self.accept("TABLE"):
            return command("truncate", path=self.path(), spec=self.partition_spec())
        if word in ("MSCK", "REPAIR") and (self.accept("REPAIR", "TABLE") or self.accept("TABLE")):
            path, action = self.path(), self.accept_any("ADD", "DROP", "SYNC")
            if action:
                self.expect("PARTITIONS")
            return command("repair", path=path, adds=action != "DROP", drops=action in ("DROP", "SYNC"))
        if word == "REFRESH" and self.accept("TABLE"):
            return command("refresh_table", path=self.path())
        if word == "REFRESH" and self.token.kind is Kind.STRING:
            return command("refresh_path", path=self.string())
        if word == "ANALYZE" and self.accept("TABLE"):
            path = self.path()
            self.partition_spec()
            self.expect("COMPUTE", "STATISTICS")
            if self.accept("FOR", "COLUMNS"):
                self.separated(self.name)
            self.accept("FOR", "ALL", "COLUMNS")
            return command("analyze", path=path, counts_rows=not self.accept("NOSCAN"))
        if word == "ANALYZE" and self.accept("TABLES"):
            database = self._in_database()
            self.expect("COMPUTE", "STATISTICS")
            return command("analyze_all", database=database, counts_rows=not self.accept("NOSCAN"))
        if word == "COMMENT" and self.accept("ON") and (kind := self.accept_any("TABLE", *_DATABASE)):
            path = self.path()
            self.expect("IS")
            action = "alter_table" if kind == "TABLE" else "alter_database"
            return command(action, path=path, properties={"comment": self.constant_text() or ""})
        return None

    def _file_names(self) -> list[str]:
        """They need no quotes, and so are not SQL's tokens."""
        text, self.position = self.text[self.token.start :], len(self.tokens) - 1
        return [name.strip("'\"") for name in re.findall(r"'[^']*'|\"[^\"]*\"|[^\s;]+", text)]

    def _load(self) -> Command:
        self.expect("DATA")
        moves = not self.accept("LOCAL")
        self.expect("INPATH")
        source, overwrites = self.string(), self.accept("OVERWRITE")
        self.expect("INTO", "TABLE")
        path, spec = self.path(), self.partition_spec()
        return command("load", source=source, moves=moves, overwrites=overwrites, path=path, spec=spec)

    def _create(self) -> Command | None:
        replaces = self.accept("OR", "REPLACE")
        if self.accept_any(*_DATABASE):
            return self._create_database()
        is_global = self.accept("GLOBAL")
        if self.accept_any("TEMPORARY", "TEMP"):
            return self._create_file_view(replaces, is_global) if self.accept_any("VIEW", "TABLE") else None
        if self.accept("VIEW"):
            return self._create_view(replaces)
        is_external = self.accept("EXTERNAL")
        return self._create_table(replaces, is_external) if self.accept("TABLE") else None

    def _replace(self) -> Command:
        self.expect("TABLE")
        return command("create_table", **self._create_table(True, False).arguments, must_exist=True)

    def _create_table(self, replaces: bool, is_external: bool) -> Command:
        if_missing, path = self.if_missing(), self.path()
        like = self.path() if self.accept("LIKE") else None
        columns = self.listed(self.column) if self.at("(") and not self.at_query() else ()
        clauses = self.table_clauses() | {"columns": columns}
        query = self.query() if self.accept("AS") or not self.at_end() else None
        if is_external and "location" not in clauses:
            raise self.error("An external table needs a LOCATION.", "INVALID_SQL_SYNTAX.UNSUPPORTED_SQL_STATEMENT")
        if query and columns:
            raise self.error("The query gives the columns; don't list them.", "INVALID_STATEMENT_OR_CLAUSE")
        mode = "overwrite" if replaces else "ignore" if if_missing else "error"
        return command("create_table", path=path, clauses=clauses, query=query, like=like, mode=mode)

    def _create_database(self) -> Command:
        arguments: dict[str, Any] = {"if_missing": self.if_missing(), "path": self.path()}
        while word := self.accept_any("COMMENT", "LOCATION", "WITH"):
            if word != "WITH":
                arguments[word.lower()] = self.string()
            elif self.accept_any("DBPROPERTIES", "PROPERTIES"):
                arguments["properties"] = self.properties()
        return command("create_database", **arguments)

    def _create_file_view(self, replaces: bool, is_global: bool) -> Command | None:
        if self.at("IF", "NOT"):
            return None
        name = self.name()
        if (self.key_after_group(self.position) if self.at("(") else self.token.key) != "USING":
            return None
        columns = self.listed(self.column) if self.at("(") else ()
        clauses = self.table_clauses() | {"columns": columns}
        return command("create_file_view", name=name, clauses=clauses, replaces=replaces, is_global=is_global)

    def _create_view(self, replaces: bool) -> Command:
        mode = "ignore" if self.if_missing() else "overwrite" if replaces else "error"
        path = self.path()
        columns = self.listed(lambda: (self.name(), self.comment())) if self.at("(") else ()
        self.accept("WITH", "SCHEMA", "COMPENSATION")
        clauses = self.table_clauses()
        if self.at("WITH", "SCHEMA") and not self.accept("WITH", "SCHEMA", "COMPENSATION"):
            raise not_implemented(f"views WITH SCHEMA {self.peek(2).key}")
        self.expect("AS")
        query, text = self.query_and_text()
        return command("create_view", path=path, columns=columns, clauses=clauses, query=query, text=text, mode=mode)

    def _drop(self) -> Command | None:
        kind = self.accept_any("TABLE", "VIEW", *_DATABASE)
        if kind is None:
            return None
        if_exists, path = self.if_exists(), self.path()
        if kind in _DATABASE:
            cascades = self.accept_any("CASCADE", "RESTRICT") == "CASCADE"
            return command("drop_database", path=path, if_exists=if_exists, cascades=cascades)
        self.accept("PURGE")
        return command("drop_table", path=path, if_exists=if_exists, only_view=kind == "VIEW")

    def _alter(self) -> Command | None:
        if self.accept_any(*_DATABASE):
            path = self.path()
            if self.accept("UNSET") and self.accept_any("DBPROPERTIES", "PROPERTIES"):
                return command("alter_database", path=path, properties=dict.fromkeys(self.listed(self.key)))
            self.expect("SET")
            if self.accept_any("DBPROPERTIES", "PROPERTIES"):
                return command("alter_database", path=path, properties=self.properties())
            self.expect("LOCATION")
            return command("alter_database", path=path, location=self.string())
        if not self.accept_any("TABLE", "VIEW"):
            return None
        path = self.path()
        change = self._table_change() or self._column_change() or self._partition_change()
        return command(change.action, path=path, **change.arguments)

    def _table_change(self) -> Command | None:
        if self.accept("RENAME", "TO"):
            return command("rename_table", new_path=self.path())
        if self.accept("SET", "TBLPROPERTIES"):
            return command("alter_table", properties=self.properties())
        if self.accept("UNSET", "TBLPROPERTIES"):
            self.if_exists()
            return command("alter_table", properties=dict.fromkeys(self.listed(self.key)))
        if self.accept("SET", "SERDEPROPERTIES"):
            return command("alter_serde", properties=self.properties(), serde=None)
        if self.accept("SET", "SERDE"):
            return command("alter_serde", **self.serde()._asdict())
        if self.accept("CLUSTER", "BY"):
            return command("alter_clustering", names=() if self.accept("NONE") else self.names())
        if self.accept("ADD", "CONSTRAINT"):
            name = self.name()
            self.expect("CHECK")
            return command("add_constraint", name=name, text=self.parenthesized(self.expression_text))
        if self.accept("DROP", "CONSTRAINT"):
            return command("drop_constraint", if_exists=self.if_exists(), name=self.name())
        if self.accept("AS") or self.at_query():
            query, text = self.query_and_text()
            return command("alter_view", query=query, text=text)
        return None

    def _column_change(self) -> Command | None:
        if self.accept("ADD", "COLUMNS") or self.accept("ADD", "COLUMN"):
            columns = self.listed(self.column) if self.at("(") else self.separated(self.column)
            return command("add_columns", columns=columns)
        if self.accept("DROP", "COLUMNS") or self.accept("DROP", "COLUMN"):
            if_exists, names = self.if_exists(), self.names() if self.at("(") else self.separated(self.name)
            return command("drop_columns", names=names, if_exists=if_exists)
        if self.accept("RENAME", "COLUMN"):
            name = self.name()
            self.expect("TO")
            return command("rename_column", name=name, new_name=self.name())
        if self.accept("REPLACE", "COLUMNS"):
            self.listed(self.column)
            return command("refuse_operation", operation="REPLACE COLUMNS")
        if not self.accept_any("ALTER", "CHANGE"):
            return None
        self.accept("COLUMN")
        name = self.name()
        if self.accept("FIRST") or (self.accept("AFTER") and self.name()):
            return command("refuse_operation", operation="moving a column")
        return command("alter_column", change=self._change_of(name))

    def _change_of(self, name: str) -> ColumnChange:
        if self.accept("SET", "DEFAULT"):
            return ColumnChange(name, {"CURRENT_DEFAULT": self.expression_text()})
        if self.accept("DROP", "DEFAULT"):
            return ColumnChange(name, {"CURRENT_DEFAULT": None})
        if self.accept("SET", "NOT", "NULL"):
            return ColumnChange(name, {}, nullable=False)
        if self.accept("DROP", "NOT", "NULL"):
            return ColumnChange(name, {}, nullable=True)
        if self.at("COMMENT"):
            return ColumnChange(name, {"comment": self.comment()})
        if self.accept("TYPE"):
            return ColumnChange(name, {}, self.data_type())
        new = self.column()
        return ColumnChange(name, new.metadata, new.dataType, new.name)

    def _partition_change(self) -> Command:
        if self.accept("RECOVER", "PARTITIONS"):
            return command("repair")
        if self.accept("ADD"):
            if_missing, added = self.if_missing(), []
            while self.at("PARTITION"):
                added.append((self.partition_spec(), self.location()))
            return command("add_partitions", added=added, if_missing=if_missing)
        if self.accept("DROP"):
            if_exists, specs = self.if_exists(), self.separated(self.partition_spec)
            self.accept("PURGE")
            return command("drop_partitions", specs=specs, if_exists=if_exists)
        spec = self.partition_spec()
        if self.accept("RENAME", "TO"):
            return command("rename_partition", spec=spec, new_spec=self.partition_spec())
        if self.accept("SET", "LOCATION"):
            return command("set_location", spec=spec, location=self.string())
        raise not_implemented(f"ALTER TABLE … {self.token.key} {self.peek().key}".rstrip())

    def _show(self) -> Command | None:
        if self.accept_any("DATABASES", "SCHEMAS", "NAMESPACES"):
            self._in_database()
            return command("show_databases", pattern=self._pattern())
        if self.accept("CATALOGS"):
            return command("show_catalogs", pattern=self._pattern())
        if self.accept("CURRENT") and self.accept_any(*_DATABASE):
            return command("show_current_database")
        if self.accept("TABLE", "EXTENDED"):
            return command(
                "show_table_details", database=self._in_database(), pattern=self._pattern(), spec=self.partition_spec()
            )
        if word := self.accept_any("TABLES", "VIEWS"):
            return command(f"show_{word.lower()}", database=self._in_database(), pattern=self._pattern())
        if self.accept("COLUMNS") and (path := self._in_database()):
            return command("show_columns", path=(*self._in_database(), *path))
        if self.accept("PARTITIONS"):
            return command("show_partitions", path=self.path(), spec=self.partition_spec())
        if self.accept("TBLPROPERTIES"):
            return command(
                "show_properties", path=self.path(), key=self.parenthesized(self.key) if self.at("(") else None
            )
        if self.accept("CREATE", "TABLE"):
            return command("show_create", path=self.path(), as_serde=self.accept("AS", "SERDE"))
        scope = self.accept_any("USER", "SYSTEM", "ALL") or "ALL"
        if self.accept("FUNCTIONS"):
            self._in_database()
            return command("show_functions", scope=scope, pattern=self._pattern())
        return None

    def _in_database(self) -> tuple[str, ...]:
        return self.path() if self.accept_any("IN", "FROM") else ()

    def _pattern(self) -> str | None:
        self.accept("LIKE")
        return None if self.at_end() else self.key()

    def _describe(self) -> Command:
        if self.accept("FUNCTION"):
            self.accept("EXTENDED")
            return command("describe_function", name=self.key() if self.at_name() else self.advance().text)
        if self.peek().kind is not Kind.END and self.accept_any(*_DATABASE):
            return command("describe_database", is_extended=self.accept("EXTENDED"), path=self.path())
        if self.accept("QUERY") or self.token.key in ("SELECT", "WITH", "FROM", "VALUES", "("):
            return command("describe_query", query=self.query())
        is_followed = self.peek().kind is not Kind.END and self.peek().key not in (".", ";")
        if is_followed and self.accept("HISTORY"):
            path = self.delta_path()
            return command("describe_history", path=path, limit=self.integer() if self.accept("LIMIT") else None)
        if is_followed and self.accept("DETAIL"):
            return command("describe_detail", path=self.delta_path())
        self.accept("TABLE")
        is_extended = self.accept_any("EXTENDED", "FORMATTED") is not None
        path, spec = self.path(), self.partition_spec()
        if self.accept("AS", "JSON"):
            if not is_extended:
                raise self.error("DESCRIBE … AS JSON needs EXTENDED.", "DESCRIBE_JSON_NOT_EXTENDED")
            return command("describe_as_json", path=path, spec=spec)
        if self.at_name() and not spec:
            return command("describe_column", path=path, name=self.name(), is_extended=is_extended)
        return command("describe_table", path=path, is_extended=is_extended, spec=spec)
