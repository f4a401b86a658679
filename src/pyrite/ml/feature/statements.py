"""A SQL query as a stage."""

from __future__ import annotations

from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.param.declaration import param
from pyrite.model.tree import new_id
from pyrite.sql import DataFrame


class SQLTransformer(BuiltinTransformer):
    """Gives the result of a query."""

    statement = param(str, "The query, in which `__THIS__` stands for the input.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        session, view = dataset.sparkSession, f"__this_{new_id()}"
        dataset.createOrReplaceTempView(view)
        try:
            return session.sql(self._required("statement").replace("__THIS__", view))
        finally:
            # `dropTempView` would take the input out of the cache too.
            session._catalog.drop_view([view])
