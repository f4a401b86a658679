"""Measures of predictions that are lists: rankings, and sets of labels."""

from __future__ import annotations

from functools import cached_property

from pyrite.ml.core.columns import column_of, field_of
from pyrite.ml.core.expressions import present
from pyrite.ml.metrics import inputs
from pyrite.ml.metrics.classes import f_measure, ratio
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame
from pyrite.sql import functions as F


def _lists(frame: DataFrame, **names: str) -> DataFrame:
    columns = [present(column_of(frame, name), name, field_of(frame, name).dataType) for name in names.values()]
    return frame.select(*columns).toDF(*names)


def _mean(rows: DataFrame, measure: str) -> float:
    if (mean := rows.selectExpr(f"avg(double({measure}))").collect()[0][0]) is None:
        raise inputs.no_rows()
    return mean


def _total(terms: str) -> str:
    return f"aggregate({terms}, 0D, (total, term) -> total + term)"


class Rankings:
    """A row with no relevant item scores 0."""

    def __init__(self, frame: DataFrame, prediction: str, label: str) -> None:
        self._rows = _lists(frame, predicted=prediction, wanted=label)

    def _mean(self, measure: str, k: int | None) -> float:
        """`measure` may use `ranks`, those of the relevant items among the first `k`, and `relevant`, their number."""
        if k is not None and k < 1:
            raise IllegalArgumentException(f"k must be at least 1, not {k}.")
        first = "predicted" if k is None else f"slice(predicted, 1, {int(k)})"
        ranks = f"filter(transform({first}, (x, n) -> if(array_contains(wanted, x), n + 1, 0)), rank -> rank > 0)"
        rows = self._rows.selectExpr("*", f"{ranks} AS ranks", "size(array_distinct(wanted)) AS relevant")
        return _mean(rows, f"coalesce({measure}, 0)")

    def precision(self, k: int) -> float:
        return self._mean(f"size(ranks) / {int(k)}", k)

    def recall(self, k: int) -> float:
        return self._mean("try_divide(size(ranks), relevant)", k)

    def average_precision(self, k: int | None = None) -> float:
        possible = "relevant" if k is None else f"least(relevant, {int(k)})"
        return self._mean(f"try_divide({_total('transform(ranks, (rank, n) -> (n + 1) / rank)')}, {possible})", k)

    def ndcg(self, k: int) -> float:
        found = _total("transform(ranks, rank -> 1 / ln(rank + 1))")
        ideal = _total(f"transform(array_repeat(1, least(relevant, {int(k)})), (gain, n) -> gain / ln(n + 2))")
        return self._mean(f"try_divide({found}, {ideal})", k)


_BY_ROW = {
    "subsetAccuracy": "predicted = wanted",
    "accuracy": "coalesce(try_divide(shared, guesses + truths - shared), 'NaN')",
    "precision": "coalesce(try_divide(shared, guesses), 0)",
    "recall": "coalesce(try_divide(shared, truths), 'NaN')",
    "f1Measure": "coalesce(try_divide(2 * shared, guesses + truths), 'NaN')",
}


class LabelSets:
    def __init__(self, frame: DataFrame, prediction: str, label: str) -> None:
        self._lists = _lists(frame, predicted=prediction, wanted=label)
        sizes = "size(predicted) guesses", "size(wanted) truths", "size(array_intersect(predicted, wanted)) shared"
        self._rows = self._lists.selectExpr("*", *sizes)

    def by_row(self, name: str) -> float:
        return _mean(self._rows, _BY_ROW[name])

    @property
    def hamming_loss(self) -> float:
        labels = sum(1 for _, _, truths in self._counts.values() if truths)
        return ratio(_mean(self._rows, "guesses + truths - 2 * shared"), labels)

    @cached_property
    def _counts(self) -> dict[float, tuple[int, int, int]]:
        """How often each label is right, is predicted, and is true."""
        each = self._lists.selectExpr("*", "explode(array_union(predicted, wanted)) AS label")
        guessed, true = (F.expr(f"array_contains({name}, label)") for name in ("predicted", "wanted"))
        rows = each.groupBy("label").agg(*map(F.count_if, (guessed & true, guessed, true))).collect()
        return {label: (right, guesses, truths) for label, right, guesses, truths in rows}

    def scores(self, label: float | None = None) -> tuple[float, float, float]:
        """The precision, recall and F1 of one label, or of all labels' counts together."""
        if label is not None and label not in self._counts:
            raise IllegalArgumentException(f"No row has the label {label}.")
        if not self._counts:
            raise inputs.no_rows()
        counts = self._counts.values() if label is None else [self._counts[label]]
        right, guesses, truths = map(sum, zip(*counts, strict=True))
        precision, recall = ratio(right, guesses), ratio(right, truths)
        return precision, recall, f_measure(precision, recall, 1.0)
