"""A SELECT statement while it is being built."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from pyrite.model.tree import new_id
from pyrite.native.sql import ONCE, can_raise, is_plain, is_repeatable

ASCENDING = "ASC NULLS FIRST"


class Order(IntEnum):
    """How much the consumer of some rows cares about their order."""

    NONE = 0
    STREAM = 1
    """They must arrive in order. DuckDB keeps the order of a scan through filters and projections."""
    KEYS = 2
    """There must be columns to sort by, since an operator above loses the order in which rows arrive."""


class Need(NamedTuple):
    """The hidden columns that a plan must supply on demand."""

    order: Order = Order.NONE
    partition: bool = False

    def at_least(self, order: Order) -> Need:
        return Need(max(self.order, order), self.partition)

    def keyed(self) -> Need:
        """For the input of an operator that DuckDB may reorder."""
        return self.at_least(Order.KEYS) if self.order else self


class Relation:
    """`SELECT columns FROM source WHERE conditions`. Operators are merged into it until one needs a subquery."""

    def __init__(self, source: str, columns: dict[int, str]) -> None:
        self.source = source
        self.columns = columns
        """The SQL of each column, hidden ones included, by id."""
        self.is_join = False
        self.conditions: list[str] = []
        self.order: list[tuple[int, str]] = []
        """Hidden columns and directions that sort the rows. If empty, rows are in order as they come, or have none."""
        self.partition: int | None = None
        """The hidden column that has each row's partition. None stands for partition 0."""

    def hide(self, sql: str) -> int:
        """Add a hidden column."""
        id_ = new_id()
        self.columns[id_] = sql
        return id_

    def share(self, sqls: Sequence[str]) -> list[int]:
        """Like `hide` for each, but a column that it has already is not added again, which would widen a sort."""
        known = {sql: id_ for id_, sql in reversed(self.columns.items())}
        return [known[sql] if sql in known and ONCE not in sql else self.hide(sql) for sql in sqls]

    @property
    def hidden_ids(self) -> list[int]:
        return [id_ for id_, _ in self.order] + ([] if self.partition is None else [self.partition])

    @property
    def partition_sql(self) -> str:
        return "0::INTEGER" if self.partition is None else self.columns[self.partition]

    def keep(self, ids: Iterable[int]) -> None:
        """Drop all other columns but the hidden ones."""
        self.columns = {id_: self.columns[id_] for id_ in (*ids, *self.hidden_ids)}

    def sort_keys(self) -> list[str]:
        return [f"{self.columns[id_]} {direction}" for id_, direction in self.order]

    def order_by(self) -> str:
        return f"ORDER BY {', '.join(self.sort_keys())}" if self.order else ""

    def row_number(self, partition_by: Sequence[str] = ()) -> str:
        clause = f"PARTITION BY {', '.join(partition_by)} " if partition_by else ""
        return f"row_number() OVER ({clause}{self.order_by()})"

    def select(self, items: Sequence[str], tail: str = "", distinct: bool = False) -> str:
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        listed = ", ".join(items) or "NULL"
        return f"SELECT {'DISTINCT ' * distinct}{listed} FROM {self.source}{where} {tail}".rstrip()

    def nested(self, tail: str = "", distinct: bool = False) -> Relation:
        """The same rows, read from this statement as a subquery."""
        items = [f"{sql} AS c{id_}" for id_, sql in self.columns.items()]
        outer = Relation.reading(f"({self.select(items, tail, distinct)})", self.columns)
        outer.order, outer.partition = self.order, self.partition
        return outer

    @classmethod
    def reading(cls, table: str, ids: Iterable[int]) -> Relation:
        """The rows of a table whose columns are named after `ids`."""
        alias = new_alias()
        return cls(f"{table} AS {alias}", {id_: f"{alias}.c{id_}" for id_ in ids})

    def without_ties(self) -> Relation:
        """The rows as a subquery, with one more key so that all operators above agree on their order."""
        self.order = [*self.order, (self.hide("row_number() OVER ()"), ASCENDING)]
        return self.nested()

    def with_plain(self, ids: Iterable[int]) -> Relation:
        """A relation in which these columns are plain column names."""
        return self if all(is_column(self.columns[id_]) for id_ in ids) else self.nested()

    def for_reading(self, ids: Iterable[int]) -> Relation:
        """A relation in which these columns may be written out again."""
        return self if all(is_repeatable(self.columns[id_]) for id_ in ids) else self.nested()

    def as_table(self) -> Relation:
        """A relation that is only a table, and so can be one side of a join."""
        is_table = not self.conditions and all(map(is_column, self.columns.values()))
        return self if is_table else self.nested()


def guarded(conditions: Sequence[str], earlier: Sequence[str] = ()) -> list[str]:
    """Conditions for DuckDB to AND, of which one that can raise sees only the rows that passed those before it.

    Those that can't raise stay as they are, so that they reach the scan. `earlier` ones only guard.
    """
    result, chain, needed = [], list(earlier), 0
    for condition in conditions:
        needs_guard = bool(chain) and can_raise(condition)
        if "SELECT " in condition:
            # A subquery is a join to DuckDB, which can't serve as a guard without being run twice.
            result.append(_in_turn([*chain, condition]) if needs_guard else condition)
            continue
        chain.append(condition)
        if needs_guard:
            needed = len(chain)
        else:
            result.append(condition)
    return [*result, _in_turn(chain[:needed])] if needed else result


def _in_turn(conditions: Sequence[str]) -> str:
    *guards, last = conditions
    return f"CASE {' '.join(f'WHEN ({guard}) IS NOT TRUE THEN false' for guard in guards)} ELSE {last} END"


def is_column(sql: str) -> bool:
    return sql[0] == "t" and "." in sql and is_plain(sql)


def new_alias() -> str:
    return f"t{new_id()}"
