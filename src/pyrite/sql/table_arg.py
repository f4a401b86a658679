"""A DataFrame as the TABLE argument of a user's table function."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model.errors import IllegalArgumentException
from pyrite.planner.syntax import TableArgument
from pyrite.sql.arguments import ColumnOrName, as_sort_order, column_exprs

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame


class TableArg:
    def __init__(self, argument: TableArgument) -> None:
        self._argument = argument

    def partitionBy(self, *cols: ColumnOrName) -> TableArg:
        """Give the rows of each key to an instance of the function of their own."""
        return TableArg(self._unpartitioned().replace(partition=column_exprs(cols)))

    def withSinglePartition(self) -> TableArg:
        """Give all rows to one instance."""
        return TableArg(self._unpartitioned().replace(is_single=True))

    def orderBy(self, *cols: ColumnOrName) -> TableArg:
        """The order in which an instance gets its rows."""
        if not self._is_partitioned:
            raise IllegalArgumentException("orderBy must follow partitionBy or withSinglePartition.")
        return TableArg(self._argument.replace(order=tuple(map(as_sort_order, column_exprs(cols)))))

    @property
    def _is_partitioned(self) -> bool:
        return self._argument.is_single or bool(self._argument.partition)

    def _unpartitioned(self) -> TableArgument:
        if self._is_partitioned:
            raise IllegalArgumentException("Only one of partitionBy and withSinglePartition can be called, once.")
        return self._argument


def as_table(self: DataFrame) -> TableArg:
    """This DataFrame as an argument for a user's table function."""
    return TableArg(TableArgument(self._input))
