"""The parts that statements about tables share."""

from __future__ import annotations

from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.parser.pipes import PipeParser
from pyrite.planner.queries import Query

_STORED_AS = {"PARQUET": "parquet", "ORC": "orc", "AVRO": "avro", "TEXTFILE": "hive"}
_DELIMITERS = {
    ("FIELDS", "TERMINATED", "BY"): "field.delim",
    ("ESCAPED", "BY"): "escape.delim",
    ("COLLECTION", "ITEMS", "TERMINATED", "BY"): "collection.delim",
    ("MAP", "KEYS", "TERMINATED", "BY"): "mapkey.delim",
    ("LINES", "TERMINATED", "BY"): "line.delim",
    ("NULL", "DEFINED", "AS"): "serialization.null.format",
}


class ClauseParser(PipeParser):
    def at_end(self) -> bool:
        return self.token.kind is Kind.END or self.at(";")

    def if_exists(self) -> bool:
        return self.accept("IF", "EXISTS")

    def if_missing(self) -> bool:
        return self.accept("IF", "NOT", "EXISTS")

    def comment(self) -> str | None:
        return self.string() if self.accept("COMMENT") else None

    def location(self) -> str | None:
        return self.string() if self.accept("LOCATION") else None

    def query_and_text(self) -> tuple[Query, str]:
        start = self.token.start
        return self.query(), self.text[start : self.token.start].strip()

    def column(self) -> t.StructField:
        name, kind = self.name(), self.data_type()
        metadata = {}
        while True:
            if self.accept("COMMENT"):
                metadata["comment"] = self.string()
            elif self.accept("DEFAULT"):
                metadata["CURRENT_DEFAULT"] = self.expression_text()
            elif self.token.key in ("GENERATED", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "CONSTRAINT"):
                raise not_implemented(f"{self.token.key} in a column's definition")
            elif not self.accept("NOT", "NULL"):  # As in Spark, it means nothing for files.
                return t.StructField(name, kind, True, metadata)

    def expression_text(self) -> str:
        start = self.token.start
        self.expression()
        return self.text[start : self.token.start].strip()

    def key(self) -> str:
        return self.string() if self.token.kind is Kind.STRING else ".".join(self.path())

    def constant_text(self) -> str | None:
        """A literal, as the text that options and partitions hold."""
        if self.accept("NULL"):
            return None
        if self.token.key in ("DATE", "TIMESTAMP", "TIMESTAMP_NTZ") and self.peek().kind is Kind.STRING:
            self.advance()
        if self.token.kind is Kind.STRING:
            return self.string()
        if word := self.accept_any("TRUE", "FALSE"):
            return word.lower()
        sign = "-" if self.accept("-") else ""
        if self.token.kind is not Kind.NUMBER:
            raise self.unexpected("a string, a number or a boolean")
        return sign + self.advance().text.rstrip("LSYBDFlsybdf")

    def properties(self) -> dict[str, str]:
        def pair() -> tuple[str, str]:
            key = self.key()
            self.accept("=")
            return key, self.constant_text() or ""

        return self._unique(self.listed(pair))

    def partition_spec(self) -> dict[str, Any]:
        """`PARTITION (a = 1, b)`, if it comes. A column that is given no value has `...`."""

        def pair() -> tuple[str, Any]:
            return self.name(), self.constant_text() if self.accept("=") else ...

        return self._unique(self.listed(pair)) if self.accept("PARTITION") else {}

    def _unique(self, pairs: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise self.error("A key is given twice.", "DUPLICATE_KEY")
        return dict(pairs)

    def table_clauses(self) -> dict[str, Any]:
        """What follows the columns of CREATE TABLE, as fields of a `Definition`."""
        clauses: dict[str, Any] = {}
        while clause := self._table_clause():
            if any(key in clauses and key != "is_hive" for key in clause):
                raise self.error("A clause is given twice.", "DUPLICATE_CLAUSES")
            clauses |= clause
        return clauses

    def _table_clause(self) -> dict[str, Any]:
        if self.accept("USING"):
            return {"provider": ".".join(self.path())}
        if self.accept("OPTIONS"):
            return {"options": self.properties()}
        if self.accept("TBLPROPERTIES"):
            return {"properties": self.properties()}
        if self.at("COMMENT"):
            return {"comment": self.comment()}
        if self.at("LOCATION"):
            return {"location": self.location()}
        if self.accept("PARTITIONED", "BY"):
            return {"partition_by": self.listed(self._partition_column)}
        if self.accept("CLUSTER", "BY"):
            return {"cluster_by": self.names()}
        if self.accept("CLUSTERED", "BY"):
            return self._buckets()
        if self.accept("STORED", "AS"):
            if self.token.key not in _STORED_AS:
                raise not_implemented(f"STORED AS {self.token.text}")
            return {"provider": _STORED_AS[self.advance().key], "is_hive": True}
        if self.accept("ROW", "FORMAT"):
            return {"options": self._row_format(), "is_hive": True}
        return {}

    def _partition_column(self) -> str | t.StructField:
        if self.peek().key == "(":
            raise not_implemented(f"partitioning by the transform {self.token.text}")
        return self.name() if self.peek().key in (",", ")") else self.column()

    def _buckets(self) -> dict[str, Any]:
        def sort_column() -> str:
            name = self.name()
            self.accept("ASC")
            return name

        columns = self.names()
        sort_by = self.listed(sort_column) if self.accept("SORTED", "BY") else ()
        self.expect("INTO")
        count = self.integer()
        self.expect("BUCKETS")
        return {"bucket_count": count, "bucket_by": columns, "sort_by": sort_by}

    def _row_format(self) -> dict[str, str]:
        if self.at("SERDE"):
            raise not_implemented("ROW FORMAT SERDE")
        self.expect("DELIMITED")
        return {option: self.string() for words, option in _DELIMITERS.items() if self.accept(*words)}
